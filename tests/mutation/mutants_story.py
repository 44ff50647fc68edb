"""Remove each rule of play in turn, and see that a scene of test_story_rules.py then fails."""

import functools
from collections import deque

import pytest

from omnia.knowledge.core import rulebook
from omnia.story import rules
from tests.mutation.mutants import Without, _name
from tests.story import test_rules

WHOLE = rules.program()
_scenes = deque(
    functools.partial(test, *arguments)
    for name, test in vars(test_rules).items()
    if name.startswith("test_")
    for arguments in ([[each] for each in test.pytestmark[0].args[1]] if hasattr(test, "pytestmark") else [[]])
)


@pytest.mark.parametrize("rule", rulebook.read("story"), ids=_name)
def test_a_scene_fails_without_it(rule, monkeypatch):
    missing = next(each for each in WHOLE.all_rules if each.where == rule.where)
    monkeypatch.setattr(rules, "program", functools.cache(lambda: Without(missing, WHOLE)))
    for _ in range(len(_scenes)):
        try:
            _scenes[0]()
        except (Exception, pytest.fail.Exception):
            return
        # Neighbouring rules are mostly caught by neighbouring scenes.
        _scenes.rotate(-1)
    pytest.fail("add a scene that needs this rule, or delete the rule")
