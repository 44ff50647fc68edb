"""The one write path: a request becomes one version, or nothing."""

from functools import partial

from omnia.datalog.sources import Row
from omnia.errors import OmniaError
from omnia.graph.versions import Write
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import answers
from omnia.knowledge.requests.declarations import Declare
from omnia.knowledge.requests.replies import Written
from omnia.knowledge.requests.writes import Advance, Amnesia, Batch, Commit, Perusal, Step, Transition, Transmit, Undo
from omnia.knowledge.scenes import waiting
from omnia.knowledge.write import attempts, notices, scenes, thoughts
from omnia.knowledge.write.advance import advance
from omnia.knowledge.write.commit import commit
from omnia.knowledge.write.declare import declare
from omnia.knowledge.write.derive import Forward
from omnia.knowledge.write.scenes import Outcome
from omnia.knowledge.write.transition import amnesia, transition
from omnia.knowledge.write.transmit import readings, transmit

# The op of a second look.
UPGRADE = "upgrade"


def write(session: Session, request: Step | Batch) -> Written:
    with session.writing():
        return _once(session, request)


def as_step(session: Session, request: Step) -> list[str]:
    """One write of a batch that its caller makes step by step, inside `session.writing()`, reading as it goes.

    One that is refused leaves nothing, so the batch may go on. It is for the caller to try the story.
    """
    with session.store.step():
        return _alone(session, request)


def undo(session: Session, request: Undo) -> Written:
    with session.writing():
        return go_back(session, request.version)


def undo_and_go_on(session: Session, version: int) -> None:
    """Inside `session.writing()`: an undo as a version of its own, which stands only if what follows it does."""
    go_back(session, version)
    session.store.go_on()
    session.catalog.refresh()


def look_again(session: Session) -> None:
    """Inside `session.writing()`, where the past was written under other declarations: everyone sees what is in
    view, is granted her due, and reasons."""
    store, forward = session.store, Forward(session)
    agents = store.subjects(TYPE, O.Agent)
    facts: list[Row] = [(code,) for code in session.terms.codes(store.subjects(TYPE, O.Fact)).values()]
    (canon,) = session.solve(store.version.clock, "standing")
    start = store.version.take_orders(notices.EARLY_ORDERS)
    due = notices.due(session, {"became_canon": canon, "new_fact": facts}, agents)
    forward.absorb(notice=notices.write(session, due, start))
    forward.finish()
    answers.of(session).clear()
    waiting.of(session).clear()
    thoughts.of_everyone(session, store.version.last_tick)
    note(session, UPGRADE, None)


def undo_last(session: Session) -> Written:
    """Take back the newest write that still counts, so that one undo after another goes further back."""
    versions = session.store.versions
    with session.writing():
        last = versions.head()
        while last.parent is not None and last.branch == last.id:
            last = versions.get(last.parent)
        if last.parent is None:
            raise OmniaError("invalid", "there is no write to take back. Name a version to go to.")
        return go_back(session, last.parent)


def go_back(session: Session, version: int) -> Written:
    store, id_ = session.store, session.store.version.id
    target = store.versions.get(version)
    store.derived.travel(*store.versions.route(id_ - 1, target.id))
    store.version = target.child(id_)
    store.version.branch = id_
    note(session, "undo", None)
    return Written(version=id_, ids=[])


def _once(session: Session, request: Step | Batch, of_batch: Outcome | None = None) -> Written:
    attempt = None if isinstance(request, Declare) else request.attempt
    if attempt is not None and (earlier := attempts.earlier_reply(session, attempt, request)):
        return earlier
    outcome, version = Outcome(), session.store.version
    if isinstance(request, Batch):
        ids = [id_ for n in range(len(request.requests)) for id_ in _step_of_batch(session, n, request, outcome)]
    else:
        ids = _answered(session, request, outcome)
    reply = Written(
        version=version.id if version.writes else version.id - 1,
        ids=ids,
        scenes=outcome.scenes,
        ending=outcome.ending,
        notes=outcome.notes,
    )
    if of_batch is not None:
        of_batch.add(outcome)
    if attempt is not None:
        attempts.remember(session, attempt, request, reply)
    return reply


def _answered(session: Session, request: Step, outcome: Outcome) -> list[str]:
    """A write, and what the story makes of it."""
    version = session.store.version
    for tick in scenes.stops(session, request.tick) if isinstance(request, Advance) else ():
        if tick > version.last_tick:
            _alone(session, Advance(tick=tick))
        scenes.try_story(session, outcome, partial(_alone, session))
    earlier = len(version.writes)
    ids = _alone(session, request)
    if len(version.writes) > earlier and not isinstance(request, Declare):
        scenes.try_story(session, outcome, partial(_alone, session))
    return ids


def _alone(session: Session, request: Step) -> list[str]:
    caches = answers.of(session), waiting.of(session)
    for each in caches:
        each.resume(session)
    ids = _apply(session, request)
    for each in caches:
        each.pause(session)
    return ids


def _apply(session: Session, request: Step) -> list[str]:
    match request:
        case Declare():
            if declare(session, request):
                note(session, request.op, None)
            return []
        case Perusal():
            return [id_ for telling in readings(session, request) for id_ in _apply(session, telling)]
        case Amnesia():
            names = amnesia(session, request)
        case Advance():
            advance(session, request)
            names = []
        case Commit():
            names = commit(session, request)
        case Transmit():
            names = transmit(session, request)
        case Transition():
            transition(session, request)
            names = []
    note(session, request.op, request.tick)
    return [name.id for name in names]


def _step_of_batch(session: Session, position: int, batch: Batch, outcome: Outcome) -> list[str]:
    step = batch.requests[position]
    try:
        if batch.attempt is not None and getattr(step, "attempt", None) == batch.attempt:
            raise OmniaError("conflict", "its attempt is also the batch's. Give each its own.")
        return _once(session, step, outcome).ids
    except OmniaError as error:
        raise OmniaError(error.code, f"requests[{position}]: {error.message}") from None


def note(session: Session, op: str, tick: int | None) -> None:
    version = session.store.version
    version.last_tick = max(version.last_tick, tick or 0)
    version.writes.append(Write(op, tick, version.clock, version.next_order))
