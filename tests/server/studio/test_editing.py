"""Forms change only what they are asked to, and saving changes only what the author did."""

import codecs
import os
import random
import re
import shutil

import pytest
from rdflib import Graph
from rdflib.compare import isomorphic

from omnia import bundled
from omnia.errors import OmniaError
from omnia.server.studio import form_edits
from omnia.server.studio.disk import Disk, Saving
from omnia.server.studio.forms import FORMS, RULE_FORMS
from omnia.server.studio.merge import merge
from omnia.server.studio.outline import Outline
from omnia.server.studio.rule_rows import conditions
from omnia.server.studio.turtle import spans

HEAD = """\
@prefix : <https://example.org/w#> . @prefix o: <urn:omnia:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . : a o:World .
"""
KNOTTY = f'''{HEAD}PREFIX v: <urn:omnia:>
@base <https://example.org/w> .
:Person rdfs:subClassOf o:Agent . # a class
<#ann> a :Person;rdfs:label "Anne"@fr, 'Ann # not a comment'@en; # after the label
  # above her place
  v:located-in :inn;; rdfs:comment """two ; "lines"
. of it""" ; rdfs:seeAlso [ rdfs:label "]" ] ; .
:inn a o:Location. :st.ives a o:Place ; o:parent :inn.
:ann o:stranger "a \\"guest\\" \\u00e9" # before the stop
  .
:owes a o:Predicate ; o:takes o:Value .
[ a o:Fact ; o:claim ( :ann # inside a claim
  :owes 4.5 ) ; # the audience
  o:allow :ann , # first
     o:world # second
] .
_:e a o:Event ; o:tick "1"^^<http://www.w3.org/2001/XMLSchema#integer> ; o:at :inn ;
  o:says ( :ann o:believes ( :ann :owes 1 ) ), ( o:not ( :ann :owes true ) ) . # the end'''


def outline(text):
    return Outline({"w.ttl": text})


def changed(body, id_, **values):
    text = HEAD + body
    return form_edits.change(outline(text), id_, values).get("w.ttl", text).removeprefix(HEAD)


def claim(subject, predicate, denied=False, **object_):
    return {"subject": subject, "predicate": predicate, "denied": denied, **object_}


def comments(text):
    return [each.text for each in spans.comments(text, 0, len(text))]


def graph(text):
    return Graph().parse(data=text, format="turtle")


@pytest.mark.parametrize(
    ("before", "values", "after"),
    [
        (':a   a o:Agent ;  rdfs:label "A" . # hi', {"label": ["B"]}, ':a   a o:Agent ;  rdfs:label "B" . # hi'),
        (':a a o:Agent ; rdfs:label "A" ; :age 3 .', {"label": []}, ":a a o:Agent ; :age 3 ."),
        (":a a o:Agent .", {"persona": ["Shy."]}, ':a a o:Agent ; o:persona "Shy." .'),
        (":a a o:Agent .", {"voice": ['"Aye"\n\\ "']}, ':a a o:Agent ;\n    o:voice """"Aye"\n\\\\ \\"""" .'),
        (":a a o:Agent ;\n\t:age 3 . # old", {"voice": ["x"]}, ':a a o:Agent ;\n\t:age 3 ; # old\n\to:voice "x" .'),
        (':a a o:Agent ; # who\n  o:voice "x" . # how', {"voice": []}, ":a a o:Agent . # who\n  # how"),
        (':a a o:Agent ;\n  o:voice "x" ; # how\n  :age 3 .', {"voice": []}, ":a a o:Agent ;\n  # how\n  :age 3 ."),
        (':a a o:Agent ; o:voice "x" ;\n  :age 3 .', {"voice": []}, ":a a o:Agent ;\n  :age 3 ."),
        (':a a o:Agent .\n:a o:voice "x" .\n:b a o:Agent .', {"voice": []}, ":a a o:Agent .\n:b a o:Agent ."),
        (':a a o:Agent ; rdfs:label "F"@fr, "E"@en .', {"label": ["X"]}, ':a a o:Agent ; rdfs:label "F"@fr, "X"@en .'),
        (":a a o:Fact ; o:allow :b , :c .", {"allow": ["c", "b"]}, ":a a o:Fact ; o:allow :b , :c ."),
        (":a a o:Fact ; o:allow :b, :c .", {"allow": ["c"]}, ":a a o:Fact ; o:allow :c ."),
        (":a a o:Fact ; o:allow :b .", {"allow": ["b", "world"]}, ":a a o:Fact ; o:allow :b, o:world ."),
        (":a a o:Fact .", {"allow": ["b c"]}, ":a a o:Fact ; o:allow <https://example.org/w#b%20c> ."),
        (":a a o:Region .", {"level": ["Poi"]}, ":a a o:Poi ."),
        (":a a o:Region .", {"level": ["World"]}, ":a a o:Place ; o:level o:World ."),
        (
            ":a a o:Fact ; o:claim (:b :p 1) .",
            {"claim": [claim("b", "p", denied=True, value=True)]},
            ":a a o:Fact ; o:claim ( o:not ( :b :p true ) ) .",
        ),
        (
            ":a a o:Event ; o:says ( :b o:believes ( :b :p ) ), ( :b :p ) .",
            {"says": []},
            ":a a o:Event ; o:says ( :b o:believes ( :b :p ) ) .",
        ),
    ],
)
def test_a_change_touches_only_its_own_words(before, values, after):
    assert changed(before, "a", **values) == after


def test_forms_read_turtle_as_people_write_it():
    things = {thing.id: thing for thing in outline(KNOTTY).things()}
    assert things["ann"].values == {
        "label": ["Ann # not a comment"],
        "stranger": ['a "guest" é'],
        "located-in": ["inn"],
    }
    assert [(at.line, at.last_line) for at in things["ann"].written] == [(6, 9), (11, 12)]
    assert (things["inn"].values, things["st.ives"].values["parent"]) == ({"level": ["Location"]}, ["inn"])
    fact, event = (thing for thing in things.values() if thing.kind in ("fact", "event"))
    assert fact.values == {"claim": [claim("ann", "owes", value=4.5)], "allow": ["ann", "world"]}
    assert event.values == {"tick": [1], "at": ["inn"], "says": [claim("ann", "owes", denied=True, value=True)]}
    assert event.hidden == {"says": 1}


def random_value(rng, field):
    text = "".join(rng.choices(['"', '""', "\\", "\n", "#", " ; ", ".", "'", "é", "<b>", "a"], k=rng.randint(1, 6)))
    return {
        "number": rng.choice([0, 7, 0.5]),
        "flag": rng.random() < 0.5,
        "word": rng.choice(field.among or [""]),
        "name": rng.choice(["ann", "world", "a.b", "x y", "é"]),
        "claim": claim("ann", "owes", rng.random() < 0.5, **rng.choice([{}, {"name": "inn"}, {"value": text}]))
        | rng.choice([{}, {"at": 2}, {"at": "ann"}]),
        "conditions": conditions(text),
    }.get(field.type, text)


def test_what_no_form_shows_yet_outlasts_an_edit_and_a_save(tmp_path):
    shutil.copytree(bundled.scenarios()["othello"], tmp_path / "play")
    disk = Disk(str(tmp_path / "play"))
    files = {file.name: file for file in disk.read()}
    texts = {name: file.text for name, file in files.items()}
    assert any(thing.hidden for thing in Outline(texts).things())
    edited = "alibi", "slander", "loss", "ambush", "charge"
    for id_ in edited:
        texts |= form_edits.change(Outline(texts), id_, {"guard": ["honest-face"]})
    disk.save([Saving(name=name, text=text, stamp=files[name].stamp) for name, text in texts.items()])
    saved = {file.name: file.text for file in disk.read()}
    assert saved["world.ttl"].count("o:guard :honest-face") == len(edited)
    unguarded = {name: re.sub(r" ;\s+o:guard :honest-face", "", text) for name, text in saved.items()}
    assert unguarded == {name: file.text for name, file in files.items()}


@pytest.mark.parametrize("name", ["knotty", "harrow-house"])
def test_any_change_reads_back_and_leaves_all_else(name):
    text = KNOTTY if name == "knotty" else bundled.scenarios()[name].read_text("utf-8")
    rng, before = random.Random(name), outline(text)
    things = [thing for thing in before.things() if thing.written and thing.kind not in RULE_FORMS]
    for n in range(60 if name == "knotty" else 20):
        thing = rng.choice(things)
        fields = [field for field in FORMS[thing.kind].fields if rng.random() < 0.6]
        values = {f.name: [random_value(rng, f) for _ in range(rng.randint(0, 3 if f.many else 1))] for f in fields}
        if thing.hidden.get("label"):
            values.pop("label", None)
        edited = form_edits.change(before, thing.id, values).get("w.ttl", text)
        assert comments(edited) == comments(text)
        after = outline(edited)
        for old, new in zip(before.things(), after.things(), strict=True):
            wanted = (old.values or {}) | (values if old.id == thing.id else {})
            assert sorted_values(new.values or {}) == sorted_values(wanted), edited
        # Putting the old values back gives the old triples, by another parser's reading.
        if n % 6 == 0 and not {"level", "tick"} & values.keys() and not thing.id.startswith("_:"):
            back = form_edits.change(after, thing.id, {field: thing.values.get(field, []) for field in values})
            assert isomorphic(graph(back.get("w.ttl", edited)), graph(text))
        else:
            graph(edited)


def sorted_values(values):
    spelt = lambda value: repr(sorted(value.items()) if isinstance(value, dict) else value)  # noqa: E731
    return {name: sorted(map(spelt, each)) for name, each in values.items() if each}


def test_a_new_thing_goes_beside_its_kind_and_leaves_no_trace_when_removed():
    text = HEAD + '\n:a a o:Agent . :inn a o:Place ;\n  rdfs:label "Inn" . # cosy\n\n# The rest\n'
    added = form_edits.add(outline(text), "agent", "bo", 'Bo "<b>"')["w.ttl"]
    assert added == text.replace("# cosy\n", '# cosy\n:bo a o:Agent ; rdfs:label "Bo \\"<b>\\"" .\n')
    assert form_edits.remove(outline(added), "bo") == {"w.ttl": text}
    added = form_edits.add(outline(text), "fact", "f", None)["w.ttl"]
    assert added == text + "\n:f a o:Fact .\n"
    assert form_edits.remove(outline(added), "f") == {"w.ttl": text}


def test_removing_keeps_every_comment_and_every_other_thing():
    before = outline(KNOTTY)
    kinds = [thing.kind for thing in before.things()]
    for n, thing in enumerate(before.things()):
        if thing.written and thing.kind != "world":
            text = form_edits.remove(before, thing.id)["w.ttl"]
            graph(text)
            assert comments(text) == comments(KNOTTY)
            assert [each.kind for each in outline(text).things()] == kinds[:n] + kinds[n + 1 :]


def test_each_file_of_a_folder_is_edited_in_its_own_prefixes():
    cast = "@prefix w: <https://example.org/w#> . @prefix v: <urn:omnia:> .\nw:a a v:Agent .\n"
    linked = '{"@id": "https://example.org/w#inn", "@type": "urn:omnia:Place"}'
    folder = Outline({"w.ttl": HEAD, "cast/a.ttl": cast, "r.dl": "p(1).", "inn.jsonld": linked})
    assert form_edits.change(folder, "a", {"located-in": ["inn"]}) == {
        "cast/a.ttl": cast.replace("v:Agent .", "v:Agent ; v:located-in w:inn .")
    }
    assert form_edits.add(folder, "agent", "b", "B") == {
        "cast/a.ttl": cast + 'w:b a v:Agent ; <http://www.w3.org/2000/01/rdf-schema#label> "B" .\n'
    }
    assert [thing.values for thing in folder.things() if thing.id == "inn"] == [None]


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda it: form_edits.add(it, "agent", "ann", None), "is taken"),
        (lambda it: form_edits.add(it, "agent", "Person", None), "is taken"),
        (lambda it: form_edits.add(it, "agent", "x . :y", None), "letters, digits"),
        (lambda it: form_edits.add(it, "world", "x", None), "cannot add"),
        (lambda it: form_edits.remove(it, "world"), "needs its world"),
        (lambda it: form_edits.change(it, "nobody", {}), "no Turtle file declares"),
        (lambda it: form_edits.change(it, "ann", {"persone": ["x"]}), "Did you mean persona"),
        (lambda it: form_edits.change(it, "ann", {"label": [1]}), "no value for label"),
        (lambda it: form_edits.change(it, "owes", {"takes": ["Value . :x"]}), "is one of"),
    ],
)
def test_a_bad_edit_is_refused(edit, problem):
    with pytest.raises(OmniaError, match=problem):
        edit(outline(KNOTTY))


def saved(path, edit):
    disk = Disk(str(path))
    (file,) = disk.read()
    stamps = disk.save([Saving(name=file.name, text=edit(file.text), stamp=file.stamp)])
    assert stamps == {file.name: disk.read()[0].stamp}
    return path.read_bytes()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\nc", b"a\nX\nY\nc"),
        (codecs.BOM_UTF8 + b"a\r\nb\r\nc\r\n", codecs.BOM_UTF8 + b"a\r\nX\r\nY\r\nc\r\n"),
        (b"a\rb\r", b"a\rX\rY\r"),
        (b"a\nb\r\nc\r\nd\r\ne\n", b"a\nX\r\nY\r\nc\r\nd\r\ne\n"),
    ],
)
def test_saving_keeps_the_mark_and_each_line_ending(tmp_path, before, after):
    (tmp_path / "w.ttl").write_bytes(before)
    assert saved(tmp_path / "w.ttl", lambda text: text.replace("a\nb", "a\nX\nY")) == after


def test_saving_keeps_a_link_and_the_mode(tmp_path):
    (tmp_path / "real").write_text("a")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "w.ttl").symlink_to("real")
    assert saved(tmp_path / "w.ttl", str.upper) == (tmp_path / "real").read_bytes() == b"A"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("mishap", ["changed before", "changed while flushing", "deleted", "disk full"])
def test_a_save_that_fails_changes_no_file(tmp_path, monkeypatch, mishap):
    for name in ("a.ttl", "b.dl"):
        (tmp_path / name).write_text("old")
    disk = Disk(str(tmp_path))
    savings = [Saving(name=file.name, text="mine", stamp=file.stamp) for file in disk.read()]
    flushes = []

    def flush(_):
        flushes.append(None)
        if len(flushes) == 2 and mishap == "disk full":
            raise OSError(28, "No space left on device")
        if len(flushes) == 2:
            (tmp_path / "b.dl").write_text("theirs")

    monkeypatch.setattr(os, "fsync", flush)
    if mishap == "changed before":
        (tmp_path / "b.dl").write_text("theirs")
    if mishap == "deleted":
        (tmp_path / "b.dl").unlink()
    with pytest.raises(OmniaError) as refusal:
        disk.save(savings)
    assert refusal.value.code == ("storage" if mishap == "disk full" else "conflict")
    other = {"deleted": {}, "disk full": {"b.dl": "old"}}.get(mishap, {"b.dl": "theirs"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.ttl": "old", **other}


def test_a_file_that_is_not_utf8_opens_and_is_never_saved_over(tmp_path):
    (tmp_path / "w.ttl").write_bytes("# café".encode("cp1252"))
    with pytest.raises(OmniaError, match="not UTF-8"):
        saved(tmp_path / "w.ttl", str.upper)
    assert (tmp_path / "w.ttl").read_bytes() == b"# caf\xe9"


@pytest.mark.parametrize(
    ("mine", "theirs", "merged", "clashes"),
    [
        ("A b c", "a B c", "A B c", []),
        ("a c", "a b c d", "a c d", []),
        ("a B c", "a B c", "a B c", []),
        ("a X c", "a Y c", ["a X c", "a Y c", "a X Y c"], [2]),
        ("a b c X", "a b c Y", ["a b c X", "a b c Y", "a b c X Y"], [4]),
        ("c", "a Y c", ["c", "a Y c", "a Y c"], [1]),
    ],
)
def test_merging_loses_neither_change(mine, theirs, merged, clashes):
    texts = [text.replace(" ", "\n") for text in ("a b c", mine, theirs)]
    result = merge(*texts)
    assert [each.line for each in result.clashes] == clashes
    assert result.text == (None if clashes else merged.replace(" ", "\n"))
    if clashes:
        assert [merge(*texts, [each]).text.replace("\n", " ") for each in ("mine", "theirs", "both")] == merged
