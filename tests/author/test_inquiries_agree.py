"""Every inquiry gives the verdicts of `check`, with guises, inverses, summaries and rules of mind in play."""

import json
import re

import pytest

from omnia import World
from omnia.server.studio.grid import Grid
from omnia.world import session_of
from tests.author.test_why import lines
from tests.conftest import seeds
from tests.support.stories import AGENTS, MindTeller

FIGURES = [*AGENTS[:3], "fox"]
WED = {"id": "wed", "takes": "entity", "cardinality": "one", "inverse": "wed"}
RULES_OF_MIND = """
o:concludes(A, ( :key :is-cursed )) :- o:holds(A, ( _ :born-in "Ely" )), not o:holds(A, ( A :likes :key )).
o:concludes(A, ( Who :born-in "Rye" )) :- o:holds(A, ( Who :likes :key )).
o:concludes(A, ( Who :born-in "Ely" )) :- o:holds(A, ( :key :is-cursed )), o:heard(A, Who, _), o:is_a(Who, o:Agent).
o:concludes(A, ( :fox o:is-really Who )) :- o:knows(A, ( o:at 2 ( Who o:located-in :study ) )), o:is_a(Who, o:Agent).
o:concludes(A, ( o:at T ( o:not ( Who o:located-in Room ) ) )) :-
    o:heard(A, _, ( o:at T ( Who o:located-in Room ) )), not o:knows(A, ( o:at T ( Who o:located-in Room ) )),
    o:holds(A, ( :key :is-cursed )).
o:doubts(A, Who, Claim) :- o:heard(A, Who, Claim), o:heard(A, Who, Other), o:refutes(A, Other).
o:doubts(A, Who, Claim) :- o:lied(A, Claim), o:heard(A, Who, Claim).
o:trusts(A, Who) :- o:holds(A, ( Who :born-in _ )).
"""


class Masquer(MindTeller):
    length = 70

    def opening(self):
        return [*super().opening(), {"op": "declare", "predicates": [WED]}]

    def plain_claim(self):
        pick = self.pick
        if self.random.random() < 0.3:
            return super().plain_claim()
        claim = pick(
            [
                ["fox", "is-really", pick(AGENTS[:2])],
                [pick(FIGURES), "born-in", pick(["Ely", "Rye"])],
                [pick(FIGURES), "wed", pick(FIGURES)],
                ["key", "located-in", pick(FIGURES)],
            ]
        )
        return ["not", claim] if self.random.random() < 0.15 else claim


class Sleuth(Masquer):
    """Adds rules of mind, dates, spoken lies, onlookers and advances, on few enough claims for the rules to fire."""

    length = 40

    def opening(self):
        return [*super().opening(), {"op": "declare", "rules": RULES_OF_MIND}]

    def plain_claim(self):
        pick, chance = self.pick, self.random.random()
        if chance < 0.3:
            return [pick(AGENTS[:2]), "born-in", pick(["Ely", "Rye"])]
        return [pick(AGENTS), "likes", "key"] if chance < 0.45 else super().plain_claim()

    def claim(self):
        if self.random.random() < 0.7:
            return super().claim()
        claim = [self.pick(FIGURES), "located-in", self.pick(["hall", "study"])]
        claim = ["at", self.random.randint(max(self.tick - 3, 0), self.tick), self.pick([claim, claim, ["not", claim]])]
        return [self.pick(AGENTS), "believes", claim] if self.random.random() < 0.1 else claim

    def event(self):
        event = super().event()
        if "at" in event:
            event |= self.maybe(0.4, lies=[self.claim()]) | self.maybe(0.1, covert=True)
            event |= self.maybe(0.2, **{self.pick(["noticed_by", "unnoticed_by"]): [self.pick(AGENTS)]})
        return event

    def write(self):
        if self.random.random() < 0.2:
            return self.transmit()
        if self.random.random() < 0.05:
            self.tick += 1
            return {"op": "advance", "tick": self.tick}
        return super().write()


STORIES = [(Masquer, 19), (Masquer, 21), *((kind, seed) for seed in range(10) for kind in (Sleuth, Masquer))]


@pytest.mark.parametrize("story", seeds(STORIES, 3), ids=lambda story: f"{story[0].__name__}-{story[1]}")
@pytest.mark.thorough
def test_inquiries_agree_with_check(tmp_path, story):
    teller = story[0](story[1])
    with World.create(tmp_path / "w.omnia") as world:
        for write in teller.story(teller.length):
            world.call(write)
        if isinstance(teller, Sleuth):
            questions = the_grid_agrees(world)
            # Proofs in so rich a world are slow to compile, so the one story of `make test` goes without.
            if story[1]:
                why_and_trace_agree(world, teller, questions)
        # A timeline spells a name once where it stands twice in a row.
        claims = list({json.dumps(each): each for each in (teller.claim() for _ in range(30))}.values())
        claims = [each for each in claims if json.dumps(each).count("believes") < 2]
        bars = world.timeline(claims=claims).bars
        for tick in range(world.last_tick() + 1):
            verdicts = {}
            for her in AGENTS:
                for claim, item in zip(claims, world.check(holder=her, tick=tick, claims=claims).items, strict=True):
                    if item.verdict not in ("unknown", "future"):
                        verdicts[her, json.dumps(claim)] = item.verdict
            drawn = [
                bar for bar in bars if bar.holder and bar.since <= tick and (bar.until is None or tick <= bar.until)
            ]
            assert {(bar.holder, json.dumps(bar.claim)): bar.verdict for bar in drawn} == verdicts, tick

        listed = {(h.agent, json.dumps(c)): h.verdict for c in claims for h in world.who_holds(claim=c).holders}
        assert listed == verdicts
        for her, other in (AGENTS[:2], AGENTS[2:]):
            current = [
                each.claim for each in world.holdings(holder=her).items if each.claim and each.status == "current"
            ]
            assert {each.verdict for each in world.check(holder=her, tick=tick, claims=current).items} <= {"holds"}
            compared = world.compare(holder=her, other=other).items
            checked = world.check(holder=her, tick=tick, claims=[each.claim for each in compared]).items
            assert [each.holder for each in compared] == [each.verdict for each in checked]
            believed = world.query(goal=f"believes(:{her}, S, :born-in, O)").rows
            assert all([row["S"], "born-in", row["O"]] in [each.claim for each in compared] for row in believed)


def the_grid_agrees(world):
    """It gives the questions that it put, by their verdicts."""
    grid = Grid(session_of(world))
    claims = [topic.claim for topic in grid.overview.topics]
    courses, verdicts = grid.courses(list(range(len(claims)))), {}
    for tick in grid.overview.ticks:
        for column, her in enumerate(grid.overview.cast, 1):
            checked = [each.verdict for each in world.check(holder=her.id, tick=tick, claims=claims).items]
            assert [[v for since, v in row[column] if since <= tick][-1] for row in courses] == checked
            for claim, verdict in zip(claims, checked, strict=True):
                verdicts.setdefault(verdict, []).append({"holder": her.id, "tick": tick, "claim": claim})
    assert {"holds", "doubts"} <= verdicts.keys()
    return verdicts


def why_and_trace_agree(world, teller, verdicts):
    for verdict, questions in verdicts.items():
        for asked in teller.random.sample(questions, min(len(questions), 2)):
            assert world.why(**asked).verdict == verdict
    drawn = world.query(goal="o:concludes(A, C)").rows
    assert drawn
    for row in drawn[:3]:
        asked = {"holder": row["A"], "claim": row["C"]}
        (path, *_) = (each for each in world.trace(**asked).paths if each[0].record.startswith("conclusion-"))
        assert len(path) > 1
        said = " ".join(lines(world, holder=row["A"], record=path[0].record))
        assert " concluded " in said
        assert not re.search("how things stood|condition [0-9]", said)
