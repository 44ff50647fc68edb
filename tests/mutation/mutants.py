"""Remove each rule in turn, and see that some case then fails. `make mutants` runs this, as it takes minutes."""

import functools
from collections import deque

import pytest

from omnia.author.validation import inspection
from omnia.datalog.program import Program
from omnia.datalog.syntax import Atom, Rule
from omnia.errors import Location
from omnia.knowledge.core import rulebook
from tests.author.test_validation import TABLE, mismatch
from tests.support.contract import CASES, run_case

WHOLE = rulebook.program()
# Neighbouring rules are mostly caught by the same file, so the last to catch one goes first.
_suspects = list(CASES)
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


@pytest.mark.parametrize("rule", WHOLE.all_rules, ids=_name)
def test_a_case_fails_without_it(rule, tmp_path, monkeypatch):
    rulebook.constants()
    monkeypatch.setattr(rulebook, "program", functools.cache(lambda: Without(rule)))
    catcher = next((path for path in _suspects if first_failure(path, tmp_path)), None)
    assert catcher is not None, "add a case that needs this rule, or delete the rule"
    _suspects.sort(key=lambda path: path != catcher)


def test_no_case_fails_with_every_rule(tmp_path, monkeypatch):
    rulebook.constants()
    monkeypatch.setattr(rulebook, "program", functools.cache(lambda: Without(_NO_RULE)))
    assert [first_failure(path, tmp_path) for path in CASES] == [None] * len(CASES)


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
