"""The HTTP application: a route for each call of a service."""

import functools
from collections.abc import Awaitable, Callable, Collection

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from omnia.errors import OmniaError
from omnia.server import openapi
from omnia.server.access import Gate
from omnia.server.bodies import body_of, json_reply, parsed
from omnia.server.chat import routes
from omnia.server.service import Service
from omnia.server.statuses import failure
from omnia.server.threads import in_thread


def application(
    service: Service, *, token: str | None = None, hosts: Collection[str] = (), origins: Collection[str] = ()
) -> ASGIApp:
    app = answering_in_json(lambda path: service.lacks(path.removeprefix("/v1/")) if path.startswith("/v1/") else None)
    for name in service.calls:
        app.add_api_route(f"/v1/{name}", _endpoint(service, name), methods=["POST"])
    app.include_router(routes.routes(service))
    described = functools.cache(lambda: openapi.document(service, needs_token=token is not None))

    @app.get("/openapi.json")
    def description() -> Response:
        return json_reply(described())

    return Gate(app, token=token, hosts=hosts, origins=origins)


def answering_in_json(lacks: Callable[[str], OmniaError | None]) -> FastAPI:
    """An application with no routes, whose every refusal is one of ours. `lacks` may say why a path has no route."""
    # FastAPI's pages for browsing the API load from a CDN.
    app = FastAPI(openapi_url=None, redirect_slashes=False)

    @app.exception_handler(OmniaError)
    async def refused(request: Request, error: OmniaError) -> Response:
        return failure(error)

    @app.exception_handler(404)
    async def no_route(request: Request, error: HTTPException) -> Response:
        nothing = OmniaError("not-found", "there is nothing here. GET /openapi.json lists the routes.")
        return failure(lacks(request.scope["path"]) or nothing)

    @app.exception_handler(405)
    async def wrong_method(request: Request, error: HTTPException) -> Response:
        wanted = (error.headers or {})["Allow"]
        return JSONResponse(OmniaError("invalid", f"this route takes {wanted}.").to_reply(), 405, error.headers)

    @app.exception_handler(Exception)
    async def fault(request: Request, error: Exception) -> Response:
        problem = {"code": "fault", "message": "Omnia failed, which is a bug. The server's log has the traceback."}
        return JSONResponse({"ok": False, "error": problem}, 500)

    return app


def _endpoint(service: Service, name: str) -> Callable[[Request], Awaitable[Response]]:
    # The body is read by the engine's own models and not by FastAPI, so that a refusal is that of `omnia call`.
    async def endpoint(request: Request) -> Response:
        body = await body_of(request)
        return await in_thread(lambda: json_reply(service.answer(name, parsed(body))))

    return endpoint
