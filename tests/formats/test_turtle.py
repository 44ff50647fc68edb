"""Turtle as editors save it and as people paste it."""

from pathlib import Path

import pytest

from omnia import OmniaError, World
from omnia.formats.source import turtle
from omnia.formats.source.report import Report

HEAD = "@prefix : <https://example.org/w#> . @prefix o: <urn:omnia:> .\n: a o:World . :ann a o:Agent .\n"


def parsed(text):
    report = Report()
    return turtle.parse(text, report, report.open("w.ttl", "w.ttl", text))


def test_an_editors_ontology_loads_and_says_what_is_left_out():
    path = Path(__file__).parent / "protege.ttl"
    found = World.validate(path).findings
    assert {each.code for each in found} == {"no-kind", "unlearnable-secret"}
    assert any(":siege is of no kind" in each.message and ":Battle rdfs:subClassOf" in each.remedy for each in found)
    with World.open(path) as world:
        assert world.query(goal="canon(S, :serves, O)").rows == [{"S": "bo", "O": "ann"}]
        assert world.query(goal="canon(:ann, :owns, O)").rows == [{"O": "edge"}]
        assert world.query(goal="canon(S, :foughtIn, O)").rows == []
        assert "in hall" in world.context(holder="ann", tick=0).text


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (':m a o:Holding ;\xa0 o:holder :ann ; o:text "Hi." .', "column 17 has an invisible no-break space (U+00A0)"),
        (":bo\u200b a o:Agent .", "zero width space"),
        (":bo\u200d a o:Agent .", "zero width joiner"),
        (":b\xado a o:Agent .", "soft hyphen"),
        (":bo\u3000a o:Agent .", "ideographic space"),
        ("\ufeff@prefix a: <urn:a:> .", "U+FEFF"),
        (":ann o:persona “You bake.” .", "Curly quotes"),
        (":ann o:persona “Note: you bake.” .", "Curly quotes"),
        (":ann o:persona ‘You’ .", "Curly quotes"),
        (':ann o:persona "You bake.” .', "ends in a curly quote"),
        ("@prefix a: <urn:a: .\n@prefix b: <urn:b:> .", "not closed"),
        (r":ann <urn:a:b> <urn:a:\u00ZZ> .", "bad escape"),
        (r':ann o:persona "C:\Users" .', "a string has a bad escape"),
    ],
)
def test_what_the_eye_misses_is_named(line, words):
    with pytest.raises(OmniaError) as caught:
        parsed(f"{HEAD}{line}\n")
    assert caught.value.where.line == 3 and words in caught.value.problem


@pytest.mark.parametrize(
    ("line", "code", "words", "persona"),
    [
        (r':ann o:persona "C:\users" .', "bad-escape", "Write a backslash as", r"C:\users"),
        (r':ann o:persona "C:\Users and more" .', "bad-escape", "Write a backslash as", r"C:\Users and more"),
        (':ann o:persona "You bake." . :bo .', "stray-name", ":bo stands alone", "You bake."),
    ],
)
def test_a_harmless_slip_loads_with_a_warning(line, code, words, persona, tmp_path):
    (tmp_path / "w.ttl").write_text(f"{HEAD}{line}\n", "utf-8")
    with World.open(tmp_path / "w.ttl") as world:
        assert world.query(goal="triple(:ann, o:persona, P)").rows == [{"P": persona}]
    (found,) = World.validate(tmp_path / "w.ttl").findings
    assert (found.severity, found.code, found.line) == ("warning", code, 3)
    assert words in f"{found.message} {found.remedy}"


def test_invisible_characters_may_stand_in_texts_comments_and_words():
    statements = parsed(f'{HEAD}# it\'s\xa0so\n:می\u200cرود o:text """a "\xa0"\n\u200b""", \'\xa0\' .')
    assert [each[2].term for each in statements[2:]] == ['a "\xa0"\n\u200b', "\xa0"]


@pytest.mark.parametrize(
    ("base", "reference", "iri"),
    [
        ("https://a/b/c/", "x/../y", "https://a/b/c/y"),
        ("https://a/b/c/d;p?q", "?y", "https://a/b/c/d;p?y"),
        ("https://a/b/c/d", "/./g/.", "https://a/g/"),
        ("https://a/b//c/d", "../g#", "https://a/b//g#"),
        ("https://a/b#", "#c:d", "https://a/b#c:d"),
        ("tag:a/b/c", "../d", "tag:a/d"),
        ("https://a/", "https://b/c/../d", "https://b/c/../d"),
    ],
)
def test_a_relative_iri_is_resolved(base, reference, iri):
    (statement,) = parsed(f"@base <{base}> . @prefix p: <{reference}> . p: <urn:a:b> <{reference}> .")
    assert (statement[0].term, statement[2].term) == (iri, iri)


@pytest.mark.parametrize(
    ("text", "words"), [("", "is empty"), ('{"@id":\xa0"a"}', "no-break space"), ("{“@id”: 1}", "quotation mark")]
)
def test_what_is_not_json_is_named_in_json_ld_too(tmp_path, text, words):
    (tmp_path / "w.jsonld").write_text(text, "utf-8")
    with pytest.raises(OmniaError, match=words):
        World.open(tmp_path / "w.jsonld")
