"""An author's requests: about minds, canon, proofs and maps."""

from typing import Literal, Self

from pydantic import Field, model_validator

from omnia.knowledge.requests.base import (
    ClaimField,
    Id,
    Natural,
    Text,
    VersionNumber,
    require,
)
from omnia.knowledge.requests.reads import Inquiry, Read


class Holdings(Inquiry):
    op: Literal["holdings"] = "holdings"
    holder: Id


class WhoHolds(Inquiry):
    op: Literal["who_holds"] = "who_holds"
    claim: ClaimField


class Canon(Inquiry):
    op: Literal["canon"] = "canon"
    subject: Id | None = None
    predicate: Id | None = None


class Trace(Inquiry):
    op: Literal["trace"] = "trace"
    holder: Id | None = None
    claim: ClaimField | None = None
    record: Id | None = None

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        require((self.claim is None) != (self.record is None), "give a claim or a record to trace")
        require(self.claim is None or self.holder is not None, "a claim is traced from its holder; give one")
        return self


class Contradictions(Inquiry):
    op: Literal["contradictions"] = "contradictions"
    holder: Id | None = None


class Compare(Inquiry):
    op: Literal["compare"] = "compare"
    holder: Id
    other: Id


class Changes(Read):
    op: Literal["changes"] = "changes"
    since: VersionNumber
    holder: Id | None = None


class Why(Inquiry):
    op: Literal["why"] = "why"
    holder: Id | None = None
    claim: ClaimField | None = None
    record: Id | None = None
    goal: Text | None = None
    rules: Text | None = None
    scene: Id | None = None
    ending: Id | None = None

    @property
    def has_a_goal(self) -> bool:
        return self.claim is None and self.record is None

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        asked = [self.claim, self.record, self.goal, self.scene, self.ending]
        require(asked.count(None) == len(asked) - 1, "give one of a claim, a record, a goal, a scene and an ending")
        require(self.rules is None or self.goal is not None, "`rules` goes with a goal")
        return self


class Sparql(Inquiry):
    op: Literal["sparql"] = "sparql"
    query: Text
    holder: Id | None = None


class Map(Inquiry):
    op: Literal["map"] = "map"
    event: Id | None = None


class Timeline(Read):
    op: Literal["timeline"] = "timeline"
    claims: list[ClaimField] = Field(default_factory=list)
    holders: list[Id] = Field(default_factory=list)


class Perceivers(Read):
    op: Literal["perceivers"] = "perceivers"
    event: Id


class Query(Read):
    op: Literal["query"] = "query"
    goal: Text
    rules: Text | None = None
    tick: Natural | None = None
