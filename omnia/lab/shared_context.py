"""The baseline that Omnia is set against: every character's prompt holds what any of them knows."""

from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.story.turn import next_actor
from omnia.story.view import outlook, viewpoint
from omnia.story.view.outlook import Outlook
from omnia.values import name_of

_HEADING = "What the other characters know:"


def shared_view(session: Session, instruction: str | None, seen: Outlook) -> str:
    with session.reading(seen.viewpoint.version):
        unguarded = outlook.look(session, seen.viewpoint.model_copy(update={"listeners": None}))
        others = "\n".join([_HEADING, *(_known_to_others(session, unguarded) or ["- Nothing more."])])
    return "\n\n".join(filter(None, (unguarded.view.text, others, instruction)))


def _known_to_others(session: Session, hers: Outlook) -> list[str]:
    """Each record of another's view that hers lacks, once, as its holder reads it."""
    had, lines = set(hers.records), []
    for agent in next_actor.on_stage(session):
        if agent != hers.agent:
            his = outlook.look(session, viewpoint.at_her_turn(session, agent, hers.viewpoint.budget, guarded=False))
            codes = [session.terms.code(name_of(id_)) for id_ in his.records if id_ not in had]
            readings, _ = Reader(session, agent.id, his.viewpoint.tick).read(codes)
            name = hers.names.get(agent, his.view.name)
            lines += [f"- {name} knows: {' '.join(readings[code].text.split())}" for code in codes]
            had.update(his.records)
    return lines
