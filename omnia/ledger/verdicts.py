"""Rule sets as triples, and the verdict that `rules/ledger/` gives on a statement."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing

from omnia.datalog.program import Program
from omnia.datalog.sql_engine import SqlEngine
from omnia.errors import OmniaError, brief, did_you_mean
from omnia.graph import files
from omnia.knowledge.core import rulebook
from omnia.knowledge.requests.replies import Reply
from omnia.ledger.rule_sets import ALLOW_WRITES, DESCRIBED, ENTITIES, OPERATIONS, Entry, RuleSet
from omnia.ledger.sql_effects import Touches, folded
from omnia.values import Name, Value

_BEYOND_ROWS = {
    "schema": "The schema may be neither read nor changed.",
    "attach": "No other database may be attached.",
    "pragma": "SQLite's own settings and workings are out of reach.",
    "vacuum": "The database may not be rebuilt or copied.",
    "transaction": "A statement is its own transaction.",
    "extension": "No code may be loaded.",
    "script": "Only one statement may be given.",
}


class Violation(Reply):
    set: str
    id: str
    message: str

    def __str__(self) -> str:
        return f"{self.set}/{self.id}: {self.message}"


class Refused(OmniaError):
    """A statement broke rules, and changed nothing."""

    def __init__(self, violations: Sequence[Violation]) -> None:
        super().__init__("invalid", "\n".join(map(str, violations)))
        self.violations = list(violations)
        self.args = (self.violations,)


@functools.cache
def program() -> Program:
    return rulebook.assemble(rulebook.read("ledger"), rulebook.declared("ledger"))


class _Scratch:
    """A database for one run of the rules, and its own codec."""

    rollbacks = 0
    every_row_counts = False
    is_writing = False

    def __init__(self) -> None:
        self.connection = files.in_memory()
        self._codes: dict[Value, int] = {}
        self._values: list[Value] = []

    @property
    def terms(self) -> "_Scratch":
        return self

    def code(self, value: Value) -> int:
        if value not in self._codes:
            self._values.append(value)
            self._codes[value] = -len(self._values)
        return self._codes[value]

    def value(self, code: int) -> Value:
        return self._values[-code - 1]

    def is_stored(self, code: int) -> bool:
        return True


class Judge:
    """`tables` maps the folded name of each table and view to its spelling. A set that names another is an error."""

    def __init__(self, sets: Sequence[RuleSet], tables: Mapping[str, str], described: Collection[str], label: str):
        self._tables, self._described, self._label = tables, described, label
        self._if_broken: dict[Value, Violation] = {}
        self._triples = [triple for n, each in enumerate(sets) for triple in self._triples_of(each, f"set {n}")]

    def _triples_of(self, rule_set: RuleSet, id_: str) -> Iterator[tuple[Value, Value, Value]]:
        for n, rule in enumerate(rule_set.rules):
            node = Name(f"{id_} rule {n}")
            self._if_broken[node] = Violation(set=rule_set.name, id=rule.id, message=rule.message)
            for kind, listing, entries in (("limits", "allows", rule.allow), ("forbids", "denies", rule.deny)):
                if entries is not None:
                    yield node, kind, rule.subject
                    for entry in entries:
                        yield node, listing, self._table(entry) if rule.subject == ENTITIES else entry.name
        node = Name(id_)
        self._if_broken[node] = Violation(set=rule_set.name, id=ALLOW_WRITES, message="This set allows no writes.")
        yield node, "is", "set"
        if rule_set.allows_writes:
            yield node, "permits", "writes"

    def _table(self, entry: Entry) -> str:
        if entry.name == DESCRIBED:
            return DESCRIBED
        if folded(entry.name) not in self._tables:
            names = self._tables.values()
            remedy = did_you_mean(entry.name, [*names, DESCRIBED], f"It has {brief(', '.join(names), 200) or 'none'}.")
            raise OmniaError("invalid", f"{self._label} has no table {brief(entry.name)}. {remedy}", entry.where)
        return self._tables[folded(entry.name)]

    def violations(self, touches: Touches) -> list[Violation]:
        """In the order of the sets and their rules."""
        given: dict[str, Sequence[tuple[Value, ...]]] = {
            "rule_set_says": self._triples,
            "touches": [
                *((OPERATIONS, operation) for operation in touches.operations),
                *((ENTITIES, table) for table in touches.tables),
            ],
            "described": [(table,) for table in self._described],
        }
        scratch = _Scratch()
        with closing(scratch.connection):
            coded = {name: [tuple(map(scratch.code, row)) for row in rows] for name, rows in given.items()}
            rules, sets, beyond = (
                {scratch.value(row[0]) for row in rows}
                for rows in SqlEngine(scratch).solve(program(), ("breaks", "bars_writes", "beyond_rows"), coded, {})
            )
        return [
            *(violation for node, violation in self._if_broken.items() if node in rules or node in sets),
            *(
                Violation(set="omnia", id=str(each), message=_BEYOND_ROWS.get(str(each), "Rows only."))
                for each in sorted(beyond, key=str)
            ),
        ]
