"""The requests that write to a world, and the records in them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from omnia.errors import OmniaError
from omnia.knowledge.requests.base import (
    ClaimField,
    Flag,
    Id,
    Json,
    Natural,
    NewId,
    Number,
    Shape,
    Text,
    VersionNumber,
    require,
    validated,
)
from omnia.knowledge.requests.declarations import Declare, Visibility
from omnia.knowledge.requests.emotions import Amounts, Moment

Attitude = Literal["knows", "remembers", "believes", "suspects", "doubts"]
Intent = Literal["honest", "deceptive"]
State = Literal["retracted", "superseded", "forgotten", "suppressed", "recalled"]
Confidence = Annotated[Number, Field(ge=0, le=1)]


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
            require(self.claim.at is None, "a Fact is never dated; give its commit that tick")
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
    lies: list[ClaimField] = Field(default_factory=list)
    sets: list[ClaimField] = Field(default_factory=list)
    does: list[ClaimField] = Field(default_factory=list)
    unnoticed_by: list[Id] = Field(default_factory=list)
    noticed_by: list[Id] = Field(default_factory=list)
    covert: Flag = False
    speech: Text | None = None
    lost_on: list[Lost] = Field(default_factory=list)
    volume: Literal["whisper", "normal", "shout"] | None = None
    to: list[Id] = Field(default_factory=list)
    turn: Natural | None = None
    turn_of: Id | None = None

    @model_validator(mode="after")
    def _is_somewhere(self) -> Self:
        perceived = "actor", "shows", "says", "lies", "does", "speech", "volume", "to", "unnoticed_by", "noticed_by"
        for field in (*perceived, "covert") if self.at is None else ():
            require(getattr(self, field) in (None, [], False), f"an event with `{field}` needs a place: give it `at`")
        for each in self.lost_on:
            is_said = self.speech is not None and each.claim in (*self.says, *self.lies)
            require(is_said, "`lost_on` needs `speech`, and a claim in `says` or `lies`")
        for claim in (*self.shows, *self.sets, *self.does):
            require(claim.at is None, "an event shows and sets what is so now, and no dated claim; put it in `says`")
        require(not any(each.believers for each in (*self.sets, *self.does)), "a Fact is never nested; show the belief")
        for id_ in sorted({*self.noticed_by} & {*self.unnoticed_by}):
            require(False, f"{id_} is in both `noticed_by` and `unnoticed_by`; keep one")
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
    # In place of `source`: the teller's conclusion of this claim.
    concluded: ClaimField | None = None
    attitude: Attitude = "believes"
    confidence: Confidence | None = None

    @model_validator(mode="after")
    def _fits_its_intent(self) -> Self:
        require(self.from_ != self.to, "nobody tells herself; write a holding")
        require(self.source is None or self.concluded is None, "`concluded` stands in place of `source`; keep one")
        has_source = self.source is not None or self.concluded is not None
        if self.intent == "deceptive":
            require(self.claim is not None and not has_source, "a lie needs a claim, and takes no source")
        elif not has_source:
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


class Advance(Shape):
    op: Literal["advance"] = "advance"
    tick: Natural
    attempt: Text | None = None


Step = Declare | Commit | Transmit | Transition | Amnesia | Perusal | Advance


class _OfScene(Shape):
    requests: list[Annotated[Commit | Transmit | Transition, Field(discriminator="op")]]


def of_scene(requests: Sequence[Mapping[str, Any]], tick: int) -> list[Commit | Transmit | Transition]:
    """A scene's requests, as they are written at a tick."""
    for n, request in enumerate(requests):
        for field in (each for each in ("tick", "attempt") if request.get(each) is not None):
            problem = f"requests[{n}] has its own {field}, but a scene is played once, at the tick at which it is due."
            raise OmniaError("invalid", f"{problem} Leave that out.", about=field)
    return validated(_OfScene, {"requests": [{**request, "tick": tick} for request in requests]}).requests


class Batch(Shape):
    op: Literal["batch"] = "batch"
    requests: list[Annotated[Step, Field(discriminator="op")]]
    attempt: Text | None = None


class Undo(Shape):
    op: Literal["undo"] = "undo"
    version: VersionNumber
