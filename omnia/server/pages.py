"""Serve a page's files, under a policy that lets it load nothing else and read no text as markup."""

from collections.abc import Mapping
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_HERE = Path(__file__).parent
# Not left to `mimetypes`, which on Windows may call a script plain text.
_MEDIA = {
    ".html": "text/html",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    **dict.fromkeys((".js", ".mjs"), "text/javascript"),
}
_POLICY = (
    *("default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self' data:", "connect-src 'self'"),
    *("frame-src 'self'", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'self'"),
    # With this the browser refuses to parse any string as markup.
    *("require-trusted-types-for 'script'", "trusted-types 'none'"),
)
HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
PLAYERS_PAGE = "/play/"


def files_in(folder: Path, under: str) -> dict[str, Path]:
    """By address."""
    found = (path for path in folder.rglob("*") if path.suffix in _MEDIA)
    return {under + path.relative_to(folder).as_posix().removesuffix("index.html"): path for path in found}


def players_files() -> dict[str, Path]:
    return files_in(_HERE / "page", PLAYERS_PAGE) | {f"{PLAYERS_PAGE}omnia.mjs": _HERE / "clients" / "omnia.mjs"}


def routes(files: Mapping[str, Path]) -> list[Route]:
    return [_route(address, path) for address, path in files.items()]


def _route(address: str, path: Path) -> Route:
    async def endpoint(_: Request) -> Response:
        return Response(path.read_bytes(), media_type=_MEDIA[path.suffix], headers=HEADERS)

    return Route(address, endpoint)


def link(origin: str, save: str, token: str) -> str:
    """A browser sends a fragment to nobody, so the token is in no proxy's log."""
    return f"{origin}{PLAYERS_PAGE}#save={save}&token={token}"
