"""What a query is given, and what it gives. Both pass between processes."""

from typing import NamedTuple

from omnia.graph.store import Triple
from omnia.values import Name, Scalar


class Job(NamedTuple):
    text: str
    namespace: str
    most_rows: int
    # The whole graph, or None if it is to be asked for a page at a time.
    triples: list[Triple] | None


class Table(NamedTuple):
    columns: list[str]
    rows: list[dict[str, Scalar]]
    answer: bool | None
    # The names and strings by which the query picks triples.
    sought: list[Name | str]
