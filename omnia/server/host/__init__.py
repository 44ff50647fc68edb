"""`omnia host`: many saves of one source, with a seat for each player."""
