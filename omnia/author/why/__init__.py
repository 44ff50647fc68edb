"""`why`: a proof from the rules, in an author's words. It sees everything, so none of it may reach a character.

The rules give every verdict. The modules here follow their rows back through the stored tables, and choose the words.
"""

from omnia.author import requests
from omnia.author.why.replies import Explanation, Step
from omnia.errors import OmniaError
from omnia.knowledge.core.catalog import RECORD
from omnia.knowledge.core.session import Session

__all__ = ["Explanation", "Step", "explain"]


def explain(session: Session, request: requests.Why) -> Explanation:
    # Imported here, so that other commands start sooner.
    from omnia.author.why.beliefs import explain_claim
    from omnia.author.why.case import Case
    from omnia.author.why.clues import Clues
    from omnia.author.why.goals import explain_goal
    from omnia.author.why.records import explain_record
    from omnia.author.why.scenes import explain_ending, explain_scene

    catalog = session.catalog
    case = Case(session, session.store.version.last_tick if request.tick is None else request.tick, Clues)
    if request.claim is not None:
        holder = None if request.holder is None else catalog.agent(request.holder, "the holder")
        verdict, proof = explain_claim(case, holder, catalog.resolve(request.claim))
    elif request.record is not None:
        record = catalog.require(request.record, "the record", RECORD).name
        verdict, proof = explain_record(case, request.holder, record)
    elif request.holder is not None and request.goal is None:
        raise OmniaError("invalid", "a scene or an ending has no holder. Leave that out.")
    elif request.scene is not None:
        verdict, proof = explain_scene(case, request.scene)
    elif request.ending is not None:
        verdict, proof = explain_ending(case, request.ending)
    elif request.holder is not None:
        raise OmniaError("invalid", "a goal has no holder. Name her in the goal, as in believes(:ada, S, P, O).")
    else:
        verdict, proof = explain_goal(case, request.goal or "", request.rules)
    return Explanation(verdict=verdict, proof=proof, cut_short=case.cut_short)
