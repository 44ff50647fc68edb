"""A world's own rules: their names, what they may define, and how play asks them."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from omnia.datalog import analysis
from omnia.datalog.parse import Resolve, parse_rules
from omnia.datalog.program import Program, own
from omnia.datalog.sources import Row
from omnia.datalog.syntax import Rule, atoms
from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.graph import vocabulary
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.session import Session
from omnia.values import BUILT_IN_IDS, PREFIXES, Name, name_of

REQUEST_RULES = Location("rules", 1)


class _Stored(NamedTuple):
    rules: list[Rule]
    program: Program


def arities(kind: str) -> dict[str, int]:
    """Of the relations of one kind in rules/own/: what is asked of a world's rules, or given to them."""
    return {name: len(each.args) for name, each in rulebook.declared("own").items() if each.kind == kind}


def resolver(namespace: str) -> Resolve:
    def resolve(token: str) -> Name:
        if token.startswith("<"):
            return vocabulary.name_for(token[1:-1], namespace)
        prefix, _, local = token.partition(":")
        if not prefix:
            return name_of(local)
        if prefix not in PREFIXES:
            known = ", ".join(f"{each}:" for each in ("", *PREFIXES))
            raise OmniaError("invalid", f"rules know the prefixes {known} and not {prefix}:. Write the IRI in <>.")
        if prefix == "o" and local not in BUILT_IN_IDS and local not in vocabulary.terms():
            remedy = did_you_mean(local, vocabulary.terms(), f"For one of the world's own, write :{local}.", "o:")
            raise OmniaError("invalid", f"{brief(token)} is not in the vocabulary. {remedy}")
        return Name(PREFIXES[prefix] + local)

    return resolve


def _stored(session: Session) -> _Stored:
    store, resolve = session.store, resolver(session.store.namespace)
    declared = store.describe(store.terms.codes(store.subjects(TYPE, O.Rules)).values(), O.rules, O.provenance)
    rules = [
        _placed(rule, json.loads(str(each.get(O.provenance, "null"))))
        for each in sorted(declared.values(), key=lambda each: str(each[O.rules]))
        for rule in parse_rules(str(each[O.rules]), resolve, Location("the world's rules", 1))
    ]
    return _Stored(rules, _program(session, rules) if rules else session.program)


def _placed(rule: Rule, provenance: object) -> Rule:
    """A source notes where each piece of its rules was written, and at which line of their text it starts."""
    for piece in reversed(provenance) if isinstance(provenance, list) else ():
        match piece:
            case {"file": str(file), "line": int(line), "start": int(start)} if start <= rule.where.line:
                return replace(rule, where=Location(file, line + rule.where.line - start))
    return rule


def _program(session: Session, rules: Sequence[Rule]) -> Program:
    for rule in rules:
        if rule.head.relation in rulebook.public():
            raise OmniaError(
                "invalid", f"{rule.head.relation} is the engine's to define. Give yours another name.", rule.where
            )
    heads = {rule.head.relation for rule in rules}
    scene = {name: arity for name, arity in arities("given").items() if name not in heads}
    return session.program.extended(rules, rulebook.public(), arities("head") | scene)


def check_addition(session: Session, text: str) -> None:
    """Raise unless these rules may join the world's."""
    added = parse_rules(text, resolver(session.store.namespace), REQUEST_RULES)
    rules = [*world_rules(session), *added]
    _program(session, rules)
    uses, allowed = analysis.dependencies(rules), rulebook.public("of-canon")
    grounds = {relation for group in analysis.components(uses, ["entitled"]) for relation in group}
    for rule in (rule for rule in rules if rule.head.relation in grounds):
        for atom, _ in atoms(rule.body):
            if atom.relation in rulebook.public() and atom.relation not in allowed:
                problem = f"entitled may rest only on {' and '.join(allowed)}, not on {atom.relation}."
                raise OmniaError("invalid", f"{problem} Say it with a Fact.", Location(rule.where.file, atom.line))


def world_program(session: Session) -> Program:
    return session.from_declarations(_stored).program


def world_rules(session: Session) -> list[Rule]:
    return session.from_declarations(_stored).rules


def program_with(session: Session, added: Sequence[Rule]) -> Program:
    return _program(session, [*world_rules(session), *added])


def entitlements(session: Session) -> list[Row]:
    program = world_program(session)
    if not program.defines(own("entitled")):
        return []
    return session.solve_own(program, session.store.version.clock, own("entitled"))


def check_rulings(session: Session) -> None:
    """Raise unless play can ask each of its heads that the world defines."""
    program = world_program(session)
    for ruling in (each for each in arities("head play") if program.defines(own(each))):
        _check_arity(program, ruling)


def _check_arity(program: Program, ruling: str) -> None:
    if program.arity(own(ruling)) != (arity := len(rulebook.declared("own")[ruling].args)):
        problem = f"play asks {ruling} with {arity} arguments. Give it that many, or another name."
        raise OmniaError("invalid", problem, program.rules[own(ruling)][0].where)


def in_scene(session: Session, tick: int, ruling: str, **scene: Collection[Row]) -> list[Row]:
    """What the world's rules say of a scene, through one of the heads that play asks."""
    program = world_program(session)
    if not program.defines(own(ruling)):
        return []
    _check_arity(program, ruling)
    given = {own(name): rows for name, rows in scene.items() if own(name) in program.sources}
    return session.solve_in(program, tick, (own(ruling),), given, session.limits)[0]
