import json
import os
import select
import subprocess
from pathlib import Path

import pytest

from omnia.cli.shell_session import Conversation
from tests.conftest import OMNIA, holding


@pytest.fixture
def shell(omnia, saved):
    """The rows of each goal, or the message of each error."""

    def run(text, *options):
        result = omnia("shell", saved, "--json", *options, input=text)
        assert result.exit_code == 0
        return [r["rows"] if r["ok"] else r["error"]["message"] for r in map(json.loads, result.stdout.splitlines())]

    return run


def test_goals_and_rules_may_span_lines(shell):
    text = """
        % Who owes what? A comment is no rule :- nor is a string.
        debt(Who, N) :-
            believes(_, Who, :owes, N)
            , N > 0.
        debt(Who,
            N), X = "a :- (b"
        edge(1, 2). edge(2, 3).
        edge(1, X).
        ?- edge(2, 3).
        may_know(:una, :first).
        edge(3, 1)"""
    assert shell(text) == [[{"Who": "vic", "N": 1, "X": "a :- (b"}], [{"X": 2}], [{}], [{}], []]


def test_a_rule_may_come_before_what_it_uses(shell):
    text = "odd(N) :- even(M), N = M + 1, N < 4.\nnow(T)\nodd(N)\neven(0).\neven(N) :- odd(M), N = M + 1.\nodd(N)"
    now, early, late = shell(text)
    assert (now, late) == ([{"T": 0}], [{"N": 1}, {"N": 3}])
    assert early.startswith("input:1: the relation even is unknown.")


def test_the_tick_can_be_set(shell, world):
    world.commit(tick=4, records=[holding("second")])
    assert shell("now(T)\n.tick 9\nnow(T)\n.tick\nnow(T)", "--tick", 2) == [[{"T": 2}], [{"T": 9}], [{"T": 4}]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"belives(A, S, P, O)", "Did you mean believes?"),
        (b"may_know(:uma, R)", "Did you mean :una?"),
        (b"bad(X) :-\n now(T).", "input:1: nothing gives X a value."),
        (b"bad(X) :- now(X)\n", "expected a full stop"),
        (b"canon(1, 2, 3) :- now(_).", "the engine's to define"),
        (b".tick soon", "'soon' is no tick"),
        (b".tik 3", "Did you mean .tick?"),
        (b".load nowhere.dl", "nowhere.dl"),
        (b".forget bad", "nothing was entered for bad"),
        (b"\xff\x00", "cannot stand here"),
    ],
)
def test_an_error_does_not_end_it(shell, line, message):
    error, rows = shell(line + b"\nnow(T)\n")
    assert message in error
    assert rows == [{"T": 0}]


def test_rules_are_loaded_listed_and_forgotten(omnia, saved):
    Path("debts.dl").write_text("debt(N) :- believes(:una, :vic, :owes, N).\n")
    result = omnia("shell", saved, input=".load debts.dl\ndebt(N)\n.rules\n.forget debt\n.rules\n.quit\nnow(T)\n")
    rule = "debt(N) :- believes(:una, :vic, :owes, N)."
    assert result.output.splitlines() == ["Kept 1 rule.", "N", "─", "1", rule, "Forgot debt.", "No rules."]


def test_completion_knows_relations_ids_and_commands(world):
    world.declare(rules="matter(1).")
    conversation = Conversation(world, None, None, True)
    conversation.hear("mate(2).")
    assert conversation.completions("ma") == ["mate(", "matter(", "may_know("]
    assert [conversation.completions(start) for start in (":f", "o:located", ".t")] == [
        [":first"],
        ["o:located-in"],
        [".tick"],
    ]


def test_at_a_terminal_tab_completes_and_history_is_kept(saved, tmp_path):
    pytest.importorskip("readline")
    ours, theirs = os.openpty()

    def wait_for(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], 30)[0], seen
            seen += os.read(ours, 4096)

    env = {**os.environ, "XDG_STATE_HOME": str(tmp_path), "TERM": "dumb"}
    process = subprocess.Popen([*OMNIA, "shell", saved], stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    try:
        wait_for(b"tick 0> ")
        os.write(ours, b"may_\t:un\t, R)\n.quit\n")
        wait_for(b"first")
        assert process.wait(30) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert "may_know(:una" in (tmp_path / "omnia" / "history").read_text()
