"""`Target`: a SQLite file that runs a statement only if its rule sets let it."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.formats.ledger import file
from omnia.formats.open_world import StrPath
from omnia.ledger.compile_probe import is_tractable
from omnia.ledger.manifest import rule_sets
from omnia.ledger.planning import TASK_TEMPLATE, Planned, Result, planned
from omnia.ledger.rule_sets import ENTITIES, summary
from omnia.ledger.sql_effects import WRITES, Definition, Outline, Parameters, Touches, definitions, folded, outline_of
from omnia.ledger.verdicts import Judge, Refused, Violation
from omnia.llm import Models

MOST_SECONDS, MOST_ROWS, MOST_BYTES = 5.0, 10_000, 2**20
# A statement may return, or grow the file by, this many values of the greatest size.
_VALUES_IN_ALL = 64
_LONGEST_SQL = 100_000
# A match of LIKE or GLOB cannot be interrupted, and takes time in proportion to its pattern.
_LONGEST_PATTERN = 1000
_STEPS_BETWEEN_CHECKS = 100


class Target:
    """`sets` are names or files, and all apply. `tables` are those described; by default, every table and view."""

    def __init__(
        self,
        path: StrPath,
        sets: StrPath | Sequence[StrPath],
        *,
        manifest: StrPath | None = None,
        tables: Sequence[str] | None = None,
        max_seconds: float = MOST_SECONDS,
        max_rows: int = MOST_ROWS,
        max_bytes: int = MOST_BYTES,
    ) -> None:
        if not (max_seconds > 0 and max_rows > 0 and max_bytes > 0):
            raise OmniaError("invalid", "max_seconds, max_rows and max_bytes should each be more than 0.")
        self._path, self._tables = Path(path), tables
        self._seconds, self._rows, self._bytes = max_seconds, max_rows, max_bytes
        self._sets = rule_sets([sets] if isinstance(sets, str | os.PathLike) else sets, manifest)
        with self._outlined() as (_, _, outline):
            self._judge(outline)

    def plan(self, task: str, models: Models | None = None) -> Planned:
        """Have a model plan one statement for the task, and run it. A refused plan goes back with its messages."""
        fields = {"target": self.describe(), "task": task}
        return planned(self.run, models or Models(), TASK_TEMPLATE, fields)

    def describe(self) -> str:
        """The described tables and the rules, as a model is told them."""
        with self._outlined() as (_, schema, outline):
            described = self._described(outline)
        lines = [each.sql for each in schema if each.name in described and each.kind in ("table", "view")]
        for each in self._sets:
            for rule in each.rules:
                lists = summary(rule.allow, rule.deny)
                about = "Tables" if rule.subject == ENTITIES else "Operations"
                lines.append(f"Rule {each.name}/{rule.id}. {about}. {lists} {rule.message.removeprefix(lists)}".strip())
        writes = all(each.allows_writes for each in self._sets)
        return "\n".join([*lines, "Rows may be written, within those rules." if writes else "Nothing may be written."])

    def check(self, sql: str, parameters: Parameters = ()) -> list[Violation]:
        """Every rule that the statement breaks. It is not run."""
        with self._outlined() as (_, _, outline):
            return self._judge(outline).violations(self._touches(outline, sql, parameters))

    def run(self, sql: str, parameters: Parameters = ()) -> Result:
        """Run one statement, whole or not at all. Raises `Refused` with every rule that it breaks."""
        with self._outlined() as (connection, schema, outline):
            touches = self._touches(outline, sql, parameters)
            if violations := self._judge(outline).violations(touches):
                raise Refused(violations)
            writes = "write" in touches.operations
            self._prepare(connection)
            connection.execute(f"PRAGMA query_only = {not writes}")
            connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            if definitions(connection) != schema:
                raise OmniaError("conflict", f"the schema of {self._path} changed during the check. Try again.")
            connection.set_authorizer(_fence(set(outline.tables.values()) - touches.tables))
            with _explained():
                with self._bounded(connection, touches):
                    result = self._fetched(connection, sql, parameters)
                connection.execute("COMMIT")
            return result

    def _prepare(self, connection: sqlite3.Connection) -> None:
        """Where a subclass adds checks of its own, between the verdict and the run."""

    @contextmanager
    def _outlined(self) -> Iterator[tuple[sqlite3.Connection, list[Definition], Outline]]:
        with file.database(self._path) as connection:
            schema = definitions(connection)
            with _explained(), outline_of(schema) as outline:
                yield connection, schema, outline

    def _described(self, outline: Outline) -> set[str]:
        for table in self._tables or ():
            if folded(table) not in outline.tables:
                remedy = did_you_mean(table, outline.tables.values(), "Describe only tables that it has.")
                raise OmniaError("invalid", f"{self._path} has no table {brief(table)}. {remedy}")
        return {outline.tables[folded(table)] for table in (outline.tables if self._tables is None else self._tables)}

    def _judge(self, outline: Outline) -> Judge:
        return Judge(self._sets, outline.tables, self._described(outline), str(self._path))

    def _touches(self, outline: Outline, sql: str, parameters: Parameters) -> Touches:
        if len(sql) > _LONGEST_SQL:
            raise OmniaError(
                "too-large", f"the statement has over {_LONGEST_SQL:,} characters. Pass values as parameters."
            )
        if not sql.strip() or "\0" in sql:
            raise OmniaError("invalid", "the statement is empty, or has a null character. Give one SQL statement.")
        if isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence | Mapping):
            raise OmniaError("invalid", "parameters should be a list, or a dict of names.")
        if not is_tractable([each.sql for each in outline.schema], sql, self._seconds):
            raise OmniaError("too-large", "the statement is too big to compile, and was stopped. Nest fewer SELECTs.")
        try:
            return outline.touches(sql, parameters)
        except (UnicodeEncodeError, OverflowError):
            raise OmniaError("invalid", "SQLite takes UTF-8 text, and integers of 64 bits. Mend the value.") from None

    @contextmanager
    def _bounded(self, connection: sqlite3.Connection, touches: Touches) -> Iterator[None]:
        in_all = self._bytes * _VALUES_IN_ALL
        # A row is held whole before it can be counted, so a wide one has smaller values.
        longest = min(self._bytes, in_all // touches.columns, 2**31 - 1)
        pages, size = (connection.execute(f"PRAGMA page_{each}").fetchone()[0] for each in ("count", "size"))
        connection.execute(f"PRAGMA max_page_count = {min(pages + in_all // size + 1, 2**31)}")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, _LONGEST_PATTERN)
        deadline = time.monotonic() + self._seconds
        connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_INTERRUPT and time.monotonic() <= deadline:
                # Ctrl-C struck in the handler.
                raise KeyboardInterrupt from None
            if code == sqlite3.SQLITE_INTERRUPT:
                raise _stopped(f"ran for more than {self._seconds:g} s", "max_seconds") from None
            if code == sqlite3.SQLITE_TOOBIG:
                raise _stopped(f"met a value or a row of more than {longest:,} bytes", "max_bytes") from None
            if code == sqlite3.SQLITE_FULL:
                raise _stopped(f"filled the disk, or grew the file by {in_all:,} bytes", "max_bytes") from None
            raise
        finally:
            connection.set_progress_handler(None, 0)

    def _fetched(self, connection: sqlite3.Connection, sql: str, parameters: Parameters) -> Result:
        cursor, rows, size = connection.execute(sql, parameters), [], 0
        try:
            for row in cursor:
                rows.append(row)
                size += sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)
                if len(rows) > self._rows:
                    raise _stopped(f"gave more than {self._rows:,} rows", "max_rows")
                if size > self._bytes * _VALUES_IN_ALL:
                    raise _stopped(f"gave more than {self._bytes * _VALUES_IN_ALL:,} bytes", "max_bytes")
        finally:
            cursor.close()
        columns = [column[0] for column in cursor.description or ()]
        return Result(columns=columns, rows=rows, changed=connection.total_changes)


def _fence(unjudged: set[str]) -> Callable[..., int]:
    """The outline lacks a table that needs an application's own code, and a foreign key may cascade to one."""
    return lambda action, table, *_: (
        sqlite3.SQLITE_DENY if action in WRITES and table in unjudged else sqlite3.SQLITE_OK
    )


def _stopped(what: str, setting: str) -> OmniaError:
    return OmniaError("too-large", f"the statement {what}, and was stopped. Narrow it, or raise {setting}.")


@contextmanager
def _explained() -> Iterator[None]:
    """The statement's own faults. Those of the disk or the file pass through."""
    try:
        yield
    except sqlite3.IntegrityError as error:
        raise Refused([Violation(set="schema", id="integrity", message=str(error))]) from None
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF not in (
            sqlite3.SQLITE_ERROR,
            sqlite3.SQLITE_AUTH,
            sqlite3.SQLITE_TOOBIG,
        ):
            raise
        problem = brief(str(error).rstrip("."), 300)
        raise OmniaError("invalid", f"SQLite cannot run the statement: {problem}. Mend it.") from None
