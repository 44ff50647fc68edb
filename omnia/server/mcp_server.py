"""The MCP server: a tool for each call of a service."""

from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic_core import to_json

from omnia.errors import OmniaError
from omnia.server import schemas
from omnia.server.service import Call, Fields, Service
from omnia.server.threads import in_thread
from omnia.values import MOST_BYTES

_AS_NARRATOR = (
    "A story's world: what is true, and who holds which claims at each tick, which is story time from 0. "
    'Things are named by id, and a claim is a list of ids, such as ["ann", "located-in", "hall"]. '
    "With no holder a tool answers as the narrator, secrets and all. To write a character's words, use only "
    "what `context` gives for her as the holder, and try her claims with `check`. "
    '`query` with the goal "now(T)" gives the latest tick, and "triple(A, rdf:type, o:Agent)" the characters.'
)
_AS_CHARACTER = (
    "One character's eyes on a story. `context` gives all that she knows, `view` where she is and what has just "
    "happened, `search` finds her memories, and `move` plays one of her `moves`. "
    "What they do not give, she does not know."
)


def _tool(name: str, call: Call) -> types.Tool:
    return types.Tool(
        name=name,
        description=call.summary,
        input_schema=schemas.of_tool(call.request),
        annotations=types.ToolAnnotations(read_only_hint=not call.writes, open_world_hint=False),
    )


def _result(service: Service, name: str, arguments: Fields) -> types.CallToolResult:
    try:
        if len(to_json(arguments)) > MOST_BYTES:
            raise OmniaError("too-large", f"a request may be {MOST_BYTES // 2**20} MiB. Split it up.")
        reply = service.answer(name, arguments)
    except OmniaError as error:
        reply = error.to_reply()
    text = types.TextContent(type="text", text=to_json(reply).decode())
    return types.CallToolResult(content=[text], structured_content=reply, is_error=not reply["ok"])


def server(service: Service) -> Server[Any]:
    # The low-level server leaves validation to the engine's models, so that a refusal is that of `omnia call`.
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(name, call) for name, call in service.calls.items()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await in_thread(lambda: _result(service, params.name, params.arguments or {}))

    return Server(
        "omnia",
        version=version("omnia-engine"),
        instructions=_AS_CHARACTER if service.is_bound else _AS_NARRATOR,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def run(service: Service) -> None:
    """Serve on standard input and output until the input ends. Whatever else is printed goes to standard error."""

    async def serve() -> None:
        tools = server(service)
        async with stdio_server() as (incoming, outgoing):
            await tools.run(incoming, outgoing, tools.create_initialization_options())

    anyio.run(serve)
