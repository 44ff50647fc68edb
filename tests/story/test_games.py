"""Moves, scenes and endings in a game: in Python, at the terminal and over HTTP."""

import json
import random

import pytest
from starlette.testclient import TestClient

from omnia import Game, OmniaError, ask
from omnia.llm import Scripted
from tests.conftest import seeds
from tests.server.test_http import LOCAL, served
from tests.story.test_moves import GUARD, IN, game_in, held, play, texts
from tests.support.stages import canon, denial, fact, house, scripted

TAKEN = "canon(:lamp, o:located-in, :ann)"
WON = {"id": "dee-wins", "when": TAKEN, "label": "{:dee} smiles", "outcome": "won"}


def shout(actor, at="hall", **fields):
    return {"op": "commit", "event": {"id": "shout", "at": at, "actor": actor, "label": "A shout.", **fields}}


def test_an_ending_stops_play_and_an_undo_goes_on():
    game = game_in(endings=[WON], premise="{:dee}\n  is about.")
    assert (game.premise, game.ending) == ("a masked woman is about.", None)
    assert game.move({"verb": "take", "thing": "lamp"}).ending == "dee-wins"
    assert (game.ending.label, game.ending.outcome) == ("a masked woman smiles", "won")
    assert (game.moves(), game.next_actor, game.can_act("ann")) == ([], None, False)
    for turn in (game.play, lambda: game.play("(Hm.)"), lambda: game.move({"verb": "wait"})):
        with pytest.raises(OmniaError, match="has ended"):
            turn()
    game.undo()
    assert game.ending is None
    assert game.move({"verb": "wait"}).tick == 1


def test_a_scene_obeys_what_script_steps_obey():
    game = game_in(scenes=[{"id": "cry", "when": TAKEN, "requests": [shout("cy")]}])
    turn = game.move({"text": "take a lamp"})
    assert (turn.scenes, turn.notes) == ([], ["the scene cry was not played: cy is somewhere else."])
    game.world.commit(tick=0, records=[fact("bob", "is-asleep")])
    assert game.world.query(goal="o:happened(:shout)").rows
    game = game_in(scenes=[{"id": "cry", "when": TAKEN, "requests": [shout("cy", sets=[["cy", IN, "hall"]])]}])
    turn = game.move({"text": "take a lamp"})
    assert (turn.scenes, [each.kind for each in turn.beats]) == (["cry"], ["action", "script"])
    assert game.news() == ["Ann takes a lamp.", "A shout."]


def test_a_long_wait_stops_at_each_scene():
    game = game_in(scenes=[{"id": "cry", "when": "now(_)", "since": 3, "until": 3, "requests": [shout("bob")]}])
    assert game.move({"text": "wait a day"}).scenes == ["cry"]
    assert game.world.query(goal="triple(:shout, o:tick, T)").rows == [{"T": 3}]


def test_prose_and_ask_set_scenes_off():
    heard = {"id": "cry", "when": "o:heard(:bob, :ann, ( :cy :is-spy ))", "requests": [shout("bob")]}
    reply = {"claims": [{"sentence": 1, "subject": "Cy", "relation": "is-spy"}]}
    game = Game(house(held("ann", "cy", "is-spy"), scenes=[heard]), player="ann", provider=scripted(extractor=[reply]))
    assert game.play('"Cy is a spy."').scenes == ["cry"]
    world = house(held("ann", "cy", "is-spy"), scenes=[heard])
    ask(world, "Well?", holder="ann", from_="bob", provider=scripted(actor=["Cy is a spy."], extractor=[reply]))
    assert world.query(goal="o:happened(:shout)").rows


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        *((each, "take a lamp") for each in ("take a lamp", "Take the lamp.", "*take lamp*", "I pick up the lamp")),
        *(("go attic", "go to the attic"), ("examine the box", "search a box"), ("wait", "wait")),
        ("ask bob about yourself", "ask Bob about yourself"),
    ],
)
def test_a_typed_turn_that_plainly_is_a_move_costs_no_call(typed, text):
    game = game_in()
    assert game.play(typed).move.text == text
    assert list(game.calls()) == []


@pytest.mark.parametrize(
    "typed", ['"take the lamp"', "(take the lamp)", "take the lamp secretly", "take", "take the pin"]
)
def test_anything_more_is_prose(typed):
    game = Game(house(), player="ann", provider="mock")
    assert game.play(typed).move is None


def test_a_move_is_taken_as_a_model_or_as_json_and_may_be_retried():
    game = game_in()
    (move,) = (each for each in game.moves() if each.text == "take a lamp")
    for form in (move, move.model_dump(), move.model_dump_json(), {"handle": move.handle}):
        assert game.move(form).move == move
        game.undo()
    game.move(move)
    assert (game.retry().move, game.turn, canon(game.world, "lamp", IN)) == (move, 1, ["ann"])
    for wrong, message in (("take it", "or its JSON"), ({"verb": "take"}, "2 of her moves"), ({}, "names no move")):
        with pytest.raises(OmniaError, match=message):
            game.move(wrong)


HIDDEN = [
    *(fact("gem", IN, "hall", visibility="private"), fact("dee", IN, "box"), fact("door", "is-locked")),
    *(fact("box", "is-locked"), held("bob", "cy", "is-spy"), fact("coin", IN, "bob"), denial("panel", "is-locked")),
    *(fact("bob", "is-stunned", visibility="private"), held("bob", "dee", "is-called", "Deirdre")),
]


@pytest.mark.parametrize("seed", seeds(range(6), 1))
def test_her_moves_hint_at_nothing_hidden(seed):
    """They are the same in two worlds for as long as her view is."""
    dice = random.Random(seed)
    games = game_in(), game_in(*dice.sample(HIDDEN, 5), guards=[GUARD], endings=[{**WON, "when": "now(99)"}])
    assert games[0].view() == games[1].view()
    for _ in range(12):
        if games[0].view() != games[1].view():
            break
        assert games[0].moves() == games[1].moves()
        text = dice.choice(texts(games[0]))
        for game in games:
            play(game, text)


def test_the_terminal_lists_moves_and_shows_the_ending(omnia):
    typed = "/moves\n/moves accuse\n999\naccuse bram\nwait\n/undo\n/moves quay\n1\n"
    shown = omnia("play", "--scenario", "drowned-lantern", "--play", "marta", input=typed).output
    order = ["Four nights ago", "1  go to the quay", "/moves ask", "numbered 1 to", "You have lost.", "/undo takes"]
    order += ["is taken back", "Marta goes to the quay"]
    assert [shown.index(each) for each in order] == sorted(shown.index(each) for each in order)
    assert "Marta waits" not in shown
    assert " says" not in shown


def test_her_moves_over_http_have_handles_and_no_ids():
    with served("harrow-house", "--holder", "imre") as app:
        client = TestClient(app, base_url=LOCAL)

        def move(text, wrap=lambda move: move):
            listed = client.post("/v1/moves", json={}).json()["moves"]
            assert all(each.keys() == {"verb", "text", "handle"} for each in listed)
            assert "corvin" not in json.dumps(listed).lower()
            return client.post("/v1/move", json=wrap(next(each for each in listed if each["text"] == text))).json()

        move("go to the hall", lambda move: {"move": move})
        assert client.post("/v1/move", json={"verb": "search", "thing": "corvin"}).status_code == 403
        assert client.post("/v1/move", json={"handle": "0"}).json()["error"]["message"].startswith("that is not one")
        assert "Mr Ash carries a blue vial." in move("search Mr Ash", lambda move: {"move": move["handle"]})["news"]
        assert move("accuse Mr Ash")["ending"].keys() == {"label", "text", "outcome", "tick"}
        assert client.post("/v1/move", json={"verb": "wait"}).status_code == 409


def test_a_game_that_owns_its_loop_moves_anyone():
    with served("othello", "--play", "emilia") as app:
        client = TestClient(app, base_url=LOCAL)
        listed = client.post("/v1/moves", json={"holder": "emilia"}).json()["moves"]
        reply = client.post("/v1/move", json=listed[0]).json()
        assert (reply["view"]["place"], reply["ending"], reply["tick"]) == ("the great hall", None, 14)
        assert client.post("/v1/advance", json={"tick": 19}).json()["scenes"] == ["murder", "death"]


def test_talked_out_of_it_othello_does_not_do_it():
    with Game.start("othello", player="emilia", provider=Scripted({})) as game:
        told = "tell Othello that Emilia found the handkerchief"
        play(game, "go to the great hall", "go to the upper gallery", told, "wait a day")
        assert not game.world.query(goal="o:happened(:murder)").rows
        assert game.ending.id == "unfinished"


@pytest.mark.parametrize(
    ("scenario", "player", "other", "guess", "moves"),
    [
        ("drowned-lantern", "marta", "silas", ["silas", "lit-false-light"], ["accuse Silas"]),
        ("drowned-lantern", "marta", "bram", ["silas", "lit-false-light"], ["ask Bram about Silas", "accuse Silas"]),
        ("harrow-house", "imre", "hob", ["aldous", "poisoned-by", "corvin"], ["go to the hall", "accuse Mr Ash"]),
        *(
            pytest.param(*each, marks=pytest.mark.thorough)
            for each in (
                (
                    "glass-key",
                    "wick",
                    "odile",
                    ["pell", "informs-on", "crew"],
                    ["ask Odile Marsh about Pell", "accuse Pell"],
                ),
                (
                    "larch-pass",
                    "ines",
                    "oda",
                    ["brandt", "killed-by", "lenz"],
                    ["go to the hall", "go to the parlour", "accuse Lenz"],
                ),
            )
        ),
    ],
)
def test_a_guess_handed_back_does_not_win(scenario, player, other, guess, moves):
    with Game.start(scenario, player=player, provider=Scripted({})) as game:
        game.world.transmit(tick=game.tick, from_=player, to=other, intent="deceptive", claim=guess, id="fancy")
        if other == "silas":
            assert play(game, "ask Silas about Silas").endswith("Silas tells you nothing of that.")
        else:
            game.world.transmit(tick=game.tick, from_=other, to=player, source="fancy")
        play(game, *moves)
        assert game.ending.outcome == "lost"
