"""`declare`, and what can be declared."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from omnia.knowledge.requests.base import (
    AnyName,
    ClaimField,
    Date,
    Flag,
    Id,
    Json,
    Natural,
    NewId,
    Number,
    Shape,
    Text,
    ValueField,
    require,
)
from omnia.knowledge.requests.emotions import Amounts, Factors, Fades

Visibility = Literal["private", "own", "public"]
VERBS = (
    *("go", "open", "close", "unlock", "lock", "search", "take", "drop", "read"),
    *("give", "show", "ask", "tell", "wait"),
)
Strength = Annotated[Number, Field(ge=0, le=10)]


class Declared(Shape):
    id: NewId
    provenance: Json = None


class Entity(Declared):
    kind: Literal["agent", "group", "place", "thing", "guise"]
    label: Text | None = None
    stranger: Text | None = None
    persona: Text | None = None
    voice: Text | None = None
    baseline: Amounts | None = None
    susceptibility: Factors | None = None
    document: Flag = False
    parent: Id | None = None
    level: Literal["world", "region", "location", "poi"] | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        require(
            self.kind == "place" or (self.parent, self.level) == (None, None), "only a place has a parent or a level"
        )
        require(self.level != "poi" or self.parent is not None, "a poi needs a parent")
        require(
            self.kind == "agent" or (self.persona, self.voice) == (None, None), "only an agent has a persona or a voice"
        )
        require(
            self.kind == "agent" or not (self.baseline or self.susceptibility),
            "only an agent has a baseline or a susceptibility",
        )
        require(self.kind == "thing" or not self.document, "only a thing is a document")
        return self


class Predicate(Declared):
    takes: Literal["entity", "value", "nothing"]
    cardinality: Literal["many", "one"] = "many"
    changes: Flag = False
    visibility: Visibility = "private"
    blocks: list[Literal["sight", "sound", "action", "passage"]] = Field(default_factory=list)
    label: Text | None = None
    reads: Text | None = None
    inverse: Id | None = None
    # A move that makes it true of whoever plays it, such as "accuse {o}".
    verb: Text | None = None

    @model_validator(mode="after")
    def _reads_what_it_takes(self) -> Self:
        require(self.takes != "nothing" or "{o}" not in (self.reads or ""), "it takes nothing, so `reads` has no {o}")
        require(self.takes == "entity" or self.inverse is None, "a symmetric or inverse predicate takes an entity")
        if self.verb is not None:
            require(self.takes != "value", "a predicate with a `verb` takes an entity or nothing")
            require(self.id not in VERBS, f"{self.id} is one of play's own verbs; choose another id")
            wanted = "with {o} for its object" if self.takes == "entity" else "with no {o}"
            is_worded = self.verb[:1].isalpha() and self.verb.count("{o}") == (self.takes == "entity")
            require(is_worded, f'`verb` starts with a word, as in "ring the bell", and is written {wanted}')
        return self


class Portal(Declared):
    from_: Id = Field(alias="from")
    to: Id
    sound: Strength
    sight: Strength
    one_way: Flag = False
    walkable: Flag | None = None
    label: Text | None = None


class Guard(Declared):
    holder: Id
    keeps: list[ClaimField] = Field(default_factory=list)
    cover: Text | None = None
    pretends: list[ClaimField] = Field(default_factory=list)


class Annotation(Shape):
    """A triple that the engine keeps and does not act on. Its object is a `name` or a `value`."""

    subject: AnyName
    property: AnyName
    name: Id | None = None
    value: ValueField | None = None

    @model_validator(mode="after")
    def _has_one_object(self) -> Self:
        require((self.name is None) != (self.value is None), "give a name or a value")
        return self


class Expectation(Shape):
    holder: Id
    never: list[ClaimField] = Field(default_factory=list)
    ever: list[ClaimField] = Field(default_factory=list)
    always: list[ClaimField] = Field(default_factory=list)
    never_reads: list[Text] = Field(default_factory=list)
    # How she takes the claims. With none, she holds them in any way.
    attitude: Literal["knows", "believes", "suspects", "doubts", "concludes"] | None = None
    since: Natural = 0
    until: Natural | None = None
    # Played by the holder, this ending can be reached, and cannot without any of the things that it `needs`.
    reaches: Id | None = None
    needs: list[Id] = Field(default_factory=list)
    provenance: Json = None

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        expects = self.never or self.ever or self.always or self.never_reads or self.reaches or self.needs
        require(expects, "give never, ever, always, never-reads, reaches or needs")
        require(not self.attitude or self.never or self.ever or self.always, "`attitude` is of a claim; give one")
        require(self.until is None or self.since <= self.until, "`since` is after `until`; swap them")
        return self


class Scene(Declared):
    when: Text
    since: Natural = 0
    until: Natural | None = None
    requests: list[dict[Text, Json]] = Field(description="Each is a commit, a transmit or a transition, with no tick.")
    # The ids of the scenes and records that it waits for.
    after: Annotated[list[Id], AfterValidator(lambda ids: sorted(set(ids)))] = Field(default_factory=list)
    # In an export: the tick at which it was played. Its writes are among the others.
    played: Natural | None = None

    @model_validator(mode="after")
    def _has_ticks(self) -> Self:
        require(self.until is None or self.since <= self.until, "`until` is before its first tick; give a later one")
        return self


class Ending(Declared):
    when: Text
    label: Text
    text: Text | None = None
    outcome: Literal["won", "lost"] | None = None
    # In an export: the tick at which it was reached.
    reached: Natural | None = None


class Declare(Shape):
    op: Literal["declare"] = "declare"
    entities: list[Entity] = Field(default_factory=list)
    predicates: list[Predicate] = Field(default_factory=list)
    portals: list[Portal] = Field(default_factory=list)
    guards: list[Guard] = Field(default_factory=list)
    rules: Text | None = None
    scenes: list[Scene] = Field(default_factory=list)
    endings: list[Ending] = Field(default_factory=list)
    expectations: list[Expectation] = Field(default_factory=list)
    annotations: list[Annotation] = Field(default_factory=list)
    label: Text | None = None
    premise: Text | None = None
    timescale: Text | None = None
    starts: Date | None = None
    opens: Natural | None = None
    fades: Fades | None = None
    # Of its rules.
    provenance: Json = None
