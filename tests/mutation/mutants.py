"""Remove each rule in turn, and see that some case then fails. `make mutants` runs this, as it takes minutes."""

import functools
from collections import deque
from dataclasses import replace
from pathlib import Path

import pytest

from omnia.author.validation import inspection
from omnia.datalog.engine import Engine
from omnia.datalog.program import Program
from omnia.datalog.sources import Setting
from omnia.datalog.syntax import Atom, Compare, Const, Rule, Var
from omnia.errors import Location
from omnia.knowledge.core import rulebook
from tests.author.test_validation import TABLE, mismatch
from tests.support.contract import CASES, run_case, steps_of

WHOLE = rulebook.program()
# Neighbouring rules are mostly caught by the same file, so the last to catch one goes first.
_suspects = list(CASES)
_LIKELY = dict.fromkeys(("claims", "minds", "dates", "reasoning", "thoughts"), ("dates", "thoughts", "guised"))
_OFF = "rule_off"
# A proof shows its rules, so these cases need them as they are written.
_PROVING = {path for path in CASES if any(step.get("op") == "why" for step in steps_of(path))}
_NO_RULE = Rule(Atom("no such rule", ()), (), Location("", 0))


def _name(rule):
    return f"{rule.where} {rule.head.relation}"


class Without(Program):
    """Borrows the whole program's compiled plans wherever the missing rule plays no part."""

    def __init__(self, missing, whole=WHOLE):
        super().__init__(
            [rule for rule in whole.all_rules if rule is not missing], whole.sources, whole.tabled, whole.rare
        )
        self._missing, self._whole = missing, whole

    def arity(self, relation):
        return self._whole.arity(relation)

    def specialised(self, given, wanted):
        whole = self._whole.specialised(given, wanted)
        matters = any(rule.head is self._missing.head for rule in whole.all_rules)
        return super().specialised(given, wanted) if matters else whole


def first_failure(path, folder):
    try:
        return next(run_case(path, folder), None)
    except Exception as error:
        return repr(error)


@functools.cache
def switchable():
    """The whole program, where a setting says which rule is off. So all the mutants share their compiled SQL."""
    off, number = Var("=off"), Var("=number")
    tables = {name for name, rules in WHOLE.rules.items() if not any(rule.body for rule in rules)}

    def unless_off(term):
        return Atom(_OFF, (off,)), Compare("!=", off, term)

    rules = []
    for n, rule in enumerate(WHOLE.all_rules):
        head = rule.head
        if head.relation not in tables:
            rules.append(replace(rule, body=(*unless_off(Const(n)), *rule.body)))
            continue
        # A table of facts stays one, or its SQL would have a branch for each row.
        numbered, args = f"{head.relation} by number", tuple(Var(f"A{m}") for m in range(len(head.args)))
        rules.append(Rule(Atom(numbered, (*head.args, Const(n))), (), rule.where))
        if rule is WHOLE.rules[head.relation][0]:
            rules.append(
                Rule(replace(head, args=args), (Atom(numbered, (*args, number)), *unless_off(number)), rule.where)
            )
    return Program(rules, {**WHOLE.sources, _OFF: Setting()}, WHOLE.tabled, WHOLE.rare)


def switch_off(monkeypatch, number):
    rulebook.constants()
    solve = Engine.solve

    def with_it_off(self, program, wanted, given, settings, *more):
        return solve(self, program, wanted, given, {**settings, _OFF: number}, *more)

    monkeypatch.setattr(Engine, "solve", with_it_off)
    monkeypatch.setattr(rulebook, "program", switchable)


def likeliest(rule):
    """The case files named for its file of rules, then those that caught a rule most lately."""
    names = _LIKELY.get(Path(rule.where.file).stem, (Path(rule.where.file).stem,))
    return sorted(_suspects, key=lambda path: not path.stem.startswith(names))


def failure_without(rule, path, folder):
    with pytest.MonkeyPatch.context() as monkeypatch:
        if path in _PROVING:
            rulebook.constants()
            monkeypatch.setattr(rulebook, "program", functools.cache(lambda: Without(rule)))
        else:
            numbers = (n for n, each in enumerate(WHOLE.all_rules) if each is rule)
            switch_off(monkeypatch, next(numbers, len(WHOLE.all_rules)))
        return first_failure(path, folder)


@pytest.mark.parametrize("rule", WHOLE.all_rules, ids=_name)
def test_a_case_fails_without_it(rule, tmp_path):
    catcher = next((path for path in likeliest(rule) if failure_without(rule, path, tmp_path)), None)
    assert catcher is not None, "add a case that needs this rule, or delete the rule"
    _suspects.sort(key=lambda path: path != catcher)


def test_no_case_fails_with_every_rule(tmp_path):
    assert [failure_without(_NO_RULE, path, tmp_path) for path in CASES] == [None] * len(CASES)


def without(monkeypatch, rule):
    """Leave a rule out of the folder of rules that it is in."""
    with_folder = rulebook.with_folder

    def lacking(*args):
        whole = with_folder(*args)
        return Without(next((each for each in whole.all_rules if each.where == rule.where), _NO_RULE), whole)

    monkeypatch.setattr(rulebook, "with_folder", lacking)


@pytest.mark.parametrize("rule", rulebook.read("author/why"), ids=_name)
def test_a_proof_fails_without_it(rule, tmp_path, monkeypatch):
    rulebook.constants()
    without(monkeypatch, rule)
    monkeypatch.setattr(rulebook, "program", functools.cache(lambda: Without(_NO_RULE)))
    assert any(first_failure(path, tmp_path) for path in CASES if path.stem.startswith("why"))


_worlds = deque(TABLE)


@pytest.mark.parametrize("rule", rulebook.read("author/validation"), ids=_name)
def test_a_finding_is_wrong_without_it(rule, tmp_path, monkeypatch):
    whole = inspection.program()
    missing = next(each for each in whole.all_rules if each.where == rule.where)
    monkeypatch.setattr(inspection, "program", functools.cache(lambda: Without(missing, whole)))
    for _ in TABLE:
        if mismatch(*_worlds[0], tmp_path):
            return
        _worlds.rotate(-1)
    pytest.fail("add a world to the table that needs this rule, or delete the rule")
