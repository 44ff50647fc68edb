"""From an author's Turtle to the requests that build her world."""
