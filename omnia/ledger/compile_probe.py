"""Compile a statement in a process of its own, to see that it can be.

Each nested SELECT can double the size of a program, so thirty short CTEs fill any memory. SQLite cannot be interrupted
while it compiles, and its heap limit is for a whole process. This file is also that process's script.
"""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

_HEAP_BYTES = 32 * 2**20
_SECONDS_TO_START = 2
_TOO_BIG = 3


def is_tractable(schema: Sequence[str], sql: str, seconds: float) -> bool:
    # Text may guide this, as it only spares a plain statement the wait.
    if sql.lower().count("select") < 2:
        return True
    command, job = [sys.executable, "-I", "-S", __file__], json.dumps([schema, sql]).encode()
    try:
        trial = subprocess.run(command, input=job, capture_output=True, timeout=min(seconds, 600) + _SECONDS_TO_START)
    except subprocess.TimeoutExpired:
        return False
    return trial.returncode == 0


def _try(schema: Sequence[str], sql: str) -> None:
    connection = sqlite3.connect(":memory:")
    # The pages of the schema are on the heap too.
    connection.execute("PRAGMA page_size = 512")
    for definition in schema:
        with suppress(sqlite3.Error):
            connection.execute(definition)
    connection.execute(f"PRAGMA hard_heap_limit = {_HEAP_BYTES}")
    connection.set_authorizer(lambda action, *_: sqlite3.SQLITE_IGNORE * (action == sqlite3.SQLITE_PRAGMA))
    try:
        connection.execute(f"EXPLAIN {sql}")
    except MemoryError:
        sys.exit(_TOO_BIG)
    except (sqlite3.Error, UnicodeError):
        pass  # Other faults are quick, and are reported when it is compiled again.


if __name__ == "__main__":
    _try(*json.load(sys.stdin))
