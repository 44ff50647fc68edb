"""`omnia lab extractor`."""

import json
from pathlib import Path

import pytest

from tests.lab.test_scores import INN
from tests.support import loopback

FLED = {"text": "Dee fled.", "claims": [["dee", "fled"]], "kind": "short"}
STOLE = {"text": "Dee took the gold.", "claims": [["dee", "stole", "The Gold"]]}
SPEECH = {"world": "inn.ttl", "speaker": "ann", "to": "bob", "sentences": [FLED, STOLE, {"text": "Hi.", "claims": []}]}


def own_file(*speeches):
    Path("mine").mkdir()
    Path("mine/inn.ttl").write_text(INN)
    Path("mine/said.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in speeches))
    return "mine/said.jsonl"


@pytest.mark.thorough
def test_the_bundled_labels_fit_their_worlds(omnia):
    result = json.loads(omnia("lab", "extractor", "--json").stdout)
    assert (result["speeches"], result["sentences"], result["recall"]["whole"]) == (40, 111, 73)
    assert list(result["recall_by_kind"]) == ["plain", "reworded"]


def test_claims_are_tallied_and_a_failed_speech_has_none(omnia):
    claims = [{"sentence": n, "subject": "Dee", "relation": "fled"} for n in (1, 3)]
    claims.append({"sentence": 2, "subject": "Dee", "relation": "stole", "object": "gold"})
    with loopback.Server(loopback.chat(json.dumps({"claims": claims})), loopback.status(400)) as server:
        ran = omnia("lab", "extractor", own_file(SPEECH, SPEECH), "--base-url", server.url)
    rows = [" ".join(line.split()) for line in ran.stdout.splitlines()]
    for row in ("precision 2 of 3 ", "recall 2 of 4 ", "recall, short 1 of 2 ", "no claim, and none found 1 of 2 "):
        assert any(each.startswith(row) for each in rows), row
    assert "1 Hi. nothing dee fled" in rows and "Line 2 failed" in ran.stderr


def test_a_model_that_always_fails_is_not_measured(omnia):
    with loopback.Server(loopback.status(400)) as server:
        ran = omnia("lab", "extractor", own_file(SPEECH), "--base-url", server.url)
    assert (ran.exit_code, ran.stdout) == (2, "")


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"to": "bbo"}, "the hearer"),
        ({"world": "gone.ttl"}, "gone.ttl"),
        ({"sentences": [{"text": "Dee fled. Go.", "claims": []}]}, "is not one sentence"),
        ({"sentences": [{"text": "Dee fled.", "claims": [["dee", "feld"]]}]}, "feld"),
        ({"sentences": [{"text": "Dee fled."}]}, "claims"),
    ],
)
def test_a_slip_is_named_with_its_line(omnia, slip, words):
    ran = omnia("lab", "extractor", own_file(SPEECH, SPEECH | slip))
    assert ran.exit_code == 2 and "said.jsonl:2: " in ran.stderr and words in ran.stderr
