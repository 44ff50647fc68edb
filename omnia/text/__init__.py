"""Prose, with no world in it: marks, sentences and a little English."""
