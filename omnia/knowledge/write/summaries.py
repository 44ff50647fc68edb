"""What a summary may be made from."""

from typing import cast

from omnia.errors import OmniaError
from omnia.graph.vocabulary import O
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.catalog import RECORD
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Holding
from omnia.knowledge.write.draft import Draft
from omnia.values import Name


def add_sources(session: Session, draft: Draft, name: Name, holding: Holding, tick: int) -> None:
    catalog, terms = session.catalog, session.terms
    sources = {id_: catalog.require(id_, "the source", RECORD).name for id_ in (*holding.summarises, *holding.quotes)}
    codes = terms.codes(sources.values())
    for code, _, _ in session.store.about(codes.values(), (O.concluded_by,)):
        id_ = cast(Name, terms.value(code)).id
        raise OmniaError("invalid", f"{id_} is a conclusion, which no summary may outlast. Leave it out.", about=id_)
    holder = terms.code(catalog.agent(holding.holder, "the holder"))
    refusals, openers = session.solve(tick, "refusal", "opener", asked=[(holder, code) for code in codes.values()])
    refused = {record: terms.value(reason) for record, reason in refusals}
    for id_ in (id_ for id_, source in sources.items() if codes[source] in refused):
        raise OmniaError(
            "invalid",
            f"{id_} is not available to {holding.holder} at tick {tick} ({refused[codes[sources[id_]]]}), "
            "so her summary cannot be made from it. Leave it out.",
            about=id_,
        )
    depths = [cast(int, depth) for _, _, depth in session.store.about(codes.values(), (O.depth,))]
    draft.add(name, O.depth, min(max(depths, default=0) + 1, rulebook.constant("depth:deepest")))
    for source in (*sources.values(), *(terms.value(opener) for (opener,) in openers)):
        draft.add(name, O.summarises, source)
    for id_ in holding.quotes:
        draft.add(name, O.quotes, sources[id_])
