"""The studio's server, and what an author does on its page."""

from playwright.sync_api import expect
from starlette.testclient import TestClient

from omnia import bundled
from omnia.datalog.engine import Limits
from omnia.llm import Models
from omnia.server.studio.app import Studio
from omnia.server.studio.disk import Disk
from tests.support.browser import press

MILL = (bundled.STARTER / "world.ttl").read_text("utf-8")


def app_of(source, saves, **models):
    return Studio(Disk(str(source)), saves, Models(**models), Limits())


class Client:
    def __init__(self, source, saves=None, **models):
        self.http = TestClient(app_of(source, saves, **models), base_url="http://127.0.0.1")
        self.info = self.http.post("/api/start").json()
        self.http.headers.update(
            {"Omnia-Source": self.info["identity"], "Authorization": f"Bearer {self.info['token']}"}
        )
        self.files = self.post("files")["files"]
        self.texts = {file["name"]: file["text"] for file in self.files}

    def post(self, route, status=200, **fields):
        response = self.http.post(route if route.startswith("/") else f"/api/{route}", json=fields)
        assert response.status_code == status, response.text
        return response.json()

    def ask(self, route, status=200, **fields):
        return self.post(route, status, texts=self.texts, **fields)

    def edit(self, route, **fields):
        reply = self.ask(route, **fields)
        self.texts |= reply["texts"]
        return reply

    def things(self, kind):
        return [thing for thing in self.ask("outline")["things"] if thing["kind"] == kind]


def go(page, address):
    page.evaluate("address => new Promise(done => { onhashchange = () => done(); location.hash = address })", address)


def form(page, kind, id_):
    go(page, f"build/{kind}/{id_}")
    expect(page.locator(".form header code")).to_have_text(f":{id_}")


def field(page, label):
    return page.locator(".form").get_by_label(label, exact=True)


def save(page):
    page.keyboard.press("Control+s")
    expect(page.locator("#state")).to_have_text("Saved")


def confirm(page, name):
    press(page.get_by_role("dialog"), name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def is_clean(page):
    expect(page.locator(".findings[aria-busy=false]")).to_contain_text("No errors or warnings")


def choose(within, **parts):
    """The subject, the predicate and the object of a claim."""
    for name, value in parts.items():
        within.get_by_label(name.capitalize(), exact=True).select_option(value)
