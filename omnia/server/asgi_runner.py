"""Run an ASGI application until it is told to stop."""

import errno
import os
import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from omnia.errors import OmniaError, brief


def run(
    app: ASGIApp, host: str, port: int, announce: Callable[[str], None], on_stop: Callable[[], None] = lambda: None
) -> None:
    """Serve on the main thread. `announce` gets the URL once connections are accepted; port 0 takes any free port.

    Ctrl-C and SIGTERM let the requests in hand finish, and then this returns. `on_stop` ends those that never would.
    """
    # There is no access log, as a client may put a token in a URL.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, proxy_headers=False, ws="none"
    )

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            on_stop()
            await super().shutdown(sockets)

    server = Server(config)
    with _listening(host, port) as listener:
        # uvicorn raises the signal again when it has stopped, which would skip closing the world.
        before = {number: signal.signal(number, server.handle_exit) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
            server.run([listener])
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        listener = socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise OmniaError("invalid", f"{brief(host)!r} is not an address. Give one such as 127.0.0.1.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OmniaError("conflict", f"port {port} is in use. Give another --port, or 0 for any.") from None
        problem = os.strerror(error.errno or errno.EINVAL).lower()
        raise OmniaError("invalid", f"cannot listen on {host}, port {port}: {problem}. Give another.") from None
    # Connections inherit this. Without it each reply on a kept connection waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
