"""Models, templates, and what is made of a reply."""

import json
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from omnia.errors import OmniaError
from omnia.llm import Completion, Message, ModelError, Models, Scripted
from omnia.llm.schemas import portable
from omnia.llm.templates import messages_of


class Said(BaseModel):
    text: str


class Intent(BaseModel):
    kind: Literal["dialogue"]
    to: list[str] = []
    target: str | None = None
    title: str = Field("", max_length=5000)


class Intents(BaseModel):
    intents: list[Intent] = []


def prose(reply):
    return Models(Scripted([reply])).prose("actor", "Speak.", {})


def typed(*replies, shape=Said, **keywords):
    script = Scripted(replies)
    return Models(script).typed("decoder", "Read.\n---\n$line", {"line": "Hm."}, shape, **keywords), script.requests


def test_only_the_template_can_part_messages_or_name_fields():
    line = "a\n---\n$other ${x} {:id}"
    assert messages_of("Be her.\r\n---\r\n$line costs $$2\n---\nend", {"line": line, "other": "secret"}) == (
        Message("system", "Be her."),
        Message("user", f"{line} costs $2\n---\nend"),
    )
    assert messages_of("$line", {"line": line}) == (Message("user", line),)


def test_an_unknown_field_names_the_role_and_the_fields():
    models = Models(Scripted([]), config={"roles": {"actor": {"template": "$veiw"}}})
    with pytest.raises(OmniaError, match=r"roles.actor: .*\$veiw. Its fields are \$view, \$name. Did you mean \$view"):
        models.prose("actor", "$view", {"view": "", "name": ""})


@pytest.mark.parametrize(
    ("reply", "story"),
    [
        ("<think>SECRET</think>\nHello.", "Hello."),
        ("<THINKING>SECRET</THINKING>Hello.", "Hello."),
        ("SECRET\n</think>\n\nHello.", "Hello."),
        ("Hello. <think>SECRET", "Hello."),
        ("<think>a<think>b</think>SECRET</think>Hello.", "Hello."),
        ("<think>a</think>SECRET</think>Hello.", "Hello."),
        ("Hello.<think>SECRET</think>Bye.", "Hello.\nBye."),
        ("<thi\0nk>SECRET</think>Hello.", "Hello."),
        ("[THINK]SECRET[/THINK]Hello.", "Hello."),
        ("<|channel|>analysis<|message|>SECRET<|end|><|channel|>final<|message|>Hello.", "Hello."),
        ("He\0l\ud800lo\x1b[31m.\r\n\t😀", "Hello.\n\t😀"),
    ],
)
def test_prose_is_cleaned(reply, story):
    assert prose(reply) == story


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n\0",
        "```\n```",
        "<think>SECRET</think>",
        "<think>SECRET",
        "Error: rate limit exceeded SECRET",
        "<think>a</think>ERROR: SECRET",
        "[Error] SECRET",
        "**Error**: SECRET",
        "Error code: 429 - SECRET",
        "API Error 500",
        "openai.RateLimitError: SECRET",
        "429 Too Many Requests",
        "Internal Server Error",
        "Rate limit exceeded. Please try again in 20s.",
        "An error occurred: SECRET",
        '{"error": {"message": "SECRET"}}',
        '```json\n{"error": "SECRET"}\n```',
        "<!DOCTYPE html><html>SECRET</html>",
        "<html>\n<head><title>502 Bad Gateway</title>",
        pytest.param("SECRET " * 40_000, id="too long"),
    ],
)
@pytest.mark.parametrize("call", [prose, typed])
def test_what_is_no_reply_never_becomes_story(reply, call):
    with pytest.raises(ModelError, match=r"replied with|is over") as caught:
        call(reply)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    "story",
    [
        "Error is human, she says.",
        '"Error: does not compute," says the robot.',
        "Terror: that is what I felt.",
        "Too many requests, and only one pair of hands.",
        "An error occurred in the ledger last spring.",
        "404 crowns, and not a penny less.",
        "I think <so>, and I'm sorry, but I can't help with that.",
    ],
)
def test_story_that_looks_like_an_error_stays(story):
    assert prose(story) == story


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"text": "a } b"}\n```',
        'Sure {as asked}! Here: {"text": "a } b"} Use {} for none [1].',
        'The form is {"text": "..."}, so:\n```\n{"text": "a } b"}\n```',
        '<think>{"text": "SECRET"}</think>{"text": "a } b"}',
        '{"text": "a } b"}<think>{"text": "SECRET"}',
        '{"text": "SECRET"}</think>{"text": "a } b"}',
        '{"text": "<think>SECRET</think>a } b"}',
        r'So: {"text": "\u003cthink>SECRET\u003c/think>a\u0000 }\ud800 b"}',
    ],
)
def test_json_is_found(reply):
    value, requests = typed(reply)
    assert (value.text, len(requests)) == ("a } b", 1)


@pytest.mark.parametrize(
    "broken",
    ['{"intents": [{"kind": "dialogue"}', '{"intents": [{"kind": "dialogue"},]}', '[{"kind": "dialogue"}]', "[" * 9999],
    ids=["unfinished", "comma", "list", "deep"],
)
def test_a_part_of_broken_json_is_not_taken_for_the_whole(broken):
    value, requests = typed(broken, {"intents": [{"kind": "dialogue"}]}, shape=Intents)
    assert (len(value.intents), len(requests)) == (1, 2)


def test_a_wrong_reply_goes_back_with_what_was_wrong_and_without_its_reasoning():
    def check(said):
        if said.text == "rude":
            raise ValueError("be polite")

    value, (first, second, third) = typed(
        '<think>SECRET</think>{"txt": 1}', {"text": "rude"}, {"text": "ok"}, check=check
    )
    assert value.text == "ok"
    assert first.messages == second.messages[:2] == (Message("system", "Read."), Message("user", "Hm."))
    assert second.messages[2] == Message("assistant", '{"txt": 1}')
    assert "text: Field required" in second.prompt
    assert "SECRET" not in second.prompt + third.prompt
    assert "be polite" in third.messages[-1].text
    assert len({first.seed, second.seed, third.seed}) == 3


def test_repairs_are_bounded_and_the_error_quotes_nothing():
    script = Scripted([{"SECRET": 1}] * 9)
    with pytest.raises(ModelError, match="no valid reply in 3 attempts") as caught:
        Models(script).typed("architect", "Rule.", {}, Said)
    assert len(script.requests) == 3
    assert "SECRET" in caught.value.reply
    assert "SECRET" not in str(caught.value)


def test_a_shape_may_have_a_field_called_error():
    class Review(BaseModel):
        error: str

    assert typed({"error": "a slip"}, shape=Review)[0].error == "a slip"


def test_choices_reach_the_schema_of_one_call_only():
    def offered(**choices):
        return typed({}, shape=Intents, choices=choices)[1][0].schema["$defs"]["Intent"]["properties"]

    properties = offered(to=["Ada", "Bo", "Ada"], target=["door"], title=[])
    assert properties["to"]["items"]["enum"] == ["Ada", "Bo"]
    assert properties["target"]["anyOf"] == [{"type": "string", "enum": ["door"]}, {"type": "null"}]
    assert "enum" not in properties["title"]
    assert "Ada" not in json.dumps(offered())


def test_a_portable_schema_stands_alone():
    class Tree(BaseModel):
        intent: Intent
        branches: list["Tree"]

    schema = portable(Tree.model_json_schema())
    assert "$" not in json.dumps(schema)
    intent = schema["properties"]["intent"]["properties"]
    assert (intent["kind"], intent["title"]) == ({"type": "string", "enum": ["dialogue"]}, {"type": "string"})


def test_middleware_sees_each_attempt_raw_and_the_last_is_outermost():
    log = []

    def named(name):
        def middleware(request, send):
            try:
                completion = send(request)
            except ModelError as error:
                log.append((name, error.reply))
                raise
            log.append((name, completion.text))
            return completion

        return middleware

    plain = Models(Scripted(["<think>a</think>no", ModelError("cut", "par"), "unlogged"]))
    with pytest.raises(ModelError, match="cut"):
        plain.through(named("inner")).through(named("outer")).typed("decoder", "Read.", {}, Said)
    assert plain.prose("actor", "Speak.", {}) == "unlogged"
    assert log == [("inner", "<think>a</think>no"), ("outer", "<think>a</think>no"), ("inner", "par"), ("outer", "par")]


def test_a_middleware_may_answer_for_a_provider_that_cannot_be_built():
    models = Models("openai", model="m", config={"key_env": "OMNIA_UNSET"})
    assert models.through(lambda request, send: Completion("Again.")).prose("actor", "Speak.", {}) == "Again."


def test_a_seed_is_stable_and_depends_on_the_salt():
    def seed(seed, salt):
        return int(Models(Scripted([lambda request: str(request.seed)]), seed=seed).prose("actor", ".", {}, salt=salt))

    assert seed(None, "") == seed(0, "") == 1950099967
    assert len({seed(0, ""), seed(1, ""), seed(0, "1")}) == 3


def test_a_script_by_role_falls_back():
    models = Models(Scripted({"actor": ["one"]}, otherwise=Scripted(["two", "three"])))
    assert [models.prose(role, ".", {}) for role in ("poet", "actor", "actor")] == ["two", "one", "three"]
    with pytest.raises(ModelError, match="no reply left for the actor"):
        models.prose("actor", ".", {})
    with pytest.raises(OmniaError, match="list of replies"):
        Scripted({"actor": "one"})


def test_threads_share_a_script():
    models = Models(Scripted([str(n) for n in range(200)]))
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda _: int(models.prose("actor", ".", {})), range(200))) == list(range(200))
