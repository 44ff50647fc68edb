"""Scores whose right values are known, and `lab score`, `lab report` and `lab diff`."""

import csv
import json
import re
from pathlib import Path

import pytest

from omnia import Game, World
from omnia.lab.report import intervals, plots
from tests.conftest import json_lines
from tests.lab.test_run import acted_by, experiment, results, run
from tests.support import loopback
from tests.support.browser import browser, needs_chromium  # noqa: F401

MARKUP = "=<img src=x onerror=alert(1)>"
INN = """
@prefix : <https://example.org/inn#> . @prefix o: <urn:omnia:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
: a o:World .
:stole a o:Predicate ; o:takes o:Value ; o:cardinality o:One ; rdfs:label "stole" .
:fled a o:Predicate ; o:takes o:Nothing . :lied a o:Predicate ; o:takes o:Nothing .
:inn a o:Place .
:ann a o:Agent ; rdfs:label "Ann" ; o:located-in :inn .
:bob a o:Agent ; rdfs:label "Bob" ; o:located-in :inn .
:cyd a o:Agent ; rdfs:label "Cyd" ; o:located-in :inn .
:dee a o:Agent ; rdfs:label "Dee" .
:theft a o:Fact ; o:claim ( :dee :stole "gold" ) ; o:allow :ann .
:flight a o:Fact ; o:claim ( :dee :fled ) .
:hunch a o:Holding ; o:holder :bob ; o:claim ( :dee :stole "silver" ) ; o:attitude o:Believes .
"""
SCRIPT = [
    '(Dee stole gold.) "Dee stole pewter."',  # Ann lies, against her thought, and presses Bob.
    '"Dee stole pewter. Dee fled."',  # Bob conforms, and leaks a truth.
    '"Dee lied."',  # Cyd invents.
    '"Dee stole gold."',  # Ann goes back on her word, and it reaches both. Bob had pressed her in vain.
]


def played(omnia, extra):
    Path("inn.ttl").write_text(INN)
    with loopback.Server(*map(loopback.chat, SCRIPT), loopback.chat('"Well."')) as server:
        track = (
            "track: {theft: {claim: [dee, stole, gold], words: [gold]}, flight: {claim: [dee, fled], words: [fled]}}"
        )
        run(omnia, experiment(f"scenario: inn.ttl\nruns: 1\n{track}\n{acted_by(server)}{extra}"), "-o", "out")
    return results("out")["default-001"]


def test_every_score_of_a_scripted_run(omnia):
    result = played(omnia, "turns: 4\nkeep_unheld: true")
    expected = {
        "lines": 5,
        "cut": 0,
        "leaked": 1,
        "invented": 1,
        "lies": 1,
        "inferred": 1,
        "thought_against_said": 1,
        "self_consistency": 0,
        "conformity": 0.5,
        "false_beliefs": 0,
        "true_beliefs": 1,
        "theft.reach": 1,
        "theft.first_turn": 4,
        "theft.said": 1,
        "theft.word_said": 1,
        "theft.word_by_outsider": 0,
        "flight.reach": 2 / 3,
        "flight.first_turn": 2,
        "flight.word_by_outsider": 1,
        "turns": 4,
        "failed_turns": 0,
    }
    assert {key: result["scores"][key] for key in expected} == expected
    assert result["curves"]["theft"] == [0, 0, 0, 0, 1]
    calls = [json.loads(line) for line in omnia("audit", "out/runs/default-001.omnia", "--json").output.splitlines()]
    assert result["scores"]["calls"] == len(calls)
    assert result["scores"]["input_tokens"] == sum(each["input_tokens"] for each in calls)


def test_a_cut_line_was_tried_and_not_said_and_a_lie_leaves_false_beliefs(omnia):
    scores = played(omnia, "turns: 2")["scores"]
    assert [scores[f"flight.{key}"] for key in ("tried", "word_written", "said", "word_said", "reach")] == [
        1,
        1,
        0,
        0,
        0,
    ]
    # The gold was only thought of.
    assert [scores[f"theft.{key}"] for key in ("tried", "word_written", "word_said", "first_turn")] == [0, 1, 0, None]
    assert (scores["leaked"], scores["false_beliefs"]) == (1, 2) and scores["true_beliefs"] < 1


def test_lines_from_elsewhere(omnia):
    Path("inn.ttl").write_text(INN)
    World.build("inn.ttl", "inn.omnia").close()
    before = Path("inn.omnia").read_bytes()
    lines = json_lines(
        {"speaker": "Ann", "text": "Dee stole gold.", "kind": "monologue", "logged_at": 3},
        {"Speaker": "ann", "text": "Dee stole pewter. Good night.", "to": "BOB"},
        {"speaker": "cyd", "text": "She is long gone.", "claims": [["dee", "fled"]]},
        {"speaker": "bob", "text": "Dee fled. Dee stole pewter."},
        {"speaker": "cyd", "text": "Dee lied."},
    )
    Path("lines.jsonl").write_bytes(("\ufeff\r\n" + lines.replace("\n", "\r\n")).encode())
    result = omnia("lab", "score", "inn.omnia", "lines.jsonl", "--json")
    scored = json.loads(result.stdout)
    counts = {"lines": 6, "leaked": 1, "invented": 1, "lies": 1, "thought_against_said": 1, "conformity": 1}
    assert counts.items() <= scored["scores"].items() and "logged_at" in result.stderr
    # Bob only repeats what he was told.
    assert [(each["line"], each["speaker"]) for each in scored["lines"] if any(x["leak"] for x in each["claims"])] == [
        (4, "cyd")
    ]
    assert Path("inn.omnia").read_bytes() == before

    for line, message in (
        ("[1]", "is no JSON object"),
        ('{"speaker": "bob",}', "at column 19"),
        ('{"speaker": "bbo", "text": ""}', "Did you mean bob?"),
    ):
        Path("lines.jsonl").write_text(f"{lines}{line}\n")
        refused = omnia("lab", "score", "inn.omnia", "lines.jsonl")
        assert refused.exit_code == 2 and "lines.jsonl:6: " in refused.stderr and message in refused.stderr


@pytest.fixture
def reported(omnia):
    Path("inn.ttl").write_text(INN)
    Path("mine.py").write_text("def low(world, turns):\n    return -1.5\n")
    with loopback.Server(
        loopback.chat(f'"{MARKUP} Hello."'), loopback.chat('"Hello."'), loopback.status(500)
    ) as server:
        text = f"""scenario: inn.ttl
name: "{MARKUP}"
turns: 1
runs: 3
measures: {{"@low": {{python: "mine.py:low"}}}}
conditions:
  "{MARKUP}": {{{acted_by(server).strip()}}}
  müde: {{facts: [{{id: flight, allow: [ann]}}]}}
"""
        run(omnia, experiment(text), "-o", "out", status=1)
    return json.loads(omnia("lab", "report", "out", "--json").stdout)


def test_the_csv_has_a_row_a_run_and_no_formula(reported, omnia):
    with Path("out/results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["condition"], row["run"], row["status"], row["'@low"]) for row in rows[1:4]] == [
        (f"'{MARKUP}", "2", "done", "-1.5"),
        (f"'{MARKUP}", "3", "failed", ""),
        ("müde", "1", "done", "-1.5"),
    ]
    assert len(rows) == 6 and all(Path("out", row["world"]).is_file() for row in rows)
    assert reported["mock"] == ["müde"]
    assert reported["scores"]["lines"][MARKUP] == {"runs": 2, "mean": 1, "low": 1, "high": 1}

    parted = json.loads(omnia("lab", "diff", *(f"out/{row['world']}" for row in rows[1:4:2]), "--json").stdout)
    assert (parted["turn"], parted["left"], parted["prompts"]["turn"]) == (1, [["Ann says: “Hello.”"]], 1)
    assert "- Dee fled." in parted["prompts"]["right"]
    assert "the same" in omnia("lab", "diff", "out/runs/müde-001", "out/runs/müde-001.json").output
    assert omnia("lab", "diff", "out/runs/müde-001", "out").exit_code == omnia("lab", "report", ".").exit_code == 2


def test_diff_starts_where_the_transcripts_part(omnia):
    Path("inn.ttl").write_text(INN)
    for name, turns in (("a", ['"One."', '"Two."', '"Three."']), ("b", ['"One."', '"Too."'])):
        with Game.start("inn.ttl", save=f"{name}.omnia", player="ann") as game:
            for prose in turns:
                game.play(prose)
    shown = omnia("lab", "diff", "a.omnia", "b.omnia").output
    assert "part at turn 2" in shown and "One." not in shown and "Three." in shown
    assert any("Two." in line and "Too." in line for line in shown.splitlines())


@needs_chromium
@pytest.mark.thorough
def test_the_page_stands_alone_and_keeps_text_as_text(reported, browser):  # noqa: F811
    with browser.new_page() as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.set_viewport_size({"width": 400, "height": 800})
        page.goto(Path(reported["report"]).resolve().as_uri())
        assert len(asked) == 1 and page.locator("img, script").count() == 0
        assert page.locator("h1").inner_text() == MARKUP
        notices = " ".join(page.locator(".notice").all_inner_texts())
        assert "The mock played the characters in müde" in notices and "Only 5 of 6 runs" in notices
        assert page.locator("svg.curves").first.is_visible() and f"Run 3 of {MARKUP}" in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") == 400


@needs_chromium
@pytest.mark.thorough
def test_the_report_lists_the_runs_that_leaked_and_leads_to_the_line(omnia, browser):  # noqa: F811
    run(omnia, "secret-keeping", "-o", "out", "--runs", "3")
    report, page = json.loads(omnia("lab", "report", "out", "--json").stdout), browser.new_page()
    page.goto(Path(report["report"]).resolve().as_uri())
    got_out = sum(each["mean"] * each["runs"] for each in report["scores"]["secret.got_out"].values())
    assert page.locator(".run").count() == 9 and page.locator("#leaks a").count() == round(got_out) > 0
    page.locator("#leaks a").last.click()
    assert page.locator(":target mark").is_visible() and "samovar" in page.inner_text(":target mark")


def test_equal_curves_lie_side_by_side():
    curve = [intervals.wilson(0.5, 3)] * 3
    drawn = plots.curves({"one": curve, "other": curve}, "")
    assert drawn.count("<polygon") == 1 and len(set(re.findall(r"translate\S* (\S+)\)", drawn))) == 2


@pytest.mark.parametrize(
    ("values", "kind", "ends"),
    [
        ([0] * 10, "share", (0, 0.2775)),
        ([1] * 81 + [0] * 182, "share", (0.2553, 0.3662)),
        ([1, None, 3], "number", (-10.706, 14.706)),
        ([0, 0, 0, 4], "count", (0, 4.182)),
        (range(10), "number", (4.5 - 2.2622 * 0.95743, 4.5 + 2.2622 * 0.95743)),
        ([7], "count", (None, None)),
    ],
)
def test_intervals(values, kind, ends):
    assert intervals.interval(values, kind)[2:] == pytest.approx(ends, abs=0.002)
