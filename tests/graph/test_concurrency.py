"""Several processes and threads at one world."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from omnia import OmniaError, World
from tests.conftest import CAST, OMNIA, holding, json_lines, known_to_una
from tests.support.contract import ENGINES


def twins(name):
    halves = [{"op": "commit", "tick": 1, "records": [holding(f"{half}-{name}")]} for half in ("left", "right")]
    return {"op": "batch", "requests": halves}


def assert_whole(world):
    known = known_to_una(world)
    assert {id_.removeprefix("left") for id_ in known if "left" in id_} == {
        id_.removeprefix("right") for id_ in known if "right" in id_
    }
    return known


@pytest.mark.thorough
def test_processes_take_turns_while_readers_and_backups_see_whole_versions(saved, tmp_path):
    def write(name):
        requests = json_lines(*(twins(f"{name}{n}") for n in range(40)))
        return subprocess.run(
            [*OMNIA, "call", saved], input=requests, capture_output=True, text=True, check=True
        ).stdout

    with ThreadPoolExecutor() as pool, World.open(saved) as world:
        writers, rounds = [pool.submit(write, name) for name in "abcd"], 0
        while not rounds or not all(writer.done() for writer in writers):
            rounds += 1
            assert_whole(world)
            world.backup(tmp_path / "copy.omnia", replace=True)
            with World.open(tmp_path / "copy.omnia") as copy:
                assert len(assert_whole(copy)) == 1 + 2 * (copy.version - 2)
        versions = [json.loads(line)["version"] for writer in writers for line in writer.result().splitlines()]
        assert sorted(versions) == list(range(3, 163))
        assert len(assert_whole(world)) == 321
        assert not world.doctor().stale


@pytest.mark.thorough
def test_processes_that_all_create_one_world_share_it(tmp_path):
    def start(n):
        requests = json_lines({"op": "declare", **CAST}, twins(n))
        return subprocess.run(
            [*OMNIA, "call", tmp_path / "w.omnia", "--create"], input=requests, capture_output=True, text=True
        )

    with ThreadPoolExecutor() as pool:
        assert [done.stderr for done in pool.map(start, range(4))] == [""] * 4
    with World.open(tmp_path / "w.omnia") as world:
        assert len(assert_whole(world)) == 8


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.sampled
def test_threads_share_one_world_and_two_worlds_do_not_meet(engine, saved):
    with World.open(saved, engine=engine) as shared, World.open("drowned-lantern", engine=engine) as other:

        def work(name):
            for n in range(6):
                assert shared.call(twins(f"{name}{n}"))["ok"]
                assert f"left-{name}{n}" in assert_whole(shared)
                assert other.query(goal="suppressed(A, R)").rows == [{"A": "marta", "R": "marta-tobin"}]

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, "abcd"))
        assert shared.version == 26


def test_no_cache_outlives_another_connections_undo(saved):
    def stage(sound, label, rule):
        rooms = [{"id": id_, "kind": "place", "label": label} for id_ in ("hall", "yard")]
        door = {"id": "door", "from": "hall", "to": "yard", "sound": sound, "sight": 0}
        writer.declare(entities=rooms, portals=[door], rules=rule)
        writer.commit(tick=1, records=[{"kind": "fact", "id": "there", "claim": ["una", "located-in", "yard"]}])
        reader.commit(tick=1, event={"id": "cry", "at": "hall", "speech": "Oi!"})
        text = reader.admit(holder="una", tick=1, candidates=[{"record": "there"}]).admitted[0].text
        return (
            text,
            [each.sound for each in reader.perceivers(event="cry").perceivers],
            reader.query(goal="mine(X)").rows,
        )

    with World.open(saved) as reader, World.open(saved) as writer:
        assert stage(9, "the old place", "mine(1).") == ("una is in the old place.", ["clear"], [{"X": 1}])
        writer.undo(version=2)
        with pytest.raises(OmniaError, match="not declared"):
            reader.check(holder="una", tick=1, claims=[["una", "located-in", "yard"]])
        assert stage(2, "the new place", "mine(2).") == ("una is in the new place.", ["faint"], [{"X": 2}])


def test_no_cache_outlives_a_refused_batch(world):
    declare = {"op": "declare", "entities": [{"id": "wes", "kind": "agent"}], "rules": "mine(1)."}
    assert not world.call(
        {"op": "batch", "requests": [declare, {"op": "commit", "tick": 0, "records": [holding("first")]}]}
    )["ok"]
    world.declare(entities=[{"id": "wes", "kind": "thing"}], rules="mine(2).")
    assert world.call({"op": "context", "holder": "wes", "tick": 0})["error"]["code"] == "invalid"
    assert world.query(goal="mine(X)").rows == [{"X": 2}]


def test_a_writer_that_never_gets_its_turn_is_told_so(saved, monkeypatch):
    monkeypatch.setattr("omnia.graph.files.WAIT_SECONDS", 0.05)
    with World.open(saved) as hog, World.open(saved) as patient, hog._session.writing():
        assert "in use" in patient.call(twins(1))["error"]["message"]
        assert known_to_una(patient) == {"first"}
