"""A small mystery is written from nothing in Build, solved in See, and played to its end on a phone."""

import pytest
from playwright.sync_api import expect

from omnia import World
from tests.support import loopback
from tests.support.browser import PHONE, fits, needs_chromium, press
from tests.support.studio import choose, confirm, field, go, is_clean, save

pytestmark = [needs_chromium, pytest.mark.thorough]


def look(page, name):
    """`pytest --basetemp DIR` leaves a picture of each screen in DIR."""
    page.screenshot(path=page.pictures / f"{name}.png")


def add(page, kind, name, **fields):
    go(page, f"build/{kind}")
    page.locator(".shelf header button").click()
    page.keyboard.type(name)
    confirm(page, "Add")
    expect(page.locator(".form header")).to_contain_text(name.split()[-1], ignore_case=True)
    fill_in(page, **fields)


def fill_in(page, **fields):
    for name, value in fields.items():
        box = page.locator(f'.form [data-field="{name.strip("_").replace("_", "-")}"]')
        for each in value if isinstance(value, list) else [value]:
            if isinstance(value, list):
                box.locator("button.more").click()
            control = box.locator("select, input, textarea").last
            if isinstance(each, tuple):
                choose(box.locator(".claim").last, **dict(zip(("subject", "predicate", "object"), each, strict=False)))
            elif control.evaluate("e => e.tagName") == "SELECT":
                control.select_option(each)
            else:
                control.fill(each)


def spell(row, *claim):
    choose(row, **dict(zip(("subject", "predicate", "object"), claim, strict=False)))


def condition(within, relation):
    within.get_by_label("Add a condition").select_option(relation)
    return within.locator(".condition").last


def clear(page):
    for kind in (
        "expectation",
        "thought",
        "rule",
        "telling",
        "event",
        "fact",
        "predicate",
        "thing",
        "agent",
        "portal",
        "place",
    ):
        go(page, f"build/{kind}")
        expect(page.locator(".rail [aria-current]")).to_have_attribute("href", f"#build/{kind}")
        for left in reversed(range(page.locator(".things a").count())):
            press(page, "Remove")
            confirm(page, "Remove")
            expect(page.locator(".things a")).to_have_count(left)
    is_clean(page)


def write(page):
    go(page, "build/world")
    fill_in(page, label="The Vicar's Tart", premise="The prize tart is gone. Find who ate it.", timescale="hour")
    add(page, "place", "Hall")
    add(page, "place", "Pantry")
    add(page, "portal", "Arch", from_="hall", to="pantry", sound="2", sight="1")
    add(page, "agent", "Wren", located_in="hall")
    add(page, "agent", "Cook", located_in="hall", persona="You are loyal to the vicar.")
    add(page, "agent", "Vicar", located_in="hall")
    add(page, "thing", "Napkin", located_in="pantry")
    add(page, "predicate", "has jam on his cuff", takes="Nothing")
    add(page, "predicate", "ate the tart", takes="Nothing")
    add(page, "predicate", "accuses", takes="Entity", verb="accuse {o}", range="Agent")
    add(page, "fact", "jam", claim=("vicar", "has-jam-on-his-cuff"), allow=["cook"])
    add(page, "guard", "loyalty", holder="cook", keeps=[("vicar", "has-jam-on-his-cuff")])
    dialog = page.get_by_role("dialog")
    expect(page.locator(".releases")).to_contain_text("Nothing does")
    press(page, "Add a release")
    press(dialog, "Add")
    expect(dialog).to_contain_text("Fill in every part")
    look(page, "release")

    # A way to release it that cannot happen, to be mended once Solve has shown it.
    dialog.get_by_label("Start from").select_option("To one listener")
    dialog.get_by_label("Who", exact=True).select_option(":vicar")
    confirm(page, "Add")
    expect(page.locator(".releases")).to_contain_text("loyalty is open to Vicar")

    go(page, "build/thought")
    press(page, "Add rule of mind")
    spell(dialog.locator(".condition").first, "Who", ":ate-the-tart")
    spell(dialog.locator(".condition").last, "Who", ":has-jam-on-his-cuff")
    confirm(page, "Add")
    expect(page.locator(".written")).to_contain_text("o:concludes(A, ( Who :ate-the-tart )) :- o:holds(A, (")
    look(page, "thought")

    go(page, "build/goal")
    press(page, "Add goal")
    dialog.get_by_label("Who", exact=True).select_option(":wren")
    dialog.get_by_label("Text").fill('Find the "thief", and accuse him.')
    confirm(page, "Add")

    go(page, "build/scene")
    press(page, "Add scene")
    page.keyboard.type("A bell rings.")
    spell(condition(dialog, "o:is_true"), ":napkin", ":located-in", ":wren")
    confirm(page, "Add")
    expect(page.locator(".form h2")).to_have_text("A bell rings.")
    fill_in(page, at="pantry")
    look(page, "scene")

    go(page, "build/ending")
    press(page, "Add ending")
    page.keyboard.type("Caught")
    spell(condition(dialog, "o:is_true"), ":wren", ":accuses", ":vicar")
    row = condition(dialog, "o:concludes")
    row.get_by_label("Who", exact=True).select_option(":wren")
    spell(row, ":vicar", ":ate-the-tart")
    confirm(page, "Add")
    expect(page.locator(".form h2")).to_have_text("Caught")
    fill_in(page, outcome="Won", text="{:vicar} blushes, and bakes another.")
    is_clean(page)
    look(page, "ending")


def solve(page):
    go(page, "see/solve")
    page.get_by_label("Player").select_option("wren")
    press(page, "Solve")
    expect(page.locator(".solution")).to_contain_text("What is missing for Caught")
    look(page, "missing")

    go(page, "build/release")
    rule = field(page, "Rule")
    rule.get_by_label("Who", exact=True).select_option(":wren")
    row = condition(rule, "handles")
    row.get_by_label("Who", exact=True).select_option(":wren")
    row.get_by_label("Thing").select_option(":napkin")
    save(page)
    go(page, "see/solve")
    press(page, "Solve")
    expect(page.locator(".solution")).to_contain_text("Accuse Vicar")
    expect(page.locator(".solution h2")).to_contain_text("Caught, in")
    look(page, "solved")

    go(page, "see/prompt")
    page.locator(".mind").get_by_label("Character").select_option("cook")
    page.get_by_label("Guards").select_option(label="With Wren listening")
    expect(page.locator(".mind .prompt")).not_to_contain_text("jam")
    page.get_by_label("Who shows").select_option("napkin")
    expect(page.locator(".mind .prompt")).to_contain_text("jam")


def play(page, server):
    story, box, notice = page.get_by_role("log"), page.get_by_label("Your turn"), page.locator(".notice")
    expect(page.locator(".premise")).to_contain_text("The prize tart is gone")
    expect(page.locator(".goals")).to_have_text('Find the "thief", and accuse him.')
    look(page, "opening")

    server.answers[:] = [loopback.status(401)]
    box.fill('"Who ate it?"')
    box.press("Enter")
    expect(notice).to_contain_text("Your turn was played, but not everyone has answered")
    expect(box).to_have_value("")
    look(page, "failed")
    server.answers[:] = [loopback.silent]
    press(page, "Wait for an answer")
    expect(notice).to_contain_text("The story moves")
    box.fill("Not lost.")
    page.reload()
    expect(notice).to_contain_text("The story moves")
    look(page, "waiting")
    press(page, "Stop")
    expect(box).to_have_value("Not lost.")
    server.answers[:] = [loopback.chat('"I could not say."')]
    press(page, "Wait for an answer")
    expect(story).to_contain_text("Cook says: “I could not say.”")
    expect(notice.locator("span")).to_be_empty()
    expect(story.locator(".typed")).to_have_count(1)
    box.fill("")

    def tap(*moves):
        for name in moves:
            expect(page.locator(".game")).not_to_have_class("game busy")
            press(page, name)

    tap("go to Pantry", "take Napkin")
    expect(story).to_contain_text("A bell rings.")
    tap("go to Hall", "show Cook…", "show Napkin to Cook", "ask Cook…")
    look(page, "asking")
    tap("ask Cook about Vicar")
    expect(story).to_contain_text("You conclude that Vicar ate the tart")
    look(page, "concluded")
    tap("Notebook")
    expect(page.locator(".notebook details", has_text="You were told")).to_contain_text("By Cook")
    look(page, "notebook")
    tap("Here", "accuse Vicar")
    expect(page.get_by_role("dialog")).to_contain_text("Are you sure?")
    press(page.get_by_role("dialog"), "accuse Vicar")
    expect(page.locator(".ending")).to_contain_text("you have wonCaughtVicar blushes")
    expect(page.locator(".ending h2")).to_be_in_viewport()
    expect(story.get_by_text("Wren accuses Vicar.")).to_have_count(1)
    assert fits(page)
    look(page, "the-end")


def test_a_mystery_from_nothing_to_its_end(studio, visit, mill, tmp_path):
    with loopback.Server(loopback.status(500)) as server:
        config = {"roles": {"actor": {"provider": "openai", "base_url": server.url, "retries": 0}}}
        page = studio(mill, provider="mock", config=config)
        page.pictures = tmp_path
        for step in (clear, write, solve):
            step(page)
        assert World.validate(mill).findings == []
        go(page, "play")
        expect(page.locator(".casting h2")).to_be_visible()
        look(page, "lobby")
        page.get_by_role("button", name="Wren").click()
        phone = visit(page.get_by_role("link", name="Her page alone").evaluate("a => a.href"), PHONE)
        phone.pictures = tmp_path
        play(phone, server)

    expect(page.frame_locator("iframe").locator(".ending")).to_contain_text("Caught")
    press(page, "Behind the scenes")
    expect(page.locator(".turn").last).to_contain_text("accuse")
    look(page, "behind")
    page.get_by_role("link", name="See this game").click()
    page.get_by_role("link", name="Thoughts").click()
    page.locator(".minds section", has_text="Wren").get_by_role("button").click()
    expect(page.locator(".proof")).to_contain_text("jam on his cuff")
    look(page, "thoughts")
