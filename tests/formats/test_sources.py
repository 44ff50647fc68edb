"""Turtle sources: what they mean, and what a broken one is told."""

import random
import re

import pytest
import rdflib

from omnia import OmniaError, World, bundled

HARROW = bundled.scenarios()["harrow-house"].read_text("utf-8")
HEAD = "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . "
HEAD += """@prefix : <https://example.org/w#> . @prefix o: <urn:omnia:> .
: a o:World . :marta a o:Agent . :bram a o:Agent . :inn a o:Place . :yard a o:Place .
:owes a o:Predicate ; o:takes o:Value . :is-ill a o:Predicate ; o:takes o:Nothing .
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load_(content):
        (tmp_path / "w.ttl").write_bytes(content if isinstance(content, bytes) else content.encode())
        return World.open("w.ttl")

    return load_


def meaning(world):
    return {triple for triple in world.graph if str(triple[1]) != "urn:omnia:provenance"}


@pytest.mark.parametrize("name", [name for name, path in bundled.scenarios().items() if path.is_file()])
@pytest.mark.sampled
def test_the_order_of_lines_means_nothing(name, load):
    text = bundled.scenarios()[name].read_text("utf-8")
    expected = meaning(load(text))
    statements = re.split(r"(?<= \.)\n(?=[^ ])", text)
    triples = rdflib.Graph().parse(data=text).serialize(format="nt").splitlines()
    for seed, lines in enumerate((statements, statements, triples)):
        random.Random(seed).shuffle(lines)
        assert meaning(load("\n".join(lines))) == expected


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip() + " # no newline at the end",
        lambda text: re.sub(r"@prefix (.*) \.", r"PREFIX \1", text),
        lambda text: text.replace('"Nell"', '"Nell"@en-GB, "Nelly"@fr').replace("o:sound 8", "o:sound 8.0"),
    ],
)
@pytest.mark.sampled
def test_a_file_as_people_save_it_reads_as_a_clean_one(saved_as, load):
    assert set(load(saved_as(HARROW)).graph) == set(load(HARROW).graph)


def test_a_source_cut_anywhere_loads_or_names_a_line(load):
    for end in range(0, len(HARROW), 53):
        try:
            load(HARROW[:end]).close()
        except OmniaError as error:
            assert re.match(r"w\.ttl:\d+: \S", error.message)
            assert error.where.line <= HARROW[:end].count("\n") + 1
        else:
            assert re.sub(r"(?m)^#.*", "", HARROW[:end]).rstrip().endswith(".")


@pytest.mark.parametrize(
    ("more", "line", "message"),
    [
        (
            ':h a o:Holding ;\n o:holder :martha ; o:text "x" .',
            5,
            r":h has o:holder :martha, which is not declared\. Did you mean :marta\?",
        ),
        (":h a o:Holding ;\n\n o:holdr :marta .", 6, r"o:holdr is not in the vocabulary\. Did you mean o:holder\?"),
        (":f a o:Fact ; o:claim ( :marta :is-ill ) ; o:visibility o:public .", 4, "Did you mean o:Public"),
        (':f a o:Fact ; o:claim ( :marta :is-ill ) ; o:visibility "public" .', 4, "Write it as o:Public"),
        (":f a o:Fact ;\n o:claim ( :marta\n :is-il ) .", 6, "Did you mean :is-ill"),
        (":f a o:Fact ;\n o:claim ( :marta :is-ill 3 ) .", 5, ":is-ill, which takes no object"),
        (":f a o:Fact ; o:claim ( :marta :owes :bram ) .", 4, "takes a value"),
        (':f a o:Fact ; o:claim ( :marta o:located-in "inn" ) .', 4, "takes a name"),
        (":f a o:Fact ; o:claim :marta .", 4, "a claim is"),
        (":f a o:Fact ; o:claim ( :marta :is-ill ) ;\n o:allow :inn .", 5, ":inn, which is a place"),
        (":f a o:Fact ; o:claim ( :marta :is-ill ) ; :allow :bram .", 4, "Did you mean o:allow"),
        (":f a o:Fact ; o:claim ( :marta :is-ill ) ; o:holder :bram .", 4, "a Fact, which has no o:holder"),
        (':f a o:Fact ;\n o:text "{:martha} is ill." .', 5, "Did you mean :marta"),
        (
            ':h a o:Holding ; o:holder :marta ; o:text "x" ;\n o:confidence 60 .',
            5,
            "confidence should be less than or equal to 1",
        ),
        (':h a o:Holding ; o:text "x" .', 4, "holder is missing"),
        (':h a o:Holding ; o:text "x" ; o:holder :marta,\n :bram .', 5, "here and on line 4"),
        (':e a o:Event ; o:tick "1" .', 4, "whole number"),
        (':e a o:Event ; o:tick 1 . :f a o:Fact ; o:text "x" ; o:event :e ;\n o:tick 2 .', 5, "its event's tick"),
        (":e a o:Event ; o:does ( :marta :is-ill ) .", 4, "Give it o:at"),
        (":e a o:Event ; o:at :marta .", 4, "Name a place"),
        (":a a o:Event ; o:after :b .\n:b a o:Event ; o:after :a .", 4, ":a after :b after :a"),
        (":a a o:Event ; o:after :b . :b a o:Event ; o:tick 1 .", 4, "later o:tick"),
        (":marta o:located-in :inn .\n:marta o:located-in :yard .", 5, "clashes with the one on line 4"),
        (":marta :is-ill true .\n:f a o:Fact ; o:claim ( o:not ( :marta :is-ill ) ) .", 5, "clashes"),
        (":marta :is-ill 1 .", 4, "true or false"),
        (":marta :ows 1 .", 4, "Did you mean :owes"),
        (":martha :owes 1 .", 4, "Did you mean :marta"),
        (':martha rdfs:label "Marta" .', 4, "Did you mean :marta"),
        (':marta rdfs:lable "Marta" .', 4, "Did you mean rdfs:label"),
        (':marta o:label "Marta" .', 4, "Did you mean rdfs:label"),
        (":Person rdfs:subClassOf o:Agent .\n:tobin a :Persn .", 5, "Did you mean :Person"),
        (":tobin a :Agent .", 4, "Did you mean o:Agent"),
        (":marta a o:Place .", 4, "both of kind agent and of kind place"),
        (":inn o:parent :yard .\n:yard o:parent :inn .", 4, "inn -> yard -> inn"),
        (":nook a o:Poi .", 4, "needs a parent"),
        (
            ":f a o:Fact ; o:claim ( :marta :is-ill ) .\n:t a o:Telling ; o:from :bram ; o:to :marta ;\n o:source :f .",
            6,
            "no available claim",
        ),
        (': o:rules """\n a(1).\n entitled(A, F) :- fact(F, A, :is-il, _).""" .', 6, "Did you mean :is-ill"),
        (': o:rules "a(1).", """\n b(X) :-\n c(X).""" .', 6, "relation c is unknown"),
        ("[] a o:Expectation ; o:holder :bran ; o:ever ( :marta :is-ill ) .", 4, "Did you mean :bram"),
        (":marta :owes 1\n:bram :owes 2 .", 5, "missing full stop"),
        (':marta :owes "one .\n:bram :owes 2 .', 4, "not closed"),
        (':marta\n :owes """one .\n:bram :owes 2 .', 5, "ends inside"),
        (":marta :owes “one” .", 4, "Curly quotes"),
        (':marta :owes "a "big" sum" .', 4, "a quote within a string"),
        (":marta :owes 1 .\n; :is-ill true .", 5, "take out the full stop"),
        (":e a o:Event ; o:sets ( :marta :is-ill ) ( :bram :is-ill ) .", 4, "comma between two claims"),
        (":marta :owes 1\xa0.", 4, "no-break space"),
        (":marta ex:owes 1 .", 4, "prefix ex: is not declared"),
        (':marta :owes "x"^^<http://www.w3.org/2001/XMLSchema#integer> .', 4, "not a value of its type"),
        (":other a o:World .", 4, "one o:World"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_slip_gets_its_line_and_a_remedy(more, line, message, load):
    with pytest.raises(OmniaError, match=rf"^w\.ttl:{line}: .*{message}"):
        load(HEAD + more)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "1: this file is empty"),
        (b"<a:a> <a:b> <a:c> .", "1: this file declares no world"),
        (b"\n\n# caf\xe9", "3: this is not UTF-8"),
    ],
)
def test_a_file_with_no_world_in_it(content, message, load):
    with pytest.raises(OmniaError, match=rf"^w\.ttl:{message}"):
        load(content)


def test_steps_go_by_tick_then_by_least_ready_id(load):
    def told(id_, place, more=""):
        return f":{id_} a o:Holding ; o:holder :bram ; o:claim ( :marta o:located-in :{place} ) {more} .\n"

    def believed(text):
        return load(HEAD + text).query(goal="believes(:bram, :marta, o:located-in, P)").rows

    assert believed(told("b", "yard") + told("a", "inn")) == [{"P": "yard"}]
    assert believed(told("b", "yard") + told("a", "inn", "; o:after :b")) == [{"P": "inn"}]
    assert believed(told("b", "yard") + told("a", "inn", "; o:tick 1")) == [{"P": "inn"}]


def test_an_authors_own_classes_and_names_are_kept(load):
    world = load(
        HEAD
        + """:Person rdfs:subClassOf o:Agent . :Sailor rdfs:subClassOf :Person . :Storm rdfs:subClassOf o:Event .
        <http://elsewhere.org/tobin> a :Sailor ; rdfs:comment "A brother." ; :owes 1234567891.5 .
        :gale a :Storm ; rdfs:label "A gale." . :earth a o:Place ; o:level o:World . :claim a o:Thing .
        [] a o:Holding ; o:holder :marta ; o:witnessed :gale ; o:claim ( :claim :is-ill ) ."""
    )
    assert world.query(goal="triple(X, rdf:type, :Sailor), canon(X, :owes, N)").rows == [
        {"X": "http://elsewhere.org/tobin", "N": 1234567891.5}
    ]
    assert [item.text for item in world.context(holder="marta", tick=0).items] == ["A gale.", "claim is ill."]
    assert world.query(goal="triple(:gale, o:provenance, P)").rows == [{"P": '{"file": "w.ttl", "line": 6}'}]


def test_a_source_is_never_changed_and_builds_up_to_a_tick(load, tmp_path):
    world = load(HARROW)
    world.commit(tick=9, records=[{"kind": "fact", "text": "An epilogue."}])
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [HARROW]
    with World.build("w.ttl", "early.omnia", until=3) as early:
        assert early.last_tick() == 2
        assert early.context(holder="imre", tick=3) == world.context(holder="imre", tick=3)
