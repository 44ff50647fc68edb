"""OpenAI's chat API, with a character for each model. Every word of a reply has come through `ask`."""

import time
import uuid
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from omnia.errors import OmniaError, brief
from omnia.knowledge.requests.base import Flag, Id, Natural, Shape, Text, field_names, validated
from omnia.knowledge.requests.replies import Reply
from omnia.server.bodies import event, json_reply, parsed
from omnia.server.chat import messages
from omnia.server.chat.messages import Message
from omnia.server.service import Forbidden, Listener, Service
from omnia.server.threads import as_it_comes, each_in_thread, in_thread
from omnia.text import sentences
from omnia.values import nfc


class _Lenient(Shape):
    """Front ends send settings of their own, which mean nothing here."""

    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _drop_unknown(cls, data: Any) -> Any:
        return {key: data[key] for key in data.keys() & field_names(cls)} if isinstance(data, dict) else data


class ChatPart(_Lenient):
    """One that is no text, such as an image, is skipped."""

    type: Text
    text: Text = ""


def _as_parts(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class ChatMessage(_Lenient):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    name: Text | None = None
    content: Annotated[list[ChatPart], BeforeValidator(_as_parts, json_schema_input_type=str | list[ChatPart])] = Field(
        default_factory=list
    )

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.text).replace("\r\n", "\n").strip()


class ChatRequest(_Lenient):
    model: Id
    messages: list[ChatMessage] = Field(min_length=1)
    stream: Flag = False
    n: Annotated[int, Field(strict=True, ge=1, le=1)] = 1
    # These are `ask`'s, and a client sends them as extra fields.
    tick: Natural | None = None
    from_: Id | None = Field(None, alias="from")
    show: list[Id] | None = None


class Character(Reply):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "omnia"


class Characters(Reply):
    object: Literal["list"] = "list"
    data: list[Character]


class ChatAnswer(Reply):
    role: Literal["assistant"] = "assistant"
    content: str


class ChatChoice(Reply):
    index: int = 0
    message: ChatAnswer
    finish_reason: Literal["stop"] = "stop"


class ChatUsage(Reply):
    """Always 0: true counts would tell how much was cut."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0


class ChatCompletion(Reply):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[ChatChoice]
    usage: ChatUsage = Field(default_factory=ChatUsage)


def _text(service: Service, request: ChatRequest, listener: Listener | None = None) -> str:
    roles = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
    said = [Message(roles[each.role], each.name, each.text) for each in request.messages if each.role in roles]
    if messages.is_a_chore(said):
        return "{}"
    extras = request.model_dump(include={"tick", "from_", "show"}, exclude_none=True)
    return str(service.voice(listener).run(messages.asking(said, request.model, service.characters()) | extras)["text"])


def _pieces(service: Service, request: ChatRequest) -> Iterator[str]:
    """Each sentence as soon as it stands, with the space before it."""
    space = ""
    for sentence in as_it_comes(lambda listener: _text(service, request, listener)):
        yield space + sentence
        space = sentences.space_after(sentence)


def _events(head: dict[str, Any], pieces: Iterator[str]) -> Iterator[bytes]:
    deltas = chain([{"role": "assistant", "content": ""}], ({"content": piece} for piece in pieces), [{}])
    try:
        for delta in deltas:
            choice = {"index": 0, "delta": delta, "finish_reason": None if delta else "stop"}
            yield event(head | {"object": "chat.completion.chunk", "choices": [choice]})
    except OmniaError as error:
        yield event(error.to_reply())
    yield b"data: [DONE]\n\n"


def complete(service: Service, body: bytes) -> Response:
    fields = parsed(body)
    if not isinstance(fields, dict):
        raise OmniaError("invalid", "a request is a JSON object with a model and messages.")
    if wrong := sorted(name for name in ("holder", "as_of") if fields.get(name) is not None):
        raise OmniaError("invalid", f"chat takes no {wrong[0]}. Name her as the model, and the time as `tick`.")
    request = validated(ChatRequest, fields)
    head: dict[str, Any] = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": request.model}
    if not request.stream:
        choice = ChatChoice(message=ChatAnswer(content=_text(service, request)))
        return json_reply(ChatCompletion(**head, choices=[choice]))
    pieces = _pieces(service, request)
    # Nothing is sent before the first sentence, so that a failure until then has its status.
    events = _events(head, chain([next(pieces)], pieces))
    return StreamingResponse(each_in_thread(events), media_type="text/event-stream")


def characters(service: Service) -> Response:
    return json_reply(Characters(data=[Character(id=id_) for id_ in service.characters()]))


def character(service: Service, model: str) -> Response:
    if nfc(model) in service.characters():
        return json_reply(Character(id=nfc(model)))
    if service.is_bound:
        raise Forbidden("this server is one character's. GET /v1/models names her.")
    raise OmniaError("not-found", f"there is no character {brief(model)!r}. GET /v1/models lists them.")


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/models")
    def models() -> Response:
        return characters(service)

    @router.get("/models/{model:path}")
    def model(model: str) -> Response:
        return character(service, model)

    @router.post("/chat/completions")
    async def completions(request: Request) -> Response:
        body = await request.body()
        return await in_thread(lambda: complete(service, body))

    return router
