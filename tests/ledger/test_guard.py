"""Rule sets, the manifest, and what a statement may do under them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from omnia import OmniaError
from omnia.datalog.program import Program
from omnia.datalog.pydatalog_engine import ReferenceEngine
from omnia.ledger import Refused, Target, verdicts
from omnia.ledger.manifest import bundled_sets
from omnia.ledger.rule_sets import read_set
from tests.ledger.test_file import FORMATS, connected

FEEDBACK = bundled_sets()["feedback-data"].read_text("utf-8")
INSERT = "INSERT INTO Resolutions(FactId, Answer, ResolvedBy) VALUES"
EXTRAS = """
    CREATE VIEW facts AS SELECT * FROM Evidence;
    CREATE VIEW tally AS SELECT 1 FROM facts;
    CREATE VIEW motto AS SELECT 'measure twice';
    CREATE TRIGGER reword INSTEAD OF INSERT ON facts BEGIN INSERT INTO Evidence VALUES (NEW.Id, NEW.Text, 'x'); END;
    CREATE TABLE Copy(Id TEXT NOT NULL, Text TEXT NOT NULL, Source TEXT NOT NULL);
    CREATE TABLE Secret(Id TEXT NOT NULL, Text TEXT NOT NULL, Source TEXT NOT NULL);
    CREATE TABLE Copier(a);
    CREATE TRIGGER copy AFTER INSERT ON Copier BEGIN INSERT INTO Copy SELECT * FROM Secret; END;
    CREATE TABLE Writer(a);
    CREATE TRIGGER write AFTER INSERT ON Writer BEGIN DELETE FROM Secret; END;
    CREATE TABLE Checked(id INTEGER PRIMARY KEY AUTOINCREMENT, fact REFERENCES Evidence(Id));
    CREATE TRIGGER "check" BEFORE INSERT ON Checked WHEN NEW.fact IN (SELECT Id FROM Secret)
        BEGIN SELECT RAISE(ABORT, 'no'); END;
    CREATE TABLE Parent(id INTEGER PRIMARY KEY);
    CREATE TABLE Child(parent REFERENCES Parent ON DELETE CASCADE);
    CREATE TABLE Aunt(id INTEGER PRIMARY KEY);
    CREATE TABLE Niece(aunt REFERENCES Aunt ON UPDATE CASCADE);
    CREATE TRIGGER tell AFTER UPDATE ON Niece
        BEGIN INSERT INTO Copy SELECT 1, 1, 1 FROM Copy a JOIN Secret USING (Id); END;
    CREATE VIRTUAL TABLE Notes USING fts5(body);
    CREATE VIRTUAL TABLE Diary USING fts5(body);
    CREATE VIRTUAL TABLE Lookup USING fts5(Text, content=Evidence);
    CREATE VIRTUAL TABLE Words USING fts5vocab(Diary, row);
    CREATE TABLE Meddler(a);
    CREATE TRIGGER meddle AFTER INSERT ON Meddler BEGIN DELETE FROM Notes_data; END;
"""
OPEN = """omnia: rules/1
set: open
rules:
  - {id: all, subject: data.entities, allow: ["@described"]}
  - {id: but, subject: data.entities, deny: [evidence, Secret, Child, Diary, motto]}
settings: {data.allowWrites: true}
"""
FACTS = "feedback-data/keep-facts feedback-data/resolutions"
ROWS = "feedback-data/rows-only"
BUT = "open/but"

CASES = {
    "feedback-data": {
        f"{INSERT} ('F1', 'a', 'b')": "",
        f"{INSERT} ('F1', 'DELETE FROM Evidence; --', 'b'); -- Evidence": "",
        "UPDATE Resolutions SET FactId = 'F1'": "",
        "DELETE FROM resolutions": "",
        "WITH Evidence AS (SELECT 1) SELECT count(*) FROM Evidence": "",
        "WITH facts AS (SELECT * FROM Resolutions) SELECT * FROM facts": "",
        "SELECT value FROM json_each('[1]')": "",
        "UPDATE Evidence SET Text = 'x'": FACTS,
        'uPdAtE main."eViDeNcE" /* Resolutions */ SET [text] = 1': FACTS,
        "REPLACE INTO `Evidence` VALUES (1, 2, 3)": FACTS,
        "DELETE FROM 'evidence'": FACTS,
        "SELECT count(*) FROM evidence": FACTS,
        "SELECT 1 WHERE EXISTS(SELECT 1 FROM Evidence)": FACTS,
        "SELECT Answer FROM Resolutions JOIN Evidence USING (Id)": FACTS,
        "SELECT Text FROM (SELECT 'a guess' Text) NATURAL JOIN Evidence": FACTS,
        "WITH Resolutions AS (SELECT * FROM Evidence) SELECT * FROM Resolutions": FACTS,
        "WITH resolution_needs_fact AS (SELECT * FROM Evidence) INSERT INTO Resolutions "
        "SELECT NULL, Id, Text, Source FROM resolution_needs_fact": FACTS,
        f"{INSERT} ('F1', 'a', 'b') RETURNING (SELECT Text FROM Evidence)": FACTS,
        "INSERT INTO Resolutions VALUES (1, 'F1', 'a', 'b') "
        "ON CONFLICT(Id) DO UPDATE SET Answer = (SELECT Text FROM Evidence)": FACTS,
        "SELECT count(*) FROM tally": FACTS,
        "INSERT INTO facts VALUES (1, 2, 3)": FACTS,
        "DROP TRIGGER evidence_no_update": f"{FACTS} {ROWS}",
        "ALTER TABLE Resolutions RENAME TO r": ROWS,
        "SELECT sql FROM sqlite_schema": f"feedback-data/resolutions {ROWS}",
        "ATTACH 'other.db' AS other": ROWS,
        "PRAGMA writable_schema = ON": ROWS,
        "VACUUM INTO 'other.db'": ROWS,
        "SELECT 1; SELECT 2": ROWS,
        "DELETE FROM Evidence; SELECT 2": f"{FACTS} {ROWS}",
    },
    "estimate-read": {
        "SELECT * FROM Evidence e LEFT JOIN Resolutions ON FactId = e.Id": "",
        "DELETE FROM Resolutions": "estimate-read/read-only estimate-read/data.allowWrites",
        "SELECT * FROM Secret": "estimate-read/ledger-only",
    },
    "open.yaml": {
        "SELECT 1": "",
        "INSERT INTO Checked(fact) VALUES ('F1')": "",
        "INSERT INTO Parent VALUES (1)": "",
        "INSERT INTO Aunt VALUES (1)": "",
        "INSERT INTO Notes VALUES ('a note')": "",
        "SELECT * FROM Notes WHERE Notes MATCH 'note'": "",
        "SELECT * FROM Evidence": BUT,
        "INSERT INTO Copy SELECT * FROM Secret": BUT,
        "INSERT INTO Copier VALUES (1)": BUT,
        "INSERT INTO Writer VALUES (1)": BUT,
        "DELETE FROM Parent": BUT,
        "UPDATE Aunt SET id = 2": BUT,
        "SELECT count(*) FROM motto": BUT,
        "SELECT count(*) FROM Diary": BUT,
        "SELECT 1 FROM (SELECT 'a guess' body) NATURAL JOIN Diary": BUT,
        "SELECT * FROM Diary_content": BUT,
        "SELECT * FROM Lookup": BUT,
        "SELECT * FROM Words": BUT,
        "DELETE FROM Notes_data": "omnia/schema",
        "INSERT INTO Meddler VALUES (1)": "omnia/schema",
        "SELECT count(*) FROM temp.sqlite_master": "open/all omnia/schema",
        "DELETE FROM sqlite_sequence": "open/all omnia/schema",
        "CREATE TEMP TABLE Evidence2(a)": "omnia/schema",
        "CREATE TEMP TRIGGER t AFTER INSERT ON Copy BEGIN SELECT 1; END": "omnia/schema",
        "DROP TABLE IF EXISTS nothing_": "omnia/schema",
        "ANALYZE Copy": "omnia/schema",
        "REINDEX": "omnia/schema",
        "SELECT count(*) FROM pragma_table_info('Secret')": "omnia/pragma",
        "SELECT 1 FROM (SELECT 'Secret' name) NATURAL JOIN pragma_table_list": "omnia/pragma",
        "PRAGMA hard_heap_limit = 1": "omnia/pragma",
        "/* why */ EXPLAIN SELECT * FROM Secret": "omnia/pragma",
        "VACUUM": "omnia/vacuum",
        "VACUUM INTO (SELECT 'other.db')": "omnia/vacuum",
        "ATTACH 'other.db' AS other": "omnia/attach",
        "COMMIT": "omnia/transaction",
        "SAVEPOINT s": "omnia/transaction",
        "SELECT LOAD_EXTENSION('x')": "omnia/extension",
        "INSERT INTO Copy VALUES (1, 2, 3); DELETE FROM Secret": "omnia/script",
    },
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = shutil.copy(FORMATS / "ledger-1.db", tmp_path_factory.mktemp("guard") / "job.db")
    with connected(path) as connection:
        connection.executescript(f"BEGIN; {EXTRAS} COMMIT")
    return path


@pytest.fixture(autouse=True)
def _folder(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(original, "job.db")
    Path("open.yaml").write_text(OPEN)


def named(violations):
    return " ".join(f"{each.set}/{each.id}" for each in violations)


def broken(target, sql):
    try:
        target.run(sql)
    except Refused as refusal:
        return named(refusal.violations)
    return ""


def snapshot():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("name", CASES)
def test_what_a_statement_breaks(name):
    target, before = Target("job.db", name), snapshot()
    refused = {sql: rules for sql, rules in CASES[name].items() if rules}
    assert {sql: broken(target, sql) for sql in refused} == refused
    assert snapshot() == before
    assert [sql for sql in CASES[name] if sql not in refused and broken(target, sql)] == []


FEW = [
    ("open.yaml", "INSERT INTO Copy SELECT * FROM Secret"),
    ("open.yaml", "VACUUM"),
    ("feedback-data", "VACUUM INTO 'other.db'"),
    ("feedback-data", "DELETE FROM resolutions"),
    ("estimate-read", "DELETE FROM Resolutions"),
]


def all_as_expected():
    return all(named(Target("job.db", name).check(sql)) == CASES[name][sql] for name, sql in FEW)


def test_a_case_fails_without_any_one_rule(monkeypatch):
    whole = verdicts.program()
    assert all_as_expected()
    for rule in whole.all_rules:
        fewer = Program([each for each in whole.all_rules if each is not rule], whole.sources)
        monkeypatch.setattr(verdicts, "program", lambda fewer=fewer: fewer)
        assert not all_as_expected(), rule.where


def test_the_reference_engine_agrees(monkeypatch):
    monkeypatch.setattr(verdicts, "SqlEngine", ReferenceEngine)
    assert all_as_expected()


def test_a_statement_is_judged_afresh_each_time():
    target, sql = Target("job.db", "feedback-data"), f"{INSERT} ('F1', 'a', 'b')"
    assert [target.run(sql).changed for _ in range(2)] == [1, 1]
    with connected("job.db") as connection:
        connection.execute(
            "CREATE TRIGGER t AFTER INSERT ON Resolutions "
            "BEGIN UPDATE Resolutions SET Answer = (SELECT Text FROM Evidence); END"
        )
    assert broken(target, sql) == FACTS


def test_a_schema_that_changes_after_the_verdict_stops_the_run(monkeypatch):
    judge = verdicts.Judge.violations

    def meanwhile(*args):
        with connected("job.db") as connection:
            connection.execute("CREATE TRIGGER t AFTER INSERT ON Copy BEGIN DELETE FROM Secret; END")
        return judge(*args)

    monkeypatch.setattr(verdicts.Judge, "violations", meanwhile)
    with pytest.raises(OmniaError, match="changed during the check"):
        Target("job.db", "open.yaml").run("INSERT INTO Copy VALUES (1, 2, 3)")


def test_several_sets_all_apply():
    Path("silent.yaml").write_text("omnia: rules/1\nset: silent\nrules: []")
    target = Target("job.db", ["feedback-data", "silent.yaml", "open.yaml", "feedback-data"])
    assert broken(target, "DELETE FROM Evidence") == f"{FACTS} silent/data.allowWrites {BUT}"
    assert broken(target, "SELECT * FROM Resolutions") == ""


def test_only_the_described_tables_are_allowed_and_shown():
    target = Target("job.db", "open.yaml", tables=["copy"])
    assert (broken(target, "SELECT * FROM Copy"), broken(target, "SELECT * FROM Aunt")) == ("", "open/all")
    assert "CREATE TABLE Copy" in target.describe() and "Aunt" not in target.describe()
    with pytest.raises(OmniaError, match="Did you mean Copy"):
        Target("job.db", "open.yaml", tables=["Cpy"])


def test_the_schemas_checks_still_hold():
    before = snapshot()
    for name, sql in (
        ("feedback-data", f"{INSERT} ('F9', 'a', 'b')"),
        ("open.yaml", "INSERT OR FAIL INTO Checked(fact) VALUES ('F1'), ('F9')"),
        ("open.yaml", "INSERT OR FAIL INTO Aunt VALUES (1), (1)"),
    ):
        assert broken(Target("job.db", name), sql) == "schema/integrity"
    assert snapshot() == before


def test_a_table_that_needs_an_applications_own_code_leaves_the_rest_usable():
    with closing(sqlite3.connect("job.db")) as connection:
        connection.create_collation("own", lambda a, b: 0)
        connection.executescript(
            "CREATE TABLE Odd(a COLLATE own, aunt REFERENCES Aunt ON DELETE CASCADE);"
            "CREATE TRIGGER odd AFTER INSERT ON Odd BEGIN DELETE FROM Secret; END"
        )
    target = Target("job.db", "open.yaml")
    assert target.run("SELECT count(*) FROM Copy").rows == [(0,)]
    with pytest.raises(OmniaError, match="cannot run"):
        target.run("INSERT INTO Odd VALUES (1, NULL)")
    with pytest.raises(OmniaError, match="not authorized"):
        target.run("DELETE FROM Aunt")


FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.mark.parametrize(
    ("sql", "limits", "remedy"),
    [
        (f"{FOREVER} SELECT count(*) FROM n", {"max_seconds": 0.05}, "max_seconds"),
        (f"{FOREVER} INSERT INTO Copy SELECT i, i, i FROM n", {"max_seconds": 0.05}, "max_seconds"),
        (f"{FOREVER} SELECT i FROM n", {}, "max_rows"),
        ("SELECT zeroblob(900000000)", {}, "max_bytes"),
        (f"SELECT {', '.join(['zeroblob(1000000)'] * 1000)}", {}, "max_bytes"),
        (f"{FOREVER} SELECT zeroblob(900) FROM n", {"max_bytes": 1000}, "max_bytes"),
        (f"{FOREVER} INSERT INTO Copy SELECT i, zeroblob(900), i FROM n", {"max_bytes": 1000}, "max_bytes"),
    ],
    ids=range(7),
)
def test_a_runaway_is_stopped(sql, limits, remedy):
    before = snapshot()
    with pytest.raises(OmniaError, match=f"raise {remedy}") as caught:
        Target("job.db", "open.yaml", **limits).run(sql)
    assert caught.value.code == "too-large"
    assert snapshot() == before


@pytest.mark.parametrize("step", ["SELECT a.x FROM c{0} a, c{0} b", "SELECT x + x x FROM c{0}"])
def test_a_statement_that_would_compile_for_ever_is_stopped(step):
    def nested(depth):
        steps = "".join(f", c{n + 1} AS ({step.format(n)})" for n in range(depth))
        return f"WITH c0 AS (SELECT id x FROM Aunt){steps} SELECT * FROM c{depth}"

    target = Target("job.db", "open.yaml")
    assert target.run(nested(3)).rows == []
    with pytest.raises(OmniaError, match="too big to compile"):
        target.run(nested(40))


def test_the_sql_command(omnia):
    def sql(*words):
        return omnia("ledger", "sql", "job.db", "--set", "feedback-data", *words)

    refused = sql("UPDATE Evidence SET Text = 'x'")
    assert (refused.exit_code, refused.output.splitlines()) == (
        1,
        [
            "feedback-data/keep-facts: Facts stay as recorded. Add a resolution.",
            "feedback-data/resolutions: Only Resolutions may be touched.",
        ],
    )
    reply = json.loads(sql("--json", "DELETE FROM Evidence").output)
    assert (reply["ok"], [each["id"] for each in reply["violations"]]) == (False, ["keep-facts", "resolutions"])
    assert sql(f"{INSERT} (?, ?, 'Ed')", "--param", "F1", "--param", "it's 14").output == "1 row changed.\n"
    query = "SELECT Answer a, x'ff' b, NULL c, 1e999 d FROM Resolutions WHERE Id = 2"
    row = ["it's 14", "x'ff'", None, "Inf"]
    assert json.loads(sql("--json", query).output) == {"ok": True, "columns": [*"abcd"], "rows": [row], "changed": 0}
    assert "it's 14" in sql(query).output
    for bad in ("", "/* */", "SELEC 1", "SELECT * FROM nope", "SELECT ?", "QUERY PLAN SELECT 1", "SELECT '\udce9'"):
        assert sql(bad).exit_code == 2, bad


def test_intentsharps_format_is_the_same_however_it_is_saved():
    text = FEEDBACK.replace("omnia:", "intentsharp:").replace("\n", "\r\n\r\n")
    Path("theirs.YML").write_bytes(f"\ufeff{text}".encode())
    target = Target("job.db", "theirs.YML")
    assert (broken(target, "DELETE FROM Evidence"), broken(target, "DELETE FROM Resolutions")) == (FACTS, "")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("rules/1", "rules/2", "1: Omnia knows no format 'rules/2'"),
        ("omnia: rules/1\n", "", "1: a rule set names its format"),
        ("set: feedback-data\n", "", "1: a rule set needs `set`"),
        ("omnia: rules/1", "```yaml\nomnia: rules/1", "1: .*Markdown fence"),
        ("omnia: rules/1", "omnia:\xa0rules/1", "2: .*no-break space"),
        ("  data.allow", "\tdata.allow", "10: .*not tabs"),
        ("checkpoint: data", "checkpoint:", "3: the checkpoint is empty"),
        ("checkpoint: data", "checkpoint: output", "3: Omnia knows no checkpoint"),
        ("target: sqlite", "target: sqlight", "4: Omnia knows no target 'sqlight'. Did you mean sqlite?"),
        ("rules:", "rule:", "5: a rule set has no key 'rule'. Did you mean rules?"),
        ("deny:", "denny:", "6: a rule has no key 'denny'. Did you mean deny?"),
        ("deny: [Evidence]", "deny: [Evidence], deny: []", "6: deny is given twice"),
        ("deny: [Evidence], ", "", "6: this rule allows and denies nothing"),
        ("[Evidence]", "[]", "6: this rule allows and denies nothing"),
        ("[Evidence]", "Evidence", "6: deny should be a list"),
        ("[Evidence]", "[[Evidence]]", "6: a table should be a text"),
        ("[Evidence]", "[!Evidence x]", "6: a table has the YAML tag"),
        ("[Evidence]", "[Evidense]", "6: job.db has no table Evidense. Did you mean Evidence?"),
        ("[Resolutions]", '["@describe"]', "7: job.db has no table @describe. Did you mean @described?"),
        ("[Resolutions]", "[@described]", "7: .*in quotes"),
        ("[Resolutions]", "", "7: allow should be a list"),
        ("recorded. Add", "recorded, add", "6: .*a comma in quotes"),
        ("id: resolutions", "id: keep-facts", "7: two rules have the id"),
        ("data.operations", "data.operation", "8: .*Did you mean data.operations?"),
        ("[read, write]", "[read, wirte]", "8: .*Did you mean write?"),
        ("settings:", "rules: []\nsettings:", "9: rules is given twice"),
        ("allowWrites", "allowwrites", "10: .*Did you mean data.allowWrites?"),
        ("true", '"false"', "10: data.allowWrites should be true or false"),
        ("true", "true\n---\nset: b", "11: .*a single document.*Take out the ---"),
        ("true", "\0", "10: there is a control character"),
        ("true", "[" * 600, "1: this cannot be read"),
        (FEEDBACK, "", "1: this is empty"),
        (FEEDBACK, "- a", "1: a rule set should be keys with values"),
    ],
    ids=lambda text: text[:12],
)
def test_a_slip_in_a_set_is_an_error(right, wrong, message):
    Path("set.yaml").write_text(FEEDBACK.replace(right, wrong))
    with pytest.raises(OmniaError, match=f"^set.yaml:{message}"):
        Target("job.db", "set.yaml")


def test_a_name_is_read_as_it_is_typed():
    Path("set.yaml").write_text(FEEDBACK.replace("[Evidence]", "[no, 2024, 1.10]"))
    assert [entry.name for entry in read_set(Path("set.yaml")).rules[0].deny] == ["no", "2024", "1.10"]


@pytest.mark.parametrize(
    "manifest",
    [
        {"sets": ["../open.yaml"]},
        {"omnia": "guardrails/1", "description": "Ours.", "sets": {"other": "../open.yaml"}},
    ],
)
def test_a_manifest_names_sets_from_its_own_folder(manifest):
    Path("config").mkdir()
    Path("config/m.json").write_text(json.dumps(manifest), "utf-8-sig")
    for name in {"open", *(manifest["sets"] if "omnia" in manifest else ())}:
        assert broken(Target("job.db", name, manifest="config/m.json"), "SELECT * FROM Secret") == BUT


def test_the_default_manifest_comes_before_the_bundled_sets():
    Path("mine.yaml").write_text(OPEN.replace("set: open", "set: estimate-read"))
    Path("omnia.guardrails.json").write_text('{"sets": ["mine.yaml"]}')
    assert broken(Target("job.db", "estimate-read"), "SELECT * FROM Evidence") == "estimate-read/but"
    with pytest.raises(OmniaError, match="Did you mean feedback-data"):
        Target("job.db", "feedback")
    with pytest.raises(OmniaError, match="no rule set is given"):
        Target("job.db", [])
    with pytest.raises(OmniaError, match="there is no file"):
        Target("job.db", "feedback-data", manifest="missing.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"sets": [,]}', "json:2: this is not JSON"),
        ('{"stes": ["open.yaml"]}', "Did you mean sets"),
        ('{"sets": ["open.yaml"], "sets": []}', "given twice"),
        ('// ours\n{"sets": []}', "json:1: this is not JSON, at '// ours'"),
        ('{"omnia": "guardrails/2", "sets": []}', "no format 'guardrails/2'"),
        ('["open.yaml"]', "should list files"),
        ('{"sets": [1]}', "should name a file"),
        ("{}", "should list files"),
        ('{"sets": ["gone.yaml"]}', "json: there is no file gone.yaml"),
        ('{"sets": ["open.yaml", "twin.yaml"]}', "two sets called open"),
    ],
)
def test_a_slip_in_the_manifest_is_an_error(text, message):
    Path("twin.yaml").write_text(OPEN.replace("Secret, ", ""))
    Path("omnia.guardrails.json").write_text(text)
    with pytest.raises(OmniaError, match=message):
        Target("job.db", "feedback-data")
