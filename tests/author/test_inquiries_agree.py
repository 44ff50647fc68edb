"""Every inquiry gives the verdicts of `check`, with guises, inverses and summaries in play."""

import json

import pytest

from omnia import World
from tests.conftest import seeds
from tests.support.stories import AGENTS, MindTeller

FIGURES = [*AGENTS[:3], "fox"]
WED = {"id": "wed", "takes": "entity", "cardinality": "one", "inverse": "wed"}


class Masquer(MindTeller):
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


@pytest.mark.parametrize("seed", seeds([19, 21, *range(10)], 2))
def test_inquiries_agree_with_check(tmp_path, seed):
    teller = Masquer(seed)
    with World.create(tmp_path / "w.omnia") as world:
        for write in teller.story(70):
            world.call(write)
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
