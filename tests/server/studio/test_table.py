"""The studio's Play, in the browser."""

import pytest
from playwright.sync_api import expect

from omnia import Game
from omnia.llm import ModelError
from tests.support.browser import MARKUP, needs_chromium, press
from tests.support.stages import scripted
from tests.support.studio import MILL, confirm

pytestmark = [needs_chromium, pytest.mark.thorough]


def move(page, name):
    """Press a button of the narrator's by keyboard, once the story has stopped moving."""
    expect(page.locator(".composer [role=status]")).to_be_empty()
    page.locator(".game").get_by_role("button", name=name, exact=True).press("Enter")


def test_a_game_outlasts_the_studio_and_its_save_can_be_opened(studio, tmp_path):
    actor = scripted(actor=['"First." (I hid.)', ModelError("401"), '"Second." (I hid.)'])
    page = studio("harrow-house", "#play", provider=actor)
    page.get_by_role("button", name="Doctor Imre").press("Enter")
    hers = page.frame_locator("iframe")
    hers.get_by_label("Your turn").fill('"Who is there?"')
    hers.get_by_label("Your turn").press("Enter")
    expect(hers.get_by_role("log")).to_contain_text("Someone out of sight says: “First.”")
    assert "Nell" not in page.locator(".play").inner_html()

    press(page, "Behind the scenes")
    expect(page.get_by_role("log")).to_contain_text("Nell thinks: I hid.")
    move(page, "Retry")
    expect(page.locator(".composer .problem")).to_contain_text("That turn was not played. 401")
    expect(page.locator(".turn")).to_have_count(2)
    move(page, "Retry")
    expect(hers.get_by_role("log")).to_have_text(
        '"Who is there?"Doctor Imre says: “Who is there?”Someone out of sight says: “Second.”'
    )

    studio.serve("harrow-house")
    with page.expect_download() as download:
        press(page, "Download save")
    download.value.save_as(tmp_path / "kept.omnia")
    page.reload()
    expect(hers.get_by_role("log")).to_contain_text("“Second.”")
    page.get_by_role("link", name="Other games").click()
    press(page, "Delete")
    confirm(page, "Delete")
    page.get_by_label("Open a copy of a save").set_input_files(tmp_path / "kept.omnia")
    expect(hers.get_by_role("log")).to_contain_text("“Second.”")

    alone = studio(tmp_path / "kept.omnia")
    expect(alone.frame_locator("iframe").get_by_role("log")).to_contain_text("“Second.”")
    alone.get_by_role("link", name="See", exact=True).click()
    expect(alone.get_by_role("grid")).to_contain_text("Corvin")


def test_the_narrator_plays_anyone_and_a_models_text_stays_text(studio, visit, tmp_path):
    (tmp_path / "w.ttl").write_text(MILL.replace('rdfs:label "', f'rdfs:label "{MARKUP}'))
    replies = [ModelError(f"no {MARKUP}"), f'"Look, {MARKUP}" (Odd, {MARKUP})']
    page = studio(tmp_path / "w.ttl", "#play", provider=scripted(actor=replies))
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

    # This tab is kept from looking, so it has not shown the turn that its Undo would take.
    other = visit(page.url)
    expect(other.locator(".turn")).to_have_count(1)
    other.route("**/view", lambda route: route.abort())
    page.get_by_label("The turn", exact=True).fill('"Mine."')
    page.reload()
    page.get_by_label("Who acts").select_option("ben")
    move(page, "Send")
    expect(page.locator(".turn header").last).to_contain_text(f"{MARKUP}Benturn 2")
    move(other, "Undo")
    expect(other.locator(".composer .problem")).to_contain_text("has been played or taken back since")
    other.unroute("**/view")
    expect(other.locator(".turn")).to_have_count(2)
    expect(page.locator("i, img[src=x]")).to_have_count(0)

    with page.expect_download() as download:
        press(page, "Download save")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    with Game.resume(tmp_path / "w.omnia") as game:
        assert [turn.prose for turn in game.transcript()] == [replies[1], '"Mine."']
