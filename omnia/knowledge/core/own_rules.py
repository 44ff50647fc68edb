"""A world's own rules: their names, what they may define, and how play asks them."""

import functools
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from omnia.datalog import analysis
from omnia.datalog.parse import Resolve, parse_rules
from omnia.datalog.program import Program, own
from omnia.datalog.sources import Row
from omnia.datalog.syntax import Atom, Rule, atoms, with_atoms
from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.graph import vocabulary
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import one_mind, patterns, rulebook
from omnia.knowledge.core.conditions import Condition, Expansion
from omnia.knowledge.core.session import Session
from omnia.values import BUILT_IN_IDS, PREFIXES, Name, name_of

REQUEST_RULES = Location("rules", 1)


@dataclass(frozen=True, eq=False)
class Compiled:
    """A world's rules, and any of a query's, on top of the built-in ones."""

    base: Program
    # With their brackets, and with the rules of mind, which run in a program of their own (knowledge/reasoning/).
    written: list[Rule]
    program: Program
    # What each atom that stands for a condition with a claim in it was written as.
    conditions: dict[str, Condition]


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


def parsed(text: str, namespace: str, start: Location) -> list[Rule]:
    return [unprefixed(rule) for rule in parse_rules(text, resolver(namespace), start)]


def unprefixed(rule: Rule) -> Rule:
    """A relation that has a bare name may be written with `o:` too."""
    bare = {*rulebook.public(), *rulebook.declared("own")}

    def plain(atom: Atom) -> Atom:
        name = atom.relation.removeprefix("o:")
        return replace(atom, relation=name) if name in bare else atom

    return with_atoms(rule, plain)


def compiled(session: Session) -> Compiled:
    return session.from_declarations(_stored)


def _stored(session: Session) -> Compiled:
    store = session.store
    declared = store.describe(store.terms.codes(store.subjects(TYPE, O.Rules)).values(), O.rules, O.provenance)
    texts = sorted((str(each[O.rules]), str(each.get(O.provenance, "null"))) for each in declared.values())
    return _of_texts(session.program, store.namespace, tuple(texts))


@functools.lru_cache(maxsize=8)
def _of_texts(base: Program, namespace: str, texts: tuple[tuple[str, str], ...]) -> Compiled:
    """Kept by its texts, so that the SQL is not compiled again after every declaration."""
    start = Location("the world's rules", 1)
    rules = [_placed(rule, json.loads(origin)) for text, origin in texts for rule in parsed(text, namespace, start)]
    return _compile(base, rules) if rules else Compiled(base, [], base, {})


def _placed(rule: Rule, provenance: object) -> Rule:
    """A source notes where each piece of its rules was written, and at which line of their text it starts."""
    for piece in reversed(provenance) if isinstance(provenance, list) else ():
        match piece:
            case {"file": str(file), "line": int(line), "start": int(start)} if start <= rule.where.line:
                return _moved(rule, file, line - start)
    return rule


def _moved(rule: Rule, file: str, lines: int) -> Rule:
    rule = with_atoms(rule, lambda atom: replace(atom, line=atom.line + lines))
    return replace(rule, where=Location(file, rule.where.line + lines))


def _compile(base: Program, rules: Sequence[Rule], given: Mapping[str, int] | None = None) -> Compiled:
    drawn = rulebook.public("drawn")
    for rule in rules:
        if (name := rule.head.relation) not in drawn and (name in rulebook.public() or ":" in name):
            problem = f"{name} is the engine's to define." if name in rulebook.public() else f"{name} is no head."
            remedy = (
                did_you_mean(name, drawn, "Give yours another name.") if ":" in name else "Give yours another name."
            )
            raise OmniaError("invalid", f"{problem} {remedy}", rule.where)
    heads, expansion = {rule.head.relation for rule in rules}, Expansion()
    situation = {name: arity for name, arity in arities("given").items() if name not in heads} | dict(given or {})

    def expand(renamed: list[Rule]) -> list[Rule]:
        # Here the three heads of mind are read as they were last drawn.
        return [rule for rule in expansion(renamed) if rule.head.relation not in drawn]

    program = base.extended(rules, rulebook.public(), arities("head") | situation, expand).with_flags(expansion.flags)
    return Compiled(base, list(rules), program, expansion.conditions)


def check_addition(session: Session, text: str) -> bool:
    """Raise unless these rules may join the world's. It gives whether any of them is a rule of mind."""
    added = parsed(text, session.store.namespace, REQUEST_RULES)
    rules = [*world_rules(session), *added]
    _compile(session.program, rules)
    one_mind.check(rules)
    uses, allowed = analysis.dependencies(rules), rulebook.public("of-canon")
    grounds = analysis.reached(uses, ["entitled"])
    for rule in (rule for rule in rules if rule.head.relation in grounds):
        for atom, _ in atoms(rule.body):
            if atom.relation in rulebook.public() and atom.relation not in allowed:
                problem = f"entitled may rest only on {' and '.join(allowed)}, not on {atom.relation}."
                raise OmniaError("invalid", f"{problem} Say it with a Fact.", Location(rule.where.file, atom.line))
    return any(rule.head.relation in rulebook.public("drawn") for rule in added)


def check_claims(session: Session, rules: Iterable[Rule]) -> None:
    """Raise for a claim in these rules that can never fit its predicate."""
    for rule in rules:
        for pattern in patterns.within(rule.body, rule.where.file).values():
            patterns.check(session.catalog, pattern)


def world_program(session: Session) -> Program:
    return compiled(session).program


def world_rules(session: Session) -> list[Rule]:
    return compiled(session).written


def compiled_with(session: Session, added: Sequence[Rule]) -> Compiled:
    """With a query's rules."""
    for rule in (rule for rule in added if rule.head.relation in rulebook.public("drawn")):
        problem = f"{rule.head.relation} is a head of mind, which a query can read but not define. Declare the rule."
        raise OmniaError("invalid", problem, rule.where)
    whole = _compile(session.program, [*world_rules(session), *added])
    check_claims(session, added)
    return whole


def with_given(world: Compiled, added: Sequence[Rule], given: Mapping[str, int]) -> Program:
    """With rules of the engine's making, which are `given` relations of those arities."""
    return _compile(world.base, [*world.written, *added], given).program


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


def in_play(session: Session, tick: int, ruling: str, **situation: Collection[Row]) -> list[Row]:
    """What the world's rules say of a situation, through one of the heads that play asks."""
    program = world_program(session)
    if not program.defines(own(ruling)):
        return []
    _check_arity(program, ruling)
    given = {own(name): rows for name, rows in situation.items() if own(name) in program.sources}
    return session.solve_in(program, tick, (own(ruling),), given, session.limits)[0]
