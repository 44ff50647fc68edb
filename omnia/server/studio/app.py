"""The studio's routes. They are private to its page, which holds the texts and sends them with each request."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.knowledge.requests.base import ClaimField, Json, Natural, Shape, Text, validated
from omnia.llm import Models
from omnia.server.access import Gate
from omnia.server.bodies import json_reply, parsed
from omnia.server.statuses import failure
from omnia.server.studio import form_edits, merge, play_routes
from omnia.server.studio.disk import Disk, Saving
from omnia.server.studio.forms import FORMS
from omnia.server.studio.grid import PAGE
from omnia.server.studio.outline import Outline
from omnia.server.studio.preview import Builder
from omnia.server.threads import in_thread

S = TypeVar("S", bound=Shape)

_STATIC = Path(__file__).parent / "static"
# Not left to `mimetypes`, which on Windows may call a script plain text.
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    *("default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self' data:", "connect-src 'self'"),
    *("base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"),
    # With this the browser refuses to parse any string as markup.
    *("require-trusted-types-for 'script'", "trusted-types 'none'"),
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_READS = ("why", "context", "holdings", "query", "sparql", "map", "perceivers")


class _Texts(Shape):
    texts: dict[Text, Text]


class _Named(_Texts):
    id: Text


class _Add(_Named):
    kind: Text
    label: Text | None = None


class _Change(_Named):
    values: dict[Text, list[Json]]


class _Save(Shape):
    files: list[Saving]


class _Merge(Shape):
    base: Text
    mine: Text
    theirs: Text


class _Courses(_Texts):
    topics: Annotated[list[Natural], Field(max_length=PAGE)]


class _Paths(_Texts):
    claim: ClaimField
    tick: Natural
    holder: Text | None = None


class _Read(_Texts):
    request: dict[Text, Json]


class _Studio:
    def __init__(self, source: str, limits: Limits) -> None:
        self.disk = Disk(source)
        self.builder = Builder(self.disk, limits)

    def start(self, _: Shape) -> object:
        return {"source": self.disk.shown, "is_bundled": self.disk.is_bundled, "forms": FORMS, "page": PAGE}

    def files(self, _: Shape) -> object:
        return {"files": self.disk.read()}

    def save(self, body: _Save) -> object:
        return {"stamps": self.disk.save(body.files)}

    def merge(self, body: _Merge) -> object:
        return merge.merge(body.base, body.mine, body.theirs)

    def outline(self, body: _Texts) -> object:
        try:
            return {"things": Outline(body.texts).things(), "obstacle": None}
        except OmniaError as error:
            return {
                "things": [],
                "obstacle": {"message": error.problem, **(error.where._asdict() if error.where else {})},
            }

    def add(self, body: _Add) -> object:
        return {"texts": form_edits.add(Outline(body.texts), body.kind, body.id, body.label)}

    def change(self, body: _Change) -> object:
        return {"texts": form_edits.change(Outline(body.texts), body.id, body.values)}

    def remove(self, body: _Named) -> object:
        return {"texts": form_edits.remove(Outline(body.texts), body.id)}

    def findings(self, body: _Texts) -> object:
        with self.builder.built(body.texts) as build:
            return build.validation

    def overview(self, body: _Texts) -> object:
        with self.builder.built(body.texts) as build:
            return build.grid.overview

    def courses(self, body: _Courses) -> object:
        with self.builder.built(body.texts) as build:
            if any(n >= len(build.grid.overview.topics) for n in body.topics):
                raise OmniaError("not-found", "the world has no such claim. Reload the page.")
            return {"courses": build.grid.courses(body.topics)}

    def paths(self, body: _Paths) -> object:
        """How each holder, or one, came by what her verdict on a claim rests on."""
        with self.builder.built(body.texts) as build:
            world, tick = build.world, body.tick
            holders = world.who_holds(claim=body.claim.to_json(), tick=tick).holders
            traced = (
                world.trace(holder=each.agent, claim=each.claim, tick=tick).paths
                or world.trace(holder=each.agent, record=each.record, tick=tick).paths
                for each in holders
                if body.holder in (None, each.agent)
            )
            return {"paths": [path for paths in traced for path in paths]}

    def read(self, body: _Read) -> object:
        if body.request.get("op") not in _READS:
            raise OmniaError("invalid", f"the studio only reads its world. Give one of {', '.join(_READS)}.")
        with self.builder.built(body.texts) as build:
            world = build.world
        # A query may be slow, and the next request need not wait for it.
        return world.call(body.request)


def _post(shape: type[S], answer: Callable[[S], object], under: str = "") -> Route:
    def reply(body: bytes) -> Response:
        try:
            answered = answer(validated(shape, parsed(body)))
        except OmniaError as error:
            return failure(error)
        response = answered if isinstance(answered, Response) else json_reply(answered)
        response.headers.update(_HEADERS)
        return response

    async def endpoint(request: Request) -> Response:
        body = await request.body()
        return await in_thread(lambda: reply(body))

    return Route(f"/api/{under}{answer.__name__}", endpoint, methods=["POST"])


def _static(path: Path) -> Route:
    async def endpoint(_: Request) -> Response:
        return Response(path.read_bytes(), media_type=_MEDIA[path.suffix], headers=_HEADERS)

    return Route("/" + path.relative_to(_STATIC).as_posix().removesuffix("index.html"), endpoint)


def studio_app(source: str, models: Mapping[str, Any], limits: Limits | None = None) -> ASGIApp:
    """`models` has the keywords of `Models`."""
    studio = _Studio(source, limits or Limits())
    table = play_routes.Table(studio.disk, Models(**models))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        studio.builder.close()
        table.close()

    routes = [
        *(_static(path) for path in _STATIC.rglob("*") if path.suffix in _MEDIA),
        *(_post(Shape, answer) for answer in (studio.start, studio.files)),
        *(_post(_Texts, answer) for answer in (studio.outline, studio.findings, studio.overview)),
        _post(_Save, studio.save),
        _post(_Merge, studio.merge),
        _post(_Add, studio.add),
        _post(_Change, studio.change),
        _post(_Named, studio.remove),
        _post(_Courses, studio.courses),
        _post(_Paths, studio.paths),
        _post(_Read, studio.read),
        _post(play_routes.Looking, table.look, "play/"),
        _post(play_routes.Beginning, table.begin, "play/"),
        _post(play_routes.Move, table.turn, "play/"),
        _post(play_routes.Whose, table.view, "play/"),
        _post(play_routes.About, table.prompts, "play/"),
        *(_post(play_routes.Seated, answer, "play/") for answer in (table.scene, table.cast, table.undo, table.retry)),
        _post(play_routes.Seated, table.download, "play/"),
    ]
    return Gate(Starlette(routes=routes, lifespan=lifespan), token=None)
