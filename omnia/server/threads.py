"""Each request has a thread to itself. From a pool of any fixed size, slow models would in time take every one."""

import asyncio
import ctypes
import math
import platform
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

import anyio
import anyio.to_thread

T = TypeVar("T")
_SECONDS_A_GLANCE, _MOST_GLANCES = 0.04, 50
_M_ARENA_MAX = -8


async def in_thread(work: Callable[[], T]) -> T:
    return await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(math.inf))


def share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and what is freed in one is of no use to the others."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


class Queue:
    """Begins a piece of work when the one before it is done, is waiting for something, or has had its time.

    Python runs one thread at once, so many at work only take the processor from each other, each with its memory.
    """

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def in_thread(self, work: Callable[[], T]) -> T:
        async with self._lock:
            task = asyncio.ensure_future(in_thread(work))
            for _ in range(_MOST_GLANCES):
                before = time.process_time()
                await asyncio.wait([task], timeout=_SECONDS_A_GLANCE)
                if task.done() or time.process_time() - before < _SECONDS_A_GLANCE / 10:
                    break
        return await task


async def each_in_thread(items: Iterator[bytes]) -> AsyncIterator[bytes]:
    while item := await in_thread(lambda: next(items, b"")):
        yield item


def as_it_comes(work: Callable[[Callable[[str], object]], str]) -> Iterator[str]:
    """What the work tells its listener or, if it tells nothing, what it returns. It runs on if nobody reads."""
    told: SimpleQueue[str | None] = SimpleQueue()
    result: Future[str] = Future()

    def run() -> None:
        try:
            result.set_result(work(told.put))
        except Exception as error:
            result.set_exception(error)
        finally:
            told.put(None)

    threading.Thread(target=run, daemon=True).start()
    has_told = False
    for each in iter(told.get, None):
        has_told = True
        yield each
    whole = result.result()
    if not has_told:
        yield whole
