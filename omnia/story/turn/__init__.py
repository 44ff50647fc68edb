"""One turn: who is next, what the models propose, what is checked, and what is written."""
