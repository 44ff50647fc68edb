"""The authored steps that come after play opens. Each is written when its tick comes, if it still fits."""

from collections.abc import Sequence
from typing import Annotated, cast

from pydantic import Field

from omnia.errors import OmniaError
from omnia.formats.source.load import Source
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.replies import Reply
from omnia.knowledge.requests.writes import Commit, Fact, Step, Transmit
from omnia.knowledge.write import transaction
from omnia.story import clock, rules
from omnia.story.failures import FATAL
from omnia.story.results import Beat
from omnia.story.turn import faint_events
from omnia.values import Name, name_of


class Cue(Reply):
    name: str
    # The records of the steps that it follows.
    needs: list[str]
    request: Annotated[Step, Field(discriminator="op")]


def cues_of(source: Source) -> list[Cue]:
    steps = source.later(source.opens)
    written = {step.id: ids_of(step.request)[:1] for step in steps}
    return [
        Cue(name=step.id, needs=[id_ for each in step.follows for id_ in written[each]], request=step.request)
        for step in steps
    ]


def ids_of(request: Step) -> list[str]:
    records = [request.event, *request.records] if isinstance(request, Commit) else [request]
    return [id_ for record in records if (id_ := getattr(record, "id", None))]


def tick_of(cue: Cue) -> int:
    return cast(int, getattr(cue.request, "tick", 0))


def run(session: Session, cues: Sequence[Cue], after: int, until: int) -> tuple[list[Beat], list[str]]:
    """Write the steps of those ticks. It gives what happened, and a note on each that was skipped."""
    beats, notes = [], []
    for cue in (each for each in cues if after < tick_of(each) <= until):
        tick, request = tick_of(cue), cue.request
        clock.advance(session, tick)
        try:
            _require_fit(session, cue)
            ids = transaction.as_step(session, request)
        except OmniaError as error:
            if error.code in FATAL:
                raise
            notes.append(f"skipped {cue.name}: {error.message}")
            continue
        event = request.event if isinstance(request, Commit) else None
        if event is not None:
            faint_events.leave(session, tick, tick * calendar_of(session).tick_seconds, event, is_noisy=True)
        if event is not None or isinstance(request, Transmit):
            readings, _ = Reader(session, None, tick).read([session.terms.code(name_of(ids[0]))])
            beats += [Beat(kind="script", text=each.text, record=ids[0]) for each in readings.values()]
    return beats, notes


def _require_fit(session: Session, cue: Cue) -> None:
    request = cue.request
    present = session.catalog.entries(map(name_of, cue.needs))
    if missing := [id_ for id_ in cue.needs if name_of(id_) not in present]:
        raise OmniaError("invalid", f"it follows {missing[0]}, which did not happen.")
    cast_in: list[tuple[str, str]] = []
    if isinstance(request, Transmit):
        cast_in = [(request.from_, "world"), (request.to, "world")]
    elif isinstance(request, Commit) and request.event and request.event.actor and request.event.at:
        actor, facts = request.event.actor, (each.claim for each in request.records if isinstance(each, Fact))
        claims = [*request.event.sets, *request.event.does, *facts]
        # A step that brings its own actor on needs her nowhere in particular.
        enters = any(claim and claim[1:4] == (actor, "located-in", request.event.at) for claim in claims)
        cast_in = [(actor, "world" if enters else request.event.at)]
    rows = [(name_of(agent), name_of(place)) for agent, place in cast_in]
    (misfits,) = rules.solve(session, tick_of(cue), "misfit", cued=rows)
    if misfits:
        agent, why = min(misfits, key=str)
        raise OmniaError("invalid", f"{cast(Name, agent).id} {why}.")
