"""A claim in a rule, spelt as in Turtle, with a variable for any of its parts."""

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple, cast

from omnia.datalog.syntax import BRACKETS, Atom, Body, Const, Term, Var, atoms
from omnia.errors import Location, OmniaError
from omnia.graph.vocabulary import O, spelt
from omnia.knowledge.claims import MOST_NESTING, Claim
from omnia.knowledge.core.catalog import ENTITY, Catalog
from omnia.values import Name, Truth, Value

_FORMS = (
    "a claim is ( Subject :predicate ), with an object if it takes one. Round that go ( o:not … ), then "
    "( o:at Tick … ), then ( Who o:believes … ). Mend this one"
)
_KEYWORDS = (Const(O.not_), Const(O.at), Const(O.believes))


class Pattern(NamedTuple):
    believers: tuple[Term, ...]
    at: Term | None
    affirms: bool
    subject: Term
    predicate: Term
    object: Term | None
    where: Location

    @property
    def terms(self) -> Iterator[Term]:
        parts = (*self.believers, self.at, self.subject, self.predicate, self.object)
        return (each for each in parts if each is not None)

    def claim(self, bindings: Mapping[Var, Value]) -> Claim | None:
        """With these values put in, or None if one is missing."""
        if any(isinstance(each, Var) and each not in bindings for each in self.terms):
            return None

        def value(term: Term) -> Value:
            return bindings[term] if isinstance(term, Var) else term.value

        return Claim(
            tuple(cast(Name, each) for each, _ in groupby(map(value, self.believers))),
            cast(Name, value(self.subject)),
            cast(Name, value(self.predicate)),
            Truth.TRUE if self.object is None else value(self.object),
            self.affirms,
            None if self.at is None else cast(int, value(self.at)),
        )

    def text(self, term: Callable[[Term], str]) -> str:
        """As a rule spells it."""
        inner = f"( {' '.join(term(each) for each in (self.subject, self.predicate, self.object) if each)} )"
        inner = inner if self.affirms else f"( o:not {inner} )"
        inner = inner if self.at is None else f"( o:at {term(self.at)} {inner} )"
        for believer in reversed(self.believers):
            inner = f"( {term(believer)} o:believes {inner} )"
        return inner


def within(body: Body, file: str, *, aggregates: bool = True) -> dict[Var, Pattern]:
    """The claims in a body, each by the variable that stands for it."""
    found = (each for each, _ in atoms(body)) if aggregates else (each for each in body if isinstance(each, Atom))
    brackets = {each.args[0]: each for each in found if each.relation in BRACKETS}
    inner = {item for each in brackets.values() for item in each.args[1:]}
    return {whole: _read(whole, brackets, file) for whole in brackets if whole not in inner and isinstance(whole, Var)}


def _read(whole: Var, brackets: Mapping[Term, Atom], file: str) -> Pattern:
    """The pattern that a variable stands for, from the flattened brackets of its body."""
    items, where = brackets[whole].args[1:], Location(file, brackets[whole].line)
    believers: list[Term] = []

    def inside(term: Term) -> tuple[Term, ...]:
        if term not in brackets:
            problem = "inside brackets a claim is spelt out. Only outside them may a variable stand for a whole one."
            raise OmniaError("invalid", problem, where)
        return brackets[term].args[1:]

    while len(items) == 3 and items[1] == Const(O.believes):
        believers.append(items[0])
        items = inside(items[2])
    if len(believers) > MOST_NESTING:
        raise OmniaError(
            "too-large", f"a claim is nested more than {MOST_NESTING} deep. Leave out some believers.", where
        )
    at = None
    if len(items) == 3 and items[0] == Const(O.at):
        at, items = items[1], inside(items[2])
    if not (affirms := len(items) != 2 or items[0] != Const(O.not_)):
        items = inside(items[1])
    pattern = Pattern(tuple(believers), at, affirms, items[0], items[1], next(iter(items[2:]), None), where)
    if any(each in brackets or each in _KEYWORDS for each in pattern.terms):
        raise OmniaError("invalid", f"{_FORMS}.", where)
    if isinstance(at, Const) and not (isinstance(at.value, int) and at.value >= 0):
        raise OmniaError("invalid", "a date is a tick, a whole number from 0. Write one, or a Variable.", where)
    return pattern


def check(catalog: Catalog, pattern: Pattern) -> None:
    """Raise if the constants in it show that it can never be a claim."""
    try:
        _check(catalog, pattern)
    except OmniaError as error:
        error.where = pattern.where
        raise


def _check(catalog: Catalog, pattern: Pattern) -> None:
    def id_of(term: Term | None, role: str) -> str | None:
        if isinstance(term, Const) and not isinstance(term.value, Name):
            raise OmniaError("invalid", f"{role} of a claim is a :name. Write it so.", finding="claim-misfit")
        return cast(Name, term.value).id if isinstance(term, Const) else None

    for believer in filter(None, (id_of(each, "the believer") for each in pattern.believers)):
        catalog.figure(believer, "the believer")
    if subject := id_of(pattern.subject, "the subject"):
        catalog.require(subject, "the subject", ENTITY)
    value = pattern.object.value if isinstance(pattern.object, Const) else None
    if predicate := id_of(pattern.predicate, "the predicate"):
        entry = catalog.require(predicate, "the predicate", ("predicate",))
        takes, problem = entry.values[O.takes], None
        if (takes == O.Nothing) != (pattern.object is None):
            problem = "takes no object. Leave it out." if takes == O.Nothing else "takes an object. Add it, or _."
        elif value is not None and (takes == O.Entity) != isinstance(value, Name):
            problem = (
                "takes an entity. Write a :name."
                if takes == O.Entity
                else 'takes a value. Write a "string" or a number.'
            )
        elif pattern.at is not None and entry.values[O.changes] is not Truth.TRUE:
            problem = "does not change, so it takes no date. Leave that out."
        if problem:
            raise OmniaError("invalid", f"{spelt(entry.name)} {problem}", about=predicate, finding="claim-misfit")
    if isinstance(value, Name):
        catalog.require(value.id, "the object", ENTITY)
