"""Voicing and turns of play over HTTP."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from omnia import Game, OmniaError, World, ask
from omnia.llm import ModelError, Models, Scripted
from omnia.llm.mock import Mock
from omnia.server.build_service import offer
from tests.server.test_http import client_of, connected, listening, post, served
from tests.support.loopback import Server, status

GREETING = {"prose": '"Good evening."'}


@pytest.fixture
def lantern():
    with World.open("drowned-lantern") as world:
        yield world


def actors(reply):
    return [turn["actor"] for turn in reply["turns"]]


def test_a_round_is_the_loop_of_a_python_game(lantern):
    client = client_of(lantern, player="marta")
    played = client.post("/v1/play", json=GREETING).json()
    with Game.start("drowned-lantern", player="marta") as game:
        turns = [game.play(GREETING["prose"])]
        while game.next_actor != "marta":
            turns.append(game.play())
        assert [each["beats"] for each in played["turns"]] == [turn.model_dump()["beats"] for turn in turns]
        assert (played["news"], played["view"]) == (game.news(since=0), game.view().model_dump())
    assert (actors(played), played["turn"], played["next_actor"]) == (["marta", "bram", "silas"], 3, "marta")
    # A client that lost the reply can have it again.
    assert client.post("/v1/view").json().items() <= played.items()

    assert actors(client.post("/v1/retry_turn").json()) == ["bram", "silas"]
    undone = client.post("/v1/undo_turn").json()
    assert (undone["turn"], undone["news"]) == (0, [])
    assert client.post("/v1/undo_turn").status_code == 400
    assert "her turn" in client.post("/v1/play").text


def test_with_no_player_a_request_is_one_turn(lantern):
    client = client_of(lantern)
    assert "--play" in client.post("/v1/play", json=GREETING).text
    played = client.post("/v1/play").json()
    assert (actors(played), played["view"], played["next_actor"]) == (["bram"], None, "marta")
    assert actors(client.post("/v1/play", json={"actor": "silas", **GREETING}).json()) == ["silas"]
    (news,) = client.post("/v1/view", json={"holder": "marta", "since": 1}).json()["news"]
    assert "Good evening." in news


def test_a_control_character_in_a_turn_is_a_space(lantern):
    played = client_of(lantern).post("/v1/play", json={"actor": "marta", "prose": "good\0evening"}).json()
    assert played["turns"][0]["prose"] == "good evening"


def test_a_failure_refuses_the_request_only_if_her_turn_is_not_written(lantern):
    down = ModelError("it is down.")
    client = client_of(lantern, Scripted({"extractor": [down], "actor": [down]}, otherwise=Mock()), player="marta")
    assert client.post("/v1/play", json=GREETING).status_code == 502
    assert client.post("/v1/view").json()["turn"] == 0
    played = client.post("/v1/play", json=GREETING).json()
    assert (actors(played)[:2], played["next_actor"]) == (["marta", "silas"], "marta")
    assert ["it is down" in each for each in played["failures"]] == [True]


def test_the_story_goes_on_while_she_cannot_act(lantern):
    lantern.commit(tick=5, records=[{"kind": "fact", "claim": ["marta", "is-asleep"]}])
    client = client_of(lantern, holder="marta")
    assert client.post("/v1/play", json=GREETING).status_code == 409
    assert client.post("/v1/play").json()["can_act"] is False
    assert Game(lantern).turn == 1


def test_ask_is_that_of_python(lantern):
    fields = {"holder": "silas", "question": "Whose is this?", "show": ["lamp"]}
    expected = ask("drowned-lantern", from_="marta", **fields)
    assert client_of(lantern).post("/v1/ask", json={"from": "marta", **fields}).json() == {
        "ok": True,
        **expected.model_dump(),
    }
    assert expected.recorded


def test_a_world_may_gain_and_lose_its_cast_while_it_is_served(tmp_path):
    with World.create(tmp_path / "new.omnia") as world:
        client = client_of(world)
        assert "no agents" in client.post("/v1/play").text
        client.post("/v1/declare", json={"entities": [{"id": "una", "kind": "agent"}]})
        assert actors(client.post("/v1/play").json()) == ["una"]
        client.post("/v1/undo", json={"version": 0})
        assert "no agents" in client.post("/v1/play").text


def test_other_requests_do_not_wait_for_a_model(lantern):
    thinking, may_answer = threading.Event(), threading.Event()

    def slowly(request):
        thinking.set()
        assert may_answer.wait(30)
        return "(Hm.)"

    client = client_of(lantern, Scripted({"actor": [slowly]}, otherwise=Mock()))
    with ThreadPoolExecutor(1) as pool:
        playing = pool.submit(client.post, "/v1/play")
        assert thinking.wait(30)
        assert client.post("/v1/view").json()["turn"] == 0
        may_answer.set()
        assert playing.result().json()["turn"] == 1


def test_the_configs_embedder_serves_search(lantern):
    with Server(status(400, "the embedder was asked")) as embedder:
        config = {"embeddings": {"provider": "openai", "model": "small", "base_url": embedder.url}}
        service = offer(lantern, Models(config=config))
        with pytest.raises(OmniaError, match="the embedder was asked"):
            service.answer("search", {"holder": "marta", "tick": 5, "text": "ship", "mode": "meaning"})


def test_sixteen_clients_play_write_and_ask_at_once(omnia):
    def work(n):
        with connected(port) as connection:
            note = {"kind": "holding", "holder": "tobin", "text": f"note {n}"}
            requests = [
                ("play", {"actor": "marta", "prose": f"(Thought {n}.)"}),
                ("ask", {"holder": "bram", "question": "Did the captain survive?", "from": "rourke"}),
                ("view", {"holder": "silas"}),
            ]
            replies = [post(connection, "commit", {"tick": 5, "records": [note]}), post(connection, *requests[n % 3])]
            return {code for code, _ in replies}

    omnia("play", "--scenario", "drowned-lantern", "--turns", 0, "--save", "save.omnia")
    with served("save.omnia") as app, listening(app) as port, ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(16))) == [{200}] * 16
    with Game.resume("save.omnia") as game:
        assert {turn.prose for turn in game.transcript()} == {f"(Thought {n}.)" for n in range(0, 16, 3)}
        assert len(game.world.search(holder="tobin", tick=5, text="note").items) == 16
    assert omnia("audit", "save.omnia").exit_code == 0


def test_a_save_is_served_as_it_was_played_unless_options_say_otherwise(omnia):
    def play(*options):
        with served("save.omnia", *options) as app, listening(app) as port, connected(port) as connection:
            return post(connection, "play", {"prose": "(Hm.)"})

    with Server({"choices": [{"message": {"content": "(The tide is late.)"}, "finish_reason": "stop"}]}) as model:
        settings = ["--play", "marta", "--base-url", model.url, "--model", "small"]
        omnia("play", "--scenario", "drowned-lantern", "--turns", 0, "--save", "save.omnia", *settings)
        Path("roles.toml").write_text(f'provider = "mock"\n[roles.actor]\nbase_url = "{model.url}"\nmodel = "large"')
        assert play()[0] == 200
        assert {seen.body["model"] for seen in model.seen} == {"small"}
        code, played = play("--config", "roles.toml")
        assert (code, played["turns"][-1]["prose"]) == (200, "(The tide is late.)")
        assert model.seen[-1].body["model"] == "large"


def test_another_players_request_gives_no_view_of_the_first(lantern):
    client = client_of(lantern, player="marta")
    assert client.post("/v1/play", json={"actor": "marta", **GREETING}).json()["view"]["name"] == "Marta"
    for op, fields in (("play", {"actor": "silas", **GREETING}), ("retry_turn", {}), ("undo_turn", {})):
        reply = client.post(f"/v1/{op}", json=fields).json()
        assert (reply["view"], reply["news"]) == (None, [])
    assert client.post("/v1/view", json={"holder": "silas"}).json()["view"]["name"] == "Silas"


class Hung:
    """A model that answers nobody until it is told to."""

    def __init__(self):
        self.waiting, self.go = threading.Semaphore(0), threading.Event()

    def __call__(self, request):
        self.waiting.release()
        self.go.wait(120)
        return "Hm."


def test_hung_models_leave_threads_for_reads(lantern):
    hung, many = Hung(), 45
    chat = {"model": "bram", "messages": [{"role": "user", "content": "Well?"}]}
    client = client_of(lantern, Scripted({"actor": [hung] * 2 * many}, otherwise=Mock()))
    with client, ThreadPoolExecutor(2 * many + 1) as pool:
        try:
            slow = [pool.submit(client.post, "/v1/chat/completions", json=chat) for _ in range(many)]
            slow += [pool.submit(client.post, "/v1/play") for _ in range(3)]
            assert all(hung.waiting.acquire(timeout=60) for _ in range(many + 1))
            for op, fields in (("query", {"goal": "now(T)"}), ("view", {"holder": "marta"})):
                assert pool.submit(client.post, f"/v1/{op}", json=fields).result(30).status_code == 200
            assert pool.submit(client.get, "/v1/models").result(30).status_code == 200
            assert not any(each.done() for each in slow)
        finally:
            hung.go.set()
