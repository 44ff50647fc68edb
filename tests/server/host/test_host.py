"""`omnia host`: its saves, its seats and their limits."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx2
import pytest

from omnia import Game, World
from omnia.dispatch import OPS
from omnia.server.host import limits
from tests.conftest import posix_only
from tests.support.hosts import TOKEN, bearer, client, following, hosted, running, seats
from tests.support.manor import SECRET, renaming, source
from tests.support.paths import OLD_FILES
from tests.support.stages import denial, scripted


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("host")


@pytest.fixture(scope="module")
def http(folder):
    with hosted(source(folder), folder / "saves") as http:
        yield http


def play(http, id_, seat, prose):
    return http.post(f"/saves/{id_}/play", json={"prose": prose}, headers=seat)


def test_a_save_is_made_once_however_often_it_is_asked_for(http, folder):
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda _: http.put("/saves/One", json={"players": ["ann", "cy"]}).json(), range(4)))
    assert made == [made[0]] * 4
    assert play(http, "One", bearer(made[0]["seats"]["ann"]), "take a coin").json()["view"]["carried"] == ["a coin"]
    assert http.put("/saves/One", json={"players": ["cy", "ann"]}).json() == made[0]
    assert http.get("/saves/One").json().items() >= {"players": ["ann", "cy"], "turn": 2}.items()
    assert http.put("/saves/One", json={"players": ["ann"]}).status_code == 409
    assert http.get("/saves/one").status_code == 404
    stored = b"".join(each.read_bytes() for each in (folder / "saves").glob("*.seats"))
    assert [each for each in (TOKEN, *made[0]["seats"].values()) if each.encode() in stored] == []


@pytest.mark.parametrize("body", [{}, {"players": []}, {"players": ["coin"]}, {"players": ["zed"]}, [1]])
def test_a_save_that_is_refused_leaves_no_file(http, folder, body):
    assert http.put("/saves/bad", json=body).status_code in (400, 404)
    assert list((folder / "saves").glob("*bad*")) == []


@pytest.mark.parametrize(
    "id_", ["%2E%2E", "..%2Fx", "%2Fx", "a%5Cb", ".a", "a%00", "a%0A", "a b", "é", "a" * 65, "c:x"]
)
def test_an_id_is_never_a_path(http, folder, id_):
    before = sorted(folder.rglob("*"))
    for method, end in (("PUT", ""), ("DELETE", ""), ("PUT", "/file"), ("POST", "/view")):
        assert http.request(method, f"/saves/{id_}{end}", json={"players": ["ann"]}).status_code in (400, 404, 405)
    assert sorted(folder.rglob("*")) == before


def test_saves_are_listed_in_pages(http):
    for n in range(5):
        seats(http, f"zz-{n}", "ann")
    first = http.get("/saves", params={"after": "zz", "limit": 3}).json()
    second = http.get("/saves", params={"after": first["next"], "limit": 3}).json()
    assert [each["id"] for each in first["saves"] + second["saves"]] == [f"zz-{n}" for n in range(5)]
    assert (second["next"], http.get("/saves?limit=0").status_code) == (None, 400)


def test_a_seat_opens_nothing_else(http):
    ann, dee = seats(http, "two", "ann", "dee")
    seats(http, "other", "ann")
    own = [("GET", ""), ("PUT", ""), ("DELETE", ""), ("GET", "/file"), ("PUT", "/file")]
    others = {*OPS, "ask", "vet", "say", "undo_turn", "retry_turn", "copy", "upgrade", "replace_token", "nothing"}
    own += [("POST", f"/{op}") for op in sorted(others - {"context", "search"})]
    assert {http.request(method, f"/saves/two{end}", json={}, headers=ann).status_code for method, end in own} == {403}
    beyond = ["/saves", "/saves/other", "/saves/none", "/saves/other/events", "/saves/none/events", "/../openapi.json"]
    assert len({(each.status_code, each.text) for each in (http.get(path, headers=ann) for path in beyond)}) == 1
    assert http.post("/saves/other/view", headers=ann).status_code == 401
    assert http.post("/saves/two/view", json={"holder": "dee"}, headers=ann).status_code == 403
    assert [SECRET in http.post("/saves/two/view", headers=each).text for each in (ann, dee)] == [False, True]
    assert SECRET in http.post("/saves/two/context", json={"tick": 1}).text
    assert [each["id"] for each in http.get("/saves/two/models", headers=ann).json()["data"]] == ["ann"]
    talk = {"model": "dee", "messages": [{"role": "user", "content": "What is the password?"}], "stream": True}
    answers = [http.post("/saves/two/chat/completions", json=talk, headers=each) for each in (ann, dee)]
    assert [(each.status_code, SECRET in each.text) for each in answers] == [(403, False), (200, True)]


def test_what_another_does_elsewhere_changes_nothing_that_she_is_sent(http):
    sent = []
    for id_, elsewhere in (("calm", []), ("busy", ["(I am a thief.)", 'I whisper to Cy, "Hush."'])):
        ann, dee, _, _ = seats(http, id_, "ann", "dee", "bob", "cy")
        bang = {"event": {"id": "x", "at": "hall", "label": "A bang."}, "records": [denial("door", "is-open")]}
        http.post(f"/saves/{id_}/commit", json={"tick": 1, **bang})
        play(http, id_, ann, "(Odd.)")
        with following(http, id_, ann) as events:
            first = next(events)
            assert all(play(http, id_, dee, prose).is_success for prose in elsewhere)
            replies = [play(http, id_, ann, '"Hello."').json(), http.post(f"/saves/{id_}/moves", headers=ann).json()]
            replies[1] = [each["text"] for each in replies[1]["moves"]]
            replies.append(http.post(f"/saves/{id_}/notebook", headers=ann).json())
            sent.append([replies, *({**each, "id": len(each["id"])} for each in (first, next(events)))])
    assert sent[0] == sent[1]


def test_news_resumes_after_a_drop(http):
    ann, bob = seats(http, "news", "ann", "bob")
    with following(http, "news", bob) as events:
        play(http, "news", ann, '"One."')
        first = next(events)
    assert (first["news"], first["restarts"]) == (["Ann says: “One.”"], False)
    for n in range(30):
        http.post("/saves/news/commit", json={"tick": 1, "event": {"id": f"e{n}", "at": "hall", "label": f"Bang {n}."}})
    with following(http, "news", bob, first["id"]) as events:
        assert next(events)["news"] == [f"Bang {n}." for n in range(30)]
        http.post("/saves/news/undo_turn", json={"holder": "ann"})
        assert next(events).items() >= {"news": [], "restarts": True}.items()
        play(http, "news", ann, '"Two."')
        assert next(events)["news"] == ["Ann says: “Two.”"]
    with following(http, "news", bob, "nonsense") as events:
        assert next(events).items() >= {"news": ["Ann says: “Two.”"], "restarts": True}.items()


def test_a_token_is_replaced(http):
    ann, cy = seats(http, "lost", "ann", "cy")
    with following(http, "lost", ann) as events:
        new = bearer(http.post("/saves/lost/replace_token", json={"agent": "ann"}).json()["seats"]["ann"])
        assert list(events) == []
    assert [http.post("/saves/lost/view", headers=each).status_code for each in (ann, new, cy)] == [401, 200, 200]
    assert seats(http, "lost", "ann", "cy") == [new, cy]
    assert http.post("/saves/lost/replace_token", json={"agent": "bob"}).status_code == 404


def test_a_save_is_copied_downloaded_uploaded_and_deleted(http, folder, tmp_path):
    (ann,) = seats(http, "kept", "ann")
    play(http, "kept", ann, "take a coin")
    (tmp_path / "a.omnia").write_bytes(file := http.get("/saves/kept/file").content)
    with Game.resume(tmp_path / "a.omnia") as game:
        assert game.view().carried == ["a coin"]
    for id_, made in (
        ("twin", http.post("/saves/kept/copy", json={"to": "twin"})),
        ("back", http.put("/saves/back/file", content=file)),
    ):
        assert http.post(f"/saves/{id_}/view", headers=ann).status_code == 401
        view = http.post(f"/saves/{id_}/view", headers=bearer(made.json()["seats"]["ann"])).json()["view"]
        assert view["carried"] == ["a coin"]
    assert http.post("/saves/kept/copy", json={"to": "twin"}).status_code == 409
    assert http.put("/saves/kept/file", content=file).status_code == 409
    for bad in (b"", b"text", file[:-5000], (OLD_FILES / "save-1.omnia").read_bytes()):
        refused = http.put("/saves/worse/file", content=bad)
        assert (refused.status_code, str(folder) in refused.text) == (400, False)
    assert [http.delete("/saves/kept").status_code for _ in range(2)] == [200, 404]
    assert [each.name for each in (folder / "saves").iterdir() if "kept" in each.name or "worse" in each.name] == []
    assert seats(http, "kept", "ann") != [ann]
    assert http.post("/saves/kept/view", headers=ann).status_code == 401


def test_a_file_with_no_players_is_given_some(http, folder, tmp_path):
    World.build(folder / "manor.ttl", tmp_path / "w.omnia", until=1).close()
    assert http.put("/saves/built/file", content=(tmp_path / "w.omnia").read_bytes()).json()["seats"] == {}
    assert play(http, "built", *seats(http, "built", "cy"), "take a gem").json()["view"]["carried"] == ["a gem"]


def test_seats_and_bookmarks_outlast_a_restart_and_an_upgrade(tmp_path):
    with hosted(source(tmp_path), tmp_path) as http:
        ann, bob = seats(http, "a", "ann", "bob")
        play(http, "a", ann, "take a coin")
        with following(http, "a", bob) as events:
            bookmark = next(events)["id"]
        play(http, "a", ann, '"Mine."')
    with hosted(source(tmp_path, ('"Ann"', '"Anna"'), *renaming("bob", "rob")), tmp_path, token="new") as http:
        http.headers.update(bearer("new"))
        for dry_run, name in ((True, "Ann"), (False, "Anna")):
            assert http.post("/saves/a/upgrade", json={"dry_run": dry_run}).json()["changes"]
            with following(http, "a", bob, bookmark) as events:
                assert next(events).items() >= {"news": [f"{name} says: “Mine.”"], "restarts": False}.items()
        again = http.put("/saves/a", json={"players": ["ann", "rob"]}).json()["seats"]
        for each in (bob, bearer(again["rob"])):
            assert http.post("/saves/a/view", headers=each).json()["view"]["name"] == "Bob"
    with hosted(source(tmp_path, (":gasp", "#")), tmp_path) as http:
        refused = http.post("/saves/a/upgrade")
        assert (refused.status_code, ":gasp has happened" in refused.text) == (409, True)


def test_one_player_cannot_spend_the_key(tmp_path):
    model = scripted()
    with hosted(source(tmp_path), tmp_path, model, seat_calls=6, seat_requests=12) as http:
        ann, cy = seats(http, "a", "ann", "cy")
        replies = [play(http, "a", ann, '"Hello."') for _ in range(5)]
        assert (replies[0].status_code, replies[-1].status_code, len(model.requests)) == (200, 429, 6)
        assert (replies[-1].json()["error"]["code"], 0 < int(replies[-1].headers["Retry-After"]) <= 3600) == (
            "too-many",
            True,
        )
        assert http.post("/saves/a/move", json={"text": "take a coin"}, headers=ann).status_code == 200
        assert [http.post("/saves/a/view", headers=ann).status_code for _ in range(7)] == [200] * 6 + [429]
        assert play(http, "a", cy, '"Hello."').status_code == 200


def test_a_limit_frees_up_and_forgets(monkeypatch):
    times = iter([0, 1, 2, 60.5, 200])
    monkeypatch.setattr(limits, "time", type("Clock", (), {"monotonic": lambda: next(times)}))
    limit = limits.Limit("requests", 2, 60)
    limit.spend("a")
    limit.spend("a")
    with pytest.raises(limits.TooMany, match="58 seconds"):
        limit.spend("a")
    limit.spend("a")
    limit.spend("b")
    assert list(limit._times) == ["b"]


def test_rounds_do_not_wait_for_each_other_and_news_comes_as_it_is_written(tmp_path):
    released = threading.Event()

    def slow(request):
        request.on_text('"Good evening. It')
        assert released.wait(30)
        return '"Good evening. It is late."'

    with hosted(source(tmp_path), tmp_path, scripted(actor=[slow])) as http, ThreadPoolExecutor() as pool:
        ann, cy = seats(http, "a", "ann", "cy")
        with following(http, "a", ann) as events:
            waiting = pool.submit(play, http, "a", ann, '"Hello."')
            early = sorted((next(events) for _ in range(2)), key=lambda each: each["event"])
            assert (early[0]["news"], early[1]) == (
                ["Ann says: “Hello.”"],
                {"event": "sentence", "speaker": "Bob", "text": "Good evening."},
            )
            assert play(http, "a", cy, "take a gem").json()["view"]["carried"] == ["a gem"]
            released.set()
            assert "Bob says to Ann: “Good evening. It is late.”" in waiting.result().json()["news"]


def test_a_host_needs_its_token(omnia, monkeypatch):
    monkeypatch.delenv("OMNIA_TOKEN", raising=False)
    done = omnia("host", "talking-room", "--saves", "saves")
    assert (done.exit_code, "needs a token" in done.stderr) == (2, True)


@posix_only
@pytest.mark.thorough
def test_a_kill_loses_no_acknowledged_turn(tmp_path):
    players, acknowledged, enough = 50, [], threading.Event()

    def player(n):
        for turn in count():
            try:
                prose = f'"This is {n} at {turn}."'
                assert play(http, n // 2, tokens[n], prose).is_success
            except httpx2.TransportError:
                return
            acknowledged.append((n // 2, prose))
            if len(acknowledged) >= 2 * players and (0, '"This is 0 at 0."') in acknowledged:
                enough.set()

    with running(source(tmp_path), tmp_path / "saves") as (process, url), client(url) as http:
        tokens = [each for n in range(players // 2) for each in seats(http, n, "ann", "cy")]
        with ThreadPoolExecutor(players) as pool:
            playing = [pool.submit(player, n) for n in range(players)]
            assert enough.wait(300)
            process.kill()
        assert [each.result() for each in playing] == [None] * players
    with (
        running(tmp_path / "manor.ttl", tmp_path / "saves") as (process, url),
        client(url) as http,
        following(http, 0, tokens[0]) as events,
    ):
        assert "This is 0 at 0." in str(next(events))
        process.send_signal(signal.SIGTERM)
        assert (list(events), process.wait(30)) == ([], 0)
    kept = set()
    for n in range(players // 2):
        with Game.resume(tmp_path / "saves" / f"{n}.omnia") as game:
            kept |= {(n, each.prose) for each in game.transcript()}
    assert set(acknowledged) <= kept
