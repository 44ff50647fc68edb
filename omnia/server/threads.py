"""Each request has a thread to itself. From a pool of any fixed size, slow models would in time take every one."""

import math
from collections.abc import Callable
from typing import TypeVar

import anyio
import anyio.to_thread

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    return await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(math.inf))
