"""What voicing and play give back. Only a `View` is for a character's eyes: the rest is the application's."""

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


class Answer(Reply):
    text: str
    lines: list[Line]
    # The ids of the tellings that the asker now holds.
    recorded: list[str] = Field(default_factory=list)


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


class Beat(Reply):
    """One thing that happened in a turn, as the narrator reads it."""

    kind: Literal["dialogue", "action", "monologue", "script"]
    text: str
    record: str
    success: bool = True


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
