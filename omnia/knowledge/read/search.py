"""`search`: her own records, by the words that she reads in them or by what those mean."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, cast

from omnia.knowledge.core import index_tokens
from omnia.knowledge.core.session import Session
from omnia.knowledge.core.wording import Contents
from omnia.knowledge.read import search_index
from omnia.knowledge.read.reader import Reader, Reading
from omnia.knowledge.requests.reads import Search
from omnia.knowledge.requests.replies import Found
from omnia.text import inflections, words
from omnia.values import Name

# The index gives matches roughly best first. They are read and ranked this many at a time, so that a long memory costs
# no more than a short one.
RANKED_TOGETHER = 20
_USUAL_LENGTH = 12
# In `both`, a place in either ranking scores 1 / (this + the place): reciprocal rank fusion.
_FUSION = 60


class Match(NamedTuple):
    record: int
    reading: Reading
    words: list[str]


def search(session: Session, request: Search, by_meaning: Callable[[int, int], Sequence[int]]) -> Found:
    """`by_meaning` gives, for a version, so many of her records, nearest first. It is called outside any read."""
    as_of, near = request.as_of, list[int]()
    most = max(request.limit, RANKED_TOGETHER) if request.mode == "both" else request.limit
    if request.mode != "words":
        with session.reading(as_of) as version:
            as_of = version.id
        near += by_meaning(as_of, most)
    with session.reading(as_of):
        reader = Reader(session, request.holder, request.tick, exclude=request.exclude, still_at=request.still_at)
        exact = [] if request.mode == "meaning" else _by_words(reader, words.words(request.text), most)
        readings = {match.record: match.reading for match in exact} | (reader.read(near)[0] if near else {})
        scores: dict[int, float] = {}
        for ranking in ([match.record for match in exact], near):
            for place, record in enumerate(ranking):
                scores[record] = scores.get(record, 0) + 1 / (_FUSION + place)
        best = sorted(scores, key=lambda record: -scores[record])[: request.limit]
        names = cast(dict[int, Name], session.terms.values(best))
        return Found.model_validate({"items": [{"id": names[each].id, "text": readings[each].text} for each in best]})


def _by_words(reader: Reader, sought: Sequence[str], most: int) -> list[Match]:
    best: list[Match] = []
    found = matches(reader, sought, RANKED_TOGETHER)
    while len(best) < most and (run := list(islice(found, RANKED_TOGETHER))):
        best += sorted(run, key=lambda match: -_score(sought, match.words))
    return best[:most]


def matches(reader: Reader, sought: Sequence[str], page: int) -> Iterator[Match]:
    """Her available records that have every word, in the index's order."""
    session, distinct = reader.session, list(dict.fromkeys(sought))
    for records in search_index.candidates(reader, distinct, page) if distinct else ():
        readings, _ = reader.read(records)
        texts = {record: reading.text for record, reading in readings.items()}
        if reader.is_narrator:
            contents = Contents(session, readings)
            labels = reader.render([index_tokens.labels_of_claims(session, contents, record) for record in texts])
            texts = {record: f"{text} {more}" for (record, text), more in zip(texts.items(), labels, strict=True)}
        for record in (record for record in records if record in texts):
            present = words.words(texts[record])
            if all(inflections.occurrences(word, present) for word in distinct):
                yield Match(record, readings[record], present)


def _score(sought: Sequence[str], present: list[str]) -> float:
    """BM25's term frequency and length, with a bonus for the exact phrase. Nothing outside the one text counts."""
    length = sum(len(word) / 2 if words.is_unspaced(word) else 1 for word in present)
    damping = 0.3 + 0.9 * length / _USUAL_LENGTH
    counts = [inflections.occurrences(word, present) for word in dict.fromkeys(sought)]
    is_phrase = len(sought) > 1 and words.has_phrase(present, list(sought))
    return sum(count / (count + damping) for count in counts) + is_phrase
