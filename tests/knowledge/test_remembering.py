"""What is remembered or put off for speed changes no answer."""

import random
from contextlib import nullcontext

import pytest

from omnia import Game, OmniaError, World
from omnia.datalog.engine import Engine
from omnia.formats.source import load
from omnia.graph.store import Store
from omnia.knowledge.core import records
from omnia.knowledge.core.session import Session
from omnia.knowledge.write import derive
from omnia.world import session_of
from tests.benchmarks import play, worlds
from tests.conftest import CAST, holding, seeds


@pytest.fixture
def world(tmp_path):
    with World.create(tmp_path / "w.omnia") as made:
        made.declare(**CAST)
        yield made


def admitted(world, holder="una", tick=5, **more):
    return [each.text for each in world.admit(holder=holder, tick=tick, candidates=[{"record": "h"}], **more).admitted]


def test_within_a_turn_each_reader_tick_screen_and_version_has_its_own_answer(world):
    world.commit(tick=1, records=[holding("h", text="{:vic} pays.", classification="spoiler")])
    before = world.version
    with session_of(world).in_a_turn():
        assert admitted(world) == ["vic pays."]
        assert admitted(world, "vic") == admitted(world, tick=0) == admitted(world, exclude=["spoiler"]) == []
        assert admitted(world, as_of=before - 1) == []
        world.commit(tick=2, records=[{"kind": "holding", "holder": "una", "claim": ["vic", "is-called", "Vee"]}])
        assert admitted(world) == ["Vee pays."]
        world.transition(tick=3, record="h", to="forgotten")
        assert admitted(world) == []
        assert admitted(world, as_of=before) == ["vic pays."]


def test_within_a_turn_another_programs_write_counts(world, tmp_path):
    world.commit(tick=1, records=[holding("h", text="Paid.")])
    with session_of(world).in_a_turn(), World.open(tmp_path / "w.omnia") as other:
        assert admitted(world) == ["Paid."]
        other.transition(tick=2, record="h", to="suppressed")
        assert admitted(world) == []


def test_within_a_turn_two_values_that_the_world_lacks_are_not_taken_for_one(world):
    with session_of(world).in_a_turn():
        rows = [world.query(goal=f'X = "{each}"').rows for each in ("one", "two", "one")]
    assert rows == [[{"X": "one"}], [{"X": "two"}], [{"X": "one"}]]


def test_an_id_that_is_used_again_after_an_undo_reads_as_the_new_record(world):
    before = world.version
    world.commit(tick=1, records=[holding("h", text="The secret.")])
    assert admitted(world) == ["The secret."]
    world.undo(version=before)
    world.commit(tick=1, records=[holding("h", text="Nothing much.")])
    assert admitted(world) == ["Nothing much."]
    assert admitted(world, as_of=before + 1) == ["The secret."]


def test_a_turn_asks_the_rules_nothing_twice(monkeypatch):
    asked, solve = [], Engine.solve

    def noted(self, program, wanted, given, settings, *more):
        if not self.database.is_writing:
            asked.append(repr((wanted, sorted(each for each in given.items() if each[1]), settings)))
        return solve(self, program, wanted, given, settings, *more)

    with Game.start("harrow-house", seed=1) as game:
        for _ in range(3):
            play.play_on(game)
        monkeypatch.setattr(Engine, "solve", noted)
        game.play()
    assert len(asked) == len(set(asked)) > 10


@pytest.mark.sampled
@pytest.mark.parametrize(("name", "turns"), [("harrow-house", 10), ("glass-key", 30), ("othello", 30)])
def test_a_game_has_the_same_prompts_with_nothing_remembered(monkeypatch, name, turns):
    def prompts():
        with Game.start(name, seed=2) as game:
            while game.turn < turns and not game.ending:
                play.play_on(game)
            return [call.prompt for call in game.calls()]

    usual = prompts()
    monkeypatch.setattr(Session, "in_a_turn", lambda _: nullcontext())
    monkeypatch.setattr(Store, "every_row_counts", False)
    monkeypatch.setattr(records, "MOST_REMEMBERED", 0)
    assert prompts() == usual != []


@pytest.mark.parametrize("seed", seeds(range(4), 1))
def test_steps_that_share_a_transaction_leave_what_they_would_one_by_one(tmp_path, monkeypatch, seed):
    """With steps that are refused part-way, and a scene that is."""
    monkeypatch.setenv("OMNIA_CACHE", "off")
    monkeypatch.setattr(load, "_PARTS_IN_A_RUN", 7)
    one, other = random.Random(seed).sample(range(1, 8), 2)
    (path := tmp_path / "w.ttl").write_text(
        f"""{worlds.story(24)}
        :secret a o:Fact ; o:text "The will is forged." ; o:allow :a0 .
        :told a o:Telling ; o:tick {one} ; o:from :a1 ; o:to :a2 ; o:source :secret .
        :scene a o:Scene ; o:id "leak" ; o:when "now(_)" ; o:since {other} ; o:requests '''[
            {{"op": "commit", "records": [{{"kind": "holding", "holder": "a2", "text": "A zeppelin."}}]}},
            {{"op": "transmit", "from": "a1", "to": "a2", "source": "secret"}}
        ]'''^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#JSON> ."""
    )
    assert {"teller-lacks-claim", "refused-scene"} <= {each.code for each in World.validate(path).findings}
    with World.open(path, skip_errors=True) as world:
        found = world.doctor()
        assert (found.damage, found.stale) == ([], [])
        assert [len(world.search(text=word, tick=9).items) for word in ("forged", "zeppelin")] == [1, 0]


def test_where_writes_are_not_forgiven_one_that_fails_loses_them_all(world):
    before = world.version
    with pytest.raises(OmniaError, match="could not be written"), derive.as_one(session_of(world), forgiving=False):
        world.commit(tick=1, records=[holding("h")])
        with pytest.raises(OmniaError, match="already"):
            world.commit(tick=1, records=[holding("h")])
    assert (world.version, admitted(world)) == (before, [])
    world.commit(tick=1, records=[holding("h", text="Paid.")])
    assert [each.id for each in world.search(holder="una", text="paid", tick=1).items] == ["h"]
