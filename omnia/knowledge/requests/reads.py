"""The requests that make and check a character's prompt."""

from typing import Any, Literal

from pydantic import Field, field_validator

from omnia.errors import OmniaError
from omnia.knowledge.requests.base import ClaimField, Id, Natural, Number, Shape, Text, VersionNumber

MOST_CANDIDATES = 100_000
Mode = Literal["words", "meaning", "both"]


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


class Ending(Read):
    op: Literal["ending"] = "ending"


class Inquiry(Read):
    """An author's question. With no tick, it is about the greatest written."""

    tick: Natural | None = None


class Mood(Inquiry):
    op: Literal["mood"] = "mood"
    holder: Id
    text: Text | None = None
    exclude: list[Id] = Field(default_factory=list)


class Dossier(Inquiry):
    op: Literal["dossier"] = "dossier"
    holder: Id
    other: Id
    exclude: list[Id] = Field(default_factory=list)
