"""Read a file of stories: one JSON object a line, with its events and its questions."""

import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic_core import from_json

from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.formats.text_files import read_text
from omnia.knowledge.claims import MOST_NESTING
from omnia.knowledge.requests.base import Id, Json, Shape, Text, validated

# The first believer is the holder, and the rest are nested in her claim.
MOST_BELIEVERS = MOST_NESTING + 1
_FORM = "Write each story as one line: a JSON object with id, events and questions."
_OPS = ("enter", "exit", "place", "move", "tell", "noop")


def _not_blank(name: str) -> str:
    if not name.strip():
        raise ValueError("a name cannot be blank. Fill it in")
    return name


def _known_op(event: object) -> object:
    if isinstance(event, dict) and isinstance(op := event.get("op"), str) and op not in _OPS:
        raise ValueError(f"there is no op {brief(op)!r}. Use one of {', '.join(_OPS)}")
    return event


Name = Annotated[Id, AfterValidator(_not_blank)]


class Passage(Shape):
    op: Literal["enter", "exit"]
    who: Name
    room: Name


class Place(Shape):
    op: Literal["place"]
    object: Name
    container: Name
    room: Name


class Move(Shape):
    op: Literal["move"]
    who: Name
    object: Name
    container: Name
    room: Name


class Tell(Shape):
    op: Literal["tell"]
    who: Name
    to: Name | None = None
    object: Name
    container: Name

    @model_validator(mode="after")
    def _has_a_listener(self) -> Self:
        if self.to == self.who:
            raise ValueError("nobody tells herself. Name another listener, or make `to` null for everyone")
        return self


class Noop(Shape):
    op: Literal["noop"]


Event = Passage | Place | Move | Tell | Noop
Kind = Literal["belief", "reality", "memory"]


class Question(Shape):
    kind: Kind
    chain: list[Name] = Field(default_factory=list)
    object: Name
    answer: Name
    needs: Json = None
    false_belief: Json = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "belief" and not self.chain:
            raise ValueError("a belief question needs a `chain`. Name who believes, outermost first")
        if self.kind != "belief" and self.chain:
            raise ValueError(f"a {self.kind} question has no believers. Empty its `chain`, or make its kind belief")
        if len(self.chain) > MOST_BELIEVERS:
            raise ValueError(f"a chain has at most {MOST_BELIEVERS} believers. Leave some out")
        return self


class Story(Shape):
    id: Text
    source: Json = None
    events: list[Annotated[Event, Field(discriminator="op"), BeforeValidator(_known_op)]]
    questions: list[Question]


def named(events: Collection[Event], *fields: str) -> list[str]:
    """The names that some events give in these fields, each once."""
    return list(dict.fromkeys(name for event in events for field in fields if (name := getattr(event, field, None))))


def read_stories(path: Path) -> dict[int, Story]:
    """Every story, by its line. The whole file is checked before any is played."""
    stories = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                stories[number] = _story(line)
        except OmniaError as error:
            error.where = Location(str(path), number)
            raise
    if not any(story.questions for story in stories.values()):
        raise OmniaError("invalid", f"the file has no questions. {_FORM}", Location(str(path), 1))
    return stories


def _story(line: str) -> Story:
    try:
        data = from_json(line, allow_inf_nan=False)
    except ValueError as error:
        problem = str(error).replace("line 1 ", "")
        raise OmniaError("invalid", f"this is not JSON: {problem}. {_FORM}") from None
    if not isinstance(data, dict):
        raise OmniaError("invalid", f"this is no story. {_FORM}")
    story = validated(Story, data)
    for fields in (("who", "to"), ("room",), ("object",), ("container",)):
        _require_one_spelling(named(story.events, *fields))
    agents, containers = set(named(story.events, "who", "to")), set(named(story.events, "container"))
    placed = {event.object for event in story.events if isinstance(event, Place | Move)}
    for n, question in enumerate(story.questions):
        for believer in question.chain:
            _require(believer, agents, f"questions[{n}].chain: no event has the agent")
        _require(question.object, placed, f"questions[{n}].object: no event places")
        _require(question.answer, containers, f"questions[{n}].answer: no event has the container")
    return story


def _require_one_spelling(names: Collection[str]) -> None:
    """A slip would make a second room or agent, and change the score unseen."""
    spellings: dict[str, str] = {}
    for name in names:
        first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().strip().rstrip("."), name)
        if first != name:
            raise OmniaError("invalid", f"the events name both {brief(first)!r} and {brief(name)!r}. Spell them alike.")


def _require(name: str, known: Collection[str], problem: str) -> None:
    if name not in known:
        remedy = did_you_mean(name, known, "Add one that does, or mend the name.")
        raise OmniaError("invalid", f"{problem} {brief(name)!r}. {remedy}")
