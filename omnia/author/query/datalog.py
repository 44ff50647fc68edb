"""`query`: a Datalog goal, with any rules of its own."""

from collections.abc import Iterable, Sequence
from typing import Any

from omnia.author.query import hints
from omnia.author.requests import Query
from omnia.datalog.engine import GOAL
from omnia.datalog.parse import BareWord, parse_goal, parse_rules
from omnia.datalog.program import Program, own
from omnia.datalog.sources import in_rank
from omnia.datalog.syntax import BRACKETS, Compare, Const, Rule, Term, atoms
from omnia.deadline import watched
from omnia.errors import Location, OmniaError, brief
from omnia.knowledge.core import own_rules, rulebook
from omnia.knowledge.core.conditions import Condition
from omnia.knowledge.core.own_rules import REQUEST_RULES, resolver, world_rules
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.replies import Rows
from omnia.values import Name, sort_key, to_json


def goal_program(session: Session, text: str, rules: str | None) -> tuple[Rule, Program, dict[str, Condition]]:
    """A goal as a rule, the program that answers it as `own(GOAL)`, and the conditions with claims that it needs."""
    asked = _asked(session, text, rules)
    return asked[-1], *_with_asked(session, asked)


def _asked(session: Session, text: str, rules: str | None) -> list[Rule]:
    """A query's rules, and last its goal."""
    resolve = resolver(session.store.namespace)
    try:
        goal = parse_goal(text, resolve, Location("goal", 1), GOAL)
        return [*map(own_rules.unprefixed, (*parse_rules(rules or "", resolve, REQUEST_RULES), goal))]
    except BareWord as error:
        if (close := hints.meant(session, word := str(error.about))) is None:
            raise
        problem = f'{brief(word)} is not a Variable, a :name or a "string". Did you mean {close}?'
        raise OmniaError("invalid", problem, error.where) from None


def _with_asked(session: Session, asked: Sequence[Rule]) -> tuple[Program, dict[str, Condition]]:
    compiled = own_rules.compiled_with(session, asked)
    _check_names(session, asked)
    needed = compiled.program.beneath(own(GOAL))
    return compiled.program, {name: each for name, each in compiled.conditions.items() if name in needed}


def query(session: Session, request: Query) -> Rows:
    asked = _asked(session, request.goal, request.rules)
    tick = session.store.version.last_tick if request.tick is None else request.tick
    program, conditions = _with_asked(session, asked)
    rows = session.solve_own(program, tick, own(GOAL))
    values = session.terms.values({code for row in watched(rows) for code in row})
    # A goal that asks only about the graph gets a claim's node.
    claims = (
        {code: claim for code, value in values.items() if (claim := session.claim_terms.claim(value))}
        if conditions
        else {}
    )
    scalars: dict[int, Any] = {code: to_json(value) for code, value in values.items()}
    scalars |= {code: session.catalog.spelt(claim) for code, claim in claims.items()}
    keys = {code: sort_key(repr(scalars[code]) if code in claims else value) for code, value in values.items()}
    ranked = in_rank(rows, sorted(values, key=keys.__getitem__))
    columns = [str(each) for each in asked[-1].head.args]
    found = [dict(zip(columns, map(scalars.__getitem__, row), strict=True)) for row in ranked]
    return Rows.model_construct(rows=found, hints=_hints(session, asked, has_rows=bool(found)))


def _hints(session: Session, asked: Sequence[Rule], *, has_rows: bool) -> list[str]:
    """A goal with rows may use `=` to make a value up, so then only the arguments of relations count."""
    rules = [*world_rules(session), *asked]
    made = {word for rule in rules for word in _words(rule.head.args)}
    stated = (atom for rule in asked for atom, _ in atoms(rule.body) if atom.relation != "o:happened")
    # The names in a claim have been checked, and its values have not.
    terms = [arg for atom in stated for arg in atom.args if atom.relation not in BRACKETS or _is_string(arg)]
    if not has_rows:
        tests = (each for rule in asked for each in rule.body if isinstance(each, Compare) and each.operator == "=")
        terms += [side for each in tests for side in (each.left, each.right)]
    return hints.of_world(session, _words(terms), made)


def _is_string(term: Term) -> bool:
    return isinstance(term, Const) and isinstance(term.value, str)


def _words(terms: Iterable[Term]) -> list[hints.Word]:
    return [term.value for term in terms if isinstance(term, Const) and isinstance(term.value, Name | str)]


def _check_names(session: Session, rules: Sequence[Rule]) -> None:
    """A misspelt id would quietly match nothing, so one that no version has ever had is an error."""
    for rule in rules:
        for atom in (
            atom
            for atom, _ in atoms(rule.body)
            if atom.relation in rulebook.public() and atom.relation not in ("triple", "o:happened")
        ):
            for name in (arg.value for arg in atom.args if isinstance(arg, Const) and isinstance(arg.value, Name)):
                if not hints.is_known(session, name):
                    close = hints.meant(session, name)
                    remedy = "Declare it first." if close is None else f"Did you mean {close}?"
                    where = Location(rule.where.file, atom.line)
                    raise OmniaError("not-found", f":{brief(name.id)} is not declared. {remedy}", where)
