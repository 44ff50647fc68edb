"""The shelves of her timeline, and which of her summaries make up her archive."""

from collections.abc import Callable, Iterator
from itertools import takewhile

from omnia.graph.derived import Row, Shelf
from omnia.graph.vocabulary import O
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.values import Name

STORY = Shelf("timeline", rulebook.constant("shelf:story"))
SIGHTS = Shelf("timeline", rulebook.constant("shelf:sights"))
# By depth.
SUMMARIES = {depth: Shelf("summary_at", depth) for depth in range(1, rulebook.constant("depth:deepest") + 1)}
# Summaries are merged oldest first, so past this many merged ones the rest of a shelf is taken to be merged too.
_MOST_COVERED = 8
_PAGE = 16

# From records to those of them that she may have, in the same order.
Admit = Callable[[list[int]], list[int]]


def exchanges(figure: int) -> Shelf:
    return Shelf("exchange", figure)


def pages(reader: Reader, shelf: Shelf, page: int) -> Iterator[list[Row]]:
    """Its rows as (tick, order, ..., record), newest first. They only propose, and she may not have them all."""
    store = reader.session.store
    return store.derived.shelf(reader.code, shelf, reader.tick, store.version.id, page)


def shelved(reader: Reader, shelf: Shelf, admit: Admit, page: int = _PAGE) -> Iterator[int]:
    """Her available records on a shelf of her timeline, newest first and each once."""
    seen = set[int]()
    for rows in pages(reader, shelf, page):
        for record in admit([row[-1] for row in rows]):
            if record not in seen:
                seen.add(record)
                yield record


def linked(session: Session, summaries: list[int], link: Name) -> dict[int, list[int]]:
    """What each summary summarises, or quotes."""
    pairs = list(session.store.about(summaries, (link,)))
    codes = session.terms.codes(value for _, _, value in pairs)
    found: dict[int, list[int]] = {summary: [] for summary in summaries}
    for summary, _, value in pairs:
        found[summary].append(codes[value])
    return found


def archive(reader: Reader, admit: Admit, most: int | None) -> dict[int, list[int]]:
    """By depth, shallowest first: her newest available summaries that no other available one sums up, newest first."""
    depths = takewhile(lambda depth: any(pages(reader, SUMMARIES[depth], 1)), SUMMARIES)
    found: dict[int, list[int]] = {depth: [] for depth in depths}
    covered: set[int] = set()
    for depth in reversed(found):
        passed: list[int] = []
        for summary in shelved(reader, SUMMARIES[depth], admit):
            (passed if summary in covered else found[depth]).append(summary)
            if len(passed) == _MOST_COVERED or len(found[depth]) == most:
                break
        if depth > 1:
            covered.update(*linked(reader.session, [*found[depth], *passed], O.summarises).values())
    return found
