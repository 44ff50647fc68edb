"""The process that evaluates queries. It never opens a world: it asks for triples on standard output."""

import faulthandler
import functools
import os
import pickle
import sys
from typing import Any

from omnia.errors import OmniaError
from omnia.graph.matching import Bookmark, Page, Pattern
from omnia.sparql.evaluation import evaluate
from omnia.sparql.jobs import Job
from omnia.values import Value

_MOST_KEPT_PAGES = 256
_SECONDS_OF_GRACE = 2
_LONGEST_WAIT = 10**6


def _exchange(message: object) -> Any:
    sys.stdout.buffer.write(pickle.dumps(message))
    sys.stdout.buffer.flush()
    return pickle.load(sys.stdin.buffer)


def _outcome(job: Job, seconds: float) -> object:
    @functools.lru_cache(_MOST_KEPT_PAGES)
    def kept(wanted: tuple[tuple[str, Value], ...], start: Bookmark | None) -> Any:
        return _exchange((dict(wanted), start))

    def pages(wanted: Pattern, start: Bookmark | None) -> Page:
        return Page(*kept(tuple(wanted.items()), start))

    # Should the asker be killed, nobody else would stop this. No Python code can, while a pattern is being matched.
    faulthandler.dump_traceback_later(min(seconds + _SECONDS_OF_GRACE, _LONGEST_WAIT), exit=True)
    try:
        return evaluate(job, pages)
    except OmniaError as error:
        return error
    finally:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    """It first says who it is. It ends when its input does."""
    reply: object = os.getpid()
    while True:
        reply = _outcome(*_exchange(reply))


if __name__ == "__main__":
    main()
