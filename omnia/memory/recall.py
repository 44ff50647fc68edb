"""What comes to her mind: her records, scored by relevance, importance and recency.

Only a bounded number are scored, and each bound counts her available records alone, so nothing that she lacks can
change what she recalls.
"""

import heapq
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, combinations, islice
from typing import cast

from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core.calendar import HOUR, calendar_of
from omnia.knowledge.core.records import fields_of
from omnia.knowledge.read import search_index
from omnia.knowledge.read.reader import Reader, Reading
from omnia.memory import affect, topics

_RELEVANCE, _IMPORTANCE, _RECENCY = 3, 1, 1
_MOST_WORDS = 8
_MATCHES_A_WORD = 6
# Words that she has met too often to try every record of are also tried in pairs.
_MOST_PAIRED = 4
_MOST_FELT = 8
# Texts that have nothing to do with each other come about this near.
_UNRELATED = 0.2
# A feeling of this strength makes its moment half way from plain to unforgettable.
_STIRRING = 2


def stirred(reader: Reader) -> dict[int, float]:
    """How strongly she still feels about each record that she feels anything about, oldest first."""
    strengths: dict[int, float] = {}
    for entry in affect.ledger(reader):
        strengths[entry.record] = strengths.get(entry.record, 0) + math.hypot(*entry.counts.values())
    return strengths


def importance(reader: Reader, reading: Reading, strength: float) -> float:
    """From 0 to 1. It is up to 0.3 for words spoken and for her own part in it, and the rest is what she feels."""
    is_spoken = not {"sound", "own words"}.isdisjoint(reading.parts)
    plain = 0.1 * (1 + is_spoken + (reader.name in reading.passage))
    return plain + (1 - plain) * strength / (strength + _STIRRING)


def recency(age: int) -> float:
    """By story seconds: a half after an hour, a sixth after a day. It never reaches 0, so it orders any two ages."""
    return 1 / (1 + math.sqrt(max(age, 0) / HOUR))


def recall(
    reader: Reader, topic: str, second: int | None = None, near: Mapping[int, float] | None = None, most: int = 8
) -> list[int]:
    """Records for `Occasion.recalled`, best first. `near` is what `Meanings.nearest` gave for the topic."""
    session, near = reader.session, near or {}
    strengths = stirred(reader)
    weights, worded = _by_words(reader, topics.stems(topic))
    felt = heapq.nlargest(_MOST_FELT, strengths, key=strengths.__getitem__)
    candidates = reader.admit(list(dict.fromkeys([*worded, *near, *felt])))
    (glimpsed,) = session.solve(reader.tick, "glimpsed", asked=reader.asking(candidates))
    fields = fields_of(session, set(candidates).difference(*glimpsed), TYPE, O.tick, O.second, O.order)
    length = calendar_of(session).tick_seconds
    now = reader.tick * length if second is None else second
    shared = {r: sum(weights.get(each, 0) for each in topics.stems(reader.reading(r).text)) for r in fields}
    # Against the best match, unless even that is poor: a long remark must not drown the one word that matters.
    full = max(1, max(shared.values(), default=0))

    def score(record: int) -> tuple[float, int]:
        found = fields[record]
        relevance = max(shared[record] / full, (near.get(record, 0) - _UNRELATED) / (1 - _UNRELATED))
        # A Fact's date is when it became true, which says nothing of when she learnt it.
        then = cast(int, found.get(O.second, cast(int, found[O.tick]) * length))
        return (
            _RELEVANCE * relevance
            + _IMPORTANCE * importance(reader, reader.reading(record), strengths.get(record, 0))
            + _RECENCY * (found[TYPE] != O.Fact) * recency(now - then)
        ), cast(int, found[O.order])

    best: dict[str, int] = {}
    for record in sorted(fields, key=score, reverse=True):
        best.setdefault(reader.reading(record).text, record)
    return list(best.values())[:most]


def _by_words(reader: Reader, said: Mapping[str, str]) -> tuple[dict[str, float], list[int]]:
    """How much each stem tells, which is more the fewer of her records have it; and some records that have them."""
    stems = heapq.nlargest(_MOST_WORDS, reversed(list(said)), key=len)
    forms = {each: topics.forms(said[each]) | search_index.with_particles(reader, said[each]) for each in stems}
    tokens = {each: search_index.tokens_of(reader, sorted(forms[each])) for each in stems}

    def having(groups: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], list[int]]:
        pages = {g: search_index.listed_under(reader, [tokens[each] for each in g], _MATCHES_A_WORD) for g in groups}
        firsts = {group: next(each, []) for group, each in pages.items()}
        reader.admit([record for page in firsts.values() for record in page])
        return {g: list(islice(_with(g, reader, chain([firsts[g]], pages[g])), _MATCHES_A_WORD)) for g in pages}

    found = having((each,) for each in stems)
    weights = {each: 1 / math.sqrt(len(records)) for (each,), records in found.items() if records}
    common = [each for each in stems if len(found[each,]) == _MATCHES_A_WORD][:_MOST_PAIRED]
    found |= having([*combinations(common, 2), *[tuple(common)] * (len(common) > 2)])
    return weights, [record for records in found.values() for record in records]


def _with(stems: Collection[str], reader: Reader, pages: Iterable[list[int]]) -> Iterator[int]:
    for page in pages:
        yield from (r for r in reader.admit(page) if topics.stems(reader.reading(r).text).keys() >= set(stems))
