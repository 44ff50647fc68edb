"""What `solve` gives back."""

from collections.abc import Callable

from omnia.author.why import Step
from omnia.knowledge.requests.replies import Reply
from omnia.story.results import Move

# It is told how many states have been met, and how many turns played.
Progress = Callable[[int, int], None]


class Lack(Reply):
    ending: str
    why: Step


class Solution(Reply):
    found: bool
    ending: str | None
    # The way to the ending. Empty if none was found.
    moves: list[Move]
    states: int
    # Every state that she can reach, of those that the story can tell apart, was tried.
    exhaustive: bool
    # With none found: the way to the point at which she had got furthest, and what each ending still lacked there.
    nearest: list[Move]
    lacked: list[Lack]
