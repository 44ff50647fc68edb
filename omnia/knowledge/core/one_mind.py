"""The check that a rule of mind reads one mind only, so that no thought can rest on a secret."""

from collections.abc import Sequence

from omnia.datalog import analysis
from omnia.datalog.syntax import BRACKETS, Atom, Const, Rule, atoms
from omnia.errors import Location, OmniaError
from omnia.graph.vocabulary import spelt
from omnia.knowledge.core import rulebook
from omnia.values import Name, to_json


def beneath(rules: Sequence[Rule]) -> list[Rule]:
    """The rules of mind among a world's rules, with all those that they rest on."""
    heads = rulebook.public("drawn")
    needed = analysis.reached(analysis.dependencies(rules), heads)
    return [rule for rule in rules if rule.head.relation in needed]


def readers(rules: Sequence[Rule]) -> set[str]:
    """The relations that read a mind, themselves or through others."""
    uses, found = analysis.dependencies(rules), set(rulebook.public("of-mind"))
    for group in analysis.components(uses, uses):
        if any(used in found for each in group for used in uses.get(each, ())):
            found.update(group)
    return found


def check(rules: Sequence[Rule]) -> None:
    """Of a world's rules, as they were written."""
    hers = beneath(rules)
    reading, allowed = readers(hers), (*rulebook.public("of-mind"), *rulebook.public("known"))
    own = {rule.head.relation for rule in hers}.difference(rulebook.public("drawn"))
    for rule in hers:
        head = rule.head
        role = "a rule of mind" if head.relation not in own else f"{head.relation}, on which a rule of mind rests,"
        for atom, _ in atoms(rule.body):
            where = Location(rule.where.file, atom.line)
            if atom.relation not in (*allowed, *own, *BRACKETS):
                problem = f"{role} may read only her own mind, and {_text(atom)} is not of it."
                remedy = f"Use {', '.join(allowed)} or a relation of the world's that rests on those."
                raise OmniaError("invalid", f"{problem} {remedy}", where, finding="reads-beyond-mind")
            if atom.relation in reading and (not head.args or atom.args[:1] != head.args[:1]):
                problem = f"{role} may read only one mind, and {_text(atom)} may be of another than {_text(head)}."
                remedy = "Give the condition and the head the same first argument."
                raise OmniaError("invalid", f"{problem} {remedy}", where, finding="reads-beyond-mind")


def _text(atom: Atom) -> str:
    def term(value: object) -> str:
        if isinstance(value, Const):
            return spelt(value.value) if isinstance(value.value, Name) else repr(to_json(value.value)).lower()
        return "…" if str(value).startswith("=") else str(value)

    return f"{atom.relation}({', '.join(map(term, atom.args))})" if atom.args else atom.relation
