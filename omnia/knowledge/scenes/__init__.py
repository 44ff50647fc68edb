"""Scenes and endings: what each waits for, and whether that has come."""
