"""A real Chromium, and servers for it that can be stopped and started again."""

import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
PHONE, DESK = {"width": 390, "height": 780}, {"width": 1360, "height": 820}
MARKUP = "<img src=x onerror=alert`1`><i>&amp;"

needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Open an address. The test fails if the page throws, breaks its policy or asks any other server."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(30_000)

    def open_(url, size=DESK):
        page, origin = context.new_page(), "/".join(url.split("/")[:3])
        page.set_viewport_size(size)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        return page

    yield open_
    context.close()
    assert faults == [], faults


class Served:
    """One port, whatever is served on it."""

    def __init__(self):
        self.port, self._running = 0, None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self, app, on_stop):
        self.stop()
        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        self.port, self._running = listener.getsockname()[1], (server, thread, on_stop)
        thread.start()

    def stop(self):
        if self._running:
            (server, thread, on_stop), self._running = self._running, None
            server.should_exit = True
            on_stop()
            thread.join()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
