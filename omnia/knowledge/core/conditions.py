"""Turn the claims in a user's rules into plain Datalog.

Each condition that has a claim in it becomes one atom, of a relation made for it. So a rule keeps its conditions one
for one, and a proof can be told in its author's terms.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from omnia.datalog import analysis, declarations
from omnia.datalog.declarations import Declaration
from omnia.datalog.program import is_own, own
from omnia.datalog.syntax import (
    BRACKETS,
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
    in_order,
    variables,
    variables_in,
)
from omnia.errors import Location, OmniaError
from omnia.graph.vocabulary import NIL, O
from omnia.knowledge.core import patterns, rulebook
from omnia.knowledge.core.patterns import Pattern
from omnia.values import NAMESPACE, Name, Truth, from_json

# The relation of a condition that only gives a claim to a variable, as in a head.
IS = "="
_MADE = "condition "


class Condition(NamedTuple):
    """As its author wrote it. `variables` are the arguments of the atom that stands for it."""

    relation: str
    args: tuple[Term | Pattern, ...]
    variables: tuple[Var, ...]

    def text(self, term: Callable[[Term], str]) -> str:
        args = [each.text(term) if isinstance(each, Pattern) else term(each) for each in self.args]
        return " = ".join(args) if self.relation == IS else f"{self.relation.removeprefix(own(''))}({', '.join(args)})"


class Expansion:
    """Called with a user's rules, it gives them without brackets, and then the rules of their conditions."""

    def __init__(self) -> None:
        self.conditions: dict[str, Condition] = {}
        # The flags of rules/base/claims.dl that the rules need.
        self.flags: set[str] = set()
        self._made: list[Rule] = []
        self._serial = itertools.count()
        self._declared = rulebook.declared(*rulebook.CORE)
        self._where = Location("", 0)
        # For each variable of the rule in hand that a condition must be told, what to say if nothing binds it.
        self._remedies: dict[Var, str] = {}

    def __call__(self, rules: list[Rule]) -> list[Rule]:
        expanded = []
        for rule in rules:
            for atom in (rule.head, *(atom for atom, _ in atoms(rule.body))):
                if self._takes_a_claim(atom) and _is_no_claim(atom.args[-1]):
                    problem = f"the last argument of {atom.relation} is a claim. Write one in brackets, or a Variable."
                    raise OmniaError("invalid", problem, Location(rule.where.file, atom.line))
            if any(atom.relation in BRACKETS or self._takes_a_claim(atom) for atom, _ in atoms(rule.body)):
                self._where, self._remedies = rule.where, {}
                rule = Rule(rule.head, self._body(rule.body, frozenset()), rule.where)
                analysis.check_variables(rule, self._remedies)
            expanded.append(rule)
        return [*expanded, *(declarations.as_declared(each, self._declared) for each in self._made)]

    def _takes_a_claim(self, atom: Atom) -> bool:
        return atom.relation in self._declared and self._declared[atom.relation].args[-1:] == ("Claim",)

    def _parts(self, atom: Atom) -> Declaration | None:
        return self._declared.get(f"{atom.relation.removeprefix('o:')}_parts")

    def _is_open_ended(self, atom: Atom) -> bool:
        """It also holds of claims that no record states, so it must be told the chain."""
        parts = self._parts(atom)
        return parts is not None and parts.args.index("Chain") in parts.inputs

    def _body(self, body: Body, outside: frozenset[Var]) -> Body:
        found = patterns.within(body, self._where.file, aggregates=False)
        literals = [each for each in body if not _is_bracket(each)]
        known, ranging = self._modes(literals, found, outside)
        done: list[Literal] = []
        for n, literal in enumerate(literals):
            if isinstance(literal, Aggregate):
                done.append(replace(literal, body=self._body(literal.body, literal.group)))
            elif isinstance(literal, Not):
                done.append(Not(self._condition(literal.atom, found, ranges=False)))
            elif isinstance(literal, Atom):
                done.append(self._condition(literal, found, ranges=n in ranging))
            else:
                done.append(literal)
        in_atoms = {arg for atom, _ in atoms(tuple(literals)) for arg in atom.args}
        done += (self._is(whole, found[whole], known) for whole in found if whole not in in_atoms)
        return tuple(done)

    def _modes(
        self, literals: Sequence[Literal], found: dict[Var, Pattern], outside: frozenset[Var]
    ) -> tuple[set[Var], set[int]]:
        """The variables that get a value without a claim being taken apart, and the conditions that range over claims.

        A variable for a whole claim ranges only if nothing else binds it, and then in the first condition that can.
        """
        known, positive = set(outside), [(n, each) for n, each in enumerate(literals) if isinstance(each, Atom)]
        for _, atom in positive:
            for arg in atom.args[: -1 if self._takes_a_claim(atom) and atom.args[-1] not in found else None]:
                known |= variables_in(found[arg].terms if isinstance(arg, Var) and arg in found else [arg])
        ranging = set()
        for n, atom in sorted(positive, key=lambda each: self._is_open_ended(each[1])):
            _spread(known, literals, found)
            can_range = self._takes_a_claim(atom) and not self._declared[atom.relation].inputs
            if can_range and isinstance(whole := atom.args[-1], Var) and whole not in known and whole not in found:
                ranging.add(n)
                known.add(whole)
        _spread(known, literals, found)
        return known, ranging

    def _condition(self, atom: Atom, found: dict[Var, Pattern], *, ranges: bool) -> Atom:
        args = tuple(found.get(each, each) if isinstance(each, Var) else each for each in atom.args)
        if not self._takes_a_claim(atom) and args == atom.args:
            return atom
        body: list[Literal] = []
        needs: set[Var] = set()
        *others, claim = args
        for whole, pattern in zip(atom.args, others if self._takes_a_claim(atom) else args, strict=False):
            body += self._taken_apart(whole, pattern) if isinstance(pattern, Pattern) else ()
        if not self._takes_a_claim(atom):
            body.insert(0, atom)
        elif isinstance(claim, Pattern):
            body += self._spelt_out(atom, claim, needs)
        else:
            body += self._whole(atom, claim, needs, ranges=ranges)
        what = (
            "a date"
            if needs and isinstance(claim, Pattern) and not self._declared[atom.relation].inputs
            else "its claim"
        )
        self._remedies |= dict.fromkeys(needs, f"{atom.relation} must be told {what}, so bind it by another condition.")
        if any(each.is_wildcard for each in needs):
            problem = f"{atom.relation} must be told {what}, so _ cannot stand there. Bind it by another condition."
            raise OmniaError("invalid", problem, Location(self._where.file, atom.line))
        return self._made_for(atom.relation, args, body, needs, atom.line)

    def _made_for(
        self, relation: str, args: tuple[Term | Pattern, ...], body: list[Literal], needs: Iterable[Var], line: int
    ) -> Atom:
        terms = (term for each in args for term in (each.terms if isinstance(each, Pattern) else [each]))
        shown = in_order(variables_in(terms))
        name = f"{_MADE}{next(self._serial)}"
        # One on a relation of the world's is tabled like that, as it may be part of a recursion.
        name = own(name) if is_own(relation) else name
        atom = Atom(name, shown, line, tuple(sorted(map(shown.index, needs))))
        self.conditions[name] = Condition(relation, args, shown)
        self._made.append(Rule(atom, tuple(body), Location(self._where.file, line)))
        return atom

    def _is(self, whole: Var, pattern: Pattern, known: set[Var]) -> Atom:
        """A claim in a head or a comparison. It is made if its parts are known, and otherwise taken apart."""
        parts = variables_in(pattern.terms)
        if whole in known and not parts <= known:
            return self._made_for(IS, (whole, pattern), self._taken_apart(whole, pattern), [whole], pattern.where.line)
        body: list[Literal] = []
        chain = self._chain(pattern, body)
        body += [*self._arity(pattern), Atom("claim_of", (chain, *_key(pattern), whole))]
        return self._made_for(IS, (whole, pattern), body, parts, pattern.where.line)

    def _whole(self, atom: Atom, claim: Term, needs: set[Var], *, ranges: bool) -> list[Literal]:
        self.flags |= {"has_dates", "makes_chains"} if self._is_open_ended(atom) else set()
        is_any = isinstance(claim, Var) and claim.is_wildcard and not self._declared[atom.relation].inputs
        if ranges or is_any:
            return [atom]
        needs |= variables_in([claim])
        agent, body = self._agent(atom)
        if self._declared[atom.relation].inputs:
            return [atom]
        if (parts := self._parts(atom)) is None or not self._is_open_ended(atom):
            other = self._fresh()
            return [*body, Atom("alike", (agent, claim, other)), replace(atom, args=(*atom.args[:-1], other))]
        whole, chain, *key = (self._fresh() for _ in range(6))
        body += [Atom("parts_of", (claim, whole, *key)), Atom("her_chain", (agent, whole, chain))]
        return [*body, Atom(parts.name, (*atom.args[:-1], chain, *key))]

    def _spelt_out(self, atom: Atom, pattern: Pattern, needs: set[Var]) -> list[Literal]:
        (agent, body), parts, others = self._agent(atom), self._parts(atom), atom.args[:-1]
        if self._declared[atom.relation].inputs:
            needs |= variables_in(pattern.terms)
        if parts is not None and self._is_open_ended(atom):
            needs |= variables_in([pattern.at])
            self.flags |= {"has_dates"} if pattern.at is not None else set()
            body += (Atom("figure", (each,)) for each in pattern.believers)
            chain = self._chain(pattern, body)
            if pattern.believers:
                self.flags.add("makes_chains")
                body.append(Atom("her_chain", (agent, chain, chain := self._fresh())))
            return [*body, Atom(parts.name, (*others, chain, *_key(pattern))), *self._arity(pattern)]
        chain, cells = self._cells(pattern)
        if parts is not None and not pattern.believers:
            return [Atom(parts.name, (*others, chain, *_key(pattern))), *cells, *self._arity(pattern)]
        claim = self._fresh()
        stated = Atom("stated", (agent, claim, chain, *_key(pattern)))
        return [replace(atom, args=(*others, claim)), stated, *cells, *self._arity(pattern)]

    def _agent(self, atom: Atom) -> tuple[Term, list[Literal]]:
        if self._declared[atom.relation].args[0] != "Agent":
            return Const(O.Narrator), []
        return atom.args[0], [Atom("agent", atom.args[:1])]

    def _chain(self, pattern: Pattern, body: list[Literal]) -> Term:
        """Make its chain, from believers and a date that are known."""
        chain: Term = pattern.at or Const(NIL)
        if isinstance(chain, Var):
            body.append(Atom("tick_of", (chain, chain := self._fresh())))
        for believer in reversed(pattern.believers):
            body.append(Atom("chain_of", (believer, chain, chain := self._fresh())))
        return chain

    def _cells(self, pattern: Pattern) -> tuple[Term, list[Literal]]:
        """A term for its chain, and the conditions that take that apart."""
        chain: Term = pattern.at or Const(NIL)
        cells: list[Literal] = [Atom("tick_of", (chain, self._fresh()))] if isinstance(chain, Var) else []
        for believer in reversed(pattern.believers):
            rest, chain = chain, self._fresh()
            cells.insert(0, Atom("cell_of", (chain, believer, rest)))
        return chain, cells

    def _taken_apart(self, whole: Term, pattern: Pattern) -> list[Literal]:
        chain, cells = self._cells(pattern)
        return [Atom("parts_of", (whole, chain, *_key(pattern))), *cells, *self._arity(pattern)]

    def _arity(self, pattern: Pattern) -> list[Literal]:
        """Where the predicate is a variable, the number of items says whether it takes an object."""
        if isinstance(pattern.predicate, Const):
            return []
        takes = Atom("triple", (pattern.predicate, Const(O.takes), what := self._fresh()))
        return [takes, Compare("=" if pattern.object is None else "!=", what, Const(O.Nothing))]

    def _fresh(self) -> Var:
        return Var(f"=#c{next(self._serial)}")


def _is_no_claim(term: Term) -> bool:
    """A constant is a claim only if it is the node of one."""
    value = term.value if isinstance(term, Const) else None
    return value is not None and not (isinstance(value, Name) and value.text.startswith(f"{NAMESPACE}claim:"))


def _is_bracket(literal: Literal) -> bool:
    return isinstance(literal, Atom) and literal.relation in BRACKETS


def _key(pattern: Pattern) -> tuple[Term, ...]:
    return pattern.subject, pattern.predicate, pattern.object or Const(Truth.TRUE), Const(from_json(pattern.affirms))


def _spread(known: set[Var], literals: Sequence[Literal], found: dict[Var, Pattern]) -> None:
    """Add what `=`, arithmetic and aggregates give from what is known."""
    count = -1
    while count != (count := len(known)):
        known.update(whole for whole, pattern in found.items() if variables_in(pattern.terms) <= known)
        for each in literals:
            if isinstance(each, Compare) and each.operator == "=":
                known |= variables(each) if len(variables(each) - known) < 2 - (each.left == each.right) else set()
            elif isinstance(each, Calculate | Aggregate):
                known |= variables_in([each.result])
