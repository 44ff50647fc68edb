"""A query ends when its time or its memory does, and keeps nobody waiting meanwhile."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from omnia import OmniaError, World
from omnia.author.query import time_limit
from omnia.graph import matching
from omnia.graph.store import Store
from tests.conftest import holding
from tests.support.contract import ENGINES

DIGITS = " ".join(f"n({n})." for n in range(100))
ENDLESS = {"goal": "n(A), n(B), n(C), n(D), n(E), n(F), A + B + C + D + E + F < 0", "rules": DIGITS}
LETTERS = "a" * 60


def doubled(first, step):
    steps = " ".join(f"BIND({step.replace('X', f'?v{n}')} AS ?v{n + 1})" for n in range(34))
    return f"SELECT (STRLEN(STR(?v34)) AS ?n) {{ BIND({first} AS ?v0) {steps} }}"


RUNAWAYS = {
    "regex": f'ASK {{ ?s a o:Agent FILTER regex("{LETTERS}!", "^(a+)+$") }}',
    "REPLACE": f'SELECT (REPLACE("{LETTERS}!", "(a|aa)+$", "") AS ?x) {{}}',
    "a cross product": "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }",
    "paths": "SELECT * { ?a (!o:tick|^rdf:type)* ?b . ?c (!o:tick|^rdf:type)* ?d . ?e (!o:tick)* ?f }",
    "REPLACE doubled": doubled('"ab"', 'REPLACE(X, "(.+)", "$1$1")'),
    "CONCAT": doubled('"ab"', "CONCAT(X, X)"),
}


@pytest.fixture(scope="module")
def hasty():
    with World.open("harrow-house", max_seconds=0.3) as world:
        yield world


@pytest.mark.parametrize("kind", RUNAWAYS)
def test_sparql_is_stopped(hasty, kind):
    with pytest.raises(OmniaError, match=r"takes more than .* Narrow it") as refused:
        hasty.sparql(query=RUNAWAYS[kind])
    assert refused.value.code == "too-large"


def test_memory_is_bounded_however_long_it_may_take(saved):
    with World.open(saved, max_seconds=float("inf"), max_rows=1000) as world:
        with pytest.raises(OmniaError, match="256 MiB of memory"):
            world.sparql(query=RUNAWAYS["CONCAT"], holder="una")
        assert world.sparql(query="ASK { :una a o:Agent }").answer


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("op", ["query", "why"])
def test_datalog_is_stopped(saved, engine, op):
    with World.open(saved, engine=engine, max_seconds=0.3, max_rows=10**9) as world:
        error = world.call({"op": op, **ENDLESS})["error"]
        assert (error["code"], "max_seconds" in error["message"]) == ("too-large", True)
        assert world.commit(tick=1, records=[holding("second")]).ids == ["second"]


def test_reading_a_querys_rules_counts(hasty):
    rules = " ".join(f"n({n})." for n in range(200_000))
    assert "max_seconds" in hasty.call({"op": "query", "goal": "n(-1)", "rules": rules})["error"]["message"]


def test_only_queries_have_a_time_limit(tmp_path):
    """Rules of mind and scenes have it too, so this world has none."""
    with World.create(tmp_path / "w.omnia", max_seconds=1e-9) as world:
        world.declare(entities=[{"id": "hob", "kind": "agent"}], predicates=[{"id": "lied", "takes": "nothing"}])
        assert world.declare(rules="entitled(:hob, F) :- fact(F, _, :lied, _).").version
        world.commit(tick=0, records=[{"kind": "fact", "id": "f", "claim": ["hob", "lied"]}])
        assert world.context(holder="hob", tick=0).items
        assert world.call({"op": "query", "goal": "now(T)"})["error"]["code"] == "too-large"


@pytest.mark.parametrize("seconds", [0, -1, float("nan")])
def test_a_limit_that_nothing_could_meet(tmp_path, seconds):
    with pytest.raises(OmniaError, match="more than 0"):
        World.create(tmp_path / "w.omnia", max_seconds=seconds)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["query", "sparql"])
def test_the_option(omnia, saved, command):
    done = omnia(command, saved, {"query": "now(T)", "sparql": RUNAWAYS["regex"]}[command], "--max-seconds", 1e-9)
    assert (done.exit_code, "raise max_seconds" in done.stderr) == (2, True)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("in_memory", [False, True])
def test_others_read_and_write_while_datalog_runs(saved, monkeypatch, engine, in_memory):
    is_aside, is_done = threading.Event(), threading.Event()

    def wait_until_idle(store, seconds):
        is_aside.set()
        if is_done.is_set():
            raise OmniaError("too-large", "that is long enough.")

    monkeypatch.setattr(Store, "wait_until_idle", wait_until_idle)
    settings = {"engine": engine, "max_seconds": 60, "max_rows": 10**9}
    with World.open("talking-room" if in_memory else saved, **settings) as world, ThreadPoolExecutor() as pool:
        runaway = pool.submit(world.call, {"op": "query", **ENDLESS})
        assert is_aside.wait(30)
        world.declare(entities=[{"id": "wren", "kind": "agent"}])
        assert world.context(holder="wren", tick=0).text.startswith("You are wren")
        assert not runaway.done()
        is_done.set()
        assert runaway.result()["error"]["message"] == "that is long enough."


def test_others_write_while_sparql_runs_and_it_sees_one_version(world, monkeypatch):
    page = matching.page

    def page_after_a_write(*args):
        world.commit(tick=1, records=[holding(f"h{world.version}")])
        return page(*args)

    monkeypatch.setattr(matching, "page", page_after_a_write)
    assert world.sparql(query="SELECT ?r { ?r a o:Holding ; o:holder :una }").rows == [{"r": "first"}]


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.sampled
def test_a_query_that_begins_again_has_the_same_answer(tmp_path, monkeypatch, in_memory):
    World.build("harrow-house", tmp_path / "h.omnia").close()
    with World.open("harrow-house" if in_memory else tmp_path / "h.omnia", max_seconds=60) as world:
        world.undo(version=world.version - 3)
        asked = [
            {"op": op, "goal": "believes(:imre, S, P, O), not canon(S, P, O)", "as_of": as_of}
            for op in ("query", "why")
            for as_of in (None, world.version - 1)
        ]
        monkeypatch.setattr(time_limit, "_SECONDS_IN_PLACE", 60)
        in_place = [world.call(each) for each in asked]
        monkeypatch.setattr(time_limit, "_SECONDS_IN_PLACE", 0)
        assert [world.call(each) for each in asked] == in_place
    assert all(each["ok"] for each in in_place)
    assert [path.name for path in tmp_path.iterdir()] == ["h.omnia"]


def test_a_packed_program_answers_sparql_itself(world, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("it started itself"))
    assert world.sparql(query="ASK { :una a o:Agent }").answer


@pytest.mark.thorough
def test_a_query_does_not_outlive_a_program_that_is_killed(saved):
    code = f"""import omnia, sys
from omnia.graph import matching
page = matching.page
matching.page = lambda *args: print(flush=True) or page(*args)
omnia.World.open(sys.argv[1], max_seconds=1).sparql(query={RUNAWAYS["regex"]!r})"""
    with subprocess.Popen([sys.executable, "-c", code, saved], stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        workers = psutil.Process(program.pid).children(recursive=True)
        threading.Event().wait(0.2)
        program.kill()
    left = workers
    for _ in range(300):
        if left := [each for each in psutil.wait_procs(left, 0.1)[1] if each.status() != psutil.STATUS_ZOMBIE]:
            continue
        break
    assert workers and not left
