"""The commands that put an author's questions. What the answers mean is tested in cases/inquiries-*.jsonl."""

import json

import pytest

from omnia import World

POISONER = ["aldous", "poisoned-by", "corvin"]


@pytest.fixture(scope="module")
def harrow(tmp_path_factory):
    path = tmp_path_factory.mktemp("inquiries") / "harrow.omnia"
    World.build("harrow-house", path).close()
    return path


@pytest.mark.parametrize(
    ("words", "fields", "status", "shown"),
    [
        (["holdings", "--holder", "nell", "--tick", 3], {"holder": "nell", "tick": 3}, 0, "seen knows suppressed"),
        (["who-holds", "aldous poisoned-by corvin"], {"claim": POISONER}, 0, "imre holds testimony"),
        (["canon", "--predicate", "opens-with"], {"predicate": "opens-with"}, 0, "0 combination the safe opens"),
        (["trace", "--record", "slander"], {"record": "slander"}, 0, "5 slander imre told corvin lie"),
        (["trace", "--record", "slander", "--tick", 4], {"record": "slander", "tick": 4}, 0, "there is no path"),
        (["contradictions"], {}, 0, "No contradictions."),
        (["contradictions", "--holder", "imre"], {"holder": "imre"}, 1, "slander Lord Aldous was poisoned by Hob."),
        (["compare", "imre", "hob"], {"holder": "imre", "other": "hob"}, 0, "1871. unknown holds agrees"),
        (["sparql", "ASK { :hob a o:Agent }"], {"query": "ASK { :hob a o:Agent }"}, 0, "Yes."),
        (["sparql", "ASK { :hob a o:Place }"], {"query": "ASK { :hob a o:Place }"}, 0, "No."),
    ],
)
def test_a_command_prints_a_table_or_what_call_would(omnia, harrow, words, fields, status, shown):
    command, *rest = words
    result = omnia(command, harrow, *rest)
    assert result.exit_code == status
    assert shown in " ".join(result.output.split())
    called = omnia("call", harrow, input=json.dumps({"op": command.replace("-", "_"), **fields}))
    assert omnia(command, harrow, *rest, "--json").stdout == called.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["holdings", "--holder", "imra"], "Did you mean imre?"),
        (["holdings", "--holder", "imre", "--as-of", 99], "99"),
        (["who-holds", "aldous"], "is no claim"),
        (["canon", "--predicate", "hob"], "hob is an agent. Name a predicate there."),
        (["trace"], "give a claim or a record"),
        (["trace", "aldous is-dead"], "traced from its holder"),
        (["compare", "imre", "safe"], "safe is a thing"),
    ],
)
def test_bad_input_says_how_to_mend_it(omnia, harrow, words, message):
    result = omnia(words[0], harrow, *words[1:])
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_holdings_agree_with_check_at_every_tick(harrow):
    with World.open(harrow) as world:
        for holder in ("imre", "nell"):
            for tick in range(8):
                items = [item for item in world.holdings(holder=holder, tick=tick).items if item.claim]
                found = world.check(holder=holder, tick=tick, claims=[item.claim for item in items]).items
                assert [item.status == "current" for item in items] == [each.verdict == "holds" for each in found]


def test_a_claim_that_came_twice_has_two_paths(world):
    world.transmit(tick=1, id="echo", from_="vic", to="una", intent="deceptive", claim=["vic", "owes", 1])
    paths = world.trace(holder="una", claim=["vic", "owes", 1]).paths
    assert [[(hop.record, hop.twist) for hop in path] for path in paths] == [[("first", None)], [("echo", "lie")]]
