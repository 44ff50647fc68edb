"""The past as she has it: which ticks some words mean to her, and what she knows of them."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import cast

from omnia.datalog.sources import Row
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.catalog import FIGURE
from omnia.knowledge.prompt import glosses
from omnia.knowledge.read import search
from omnia.knowledge.read.reader import Reader
from omnia.story import rules
from omnia.story.prose import times
from omnia.story.prose.times import Span
from omnia.text import inflections, words
from omnia.text.time_words import Time
from omnia.values import Name

_IDLE = re.compile("an?|the|that|this|my|your|his|her|their|our|i|you|s?he|it|we|they|was|were|is|s")
_MOST_MATCHES = 64
_MOST_TICKS_RECALLED = 6
_MOST_RECALLED = 12


def span_of(reader: Reader, time: Time, second: int | None) -> Span | None:
    calendar = calendar_of(reader.session)
    now = reader.tick * calendar.tick_seconds if second is None else second
    by_the_clock = times.span_of(time, calendar, now)
    if time.during is None or (by_the_clock and by_the_clock.first == by_the_clock.last):
        return by_the_clock
    return _during(reader, time.during, by_the_clock) or by_the_clock


def _during(reader: Reader, phrase: str, within: Span | None) -> Span | None:
    """The latest run of ticks in which she saw something that reads so. Talk of a thing does not date it."""
    events = _events(reader, [word for word in words.words(phrase) if not _IDLE.fullmatch(word)])
    ticks = {tick for tick, _ in events if within is None or within.first <= tick <= within.last}
    if not ticks:
        return None
    first = last = max(ticks)
    while first - 1 in ticks:
        first -= 1
    return Span(first, last, first, tuple(sorted(each for each in events if first <= each[0] <= last)))


def _events(reader: Reader, sought: Sequence[str]) -> list[tuple[int, Name]]:
    session = reader.session
    found = islice(search.matches(reader, sought, _MOST_MATCHES), _MOST_MATCHES)
    seen = {each.record: parts for each in found if (parts := {"sight", "label"}.intersection(each.reading.parts))}
    fields = session.store.describe(seen, TYPE, O.tick)
    contents = wording.Contents(session, seen)
    labels = map(words.words, reader.render([contents.passage(record, parts) for record, parts in seen.items()]))
    return [
        (cast(int, fields[record][O.tick]), cast(Name, session.terms.value(record)))
        for record, label in zip(seen, labels, strict=True)
        if all(inflections.occurrences(word, label) for word in sought)
    ]


def turning_points(reader: Reader, span: Span, claim: Claim | None, most: int) -> list[int]:
    """The ticks of a span that are worth telling apart, the likeliest first. With no claim, by who was where."""
    if span.events or span.first == span.last:
        ticks = {span.first, *(tick for tick, _ in span.events)}
    else:
        code = reader.session.terms.code
        predicate = code(claim.predicate if claim else O.located_in)
        rows = _solve(reader, "turning_point", spanned=[(predicate, span.first, span.last)])
        ticks = {*span[:3], *(tick for about, tick in rows if claim is None or about == code(claim.subject))}
    return sorted(ticks, key=lambda tick: (abs(tick - span.likeliest), tick))[:most]


def asked_about(reader: Reader, time: Time, second: int | None) -> list[int]:
    span = span_of(reader, time, second)
    return turning_points(reader, span, None, _MOST_TICKS_RECALLED) if span else []


def recalled(reader: Reader, ticks: Sequence[int], topic: str) -> list[str]:
    """What she knows of those ticks from her own eyes: first of herself and what the topic names, then of people."""
    if not ticks:
        return []
    session = reader.session
    rows = _solve(reader, "recalls", recalling=[(tick,) for tick in ticks if tick <= reader.tick])
    admitted = reader.admit([row[0] for row in rows])
    stated = {
        rules.claim_of(values[2:])._replace(at=cast(int, values[1])): row[0]
        for row, values in zip(rows, rules.decoded(session, rows), strict=True)
        if row[0] in admitted
    }
    sentences = glosses.sentences(reader, [(record, claim) for claim, record in stated.items()])
    texts = {
        claim: " ".join(reader.render([["You know that ", *wording.embedded(sentences[record, claim])]])[0].split())
        for claim, record in stated.items()
    }
    said = {word for word in words.words(topic) if not _IDLE.fullmatch(word)}

    def rank(claim: Claim) -> tuple[bool, bool, bool, int, str]:
        is_named = not said.isdisjoint(words.words(reader.names.get(claim.subject, "")))
        is_figure = session.catalog.entry(claim.subject).sort in FIGURE
        is_foremost = is_named or (claim.subject, claim.predicate) == (reader.name, O.located_in)
        return not is_foremost, not is_figure, claim.predicate != O.located_in, ticks.index(claim.at), texts[claim]

    # What went on through several ticks is said once.
    firsts: dict[Claim, Claim] = {}
    for claim in sorted(stated, key=rank):
        firsts.setdefault(claim._replace(at=None), claim)
    return [texts[claim] for claim in list(firsts.values())[:_MOST_RECALLED]]


def _solve(reader: Reader, wanted: str, **given: Collection[Row]) -> list[Row]:
    rows = {**given, **reader.screen, "viewer": [(reader.code,)], "has_dates": [()]}
    return reader.session.solve_in(rules.program(), reader.tick, (wanted,), rows)[0]
