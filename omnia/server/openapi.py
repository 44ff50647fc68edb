"""`/openapi.json`. It is made from the models alone, and so says nothing of the world."""

from importlib.metadata import version
from typing import Any, Literal

from pydantic import BaseModel

from omnia.server import schemas
from omnia.server.chat import routes
from omnia.server.schemas import Schema
from omnia.server.service import Service
from omnia.server.statuses import STATUSES

_MEANINGS = {
    "invalid": "The request is malformed, or makes no sense in this world.",
    "unauthorized": "The token is missing or wrong.",
    "forbidden": "The Host or the Origin is foreign, or the server is one character's and this is not hers.",
    "not-found": "Something that it names does not exist.",
    "conflict": "It clashes with what is written.",
    "too-large": "It is past a limit.",
    "model": "The language model gave nothing that may be used.",
    "storage": "The world's file cannot be used.",
}


class Problem(BaseModel):
    code: str
    message: str


class Refusal(BaseModel):
    ok: Literal[False]
    error: Problem


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _operation(name: str, summary: str, tag: str, content: Schema) -> Schema:
    refusals = {str(status): {"$ref": f"#/components/responses/{code}"} for code, status in STATUSES.items()}
    responses = {"200": {"description": "Done.", "content": content}, **refusals}
    return {"operationId": name, "summary": summary, "tags": [tag], "responses": responses}


def document(service: Service, *, needs_token: bool) -> dict[str, Any]:
    calls = service.calls
    to, components = schemas.components(
        [routes.ChatRequest, *(call.request for call in calls.values())],
        [Refusal, routes.Characters, routes.Character, routes.ChatCompletion, *(call.reply for call in calls.values())],
    )
    done = {"type": "object", "required": ["ok"], "properties": {"ok": {"const": True}}}
    paths: dict[str, Schema] = {}
    for name, call in calls.items():
        reply = _json({"allOf": [done, to[call.reply]]})
        operation = _operation(name, call.summary, "writes" if call.writes else "reads", reply)
        needs_body = any(field.is_required() for field in call.request.model_fields.values())
        body = {"required": needs_body, "content": _json(to[call.request])}
        paths[f"/v1/{name}"] = {"post": operation | {"requestBody": body}}

    paths["/v1/models"] = {
        "get": _operation("list_models", "List the characters.", "chat", _json(to[routes.Characters]))
    }
    one = _operation("get_model", "Find a character.", "chat", _json(to[routes.Character]))
    one["parameters"] = [{"name": "model", "in": "path", "required": True, "schema": {"type": "string"}}]
    paths["/v1/models/{model}"] = {"get": one}
    talk = _operation(
        "chat",
        "Talk to a character, as to a model of OpenAI's chat API.",
        "chat",
        _json(to[routes.ChatCompletion]) | {"text/event-stream": {}},
    )
    talk["requestBody"] = {"required": True, "content": _json(to[routes.ChatRequest])}
    paths["/v1/chat/completions"] = {"post": talk}

    responses = {code: {"description": _MEANINGS[code], "content": _json(to[Refusal])} for code in STATUSES}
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
