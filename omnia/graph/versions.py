"""The tree of versions. Each names its parent, and only an undo's parent is not the version before it."""

import json
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from omnia.errors import OmniaError
from omnia.graph import schema
from omnia.values import LARGEST_INTEGER


class Write(NamedTuple):
    """One request of a version, with the clock and the next free order that it left."""

    op: str
    tick: int | None
    clock: int
    next_order: int


@dataclass
class Version:
    id: int
    parent: int | None
    # The latest undo, and the latest version that declared anything, among this one and its ancestors.
    branch: int
    declared: int
    clock: int
    last_tick: int
    # Records and what follows from them are numbered in the order written.
    next_order: int
    # Only of a version being written or listed.
    writes: list[Write] = field(default_factory=list)
    written_at: int = 0

    def child(self, id_: int) -> "Version":
        return replace(self, id=id_, parent=self.id, writes=[], written_at=int(time.time()))

    def take_orders(self, count: int = 1) -> int:
        self.next_order += count
        return self.next_order - count


_STATE = "id, parent, branch, declared, clock, last_tick, next_order"


class Versions:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # The undos on the path whose abandoned versions are now in the temporary table, oldest first.
        self._undos: dict[int, None] | None = None
        connection.execute("CREATE TEMP TABLE IF NOT EXISTS abandoned(version INTEGER PRIMARY KEY)")

    def head(self) -> Version:
        return Version(*self._connection.execute(f"SELECT {_STATE} FROM version ORDER BY id DESC LIMIT 1").fetchone())

    def get(self, id_: int) -> Version:
        row = self._connection.execute(
            f"SELECT {_STATE} FROM version WHERE id = ?", (min(id_, LARGEST_INTEGER),)
        ).fetchone()
        if row is None:
            raise OmniaError("not-found", f"there is no version {id_}. Versions run from 0 to {self.head().id}.")
        return Version(*row)

    def listed(self, first: int, last: int) -> Iterator[Version]:
        sql = f"SELECT {_STATE}, writes, written_at FROM version WHERE id BETWEEN ? AND ? ORDER BY id"
        for *state, writes, written_at in self._connection.execute(sql, (first, last)):
            yield replace(
                Version(*state), writes=[Write(*write) for write in json.loads(writes)], written_at=written_at
            )

    def add(self, v: Version) -> None:
        writes = json.dumps(v.writes, separators=(",", ":"))
        row = v.id, v.parent, v.branch, v.declared, v.clock, v.last_tick, v.next_order, writes, v.written_at
        self._connection.execute("INSERT INTO version VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def attempt(self, name: str, as_of: int) -> tuple[int, str, Any] | None:
        """The version, the digest and the outcome of the write that used an attempt."""
        sql = f"SELECT version, digest, ids FROM attempt a WHERE name = :name AND {schema.VISIBLE.format(row='a')}"
        row = self._connection.execute(sql, {"name": name, "as_of": as_of}).fetchone()
        return None if row is None else (row[0], row[1], json.loads(row[2]))

    def copy_attempts(self, old: int, new: int) -> None:
        sql = "INSERT INTO attempt SELECT name, ?, digest, ids FROM attempt WHERE version = ?"
        self._connection.execute(sql, (new, old))

    def add_attempt(self, name: str, version: int, digest: str, outcome: Any) -> None:
        self._connection.execute(
            "INSERT INTO attempt VALUES (?, ?, ?, ?)", (name, version, digest, json.dumps(outcome))
        )

    def follow(self, branch: int) -> None:
        """Fill `abandoned` with the versions that the undos up to `branch` skipped, changing only what differs."""
        if self._undos is None:
            self._connection.execute("DELETE FROM abandoned")
            self._undos = {0: None}
        if next(reversed(self._undos)) == branch:
            return
        skips = []
        while branch not in self._undos:
            sql = "SELECT p.id, p.branch FROM version v JOIN version p ON p.id = v.parent WHERE v.id = ?"
            parent, earlier = self._connection.execute(sql, (branch,)).fetchone()
            skips.append((parent, branch))
            branch = earlier
        while next(reversed(self._undos)) != branch:
            self._undos.popitem()
        self._connection.execute("DELETE FROM abandoned WHERE version > ?", (branch,))
        self._connection.executemany("INSERT INTO abandoned SELECT id FROM version WHERE id > ? AND id < ?", skips)
        self._undos.update((undo, None) for _, undo in reversed(skips))

    def abandoned(self) -> set[int]:
        return {version for (version,) in self._connection.execute("SELECT version FROM abandoned")}

    def forget(self) -> None:
        self._undos = None

    def route(self, start: int, end: int) -> tuple[list[int], list[int]]:
        """The versions to step back out of, then those to step into, to get from one version to another."""
        leaving, entering = [], []
        while start != end:
            if start > end:
                leaving.append(start)
                start = self.get(start).parent or 0
            else:
                entering.append(end)
                end = self.get(end).parent or 0
        return leaving, entering[::-1]
