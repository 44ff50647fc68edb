"""A store with an engine: what every request works through."""

import threading
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, Literal, TypeVar, cast

from omnia.datalog.engine import Engine, Limits
from omnia.datalog.program import Program
from omnia.datalog.sources import Compute, Row
from omnia.errors import OmniaError
from omnia.graph.store import Store
from omnia.graph.versions import Version
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.catalog import Catalog
from omnia.knowledge.core.claim_terms import ClaimTerms

EngineName = Literal["sql", "pydatalog"]
T = TypeVar("T")


def _engine(name: str, store: Store, compute: Compute) -> Engine:
    if name == "sql":
        from omnia.datalog.sql_engine import SqlEngine

        return SqlEngine(store, compute)
    if name == "pydatalog":
        from omnia.datalog.pydatalog_engine import ReferenceEngine

        return ReferenceEngine(store, compute)
    raise OmniaError("invalid", f"there is no engine {name!r}. Choose sql or pydatalog.")


def _converses(session: "Session") -> list[Row]:
    return [(session.terms.code(one), session.terms.code(other)) for one, other in session.catalog.converses().items()]


def _guises(session: "Session") -> list[Row]:
    return [(code,) for code in session.terms.codes(session.store.subjects(TYPE, O.Guise)).values()]


def _reasons(session: "Session") -> bool:
    return session.store.has(O.reasons)


def frozen(given: Mapping[str, Collection[Row]]) -> Hashable:
    return tuple([(name, *rows) for name, rows in given.items() if rows])


class Session:
    def __init__(self, store: Store, engine: EngineName, limits: Limits) -> None:
        self.store = store
        self.terms = store.terms
        self.catalog = Catalog(store)
        self.engine_name = engine
        self.limits = limits
        self.program = rulebook.program()
        # What the layers above keep for as long as this session lasts, by its class.
        self.kept: dict[type, Any] = {}
        self.trying_a_query = threading.Lock()
        self.claim_terms = ClaimTerms(store, self.catalog)
        self._engine = _engine(engine, store, self.claim_terms.compute)
        # The last version that was found to have no dated claim, or None once any has been met.
        self._undated: tuple[int, int] | None = (-1, -1)
        self._has_constants_since = -1
        # An item for each turn that some thread is playing.
        self._turns: list[None] = []
        self._answered: tuple[object, dict[Hashable, dict[Any, Any]]] = None, {}
        self._from_declarations: dict[object, tuple[tuple[int, int], Any]] = {}

    @contextmanager
    def reading(self, as_of: int | None = None) -> Iterator[Version]:
        with self.store.reading(as_of) as version:
            self.catalog.refresh()
            self.claim_terms.refresh()
            yield version

    @contextmanager
    def writing(self) -> Iterator[Version]:
        with self.store.writing() as version:
            self.catalog.refresh()
            self.claim_terms.refresh()
            # The rules may have constants that they lacked when this file was made.
            if self._has_constants_since != self.store.rollbacks:
                self.terms.intern(rulebook.constants())
                self._has_constants_since = self.store.rollbacks
            yield version

    @contextmanager
    def in_a_turn(self) -> Iterator[None]:
        """A turn reads one version many times. Within it, no rule is run twice on the same rows of that version."""
        self._turns.append(None)
        try:
            yield
        finally:
            self._turns.pop()
            self._answered = None, {}

    def answered(self, question: Hashable) -> dict[Any, Any]:
        """A place for what the rules have given, in this turn and version. `question` is all else that it rests on."""
        store = self.store
        if not self._turns or store.is_writing:
            return {}
        answered = self._answered
        if answered[0] != (stamp := (store.version.id, store.at_head, store.rollbacks)):
            answered = self._answered = stamp, {}
        return answered[1].setdefault(question, {})

    def solve(self, tick: int, *wanted: str, **given: Collection[Row]) -> list[list[Row]]:
        """The rows of some relations of `rules/`, at a tick of the version in hand."""
        return self._solve(self.program, tick, wanted, given, None)

    def solve_own(self, program: Program, tick: int, wanted: str) -> list[Row]:
        """The rows of a relation of a user's rules, within the limits."""
        return self._solve(program, tick, (wanted,), {}, self.limits)[0]

    def solve_in(
        self,
        program: Program,
        tick: int,
        wanted: tuple[str, ...],
        given: Mapping[str, Collection[Row]],
        limits: Limits | None = None,
        among: tuple[str, ...] | None = None,
    ) -> list[list[Row]]:
        """The rows of some relations of any program that is built on `rules/`."""
        return self._solve(program, tick, wanted, dict(given), limits, among)

    def _solve(
        self,
        program: Program,
        tick: int,
        wanted: tuple[str, ...],
        given: dict[str, Collection[Row]],
        limits: Limits | None,
        among: tuple[str, ...] | None = None,
    ) -> list[list[Row]]:
        version = self.store.version
        if self.store.at_head and tick >= version.clock:
            given["present"] = [()]
        given["converse"] = self.from_declarations(_converses)
        given["guise"] = self.guises
        given["reasons"] = [()] * self.reasons
        if self._has_dates():
            given["has_dates"] = [()]
        settings = {"now": tick, "as_of": version.id}
        # Rules of mind, which choose `among` others, are watched as they run.
        if not self._turns or self.store.is_writing or among:
            return self._engine.solve(program, wanted, given, settings, limits, among)
        answered, asked = self.answered((program, tick, wanted, limits)), frozen(given)
        if (found := answered.get(asked)) is None:
            found = self._engine.solve(program, wanted, given, settings, limits)
            # Any other code may stand for another value in the next transaction.
            if self.terms.are_stored(chain.from_iterable(chain(*found, *given.values()))):
                answered[asked] = found
        return [list(rows) for rows in found]

    @property
    def stamp(self) -> object:
        """It differs after any write, undo or rollback, by any program."""
        version = self.store.version
        return self.store.rollbacks, version.branch, version.declared, version.next_order, version.last_tick

    @property
    def guises(self) -> list[Row]:
        return self.from_declarations(_guises)

    @property
    def seconds_to_reason(self) -> float:
        return self.limits.seconds * self._engine.PATIENCE

    @property
    def reasons(self) -> bool:
        """Whether the world has rules of mind."""
        return self.from_declarations(_reasons)

    def _has_dates(self) -> bool:
        stamp = self.store.version.id, self.store.abandoned_writes
        if self._undated not in (None, stamp):
            self._undated = None if self.store.has(O.dated) else stamp
        return self._undated is None

    def note_date(self) -> None:
        self._undated = None

    def from_declarations(self, make: Callable[["Session"], T]) -> T:
        """`make(self)`, which may depend on the version's declarations alone, and is kept until those change."""
        stamp = self.store.version.declared, self.store.abandoned_writes
        if make not in self._from_declarations or self._from_declarations[make][0] != stamp:
            self._from_declarations[make] = stamp, make(self)
        return cast(T, self._from_declarations[make][1])

    def note_declaration(self) -> None:
        self.store.version.declared = self.store.version.id
        self.catalog.refresh()
        self.catalog.forget()
        self._from_declarations.clear()
