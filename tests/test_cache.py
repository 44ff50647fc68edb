import os
import shutil
import subprocess
import sys

import pytest

from omnia import cache
from tests.conftest import posix_only


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OMNIA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_work_is_done_once_for_all_that_it_depends_on():
    made = []

    def make():
        made.append(len(made))
        return made[-1:]

    keys = [("a", "b"), ("a", "b"), ("ab",), ("a", b"b"), ("a", b"'b'"), (1,), (1.0,), (True,), ("a", "b")]
    assert [cache.kept(make, *key)[0] for key in keys] == [0, 0, 1, 2, 3, 4, 5, 6, 0]


def test_another_release_reads_nothing_of_this_ones(monkeypatch):
    cache.write("key", "value")
    monkeypatch.setattr(cache, "_code", lambda: "other code")
    assert cache.read("key") is None


@posix_only
def test_it_is_private_and_what_another_may_have_written_is_not_read(folder):
    cache.write("key", "secret")
    (entry,) = folder.iterdir()
    assert (folder.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)
    entry.chmod(0o666)
    assert cache.read("key") is None
    entry.chmod(0o600)
    assert cache.read("key") == "secret"
    if os.geteuid() == 0:
        os.chown(entry, 65534, 65534)
        assert cache.read("key") is None


@pytest.mark.parametrize("damage", [lambda raw: b"", lambda raw: raw[:-3], lambda raw: raw.replace(b"yes", b"not")])
def test_a_damaged_entry_is_made_again(folder, damage):
    cache.kept(lambda: "yes", "key")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.kept(lambda: "again", "key") == cache.kept(lambda: "a third time", "key") == "again"


def test_an_entry_under_another_name_is_not_taken_for_that_one(folder):
    cache.write("one", 1)
    cache.write("other", 2)
    first, second = folder.iterdir()
    shutil.copyfile(first, second)
    assert {cache.read("one"), cache.read("other")} in ({1, None}, {2, None})


@pytest.mark.parametrize(("limit", "most"), [("MOST_ENTRIES", 3), ("MOST_BYTES", 3500)])
def test_the_least_used_are_dropped_and_no_other_file(folder, monkeypatch, limit, most):
    monkeypatch.setattr(cache, limit, most)
    for n, key in enumerate("abc"):
        cache.write(key, key * 1000)
        os.utime(cache._path(key), (n, n))
    (folder / "novel.txt").write_text("Mine.")
    os.utime(folder / "novel.txt", (0, 0))
    cache.read("a")
    cache.write("d", "d" * 1000)
    assert [key for key in "abcd" if cache.read(key)] == ["a", "c", "d"]
    assert (folder / "novel.txt").exists()


def test_it_keeps_its_bounds_though_it_is_listed_only_now_and_then(folder, monkeypatch):
    listings, scandir = [], os.scandir
    monkeypatch.setattr(cache, "MOST_ENTRIES", 128)
    cache.folder()
    monkeypatch.setattr(os, "scandir", lambda where: listings.append(where) or scandir(where))
    counts = [cache.write(str(n), n) or len(os.listdir(folder)) for n in range(200)]  # noqa: PTH208
    assert (max(counts), len(listings)) == (128, 40)


def test_what_is_too_large_is_not_kept(monkeypatch):
    monkeypatch.setattr(cache, "LARGEST_ENTRY", 100)
    cache.write("key", "a" * 200)
    assert cache.read("key") is None


@pytest.mark.parametrize("setting", ["off", "OFF", "a-file/beneath"])
def test_where_there_is_no_cache_the_work_is_done_again(tmp_path, monkeypatch, setting):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("OMNIA_CACHE", setting)
    assert [cache.kept(lambda n=n: n, "key") for n in (1, 2)] == [1, 2]
    assert [each.name for each in tmp_path.iterdir()] == ["a-file"]


_ASK = """
import sys
from omnia import World
from omnia.datalog import sql_compile, sql_plan
sql_plan.Plan._is_worth_keeping = lambda plan: True
if sys.argv[2] == "again":
    sql_compile.Compiler._body = None
with World.open(sys.argv[1]) as world:
    print(world.context(holder="una", tick=0).text)
"""


def test_a_second_run_compiles_no_rule_and_answers_the_same(saved):
    def ask(turn, seed):
        env = {**os.environ, "PYTHONHASHSEED": seed}
        return subprocess.run([sys.executable, "-c", _ASK, saved, turn], capture_output=True, text=True, env=env)

    first, again = ask("first", "1"), ask("again", "2")
    assert "owes" in first.stdout
    assert (again.stdout, again.stderr) == (first.stdout, "")
