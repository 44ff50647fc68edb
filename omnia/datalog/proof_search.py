"""One step of a proof at a time: the rule that gives a row, or where each rule that might have given it stops.

Nothing is stored. Each step is a small query to an engine, a *probe*, whose known values are given as one row.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from omnia.datalog import analysis
from omnia.datalog.program import Program
from omnia.datalog.sources import Codec, Given, Row, in_rank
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
from omnia.deadline import check, watched
from omnia.errors import Location
from omnia.values import Value, sort_key

Values = tuple[Value, ...]
Bindings = dict[Var, Value]
# From a program, the relations wanted and the rows given, to the rows of each.
Solve = Callable[[Program, tuple[str, ...], Mapping[str, Collection[Row]]], list[list[Row]]]
_Probe = tuple[Body, tuple[Var, ...]]
_KNOWN = "the known"
_MOST_KEPT = 1000


@dataclass(frozen=True)
class Attempt:
    """A rule, tried with some values: the conditions that are met and, unless it gives a row, the next one."""

    rule: Rule
    bindings: Bindings
    met: Body
    failed: Literal | None = None

    @property
    def head(self) -> Atom:
        return _filled_atom(self.rule.head, self.bindings)

    def premise(self, relation: str) -> tuple[Value | None, ...] | None:
        """The arguments of the last condition on a relation that is met. None stands for `_`."""
        found = [each for each in self.met if isinstance(each, Atom) and each.relation == relation]
        return pattern_of(found[-1]) if found else None


def atom_of(relation: str, pattern: Sequence[Value | None]) -> Atom:
    return Atom(relation, tuple(Var(f"_#{n}") if value is None else Const(value) for n, value in enumerate(pattern)))


def pattern_of(atom: Atom) -> tuple[Value | None, ...]:
    return tuple(arg.value if isinstance(arg, Const) else None for arg in atom.args)


def filled(literal: Literal, bindings: Bindings) -> Literal:
    """A literal with values in place of its variables. A calculation keeps its result's name."""
    match literal:
        case Atom():
            return _filled_atom(literal, bindings)
        case Not():
            return Not(_filled_atom(literal.atom, bindings))
        case Compare() | Calculate():
            return replace(literal, left=_filled(literal.left, bindings), right=_filled(literal.right, bindings))
        case Aggregate():
            shared = {var: bindings[var] for var in literal.group if var in bindings}
            body = tuple(filled(each, shared) for each in literal.body)
            return replace(
                literal, result=_filled(literal.result, bindings), body=body, group=literal.group.difference(shared)
            )


def _filled(term: Term, bindings: Bindings) -> Term:
    return Const(bindings[term]) if isinstance(term, Var) and term in bindings else term


def _filled_atom(atom: Atom, bindings: Bindings) -> Atom:
    return replace(atom, args=tuple(_filled(arg, bindings) for arg in atom.args))


def _matched(terms: Sequence[Term], pattern: Sequence[Value | None]) -> Bindings | None:
    bindings: Bindings = {}
    for term, value in zip(terms, pattern, strict=True):
        if value is not None and value != (term.value if isinstance(term, Const) else bindings.setdefault(term, value)):
            return None
    return bindings


def _named(body: Body) -> tuple[Var, ...]:
    return in_order(var for var in body_variables(body) if not var.is_wildcard)


class _Probes:
    """What every proof over one program shares. A probe is kept by its shape, so that it is compiled once."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._made: dict[object, Program] = {}
        self.recursive = program.recursive

    def program(self, probes: tuple[_Probe, ...], known: tuple[Var, ...], where: Location) -> Program:
        if (made := self._made.get((probes, known))) is None:
            if len(self._made) > _MOST_KEPT:
                self._made.clear()
            whole = self._program
            added = [
                Rule(Atom(f"probe {n}", shown), (Atom(_KNOWN, known), *body), where)
                for n, (body, shown) in enumerate(probes)
            ]
            used = [atom.relation for rule in added for atom, _ in atoms(rule.body)]
            needed = [relation for group in analysis.components(whole.uses, used) for relation in group]
            made = self._made[probes, known] = Program(
                [*(rule for relation in needed for rule in whole.rules.get(relation, ())), *added],
                {**whole.sources, _KNOWN: Given(len(known))},
                whole.tabled | {rule.head.relation for rule in added},
                whole.rare,
            )
        return made


class Search:
    """Where there is a choice it takes the least values, so both engines give the same proof.

    `unpack` adds the values that follow from those of a rule's head, or gives None if the rule cannot have that head.
    """

    def __init__(
        self,
        program: Program,
        codec: Codec,
        solve: Solve,
        unpack: Callable[[Rule, Bindings], Bindings | None] = lambda _rule, known: known,
    ) -> None:
        self.program = program
        self._unpack = unpack
        self._codec = codec
        self._solve = solve
        self._probes = program.derive(_Probes)
        # For each recursive relation, its rows with the rule and values that first give each, shallowest first.
        self._founded: dict[str, dict[Row, tuple[Rule, tuple[Var, ...], Row]]] = {}

    def rows(self, relation: str, *pattern: Value | None) -> list[Values]:
        """The rows that fit a pattern, in which None is any value."""
        columns = tuple(Var(f"C{n:03}") for n in range(len(pattern)))
        known = {var: value for var, value in zip(columns, pattern, strict=True) if value is not None}
        return [
            tuple(found[var] for var in columns) for found in watched(self.solutions((Atom(relation, columns),), known))
        ]

    def solutions(self, body: Body, known: Bindings, where: Location | None = None) -> list[Bindings]:
        shown = _named(body)
        (rows,) = self._ask([(body, shown)], known, where)
        return [known | self._bound(shown, row) for row in self._sorted(rows)]

    def derive(self, relation: str, *pattern: Value | None) -> Attempt | None:
        """How some row that fits a pattern is derived. Following its conditions down never leads back to it."""
        if relation in self._probes.recursive:
            return self._well_founded(relation, pattern)
        for rule in self.program.rules.get(relation, ()):
            if (known := _matched(rule.head.args, pattern)) is not None:
                for found in self.solutions(rule.body, known, rule.where) if rule.body else [known]:
                    return Attempt(rule, found, tuple(filled(each, found) for each in rule.body))
        return None

    def rules_for(self, relation: str, *pattern: Value | None) -> list[Rule]:
        """Those that could give a row that fits the pattern or, with none, all of them."""
        rules = self.program.rules.get(relation, ())
        return [rule for rule in rules if not pattern or _matched(rule.head.args, pattern) is not None]

    def failures(self, atom: Atom) -> Iterator[Iterator[Attempt]]:
        """For each rule that might give an atom that no row fits, the tries that get furthest."""
        pattern = pattern_of(atom)
        for rule in self.rules_for(atom.relation, *pattern):
            head, known = rule.head.args, self._unpack(rule, _matched(rule.head.args, pattern) or {})
            repeats = tuple(
                Compare("=", head[atom.args.index(arg)], head[n])
                for n, arg in enumerate(atom.args)
                if isinstance(arg, Var) and atom.args.index(arg) < n
            )
            if rule.body and known is not None:
                yield self._furthest(rule, self.program.ordered(rule.body + repeats, frozenset(known)), known)

    def _furthest(self, rule: Rule, body: Body, known: Bindings) -> Iterator[Attempt]:
        starts = [(body[:n], _named(body[:n])) for n in range(1, len(body))]
        reached = [[()], *(self._ask(starts, known, rule.where) if starts else ())]
        n = max(n for n, rows in enumerate(reached) if rows)
        seen = set()
        for row in self._sorted(reached[n]):
            found = known | self._bound(_named(body[:n]), row)
            if (failed := filled(body[n], found)) not in seen:
                seen.add(failed)
                yield Attempt(rule, found, tuple(filled(each, found) for each in body[:n]), failed)

    def _well_founded(self, relation: str, pattern: Sequence[Value | None]) -> Attempt | None:
        if relation not in self._founded:
            self._found(self._probes.recursive[relation])
        founded = self._founded[relation]
        codes = {n: self._codec.code(value) for n, value in enumerate(pattern) if value is not None}
        fitting = (row for row in founded if all(row[n] == code for n, code in codes.items()))
        row = tuple(codes.values()) if len(codes) == len(pattern) else next(fitting, None)
        if row is None or row not in founded:
            return None
        rule, shown, values = founded[row]
        found = self._bound(shown, values)
        return Attempt(rule, found, tuple(filled(each, found) for each in rule.body))

    def _found(self, group: tuple[str, ...]) -> None:
        """Take every use of a group's rules, and keep for each row the first whose conditions were kept before it."""
        self._founded.update({relation: {} for relation in group})
        rules = [rule for relation in group for rule in self.program.rules[relation]]
        uses: list[tuple[Rule, tuple[Var, ...], Row]] = []
        lacking: list[int] = []
        waiting: dict[tuple[str, Row], list[int]] = {}
        for rule in rules:
            inner = [each for each in rule.body if isinstance(each, Atom) and each.relation in group]
            shown = in_order({*_named(rule.body), *variables_in(arg for atom in inner for arg in atom.args)})
            rows = self._ask([(rule.body, shown)], {}, rule.where)[0] if rule.body else [()]
            for row in self._sorted(rows):
                for atom in inner:
                    waiting.setdefault(self._ground(atom, shown, row), []).append(len(uses))
                uses.append((rule, shown, row))
                lacking.append(len(inner))
        ready = deque(n for n, count in enumerate(lacking) if not count)
        while ready:
            check()
            rule, shown, row = use = uses[ready.popleft()]
            relation, head = self._ground(rule.head, shown, row)
            if head not in self._founded[relation]:
                self._founded[relation][head] = use
                for n in waiting.pop((relation, head), ()):
                    lacking[n] -= 1
                    if not lacking[n]:
                        ready.append(n)

    def _ground(self, atom: Atom, shown: tuple[Var, ...], row: Row) -> tuple[str, Row]:
        code = self._codec.code
        return atom.relation, tuple(code(a.value) if isinstance(a, Const) else row[shown.index(a)] for a in atom.args)

    def _ask(self, probes: Sequence[_Probe], known: Bindings, where: Location | None) -> list[list[Row]]:
        names = in_order(known)
        program = self._probes.program(tuple(probes), names, where or Location("goal", 1))
        given = {_KNOWN: [tuple(self._codec.code(known[var]) for var in names)]}
        return self._solve(program, tuple(f"probe {n}" for n in range(len(probes))), given)

    def _bound(self, shown: tuple[Var, ...], row: Row) -> Bindings:
        return dict(zip(shown, map(self._codec.value, row), strict=True))

    def _sorted(self, rows: Collection[Row]) -> Iterable[Row]:
        codes = sorted(
            {code for row in watched(rows) for code in row}, key=lambda code: sort_key(self._codec.value(code))
        )
        return in_rank(rows, codes)
