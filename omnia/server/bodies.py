"""JSON in and out, as `omnia call` reads and writes it."""

from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.responses import Response

from omnia.errors import OmniaError


async def body_of(request: Request) -> bytes:
    if request.url.query:
        # `?holder=ann` must not be answered as the narrator.
        raise OmniaError("invalid", "fields go in the body, as JSON. Leave the query out of the URL.")
    return await request.body()


def event(data: object, name: str = "", id_: str = "") -> bytes:
    """A server-sent event. It is in ASCII, as some clients end a line at U+2028."""
    head = f"id: {id_}\n" * bool(id_) + f"event: {name}\n" * bool(name)
    return f"{head}data: ".encode() + to_json(data, ensure_ascii=True) + b"\n\n"


def parsed(body: bytes) -> object:
    """Whatever its Content-Type, as game engines often send none. No body is a request with no fields."""
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf") or b"{}", allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise OmniaError("too-large", "the request is nested too deeply. Flatten it.") from None
        raise OmniaError("invalid", f"the body is not JSON: {error}. Send one JSON object, in UTF-8.") from None


def json_reply(reply: object) -> Response:
    return Response(to_json(reply), media_type="application/json")
