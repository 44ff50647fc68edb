"""What a front end knows and she does not: lore that it has put into the conversation, and the names on its cards."""

import logging
import re
from collections.abc import Collection, Mapping
from itertools import islice

from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import wording
from omnia.knowledge.core.guises import appears_as
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.read.search import matches
from omnia.server.chat.messages import NOTHING_SAID, character_named
from omnia.story import clock
from omnia.story.ask_character import Exchange, Overheard, Question
from omnia.text.words import is_unspaced, words
from omnia.values import name_of

_log = logging.getLogger(__name__)

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?…:])\s+|[\n。！？]")
# A sentence of this many words is taken for a copy: few where texts have been joined, and many where it may be a guess.
_FEW_WORDS, _MANY_WORDS = 3, 10
_MOST_COMPARED = 20
# More than a prompt has room for.
_MOST_EXCHANGES = 100

Sentence = tuple[str, ...]


def cast_of(session: Session) -> dict[str, str]:
    """Each character's label, by id."""
    entries = session.catalog.entries(session.store.subjects(TYPE, O.Agent))
    return dict(sorted((name.id, entry.label) for name, entry in entries.items()))


def screened(session: Session, request: Question, *, is_bound: bool) -> Question:
    """On a server that is one character's, a player must not learn from this whether a guess or a name is right."""
    with session.reading() as version:
        tick = clock.now(session).tick if request.tick is None else request.tick
        guarded = Reader(session, request.holder, tick, (), still_at=request.still_at)
        candid = Reader(session, request.holder, tick, still_at=request.still_at)
        lore = _Lore(Reader(session, None, version.last_tick), request.holder, is_bound)
        cast = {} if is_bound else cast_of(session)
        history = [
            Exchange(
                question=lore.removed(each.question, guarded),
                overheard=_in_her_names(each.overheard, guarded, cast),
                answer=lore.removed(each.answer, candid),
            )
            for each in request.history[-_MOST_EXCHANGES:]
        ]
        # One line by itself is what the user has just typed.
        question = lore.removed(request.question, guarded) if "\n" in request.question else request.question
        overheard = _in_her_names(request.overheard, guarded, cast)
    if lore.lines_removed:
        _log.warning(
            "%d line(s) of a chat were left out, as copies of what %a lacks", lore.lines_removed, request.holder
        )
    return request.model_copy(
        update={"question": question.strip() or NOTHING_SAID, "history": history, "overheard": overheard}
    )


def _in_her_names(lines: Collection[Overheard], reader: Reader, cast: Mapping[str, str]) -> list[Overheard]:
    def name(speaker: str) -> str:
        if (id_ := character_named(speaker, cast)) is None:
            return speaker
        return reader.render([[name_of(appears_as(reader.session, id_, reader.tick))]])[0]

    names = {speaker: name(speaker) for speaker in {each.speaker for each in lines}}
    return [Overheard(speaker=names[each.speaker], text=each.text) for each in lines]


def _sentences(text: str) -> set[Sentence]:
    return {tuple(words(each)) for each in _BETWEEN_SENTENCES.split(text)} - {()}


def _length(sentence: Sentence) -> int:
    return sum(len(word) // 2 if is_unspaced(word) else 1 for word in sentence)


def _texts_with(reader: Reader, sentence: Sentence) -> list[set[Sentence]]:
    found = islice(matches(reader, sentence, _MOST_COMPARED), _MOST_COMPARED)
    return [text for match in found if sentence in (text := _sentences(match.reading.text))]


class _Lore:
    def __init__(self, narrator: Reader, holder: str, is_bound: bool) -> None:
        self.lines_removed = 0
        self._narrator, self._is_bound = narrator, is_bound
        session = narrator.session
        others = session.catalog.entries(each for each in session.store.subjects(TYPE, O.Agent) if each.id != holder)
        cards = [
            str(each.values[part]) for each in others.values() for part in (O.persona, O.voice) if part in each.values
        ]
        self._cards = [_sentences(text) for text in narrator.render([wording.scan(card) for card in cards])]

    def removed(self, text: str, reader: Reader) -> str:
        """The text without the lines that repeat a record which the reader lacks, or another's persona."""
        least = _FEW_WORDS if "\n" in text and not self._is_bound else _MANY_WORDS
        copied: set[Sentence] = set()
        for sentence in (each for each in _sentences(text) if _length(each) >= least):
            sources = [*_texts_with(self._narrator, sentence), *(card for card in self._cards if sentence in card)]
            if sources and not _texts_with(reader, sentence):
                copied.update(*sources)
        lines = text.split("\n")
        kept = [line for line in lines if copied.isdisjoint(_sentences(line))]
        self.lines_removed += len(lines) - len(kept)
        return "\n".join(kept)
