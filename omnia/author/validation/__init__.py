"""Findings of meaning in a built world. The rules in `rules/validation/` find them, and these modules word them."""
