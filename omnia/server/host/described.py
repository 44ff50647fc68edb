"""The host's `/openapi.json`: the routes of `serve` under each save, and its own."""

from typing import Any

from pydantic import BaseModel

from omnia.patch import Upgraded
from omnia.server import openapi
from omnia.server.host import requests
from omnia.server.host.folder import ID
from omnia.server.host.news import News
from omnia.server.host.requests import About, CopySave, Deleted, NewSave, Page, ReplaceToken, Seated, UpgradeSave
from omnia.server.schemas import COMPONENTS, Schema
from omnia.server.service import Service

FILE = "application/octet-stream"
_SAVE = "/v1/saves/{id}"
_ROUTES: list[tuple[str, str, str, str, type[BaseModel] | None, type[BaseModel]]] = [
    ("get", "/v1/saves", "list_saves", "List the saves, by id.", None, Page),
    ("put", _SAVE, "create_save", "Make a save, if it is not there, and give its seats' tokens.", NewSave, Seated),
    ("get", _SAVE, "get_save", "Where a save stands.", None, About),
    ("delete", _SAVE, "delete_save", "Delete a save, for good.", None, Deleted),
    ("post", f"{_SAVE}/copy", "copy_save", "Copy a save, with new tokens.", CopySave, Seated),
    ("post", f"{_SAVE}/upgrade", "upgrade_save", "Carry a save to the host's source.", UpgradeSave, Upgraded),
    (
        "post",
        f"{_SAVE}/replace_token",
        "replace_token",
        "Give a seat a new token, and end the old.",
        ReplaceToken,
        Seated,
    ),
    ("put", f"{_SAVE}/file", "upload_save", "Make a save of a file, with new tokens.", None, Seated),
]


def document(narrators: Service, seats: Service) -> dict[str, Any]:
    taken, given = [each[4] for each in _ROUTES if each[4]], [each[5] for each in _ROUTES]
    whole = openapi.document(narrators, needs_token=True, narrower=seats.calls, requests=taken, replies=(News, *given))
    paths = {f"{_SAVE}{path.removeprefix('/v1')}": each for path, each in whole["paths"].items()}
    for method, path, name, summary, request, reply in _ROUTES:
        content = openapi.as_json({"allOf": [openapi.DONE, _reference(reply)]})
        operation = paths.setdefault(path, {})[method] = openapi.operation_of(name, summary, "saves", content)
        if request is not None:
            needs_body = any(field.is_required() for field in request.model_fields.values())
            operation["requestBody"] = {"required": needs_body, "content": openapi.as_json(_reference(request))}
    file = {FILE: {"schema": {"type": "string", "format": "binary"}}}
    paths[f"{_SAVE}/file"]["put"]["requestBody"] = {"required": True, "content": file}
    paths[f"{_SAVE}/file"]["get"] = openapi.operation_of("download_save", "The save, as a file.", "saves", file)
    summary = "A seat's server-sent events. Each `news` has a News as its data, and an id to resume from."
    events = openapi.operation_of("events", summary, "seats", {"text/event-stream": {}})
    paths[f"{_SAVE}/events"] = {"get": events | {"parameters": [_parameter("Last-Event-ID", "header", type="string")]}}
    paths["/v1/saves"]["get"]["parameters"] = [
        _parameter("after", "query", type="string"),
        _parameter("limit", "query", type="integer", minimum=1, maximum=requests.MOST_LISTED),
    ]
    for item in (each for path, each in paths.items() if path.startswith(_SAVE)):
        item["parameters"] = [_parameter("id", "path", type="string", pattern=f"^{ID}$")]
    return whole | {"paths": paths}


def _reference(model: type[BaseModel]) -> Schema:
    return {"$ref": f"{COMPONENTS}{model.__name__}"}


def _parameter(name: str, where: str, **schema: object) -> Schema:
    return {"name": name, "in": where, "required": where == "path", "schema": schema}
