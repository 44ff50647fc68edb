"""The studio's application. Its routes are private to its page."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.knowledge.requests.base import validated
from omnia.llm import Models
from omnia.server import pages
from omnia.server.access import Gate
from omnia.server.bodies import json_reply, parsed
from omnia.server.host.app import application
from omnia.server.service import Forbidden
from omnia.server.statuses import failure
from omnia.server.studio.build_routes import Build
from omnia.server.studio.disk import Disk
from omnia.server.studio.forms import FORMS
from omnia.server.studio.games import Games
from omnia.server.studio.grid import PAGE
from omnia.server.studio.play_routes import Table
from omnia.server.studio.preview import Builder
from omnia.server.studio.see_routes import See
from omnia.server.threads import in_thread


class Studio:
    """An ASGI application."""

    def __init__(self, disk: Disk, saves: Path, models: Models, limits: Limits) -> None:
        self._disk, builder, games = disk, Builder(disk, limits), Games(disk, saves, models, limits)
        self.stop = games.host.stop
        start = {
            "source": disk.shown,
            "identity": disk.identity,
            "is_bundled": disk.is_bundled,
            "forms": FORMS,
            "page": PAGE,
            "token": games.token,
            "model": None if models.is_default else models.describe("actor"),
            "save": games.copy_of(disk.path) if disk.is_save else None,
        }

        async def begin(_: Request) -> Response:
            return _with_headers(json_reply(start))

        @asynccontextmanager
        async def lifespan(_: Starlette) -> AsyncIterator[None]:
            yield
            builder.close()
            games.host.close()

        routes = [
            *pages.routes(pages.files_in(Path(__file__).parent / "static", "/") | pages.players_files()),
            Route("/api/start", begin, methods=["POST"]),
            *self._routes(Build(disk, builder), ""),
            *self._routes(See(disk, builder, games), ""),
            *self._routes(Table(disk, games), "play/"),
        ]
        self._own = Gate(Starlette(routes=routes, lifespan=lifespan), token=None)
        self._host = application(games.host, token=games.token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._host if scope.get("path", "").startswith("/v1/") else self._own)(scope, receive, send)

    def _routes(self, answers: object, under: str) -> Iterator[Route]:
        for name, answer in inspect.getmembers(answers, inspect.ismethod):
            if not name.startswith("_"):
                yield Route(f"/api/{under}{name}", self._endpoint(answer), methods=["POST"])

    def _endpoint(self, answer: Callable[[Any], object]) -> Callable[[Request], Any]:
        (shape,) = (each.annotation for each in inspect.signature(answer).parameters.values())

        def reply(body: bytes, identity: str) -> Response:
            try:
                if identity != self._disk.identity:
                    problem = f"the studio now serves {self._disk.shown}, and this page is another source's."
                    raise Forbidden(f"{problem} Start it on that again, or reload the page.")
                return _with_headers(json_reply(answer(validated(shape, parsed(body)))))
            except OmniaError as error:
                return failure(error)

        async def endpoint(request: Request) -> Response:
            body = await request.body()
            return await in_thread(lambda: reply(body, request.headers.get("omnia-source", "")))

        return endpoint


def _with_headers(response: Response) -> Response:
    response.headers.update(pages.HEADERS)
    return response
