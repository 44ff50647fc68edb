"""The requests: one set of models for Python, the command line and `omnia call`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from omnia.errors import OmniaError
from omnia.knowledge.emotions import Amounts, Factors, Fades, Moment
from omnia.knowledge.shapes import (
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
    VersionNumber,
)

MOST_CANDIDATES = 100_000

Visibility = Literal["private", "own", "public"]
Attitude = Literal["knows", "remembers", "believes", "suspects", "doubts"]
Intent = Literal["honest", "deceptive"]
State = Literal["retracted", "superseded", "forgotten", "suppressed", "recalled"]
Mode = Literal["words", "meaning", "both"]
Confidence = Annotated[Number, Field(ge=0, le=1)]
Strength = Annotated[Number, Field(ge=0, le=10)]


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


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

    @model_validator(mode="after")
    def _reads_what_it_takes(self) -> Self:
        require(self.takes != "nothing" or "{o}" not in (self.reads or ""), "it takes nothing, so `reads` has no {o}")
        require(self.takes == "entity" or self.inverse is None, "a symmetric or inverse predicate takes an entity")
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
    since: Natural = 0
    until: Natural | None = None
    provenance: Json = None

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        require(self.never or self.ever or self.always or self.never_reads, "give never, ever, always or never-reads")
        require(self.until is None or self.since <= self.until, "`since` is after `until`; swap them")
        return self


class Declare(Shape):
    op: Literal["declare"] = "declare"
    entities: list[Entity] = Field(default_factory=list)
    predicates: list[Predicate] = Field(default_factory=list)
    portals: list[Portal] = Field(default_factory=list)
    guards: list[Guard] = Field(default_factory=list)
    rules: Text | None = None
    expectations: list[Expectation] = Field(default_factory=list)
    annotations: list[Annotation] = Field(default_factory=list)
    label: Text | None = None
    timescale: Text | None = None
    starts: Date | None = None
    opens: Natural | None = None
    fades: Fades | None = None
    # Of its rules.
    provenance: Json = None


class Record(Shape):
    id: NewId | None = None
    classification: Id | None = None
    guards: list[Id] = Field(default_factory=list)
    second: Natural | None = None
    provenance: Json = None


class Statement(Record):
    claim: ClaimField | None = None
    text: Text | None = None
    keywords: list[Text] = Field(default_factory=list)


class Fact(Statement):
    kind: Literal["fact"] = "fact"
    visibility: Visibility | None = None
    allow: list[Id] = Field(default_factory=list)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.claim is None:
            require(self.text is not None, "a Fact needs a claim or a text")
            require(self.visibility in (None, "private"), "a Fact with no claim is private; give it `allow`")
        else:
            require(not self.claim.believers, "a Fact is never nested; write a belief as a holding")
        return self


class Holding(Statement):
    kind: Literal["holding"] = "holding"
    holder: Id
    via: Literal["authored", "inferred", "evidence", "witnessed"] = "authored"
    attitude: Attitude = "knows"
    confidence: Confidence | None = None
    accessibility: Literal["available", "suppressed"] = "available"
    summarises: list[Id] = Field(default_factory=list)
    quotes: list[Id] = Field(default_factory=list)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        require(self.claim is not None or self.text is not None, "a holding needs a claim or a text")
        require(self.summarises or not self.quotes, "only a summary has `quotes`; say what it `summarises`")
        require(
            not self.summarises or (self.claim is None and self.via != "witnessed"),
            "a summary has a text and no claim, and is not witnessed",
        )
        return self


class Feeling(Shape):
    """An entry of the affect ledger. It is no record: nobody reads it, and it counts while she has `about`."""

    kind: Literal["feeling"] = "feeling"
    id: NewId | None = None
    holder: Id
    about: Id
    toward: Id | None = None
    moment: Moment
    feels: Amounts | None = None
    provenance: Json = None


class Lost(Shape):
    """A claim that an event says, and one who hears the words but cannot tell whom they mean."""

    agent: Id
    claim: ClaimField


class Event(Record):
    id: NewId
    label: Text | None = None
    type: Text | None = None
    participants: list[Id] = Field(default_factory=list)
    at: Id | None = None
    actor: Id | None = None
    shows: list[ClaimField] = Field(default_factory=list)
    says: list[ClaimField] = Field(default_factory=list)
    speech: Text | None = None
    lost_on: list[Lost] = Field(default_factory=list)
    volume: Literal["whisper", "normal", "shout"] | None = None
    to: list[Id] = Field(default_factory=list)
    turn: Natural | None = None
    turn_of: Id | None = None

    @model_validator(mode="after")
    def _is_somewhere(self) -> Self:
        for field in ("actor", "shows", "says", "speech", "volume", "to") if self.at is None else ():
            require(getattr(self, field) in (None, []), f"an event with `{field}` needs a place: give it `at`")
        for each in self.lost_on:
            require(
                self.speech is not None and each.claim in self.says, "`lost_on` needs `speech`, and a claim in `says`"
            )
        return self


class Commit(Shape):
    op: Literal["commit"] = "commit"
    tick: Natural
    attempt: Text | None = None
    backdated: Flag = False
    event: Event | None = None
    records: list[Annotated[Fact | Holding | Feeling, Field(discriminator="kind")]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _writes_something(self) -> Self:
        require(self.event is not None or self.records, "a commit needs an event, records or both")
        witnessed = any(isinstance(record, Holding) and record.via == "witnessed" for record in self.records)
        require(self.event is not None or not witnessed, "a witnessed holding needs an event in its commit")
        return self


class Transmit(Statement):
    op: Literal["transmit"] = "transmit"
    tick: Natural
    from_: Id = Field(alias="from")
    to: Id
    attempt: Text | None = None
    intent: Intent = "honest"
    source: Id | None = None
    attitude: Attitude = "believes"
    confidence: Confidence | None = None

    @model_validator(mode="after")
    def _fits_its_intent(self) -> Self:
        require(self.from_ != self.to, "nobody tells herself; write a holding")
        if self.intent == "deceptive":
            require(self.claim is not None and self.source is None, "a lie needs a claim, and takes no source")
        elif self.source is None:
            require(
                self.claim is None,
                "an honest telling of a claim needs a source; name the teller's record, or make its intent deceptive",
            )
            require(self.text is not None, "a telling needs a source, a text, or a claim with a deceptive intent")
        return self


class Transition(Shape):
    op: Literal["transition"] = "transition"
    record: Id
    tick: Natural
    to: State
    by: Id | None = None
    holder: Id | None = None
    until_seen: Flag = False
    provenance: Json = None
    attempt: Text | None = None
    backdated: Flag = False

    @property
    def is_for_everyone(self) -> bool:
        return self.to in ("retracted", "superseded")

    @model_validator(mode="after")
    def _fits_its_state(self) -> Self:
        require((self.by is not None) == (self.to == "superseded"), "`by` goes with `superseded`, and that needs it")
        require(self.by != self.record, "a record cannot supersede itself")
        require(self.holder is None or not self.is_for_everyone, f"`{self.to}` is for everyone, so it takes no holder")
        require(not self.until_seen or self.to == "suppressed", "`until_seen` goes with `suppressed`")
        return self


class Amnesia(Shape):
    op: Literal["amnesia"] = "amnesia"
    holder: Id
    tick: Natural
    since: Natural = 0
    until: Natural | None = None
    to: Literal["suppressed", "recalled"] = "suppressed"
    provenance: Json = None
    attempt: Text | None = None

    @model_validator(mode="after")
    def _is_of_the_past(self) -> Self:
        require(self.until is None or self.since <= self.until, "`since` is after `until`; swap them")
        require(max(self.since, self.until or 0) <= self.tick, "the span ends after `tick`; give a later tick")
        return self


class Perusal(Shape):
    op: Literal["read"] = "read"
    holder: Id
    document: Id
    tick: Natural
    attitude: Attitude = "believes"
    second: Natural | None = None
    provenance: Json = None
    attempt: Text | None = None


Step = Declare | Commit | Transmit | Transition | Amnesia | Perusal


class Batch(Shape):
    op: Literal["batch"] = "batch"
    requests: list[Annotated[Step, Field(discriminator="op")]]
    attempt: Text | None = None


class Undo(Shape):
    op: Literal["undo"] = "undo"
    version: VersionNumber


class Read(Shape):
    as_of: VersionNumber | None = None


class Candidate(Shape):
    record: Id
    id: Text | None = None
    cost: Natural | None = None
    priority: Number = 0
    classification: Id | None = None


class Admit(Read):
    op: Literal["admit"] = "admit"
    holder: Id | None = None
    tick: Natural
    budget: Natural | None = None
    exclude: list[Id] = Field(default_factory=list)
    candidates: list[Candidate]

    @field_validator("candidates", mode="before")
    @classmethod
    def _within_the_limit(cls, candidates: Any) -> Any:
        if isinstance(candidates, list | tuple) and len(candidates) > MOST_CANDIDATES:
            raise OmniaError("too-large", f"admit takes {MOST_CANDIDATES:,} candidates. Narrow them with search first.")
        return candidates


class Check(Read):
    op: Literal["check"] = "check"
    holder: Id
    tick: Natural
    claims: list[ClaimField]


class Perceivers(Read):
    op: Literal["perceivers"] = "perceivers"
    event: Id


class Search(Read):
    op: Literal["search"] = "search"
    text: Text
    tick: Natural
    holder: Id | None = None
    limit: Natural = 20
    mode: Mode = "words"
    exclude: list[Id] = Field(default_factory=list)
    still_at: Natural | None = None


class Context(Read):
    op: Literal["context"] = "context"
    holder: Id | None = None
    tick: Natural
    text: Text | None = None
    budget: Natural | None = None
    exclude: list[Id] = Field(default_factory=list)
    listeners: list[Id] | None = None
    second: Natural | None = None
    still_at: Natural | None = None


class Query(Read):
    op: Literal["query"] = "query"
    goal: Text
    rules: Text | None = None
    tick: Natural | None = None
