"""The studio's game, without a browser."""

import json
from concurrent.futures import ThreadPoolExecutor

from omnia.llm import ModelError, Scripted
from omnia.llm.mock import Mock
from omnia.server.studio.play_routes import Table
from tests.server.studio.test_routes import (
    Studio,
    folder,  # noqa: F401
)
from tests.server.test_play import Hung


class Seat:
    def __init__(self, source, player, *replies):
        self.studio = Studio(source, provider=Scripted({"actor": list(replies)}, otherwise=Mock()))
        self.game = self.studio.ask("play/begin", player=player)["game"]

    def __call__(self, route, status=200, **fields):
        return self.studio.post(f"play/{route}", status, game=self.game, **fields)


def test_no_route_gives_a_player_more_than_reached_her_unless_asked_to_reveal():
    seat = Seat("harrow-house", "imre", '"Nobody." (I am in the cabinet.)')
    seat("turn", prose='"Who is there?"')
    requests = [
        ("turn", {}),
        ("scene", {}),
        ("cast", {}),
        ("view", {}),
        ("prompts", {"turn": 1}),
        ("prompts", {"turn": 2}),
    ]
    hers = [seat(route, **fields) for route, fields in requests]
    revealed = [seat(route, reveal=True, **fields) for route, fields in requests]
    hers += [seat.studio.ask("play/look"), seat("retry"), seat("undo")]
    for word in ("nell", "corvin", "i am in the cabinet", "vial"):
        assert word not in json.dumps(hers).lower()
        assert word in json.dumps(revealed).lower()
    assert "someone out of sight" in json.dumps(hers).lower()
    seat("turn", 400, actor="nell")
    seat("view", 400, holder="corvin")
    # A new route must be walked too. A save is the whole world, and says so.
    routes = {name for name in vars(Table) if not name.startswith("_")}
    assert routes == {*dict(requests), "look", "retry", "undo", "begin", "download", "close"}


def test_a_retry_that_fails_leaves_the_turn_standing():
    seat = Seat("harrow-house", "imre", '"First."', ModelError("the server is down."), '"Second."')
    seat("turn", prose='"Who is there?"')
    assert "First" in str(seat("turn")["passages"])
    failed = seat("retry")
    assert failed["failure"] == {"turn": 2, "message": "the server is down."}
    assert "First" in str(failed["passages"])
    assert seat("prompts", turn=2)["calls"] == []
    assert seat("prompts", turn=2, reveal=True)["calls"][-1]["error"] == "the server is down."
    assert seat("undo")["passages"] == []
    seat("undo", 400)
    seat("turn", 413, prose="x" * 8001)


def test_a_game_is_of_the_unsaved_texts_and_is_replaced_only_on_purpose(folder):  # noqa: F811
    seat = Seat(folder, None)
    studio, before = seat.studio, (folder / "world.ttl").read_text()
    seat("turn")
    assert not studio.ask("play/look")["is_stale"]
    studio.texts["world.ttl"] = before.replace('"Ada"', '"Adelaide')
    assert studio.ask("play/look")["is_stale"]
    studio.ask("play/begin", 409, player="ada")
    refusal = studio.ask("play/begin", 400, player="ada", replaces=seat.game)["error"]
    assert "world.ttl" in str(refusal)
    assert "omnia-studio-" not in str(refusal)
    assert len(seat("scene")["turns"]) == 1

    studio.texts["world.ttl"] = before.replace('"Ada"', '"Adelaide"')
    new = studio.ask("play/begin", player="ada", replaces=seat.game)["game"]
    assert studio.post("play/view", game=new)["name"] == "Adelaide"
    seat("scene", 404)
    assert (folder / "world.ttl").read_text() == before


def test_the_command_refuses_a_provider_before_it_serves(omnia):
    result = omnia("studio", "harrow-house", "--port", "0", "--provider", "gemeni")
    assert (result.exit_code, "Did you mean gemini" in result.output) == (2, True)


def test_a_hung_model_keeps_no_read_waiting():
    hung = Hung()
    seat = Seat("talking-room", None, hung)
    with ThreadPoolExecutor() as pool:
        try:
            turn = pool.submit(seat, "turn")
            assert hung.waiting.acquire(timeout=60)
            assert pool.submit(seat, "scene").result(30)["turns"] == []
            assert not turn.done()
        finally:
            hung.go.set()
