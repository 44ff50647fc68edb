"""An export builds back to the same answers."""

import json
import re
from itertools import product
from pathlib import Path

import pytest
import rdflib

from omnia import World, bundled
from tests.conftest import seeds
from tests.knowledge.test_random_worlds import branching_story
from tests.support.contract import failures, steps_of
from tests.support.paths import ROOT
from tests.support.stories import AGENTS, THINGS, Teller

RULES_OF_MIND = """
    o:concludes(A, ( Who :likes :key )) :- o:is_a(Who, :Guest), o:is_a(A, o:Agent), not o:knows(A, ( Who :born-in _ )).
    o:concludes(A, ( Thing :is-cursed )) :- o:heard(A, _, ( _ :likes Thing )).
    o:concludes(A, ( o:at 2 ( A :is-deaf ) )) :- o:knows(A, ( o:at 2 ( A o:located-in _ ) )).
    o:doubts(A, Who, Claim) :- o:heard(A, Who, Claim), o:heard(A, Who, Other), o:refutes(A, Other).
    o:doubts(A, Who, Claim) :- o:lied(A, Claim), o:heard(A, Who, Claim).
"""


class ReasoningTeller(Teller):
    """Adds rules of mind, dates, lies, onlookers, advances, and records that rest on conclusions."""

    def opening(self):
        stage, *rest = super().opening()
        guest = {"subject": "cy", "property": str(rdflib.RDF.type), "name": "Guest"}
        class_ = {"subject": "Guest", "property": str(rdflib.RDFS.subClassOf), "name": "Person"}
        person = {"subject": "Person", "property": str(rdflib.RDF.type), "name": str(rdflib.RDFS.Class)}
        return [stage | {"rules": RULES_OF_MIND, "annotations": [guest, class_, person]}, *rest]

    def spoken(self):
        whereabouts = ["at", self.random.randint(0, self.tick), [self.pick(AGENTS), "located-in", "hall"]]
        return self.pick([whereabouts, [self.pick(AGENTS), "likes", self.pick(THINGS)], self.claim()])

    def event(self):
        event, (one, other) = super().event(), self.random.sample(AGENTS, 2)
        if "at" in event:
            event |= self.maybe(0.7, lies=[self.spoken(), self.spoken()]) | self.maybe(0.3, covert=True)
            event |= self.maybe(0.5, noticed_by=[one]) | self.maybe(0.3, unnoticed_by=[other])
        return event

    def tell(self, world):
        drawn = world.query(goal="o:concludes(A, _C), triple(R, o:concluded-by, A), triple(R, o:claim, _C)").rows
        own, now = self.pick(drawn), {"tick": self.tick}
        feeling = {"kind": "feeling", "holder": own["A"], "about": own["R"], "moment": "alarm"}
        passed_on = {"op": "transmit", **now, "from": own["A"], "to": self.pick(AGENTS), "source": own["R"]}
        write = self.pick([None] * 5 + [passed_on, {"op": "commit", **now, "records": [feeling]}, "advance"])
        if write == "advance":
            self.tick += 1
            write = {"op": "advance", "tick": self.tick}
        world.call(write or self.write())

    def thoughts(self, tick):
        goals = "o:concludes(A, C)", "o:doubts(A, B, C)", "o:trusts(A, B)", "o:lied(A, C)", "may_know(A, R)"
        return [
            *({"op": "query", "goal": goal, "tick": tick} for goal in goals),
            *({"op": "holdings", "holder": agent, "tick": tick} for agent in AGENTS),
        ]


def rebuilt(world, folder):
    world.export(folder / "out.ttl")
    world.export(folder / "out.jsonl")
    yield World.open(folder / "out.ttl")
    replayed = World.create(folder / "replayed.omnia")
    assert all(replayed.call(json.loads(line))["ok"] for line in (folder / "out.jsonl").read_text("utf-8").splitlines())
    yield replayed


def said(world):
    """Every triple but the numbering of writes and the lines of files."""
    rows = world.query(goal="triple(S, P, O), P != o:order, P != o:provenance, P != o:part").rows
    rows = [
        row
        for row in rows
        if not row["S"].startswith(("notice:", "part:", "rules:", "transition:")) and row["O"] != "World"
    ]
    return sorted(repr(row).replace("https://example.org/w#", "urn:omnia-world:") for row in rows)


@pytest.mark.parametrize("seed", seeds(range(300, 305), quick=2))
@pytest.mark.sampled
def test_after_play_with_undos_backdating_and_late_declarations(seed, tmp_path):
    teller = Teller(seed)
    late = {
        "op": "declare",
        "entities": [{"id": "late", "kind": "agent"}],
        "portals": [{"id": "hole", "from": "hall", "to": "yard", "sound": 9.5, "sight": 9}],
        "rules": "entitled(:ada, F) :- fact(F, _, :born-in, _).",
    }
    with World.create(tmp_path / "w.omnia") as world:
        for write in branching_story(teller, 25):
            world.call(write)
        world.call({"op": "batch", "requests": [teller.commit() | {"backdated": True}, late]})
        for _ in range(20):
            world.call(teller.write())
        reads = [read for tick in (teller.tick // 3, teller.tick) for read in teller.reads(tick)]
        reads += [{"op": "context", "holder": agent, "tick": teller.tick} for agent in AGENTS]
        for copy in rebuilt(world, tmp_path):
            with copy:
                assert [copy.call(read) for read in reads] == [world.call(read) for read in reads]
                assert said(copy) == said(world)


@pytest.mark.parametrize("seed", seeds(range(400, 404), quick=0))
def test_minds_reason_again_as_they_did(seed, tmp_path):
    teller = ReasoningTeller(seed)
    with World.create(tmp_path / "w.omnia") as world:
        for write in teller.opening():
            assert world.call(write)["ok"]
        for n in range(24):
            teller.tell(world)
            if n == 12:
                world.undo(version=world.call(teller.commit() | {"backdated": True, "tick": 0}).get("version", 9) - 2)
                world.declare(rules="o:trusts(A, :ben) :- o:heard(A, :ben, _).")
        reads = [read for tick in range(teller.tick + 2) for read in teller.thoughts(tick)]
        answers = [world.call(read) for read in reads]
        assert world.query(goal="triple(_, o:source, _C), triple(_C, o:concluded-by, A)").rows
        assert not world.doctor().stale
        for copy in rebuilt(world, tmp_path):
            with copy:
                assert [copy.call(read) for read in reads] == answers
        assert not re.search("o:concluded-by|o:Doubt\\b|o:Trust|o:Reasoning", (tmp_path / "out.ttl").read_text("utf-8"))
        assert world.doctor(rebuild=True).rebuilt
        assert [world.call(read) for read in reads] == answers


@pytest.mark.parametrize("name", bundled.scenarios())
@pytest.mark.thorough
def test_a_bundled_world_keeps_its_classes_and_expectations(name, tmp_path):
    with World.open(name) as world:
        for n, copy in enumerate(rebuilt(world, tmp_path)):
            with copy:
                assert copy.context(tick=99) == world.context(tick=99)
                for goal in (
                    "triple(S, rdf:type, C), C != o:Notice, C != o:World, C != o:Transition",
                    "triple(X, o:never, C)",
                    "o:lied(A, C)",
                    "witnessed(A, E)",
                    "triple(X, o:attitude, A)",
                ):
                    assert copy.query(goal=goal) == world.query(goal=goal)
                for tick, goal in product(range(24), ("o:concludes(A, C)", "o:doubts(A, B, C)", "o:trusts(A, B)")):
                    assert copy.query(goal=goal, tick=tick) == world.query(goal=goal, tick=tick)
                copy.export(tmp_path / f"again{n}.ttl")
    assert (tmp_path / "again0.ttl").read_bytes() == (tmp_path / "out.ttl").read_bytes()


def test_numbers_texts_and_odd_ids_are_exact(world, tmp_path):
    values = [
        0.1,
        1 / 3,
        1234567891.5,
        1e-300,
        1.5e300,
        2**63 - 1,
        -(2**63),
        True,
        "1",
        'a "b" \\',
        '"""\n\r\\"',
        '\x00\x85\u2028🙂\n"',
    ]
    ids = ["two words", "a/b#c", "100%", "npc:guard", "http://elsewhere.org/x", "佐藤", "-1.", "<>", "x'); DROP"]
    world.declare(entities=[{"id": id_, "kind": "thing"} for id_ in ids])
    facts = [{"kind": "fact", "claim": [id_, "owes", value], "allow": ["una"]} for id_ in ids[:2] for value in values]
    facts += [{"kind": "fact", "claim": [id_, "located-in", "una"], "provenance": {"turn": [1, None]}} for id_ in ids]
    world.commit(
        tick=1,
        records=[*facts, {"kind": "fact", "claim": ["not", [ids[0], "owes", True]], "keywords": ["{:una}", "b"]}],
    )
    for copy in rebuilt(world, tmp_path):
        with copy:
            assert said(copy) == said(world)
            assert copy.query(goal="canon(S, P, O)") == world.query(goal="canon(S, P, O)")
            assert len(copy.query(goal='triple(F, o:provenance, "{\\"turn\\": [1, null]}")').rows) == len(ids)


def test_an_export_can_be_added_to_and_overwrites_nothing(omnia):
    assert omnia("export", "harrow-house", "-o", "h.ttl").exit_code == 0
    more = ':hob :trade "baker" . :tip a o:Holding ; o:tick 3 ; o:holder :hob ; o:text "Odd." . '
    more += ':more a o:Fact ; o:tick 3 ; o:text "x" .'
    Path("h.ttl").write_text(Path("h.ttl").read_text("utf-8") + more, "utf-8")
    assert [omnia("export", "harrow-house", "-o", name).exit_code for name in ("h.ttl", "h.txt")] == [2, 2]
    text = omnia("context", "h.ttl", "--holder", "hob", "--tick", 3).stdout
    assert "Hob is a baker." in text
    assert "Odd." in text


@pytest.mark.parametrize(
    "declared",
    [
        *(
            {"annotations": [{"subject": "una", "property": each, "value": 1}]}
            for each in ("owes", "located-in", "odd")
        ),
        {"predicates": [{"id": "http://www.w3.org/2000/01/rdf-schema#label", "takes": "value"}]},
        {"entities": [{"id": "urn:omnia-world:x", "kind": "thing"}]},
    ],
)
def test_what_turtle_would_read_otherwise_is_refused(world, declared):
    assert world.call({"op": "declare", **declared})["error"]["code"] == "invalid"


def test_a_claim_stays_lost_on_its_hearer(tmp_path):
    steps = steps_of(ROOT / "tests" / "cases" / "lost-on.jsonl")
    with World.create(tmp_path / "w.omnia") as world:
        assert not list(failures(world, steps))
        for again in rebuilt(world, tmp_path):
            with again:
                assert not list(failures(again, [each for each in steps if each["op"] in ("check", "who_holds")]))
