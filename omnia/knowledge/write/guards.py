"""Declare a guard: what an agent holds and keeps from her listeners."""

from omnia.errors import OmniaError
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core.catalog import with_article
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.declarations import Guard
from omnia.knowledge.write.draft import Draft
from omnia.values import name_of

_DEFINING = (TYPE, O.holder, O.keeps, O.cover, O.pretends)


def declare(session: Session, draft: Draft, guard: Guard, order: int) -> None:
    """Add a guard to the draft, unless it is there or in the world already."""
    name, catalog, store = name_of(guard.id), session.catalog, session.store
    earlier = {(p, o) for s, p, o in draft.triples if s == name and p in _DEFINING}
    earlier |= {(p, o) for _, p, o in store.about([store.terms.code(name)], _DEFINING)}
    start = len(draft.triples)
    draft.add(name, TYPE, O.Guard)
    draft.add(name, O.holder, catalog.agent(guard.holder, "the holder"))
    draft.text(name, O.cover, guard.cover)
    for property_, claims in ((O.keeps, guard.keeps), (O.pretends, guard.pretends)):
        for claim in claims:
            draft.claim(name, property_, catalog.resolve(claim))
    if not earlier:
        draft.add(name, O.order, order)
        draft.provenance(name, guard.provenance)
    elif {(p, o) for _, p, o in draft.triples[start:]} <= earlier and all(
        (name, p, o) in draft.triples[start:] for p, o in earlier if p != TYPE
    ):
        del draft.triples[start:]
    else:
        entry = catalog.entries([name]).get(name)
        what = "another guard" if entry is None or entry.sort == "guard" else with_article(entry.sort)
        raise OmniaError("conflict", f"the id is already {what}. Declarations never change, so choose another.")
