"""The tables that are derived from the triples. Rules say what goes in them; this only keeps them."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from omnia.graph import schema, scratch
from omnia.inserts import insert

Row = tuple[int, ...]
_RANK_SHIFT = 31


class Document(NamedTuple):
    about: int
    tick: int
    version: int
    rank: int
    tokens: str


class Layout(NamedTuple):
    """What derives the tables, and the statements that make each."""

    fingerprint: str
    tables: Mapping[str, list[str]]


class Shelf(NamedTuple):
    """The rows of a table that have this key. Its columns are the reader, the key, a date and a record."""

    table: str
    key: int


class Derived:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._changes: list[tuple[str, Collection[Row], Collection[Row]]] = []

    def add(self, table: str, rows: Collection[Row], version: int) -> None:
        if rows:
            insert(self._connection, f"INSERT OR IGNORE INTO {table}", sorted(rows), version)

    def change(self, table: str, removed: Collection[Row], added: Collection[Row]) -> None:
        """Change a table that is not versioned, and note it in the journal."""
        if removed or added:
            self.apply(table, removed, added)
            self._changes.append((table, sorted(map(tuple, removed)), sorted(map(tuple, added))))

    def apply(self, table: str, removed: Collection[Row], added: Collection[Row]) -> None:
        """The same, with no note."""
        if removed:
            same = " AND ".join(f"{column} = ?" for column in self._columns(table))
            self._connection.executemany(f"DELETE FROM {table} WHERE {same}", removed)
        insert(self._connection, f"INSERT INTO {table}", [*added])

    def make_temporary(self, table: schema.Table) -> None:
        """An empty table that is no part of the file."""
        scratch.make(self._connection, table.definition)
        self._connection.execute(f"DELETE FROM temp.{table.name}")

    def close_version(self, version: int) -> None:
        self._connection.execute("UPDATE derivation SET version = ?", (version,))
        if self._changes:
            changes = json.dumps(self._changes, separators=(",", ":"))
            self._connection.execute("INSERT INTO journal VALUES (?, ?)", (version, changes))
            self._changes.clear()

    def count_changes(self) -> int:
        return len(self._changes)

    def forget(self, keeping: int = 0) -> None:
        del self._changes[keeping:]

    def travel(self, leaving: Iterable[int], entering: Iterable[int]) -> None:
        """Take the tables that are not versioned back out of some versions and on into others."""
        for version in leaving:
            for table, removed, added in reversed(self._journal(version)):
                self.apply(table, added, removed)
        for version in entering:
            for table, removed, added in self._journal(version):
                self.apply(table, removed, added)

    def add_documents(self, documents: Sequence[Document]) -> None:
        if not documents:
            return
        (last,) = self._connection.execute("SELECT ifnull(max(id), 0) FROM document").fetchone()
        numbered = list(enumerate(documents, last + 1))
        rows = [(id_, each.about, each.tick, each.version) for id_, each in numbered]
        insert(self._connection, "INSERT INTO document", rows)
        # The rank leads the rowid, so that the index gives the best first without looking at the rest.
        ranked = sorted((each.rank << _RANK_SHIFT | id_, each.tokens) for id_, each in numbered)
        self._connection.executemany("INSERT INTO token(rowid, tokens) VALUES (?, ?)", ranked)

    def documents(self, needs: Iterable[Iterable[str]], tick: int, version: int, page: int) -> Iterator[list[int]]:
        """What the documents with a token from each group of `needs` are about: by rank, then newest first.

        A token that ends in * stands for all that begin so.
        """
        groups = (" OR ".join(f'"{token}"' for token in group).replace('*"', '"*') for group in needs)
        match = " AND ".join(f"({group})" for group in groups)
        sql = f"""SELECT token.rowid, d.about FROM token
            CROSS JOIN document d ON d.id = token.rowid % {1 << _RANK_SHIFT}
            WHERE token MATCH :match AND token.rowid < :before AND d.tick <= :tick
            AND {schema.VISIBLE.format(row="d")} ORDER BY token.rowid DESC LIMIT :page"""
        values = {"match": match, "before": 2**62, "tick": tick, "as_of": version, "page": page}
        while rows := self._connection.execute(sql, values).fetchall():
            yield [about for _, about in rows]
            if len(rows) < page:
                return
            values["before"] = rows[-1][0]

    def tokens_between(self, first: str, last: str) -> list[str]:
        """Those that the index has, in any version, from `first` up to but not including `last`."""
        self._connection.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.listed USING fts5vocab(main, token, row)")
        sql = "SELECT term FROM temp.listed WHERE term >= ? AND term < ?"
        return [term for (term,) in self._connection.execute(sql, (first, last))]

    def shelf(self, agent: int, shelf: Shelf, tick: int, version: int, page: int) -> Iterator[list[Row]]:
        """A reader's rows on it as (tick, order, ..., record), newest first, a page at a time."""
        _, key, *date, record, _ = self._columns(shelf.table)
        sql = f"""SELECT {", ".join(date)}, {record} FROM {shelf.table} t
            WHERE agent = :agent AND {key} = :key AND ({", ".join(date)}) < (:{", :".join(date)})
            AND {schema.VISIBLE.format(row="t")} ORDER BY {" DESC, ".join(date)} DESC LIMIT :page"""
        values = dict.fromkeys(date, 2**62)
        values |= {"agent": agent, "key": shelf.key, "tick": tick, "as_of": version, "page": page}
        while rows := self._connection.execute(sql, values).fetchall():
            yield rows
            if len(rows) < page:
                return
            values.update(zip(date, rows[-1], strict=False))

    def stamp(self) -> tuple[str, int] | None:
        """The fingerprint of what derived the tables, and the last version that it derived."""
        row = self._connection.execute("SELECT fingerprint, version FROM derivation").fetchone()
        return None if row is None else (row[0], row[1])

    def reset(self, layout: Layout) -> None:
        """Drop the derived tables that the file has, whatever they are called, and make today's, empty."""
        run = self._connection.execute
        old = [name for (names,) in run("SELECT tables FROM derivation").fetchall() for name in json.loads(names)]
        self._replace(old, layout.tables)
        run("DELETE FROM derivation")
        run("INSERT INTO derivation VALUES (?, 0, ?)", (layout.fingerprint, json.dumps(list(layout.tables))))

    def reset_vectors(self) -> None:
        self._replace((), schema.VECTOR_TABLES)

    def _replace(self, old: Iterable[str], new: Mapping[str, list[str]]) -> None:
        for name in (*old, *new):
            quoted = name.replace('"', '""')
            self._connection.execute(f'DROP TABLE IF EXISTS main."{quoted}"')
        for statement in chain(*new.values()):
            self._connection.execute(statement)

    def _columns(self, table: str) -> list[str]:
        return [name for name, *_ in self._connection.execute(f"SELECT * FROM {table} LIMIT 0").description]

    def _journal(self, version: int) -> list[tuple[str, list[Row], list[Row]]]:
        row = self._connection.execute("SELECT changes FROM journal WHERE version = ?", (version,)).fetchone()
        return json.loads(row[0]) if row else []
