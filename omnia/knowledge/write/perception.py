"""Write down who perceived an event."""

from omnia.knowledge.core.reach import reach_of
from omnia.knowledge.core.session import Session
from omnia.values import Name


def perceive(session: Session, event: Name, tick: int, *, shouted: bool) -> None:
    reach = reach_of(session, event, tick, shouted=shouted)
    (rows,) = session.solve(tick, "perception", happening=[(session.terms.code(event),)], reach=reach)
    session.store.append_codes(rows)
