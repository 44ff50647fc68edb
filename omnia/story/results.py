"""What voicing and play give back. Only a `View` and a `Notebook` are for a character's eyes."""

from typing import Any, Literal

from pydantic import Field

from omnia.knowledge.requests.replies import Finding, Reply


class Claimed(Finding):
    claim: list[Any]


class Line(Reply):
    """One sentence that she said, or tried to."""

    text: str
    kept: bool
    claims: list[Claimed] = Field(default_factory=list)
    # Its claims about another time than now that could not be dated. Nobody gains them.
    undated: list[list[Any]] = Field(default_factory=list)
    # From `vet`: what it names that she has no name for.
    unknown_names: list[str] = Field(default_factory=list, exclude_if=lambda names: not names)


class Vetted(Reply):
    text: str
    lines: list[Line]


class Answer(Reply):
    text: str
    lines: list[Line]
    # The ids of the tellings that the asker now holds or, from `say`, of the event.
    recorded: list[str] = Field(default_factory=list)


class Sentence(Reply):
    """A checked sentence that a player hears before its turn is written."""

    holder: str
    # By her name for him.
    speaker: str
    text: str


class View(Reply):
    """What she has to go on, all in her own names for things."""

    text: str
    name: str
    place: str | None
    when: str | None
    present: list[str]
    things: list[str]
    carried: list[str]
    exits: list[str]


class Note(Reply):
    text: str
    # Her name for whoever said it, or for the document, if she could tell.
    by: str | None


class Notebook(Reply):
    """Each part has the latest first. What she was told and doubts is in both."""

    saw: list[Note]
    told: list[Note]
    doubts: list[Note]
    concluded: list[Note]
    knows: list[Note]


class Beat(Reply):
    """One thing that happened in a turn, as the narrator reads it."""

    kind: Literal["dialogue", "action", "monologue", "script"]
    text: str
    record: str
    success: bool = True


def _if_any() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Move(Reply):
    """Something that she can try. `text` and `handle` are for her eyes, and the ids are the application's."""

    verb: str
    text: str
    handle: str
    holder: str
    # What it is done to. For `search` that may be a place or a person, and for `open` and `lock` a portal.
    thing: str | None = _if_any()
    # Of `go`: the portal, and the place.
    through: str | None = _if_any()
    to: str | None = _if_any()
    # Of `give`, `show`, `ask` and `tell`.
    whom: str | None = _if_any()
    about: str | None = _if_any()
    claim: list[Any] | None = _if_any()
    # Of a `wait` that is longer than to the next tick.
    seconds: int | None = _if_any()


class Turn(Reply):
    number: int
    actor: str
    # When it ended.
    tick: int
    second: int
    version: int
    prose: str
    by_model: bool
    beats: list[Beat]
    lines: list[Line]
    # What was refused or skipped, and why.
    notes: list[str]
    # The scenes that it set off, and the ending that it reached.
    scenes: list[str] = Field(default_factory=list)
    ending: str | None = None
    # What it was, if it was a move.
    move: Move | None = None


class Call(Reply):
    turn: int | None
    role: str
    holder: str | None
    prompt: str
    reply: str
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    error: str | None = None
    # Its turn was taken back.
    undone: bool = False
