"""From a world back to requests, and to Turtle. It sees every secret."""
