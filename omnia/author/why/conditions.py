"""An author's conditions as she wrote them. In a program, each that has a claim in it is an atom made for it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, cast

from omnia.datalog.proof import spelt
from omnia.datalog.proof_search import Bindings
from omnia.datalog.syntax import Atom, Const, Literal, Rule, Term, Var
from omnia.errors import Location
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.conditions import IS, Condition
from omnia.knowledge.core.patterns import Pattern
from omnia.knowledge.core.session import Session
from omnia.values import PREFIXES, Name, Truth, Value


def prefixed(name: Name) -> str:
    for prefix, namespace in PREFIXES.items():
        if name.text.startswith(namespace):
            return f"{prefix}:{name.text.removeprefix(namespace)}"
    return f"<{name.text}>" if ":" in name.text else f":{name.text}"


class Asked(NamedTuple):
    """A condition with its values put in. An argument that has none is None, or a pattern with a variable left."""

    relation: str
    args: tuple[Value | Claim | Pattern | None, ...]
    text: str


def fitted(pattern: Pattern, claim: Claim, known: Bindings) -> Bindings | None:
    """The values with which a pattern is that claim, if there are any."""
    shape = len(pattern.believers), pattern.at is None, pattern.affirms
    if shape != (len(claim.believers), claim.at is None, claim.affirms):
        return None
    found = dict(known)
    values = *claim.believers, *([] if claim.at is None else [claim.at]), claim.subject, claim.predicate, claim.object
    for term, value in zip(pattern.terms, values, strict=False):
        if value != (term.value if isinstance(term, Const) else found.setdefault(term, value)):
            return None
    return found if pattern.object is not None or claim.object is Truth.TRUE else None


class Conditions:
    """Those of one program. Where it has none, a claim's node is spelt as any other name is."""

    def __init__(self, session: Session, made: Mapping[str, Condition]) -> None:
        self._session, self.made = session, made

    def text(self, literal: Literal, bindings: Bindings | None = None) -> str:
        return spelt(literal, self._name, bindings, self._as_written)

    def asked(self, atom: Atom) -> Asked:
        condition = self._filled(atom) or Condition(atom.relation, atom.args, ())
        return Asked(condition.relation, tuple(map(self._value, condition.args)), self.text(atom))

    def unpacked(self, rule: Rule, known: Bindings) -> Bindings | None:
        """A claim that is asked of a head gives its parts to the rule's variables, or does not fit the rule."""
        found: Bindings | None = known
        for atom in (each for each in rule.body if isinstance(each, Atom) and each.relation in self.made):
            relation, (whole, *rest), _ = self.made[atom.relation]
            if relation == IS and found is not None and isinstance(whole, Var) and whole in known:
                claim = self._session.claim_terms.claim(known[whole])
                found = claim and fitted(cast(Pattern, rest[0]), claim, found)
        return found

    def _filled(self, atom: Atom) -> Condition | None:
        if (condition := self.made.get(atom.relation)) is None:
            return None
        values: dict[Term, Term] = dict(zip(condition.variables, atom.args, strict=True))

        def put(term: Term) -> Term:
            return values.get(term, term)

        def filled(each: Pattern) -> Pattern:
            at, value = each.at and put(each.at), each.object and put(each.object)
            key = put(each.subject), put(each.predicate), value
            return Pattern(tuple(map(put, each.believers)), at, each.affirms, *key, each.where)

        return condition._replace(args=tuple(filled(a) if isinstance(a, Pattern) else put(a) for a in condition.args))

    def _value(self, arg: Term | Pattern) -> Value | Claim | Pattern | None:
        if isinstance(arg, Pattern):
            claim = arg.claim({})
            return claim if claim and self._session.claim_terms.fits(claim) else arg
        return self._claim(arg.value) or arg.value if isinstance(arg, Const) else None

    def _claim(self, value: Value) -> Claim | None:
        return self._session.claim_terms.claim(value) if self.made else None

    def _as_written(self, atom: Atom, term: Callable[[Term], str]) -> str | None:
        condition = self._filled(atom)
        return condition and condition.text(term)

    def _name(self, name: Name) -> str:
        if (claim := self._claim(name)) is None:
            return prefixed(name)
        is_bare = self._session.catalog.entry(claim.predicate).values[O.takes] == O.Nothing
        at, value = None if claim.at is None else Const(claim.at), None if is_bare else Const(claim.object)
        key = Const(claim.subject), Const(claim.predicate), value
        return self.pattern(Pattern(tuple(map(Const, claim.believers)), at, claim.affirms, *key, Location("", 0)))

    def pattern(self, pattern: Pattern) -> str:
        return spelt(Atom("", ()), prefixed, None, lambda _, term: pattern.text(term))
