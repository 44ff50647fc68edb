"""The real providers and embedders, against servers on loopback that misbehave."""

import asyncio
import base64
import email.utils
import errno
import gzip
import json
import math
import os
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from pydantic import BaseModel, Field

from omnia.errors import OmniaError
from omnia.llm import Completion, ModelError, Models, embedder_of, transport
from tests.llm.test_router import Intents, Said
from tests.support.loopback import Server, chat, generated, half_sent, hang_up, silent, status, trickle, trickle_headers

KEY = "sk-test-0123456789abcdef"
ANSWER = {"openai": chat, "gemini": generated}
both = pytest.mark.parametrize("provider", ANSWER)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The back-off's sleeps, which take no time."""
    monkeypatch.delenv("GOOGLE_API_KEY", raising=False)
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    slept = []
    monkeypatch.setattr(transport, "sleep", slept.append)
    return slept


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *answers: stack.enter_context(Server(*answers))


def models_at(server, provider="openai", **config):
    return Models(provider, base_url=server.url, config=config)


def speak(models):
    return models.prose("actor", "Be her.\n---\n$line", {"line": "Who hid the glass key?"})


def completion(models):
    seen = []
    speak(models.through(lambda request, send: seen.append(send(request)) or seen[0]))
    return seen[0]


def failure(models):
    with pytest.raises(ModelError) as caught:
        speak(models)
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caught.value.reply
    return str(caught.value)


def test_what_openai_is_sent(serve):
    server = serve(chat("Hello."), chat('{"intents": []}'))
    assert completion(models_at(server, model="m")) == Completion("Hello.", "served", 7, 3)
    models_at(server, seed=1).typed("decoder", "Read\0\ud800.", {}, Intents, choices={"to": ["Ada"]})
    prose, typed = server.seen
    assert prose.headers["authorization"] == f"Bearer {KEY}"
    assert prose.body == {
        "model": "m",
        "messages": [{"role": "system", "content": "Be her."}, {"role": "user", "content": "Who hid the glass key?"}],
        "max_tokens": 1024,
    }
    assert typed.body["messages"] == [{"role": "user", "content": "Read."}]
    assert 0 <= typed.body["seed"] < 2**31
    schema = typed.body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["intents"]["items"]["properties"]["to"]["items"]["enum"] == ["Ada"]


def test_what_gemini_is_sent(serve, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "the-first-key")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    server = serve(generated("Hello."), generated("{}"), generated('{"text": "a"}'))
    models = Models("gemini", base_url=server.url + "/v1beta/")
    assert completion(models) == Completion("Hello.", "served", 7, 3)
    assert models.typed("decoder", "Read.", {}, Said).text == "a"
    prose, _, repair = server.seen
    assert prose.path == "/v1beta/models/gemini-4-hydrogen:generateContent"
    assert prose.headers["x-goog-api-key"] == "the-first-key"
    assert prose.body["systemInstruction"]["parts"] == [{"text": "Be her."}]
    assert [content["role"] for content in repair.body["contents"]] == ["user", "model", "user"]
    assert repair.body["generationConfig"]["responseJsonSchema"]["required"] == ["text"]


@pytest.mark.parametrize(
    ("given", "root"),
    [
        *((path, "/v1") for path in ("", "/", "/v1", "/v1/", "/v1/chat/completions")),
        ("/api", "/api/v1"),
        ("/api/chat/completions", "/api"),
        ("/v1beta/openai/", "/v1beta/openai"),
    ],
)
def test_a_base_url_as_people_type_it(serve, given, root):
    server = serve(chat("Hello."))
    speak(Models(base_url=server.url + given))
    assert server.seen[0].path == f"{root}/chat/completions"


@both
def test_loopback_passes_no_proxy(serve, monkeypatch, provider):
    server, proxy = serve(ANSWER[provider]("Hello.")), serve(status(400))
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        for spelt in (name, name.upper()):
            monkeypatch.setenv(spelt, "" if name == "no_proxy" else proxy.url)
    assert (speak(models_at(server, provider)), proxy.seen) == ("Hello.", [])


@both
def test_a_passing_fault_is_tried_again(serve, waits, provider):
    server = serve(status(429), status(503), silent, trickle, hang_up, half_sent, ANSWER[provider]("Hello."))
    assert speak(models_at(server, provider, timeout=0.25, retries=10)) == "Hello."
    assert [int(math.log2(wait)) for wait in waits[:6]] == [0, 1, 2, 3, 4, 5]


@both
def test_retry_after_is_honoured_up_to_a_cap(serve, waits, provider):
    asked = ["7", "9" * 400, email.utils.formatdate(time.time() + 40), "-1"]
    in_body = {"error": {"details": [{"retryDelay": "11s"}]}}
    answers = [status(429, headers={"Retry-After": each}) for each in asked]
    server = serve(*answers, lambda handler: handler.answer(429, in_body), ANSWER[provider]("Hello."))
    speak(models_at(server, provider, retries=5))
    assert waits == [7, 60, pytest.approx(30, abs=10), pytest.approx(9, abs=1), 11]


@both
def test_retries_are_bounded(serve, waits, provider):
    server = serve(status(500, "out of memory"))
    assert "answered 500 after 4 tries (out of memory)" in failure(models_at(server, provider))
    assert (len(server.seen), len(waits)) == (4, 3)
    assert "within 0.02 s. Try again, or raise" in failure(models_at(serve(silent), provider, timeout=0.02, retries=0))


@both
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (status(400, f"bad key {KEY}"), "400 (bad key [key]). Check --model"),
        (status(401, f"bad key {KEY}"), "401. Check the key in "),
        (status(404, "model 'llama3.2:1b' not found"), "(model 'llama3.2:1b' not found). Check --model and --base-url"),
        (status(422, "cannot read 'who hid the glass key'"), "answered 422. Check"),
        (b"", "an empty reply"),
        (f"<html>{KEY}</html>".encode(), "other than a JSON object"),
        ([1], "other than a JSON object"),
        ({"error": {"message": f"{KEY} has no credit"}}, "sent an error ([key] has no credit)"),
        (lambda handler: handler.answer(200, b" " * (transport.LARGEST_BODY + 1)), "more than 16 MiB"),
        (lambda handler: handler.wfile.write(f"{KEY}\r\n\r\n".encode()), "cannot reach"),
    ],
    ids=["400", "401", "404", "echo", "empty", "html", "list", "error", "huge", "not http"],
)
def test_a_lasting_fault_fails_at_once(serve, waits, provider, answer, message):
    server = serve(answer)
    assert message in failure(models_at(server, provider, model="llama3.2"))
    assert (len(server.seen), waits) == (1, [])


@pytest.mark.parametrize(
    ("provider", "answer", "message"),
    [
        ("openai", chat("SECRET and", "length"), "cut off"),
        ("openai", chat("SECRET", "content_filter"), "blocked"),
        ("openai", chat(None, refusal="SECRET"), "refused"),
        ("openai", chat("SECRET", "error"), "did not finish"),
        ("openai", chat(None, reasoning_content="SECRET"), "nothing"),
        ("openai", chat("Error: SECRET"), "an error message"),
        ("openai", chat(5), "no chat completion"),
        ("openai", {"choices": []}, "no chat completion"),
        ("openai", {"choices": ["SECRET"]}, "no chat completion"),
        ("gemini", {}, "did not finish"),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, "blocked"),
        *(("gemini", generated("SECRET", why), "blocked") for why in ("SAFETY", "ESCALATION", "PUP_LIMITED_DISABLED")),
        ("gemini", generated("SECRET and", "MAX_TOKENS"), "cut off"),
        ("gemini", generated(None, "MAX_TOKENS"), "cut off"),
        ("gemini", generated("SECRET", None), "did not finish"),
        ("gemini", generated(None, thought="SECRET"), "nothing"),
        ("gemini", {"candidates": [{"finishReason": "STOP"}]}, "nothing"),
        ("gemini", {"candidates": [{"finishReason": "CONTINUATION", "continuationToken": "YQ=="}]}, "cut off"),
        ("gemini", {"candidates": [{"content": {"parts": [{"text": ["SECRET"]}]}}]}, "cannot read"),
    ],
)
def test_a_bad_reply_with_a_good_status_is_no_story(serve, provider, answer, message):
    server = serve(answer)
    said = failure(models_at(server, provider))
    assert message in said
    assert "SECRET" not in said
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("openai", chat("Hello.", reasoning_content="SECRET", reasoning="SECRET")),
        ("openai", chat([{"type": "thinking", "text": "SECRET"}, {"type": "text", "text": "Hello."}])),
        ("openai", chat("Hel\0lo\ud800.", None) | {"usage": None, "model": 5}),
        ("gemini", generated("Hello.", thought="SECRET")),
        ("gemini", generated("Hel\0lo\ud800.") | {"usageMetadata": None}),
    ],
)
def test_only_the_reply_is_completed(serve, provider, answer):
    assert completion(models_at(serve(answer), provider)).text == "Hello."


@both
def test_an_echoed_key_is_blanked(serve, provider):
    server = serve(ANSWER[provider](f"I see {KEY}.") | {"model": KEY, "modelVersion": KEY})
    assert completion(models_at(server, provider))[:2] == ("I see [key].", "[key]")


@both
@pytest.mark.parametrize("code", [302, 307])
def test_no_redirect_is_followed(serve, provider, code):
    other = serve(ANSWER[provider]("Hello."))
    assert "Redirects are not" in failure(models_at(serve(status(code, headers={"Location": other.url})), provider))
    assert other.seen == []


@both
def test_a_password_in_the_url_goes_only_to_the_server(serve, provider):
    basic = base64.b64encode(b"ada:p@ss-word").decode()
    server = serve(status(400, f"p@ss-word, p%40ss-word or {basic}"))
    models = Models(provider, base_url=server.url.replace("//", "//ada:p%40ss-word@"))
    assert f"at {server.url} answered 400 ([key], [key] or [key])" in failure(models)
    assert server.seen[0].headers["authorization"] == f"Basic {basic}"


def test_a_key_is_optional_and_stays_with_its_server(serve, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("ROUTER_KEY", " x\n")
    router, local = serve(chat("An axe.")), serve(chat("Hello."))
    models = models_at(router, key_env="ROUTER_KEY", roles={"planner": {"base_url": local.url}})
    assert (speak(models), models.prose("planner", ".", {})) == ("An axe.", "Hello.")
    assert [server.seen[0].headers.get("authorization") for server in (router, local)] == ["Bearer x", None]


@both
@pytest.mark.parametrize(
    ("key", "message"), [("", "Set the environment variable MY_KEY"), ("SEC\nRET", "Set it again")]
)
def test_an_unusable_key_is_named_at_first_use(serve, monkeypatch, provider, key, message):
    monkeypatch.setenv("MY_KEY", key)
    models = models_at(serve(status(400)), provider, key_env="MY_KEY")
    with pytest.raises(OmniaError, match=message) as caught:
        speak(models)
    assert "SEC" not in str(caught.value)


def test_a_server_that_has_stopped(waits):
    with Server() as server:
        models = models_at(server)
    assert f"cannot reach the server at {server.url} ({os.strerror(errno.ECONNREFUSED)})" in failure(models)
    assert waits == []


def test_a_refused_response_format_is_dropped_once(serve):
    server = serve(status(400, "response_format is not supported"), chat('So: {"text": "a"}'))
    models = models_at(server)
    assert [models.typed("decoder", ".", {}, Said).text for _ in range(2)] == ["a", "a"]
    assert ["response_format" in seen.body for seen in server.seen] == [True, False, False]
    stubborn = serve(status(400, "response_format is not supported"))
    with pytest.raises(ModelError, match="400"):
        models_at(stubborn).typed("decoder", ".", {}, Said)
    assert len(stubborn.seen) == 2


def test_a_reasoning_model_that_refuses_the_usual_fields(serve, caplog):
    server = serve(
        status(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        status(400, "Unsupported value: 'temperature' does not support 0.8"),
        chat("Hello."),
    )
    assert speak(models_at(server, temperature=0.8)) == "Hello."
    assert server.seen[-1].body.keys() == {"messages", "max_completion_tokens"}
    assert server.seen[-1].body["max_completion_tokens"] == 1024 + 8192
    assert caplog.messages == ["The actor's model refuses temperature, so it is left out."]


@both
def test_only_the_sampling_that_was_set_is_sent(serve, provider):
    server = serve(ANSWER[provider]("Hello."))
    speak(models_at(server, provider))
    speak(models_at(server, provider, temperature=0, seed=0))
    unset, chosen = (seen.body.get("generationConfig", seen.body) for seen in server.seen)
    assert unset.keys() <= {"messages", "max_tokens", "maxOutputTokens"}
    assert (chosen.keys() - unset.keys(), chosen["temperature"]) == ({"temperature", "seed"}, 0)


def limits(server):
    return [seen.body["max_tokens"] for seen in server.seen]


@pytest.mark.parametrize(
    "cramped",
    [
        chat(None, "length"),
        chat("Hel", "length", reasoning="Hm."),
        chat("<seed:think>Hm", "length"),
        chat([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Hel"}], "length"),
        chat("Hel", "length") | {"usage": {"completion_tokens": 1024}},
    ],
)
def test_a_local_model_that_thinks_is_given_room_from_then_on(serve, cramped):
    server = serve(cramped, chat("Hello."))
    models = models_at(server)
    assert (speak(models), speak(models), limits(server)) == ("Hello.", "Hello.", [1024, 9216, 9216])


@pytest.mark.parametrize(
    ("answer", "config", "sent"),
    [
        (chat("And so " * 500, "length") | {"usage": {"completion_tokens": 1024}}, {}, [1024]),
        (chat(None, "length", reasoning_content="Hm."), {}, [1024, 9216]),
        (chat(None, "length", reasoning_content="Hm."), {"max_tokens": 50}, [50]),
    ],
    ids=["rambles", "thinks for ever", "the user's limit"],
)
def test_a_reply_always_ends(serve, answer, config, sent):
    server = serve(answer)
    assert "cut off" in failure(models_at(server, **config))
    assert limits(server) == sent


def test_a_hosted_model_has_room_at_once_unless_it_refuses(serve, monkeypatch):
    monkeypatch.setattr("omnia.llm.address._is_loopback", lambda host: False)
    monkeypatch.setenv("no_proxy", "*")
    server = serve(status(400, "max_tokens is too large: 9216"), chat("Hello."))
    models = models_at(server)
    assert (speak(models), speak(models), limits(server)) == ("Hello.", "Hello.", [9216, 1024, 1024])


@pytest.mark.parametrize("word", ["word ", "四个汉字"])
def test_a_prompt_that_the_server_cut_is_an_error(serve, word):
    def asked(**usage):
        return models_at(serve(chat("Hello.") | {"usage": usage})).prose("actor", word * 3000, {})

    with pytest.raises(ModelError, match=r"only 2,048 tokens of the actor's prompt.*OLLAMA_CONTEXT_LENGTH"):
        asked(prompt_tokens=2048)
    assert asked(prompt_tokens=3000) == asked(prompt_tokens=0) == "Hello."
    assert asked(prompt_tokens=1000, prompt_tokens_details={"cached_tokens": 2000}) == "Hello."


def test_gemini_gets_no_bounds_on_arrays_and_no_schema_that_it_refuses(serve):
    class Few(BaseModel):
        words: list[str] = Field(min_length=1, max_length=2)

    replies = (generated(json.dumps({"words": list(words)})) for words in ("abc", "a"))
    server = serve(status(400, "Request contains an invalid argument."), *replies)
    assert models_at(server, "gemini").typed("decoder", ".", {}, Few).words == ["a"]
    first, second, _ = (seen.body["generationConfig"] for seen in server.seen)
    assert first["responseJsonSchema"]["properties"]["words"] == {"type": "array", "items": {"type": "string"}}
    assert second.keys() == {"maxOutputTokens", "responseMimeType"}


def error(http_status, headers=None, **fields):
    return lambda handler: handler.answer(http_status, {"error": {"message": "no", **fields}}, headers)


@pytest.mark.parametrize(
    "fault",
    [
        error(200, code=502),
        error(200, code="429"),
        error(200, type="overloaded_error"),
        {"choices": [{"finish_reason": "error", "message": {"content": "Hel"}, "error": {"code": 502}}]},
        error(400, code="json_validate_failed", failed_generation="{"),
        error(429, message="You exceeded your current quota", details=[{"quotaId": "PerMinute"}, {"retryDelay": "9s"}]),
    ],
)
def test_a_passing_fault_in_disguise_is_tried_again_unchanged(serve, fault):
    server = serve(fault, chat('{"text": "a"}'))
    assert models_at(server).typed("decoder", ".", {}, Said).text == "a"
    assert server.seen[0].body == server.seen[1].body


@both
@pytest.mark.parametrize(
    "fault",
    [
        error(429, code="insufficient_quota"),
        error(402),
        error(200, code=402),
        error(429, details=[{"retryDelay": "40000s"}]),
        error(429, details=[{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}, {"retryDelay": "9s"}]),
        error(429, {"Retry-After": 7200}),
    ],
)
def test_a_spent_quota_is_named_and_not_waited_for(serve, waits, provider, fault):
    server = serve(fault)
    assert "quota or credit is spent" in failure(models_at(server, provider))
    assert (len(server.seen), waits) == (1, [])


def test_a_rate_limit_is_not_called_a_spent_quota(serve):
    assert "after 4 tries (no). This is a rate limit, which passes" in failure(models_at(serve(status(429))))


@pytest.mark.parametrize("drip", [trickle, trickle_headers])
def test_a_drip_fails_at_the_timeout(serve, drip):
    assert "did not answer within 0.1 s" in failure(models_at(serve(drip), timeout=0.1, retries=0))


def test_a_compressed_body_is_measured_unpacked(serve):
    packed = gzip.compress(b" " * (transport.LARGEST_BODY + 1))
    server = serve(lambda handler: handler.answer(200, packed, {"Content-Encoding": "gzip"}))
    assert "more than 16 MiB" in failure(models_at(server))


def test_hung_calls_hold_up_no_other(serve):
    hung, release = threading.Semaphore(0), threading.Event()

    def answer(handler):
        if handler.body["messages"][0]["content"] == "Hang.":
            hung.release()
            release.wait(60)
        handler.answer(200, chat("Hello."))

    models = models_at(serve(answer))
    with ThreadPoolExecutor(100) as pool:
        calls = [pool.submit(models.prose, "actor", "Hang.", {}) for _ in range(100)]
        try:
            assert all(hung.acquire(timeout=30) for _ in calls)
            assert (speak(models), any(call.done() for call in calls)) == ("Hello.", False)
        finally:
            release.set()
    assert {call.result() for call in calls} == {"Hello."}


def test_a_call_from_a_running_event_loop(serve):
    async def game():
        return speak(models_at(serve(chat("Hello."))))

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(asyncio.run, game()).result() == "Hello."


@both
def test_each_thread_gets_its_own_reply(serve, provider):
    def echo(handler):
        body = handler.body
        text = body["messages"][0]["content"] if provider == "openai" else body["contents"][0]["parts"][0]["text"]
        handler.answer(200, ANSWER[provider](text))

    models, lines = models_at(serve(echo), provider), [f"Line {n}." for n in range(16)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda line: models.prose("actor", line, {}), lines)) == lines


def vectors(provider, rows):
    if provider == "gemini":
        return {"embeddings": [{"values": row} for row in rows]}
    return {"data": [{"index": n, "embedding": row} for n, row in enumerate(rows)][::-1]}


def embedder_at(server, provider, model="gemini-embedding-2"):
    return embedder_of({"provider": provider, "model": model, "base_url": server.url})


@both
def test_embeddings_come_in_order_one_for_each_text(serve, waits, provider):
    def numbered(handler):
        texts = handler.body.get("input") or [each["content"]["parts"][0]["text"] for each in handler.body["requests"]]
        handler.answer(200, vectors(provider, [[int(text.split()[-1]), 1] for text in texts]))

    server = serve(status(429, headers={"Retry-After": "2"}), numbered)
    embedder = embedder_at(server, provider)
    found = embedder.embed([str(n) for n in range(70)])
    assert [round(x / y) for x, y in found] == list(range(70))
    assert math.hypot(*found[9]) == pytest.approx(1)
    assert embedder.embed([]) == []
    assert (embedder.name, len(server.seen), waits) == (f"{provider}:gemini-embedding-2", 3, [2])


def test_gemini_is_told_that_a_text_is_a_query(serve):
    server = serve(vectors("gemini", [[1]]))
    for model in ("gemini-embedding-2", "gemini-embedding-001"):
        embedder_at(server, "gemini", model).embed(["Who?"], query=True)
    new, old = (seen.body["requests"][0] for seen in server.seen)
    assert new["content"]["parts"] == [{"text": "task: search result | query: Who?"}]
    assert (old["content"]["parts"], old["taskType"]) == ([{"text": "Who?"}], "RETRIEVAL_QUERY")


@both
@pytest.mark.parametrize("rows", [[], [[1]], [[1], [1, 2]], [[], []], [[1], [math.nan]], [[1], ["a"]], [[1], None]])
def test_bad_vectors_are_refused(serve, provider, rows):
    with pytest.raises(ModelError):
        embedder_at(serve(vectors(provider, rows)), provider).embed(["a", "b"])


def test_the_configs_embedder_shares_the_server_but_not_the_model(serve):
    server = serve(vectors("openai", [[3, 4]]))
    assert models_at(server, model="chat", embeddings="openai:nomic:v2").embedder().embed([""]) == [[0.6, 0.8]]
    assert (server.seen[0].path, server.seen[0].body) == ("/v1/embeddings", {"model": "nomic:v2", "input": [" "]})


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("intfloat/multilingual-e5-large", ["query: a", "passage: a"]),
        ("nomic-embed-text:latest", ["search_query: a", "search_document: a"]),
        ("Snowflake/snowflake-arctic-embed-s", ["Represent this sentence for searching relevant passages: a", "a"]),
        ("text-embedding-3-small", ["a", "a"]),
    ],
)
def test_a_model_gets_the_prefixes_that_it_was_trained_on(serve, model, sent):
    server = serve(vectors("openai", [[1]]))
    for query in (True, False):
        embedder_at(server, "openai", model).embed(["a"], query=query)
    assert [seen.body["input"][0] for seen in server.seen] == sent


def test_the_mock_embedder_measures_shared_words():
    embedder = embedder_of("mock")
    key, same, near, far, none = embedder.embed(["glass key", "Key, glass!", "iron key", "stormy sea", ""])
    cosines = [sum(a * b for a, b in zip(key, other, strict=True)) for other in (same, near, far, none)]
    assert cosines == pytest.approx([1, 0.5, 0, 0])
    assert embedder_of(embedder) is embedder


def test_embedders_load_late_and_name_their_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastembed", None)
    embedder = embedder_of("fastembed")
    assert (embedder.name, embedder_of("gemini").name) == (
        "fastembed:Xenova/all-MiniLM-L6-v2",
        "gemini:gemini-embedding-2",
    )
    with pytest.raises(OmniaError, match='extra "embeddings"'):
        embedder.embed(["a"])
    with pytest.raises(OmniaError, match="need a model"):
        embedder_of("openai")
