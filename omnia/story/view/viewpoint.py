"""From where a view is taken. A prompt is logged with its `Viewpoint`, which is how an audit can make it again."""

from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from typing import cast

from pydantic import Field

from omnia.errors import OmniaError
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.session import Session
from omnia.knowledge.read import shelves
from omnia.knowledge.read.reader import Reader, Reading
from omnia.knowledge.requests.replies import Reply
from omnia.llm import ModelError, Models
from omnia.memory.service import meanings
from omnia.story import clock
from omnia.story.view import past
from omnia.story.view.surroundings import Surroundings
from omnia.text import time_words
from omnia.values import Name, name_of

BUDGET = 1500
_LEAST_BUDGET = 100
MOST_IN_A_MOMENT = 24
_LONGEST_TOPIC = 1000


class Viewpoint(Reply):
    holder: str
    version: int
    tick: int
    second: int | None
    # None if she guards nothing from whoever reads this, as her player.
    listeners: list[str] | None
    shown: list[str] = Field(default_factory=list)
    topic: str = ""
    # What was talked of just before.
    earlier: str = ""
    budget: int = BUDGET
    moment: list[str] = Field(default_factory=list)
    # Records of hers that are near the topic in meaning, with their cosines.
    near: dict[str, float] = Field(default_factory=dict)
    # If there are any, the prompt has just these records.
    focus: list[str] = Field(default_factory=list)
    # She has only what is still hers at this later tick.
    still_at: int | None = None
    # The past ticks that the topic is about, the likeliest first.
    then: list[int] = Field(default_factory=list)

    def on(self, records: list[str]) -> "Viewpoint":
        return self.model_copy(
            update={"focus": records, "topic": "", "earlier": "", "moment": [], "near": {}, "then": []}
        )

    def reader(self, session: Session) -> Reader:
        shown = [name_of(id_) for id_ in self.shown]
        return Reader(session, self.holder, self.tick, self.listeners, shown, still_at=self.still_at)


def check_budget(budget: int) -> None:
    if budget < _LEAST_BUDGET:
        raise OmniaError("invalid", f"a budget of {budget} leaves no room for her view. Give {_LEAST_BUDGET} or more.")


def at_her_turn(session: Session, agent: Name, budget: int, *, guarded: bool) -> Viewpoint:
    """Now, before those whom she sees, with all since the start of her last turn as the moment."""
    now = clock.now(session)
    listeners = [each.id for each in Surroundings(Reader(session, agent.id, now.tick)).listeners] if guarded else None
    when = {"version": session.store.version.id, "tick": now.tick, "second": now.second}
    point = Viewpoint.model_validate({"holder": agent.id, "listeners": listeners, "budget": budget, **when})
    last = clock.last_mark(session, agent)
    start = clock.mark_of(session, last.turn - 1 if last else 0)
    moment = since(point.reader(session), start.order) if start else {}
    topic = " ".join(reading.text for reading in list(moment.values())[-3:])[-_LONGEST_TOPIC:]
    heard = [reading.text for reading in list(moment.values())[-3:] if "sound" in reading.parts]
    return with_past(session, point.model_copy(update={"topic": topic, "moment": ids_of(session, moment)}), heard)


def with_past(session: Session, point: Viewpoint, texts: Sequence[str]) -> Viewpoint:
    """Add the ticks that the last of these texts to tell a time is about."""
    unit = calendar_of(session).unit
    if (time := next(filter(None, (time_words.read(text, unit) for text in reversed(texts))), None)) is None:
        return point
    return point.model_copy(update={"then": past.asked_about(point.reader(session), time, point.second)})


def with_meaning(session: Session, models: Models, point: Viewpoint) -> Viewpoint:
    """Add what is near her topic, if there is a model to say. It waits for that, so call it outside any read."""
    if (embedder := models.embedder()) is None:
        return point
    try:
        near = meanings(session, embedder).nearest(
            point.holder, point.tick, point.topic, as_of=point.version, still_at=point.still_at
        )
    except ModelError:
        # Recall by words is enough to go on with.
        return point
    with session.reading(point.version):
        return point.model_copy(update={"near": dict(zip(ids_of(session, near), near.values(), strict=True))})


def since(reader: Reader, order: int, most: int = MOST_IN_A_MOMENT) -> dict[int, Reading]:
    """What has reached her after that order, oldest first. Only her available records count towards the limit."""
    pages = shelves.pages(reader, shelves.STORY, 2 * MOST_IN_A_MOMENT)
    fresh = takewhile(lambda row: row[1] > order, (row for page in pages for row in page))
    found: dict[int, Reading] = {}
    while len(found) < most and (page := [row[-1] for row in islice(fresh, MOST_IN_A_MOMENT)]):
        readings, _ = reader.read(set(page))
        found |= {record: readings[record] for record in page if record in readings}
    return dict(reversed(list(found.items())[:most]))


def ids_of(session: Session, records: Iterable[int]) -> list[str]:
    listed = list(records)
    values = session.terms.values(listed)
    return [cast(Name, values[record]).id for record in listed]


def codes_of(session: Session, ids: Sequence[str]) -> list[int]:
    code = session.terms.codes(map(name_of, ids))
    return [code[name_of(id_)] for id_ in ids]
