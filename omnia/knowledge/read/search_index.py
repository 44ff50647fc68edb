"""Look words up in her part of the search index. It only proposes: the caller reads each through the rules."""

import heapq
from collections.abc import Collection, Iterator, Sequence

from omnia.knowledge.core.index_tokens import HAS_HANGUL, KEYWORD, NAME, RUN_TOGETHER, WORD, mention_key, tokens_for
from omnia.knowledge.read.reader import Reader
from omnia.text import inflections, words

_PAGE = 256
_LONGEST_NAME = 24


def candidates(reader: Reader, sought: Sequence[str], page: int) -> Iterator[list[int]]:
    """The records in which she may read all these words, a page at a time: the briefer first, and then the newer."""
    # The longest few narrow it enough, and the caller checks them all.
    pieces = heapq.nlargest(8, sorted({piece for word in sought for piece in words.narrowest(word)}), key=len)
    return listed_under(reader, [tokens_of(reader, with_particles(reader, piece)) for piece in pieces], page)


def with_particles(reader: Reader, word: str) -> set[str]:
    """A word, and those of her index that are the same noun with other Korean particles."""
    found, prefix = inflections.nouns(word), tokens_for(reader.code, WORD, [""]).strip()
    for noun in () if words.is_unspaced(word) or not _is_marked(reader, WORD, HAS_HANGUL) else sorted(found):
        listed = reader.session.store.derived.tokens_between(*(f"{prefix}{noun}{end}" for end in inflections.HANGUL))
        found.update(each for token in listed if inflections.occurrences(word, [each := token.removeprefix(prefix)]))
    return found


def keyworded(reader: Reader, topic: str, page: int) -> Iterator[list[int]]:
    """The records that may have a keyword in `topic`, a page at a time."""
    whole, starts = inflections.keywords_for(words.words(topic))
    return listed_under(reader, [tokens_of(reader, words.pieces(topic) | whole, KEYWORD, starts)], page)


def listed_under(reader: Reader, needs: Sequence[list[str]], page: int) -> Iterator[list[int]]:
    """The records with a token from each of these groups, a page at a time."""
    store = reader.session.store
    return store.derived.documents(needs, reader.tick, store.version.id, page)


def tokens_of(reader: Reader, pieces: Collection[str], kind: str = WORD, starts: Collection[str] = ()) -> list[str]:
    """The tokens under which one of these pieces, or a word with one of these `starts`, may stand: itself, or a mention
    of one whom she calls by it."""
    open_ended = [f"{start}*" for start in starts]

    runs_together = _is_marked(reader, kind, RUN_TOGETHER)
    names = {
        *pieces,
        *open_ended,
        *(part for piece in pieces if runs_together or words.is_unspaced(piece) for part in _parts(piece)),
    }
    mentions = {mention_key(entity) for found in _listed(reader, NAME, names, _PAGE) for entity in found}
    for guise in reader.aliases:
        if any(each in names or each.startswith(tuple(starts)) for each in words.pieces(reader.render([[guise]])[0])):
            mentions.add(mention_key(reader.session.terms.code(guise)))
    return tokens_for(reader.code, kind, [*pieces, *open_ended, *mentions]).split()


def _listed(reader: Reader, kind: str, keys: Collection[str], page: int) -> Iterator[list[int]]:
    return listed_under(reader, [tokens_for(reader.code, kind, keys).split()], page)


def _is_marked(reader: Reader, kind: str, mark: str) -> bool:
    if kind + mark not in reader.marked:
        reader.marked[kind + mark] = any(_listed(reader, kind, [mark], 1))
    return reader.marked[kind + mark]


def _parts(word: str) -> Iterator[str]:
    word = word[: 4 * _LONGEST_NAME]
    return (word[start : start + length] for start in range(len(word)) for length in range(1, _LONGEST_NAME + 1))
