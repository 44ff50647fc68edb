"""Run a query in another process, and end that if it takes too long or grows too large.

Nothing within a process can stop a regular expression that backtracks, or a string or a number that doubles.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

import psutil

from omnia.deadline import Deadline, checking
from omnia.errors import OmniaError
from omnia.graph.matching import Pages
from omnia.sparql.jobs import Job, Table

_BYTES_A_ROW = 256
_LEAST_BYTES = 256 * 2**20
_SECONDS_BETWEEN_LOOKS = 0.02
_MOST_AT_ONCE = 8
_MOST_IDLE = 2
_GONE = (EOFError, OSError, pickle.UnpicklingError, psutil.Error)


class _Worker:
    def __init__(self) -> None:
        """It returns once the process is ready."""
        self._started = subprocess.Popen(
            [sys.executable, "-P", "-m", "omnia.sparql.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # Ctrl-C is for the asker, on POSIX and on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._input, self._output = cast(IO[bytes], self._started.stdin), cast(IO[bytes], self._started.stdout)
        self._refusal: OmniaError | None = None
        try:
            # On Windows, what was started may be a launcher, and the worker its child.
            self._process = psutil.Process(pickle.load(self._output))
        except BaseException:
            self._release()
            raise

    @property
    def is_fit(self) -> bool:
        """Whether it can take another query. One that has grown may never give the memory back."""
        with suppress(psutil.Error):
            return self._refusal is None and self._started.poll() is None and self._bytes() < _LEAST_BYTES
        return False

    def _bytes(self) -> int:
        return int(self._process.memory_info().rss)

    def run(self, job: Job, pages: Pages, deadline: Deadline) -> Table | OmniaError:
        is_over = threading.Event()
        most = max(job.most_rows * _BYTES_A_ROW, _LEAST_BYTES)
        watcher = threading.Thread(target=self._watch, args=(is_over, deadline, most), daemon=True)
        watcher.start()
        try:
            reply = self._exchange((job, deadline.left))
            while not isinstance(reply, Table | OmniaError):
                reply = self._exchange(pages(*reply))
            return reply
        except _GONE:
            lost = OmniaError("too-large", "the query's process ended, perhaps for want of memory. Narrow the query.")
            raise self._refusal or lost from None
        finally:
            is_over.set()
            watcher.join()

    def close(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()
        self._release()

    def _release(self) -> None:
        self._started.kill()
        with suppress(OSError):
            self._input.close()
        self._output.close()
        self._started.wait()

    def _exchange(self, message: object) -> Any:
        self._input.write(pickle.dumps(message))
        self._input.flush()
        return pickle.load(self._output)

    def _watch(self, is_over: threading.Event, deadline: Deadline, most: int) -> None:
        with suppress(psutil.Error):
            before = self._bytes()
            while self._refusal is None and not is_over.wait(_SECONDS_BETWEEN_LOOKS):
                if not deadline.left:
                    self._refusal = deadline.refusal()
                elif self._bytes() - before > most:
                    problem = f"the query takes more than {most // 2**20:,} MiB of memory."
                    self._refusal = OmniaError("too-large", f"{problem} Narrow it, or raise max_rows.")
            if self._refusal is not None:
                self._process.kill()


class _Pool:
    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._places = threading.Semaphore(_MOST_AT_ONCE)

    @contextmanager
    def lent(self, deadline: Deadline) -> Iterator[_Worker]:
        if not self._places.acquire(timeout=min(deadline.left, threading.TIMEOUT_MAX)):
            raise OmniaError("too-large", f"{_MOST_AT_ONCE} other queries are running. Try again when one has ended.")
        try:
            with deadline.paused():
                worker = self._ready()
            try:
                yield worker
            except BaseException:
                worker.close()
                raise
            if worker.is_fit:
                self._idle.append(worker)
            else:
                worker.close()
            self.close(keeping=_MOST_IDLE)
        finally:
            self._places.release()

    def close(self, keeping: int = 0) -> None:
        with suppress(IndexError):
            while len(self._idle) > keeping:
                self._idle.pop(0).close()

    def _ready(self) -> _Worker:
        with suppress(IndexError):
            while not (worker := self._idle.pop()).is_fit:
                worker.close()
            return worker
        try:
            return _Worker()
        except _GONE:
            problem = f"SPARQL runs in a process of its own, which {sys.executable} could not start."
            raise OmniaError("storage", f"{problem} See that it runs: -m omnia.sparql.worker") from None


# By process, as a fork must leave its parent's workers alone.
_POOLS: dict[int, _Pool] = {}


def _pool() -> _Pool:
    return _POOLS.setdefault(os.getpid(), _Pool())


atexit.register(lambda: _pool().close())


def run(job: Job, pages: Pages, deadline: Deadline) -> Table:
    if getattr(sys, "frozen", False) or not sys.executable:
        # A program that was packed into one executable has no Python to start.
        from omnia.sparql.evaluation import evaluate

        with checking(deadline.check):
            return evaluate(job, pages)
    with _pool().lent(deadline) as worker:
        outcome = worker.run(job, pages, deadline)
    if isinstance(outcome, OmniaError):
        raise outcome
    return outcome
