"""Look after a world file: examine it, back it up, and bring it up to date."""
