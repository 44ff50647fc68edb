"""The commands take dated claims, and print claims as they take them."""

import json

import pytest

from omnia import World
from omnia.cli.shell_session import Conversation

SOURCE = '''\
@prefix o: <urn:omnia:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix : <https://example.org/ring#> .
: a o:World ; o:rules """
o:concludes(A, ( Who :is-thief )) :- o:is_a(Who, :Guest), o:holds(A, ( o:at 10 ( Who o:located-in :study ) )).
o:doubts(A, Who, Claim) :- o:heard(A, Who, Claim), o:refutes(A, Claim).
""" .
:Guest rdfs:subClassOf o:Agent .
:study a o:Place .  :hall a o:Place .
:ann a :Guest ; o:located-in :study ; o:is-called "Ann Lark" .
:bo a o:Agent ; o:located-in :study .
:is-thief a o:Predicate ; o:takes o:Nothing .
:alibi a o:Event ; o:tick 11 ; o:at :study ; o:actor :ann ; rdfs:label "{:ann} speaks." ;
    o:lies ( o:at 10 ( :ann o:located-in :hall ) ) .
'''
THERE = "at 10 ann located-in study"


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ring")
    (folder / "ring.ttl").write_text(SOURCE)
    with World.open(folder / "ring.ttl") as world:
        world.backup(folder / "ring.omnia")
    return folder / "ring.omnia"


@pytest.mark.parametrize(
    ("args", "printed"),
    [
        (("check", THERE, "--holder", "bo"), f"{THERE} holds agrees no"),
        (("why", *THERE.split(), "--holder", "bo"), "had it in view as tick 10 ended"),
        (("who-holds", THERE), "Canon agrees."),
        (("trace", "at 10 ann located-in hall", "--holder", "bo"), "alibi bo heard ann lie"),
        (("timeline", "--claim", THERE), "At tick 10"),
        (("query", "o:doubts(A, Who, Claim)"), "bo ann at 10 ann located-in hall"),
        (("query", "triple(:alibi, o:lies, Claim), o:heard(A, _, Claim)"), "at 10 ann located-in hall bo"),
        (("dossier", "ann", "--holder", "bo"), "Word: doubted"),
    ],
)
def test_a_command(omnia, ring, args, printed):
    result = omnia(args[0], ring, *args[1:])
    assert result.exit_code == 0, result.output
    assert printed in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("goal", "meant"),
    [
        ("o:holds(:bo, ( :ann :is-theif ))", "is-thief"),
        ("o:holds(:bo, ( o:at 10 ( :anne o:located-in _ ) ))", "ann"),
        ('o:is_true(( Who o:is-called "Ann Lurk" ))', '"Ann Lark"'),
        ("o:is_a(Who, :Gest)", ":Guest"),
    ],
)
def test_a_slip_in_a_goal(omnia, ring, goal, meant):
    assert f"Did you mean {meant}?" in omnia("query", ring, goal).stderr


def test_the_shell_keeps_rules_with_brackets(omnia, ring):
    text = """
        clue(( :ann :is-thief )).
        wise(A, C) :- clue(C), o:holds(A, C), o:believes(A, :bo, _, _), A != :ann.
        wise(A, C)
        o:concludes(:bo,
            ( :ann :is-thief )).
    """
    replies = map(json.loads, omnia("shell", ring, "--json", input=text).stdout.splitlines())
    assert [reply["rows"] for reply in replies] == [[{"A": "bo", "C": ["ann", "is-thief"]}], [{}]]


def test_the_shell_completes_them(ring):
    with World.open(ring) as world:
        offered = Conversation(world, None, None, as_json=False).completions("")
    assert {"o:holds(", "o:believes(", "o:at", "o:not", ":Guest"} <= set(offered)
    assert ":Agent" not in offered
