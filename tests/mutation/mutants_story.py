"""Remove each rule of play in turn, and see that a test of those rules then fails."""

import functools
from collections import deque

import pytest

from omnia import OmniaError
from omnia.story import rules
from tests.mutation.mutants import _NO_RULE, Without, _name
from tests.solve import test_states
from tests.story import test_moves, test_rules

WHOLE = rules.program()
_tests = deque(
    functools.partial(test, *arguments)
    for module in (test_rules, test_moves, test_states)
    for name, test in vars(module).items()
    if name.startswith("test_")
    for arguments in ([[each] for each in test.pytestmark[0].args[1]] if hasattr(test, "pytestmark") else [[]])
)
_LIKELY = {"rules/story/moves.dl": test_moves, "rules/story/solving.dl": test_states}


def outcome(test):
    """Only a wrong answer or a refusal counts as a failure. A crash shows nothing about what the rule is for."""
    try:
        test()
    except (AssertionError, OmniaError, pytest.fail.Exception):
        return "fails"
    except Exception:
        return "crashes"
    return "passes"


def leave_out(monkeypatch, rule):
    monkeypatch.setattr(rules, "program", functools.cache(lambda: Without(rule, WHOLE)))


@functools.cache
def heads_run_by(test):
    """With every rule, it must pass. It cannot then fail for lack of a rule that it never runs."""
    program, heads = Without(_NO_RULE, WHOLE), set()

    def specialised(given, wanted):
        heads.update(id(rule.head) for rule in WHOLE.specialised(given, wanted).all_rules)
        return WHOLE.specialised(given, wanted)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(program, "specialised", specialised)
        monkeypatch.setattr(rules, "program", lambda: program)
        assert outcome(test) == "passes", test
    return heads


@pytest.mark.parametrize("rule", [each for each in WHOLE.all_rules if "rules/story/" in each.where.file], ids=_name)
def test_a_test_fails_without_it(rule, monkeypatch):
    leave_out(monkeypatch, rule)
    module = _LIKELY.get(rule.where.file, test_rules).__name__
    for test in sorted(_tests, key=lambda each: each.func.__module__ != module):
        if id(rule.head) in heads_run_by(test) and outcome(test) == "fails":
            # Neighbouring rules are mostly caught by neighbouring tests.
            _tests.rotate(-_tests.index(test))
            return
    pytest.fail("add a test that needs this rule, or delete the rule")
