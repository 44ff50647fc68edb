"""The audit of prompts that were worded otherwise than today's."""

import json
import sqlite3
from contextlib import closing

import pytest

from omnia import Game, World, bundled
from omnia.knowledge.core import wording
from omnia.knowledge.prompt import layout
from omnia.memory import mood_words
from omnia.story import call_log
from omnia.story.audit import older_wording, prompts
from omnia.story.view import outlook, surroundings
from omnia.story.view.viewpoint import Viewpoint


@pytest.fixture
def reworded(monkeypatch):
    """As a later release might: other headings, sentences and shares of the budget."""
    for headings in (layout._HEADINGS, surroundings.HEADINGS):
        for name in headings:
            monkeypatch.setitem(headings, name, f"## {name}")
    monkeypatch.setattr(layout, "_CLOSING", "Invent nothing.")
    monkeypatch.setattr(wording, "_built_in_template", lambda *_: None)
    monkeypatch.setattr(outlook, "_LISTS_SHARE", 2 / 3)


def test_an_old_save_passes_and_is_told_which_calls_had_the_weaker_check(masked_save, reworded, omnia):
    result = omnia("audit", masked_save)
    assert result.exit_code == 0, result.output
    assert "not the text to the letter" in result.output
    assert "the actor's for corvin: " in result.output
    assert "a question" in result.output


def test_todays_prompts_are_checked_to_the_letter(omnia):
    omnia("play", "--scenario", "talking-room", "--turns", 2, "--save", "s.omnia")
    assert len(omnia("audit", "s.omnia").output.splitlines()) == 1


def test_an_old_prompt_with_what_was_not_hers_is_caught(masked_save, reworded):
    with closing(sqlite3.connect(masked_save)) as db, db:
        calls = [json.loads(entry) for (entry,) in db.execute("SELECT entry FROM log WHERE kind = 'call'")]
        call = next(each for each in calls if (each["role"], each["holder"]) == ("actor", "corvin"))
        summary = next(each for each in calls if each["role"] == "summariser")
        text, line = call["prompt"], "- Lord Aldous is dead.\n"
        forged = {
            "1871": text.replace(line, f"{line}- the safe opens with 1871.\n"),
            "ferry": text.replace("whispers to Nell.", "whispers to Nell. The ferry leaves at dawn."),
            "Hob": text.replace("a grey domino", "Hob (as a grey domino)"),
            "xylophone": text.replace("You know:", "You know of a xylophone:"),
            "Nell carries": text.replace(line, f"{line}- Nell carries a blue vial.\n"),
            "more lines": text.replace(line, f"{line}- the safe is closed.\n- the tall cabinet is closed.\n"),
            "a lie": text.replace(line, "- Lord Aldous is dead. (This was a lie.)\n"),
            "convict": f"{text}\nNell is a convict.",
        }
        entries = [{**call, "prompt": each} for each in forged.values()]
        entries.append({**call, "recipe": {**call["recipe"], "records": ["hunch"]}})
        entries.append({**summary, "prompt": summary["prompt"].replace("\n- ", "\n- It tastes of cloves.\n- ", 1)})
        db.executemany("INSERT INTO log(kind, entry) VALUES ('call', ?)", [[json.dumps(each)] for each in entries])
    with World.open(masked_save) as world:
        faults = [each.fault for each in prompts.audit(world._session)]
    assert not any(faults[: len(calls)])
    for sign, fault in zip([*forged, "hunch, which is not-held", "cloves"], faults[len(calls) :], strict=True):
        assert fault, sign
        assert sign in fault


@pytest.mark.parametrize("name", bundled.scenarios())
@pytest.mark.sampled
def test_a_later_release_could_audit_todays_views(name):
    """If this fails after a change of wording, add the new words to those that `older_wording` lists."""
    with Game.start(name, seed=3) as game:
        for _ in range(8):
            game.play()
        session = game.world._session
        for recipe in (recipe for _, recipe in call_log.logged(session.store) if recipe):
            point = Viewpoint(**recipe["viewpoint"])
            with session.reading(point.version):
                text = "\n".join(outlook.excerpt(session, point).fields.values())
                assert older_wording.fault_in(point.reader(session), point, recipe["records"], text, "") is None


def test_every_heading_and_mood_has_its_words_listed():
    moods = (each for table in (mood_words._FELT, mood_words._LACKED, mood_words._AIMED) for each in table.values())
    headings = (text for name, text in layout._HEADINGS.items() if name != "story")
    used = older_wording.words.words(" ".join([*headings, *(" ".join(each) for each in moods)]))
    assert set(used) <= {*older_wording._OWN.split(), *older_wording._OF_MINDS.split()}
