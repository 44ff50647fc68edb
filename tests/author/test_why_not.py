"""`why` names what would change the answer, and nothing that would not."""

import random
import re

import pytest

from omnia import World
from tests.author.test_why import lines
from tests.conftest import seeds

CLAIM = ["ann", "is-thief"]
ROOMS = ["r0", "r1", "r2", "r3"]


def staged(path, portals, closed, *, asleep=False, **event):
    world = World.create(path)
    entities = [{"id": each, "kind": "agent"} for each in ("ann", "bo")] + [{"id": r, "kind": "place"} for r in ROOMS]
    world.declare(entities=entities, predicates=[{"id": "is-thief", "takes": "nothing"}], portals=portals)
    claims = [["ann", "located-in", "r0"], ["bo", "located-in", "r3"], *(["not", [each, "is-open"]] for each in closed)]
    claims += [["bo", "is-asleep"]] * asleep
    world.commit(tick=0, records=[{"kind": "fact", "claim": each} for each in claims])
    world.commit(tick=1, event={"id": "e", "at": "r0", "actor": "ann", **event})
    return world


@pytest.mark.parametrize("seed", seeds(range(120), 16))
def test_a_closed_portal_is_blamed_just_when_opening_it_would_help(tmp_path, seed):
    dice = random.Random(seed)
    portals = [
        {"id": f"door{n}", "from": a, "to": b, "sound": dice.randint(5, 10), "sight": dice.randint(5, 10)}
        for n, (a, b) in enumerate([("r0", "r1"), ("r1", "r3"), *(dice.sample(ROOMS, 2) for _ in range(2))])
    ]
    closed = {each["id"] for each in portals if dice.random() < 0.6}
    event = dice.choice([{"shows": [CLAIM]}, {"says": [CLAIM]}, {"says": [CLAIM], "volume": "shout"}])

    def reaches(shut):
        with staged(tmp_path / f"{dice.random()}.omnia", portals, shut, **event) as world:
            return world.check(holder="bo", tick=1, claims=[CLAIM]).items[0].verdict == "holds"

    with staged(tmp_path / "w.omnia", portals, closed, **event) as world:
        said = "\n".join(lines(world, holder="bo", claim=CLAIM)).lower()
    blamed = set(re.findall(r"door\d", "".join(re.findall(r"^- (.*?) (?:was|were) closed", said, re.MULTILINE))))
    if blamed:
        assert reaches(closed - blamed)
        assert not any(reaches(closed - blamed | {each}) for each in blamed)
    elif not reaches(closed):
        assert "too far away" in said
        assert not reaches(set())


def test_each_thing_in_the_way_is_named(tmp_path):
    door = {"id": "door", "from": "r0", "to": "r3", "sound": 8, "sight": 8}
    with staged(tmp_path / "w.omnia", [door], ["door"], asleep=True, says=[CLAIM], volume="whisper") as world:
        said = " ".join(lines(world, holder="bo", claim=CLAIM))
    assert all(each in said for each in ("asleep", "whisper", "Door was closed"))


@pytest.mark.thorough
def test_a_deed_that_was_seen_under_a_guise():
    with World.open("glass-key") as world:
        gorse, quill = (
            lines(world, holder=each, tick=12, claim=["fenn", "stole", "key"]) for each in ("gorse", "quill")
        )
    assert "- Gorse holds “the sweep stole the Glass Key”, but takes the sweep for Wick, and not for Fenn." in gorse
    assert "- The event getaway shows it, but Mr Quill did not see it." in quill


def test_one_who_forgot_is_said_to_have(tmp_path):
    with staged(tmp_path / "w.omnia", [], [], label="Nothing.") as world:
        world.commit(tick=1, records=[{"kind": "holding", "id": "h", "holder": "bo", "claim": CLAIM}])
        world.transition(record="h", tick=2, to="forgotten")
        assert lines(world, holder="bo", claim=CLAIM)[:2] == [
            "- At tick 2, bo has forgotten “ann is thief”.",
            "- Bo forgot the holding h at tick 2.",
        ]
