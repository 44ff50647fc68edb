"""A dossier tells nothing of what a guard keeps, by way of a date or a conclusion."""

from omnia import World
from omnia.knowledge.read.reader import Reader
from omnia.memory.dossier import dossier
from omnia.world import session_of

THERE, ALIBI = (["at", 2, ["bo", "located-in", place]] for place in ("study", "hall"))


def test_what_she_keeps_of_a_tick_stays_out(tmp_path):
    with World.create(tmp_path / "w.omnia") as world:
        world.declare(
            entities=[
                *({"id": each, "kind": "agent"} for each in ("ann", "bo")),
                *({"id": each, "kind": "place"} for each in ("hall", "study")),
            ],
            predicates=[{"id": "is-thief", "takes": "nothing"}],
            guards=[{"id": "loyalty", "holder": "ann", "keeps": [THERE]}],
            rules="o:concludes(A, ( :bo :is-thief )) :- o:knows(A, ( o:at 2 ( :bo o:located-in :study ) )).",
        )
        # He stays in her view, so the Fact by which she knows it is not screened.
        world.commit(
            tick=0, records=[{"kind": "fact", "claim": [each, "located-in", "study"]} for each in ("ann", "bo")]
        )
        for claim in (ALIBI, THERE):
            world.call({"op": "transmit", "tick": 4, "from": "bo", "to": "ann", "intent": "deceptive", "claim": claim})
        with (session := session_of(world)).reading():
            frank, guarded = (dossier(Reader(session, "ann", 4, listeners), "bo") for listeners in (None, ["bo"]))
    now = ["bo", "located-in", "study"]
    assert sorted((each.claim for each in frank.beliefs), key=str) == [THERE, ["bo", "is-thief"], now]
    assert [each.claim for each in frank.clashes] == [ALIBI]
    assert ([each.claim for each in guarded.beliefs], guarded.clashes) == ([now], [])
