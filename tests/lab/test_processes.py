"""Real processes: a run that is killed, local workers, and a scheduler that loses a worker."""

import json
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from omnia.lab.experiment import BUNDLED
from tests.conftest import OMNIA
from tests.lab.test_run import RING, acted_by, counting, experiment, results, run
from tests.support import loopback

PATIENCE = 180


@pytest.fixture
def started():
    with ExitStack() as stack:

        def start(*command, cwd=None):
            process = stack.enter_context(subprocess.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def stalling(omnia):
    """An experiment, its results in one process, and an event that is set when its second run is stuck midway."""
    stuck = threading.Event()

    def stall(handler):
        stuck.set()
        handler.server.script.closing.wait(PATIENCE)

    with loopback.Server(*[counting] * (6 + 3), stall, counting) as server:
        shutil.copy(BUNDLED / "missing-ring.ttl", "ring.ttl")
        file = experiment(f"scenario: ring.ttl\nturns: 2\nruns: 3\n{acted_by(server)}")
        run(omnia, file, "-o", "alone")
        yield file, results("alone"), stuck, server


@pytest.mark.thorough
def test_it_goes_on_after_a_kill(omnia, started, stalling):
    file, expected, stuck, server = stalling
    process = started(*OMNIA, "lab", "run", file, "-o", "out")
    assert stuck.wait(PATIENCE)
    process.kill()
    process.wait()
    assert list(results("out")) == ["default-001"]
    asked = len(server.seen)
    run(omnia, file, "-o", "out")
    assert results("out") == expected and len(server.seen) == asked + 2 * 2


@pytest.mark.thorough
def test_a_scheduler_loses_a_worker_midway_and_shares_no_disk(omnia, started, stalling):
    file, expected, stuck, _ = stalling
    dask, quiet = (
        (sys.executable, "-m", "dask"),
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    started(*dask, "scheduler", *quiet, "--port", "0", "--scheduler-file", "scheduler.json")
    for _ in range(PATIENCE * 20):
        if Path("scheduler.json").exists() and Path("scheduler.json").read_text().endswith("}"):
            break
        time.sleep(0.05)
    address = json.loads(Path("scheduler.json").read_text())["address"]
    Path("elsewhere").mkdir()

    def worker():
        return started(*dask, "worker", address, *quiet, "--no-nanny", "--nthreads", "1", cwd="elsewhere")

    def sabotage(victim):
        stuck.wait(PATIENCE)
        # Nothing that a worker needs may come from here.
        Path("ring.ttl").unlink()
        victim.kill()
        worker()

    saboteur = threading.Thread(target=sabotage, args=(worker(),))
    saboteur.start()
    assert run(omnia, file, "-o", "out", "--scheduler", address)["done"] == 3
    saboteur.join()
    assert stuck.is_set() and results("out") == expected
    assert not list(Path("elsewhere").iterdir())


@pytest.mark.thorough
def test_two_workers_give_the_mocks_same_runs_and_share_a_budget_exactly(omnia):
    file = experiment(f"{RING}turns: 3\nruns: 4\nseed: 1")
    calls = run(omnia, file, "-o", "alone")["calls"]
    assert run(omnia, file, "-o", "out", "--workers", 2, "--call-budget", calls - 1)["calls"] == calls - 1
    run(omnia, file, "-o", "out")
    assert results("out") == results("alone")
    assert len({json.dumps(each["transcript"]) for each in results("out").values()}) > 1
