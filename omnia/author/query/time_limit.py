"""Answer a user's Datalog within its time, and without keeping the world from others.

Most queries are over at once, on the world's own connection. One that is not begins again on a connection of its own.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from omnia.deadline import Deadline, checking
from omnia.graph.store import Store
from omnia.knowledge.core.session import Session

T = TypeVar("T")

_SECONDS_IN_PLACE = 0.15
# Python runs one thread at a time, and a request that calls SQLite often would wait behind a busy query at every call.
_SECONDS_BETWEEN_PAUSES = 0.005
_LONGEST_PAUSE = 0.01
_DEADLINE: ContextVar[Deadline] = ContextVar("deadline")


class _NotQuick(Exception):
    pass


def answered(session: Session, as_of: int | None, answer: Callable[[Session], T]) -> T:
    deadline = Deadline(session.limits.seconds)
    # One at a time, or a burst of slow queries would add up to a long wait.
    if session.trying_a_query.acquire(blocking=False):
        try:
            with session.reading(as_of):
                deadline = Deadline(session.limits.seconds)
                with _within(deadline, _briefly(deadline)):
                    return answer(session)
        except _NotQuick:
            pass
        finally:
            session.trying_a_query.release()
    with closing(session.store.twin()) as twin:
        aside = Session(twin, session.engine_name, session.limits)
        aside.program = session.program
        with aside.reading(as_of), _within(deadline, _giving_way(deadline, session.store)):
            return answer(aside)


def untimed() -> AbstractContextManager[None]:
    """Within `answered`, for work that is not the user's Datalog. It still gives way to others."""
    return _DEADLINE.get().paused()


@contextmanager
def _within(deadline: Deadline, check: Callable[[], None]) -> Iterator[None]:
    token = _DEADLINE.set(deadline)
    try:
        with checking(check):
            yield
    finally:
        _DEADLINE.reset(token)


def _briefly(deadline: Deadline) -> Callable[[], None]:
    soon = Deadline(_SECONDS_IN_PLACE)

    def check() -> None:
        deadline.check()
        if not soon.left:
            raise _NotQuick

    return check


def _giving_way(deadline: Deadline, store: Store) -> Callable[[], None]:
    due = 0.0

    def check() -> None:
        nonlocal due
        if time.monotonic() >= due:
            deadline.check()
            store.wait_until_idle(_LONGEST_PAUSE)
            due = time.monotonic() + _SECONDS_BETWEEN_PAUSES

    return check
