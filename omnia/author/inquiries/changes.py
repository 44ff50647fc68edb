"""`changes`: whose mind has changed since a version, and on what."""

import json
from collections.abc import Iterable

from omnia.author import past
from omnia.author.replies import Changed
from omnia.author.requests import Changes
from omnia.graph.versions import Version
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.claim_rows import put
from omnia.knowledge.core.session import Session
from omnia.values import Name

Held = tuple[Name, Claim]


def changes(session: Session, request: Changes) -> Changed:
    store, now = session.store, session.store.version
    then = store.versions.get(request.since)
    holder = None if request.holder is None else session.catalog.agent(request.holder, "the holder")
    after = _held(session, holder)
    with past.visiting(session, then):
        session.catalog.refresh()
        before = _held(session, holder)
        gained = _not_held(session, then, after.keys() - before.keys())
    session.catalog.refresh()
    lost = _not_held(session, now, before.keys() - after.keys())
    items = [(each[0].id, after[each], True) for each in gained] + [(each[0].id, before[each], False) for each in lost]
    items.sort(key=lambda item: (item[0], json.dumps(item[1])))
    return Changed.model_validate({"items": [{"holder": h, "claim": c, "holds": holds} for h, c, holds in items]})


def _held(session: Session, holder: Name | None) -> dict[Held, list[object]]:
    """Each with its spelling, which only this version's declarations may be able to give."""
    agents = session.store.subjects(TYPE, O.Agent) if holder is None else [holder]
    viewers = [(code,) for code in session.terms.codes(agents).values()]
    (rows,) = session.solve(session.store.version.last_tick, "her_claim", viewer=viewers)
    value = session.terms.values({code for row in rows for code in row})
    found = ((value[agent], session.claim_terms.claim(value[claim])) for agent, claim in rows)
    return {(agent, claim): session.catalog.spelt(claim) for agent, claim in found if isinstance(agent, Name) and claim}


def _not_held(session: Session, version: Version, some: Iterable[Held]) -> list[Held]:
    """She may hold a claim that no record gives her in that spelling."""
    asked = list(some)
    (rows,) = put(session, version.last_tick, asked, "is_hers") if asked else [[]]
    held = {item for (item,) in rows}
    return [each for n, each in enumerate(asked) if n not in held]
