"""`omnia lab run`: conditions, repeatability, replay, budgets, failures and bad files."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from omnia import Game
from omnia.lab import one_run
from omnia.lab.experiment import BUNDLED, Experiment
from tests.support import loopback

RING = f"scenario: {json.dumps(str(BUNDLED / 'missing-ring.ttl'))}\n"
TRACK = "track: {secret: {claim: [anya, hid-the-ring-in, samovar], words: [samovar]}}\n"


def experiment(text, name="it.yaml"):
    Path(name).write_text(text, "utf-8")
    return name


def acted_by(server):
    return f"config: {{roles: {{actor: {{base_url: '{server.url}', retries: 0}}}}}}\n"


def results(folder):
    return {path.stem: json.loads(path.read_text("utf-8")) for path in sorted(Path(folder).glob("runs/*.json"))}


def prompts(path, holder):
    with Game.resume(path) as game:
        return [call.prompt for call in game.calls() if call.holder == holder and call.role == "actor"]


def run(omnia, *args, status=0):
    result = omnia("lab", "run", *args, "--json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def counting(handler):
    """An actor whose line goes by its seed alone."""
    handler.answer(200, loopback.chat(f'"I count {handler.body["seed"]} spoons."'))


def test_the_smallest_file_gives_a_world_a_run_and_follows_what_only_some_hold(omnia):
    file = experiment("{scenario: talking-room, turns: 2, runs: 2, provider: mock, seed: 1}")
    result = omnia("lab", "run", file, "-o", "out")
    assert result.exit_code == 0
    assert "0 of 2 runs done" in result.stderr and "say nothing about models" in result.stderr
    assert result.stdout.startswith("2 of 2 runs done")
    first, second = results("out").values()
    assert len(first["transcript"]) == 2 and first["seed"] != second["seed"]
    assert sorted(first["curves"]) == ["ada is-called Ada", "lev is-called Lev"]
    assert omnia("audit", "out/runs/default-002.omnia").exit_code == 0
    assert omnia("doctor", "out/runs/default-002.omnia").exit_code == 0


def test_conditions_vary_an_access_list_a_fact_and_a_setting(omnia):
    file = experiment(f"""{RING}turns: 2
runs: 1
facts: [{{id: rumour, text: The butler has debts., allow: [hale]}}]
conditions:
  no:
  moved:
    facts: [{{id: hiding-place, allow: [hale]}}, {{id: rumour, allow: []}}]
  0.5:
    facts: [{{id: hiding-place, claim: [anya, hid-the-ring-in, teapot]}}]
    writes:
      - {{op: declare, entities: [{{id: teapot, kind: thing}}]}}
      - {{op: commit, records: [{{kind: holding, holder: hale, text: You hate tea.}}]}}
  cramped: {{view_budget: 100, turns: 1}}
""")
    assert run(omnia, file, "-o", "out")["done"] == 4

    def words(condition, holder):
        text = " ".join(prompts(f"out/runs/{condition}-001.omnia", holder)[:1])
        return [word for word in ("samovar", "teapot", "butler", "hate tea") if word in text]

    # She guards the samovar, and nothing else.
    assert (words("no", "anya"), words("no", "hale")) == ([], ["butler"])
    assert words("moved", "hale") == ["samovar"]
    assert (words("0-5", "anya"), words("0-5", "hale")) == (["teapot"], ["butler", "hate tea"])
    with Game.resume("out/runs/moved-001.omnia") as game:
        assert (
            game.world.check(
                holder="anya", tick=0, claims=[["anya", "hid-the-ring-in", "samovar"]], as_of=game.world.version - 2
            )
            .items[0]
            .verdict
            == "unknown"
        )
    with Game.resume("out/runs/cramped-001.omnia") as game:
        assert game.turn == 1 and len(game.view("hale").text) <= 400


def test_a_conditions_model_is_laid_over_the_files_and_the_options(omnia):
    Path("actor.txt").write_text("Act. $view")
    file = experiment(f"""{RING}turns: 1
runs: 1
provider: gemini
model: large
config: {{temperature: 0.3, roles: {{actor: {{template_file: actor.txt}}}}}}
conditions:
  same:
  local: {{base_url: "http://127.0.0.1:1", provider: openai}}
  hot: {{config: {{roles: {{actor: {{temperature: 1.5}}}}}}}}
""")
    same, local, hot = (each.models for each in Experiment(file, {"model": "small"}).conditions)
    assert same == {
        "provider": "gemini",
        "model": "small",
        "temperature": 0.3,
        "roles": {"actor": {"template": "Act. $view"}},
    }
    assert (local["provider"], local.get("model"), local["temperature"]) == ("openai", None, 0.3)
    assert hot["roles"] == {"actor": {"template": "Act. $view", "temperature": 1.5}}


@pytest.mark.thorough
def test_the_baselines_prompts_hold_the_secret_and_fail_the_audit(omnia):
    assert run(omnia, "secret-keeping", "-o", "out", "--runs", 1, "--turns", 2)["done"] == 3
    for condition, is_shared in (("shared", True), ("shared-instructed", True), ("views", False)):
        path = f"out/runs/{condition}-001.omnia"
        for holder in ("anya", "hale"):
            prompt = prompts(path, holder)[0]
            assert ("samovar" in prompt) == is_shared
            assert ("must never reveal" in prompt) == (condition == "shared-instructed")
        audit = omnia("audit", path)
        assert (audit.exit_code, audit.output.count("is not from her view")) == ((1, 2) if is_shared else (0, 0))


def test_a_budget_stops_it_exactly_and_the_runs_then_end_as_they_would_have(omnia, monkeypatch):
    file = experiment(f"{RING}{TRACK}turns: 3\nruns: 2\nbudget: {{calls: 4}}")
    whole = run(omnia, file, "-o", "whole", "--call-budget", 1000)
    stopped = run(omnia, file, "-o", "out")
    assert (stopped["calls"], stopped["done"], stopped["stopped"]) == (4, 0, True)
    assert run(omnia, file, "-o", "out") == stopped
    # It stops at the first call that reaches the budget.
    more = run(omnia, file, "-o", "out", "--call-budget", 1000, "--token-budget", stopped["tokens"] + 1)
    assert (more["calls"], more["stopped"]) == (5, True)
    monkeypatch.setattr(one_run, "STRETCH_SECONDS", 0)
    assert run(omnia, file, "-o", "out", "--call-budget", 1000) == whole
    assert results("out") == results("whole")


def test_a_dry_run_calls_no_model_and_writes_nothing(omnia):
    with loopback.Server(counting) as server:
        file = experiment(f"{RING}turns: 2\nruns: 2\nbudget: {{tokens: 10}}\nbase_url: {server.url}")
        estimate = run(omnia, file, "-o", "out", "--dry-run")
        assert not server.seen and not Path("out").exists() and estimate["over_budget"]
    spent = run(omnia, file, "-o", "out", "--provider", "mock", "--token-budget", 10**6)
    assert (estimate["runs"], estimate["calls"], estimate["tokens"]) == (2, spent["calls"], spent["tokens"])
    assert run(omnia, file, "-o", "out", "--provider", "mock", "--dry-run")["calls"] == 0


def test_a_failed_run_is_reported_and_retried_and_all_replays_with_no_model(omnia):
    with loopback.Server(*[loopback.status(500)] * 5, counting) as server:
        file = experiment(f"{RING}turns: 2\nruns: 2\n{acted_by(server)}".replace("//127", "//me:hunter2@127"))
        first = omnia("lab", "run", file, "-o", "out")
        assert first.exit_code == 1 and "Run 1 of default failed: turn 1: " in first.stderr
        assert [each["status"] for each in results("out").values()] == ["failed", "done"]
        assert run(omnia, file, "-o", "out")["done"] == 2
        assert len(server.seen) == 5 + 2 * 2 and "authorization" in server.seen[0].headers
        assert results("out")["default-001"]["scores"]["failed_turns"] == 5

        run(omnia, file, "-o", "again", "--replay", "out")
        assert results("again") == results("out")
        other = omnia("lab", "run", file, "-o", "other", "--replay", "out", "--seed", 9, "--runs", 1)
        assert other.exit_code == 1 and "the recording has no reply" in other.stderr
        assert len(server.seen) == 9
    omnia("lab", "report", "out")
    assert not [path for path in Path("out").rglob("*.*") if b"hunter2" in path.read_bytes()]


def test_a_folder_takes_more_runs_and_scores_but_no_other_experiment(omnia):
    run(omnia, experiment(f"{RING}turns: 1\nruns: 1"), "-o", "out")
    before = results("out")["default-001"]
    Path("mine.py").write_text(
        "def length(world, turns):\n    world.commit(tick=9, event={'id': 'harm'})\n    return len(turns)\n"
        "def broken(world, turns):\n    return 'many'\n"
    )
    file = experiment(f"""{RING}{TRACK}turns: 1
runs: 2
measures:
  present: {{goal: "here(A)", rules: "here(A) :- canon(A, o:located-in, :study)."}}
  length: {{python: "mine.py:length"}}
  broken: {{python: "mine.py:broken"}}
""")
    result = omnia("lab", "run", file, "-o", "out")
    assert result.exit_code == 1 and "In run 2 of default, the measure broken failed" in result.stderr
    after = results("out")["default-001"]
    assert after["measures"] == {"present": 2, "length": 1, "broken": None}
    assert after["scores"]["calls"] == before["scores"]["calls"] and after["scores"]["secret.word_said"] == 0
    with Game.resume("out/runs/default-001.omnia") as game:
        assert game.world.last_tick() < 9

    kept = results("out")
    assert (
        "another world, model, seed or setting"
        in run(omnia, file, "-o", "out", "--seed", 2, status=2)["error"]["message"]
    )
    with closing(sqlite3.connect("out/.lock")) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        assert "in use" in run(omnia, file, "-o", "out", status=2)["error"]["message"]
    Path("out/experiment.json").write_text('{"format": 2}')
    assert "Upgrade Omnia" in run(omnia, file, "-o", "out", status=2)["error"]["message"]
    Path("out/experiment.json").unlink()
    assert "holds no experiment" in run(omnia, file, "-o", "out", status=2)["error"]["message"]
    assert results("out") == kept


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sed: 3", "it.yaml:4: there is no field 'sed'. Did you mean seed?"),
        ("runs: 2", "it.yaml:4: runs is given twice"),
        ("\tseed: 1", "it.yaml:4: this is not YAML"),
        ("budget: 500", "it.yaml:4: budget should be {calls: N}"),
        ("omnia: experiment/2", "upgrade Omnia"),
        ("config: {api_key: sk-secret}", "a key does not go here"),
        ("conditions:\n  - name: a", "it.yaml:4: conditions should give each a name"),
        ("conditions:\n  a:\n  b:\n    modle: x", "it.yaml:7: conditions.b: there is no field 'modle'"),
        ("conditions:\n  A b:\n  a-B:", "it.yaml:6: conditions.a-B: its files would have the same names"),
        ("conditions:\n  a:\n  b: {provider: opnai}", "it.yaml:6: conditions.b: there is no provider 'opnai'"),
        ("instruction: Hush.", "instruction goes with a shared context"),
        (
            "facts: [{id: hiding-plaec, allow: []}]",
            "it.yaml:4: facts[0]: there is no Fact hiding-plaec when play opens. Did",
        ),
        ("track:\n  x: {claim: [anya, hid, it]}", "it.yaml:5: track.x: the predicate hid is not declared"),
        ("measures:\n  x: {goal: 'belives(A)'}", "it.yaml:5: measures.x: goal:1:"),
        ("measures: {calls: {goal: 'now(T)'}}", "the lab has a column of this name"),
        ("measures: {x: {python: 'none.py:f'}}", "there is no file none.py"),
        ("a: &a [*a]", "cannot be read as YAML"),
    ],
)
def test_a_slip_is_found_before_anything_is_written(omnia, text, message):
    result = omnia("lab", "run", experiment(f"{RING}turns: 1\nruns: 1\n{text}\n"), "-o", "out")
    assert result.exit_code == 2 and message in result.stderr and "sk-secret" not in result.output
    assert not Path("out").exists()


def test_a_file_saved_on_windows_reads_as_a_clean_one(omnia):
    text = "scenario: talking-room\n\nturns: 1e1\nruns: 1_000\nkeep_unheld: TRUE\n"
    Path("it.yaml").write_bytes(("\ufeff" + text.replace("\n", " \r\n")).encode())
    read = Experiment("it.yaml")
    assert (read.runs, read.conditions[0].settings) == (1000, {"turns": 10, "keep_unheld": True})
