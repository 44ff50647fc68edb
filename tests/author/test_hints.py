"""A query with a slip in a name says what may have been meant."""

import json

import pytest

from omnia import World
from tests.author.test_sparql import twins  # noqa: F401


@pytest.fixture(scope="module")
def house():
    with World.open("harrow-house") as world:
        yield world


@pytest.mark.parametrize(
    ("goal", "meant"),
    [
        ("canon(X, :trade, cook)", '"cook"'),
        ("canon(X, :trade, :cook)", '"cook"'),
        ("canon(nell, P, O)", ":nell"),
        ("canon(X, :trad, O)", ":trade"),
    ],
)
def test_a_refused_goal_names_the_nearest(house, goal, meant):
    for op in ("query", "why"):
        assert house.call({"op": op, "goal": goal})["error"]["message"].endswith(f"Did you mean {meant}?")


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ({"goal": "triple(:nel, P, O)"}, ":nell"),
        ({"goal": "triple(X, rdf:type, :Agent)"}, "o:Agent"),
        ({"goal": 'canon(X, :trade, "Cook")'}, '"cook"'),
        ({"goal": 'believes("nell", S, P, O)'}, ":nell"),
        ({"goal": "canon(X, _, _), X = :imer"}, ":imre"),
        ({"goal": "busy(:imer)", "rules": "busy(X) :- canon(X, :trade, _)."}, ":imre"),
        ({"query": "SELECT * { :nel ?p ?o }"}, ":nell"),
        ({"query": "SELECT * { ?s o:from/rdfs:lable ?o }"}, "rdfs:label"),
        ({"query": "SELECT * { ?s a o:agent }"}, "o:Agent"),
        ({"query": "SELECT * { ?s a o:Agent FILTER (?s = :imer) }"}, ":imre"),
        ({"query": "SELECT * { :imer ?p ?o }", "holder": "imre"}, ":imre"),
    ],
)
def test_a_query_that_finds_nothing_is_answered_with_a_hint(house, asked, meant):
    reply = house.call({"op": "query" if "goal" in asked else "sparql", **asked})
    assert reply["rows"] == []
    assert [hint.endswith(f"Did you mean {meant}?") for hint in reply["hints"]] == [True]


@pytest.mark.parametrize(
    "asked",
    [
        {"goal": 'canon(X, :trade, "astronaut")'},
        {"goal": "rank(X, :nelly)", "rules": "rank(1, :nelly)."},
        {"goal": "triple(X, rdf:type, o:Guise)"},
        {"query": 'CONSTRUCT { ?s :nelly "Cook" } { ?s a o:Agent FILTER regex(xsd:string(?s), "nel") }'},
    ],
)
def test_a_sound_query_has_no_hints(house, asked):
    assert house.call({"op": "query" if "goal" in asked else "sparql", **asked}).keys().isdisjoint({"hints", "error"})


def test_her_hints_tell_nothing_of_what_she_lacks(twins):  # noqa: F811
    query = "ASK { :zanzibar ?p :zanzibr }"
    one, other = (world.sparql(query=query, holder="una", tick=2).hints for world in twins)
    assert one == other == [":zanzibar is not in her graph.", ":zanzibr is not in her graph."]


def test_what_the_commands_print(omnia, saved):
    printed = [omnia("query", saved, goal).stdout for goal in ("now(0)", "now(7)", "now(T), T > 7")]
    assert printed == ["Yes.\n", "No.\n", "No rows.\n"]
    assert omnia("shell", saved, input="now(7)\n").stdout == "No.\n"
    assert json.loads(omnia("query", saved, "now(7)", "--json").stdout) == {"ok": True, "rows": []}
    for done in (omnia("query", saved, "triple(:unna, P, O)"), omnia("sparql", saved, "SELECT * { :unna ?p ?o }")):
        assert (done.exit_code, done.stdout) == (0, "No rows.\n")
        assert done.stderr == ":unna is not in this world. Did you mean :una?\n"
