"""The studio's games, without a browser."""

from concurrent.futures import ThreadPoolExecutor

from omnia.llm import ModelError
from tests.server.test_play import Hung
from tests.support.stages import scripted
from tests.support.studio import Client


def begun(studio, player=None):
    game = studio.ask("play/begin", player=player)["game"]
    return game, lambda op, status=200, **fields: studio.post(f"/v1/saves/{game}/{op}", status, **fields)


def test_a_retry_that_fails_leaves_the_turn_standing(tmp_path):
    studio = Client("harrow-house", tmp_path, provider=scripted(actor=['"First."', ModelError("the server is down.")]))
    game, call = begun(studio, "imre")
    call("play", prose='"Who is there?"')
    before = studio.post("play/transcript", game=game)["turns"]
    call("retry_turn", 502)
    assert studio.post("play/transcript", game=game)["turns"] == before != []
    assert studio.post("play/prompts", game=game)["calls"][-1]["error"] == "the server is down."


def test_a_game_is_of_the_unsaved_texts_and_outlasts_the_studio(mill, tmp_path):
    studio, before = Client(mill, tmp_path / "games"), (mill / "world.ttl").read_text()
    studio.texts["world.ttl"] = before.replace('"Ada"', '"Adelaide')
    refusal = str(studio.ask("play/begin", 400, player="ada"))
    assert "world.ttl" in refusal and "omnia-studio-" not in refusal
    studio.texts["world.ttl"] = before.replace('"Ada"', '"Adelaide"')
    game, call = begun(studio, "ada")
    assert call("move", verb="wait", text="wait")["view"]["name"] == "Adelaide"
    assert not studio.ask("play/join", game=game)["is_stale"]

    again = Client(mill, tmp_path / "games")
    assert [(each["id"], each["turn"]) for each in again.post("play/games")["games"]] == [(game, 1)]
    assert again.ask("play/join", game=game)["is_stale"]
    assert (mill / "world.ttl").read_text() == before


def test_a_copy_of_a_save_is_played(masked_save, tmp_path):
    before, studio = masked_save.read_bytes(), Client(masked_save, tmp_path / "games")
    game = studio.info["save"]
    assert studio.files == [] and studio.ask("overview", game=game)["topics"]
    turn = studio.post(f"/v1/saves/{game}/undo_turn")["turn"]
    assert [each["turn"] for each in Client(masked_save, tmp_path / "games").post("play/games")["games"]] == [turn]
    assert masked_save.read_bytes() == before


def test_the_lobby_has_only_those_who_can_be_played(tmp_path):
    parts = Client("drowned-lantern", tmp_path).ask("play/parts")
    assert "tobin" not in str(parts) and "marta" in str(parts)
    assert [each["id"] for each in Client("larch-pass", tmp_path).ask("play/parts")["meant"]] == ["ines"]


def test_the_command_refuses_a_provider_before_it_serves(omnia):
    result = omnia("studio", "harrow-house", "--port", "0", "--provider", "gemeni")
    assert (result.exit_code, "Did you mean gemini" in result.output) == (2, True)


def test_a_hung_model_keeps_no_read_waiting_and_can_be_stopped(tmp_path):
    hung = Hung()
    studio = Client("talking-room", tmp_path, provider=scripted(actor=[hung]))
    game, call = begun(studio)
    with studio.http, ThreadPoolExecutor() as pool:
        try:
            turn = pool.submit(call, "play", 409)
            assert hung.waiting.acquire(timeout=60)
            assert studio.post("play/transcript", game=game)["turns"] == []
            assert studio.http.get(f"/v1/saves/{game}/file").is_success and call("view")["is_waiting"]
            assert call("stop")["stopped"] and "stopped" in turn.result(30)["error"]["message"]
            assert call("play")["turn"] == 1
        finally:
            hung.go.set()
