"""python -m tests.benchmarks.host [SAVES]: what saves and players cost one `omnia host`, on the mock."""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from omnia import World
from tests.benchmarks import report
from tests.benchmarks.report import ratio
from tests.support.hosts import client, running, seats

SCENARIO, PLAYER, PLAYERS = "harrow-house", "imre", 50
TURNS = ('"Good evening. Who are you?"', "look around", '"What do you know of this house?"', "(I must be careful.)") * 2


def timed(do):
    started = time.perf_counter()
    do()
    return time.perf_counter() - started


def main(count):
    with tempfile.TemporaryDirectory() as folder, running(SCENARIO, folder) as (process, url), client(url) as http:
        host, tokens = psutil.Process(process.pid), {}

        def make(n):
            (tokens[n],) = seats(http, n, PLAYER)

        def play(n, turns=TURNS):
            with client(url) as own:
                for prose in turns:
                    own.post(f"/saves/{n}/play", json={"prose": prose}, headers=tokens[n]).raise_for_status()

        def processor_time(saves, at_once):
            before = sum(host.cpu_times()[:2])
            with ThreadPoolExecutor(at_once) as pool:
                list(pool.map(play, saves))
            return (sum(host.cpu_times()[:2]) - before) / len(saves) / len(TURNS)

        report.heading()
        builds = [timed(lambda n=n: World.build(SCENARIO, Path(folder, f"built{n}.db")).close()) for n in range(6)]
        made = [timed(lambda n=n: make(n)) for n in range(count)]
        ratio("a new save, against building its source", statistics.median(made), statistics.median(builds[1:]), 0.1)
        processor_time(range(3), 1)
        alone, together = processor_time(range(3, 13), 1), processor_time(range(13, 13 + PLAYERS), PLAYERS)
        ratio(f"processor time of a round: {PLAYERS} players at once, against one", together, alone, 2)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda n: play(n, TURNS[:1]), range(13 + PLAYERS, count)))
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        report.row(
            f"peak memory, with a round played in each of {count:,} saves",
            f"{peak:.0f} MB",
            "",
            "",
            "500 MB",
            peak,
            500,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
