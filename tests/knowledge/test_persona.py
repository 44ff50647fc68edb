"""Who she is stays in her prompt, however long that is and however small the budget."""

import json

import pytest

from omnia import Game, World, ask
from omnia.formats.importing import import_files
from omnia.llm import Scripted
from omnia.llm.mock import Mock


def source(folder, description):
    files = {
        "wren": {"name": "Wren", "description": description, "personality": "GRUFF. " * 9, "first_mes": "Hi. " * 99},
        "jory": {"name": "Jory", "description": "A SMUGGLER."},
        "lore": {"entries": [{"keys": [f"k{n}"], "content": f"Lore {n}. " + "So on. " * 30} for n in range(60)]},
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content), "utf-8")
    (folder / "world.ttl").write_text(import_files(folder.glob("*.json")).turtle, "utf-8")
    return folder / "world.ttl"


@pytest.mark.parametrize("more", ["", "She mends nets.\n" * 2000, "網" * 9000], ids=["short", "long", "unspaced"])
def test_a_description_is_kept_within_any_budget(tmp_path, more):
    with World.open(source(tmp_path, f"MENDER. {more}")) as world:
        for budget in (25, 40, 100, 333, 1500, None):
            text = world.context(holder="wren", tick=0, text="k3 nets", budget=budget).text
            assert text.count("MENDER") == 1 and "SMUGGLER" not in text
            assert budget is None or len(text) <= 4 * budget
            assert (budget or 1500) < 333 or ("GRUFF" in text and "Lore 3." in text)
        assert "MENDER" not in world.context(holder="wren", tick=0, exclude=["persona"]).text


def test_a_description_grows_into_the_room_that_is_left(tmp_path):
    with World.open(source(tmp_path, "She mends nets. " * 250 + "THE END.")) as world:
        assert "THE END." in world.context(holder="wren", tick=0, budget=1500).text


def test_a_long_description_reaches_the_actor(tmp_path):
    path = source(tmp_path, "MENDER. " + "She mends nets. " * 2000)
    model = Scripted({"actor": ['"Hm."'] * 4}, otherwise=Mock())
    ask(path, "Nets?", holder="wren", provider=model, budget=100)
    with Game.start(path, provider=model) as game:
        game.play(actor="wren")
    assert [request.prompt.count("MENDER") for request in model.requests if request.role == "actor"] == [1, 1]


def test_a_long_persona_is_cut_and_keeps_her_voice(tmp_path):
    with World.create(tmp_path / "w.omnia") as world:
        world.declare(entities=[{"id": "ann", "kind": "agent", "persona": "You bake. " * 999, "voice": "Curt."}])
        text = world.context(holder="ann", tick=0, budget=200).text
    assert "You bake." in text and "…\nYour voice: Curt." in text and len(text) <= 800
