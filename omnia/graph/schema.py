"""The tables of a world file.

`term`, `triple`, `version`, `attempt` and `log` are the world, and only grow. Every other table is derived from them.
A value in a table is a code: a natural number stands for itself, and any other value is the negated id of its term.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from omnia.graph import migrations

APPLICATION_ID = 0x4F4D4E41  # "OMNA"
FORMAT_VERSION = migrations.latest()


class Table(NamedTuple):
    """A relation that rules read. Keys list columns; `|` follows those that must be bound for a seek to find few rows.

    A versioned table keeps rows for every version. Any other describes the newest version alone, at its clock.
    """

    name: str
    column_list: str
    keys: tuple[str, ...]
    versioned: bool = True

    @property
    def columns(self) -> list[str]:
        return self.column_list.split()

    @property
    def index_names(self) -> list[str]:
        return [f"sqlite_autoindex_{self.name}_1", *(f"{self.name}_{n}" for n in range(2, len(self.keys) + 1))]

    @property
    def definition(self) -> list[str]:
        columns = [*self.columns, "version"] if self.versioned else self.columns
        primary, *others = (key.replace("|", "").split() for key in self.keys)
        primary += [column for column in columns if column not in primary]
        typed = ", ".join(f"{column} INTEGER NOT NULL" for column in columns)
        return [
            f"CREATE TABLE {self.name}({typed}, PRIMARY KEY({', '.join(primary)})) WITHOUT ROWID",
            *(
                f"CREATE INDEX {name} ON {self.name}({', '.join(key)})"
                for name, key in zip(self.index_names[1:], others, strict=True)
            ),
        ]


# True of a row that belongs to the version being read.
VISIBLE = "+{row}.version <= :as_of AND +{row}.version NOT IN abandoned"

TRIPLE = Table("triple", "s p o", ("s | p o", "p o | s"))

_PERMANENT = ("term", "triple", "version", "attempt", "log")

# As format 1 had them. They are changed in migrations.py, never here.
_WORLD_TABLES = [
    "CREATE TABLE term(id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, text TEXT NOT NULL, hash INTEGER NOT NULL)",
    "CREATE INDEX term_by_hash ON term(hash)",
    *TRIPLE.definition,
    """CREATE TABLE version(
        id INTEGER PRIMARY KEY, parent INTEGER, branch INTEGER NOT NULL, declared INTEGER NOT NULL,
        clock INTEGER NOT NULL, last_tick INTEGER NOT NULL, next_order INTEGER NOT NULL,
        writes TEXT NOT NULL, written_at INTEGER NOT NULL)""",
    """CREATE TABLE attempt(
        name TEXT NOT NULL, version INTEGER NOT NULL, digest TEXT NOT NULL, ids TEXT NOT NULL,
        UNIQUE(name, version))""",
    "CREATE TABLE log(id INTEGER PRIMARY KEY, kind TEXT NOT NULL, entry TEXT NOT NULL)",
    "CREATE INDEX log_by_kind ON log(kind, id)",
    *(
        f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
        "BEGIN SELECT RAISE(ABORT, 'an Omnia world only grows'); END"
        for table in _PERMANENT
        for change in ("update", "delete")
    ),
    # REPLACE deletes without firing a delete trigger. A triple is all key, so replacing one changes nothing.
    *(
        f"CREATE TRIGGER {table}_no_replace BEFORE INSERT ON {table} WHEN EXISTS(SELECT 1 FROM {table} WHERE {same}) "
        "BEGIN SELECT RAISE(ABORT, 'an Omnia world only grows'); END"
        for table, same in (
            ("term", "id = NEW.id"),
            ("version", "id = NEW.id"),
            ("log", "id = NEW.id"),
            ("attempt", "rowid = NEW.rowid OR name = NEW.name AND version = NEW.version"),
        )
    ),
]

# Beside these, each stored relation of the rules has a derived table.
_DERIVED_TABLES = {
    # How each version changed the tables that are not versioned, so that an undo can change them back.
    "journal": ["CREATE TABLE journal(version INTEGER PRIMARY KEY, changes TEXT NOT NULL)"],
    "document": [
        """CREATE TABLE document(
            id INTEGER PRIMARY KEY, about INTEGER NOT NULL, tick INTEGER NOT NULL, version INTEGER NOT NULL)"""
    ],
    "token": [
        "CREATE VIRTUAL TABLE token USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii)",
        # Each write adds a segment, and each search looks in them all. By default 16 gather on a level.
        "INSERT INTO token(token, rank) VALUES ('crisismerge', 4)",
        # So that large ones are merged bit by bit, before four of them must be at once.
        "INSERT INTO token(token, rank) VALUES ('automerge', 2)",
    ],
}

# A cache, filled as texts are searched by meaning. A vector is filed by its text alone, so no version bears on it.
VECTOR_TABLES = {
    "embedding": ["CREATE TABLE embedding(model TEXT NOT NULL)"],
    "vector": ["CREATE TABLE vector(id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, numbers BLOB NOT NULL)"],
}


def derived_tables(relations: Iterable[Table]) -> dict[str, list[str]]:
    """The statements that make each."""
    return {table.name: table.definition for table in relations} | _DERIVED_TABLES


def lay_out(connection: sqlite3.Connection, format_: int | None = None) -> None:
    """Make all that a file of this format has, by default today's, but for what can be made again."""
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute("PRAGMA user_version = 1")
    for statement in _WORLD_TABLES:
        connection.execute(statement)
    migrations.apply(connection, format_)
