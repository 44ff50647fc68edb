"""Tries at a turn. Each has other seeds, and one whose model has failed loses her place."""

from omnia.graph import log
from omnia.knowledge.core.session import Session
from omnia.values import Name, name_of

_MOST_PASSED = 64


def count(session: Session) -> int:
    return next((each.data["take"] for each in log.latest(session.store, "take")), 0)


def again(session: Session, version: int, loser: Name | None) -> None:
    with session.store.writing():
        entry = {"take": count(session) + 1, "version": version, "passed": None if loser is None else loser.id}
        log.append(session.store, "take", entry)


def passed(session: Session) -> set[Name]:
    """Those who have lost the turn that comes now."""
    takes = (each.data for each in log.latest(session.store, "take", _MOST_PASSED))
    return {name_of(each["passed"]) for each in takes if each["passed"] and each["version"] == session.store.version.id}
