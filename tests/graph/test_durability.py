"""Nothing acknowledged is lost, and nothing half-made is kept."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from omnia import Game, OmniaError, World
from omnia.graph import files, schema
from tests.conftest import OMNIA, as_nobody, holding, json_lines, known_to_una, posix_only
from tests.support.paths import OLD_FILES


def pair(n):
    """A batch whose two halves must both be there, or neither."""
    return {
        "op": "batch",
        "requests": [
            {"op": "commit", "tick": 1, "records": [holding(f"a{n}", n, text="x " * 2000)]},
            {
                "op": "commit",
                "tick": 1,
                "records": [{"kind": "fact", "id": f"b{n}", "claim": ["vic", "owes", n], "allow": ["una"]}],
            },
        ],
    }


@pytest.mark.thorough
def test_a_kill_at_any_moment_keeps_every_acknowledged_write_and_no_half_of_another(saved):
    rng, acknowledged = random.Random(0), set()
    for first in range(0, 8000, 1000):
        with subprocess.Popen(
            [*OMNIA, "call", saved], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as process:

            def feed(process=process, first=first):
                with suppress(BrokenPipeError):
                    process.stdin.write(json_lines(*map(pair, range(first, first + 1000))).encode())

            feeder = threading.Thread(target=feed)
            feeder.start()
            replies = [process.stdout.readline() for _ in range(rng.randint(1, 15))]
            time.sleep(rng.random() / 20)
            process.kill()
            replies += process.stdout.read().splitlines(keepends=True)
            feeder.join()
        acknowledged.update(id_ for line in replies if line.endswith(b"\n") for id_ in json.loads(line)["ids"])
        with World.open(saved) as world:
            known = known_to_una(world) - {"first"}
            assert acknowledged <= known
            assert {id_[1:] for id_ in known if id_[0] == "a"} == {id_[1:] for id_ in known if id_[0] == "b"}
            assert world.version == 2 + len(known) // 2
    with World.open(saved) as world:
        assert world.doctor().model_dump() == {"damage": [], "stale": [], "rebuilt": False}


def test_a_build_that_is_killed_leaves_the_old_world(saved):
    before = saved.read_bytes()
    script = "import os, sys, omnia; die = lambda *_: os._exit(9)\n"
    script += "omnia.World.build('harrow-house', sys.argv[1], replace=True, progress=die)"
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == 9
    assert saved.read_bytes() == before


def test_an_interrupt_in_the_midst_of_a_write_leaves_no_trace(world, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = set(world.graph)
    with monkeypatch.context() as patch:
        patch.setattr("omnia.knowledge.write.search_index.index", interrupt)
        with pytest.raises(KeyboardInterrupt):
            world.call(pair(1))
    assert set(world.graph) == before
    assert world.call(pair(1))["version"] == 3
    assert known_to_una(world) == {"first", "a1", "b1"}


@posix_only
def test_a_full_disk_refuses_the_write_and_harms_nothing(saved):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    large = {"op": "commit", "tick": 1, "records": [holding("large", text="x " * 10**6)]}
    requests = json_lines(large, {"op": "commit", "tick": 1, "records": [holding("small")]})
    done = subprocess.run(
        [*OMNIA, "call", saved], input=requests, capture_output=True, text=True, preexec_fn=limit_files
    )
    refused, accepted = map(json.loads, done.stdout.splitlines())
    assert (refused["error"]["code"], accepted["version"], done.stderr) == ("storage", 3, "")
    assert "disk" in refused["error"]["message"]
    with World.open(saved) as world:
        assert known_to_una(world) == {"first", "small"}
        assert not world.doctor().stale


@posix_only
def test_a_read_only_folder_can_be_read_and_refuses_writes_clearly(saved):
    script = """
        import json, os, sys
        from omnia import OmniaError, World
        ask = {"op": "context", "holder": "una", "tick": 0}
        with World.open(sys.argv[1]) as world:
            world.call(ask)
        if os.geteuid() == 0:
            os.setuid(65534)  # root may write anywhere
        with World.open(sys.argv[2]) as world:
            print(json.dumps([world.call(ask), world.call({"op": "undo", "version": 0}), world.call(ask)]))
        try:
            World.create(sys.argv[2] + "2")
        except OmniaError as error:
            print(json.dumps(error.to_reply()))
    """
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(saved, folder))
        Path(folder).chmod(0o555)
        done = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(script), saved, copy], capture_output=True, text=True
        )
        assert done.stderr == ""
        (read, write, again), create = map(json.loads, done.stdout.splitlines())
        assert read == again
        assert read["items"] == [{"id": "first", "text": "vic owes 1."}]
        assert write["error"]["code"] == create["error"]["code"] == "storage"
        assert "writable" in write["error"]["message"]
        assert (copy.read_bytes(), list(Path(folder).iterdir())) == (saved.read_bytes(), [copy])


@pytest.mark.parametrize("keep", [0, 10, 50, 100, 4096, 0.5, -4096, -1])
def test_a_truncated_file_is_refused_untouched(saved, keep, omnia):
    whole = saved.read_bytes()
    cut = whole[: len(whole) // 2 if keep == 0.5 else keep]
    saved.write_bytes(cut)
    result = omnia("call", saved, "--create", input=json_lines(pair(1)))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cut short" in result.stderr or "not an Omnia world" in result.stderr
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (cut, [saved])


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION + 1}")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE triple(x)")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (newer, "Upgrade Omnia"),
        (foreign, "not an Omnia world"),
        (lambda path: path.write_text("my notes"), "not an Omnia world"),
    ],
)
def test_a_file_that_is_no_world_or_a_newer_one_is_refused_untouched(saved, spoil, words, omnia):
    spoil(saved)
    before = saved.read_bytes()
    for command in (
        ["context"],
        ["call", "--create"],
        ["doctor", "--rebuild"],
        ["build", "harrow-house", "--force", "-o"],
    ):
        result = omnia(*command, saved)
        assert result.exit_code == 2
        assert words in result.stderr
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_nothing_overwrites_a_world_unasked(saved, omnia):
    before = saved.read_bytes()
    assert omnia("build", "harrow-house", "-o", saved).exit_code == 2
    assert omnia("backup", "harrow-house", saved).exit_code == 2
    assert omnia("call", saved, "--create", input="").exit_code == 0
    with pytest.raises(OmniaError, match="already exists"):
        World.create(saved)
    Path("broken.ttl").write_text("@prefix : <urn:x:> . : a <urn:omnia:World> . :a :b")
    assert omnia("build", "broken.ttl", "-o", saved, "--force").exit_code == 2
    assert omnia("build", "harrow-house", "-o", "broken.ttl", "--force").exit_code == 2
    with World.open(saved):
        assert "in use" in omnia("build", "harrow-house", "-o", saved, "--force").stderr
    assert saved.read_bytes() == before
    assert omnia("build", "harrow-house", "-o", saved, "--force").exit_code == 0
    assert omnia("search", saved, "died of foxglove").stdout.count("foxglove") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["broken.ttl", "saved.omnia"]


@pytest.mark.parametrize(
    "statement",
    [
        *(f"DELETE FROM {table}" for table in ("term", "triple", "version", "attempt")),
        "UPDATE triple SET o = 0",
        "UPDATE term SET text = ''",
        "UPDATE version SET parent = 0",
        "REPLACE INTO term VALUES (1, 0, 'x', 0)",
        "REPLACE INTO version SELECT * FROM version",
        "REPLACE INTO attempt SELECT name, version, 'x', ids FROM attempt",
    ],
)
def test_no_connection_can_change_what_is_written(saved, world, statement):
    world.commit(tick=0, attempt="once", records=[holding("second")])
    with closing(sqlite3.connect(saved)) as db, pytest.raises(sqlite3.IntegrityError, match="only grows"):
        db.execute(statement)


@pytest.mark.parametrize(
    ("tampering", "table"),
    [
        ("DELETE FROM held", "held"),
        (
            "UPDATE OR IGNORE held SET agent = (SELECT -id FROM term WHERE text = 'hob')",
            "held",
        ),
        ("UPDATE stance_or_echo SET tick = tick + 1", "stance_or_echo"),
        ("DELETE FROM watching", "watching"),
        ("DROP TABLE mark", "mark"),
        ("INSERT INTO token(token) VALUES ('delete-all')", "token"),
    ],
)
@pytest.mark.sampled
def test_doctor_finds_what_differs_from_the_triples_and_rebuilds_it(tampering, table, omnia):
    def answers():
        return omnia("context", "w.omnia", "--holder", "hob").stdout + omnia("search", "w.omnia", "dead").stdout

    omnia("build", "harrow-house", "-o", "w.omnia")
    before = answers()
    with closing(sqlite3.connect("w.omnia")) as db, db:
        db.execute(tampering)
    found = omnia("doctor", "w.omnia", "--json")
    assert (found.exit_code, json.loads(found.stdout)["stale"]) == (1, [table])
    assert omnia("doctor", "w.omnia", "--rebuild").exit_code == 0
    assert (omnia("doctor", "w.omnia").exit_code, answers()) == (0, before)


def test_doctor_reports_damage_that_no_rebuild_mends(saved, omnia):
    with closing(sqlite3.connect(saved)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'triple'").fetchone()
    with saved.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    before = saved.read_bytes()
    result = omnia("doctor", saved, "--rebuild")
    assert (result.exit_code, saved.read_bytes()) == (1, before)
    assert "Restore it from a backup" in result.stdout
    assert "damaged" in omnia("context", saved, "--holder", "una").stderr


@pytest.mark.parametrize(
    "harm", ["DROP TABLE attempt", "DROP TABLE version", "DROP TRIGGER triple_no_delete", b"vic", b"commit"]
)
def test_doctor_reports_a_missing_table_or_a_flipped_bit(saved, harm, omnia):
    if isinstance(harm, bytes):
        saved.write_bytes(saved.read_bytes().replace(harm, bytes([harm[0] ^ 0x80]) + harm[1:]))
    else:
        with closing(sqlite3.connect(saved)) as db:
            db.execute(harm)
    result = omnia("doctor", saved, "--rebuild")
    assert result.exit_code in (1, 2)
    assert "damaged" in result.output


@posix_only
def test_an_export_never_replaces_a_world(saved, omnia):
    before = saved.read_bytes()
    Path("link.ttl").symlink_to(saved)
    assert omnia("export", saved, "-o", "link.ttl", "--force").exit_code == 2
    assert saved.read_bytes() == before


def test_a_program_that_forgets_to_close_leaves_one_whole_file(saved):
    script = (
        "import sys, omnia; world = omnia.World.open(sys.argv[1]); world.query(goal='now(T)'); world.undo(version=1)"
    )
    subprocess.run([sys.executable, "-c", script, saved], check=True)
    assert list(saved.parent.iterdir()) == [saved]


def zero_a_page(path, table="triple"):
    with closing(sqlite3.connect(path)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


def flip_a_bit(path):
    path.write_bytes(path.read_bytes().replace(b"owes", b"owed"))


def drop_a_derived_table(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("DROP TABLE document")


@pytest.mark.parametrize("harm", [zero_a_page, lambda path: zero_a_page(path, "log"), flip_a_bit, drop_a_derived_table])
def test_a_damaged_world_replaces_nothing(saved, harm, omnia):
    omnia("backup", saved, "good.omnia")
    omnia("export", saved, "-o", "good.ttl")
    harm(saved)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    commands = [("backup", saved, "good.omnia"), ("play", "--scenario", saved, "--turns", 0, "--save", "good.omnia")]
    if harm is not drop_a_derived_table:
        commands += [("export", saved, "-o", "good.ttl"), ("backup", saved, "new.omnia")]
    for command in commands:
        result = omnia(*command, "--force")
        assert (result.exit_code, "saved.omnia" in result.stderr) == (2, True), command
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_ledger_replaces_its_backup_unless_it_is_damaged(saved, omnia):
    ledger = Path(shutil.copy(OLD_FILES / "ledger-1.db", "job.db"))
    assert [omnia("backup", ledger, "good.db", "--force").exit_code for _ in range(2)] == [0, 0]
    assert omnia("backup", ledger, saved, "--force").exit_code == 2
    before = Path("good.db").read_bytes()
    with World.open(ledger) as world:
        zero_a_page(ledger, "Resolutions")
        with pytest.raises(OmniaError, match=r"job\.db is damaged"):
            world.backup("good.db", replace=True)
    assert Path("good.db").read_bytes() == before


@posix_only
@pytest.mark.parametrize("command", [["backup"], ["play", "--turns", "0", "--scenario"]])
def test_a_copy_to_a_full_disk_names_the_target(saved, command):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    target = ["--save"] * (command[0] == "play") + [saved.with_name("target.omnia")]
    done = subprocess.run([*OMNIA, *command, saved, *target], capture_output=True, text=True, preexec_fn=limit_files)
    assert (done.returncode, "target.omnia" in done.stderr, "saved.omnia" in done.stderr) == (2, True, False)
    assert list(saved.parent.iterdir()) == [saved]


@posix_only
@pytest.mark.parametrize("has_leftovers", [False, True])
@pytest.mark.sampled
def test_a_save_that_was_read_only_plays_once_it_is_writable(tmp_path, has_leftovers):
    Game.start("talking-room", save=tmp_path / "save.omnia").close()
    warm_up = """
        import sqlite3
        def play(path):
            with Game.resume(path) as game:
                game.play()
                return game.turn
        play(original)
    """
    script = f"""
        path.chmod(0o444)
        for attempt in (play, lambda path: World.build("talking-room", path, replace=True)):
            try:
                attempt(path)
                raise AssertionError("it was written")
            except OmniaError as error:
                assert "writable" in error.message, error
        assert list(path.parent.iterdir()) == [path]
        if {has_leftovers}:
            sqlite3.connect(path).execute("PRAGMA user_version").connection.close()
            assert len(list(path.parent.iterdir())) == 3
        path.chmod(0o644)
        assert play(path) == 1
        assert list(path.parent.iterdir()) == [path]
    """
    as_nobody(tmp_path / "save.omnia", warm_up, script)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\host\share\a b.omnia"), "file:////host/share/a%20b.omnia"),
        (PureWindowsPath(r"C:\saves\a.omnia"), "file:///C:/saves/a.omnia"),
        (PurePosixPath("/saves/what?#.omnia"), "file:///saves/what%3F%23.omnia"),
    ],
)
def test_a_path_becomes_a_uri_that_sqlite_takes(path, uri):
    assert files.uri_of(path) == uri
