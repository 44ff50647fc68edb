"""The search index. Every token belongs to one reader, so her search never touches what others hold.

The index only proposes: it lists each record under at least the words that she can ever read in it, and search then
reads the record through the rules. Names that she learns are listed apart, and lead to the records that mention them.
"""

import heapq
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import cast

from omnia.datalog.sources import Row
from omnia.graph.derived import Document
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge import inflections, wording, words
from omnia.knowledge.reader import Reader
from omnia.knowledge.session import Session
from omnia.knowledge.wording import Contents, Passage
from omnia.values import Name, Value

_PAGE = 256
_WORD, _NAME, _KEYWORD = "w", "n", "k"
# Listed where a mention touches a letter or another mention, so that a name may be only part of a word.
# No word has a middle dot, and SQLite's tokenizer keeps it.
_RUN_TOGETHER = "·"
_LONGEST_NAME = 24
# The parts of an event that each way of holding it gives.
_PARTS = {O.Seen: "sight", O.Heard: "sound", O.Spoke: "own words", O.Narrated: "all"}


def _mention(entity: int) -> str:
    return f"·{-entity:x}"


def _tokens(reader: int, kind: str, keys: Collection[str]) -> str:
    prefix = f" {-reader:x}{kind}"
    return prefix + prefix.join(keys)


def index(session: Session, first_gains: Sequence[Row], names: Sequence[Row]) -> None:
    """Index records for those who have just come to hold them: rows of `first_gain` and `hears_name`."""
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
        passages = _readable(session, contents, record, is_narrator, how)
        keys = {_WORD: _keys(session, passages, is_narrator)}
        if record in keywords and O.Spoke not in how:
            keys[_KEYWORD] = _keys(session, keywords[record], is_narrator)
        tokens = " ".join(_tokens(reader, kind, each) for reader in group for kind, each in keys.items())
        documents.append(Document(record, tick, 0 if how == (O.Sighted,) else _brevity(passages[0]), tokens))
        for entity, pieces in names_in.get(record, ()):
            documents.append(Document(entity, tick, 0, " ".join(_tokens(reader, _NAME, pieces) for reader in group)))
    session.store.derived.add_documents(documents, session.store.version.id)


def _brevity(passage: Passage) -> int:
    """From 1 to 8, a step for each halving. All the words sought occur, so the shorter text is the more about them."""
    length = sum(len(part) if isinstance(part, str) else 6 for part in passage)
    return max(1, min(8, 12 - length.bit_length()))


def keywords_of(session: Session, records: Collection[int]) -> dict[int, list[Passage]]:
    keywords: dict[int, list[Passage]] = {}
    for record, _, keyword in session.store.about(records, (O.keyword,)):
        keywords.setdefault(record, []).append(wording.scan(str(keyword)))
    return keywords


def _readable(
    session: Session, contents: Contents, record: int, is_narrator: bool, ways: Collection[Value]
) -> list[Passage]:
    """What she reads now, and then whatever else she may come to find it by."""
    if is_narrator:
        return [contents.passage(record, ("all",)), labels_of_claims(session, contents, record)]
    if contents.fields[record][TYPE] == O.Event:
        parts = [part for way, part in _PARTS.items() if way in ways]
        return [contents.passage(record, parts), contents.passage(record, ("label",))]
    return [contents.passage(record, ("gist",) if O.Spoke in ways else ())]


def _keys(session: Session, passages: list[Passage], is_narrator: bool) -> set[str]:
    keys: set[str] = set()
    for passage in passages:
        entries = [session.catalog.entry(part) for part in passage if isinstance(part, Name)]
        names = {entry.name: entry.label if is_narrator else entry.stranger for entry in entries}
        keys |= words.pieces(wording.render(passage, names))
        if names and not is_narrator:
            keys.update(_mention(session.terms.code(name)) for name in names)
            if any(_run_together(left, right) for left, right in pairwise(part for part in passage if part)):
                keys.update([_RUN_TOGETHER], *(words.pieces(part) for part in passage if isinstance(part, str)))
    return keys


def _run_together(left: str | Name, right: str | Name) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return False
    before, after = left[-8:] if isinstance(left, str) else "a", right[:8] if isinstance(right, str) else "a"
    return words.words(before + after) != words.words(before) + words.words(after)


def labels_of_claims(session: Session, contents: Contents, record: int) -> Passage:
    """What the narrator also finds a record by."""
    passage: Passage = []
    for claim in contents.claims(record):
        named: Passage = [*claim.believers, claim.subject, wording.predicate_words(session, claim.predicate)]
        if session.catalog.entry(claim.predicate).values[O.takes] != O.Nothing:
            named.append(claim.object if isinstance(claim.object, Name) else wording.plain(claim.object))
        passage += [part for each in named for part in (each, " ")]
    return passage


def candidates(reader: Reader, sought: Sequence[str], page: int) -> Iterator[list[int]]:
    """The records in which she may read all these words, a page at a time: the briefer first, and then the newer."""
    # The longest few narrow it enough, and the caller checks them all.
    pieces = heapq.nlargest(8, sorted({piece for word in sought for piece in words.narrowest(word)}), key=len)
    return listed_under(reader, [tokens_of(reader, with_particles(reader, piece)) for piece in pieces], page)


def with_particles(reader: Reader, word: str) -> set[str]:
    """A word, and those of her index that are the same noun with other Korean particles."""
    found, prefix = inflections.nouns(word), _tokens(reader.code, _WORD, [""]).strip()
    for noun in () if words.is_unspaced(word) else sorted(found):
        listed = reader.session.store.derived.tokens_between(*(f"{prefix}{noun}{end}" for end in inflections.HANGUL))
        found.update(each for token in listed if inflections.occurrences(word, [each := token.removeprefix(prefix)]))
    return found


def keyworded(reader: Reader, topic: str, page: int) -> Iterator[list[int]]:
    """The records that may have a keyword in `topic`, a page at a time."""
    whole, starts = inflections.keywords_for(words.words(topic))
    return listed_under(reader, [tokens_of(reader, words.pieces(topic) | whole, _KEYWORD, starts)], page)


def listed_under(reader: Reader, needs: Sequence[list[str]], page: int) -> Iterator[list[int]]:
    """The records with a token from each of these groups, a page at a time."""
    store = reader.session.store
    return store.derived.documents(needs, reader.tick, store.version.id, page)


def tokens_of(reader: Reader, pieces: Collection[str], kind: str = _WORD, starts: Collection[str] = ()) -> list[str]:
    """The tokens under which one of these pieces, or a word with one of these `starts`, may stand: itself, or a mention
    of one whom she calls by it."""
    open_ended = [f"{start}*" for start in starts]

    def listed(kind: str, keys: Collection[str], page: int) -> Iterator[list[int]]:
        return listed_under(reader, [_tokens(reader.code, kind, keys).split()], page)

    runs_together = any(listed(kind, [_RUN_TOGETHER], 1))
    names = {
        *pieces,
        *open_ended,
        *(part for piece in pieces if runs_together or words.is_unspaced(piece) for part in _parts(piece)),
    }
    mentions = {_mention(entity) for found in listed(_NAME, names, _PAGE) for entity in found}
    for guise in reader.aliases:
        if any(each in names or each.startswith(tuple(starts)) for each in words.pieces(reader.render([[guise]])[0])):
            mentions.add(_mention(reader.session.terms.code(guise)))
    return _tokens(reader.code, kind, [*pieces, *open_ended, *mentions]).split()


def _parts(word: str) -> Iterator[str]:
    word = word[: 4 * _LONGEST_NAME]
    return (word[start : start + length] for start in range(len(word)) for length in range(1, _LONGEST_NAME + 1))
