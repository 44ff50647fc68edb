"""Word a proof from an author's own rules. Its relations are hers, so they read as she spelt them."""

from collections.abc import Callable

from omnia.author.why.case import Case
from omnia.author.why.replies import Step
from omnia.datalog.proof import MOST_DEPTH, Proof, Prover, spelt
from omnia.datalog.proof_search import Search, pattern_of
from omnia.datalog.syntax import Aggregate, Atom, Calculate, Compare, Not, Var
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.catalog import ENTITY
from omnia.values import PREFIXES, Name, Truth, Value

# Words for an atom of a public relation that holds or fails, or None to spell it out.
Phrase = Callable[[Atom, bool], Step | None]


def prefixed(name: Name) -> str:
    for prefix, namespace in PREFIXES.items():
        if name.text.startswith(namespace):
            return f"{prefix}:{name.text.removeprefix(namespace)}"
    return f"<{name.text}>" if ":" in name.text else f":{name.text}"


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
    def __init__(self, case: Case, search: Search, phrase: Phrase | None = None) -> None:
        self._case, self._search, self._phrase = case, search, phrase
        self._prover = Prover(search, rulebook.public(), depth=min(MOST_DEPTH, case.session.limits.rounds))

    def prove(self, atom: Atom, holds: bool) -> Proof:
        return self._prover.prove(atom, holds)

    def premises(self, proof: Proof) -> list[Step]:
        steps = [self._worded(premise) for premise in proof.premises if not _says_nothing(premise)]
        return [*steps, self._case.left_out(proof.holds, "the rest of this step")] if proof.cut_short else steps

    def _worded(self, proof: Proof) -> Step:
        literal, holds = proof.literal, proof.holds
        if isinstance(literal, Atom) and (step := self._public(literal, holds)):
            return step
        text, children = spelt(literal, prefixed, proof.bindings), proof
        about = None
        match literal:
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

    def _under(self, proof: Proof) -> list[Step]:
        steps = self.premises(proof)
        if isinstance(proof.literal, Not) and proof.holds and steps[0].text.startswith("nothing gives"):
            return steps[0].children
        return steps

    def _public(self, atom: Atom, holds: bool) -> Step | None:
        case, pattern = self._case, pattern_of(atom)
        if self._phrase and (step := self._phrase(atom, holds)):
            return step
        if atom.relation not in ("fact", "canon") or not (claim := as_claim(case, *pattern[-3:])):
            return None
        if holds:
            fact = pattern[0] if atom.relation == "fact" else self._search.rows("fact", None, *pattern)[0][0]
            return case.step(True, f"canon has {case.quoted(claim)}", None, fact)
        return case.step(False, f"canon does not have {case.quoted(claim)}") if atom.relation == "canon" else None


def _says_nothing(proof: Proof) -> bool:
    """`X = 3`, once X has its value."""
    return proof.holds and isinstance(proof.literal, Compare) and proof.literal.operator == "="
