"""The chat endpoint, through OpenAI's own client."""

import re
from contextlib import contextmanager

import openai
import pytest

from omnia import World
from omnia.llm import ModelError, Scripted
from omnia.llm.mock import Mock
from tests.server.test_http import app_of, client_of, examples, listening, served

QUESTION = [{"role": "user", "content": "What happened?"}]
BLABBING = ["The Albatross sank on the reef. Silas lit a false light.", "That is all I saw."]


@pytest.fixture(scope="module")
def lantern():
    with World.open("drowned-lantern") as world:
        yield world


@contextmanager
def talking(world, **script):
    model = Scripted(script, otherwise=Mock())
    with (
        listening(app_of(world, model, token="sesame")) as port,
        openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="sesame", max_retries=0) as client,
    ):
        yield client, model


def test_only_checked_sentences_are_sent_streamed_or_not(lantern):
    with talking(lantern, actor=BLABBING * 3) as (client, _):
        assert [model.id for model in client.models.list()] == ["bram", "marta", "rourke", "silas", "tobin"]
        assert client.models.retrieve("marta").id == "marta"
        request = {"model": "marta", "messages": QUESTION, "temperature": 2, "max_tokens": 5}
        (whole,) = client.chat.completions.create(**request).choices
        chunks = [chunk.choices[0] for chunk in client.chat.completions.create(**request, stream=True)]
        with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
            (gathered,) = stream.get_final_completion().choices
    assert [each.delta.content for each in chunks] == [
        "",
        "The Albatross sank on the reef.",
        " That is all I saw.",
        None,
    ]
    assert whole.message.content == gathered.message.content == "The Albatross sank on the reef. That is all I saw."
    assert whole.finish_reason == chunks[-1].finish_reason == "stop"


def test_failures_are_the_clients_own_errors(lantern):
    with talking(lantern, extractor=[ModelError("it is down.")], actor=BLABBING) as (client, _):
        with pytest.raises(openai.InternalServerError, match="it is down") as failed:
            client.chat.completions.create(model="marta", messages=QUESTION, stream=True)
        assert "Albatross" not in failed.value.response.text
        with pytest.raises(openai.NotFoundError, match="Did you mean marta"):
            client.chat.completions.create(model="Marta", messages=QUESTION)
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key="wrong").models.list()


def test_a_front_ends_card_stays_out_of_her_prompt_and_the_conversation_goes_in(lantern):
    messages = [
        {"role": "system", "content": "CARD: Silas is the wrecker."},
        {"role": "assistant", "content": "CARD: Welcome!"},
        {"role": "user", "content": [{"type": "text", "text": "A room?"}], "name": "Guest"},
        {"role": "assistant", "content": "We are full."},
        {"role": "assistant", "content": None},
        {"role": "user", "content": "A stable?"},
        {"role": "user", "content": "Anything?"},
        {"role": "system", "content": "CARD: Stay in character."},
    ]
    model = Scripted({}, otherwise=Mock())
    response = client_of(lantern, model).post("/v1/chat/completions", json={"model": "marta", "messages": messages})
    assert response.status_code == 200
    assert re.search(r"A room\?.*We are full\..*A stable\? Anything\?", model.requests[0].prompt, re.DOTALL)
    assert not any("CARD" in request.prompt for request in model.requests)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"messages": [*QUESTION, {"role": "assistant", "content": "Well,"}]}, "must be the user's"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "with some text"),
        ({"n": 2}, "n should be"),
        ({"holder": "silas"}, "takes no holder"),
        ({"show": ["lamp"]}, "Name the asker"),
    ],
)
def test_bad_requests(lantern, fields, words):
    response = client_of(lantern).post("/v1/chat/completions", json={"model": "marta", "messages": QUESTION} | fields)
    assert (response.status_code, words in response.text) == (400, True)


def test_the_guide(omnia, capsys):
    (command, _), (code, printed) = examples("chat.md", "sh")[0], examples("chat.md", "python")[0]
    with served(*command.split()[2:4]) as app, listening(app) as port:
        exec(code.replace("8765", str(port)), {})
    assert capsys.readouterr().out == printed
