"""From a request, as plain data, to its reply."""

from collections.abc import Callable, Mapping
from typing import Any

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.knowledge import inquiries, inquiry, memory, pictures, querying, requests, why, writes
from omnia.knowledge.admit import admit
from omnia.knowledge.check import check
from omnia.knowledge.context import context
from omnia.knowledge.own_rules import query
from omnia.knowledge.perception import perceivers
from omnia.knowledge.replies import Reply
from omnia.knowledge.search import search
from omnia.knowledge.session import Session
from omnia.knowledge.shapes import Shape, validated

OPS: dict[str, tuple[type[Shape], Callable[[Session, Any], Reply]]] = {
    "declare": (requests.Declare, writes.write),
    "commit": (requests.Commit, writes.write),
    "transmit": (requests.Transmit, writes.write),
    "transition": (requests.Transition, writes.write),
    "amnesia": (requests.Amnesia, writes.write),
    "read": (requests.Perusal, writes.write),
    "batch": (requests.Batch, writes.write),
    "undo": (requests.Undo, writes.undo),
    "admit": (requests.Admit, admit),
    "check": (requests.Check, check),
    "perceivers": (requests.Perceivers, perceivers),
    "search": (requests.Search, search),
    "context": (requests.Context, context),
    "mood": (inquiries.Mood, memory.mood),
    "dossier": (inquiries.Dossier, memory.dossier),
    "query": (requests.Query, query),
    "holdings": (inquiries.Holdings, inquiry.holdings),
    "who_holds": (inquiries.WhoHolds, inquiry.who_holds),
    "canon": (inquiries.Canon, inquiry.canon),
    "trace": (inquiries.Trace, inquiry.trace),
    "contradictions": (inquiries.Contradictions, inquiry.contradictions),
    "compare": (inquiries.Compare, inquiry.compare),
    "why": (inquiries.Why, why.explain),
    "sparql": (inquiries.Sparql, inquiry.sparql),
    "map": (inquiries.Map, pictures.draw_map),
    "timeline": (inquiries.Timeline, pictures.draw_timeline),
}


def answer(session: Session, data: object) -> Reply:
    op = data.get("op") if isinstance(data, Mapping) else None
    if not isinstance(data, Mapping) or not isinstance(op, str):
        raise OmniaError("invalid", 'a request is a JSON object with an op, such as {"op": "query", "goal": "now(T)"}.')
    if op not in OPS:
        raise OmniaError(
            "invalid", f"there is no op {brief(op)!r}. {did_you_mean(op, OPS, 'The ops are ' + ', '.join(OPS) + '.')}"
        )
    model, handler = OPS[op]
    request = validated(model, dict(data))
    # A search may wait for an embedding model, and SPARQL for its process. Both do so between transactions.
    if not isinstance(request, requests.Read) or isinstance(request, requests.Search | inquiries.Sparql):
        return handler(session, request)
    if isinstance(request, requests.Query | inquiries.Why) and request.goal is not None:
        return querying.answered(session, request.as_of, lambda reading: handler(reading, request))
    with session.reading(request.as_of):
        return handler(session, request)
