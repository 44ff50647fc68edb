"""`solve`: search a player's moves for a way to an ending. It sees every secret, and plays by the real rules."""

from omnia.solve.replies import Lack, Solution
from omnia.solve.solving import solve

__all__ = ["Lack", "Solution", "solve"]
