"""Her archive: which entries are due to be summarised, and the holding that keeps a summary. No model is called here.

The newest entries are a buffer, and stay word for word. Older ones are summarised a batch at a time, and so are the
summaries, so an archive grows with the logarithm of its story.
"""

import heapq
import re
from itertools import islice
from typing import NamedTuple, cast

from omnia.errors import OmniaError
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import rulebook, wording
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.records import fields_of
from omnia.knowledge.core.wording import Passage
from omnia.knowledge.prompt.layout import lead_in
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.read.shelves import STORY, archive, linked, shelved
from omnia.knowledge.requests.writes import Holding
from omnia.memory import recall, topics
from omnia.text import words
from omnia.values import Name

BUFFER = 24
BATCH = 12
# When so many summaries of one depth stand, the oldest few become one.
_MOST_STANDING, _MERGED = 6, 4
# How many batches back, past the buffer, entries are still looked for.
_BACKLOG = 4
_QUOTED = 2
_LEADS: dict[object, str] = {O.Suspects: "You suspected: ", O.Doubts: "You doubted: "}
# In the scripts that come before Thai a name is a whole word. In the rest it may touch its neighbours.
_SPACED_LETTER = r"[^\W\u0e00-\U0010ffff]"


class Batch(NamedTuple):
    # Entries, or summaries, oldest first.
    records: list[int]
    # Each as she reads it, on one line.
    texts: list[str]
    # The most salient entries, which stay word for word, and their texts.
    quoted: list[int]
    quotes: list[str]


def due(reader: Reader, buffer: int = BUFFER, batch: int = BATCH) -> Batch | None:
    """The next thing to summarise, if any. It reads a bounded number of records, however long the story is."""
    records = _entries_due(reader, buffer, batch) or _summaries_due(reader)
    if not records:
        return None
    below = linked(reader.session, records, O.quotes)
    depths = fields_of(reader.session, records, O.depth)
    entries = reader.admit([each for record in records for each in (below[record] if depths[record] else [record])])
    orders = {r: cast(int, each[O.order]) for r, each in fields_of(reader.session, entries, O.order).items()}
    strengths = recall.stirred(reader)

    def salience(record: int) -> tuple[float, int, int]:
        reading = reader.reading(record)
        return (
            recall.importance(reader, reading, strengths.get(record, 0)),
            len(topics.stems(reading.text)),
            orders[record],
        )

    quoted = sorted(heapq.nlargest(_QUOTED, orders, key=salience), key=orders.__getitem__)
    texts, quotes = (as_read(reader, each) for each in (records, quoted))
    return Batch(records, texts, quoted, quotes)


def as_read(reader: Reader, records: list[int]) -> list[str]:
    """With no word on what has since become outdated: that rests on other records, which a summary must not keep."""
    fields = fields_of(reader.session, records, TYPE, O.attitude)

    def lead(record: int) -> str:
        parts, found = reader.reading(record).parts, fields[record]
        told = "Told or read: " if found[TYPE] == O.Telling else ""
        return "" if "gist" in parts else _LEADS.get(found.get(O.attitude), told) or lead_in(parts)

    return [" ".join(f"{lead(record)}{reader.reading(record).text}".split()) for record in records]


def _entries_due(reader: Reader, buffer: int, batch: int) -> list[int]:
    """Her entries are what she saw, heard, said, read and thought. The Facts that she is granted need no summary,
    and what has a classification gets none, as `exclude` could not then leave it out."""
    session, window = reader.session, buffer + _BACKLOG * batch
    recent = list(islice(shelved(reader, STORY, reader.admit, window), window))[buffer:]
    if len(recent) < batch:
        return []
    over = {each: session.store.subjects(O.summarises, session.terms.value(each)) for each in recent}
    code = session.terms.codes(name for names in over.values() for name in names)
    holders = fields_of(session, code.values(), O.holder)
    standing = set(reader.admit([each for each, found in holders.items() if found[O.holder] == reader.name]))
    sorts = fields_of(session, recent, TYPE)
    entries = [r for r in reversed(recent) if sorts[r][TYPE] != O.Fact and reader.reading(r).classification is None]
    left = [record for record in entries if standing.isdisjoint(map(code.get, over[record]))]
    return left[:batch] if len(left) >= batch else []


def _summaries_due(reader: Reader) -> list[int]:
    shelves = archive(reader, reader.admit, _BACKLOG * _MOST_STANDING)
    deepest = rulebook.constant("depth:deepest")
    full = (shelf for depth, shelf in shelves.items() if len(shelf) >= _MOST_STANDING and depth < deepest)
    return next(full, [])[::-1][:_MERGED]


def summary(reader: Reader, batch: Batch, text: str) -> Holding:
    """The holding to commit, at the reader's tick, for a model's plain text.

    Her names in it become mentions again, so that it follows what she learns. Where one cannot, the summary rests on
    the record that gave her that name, and lapses with it.
    """
    session = reader.session
    if not text.strip():
        raise OmniaError("invalid", "a summary needs a text.")
    readings, _ = reader.read([*batch.records, *batch.quoted])
    named = {part for reading in readings.values() for part in reading.passage if isinstance(part, Name)}
    passage = _with_mentions(" ".join(text.split()), {name: reader.names[name] for name in named})
    plain = set(words.words(" ".join(part for part in passage if isinstance(part, str))))
    frozen = {name for name in named if name in reader.aliases}
    for name in named | {reader.aliases[guise] for guise in frozen}:
        learnt = topics.stems(reader.render([[name]])[0]).values()
        if not plain.isdisjoint(set(learnt).difference(words.words(session.catalog.entry(name).stranger))):
            frozen.add(name)
    (grounds,) = reader.solve("on_file", mentioned=reader.asking(session.terms.codes(frozen).values()))
    naming = session.terms.codes((O.is_called, O.is_really)).values()
    sources = [*batch.records, *reader.read({record for _, _, p, *_, record in grounds if p in naming})[0]]
    ids = {code: cast(Name, name).id for code, name in session.terms.values([*sources, *batch.quoted]).items()}
    fields = fields_of(session, batch.records, O.tick, O.second)
    length = calendar_of(session).tick_seconds
    return Holding.model_validate(
        {
            "holder": reader.name.id,
            "text": wording.written(passage),
            "via": "inferred",
            "attitude": "remembers",
            "summarises": sorted({ids[each] for each in sources}),
            "quotes": [ids[each] for each in batch.quoted],
            "second": max(cast(int, each.get(O.second, cast(int, each[O.tick]) * length)) for each in fields.values()),
        }
    )


def _with_mentions(text: str, names: dict[Name, str]) -> Passage:
    bearers: dict[str, list[Name]] = {}
    for name, spelt in names.items():
        for form in {spelt, spelt[:1].upper() + spelt[1:]} - {""}:
            bearers.setdefault(form, []).append(name)
    if not bearers:
        return [text]
    forms = "|".join(map(re.escape, sorted(bearers, key=len, reverse=True)))
    pieces = re.split(f"(?<!{_SPACED_LETTER})({forms})(?!{_SPACED_LETTER})", text)
    # A name that two bear stays as it is written.
    return [bearers[piece][0] if n % 2 and len(bearers[piece]) == 1 else piece for n, piece in enumerate(pieces)]
