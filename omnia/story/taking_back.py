"""Take turns back, and never another player's."""

from collections.abc import Collection, Iterable
from typing import cast

from omnia.errors import OmniaError
from omnia.graph import log
from omnia.knowledge.core.session import Session
from omnia.knowledge.write import transaction
from omnia.story import clock
from omnia.story.results import Turn
from omnia.values import Name, name_of


def turn_at(session: Session, turns: Iterable[Turn], mark: clock.Mark | None) -> tuple[Turn, int]:
    """A turn, and the version before it. One that came with an export has none here."""
    taken = None if mark is None else next((each for each in turns if each.number == mark.turn), None)
    if taken is None:
        raise OmniaError("invalid", "there is no turn to take back.")
    return taken, cast(int, session.store.versions.get(taken.version).parent)


def require_only_hers(session: Session, first: clock.Mark | None, players: Collection[Name], her: Name | None) -> None:
    others = (clock.last_mark(session, each) for each in players if each != her)
    if first is not None and any(mark and mark.turn >= first.turn for mark in others):
        raise _another_has_played()


def to(session: Session, version: int, players: Collection[Name], her: str | None, *, goes_on: bool = True) -> None:
    """Inside `session.writing()`. With `goes_on`, what follows is a version of its own."""
    store, others = session.store, [each for each in players if each != name_of(her or "")]
    marks = [clock.last_mark(session, each) for each in others]
    upgrade = log.in_force(store, "upgrade")
    is_carried = upgrade is not None and any(new == version for _, new in upgrade.data["carried"])
    if goes_on or is_carried:
        transaction.undo_and_go_on(session, version)
    else:
        transaction.go_back(session, version)
    if len(players) > 1 and any(mark and mark.order >= store.version.next_order for mark in marks):
        raise _another_has_played()
    if is_carried:
        transaction.look_again(session)
        if goes_on:
            store.go_on()


def _another_has_played() -> OmniaError:
    return OmniaError("conflict", "another player has played since, so that turn stands.")
