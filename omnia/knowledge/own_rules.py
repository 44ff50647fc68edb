"""A world's own rules and a query's: their names, what they may define, and their answers."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from omnia.datalog import analysis
from omnia.datalog.engine import GOAL
from omnia.datalog.parse import BareWord, Resolve, parse_goal, parse_rules
from omnia.datalog.program import Program, own
from omnia.datalog.sources import Row, in_rank
from omnia.datalog.syntax import Compare, Const, Rule, Term, atoms
from omnia.deadline import watched
from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.graph import vocabulary
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge import hints, rulebook
from omnia.knowledge.replies import Rows
from omnia.knowledge.requests import Query
from omnia.knowledge.session import Session
from omnia.values import BUILT_IN_IDS, PREFIXES, Name, name_of, sort_key, to_json

_MEANINGFUL_HEADS = {"entitled": 2, "problem": 2}
# What play tells a world's rules, and what it asks them. A query may use these names for relations of its own.
_SCENE = {"listening": 2, "handles": 2, "sets": 4, "unsets": 4, "hour": 1}
_RULINGS = {
    "released": 2,
    "forbidden": 2,
    "permitted": 3,
    "discoverable": 2,
    "uncut": 1,
    "goal": 2,
    "whim": 2,
    "routine": 2,
    "discreet": 1,
}
_GROUNDS_OF_ENTITLEMENT = ("fact", "canon")
REQUEST_RULES = Location("rules", 1)


class _Stored(NamedTuple):
    rules: list[Rule]
    program: Program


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
        if rule.head.relation in rulebook.PUBLIC:
            raise OmniaError(
                "invalid", f"{rule.head.relation} is the engine's to define. Give yours another name.", rule.where
            )
    heads = {rule.head.relation for rule in rules}
    scene = {name: arity for name, arity in _SCENE.items() if name not in heads}
    return session.program.extended(rules, rulebook.PUBLIC, _MEANINGFUL_HEADS | scene)


def check_addition(session: Session, text: str) -> None:
    """Raise unless these rules may join the world's."""
    added = parse_rules(text, resolver(session.store.namespace), REQUEST_RULES)
    rules = [*session.from_declarations(_stored).rules, *added]
    _program(session, rules)
    uses = analysis.dependencies(rules)
    grounds = {relation for group in analysis.components(uses, ["entitled"]) for relation in group}
    for rule in (rule for rule in rules if rule.head.relation in grounds):
        for atom, _ in atoms(rule.body):
            if atom.relation in rulebook.PUBLIC and atom.relation not in _GROUNDS_OF_ENTITLEMENT:
                problem = f"entitled may rest only on fact and canon, not on {atom.relation}. Say it with a Fact."
                raise OmniaError("invalid", problem, Location(rule.where.file, atom.line))


def world_program(session: Session) -> Program:
    return session.from_declarations(_stored).program


def entitlements(session: Session) -> list[Row]:
    program = world_program(session)
    if not program.defines(own("entitled")):
        return []
    return session.solve_own(program, session.store.version.clock, own("entitled"))


def check_rulings(session: Session) -> None:
    """Raise unless play can ask each of its heads that the world defines."""
    program = world_program(session)
    for ruling in (each for each in _RULINGS if program.defines(own(each))):
        _check_arity(program, ruling)


def _check_arity(program: Program, ruling: str) -> None:
    if program.arity(own(ruling)) != _RULINGS[ruling]:
        problem = f"play asks {ruling} with {_RULINGS[ruling]} arguments. Give it that many, or another name."
        raise OmniaError("invalid", problem, program.rules[own(ruling)][0].where)


def in_scene(session: Session, tick: int, ruling: str, **scene: Collection[Row]) -> list[Row]:
    """What the world's rules say of a scene, through one of the heads that play asks."""
    program = world_program(session)
    if not program.defines(own(ruling)):
        return []
    _check_arity(program, ruling)
    given = {own(name): rows for name, rows in scene.items() if own(name) in program.sources}
    return session.solve_in(program, tick, (own(ruling),), given, session.limits)[0]


def goal_program(session: Session, text: str, rules: str | None) -> tuple[Rule, Program]:
    """A goal as a rule, and the program in which its answers are the relation `own(GOAL)`."""
    asked = _asked(session, text, rules)
    return asked[-1], _with_asked(session, asked)


def _asked(session: Session, text: str, rules: str | None) -> list[Rule]:
    """A query's rules, and last its goal."""
    resolve = resolver(session.store.namespace)
    try:
        goal = parse_goal(text, resolve, Location("goal", 1), GOAL)
        return [*parse_rules(rules or "", resolve, REQUEST_RULES), goal]
    except BareWord as error:
        if (close := hints.meant(session, word := str(error.about))) is None:
            raise
        problem = f'{brief(word)} is not a Variable, a :name or a "string". Did you mean {close}?'
        raise OmniaError("invalid", problem, error.where) from None


def _with_asked(session: Session, asked: Sequence[Rule]) -> Program:
    program = _program(session, [*session.from_declarations(_stored).rules, *asked])
    _check_names(session, asked)
    return program


def query(session: Session, request: Query) -> Rows:
    asked = _asked(session, request.goal, request.rules)
    tick = session.store.version.last_tick if request.tick is None else request.tick
    rows = session.solve_own(_with_asked(session, asked), tick, own(GOAL))
    values = session.terms.values({code for row in watched(rows) for code in row})
    rank = {code: n for n, code in enumerate(sorted(values, key=lambda code: sort_key(values[code])))}
    columns, scalars = [str(each) for each in asked[-1].head.args], {c: to_json(v) for c, v in values.items()}
    found = [dict(zip(columns, map(scalars.__getitem__, row), strict=True)) for row in in_rank(rows, rank)]
    return Rows.model_construct(rows=found, hints=_hints(session, asked, has_rows=bool(found)))


def _hints(session: Session, asked: Sequence[Rule], *, has_rows: bool) -> list[str]:
    """A goal with rows may use `=` to make a value up, so then only the arguments of relations count."""
    rules = [*session.from_declarations(_stored).rules, *asked]
    made = {word for rule in rules for word in _words(rule.head.args)}
    terms = [arg for rule in asked for atom, _ in atoms(rule.body) for arg in atom.args]
    if not has_rows:
        tests = (each for rule in asked for each in rule.body if isinstance(each, Compare) and each.operator == "=")
        terms += [side for each in tests for side in (each.left, each.right)]
    return hints.of_world(session, _words(terms), made)


def _words(terms: Iterable[Term]) -> list[hints.Word]:
    return [term.value for term in terms if isinstance(term, Const) and isinstance(term.value, Name | str)]


def _check_names(session: Session, rules: Sequence[Rule]) -> None:
    """A misspelt id would quietly match nothing, so one that no version has ever had is an error."""
    for rule in rules:
        for atom in (
            atom for atom, _ in atoms(rule.body) if atom.relation in rulebook.PUBLIC and atom.relation != "triple"
        ):
            for name in (arg.value for arg in atom.args if isinstance(arg, Const) and isinstance(arg.value, Name)):
                if not hints.is_known(session, name):
                    close = hints.meant(session, name)
                    remedy = "Declare it first." if close is None else f"Did you mean {close}?"
                    where = Location(rule.where.file, atom.line)
                    raise OmniaError("not-found", f":{brief(name.id)} is not declared. {remedy}", where)
