import json
import random

import pytest

from omnia import Game, World
from omnia.llm import Scripted
from omnia.solve import solve
from tests.conftest import seeds

HEAD = """@prefix : <https://example.org/keep#> . @prefix o: <urn:omnia:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
: a o:World ; o:timescale "hour" .
:ann a o:Agent ; o:located-in :yard .
:yard a o:Place . :shed a o:Place . :keep a o:Place .
:path a o:Portal ; o:from :yard ; o:to :shed ; o:sound 1 ; o:sight 1 .
:gate a o:Portal ; o:from :yard ; o:to :keep ; o:sound 1 ; o:sight 1 ; o:is-open false ; :is-locked true .
:is-locked a o:Predicate ; o:takes o:Nothing ; o:changes true ; o:visibility o:Public ; o:blocks o:Passage .
:key a o:Thing . :gem a o:Thing ; o:located-in :keep . :rag a o:Thing ; o:located-in :yard .
[] a o:Fact ; o:claim ( :key o:located-in :shed ) ; o:visibility o:Private ; o:classification "narrator" .
: o:rules "permitted(A, :gate, :is-locked) :- canon(:key, o:located-in, A)." .
"""
GEM = ':rich a o:Ending ; rdfs:label "Rich" ; o:outcome o:Won ; o:when "canon(:gem, o:located-in, :ann)" .\n'
WAY = ["go to shed", "search shed", "take key", "go to yard", "unlock gate", "open gate", "go to keep", "take gem"]
GAMES = {
    "drowned-lantern": "marta",
    "harrow-house": "imre",
    "glass-key": "wick",
    "othello": "emilia",
    "larch-pass": "ines",
}


def keep(folder, *more):
    (path := folder / "keep.ttl").write_text(HEAD + "\n".join(more))
    return path


def ending_of(path, player, moves):
    with Game.start(path, player=player, provider=Scripted({})) as game:
        for move in moves:
            game.move(move)
        return game.ending


def test_it_finds_the_shortest_way_and_that_replays(omnia, tmp_path):
    done = omnia("solve", keep(tmp_path, GEM), "--play", "ann", "--json")
    reply = json.loads(done.stdout)
    assert (done.exit_code, reply["found"], reply["ending"]) == (0, True, "rich")
    assert [each["text"] for each in reply["moves"]] == WAY
    assert ending_of(tmp_path / "keep.ttl", "ann", reply["moves"]).id == "rich"


def test_without_a_thing_it_says_what_was_lacking(omnia, tmp_path):
    done = omnia("solve", keep(tmp_path, GEM), "--play", "ann", "--without", "key")
    assert done.exit_code == 1
    assert "There is no way. Everything was searched" in done.stdout
    assert "does not hold “ann carries gem”" in done.stdout
    cut = solve(tmp_path / "keep.ttl", player="ann", max_states=2)
    assert (cut.found, cut.exhaustive, cut.states) == (False, False, 2)


def test_it_waits_for_a_scene_and_keeps_clear_of_a_loss(tmp_path):
    path = keep(
        tmp_path,
        GEM,
        ':thaw a o:Event ; o:tick 3 ; o:when "canon(:rag, o:located-in, :shed)" ;',
        "o:sets ( o:not ( :gate :is-locked ) ) .",
        ':stung a o:Ending ; rdfs:label "Stung" ; o:outcome o:Lost ; o:when "canon(:key, o:located-in, :ann)" .',
    )
    found = solve(path, player="ann")
    assert ending_of(path, "ann", found.moves).id == "rich"
    assert [each.text for each in found.moves if each.verb in ("drop", "wait")] == ["drop rag", "wait", "wait", "wait"]
    assert solve(path, player="ann", ending="stung").moves[-1].text == "take key"


def test_it_goes_on_from_a_save_and_leaves_it_as_it_was(tmp_path):
    with Game.start(keep(tmp_path, GEM), save=tmp_path / "s.omnia", player="ann", provider="mock") as game:
        for text in ("take rag", *WAY[:3]):
            game.play(text)
        game.undo()
    before = (tmp_path / "s.omnia").read_bytes()
    assert [each.text for each in solve(tmp_path / "s.omnia", player="ann").moves] == WAY[2:]
    assert (tmp_path / "s.omnia").read_bytes() == before


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("--play", "anne"), "Did you mean ann?"),
        (("--play", "ann", "--ending", "rick"), "Did you mean rich?"),
        (("--play", "ann", "--without", "keys"), "Did you mean key?"),
    ],
)
def test_a_wrong_name_is_refused(omnia, tmp_path, args, message):
    done = omnia("solve", keep(tmp_path, GEM), *args)
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_a_world_with_no_ending_is_refused(omnia):
    assert "has no ending" in omnia("solve", "talking-room", "--play", "ada").stderr


def test_validate_catches_an_unfair_mystery(tmp_path):
    def findings(*more):
        return [(each.code, each.line, each.message) for each in World.validate(keep(tmp_path, GEM, *more)).findings]

    expectation = "[] a o:Expectation ; o:holder :ann ; o:reaches :rich ; o:needs :key, :rag ."
    ((code, line, message),) = findings(expectation)
    assert (code, line) == ("failed-expectation", HEAD.count("\n") + 3)
    assert f"only with :rag, but does without it: {'; '.join(WAY)}" in message
    ((_, _, message),) = findings(expectation, ': o:rules "forbidden(A, \\"No.\\") :- handles(A, :key)." .')
    assert message == ":ann is expected to reach :rich, but there is no way."


GOALS = [
    *("canon(:rag, o:located-in, :shed)", "canon(:rag, o:located-in, :bo)", "not canon(:rag, o:located-in, :yard)"),
    *("canon(:ann, o:located-in, :shed)", "canon(:ann, o:located-in, :keep)", "now(T), T > 0", "now(0)"),
    *("o:holds(:ann, ( :bo :is-sly ))", "o:holds(:bo, ( :rag :is-sly ))", "o:heard(:ann, :bo, ( :rag :is-sly ))"),
    *("not o:holds(:bo, ( :rag :is-sly ))", "o:knows(:bo, ( :rag o:located-in :shed ))", "o:happened(:cry)"),
]
SMALL = """:bo a o:Agent ; o:located-in :shed . :is-sly a o:Predicate ; o:takes o:Nothing .
[] a o:Holding ; o:holder :bo ; o:claim ( :bo :is-sly ) . [] a o:Holding ; o:holder :ann ; o:claim ( :rag :is-sly ) .
:cry a o:Event ; o:when "canon(:rag, o:located-in, :ann), canon(:ann, o:located-in, :shed)" .
"""


@pytest.mark.parametrize("seed", seeds(range(10), 1))
def test_whatever_random_play_brings_about_it_finds(seed, tmp_path):
    """So it leaves out no move that matters."""
    dice = random.Random(seed)
    with Game.start(keep(tmp_path, SMALL), player="ann", provider=Scripted({})) as game:
        for _ in range(10):
            moves = [each for each in game.moves() if each.seconds is None]
            verb = dice.choice(sorted({each.verb for each in moves}))
            game.move(dice.choice([each for each in moves if each.verb == verb]))
        met = [goal for goal in GOALS if game.world.query(goal=goal).rows]
    path = keep(tmp_path, SMALL, f':end a o:Ending ; rdfs:label "End" ; o:when "{", ".join(met)}" .')
    found = solve(path, player="ann")
    assert found.found, met
    assert ending_of(path, "ann", found.moves).id == "end"


@pytest.mark.parametrize(
    "scenario", [pytest.param(each, marks=[pytest.mark.thorough] * (n > 0)) for n, each in enumerate(GAMES)]
)
def test_each_bundled_game_can_be_won(scenario):
    found = solve(scenario, player=GAMES[scenario])
    assert ending_of(scenario, GAMES[scenario], found.moves).outcome == "won"
