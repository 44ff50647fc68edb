"""What is true, who holds what, and how it got to her."""
