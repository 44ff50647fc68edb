"""What follows from a world's rules of mind, for one mind at a time, and from what. It writes nothing."""
