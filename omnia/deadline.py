"""The time that a query has. Code that can run long calls `check`, which does nothing outside a query."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

from omnia.errors import OmniaError

T = TypeVar("T")

_CHECK: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)
_BETWEEN_CHECKS = 1000


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    def check(self) -> None:
        if not self.left:
            raise self.refusal()

    def refusal(self) -> OmniaError:
        unit = "second" if self.seconds == 1 else "seconds"
        problem = f"the query takes more than {self.seconds:g} {unit}. Narrow it, or raise max_seconds."
        return OmniaError("too-large", problem)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For a wait, or work, that is none of the query's doing. The time cannot run out meanwhile."""
        left, self._end = self.left, math.inf
        try:
            yield
        finally:
            self._end = time.monotonic() + left


class Allowance:
    """Of the thread's processor time, less what is `spared`. So a busy machine refuses no more than an idle one."""

    def __init__(self, seconds: float, refusal: Callable[[], OmniaError]) -> None:
        self.end, self._refusal = time.thread_time() + seconds, refusal

    def __call__(self) -> None:
        if time.thread_time() > self.end:
            raise self._refusal()


@contextmanager
def spared() -> Iterator[None]:
    """For work that is done once in a process. It counts against a query's time, but against no `Allowance`."""
    if not isinstance(allowance := _CHECK.get(), Allowance):
        yield
        return
    left, allowance.end = allowance.end - time.thread_time(), math.inf
    try:
        yield
    finally:
        allowance.end = time.thread_time() + left


@contextmanager
def checking(check: Callable[[], None]) -> Iterator[None]:
    """Within this block and thread, `check` is called often, and stops the work by raising."""
    token = _CHECK.set(check)
    try:
        yield
    finally:
        _CHECK.reset(token)


def is_set() -> bool:
    return _CHECK.get() is not None


def check() -> None:
    if (in_force := _CHECK.get()) is not None:
        in_force()


def watched(items: Iterable[T]) -> Iterable[T]:
    """The same items, with a check now and then."""
    if not is_set():
        return items
    rest = iter(items)

    def batch() -> list[T]:
        check()
        return list(islice(rest, _BETWEEN_CHECKS))

    return chain.from_iterable(iter(batch, []))
