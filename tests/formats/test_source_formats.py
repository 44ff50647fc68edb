"""Folders, N-Triples, JSON-LD, and files from ontology editors."""

import json
from pathlib import Path

import pytest
import rdflib

from omnia import OmniaError, World, bundled
from tests.formats.test_sources import HARROW, meaning

FROM_AN_EDITOR = """@prefix : <http://example.org/family#> .
@prefix o: <urn:omnia:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@base <http://example.org/family> .

<http://example.org/family> rdf:type owl:Ontology , o:World ;
    owl:imports <urn:omnia:> ; rdfs:comment "Two families."@en .

###  urn:omnia:holder
o:holder rdf:type owl:ObjectProperty .
<urn:omnia:located-in> rdf:type owl:ObjectProperty , o:Predicate ; rdfs:label "located in" .
o:Agent rdf:type owl:Class .
:note rdf:type owl:AnnotationProperty .

:marriedTo rdf:type owl:ObjectProperty , owl:SymmetricProperty , owl:FunctionalProperty ; rdfs:domain :Person ;
    o:visibility o:Own .
:age rdf:type owl:DatatypeProperty ; rdfs:range xsd:nonNegativeInteger ; o:visibility o:Own ;
    rdfs:domain [ rdf:type owl:Class ; owl:unionOf ( :Person o:Thing ) ] .
:Person rdf:type owl:Class ; rdfs:subClassOf o:Agent ,
    [ rdf:type owl:Restriction ; owl:onProperty :age ; owl:maxCardinality "1"^^xsd:nonNegativeInteger ] .

<#ann> rdf:type owl:NamedIndividual , :Person ; :marriedTo :bo ; :age "40"^^xsd:int ;
    :note "Our heroine." ; rdfs:label "Ann"^^xsd:string .
:bo rdf:type owl:NamedIndividual , :Person .

[ rdf:type owl:AllDifferent ; owl:distinctMembers ( :ann :bo ) ] .
"""


@pytest.mark.parametrize(("suffix", "format_"), [("nt", "nt"), ("jsonld", "json-ld"), ("JSON", "json-ld")])
def test_another_syntax_means_the_same(suffix, format_, tmp_path):
    text = rdflib.Graph().parse(data=HARROW).serialize(format=format_)
    (tmp_path / f"w.{suffix}").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    with World.open(tmp_path / f"w.{suffix}") as other, World.open("harrow-house") as turtle:
        assert meaning(other) == meaning(turtle)


@pytest.mark.parametrize(
    "context", ["http://127.0.0.1:9/c", ["file:///c.json"], {"@import": "c"}, {"x": {"@context": "c"}}]
)
def test_json_ld_fetches_nothing(context, tmp_path):
    (tmp_path / "w.jsonld").write_text(json.dumps({"@graph": [{"@context": context, "@id": "urn:x:"}]}, indent=1))
    with pytest.raises(OmniaError, match="nothing is ever fetched"):
        World.open(tmp_path / "w.jsonld")


def test_an_error_in_json_ld_is_placed_at_its_subject(tmp_path):
    graph = [
        {"@id": "w:", "@type": "o:World"},
        {"@id": "w:ann", "@type": "o:Agent", "o:located-in": {"@id": "w:nowhere"}},
    ]
    text = json.dumps({"@context": {"w": "https://example.org/w#", "o": "urn:omnia:"}, "@graph": graph}, indent=1)
    (tmp_path / "w.jsonld").write_text(text)
    (finding,) = World.validate(tmp_path / "w.jsonld").findings
    assert (finding.code, text.splitlines()[finding.line - 1].strip()) == ("undeclared-name", '"@id": "w:ann",')


def test_a_folder_is_one_world_and_its_errors_name_their_files(omnia):
    head, night = HARROW.split("# The night")
    prefixes = "".join(line for line in head.splitlines(keepends=True) if line.startswith("@prefix"))
    Path("w/acts/.old").mkdir(parents=True)
    Path("w/house.ttl").write_text(head)
    Path("w/acts/night.TTL").write_text(prefixes + night)
    Path("w/mine.dl").write_text('cook(X) :- canon(X, :trade, "cook").')
    for ignored in ("w/acts/.old/night.ttl", "w/card.json", "w/notes.txt"):
        Path(ignored).write_text("junk")
    with World.open("w") as folder, World.open("harrow-house") as whole:
        assert folder.context(holder="imre", tick=7) == whole.context(holder="imre", tick=7)
        assert folder.query(goal="cook(X)").rows == [{"X": "hob"}]
    Path("w/more.ttl").write_text(prefixes + ":hob o:located-in :hall .")
    (finding,) = World.validate("w").findings
    assert (Path(finding.file), finding.line) == (Path("w/more.ttl"), 4)
    line = head[: head.index("\n:hob ")].count("\n") + 2
    assert f"{Path('w/house.ttl')}:{line}" in finding.message


def test_a_file_from_an_ontology_editor_loads(tmp_path):
    (tmp_path / "w.ttl").write_text(FROM_AN_EDITOR)
    assert World.validate(tmp_path / "w.ttl").findings == []
    with World.open(tmp_path / "w.ttl") as world:
        claims = [["bo", "marriedTo", "ann"], ["ann", "marriedTo", "ann"], ["ann", "age", 40]]
        assert [item.verdict for item in world.check(holder="ann", tick=0, claims=claims).items] == [
            "holds",
            "holds-other-value",
            "holds",
        ]
        assert world.query(goal="triple(X, :note, _)").rows == [{"X": "ann"}]


def test_a_source_may_include_the_vocabulary_itself(tmp_path):
    (tmp_path / "w.ttl").write_text(bundled.ONTOLOGY.read_text("utf-8") + HARROW)
    with World.open(tmp_path / "w.ttl") as both, World.open("harrow-house") as alone:
        assert [str(p) for _, p, _ in meaning(both) ^ meaning(alone)] == [str(rdflib.RDFS.comment)]
