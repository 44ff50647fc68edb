import json
import os
import subprocess
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest

from omnia import World
from tests.conftest import OMNIA

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def harrow(tmp_path_factory):
    path = tmp_path_factory.mktemp("pictures") / "harrow.omnia"
    World.build("harrow-house", path).close()
    return path


def texts(picture):
    return [element.text for element in ElementTree.fromstring(picture.svg).iter(f"{SVG}text")]


def boxes(picture):
    """The tooltip, left, top, right and bottom of each rectangle that has a tooltip."""
    for rect in (rect for rect in ElementTree.fromstring(picture.svg).iter(f"{SVG}rect") if len(rect)):
        x, y, width, height = (float(rect.get(name)) for name in ("x", "y", "width", "height"))
        yield rect[0].text, x, y, x + width, y + height


@pytest.mark.parametrize("engine", ["sql", "pydatalog"])
def test_a_map_shows_how_far_an_event_carried(harrow, engine):
    with World.open(harrow, engine=engine) as world:
        shown = " | ".join(texts(world.map(event="poisoning")))
    assert "the hall | in Harrow House | sound 20% | Doctor Imre: heard faintly" in shown
    assert "the kitchen | in Harrow House | sound 60% | Hob: heard" in shown
    assert "with the hearth | Lord Aldous: nothing | Corvin: saw, heard | Nell: saw, heard" in shown
    assert "the study door | sound 8, sight 7 | closed" in shown


def test_a_map_is_of_its_tick_and_an_event_of_its_moment(world):
    door = {"id": "door", "from": "hall", "to": "den", "sound": 8, "sight": 0}
    world.declare(entities=[{"id": id_, "kind": "place"} for id_ in ("hall", "den")], portals=[door])
    world.commit(tick=1, event={"id": "cry", "at": "hall", "speech": "Oh!"})
    world.commit(tick=1, event={"id": "murmur", "at": "hall", "speech": "Oh.", "volume": "whisper"})
    world.commit(tick=1, records=[{"kind": "fact", "claim": ["not", ["door", "is-open"]]}])
    assert "sound 80%" in texts(world.map(event="cry"))
    assert "sound 80%" not in texts(world.map(event="murmur"))
    assert ["closed" in texts(world.map(**when)) for when in ({"tick": 0}, {}, {"event": "cry"})] == [
        False,
        True,
        False,
    ]


def test_a_timeline_shows_each_turn(harrow):
    with World.open(harrow) as world:
        picture = world.timeline(claims=[["aldous", "poisoned-by", "corvin"]], holders=["imre", "nell", "hob"])
        assert "Lord Aldous was poisoned by Hob." in texts(world.timeline())
    assert [tip for tip, *_ in boxes(picture)][1:] == [
        "Nell: holds it from tick 1, by poisoning",
        "Nell: has it suppressed from tick 2, by poisoning",
        "Nell: holds it from tick 6, by poisoning",
        "Doctor Imre: holds another value from tick 5, by slander",
        "Doctor Imre: holds it from tick 7, by testimony",
    ]
    assert "Never (1): Hob" in texts(picture)


def test_a_crowded_world_with_awkward_labels_stays_legible(world):
    label = '</text><script>&"\x00\x1b\u202e\uffff' + "very long " * 30
    places, agents = [f"p{n}" for n in range(30)], [f"a{n}" for n in range(20)]
    world.declare(
        entities=[
            {"id": id_, "kind": "place" if id_ in places else "agent", "label": label} for id_ in places + agents
        ],
        portals=[
            {"id": f"d{n}", "from": places[n // 3], "to": places[n], "sound": 9, "sight": 5, "label": label}
            for n in range(30)
        ],
    )
    records = [{"kind": "fact", "claim": [agent, "located-in", places[n % 4]]} for n, agent in enumerate(agents)]
    world.commit(tick=10**12, records=[*records, {"kind": "fact", "claim": ["a0", "owes", label], "allow": agents}])
    for picture, count in ((world.map(), 59), (world.timeline(), 21)):
        root, found = ElementTree.fromstring(picture.svg), list(boxes(picture))
        assert len(found) == count
        assert any(text.startswith("</text><script>") for text in texts(picture))
        assert not {"\x00", "\x1b", "\u202e"} & set(picture.svg)
        assert all(
            0 < a[1] < a[3] < int(root.get("width")) and 0 < a[2] < a[4] < int(root.get("height")) for a in found
        )
        assert not any(a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4] for a, b in combinations(found, 2))


def test_an_empty_picture_says_why(world):
    assert "No places are declared." in texts(world.map())
    assert "No Fact is secret and nobody lies. Name the claims to draw." in texts(world.timeline())


def test_another_process_draws_the_same(harrow):
    requests = [{"op": "map", "event": "discovery"}, {"op": "timeline"}]
    lines, env = "\n".join(map(json.dumps, requests)), {**os.environ, "PYTHONHASHSEED": "7"}
    done = subprocess.run([*OMNIA, "call", harrow], input=lines, env=env, capture_output=True, text=True)
    with World.open(harrow) as world:
        assert list(map(json.loads, done.stdout.splitlines())) == list(map(world.call, requests))


@pytest.mark.parametrize("command", ["map", "timeline"])
def test_only_a_picture_is_replaced(omnia, saved, command):
    Path("old.svg").write_text("old")
    Path("notes.txt").write_text("mine")
    Path("link.svg").symlink_to("notes.txt")
    Path("folder.svg").mkdir()
    assert omnia(command, saved, "-o", "old.svg").output == "Wrote old.svg.\n"
    assert Path("old.svg").read_text() == omnia(command, saved).output
    assert Path("old.svg").read_text() == json.loads(omnia(command, saved, "--json").output)["svg"]
    for name in ("notes.txt", "link.svg", "folder.svg", "missing/new.svg", ""):
        assert omnia(command, saved, "-o", name).exit_code == 2
    assert Path("notes.txt").read_text() == "mine"


def test_an_event_needs_a_place_and_has_its_own_tick(omnia, harrow, world):
    world.commit(tick=0, event={"id": "dream"})
    assert "has no place" in world.call({"op": "map", "event": "dream"})["error"]["message"]
    assert "its own tick, 1." in omnia("map", harrow, "--event", "poisoning", "--tick", 3).stderr
