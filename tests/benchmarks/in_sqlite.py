"""The time that a piece of work spends inside SQLite, which no saving in Omnia's Python can reach."""

import sqlite3
import time
from functools import partial


class _Rows(list):
    def fetchall(self):
        return [*self]

    def fetchone(self):
        return self[0] if self else None


class Timed(sqlite3.Connection):
    """A statement's time has that of the calls which it makes into Python. The wait for the disk is left out."""

    seconds, _depth = 0.0, 0

    def execute(self, sql, values=()):
        return self._timed(super().execute, sql, values)

    def executemany(self, sql, values):
        return self._timed(super().executemany, sql, list(values))

    def _timed(self, run, sql, values):
        clock = time.process_time if sql == "COMMIT" else time.perf_counter
        started, Timed._depth = clock(), Timed._depth + 1
        try:
            rows = _Rows((cursor := run(sql, values)).fetchall())
        finally:
            Timed._depth -= 1
            Timed.seconds += 0 if Timed._depth else clock() - started
        rows.rowcount, rows.description = cursor.rowcount, cursor.description
        return rows


def watch():
    """For the rest of this process."""
    sqlite3.connect = partial(sqlite3.connect, factory=Timed)


def seconds_of(function, *args, **named):
    Timed.seconds = 0.0
    function(*args, **named)
    return Timed.seconds
