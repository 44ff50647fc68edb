"""What the author has happen in play: the steps that come after it opens, and scenes. Each is written if it fits."""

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
from omnia.knowledge.write import scenes, transaction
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


def cues_of(source: Source, opens: int) -> list[Cue]:
    steps = source.later(opens)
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


class Script:
    """The author's part in one write."""

    def __init__(self, session: Session, cues: Sequence[Cue] = ()) -> None:
        self._session, self._cues = session, cues
        self._skipped: list[str] = []
        self._beats: list[Beat] = []
        self.outcome = scenes.Outcome()

    @property
    def notes(self) -> list[str]:
        return [*self._skipped, *self.outcome.notes]

    @property
    def has_ended(self) -> bool:
        return self.outcome.ending is not None

    def new_beats(self) -> list[Beat]:
        """What has happened since this was last asked."""
        beats, self._beats = self._beats, []
        return beats

    def answer(self) -> None:
        """Try the story."""
        earlier = len(self.outcome.written)
        scenes.try_story(self._session, self.outcome, self._perform)
        for ids in self.outcome.written[earlier:]:
            self._add_beat(ids)

    def run(self, after: int, until: int) -> None:
        """Let time pass to a tick, with the steps that come after another and the scenes that fall due."""
        for cue in (each for each in self._cues if after < tick_of(each) <= until):
            self._pass_to(tick_of(cue))
            if self.has_ended:
                break
            if self.take(cue):
                self.answer()
        self._pass_to(until)

    def take(self, cue: Cue) -> bool:
        """Write a step, or note why it no longer fits."""
        try:
            self._require_followed(cue)
            self._add_beat(self._perform(cue.request))
        except OmniaError as error:
            if error.code in FATAL:
                raise
            self._skipped.append(f"skipped {cue.name}: {error.message}")
            return False
        return True

    def _pass_to(self, tick: int) -> None:
        for stop in (*scenes.stops(self._session, tick), tick):
            if stop > self._session.store.version.last_tick:
                clock.advance(self._session, stop)
                self.answer()

    def _require_followed(self, cue: Cue) -> None:
        present = self._session.catalog.entries(map(name_of, cue.needs))
        if missing := [id_ for id_ in cue.needs if name_of(id_) not in present]:
            raise OmniaError("invalid", f"it follows {missing[0]}, which did not happen.")

    def _perform(self, request: Step) -> list[str]:
        session, tick = self._session, cast(int, getattr(request, "tick", 0))
        _require_fit(session, request, tick)
        ids = transaction.as_step(session, request)
        if isinstance(request, Commit) and request.event is not None:
            faint_events.leave(session, tick, tick * calendar_of(session).tick_seconds, request.event, is_noisy=True)
        return ids

    def _add_beat(self, ids: list[str]) -> None:
        session = self._session
        if ids and session.catalog.entry(name := name_of(ids[0])).sort in ("event", "telling"):
            readings, _ = Reader(session, None, session.store.version.last_tick).read([session.terms.code(name)])
            self._beats += [Beat(kind="script", text=each.text, record=ids[0]) for each in readings.values()]


def _require_fit(session: Session, request: Step, tick: int) -> None:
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
    (misfits,) = rules.solve(session, tick, "misfit", cued=rows)
    if misfits:
        agent, why = min(misfits, key=str)
        raise OmniaError("invalid", f"{cast(Name, agent).id} {why}.")
