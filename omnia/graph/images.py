"""A world's database as bytes."""

import sqlite3

from omnia.graph import files

# These two bytes of SQLite's header ask for a write-ahead log, which a database in memory cannot have.
_JOURNAL = slice(18, 20)


def size(connection: sqlite3.Connection) -> int:
    return int(
        connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
    )


def of(connection: sqlite3.Connection) -> bytes:
    image = bytearray(connection.serialize())
    image[_JOURNAL] = b"\1\1"
    return bytes(image)


def in_memory(image: bytes) -> sqlite3.Connection:
    connection = files.in_memory()
    connection.deserialize(image)
    return connection
