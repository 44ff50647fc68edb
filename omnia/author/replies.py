"""The replies to an author's questions. A `claim` is in its JSON form, and `text` says it in the narrator's names."""

from typing import Any, Literal

from omnia.knowledge.read.gains import Via
from omnia.knowledge.requests.replies import Hinted, Reply, Verdict
from omnia.knowledge.requests.writes import Attitude

Status = Literal["current", "outdated", "doubted", "suppressed"]
Judgement = Literal["agrees", "contradicts", "no-canon"]
Twist = Literal["lie", "distortion"]


class Stated(Reply):
    record: str
    claim: list[Any] | None
    text: str


class Dated(Stated):
    tick: int


class HeldItem(Dated):
    via: Via
    attitude: Attitude | None
    status: Status


class Held(Reply):
    items: list[HeldItem]


class Holder(Stated):
    agent: str
    verdict: Verdict


class Holders(Reply):
    holders: list[Holder]
    canon: Judgement


class Truths(Reply):
    items: list[Dated]


class Hop(Dated):
    # Both are None for a Fact or an event that is traced with no holder.
    holder: str | None
    via: Via | None
    teller: str | None
    twist: Twist | None


class Trail(Reply):
    # Each runs from the holder back to the origin.
    paths: list[list[Hop]]


class Clash(Reply):
    winner: Stated
    loser: Stated


class Clashes(Reply):
    clashes: list[Clash]


class Compared(Reply):
    claim: list[Any]
    text: str
    holder: Verdict
    other: Verdict
    canon: Judgement


class Comparison(Reply):
    items: list[Compared]


class Change(Reply):
    holder: str
    claim: list[Any]
    # False if it has ceased to be current for her.
    holds: bool


class Changed(Reply):
    items: list[Change]


class Solutions(Hinted):
    columns: list[str]
    rows: list[dict[str, bool | int | float | str]]
    # Only ASK has one.
    answer: bool | None = None
