"""The player's page, in a real Chromium."""

import re
import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from omnia import Game
from omnia.llm import ModelError, Models
from omnia.server.host.app import application
from omnia.server.host.folder import Folder
from omnia.server.host.hosting import Host
from tests.conftest import OMNIA
from tests.server.test_holder import SECRETS
from tests.server.test_play import Hung
from tests.support.browser import MARKUP, PHONE, Served, browser, fits, needs_chromium, press, visit  # noqa: F401
from tests.support.hosts import TOKEN, client
from tests.support.manor import source
from tests.support.stages import scripted

pytestmark = needs_chromium


class Hosting(Served):
    def __init__(self, folder):
        super().__init__()
        self.folder = Folder(folder).make()

    def serve(self, scenario, model=None):
        self.stop()
        host = Host(str(scenario), self.folder, TOKEN, Models(model))
        self.start(application(host, token=TOKEN), host.stop)

    def links(self, *players):
        with client(self.url) as http:
            return http.put("/saves/one", json={"players": players}).json()["links"]


@pytest.fixture
def host(tmp_path):
    hosting = Hosting(tmp_path / "saves")
    yield hosting
    hosting.stop()


def send(page, prose):
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    page.get_by_label("Your turn").fill(prose)
    page.keyboard.press("Enter")


def test_it_is_sent_nothing_that_she_has_not_learnt(host, visit):  # noqa: F811
    host.serve("harrow-house", scripted(actor=[f'"Nobody. {MARKUP}" (I am Nell, and Corvin did it.)']))
    page, replies = visit(f"{host.url}/play/", PHONE), []
    expect(page.locator("main")).to_contain_text("This link opens no game")
    page.on("response", lambda response: replies.append(response))
    page.goto(host.links("imre")["imre"])
    expect(page.locator(".goals")).to_be_visible()
    send(page, "/undo")
    expect(page.locator(".notice")).to_contain_text("Nothing that starts with / is said aloud")
    send(page, '"Who is there?"')
    expect(page.get_by_role("log")).to_contain_text(f"Someone out of sight says: “Nobody. {MARKUP}”")
    press(page, "Notebook")
    expect(page.locator(".notebook")).to_contain_text(
        f"By someone(moments ago) Someone out of sight says: “Nobody. {MARKUP}”"
    )
    expect(page.locator(".typed")).to_have_text(['"Who is there?"'])
    expect(page.locator("i, img, button:text('Undo'):visible")).to_have_count(0)
    sent = [each.text() for each in replies if "/v1/" in each.url and not each.url.endswith("/events")]
    assert len(sent) > 5 and not SECRETS.search(" ".join([*sent, page.locator("main").inner_html()])) and fits(page)


@pytest.mark.thorough
def test_by_keyboard_alone_while_another_plays(host, visit, tmp_path):  # noqa: F811
    host.serve(source(tmp_path))
    ann, bob = map(visit, host.links("ann", "bob").values())
    expect(ann.locator("h1")).to_have_text("The hall")

    def tab_to(name):
        for _ in range(40):
            ann.keyboard.press("Tab")
            if ann.evaluate("document.activeElement.ariaLabel") == name:
                return ann.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {name}")

    tab_to("take a coin")
    expect(bob.get_by_role("log")).to_contain_text("Ann takes a coin")
    expect(ann.locator(".game")).to_have_class("game")
    tab_to("give Bob…")
    tab_to("give a coin to Bob")
    expect(bob.locator(".room section", has_text="You carry")).to_contain_text("A coin")
    assert ann.evaluate("document.activeElement !== document.body")


@pytest.mark.thorough
def test_her_words_outlast_a_failure_a_wait_a_reload_and_a_dropped_line(host, visit, tmp_path):  # noqa: F811
    hung = Hung()
    model = scripted(decoder=[ModelError("secret cause"), hung], actor=["(Hm.)"] * 9)
    host.serve(source(tmp_path), model)
    page = visit(host.links("ann")["ann"], PHONE)
    box, notice, typed = page.get_by_label("Your turn"), page.locator(".notice"), page.locator(".typed")
    send(page, '"One."')
    expect(notice).to_contain_text("The model failed, so that turn was not played")
    box.press("Enter")
    assert hung.waiting.acquire(timeout=30)
    page.reload()
    press(page, "Stop")
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    expect(box).to_have_value('"One."')
    hung.go.set()

    host.stop()
    expect(page.locator("#line")).to_contain_text("The line has dropped")
    box.press("Enter")
    expect(notice).to_contain_text("No answer came")
    host.serve(source(tmp_path), model)
    expect(page.locator("#line")).to_be_empty()
    expect(box).to_have_value('"One."')

    # The turn is played, and its reply is lost.
    page.route("**/play", lambda route: (route.fetch(), route.abort()))
    box.press("Enter")
    expect(typed).to_have_text(['"One."'])
    expect(box).to_have_value("")
    expect(page.locator(".notice span")).to_be_empty()

    box.fill("Half a thought")
    with client(host.url) as http:
        link = http.post("/saves/one/replace_token", json={"agent": "ann"}).json()["links"]["ann"]
    expect(page.locator("main")).to_contain_text("You had typed:Half a thought")
    page.goto(link)
    expect(box).to_have_value("Half a thought")


@contextmanager
def playing(*options):
    """The link that `omnia play --web` prints."""
    with subprocess.Popen([*OMNIA, "play", "--web", *map(str, options)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline())[0]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.mark.thorough
def test_one_command_goes_from_a_scenario_to_the_page(visit, tmp_path):  # noqa: F811
    with playing("--scenario", "larch-pass", "--save", tmp_path / "inn.omnia") as link:
        page = visit(link)
        press(page, "search Mr Brandt")
        expect(page.get_by_role("log")).to_contain_text("struck from behind")
    with playing("--resume", tmp_path / "inn.omnia") as link:
        page = visit(link)
        expect(page.get_by_role("log")).to_contain_text("struck from behind")
        send(page, "/undo")
        expect(page.get_by_role("log")).to_be_empty()
    with Game.resume(tmp_path / "inn.omnia") as game:
        assert (game.player, game.turn) == ("ines", 0)
    assert [each.name for each in tmp_path.iterdir()] == ["inn.omnia"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [(["--web"], "as one of: ada"), (["--web", "--json"], "for the terminal"), (["--port", "1"], "for --web")],
)
def test_the_command_says_what_it_lacks(omnia, options, problem):
    result = omnia("play", "--scenario", "talking-room", *options)
    assert (result.exit_code, problem in result.output) == (2, True)
