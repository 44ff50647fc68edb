"""What a character has to go on in play. All of it comes through her `Reader`."""
