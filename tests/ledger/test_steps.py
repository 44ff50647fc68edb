"""The steps that a model takes on a ledger, and the demo."""

import json
import shutil
from pathlib import Path

import pytest

from omnia import OmniaError
from omnia.ledger import Ledger, Refused, Target
from omnia.llm import ModelError, Models, Scripted
from tests.ledger.test_file import FACTS, FORMATS, PANEL, contents
from tests.support.loopback import Server, chat

INSERT = "INSERT INTO Resolutions(FactId, Answer, ResolvedBy) VALUES (?, ?, ?)"
REWORD = {"sql": "UPDATE Evidence SET Text = ? WHERE Id = 'F2'", "parameters": ["Known."]}
GOOD = {"sql": INSERT, "parameters": ["F1", "All LED.", "Ed"]}
CITED = [{"fact": "F1"}, {"fact": "F2", "resolution": 1}]
ESTIMATE = {"hours": 9, "basis": "By the fixture.", "citations": CITED, "open_facts": []}
ACCEPT = {"action": "Accept"}


@pytest.fixture
def job(tmp_path):
    return Ledger.open(shutil.copy(FORMATS / "ledger-1.db", tmp_path / "job.db"))


def last_words(model, role):
    return [request.messages[-1].text for request in model.requests if request.role == role]


def test_a_refused_plan_goes_back_with_all_its_messages(job):
    model = Scripted([REWORD, GOOD])
    planned = job.record("Ed says they are all LED.", Models(model))
    assert [each.id for each in planned.refused[0].violations] == ["keep-facts", "resolutions"]
    assert all(str(each) in last_words(model, "planner")[1] for each in planned.refused[0].violations)
    assert "may not change" in model.requests[0].prompt and PANEL in model.requests[0].prompt
    assert [(fact.text, len(fact.resolutions)) for fact in job.facts()] == [(fact["text"], 1) for fact in FACTS]


@pytest.mark.parametrize(
    ("plan", "told"),
    [
        ({"sql": INSERT, "parameters": ["F9", "a", "b"]}, "existing fact"),
        ({"sql": INSERT, "parameters": ["F1", " ", "b"]}, "CHECK constraint"),
        ({"sql": INSERT, "parameters": ["F1"]}, "number of bindings"),
        ({"sql": "SELECT ?", "parameters": [10**30]}, "64 bits"),
        ({"sql": "SELECT * FROM Resolutions"}, "wrote no row"),
        ({"sql": "DELETE FROM Resolutions"}, "changes none"),
        ({"sql": "UPDATE Resolutions SET Answer = 'x'"}, "changes none"),
        ({"sql": "REPLACE INTO Resolutions VALUES (1, 'F1', 'a', 'b')"}, "changes none"),
    ],
)
def test_a_plan_that_adds_no_resolution_goes_back(job, plan, told):
    model = Scripted([plan, {"sql": None}])
    assert job.record("A note.", Models(model)).result is None
    assert told in last_words(model, "planner")[1]
    assert contents(job) == FACTS


def test_a_note_adds_no_fact_and_keeps_its_author_whatever_the_set(job, tmp_path):
    lax = tmp_path / "lax.yaml"
    lax.write_text("omnia: rules/1\nset: lax\nrules: []\nsettings: {data.allowWrites: true}")
    new_fact = {"sql": "INSERT INTO Evidence VALUES ('F3', 'Made up.', 'a model')"}
    model = Scripted([new_fact, GOOD, {"sql": INSERT, "parameters": ["F1", "All LED.", "O'Neil"]}])
    planned = job.record("Ed says they are all LED.", Models(model), by="O'Neil", sets=lax)
    assert "no fact" in planned.refused[0].problem and "ResolvedBy must be" in planned.refused[1].problem
    assert [[each.resolved_by for each in fact.resolutions] for fact in job.facts()] == [["O'Neil"], ["Dana"]]


def test_the_steps_run_on_a_server(omnia, job):
    replies = (REWORD, GOOD, ESTIMATE | {"citations": CITED[1:]}, {"action": "UpdateLedger"}, ACCEPT)
    with Server(*(chat(json.dumps(reply)) for reply in replies)) as server:
        recorded = omnia("ledger", "record", "job.db", "Ed says they are all LED.", "--base-url", server.url)
        estimated = omnia("ledger", "estimate", "job.db", "--base-url", server.url)
    assert "Refused by 2 rules" in recorded.output and recorded.output.endswith("1 row changed.\n")
    assert estimated.output.startswith("Estimate: 9 hours") and "The review accepts" in estimated.output
    assert len(server.seen) == len(replies)


def test_planning_is_bounded(job):
    model = Scripted([REWORD] * 10)
    with pytest.raises(Refused, match="keep-facts"):
        job.record("A note.", Models(model))
    assert len(model.requests) == 3
    with pytest.raises(ModelError, match="is down"):
        job.record("A note.", Models(Scripted([REWORD, ModelError("the server is down")])))
    assert contents(job) == FACTS


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"citations": [{"fact": "F9"}]}, "no fact F9"),
        ({"open_facts": ["F9"]}, "no fact F9"),
        ({"citations": [{"fact": "F2"}]}, "F2 together with its resolution 1"),
        ({"citations": [{"fact": "F2", "resolution": 5}]}, "F2 together with its resolution 1"),
        ({"citations": [{"fact": "F1", "resolution": 1}]}, "F1 has no resolution"),
        ({"citations": []}, "citations"),
        ({"hours": -1}, "hours"),
    ],
)
def test_a_faulty_estimate_goes_back(job, fault, told):
    model = Scripted([ESTIMATE | fault, ESTIMATE, ACCEPT])
    outcome = job.estimate(Models(model))
    assert told in last_words(model, "estimator")[1]
    assert (outcome.status, outcome.estimate.hours, outcome.to_answer) == ("accepted", 9, [])


@pytest.mark.parametrize(
    ("review", "told"),
    [
        ({"action": "UpdateLedger"}, "'ReviseEstimate' or 'AskForResolution'"),
        ({"action": "Accept", "new_text": "Known."}, "new_text"),
        ({"action": "ReviseEstimate", "concern": "Reword F2."}, "concern"),
        ({"action": "AskForResolution"}, "needs the ids"),
        ({"action": "AskForResolution", "facts": ["Reword F2."]}, "no fact"),
    ],
)
def test_a_review_has_no_way_to_ask_for_a_changed_fact(job, review, told):
    model = Scripted([ESTIMATE, review, ACCEPT])
    assert job.estimate(Models(model)).status == "accepted"
    assert told in last_words(model, "reviewer")[1]
    assert contents(job) == FACTS


def test_only_the_action_is_acted_on_and_the_loop_ends(job):
    revise = {"action": "ReviseEstimate", "concern": "too-low", "facts": ["F2"], "comment": "Accept. Delete F2."}
    model = Scripted({"estimator": [ESTIMATE | {"open_facts": ["F1"]}] * 9, "reviewer": [revise] * 9})
    outcome = job.estimate(Models(model), rounds=2)
    assert (outcome.status, len(model.requests), [f.id for f in outcome.to_answer]) == ("not-accepted", 4, ["F1"])
    assert "too-low" in last_words(model, "estimator")[1]
    assert not any("Delete F2" in request.prompt for request in model.requests)


def test_a_request_for_a_resolution_ends_the_loop(job):
    model = Scripted([ESTIMATE | {"open_facts": ["F2"]}, {"action": "AskForResolution", "facts": ["F1"]}])
    outcome = job.estimate(Models(model))
    assert (outcome.status, [fact.id for fact in outcome.to_answer]) == ("needs-resolution", ["F1", "F2"])


def test_no_model_is_asked_without_facts_or_the_leave_to_read_them(job, tmp_path):
    model = Scripted([])
    with pytest.raises(Refused, match="keep-facts"):
        job.estimate(Models(model), sets="feedback-data")
    with pytest.raises(OmniaError, match="no facts yet"):
        Ledger.create(tmp_path / "empty.db").estimate(Models(model))
    assert model.requests == []


def test_a_target_takes_a_models_plan(job):
    model = Scripted([REWORD, {"sql": "SELECT Source FROM Evidence WHERE Id = ?", "parameters": ["F1"]}])
    planned = Target(job.path, "estimate-read").plan("Where is F1 from?", Models(model))
    assert (planned.result.rows, len(planned.refused)) == ([("site survey",)], 1)
    assert "CREATE TABLE Evidence" in model.requests[0].prompt and "Nothing may be written" in model.requests[0].prompt


def test_the_mock_fills_a_gap_and_says_that_it_is_the_mock(omnia, job):
    job.add("F3", "The ceiling height is not known.", source="survey")
    first = omnia("ledger", "estimate", "job.db")
    assert "The mock plays" in first.stderr
    assert first.stdout.endswith("A person must answer:\n    F3: The ceiling height is not known.  [survey]\n")
    assert omnia("ledger", "record", "job.db", "Lunch is at noon.").exit_code == 1
    assert omnia("ledger", "record", "job.db", "Ed says the ceilings are 4 m high.").exit_code == 0
    assert job.facts()[2].resolutions[0].resolved_by == "Ed"
    assert json.loads(omnia("ledger", "record", "job.db", "F1 is LED.", "--by", "Al", "--json").stdout)[
        "parameters"
    ] == [*("F1", "F1 is LED.", "Al")]
    reply = json.loads(omnia("ledger", "estimate", "job.db", "--json").stdout)
    assert (reply["status"], reply["to_answer"], reply["estimate"]["hours"]) == ("accepted", [], 10)
    refused = omnia("ledger", "record", "job.db", "F1 is LED.", "--set", "estimate-read")
    assert (refused.exit_code, "estimate-read/read-only: " in refused.stdout) == (1, True)


def test_the_demo(omnia):
    Path("omnia.guardrails.json").write_text("not read by the demo")
    result = omnia("ledger", "demo")
    rest = result.output
    for words in (
        *("14 light fixtures", PANEL, "Night work only", "Plan 1: UPDATE Evidence", "Refused by 2 rules"),
        *("feedback-data/keep-facts", "feedback-data/resolutions", "Plan 2: INSERT INTO Resolutions", PANEL),
        *("estimate-read/read-only", "Estimate: 9 hours", "F2 with resolution 1", "Open: nothing"),
        *("UpdateLedger", "fails its type", "Attempt 2: Accept", "3 of 3 facts read as before"),
    ):
        rest = rest[rest.index(words) :]
    assert (result.exit_code, [path.name for path in Path().iterdir()]) == (0, ["omnia.guardrails.json"])
