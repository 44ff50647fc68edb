"""`/openapi.json`. It is made from the models alone, and so says nothing of the world."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any, Literal

from pydantic import BaseModel

from omnia.server import schemas
from omnia.server.chat import routes
from omnia.server.schemas import Schema
from omnia.server.service import Call, Service
from omnia.server.statuses import STATUSES

_MEANINGS = {
    "invalid": "The request is malformed, or makes no sense in this world.",
    "unauthorized": "The token is missing or wrong.",
    "forbidden": "The Host or the Origin is foreign, or the server is one character's and this is not hers.",
    "not-found": "Something that it names does not exist.",
    "conflict": "It clashes with what is written.",
    "too-large": "It is past a limit.",
    "too-many": "A seat has made too many requests or model calls. Retry-After says when to go on.",
    "model": "The language model gave nothing that may be used.",
    "storage": "The world's file cannot be used.",
}
DONE = {"type": "object", "required": ["ok"], "properties": {"ok": {"const": True}}}


class Problem(BaseModel):
    code: str
    message: str


class Refusal(BaseModel):
    ok: Literal[False]
    error: Problem


def as_json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def operation_of(name: str, summary: str, tag: str, content: Schema) -> Schema:
    refusals = {str(status): {"$ref": f"#/components/responses/{code}"} for code, status in STATUSES.items()}
    responses = {"200": {"description": "Done.", "content": content}, **refusals}
    return {"operationId": name, "summary": summary, "tags": [tag], "responses": responses}


def document(
    service: Service,
    *,
    needs_token: bool,
    narrower: Mapping[str, Call] = {},
    requests: Iterable[type[BaseModel]] = (),
    replies: Iterable[type[BaseModel]] = (),
) -> dict[str, Any]:
    """A call may be answered as the `narrower` one of its name. The other models are added to the components."""
    calls = service.calls
    replies = [*replies, *(call.reply for call in narrower.values())]
    to, components = schemas.components(
        [*requests, routes.ChatRequest, *(call.request for call in calls.values())],
        [
            *replies,
            Refusal,
            routes.Characters,
            routes.Character,
            routes.ChatCompletion,
            *(call.reply for call in calls.values()),
        ],
    )
    paths: dict[str, Schema] = {}
    for name, call in calls.items():
        either = {"anyOf": [to[call.reply], to[narrower[name].reply]]} if name in narrower else to[call.reply]
        reply = as_json({"allOf": [DONE, either]})
        operation = operation_of(name, call.summary, "writes" if call.writes else "reads", reply)
        needs_body = any(field.is_required() for field in call.request.model_fields.values())
        body = {"required": needs_body, "content": as_json(to[call.request])}
        paths[f"/v1/{name}"] = {"post": operation | {"requestBody": body}}

    paths["/v1/models"] = {
        "get": operation_of("list_models", "List the characters.", "chat", as_json(to[routes.Characters]))
    }
    one = operation_of("get_model", "Find a character.", "chat", as_json(to[routes.Character]))
    one["parameters"] = [{"name": "model", "in": "path", "required": True, "schema": {"type": "string"}}]
    paths["/v1/models/{model}"] = {"get": one}
    talk = operation_of(
        "chat",
        "Talk to a character, as to a model of OpenAI's chat API.",
        "chat",
        as_json(to[routes.ChatCompletion]) | {"text/event-stream": {}},
    )
    talk["requestBody"] = {"required": True, "content": as_json(to[routes.ChatRequest])}
    paths["/v1/chat/completions"] = {"post": talk}

    responses = {code: {"description": _MEANINGS[code], "content": as_json(to[Refusal])} for code in STATUSES}
    bearer = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}} if needs_token else {}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Omnia",
            "version": version("omnia-engine"),
            "description": "Who may know what in a story. In a request null means absent.",
        },
        "paths": paths,
        "components": {"schemas": components, "responses": responses, **bearer},
        "security": [{"token": []}] if needs_token else [],
    }
