"""Each request has a thread to itself. From a pool of any fixed size, slow models would in time take every one."""

import math
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

import anyio
import anyio.to_thread

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    return await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(math.inf))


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
