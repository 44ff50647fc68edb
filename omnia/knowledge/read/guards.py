"""What she keeps from her listeners. rules/ says which guards stay closed, and what they cover."""

from collections.abc import Collection

from omnia.datalog.sources import Row
from omnia.knowledge.core import own_rules
from omnia.knowledge.core.session import Session
from omnia.values import Name


def company(
    session: Session, agent: Name, tick: int, listeners: Collection[Name], shown: Collection[Name] = ()
) -> dict[str, list[Row]]:
    """The rows of `listening` and `closed_guard` for one who speaks before these. None if no guard is closed."""
    code = session.terms.code
    viewer = [(code(agent),)]
    if not session.solve(tick, "her_guard", viewer=viewer)[0]:
        return {}
    listening: list[Row] = [(code(agent), code(each)) for each in listeners if each != agent]
    (handles,) = session.solve(tick, "showed", listening=listening)
    handles += [(listener, code(thing)) for _, listener in listening for thing in shown]
    released = own_rules.in_play(session, tick, "released", listening=listening, handles=handles)
    (closed,) = session.solve(tick, "stays_closed", viewer=viewer, listening=listening, released=released)
    return {"listening": listening, "closed_guard": closed} if closed else {}
