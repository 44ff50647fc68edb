"""The replies. `omnia call` prints each as JSON, with `"ok": true`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Reason = Literal["unknown", "future", "inactive", "not-held", "withheld", "excluded", "duplicate", "over-budget"]
Verdict = Literal["holds", "holds-opposite", "holds-other-value", "doubts", "withheld", "future", "unknown"]
Clarity = Literal["clear", "faint", "none"]


class Reply(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Written(Reply):
    version: int
    # Of the records written, in order, with a commit's event first.
    ids: list[str]
    # The scenes that it set off, in order, the ending that it reached, and why each refused scene was not played.
    scenes: list[str] = Field(default_factory=list)
    ending: str | None = None
    notes: list[str] = Field(default_factory=list)


class Reached(Reply):
    id: str
    label: str
    text: str | None
    outcome: Literal["won", "lost"] | None
    tick: int


class Ended(Reply):
    ending: Reached | None


class Item(Reply):
    id: str
    text: str


class Admitted(Item):
    cost: int


class Refused(Reply):
    id: str
    reason: Reason


class Admission(Reply):
    admitted: list[Admitted]
    refused: list[Refused]
    used: int


class Finding(Reply):
    verdict: Verdict
    canon: Literal["agrees", "contradicts", "no-canon"]
    leak: bool


class Findings(Reply):
    items: list[Finding]


class Perceiver(Reply):
    agent: str
    sound: Clarity
    sight: Clarity


class Perception(Reply):
    perceivers: list[Perceiver]


class Found(Reply):
    items: list[Item]


class Prompt(Reply):
    text: str
    items: list[Item]


class Felt(Reply):
    id: str
    about: str
    toward: str | None
    moment: str
    # Entry x susceptibility x attention x decay.
    counts: dict[str, float]


class Feelings(Reply):
    # In words, for her prompt.
    text: str
    vector: dict[str, float]
    entries: list[Felt]


class Belief(Reply):
    claim: list[Any]
    text: str
    record: str
    via: str
    # Whom she has it from, as he appeared to her.
    teller: str | None
    attitude: str
    confidence: float | None


class Belied(Reply):
    record: str
    claim: list[Any]
    text: str


class Profile(Reply):
    name: str
    # The guises and the agents that she takes for this one.
    same_as: list[str]
    beliefs: list[Belief]
    feelings: Feelings
    present: bool
    last_met: int | None
    statements: int
    clashes: list[Belied]
    # How her reasoning takes his word. JSON has this only if it does either.
    word: Literal["doubted", "trusted"] | None = Field(default=None, exclude_if=lambda word: word is None)
    # In short, for her prompt.
    text: str


class Hinted(Reply):
    # What a query may have meant by a name that is nowhere. JSON has this only if there are any.
    hints: list[str] = Field(default_factory=list, exclude_if=lambda hints: not hints)


class Rows(Hinted):
    rows: list[dict[str, bool | int | float | str | list[Any]]]


class LogEntry(Reply):
    version: int
    parent: int | None
    ops: list[str]
    tick: int | None
    written_at: str
    # It lies on a branch that an undo has left.
    undone: bool


class Diagnosis(Reply):
    # Faults in the world itself, which only a backup mends.
    damage: list[str]
    # Derived tables that differ from what the triples give, which a rebuild mends.
    stale: list[str]
    rebuilt: bool = False
