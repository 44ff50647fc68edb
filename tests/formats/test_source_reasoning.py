"""Dated claims, lies, covert events and rules of mind, as a source writes them."""

import json

import pytest
import rdflib

from omnia import OmniaError, World
from omnia.formats import open_world

HEAD = """@prefix : <https://example.org/w#> . @prefix o: <urn:omnia:> .
: a o:World . :inn a o:Place . :mill a o:Place . :lane a o:Portal ; o:from :inn ; o:to :mill ; o:sound 0 ; o:sight 0 .
:ann a o:Agent ; o:located-in :mill . :cy a o:Agent ; o:located-in :mill . :bo a o:Agent ; o:located-in :inn .
:is-thief a o:Predicate ; o:takes o:Nothing . :theft a o:Event ; o:tick 3 .
"""
FIRST = HEAD.count("\n") + 1
AT_THE_MILL = """o:concludes(A, ( Who :is-thief )) :- % ( o:at :nothing ( in a comment ) )
    o:is_a(Who, o:Agent), o:knows(A, ( o:at :theft ( Who o:located-in :mill ) )), A != Who."""
RULES = f': o:rules """{AT_THE_MILL}""" .\n'
TELLS = ":word a o:Telling ; o:tick 4 ; o:from :ann ; o:to :bo ;"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def written(more):
        (tmp_path / "w.ttl").write_text(HEAD + more, "utf-8")
        return "w.ttl"

    return written


def verdicts(world, holder, tick, *claims):
    return [item.verdict for item in world.check(holder=holder, tick=tick, claims=list(claims)).items]


def rows(world, goal, tick=9):
    return sorted(tuple(row.values()) for row in world.query(goal=goal, tick=tick).rows)


@pytest.mark.parametrize("suffix", ["ttl", "jsonld"])
def test_dates_lies_and_onlookers(source, suffix, tmp_path):
    path = source("""
        :alibi a o:Event ; o:tick 4 ; o:at :mill ; o:actor :cy ; o:speech "Not I." ;
            o:covert true ; o:noticed-by :bo ;
            o:lies ( o:at :theft ( :cy o:located-in :inn ) ), ( :ann :is-thief ) ;
            o:lost-on ( :bo ( :ann :is-thief ) ) ;
            o:says ( :ann o:believes ( o:at 2 ( o:not ( :cy o:is-asleep ) ) ) ) .
        :cough a o:Event ; o:tick 5 ; o:at :mill ; o:actor :cy ; o:unnoticed-by :ann .""")
    if suffix == "jsonld":
        (path := tmp_path / "w.jsonld").write_text(rdflib.Graph().parse("w.ttl").serialize(format="json-ld"))
    alibi = ["at", 3, ["cy", "located-in", "inn"]]
    with World.open(path) as world:
        said = alibi, ["ann", "believes", ["at", 2, ["not", ["cy", "is-asleep"]]]], ["ann", "is-thief"]
        assert [each == "holds" for each in verdicts(world, "bo", 4, *said)] == [True, True, False]
        assert rows(world, "o:lied(:cy, C)") == [(["ann", "is-thief"],), (alibi,)]
        assert rows(world, "witnessed(A, :alibi)") == [("bo",), ("cy",)]
        assert rows(world, "witnessed(A, :cough)") == [("cy",)]


def test_a_build_advances_only_where_minds_reason(source):
    advances = "triple(_X, rdf:type, o:Advance), triple(_X, o:tick, T)"
    with World.open(source(RULES + ":later a o:Event ; o:tick 6 . [] a o:Advance ; o:tick 8 .")) as world:
        assert rows(world, advances) == [(3,), (6,), (8,)]
        # No write touches Ann, so she draws it only because time has passed.
        assert [verdicts(world, "ann", tick, ["cy", "is-thief"]) == ["holds"] for tick in (2, 3)] == [False, True]
    assert [each.id for each in open_world.source_at("w.ttl").later(3)] == ["later"]
    with World.open(source(":later a o:Event ; o:tick 6 .")) as world:
        assert rows(world, advances) == []
    with World.open(source(RULES + ":theft o:write 1 .")) as world:
        assert rows(world, advances) == []


def test_a_conclusion_is_told_without_its_id(source):
    with World.open(source(f"{RULES}{TELLS} o:concluded ( :cy :is-thief ) .")) as world:
        assert verdicts(world, "bo", 4, ["cy", "is-thief"]) == ["holds"]
        assert rows(world, "triple(:word, o:source, _C), triple(_C, o:concluded-by, Who)") == [("ann",)]
        twisted = {"op": "transmit", "tick": 5, "from": "ann", "to": "bo", "claim": ["ann", "is-thief"]}
        assert world.call(twisted | {"concluded": ["cy", "is-thief"]})["ok"]
        for more in ({"source": "theft"}, {"intent": "deceptive"}, {"tick": 2}):
            assert world.call(twisted | {"concluded": ["cy", "is-thief"]} | more)["error"]["code"] == "invalid"


@pytest.mark.parametrize(
    ("more", "code", "words"),
    [
        (f"{TELLS}\n o:concluded ( :cy :is-thief ) .", "teller-lacks-claim", "ann has not concluded that at tick 4"),
        *(
            (f"{TELLS} o:intent o:Deceptive ;\n o:claim {claim} .", code, words)
            for claim, code, words in [
                ("( o:at :thef ( :cy o:is-asleep ) )", "undeclared-name", "Did you mean :theft?"),
                ("( o:at :inn ( :cy o:is-asleep ) )", "wrong-kind", "Name an event"),
                ('( o:at "ten" ( :cy o:is-asleep ) )', "claim-misfit", "a tick or an event"),
                ("( o:at ( :cy o:is-asleep ) )", "claim-misfit", "a tick or an event"),
                ("( o:at 1 ( :cy :is-thief ) )", "claim-misfit", "takes no date"),
                ("( o:at 5 ( :cy o:is-asleep ) )", "invalid-field", "Date it earlier"),
                ("( o:not ( o:at 1 ( :cy o:is-asleep ) ) )", "invalid-field", "outside any"),
            ]
        ),
        (":e a o:Event ;\n o:sets ( o:at 0 ( :cy o:is-asleep ) ) .", "invalid-field", "never dated"),
        (":e a o:Event ; o:at :inn ;\n o:noticed-by :mill .", "wrong-kind", "Name an agent"),
        (':h a o:Holding ; o:holder :bo ; o:text "x" ;\n o:concluded-by :bo .', "wrong-kind", "has no o:concluded-by"),
        ("\n[] a o:Trust .", "wrong-kind", "only the engine writes an o:Trust"),
        (': o:rules """\nx(A) :- o:holds(A, ( o:at :inn ( A o:is-asleep ) )).""" .', "wrong-kind", ":inn is no event"),
    ],
)
def test_a_slip_is_placed(source, more, code, words):
    with pytest.raises(OmniaError, match=f"w.ttl:{FIRST + 1}: "):
        World.open(source(more))
    (found,) = World.validate("w.ttl").findings
    assert (found.code, found.line) == (code, FIRST + 1)
    assert words.lower() in f"{found.message} {found.remedy}".lower()


def test_every_bad_rule_is_found_in_one_run_and_the_sound_ones_still_hold(source, tmp_path):
    source(f"{RULES}[] a o:Expectation ; o:holder :ann ; o:ever ( :cy :is-thief ) .")
    (tmp_path / "more.dl").write_text("""% Each of these but the fourth has a slip.
        o:concludes(A, ( B :is-thief )) :- o:is_a(A, o:Agent),
            canon(B, o:located-in, :inn).
        o:trusts(A, B) :- o:heard(B, A, _).
        wary(A, B) :- o:heard(A, B, ( B :is-theif )).
        o:doubts(A, B, C) :- wary(A, B), o:heard(A, B, C).
        o:trusts(A, :bo) :-
            o:holds(A, ( o:at :thef ( :bo o:is-asleep ) )).
        o:trusts(A, :cy) :- o:holds(A, ( :bo :is-thief :cy )).""")
    found = [(each.file, each.line, each.code) for each in World.validate(".").findings]
    codes = "reads-beyond-mind", "reads-beyond-mind", "undeclared-name", "undeclared-name", "claim-misfit"
    assert found == [("more.dl", *each) for each in zip((3, 4, 5, 8, 9), codes, strict=True)]


def test_an_earlier_rule_is_blamed_at_its_own_line(source):
    early = json.dumps("near(A) :- canon(A, o:located-in, :inn).")
    source(f': o:rules {early} .\n[] a o:Rules ; o:write 1 ; o:rules "o:trusts(A, :bo) :- near(A)." .')
    assert [(each.code, each.line) for each in World.validate("w.ttl").findings] == [("reads-beyond-mind", FIRST)]
