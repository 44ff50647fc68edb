"""Compile a rule's body to one SQL query.

SQLite's views and CTEs ignore their caller's bindings, so relations that are not tabled are unfolded in place: into a
correlated EXISTS where they only test, and into one SELECT for each of their rules where they bind. Whatever would grow
past SQLite's limits becomes a *call*: a query of its own, reached through a Python function.
"""

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from omnia import cache
from omnia.datalog.order import bound_positions
from omnia.datalog.program import Program
from omnia.datalog.sources import Computed, Given, Setting, Stored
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
    atoms,
    body_variables,
    in_order,
    variables_in,
)
from omnia.values import Value

# SQLite joins at most 64 tables, and the parser of 3.40 overflows at about ten nested subqueries.
_MOST_TABLES = 30
_MOST_DEPTH = 4
_MOST_BRANCHES = 16
_MOST_INLINE_FACTS = 32
# Each branch repeats the SQL before it, in characters.
_MOST_COPIED = 12_000
# A relation that unfolds to more tables than this is compiled once for each way that it is bound, and not at each use.
_MOST_UNFOLDED = 150

# A body in the order of solving, and for each literal the variables of those after it.
_Planned = tuple[Body, list[frozenset[Var]]]
# A relation and the SQL of each argument, or None for one that is free.
_Proof = tuple[str | None, ...]


class Expression(NamedTuple):
    sql: str
    # Known to be a natural number, so that SQL's own order is the right one and an index can serve it.
    natural: bool = False
    is_constant: bool = False


class Call(NamedTuple):
    """A body solved for the values of `inputs`. It yields `outputs` or, with a `function`, aggregates the first."""

    body: Body
    inputs: tuple[Var, ...]
    naturals: frozenset[Var]
    outputs: tuple[Var, ...]
    function: str | None

    @property
    def is_test(self) -> bool:
        return not self.outputs and self.function is None


class Query(NamedTuple):
    """SQL with a field in braces for each constant and temporary table. Stored rows' conditions are in backticks."""

    template: str
    constants: tuple[Value, ...]
    # The tabled and given relations that it reads.
    tabled: tuple[str, ...]
    calls: dict[int, Call]
    # Each is such a relation, and some of its positions.
    indexes: frozenset[tuple[str, tuple[int, ...]]]

    def filled(self, codes: Sequence[int], tables: Sequence[str], *, every_row_counts: bool) -> str:
        pieces = self.template.split("`")
        return ("1".join(pieces[::2]) if every_row_counts else "".join(pieces)).format(*codes, tables=tables)


class _Select(NamedTuple):
    bindings: dict[Var, Expression]
    tables: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    # Atoms that hold here, so that a rule which repeats its caller's guard costs nothing.
    proven: frozenset[_Proof] = frozenset()
    depth: int = 0

    def where(self, condition: str) -> "_Select":
        return _Select(self.bindings, self.tables, (*self.conditions, condition), self.proven, self.depth)

    def join(self, table: str) -> "_Select":
        return _Select(self.bindings, (*self.tables, table), self.conditions, self.proven, self.depth)

    def binding(self, bindings: dict[Var, Expression]) -> "_Select":
        return _Select(bindings, self.tables, self.conditions, self.proven, self.depth)

    def proving(self, proof: _Proof | None) -> "_Select":
        proven = self.proven | {proof} if proof else self.proven
        return _Select(self.bindings, self.tables, self.conditions, proven, self.depth)

    def inner(self) -> "_Select":
        return _Select(self.bindings, proven=self.proven, depth=self.depth + 1)

    def sql(self, columns: str) -> str:
        tables = f" FROM {' CROSS JOIN '.join(self.tables)}" if self.tables else ""
        conditions = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        return f"SELECT {columns}{tables}{conditions}"

    def test(self) -> str:
        return f"EXISTS({self.sql('1')})" if self.tables else " AND ".join(self.conditions) or "1"


@functools.cache
def scratch_columns(arity: int) -> tuple[str, ...]:
    return tuple(f"c{n}" for n in range(max(arity, 1)))


@functools.lru_cache(maxsize=1024)
def _columns(alias: str, names: tuple[str, ...], naturals: frozenset[int] | tuple[int, ...]) -> Sequence[Expression]:
    return [Expression(f"{alias}.{name}", n in naturals) for n, name in enumerate(names)]


class Compiler:
    """Compiles the bodies of one program, one at a time."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._weights: dict[str, int] = {}
        self._digests: dict[str, str] = {}
        self._plans: dict[tuple[int, frozenset[Var]], tuple[Body, _Planned]] = {}
        # A call's number is taken from its digest, so it is the same in every program and run.
        self.calls: dict[int, Call] = {}
        self._numbers: dict[Call, int] = {}
        self._begin()

    def _begin(self) -> None:
        self._aliases = itertools.count()
        self._constants: dict[Value, Expression] = {}
        self._called: set[int] = set()
        self._tabled: dict[str, int] = {}
        self._indexes: set[tuple[str, tuple[int, ...]]] = set()

    def digest_of(self, relation: str) -> str:
        """Of all that goes into its SQL. That ends at a table, so programs that fill one differently share the rest."""
        if relation not in self._digests:
            program = self._program
            rules = program.rules[relation] if self._is_unfolded(relation) else ()
            width = program.arity(relation) if relation in program.tabled else None
            kind = relation, relation in program.rare, program.sources.get(relation), width
            self._digests[relation] = cache.digest((kind, [self.digest_of_rule(rule) for rule in rules]))
        return self._digests[relation]

    def digest_of_rule(self, rule: Rule) -> str:
        return "".join([rule.digest, *map(self.digest_of, rule.uses)])

    def _digests_in(self, body: Body) -> str:
        return "".join([self.digest_of(atom.relation) for atom, _ in atoms(body)])

    def rule(self, rule: Rule, delta: int | None) -> Query:
        """The rows that a rule derives; with a `delta`, from that literal's rows in (:delta_start, :delta_end]."""
        self._begin()
        start, body = _Select({}), rule.body
        if delta is not None and isinstance(first := body[delta], Atom):
            start = start.join(f"{self._table(first.relation)} d NOT INDEXED")
            start = self._match(start, first.args, self._columns("d", first))[0]
            start = start.where("d.rowid > :delta_start AND d.rowid <= :delta_end")
            body = body[:delta] + body[delta + 1 :]
        return self._union(self._body(start, body, variables_in(rule.head.args)), rule.head.args)

    def relation(self, relation: str) -> Query:
        self._begin()
        columns = tuple(Var(f"C{n}") for n in range(self._program.arity(relation)))
        return self._union(self._body(_Select({}), (Atom(relation, columns),), frozenset(columns)), columns)

    def call(self, call: Call) -> Query:
        """A call's query, whose inputs are :in0, :in1 and so on."""
        self._begin()
        start = _Select({var: Expression(f":in{n}", var in call.naturals) for n, var in enumerate(call.inputs)})
        if len(call.body) == 1 and isinstance(atom := call.body[0], Atom) and self._is_unfolded(atom.relation):
            # One level must be unfolded whatever it costs, or this would be a call to itself.
            return self._union(self._unfold(start, atom, frozenset(call.outputs)), call.outputs)
        return self._union(self._body(start, call.body, frozenset(call.outputs)), call.outputs)

    def is_seldom(self, call: Call) -> bool:
        """Whether it is large and may never be reached, so that it is better compiled when it is."""
        atom = call.body[0]
        is_one = len(call.body) == 1 and isinstance(atom, Atom) and self._is_unfolded(atom.relation)
        return is_one and isinstance(atom, Atom) and (atom.relation in self._program.rare or self._is_shared(atom))

    def _union(self, selects: Sequence[_Select], outputs: Sequence[Term]) -> Query:
        def columns(select: _Select) -> str:
            return ", ".join(self._term(select, term).sql for term in outputs) or "0"

        nothing = f"SELECT {', '.join('0' * max(len(outputs), 1))} WHERE 0"
        sql = " UNION ALL ".join(select.sql(columns(select)) for select in selects) or nothing
        # Some were made for branches that were then dropped.
        calls = {number: self.calls[number] for number in sorted(self._called) if str(number) in sql}
        return Query(sql, tuple(self._constants), tuple(self._tabled), calls, frozenset(self._indexes))

    def _body(self, start: _Select, body: Body, wanted: frozenset[Var]) -> list[_Select]:
        ordered, later = self._planned(body, frozenset(start.bindings))
        selects = [start]
        for n, literal in enumerate(ordered):
            if any(len(select.tables) > _MOST_TABLES for select in selects):
                return [each for select in selects for each in self._lateral_call(select, ordered[n:], wanted)]
            needed = wanted | later[n]
            grown = [each for select in selects for each in self._literal(select, literal, needed)]
            copied = (len(grown) - len(selects)) * len(selects[0].sql("")) if len(grown) > len(selects) else 0
            if len(grown) > max(_MOST_BRANCHES, len(selects)) or copied > _MOST_COPIED:
                grown = [each for select in selects for each in self._lateral_call(select, (literal,), needed)]
            selects = grown
        return selects

    def _planned(self, body: Body, bound: frozenset[Var]) -> _Planned:
        # A body is slow to hash, so it is filed by its identity, and kept so that no other takes that.
        if (key := (id(body), bound)) not in self._plans:
            ordered = self._program.ordered(body, bound)
            self._plans[key] = body, (ordered, [body_variables(ordered[n + 1 :]) for n in range(len(ordered))])
        return self._plans[key][1]

    def _literal(self, select: _Select, literal: Literal, needed: frozenset[Var]) -> list[_Select]:
        match literal:
            case Atom():
                return self._atom(select, literal, needed)
            case Not():
                return [select.where(f"NOT ({self._test(select, literal.atom)})")]
            case Compare():
                return self._compare(select, literal)
            case Calculate():
                return self._once(select, literal.result, self._calculate(select, literal))
            case Aggregate():
                return self._once(select, literal.result, self._aggregate(select, literal))

    def _atom(self, select: _Select, atom: Atom, needed: frozenset[Var]) -> list[_Select]:
        if not needed.isdisjoint(atom.variables.difference(select.bindings)) or self._is_setting(atom):
            found = self._generate(select, atom, needed)
        elif self._proof(select, atom) in select.proven:
            return [select]
        else:
            found = [select.where(f"({self._test(select, atom)})")]
        return [each.proving(self._proof(each, atom)) for each in found]

    def _proof(self, select: _Select, atom: Atom) -> _Proof | None:
        bindings, proof, free = select.bindings, list[str | None]((atom.relation,)), 0
        for arg in atom.args:
            value = bindings.get(arg) if isinstance(arg, Var) else self._constant(arg.value)
            proof.append(value.sql if value else None)
            free += value is None
        return None if free > 1 and free > len(atom.variables.difference(bindings)) else tuple(proof)

    def _test(self, select: _Select, atom: Atom) -> str:
        if self._is_unfolded(atom.relation):
            # SQLite leaves correlated subqueries until last, so only as one does a call wait for the tests before it.
            if self._is_shared(atom):
                inner, canonical, _ = self._canonical(select, atom)
                return f"(SELECT {self._call(inner, (canonical,), (), None)})"
            if atom.relation in self._program.rare:
                return f"(SELECT {self._call(select, (atom,), (), None)})"
            if select.depth >= _MOST_DEPTH and self._is_deep(atom.relation):
                return self._call(select, (atom,), (), None)
            branches = self._unfold(select.inner(), atom, frozenset())
        else:
            branches = self._generate(select.inner(), atom, frozenset())
        return " OR ".join(branch.test() for branch in branches) or "0"

    def _generate(self, select: _Select, atom: Atom, needed: frozenset[Var]) -> list[_Select]:
        relation, source = atom.relation, self._program.sources.get(atom.relation)
        if isinstance(source, Setting):
            return self._match(select, atom.args, [Expression(f":{relation}", natural=True)])
        if self._program.is_empty(relation):
            return []
        alias, bound = f"t{next(self._aliases)}", bound_positions(atom, select.bindings)
        if isinstance(source, Computed):
            return self._computed(select, atom, alias)
        if isinstance(source, Stored):
            joined = select.join(f"{source.table} {alias} INDEXED BY {source.best_index(bound)[0].name}")
            found = self._match(joined, atom.args, self._columns(alias, atom))
            counts = f"`{source.condition.format(row=alias)}`"
            return [each.where(counts) for each in found] if source.condition else found
        if isinstance(source, Given) or relation in self._program.tabled:
            scanned_once = not select.tables and not select.depth and atom.variables.isdisjoint(select.bindings)
            if bound != frozenset(range(len(bound))) and not scanned_once:
                self._indexes.add((relation, tuple(sorted(bound))))
            return self._match(select.join(f"{self._table(relation)} {alias}"), atom.args, self._columns(alias, atom))
        rules = self._program.rules[relation]
        if 2 < len(rules) <= _MOST_INLINE_FACTS and not any(rule.body for rule in rules):
            return self._facts(select, atom, rules, alias)
        return self._shared(select, atom, alias) if self._is_shared(atom) else self._unfold(select, atom, needed)

    def _is_shared(self, atom: Atom) -> bool:
        is_rare = atom.relation in self._program.rare and bool(atom.inputs)
        return is_rare or self._weight(atom.relation) > _MOST_UNFOLDED

    def _weight(self, relation: str) -> int:
        if relation not in self._weights:
            used = [atom for rule in self._program.rules[relation] for atom, _ in atoms(rule.body)]
            self._weights[relation] = sum(
                self._weight(each.relation)
                if self._is_unfolded(each.relation)
                and each.relation not in self._program.rare
                and not self._is_shared(each)
                else 1
                for each in used
            )
        return self._weights[relation]

    def _canonical(self, select: _Select, atom: Atom) -> tuple[_Select, Atom, list[int]]:
        """The atom with a variable named for each position, so that all its uses share a call; and which are free."""
        bound = bound_positions(atom, select.bindings)
        names = [Var(f"A{atom.args.index(arg) if n not in bound else n:02}") for n, arg in enumerate(atom.args)]
        values = {names[n]: Expression(self._term(select, atom.args[n]).sql) for n in bound}
        free = [n for n, arg in enumerate(atom.args) if n not in bound and atom.args.index(arg) == n]
        return _Select(values), replace(atom, args=tuple(names)), free

    def _shared(self, select: _Select, atom: Atom, alias: str) -> list[_Select]:
        inner, canonical, free = self._canonical(select, atom)
        call = self._call(inner, (canonical,), in_order(variables_in(canonical.args[n] for n in free)), None)
        if not free:
            return [select.where(call)]
        columns = [Expression(f"json_extract({alias}.value, '$[{m}]')", n in atom.numbers) for m, n in enumerate(free)]
        return self._match(select.join(f"json_each({call}) {alias}"), [atom.args[n] for n in free], columns)

    def _computed(self, select: _Select, atom: Atom, alias: str) -> list[_Select]:
        inputs = ", ".join(self._term(select, atom.args[n]).sql for n in atom.inputs)
        outputs = [n for n in range(len(atom.args)) if n not in atom.inputs]
        columns = [
            Expression(f"json_extract({alias}.value, '$[{m}]')", n in atom.numbers) for m, n in enumerate(outputs)
        ]
        joined = select.join(f"json_each(omnia_computed('{atom.relation}', {inputs})) {alias}")
        return self._match(joined, [atom.args[n] for n in outputs], columns)

    def _facts(self, select: _Select, atom: Atom, facts: list[Rule], alias: str) -> list[_Select]:
        rows = [[self._term(select, arg) for arg in fact.head.args] for fact in facts]
        values = ", ".join(f"({', '.join(each.sql for each in row)})" for row in rows)
        columns = [
            Expression(f"{alias}.column{n + 1}", all(row[n].natural for row in rows)) for n in range(len(atom.args))
        ]
        return self._match(select.join(f"(VALUES {values}) {alias}"), atom.args, columns)

    def _unfold(self, select: _Select, atom: Atom, needed: frozenset[Var]) -> list[_Select]:
        bound = sorted(bound_positions(atom, select.bindings))
        repeats = len(atom.args) - len(bound) > len(atom.variables.difference(select.bindings))
        outputs = [
            n
            for n, arg in enumerate(atom.args)
            if n not in bound and (arg in needed or (repeats and atom.args.count(arg) > 1))
        ]
        inputs = [self._term(select, atom.args[n]) for n in bound]
        found = []
        for rule in self._program.rules[atom.relation]:
            head = rule.head.args
            for entered in self._match(select.binding({}), [head[n] for n in bound], inputs):
                for solved in self._body(entered, rule.body, variables_in(head[n] for n in outputs)):
                    results = [self._term(solved, head[n]) for n in outputs]
                    found += self._match(solved.binding(select.bindings), [atom.args[n] for n in outputs], results)
        return found

    def _match(self, select: _Select, terms: Iterable[Term], values: Iterable[Expression]) -> list[_Select]:
        """Bind each free term to its value and compare each other one. No select is left if two constants differ."""
        bindings, conditions = select.bindings.copy(), select.conditions
        for term, value in zip(terms, values, strict=False):
            known = bindings.setdefault(term, value) if isinstance(term, Var) else self._constant(term.value)
            if known.sql != value.sql:
                if known.is_constant and value.is_constant:
                    return []
                conditions += (f"{value.sql} = {known.sql}",)
        return [_Select(bindings, select.tables, conditions, select.proven, select.depth)]

    def _compare(self, select: _Select, literal: Compare) -> list[_Select]:
        if literal.operator == "=":
            left_is_free = isinstance(literal.left, Var) and literal.left not in select.bindings
            free, known = (literal.left, literal.right) if left_is_free else (literal.right, literal.left)
            return self._match(select, [free], [self._term(select, known)])
        left, right = self._term(select, literal.left), self._term(select, literal.right)
        if literal.operator == "!=" and left.is_constant and right.is_constant:
            return [select] * (left.sql != right.sql)
        native = f"{left.sql} {literal.operator} {right.sql}"
        if literal.operator == "!=" or (left.natural and right.natural):
            return [select.where(native)]
        general = f"omnia_compare('{literal.operator}', {left.sql}, {right.sql})"
        return [select.where(f"CASE WHEN {left.sql} >= 0 AND {right.sql} >= 0 THEN {native} ELSE {general} END")]

    def _calculate(self, select: _Select, literal: Calculate) -> Expression:
        left, sign, right = (
            self._term(select, literal.left).sql,
            literal.operator,
            self._term(select, literal.right).sql,
        )
        general = f"omnia_calculate('{sign}', {left}, {right})"
        if sign == "/":
            return Expression(general)
        # Small natural numbers are their own codes, and cannot overflow.
        is_easy = f"({left} | {right}) BETWEEN 0 AND {2**31} AND {left} {sign} {right} >= 0"
        return Expression(f"CASE WHEN {is_easy} THEN {left} {sign} {right} ELSE {general} END")

    def _aggregate(self, select: _Select, aggregate: Aggregate) -> Expression:
        target = aggregate.target
        inside = select.inner().binding({var: select.bindings[var] for var in aggregate.group})
        if target is not None and aggregate.function != "sum":
            extreme = self._extreme(inside, aggregate, target) if select.depth < _MOST_DEPTH else None
            if extreme is not None:
                return Expression(extreme, natural=True)
            return Expression(self._call(inside, aggregate.body, (target,), aggregate.function))
        others = in_order(body_variables(aggregate.body) - aggregate.group - {target})
        outputs = others if target is None else (target, *others)
        return Expression(self._call(inside, aggregate.body, outputs, aggregate.function), natural=target is None)

    def _extreme(self, inside: _Select, aggregate: Aggregate, target: Var) -> str | None:
        """The least or greatest of natural numbers: the first row in index order, so "the latest" is one seek."""
        branches = [(each.bindings[target], each) for each in self._body(inside, aggregate.body, frozenset({target}))]
        greatest = aggregate.function == "max"
        if not branches or not all(value.natural for value, _ in branches):
            return None
        if all(value.is_constant for value, _ in branches):
            branches.sort(key=lambda branch: int(branch[0].sql), reverse=greatest)
            return f"CASE {' '.join(f'WHEN {each.test()} THEN {value.sql}' for value, each in branches)} END"
        firsts = [
            f"({each.sql(value.sql)} ORDER BY 1{' DESC' if greatest else ''} LIMIT 1)" for value, each in branches
        ]
        if len(firsts) == 1:
            return firsts[0]
        return f"nullif(max({', '.join(f'ifnull({first}, -1)' for first in firsts)}), -1)" if greatest else None

    def _once(self, select: _Select, term: Term, value: Expression) -> list[_Select]:
        """Bind a costly value that may be NULL. `json_each` works it out once, and gives no row for NULL."""
        if isinstance(term, Const) or term in select.bindings:
            return [select.where(f"{value.sql} = {self._term(select, term).sql}")]
        alias = f"t{next(self._aliases)}"
        return self._match(
            select.join(f"json_each({value.sql}) {alias}"), [term], [Expression(f"{alias}.value", value.natural)]
        )

    def _lateral_call(self, select: _Select, body: Body, needed: frozenset[Var]) -> list[_Select]:
        outputs = in_order((body_variables(body) & needed) - select.bindings.keys())
        call = self._call(select, body, outputs, None)
        if not outputs:
            return [select.where(call)]
        alias = f"t{next(self._aliases)}"
        columns = [Expression(f"json_extract({alias}.value, '$[{n}]')") for n in range(len(outputs))]
        return self._match(select.join(f"json_each({call}) {alias}"), outputs, columns)

    def _call(self, select: _Select, body: Body, outputs: tuple[Var, ...], function: str | None) -> str:
        inputs = in_order(body_variables(body) & select.bindings.keys())
        call = Call(body, inputs, frozenset(var for var in inputs if select.bindings[var].natural), outputs, function)
        if (number := self._numbers.get(call)) is None:
            said = call._replace(naturals=frozenset()), in_order(call.naturals), self._digests_in(body)
            number = self._numbers[call] = int(cache.digest(said)[:15], 16)
            self.calls[number] = call
        self._called.add(number)
        return f"omnia_call({', '.join([str(number), *(select.bindings[var].sql for var in inputs)])})"

    def _term(self, select: _Select, term: Term) -> Expression:
        return select.bindings[term] if isinstance(term, Var) else self._constant(term.value)

    def _constant(self, value: Value) -> Expression:
        if isinstance(value, int) and value >= 0:
            return Expression(str(value), natural=True, is_constant=True)
        if (known := self._constants.get(value)) is None:
            known = self._constants[value] = Expression(f"{{{len(self._constants)}}}", is_constant=True)
        return known

    def _table(self, relation: str) -> str:
        return f"{{tables[{self._tabled.setdefault(relation, len(self._tabled))}]}}"

    def _columns(self, alias: str, atom: Atom) -> Sequence[Expression]:
        source = self._program.sources.get(atom.relation)
        names = source.columns if isinstance(source, Stored) else scratch_columns(len(atom.args))
        naturals = source.naturals if isinstance(source, Stored | Given) else atom.numbers
        return _columns(alias, names, naturals)

    def _is_setting(self, atom: Atom) -> bool:
        return isinstance(self._program.sources.get(atom.relation), Setting)

    def _is_unfolded(self, relation: str) -> bool:
        return relation in self._program.rules and relation not in self._program.tabled

    def _is_deep(self, relation: str) -> bool:
        """Whether unfolding it takes more than one plain subquery for each rule."""
        return any(
            isinstance(literal, Not | Aggregate)
            or (
                isinstance(literal, Atom)
                and self._is_unfolded(literal.relation)
                and literal.relation not in self._program.rare
            )
            for rule in self._program.rules[relation]
            for literal in rule.body
        )
