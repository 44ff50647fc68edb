"""Verify that a save's prompts were made only of what each character held."""
