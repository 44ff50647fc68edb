"""Which entries of a card's book are copies of a lorebook's. A card is saved with such a copy, less its filters."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from omnia.formats.importing.audience import is_filtered
from omnia.formats.importing.detect import Input
from omnia.formats.importing.tavern_models import Book, Card, Entry
from omnia.text.words import words

# Texts are compared by their runs of this many characters, which needs no spaces between words.
_RUN = 5
# The share of the shorter text that the two must have in common: in a book that is known to be a copy, and in any.
_ALIKE_IN_A_COPY = 0.5
_ALIKE = 0.8
# A text is compared with the few that share its rarer runs, and not with the whole book.
_MOST_COMPARED = 8


class Original(NamedTuple):
    file: str
    entry: Entry


def _gist(text: str) -> str:
    return " ".join(words(text))


def _runs(gist: str) -> set[str]:
    return {gist[n : n + _RUN] for n in range(len(gist) - _RUN + 1)}


def _marks(key: str, entry: Entry) -> set[tuple[str, str]]:
    """What stays when an entry's text is written anew."""
    marks = [("id", entry.uid or key), ("title", _gist(entry.comment or entry.name))]
    return {mark for mark in (*marks, *(("key", _gist(each)) for each in entry.keys)) if mark[1]}


def is_linked(card: Card, book: Input[Book]) -> bool:
    return _is_called(book, card.extensions.world)


def _is_called(book: Input[Book], name: str) -> bool:
    return bool(name) and name.casefold() in (book.stem.casefold(), book.content.name.casefold())


class Shelved:
    """A lorebook, and those of its entries that are filtered or disabled."""

    def __init__(self, book: Input[Book]) -> None:
        self.book = book
        self._gists = {key: _gist(entry.content) for key, entry in book.content.entries.items()}
        self._covered = {key: each for key, each in book.content.entries.items() if is_filtered(each) or each.is_off}
        self._open = {gist for key, gist in self._gists.items() if key not in self._covered}

    @cached_property
    def _index(self) -> tuple[dict[str, list[str]], Counter[str]]:
        """The covered entries that have each run, and how many runs each has."""
        having: dict[str, list[str]] = {}
        for key in self._covered:
            for run in _runs(self._gists[key]):
                having.setdefault(run, []).append(key)
        return having, Counter(key for keys in having.values() for key in keys)

    def is_copied_in(self, card: Card) -> bool:
        """By its name or, as files get renamed, by having most of the card's entries."""
        copy = card.character_book or Book()
        if is_linked(card, self.book) or _is_called(self.book, copy.name):
            return True
        gists = {_gist(entry.content) for entry in copy.entries.values()} - {""}
        return len(gists.intersection(self._gists.values())) * 2 >= max(len(gists), 1)

    def originals(self, card: Card) -> Iterator[tuple[str, Entry]]:
        """The key of each entry in the card's book, with each covered entry that it may be a copy of."""
        entries = card.character_book.entries if card.character_book and self._covered else {}
        is_copy, gists = self.is_copied_in(card), {key: _gist(entry.content) for key, entry in entries.items()}
        copied = set(gists.values())
        same: dict[str, list[str]] = {}
        marked: dict[tuple[str, str], list[str]] = {}
        for key, entry in self._covered.items():
            same.setdefault(self._gists[key], []).append(key)
            for mark in _marks(key, entry) if is_copy and self._gists[key] not in copied else ():
                marked.setdefault(mark, []).append(key)
        for key, gist in gists.items():
            if not gist or gist in self._open:
                continue
            found = same.get(gist) or [
                *self._alike(gist, _ALIKE_IN_A_COPY if is_copy else _ALIKE),
                *(other for mark in _marks(key, entries[key]) for other in marked.get(mark, ())),
            ]
            for original in (self._covered[other] for other in sorted(set(found))):
                if is_copy or not original.is_off:
                    yield key, original

    def _alike(self, gist: str, share: float) -> list[str]:
        (having, sizes), runs, common = self._index, _runs(gist), Counter[str]()
        common.update(chain.from_iterable(having.get(run, ())[:_MOST_COMPARED] for run in runs))
        shorter = {key: min(len(runs), sizes[key]) for key in common}
        likeliest = heapq.nlargest(_MOST_COMPARED, sorted(common), key=lambda key: common[key] / shorter[key])
        return [key for key in likeliest if len(runs & _runs(self._gists[key])) >= share * shorter[key]]


def originals_of(card: Card, shelf: Sequence[Shelved]) -> dict[str, list[Original]]:
    found: dict[str, list[Original]] = {}
    for each in shelf:
        for key, entry in each.originals(card):
            found.setdefault(key, []).append(Original(each.book.file, entry))
    return found
