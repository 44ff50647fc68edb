"""The Facts that a world's `discoverable` rules could show to someone, whatever happens in play.

Each rule keeps the conditions that pick out its Fact and cannot change. The rest might come to hold.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

from omnia.author.validation.inspection import Inspection
from omnia.datalog import analysis
from omnia.datalog.program import own
from omnia.datalog.syntax import Atom, Compare, Const, Literal, Rule, Term, body_variables, variables, variables_in
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import own_rules
from omnia.values import Name

_TIMELESS = frozenset({"triple", "o:is_a"})
_ASKED = "discoverable", 1


def among(world: Inspection, facts: Collection[Name]) -> set[Name]:
    session, rules = world.session, own_rules.world_rules(world.session)
    if not facts or not any(rule.head.relation == _ASKED[0] and len(rule.head.args) == 2 for rule in rules):
        return set()
    program = own_rules.compiled_with(session, list(_loosened(rules))).program
    ticks = {cast(int, tick) for fact in facts for tick in session.store.objects(fact, O.tick)}
    rows = (row for tick in sorted(ticks) for row in session.solve_own(program, tick, own(_name(*_ASKED))))
    return {cast(Name, session.terms.value(fact)) for (fact,) in rows}.intersection(facts)


def _name(relation: str, position: int) -> str:
    return f"argument {position} of {relation}"


def _loosened(rules: Sequence[Rule]) -> Iterator[Rule]:
    """For `discoverable`, and each relation that it hands its Fact to, rules for the Facts that may stand there."""
    uses, timeless = analysis.dependencies(rules), set(_TIMELESS)
    for group in analysis.components(uses, uses):
        if all(each in uses and timeless.union(group).issuperset(uses[each]) for each in group):
            timeless.update(group)
    waiting = [_ASKED]
    for relation, position in waiting:
        for rule in (rule for rule in rules if rule.head.relation == relation):
            fact = rule.head.args[position]
            body: list[Literal] = [Atom("triple", (fact, Const(TYPE), Const(O.Fact)))]
            for atom in (each for each in rule.body if isinstance(each, Atom)):
                if atom.relation in timeless or (atom.relation, *atom.args[:1]) == ("fact", fact):
                    body.append(atom)
                elif atom.relation in uses and ":" not in atom.relation and fact in atom.args:
                    handed = atom.relation, atom.args.index(fact)
                    body.append(Atom(_name(*handed), (fact,)))
                    waiting += [handed] * (handed not in waiting)
            yield Rule(Atom(_name(relation, position), (fact,)), (*body, *_tests(rule, body, fact)), rule.where)


def _tests(rule: Rule, kept: Sequence[Literal], fact: Term) -> Iterator[Compare]:
    known = body_variables(kept) | variables_in([fact])
    return (each for each in rule.body if isinstance(each, Compare) and variables(each) <= known)
