"""Properties of seeded random worlds."""

import pytest

from omnia import World
from omnia.text import words
from tests.conftest import seeds
from tests.support.stories import AGENTS, WORDS, Teller


def branching_story(teller, length):
    """Writes, batches and undos, some of them into branches left earlier."""
    yield from teller.opening()
    for n in range(length):
        luck = teller.random.random()
        if luck < 0.12:
            yield {"op": "undo", "version": teller.random.randint(2, 2 + n * 2 // 3)}
        elif luck < 0.22:
            yield {"op": "batch", "requests": [teller.commit(), teller.write()]}
        else:
            yield teller.write()


@pytest.mark.parametrize("seed", seeds(range(5), quick=2))
@pytest.mark.thorough
def test_the_engines_agree_and_read_each_others_files(seed, tmp_path):
    teller = Teller(seed)
    with (
        World.create(tmp_path / "a.omnia") as compiled,
        World.create(tmp_path / "b.omnia", engine="pydatalog") as reference,
    ):
        replies = [(compiled.call(write), reference.call(write)) for write in branching_story(teller, 30)]
        assert all(ours == theirs for ours, theirs in replies)
        assert sum(ours["ok"] for ours, _ in replies) > 15
        assert set(compiled.graph) == set(reference.graph)
        versions = [None, teller.random.randint(2, compiled.version), teller.random.randint(2, compiled.version)]
    with (
        World.open(tmp_path / "b.omnia") as compiled,
        World.open(tmp_path / "a.omnia", engine="pydatalog") as reference,
    ):
        for as_of, tick in zip(versions, (teller.tick, teller.tick, teller.tick // 2), strict=True):
            for read in teller.reads(tick):
                assert compiled.call({**read, "as_of": as_of}) == reference.call({**read, "as_of": as_of}), read


@pytest.mark.parametrize("seed", seeds(range(100, 108), quick=3))
@pytest.mark.sampled
def test_a_version_reads_the_same_then_later_and_after_an_undo(seed, tmp_path):
    """The newest version is read from tables kept up as it goes, and any other is derived from history."""
    teller, seen = Teller(seed), []
    with World.create(tmp_path / "w.omnia") as world:
        for n, write in enumerate(branching_story(teller, 45)):
            world.call(write)
            if n % 15 == 14:
                reads = teller.reads(teller.tick)
                seen.append((world.version, reads, [world.call(read) for read in reads]))
        for version, reads, replies in seen:
            assert [world.call({**read, "as_of": version}) for read in reads] == replies
            world.undo(version=version)
            assert [world.call(read) for read in reads] == replies
        found = world.doctor(rebuild=True)
        assert (found.damage, found.stale, found.rebuilt) == ([], [], True)
        assert [world.call(read) for read in reads] == replies


@pytest.mark.parametrize("seed", seeds(range(200, 206), quick=3))
def test_search_finds_just_what_she_can_read_and_may_know_is_what_admit_passes(seed, tmp_path):
    teller = Teller(seed)
    with World.create(tmp_path / "w.omnia") as world:
        for write in branching_story(teller, 50):
            world.call(write)
        events = {row["E"] for row in world.query(goal="triple(E, rdf:type, o:Event)").rows}
        for holder in AGENTS:
            tick = teller.random.randint(teller.tick // 2, teller.tick)
            admitted = world.admit(
                holder=holder, tick=tick, candidates=[{"record": each[0]} for each in teller.records]
            ).admitted
            assert {item.id for item in admitted} == {
                row["R"] for row in world.query(goal=f"may_know(:{holder}, R)", tick=tick).rows
            }
            assert {item.id for item in world.context(holder=holder, tick=tick).items} <= {item.id for item in admitted}
            goal = f"triple(E, o:seen-by, :{holder})", f"triple(E, o:heard-by, :{holder}), triple(E, o:speech, _)"
            perceived = {
                row["E"] for each in (*goal, goal[1].replace("speech", "says")) for row in world.query(goal=each).rows
            }
            for sought in [*WORDS, "wulf", "bell", "guard", "ben", "told", "hall", "someone"]:
                (word,) = words.words(sought)
                readable = {item.id for item in admitted if word in words.words(item.text)} - (events - perceived)
                assert {
                    item.id for item in world.search(holder=holder, tick=tick, text=sought, limit=999).items
                } == readable
