"""Where runs are played: in this process, or on Dask."""

import functools
import importlib
import logging
import secrets
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from omnia.errors import OmniaError, brief
from omnia.extras import needing
from omnia.lab import one_run
from omnia.lab.one_run import Job, Outcome

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1
# Dask samples itself many times a second, for a dashboard that a local cluster does not have.
_UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "1s",
}


class Returned(NamedTuple):
    job: Job
    # With no outcome, `error` says how it was lost.
    outcome: Outcome | None = None
    image: bytes | None = None
    error: str = ""


class Workers(Protocol):
    def room(self) -> int:
        """How many jobs to have out at once."""

    def submit(self, job: Job) -> None: ...

    def returned(self) -> list[Returned]:
        """The jobs that have ended. It waits a little for one."""


def _lost(job: Job, error: BaseException) -> Returned:
    return Returned(job, error=f"{type(error).__name__}: {brief(str(error), 400)}")


class _Here:
    def room(self) -> int:
        return 1

    def submit(self, job: Job) -> None:
        self._job = job

    def returned(self) -> list[Returned]:
        try:
            return [Returned(self._job, *one_run.play(self._job))]
        except Exception as error:
            return [_lost(self._job, error)]


class _Dask:
    """Dask plays a job again elsewhere if its worker dies."""

    def __init__(self, dask: Any, client: Any, most: int | None) -> None:
        self._dask, self._client, self._most = dask, client, most
        self._out: dict[Any, Job] = {}

    def room(self) -> int:
        if self._most is not None:
            return self._most
        try:
            # One more than can run, so that no worker waits while a run is saved.
            return sum(self._client.nthreads().values()) + 1
        except (OSError, RuntimeError, AttributeError):
            raise self._gone() from None

    def submit(self, job: Job) -> None:
        # Inside a partial, Dask does not take the job apart in search of tasks.
        self._out[self._client.submit(functools.partial(one_run.play, job), key=f"run-{secrets.token_hex(8)}")] = job

    def returned(self) -> list[Returned]:
        try:
            self._dask.wait(list(self._out), timeout=_POLL_SECONDS, return_when="FIRST_COMPLETED")
        except TimeoutError:
            pass
        except CancelledError:
            raise self._gone() from None
        ended = []
        for future in [each for each in self._out if each.done()]:
            try:
                ended.append(Returned(self._out[future], *future.result(timeout=_POLL_SECONDS * 30)))
            except TimeoutError:
                # Its worker died with the result, which is being made again.
                continue
            except CancelledError:
                raise self._gone() from None
            except Exception as error:
                ended.append(_lost(self._out[future], error))
            del self._out[future]
        return ended

    def _gone(self) -> OmniaError:
        return OmniaError("storage", "the scheduler is gone. What was finished is kept: run the same again to go on.")


@contextmanager
def hired(workers: int | None, scheduler: str | None, tell: Callable[[str], None]) -> Iterator[Workers]:
    if scheduler is None and workers in (None, 1):
        yield _Here()
        return
    with needing("dask"):
        dask: Any = importlib.import_module("distributed")
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    if scheduler is None:
        frugal = importlib.import_module("dask.config").set(_UNWATCHED)
        with frugal, _local_cluster(dask, workers) as cluster, dask.Client(cluster) as client:
            yield _Dask(dask, client, None)
        return
    try:
        client = dask.Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError):
        remedy = "Start one with `dask scheduler`, and give the address that it prints, as tcp://HOST:PORT."
        raise OmniaError("invalid", f"no Dask scheduler answers at {brief(scheduler)}. {remedy}") from None
    with client:
        if not client.nthreads():
            tell("The scheduler has no workers yet. Start some with `dask worker`, and the runs will begin.")
        yield _Dask(dask, client, workers)


def _local_cluster(dask: Any, workers: int | None) -> Any:
    """The workers inherit a deaf ear to Ctrl-C, so that this process closes them in order."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL}
        return dask.LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", **quiet)
    finally:
        signal.signal(signal.SIGINT, handler)
