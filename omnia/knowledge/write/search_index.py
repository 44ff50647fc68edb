"""List records in the search index, for each who comes to hold them.

The index only proposes: it lists each record under at least the words that she can ever read in it, and search then
reads the record through the rules. Names that she learns are listed apart, and lead to the records that mention them.
"""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple, cast

from omnia.datalog.sources import Row
from omnia.graph.derived import Document
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import wording
from omnia.knowledge.core.index_tokens import (
    HAS_HANGUL,
    KEYWORD,
    NAME,
    RUN_TOGETHER,
    WORD,
    keywords_of,
    labels_of_claims,
    mention_key,
    tokens_for,
)
from omnia.knowledge.core.session import Session
from omnia.knowledge.core.wording import Contents, Passage
from omnia.text import inflections, words
from omnia.values import Name, Value

_Ways = tuple[Name, ...]


class Gained(NamedTuple):
    """By one write: the rows of `first_gain` and of `hears_name`."""

    version: int
    first_gains: Sequence[Row]
    names: Sequence[Row]


def index(session: Session, writes: Sequence[Gained], parts_read: Mapping[Value, Value]) -> None:
    """Index records for those who have just come to hold them. `parts_read` is from `part_read`."""
    listing = _Listing(session, {row[1] for each in writes for row in each.first_gains}, parts_read)
    session.store.derived.add_documents([document for each in writes for document in listing.documents(each)])


class _Listing:
    def __init__(self, session: Session, records: Collection[int], parts_read: Mapping[Value, Value]) -> None:
        self._session, self._parts_read = session, parts_read
        self._contents = Contents(session, records)
        self._keywords = keywords_of(session, records)
        self._narrator = session.terms.code(O.Narrator)
        self._listed: dict[tuple[int, bool, _Ways], tuple[int, dict[str, set[str]]]] = {}

    def documents(self, write: Gained) -> Iterator[Document]:
        names_in: dict[int, list[tuple[int, set[str]]]] = {}
        for record, entity, name in sorted(set(write.names)):
            pieces = words.pieces(wording.plain(self._session.terms.value(name)))
            names_in.setdefault(record, []).append((entity, pieces))
        for (_, _, record, tick, is_narrator, ways), group in sorted(self._readers(write.first_gains).items()):
            if (listed := self._listed.get(key := (record, is_narrator, ways))) is None:
                listed = self._listed[key] = self._rank_and_keys(*key)
            rank, keys = listed
            tokens = " ".join([tokens_for(reader, kind, each) for reader in group for kind, each in keys.items()])
            yield Document(record, tick, write.version, rank, tokens)
            for entity, pieces in names_in.get(record, ()):
                tokens = " ".join(tokens_for(reader, NAME, pieces) for reader in group)
                yield Document(entity, tick, write.version, 0, tokens)

    def _readers(self, first_gains: Sequence[Row]) -> dict[tuple[int, int, int, int, bool, _Ways], list[int]]:
        """Those who hold a record in the same way read the same, and share a document."""
        way_of = cast(dict[int, Name], self._session.terms.values({row[2] for row in first_gains}))
        gains: dict[tuple[int, int], tuple[int, int, _Ways]] = {}
        for reader, record, way, tick, order in sorted(first_gains, key=itemgetter(4)):
            first = gains.setdefault((reader, record), (tick, order, (way_of[way],)))
            if way_of[way] not in first[2]:
                gains[reader, record] = first[0], first[1], tuple(sorted((*first[2], way_of[way])))
        readers: dict[tuple[int, int, int, int, bool, _Ways], list[int]] = {}
        for (reader, record), (tick, order, ways) in gains.items():
            fields, is_narrator = self._contents.fields[record], reader == self._narrator
            if not is_narrator or fields[TYPE] != O.Telling:
                key = order, cast(int, fields[O.order]), record, tick, is_narrator, ways
                readers.setdefault(key, []).append(reader)
        return readers

    def _rank_and_keys(self, record: int, is_narrator: bool, ways: _Ways) -> tuple[int, dict[str, set[str]]]:
        session = self._session
        passages = _readable(session, self._contents, record, is_narrator, ways, self._parts_read)
        keys = {WORD: _keys(session, passages, is_narrator)}
        if record in self._keywords and O.Spoke not in ways:
            keys[KEYWORD] = _keys(session, self._keywords[record], is_narrator)
        return 0 if ways == (O.Sighted,) else _brevity(passages[0]), keys


def _brevity(passage: Passage) -> int:
    """From 1 to 8, a step for each halving. All the words sought occur, so the shorter text is the more about them."""
    length = sum(len(part) if isinstance(part, str) else 6 for part in passage)
    return max(1, min(8, 12 - length.bit_length()))


def _readable(
    session: Session,
    contents: Contents,
    record: int,
    is_narrator: bool,
    ways: Collection[Value],
    parts_read: Mapping[Value, Value],
) -> list[Passage]:
    """What she reads now, and then whatever else she may come to find it by."""
    if is_narrator:
        return [contents.passage(record, ("all",)), labels_of_claims(session, contents, record)]
    if contents.fields[record][TYPE] == O.Event:
        parts = [str(part) for way, part in parts_read.items() if way in ways]
        return [contents.passage(record, parts), contents.passage(record, ("label",))]
    return [contents.passage(record, ("gist",) if O.Spoke in ways else ())]


def _keys(session: Session, passages: list[Passage], is_narrator: bool) -> set[str]:
    keys: set[str] = set()
    for passage in passages:
        if len(passage) == 1 and isinstance(passage[0], str):
            keys |= words.pieces(passage[0])
            continue
        entries = [session.catalog.entry(part) for part in passage if isinstance(part, Name)]
        names = {entry.name: entry.label if is_narrator else entry.stranger for entry in entries}
        keys |= words.pieces(wording.render(passage, names))
        if names and not is_narrator:
            keys.update(mention_key(session.terms.code(name)) for name in names)
            if any(_run_together(left, right) for left, right in pairwise(part for part in passage if part)):
                keys.update([RUN_TOGETHER], *(words.pieces(part) for part in passage if isinstance(part, str)))
    return keys | {HAS_HANGUL} if inflections.has_hangul("".join(keys)) else keys


def _run_together(left: str | Name, right: str | Name) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return False
    return _touch(left[-8:] if isinstance(left, str) else "a", right[:8] if isinstance(right, str) else "a")


@functools.lru_cache(maxsize=1024)
def _touch(before: str, after: str) -> bool:
    return words.words(before + after) != words.words(before) + words.words(after)
