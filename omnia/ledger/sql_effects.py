"""What a statement touches, learnt by compiling it against an empty copy of the schema. Nothing is run.

The authorizer names most of it. It says nothing of VACUUM, of a table that is only joined by USING or NATURAL, or of
one that is copied whole, so the compiled program is read too. The copy is what lets the schema's own checks be taken
away first: a name in the authorizer's report would not do, as a CTE may be named after a trigger.
"""

import re
import sqlite3
import string
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Parameters = Sequence[Any] | Mapping[str, Any]

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_ON_ROWS = (*WRITES, sqlite3.SQLITE_READ, sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_FUNCTION)
# Any action that is neither here nor on rows counts as a change of schema.
_OPERATIONS = {
    sqlite3.SQLITE_ATTACH: "attach",
    sqlite3.SQLITE_DETACH: "attach",
    sqlite3.SQLITE_PRAGMA: "pragma",
    sqlite3.SQLITE_TRANSACTION: "transaction",
    sqlite3.SQLITE_SAVEPOINT: "transaction",
}
_LOADERS = ("load_extension", "fts3_tokenizer")
# Table-valued functions that only unpack their argument. The others, such as dbstat, look into the file.
_UNPACKERS = ("json_each", "json_tree", "jsonb_each", "jsonb_tree")
_SECOND_STATEMENT = "one statement at a time"
_EXPLAIN = re.compile(r"(?:\s|--[^\n]*+|/\*.*?\*/)*+explain\b", re.IGNORECASE | re.DOTALL)


class Definition(NamedTuple):
    """A row of sqlite_master."""

    kind: str
    name: str
    table: str
    sql: str


class _Event(NamedTuple):
    action: int
    first: str
    second: str
    database: str
    # The innermost trigger, view or CTE.
    inside: str


@dataclass
class Touches:
    operations: set[str] = field(default_factory=set)
    tables: set[str] = field(default_factory=set)
    # Of its widest row of results.
    columns: int = 1

    def add(self, operation: str, *tables: str) -> None:
        self.operations.add(operation)
        self.tables.update(tables)


def folded(name: str) -> str:
    """As SQLite compares names: it knows the case of ASCII alone."""
    return name.translate(_LOWER)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def definitions(connection: sqlite3.Connection) -> list[Definition]:
    sql = r"""SELECT type, name, tbl_name, sql FROM sqlite_master
        WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
        ORDER BY type = 'trigger', type = 'index', type = 'view', rootpage > 0, rowid"""
    return [Definition(*row) for row in connection.execute(sql)]


@contextmanager
def outline_of(schema: Sequence[Definition]) -> Iterator["Outline"]:
    with closing(sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)) as connection:
        yield Outline(connection, schema)


class Outline:
    """Good for one statement."""

    def __init__(self, connection: sqlite3.Connection, schema: Sequence[Definition]) -> None:
        self._connection, self.schema = connection, schema
        self._events: list[_Event] = []
        # Virtual tables are made first, and make the tables in which they keep their data.
        self._owners: dict[str, str] = {}
        self._virtual: list[str] = []
        for each in schema:
            if folded(each.name) not in self._owners or each.kind == "trigger":
                self._define(each)
        self._views = {folded(each.name): each.name for each in schema if each.kind == "view"}
        self.tables = {
            folded(each.name): each.name
            for each in schema
            if each.kind in ("table", "view") and folded(each.name) not in self._owners
        }
        self._pages = {1: "sqlite_master", **dict(connection.execute("SELECT rootpage, tbl_name FROM sqlite_master"))}

    def _define(self, definition: Definition) -> None:
        run = self._connection.execute
        is_virtual = definition.sql.startswith("CREATE VIRTUAL")
        (before,) = run("SELECT ifnull(max(rowid), 0) FROM sqlite_master").fetchone()
        try:
            run(definition.sql)
        except sqlite3.Error:
            # It needs a module or a collation that is not here, so no statement on it compiles either.
            if definition.kind == "trigger" and self._exists(definition.table):
                raise
            return
        if is_virtual:
            self._virtual.append(definition.name)
            made = run("SELECT name FROM sqlite_master WHERE rowid > ? AND rootpage", (before,))
            self._owners.update((folded(name), definition.name) for (name,) in made)

    def _exists(self, table: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM pragma_table_info(?)", (table,)).fetchall())

    def touches(self, sql: str, parameters: Parameters) -> Touches:
        """Raises sqlite3.Error for a statement that does not compile."""
        touches = Touches()
        if _EXPLAIN.match(sql):
            touches.add("pragma")
            return touches
        # A virtual table speaks to the authorizer when it is first used, so that is got out of the way.
        backing = {table: self._backing(table) for table in self._virtual}
        self._connection.execute("PRAGMA foreign_keys = ON")
        try:
            events, program = self._compile(sql, parameters)
        except sqlite3.Error as error:
            events, program = self._events, []
            if _SECOND_STATEMENT in str(error):
                touches.add("script")
            elif all(event.action in _ON_ROWS and event.second not in _LOADERS for event in events):
                raise
        touches.columns = max([1, *(step[3] for step in program if step[1] == "ResultRow")])
        self._note_beyond_rows(events, program, touches)
        if not touches.operations:
            self._note_rows(sql, parameters, events, touches)
        elif "script" in touches.operations:
            self._note([event for event in events if event.action in WRITES], touches)
        while unseen := touches.tables & backing.keys():
            for table in unseen:
                touches.tables |= backing.pop(table)
        return touches

    def _note_beyond_rows(self, events: list[_Event], program: list[Any], touches: Touches) -> None:
        for event in events:
            if event.action in _OPERATIONS:
                touches.add(_OPERATIONS[event.action])
            elif event.action == sqlite3.SQLITE_FUNCTION and event.second in _LOADERS:
                touches.add("extension")
            elif event.action not in _ON_ROWS:
                names = [folded(name) for name in (event.first, event.second)]
                touches.add("schema", *(self.tables[name] for name in names if name in self.tables))
        if any(step[1] == "Vacuum" for step in program):
            touches.add("vacuum")
        elif not events:
            # Such as DROP TABLE IF EXISTS, of one that does not.
            touches.add("schema")

    def _note_rows(self, sql: str, parameters: Parameters, with_checks: list[_Event], touches: Touches) -> None:
        self._connection.execute("PRAGMA foreign_keys = OFF")
        writes = [event for event in with_checks if event.action in WRITES and event.first != "sqlite_master"]
        writers = {event.inside for event in writes}
        for each in self.schema:
            # A trigger that writes nothing can only refuse, which makes it a check. A view cannot do without its own.
            if each.kind == "trigger" and each.name not in writers and folded(each.table) not in self._views:
                self._connection.execute(f"DROP TRIGGER IF EXISTS {quoted(each.name)}")
        own = self._note_statement(sql, parameters, touches)
        # What a foreign key cascades to is judged as a statement of its own, with the triggers that it fires.
        for event in {event for event in writes if not event.inside} - set(own):
            table = quoted(event.first)
            change = f"UPDATE {table} SET {quoted(event.second)} = NULL" if event.second else f"DELETE FROM {table}"
            self._note_statement(change, (), touches)
        if not touches.operations:
            touches.add("read")

    def _note_statement(self, sql: str, parameters: Parameters, touches: Touches) -> list[_Event]:
        events, program = self._compile(sql, parameters)
        self._note(events, touches)
        written = {folded(event.first) for event in events if event.action in WRITES}
        # AUTOINCREMENT keeps its counters there. A statement that names a column of it has been noted already.
        bookkeeping = {"sqlite_sequence"} if self._counts_rows(program) else set()
        for _, opcode, _, page, database, *_ in program:
            if opcode in ("OpenRead", "ReopenIdx", "OpenWrite"):
                table = "sqlite_temp_master" if database else self._pages[page]
                if folded(table) not in written | bookkeeping:
                    self._note_table("write" if opcode == "OpenWrite" else "read", table, touches)
        if opened := {step[5] for step in program if step[1] == "VOpen"}:
            self._note_virtual(opened, touches)
        # Of a view whose columns go unused, the authorizer gives only the name, and a CTE may have the same.
        for name in {folded(event.inside) for event in events} & self._views.keys():
            if self._needs_view(self._views[name], sql, parameters):
                touches.tables.add(self._views[name])
        return events

    def _counts_rows(self, program: list[Any]) -> bool:
        return any(step[1] == "OpenWrite" and self._pages.get(step[3]) == "sqlite_sequence" for step in program)

    def _note(self, events: list[_Event], touches: Touches) -> None:
        for event in events:
            # A read of no column may be of a CTE, and SQLite itself uses sqlite_master. The program shows both truly.
            if event.action in WRITES and event.first != "sqlite_master":
                self._note_table("write", event.first, touches)
            elif event.action == sqlite3.SQLITE_READ and event.second and event.first != "sqlite_master":
                self._note_table("read", event.first, touches)

    def _note_table(self, operation: str, name: str, touches: Touches) -> None:
        key = folded(name)
        if key in self.tables:
            touches.add(operation, self.tables[key])
        elif key in self._owners:
            touches.add("read" if operation == "read" else "schema", self._owners[key])
        elif key.startswith("sqlite_"):
            touches.add("schema", key)

    def _note_virtual(self, opened: set[str], touches: Touches) -> None:
        """A program gives a virtual table by its address, which is the same in a program that names it plainly."""
        for name in (*self._virtual, *(each for each in _UNPACKERS if each not in self.tables)):
            with suppress(sqlite3.OperationalError):
                _, program = self._compile(f"SELECT 1 FROM {quoted(name)}", ())
                if addresses := opened & {step[5] for step in program}:
                    opened -= addresses
                    self._note_table("read", name, touches)
        if opened:
            touches.add("pragma")

    def _needs_view(self, view: str, sql: str, parameters: Parameters) -> bool:
        run = self._connection.execute
        run("BEGIN")
        try:
            run(f"DROP VIEW {quoted(view)}")
            self._compile(sql, parameters)
        except sqlite3.Error:
            return True
        finally:
            run("ROLLBACK")
        return False

    def _backing(self, table: str) -> set[str]:
        """The tables that a virtual one reads by statements of its own, such as a full-text index's content."""
        touches = Touches()
        with self._listening(stopping_pragmas=False) as events, suppress(sqlite3.OperationalError):
            self._connection.execute(f"SELECT * FROM {quoted(table)} LIMIT 1").fetchall()
        self._note(events, touches)
        return touches.tables & set(self.tables.values())

    def _compile(self, sql: str, parameters: Parameters) -> tuple[list[_Event], list[Any]]:
        with self._listening(stopping_pragmas=True) as events:
            self._connection.text_factory = lambda raw: raw.decode(errors="replace")
            cursor = self._connection.execute(f"EXPLAIN {sql}", parameters)
            if cursor.description[1][0] != "opcode":
                raise sqlite3.OperationalError('near "QUERY": syntax error')
            return events, cursor.fetchall()

    @contextmanager
    def _listening(self, *, stopping_pragmas: bool) -> Iterator[list[_Event]]:
        self._events = events = []

        def listen(action: int, *names: str | None) -> int:
            events.append(_Event(action, *(name or "" for name in names)))
            # Some pragmas act as they are compiled, and on the whole process.
            return sqlite3.SQLITE_IGNORE if stopping_pragmas and action == sqlite3.SQLITE_PRAGMA else sqlite3.SQLITE_OK

        self._connection.set_authorizer(listen)
        try:
            yield events
        finally:
            self._connection.set_authorizer(None)
