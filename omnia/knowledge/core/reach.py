"""How far sight and sound carry. NetworkX gives the strengths, and the rules say who perceives."""

from typing import TYPE_CHECKING, cast

from omnia.datalog.sources import Row
from omnia.graph.vocabulary import O
from omnia.knowledge.core.session import Session
from omnia.values import Name

if TYPE_CHECKING:
    from omnia.space.portals import PortalMap

SHOUT_GAIN = 2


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
