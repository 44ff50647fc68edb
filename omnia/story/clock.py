"""Where play stands. Each turn ends with an event that marks it, so time follows undo and `as_of` like all else."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from omnia.errors import OmniaError
from omnia.graph.versions import Version
from omnia.graph.vocabulary import O
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Advance, Commit, Event
from omnia.knowledge.scenes import plot
from omnia.knowledge.write import transaction
from omnia.values import Name, name_of

_TYPE = "end of turn"
# The ids that start so are play's own.
PREFIX = "turn."
_LAST_SECOND = 2**62


class Mark(NamedTuple):
    """The end of a turn. Turn 0 ends as play opens."""

    turn: int
    actor: Name | None
    tick: int
    second: int
    order: int


class Now(NamedTuple):
    turn: int
    tick: int
    second: int


def _read(session: Session, name: Name) -> Mark | None:
    properties = O.turn, O.turn_of, O.tick, O.second, O.order
    (fields,) = session.store.describe([session.terms.code(name)], *properties).values()
    if O.turn not in fields:
        return None
    turn, actor, tick, second, order = (fields.get(each) for each in properties)
    return Mark(cast(int, turn), cast(Name | None, actor), cast(int, tick), cast(int, second or 0), cast(int, order))


def mark_of(session: Session, turn: int) -> Mark | None:
    return _read(session, name_of(f"{PREFIX}{turn}"))


def record_id(turn: int, part: int | str) -> str:
    return f"{PREFIX}{turn}.{part}"


def records_of(turn: int) -> list[Name]:
    """The names that a turn's first records have, if it wrote so many."""
    return [name_of(record_id(turn, number)) for number in range(1, 13)]


def last_mark(session: Session, actor: Name | None = None) -> Mark | None:
    store = session.store
    found = store.subjects(O.type, _TYPE, 1) if actor is None else store.subjects(O.turn_of, actor, 1)
    return _read(session, found[0]) if found else None


def marks_of(session: Session, actor: Name, most: int) -> Iterator[Mark]:
    """Newest first."""
    return filter(None, (_read(session, each) for each in session.store.subjects(O.turn_of, actor, most)))


def now(session: Session) -> Now:
    """A write from outside play may have moved the tick on, and time then follows it."""
    last, tick = last_mark(session), session.store.version.last_tick
    second = max(last.second if last else 0, tick * calendar_of(session).tick_seconds)
    if last is not None:
        _require_time(session, second)
    return Now(last.turn if last else 0, tick_at(session, second), second)


def _require_time(session: Session, second: int) -> None:
    if second > _LAST_SECOND:
        problem = f"tick {tick_at(session, second)} is past the end of story time."
        raise OmniaError("too-large", f"{problem} Undo the write that reached it, or use smaller ticks.")


def tick_at(session: Session, second: int) -> int:
    return second // calendar_of(session).tick_seconds


def advance(session: Session, tick: int) -> None:
    """As the tick moves, everyone reasons. Where nobody can, nothing need be written."""
    if plot.heeds_time(session) and tick > session.store.version.last_tick:
        transaction.as_step(session, Advance(tick=tick))


def mark(session: Session, turn: int, actor: Name | None, second: int) -> None:
    _require_time(session, second)
    event = Event(
        id=f"{PREFIX}{turn}", type=_TYPE, turn=turn, turn_of=None if actor is None else actor.id, second=second
    )
    transaction.as_step(session, Commit(tick=tick_at(session, second), event=event))


def require_branch(version: Version, branch: int) -> None:
    """What a model made of a story must not be written after that story was taken back."""
    if version.branch != branch:
        raise OmniaError("conflict", "the world was undone while the model was answering. Try again.")
