"""`transition`: a record is retracted, superseded, forgotten, suppressed or recalled. `amnesia`: many at once."""

from typing import cast

from omnia.errors import OmniaError
from omnia.graph.vocabulary import O, word
from omnia.knowledge.core.catalog import RECORD, Entry, with_article
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Amnesia, Transition
from omnia.knowledge.write import notices, thoughts
from omnia.knowledge.write.commit import advance_clock
from omnia.knowledge.write.derive import Forward
from omnia.knowledge.write.draft import Draft
from omnia.values import NAMESPACE, Name, Truth, Value


def transition(session: Session, request: Transition) -> None:
    catalog, draft = session.catalog, Draft(session, request.tick)
    record = catalog.require(request.record, "the record", RECORD)
    if session.store.objects(record.name, O.concluded_by):
        problem = f"{request.record} is a conclusion, which stands while it follows. Take away what it rests on."
        raise OmniaError("invalid", problem, about=request.record)
    (since,) = cast(list[int], session.store.objects(record.name, O.tick))
    if request.tick < since:
        problem = f"{request.record} dates from tick {since}, after this transition's {request.tick}. Date it later."
        raise OmniaError("invalid", problem, about="tick")
    by = (
        None
        if request.by is None
        else catalog.require(request.by, "the correction", ("fact", "holding", "telling")).name
    )
    holder = None if request.is_for_everyone else holder_of(session, request, record)
    changes_canon = record.sort == "fact" and request.is_for_everyone
    start = advance_clock(session, request.tick, backdated=request.backdated) if changes_canon else 0
    name = _node(session, draft, request, record.name, holder, until_seen=request.until_seen)
    draft.add(name, O.by, by)
    draft.store()
    forward = Forward(session)
    forward.absorb(transition=[name])
    if changes_canon:
        forward.absorb(notice=notices.notice(session, forward, start=start))
    forward.finish()
    thoughts.after_write(session, forward, request.tick)


def amnesia(session: Session, request: Amnesia) -> list[Name]:
    """Write a transition for each record that it reaches (rules/features/amnesia.dl), and name those records."""
    holder, draft = session.catalog.agent(request.holder, "the holder"), Draft(session, request.tick)
    span = [(session.terms.code(holder), request.since, request.tick if request.until is None else request.until)]
    (rows,) = session.solve(request.tick, "to_suppress" if request.to == "suppressed" else "to_recall", span=span)
    fields = session.store.describe([record for (record,) in rows], O.order, O.visibility)
    names = cast(dict[int, Name], session.terms.values(fields))
    records = sorted(fields, key=lambda record: cast(int, fields[record][O.order]))
    nodes = []
    for record in records:
        can_be_seen = request.to == "suppressed" and fields[record].get(O.visibility) == O.Public
        nodes.append(_node(session, draft, request, names[record], holder, until_seen=can_be_seen))
    draft.store()
    forward = Forward(session)
    forward.absorb(transition=nodes)
    thoughts.after_write(session, forward, request.tick)
    return [names[record] for record in records]


def _node(
    session: Session,
    draft: Draft,
    request: Transition | Amnesia,
    record: Value,
    holder: Name | None,
    *,
    until_seen: bool,
) -> Name:
    order = session.store.version.take_orders()
    name = Name(f"{NAMESPACE}transition:{order}")
    draft.node(name, O.Transition, order)
    for property_, value in ((O.record, record), (O.to, word(request.to)), (O.holder, holder)):
        draft.add(name, property_, value)
    draft.add(name, O.until_seen, Truth.TRUE if until_seen else None)
    draft.provenance(name, request.provenance)
    return name


def holder_of(session: Session, request: Transition, record: Entry) -> Name:
    if request.holder is not None:
        return session.catalog.agent(request.holder, "the holder")
    if record.sort not in ("holding", "telling"):
        problem = f"{request.record} is {with_article(record.sort)}, which many may hold. Name the `holder`."
        raise OmniaError("invalid", problem)
    return cast(Name, session.store.objects(record.name, O.holder if record.sort == "holding" else O.to)[0])
