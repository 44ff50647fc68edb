"""Relations that have no rules: their rows are stored, given with a run, computed, or a single setting."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from omnia.deadline import watched
from omnia.values import Value

# Engines see each value as one integer, its code. A natural number is its own code.
Row = tuple[int, ...]


def in_rank(rows: Collection[Row], codes: Iterable[int]) -> Iterable[Row]:
    """Sorted as their codes stand among these. One number a row sorts far sooner than a list would."""
    rank = {code: n for n, code in enumerate(codes)}
    keyed = {}
    for row in watched(rows):
        key = 0
        for code in row:
            key = key * len(rank) + rank[code]
        keyed[key] = row
    return watched(map(keyed.__getitem__, sorted(keyed)))


@dataclass(frozen=True)
class Index:
    name: str
    columns: tuple[int, ...]
    # How many leading columns must be bound for a seek to find few rows.
    selective: int = 1


@dataclass(frozen=True)
class Stored:
    """A table. `condition` is SQL on the alias `{row}` and named settings, and picks the rows that count."""

    table: str
    columns: tuple[str, ...]
    indexes: tuple[Index, ...]
    naturals: frozenset[int] = frozenset()
    condition: str = ""

    @property
    def arity(self) -> int:
        return len(self.columns)

    def best_index(self, bound: frozenset[int]) -> tuple[Index, int]:
        """The index with the most leading columns bound, and how many those are."""

        def reach(index: Index) -> int:
            return next((n for n, column in enumerate(index.columns) if column not in bound), len(index.columns))

        best = max(self.indexes, key=lambda index: (reach(index) >= index.selective, reach(index)))
        return best, reach(best)


@dataclass(frozen=True)
class Given:
    """Rows that the caller hands to one run. A run that gives none drops the rules that need them."""

    arity: int
    naturals: frozenset[int] = frozenset()
    # It counts as given in every run of this program. So a flag, which has no arguments, always holds.
    is_set: bool = False


@dataclass(frozen=True)
class Computed:
    """Rows that the engine's `Compute` works out, from the values of an atom's inputs."""

    arity: int


@dataclass(frozen=True)
class Setting:
    """One natural number, from the run's settings."""

    arity: int = 1


Source = Stored | Given | Computed | Setting
# From a computed relation and its inputs, to the rest of each row.
Compute = Callable[[str, Row], list[Row]]
Settings = Mapping[str, int]


class Codec(Protocol):
    def code(self, value: Value) -> int: ...

    def value(self, code: int) -> Value: ...

    def is_stored(self, code: int) -> bool:
        """Whether a code outlasts the transaction, unless that is rolled back."""


class Database(Protocol):
    @property
    def connection(self) -> sqlite3.Connection: ...

    @property
    def terms(self) -> Codec: ...

    @property
    def every_row_counts(self) -> bool:
        """Whether each stored relation's condition is sure to hold of all its rows."""

    @property
    def is_writing(self) -> bool:
        """Whether the transaction in hand has more to lose than temporary tables."""

    @property
    def rollbacks(self) -> int:
        """Grows whenever temporary tables may have been rolled back out of existence."""
