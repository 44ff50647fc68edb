"""python -m tests.benchmarks [SIZE...]"""

import gc
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from omnia import World
from omnia.cli import COLLECT_AFTER
from tests.benchmarks import baselines, report, worlds
from tests.benchmarks.report import lines, medians, over_the_wire, ratio
from tests.benchmarks.worlds import HOARDER, PROBE, WORDS

TURNS = 103
_OPEN_AND_ANSWER = """
import sys
from omnia import World
with World.open(sys.argv[1]) as world:
    assert world.context(holder="a0", tick=world.last_tick(), budget=500).items
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def admits(made):
    """Sixty of the probe's own holdings and forty of others', drawn afresh for each request."""
    rng = random.Random(2)
    for _ in range(TURNS):
        ids = [each["id"] for each in rng.sample(made.probe, 60)] + [
            f"h{n}" for n in rng.sample(range(made.holdings), 40)
        ]
        candidates = [{"record": id_, "priority": rng.randrange(5)} for id_ in ids]
        yield {"op": "admit", "holder": PROBE, "tick": made.tick, "budget": 600, "candidates": candidates}


def checks(made, nested=False):
    rng = random.Random(3)
    for _ in range(TURNS):
        claims = [each["claim"] for each in rng.sample(made.probe[:40], 12)]
        claims += [[f"a{rng.randrange(worlds.AGENTS)}", "located-in", "p0"] for _ in range(8)]
        claims = [["a200", "believes", claim] for claim in claims] if nested else claims
        yield {"op": "check", "holder": PROBE, "tick": made.tick, "claims": claims}


def searches(made, holder=PROBE, ranks=range(20)):
    for turn in range(TURNS):
        yield {"op": "search", "holder": holder, "tick": made.tick, "text": WORDS[ranks[turn % len(ranks)]]}


def contexts(made, holder=PROBE):
    rng = random.Random(4)
    for _ in range(TURNS):
        yield {
            "op": "context",
            "holder": holder,
            "tick": made.tick,
            "budget": 500,
            "text": " ".join(rng.sample(WORDS[:100], 4)),
        }


def admit_against_others(made, world, with_oxigraph):
    requests = lines(admits(made))
    with (
        closing(baselines.HandWritten(made.path)) as by_hand,
        World.open(made.path, engine="pydatalog") as reference,
        report.omnia_call(made.path) as call,
        report.omnia_call(made.path, remembering=False) as forgetful,
    ):
        rivals = {"hand-written SQL": (by_hand.admit, 2)}
        if with_oxigraph:
            rivals["pyoxigraph"] = baselines.Oxigraph(world).admit, 1
        for name, (rival, target) in rivals.items():
            assert all(json.loads(rival(line)) == json.loads(call(line)) for line in requests[:3]), name
            ratio(
                f"admit 100 among {made.holdings:,}, against {name}",
                *medians((call, requests), (rival, requests)),
                target,
            )
        times = medians((forgetful, requests), (by_hand.admit, requests))
        ratio("the same with no record's text remembered, against hand-written SQL", *times, 2)
        times = medians((over_the_wire(reference), requests[:13]), (by_hand.admit, requests[:13]))
        ratio(f"the pyDatalog engine among {made.holdings:,}, against hand-written SQL", *times, None)


def largest_against_smallest(large, small):
    for name, requests, target in (
        ("admit 100", admits, 2),
        ("check 20", checks, 2),
        ("check 20 nested", lambda made: checks(made, nested=True), 3),
        ("search", searches, 2),
        ("context with a budget", contexts, 2),
    ):
        times = medians(*((over_the_wire(world), lines(requests(made))) for made, world in (large, small)))
        ratio(f"{name}: the largest world against the smallest", *times, target)


def long_memory_against_short(made, world):
    for name, requests in (
        ("search, common words", searches),
        ("search, rare words", lambda made, holder: searches(made, holder, range(100, 200))),
        ("context with a budget", contexts),
    ):
        times = medians(*((over_the_wire(world), lines(requests(made, holder))) for holder in (HOARDER, PROBE)))
        ratio(f"{name}: {made.holdings // 100:,} records against {worlds.PROBE_HOLDINGS}", *times, 5)


def wanderer_against_homebody(folder, moves):
    tick = worlds.with_a_wanderer(folder / "wanderer.omnia", moves)
    with World.open(folder / "wanderer.omnia") as world:
        for when, at in (("now", tick), ("midway", tick // 2)):
            claims = {
                who: [[who, "located-in", place] for place in ("room", "yard")] for who in ("restless", "settled")
            }
            asks = [
                lines([{"op": "check", "holder": "watcher", "tick": at, "claims": c}] * TURNS) for c in claims.values()
            ]
            ratio(
                f"check, {when}: {moves:,} moves against 10",
                *medians(*((over_the_wire(world), each) for each in asks)),
                2,
            )


def writes_against_one_insert(folder, made, world):
    rng = random.Random(5)
    with closing(sqlite3.connect(folder / "plain.db", isolation_level=None)) as plain:
        plain.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t(line)")
        holdings = [[worlds.holding(rng, f"extra{n}", f"a{rng.randrange(2, worlds.AGENTS)}")] for n in range(TURNS)]
        commits = lines({"op": "commit", "tick": made.tick, "records": records} for records in holdings)
        enter, leave = (
            lines(worlds.move(made.tick + 2 * n + step, worlds.WALKER, room) for n in range(TURNS))
            for step, room in enumerate((worlds.ROOM_OF_TEN, worlds.NEXT_DOOR))
        )
        answer = over_the_wire(world)
        insert, commit, entering, _ = medians(
            (lambda line: plain.execute("INSERT INTO t VALUES (?)", (line,)), commits),
            *((answer, requests) for requests in (commits, enter, leave)),
        )
    ratio("commit one holding, against one durable insert", commit, insert, 6)
    ratio("one move into a room of ten, against one durable insert", entering, insert, 50)


def opening(large, small):
    peaks = []

    def open_and_answer(path):
        peaks.append(
            int(subprocess.run([sys.executable, "-c", _OPEN_AND_ANSWER, path], capture_output=True, check=True).stdout)
        )

    times = medians((open_and_answer, [large.path] * 8), (open_and_answer, [small.path] * 8), warm_up=1)
    ratio("start, open and answer once: the largest against the smallest", *times, 1.5)
    megabytes = max(peaks) * 1024 / 1e6
    report.row("its peak memory", f"{megabytes:.0f} MB", "", "", "150 MB", megabytes, 150)


def bulk_commit_against_its_triples(folder, made):
    """Each commit goes into one copy of the world, and the triples that it wrote straight into another."""
    rng, pairs = random.Random(6), []
    through, straight = (Path(shutil.copy(made.path, folder / name)) for name in ("through.omnia", "straight.omnia"))
    with (
        World.open(through) as world,
        closing(sqlite3.connect(through)) as reader,
        closing(sqlite3.connect(straight)) as db,
    ):
        db.executescript("PRAGMA synchronous = FULL; PRAGMA cache_size = -48000")
        for turn in range(4):
            records = [
                worlds.holding(rng, f"bulk{turn}-{n}", f"a{rng.randrange(2, worlds.AGENTS)}")
                for n in range(worlds.A_COMMIT)
            ]
            (line,) = lines([{"op": "commit", "tick": made.tick, "records": records}])
            (newest,) = reader.execute("SELECT -max(id) FROM term").fetchone()
            started = time.perf_counter()
            over_the_wire(world)(line)
            committing = time.perf_counter() - started
            triples = reader.execute("SELECT * FROM triple WHERE s < ? ORDER BY s DESC", (newest,)).fetchall()
            started = time.perf_counter()
            with db:
                db.executemany("INSERT INTO triple VALUES (?, ?, ?, ?)", triples)
            pairs.append((committing, time.perf_counter() - started))
    times = (sorted(each[1:])[1] for each in zip(*pairs, strict=True))
    ratio(f"commit 10,000 holdings among {made.holdings:,}, against inserting their triples", *times, 3)
    through.unlink()
    straight.unlink()


def closure_against_sqlite(folder, nodes):
    edges = [(n, n + 1) for n in range(nodes - 1)]
    rules = " ".join(f"e({a}, {b})." for a, b in edges) + " p(X, Y) :- e(X, Y). p(X, Z) :- p(X, Y), e(Y, Z)."
    closure = "WITH RECURSIVE p(x, y) AS (SELECT x, y FROM e UNION SELECT p.x, e.y FROM p JOIN e ON e.x = p.y)"
    with World.create(folder / "empty.omnia", max_seconds=600) as world, closing(sqlite3.connect(":memory:")) as db:
        db.executescript(
            "PRAGMA temp_store = MEMORY; CREATE TABLE e(x INTEGER, y INTEGER, PRIMARY KEY(x, y)) WITHOUT ROWID"
        )
        db.executemany("INSERT INTO e VALUES (?, ?)", edges)
        for name, goal, select, keys in (
            ("every row", "p(X, Y)", "x, y", "XY"),
            ("counted", "N = count : { p(_, _) }", "count(*)", "N"),
        ):

            def natively(_, select=select, keys=keys):
                rows = [dict(zip(keys, row, strict=True)) for row in db.execute(f"{closure} SELECT {select} FROM p")]
                return json.dumps({"ok": True, "rows": rows}).encode()

            requests = lines([{"op": "query", "goal": goal, "rules": rules}] * 4)
            times = medians((over_the_wire(world), requests), (natively, requests), warm_up=1)
            ratio(f"closure of a chain of {nodes:,}, {name}, against SQLite's recursive query", *times, 2)


def validating_against_parsing(folder, records):
    import rdflib

    os.environ["OMNIA_CACHE"] = "off"

    times = []
    for size in (records, 10 * records):
        source = folder / f"source{size}.ttl"
        source.write_text(worlds.source(size), "utf-8")
        turns = 3 if size == records else 1
        parse, validate = medians(
            (lambda path: rdflib.Graph().parse(path), [source] * turns),
            (lambda path: World.validate(path).errors and sys.exit("the source has errors"), [source] * turns),
            warm_up=0,
        )
        ratio(f"validate {size:,} records, against rdflib's parse", validate, parse, 5 if size == records else None)
        times.append(validate)
    ratio("validate ten times as many, against the first", times[1], times[0], 10)


def main(sizes):
    # As the command line has it.
    gc.set_threshold(COLLECT_AFTER)
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        generated = [worlds.generate(folder / f"{size}.omnia", size) for size in sorted(sizes)]
        smallest, middle, largest = generated[0], generated[len(generated) // 2 - (len(generated) == 2)], generated[-1]
        report.heading()
        per_holding = (each.seconds / each.holdings * 10_000 for each in (largest, middle))
        ratio(f"build, per 10,000 holdings: {largest.holdings:,} against {middle.holdings:,}", *per_holding, None)
        size = (largest.path.stat().st_size - largest.text_bytes) / largest.holdings
        report.row("size of a holding, besides its text", f"{size:,.0f} B", "", "", "1,250 B", size, 1250)
        for made in (smallest, largest):
            bulk_commit_against_its_triples(folder, made)
        opening(largest, smallest)
        opened = {made.holdings: (made, stack.enter_context(World.open(made.path))) for made in generated}
        for made, world in opened.values():
            admit_against_others(made, world, with_oxigraph=made.holdings <= 100_000)
        largest_against_smallest(opened[largest.holdings], opened[smallest.holdings])
        long_memory_against_short(*opened[largest.holdings])
        writes_against_one_insert(folder, *opened[largest.holdings])
        wanderer_against_homebody(folder, max(largest.holdings // 100, 20))
        closure_against_sqlite(folder, 1000)
        validating_against_parsing(folder, max(largest.holdings // 100, 100))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10_000, 50_000, 1_000_000])
