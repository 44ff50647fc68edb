"""The `when` of each scene and ending, as rules. Goals that differ only in their constants share one rule."""

import functools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from omnia import deadline
from omnia.datalog.parse import parse_goal
from omnia.datalog.program import Program, own
from omnia.datalog.sources import Row
from omnia.datalog.syntax import Atom, Body, Calculate, Compare, Const, Literal, Not, Rule, Term, Var, atoms
from omnia.errors import Location, OmniaError
from omnia.knowledge.core import own_rules, rulebook
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.own_rules import Compiled
from omnia.knowledge.core.session import Session
from omnia.knowledge.scenes import plot
from omnia.values import BUILT_IN_IDS, NAMESPACE, Name, Value

WHEN = Location("when", 1)
_GOAL = Var("=goal")
# What an argument of a public relation names, by what it is called there. A record may be written later.
_NAMING = {
    **dict.fromkeys(("Agent", "From", "To", "S", "O", "Entity"), ENTITY),
    "P": ("predicate",),
}


@functools.lru_cache(maxsize=4096)
def parsed(text: str, namespace: str) -> Rule:
    rule = own_rules.unprefixed(parse_goal(text, own_rules.resolver(namespace), WHEN, "the goal"))
    return replace(rule, head=replace(rule.head, args=()))


def check(session: Session, text: str, shapes: set[Body]) -> None:
    """Raise unless it can be asked. `shapes` are those that have been found to compile."""
    rule = parsed(text, session.store.namespace)
    if (shape := _lifted(rule.body)[0]) not in shapes:
        own_rules.compiled_with(session, [rule])
        shapes.add(shape)
    own_rules.check_claims(session, [rule])
    declared = rulebook.declared(*rulebook.CORE)
    for atom in (each for each, _ in atoms(rule.body) if each.relation in rulebook.public()):
        for role, arg in zip(declared[atom.relation].args, atom.args, strict=True):
            name = arg.value if isinstance(arg, Const) and atom.relation != "triple" else None
            if isinstance(name, Name) and role in _NAMING and _is_the_worlds(name):
                session.catalog.require(name.id, "the name", _NAMING[role])


def _is_the_worlds(value: Value) -> bool:
    return not isinstance(value, Name) or not value.text.startswith(NAMESPACE) or value.id in BUILT_IN_IDS


def _lifted(body: Body) -> tuple[Body, tuple[Value, ...]]:
    """With a variable in place of each constant that is the world's own, and those constants."""
    values: list[Value] = []

    def lift(term: Term) -> Term:
        if isinstance(term, Var) or not _is_the_worlds(term.value):
            return term
        values.append(term.value)
        return Var(f"=given{len(values)}")

    def lifted(literal: Literal) -> Literal:
        match literal:
            case Atom():
                return replace(literal, args=tuple(map(lift, literal.args)))
            case Not():
                return Not(replace(literal.atom, args=tuple(map(lift, literal.atom.args))))
            case Compare() | Calculate():
                return replace(literal, left=lift(literal.left), right=lift(literal.right))
        return literal

    return tuple(map(lifted, body)), tuple(values)


class _Asked(NamedTuple):
    shape: int
    values: tuple[Value, ...]


class Goals:
    def __init__(self, rules: Compiled, namespace: str, texts: Sequence[str]) -> None:
        shapes: dict[Body, int] = {}
        self._asked: dict[str, _Asked] = {}
        made, given = [], {}
        for text in texts:
            body, values = _lifted(parsed(text, namespace).body)
            if body not in shapes:
                n = shapes[body] = len(shapes)
                asking = Atom(f"asked {n}", (_GOAL, *(Var(f"=given{m + 1}") for m in range(len(values)))))
                made.append(Rule(Atom(f"met {n}", (_GOAL,)), (asking, *body), WHEN))
                given[asking.relation] = len(asking.args)
            self._asked[text] = _Asked(shapes[body], values)
        self._program: Program = own_rules.with_given(rules, made, given)

    def alike(self, text: str, among: Iterable[str]) -> list[str]:
        """Those that one run can answer with it."""
        return [each for each in among if self._asked[each].shape == self._asked[text].shape]

    def met(self, session: Session, tick: int, texts: Sequence[str]) -> Collection[str]:
        """Those of some `alike` goals that have an answer."""
        asked = [self._asked[text] for text in texts]
        code = session.terms.codes(value for each in asked for value in each.values)
        rows: list[Row] = [(n, *map(code.__getitem__, each.values)) for n, each in enumerate(asked)]
        shape, seconds = asked[0].shape, session.seconds_to_reason
        problem = f"it takes more than {seconds:g} seconds. Narrow it, or raise max_seconds."
        with deadline.checking(deadline.Allowance(seconds, lambda: OmniaError("too-large", problem))):
            wanted, given = (own(f"met {shape}"),), {own(f"asked {shape}"): rows}
            (found,) = session.solve_in(self._program, tick, wanted, given, session.limits)
        return {texts[n] for (n,) in found}


def of(session: Session) -> Goals:
    return session.from_declarations(_of_the_plot)


def _of_the_plot(session: Session) -> Goals:
    texts = sorted({each.when for each in plot.of(session).all})
    return _of_texts(own_rules.compiled(session), session.store.namespace, tuple(texts))


# Kept by its texts, so that the SQL is not compiled again after every declaration.
_of_texts = functools.lru_cache(maxsize=8)(Goals)
