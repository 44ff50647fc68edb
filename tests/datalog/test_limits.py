"""Each limit lets the last allowed request through and refuses the next, and the world goes on."""

import json

import pytest

from omnia import OmniaError, World
from omnia.world import session_of
from tests.conftest import holding, json_lines, known_to_una
from tests.support.contract import ENGINES

DIGITS = " ".join(f"n({n})." for n in range(100))


def code_of(reply):
    return reply.get("error", {}).get("code")


def test_the_size_of_a_request(saved, omnia):
    ask = json_lines({"op": "query", "goal": "now(T)"})
    padded = [ask.rstrip().ljust(16 * 2**20 + extra) + "\r\n" for extra in (0, 1, 2**21)]
    replies = omnia("call", saved, input="".join(padded) + "[" * 10**5 + "\n" + ask).stdout.splitlines()
    assert [code_of(json.loads(reply)) for reply in replies] == [None, "too-large", "too-large", "too-large", None]


def test_the_number_of_candidates(world):
    ask = {"op": "admit", "holder": "una", "tick": 0}
    assert len(world.call({**ask, "candidates": [{"record": "first"}] * 100_000})["refused"]) == 99_999
    assert code_of(world.call({**ask, "candidates": [{"record": "first"}] * 100_001})) == "too-large"


def test_the_nesting_of_claims(world):
    claim = ["vic", "owes", 1]
    for depth in range(8):
        claim = [("una", "vic")[depth % 2], "believes", claim]
    world.commit(tick=0, records=[holding("deep") | {"claim": claim}])
    assert world.check(holder="una", tick=0, claims=[claim]).items[0].verdict == "holds"
    assert (
        code_of(world.call({"op": "check", "holder": "una", "tick": 0, "claims": [["una", "believes", claim]]}))
        == "too-large"
    )


def test_the_greatest_tick(world):
    world.commit(
        tick=2**63 - 1, records=[{"kind": "fact", "id": "last", "claim": ["vic", "owes", -(2**63)], "allow": ["una"]}]
    )
    verdicts = [
        world.check(holder="una", tick=2**63 - n, claims=[["vic", "owes", -(2**63)]]).items[0].verdict for n in (1, 2)
    ]
    assert verdicts == ["holds", "future"]
    assert [item.id for item in world.context(holder="una", tick=2**63 - 1).items] == ["first", "last"]
    assert code_of(world.call({"op": "commit", "tick": 2**63, "records": [holding("x")]})) == "invalid"
    assert code_of(world.call({"op": "undo", "version": 10**30})) == "not-found"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("rules", "goal"),
    [
        ("up(0). up(Y) :- up(X), Y = X + 1.", "up(X)"),
        ("up(0). up(Y) :- up(X), n(D), Y = X * 100 + D.", "up(X)"),
        ("all(A, B, C, D, E) :- n(A), n(B), n(C), n(D), n(E).", "all(1, 1, 1, 1, X)"),
        ("", "n(A), n(B), n(C), n(D), n(E)"),
        ("", "N = count : { n(A), n(B), n(C), n(D), n(E) }"),
        ("none(A) :- n(A), n(B), n(C), n(D), n(E), A + B + C + D + E < 0.", "none(X)"),
    ],
)
def test_a_runaway_rule_is_stopped(engine, rules, goal, saved):
    with World.open(saved, engine=engine, max_rows=1000, max_rounds=50) as world:
        assert code_of(world.call({"op": "query", "goal": goal, "rules": f"{DIGITS} {rules}"})) == "too-large"
        assert world.query(goal="n(X), X > 98", rules=DIGITS).rows == [{"X": 99}]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_limits_of_a_query_are_settings(engine, saved):
    rules = "up(1). up(Y) :- up(X), X < 20, Y = X + 1."
    with World.open(saved, engine=engine, max_rows=20, max_rounds=20) as world:
        assert len(world.query(goal="up(X)", rules=rules).rows) == 20
    for setting in ("max_rows", "max_rounds"):
        with World.open(saved, engine=engine, **{setting: 19}) as world, pytest.raises(OmniaError, match=setting):
            world.query(goal="up(X)", rules=rules)


def test_a_runaway_entitlement_refuses_its_write(saved):
    with World.open(saved, max_rounds=50) as world:
        world.declare(
            rules="up(N) :- canon(_, :owes, N). up(N + 1) :- up(N). entitled(:una, F) :- fact(F, _, _, N), up(N)."
        )
        assert (
            code_of(world.call({"op": "commit", "tick": 0, "records": [{"kind": "fact", "claim": ["vic", "owes", 1]}]}))
            == "too-large"
        )
        assert world.version == 3


def test_sparql_values_cannot_multiply_without_end(world):
    def counted(blocks):
        values = " ".join(f"VALUES ?v{n} {{ 0 1 2 3 4 5 6 7 8 9 }}" for n in range(blocks))
        return world.call({"op": "sparql", "query": f"SELECT (COUNT(*) AS ?n) {{ {values} }}"})

    assert (counted(2)["rows"], code_of(counted(8))) == ([{"n": 100}], "too-large")


ENDLESS = "n(X), n(Y), n(Z), n(W), X < Y, Y < Z, Z < W, W < X"
NUMBERS = " ".join(f"n({n})." for n in range(200))


def test_a_scene_whose_goal_is_stopped_does_not_take_the_write_with_it(saved):
    with World.open(saved, max_rows=1000) as world:
        request = {"op": "commit", "records": [holding("never")]}
        world.declare(rules=NUMBERS, scenes=[{"id": "late", "when": ENDLESS, "since": 2, "requests": [request]}])
        (note,) = world.commit(tick=2, records=[holding("second")]).notes
        assert "more combinations" in note
        assert code_of(world.call({"op": "why", "scene": "late"})) in (None, "too-large")
    with World.open(saved) as world:
        assert known_to_una(world) == {"first", "second"}
        assert (world.doctor().damage, world.doctor().stale) == ([], [])


def test_a_rule_of_mind_that_is_stopped_costs_a_source_only_its_step(tmp_path):
    (path := tmp_path / "w.ttl").write_text(
        f'''@prefix : <https://example.org/w#> . @prefix o: <urn:omnia:> .
        : a o:World ; o:rules """{NUMBERS} o:doubts(A, Who, C) :- o:heard(A, Who, C), {ENDLESS}.""" .
        :una a o:Agent . :vic a o:Agent .
        :first a o:Holding ; o:holder :una ; o:text "Dawn." .
        :told a o:Telling ; o:tick 1 ; o:from :vic ; o:to :una ; o:intent o:Deceptive ; o:claim ( :vic o:is-asleep ) .
        :last a o:Holding ; o:tick 2 ; o:holder :una ; o:text "Dusk." .'''
    )
    with World.open(path, max_rows=1000, skip_errors=True) as world:
        assert known_to_una(world) == {"first", "last"}


def test_a_step_in_which_sqlite_gives_up_the_write_is_not_merely_refused(world):
    store = session_of(world).store
    with pytest.raises(OmniaError) as refused, store.writing(), store.step():
        store.connection.rollback()
        raise OmniaError("too-large", "it was stopped.")
    assert refused.value.code == "storage"
