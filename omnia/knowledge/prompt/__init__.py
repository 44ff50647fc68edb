"""From what she may read to the text of her prompt."""
