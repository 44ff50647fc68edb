"""The replies that hold a picture."""

from typing import Any

from omnia.knowledge.requests.replies import Reply, Verdict


class Picture(Reply):
    svg: str


class Bar(Reply):
    claim: list[Any]
    # None for canon.
    holder: str | None
    verdict: Verdict
    record: str
    since: int
    # The last tick of the bar, or None if it lasts.
    until: int | None


class Chart(Picture):
    bars: list[Bar]
