"""Who wears which guise."""

from typing import cast

from omnia.knowledge.core.session import Session
from omnia.values import Name, name_of


def worn(session: Session, tick: int) -> dict[Name, Name]:
    """Each agent in disguise, with her guise. This is canon, and not for a character's eyes."""
    if not session.guises:
        return {}
    (rows,) = session.solve(tick, "wears")
    return {cast(Name, session.terms.value(agent)): cast(Name, session.terms.value(guise)) for agent, guise in rows}


def appears_as(session: Session, agent: str, tick: int) -> str:
    """The id of the guise that she wears, or else her own."""
    name = name_of(agent)
    return worn(session, tick).get(name, name).id


def wearer_of(session: Session, figure: str, tick: int) -> str:
    """The id of the agent in a guise. Any other id, and a guise that nobody wears, comes back as it is."""
    return next((agent.id for agent, guise in worn(session, tick).items() if guise.id == figure), figure)
