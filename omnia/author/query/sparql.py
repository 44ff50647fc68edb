"""`sparql`: choose the graph, and have it queried. It keeps no transaction open meanwhile."""

from functools import partial

from omnia.author.narration import tick_of
from omnia.author.query import hints
from omnia.author.query.holder_graph import held_triples
from omnia.author.replies import Solutions
from omnia.author.requests import Sparql
from omnia.deadline import Deadline, checking
from omnia.errors import OmniaError
from omnia.graph import matching
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.sparql.jobs import Job


def sparql(session: Session, request: Sparql) -> Solutions:
    from omnia.sparql import running

    if request.holder is None and request.tick is not None:
        raise OmniaError(
            "invalid", "the whole graph holds every tick. Give a holder with the tick, or filter on o:tick."
        )
    with session.reading(request.as_of) as version:
        deadline = Deadline(session.limits.seconds)
        with checking(deadline.check):
            reader = None if request.holder is None else Reader(session, request.holder, tick_of(session, request))
            hers = None if reader is None else held_triples(reader)
        job = Job(request.query, session.store.namespace, session.limits.rows, hers)
    table = running.run(job, partial(matching.page, session.store, version.id), deadline)
    if hers is not None:
        noted = hints.within(hers, table.sought)
    else:
        with session.reading(version.id):
            noted = hints.of_world(session, table.sought)
    return Solutions(columns=table.columns, rows=table.rows, answer=table.answer, hints=noted)
