"""The default engine: rules run as SQL inside the world's own connection, on temporary tables."""

import json
import sqlite3
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from omnia import deadline
from omnia.datalog import arithmetic
from omnia.datalog.engine import Delta, Engine, Meter, Run
from omnia.datalog.program import Program
from omnia.datalog.sources import Compute, Database, Row, Settings
from omnia.datalog.sql_compile import Call, scratch_columns
from omnia.datalog.sql_plan import Form, Plan, Scratch, Statement
from omnia.datalog.syntax import Rule
from omnia.inserts import insert

# Work is counted in instructions of SQLite's virtual machine. A trip into Python takes as long as this many.
_PYTHON_STEPS = 300
_STEPS_BETWEEN_CHECKS = 50_000
_MOST_REMEMBERED_CALLS = 50_000


class SqlEngine(Engine):
    def __init__(self, database: Database, *compute: Compute) -> None:
        super().__init__(database, *compute)
        self._run: _Run | None = None
        self._failure: BaseException | None = None
        self._created: set[object] = set()
        self._rollbacks = database.rollbacks
        # They are made before the next statement, since none can be while one runs.
        self._wanted_indexes: set[tuple[Scratch, tuple[int, ...]]] = set()
        # The text of each statement whose tables and indexes are made, and whose constants have codes that last.
        self._ready: WeakKeyDictionary[Plan, dict[object, dict[object, str]]] = WeakKeyDictionary()
        for method in (_Run.call, _Run.compare, _Run.calculate, _Run.computed):
            database.connection.create_function(f"omnia_{method.__name__}", -1, self._callback(method))

    def _callback(self, method: Callable[..., Any]) -> Callable[..., Any]:
        # The collector cannot see into a connection's callbacks, so a world that is dropped unclosed would live on.
        engine = weakref.proxy(self)

        def callback(*args: Any) -> Any:
            try:
                return method(engine._run, *args)
            except BaseException as failure:
                # sqlite3 drops an exception raised in a callback, so the first one is kept to raise again.
                engine._failure = engine._failure or failure
                raise

        return callback

    @contextmanager
    def start(self, program: Program, settings: Settings, meter: Meter) -> Iterator[Run]:
        connection = self.database.connection
        if self._rollbacks != self.database.rollbacks:
            self._rollbacks = self.database.rollbacks
            self._created.clear()
            self._ready.clear()
            self._wanted_indexes.clear()
        self._run = run = _Run(self, program, settings, meter)
        self._failure = None
        if run.is_watched:
            connection.set_progress_handler(self._callback(_Run.progress), _STEPS_BETWEEN_CHECKS)
        try:
            yield run
        except sqlite3.OperationalError as error:
            if self._failure is not None:
                raise self._failure from None
            if str(error) in ("interrupted", "user-defined function raised exception"):
                # Ctrl-C struck on the way into a callback.
                raise KeyboardInterrupt from None
            raise
        finally:
            if run.is_watched:
                connection.set_progress_handler(None, 0)
            self._run = None
        # After a failure the caller rolls back, which empties the tables too.
        run.clear()
        run._plan.keep()


class _Run(Run):
    def __init__(self, engine: SqlEngine, program: Program, settings: Settings, meter: Meter) -> None:
        super().__init__(engine, program, settings, meter)
        self._plan = program.derive(Plan)
        self._scratch = self._plan.scratch
        self._created, self._wanted_indexes = engine._created, engine._wanted_indexes
        self._filled: set[Scratch] = set()
        self._answers: dict[Row, int | str | None] = {}
        self._calls: dict[int, tuple[Call, str, list[str]]] = {}
        self._limit = f" LIMIT {min(meter.limits.rows + 1, 2**62)}" if meter.limits else ""
        if (ready := engine._ready.get(self._plan)) is None:
            self._create_tables()
            ready = engine._ready[self._plan] = {}
        self.is_watched = bool(meter.limits) or deadline.is_set()
        # To stop an INSERT rolls back the whole transaction. So within a write, only a SELECT is ever stopped.
        self._selects_first = self.is_watched and engine.database.is_writing
        self._may_stop = True
        self._every_row_counts = engine.database.every_row_counts
        self._ready = ready.setdefault((self._limit, self._every_row_counts, self._selects_first), {})

    def _create_tables(self) -> None:
        for table in deadline.watched(self._scratch.values()):
            if table not in self._created:
                columns = ", ".join(scratch_columns(table.arity))
                typed = ", ".join(f"{column} INTEGER" for column in scratch_columns(table.arity))
                self.connection.execute(f"CREATE TEMP TABLE IF NOT EXISTS {table.name}({typed}, UNIQUE({columns}))")
                self._created.add(table)

    def add(self, relation: str, rows: Collection[Row]) -> int:
        if not rows:
            return 0
        table = self._scratch[relation]
        self._filled.add(table)
        self._may_stop = not self._selects_first
        added = insert(self.connection, f"INSERT OR IGNORE INTO {table.name}", [*rows])
        self._may_stop = True
        return added

    def apply(self, rule: Rule, delta: Delta | None) -> int:
        position, table = delta and delta.position, self._scratch[rule.head.relation]
        if (sql := self._ready.get(key := (id(rule), position))) is None:
            before, after = self._distinct() if self._limit else ("", "")
            before = before if self._selects_first else f"INSERT OR IGNORE INTO {table.name} {before}"
            sql = self._text(key, self._plan.rule(rule, position), before, after)
        values = {**self.settings, "delta_start": delta.start, "delta_end": delta.end} if delta else self.settings
        if self._selects_first:
            rows = self._execute(sql, values).fetchall()
            self.meter.holding(len(rows))
            return self.add(rule.head.relation, rows)
        if added := self._execute(sql, values).rowcount:
            self._filled.add(table)
        return added

    def rows(self, relation: str) -> list[Row]:
        sql = self._ready.get(relation) or self._text(relation, self._plan.relation(relation), "", "")
        rows = list(dict.fromkeys(deadline.watched(self._execute(sql, self.settings))))
        return rows if not rows or self.program.arity(relation) else [()]

    def clear(self) -> None:
        for table in self._filled:
            self.connection.execute(f"DELETE FROM {table.name}")

    def call(self, *key: int) -> int | str | None:
        if key not in self._answers:
            if len(self._answers) > _MOST_REMEMBERED_CALLS:
                self._answers.clear()
            self._answers[key] = self._answer(key[0], key[1:])
        return self._answers[key]

    def _answer(self, number: int, inputs: Row) -> int | str | None:
        if number not in self._calls:
            call = self._plan.compiler.calls[number]
            if (sql := self._ready.get(number)) is None:
                before, after = ("", " LIMIT 1") if call.is_test else self._distinct()
                sql = self._text(number, self._plan.call(number), before, after)
            self._calls[number] = call, sql, [f"in{n}" for n in range(len(inputs))]
        call, sql, names = self._calls[number]
        rows = self.connection.execute(sql, dict(zip(names, inputs, strict=True), **self.settings)).fetchall()
        self.meter.holding(len(rows))
        self.meter.worked(_PYTHON_STEPS * 5 + 20 * len(rows))
        if call.function is not None:
            return arithmetic.fold(self.codec, call.function, [row[0] for row in rows])
        return bool(rows) if call.is_test else json.dumps(rows)

    def compare(self, sign: str, left: int, right: int) -> bool:
        self.meter.worked(_PYTHON_STEPS)
        return arithmetic.compare(self.codec, sign, left, right)

    def calculate(self, sign: str, left: int, right: int) -> int | None:
        self.meter.worked(_PYTHON_STEPS)
        return arithmetic.calculate(self.codec, sign, left, right)

    def computed(self, relation: str, *inputs: int) -> str:
        self.meter.worked(_PYTHON_STEPS)
        return json.dumps(self.compute(relation, inputs))

    def progress(self) -> None:
        if self._may_stop:
            self.meter.worked(_STEPS_BETWEEN_CHECKS)

    def _distinct(self) -> tuple[str, str]:
        """One row past the limit shows that it is broken, so no statement holds more."""
        return "SELECT DISTINCT * FROM (", f"){self._limit}"

    def _text(self, key: object, statement: Statement, before: str, after: str) -> str:
        query, scratch = statement.query, self._scratch
        self._wanted_indexes |= {(scratch[name], positions) for name, positions in query.indexes} - self._created
        codes, tables = [*map(self.codec.code, query.constants)], tuple(scratch[name].name for name in query.tabled)
        sql = statement.text(Form(before, after, tables, self._every_row_counts), codes)
        if all(map(self.codec.is_stored, codes)):
            self._ready[key] = sql
        return sql

    def _execute(self, sql: str, values: Settings) -> sqlite3.Cursor:
        if self._wanted_indexes:
            self._create_indexes()
        return self.connection.execute(sql, values)

    def _create_indexes(self) -> None:
        self._may_stop = not self._selects_first
        for table, positions in sorted(self._wanted_indexes):
            name, columns = "_".join(map(str, positions)), ", ".join(f"c{n}" for n in positions)
            self.connection.execute(f"CREATE INDEX IF NOT EXISTS {table.name}_by_{name} ON {table.name}({columns})")
            self._created.add((table, positions))
        self._wanted_indexes.clear()
        self._may_stop = True
