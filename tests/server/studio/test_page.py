"""The studio in a real Chromium."""

import codecs
import random

import pytest
from playwright.sync_api import expect

from omnia import World
from tests.support.browser import MARKUP, PHONE, fits, needs_chromium, press
from tests.support.studio import MILL, field, go, save

pytestmark = needs_chromium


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
    expect(page.get_by_role("dialog")).to_contain_text("pockets")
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
    expect(text).to_contain_text('rdfs:label "Ada" ;')
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("changed elsewhere")
    assert (mill / "world.ttl").read_text() == theirs
    press(page, "Merge the two")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_role("link", name="rules.dl").click()
    page.get_by_label("The text of rules.dl").press("Control+End")
    page.keyboard.type("p(1). ")
    save(page)
    assert (mill / "world.ttl").read_text() == MILL + "# Added elsewhere.\n"
    assert (mill / "rules.dl").read_text() == "% Also changed.\np(1). "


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
    page.locator(".map select").first.select_option("poisoning")
    page.get_by_role("button", name="Doctor Imre heard faintly").press("Enter")
    expect(proof).to_contain_text("too faint to make out")
    expect(page.locator(".picture svg")).to_contain_text("sound 20%")
    page.locator(".map select").first.select_option(index=0)
    expect(proof).to_be_hidden()

    go(page, "see/query")
    query = page.get_by_label("Query", exact=True)
    query.fill("believes(Who, :aldous, :poisoned-by, :corvin)")
    query.press("Control+Enter")
    expect(page.locator(".results td")).to_have_text(["corvin", "nell"])
    query.fill("belives(Who)")
    query.press("Control+Enter")
    expect(page.locator(".results")).to_contain_text("Did you mean believes")


@pytest.mark.thorough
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
    for view, selector in (("map", ".picture svg"), ("prompt", ".mind .prompt"), ("rumours", ".rumours .hop")):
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
def test_the_tick_outlasts_a_reload_and_the_grid_is_read_on_a_phone(studio):
    page = studio("harrow-house", "#see", PHONE)
    page.get_by_role("slider").fill("3")
    page.reload()
    expect(page.locator("#tick")).to_have_attribute("aria-valuetext", "tick 3")
    expect(page.locator("tbody th").first).to_be_visible()
    assert fits(page)
    assert page.locator("tbody th span").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth + 1)")


@pytest.mark.thorough
def test_a_map_of_thirty_rooms_is_read_whole_and_pans_and_zooms(studio, tmp_path):
    name = "the long gallery of the dowager countess, with its many dusty portraits and its cold hearth, number"
    rooms = [f':r{n} a o:Place ; rdfs:label "{name} {n}" .' for n in range(30)]
    doors = [f":d{n} a o:Portal ; o:from :r{n} ; o:to :r{n // 2} ; o:sound 1 ; o:sight 1 ." for n in range(1, 30)]
    (tmp_path / "w.ttl").write_text("\n".join([MILL, *rooms, *doors]))
    page = studio(tmp_path / "w.ttl", "#see/map/0")
    picture, line = page.locator(".picture"), page.locator(".picture text", has_text="29").last
    expect(line).to_be_attached()
    assert "…" not in picture.text_content() and line.bounding_box()["height"] >= 11
    page.get_by_label("Find a place").select_option(label=f"{name} 29")
    expect(line).to_be_in_viewport()
    before = line.bounding_box()
    page.mouse.move(700, 500)
    page.mouse.down()
    page.mouse.move(660, 470)
    page.mouse.move(740, 540)
    page.mouse.up()
    picture.press("+")
    assert line.bounding_box()["height"] > before["height"]
    press(page, "Fit")
    assert picture.evaluate("e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight")


@pytest.mark.thorough
def test_a_speech_is_one_origin_and_a_lie_is_tagged(studio, mill):
    (mill / "world.ttl").write_text(MILL + ':eve a o:Agent ; rdfs:label "Eve" ; o:located-in :mill .')
    page = studio(mill, "#see/rumours")
    page.get_by_label("Claim").last.select_option(label="Ben owes 5 crowns.")
    speech = page.locator(".rumours .scroll > ul > li", has_text="Jack Crow said it")
    expect(speech.locator(".hop b")).to_have_text(["Jack Crow", "Ada", "Eve"])
    expect(speech.locator(".lie").first).to_be_visible()
    page.get_by_label("Claim").last.select_option(label="Jack Crow stole the purse.")
    expect(page.locator(".rumours")).to_contain_text(":report")
    expect(page.locator(".rumours")).not_to_contain_text(":fact-")

    go(page, "see/thoughts")
    page.get_by_role("button", name="doubts the word of Jack Crow Ben owes 5").first.press("Enter")
    expect(page.locator(".proof").get_by_role("link", name="rules.dl:10").first).to_be_visible()
