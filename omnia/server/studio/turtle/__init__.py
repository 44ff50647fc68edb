"""Change one part of a Turtle text, and leave the rest as its author typed it."""
