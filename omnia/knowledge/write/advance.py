"""`advance`: time passes, and everyone reasons."""

from omnia.errors import OmniaError
from omnia.graph.vocabulary import O
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Advance
from omnia.knowledge.write import thoughts
from omnia.knowledge.write.draft import Draft
from omnia.values import NAMESPACE, Name


def advance(session: Session, request: Advance) -> None:
    version, draft = session.store.version, Draft(session, request.tick)
    if request.tick < version.last_tick:
        problem = f"the story has reached tick {version.last_tick}, and time does not go back to {request.tick}."
        raise OmniaError("invalid", f"{problem} Give a later tick.", about="tick")
    order = version.take_orders()
    draft.node(Name(f"{NAMESPACE}advance:{order}"), O.Advance, order)
    draft.store()
    thoughts.of_everyone(session, request.tick)
