"""Play with no model: what she can try, and the turn that each move makes."""
