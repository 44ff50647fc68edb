"""When a loop of turns gives up on its models."""

from omnia.errors import OmniaError

_MOST = 5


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
