"""An author's tools. They see every secret, so nothing that makes a character's view may import them."""
