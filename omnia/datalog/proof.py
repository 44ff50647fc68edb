"""Whole proofs, as data: why a row is derived, or why none is."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import islice

from omnia.datalog.program import own
from omnia.datalog.proof_search import Attempt, Bindings, Search, atom_of, filled, pattern_of
from omnia.datalog.syntax import Aggregate, Atom, Calculate, Compare, Const, Literal, Not, Rule, Term, Var
from omnia.values import Name, to_json

MOST_DEPTH = 40
MOST_STEPS = 200
# How many tries at one rule, or rows under one aggregate, are shown.
MOST_ALIKE = 3


@dataclass
class Proof:
    """A condition with its values put in, and whether it is met.

    An atom that holds has the `rule` that gives it, and that rule's conditions as premises. One that fails has a
    premise for each try at a rule: the rule's head, over the conditions that are met and the one that is not.
    """

    literal: Literal
    holds: bool
    rule: Rule | None = None
    premises: list["Proof"] = field(default_factory=list)
    # The values of the rule that this is a condition of.
    bindings: Bindings = field(default_factory=dict)
    # It is explained earlier in the proof.
    repeated: bool = False
    # Some premises are left out.
    cut_short: bool = False


class Prover:
    """Grows one proof, within a depth and a number of steps. It does not look inside the relations in `leaves`."""

    def __init__(
        self, search: Search, leaves: Collection[str] = (), *, depth: int = MOST_DEPTH, steps: int = MOST_STEPS
    ) -> None:
        self._search = search
        self._leaves = leaves
        self._depth = depth
        self._steps_left = steps
        self._explained: set[Atom] = set()

    def prove(self, atom: Atom, holds: bool, depth: int = 0) -> Proof:
        """The proof of an atom that is known to hold, or known not to."""
        search, pattern = self._search, pattern_of(atom)
        if atom.relation in self._leaves or atom.relation not in search.program.rules:
            if holds and None in pattern:
                atom = atom_of(atom.relation, search.rows(atom.relation, *pattern)[0])
            return Proof(atom, holds)
        if atom in self._explained:
            return Proof(atom, holds, repeated=True)
        if self._is_spent(depth):
            return Proof(atom, holds, cut_short=True)
        if holds and (attempt := search.derive(atom.relation, *pattern)):
            if attempt.rule.body:
                self._explained.add(attempt.head)
            return self._tried(attempt.head, attempt, depth)
        proof = Proof(atom, False)
        for attempts in search.failures(atom):
            self._explained.add(atom)
            for n, attempt in enumerate(islice(attempts, MOST_ALIKE + 1)):
                if n == MOST_ALIKE or self._is_spent(depth):
                    proof.cut_short = True
                    break
                proof.premises.append(self._tried(attempt.head, attempt, depth + 1))
            if self._steps_left < 0:
                break
        return proof

    def _is_spent(self, depth: int) -> bool:
        self._steps_left -= 1
        return self._steps_left < 0 or depth >= self._depth

    def tried(self, attempt: Attempt) -> Proof:
        return self._tried(attempt.head, attempt, 0)

    def condition(self, literal: Literal, met: bool, bindings: Bindings) -> Proof:
        return self._condition(literal, met, bindings, 0)

    def _tried(self, head: Atom, attempt: Attempt, depth: int) -> Proof:
        conditions = [(literal, True) for literal in attempt.met]
        if attempt.failed is not None:
            conditions.append((attempt.failed, False))
        premises = [self._condition(literal, met, attempt.bindings, depth + 1) for literal, met in conditions]
        return Proof(head, attempt.failed is None, attempt.rule, premises)

    def _condition(self, literal: Literal, met: bool, bindings: Bindings, depth: int) -> Proof:
        if isinstance(literal, Atom):
            return self.prove(literal, met, depth)
        proof = Proof(literal, met, bindings=bindings)
        if isinstance(literal, Not):
            proof.premises.append(self.prove(literal.atom, not met, depth))
        elif isinstance(literal, Aggregate):
            self._gather(proof, literal, depth)
        return proof

    def _gather(self, proof: Proof, aggregate: Aggregate, depth: int) -> None:
        """An aggregate rests on the rows that it ranges over or, for the least or the greatest, on that one."""
        if self._is_spent(depth):
            proof.cut_short = True
            return
        # Each `_` tells rows apart here, so it needs a name.
        body = tuple(_spelt_out(each) if isinstance(each, Atom) else each for each in aggregate.body)
        rows = self._search.solutions(body, {})
        if proof.holds and aggregate.target and aggregate.function != "sum":
            rows = [row for row in rows if Const(row[aggregate.target]) == aggregate.result][:1]
        proof.cut_short = len(rows) > MOST_ALIKE
        for row in rows[:MOST_ALIKE]:
            shown = (filled(each, row) for each in body if not isinstance(each, Compare | Calculate))
            proof.premises += [self._condition(each, True, row, depth + 1) for each in shown]


def _spelt_out(atom: Atom) -> Atom:
    return Atom(
        atom.relation, tuple(Var(f"any{a.name}") if isinstance(a, Var) and a.is_wildcard else a for a in atom.args)
    )


def spelt(
    literal: Literal,
    name: Callable[[Name], str],
    bindings: Bindings | None = None,
    as_written: Callable[[Atom, Callable[[Term], str]], str | None] = lambda _atom, _term: None,
) -> str:
    """A condition as rules spell it. `bindings` gives a calculation's result, and `as_written` a made atom's text."""

    def term(each: Term) -> str:
        if isinstance(each, Var):
            return steps.get(each, "_" if "#" in each.name else each.name)
        return name(each.value) if isinstance(each.value, Name) else json.dumps(to_json(each.value), ensure_ascii=False)

    def text(each: Literal) -> str:
        match each:
            case Atom() if own_text := as_written(each, term):
                return own_text
            case Atom():
                relation = each.relation.removeprefix(own(""))
                return f"{relation}({', '.join(map(term, each.args))})" if each.args else relation
            case Not():
                return f"not {text(each.atom)}"
            case Compare() | Calculate():
                return f"{term(each.left)} {each.operator} {term(each.right)}"
            case Aggregate():
                written = [condition for condition in each.body if not is_step(condition, each.target)]
                target = f" {term(each.target)}" if each.target else ""
                return f"{term(each.result)} = {each.function}{target} : {{ {', '.join(map(text, written))} }}"

    def is_step(each: Literal, target: Var | None) -> bool:
        """Parsing flattened expressions into steps, which go back in where they are used."""
        if isinstance(each, Calculate):
            steps[each.result] = f"({text(each)})"
        elif target and isinstance(each, Compare) and each.left == target:
            steps[target] = term(each.right)
        else:
            return False
        return True

    steps: dict[Var, str] = {}
    if isinstance(literal, Calculate) and bindings and literal.result in bindings:
        return f"{text(literal)} = {term(Const(bindings[literal.result]))}"
    return text(literal)
