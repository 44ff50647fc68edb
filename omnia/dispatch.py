"""From a request, as plain data, to its reply."""

from collections.abc import Callable, Mapping
from typing import Any

from omnia.author import pictures, requests, why
from omnia.author.inquiries.canon import canon
from omnia.author.inquiries.changes import changes
from omnia.author.inquiries.contradictions import contradictions
from omnia.author.inquiries.holdings import compare, holdings, who_holds
from omnia.author.inquiries.perceivers import perceivers
from omnia.author.inquiries.trace import trace
from omnia.author.query import time_limit
from omnia.author.query.datalog import query
from omnia.author.query.sparql import sparql
from omnia.errors import OmniaError, brief, did_you_mean
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.admit import admit
from omnia.knowledge.read.check import check
from omnia.knowledge.read.ending import ending
from omnia.knowledge.requests import declarations, reads, writes
from omnia.knowledge.requests.base import Shape, validated
from omnia.knowledge.requests.replies import Reply
from omnia.knowledge.write import transaction
from omnia.memory.service import context, dossier, mood, search

OPS: dict[str, tuple[type[Shape], Callable[[Session, Any], Reply]]] = {
    "declare": (declarations.Declare, transaction.write),
    "commit": (writes.Commit, transaction.write),
    "transmit": (writes.Transmit, transaction.write),
    "transition": (writes.Transition, transaction.write),
    "amnesia": (writes.Amnesia, transaction.write),
    "read": (writes.Perusal, transaction.write),
    "advance": (writes.Advance, transaction.write),
    "batch": (writes.Batch, transaction.write),
    "undo": (writes.Undo, transaction.undo),
    "admit": (reads.Admit, admit),
    "check": (reads.Check, check),
    "ending": (reads.Ending, ending),
    "changes": (requests.Changes, changes),
    "perceivers": (requests.Perceivers, perceivers),
    "search": (reads.Search, search),
    "context": (reads.Context, context),
    "mood": (reads.Mood, mood),
    "dossier": (reads.Dossier, dossier),
    "query": (requests.Query, query),
    "holdings": (requests.Holdings, holdings),
    "who_holds": (requests.WhoHolds, who_holds),
    "canon": (requests.Canon, canon),
    "trace": (requests.Trace, trace),
    "contradictions": (requests.Contradictions, contradictions),
    "compare": (requests.Compare, compare),
    "why": (requests.Why, why.explain),
    "sparql": (requests.Sparql, sparql),
    "map": (requests.Map, pictures.draw_map),
    "timeline": (requests.Timeline, pictures.draw_timeline),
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
    if not isinstance(request, reads.Read) or isinstance(request, reads.Search | requests.Sparql):
        return handler(session, request)
    if isinstance(request, requests.Query) or (isinstance(request, requests.Why) and request.has_a_goal):
        return time_limit.answered(session, request.as_of, lambda reading: handler(reading, request))
    with session.reading(request.as_of):
        return handler(session, request)
