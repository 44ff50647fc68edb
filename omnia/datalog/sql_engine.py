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
from omnia.datalog.sql_compile import Scratch
from omnia.datalog.sql_plan import Plan, Statement
from omnia.datalog.syntax import Rule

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
        # What each statement is given besides the settings, once its constants have codes that last.
        self._ready: WeakKeyDictionary[Plan, dict[int, dict[str, int]]] = WeakKeyDictionary()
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
        self._run = run = _Run(self, program, settings, meter)
        self._failure = None
        if meter.limits or deadline.is_set():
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
            connection.set_progress_handler(None, 0)
            self._run = None
        # After a failure the caller rolls back, which empties the tables too.
        run.clear()
        program.derive(Plan).keep()


class _Run(Run):
    def __init__(self, engine: SqlEngine, program: Program, settings: Settings, meter: Meter) -> None:
        super().__init__(engine, program, settings, meter)
        self._plan = program.derive(Plan)
        self._scratch = self._plan.compiler.scratch
        self._created = engine._created
        self._filled: set[Scratch] = set()
        self._answers: dict[Row, int | str | None] = {}
        self._calls: dict[int, tuple[str, dict[str, int]]] = {}
        self._limit = f" LIMIT {min(meter.limits.rows + 1, 2**62)}" if meter.limits else ""
        if (ready := engine._ready.get(self._plan)) is None:
            self._create_tables()
            ready = engine._ready[self._plan] = {}
        self._ready = ready

    def _create_tables(self) -> None:
        for table in deadline.watched(self._scratch.values()):
            if table not in self._created:
                columns = ", ".join(table.columns)
                typed = ", ".join(f"{column} INTEGER" for column in table.columns)
                self.connection.execute(f"CREATE TEMP TABLE IF NOT EXISTS {table.name}({typed}, UNIQUE({columns}))")
                self._created.add(table)

    def add(self, relation: str, rows: Collection[Row]) -> int:
        if not rows:
            return 0
        table = self._scratch[relation]
        self._filled.add(table)
        sql = f"INSERT OR IGNORE INTO {table.name} VALUES ({', '.join('?' * table.arity) or 0})"
        return self.connection.executemany(sql, rows).rowcount

    def apply(self, rule: Rule, delta: Delta | None) -> int:
        position = delta and delta.position
        statement = self._plan.rule(rule, position)
        table = self._scratch[rule.head.relation]
        before, after = self._distinct() if self._limit else ("", "")
        sql = self._plan.within(f"INSERT OR IGNORE INTO {table.name} {before}", statement, after)
        bounds = {"delta_start": delta.start, "delta_end": delta.end} if delta else {}
        if added := self._execute(sql, statement, bounds).rowcount:
            self._filled.add(table)
        return added

    def rows(self, relation: str) -> list[Row]:
        statement = self._plan.relation(relation)
        rows = list(dict.fromkeys(deadline.watched(self._execute(statement.sql, statement, {}))))
        return rows if self.program.arity(relation) else [()] * len(rows)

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
        call = self._plan.compiler.calls[number]
        is_test = not call.outputs and call.function is None
        if number not in self._calls:
            statement = self._plan.call(number)
            self._plan.late_indexes.update(statement.indexes)
            before, after = ("", " LIMIT 1") if is_test else self._distinct()
            self._calls[number] = (
                self._plan.within(before, statement, after),
                {**self._values(statement), **self.settings},
            )
        sql, values = self._calls[number]
        rows = self.connection.execute(sql, values | {f"in{n}": code for n, code in enumerate(inputs)}).fetchall()
        self.meter.holding(len(rows))
        self.meter.worked(_PYTHON_STEPS * 5 + 20 * len(rows))
        if call.function is not None:
            return arithmetic.fold(self.codec, call.function, [row[0] for row in rows])
        return bool(rows) if is_test else json.dumps(rows)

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
        self.meter.worked(_STEPS_BETWEEN_CHECKS)

    def _distinct(self) -> tuple[str, str]:
        """One row past the limit shows that it is broken, so no statement holds more."""
        return "SELECT DISTINCT * FROM (", f"){self._limit}"

    def _execute(self, sql: str, statement: Statement, extra: Settings) -> sqlite3.Cursor:
        if not (self._created >= statement.indexes and self._created >= self._plan.late_indexes):
            for index in sorted(
                each for each in statement.indexes | self._plan.late_indexes if each not in self._created
            ):
                table, positions = index
                name = f"{table.name}_by_{'_'.join(map(str, positions))}"
                self.connection.execute(
                    f"CREATE INDEX IF NOT EXISTS {name} ON {table.name}({', '.join(f'c{n}' for n in positions)})"
                )
                self._created.add(index)
        return self.connection.execute(sql, {**self._values(statement), **self.settings, **extra})

    def _values(self, statement: Statement) -> dict[str, int]:
        if (values := self._ready.get(id(statement))) is None:
            values = {name: self.codec.code(value) for name, value in statement.constants} | statement.calls
            if all(map(self.codec.is_stored, values.values())):
                self._ready[id(statement)] = values
        return values
