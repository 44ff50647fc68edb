"""What the engines share: tabled relations are filled in order, and recursive ones round by round (semi-naively)."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from omnia import deadline
from omnia.datalog.program import Program, own
from omnia.datalog.sources import Codec, Compute, Database, Row, Settings
from omnia.datalog.syntax import Atom, Const, Rule
from omnia.errors import Location, OmniaError

# The relation that holds a query's answers. They are copies, so they do not add to the rows derived.
GOAL = "the goal"
_ANSWERS = own(GOAL)

# Joins that derive little can still run for ever, so work is bounded too, in proportion to the row limit.
STEPS_A_ROW = 200
_LEAST_STEPS = 10_000_000


@dataclass(frozen=True)
class Limits:
    rows: int = 2_000_000
    rounds: int = 5_000
    # Of a whole query, or of the reasoning that a write sets off. It leaves room to start and to refuse within five.
    seconds: float = 4.0

    def __post_init__(self) -> None:
        if not self.seconds > 0:
            raise OmniaError("invalid", "max_seconds should be more than 0.")


class Meter:
    """Counts one run's work against its limits, if it has any."""

    def __init__(self, limits: Limits | None) -> None:
        self.limits = limits
        self.where: Location | None = None
        self._rows = 0
        self._steps_left = max(limits.rows * STEPS_A_ROW, _LEAST_STEPS) if limits else float("inf")

    def derived(self, rows: int) -> None:
        self._rows += rows
        self.holding(self._rows)

    def holding(self, rows: int) -> None:
        deadline.check()
        if self.limits and rows > self.limits.rows:
            self._refuse(f"derive more than {self.limits.rows:,} rows", "max_rows")

    def worked(self, steps: int) -> None:
        deadline.check()
        self._steps_left -= steps
        if self.limits and self._steps_left < 0:
            self._refuse(f"try more combinations than a limit of {self.limits.rows:,} rows allows", "max_rows")

    def round(self, count: int) -> None:
        if self.limits and count > self.limits.rounds:
            self._refuse(f"still derive new rows after {self.limits.rounds:,} rounds", "max_rounds")

    def _refuse(self, what: str, setting: str) -> None:
        raise OmniaError("too-large", f"the rules {what}. Narrow them, or raise {setting}.", self.where)


class Delta(NamedTuple):
    """Match the body's literal at `position` only against its relation's rows after `start`, up to `end`."""

    position: int
    start: int
    end: int


class Stage(NamedTuple):
    """How some tabled relations that use one another are filled. Each rule comes with the tables that it needs."""

    relations: list[str]
    facts: dict[str, list[Rule]]
    starting: list[tuple[Rule, frozenset[str]]]
    # Each with the position and the relation of a literal that uses one of them.
    recursive: list[tuple[Rule, int, str]]


class Run(ABC):
    """One evaluation of a program. A table keeps its rows in the order added."""

    def __init__(self, engine: "Engine", program: Program, settings: Settings, meter: Meter) -> None:
        self.connection = engine.database.connection
        self.codec: Codec = engine.database.terms
        self.compute = engine.compute
        self.program = program
        self.settings = settings
        self.meter = meter
        # The tabled relations that have a row.
        self.filled: set[str] = set()

    @abstractmethod
    def add(self, relation: str, rows: Collection[Row]) -> int:
        """Add rows to a tabled or given relation, and count the new ones."""

    @abstractmethod
    def apply(self, rule: Rule, delta: Delta | None) -> int:
        """Add what a rule derives to its head's table, and count the new rows."""

    @abstractmethod
    def rows(self, relation: str) -> list[Row]:
        """A relation's distinct rows."""

    def fill(self, stage: Stage) -> None:
        sizes, recursive = dict.fromkeys(stage.relations, 0), stage.recursive
        for relation, facts in stage.facts.items():
            self.meter.where = facts[0].where
            self._grow(sizes, relation, self.add(relation, [self._fact(rule) for rule in facts]))
        for rule, needs in stage.starting:
            if needs <= self.filled:
                self.meter.where = rule.where
                self._grow(sizes, rule.head.relation, self.apply(rule, None))
        if not recursive:
            return
        done, rounds = dict.fromkeys(sizes, 0), 0
        while done != sizes:
            rounds += 1
            self.meter.round(rounds)
            self.meter.worked(len(recursive))
            reached = dict(sizes)
            for rule, position, used in recursive:
                if done[used] < reached[used]:
                    self.meter.where = rule.where
                    self._grow(sizes, rule.head.relation, self.apply(rule, Delta(position, done[used], reached[used])))
            done = reached

    def _fact(self, rule: Rule) -> Row:
        return tuple(self.codec.code(arg.value) for arg in rule.head.args if isinstance(arg, Const))

    def _grow(self, sizes: dict[str, int], relation: str, added: int) -> None:
        if not added:
            deadline.check()
            return
        sizes[relation] += added
        self.filled.add(relation)
        if relation == _ANSWERS:
            self.meter.holding(sizes[relation])
        else:
            self.meter.derived(added)


class Engine(ABC):
    # How many times longer than the default engine it may take over a write's rules.
    PATIENCE = 1

    def __init__(self, database: Database, compute: Compute = lambda _relation, _inputs: []) -> None:
        self.database = database
        self.compute = compute

    @abstractmethod
    def start(self, program: Program, settings: Settings, meter: Meter) -> AbstractContextManager[Run]: ...

    def solve(
        self,
        program: Program,
        wanted: Sequence[str],
        given: Mapping[str, Collection[Row]],
        settings: Settings,
        limits: Limits | None = None,
        among: Sequence[str] | None = None,
    ) -> list[list[Row]]:
        """The rows of each wanted relation, in no order. Runs that choose `among` the same share their SQL."""
        program = program.specialised(frozenset([name for name, rows in given.items() if rows]), tuple(among or wanted))
        if not program.rules and not program.sources:
            return [[] for _ in wanted]
        with self.start(program, settings, Meter(limits)) as run:
            for relation, rows in given.items():
                if relation in program.sources:
                    run.add(relation, rows)
            needed = set[str]().union(*map(program.beneath, wanted)) if among else None
            for stage in program.derive(_schedule):
                if needed is None or stage.relations[0] in needed:
                    run.fill(stage)
            return [
                [] if program.is_empty(name) or not program.relation_needs(name) <= run.filled else run.rows(name)
                for name in wanted
            ]


def _schedule(program: Program) -> list[Stage]:
    return [_stage(program, group) for group in program.components if group[0] in program.tabled]


def _stage(program: Program, relations: list[str]) -> Stage:
    stage, within = Stage(relations, {}, [], []), set(relations)
    for rule in deadline.watched([rule for relation in relations for rule in program.rules[relation]]):
        uses = [(rule, n, a.relation) for n, a in enumerate(rule.body) if isinstance(a, Atom) and a.relation in within]
        stage.recursive.extend(uses)
        if not rule.body:
            stage.facts.setdefault(rule.head.relation, []).append(rule)
        elif not uses:
            stage.starting.append((rule, program.needs(rule.body)))
    return stage
