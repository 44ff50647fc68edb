"""The reference engine: rules run on pyDatalog, behind a fence.

pyDatalog may hang or miss rows on recursive programs, so it gets one non-recursive body at a time. Its clauses are
built from the tree, never from text. Its constants are codes, which it can neither round nor confuse. Rows come in
through primitives that belong to the run's own logic, so nothing is shared between worlds or threads.
"""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pyDatalog import Logic, pyEngine

from omnia import deadline
from omnia.datalog import arithmetic
from omnia.datalog.engine import Delta, Engine, Meter, Run
from omnia.datalog.order import bound_positions
from omnia.datalog.program import Program
from omnia.datalog.sources import Computed, Row, Setting, Settings, Stored
from omnia.datalog.syntax import (
    Aggregate,
    Atom,
    Body,
    Calculate,
    Compare,
    Const,
    Literal,
    Not,
    Rule,
    Term,
    Var,
    body_variables,
    in_order,
    variables,
    variables_in,
)

# From the values of the bound arguments, by position, to matching rows.
Lookup = Callable[[dict[int, int]], Iterable[Row]]

# About how many of the SQL engine's steps take as long as one of pyDatalog's.
_STEP = 400


class ReferenceEngine(Engine):
    PATIENCE = 4

    @contextmanager
    def start(self, program: Program, settings: Settings, meter: Meter) -> Iterator[Run]:
        hosts_logic = getattr(Logic.tl, "logic", None)
        Logic()
        try:
            yield _Run(self, program, settings, meter)
        finally:
            # The program that embeds us may use pyDatalog too.
            if hosts_logic is not None:
                Logic.tl.logic = hosts_logic


def _orders(_program: Program) -> dict[object, Body]:
    return {}


class _Table:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._seen: set[Row] = set()
        self._indexes: dict[tuple[int, ...], dict[Row, list[Row]]] = {}

    def add(self, rows: Iterable[Row]) -> int:
        fresh = [row for row in dict.fromkeys(rows) if row not in self._seen]
        self.rows += fresh
        self._seen.update(fresh)
        for positions in self._indexes:
            self._index(positions, fresh)
        return len(fresh)

    def find(self, bound: dict[int, int]) -> list[Row]:
        positions = tuple(bound)
        if positions not in self._indexes:
            self._indexes[positions] = {}
            self._index(positions, self.rows)
        return self._indexes[positions].get(tuple(bound.values()), [])

    def _index(self, positions: tuple[int, ...], rows: list[Row]) -> None:
        for row in rows:
            self._indexes[positions].setdefault(tuple(row[n] for n in positions), []).append(row)


class _Run(Run):
    def __init__(self, engine: Engine, program: Program, settings: Settings, meter: Meter) -> None:
        super().__init__(engine, program, settings, meter)
        self._tables: dict[str, _Table] = {}
        self._delta = _Table()
        self._predicates: dict[object, Any] = {}
        self._serial = itertools.count()

    def add(self, relation: str, rows: Collection[Row]) -> int:
        return self._table(relation).add(rows)

    def apply(self, rule: Rule, delta: Delta | None) -> int:
        first = None if delta is None else rule.body[delta.position]
        if delta is not None and isinstance(first, Atom):
            self._delta = _Table()
            self._delta.add(self._table(first.relation).rows[delta.start : delta.end])
        key = id(rule), delta and delta.position
        if key not in self._predicates:
            self._predicates[key] = self._predicate(len(rule.head.args))
            self._assert(self._predicates[key], rule.head.args, rule.body, frozenset(), delta and delta.position)
        return self.add(rule.head.relation, self._ask(self._predicates[key], {}))

    def rows(self, relation: str) -> list[Row]:
        return self._ask(self._relation(relation, self.program.arity(relation), frozenset()), {})

    def _table(self, relation: str) -> _Table:
        if relation not in self._tables:
            self._tables[relation] = _Table()
        return self._tables[relation]

    def _ask(self, predicate: Any, bound: dict[int, int]) -> list[Row]:
        terms = [pyEngine.Const(bound[n]) if n in bound else pyEngine.Var(f"A{n}") for n in range(predicate.arity - 1)]
        return [row[1:] for row in _literal(predicate, terms).ask()]

    def _predicate(self, arity: int) -> Any:
        # A resolver that the host registered would win over ours, so the name is one that it cannot have.
        predicate = pyEngine.insert(pyEngine.Pred(f"omnia {next(self._serial)} ", arity + 1))
        predicate.prearity = arity + 1
        return predicate

    def _relation(self, relation: str, arity: int, bound: frozenset[int]) -> Any:
        """The predicate for a relation, with its bodies ordered for these bound positions."""
        key = relation, bound
        if key in self._predicates:
            return self._predicates[key]
        source = self.program.sources.get(relation)
        if isinstance(source, Stored):
            predicate = self._primitive(arity, self._stored(source, bound))
        elif isinstance(source, Setting):
            predicate = self._primitive(arity, lambda _: [(self.settings[relation],)])
        elif relation in self.program.rules and relation not in self.program.tabled:
            predicate = self._predicate(arity)
            for rule in self.program.rules[relation]:
                self._assert(predicate, rule.head.args, rule.body, variables_in(rule.head.args[n] for n in bound))
        else:
            predicate = self._primitive(arity, self._table(relation).find)
        self._predicates[key] = predicate
        return predicate

    def _stored(self, source: Stored, bound: frozenset[int]) -> Lookup:
        conditions = [f"t.{source.columns[n]} = :_{n}" for n in bound] + [source.condition.format(row="t") or "1"]
        index = source.best_index(bound)[0].name
        table = f"{source.table} t INDEXED BY {index}"
        sql = f"SELECT {', '.join(source.columns)} FROM {table} WHERE {' AND '.join(conditions)}"

        def lookup(values: dict[int, int]) -> Iterable[Row]:
            rows = self.connection.execute(sql, {**self.settings, **{f"_{n}": values[n] for n in bound}})
            return list(deadline.watched(rows))

        return lookup

    def _assert(
        self, predicate: Any, head: Sequence[Term], body: Body, bound: frozenset[Var], delta: int | None = None
    ) -> None:
        literals = []
        if unused := in_order(variables_in(head) - body_variables(body)):
            # The caller binds these, but pyDatalog wants each variable of a head to be in its body.
            literals.append(self._call(self._primitive(len(unused), lambda b: [tuple(b.values())]), unused))
        if delta is not None and isinstance(first := body[delta], Atom):
            literals.append(self._call(self._primitive(len(first.args), lambda b: self._delta.find(b)), first.args))
            body, bound = body[:delta] + body[delta + 1 :], variables(first)
        for literal in self._ordered(body, bound):
            literals.append(self._condition(literal, bound))
            bound |= variables(literal)
            if self.meter.limits and isinstance(literal, Atom | Calculate):
                literals.append(self._step())
        pyEngine.assert_(pyEngine.Clause(self._call(predicate, head), literals))

    def _ordered(self, body: Body, bound: frozenset[Var]) -> Body:
        """Kept from run to run. What is kept holds the literals, so their ids stay theirs."""
        known = self.program.derive(_orders)
        if (key := (*map(id, body), bound)) not in known:
            known[key] = self.program.ordered(body, bound)
        return known[key]

    def _condition(self, literal: Literal, bound: frozenset[Var]) -> Any:
        match literal:
            case Atom() if isinstance(self.program.sources.get(literal.relation), Computed):
                return self._call(self._primitive(len(literal.args), self._computed(literal)), literal.args)
            case Atom():
                positions = bound_positions(literal, bound)
                return self._call(self._relation(literal.relation, len(literal.args), positions), literal.args)
            case Not():
                shared = in_order(variables(literal))
                holds = self._predicate(len(shared))
                self._assert(holds, shared, (literal.atom,), frozenset(shared))
                return self._call(f"~{holds.name}", shared)
            case Compare():
                return self._call(self._primitive(2, self._comparison(literal.operator)), (literal.left, literal.right))
            case Calculate():
                operation = self._primitive(3, self._operation(literal.operator))
                return self._call(operation, (literal.left, literal.right, literal.result))
            case Aggregate():
                group = in_order(literal.group)
                return self._call(self._primitive(len(group) + 1, self._aggregate(literal)), (*group, literal.result))

    def _computed(self, atom: Atom) -> Lookup:
        def lookup(bound: dict[int, int]) -> Iterable[Row]:
            for outputs in map(iter, self.compute(atom.relation, tuple(bound[n] for n in atom.inputs))):
                yield tuple(bound[n] if n in atom.inputs else next(outputs) for n in range(len(atom.args)))

        return lookup

    def _comparison(self, sign: str) -> Lookup:
        def lookup(bound: dict[int, int]) -> Iterable[Row]:
            left, right = bound.get(0, bound.get(1, 0)), bound.get(1, bound.get(0, 0))
            return [(left, right)] if arithmetic.compare(self.codec, sign, left, right) else []

        return lookup

    def _operation(self, sign: str) -> Lookup:
        def lookup(bound: dict[int, int]) -> Iterable[Row]:
            result = arithmetic.calculate(self.codec, sign, bound[0], bound[1])
            return [] if result is None else [(bound[0], bound[1], result)]

        return lookup

    def _aggregate(self, aggregate: Aggregate) -> Lookup:
        group = in_order(aggregate.group)
        columns = (*group, *in_order(body_variables(aggregate.body) - aggregate.group))
        inner = self._predicate(len(columns))
        self._assert(inner, columns, aggregate.body, aggregate.group)
        target = columns.index(aggregate.target) if aggregate.target else None

        def lookup(bound: dict[int, int]) -> Iterable[Row]:
            key = {n: bound[n] for n in range(len(group))}
            rows = self._ask(inner, key)
            self.meter.holding(len(rows))
            result = arithmetic.fold(self.codec, aggregate.function, [0 if target is None else r[target] for r in rows])
            return [] if result is None else [(*key.values(), result)]

        return lookup

    def _primitive(self, arity: int, lookup: Lookup) -> Any:
        def resolve(literal: Any, subgoal: Any) -> None:
            ids = [term.id for term in literal.terms[1:]]
            bound = {n: id_ for n, id_ in enumerate(ids) if isinstance(id_, int)}
            repeats = [(ids.index(id_), n) for n, id_ in enumerate(ids) if n not in bound and ids.index(id_) < n]
            for row in deadline.watched(lookup(bound)):
                if all(row[n] == code for n, code in bound.items()) and all(row[a] == row[b] for a, b in repeats):
                    subgoal.fact(_literal(literal.pred, map(pyEngine.Const, row)))

        predicate = self._predicate(arity)
        predicate.prim = resolve
        return predicate

    def _step(self) -> Any:
        """A condition that always holds and counts the work. It forgets its answer, so that it is asked every time."""

        def resolve(literal: Any, subgoal: Any) -> None:
            self.meter.worked(_STEP)
            del Logic.tl.logic.Subgoals[literal.get_tag()]
            subgoal.fact(literal)

        predicate = self._predicate(0)
        predicate.prim = resolve
        return _literal(predicate, ())

    def _call(self, predicate: Any, args: Iterable[Term]) -> Any:
        terms = (
            pyEngine.Const(self.codec.code(a.value)) if isinstance(a, Const) else pyEngine.Var(a.name) for a in args
        )
        return _literal(predicate, terms)


def _literal(predicate: Any, terms: Iterable[Any]) -> Any:
    # The leading constant spares pyDatalog relations of no arguments.
    return pyEngine.Literal(predicate, [pyEngine.Const(0), *terms])
