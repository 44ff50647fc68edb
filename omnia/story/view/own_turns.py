"""A player's own turns."""

from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from omnia.graph import log
from omnia.graph.vocabulary import O
from omnia.knowledge.core.session import Session
from omnia.story import clock
from omnia.story.results import Turn
from omnia.values import Name


class Own(NamedTuple):
    # Among hers, from 1.
    number: int
    turn: Turn
    # That of the last thing written before it.
    order: int


def count(session: Session, agent: Name) -> int:
    return len(session.store.subjects(O.turn_of, agent))


def after(session: Session, agent: Name, order: int, most: int) -> list[Own]:
    """Those that ended after that order, oldest first."""
    marks = list(takewhile(lambda each: each.order > order, clock.marks_of(session, agent, most)))
    played, turns = count(session, agent), _logged(session, {each.turn for each in marks})
    starts = ((n, each.turn, clock.mark_of(session, each.turn - 1)) for n, each in enumerate(marks))
    return [Own(played - n, turns[turn], start.order) for n, turn, start in starts if start and turn in turns][::-1]


def _logged(session: Session, numbers: Collection[int]) -> dict[int, Turn]:
    """A turn that came with an export has no entry."""
    found: dict[int, Turn] = {}
    abandoned, earliest = session.store.versions.abandoned() if numbers else (), min(numbers, default=0)
    for entry in log.backwards(session.store, "turn") if numbers else ():
        if (turn := entry.data["turn"])["version"] not in abandoned:
            if turn["number"] in numbers:
                found[turn["number"]] = Turn(**turn)
            if turn["number"] <= earliest:
                break
    return found
