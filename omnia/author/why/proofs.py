"""Word a proof from an author's own rules. Its relations are hers, so they read as she spelt them."""

from collections.abc import Callable
from typing import cast

from omnia.author.why.case import Case
from omnia.author.why.conditions import Asked, Conditions
from omnia.author.why.replies import Step
from omnia.datalog.program import is_own
from omnia.datalog.proof import MOST_DEPTH, Proof, Prover
from omnia.datalog.proof_search import Attempt, Bindings, Search, atom_of, pattern_of
from omnia.datalog.syntax import Aggregate, Atom, Calculate, Compare, Literal, Not, Var
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.conditions import IS
from omnia.knowledge.core.patterns import Pattern
from omnia.values import Name, Truth, Value

# Words for a condition on a public relation, or None to spell it out. It is told whether the condition is met, and
# whether it stands under a `not`.
Phrase = Callable[[Asked, bool, bool], Step | None]


def as_claim(case: Case, subject: Value | None, predicate: Value | None, value: Value | None) -> Claim | None:
    """The claim that three arguments make, if they fit one another."""
    if not isinstance(subject, Name) or not isinstance(predicate, Name):
        return None
    if case.sort(subject) not in ENTITY or case.sort(predicate) != "predicate":
        return None
    takes = case.link(predicate, O.takes)
    if takes == O.Nothing:
        return Claim((), subject, predicate, Truth.TRUE, True) if value in (None, Truth.TRUE) else None
    fits = case.sort(value) in ENTITY if takes == O.Entity else not isinstance(value, Name)
    return Claim((), subject, predicate, value, True) if fits and value is not None else None


class Derivation:
    """`in_words`, a `not` that has a phrase is left to that, and so is the difference of two entities."""

    def __init__(
        self, case: Case, search: Search, phrase: Phrase | None, conditions: Conditions, *, in_words: bool = False
    ) -> None:
        self._in_words = in_words
        self._case, self._search, self._phrase, self._conditions = case, search, phrase, conditions
        leaves = {*rulebook.public(), *conditions.made}
        self._prover = Prover(search, leaves, depth=min(MOST_DEPTH, case.session.limits.rounds))

    def prove(self, atom: Atom, holds: bool) -> Proof:
        return self._prover.prove(atom, holds)

    def premises(self, proof: Proof) -> list[Step]:
        steps = [self._worded(premise) for premise in proof.premises if not self._says_nothing(premise)]
        return [*steps, self._case.left_out(proof.holds, "the rest of this step")] if proof.cut_short else steps

    def conditions(self, attempt: Attempt) -> list[Step]:
        return self.premises(self._prover.tried(attempt))

    def condition(self, literal: Literal, met: bool, bindings: Bindings) -> list[Step]:
        proof = self._prover.condition(literal, met, bindings)
        return [] if self._says_nothing(proof) else [self._worded(proof)]

    def _worded(self, proof: Proof, *, is_negated: bool = False) -> Step:
        literal, holds = proof.literal, proof.holds
        if isinstance(literal, Atom) and (step := self._public(literal, holds, is_negated=is_negated)):
            return step
        if self._in_words and (step := self._in_plain_words(literal, holds)):
            return step
        if isinstance(literal, Atom) and (inner := self._beneath(literal)):
            return self._worded(self.prove(inner, holds))
        text, children = self._conditions.text(literal, proof.bindings), proof
        about = None
        match literal:
            case Atom() if not holds and self._conditions.asked(literal).relation == IS:
                text = f"{text.removeprefix('_ = ')} does not fit"
            case Atom() if not holds and proof.rule:
                text = f"this rule does not give {text}"
            case Atom() if not holds:
                text = f"nothing gives {text}"
                if len(proof.premises) == 1 and not proof.cut_short:
                    children = proof.premises[0]
            case Atom():
                about = pattern_of(literal)[0] if literal.relation == "triple" else None
            case Not():
                text = text if holds else f"{text} fails"
            case Calculate() if not holds:
                text = f"{text} has no value"
            case Aggregate(result=Var()):
                text = f"{text} has nothing to range over"
            case Aggregate() | Compare() if not holds:
                text = f"{text} is false"
        text += " (see above)" * proof.repeated
        step = self._case.step(holds, text, children.rule, about, self._under(children))
        # A relation's name keeps its case, and a full stop would read as part of the rule.
        return step.model_copy(update={"text": text})

    def _in_plain_words(self, literal: Literal, holds: bool) -> Step | None:
        case = self._case
        if isinstance(literal, Not):
            rows = [] if holds else self._search.rows(literal.atom.relation, *pattern_of(literal.atom))
            step = self._public(
                atom_of(literal.atom.relation, rows[0]) if rows else literal.atom, not holds, is_negated=True
            )
            against = ", and the rule asks otherwise." if step and not holds else "."
            return step and step.model_copy(update={"holds": holds, "text": step.text.removesuffix(".") + against})
        if isinstance(literal, Compare) and literal.operator == "!=" and holds:
            pair = pattern_of(Atom("", (literal.left, literal.right)))
            if all(case.sort(each) in ENTITY for each in pair):
                return case.step(True, " is not ".join(map(case.name, pair)))
        return None

    def _under(self, proof: Proof) -> list[Step]:
        if not isinstance(proof.literal, Not):
            return self.premises(proof)
        step = self._worded(proof.premises[0], is_negated=True)
        return step.children if proof.holds and step.text.startswith("nothing gives") else [step]

    def _beneath(self, atom: Atom) -> Atom | None:
        """Of a condition that gives whole claims to a relation of the world's, the atom of that relation."""
        relation, args, _ = self._conditions.asked(atom)
        if relation == atom.relation or not is_own(relation) or any(isinstance(each, Pattern) for each in args):
            return None
        node = self._case.session.claim_terms.node
        return atom_of(relation, [node(each) if isinstance(each, Claim) else cast(Value, each) for each in args])

    def _says_nothing(self, proof: Proof) -> bool:
        """`X = 3` once X has its value, a claim that is only given to a variable, and that it is she who reasons."""
        if isinstance(literal := proof.literal, Atom):
            return proof.holds and self._conditions.asked(literal).relation in (IS, "thinking")
        return proof.holds and isinstance(literal, Compare) and literal.operator == "="

    def _public(self, atom: Atom, holds: bool, *, is_negated: bool) -> Step | None:
        case, pattern = self._case, pattern_of(atom)
        if self._phrase and (step := self._phrase(self._conditions.asked(atom), holds, is_negated)):
            return step
        if atom.relation not in ("fact", "canon") or not (claim := as_claim(case, *pattern[-3:])):
            return None
        if holds:
            fact = pattern[0] if atom.relation == "fact" else self._search.rows("fact", None, *pattern)[0][0]
            return case.step(True, f"canon has {case.quoted(claim)}", None, fact)
        return case.step(False, f"canon does not have {case.quoted(claim)}") if atom.relation == "canon" else None
