"""The temporary tables in which rules work. Each that is made has SQLite compile every statement again."""

import sqlite3
from collections.abc import Iterable


def of(connection: sqlite3.Connection, like: str = "%") -> list[str]:
    """The statements that made them and their indexes, in order."""
    sql = "SELECT sql FROM temp.sqlite_master WHERE sql NOT NULL AND name LIKE ? ORDER BY rowid"
    return [statement for (statement,) in connection.execute(sql, (like,))]


def make(connection: sqlite3.Connection, statements: Iterable[str]) -> None:
    """Those that it lacks."""
    had = set(of(connection))
    for statement in (each for each in statements if each not in had):
        connection.execute(statement.replace("CREATE TABLE", "CREATE TEMP TABLE", 1))
