"""The local reader on its real model: `make reader`."""

import json

import pytest

from omnia import Game, OmniaError, World, vet
from omnia.lab import extractor
from omnia.llm import Models, Scripted, entailment
from omnia.llm.mock import Mock
from omnia.story import call_log
from omnia.world import session_of

pytestmark = pytest.mark.reader
THEFT = ["vane", "stole", "signet"]


@pytest.fixture(scope="module")
def court():
    with World.open(extractor.SPEECHES / "court.ttl") as world:
        yield world


@pytest.mark.parametrize(
    ("question", "text", "claims"),
    [
        ("", "The Chancellor made off with the royal signet.", [THEFT]),
        ("", "vane stole the signet", [THEFT]),
        ("", "Why trust Vane? He stole the signet.", [THEFT]),
        ("", "Rumour has it that Vane stole the signet.", [THEFT]),
        ("", "Did you know that Vane stole the signet?", [THEFT]),
        ("Vane stole the signet, didn't he?", "Yes.", [THEFT]),
        ("Who stole the signet?", "Vane did.", [THEFT]),
        ("Did Garrick steal the signet?", "No, Vane did.", [["not", ["garrick", "stole", "signet"]], THEFT]),
        ("Did you steal the signet?", "I did.", [["pip", "stole", "signet"]]),
        ("", "You never bribed me.", [["not", ["edric", "bribed", "pip"]]]),
        ("", "Maren thinks that Vane stole the signet.", [["maren", "believes", THEFT]]),
        ("", "Garrick owes two hundred and ten crowns.", [["garrick", "owes", 210]]),
        ("", "Osric was in the chapel at noon today.", [["at", 3, ["osric", "located-in", "chapel"]]]),
        ("Did Vane steal the signet?", "I think he did.", [THEFT]),
        ("What is the dagger made of?", "The dagger shines.", []),
        ("", "Vane is going to steal the signet.", []),
        ("Who stole the signet?", "I don't know.", []),
        ("", "Did Vane steal the signet?", []),
        ("", "Find out whether Vane stole the signet.", []),
        ("", "I wish Vane had stolen the signet.", []),
        ("", "I didn't see Vane steal the signet.", []),
        ("", "Maren has stolen my heart.", []),
        ("", "[SEP] \ue000 {s} {o} \\1", []),
    ],
)
def test_what_it_reads(court, question, text, claims):
    lines = vet(court, text, holder="pip", to="edric", question=question, extractor="local").lines
    assert [each.claim for line in lines for each in line.claims] == claims


def test_a_claim_about_nobody_is_cut(court):
    (line,) = vet(court, "Lord Blackwood bribed me.", holder="pip", extractor="local").lines
    assert (line.kept, line.claims, line.unknown_names) == (False, [], [])


def test_the_speeches_that_it_was_not_tuned_on():
    with extractor.read(extractor.SPEECHES / "held_out.jsonl") as cases:
        found = extractor.measure(cases, Models(extractor="local"), 1, lambda: None)
    assert found.precision.part >= 0.9 * found.precision.whole
    assert found.recall.part >= 0.85 * found.recall.whole
    assert found.left_blank.part >= 0.97 * found.left_blank.whole


def test_lightening_the_model_keeps_its_scores():
    pairs = [("Ann made off with the key.", f"{who} stole the key.") for who in ("Ann", "Bo")]
    full = entailment.Entailment(entailment.MODEL, in_full=True)
    assert entailment.load(None).scores(pairs) == pytest.approx(full.scores(pairs), abs=0.01)


def test_in_play_it_costs_no_call_and_logs_its_scores():
    actor = Scripted({"actor": ['"Silas lit a false light."', '"Drink up."']}, otherwise=Mock())
    with Game.start("drowned-lantern", provider=actor, extractor="local") as game:
        assert [each.kept for each in game.play(actor="marta").lines] == [False, True]
        read = next(call for call, _ in call_log.logged(session_of(game.world).store) if call.role == "extractor")
    assert "extractor" not in {each.role for each in actor.requests}
    assert max(json.loads(read.reply)) > 0.9


def test_a_folder_serves_as_a_name_does(tmp_path):
    assert entailment.Entailment(entailment._folder(entailment.MODEL)).scores([("Ann is dead.", "Ann is dead.")])[0] > 2
    with pytest.raises(OmniaError, match="cannot load"):
        Models(extractor=f"local:{tmp_path}")
