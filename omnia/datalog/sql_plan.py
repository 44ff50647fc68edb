"""A program's SQL, compiled as it is needed and kept between runs."""

import re
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from omnia import cache, deadline
from omnia.datalog.program import Program
from omnia.datalog.sql_compile import Compiler, Scratch
from omnia.datalog.syntax import Rule
from omnia.values import Value

# Less is as quickly compiled again as read.
_SECONDS_WORTH_KEEPING = 0.005


class Statement(NamedTuple):
    sql: str
    constants: tuple[tuple[str, Value], ...]
    calls: dict[str, int]
    indexes: frozenset[tuple[Scratch, tuple[int, ...]]]


def _renumbered(sql: str, pattern: str, prefix: str) -> tuple[str, dict[str, str]]:
    """With what fits numbered afresh from 0, and the new name of each."""
    names: dict[str, str] = {}
    pieces = re.split(f"({pattern})", sql)
    pieces[1::2] = [names.get(old) or names.setdefault(old, f"{prefix}{len(names)}") for old in pieces[1::2]]
    return "".join(pieces), names


class Plan:
    """Constants are parameters, so every world and thread shares it."""

    def __init__(self, program: Program) -> None:
        self.compiler = Compiler(program)
        # Those of the calls that were compiled while a statement ran. They are made before the next.
        self.late_indexes: set[tuple[Scratch, tuple[int, ...]]] = set()
        self._key = cache.digest("plan", program.digest)
        # A rule is slow to hash, and its place among its relation's is the same in every run.
        self._places = {id(rule): (name, n) for name, rules in program.rules.items() for n, rule in enumerate(rules)}
        self._statements: dict[object, Statement] = {}
        if kept := cache.read(self._key):
            # A statement knows its calls by their numbers, so the two are kept together.
            self._statements, self.compiler.calls = kept
            self.compiler.numbers = {call: n for n, call in enumerate(self.compiler.calls)}
        self._unkept_seconds, self._seconds_to_keep = 0.0, 0.0
        self._texts: dict[tuple[str, str, str], str] = {}
        self._lock = threading.RLock()

    def rule(self, rule: Rule, delta: int | None) -> Statement:
        key = self._places[id(rule)], delta
        return self._statements.get(key) or self._compile(key, lambda: self.compiler.rule(rule, delta))

    def relation(self, relation: str) -> Statement:
        return self._statements.get(relation) or self._compile(relation, lambda: self.compiler.relation(relation))

    def call(self, number: int) -> Statement:
        compiler = self.compiler
        return self._statements.get(number) or self._compile(number, lambda: compiler.call(compiler.calls[number]))

    def within(self, before: str, statement: Statement, after: str) -> str:
        """The same string each time, since to make and hash one of many pages can cost more than to run it."""
        if (key := (before, statement.sql, after)) not in self._texts:
            self._texts[key] = "".join(key)
        return self._texts[key]

    def keep(self) -> None:
        if self._is_worth_keeping():
            with self._lock:
                started = time.process_time()
                cache.write(self._key, (self._statements, self.compiler.calls))
                self._unkept_seconds, self._seconds_to_keep = 0, time.process_time() - started

    def _is_worth_keeping(self) -> bool:
        # It is written whole, so a large one waits for more to add.
        return self._unkept_seconds > max(_SECONDS_WORTH_KEEPING, 3 * self._seconds_to_keep)

    def _compile(self, key: object, compile_: Callable[[], str]) -> Statement:
        with self._lock, deadline.spared():
            started = time.process_time()
            self.compiler.indexes.clear()
            sql = compile_()
            indexes = set(self.compiler.indexes)
            # Programs share many rules. Spelt alike, each is prepared once, which is most of a connection's memory.
            sql, _ = _renumbered(sql, r"\bt\d+\b", "t")
            sql, used = _renumbered(sql, r"(?<=:)k\d+", "k")
            sql, called = _renumbered(sql, r"(?<=omnia_call\()\d+", ":call")
            calls = {name.removeprefix(":"): int(number) for number, name in called.items()}
            self._unkept_seconds += time.process_time() - started
            # No index can be made while a statement runs, so it brings along those of its calls.
            for number in calls.values():
                if not self.compiler.is_seldom(self.compiler.calls[number]):
                    indexes.update(self.call(number).indexes)
            constants = tuple((used[name], value) for value, name in self.compiler.constants.items() if name in used)
            return self._statements.setdefault(key, Statement(sql, constants, calls, frozenset(indexes)))
