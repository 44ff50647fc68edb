"""A world's rules of mind as a program that runs for those who are `thinking`, and for nobody else."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from omnia.datalog.order import UnboundError, order
from omnia.datalog.program import Program, is_own, own
from omnia.datalog.sources import Given
from omnia.datalog.syntax import (
    Atom,
    Body,
    Rule,
    Var,
    atoms,
    body_variables,
    in_order,
    variables,
    variables_in,
)
from omnia.knowledge.core import one_mind, own_rules, rulebook
from omnia.knowledge.core.conditions import Condition, Expansion
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import footprints
from omnia.knowledge.reasoning.footprints import Footprint

CONCLUDES, DOUBTS, TRUSTS = own("o:concludes"), own("o:doubts"), own("o:trusts")
# Given, of the doubts whose grounds are wanted.
EXPLAINING = "the doubts explained"
_SUPPOSING = ("supposed", "supposed_doubt", "supposed_trust")


class Instances(NamedTuple):
    """A relation with a row for each way in which a rule holds."""

    relation: str
    rule: Rule
    variables: tuple[Var, ...]


class Part(NamedTuple):
    """One rule of mind, which fills a relation of its own."""

    relation: str
    rule: Rule
    footprint: Footprint


class MindProgram(NamedTuple):
    # The rules as written, condition for condition, for proofs.
    plain: Program
    # The same, arranged to run quickly.
    program: Program
    conditions: dict[str, Condition]
    # Those of the three heads, and of the relations beneath them that read her mind.
    instances: list[Instances]
    # The relations that read her mind: the engine's, and the world's own.
    readers: frozenset[str]
    parts: list[Part]
    # All that is ever asked of the program. It is compiled once for them all.
    asked: tuple[str, ...]


def of(session: Session) -> MindProgram:
    return _compiled(own_rules.compiled(session))


@functools.lru_cache(maxsize=8)
def _compiled(rules: own_rules.Compiled) -> MindProgram:
    written, expansion = one_mind.beneath(rules.written), Expansion()
    reading = one_mind.readers(written)
    guarded = {own(each) for each in (*reading, *rulebook.public("drawn"))}

    def expand(renamed: list[Rule]) -> list[Rule]:
        return [_for_her(rule) if rule.head.relation in guarded else rule for rule in expansion(renamed)]

    usable = (*rulebook.public("of-mind"), *rulebook.public("known"))
    plain = rules.base.extended(written, usable, {}, expand)
    # So one compiled program serves every round.
    plain = plain.with_flags([*expansion.flags, *_SUPPOSING])
    hers = [rule for rule in plain.all_rules if rule.head.relation in guarded]
    instances = [Instances(f"instance {n}", rule, in_order(body_variables(rule.body))) for n, rule in enumerate(hers)]
    helpers = {name: its for name, its in plain.rules.items() if is_own(name)}
    heads = [rule for rule in hers if rule.head.relation in (CONCLUDES, DOUBTS, TRUSTS)]
    parts = [
        Part(own(f"rule {n}"), rule, footprints.of(rule, helpers, expansion.conditions)) for n, rule in enumerate(heads)
    ]
    apart = [replace(rule, head=replace(rule.head, relation=relation)) for relation, rule, _ in parts]
    serial = itertools.count()
    quick = [
        each for rule in (*apart, *(rule for rule in hers if rule not in heads)) for each in _factored(rule, serial)
    ]
    asked = (*(each.relation for each in parts), *(each.relation for each in instances))
    program = Program(
        [*(rule for rule in plain.all_rules if rule.head.relation not in guarded), *quick, *map(_listing, instances)],
        {**plain.sources, EXPLAINING: Given(3, is_set=True)},
        plain.tabled.union(asked),
        plain.rare | {rule.head.relation for rule in quick if not is_own(rule.head.relation)},
    )
    readers = frozenset({*rulebook.public("of-mind"), *map(own, reading)})
    return MindProgram(plain, program, expansion.conditions, instances, readers, parts, asked)


def _for_her(rule: Rule) -> Rule:
    return replace(rule, body=(Atom("thinking", rule.head.args[:1], rule.head.line), *rule.body))


def _listing(each: Instances) -> Rule:
    rule = each.rule
    only = (Atom(EXPLAINING, rule.head.args),) if rule.head.relation == DOUBTS else ()
    return Rule(Atom(each.relation, each.variables), (*only, *rule.body), rule.where)


def _factored(rule: Rule, serial: Iterator[int]) -> Iterator[Rule]:
    """Conditions that only ask whether some value exists get a relation of their own, whose answer is remembered.

    Otherwise "he once told me a falsehood" is worked out again for each other thing that he has told her.
    """
    body = rule.body
    for var in in_order(body_variables(body) - variables_in(rule.head.args)):
        group = tuple(each for each in body if var in variables(each))
        rest = tuple(each for each in body if each not in group)
        shared = in_order(body_variables(group) & (body_variables(rest) | variables_in(rule.head.args)))
        if len(group) > 1 and body_variables(rest) - set(shared) and _stands_alone(group):
            atom = Atom(f"some {next(serial)}", shared, inputs=tuple(range(len(shared))))
            if _stands_alone((*rest, atom), any_relation=True):
                yield Rule(atom, group, rule.where)
                body = (*rest, atom)
    yield replace(rule, body=body)


def _stands_alone(body: Body, *, any_relation: bool = False) -> bool:
    try:
        order(body, frozenset(), lambda _relation, _positions: True)
    except UnboundError:
        return False
    return any_relation or not any(is_own(atom.relation) for atom, _ in atoms(body))
