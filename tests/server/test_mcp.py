"""`omnia mcp`, through the SDK's own client."""

import json
import shlex

import anyio
import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters

from omnia import Game, World
from omnia.cli import main
from omnia.dispatch import OPS
from omnia.llm import Models
from omnia.server.build_service import offer
from omnia.server.mcp_server import _tool, server
from tests.conftest import OMNIA, holding, known_to_una
from tests.server.test_http import examples

WRITE = ("commit", {"tick": 1, "records": [holding("new")]})


def converse(target, *calls, **settings):
    """The tools by name, and the reply to each call."""

    async def talk():
        async with Client(target, **settings) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    tools, results = anyio.run(talk)
    for result in results:
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.is_error != result.structured_content["ok"]
    return {tool.name: tool for tool in tools}, [result.structured_content for result in results]


def codes(replies):
    return [reply.get("error", {}).get("code") for reply in replies]


def test_every_op_is_a_tool_that_answers_as_call_does(world):
    reads = [("check", {"holder": "una", "tick": 1, "claims": [["vic", "owes", 1]]}), ("context", {"holdr": "una"})]
    tools, (written, *read) = converse(server(offer(world, Models())), WRITE, *reads, mode="legacy")
    assert tools.keys() == {
        *OPS,
        "ask",
        "vet",
        "say",
        "view",
        "play",
        "moves",
        "move",
        "undo_turn",
        "retry_turn",
        "notebook",
        "stop",
    }
    for tool in tools.values():
        Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description != tool.name
    assert written["ids"] == ["new"]
    assert read == [world.call({"op": op, **fields}) for op, fields in reads]


def test_read_only_writes_nothing(saved):
    before = saved.read_bytes()
    writes = [WRITE, ("undo", {"version": 0}), ("play", {}), ("ask", {"holder": "una", "question": "Well?"})]
    with World.open(saved) as world:
        tools, replies = converse(server(offer(world, Models(), read_only=True)), *writes, ("view", {"holder": "una"}))
        assert known_to_una(world) == {"first"}
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert codes(replies) == ["forbidden"] * 4 + [None]
    assert saved.read_bytes() == before


def test_the_example_in_the_help_is_her_eyes(omnia, monkeypatch):
    _, *arguments = shlex.split(main.commands["mcp"].help.strip().splitlines()[-1])
    calls = [("context", {"tick": 3}), ("context", {"holder": "silas"}), ("context", {"tick": 6}), ("canon", {})]
    calls.append(("advance", {"tick": 6}))
    heard = []
    monkeypatch.setattr("omnia.server.mcp_server.run", lambda service: heard.extend(converse(server(service), *calls)))
    assert omnia(*arguments).stdout == ""
    tools, replies = heard
    assert tools.keys() == {"context", "search", "view", "notebook", "moves"}
    assert codes(replies) == [None, *["forbidden"] * 4]
    assert replies[0]["text"].startswith("You are Marta. It is day 3.")


@pytest.mark.thorough
def test_the_guide_lets_a_client_play(omnia, tmp_path):
    (making, _), (config, _) = examples("mcp.md", "sh")[0], examples("mcp.md", "json")[0]
    omnia(*shlex.split(making)[1:])
    arguments = json.loads(config.replace("/path/to", str(tmp_path)))["mcpServers"]["omnia"]["args"]
    target = StdioServerParameters(command=OMNIA[0], args=[*OMNIA[1:], *arguments])
    tools, (played,) = converse(target, ("play", {"prose": "go to the hall"}))
    assert tools.keys() == {"context", "search", "view", "play", "moves", "move", "notebook", "stop"}
    assert played.keys() == {
        *("ok", "tick", "view", "news", "can_act", "premise", "ending"),
        *("goals", "played", "unanswered", "may_undo", "is_waiting"),
    }
    assert played["view"]["place"] == "the hall"
    with Game.resume(arguments[1]) as game:
        assert next(game.transcript()).prose == "go to the hall"


def test_no_tool_has_a_schema_that_is_a_bare_boolean(world):
    """google-genai's client fails on one."""

    def objects(schema):
        if isinstance(schema, dict):
            yield schema
        for inner in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
            yield from objects(inner)

    for name, call in offer(world, Models()).calls.items():
        for each in objects(_tool(name, call).input_schema):
            assert not isinstance(each.get("additionalProperties"), bool), name
