"""`canon`: what is true."""

from typing import cast

from omnia.author.narration import Narration, tick_of
from omnia.author.replies import Truths
from omnia.author.requests import Canon
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.session import Session
from omnia.values import Name, to_json


def canon(session: Session, request: Canon) -> Truths:
    tick, catalog, code = tick_of(session, request), session.catalog, session.terms.code
    if request.subject is None:
        rows, lore = session.solve(tick, "canonical", "canon_lore")
    else:
        subject = catalog.require(request.subject, "the subject", ENTITY).name
        (rows,), lore = session.solve(tick, "canon_about", mentioned=[(code(O.Narrator), code(subject))]), []
    if request.predicate is not None:
        predicate = code(catalog.require(request.predicate, "the predicate", ("predicate",)).name)
        rows, lore = [row for row in rows if row[2] == predicate], []
    narration, value = Narration(session, tick), session.terms.values({each for row in rows for each in row})
    stated = narration.unstated(code(O.Narrator), [fact for (fact,) in lore])
    for fact, s, p, o, sign in rows:
        claim = Claim((), cast(Name, value[s]), cast(Name, value[p]), value[o], bool(to_json(value[sign])))
        stated[fact] = narration.stated(fact, claim)
    moments = narration.moments(stated)
    items = [{**stated[fact], "tick": moments[fact][0]} for fact in sorted(stated, key=moments.__getitem__)]
    return Truths.model_validate({"items": items})
