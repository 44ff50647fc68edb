"""`why` proves a thought down to its rule and her records, and names the clue that she lacks."""

import re

import pytest

from omnia import World
from omnia.author.why.clues import Clues
from tests.author.test_why import fact, lines, shows, steps
from tests.support.contract import ENGINES

SOURCE = '''\
@prefix o: <urn:omnia:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix : <https://example.org/ring#> .
: a o:World .
:ann a o:Agent ; rdfs:label "Ann" .
:bo a o:Agent ; rdfs:label "Bo" .
:is-broke a o:Predicate ; o:takes o:Nothing .
:is-thief a o:Predicate ; o:takes o:Nothing .
:debts a o:Holding ; o:holder :ann ; o:claim ( :bo :is-broke ) .
: o:rules """
o:concludes(A, ( Who :is-thief )) :- o:holds(A, ( Who :is-broke )).
""" .
'''
RULES = """\
o:concludes(A, ( :ring :stolen-by Who )) :- needy(A, Who), o:holds(A, ( o:at 2 ( Who o:located-in :study ) )), Who != A.
needy(A, Who) :- o:holds(A, ( Who :is-broke )), not o:holds(A, ( Who :is-kind )).
o:doubts(A, Who, Claim) :- o:heard(A, Who, Claim), o:heard(A, Who, Other), o:refutes(A, Other).
o:trusts(A, Who) :- o:knows(A, ( Who :is-kind )).
"""
THEFT, RICH = ["ring", "stolen-by", "bo"], ["dee", "is-rich"]
THERE, ALIBI = (["at", 2, ["bo", "located-in", place]] for place in ("study", "hall"))
CONCLUDED = "+ Ann concluded “ring stolen by Bo” at tick 4."
LACKING = "- A rule would give {} that conclusion, but a condition fails."


def hold(world, tick, id_, holder, claim, **fields):
    record = {"kind": "holding", "id": id_, "holder": holder, "claim": claim}
    world.commit(tick=tick, records=[record], **fields)


def lie(world, tick, id_, teller, hearer, claim):
    telling = {"op": "transmit", "tick": tick, "id": id_, "from": teller, "to": hearer, "claim": claim}
    assert world.call({**telling, "intent": "deceptive"})["ok"]


@pytest.fixture
def manor(tmp_path):
    """Ann and Bo are in the study until tick 3, and the others in the hall. At tick 4 Ann learns that Bo is broke."""
    with World.create(tmp_path / "manor.omnia") as world:
        cast = [{"id": each, "kind": "agent", "label": each.title()} for each in ("ann", "bo", "cy", "dee")]
        world.declare(
            entities=[*cast, {"id": "ring", "kind": "thing"}, *({"id": p, "kind": "place"} for p in ("hall", "study"))],
            predicates=[
                {"id": "stolen-by", "takes": "entity", "cardinality": "one"},
                *({"id": each, "takes": "nothing"} for each in ("is-broke", "is-kind", "is-rich")),
            ],
            rules=RULES,
        )
        places = {"ann": "study", "bo": "study", "cy": "hall", "dee": "hall"}
        world.commit(tick=0, records=[fact(f"{who}-in", [who, "located-in", at]) for who, at in places.items()])
        world.commit(tick=3, records=[fact(f"{who}-out", [who, "located-in", "hall"]) for who in ("ann", "bo")])
        hold(world, 4, "debts", "ann", ["bo", "is-broke"])
        yield world


def test_a_conclusion_cites_its_rule_and_her_records_by_line(tmp_path):
    (tmp_path / "ring.ttl").write_text(SOURCE)
    with World.open(tmp_path / "ring.ttl") as world:
        (drawn,) = world.why(holder="ann", claim=["bo", "is-thief"]).proof.children
    (premise,) = drawn.children
    assert (drawn.text, premise.text) == ("Ann concluded “Bo is thief” at tick 0.", "Ann holds “Bo is broke”.")
    assert (drawn.rule[-11:], premise.source[-10:]) == ("ring.ttl:11", "ring.ttl:9")


def test_a_conclusion_goes_down_through_a_helper_and_a_date(manor):
    proof = (
        CONCLUDED,
        "+ needy(:ann, :bo)",
        "+ It is written for Ann in the holding debts, from tick 4.",
        "+ Ann does not hold “Bo is kind”.",
        "+ Ann had it in view as tick 2 ended, and so knows it of that tick.",
        "+ Bo is not Ann.",
    )
    shows(manor, *proof, holder="ann", claim=THEFT)
    record = manor.trace(holder="ann", claim=THEFT).paths[0][0].record
    shows(manor, *proof, holder="ann", record=record)
    shows(manor, *proof, record=record)
    shows(manor, "- Its holder is Ann.", holder="cy", record=record)


def test_the_clue_that_she_lacks_and_why_she_lacks_it(manor):
    nothing = ("- nothing gives needy(:cy, :bo)", "- Holdings and tellings so far give it to Ann, and not to Cy.")
    shows(manor, LACKING.format("Cy"), *nothing, holder="cy", claim=THEFT)
    hold(manor, 5, "gossip", "cy", ["bo", "is-broke"])
    shows(
        manor,
        "+ needy(:cy, :bo)",
        "- Cy does not hold “At tick 2, Bo was in study”.",
        "- Canon had it at tick 2, but Cy did not have it in view as that tick ended.",
        "- It is public, but Cy could not see Bo.",
        holder="cy",
        claim=THEFT,
    )
    assert LACKING.format("Cy") not in lines(manor, holder="cy", claim=RICH)


def test_a_conclusion_that_was_withdrawn(manor):
    hold(manor, 5, "alms", "ann", ["bo", "is-kind"])
    shows(
        manor,
        "- Ann withdrew that conclusion at tick 5, when it no longer followed.",
        CONCLUDED,
        LACKING.format("Ann"),
        "- Ann holds “Bo is kind”, and the rule asks otherwise.",
        holder="ann",
        claim=THEFT,
    )


@pytest.mark.thorough
def test_two_that_clash_and_one_that_is_outranked(manor):
    lie(manor, 5, "smear", "dee", "ann", ["ring", "stolen-by", "cy"])
    shows(
        manor,
        "+ Ann is sure of “ring stolen by Bo”, which clashes with “ring stolen by Cy”.",
        holder="ann",
        record="smear",
    )
    hold(manor, 5, "hunch", "ann", ["ring", "stolen-by", "dee"])
    firmer = "- Ann has it, but “ring stolen by Dee” displaces it, being known or remembered, which is firmer."
    shows(manor, firmer, "+ needy(:ann, :bo)", holder="ann", claim=THEFT)
    manor.undo(version=manor.version - 1)
    hold(manor, 6, "more-debts", "ann", ["cy", "is-broke"])
    hold(manor, 6, "glimpse", "ann", ["at", 2, ["cy", "located-in", "hall"]])
    hold(manor, 7, "second-look", "ann", ["at", 2, ["cy", "located-in", "study"]])
    clash = "- The conclusion “ring stolen by Bo” clashes with the conclusion “ring stolen by Cy”, so Ann doubts both."
    shows(manor, clash, "+ Ann concluded “ring stolen by Cy” at tick 7.", holder="ann", claim=THEFT)


def test_a_word_outranked_by_a_conclusion(manor):
    held = {"kind": "holding", "holder": "ann", "claim": ["ring", "stolen-by", "cy"], "attitude": "believes"}
    manor.commit(tick=5, records=[held])
    line = "- Ann has it, but “ring stolen by Bo” displaces it, being concluded, which is firmer than anyone's word."
    shows(manor, line, holder="ann", claim=held["claim"])


def test_a_doubt_and_a_trust(manor):
    lie(manor, 5, "boast", "bo", "ann", RICH)
    manor.commit(tick=6, event={"id": "alibi", "at": "hall", "actor": "bo", "lies": [ALIBI]})
    shows(
        manor,
        "+ Ann came to doubt the word of Bo on “Dee is rich” at tick 6.",
        "+ Ann heard “At tick 2, Bo was in hall” from Bo.",
        "+ Ann is sure of “At tick 2, Bo was in study”, which clashes with “At tick 2, Bo was in hall”.",
        holder="ann",
        claim=RICH,
    )
    hold(manor, 7, "alms", "cy", ["bo", "is-kind"])
    lie(manor, 8, "denial", "ann", "cy", THERE)
    trusted = "being a trusted word, which outranks others whichever came later."
    for claim in (ALIBI, THERE):
        said = lines(manor, holder="cy", claim=claim)
        assert any(each.endswith(trusted) for each in said)
        assert {"+ Cy came to trust Bo at tick 7, and again at tick 8.", "+ Cy knows “Bo is kind”."} <= set(said)


def test_canon_and_an_event_at_a_date(manor):
    shows(manor, "+ At tick 2, canon holds “Bo is in study”.", claim=THERE)
    shows(manor, "- Tick 2 has not come.", claim=THERE, tick=1)
    seen = ["ring", "located-in", "bo"]
    manor.commit(tick=5, event={"id": "lift", "at": "hall", "actor": "bo", "shows": [seen], "unnoticed_by": ["cy"]})
    shows(manor, "+ Ann saw it happen at tick 5, and so knows it of that tick.", holder="ann", claim=["at", 5, seen])
    shows(manor, "- It names Cy among those who do not notice it.", holder="cy", claim=["at", 5, seen])
    manor.call({"op": "transmit", "tick": 6, "from": "ann", "to": "cy", "source": "bo-in", "claim": THERE})
    shows(manor, "+ Ann knew “At tick 2, Bo was in study” from having seen it then.", holder="cy", claim=THERE)


def test_a_covert_deed(manor):
    manor.commit(
        tick=5,
        event={"id": "lift", "at": "study", "actor": "bo", "shows": [RICH], "covert": True, "noticed_by": ["cy"]},
    )
    shows(manor, "+ It names Cy among those who notice it, wherever they are.", holder="cy", claim=RICH)
    shows(manor, "- It was covert, and does not name Dee among those who notice it.", holder="dee", record="lift")
    manor.commit(tick=6, event={"id": "nod", "at": "hall", "actor": "bo", "shows": [THEFT], "covert": True})
    line = "- It was covert, so only its actor seemed to perceive it."
    shows(manor, line, holder="bo", claim=["cy", "believes", THEFT])
    assert "(covert)" in manor.map(event="nod").svg


def test_after_a_backdated_write(manor):
    hold(manor, 9, "later", "ann", RICH)
    hold(manor, 4, "alms", "ann", ["bo", "is-kind"], backdated=True)
    shows(manor, CONCLUDED, "+ Ann does not hold “Bo is kind”.", holder="ann", claim=THEFT, tick=5)
    manor.undo(version=manor.version - 1)
    hold(manor, 3, "earlier", "ann", ["bo", "is-broke"], backdated=True)
    line = "- A rule gives it, but from something backdated, written after Ann had reasoned at tick 3."
    shows(manor, line, holder="ann", claim=THEFT, tick=3)


def test_a_rule_that_gives_what_she_has_not_drawn(manor):
    manor.declare(
        rules="o:concludes(A, ( A :is-rich )) :- o:is_a(A, o:Agent), not o:holds(A, ( A :is-rich ))."
        "o:concludes(A, ( :cy :is-kind )) :- o:knows(A, ( o:at 7 ( :cy o:located-in :hall ) ))."
    )
    line = "- A rule gives it, but only in some rounds: the reasoning of Dee does not settle on it."
    shows(manor, line, holder="dee", claim=RICH)
    line = "- A rule gives it, but nothing has made Dee reason since tick 4, as an advance would."
    shows(manor, line, holder="dee", claim=["cy", "is-kind"], tick=8)


@pytest.mark.thorough
def test_a_long_chain_of_conclusions_is_cut_short(manor):
    manor.declare(
        predicates=[{"id": "counts", "takes": "value"}],
        rules="o:concludes(A, ( A :counts M )) :- o:holds(A, ( A :counts N )), N < 45, M = N + 1.",
    )
    hold(manor, 5, "zero", "cy", ["cy", "counts", 0])
    assert manor.why(holder="cy", claim=["cy", "counts", 45]).cut_short


GOALS = {
    "o:concludes(:ann, C)": "+ o:concludes(:ann, ( :ring :stolen-by :bo ))",
    "o:concludes(:cy, ( :ring :stolen-by :bo ))": "- Cy does not hold “Bo is broke”.",
    "o:doubts(:ann, :bo, ( :dee :is-rich ))": "- Nothing that Ann knows or has concluded clashes with “Dee is rich”.",
    "o:trusts(:ann, :bo)": "- Ann does not know “Bo is kind”.",
    "o:knows(:ann, ( :dee :is-rich ))": "- Ann holds “Dee is rich”, but no record gives it as known or remembered.",
    "o:heard(:cy, :bo, ( :dee :is-rich ))": "- The telling boast gives it to Ann.",
    "o:holds(:cy, ( Who :is-broke ))": "- nothing gives o:holds(:cy, ( Who :is-broke ))",
    "o:lied(A, C), not o:is_true(C)": "+ not o:is_true(( :dee :is-rich ))",
    "o:is_true(( o:at 2 ( :bo o:located-in Room ) ))": "+ At tick 2, canon holds “Bo is in study”.",
    "o:happened(:boast), triple(:boast, o:claim, ( Who :is-rich ))": "+ triple(:boast, o:claim, ( :dee :is-rich ))",
    "tale(( :dee :is-rich ))": "+ Bo said “Dee is rich”.",
    "N = count : { o:holds(:ann, ( _ :is-broke )) }": "+ 1 = count : { o:holds(:ann, ( _ :is-broke )) }",
}


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.sampled
def test_a_goal_reads_as_it_was_written(manor, goal):
    lie(manor, 5, "boast", "bo", "ann", RICH)
    question = {"goal": goal, "rules": "tale(( Who :is-rich )) :- o:said(_, ( Who :is-rich ))."}
    shows(manor, GOALS[goal], **question)
    assert not re.search(r"condition \d|\bown |_parts|claim:|thinking|#", " ".join(lines(manor, **question)))


def test_a_story_does_not_use_up_the_time_of_its_goal(manor, monkeypatch):
    clock, tell = [0.0], Clues.in_a_goal

    def slowly(*args):
        clock[0] += 60
        return tell(*args)

    monkeypatch.setattr("omnia.deadline.time.monotonic", lambda: clock[0])
    monkeypatch.setattr(Clues, "in_a_goal", slowly)
    shows(manor, CONCLUDED, goal="o:concludes(:ann, _)")


@pytest.mark.thorough
def test_both_engines_give_the_same_proof(manor, tmp_path):
    lie(manor, 5, "alibi", "bo", "ann", ALIBI)
    proofs = []
    for engine in ENGINES:
        with World.open(tmp_path / "manor.omnia", engine=engine) as world:
            asked = (("ann", THEFT), ("cy", THEFT), ("ann", ALIBI))
            proofs.append([world.why(holder=holder, claim=claim).proof for holder, claim in asked])
    assert proofs[0] == proofs[1]
    assert all(len(list(steps(proof))) > 4 for proof in proofs[0])
