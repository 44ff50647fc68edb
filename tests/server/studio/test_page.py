"""The studio in a real Chromium."""

import codecs
import random
import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from omnia import Game, World, bundled
from omnia.llm import ModelError, Scripted
from omnia.llm.mock import Mock
from omnia.server.studio.app import studio_app

CHROMIUM = shutil.which("chromium")
FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
MARKUP = "<img src=x onerror=alert`1`><i>&amp;"
MILL = (bundled.STARTER / "world.ttl").read_text("utf-8")

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def studio(browser):
    """Open a source. The test fails if the page throws, breaks its policy or asks any other server."""
    context, servers, faults = browser.new_context(viewport={"width": 1360, "height": 820}), [], []

    def open_(source, at="", **models):
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(studio_app(str(source), models), log_config=None, ws="none"))
        servers.append(server)
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        url, page = f"http://127.0.0.1:{listener.getsockname()[1]}/", context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url + at)
        return page

    yield open_
    context.close()
    for server in servers:
        server.should_exit = True
    assert faults == []


@pytest.fixture
def mill(tmp_path):
    return shutil.copytree(bundled.STARTER, tmp_path / "mill")


def go(page, address):
    page.evaluate("address => new Promise(done => { onhashchange = () => done(); location.hash = address })", address)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def move(page, name):
    """Press a button of Play by keyboard, once the story has stopped moving."""
    expect(page.locator(".composer [role=status]")).to_be_empty()
    page.locator(".game").get_by_role("button", name=name, exact=True).press("Enter")


def field(page, label):
    return page.locator(".form").get_by_label(label, exact=True)


def save(page):
    page.keyboard.press("Control+s")
    expect(page.locator("#state")).to_have_text("Saved")


@pytest.mark.thorough
def test_forms_edit_the_authors_file_in_place(studio, mill):
    (mill / "world.ttl").write_bytes(codecs.BOM_UTF8 + MILL.replace("\n", "\r\n").encode())
    page = studio(mill)
    press(page, "Add character")
    page.keyboard.type("Old Meg\n")
    expect(field(page, "Name")).to_be_focused()
    expect(page.locator(".form h2")).to_have_text("Old Meg")
    field(page, "Persona").press_sequentially('A "wise" one.')
    page.route("**/api/change", lambda _: None)
    field(page, "Starts in").select_option("yard")

    # The next form waits for an edit that is still on its way.
    go(page, "build/fact/debt")
    assert page.text_content(".form h2") == "Old Meg"
    page.unroute("**/api/change")
    press(page, "Add to Access list")
    page.locator(":focus").select_option("old-meg")
    field(page, "Object").fill("")
    field(page, "Object").fill("45")

    go(page, "build/portal/door")
    field(page, "Sound").fill("11")
    expect(page.locator(".form .finding")).to_contain_text("10")
    field(page, "Sound").fill("8")

    go(page, "build/thing/purse")
    press(page, "Remove")
    expect(page.get_by_role("dialog")).to_contain_text(":theft")
    press(page.get_by_role("dialog"), "Remove")
    expect(page.locator(".findings")).to_contain_text(":purse, which is not declared")
    press(page, "Undo")
    expect(page.locator(".findings")).to_contain_text("No errors or warnings")
    assert codecs.BOM_UTF8 + MILL.replace("\n", "\r\n").encode() == (mill / "world.ttl").read_bytes()

    save(page)
    meg = ':old-meg a o:Agent ; rdfs:label "Old Meg" ; o:persona "A \\"wise\\" one." ; o:located-in :yard .\n'
    wanted = MILL.replace(":purse a", meg + ":purse a").replace("40 ) ; o:allow :ben", "45 ) ; o:allow :ben, :old-meg")
    assert (mill / "world.ttl").read_bytes() == codecs.BOM_UTF8 + wanted.replace("\n", "\r\n").encode()


@pytest.mark.thorough
def test_a_broken_source_is_mended_and_a_change_made_elsewhere_is_kept(studio, mill):
    (mill / "world.ttl").write_text(MILL.replace('"Ada"', '"Ada'))
    page = studio(mill)
    expect(page.locator(".sheet")).to_contain_text("Mend the text first")
    page.locator(".findings a").press("Enter")
    text = page.get_by_label("The text of world.ttl")
    expect(text).to_be_focused()
    for _ in ':ada   a o:Agent ; rdfs:label "Ada':
        page.keyboard.press("ArrowRight")
    page.keyboard.type('"')
    expect(page.locator(".findings")).to_contain_text("No errors or warnings")

    theirs = MILL.replace('"Ada"', '"Ada') + "# Added elsewhere.\n"
    (mill / "world.ttl").write_text(theirs)
    (mill / "rules.dl").write_text("% Also changed.\n")
    page.reload()
    expect(text).to_have_value(MILL)
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("changed elsewhere")
    assert (mill / "world.ttl").read_text() == theirs
    press(page, "Merge the two")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_role("link", name="rules.dl").click()
    page.get_by_label("The text of rules.dl").press_sequentially("p(1). ")
    save(page)
    assert (mill / "world.ttl").read_text() == MILL + "# Added elsewhere.\n"
    assert (mill / "rules.dl").read_text() == "p(1). % Also changed.\n"


@pytest.mark.thorough
def test_see_by_keyboard(studio):
    page = studio("harrow-house", "#see")
    row = page.get_by_role("row").filter(has_text="poisoned by Corvin")
    for tick, nell, imre in ((0, "not yet", "not yet"), (1, "true", "not yet"), (5, "suppressed", "other")):
        page.get_by_role("slider").fill(str(tick))
        expect(row.get_by_label(f"Nell: {nell}")).to_be_visible()
        expect(row.get_by_label(f"Doctor Imre: {imre}")).to_be_visible()
    signs = page.locator(".legend .verdict").evaluate_all("all => all.map(e => getComputedStyle(e, ':before').content)")
    assert len(set(signs)) == len(signs) == 7

    page.get_by_label("Filter claims").fill("poisoned by Corvin")
    expect(page.get_by_role("row")).to_have_count(2)
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    proof = page.get_by_label("Proof", exact=True)
    expect(proof.locator(".hop")).to_contain_text("Doctor Imre was told by Corvinlie")
    page.keyboard.press("]")
    page.keyboard.press("]")
    expect(proof.locator(".hop b")).to_have_text(["Nell", "Doctor Imre"])
    proof.get_by_role("link").first.press("Enter")
    expect(page.get_by_label("The text of harrow-house.ttl")).to_be_focused()

    go(page, "see/prompt")
    page.locator(".mind select").first.select_option("imre")
    with World.open("harrow-house") as world:
        expect(page.locator(".mind .prompt")).to_have_js_property(
            "textContent", world.context(holder="imre", tick=7).text
        )
    page.locator(".mind select").first.select_option("corvin")
    expect(page.locator(".mind .prompt")).to_contain_text("poisoned by Corvin")
    page.locator(".mind").get_by_label("Guards").select_option(label="All shut")
    expect(page.locator(".mind .prompt")).not_to_contain_text("poisoned by Corvin")
    go(page, "see/map")
    page.locator(".map select").select_option("poisoning")
    page.get_by_role("button", name="Doctor Imre heard faintly").press("Enter")
    expect(proof).to_contain_text("too faint to make out")
    assert "sound%2020%25" in page.locator(".picture img").get_attribute("src")

    go(page, "see/query")
    query = page.get_by_label("Query", exact=True)
    query.fill("believes(Who, :aldous, :poisoned-by, :corvin)")
    query.press("Control+Enter")
    expect(page.locator(".results td")).to_have_text(["corvin", "nell"])
    query.fill("belives(Who)")
    query.press("Control+Enter")
    expect(page.locator(".results")).to_contain_text("Did you mean believes")


def test_a_worlds_text_stays_text(studio, tmp_path):
    marked = MILL.replace('rdfs:label "', f'rdfs:label "{MARKUP}')
    marked = marked.replace('o:text "', f'o:text "{MARKUP}').replace('o:speech "', f'o:speech "{MARKUP}')
    (tmp_path / "w.ttl").write_text(f'{marked}\n: o:rules """problem(:ada, "{MARKUP}") :- now(0).""" .')
    page = studio(tmp_path / "w.ttl")

    def check(*selectors):
        for selector in selectors:
            expect(page.locator(selector).first).to_contain_text(MARKUP)
        expect(page.locator("i, img[src=x]")).to_have_count(0)

    check(".things", ".form h2", ".form select", ".written", ".findings")
    go(page, "see/grid")
    page.locator("tbody td").nth(2).click()
    check("thead", "tbody", ".caption", ".proof h2", ".steps", ".hop")
    for view, selector in (("map", ".map select"), ("prompt", ".mind .prompt"), ("rumours", ".rumours .hop")):
        go(page, f"see/{view}")
        check(selector)
    go(page, "see/query")
    page.get_by_label("Query", exact=True).fill("triple(:ada, rdfs:label, L)")
    press(page, "Run")
    check(".results")


def town(characters):
    """Ten to a room. Each fourth has a secret, which she says aloud, and which is then passed on."""
    rng, rooms = random.Random(0), characters // 10
    lines = [
        "@prefix : <https://example.org/town#> . @prefix o: <urn:omnia:> .",
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . : a o:World .",
        ":owes a o:Predicate ; o:takes o:Value ; o:cardinality o:One .",
        *(f':p{n} a o:Place ; rdfs:label "room {n}" .' for n in range(rooms)),
        *(f":d{n} a o:Portal ; o:from :p{n} ; o:to :p{n + 1} ; o:sound 6 ; o:sight 2 ." for n in range(rooms - 1)),
        *(f':a{n} a o:Agent ; rdfs:label "Person {n:03}" ; o:located-in :p{n // 10} .' for n in range(characters)),
    ]
    for n in range(0, characters, 4):
        claim, tick, hearer = f"( :a{n} :owes {n} )", rng.randint(1, 19), (n + rng.randint(1, 99)) % characters
        lines += [
            f":f{n} a o:Fact ; o:claim {claim} ; o:allow :a{n} .",
            f':e{n} a o:Event ; o:tick {tick} ; o:at :p{n // 10} ; o:actor :a{n} ; o:speech "Alas." ; o:says {claim} .',
            f":t{n} a o:Telling ; o:tick {tick + 1} ; o:from :a{n} ; o:to :a{hearer} ; o:source :f{n} .",
        ]
    return "\n".join(lines)


def test_a_large_cast_costs_only_the_columns_in_view(studio, tmp_path):
    (tmp_path / "town.ttl").write_text(town(80))
    page, asked = studio(tmp_path / "town.ttl", "#see"), []
    expect(page.get_by_role("row")).to_have_count(26)
    assert page.locator("td").count() < 25 * 60
    page.on("request", lambda request: request.url.endswith("/courses") and asked.append(request.url))
    page.locator("#tick").press("Home")
    expect(page.get_by_label("Person 001: not yet").first).to_be_visible()
    page.locator("tbody td").first.press("End")
    expect(page.locator("td:focus")).to_have_attribute("aria-label", "Person 079: unknown")
    page.keyboard.press("Enter")
    expect(page.locator(".proof .outcome")).to_contain_text("Person 079 does not hold it")
    assert asked == []


@pytest.mark.thorough
def test_a_player_sees_only_what_reaches_her_until_the_author_looks_behind(studio, tmp_path):
    actor = Scripted({"actor": ['"First." (I hid.)', '"Second." (I hid.)']}, otherwise=Mock())
    page = studio("harrow-house", "#play", provider=actor)
    page.get_by_role("button", name="Doctor Imre").press("Enter")
    story, play = page.get_by_role("log"), page.locator(".play")
    expect(page.get_by_label("The turn", exact=True)).to_be_focused()
    page.keyboard.type('"Who is there?"\n')
    expect(story).to_contain_text("Someone out of sight says: “First.”")
    move(page, "Retry")
    expect(story).to_contain_text("“Second.”")
    expect(story).not_to_contain_text("First")

    def is_hers_alone():
        return not any(word in play.inner_html() for word in ("Nell", "Corvin", "I hid", "1871"))

    page.get_by_label("Prompts of your turn").press("Enter")
    expect(page.locator(".call").first).to_contain_text("Who is there?")
    assert is_hers_alone()
    page.get_by_label("Close the prompts").press("Escape")
    expect(page.get_by_label("Prompts of your turn")).to_be_focused()

    move(page, "Behind the scenes")
    expect(story).to_contain_text("Nell thinks: I hid.")
    page.get_by_label("Prompts of turn 2").press("Enter")
    prompt = [request for request in actor.requests if request.role == "actor"][1].prompt
    expect(page.get_by_label("Prompt", exact=True).first).to_have_js_property("textContent", prompt)
    move(page, "Behind the scenes")
    expect(page.locator(".side h2")).to_have_text("Doctor Imre")
    assert is_hers_alone()

    move(page, "Behind the scenes")
    expect(story).to_contain_text("Nell")
    page.reload()
    expect(story).to_contain_text("Someone out of sight says: “Second.”")
    assert is_hers_alone()
    move(page, "Undo")
    expect(story).to_be_empty()


def test_the_narrator_plays_anyone_and_a_models_text_stays_text(studio, tmp_path):
    (tmp_path / "w.ttl").write_text(MILL.replace('rdfs:label "', f'rdfs:label "{MARKUP}'))
    replies = [ModelError(f"no {MARKUP}"), f'"Look, {MARKUP}" (Odd, {MARKUP})']
    page = studio(tmp_path / "w.ttl", "#play", provider=Scripted({"actor": replies}, otherwise=Mock()))
    page.get_by_role("button", name="Be the narrator").press("Enter")
    move(page, "Play 5 turns")
    expect(page.locator(".composer .problem")).to_contain_text(f"That turn was not played. No {MARKUP}")
    page.get_by_label("Prompts of the failed turn").click()
    expect(page.locator(".call .problem")).to_contain_text(MARKUP)
    move(page, "Play a turn")
    expect(page.locator(".speech")).to_contain_text(MARKUP)
    expect(page.locator(".side h2")).to_contain_text(MARKUP)
    page.get_by_label("Prompts of turn 1").click()
    expect(page.get_by_label("Reply", exact=True).nth(1)).to_contain_text(MARKUP)
    page.get_by_label("Who acts").select_option("ben")
    page.get_by_label("The turn", exact=True).fill('"Mine."')
    move(page, "Send")
    expect(page.locator(".turn header").last).to_contain_text(f"{MARKUP}Benturn 2")
    expect(page.locator("i, img[src=x]")).to_have_count(0)

    with page.expect_download() as download:
        press(page, "Download save")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    with Game.resume(tmp_path / "w.omnia") as game:
        assert [turn.prose for turn in game.transcript()] == [replies[1], '"Mine."']
