"""A world file of every format version opens whole. Never make these files again: add one for each new version."""

import shutil

import pytest

from omnia import Game, World
from omnia.graph.schema import FORMAT_VERSION
from tests.support.contract import ENGINES, failures, steps_of
from tests.support.paths import OLD_FILES

FOLDER = OLD_FILES


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_gives_its_answers_and_plays_on(version, engine, tmp_path):
    with World.open(shutil.copy(FOLDER / f"{version}.omnia", tmp_path), engine=engine) as world:
        assert list(failures(world, steps_of(FOLDER / f"{version}.jsonl"))) == []


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_its_tables_are_what_todays_rules_derive(version, tmp_path):
    with World.open(shutil.copy(FOLDER / f"{version}.omnia", tmp_path)) as world:
        assert world.doctor().model_dump() == {"damage": [], "stale": [], "rebuilt": False}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_save_keeps_its_game_and_passes_its_audit(version, omnia):
    shutil.copy(FOLDER / f"save-{version}.omnia", "save.omnia")
    with Game.resume("save.omnia") as game:
        assert (game.player, [turn.actor for turn in game.transcript()]) == ("imre", ["imre", "nell"])
        assert {call.undone for call in game.calls()} == {True, False}
        assert "You thought: I do not like this." in game.view().text
        assert [entry.moment for entry in game.world.mood(holder="nell").entries] == ["insult"]
        assert [beat.record for beat in game.play("*waits an hour*").beats[1:]] == ["slander"]
    assert omnia("audit", "save.omnia").exit_code == 0
