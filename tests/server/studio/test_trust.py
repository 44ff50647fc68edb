"""In the browser: the studio loses no work, says nothing that is not so, and opens no guard unasked."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from omnia import bundled
from tests.support.browser import needs_chromium, press
from tests.support.studio import MILL, choose, confirm, field, form, go, is_clean, save

pytestmark = [needs_chromium, pytest.mark.thorough]


def text_of(mill):
    return (mill / "world.ttl").read_text()


def test_an_edit_made_while_the_server_is_away_is_saved_when_it_is_back(studio, mill):
    page = studio(mill)
    is_clean(page)
    studio.stop()
    field(page, "Persona").fill("You grind.")
    expect(page.locator("#state")).to_have_text("Unsaved changes")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("Nothing was saved")
    confirm(page, "Close")
    studio.serve(mill)
    save(page)
    assert 'o:persona "You grind."' in text_of(mill)


def test_a_page_never_writes_into_another_world(studio, mill, tmp_path):
    other, page = shutil.copytree(mill, tmp_path / "other"), studio(mill)
    field(page, "Persona").fill("You grind.")
    expect(page.locator(".written")).to_contain_text("You grind.")
    studio.serve(other)
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("another source's")
    assert text_of(other) == text_of(mill) == MILL


@pytest.mark.parametrize(("choice", "kept"), [("Keep mine", "Mine."), ("Keep theirs", "Theirs.")])
def test_a_line_that_both_changed_is_chosen_and_never_marked(studio, mill, choice, kept):
    before = MILL.replace('"Ada" ;', '"Ada" ; o:persona """You.\nFirst.\nLast.""" ;')
    (mill / "world.ttl").write_text(before)
    page = studio(mill)
    field(page, "Persona").fill("You.\nMine.\nLast.")
    expect(page.locator(".written")).to_contain_text("Mine.")
    (mill / "world.ttl").write_text(before.replace("First.", "Theirs."))
    page.keyboard.press("Control+s")
    press(page, "Merge the two")
    press(page, "Keep these")
    expect(page.get_by_role("dialog")).to_contain_text("Choose for each place")
    page.get_by_label(choice).check()
    confirm(page, "Keep these")
    expect(field(page, "Persona")).to_have_value(f"You.\n{kept}\nLast.")
    save(page)
    assert text_of(mill) == before.replace("First.", kept)


def test_a_claim_that_is_half_changed_stays_in_the_file(studio, mill):
    guard = ":shame a o:Guard ; o:holder :crow ; o:keeps ( :crow :stole :purse ) .\n"
    (mill / "world.ttl").write_text(MILL + guard)
    page = studio(mill, "#build/guard/shame")
    choose(field(page, "Keeps back"), predicate="owes")
    expect(page.locator("#state")).to_have_text("A row is unfinished")
    field(page, "Cover story").fill("You are honest.")
    page.keyboard.press("Control+s")
    expect(page.locator("#toast")).to_contain_text("not yet whole")
    expect(page.locator("#save")).to_be_disabled()
    assert 'o:keeps ( :crow :stole :purse ) ; o:cover "You are honest."' in text_of(mill)

    page.get_by_role("link", name="Places").click()
    confirm(page, "Go back to it")
    field(page, "Object").fill("3")
    field(page, "At tick").fill("theft")
    save(page)
    assert "o:keeps ( o:at :theft ( :crow :owes 3 ) )" in text_of(mill)


def test_undo_goes_by_file_and_by_edit_and_outlasts_a_reload_and_another_editor(studio, mill):
    page, rules = studio(mill, "#build/text/rules.dl/1"), (mill / "rules.dl").read_text()
    expect(page.get_by_label("The text of rules.dl")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.press("Delete")
    go(page, "build/text/world.ttl/1")
    expect(page.get_by_label("The text of world.ttl")).to_be_focused()
    page.keyboard.press("Control+z")
    expect(page.locator("#state")).to_have_text("Saved")
    expect(page.locator("#toast")).to_contain_text("rules.dl")

    form(page, "agent", "ada")
    for voice in ("One.", "Two.", "Three."):
        field(page, "Voice").fill(voice)
        expect(page.locator(".written")).to_contain_text(voice)
        page.wait_for_timeout(1100)
    save(page)
    (mill / "world.ttl").write_text(text_of(mill).replace('"My World"', '"Elsewhere"'))
    page.reload()
    press(page, "Undo")
    expect(field(page, "Voice")).to_have_value("Two.")
    save(page)
    assert '"Elsewhere"' in text_of(mill) and '"Two."' in text_of(mill) and (mill / "rules.dl").read_text() == rules

    field(page, "Voice").fill("Four.")
    press(page, "Discard changes")
    confirm(page, "Discard")
    expect(field(page, "Voice")).to_have_value("Two.")
    expect(page.locator("#state")).to_have_text("Saved")


def test_a_form_with_no_id_stays_on_its_statement(studio, mill):
    page = studio(mill, "#build/expectation")
    page.locator(".things a", has_text="Ben: ever").click()
    expect(page.locator(".form h2")).to_have_text("Ben: ever")
    field(page, "From tick").fill("1")
    save(page)
    above = '[] a o:Expectation ; o:holder :ada ; o:never-reads "zebra" .\n'
    (mill / "world.ttl").write_text(text_of(mill).replace("# Tests of", above + "# Tests of"))
    expect(page.locator(".things a")).to_have_count(5)
    expect(page.locator(".form h2")).to_have_text("Ben: ever")
    field(page, "From tick").fill("2")
    save(page)
    assert "o:ever ( :crow :stole :purse ) ; o:since 2 ." in text_of(mill)
    press(page, "Undo")
    expect(page.locator(".form h2")).to_have_text("Ben: ever")


def test_a_rename_opens_no_guard_and_a_removal_lists_every_use(studio, tmp_path):
    path = shutil.copy(bundled.scenarios()["harrow-house"], tmp_path / "house.ttl")
    path.write_text(path.read_text() + '\n:tale a o:Fact ; o:allow :hob ; o:text "Beware of Corvin." .\n')
    page = studio(path, "#build/agent/corvin")
    for label in ("Name", "Goes by"):
        field(page, label).fill("")
        field(page, label).press_sequentially("Lucan")
    expect(page.locator(".leftovers")).to_contain_text("Beware of Corvin")
    press(page, "Replace it with “Lucan”")
    expect(page.locator(".leftovers")).to_be_empty()
    save(page)
    assert not re.search(r'"[^"\n]*Corvin', path.read_text()) and 'o:never-reads "Lucan"' in path.read_text()

    form(page, "place", "kitchen")
    press(page, "Remove")
    expect(page.get_by_role("dialog")).to_contain_text("routine(:hob, :kitchen)")
    confirm(page, "Cancel")
    press(page, "Change id")
    page.get_by_label("New id").fill("scullery")
    confirm(page, "Change")
    save(page)
    assert path.read_text().count(":kitchen") == 1 and "routine(:hob, :scullery)" in path.read_text()


def test_a_finding_opens_its_field_in_the_forms_words(studio, mill):
    page = studio(mill, "#build/portal")
    page.get_by_label("Filter the list").fill("mill")
    press(page, "Add portal")
    page.keyboard.type("राधा का द्वार")
    expect(page.get_by_label("Id", exact=True)).to_have_value("राधा-का-द्वार")
    confirm(page, "Add")
    expect(page.locator(".things [aria-current]")).to_contain_text("राधा")
    expect(page.locator(".findings")).to_contain_text("Fill in “From”, “To”, “Sound”, “Sight”.")
    form(page, "thing", "purse")
    page.locator(".findings a").click()
    expect(field(page, "From")).to_be_focused()
    for label, value in (("From", "mill"), ("To", "yard")):
        field(page, label).select_option(value)
    field(page, "Sight").fill("1")
    field(page, "Sound").fill("11")
    expect(page.locator(".findings")).to_contain_text("10")
    page.locator(".findings a").click()
    expect(field(page, "Sound")).to_be_focused()
