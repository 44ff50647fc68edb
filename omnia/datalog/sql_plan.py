"""A program's SQL, compiled as it is needed, shared with programs that have the same rules, and kept between runs."""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

from omnia import cache, deadline
from omnia.datalog.program import Program
from omnia.datalog.sources import Given
from omnia.datalog.sql_compile import Compiler, Query
from omnia.datalog.syntax import Rule

# Less is as quickly compiled again as read.
_SECONDS_WORTH_KEEPING = 0.001


class Scratch(NamedTuple):
    """The temporary table of a tabled or given relation."""

    name: str
    arity: int


class Form(NamedTuple):
    """How a statement is run."""

    before: str
    after: str
    tables: tuple[str, ...]
    every_row_counts: bool


@dataclass(eq=False)
class Statement:
    # Of all that its SQL depends on.
    digest: str
    query: Query
    seconds_to_compile: float
    # Each form of it, with the codes that it last had. Most worlds give the same ones, and so share the string.
    _texts: dict[Form, tuple[list[int], str]] = field(default_factory=dict)

    def text(self, form: Form, codes: list[int]) -> str:
        known = self._texts.get(form)
        if known is None or known[0] != codes:
            sql = self.query.filled(codes, form.tables, every_row_counts=form.every_row_counts)
            known = self._texts[form] = codes, f"{form.before}{sql}{form.after}"
        return known[1]

    def __reduce__(self) -> tuple[object, ...]:
        return Statement, (self.digest, self.query, self.seconds_to_compile)


_SHARED: WeakValueDictionary[str, Statement] = WeakValueDictionary()


class Plan:
    """It has no codes in it, so every world and thread shares it."""

    def __init__(self, program: Program) -> None:
        self.compiler = Compiler(program)
        arities = {name: source.arity for name, source in sorted(program.sources.items()) if isinstance(source, Given)}
        arities |= {name: program.arity(name) for name in sorted(program.tabled)}
        # Named by shape alone, so that a connection keeps a small pool of tables whatever it is asked.
        counts: dict[int, itertools.count[int]] = {arity: itertools.count() for arity in arities.values()}
        self.scratch = {name: Scratch(f"scratch_{n}_{next(counts[n])}", n) for name, n in arities.items()}
        self._key = cache.digest("plan", program.digest)
        # A rule is slow to hash, and its place among its relation's is the same in every run.
        self._places = {id(rule): (name, n) for name, rules in program.rules.items() for n, rule in enumerate(rules)}
        self._statements: dict[object, Statement] = {}
        for key, statement in (cache.read(self._key) or {}).items():
            self._take(key, statement)
        self._unkept_seconds, self._seconds_to_keep = 0.0, 0.0
        self._lock = threading.RLock()

    def rule(self, rule: Rule, delta: int | None) -> Statement:
        key, compiler = (self._places[id(rule)], delta), self.compiler
        return self._statements.get(key) or self._compile(
            key, f"rule {delta} {compiler.digest_of_rule(rule)}", lambda: compiler.rule(rule, delta)
        )

    def relation(self, relation: str) -> Statement:
        return self._statements.get(relation) or self._compile(
            relation, f"relation {self.compiler.digest_of(relation)}", lambda: self.compiler.relation(relation)
        )

    def call(self, number: int) -> Statement:
        compiler = self.compiler
        return self._statements.get(number) or self._compile(
            number, f"call {number}", lambda: compiler.call(compiler.calls[number])
        )

    def keep(self) -> None:
        if self._is_worth_keeping():
            with self._lock:
                started = time.process_time()
                cache.write(self._key, self._statements)
                self._unkept_seconds, self._seconds_to_keep = 0, time.process_time() - started

    def _is_worth_keeping(self) -> bool:
        # It is written whole, so a large one waits for more to add.
        return self._unkept_seconds > max(_SECONDS_WORTH_KEEPING, 3 * self._seconds_to_keep)

    def _compile(self, key: object, digest: str, compile_: Callable[[], Query]) -> Statement:
        with self._lock, deadline.spared():
            if (statement := _SHARED.get(digest)) is None:
                started = time.process_time()
                query = compile_()
                seconds = time.process_time() - started
                # No index can be made while a statement runs, so it brings along those of its calls.
                usual = [number for number, call in query.calls.items() if not self.compiler.is_seldom(call)]
                indexes = query.indexes.union(*(self.call(number).query.indexes for number in usual))
                statement = Statement(digest, query._replace(indexes=indexes), seconds)
            self._unkept_seconds += statement.seconds_to_compile
            return self._take(key, statement)

    def _take(self, key: object, statement: Statement) -> Statement:
        self.compiler.calls.update(statement.query.calls)
        return self._statements.setdefault(key, _SHARED.setdefault(statement.digest, statement))
