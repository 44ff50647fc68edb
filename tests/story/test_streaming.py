"""Answers that stream. The model's server waits for the test, so nothing here is timed."""

import json
import threading

import pytest

from omnia import Game, World, ask
from omnia.llm import ModelError, Models
from omnia.server import build_service
from omnia.server.chat import routes
from omnia.story.turn import early_lines
from tests.support.loopback import Server, chat, status
from tests.support.stages import fact, house, scripted

SANK, GUESS = "The Albatross sank on the reef.", "Silas lit a false light."
CHUNKS = {
    "openai": lambda text, end: {"choices": [{"delta": {"content": text}, "finish_reason": "stop" if end else None}]},
    "gemini": lambda text, end: {
        "candidates": [{"content": {"parts": [{"text": text}]}, **({"finishReason": "STOP"} if end else {})}]
    },
}


def streamed(*pieces, provider="openai", ends=True):
    """An event among the pieces is waited for, and the stream breaks off if it never comes."""

    def answer(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.end_headers()
        for piece in pieces:
            if isinstance(piece, threading.Event):
                if not piece.wait(20):
                    return
                continue
            event = piece if isinstance(piece, dict) else CHUNKS[provider](piece, ends and piece is pieces[-1])
            handler.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    return answer


@pytest.fixture(scope="module")
def inn():
    with World.open("drowned-lantern") as world:
        yield world


def actor_at(server, provider="openai", **settings):
    return Models(config={"roles": {"actor": {"provider": provider, "base_url": server.url, **settings}}})


def asked(inn, models, heard, then=lambda: None):
    return ask(
        inn, "What happened?", holder="marta", provider=models, on_sentence=lambda it: (heard.append(it), then())
    )


@pytest.mark.parametrize("provider", CHUNKS)
def test_a_sentence_is_given_while_the_next_is_written(inn, provider, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "a-key-for-tests")
    given, heard = threading.Event(), []
    first = streamed(f"{SANK} Silas", given, " lit a false light. ", "Drink up.", provider=provider)
    with Server(first, streamed("That is all.", provider=provider)) as server:
        answer = asked(inn, actor_at(server, provider), heard, given.set)
    assert heard == [SANK, "Drink up.", "That is all."]
    assert answer.text == " ".join(heard)
    assert [each.text for each in answer.lines if not each.kept] == [GUESS]


@pytest.mark.parametrize("end", [[], [{"error": {"code": 503, "message": "busy"}}], [{"choices": 3}]])
def test_a_stream_that_breaks_is_not_begun_again(inn, end):
    given, heard = threading.Event(), []
    with Server(streamed(f"{SANK} And", given, *end, ends=False)) as server, pytest.raises(ModelError):
        asked(inn, actor_at(server), heard, given.set)
    assert (heard, len(server.seen)) == ([SANK], 1)


def test_a_server_need_not_stream(inn):
    heard = []
    with Server(status(400, "stream is not supported"), chat(SANK)) as server:
        asked(inn, actor_at(server), heard)
    assert (heard, ["stream" in each.body for each in server.seen]) == ([SANK], [True, False])


def test_a_model_that_may_reason_is_read_whole(inn):
    with Server(chat(f"She guards it. So be brief.</think>{SANK}")) as server:
        for models in (*[actor_at(server)] * 2, actor_at(server, model="deepseek-r1"), actor_at(server, stream=False)):
            assert asked(inn, models, []).text == SANK
    assert ["stream" in each.body for each in server.seen] == [True, False, False, False]


@pytest.mark.parametrize(
    ("text", "early"),
    [
        ("It sank. I saw", "It sank."),
        ("“It sank. I saw", "It sank."),
        ("It sank.", ""),
        ("Ask Mr. Ash", ""),
        ("<think>It sank. I saw", ""),
        ("(It sank. I saw", ""),
        ("*I look away. I saw", ""),
        ("Okay, the user asks of the ship. I saw", ""),
        ("Error: it is down. Try", ""),
    ],
)
def test_what_is_in_doubt_waits(text, early):
    assert early_lines.finished(text) == early


def test_chat_sends_each_sentence_and_then_its_failure(inn):
    given = threading.Event()
    request = routes.ChatRequest(model="marta", messages=[{"role": "user", "content": "What happened?"}])
    with Server(streamed(f"{SANK} Silas", given, f"{GUESS[5:]} So", ends=False)) as server:
        events = routes._events({}, routes._pieces(build_service.offer(inn, actor_at(server)), request))
        assert SANK.encode() in next(events) + next(events)
        given.set()
        rest = list(events)
    failure, done = (each.decode().removeprefix("data: ").strip() for each in rest)
    assert (json.loads(failure)["error"]["code"], done) == ("model", "[DONE]")
    assert "Silas" not in failure


def as_written(text, then=lambda: None):
    """A reply that comes a letter at a time."""

    def reply(request):
        for end in range(len(text) * bool(request.on_text)):
            request.on_text(text[:end])
        then()
        return text

    return reply


def test_a_player_alone_with_her_hears_each_sentence_as_it_is_checked():
    heard, early = [], []
    reply = as_written('"Good evening. Cy is a spy. It is cold. Sit down." *waves*', lambda: early.extend(heard))
    game = Game(house(), player="ann", provider=scripted(actor=[reply, "That is all."]))
    turn = game.play(actor="bob", on_sentence=heard.append)
    assert [(each.holder, each.speaker, each.text) for each in early] == [
        ("ann", "Bob", "Good evening."),
        ("ann", "Bob", "It is cold."),
    ]
    assert [each.text for each in heard[2:]] == ["Sit down."]
    assert [each.text for each in turn.lines if not each.kept] == ["Cy is a spy."]
    assert game.news()[0] == "Bob says to Ann: “Good evening. It is cold. Sit down. That is all.”"


@pytest.mark.parametrize(
    ("records", "prose"),
    [
        ([fact("cy", "located-in", "hall")], '"Take the coin. Tell nobody," I whisper to Cy.'),
        ([fact("bob", "located-in", "hall", visibility="private")], '"Take the coin. Tell nobody."'),
        ([fact("ann", "is-asleep")], '"Take the coin. Tell nobody."'),
        ([], 'I think, "Take the coin. Tell nobody."'),
        ([], "Take the coin. Tell nobody."),
    ],
)
def test_a_turn_that_she_may_not_hear_waits(records, prose):
    heard = []
    Game(house(*records), player="ann", provider=scripted(actor=[as_written(prose)])).play(
        actor="bob", on_sentence=heard.append
    )
    assert heard == []


def test_what_she_has_heard_stands_and_goes_no_further():
    heard, world = [], house(fact("door", "is-open"))
    game = Game(world, player="ann", provider=scripted(actor=[as_written('"It is late. I must lie," I think.')]))
    game.play(actor="bob", on_sentence=heard.append)
    assert [each.text for each in heard] == ["It is late."]
    assert game.news() == ["Bob whispers to Ann. “It is late.”"]
    assert "late" not in game.view("cy").text


def test_the_terminal_shows_a_streamed_speech_once(omnia, tmp_path):
    house(path=tmp_path / "house.omnia").close()
    with Server(streamed('"Good evening. It', ' is cold."')) as server:
        (tmp_path / "m.toml").write_text(f'[roles.actor]\nbase_url = "{server.url}"')
        played = "--scenario", "house.omnia", "--play", "ann", "--config", "m.toml", "--turns", "2"
        done = omnia("play", *played, input='"Hello."\n')
    assert done.stdout.endswith("\nBob says: “Good evening. It is cold.”\n")
    assert done.stdout.count("Good evening") == 1


@pytest.mark.parametrize(
    ("prose", "beats"),
    [
        ('"Bob, sit. It is late."', ["Ann says to Bob: “Bob, sit. It is late.”"]),
        ('"Run," I whisper to Cy.', ["Ann whispers to Cy. “Run.”"]),
        ('"Help!" I shout.', ["Ann shouts: “Help!”"]),
        ('"Hello." My heart is full of dread.', ["Ann says: “Hello.”", "Ann thinks: My heart is full of dread."]),
        ('*I nod. "No," I say, looking pale.', ["Ann nods.", "Ann says: “No.”", "Ann thinks: looking pale."]),
        ('*open the box* "Look."', ["Ann opens a box.", "Ann says: “Look.”"]),
    ],
)
def test_a_marked_turn_needs_no_decoder(prose, beats):
    models = Models(scripted(decoder=[ModelError("asked")]), config={"by_marks": True})
    game = Game(house(fact("cy", "located-in", "hall")), player="ann", provider=models)
    assert [each.text for each in game.play(prose).beats] == beats
    with pytest.raises(ModelError, match="asked"):
        game.play("Good evening to you all")


def test_a_gesture_needs_no_architect():
    models = Models(scripted(architect=[{"success": False}] * 2), config={"by_marks": True})
    game = Game(house(), player="ann", provider=models)
    assert [game.play(each).beats[0].success for each in ("*I nod to Bob*", "*I sigh and take the lamp*")] == [1, 0]


@pytest.mark.parametrize("echo", ["My voice: Gruff.", "In view now:\n- Bob is in the hall.", '"With you: Ann."'])
def test_her_prompt_is_not_read_aloud(echo):
    world = house()
    turn = Game(world, provider=scripted(actor=[f'"Good evening."\n\n{echo}'])).play(actor="bob")
    assert [each.text for each in turn.beats] == ["Bob says: “Good evening.”"]
    assert ask(world, "Well?", holder="bob", provider=scripted(actor=[echo])).text == "…"
