"""`perceivers`: who saw and heard an event, and how clearly."""

from typing import TYPE_CHECKING, cast

from omnia.author.requests import Perceivers
from omnia.graph.vocabulary import O
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.replies import Clarity, Perceiver, Perception
from omnia.values import Name

if TYPE_CHECKING:
    pass

_SENSED: dict[Name, tuple[str, Clarity]] = {
    O.seen_by: ("sight", "clear"),
    O.faintly_seen_by: ("sight", "faint"),
    O.heard_by: ("sound", "clear"),
    O.faintly_heard_by: ("sound", "faint"),
}


def perceivers(session: Session, request: Perceivers) -> Perception:
    event = session.catalog.require(request.event, "the event", ("event",)).name
    senses: dict[str, dict[str, Clarity]] = {}
    for _, how, agent in session.store.about((session.terms.code(event),), _SENSED):
        sense, clarity = _SENSED[how]
        senses.setdefault(cast(Name, agent).id, {"sound": "none", "sight": "none"})[sense] = clarity
    return Perception(perceivers=[Perceiver(agent=agent, **senses[agent]) for agent in sorted(senses)])
