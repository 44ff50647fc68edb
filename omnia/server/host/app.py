"""The host's routes."""

import functools
import re
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from contextlib import ExitStack
from typing import TypeVar, cast

import anyio
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Scope

from omnia.errors import OmniaError
from omnia.graph import files
from omnia.knowledge.requests.base import Shape, validated
from omnia.server import pages
from omnia.server.access import Gate
from omnia.server.api import answering_in_json
from omnia.server.bodies import body_of, json_reply, parsed
from omnia.server.chat import routes as chat
from omnia.server.host import described, requests
from omnia.server.host.hosting import Host
from omnia.server.host.seats import Seat
from omnia.server.service import Forbidden, Service
from omnia.server.threads import Queue, each_in_thread, in_thread

S = TypeVar("S", bound=Shape)
_SAVE = "/v1/saves/{id_}"
_OF_A_SAVE = re.compile(r"/v1/saves/([^/]+)(/.*)?", re.DOTALL)
_LARGEST_UPLOAD, _CHUNK = 2**30, 2**20


def application(host: Host, *, token: str, hosts: Collection[str] = (), origins: Collection[str] = ()) -> ASGIApp:
    app = answering_in_json(lambda path: None)
    queue, page = Queue(), pages.players_files()
    app.router.routes += pages.routes(page)
    document = functools.cache(lambda: described.document(*host.described()))

    @app.get("/openapi.json")
    def description() -> Response:
        return json_reply(document())

    @app.get("/v1/saves")
    async def listed(request: Request) -> Response:
        after, limit = _page_of(request)
        return await _as_the_host(request, lambda: host.listed(after, limit))

    @app.put(_SAVE)
    async def create(id_: str, request: Request) -> Response:
        players = (await _fields(request, requests.NewSave)).players
        return await _as_the_host(request, lambda: host.create(id_, players))

    @app.get(_SAVE)
    async def about(id_: str, request: Request) -> Response:
        return await _as_the_host(request, lambda: host.about(id_))

    @app.delete(_SAVE)
    async def delete(id_: str, request: Request) -> Response:
        def deleted() -> requests.Deleted:
            host.delete(id_)
            return requests.Deleted(id=id_)

        return await _as_the_host(request, deleted)

    @app.post(f"{_SAVE}/copy")
    async def copy(id_: str, request: Request) -> Response:
        to = (await _fields(request, requests.CopySave)).to
        return await _as_the_host(request, lambda: host.copy(id_, to))

    @app.post(f"{_SAVE}/upgrade")
    async def upgrade(id_: str, request: Request) -> Response:
        dry_run = (await _fields(request, requests.UpgradeSave)).dry_run
        return await _as_the_host(request, lambda: host.upgrade(id_, dry_run=dry_run))

    @app.post(f"{_SAVE}/replace_token")
    async def replace_token(id_: str, request: Request) -> Response:
        agent = (await _fields(request, requests.ReplaceToken)).agent
        return await _as_the_host(request, lambda: host.replace_token(id_, agent))

    @app.get(f"{_SAVE}/file")
    async def download(id_: str, request: Request) -> Response:
        _require_the_host(request)
        chunks = _downloaded(host, id_)
        size = await in_thread(lambda: next(chunks))
        headers = {"Content-Length": size.decode(), "Content-Disposition": f'attachment; filename="{id_}.omnia"'}
        return StreamingResponse(each_in_thread(chunks), headers=headers, media_type=described.FILE)

    @app.put(f"{_SAVE}/file")
    async def upload(id_: str, request: Request) -> Response:
        _require_the_host(request)
        with host.draft(id_) as path:
            with files.explained(str(host.folder.path)):
                async with await anyio.open_file(path, "wb") as file:
                    async for chunk in _within_the_limit(request):
                        await file.write(chunk)
            return await _as_the_host(request, lambda: host.adopt(id_, path))

    @app.get(f"{_SAVE}/events")
    async def events(id_: str, request: Request) -> Response:
        if (seat := _seat(request)) is None:
            raise Forbidden("news is a seat's. Send her token.")
        host.requests.spend(seat.salt)
        agent, bookmark = await in_thread(lambda: host.agent_at(id_, seat)), request.headers.get("last-event-id")
        stream = host.streams.events(id_, seat, agent, bookmark, functools.partial(host.news, id_, seat))
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(stream, headers=headers, media_type="text/event-stream")

    async def served(id_: str, request: Request, answer: Callable[[Service], Response]) -> Response:
        if (seat := _seat(request)) is not None:
            host.requests.spend(seat.salt)

        def run() -> Response:
            with host.serving(id_, seat) as service:
                return answer(service)

        return await queue.in_thread(run)

    @app.get(f"{_SAVE}/models")
    async def models(id_: str, request: Request) -> Response:
        return await served(id_, request, chat.characters)

    @app.get(f"{_SAVE}/models/{{model:path}}")
    async def model(id_: str, model: str, request: Request) -> Response:
        return await served(id_, request, lambda service: chat.character(service, model))

    @app.post(f"{_SAVE}/chat/completions")
    async def completions(id_: str, request: Request) -> Response:
        body = await request.body()
        return await served(id_, request, lambda service: chat.complete(service, body))

    @app.post(f"{_SAVE}/{{op}}")
    async def call(id_: str, op: str, request: Request) -> Response:
        body = await body_of(request)

        def answer(service: Service) -> Response:
            reply = service.answer(op, parsed(body))
            if service.calls[op].writes:
                host.streams.tell(id_, "look")
            return json_reply(reply)

        return await served(id_, request, answer)

    def is_a_seats(scope: Scope, given: bytes) -> bool:
        found = _OF_A_SAVE.fullmatch(scope["path"])
        scope["seat"] = found and host.seats.opened_by(found[1], given)
        return scope["seat"] is not None

    def is_an_upload(scope: Scope) -> bool:
        return scope["method"] == "PUT" and bool((found := _OF_A_SAVE.fullmatch(scope["path"])) and found[2] == "/file")

    return Gate(app, token=token, hosts=hosts, origins=origins, also=is_a_seats, is_an_upload=is_an_upload, public=page)


def _seat(request: Request) -> Seat | None:
    return None if request.scope["has_the_token"] else cast(Seat, request.scope["seat"])


def _require_the_host(request: Request) -> None:
    if _seat(request) is not None:
        raise Forbidden("that needs the host's token.")


async def _as_the_host(request: Request, do: Callable[[], BaseModel]) -> Response:
    _require_the_host(request)
    if isinstance(reply := await in_thread(do), requests.Seated):
        scheme = "https" if request.headers.get("x-forwarded-proto") == "https" else "http"
        origin = f"{scheme}://{request.headers['host']}"
        links = {agent: pages.link(origin, reply.id, token) for agent, token in reply.seats.items()}
        reply = reply.model_copy(update={"links": links})
    return json_reply({"ok": True, **reply.model_dump(mode="json")})


async def _fields(request: Request, shape: type[S]) -> S:
    _require_the_host(request)
    if not isinstance(fields := parsed(await body_of(request)), dict):
        raise OmniaError("invalid", "a request is a JSON object of its fields.")
    return validated(shape, fields)


def _page_of(request: Request) -> tuple[str, int]:
    query = request.query_params
    limit = query.get("limit", str(requests.USUALLY_LISTED))
    is_a_limit = re.fullmatch("[0-9]{1,4}", limit) and 1 <= int(limit) <= requests.MOST_LISTED
    if not is_a_limit or query.keys() - {"after", "limit"} or len(query.multi_items()) > len(query):
        raise OmniaError("invalid", f"a page takes `after`, an id, and `limit`, from 1 to {requests.MOST_LISTED}.")
    return query.get("after", ""), int(limit)


def _downloaded(host: Host, id_: str) -> Iterator[bytes]:
    """Its size comes first."""
    with ExitStack() as stack:
        path = stack.enter_context(host.downloaded(id_))
        file = stack.enter_context(path.open("rb"))
        yield str(path.stat().st_size).encode()
        yield from iter(functools.partial(file.read, _CHUNK), b"")


async def _within_the_limit(request: Request) -> AsyncIterator[bytes]:
    too_large = OmniaError("too-large", "a save may be 1 GiB. Put a larger one in the host's folder yourself.")
    if int(request.headers.get("content-length", 0)) > _LARGEST_UPLOAD:
        raise too_large
    size = 0
    try:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > _LARGEST_UPLOAD:
                raise too_large
            yield chunk
    except ClientDisconnect:
        raise OmniaError("invalid", "the file was cut short. Send it again.") from None
