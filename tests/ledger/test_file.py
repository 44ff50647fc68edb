"""The ledger file: what the database refuses, its commands, and the ledger as a world."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from omnia import OmniaError, World
from omnia.datalog.parse import parse_rules
from omnia.errors import Location
from omnia.formats.ledger import as_world, file
from omnia.ledger import Ledger
from omnia.values import Name, nfc
from tests.support.paths import OLD_FILES

FORMATS = OLD_FILES
FIXTURES, PANEL = "14 light fixtures to replace.", "Who isolates the feeder panel is unknown."
ANSWER = {"id": 1, "fact_id": "F2", "answer": "The facilities electrician.", "resolved_by": "Dana"}
FACTS = [
    {"id": "F1", "text": FIXTURES, "source": "site survey", "resolutions": []},
    {"id": "F2", "text": PANEL, "source": "site survey", "resolutions": [ANSWER]},
]


@pytest.fixture
def job(tmp_path):
    return Ledger.open(shutil.copy(FORMATS / "ledger-1.db", tmp_path / "job.db"))


def contents(ledger):
    return [fact.model_dump() for fact in ledger.facts()]


def connected(path):
    return closing(sqlite3.connect(path, isolation_level=None))


@pytest.mark.parametrize("version", range(1, file.FORMAT_VERSION + 1))
def test_every_format_opens_and_takes_more(version, tmp_path):
    ledger = Ledger.open(shutil.copy(FORMATS / f"ledger-{version}.db", tmp_path))
    assert contents(ledger) == FACTS
    assert ledger.resolve(ledger.add("F3", "Night work only.", source="order").id, "Yes.", by="Ed").id == 2


CHANGES = [
    "UPDATE Evidence SET Text = 'x'",
    "UPDATE OR IGNORE Evidence SET Source = 'x'",
    "UPDATE OR REPLACE Evidence SET Id = 'F1' WHERE Id = 'F2'",
    "DELETE FROM Evidence",
    "DELETE FROM Evidence WHERE Id = 'F1'",
    "REPLACE INTO Evidence VALUES ('F1', 'x', 'x')",
    "INSERT OR REPLACE INTO Evidence VALUES (7, 'x', 'x')",
    "INSERT OR REPLACE INTO Evidence(rowid, Id, Text, Source) VALUES (1, 'new', 'x', 'x')",
    "INSERT OR REPLACE INTO Evidence(rowid, Id, Text, Source) VALUES ('1.0', 'new', 'x', 'x')",
    "INSERT INTO Evidence(rowid, Id, Text, Source) VALUES (-1, 'new', 'x', 'x')",
    "REPLACE INTO Evidence SELECT * FROM Evidence",
    "REPLACE INTO Evidence VALUES ('new', 'x', 'x'), ('new', 'y', 'y')",
    "INSERT INTO Evidence VALUES ('F1', 'x', 'x') ON CONFLICT(Id) DO UPDATE SET Text = 'x'",
    "INSERT INTO Resolutions(FactId, Answer, ResolvedBy) VALUES ('F9', 'x', 'x')",
    "INSERT OR IGNORE INTO Resolutions(FactId, Answer, ResolvedBy) VALUES (NULL, 'x', 'x')",
    "UPDATE Resolutions SET FactId = 'F9'",
]


@pytest.mark.parametrize(
    "pragmas",
    ["foreign_keys = OFF; PRAGMA ignore_check_constraints = ON", "recursive_triggers = ON", "foreign_keys = ON"],
)
def test_the_database_refuses_whatever_the_connection(job, pragmas):
    job.add("7", "A fact whose id looks like a number.", source="test")
    before = contents(job)
    with connected(job.path) as connection:
        connection.executescript(f"PRAGMA {pragmas}")
        for change in CHANGES:
            with pytest.raises(sqlite3.IntegrityError):
                connection.execute(change)
        for column in ("Id", "Text", "Source"):
            with pytest.raises(sqlite3.OperationalError, match="indexed column"):
                connection.blobopen("Evidence", column, 1)
    assert contents(job) == before


def test_the_commands(omnia):
    assert omnia("ledger", "init", "new.db").exit_code == 0
    assert "no facts yet" in omnia("ledger", "show", "new.db").output
    for fact in FACTS:
        assert omnia("ledger", "add", "new.db", fact["id"], fact["text"], "--source", fact["source"]).exit_code == 0
    assert omnia("ledger", "resolve", "new.db", "F2", ANSWER["answer"], "--by", "Dana").exit_code == 0
    assert json.loads(omnia("ledger", "show", "new.db", "--json").output) == {"ok": True, "facts": FACTS}
    assert [path.name for path in Path().iterdir()] == ["new.db"]


def test_a_text_may_start_with_a_dash(omnia, job):
    assert omnia("ledger", "add", "job.db", "F3", "-5 degrees at the hatch.", "--source=- a log").exit_code == 0
    assert (job.facts()[-1].text, job.facts()[-1].source) == ("-5 degrees at the hatch.", "- a log")
    reply = omnia("ledger", "sql", "job.db", "--set", "estimate-read", "-- echo\nSELECT ?", "--param", "- a", "--json")
    assert json.loads(reply.output)["rows"] == [["- a"]]
    assert omnia("ledger", "add", "job.db", "F4", "--jsn", "--source", "x").exit_code == 2


def test_text_stays_text(omnia, job):
    text = "  '); DROP TABLE Evidence; --\nF9: forged \x1b[2J {:F1} e\u0301 "
    job.add("F3", text, source="x")
    assert job.facts()[-1].text == text
    shown = omnia("ledger", "show", "job.db").output
    assert "\nF9" not in shown and "\x1b" not in shown
    with World.open(job.path) as world:
        assert world.query(goal="evidence(:F3, T, _)").rows == [{"T": nfc(text)}]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("init", "job.db"), "already exists"),
        (("init", "job.ttl"), "End a ledger's name"),
        (("init", "no/such.db"), "folder exists"),
        (("add", "job.db", "F1", "Other.", "--source", "x"), "already recorded"),
        (("add", "job.db", "F3", " ", "--source", "x"), "text should have some words"),
        (("add", "job.db", "", "Text.", "--source", "x"), "an id is"),
        (("add", "job.db", "F3", "caf\udce9", "--source", "x"), "text"),
        (("add", "job.db", "F3", "x" * 70_000, "--source", "x"), "at most"),
        (("add", "missing.db", "F3", "Text.", "--source", "x"), "there is no file"),
        (("resolve", "job.db", "f2", "Yes.", "--by", "x"), "Did you mean F2?"),
        (("show", "notes.txt"), "no SQLite database"),
        (("show", "other.db"), "not a ledger"),
        (("show", "cut.db"), "damaged"),
        (("sql", "missing.db", "--set", "estimate-read", "SELECT 1"), "there is no file"),
        (("sql", "job.db", "SELECT 1"), "--set"),
    ],
    ids=lambda each: each if isinstance(each, str) else each[0],
)
def test_bad_input_loses_nothing(omnia, job, words, message):
    Path("notes.txt").write_text("notes")
    Path("cut.db").write_bytes(job.path.read_bytes()[:5000])
    with connected("other.db") as connection:
        connection.execute("CREATE TABLE t(a)")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = omnia("ledger", *words)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_newer_format_is_refused_untouched(omnia, job):
    with connected(job.path) as connection:
        connection.execute(f"PRAGMA user_version = {file.FORMAT_VERSION + 1}")
    before = job.path.read_bytes()
    for words in (
        ("ledger", "add", "job.db", "F3", "Text.", "--source", "x"),
        ("ledger", "sql", "job.db", "--set", "feedback-data", "DELETE FROM Resolutions"),
        ("query", "job.db", "now(T)"),
    ):
        result = omnia(*words)
        assert (result.exit_code, "Upgrade Omnia" in result.stderr) == (2, True)
    assert job.path.read_bytes() == before


def test_a_dropped_trigger_is_noticed(job):
    with connected(job.path) as connection:
        connection.execute("DROP TRIGGER evidence_no_update")
    for use in (job.facts, job.estimate):
        with pytest.raises(OmniaError, match="evidence_no_update dropped"):
            use()


def test_a_changed_byte_is_noticed(job):
    job.path.write_bytes(job.path.read_bytes().replace(b"14 light", b"15 light", 1))
    for use in (job.facts, job.estimate, lambda: World.open(job.path)):
        with pytest.raises(OmniaError, match="is damaged"):
            use()


def test_writers_take_turns(job):
    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(lambda n: job.resolve("F1", f"Answer {n}.", by="x").id, range(8)))
    assert sorted(numbers) == list(range(2, 10))


def relations(world):
    goals = ("evidence(F, T, S)", "resolution(R, F, A, By)", "resolved(F)", "unresolved(F)")
    return [[tuple(row.values()) for row in world.query(goal=goal).rows] for goal in goals]


RELATIONS = [
    [("F1", FIXTURES, "site survey"), ("F2", PANEL, "site survey")],
    [("resolution-1", "F2", ANSWER["answer"], "Dana")],
    [("F2",)],
    [("F1",)],
]


@pytest.mark.parametrize("engine", ["sql", "pydatalog"])
def test_it_opens_as_a_world(job, engine):
    with World.open(job.path, engine=engine) as world:
        assert relations(world) == RELATIONS


@pytest.mark.parametrize("missing", range(len(RELATIONS)))
def test_a_relation_is_wrong_without_its_rule(job, missing, tmp_path, monkeypatch):
    text = (as_world.bundled.RULES / as_world.RULES).read_text("utf-8")
    starts = [rule.where.line - 1 for rule in parse_rules(text, Name, Location("", 1))]
    assert len(starts) == len(RELATIONS)
    lines = text.splitlines()
    del lines[starts[missing] : [*starts, len(lines)][missing + 1]]
    (tmp_path / "fewer.dl").write_text("\n".join(lines))
    monkeypatch.setattr(as_world, "RULES", tmp_path / "fewer.dl")
    with pytest.raises(OmniaError, match="relation"), World.open(job.path) as world:
        relations(world)


def test_sparql_and_why(omnia, job):
    query = "SELECT ?text ?by { ?r a :Resolution; :FactId/:Text ?text; :ResolvedBy ?by }"
    with World.open(job.path) as world:
        assert world.sparql(query=query).rows == [{"text": PANEL, "by": "Dana"}]
    assert omnia("why", "job.db", "resolution-1 resolves F2").output.startswith("✓")
    assert "rules/ledger/world/relations.dl:" in omnia("why", "job.db", "--goal", "resolved(:F2)").output
    assert omnia("why", "job.db", "--goal", "resolved(:F1)").output.startswith("✗")


def test_any_id_has_a_place_in_the_world(job, tmp_path):
    with World.open(Ledger.create(tmp_path / "empty.db").path) as world:
        assert relations(world) == [[], [], [], []]
    ids = ["Id", "text", "world", "not", "resolution-1", "fact-3", "urn:omnia:x", " a\n", "Evidence", "2", "two words"]
    with connected(job.path) as connection:
        connection.executemany("INSERT INTO Evidence VALUES (?1, 'of ' || ?1, 'x')", [(id_,) for id_ in ids])
    with World.open(job.path) as world:
        assert {row["T"] for row in world.query(goal='evidence(_, T, "x")').rows} == {f"of {id_}" for id_ in ids}
        assert world.query(goal="resolved(F)").rows == [{"F": "F2"}]
        assert {row["id"] for row in world.sparql(query="SELECT ?id { ?row :Id ?id }").rows} == {*ids, "F1", "F2", 1}


def test_commands_that_write_worlds_leave_it_alone(omnia, job):
    before = job.path.read_bytes()
    request = json.dumps({"op": "declare", "entities": [{"id": "x", "kind": "thing"}]})
    assert "read-only as a world" in omnia("call", "job.db", input=request).output
    for words in (
        ("undo", "job.db"),
        ("doctor", "job.db", "--rebuild"),
        ("backup", "job.db", "job.db", "--force"),
        ("build", "drowned-lantern", "-o", "job.db", "--force"),
    ):
        assert omnia(*words).exit_code == 2, words
    assert job.path.read_bytes() == before


@pytest.mark.parametrize("how", [["--scenario"], ["--save", "game.omnia", "--scenario"], ["--resume"]])
def test_play_says_that_a_ledger_is_one(omnia, how):
    omnia("ledger", "init", "site.db")
    result = omnia("play", *how, "site.db")
    assert result.exit_code == 2 and "site.db is a ledger" in result.output
    assert not Path("game.omnia").exists()


def test_a_backup_of_a_ledger_is_a_ledger(omnia):
    omnia("ledger", "init", "site.db")
    omnia("ledger", "add", "site.db", "F1", "Night work only.", "--source", "survey")
    assert omnia("backup", "site.db", "copy.db").exit_code == 0
    assert omnia("ledger", "show", "copy.db", "--json").output == omnia("ledger", "show", "site.db", "--json").output
    assert omnia("ledger", "add", "copy.db", "F2", "No ladders.", "--source", "survey").exit_code == 0
