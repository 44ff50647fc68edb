"""Search by meaning: what is embedded, when, and what the file keeps."""

import sqlite3
from contextlib import closing

import pytest

from omnia import OmniaError, World
from omnia.llm import embedder_of
from omnia.memory.meaning import Meanings
from tests.conftest import holding
from tests.knowledge.test_random_worlds import branching_story
from tests.support.stories import AGENTS, MindTeller


class Watched:
    """The mock, which notes what it is given and sees that the file is not locked meanwhile."""

    def __init__(self, path, name="mock"):
        self.name, self.texts, self._path = name, [], path

    def embed(self, texts, *, query=False):
        with closing(sqlite3.connect(self._path, timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
        self.texts += [] if query else texts
        return embedder_of("mock").embed(texts)


def found(world, text, mode="meaning", **fields):
    return [
        item.id for item in world.search(**{"holder": "una", "tick": 9, "text": text, "mode": mode, **fields}).items
    ]


def test_only_her_texts_are_embedded_once_and_as_she_reads_them(saved):
    model = Watched(saved)
    with World.open(saved, embeddings=model) as world:
        world.commit(
            tick=1, records=[holding("boat", text="{:vic} sank the boat"), holding("his", holder="vic", text="boat")]
        )
        assert found(world, "which boat sank") == found(world, "which boat sank", "both") == ["boat", "first"]
        assert (found(world, "which boat sank", "words"), found(world, "?"), found(world, "boat", limit=0)) == (
            [],
            [],
            [],
        )
        world.commit(tick=2, records=[holding("name") | {"claim": ["vic", "is-called", "Wulf"], "text": "A name."}])
        assert found(world, "Wulf sank", limit=1) == ["boat"]
        assert world.version == 4
    assert model.texts == ["vic owes 1.", "vic sank the boat", "A name.", "Wulf owes 1.", "Wulf sank the boat"]
    with World.open(saved, embeddings=model) as world:
        assert found(world, "vic sank", limit=1, as_of=3) == ["boat"]
    assert len(model.texts) == 5


def test_a_file_never_mixes_two_models(saved, omnia):
    search = "search", saved, "owes", "--holder", "una", "--mode", "meaning"
    assert "first" in omnia(*search, "--embeddings", "mock").output
    assert "first" in omnia(*search).output
    with World.open(saved, embeddings=Watched(saved, "other")) as world:
        with pytest.raises(OmniaError, match="made by mock, and cannot be mixed with those of other"):
            found(world, "owes")
        assert found(world, "owes", "words") == ["first"]
        assert world.doctor(rebuild=True).stale == []
        assert found(world, "owes") == ["first"]
    assert omnia(*search).exit_code == 2


def test_it_does_not_wait_for_a_writer(saved):
    with World.open(saved, embeddings="mock") as world, closing(sqlite3.connect(saved)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert found(world, "owes") == ["first"]
        assert writer.execute("SELECT count(*) FROM vector").fetchone() == (0,)


@pytest.mark.parametrize("vectors", [[], [[float("nan")]], [["a"]], None])
def test_an_embedder_that_misbehaves_is_an_error(saved, vectors):
    model = Watched(saved)
    model.embed = lambda texts, query=False: vectors
    with World.open(saved, embeddings=model) as world:
        assert (
            world.call({"op": "search", "text": "a", "tick": 0, "mode": "both", "holder": "una"})["error"]["code"]
            == "model"
        )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sampled
def test_an_index_kept_up_as_it_goes_ranks_as_a_new_one_does(seed, tmp_path):
    teller, her = MindTeller(seed), AGENTS[seed]
    with World.create(tmp_path / "w.omnia") as world:
        kept = Meanings(world._session, "mock")
        for write in branching_story(teller, 50):
            world.call(write)
            asked = her, teller.tick, "a guard rang the bell in the hall", 99
            new = Meanings(world._session, "mock").nearest(*asked, sights=bool(seed))
            assert list(kept.nearest(*asked, sights=bool(seed)).items()) == list(new.items())
        assert new
