"""The HTTP status of each error, and the reply that carries it."""

from collections.abc import Mapping

from starlette.responses import JSONResponse

from omnia.errors import OmniaError

STATUSES = {
    "invalid": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not-found": 404,
    "conflict": 409,
    "too-large": 413,
    "too-many": 429,
    "model": 502,
    "storage": 503,
}


def failure(error: OmniaError) -> JSONResponse:
    return JSONResponse(error.to_reply(), STATUSES[error.code], getattr(error, "headers", None))


def refusal(code: str, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"ok": False, "error": {"code": code, "message": message}}, STATUSES[code], headers)
