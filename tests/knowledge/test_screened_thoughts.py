"""What is guarded, excluded or since lost leaves no trace in what she concludes, nor in the reasons for it."""

import pytest

from omnia import World
from tests.knowledge.test_screens import OPEN, STAGE, before_rui, commit, holding, telling, without_spoilers

RULES = {
    "op": "declare",
    "predicates": [{"id": id_, "takes": "nothing"} for id_ in ("limps", "is-sly")],
    "rules": """
        o:concludes(A, ( X :is-sly )) :- o:holds(A, ( X :stole _ )).
        o:concludes(A, ( X :stole :ring )) :- o:holds(A, ( o:at 0 ( X o:located-in :barn ) )).
        o:concludes(A, ( :fox o:is-really X )) :- o:holds(A, ( X :limps )).
        o:doubts(A, W, C) :- o:heard(A, W, C), o:holds(A, ( W o:located-in :well )).
    """,
}
CLUES = {
    "a clue": ["rui", "stole", "diary"],
    "a dated clue, and a chain": ["at", 0, ["rui", "located-in", "barn"]],
    "a clue that unmasks a guise": ["bo", "limps"],
    "an earlier ground for what she concludes anyway": ["pia", "stole", "ring"],
}
COVERS = [
    ({"guards": ["shame"]}, before_rui),
    pytest.param({"classification": "spoiler"}, without_spoilers, marks=pytest.mark.thorough),
]


def build(path, *writes):
    world = World.create(path)
    for write in (STAGE, RULES, *writes):
        assert world.call(write)["ok"]
    return world


def gossip(world):
    """She tells each conclusion that she has drawn since the open part of the story."""
    for row in world.query(goal="triple(R, o:concluded-by, :ines), triple(R, o:tick, 1), may_know(:ines, R)").rows:
        assert world.call(telling("ines", "pia", source=row["R"]))["ok"]


def opening():
    # With a date in every world, they all share their compiled rules.
    dated = commit(holding(claim=["at", 0, ["pia", "is-asleep"]]))
    return [{**write, "tick": 0} for write in (*OPEN, dated)]


@pytest.mark.parametrize("clue", CLUES)
@pytest.mark.parametrize(("cover", "read"), COVERS)
@pytest.mark.sampled
def test_what_follows_from_a_secret_is_kept_with_it(tmp_path, clue, cover, read):
    with (
        build(tmp_path / "never.omnia", *opening()) as never,
        build(tmp_path / "covered.omnia", *opening(), commit(holding(claim=CLUES[clue], **cover))) as covered,
    ):
        gossip(covered)
        assert "(Because " in never.context(holder="ines", tick=1).text
        assert covered.context(holder="ines", tick=1) != never.context(holder="ines", tick=1)
        assert read(covered) == read(never)


@pytest.mark.thorough
@pytest.mark.parametrize("clue", CLUES)
def test_what_followed_from_something_since_lost_is_not_in_an_earlier_prompt(tmp_path, clue):
    loss = {"op": "transition", "tick": 2, "record": "it", "to": "forgotten"}
    with (
        build(tmp_path / "never.omnia", *opening()) as never,
        build(tmp_path / "lost.omnia", *opening(), commit(holding(id="it", claim=CLUES[clue])), loss) as lost,
    ):
        asked = {"holder": "ines", "tick": 1, "still_at": 2}
        assert lost.context(**asked) == never.context(**asked)
        assert lost.search(text="sly", **asked) == never.search(text="sly", **asked)


def test_a_doubt_stands_without_its_secret_reason(tmp_path):
    reason = commit(holding(claim=["pia", "located-in", "well"], guards=["shame"]))
    word = telling("pia", "ines", intent="deceptive", claim=["rui", "limps"])
    with build(tmp_path / "w.omnia", *opening(), reason, word) as world:
        assert "on this, because pia is in well" in world.context(holder="ines", tick=1).text
        text = world.context(holder="ines", tick=1, listeners=["rui"]).text
    assert "You doubt the word of pia on this." in text
    assert "well" not in text
