"""Who perceived an event: NetworkX gives the strengths, and the rules the rest."""

from typing import TYPE_CHECKING, cast

from omnia.datalog.sources import Row
from omnia.graph.store import Triple
from omnia.graph.vocabulary import O
from omnia.knowledge.replies import Clarity, Perceiver, Perception
from omnia.knowledge.requests import Perceivers
from omnia.knowledge.session import Session
from omnia.values import Name

if TYPE_CHECKING:
    from omnia.space.portals import PortalMap

SHOUT_GAIN = 2
_SENSED: dict[Name, tuple[str, Clarity]] = {
    O.seen_by: ("sight", "clear"),
    O.faintly_seen_by: ("sight", "faint"),
    O.heard_by: ("sound", "clear"),
    O.faintly_heard_by: ("sound", "faint"),
}


def portal_map(session: Session) -> "PortalMap | None":
    (rows,) = session.solve(0, "passage")
    if not rows:
        return None
    from omnia.space.portals import Passage, PortalMap

    def passes(code: int) -> float:
        return cast(float, session.terms.value(code)) / 10

    return PortalMap(
        Passage(portal, here, there, passes(sound), passes(sight)) for portal, here, there, sound, sight in rows
    )


def reach_of(session: Session, event: Name, tick: int, *, shouted: bool) -> list[Row]:
    """The rows of `reach`: how strong each sense is in the spaces beyond an event's own."""
    if session.from_declarations(portal_map) is None:
        return []
    (((_, origin),),) = session.solve(tick, "origin", happening=[(session.terms.code(event),)])
    return reach_from(session, origin, tick, shouted=shouted)


def reach_from(session: Session, origin: int, tick: int, *, shouted: bool) -> list[Row]:
    code = session.terms.code
    reach: list[Row] = []
    if portals := session.from_declarations(portal_map):
        gain = SHOUT_GAIN if shouted else 1
        (shut,) = session.solve(tick, "closed", nearby=[(portal,) for portal in portals.portals_near(origin, gain)])
        closed = {portal for (portal,) in shut}
        reach += [(space, code(O.Sound), n) for space, n in portals.strengths(origin, "sound", gain, closed).items()]
        reach += [(space, code(O.Sight), n) for space, n in portals.strengths(origin, "sight", 1, closed).items()]
    return reach


def perceive(session: Session, event: Name, tick: int, *, shouted: bool) -> None:
    reach = reach_of(session, event, tick, shouted=shouted)
    (rows,) = session.solve(tick, "perception", happening=[(session.terms.code(event),)], reach=reach)
    value = session.terms.values({each for row in rows for each in row})
    session.store.append([cast(Triple, tuple(value[each] for each in row)) for row in rows])


def perceivers(session: Session, request: Perceivers) -> Perception:
    event = session.catalog.require(request.event, "the event", ("event",)).name
    senses: dict[str, dict[str, Clarity]] = {}
    for _, how, agent in session.store.about((session.terms.code(event),), _SENSED):
        sense, clarity = _SENSED[how]
        senses.setdefault(cast(Name, agent).id, {"sound": "none", "sight": "none"})[sense] = clarity
    return Perception(perceivers=[Perceiver(agent=agent, **senses[agent]) for agent in sorted(senses)])
