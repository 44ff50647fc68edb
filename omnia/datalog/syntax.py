"""The tree that rules parse into. Expressions are flattened, so every argument is a variable or a constant."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from omnia import cache
from omnia.errors import Location
from omnia.values import Value


class Var(NamedTuple):
    """`_#1` is an occurrence of `_`, and `=#2` holds a step of an expression."""

    name: str

    @property
    def is_wildcard(self) -> bool:
        return self.name.startswith("_#")

    def __str__(self) -> str:
        return "_" if self.is_wildcard else self.name


@dataclass(frozen=True)
class Const:
    value: Value


Term = Var | Const


@dataclass(frozen=True)
class Atom:
    relation: str
    args: tuple[Term, ...]
    line: int = field(default=0, compare=False, repr=False)
    # The positions that must be bound before it is solved. In a head, those that its callers bind.
    inputs: tuple[int, ...] = field(default=(), compare=False)
    # The positions that hold only natural numbers.
    numbers: tuple[int, ...] = field(default=(), compare=False)
    variables: frozenset[Var] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", variables_in(self.args))

    @property
    def needs(self) -> frozenset[Var]:
        return variables_in(self.args[n] for n in self.inputs)


# A list in brackets is flattened too, into an atom of one of these: the variable that stands for it, and its items.
BRACKETS = {"(2 items)": 3, "(3 items)": 4}


@dataclass(frozen=True)
class Not:
    atom: Atom


@dataclass(frozen=True)
class Compare:
    operator: str
    left: Term
    right: Term


@dataclass(frozen=True)
class Calculate:
    result: Var
    operator: str
    left: Term
    right: Term


@dataclass(frozen=True)
class Aggregate:
    result: Term
    function: str
    target: Var | None
    body: "Body"
    # The variables of the body that are bound outside it. They follow from the rest of its rule.
    group: frozenset[Var] = field(default=frozenset(), repr=False)


Literal: TypeAlias = Atom | Not | Compare | Calculate | Aggregate
Body: TypeAlias = tuple[Literal, ...]


@dataclass(frozen=True)
class Rule:
    head: Atom
    body: Body
    where: Location

    @cached_property
    def digest(self) -> str:
        """Of what it says, wherever it stands."""
        return cache.digest((self.head, self.body))

    @cached_property
    def uses(self) -> tuple[str, ...]:
        return tuple(atom.relation for atom, _ in atoms(self.body))

    def can_hold(self, filled: set[str], true: set[str]) -> bool:
        """Where only the `filled` relations have rows, and the flags that are `true` hold."""
        stated, denied = self._stated_and_denied
        return stated <= filled and denied.isdisjoint(true)

    @cached_property
    def _stated_and_denied(self) -> tuple[frozenset[str], frozenset[str]]:
        literals = list(_necessary(self.body))
        stated = frozenset(each.relation for each in literals if isinstance(each, Atom))
        return stated, frozenset(each.atom.relation for each in literals if isinstance(each, Not))

    def without(self, positions: tuple[int, ...]) -> "Rule":
        """Less these conditions."""
        if not positions:
            return self
        rule = replace(self, body=tuple(each for n, each in enumerate(self.body) if n not in positions))
        vars(rule)["digest"] = f"{self.digest}{positions}"
        return rule


def _necessary(body: Body) -> Iterator[Literal]:
    """Its literals, and those without which a least or a greatest has no value."""
    for literal in body:
        yield literal
        if isinstance(literal, Aggregate) and literal.function in ("min", "max"):
            yield from _necessary(literal.body)


def variables_in(terms: Iterable[Term | None]) -> frozenset[Var]:
    return frozenset([term for term in terms if isinstance(term, Var)])


def variables(literal: Literal) -> frozenset[Var]:
    """The variables that a literal shares with the body around it."""
    match literal:
        case Atom():
            return literal.variables
        case Not():
            return frozenset(var for var in literal.atom.variables if not var.is_wildcard)
        case Compare():
            return variables_in((literal.left, literal.right))
        case Calculate():
            return variables_in((literal.result, literal.left, literal.right))
        case Aggregate():
            return variables_in((literal.result,)) | literal.group


def body_variables(body: Iterable[Literal]) -> frozenset[Var]:
    return frozenset().union(*map(variables, body))


def in_order(some: Iterable[Var]) -> tuple[Var, ...]:
    return tuple(sorted(some))


def atoms(body: Body, positive: bool = True) -> Iterator[tuple[Atom, bool]]:
    """Each atom of a body, and whether it stands outside every negation and aggregate."""
    for literal in body:
        if isinstance(literal, Atom):
            yield literal, positive
        elif isinstance(literal, Not):
            yield literal.atom, False
        elif isinstance(literal, Aggregate):
            yield from atoms(literal.body, positive=False)


def with_atoms(rule: Rule, change: Callable[[Atom], Atom]) -> Rule:
    """The rule with each of its atoms changed, its head too."""

    def changed(literal: Literal) -> Literal:
        if isinstance(literal, Aggregate):
            return replace(literal, body=tuple(map(changed, literal.body)))
        if isinstance(literal, Not):
            return Not(change(literal.atom))
        return change(literal) if isinstance(literal, Atom) else literal

    return Rule(change(rule.head), tuple(map(changed, rule.body)), rule.where)


def constants(body: Body) -> Iterator[Value]:
    for literal in body:
        terms: tuple[Term, ...]
        match literal:
            case Atom():
                terms = literal.args
            case Not():
                terms = literal.atom.args
            case Aggregate():
                terms = (literal.result,)
                yield from constants(literal.body)
            case _:
                terms = (literal.left, literal.right)
        yield from (term.value for term in terms if isinstance(term, Const))
