"""What of her mind a rule can read, so that it is run again only when some of that has changed."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from omnia.datalog import analysis
from omnia.datalog.syntax import Atom, Const, Rule, Term, atoms
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.conditions import Condition
from omnia.knowledge.core.patterns import Pattern
from omnia.values import Name, Value

# These ask only what was said. Her conclusions, doubts and trust do not sway them, as they do the others.
_OF_WORDS = ("o:heard", "o:said", "o:lied")
_OF_BELIEFS = ("believes", "o:holds", "o:knows", "o:refutes")
ANY = None


class Footprint(NamedTuple):
    # The predicates on which it asks what she holds, and those on which it asks what was said. `ANY` stands for all.
    held: frozenset[Value | None] = frozenset()
    said: frozenset[Value | None] = frozenset()
    # It asks which events she has.
    events: bool = False
    # Until this tick has come, time alone can change its answer.
    settles: float = 0
    # It also asks what she holds of whole claims that it is handed, which only a run can list.
    is_open: bool = False

    def with_claims(self, claims: Collection[Claim], converses: Mapping[Name, Name]) -> "Footprint":
        """That of one run, which took these claims apart."""
        if not self.is_open:
            return self
        held = widened(self.held.union([O.is_really], (each.predicate for each in claims)), converses)
        return self._replace(held=held, settles=max([self.settles, *(each.at or 0 for each in claims)]))


def widened(predicates: frozenset[Value | None], converses: Mapping[Name, Name]) -> frozenset[Value | None]:
    """A claim on a predicate is one on its converse too."""
    return predicates.union(converses[each] for each in converses if each in predicates)


def of(rule: Rule, rules: Mapping[str, Sequence[Rule]], conditions: Mapping[str, Condition]) -> Footprint:
    """With that of all the world's `rules` that it rests on."""
    uses = analysis.dependencies(each for its in rules.values() for each in its)
    beneath = (each for name in analysis.reached(uses, rule.uses) for each in rules.get(name, ()))
    return _joined(_of_atom(atom, conditions) for each in (rule, *beneath) for atom, _ in atoms(each.body))


def _joined(parts: Iterable[Footprint]) -> Footprint:
    held, said, events, settles, is_open = zip(Footprint(), *parts, strict=True)
    return Footprint(frozenset.union(*held), frozenset.union(*said), any(events), max(settles), any(is_open))


def _of_atom(atom: Atom, conditions: Mapping[str, Condition]) -> Footprint:
    relation, args = conditions[atom.relation][:2] if atom.relation in conditions else (atom.relation, atom.args)
    if relation not in (*_OF_WORDS, *_OF_BELIEFS):
        return Footprint(events=relation == "witnessed")
    claim = args[-1]
    predicate = args[2] if relation == "believes" else claim.predicate if isinstance(claim, Pattern) else None
    predicates = frozenset([predicate.value if isinstance(predicate, Const) else ANY])
    if relation in _OF_WORDS:
        return Footprint(said=predicates)
    if atom.inputs and not isinstance(claim, Pattern):
        return Footprint(is_open=True)
    # Whom she takes a guise for bears on all that she holds.
    return Footprint(held=predicates | {O.is_really}, settles=0 if relation == "believes" else _settles(claim))


def _settles(claim: Term | Pattern) -> float:
    if isinstance(claim, Pattern) and claim.at is None:
        return 0
    date = claim.at if isinstance(claim, Pattern) else None
    return date.value if isinstance(date, Const) and isinstance(date.value, int) else math.inf
