"""`solve`: search a player's moves for a way to an ending. It sees every secret, and plays by the real rules."""

from omnia.solve.replies import Lack, Progress, Solution
from omnia.solve.solving import MOST_STATES, solve

__all__ = ["MOST_STATES", "Lack", "Progress", "Solution", "solve"]
