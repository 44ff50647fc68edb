"""When a turn gives up, and when a loop of turns gives up on its models."""

from omnia.errors import OmniaError

_MOST = 5
# A step that is refused with one of these is not at fault, so the whole turn fails: the file, or a runaway rule.
FATAL = ("storage", "too-large")


class Failures:
    """Why each turn was lost, since the count was last cleared."""

    def __init__(self) -> None:
        self.reasons: list[str] = []

    def add(self, error: OmniaError) -> None:
        self.reasons.append(error.message)

    def clear(self) -> None:
        self.reasons.clear()

    @property
    def are_too_many(self) -> bool:
        return len(self.reasons) >= _MOST
