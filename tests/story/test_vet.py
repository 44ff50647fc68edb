"""`vet` and `say`, on the mock's reading."""

import json

import pytest

from omnia import OmniaError, World, say, vet
from omnia.llm import Models
from omnia.server import build_service
from tests.conftest import json_lines

INN = """@prefix : <https://example.org/inn#> . @prefix o: <urn:omnia:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
: a o:World .
:stole a o:Predicate ; o:takes o:Entity .
:bar a o:Place ; rdfs:label "the bar" . :crypt a o:Place ; rdfs:label "the flooded crypt" .
:purse a o:Thing ; rdfs:label "the purse" ; o:located-in :bar .
:idol a o:Thing ; rdfs:label "the jade idol" ; o:located-in :crypt .
:ann a o:Agent ; rdfs:label "Ann" ; o:located-in :bar . :bo a o:Agent ; rdfs:label "Bo" ; o:located-in :bar .
:cy a o:Agent ; rdfs:label "Cy" ; o:located-in :bar . :dee a o:Agent ; rdfs:label "Dee" ; o:located-in :crypt .
:count a o:Agent ; rdfs:label "Count Orlok" ; o:stranger "a pale man" ; o:located-in :bar .
:theft a o:Fact ; o:claim ( :cy :stole :purse ) ; o:allow :ann .
:alias a o:Holding ; o:holder :dee ; o:claim ( :count o:is-called "Nosferatu" ) .
"""


@pytest.fixture
def inn(omnia, tmp_path):
    (tmp_path / "inn.ttl").write_text(INN)
    assert omnia("build", "inn.ttl", "-o", "inn.omnia").exit_code == 0
    with World.open(tmp_path / "inn.omnia") as world:
        yield world


def verdict(world, holder):
    return world.check(holder=holder, tick=world.last_tick(), claims=[["cy", "stole", "purse"]]).items[0].verdict


def test_vet_cuts_what_she_lacks_and_writes_nothing(inn):
    before, text = inn._session.store.connection.serialize(), "Good evening. Cy stole the purse."
    assert vet(inn, text, holder="ann").text == text
    hers = vet(inn, text, holder="bo", to="ann")
    assert (hers.text, hers.lines[1].claims[0].verdict, hers.lines[1].claims[0].leak) == (
        "Good evening.",
        "unknown",
        True,
    )
    assert inn._session.store.connection.serialize() == before


@pytest.mark.parametrize(
    ("line", "question", "unknown"),
    [
        ("Ask Orlok.", "", ["Count Orlok"]),
        ("That is ORLOK's way.", "", ["Count Orlok"]),
        ("ask orlok", "", ["Count Orlok"]),
        ("Beware of Nosferatu!", "", ["Nosferatu"]),
        ("I dream of a jade idol.", "", ["the jade idol"]),
        ("Dee would laugh.", "", ["Dee"]),
        ("Ask the pale man.", "", []),
        ("Deep water, Mount Cook.", "", []),
        ("I know no Orlok.", "Who is Count Orlok?", []),
        ("You can count on me, my idol.", "", []),
    ],
)
def test_vet_cuts_a_name_that_she_lacks(inn, line, question, unknown):
    (found,) = vet(inn, line, holder="bo", question=question).lines
    assert (found.kept, found.unknown_names) == (not unknown, unknown)


def test_what_is_said_is_believed_and_overheard(inn):
    before = inn.version
    said = say(inn, "Cy stole the purse.", holder="ann", to="bo")
    assert [verdict(inn, each) for each in ("bo", "count", "dee")] == ["holds", "holds", "unknown"]
    assert "bo" in {each.agent for each in inn.perceivers(event=said.recorded[0]).perceivers}
    assert say(inn, "So there.", holder="ann").recorded != said.recorded
    inn.undo(version=before)
    assert verdict(inn, "bo") == "unknown"


def test_a_player_may_say_what_she_does_not_hold(inn):
    assert say(inn, "Cy stole the purse.", holder="bo", tick=3).text == "Cy stole the purse."
    assert (verdict(inn, "count"), inn.last_tick()) == ("holds", 3)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"text": " "}, "empty"),
        ({"text": "No. " * 41}, "over 40 sentences"),
        ({"to": "ann"}, "herself"),
        ({"to": ["zed"]}, "not declared"),
        ({"tick": 1}, "has passed"),
    ],
)
def test_a_refused_speech_changes_nothing(inn, fields, problem):
    say(inn, "Well.", holder="ann", tick=2)
    before = inn.version
    with pytest.raises(OmniaError, match=problem):
        say(inn, **{"text": "Hello.", "holder": "ann", **fields})
    assert inn.version == before


def test_the_command_answers_each_line(inn, omnia):
    lines = json_lines(
        {"text": "Cy stole the purse."}, [], {"text": "Cy stole the purse.", "holder": "ann", "to": "bo"}
    )
    replies = [
        json.loads(each) for each in omnia("vet", "inn.omnia", "--holder", "bo", input=lines).stdout.splitlines()
    ]
    assert [each.get("text") for each in replies] == ["", None, "Cy stole the purse."]
    done = omnia("vet", "inn.omnia", "Ask Orlok.", "--holder", "bo")
    assert "mock" in done.stderr
    assert "she has not heard of Count Orlok" in done.stderr


def test_servers_offer_them_to_the_narrator_alone(inn):
    service = build_service.offer(inn, Models())
    assert service.answer("vet", {"holder": "bo", "text": "Cy stole the purse."})["text"] == ""
    assert service.answer("say", {"holder": "ann", "text": "Cy stole the purse."})["recorded"]
    assert {"vet", "say"} & build_service.offer(inn, Models(), read_only=True).calls.keys() == {"vet"}
    assert not {"vet", "say"} & build_service.offer(inn, Models(), holder="bo").calls.keys()
