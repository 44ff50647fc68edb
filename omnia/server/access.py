"""What a request must pass before an application sees it: its Host, its Origin, its token and its size."""

import hmac
import re
from collections.abc import Callable, Collection
from ipaddress import IPv4Address, IPv6Address, ip_address

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from omnia.errors import OmniaError
from omnia.server.statuses import failure, refusal
from omnia.values import MOST_BYTES

_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d*)?")


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host.lower() == "localhost" if address is None else address.is_loopback


class Gate:
    """ASGI middleware.

    A Host passes if it is loopback, the address that the connection reached, or one of `hosts` (names, with no port).
    An Origin passes if it is the server's own or one of `origins`, whose pages also get CORS headers; "*" is any.
    `also` may let other tokens in. A request that `is_an_upload` is handed on unread, whatever its size.
    The paths in `public` need no token.
    """

    def __init__(
        self,
        app: ASGIApp,
        *,
        token: str | None,
        hosts: Collection[str] = (),
        origins: Collection[str] = (),
        also: Callable[[Scope, bytes], bool] = lambda scope, token: False,
        is_an_upload: Callable[[Scope], bool] = lambda scope: False,
        public: Collection[str] = (),
    ) -> None:
        self._public = public
        self._app, self._also, self._is_an_upload = app, also, is_an_upload
        self._token = None if token is None else token.encode()
        self._hosts = {host.lower().strip("[]") for host in hosts}
        self._origins = {origin.lower().rstrip("/") for origin in origins}
        # A preflight carries no token, and a page must be able to read that its token is wrong.
        self._with_cors = CORSMiddleware(
            self._admit,
            allow_origins=sorted(self._origins),
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            expose_headers=["Retry-After"],
            allow_headers=["*"],
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp
        if scope["type"] == "lifespan":
            answer = self._app
        elif scope["type"] != "http":
            answer = WebSocketClose()
        elif not self._is_our_host(scope):
            answer = refusal("forbidden", "the Host header names another server. Use the address that was announced.")
        elif not self._is_our_origin(scope):
            answer = refusal("forbidden", "pages from that Origin may not call this server.")
        else:
            answer = self._with_cors if self._origins else self._admit
        await answer(scope, receive, send)

    def _is_our_host(self, scope: Scope) -> bool:
        match = _HOST.fullmatch(",".join(Headers(scope=scope).getlist("host")).lower())
        if match is None:
            return False
        host = match["address"] or match["name"]
        # A page can point its own name at this machine, but it cannot make its Host an address.
        reached = _address((scope.get("server") or ("",))[0])
        return is_loopback(host) or host in self._hosts or (reached is not None and _address(host) == reached)

    def _is_our_origin(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        allowed = self._origins | {f"{scheme}://{headers['host'].lower()}" for scheme in ("http", "https")}
        return "*" in allowed or all(origin.lower() in allowed for origin in headers.getlist("origin"))

    def _is_the_token(self, given: bytes) -> bool:
        return self._token is None or hmac.compare_digest(given, self._token)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        token = given.strip(" ").encode("latin-1") if scheme.lower() == "bearer" else b""
        is_ours = scope["has_the_token"] = self._is_the_token(token)
        if not (is_ours or scope["path"] in self._public or self._also(scope, token)):
            problem = "the token is missing or wrong. Send the header Authorization: Bearer TOKEN."
            return await refusal("unauthorized", problem, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        if is_ours and self._is_an_upload(scope):
            return await self._app(scope, receive, send)
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return await _too_large()(scope, receive, send)

        # A chunked body has no length to go by, so every body is counted here, and handed on whole.
        body, has_more = bytearray(), True
        while has_more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            has_more = message.get("more_body", False)
            if len(body) > MOST_BYTES:
                return await _too_large()(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


def _too_large() -> Response:
    return failure(OmniaError("too-large", f"a request may be {MOST_BYTES // 2**20} MiB. Split it up."))
