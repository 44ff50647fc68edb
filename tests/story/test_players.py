"""Several humans in one game. Models wait for the test, so nothing here is timed."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from omnia import Game, OmniaError
from omnia.story.audit import prompts
from omnia.world import session_of
from tests.support.stages import PLANTED, fact, house, scripted

IN = "located-in"
APART = [fact("dee", IN, "study")]
PLAYERS = ["ann", "cy"]


def rounds(game, player):
    actors = []
    while actor := game.answering(player):
        actors.append(game.play(actor=actor).actor)
    return actors


@contextmanager
def at_work(world, *replies, actor="bob"):
    """A game in which the first reply of an actor's model waits until the block ends. Then its turn is `game.slow`."""
    asked, released = threading.Event(), threading.Event()

    def slow(request):
        asked.set()
        assert released.wait(30)
        return replies[0]

    game = Game(world, players=PLAYERS, provider=scripted(actor=[slow, *replies[1:]]))
    with ThreadPoolExecutor() as pool:
        game.slow = pool.submit(game.play, actor=actor)
        assert asked.wait(30)
        try:
            yield game
        finally:
            released.set()


def test_no_model_or_routine_acts_for_a_human():
    world = house(rules="routine(A, :attic) :- triple(A, rdf:type, o:Agent).")
    game = Game(world, players=PLAYERS)
    for _ in range(4):
        game.play('"Hello."', actor="ann")
        rounds(game, "ann")
    assert "cy" not in {each.actor for each in game.transcript()} | {each.holder for each in game.calls()}
    assert (game.view("cy").place, game.next_actor) == ("the study", "cy")
    for attempt in (game.play, lambda: game.play(actor="ann")):
        with pytest.raises(OmniaError, match="no model acts for her"):
            attempt()
    for attempt in (game.view, lambda: game.play('"Hello."')):
        with pytest.raises(OmniaError, match="several players"):
            attempt()


def test_each_is_answered_by_those_with_her_whatever_the_other_does():
    game = Game(house(*APART), players=PLAYERS, provider=scripted(actor=['"Yes."'] * 9))
    game.play('"Hello."', actor="ann")
    game.play('"Hello."', actor="cy")
    assert (game.next_actor, rounds(game, "ann"), rounds(game, "cy")) == ("dee", ["bob"], ["dee"])
    for _ in range(3):
        game.play('"Well?"', actor="ann")
        assert rounds(game, "ann") == ["bob"]
    assert (game.answering("cy"), game.next_actor) == (None, "cy")


def test_a_save_keeps_its_players(tmp_path):
    Game.start("harrow-house", save=tmp_path / "a.omnia", players=["imre", "corvin"]).close()
    with Game.resume(tmp_path / "a.omnia", player="corvin") as game:
        game.play("wait")
        assert (game.player, game.players) == ("corvin", ["imre", "corvin"])
    with Game.resume(tmp_path / "a.omnia") as game:
        assert (game.player, game.players) == (None, ["imre", "corvin"])


def test_another_room_does_not_wait_for_a_model():
    with at_work(house(*APART), '"Slow."', '"Quick."') as game:
        game.play('"Hello."', actor="cy")
        assert rounds(game, "cy") == ["dee"]
    assert (game.slow.result().number, game.news("ann")) == (3, ["Bob says: “Slow.”"])
    assert [each.undone for each in game.calls() if each.role == "actor"] == [False, False]
    assert {each.fault for each in prompts.audit(session_of(game.world))} == {None}


def test_a_secret_for_one_is_not_said_before_another_who_has_come_in():
    guard = {"id": "oath", "holder": "bob"}
    secret = {"kind": "holding", "holder": "bob", "text": PLANTED, "guards": ["oath"]}
    world = house(secret, fact("door", "is-open"), guards=[guard], rules="released(:oath, :ann).")
    with at_work(world, f'"It is {PLANTED}."', '"Nothing."') as game:
        game.move({"holder": "cy", "verb": "go"})
    assert game.slow.result().prose == '"Nothing."'
    assert [PLANTED in each.prompt for each in game.calls() if each.role == "actor"] == [True, False]


def test_a_turn_is_read_again_if_what_it_answers_is_undone():
    world = house(*APART)
    Game(world, players=PLAYERS).play(f'"{PLANTED}"', actor="ann")
    with at_work(world, f'"You said {PLANTED}."', '"Nothing."') as game:
        game.undo("ann")
    assert game.slow.result().prose == '"Nothing."'


def test_nobody_has_two_turns_for_one():
    world = house(*APART)
    with at_work(world, '"Slow."') as game:
        Game(world).play(actor="bob")
    with pytest.raises(OmniaError, match="another turn meanwhile"):
        game.slow.result()


def test_an_undo_never_takes_back_anothers_turn():
    game = Game(house(*APART), players=PLAYERS)
    game.play('"One."', actor="ann")
    rounds(game, "ann")
    game.play('"Two."', actor="cy")
    rounds(game, "cy")
    version = game.world.version
    for take_back in (game.undo, game.retry):
        with pytest.raises(OmniaError, match="another player has played since"):
            take_back("ann")
    assert game.world.version == version
    assert (game.retry("cy").actor, game.undo("cy"), game.undo("ann"), game.turn) == ("dee", 2, 2, 0)
