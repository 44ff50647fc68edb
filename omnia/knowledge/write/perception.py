"""Write down who perceived an event."""

from typing import TYPE_CHECKING, cast

from omnia.graph.store import Triple
from omnia.knowledge.core.session import Session
from omnia.values import Name

if TYPE_CHECKING:
    pass
from omnia.knowledge.core.reach import reach_of


def perceive(session: Session, event: Name, tick: int, *, shouted: bool) -> None:
    reach = reach_of(session, event, tick, shouted=shouted)
    (rows,) = session.solve(tick, "perception", happening=[(session.terms.code(event),)], reach=reach)
    value = session.terms.values({each for row in rows for each in row})
    session.store.append([cast(Triple, tuple(value[each] for each in row)) for row in rows])
