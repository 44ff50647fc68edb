"""Remove each rule of play in turn, and see that a scene of story/test_rules.py then fails."""

import functools
from collections import deque

import pytest

from omnia import OmniaError
from omnia.story import rules
from tests.mutation.mutants import _NO_RULE, Without, _name
from tests.story import test_rules

WHOLE = rules.program()
_scenes = deque(
    functools.partial(test, *arguments)
    for name, test in vars(test_rules).items()
    if name.startswith("test_")
    for arguments in ([[each] for each in test.pytestmark[0].args[1]] if hasattr(test, "pytestmark") else [[]])
)


def outcome(scene):
    """Only a wrong answer or a refusal counts as a failure. A crash shows nothing about what the rule is for."""
    try:
        scene()
    except (AssertionError, OmniaError, pytest.fail.Exception):
        return "fails"
    except Exception:
        return "crashes"
    return "passes"


def leave_out(monkeypatch, rule):
    monkeypatch.setattr(rules, "program", functools.cache(lambda: Without(rule, WHOLE)))


def test_every_scene_passes_with_every_rule(monkeypatch):
    leave_out(monkeypatch, _NO_RULE)
    assert [scene for scene in _scenes if outcome(scene) != "passes"] == []


@pytest.mark.parametrize("rule", [each for each in WHOLE.all_rules if "rules/story/" in each.where.file], ids=_name)
def test_a_scene_fails_without_it(rule, monkeypatch):
    leave_out(monkeypatch, rule)
    for _ in range(len(_scenes)):
        if outcome(_scenes[0]) == "fails":
            return
        # Neighbouring rules are mostly caught by neighbouring scenes.
        _scenes.rotate(-1)
    pytest.fail("add a scene that needs this rule, or delete the rule")
