"""Files of other releases: migrations, and derived tables that other rules made."""

import ast
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from omnia import Game, OmniaError, World, bundled
from omnia.datalog.program import Program
from omnia.graph import files, migrations, schema
from omnia.knowledge.core import rulebook
from omnia.knowledge.upkeep import derivation
from omnia.knowledge.write import search_index
from omnia.lab import world_bytes
from tests.conftest import OMNIA, as_nobody, holding, known_to_una, posix_only
from tests.support.contract import failures, steps_of
from tests.support.paths import OLD_FILES

FOLDER = OLD_FILES
SOUND = {"damage": [], "stale": [], "rebuilt": False}


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(FOLDER / "1.omnia", tmp_path / "old.omnia"))


def rows(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql).fetchall()


def kept(path):
    """All that no rebuild could make again, and the vectors. A rule's new constants may follow the terms."""
    tables = ("triple", "version", "attempt", "log", "vector", "embedding")
    terms = rows(path, "SELECT * FROM term WHERE -id IN (SELECT s FROM triple UNION SELECT o FROM triple)")
    return terms, [rows(path, f"SELECT * FROM {table}") for table in tables]


def assert_answers(path):
    with World.open(path) as world:
        assert world.doctor().model_dump() == SOUND
        assert list(failures(world, steps_of(FOLDER / "1.jsonl"))) == []


def test_an_upgrade_is_recorded_keeps_everything_and_happens_once(masked_save, tmp_path):
    before = kept(masked_save)
    assert all(before[1])
    World.open(masked_save).close()
    assert kept(masked_save) == before
    assert rows(masked_save, "PRAGMA user_version") == [(schema.FORMAT_VERSION,)]
    assert rows(masked_save, "SELECT format FROM migration") == [(n,) for n in range(2, schema.FORMAT_VERSION + 1)]
    World.create(tmp_path / "new.omnia").close()
    tables = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert rows(masked_save, tables) == rows(tmp_path / "new.omnia", tables)
    upgraded = masked_save.read_bytes()
    World.open(masked_save).close()
    assert masked_save.read_bytes() == upgraded


@pytest.fixture
def next_format(monkeypatch):
    """Add a migration, as a later release would."""

    def add(change):
        monkeypatch.setitem(migrations.MIGRATIONS, migrations.latest() + 1, change)
        monkeypatch.setattr(files, "WORLD", files.WORLD._replace(format=migrations.latest()))
        derivation.fingerprint.cache_clear()

    yield add
    derivation.fingerprint.cache_clear()


def test_a_later_migration_runs_after_the_earlier(old, next_format):
    def name_migrations(connection):
        connection.execute("CREATE TABLE bookmark(name TEXT)")
        connection.execute("ALTER TABLE term ADD COLUMN note TEXT GENERATED ALWAYS AS (NULL)")

    next_format(name_migrations)
    assert_answers(old)
    assert rows(old, "SELECT format, name FROM migration")[-1] == (migrations.latest(), "name_migrations")


def test_a_migration_that_fails_takes_back_those_before_it(old, next_format):
    def fail(connection):
        connection.execute("CREATE TABLE bookmark(name TEXT)")
        raise KeyboardInterrupt

    next_format(fail)
    before = old.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        World.open(old)
    assert old.read_bytes() == before


@posix_only
@pytest.mark.parametrize("statement", ["PRAGMA user_version = ", "CREATE TABLE journal", "DROP TABLE node"])
@pytest.mark.sampled
def test_a_kill_during_an_upgrade_loses_nothing(old, statement):
    script = """if True:
        import os, signal, sys, omnia
        from omnia.graph import files
        def tune(connection):
            # So small a cache spills the open transaction to the disk.
            connection.execute("PRAGMA cache_size = 1")
            if connection.execute("PRAGMA database_list").fetchone()[2]:
                connection.set_trace_callback(lambda sql: sys.argv[2] in sql and os.kill(os.getpid(), signal.SIGKILL))
            return connection
        files._tune = tune
        omnia.World.open(sys.argv[1])"""
    before = kept(old)
    assert subprocess.run([sys.executable, "-c", script, old, statement]).returncode == -signal.SIGKILL
    assert (rows(old, "PRAGMA user_version"), kept(old)) == ([(1,)], before)
    assert_answers(old)


@pytest.mark.thorough
def test_processes_that_open_an_old_file_at_once_upgrade_it_once(old):
    command = [*OMNIA, "query", old, "entitled(A, F)", "--json"]
    with closing(sqlite3.connect(old, isolation_level=None)) as gate:
        gate.execute("BEGIN IMMEDIATE")
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
        with pytest.raises(subprocess.TimeoutExpired):
            processes[0].wait(2)
    replies = [json.loads(process.communicate()[0]) for process in processes]
    assert [reply["rows"] for reply in replies] == [[{"A": "imre", "F": "cause"}]] * 3
    assert_answers(old)


@posix_only
@pytest.mark.parametrize("modes", [(0o444, 0o755), (0o644, 0o555)])
@pytest.mark.sampled
def test_an_old_file_that_is_read_only_is_read_and_left_alone(old, modes):
    script = f"""
        before = path.read_bytes()
        path.chmod({modes[0]}), path.parent.chmod({modes[1]})
        with World.open(path) as world:
            assert list(failures(world, steps[:9])) == []
            assert world.doctor().model_dump() == {SOUND}
            assert "writable" in world.call({{"op": "undo", "version": 0}})["error"]["message"]
        assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
        path.chmod(0o644), path.parent.chmod(0o755)
        with World.open(path) as world:
            assert list(failures(world, steps)) == []
    """
    warm_up = f"""
        from tests.support.contract import failures, steps_of
        steps = steps_of(Path({str(FOLDER / "1.jsonl")!r}))
        with World.open(original) as world:
            list(failures(world, steps))
    """
    as_nobody(old, warm_up, script)


def test_what_copies_or_examines_an_old_file_leaves_it_old(old, omnia):
    before = old.read_bytes()
    assert omnia("doctor", old).output == f"{old} is sound.\n"
    assert omnia("backup", old, "copy.omnia").exit_code == omnia("backup", old, "copy.omnia", "--force").exit_code == 0
    with Game.start(old, save="game.omnia") as game:
        game.play()
        assert game.world.doctor().model_dump() == SOUND
    assert (old.read_bytes(), rows("copy.omnia", "PRAGMA user_version")) == (before, [(1,)])
    assert omnia("doctor", old, "--rebuild").exit_code == 0
    assert rows(old, "PRAGMA user_version") == [(schema.FORMAT_VERSION,)]
    assert_answers(old)


def test_an_old_image_is_upgraded_in_memory(old):
    image = bytearray(old.read_bytes())
    image[18:20] = b"\1\1"
    with world_bytes.opened(bytes(image), "run") as world:
        assert list(failures(world, steps_of(FOLDER / "1.jsonl"))) == []


def test_a_damaged_old_file_is_reported_and_never_upgraded(old, omnia):
    old.write_bytes(old.read_bytes().replace(b"foxglove", b"foxglovf"))
    before = old.read_bytes()
    assert "checksums" in omnia("doctor", old, "--rebuild").output
    with World.open(old) as world:
        assert world.query(goal="entitled(A, F)").rows == [{"A": "imre", "F": "cause"}]
        assert world.doctor().damage
        with pytest.raises(OmniaError, match="damaged"):
            world.undo_last()
    assert old.read_bytes() == before


def test_a_newer_file_keeps_even_the_log_that_a_crash_left(saved, omnia):
    script = "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA user_version = 99')"
    subprocess.run([sys.executable, "-c", f"{script}; os._exit(0)", saved], check=True)
    both = saved, Path(f"{saved}-wal")
    before = [each.read_bytes() for each in both]
    for command in (["log"], ["doctor"], ["audit"], ["play", "--resume"], ["build", "harrow-house", "--force", "-o"]):
        assert "Upgrade Omnia" in omnia(*command, saved).stderr
    assert [each.read_bytes() for each in both] == before


def test_tables_that_other_rules_derived_are_dropped_whatever_their_names(saved):
    with closing(sqlite3.connect(saved)) as db:
        first, second, *others = derivation.tables()
        db.executescript(
            f"""ALTER TABLE {first} RENAME TO bygone; ALTER TABLE {second} ADD COLUMN more; CREATE TABLE mine(x);
            UPDATE derivation SET fingerprint = 'other', tables = '{json.dumps(["bygone", second, *others])}'"""
        )
    with World.open(saved) as world:
        assert (known_to_una(world), world.doctor().model_dump()) == ({"first"}, SOUND)
    assert rows(saved, "SELECT name FROM sqlite_master WHERE name IN ('bygone', 'mine')") == [("mine",)]


@pytest.mark.parametrize("change", ["fingerprint = 'other'", "version = version - 1"])
def test_a_file_that_another_release_writes_meanwhile_is_not_misread(saved, world, change):
    rows(saved, f"UPDATE derivation SET {change}")
    for request in ({"op": "query", "goal": "now(T)"}, {"op": "commit", "tick": 0, "records": [holding("second")]}):
        assert "Open it again" in world.call(request)["error"]["message"]
    with World.open(saved) as again:
        assert known_to_una(again) == {"first"}


def test_the_fingerprint_follows_what_the_forward_rules_say_and_nothing_else():
    def of(text, file="a.dl"):
        added = rulebook.parse(text, file)
        return derivation.of_rules(Program([*rulebook.program().all_rules, *added], {}))

    rules = "first_gain(A, A, A, 1, 1) :- odd(A). odd(A) :- triple(A, _, 7)."
    assert of(rules) == of("% Why.\nodd(B) :- triple(B, _, 7).\nfirst_gain(X, X, X, 1, 1) :- odd(X).", "b/c.dl")
    assert of(rules) == of(f"{rules} only_read(A) :- odd(A).")
    assert of(rules) != of(rules.replace("7", "8"))
    assert of(rules) != of(rules.replace("(A, _, 7)", "(_, A, 7)"))


def test_the_fingerprint_follows_code_and_not_its_comments():
    def of(text):
        return list(derivation._of_code(ast.parse(text)))

    assert of('"""Doc."""\nfrom a import b\nx = b("is in")  # why') == of('from c.d import b\n\nx = b("is in")')
    assert of('x = b("is in")') != of('x = b("is at")')


@pytest.mark.thorough
def test_the_fingerprint_covers_the_code_that_makes_tokens(old, monkeypatch):
    index, called = search_index.index, set()

    def watched(*args):
        sys.setprofile(lambda frame, *_: called.add(frame.f_globals["__name__"]))
        try:
            index(*args)
        finally:
            sys.setprofile(None)

    monkeypatch.setattr(search_index, "index", watched)
    for path in (*bundled.scenarios(), old):
        World.open(path).close()
    # These only fetch what the triples say, or store what they are given.
    neutral = {"store", "schema", "terms", "vocabulary", "values", "catalog", "claims", "session", "records", "inserts"}
    ours = {name for name in called if name.startswith("omnia.") and name.split(".")[-1] not in neutral}
    assert search_index.__name__ in ours
    assert ours <= {module.__name__ for module in derivation.CODE}
