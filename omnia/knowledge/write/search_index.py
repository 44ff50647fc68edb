"""List records in the search index, for each who comes to hold them.

The index only proposes: it lists each record under at least the words that she can ever read in it, and search then
reads the record through the rules. Names that she learns are listed apart, and lead to the records that mention them.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import cast

from omnia.datalog.sources import Row
from omnia.graph.derived import Document
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import wording
from omnia.knowledge.core.index_tokens import (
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
from omnia.text import words
from omnia.values import Name, Value


def index(
    session: Session, first_gains: Sequence[Row], names: Sequence[Row], parts_read: Mapping[Value, Value]
) -> None:
    """Index records for those who have just come to hold them: from `first_gain`, `hears_name` and `part_read`."""
    if not first_gains:
        return
    narrator = session.terms.code(O.Narrator)
    contents = Contents(session, {row[1] for row in first_gains})
    way_of = session.terms.values({row[2] for row in first_gains})
    gains: dict[tuple[int, int], tuple[int, int, set[Value]]] = {}
    for reader, record, way, tick, order in sorted(first_gains, key=itemgetter(4)):
        gains.setdefault((reader, record), (tick, order, set()))[2].add(way_of[way])
    # Those who hold a record in the same way read the same, and share a document.
    readers: dict[tuple[int, int, int, int, bool, tuple[Value, ...]], list[int]] = {}
    for (reader, record), (tick, order, ways) in gains.items():
        fields = contents.fields[record]
        if reader != narrator or fields[TYPE] != O.Telling:
            how = tuple(sorted(ways, key=str) if len(ways) > 1 else ways)
            readers.setdefault((order, cast(int, fields[O.order]), record, tick, reader == narrator, how), []).append(
                reader
            )
    names_in: dict[int, list[tuple[int, set[str]]]] = {}
    for record, entity, name in sorted(set(names)):
        names_in.setdefault(record, []).append((entity, words.pieces(wording.plain(session.terms.value(name)))))
    keywords = keywords_of(session, contents.fields)
    documents = []
    for (_, _, record, tick, is_narrator, how), group in sorted(readers.items()):
        passages = _readable(session, contents, record, is_narrator, how, parts_read)
        keys = {WORD: _keys(session, passages, is_narrator)}
        if record in keywords and O.Spoke not in how:
            keys[KEYWORD] = _keys(session, keywords[record], is_narrator)
        tokens = " ".join(tokens_for(reader, kind, each) for reader in group for kind, each in keys.items())
        documents.append(Document(record, tick, 0 if how == (O.Sighted,) else _brevity(passages[0]), tokens))
        for entity, pieces in names_in.get(record, ()):
            documents.append(Document(entity, tick, 0, " ".join(tokens_for(reader, NAME, pieces) for reader in group)))
    session.store.derived.add_documents(documents, session.store.version.id)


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
        entries = [session.catalog.entry(part) for part in passage if isinstance(part, Name)]
        names = {entry.name: entry.label if is_narrator else entry.stranger for entry in entries}
        keys |= words.pieces(wording.render(passage, names))
        if names and not is_narrator:
            keys.update(mention_key(session.terms.code(name)) for name in names)
            if any(_run_together(left, right) for left, right in pairwise(part for part in passage if part)):
                keys.update([RUN_TOGETHER], *(words.pieces(part) for part in passage if isinstance(part, str)))
    return keys


def _run_together(left: str | Name, right: str | Name) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return False
    before, after = left[-8:] if isinstance(left, str) else "a", right[:8] if isinstance(right, str) else "a"
    return words.words(before + after) != words.words(before) + words.words(after)
