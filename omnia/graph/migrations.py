"""The changes to a world file's tables since format 1, in order. A new file goes through them as an old one does.

To change the format, add a function at the end, and never edit one that has been released. Derived tables need none:
they are made again from the triples.
"""

import json
import sqlite3
import time
from collections.abc import Callable

Migration = Callable[[sqlite3.Connection], None]

# By the format that each leads to.
MIGRATIONS: dict[int, Migration] = {}


def migration(change: Migration) -> Migration:
    """It shares one transaction with the rest, so it must not commit, as `executescript` does."""
    MIGRATIONS[latest() + 1] = change
    return change


def latest() -> int:
    return max(MIGRATIONS, default=1)


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def apply(connection: sqlite3.Connection, until: int | None = None) -> None:
    """Run those that the file has not had. Needs a write transaction."""
    for number in range(format_of(connection) + 1, (until or latest()) + 1):
        change = MIGRATIONS[number]
        change(connection)
        connection.execute("INSERT INTO migration VALUES (?, ?, ?)", (number, change.__name__, int(time.time())))
        connection.execute(f"PRAGMA user_version = {number}")


@migration
def record_migrations_and_derivation(connection: sqlite3.Connection) -> None:
    connection.execute(
        "CREATE TABLE migration(format INTEGER PRIMARY KEY, name TEXT NOT NULL, applied_at INTEGER NOT NULL)"
    )
    # One row: what made the derived tables, up to which version, and what they are called.
    connection.execute(
        "CREATE TABLE derivation(fingerprint TEXT NOT NULL, version INTEGER NOT NULL, tables TEXT NOT NULL)"
    )
    tables = "held gave opens mark tenet common timeline felt wonders space within standing stands watching left_at"
    names = [*tables.split(), "journal", "document", "token"]
    connection.execute("INSERT INTO derivation VALUES ('', 0, ?)", (json.dumps(names),))
