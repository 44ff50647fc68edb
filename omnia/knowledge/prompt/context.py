"""`context`: choose what enters a prompt, most needed first.

Every choice here rests on her available records alone, counted one by one and never by the page, so that nothing she
lacks can shift what she gets.
"""

import heapq
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import cast

from omnia.graph.derived import Shelf
from omnia.graph.vocabulary import O
from omnia.knowledge.core import index_tokens
from omnia.knowledge.core.session import Session
from omnia.knowledge.prompt.layout import Layout, Line, Lines, Occasion, covers_of, notes_of
from omnia.knowledge.read import search, search_index, shelves
from omnia.knowledge.read.reader import Reader, Reading, cost_of
from omnia.knowledge.requests.reads import Context
from omnia.knowledge.requests.replies import Item, Prompt
from omnia.text import inflections, words
from omnia.values import Name

# The classification of a record that is always in its holder's prompt.
PERSONA = "persona"
_MOST_SUMMARIES_A_DEPTH = 12
_MOST_TOPIC_WORDS = 12
_MATCHES_A_WORD = 8
_MOST_KEYWORDED = 64
# Of a line, so a budget has room for only so many.
_LEAST_COST = 4
_LONGEST_TOPIC = 500
_PAGE = 32
_PAGE_WITH_NO_BUDGET = 2000


def context(session: Session, request: Context, mood_of: Callable[[Reader], str]) -> Prompt:
    reader = Reader(
        session, request.holder, request.tick, request.listeners, exclude=request.exclude, still_at=request.still_at
    )
    mood = "" if reader.is_narrator else mood_of(reader)
    return for_occasion(reader, request, Occasion(request.second, notes=[mood]))


def for_occasion(reader: Reader, request: Context, occasion: Occasion) -> Prompt:
    return _Chooser(reader, request, occasion).prompt()


def lines_for(reader: Reader, request: Context, occasion: Occasion) -> list[Line]:
    return _Chooser(reader, request, occasion).chosen()[1]


class _Chooser:
    def __init__(self, reader: Reader, request: Context, occasion: Occasion) -> None:
        self._session = reader.session
        self._request = request
        self._reader = reader
        self._occasion = occasion
        self._readings: dict[int, Reading] = {}

    def prompt(self) -> Prompt:
        text, shown = self.chosen()
        return Prompt(text=text, items=self._items(shown))

    def chosen(self) -> tuple[str, list[Line]]:
        session, reader, budget = self._session, self._reader, self._request.budget
        view, whereabouts = reader.solve("view", "whereabouts", viewer=[(reader.code,)])
        here = self._admit([record for _, record in whereabouts])
        in_view = self._admit([fact for (fact,) in view])
        keyworded, topical = (
            ([], []) if budget is None else (list(islice(self._keyworded(), _MOST_KEYWORDED)), self._topical())
        )
        story = self._recent(shelves.STORY, budget)
        # Passing sights come last, so a story that fills the budget leaves room for few of them.
        is_full = budget is not None and sum(cost_of(self._readings[record].text) for record in story) > budget * 3 / 4
        sights = self._recent(shelves.SIGHTS, 0 if is_full else budget)
        archive = self._archive()
        moment, recalled = self._admit(list(self._occasion.moment)), self._admit(list(self._occasion.recalled))
        concluded = self._concluded()
        chosen = chain(here, in_view, keyworded, topical, story, sights, archive, moment, recalled, concluded)
        persona = self._persona()
        lines = Lines(
            reader, {record: self._readings[record] for record in (*chosen, *persona)}, set(in_view), self._occasion
        )
        in_view.sort(key=lambda fact: -lines[fact].moment[1])

        place = cast(Name, session.terms.value(whereabouts[0][0])) if here else None
        layout = Layout(reader, place, budget, self._occasion.second)
        layout.fill(lines[record] for record in here)
        layout.fill(covers_of(reader))
        pinned = sorted((lines[record] for record in persona), key=lambda line: line.moment)
        layout.pin(pinned, share=1 / 2)
        layout.fill((lines[record] for record in reversed(moment)), share=1 / 2)
        layout.fill(notes_of(reader, self._occasion), share=1 / 3)
        layout.fill(lines[record] for record in keyworded)
        layout.fill((lines[record] for record in concluded if not lines[record].is_outdated), share=1 / 3)
        layout.fill((lines[record] for record in recalled), share=1 / 2)
        # Neither a crowded room nor one topic may take the whole budget before the rest has had its turn.
        layout.fill((lines[record] for record in topical), share=1 / 2)
        layout.fill((lines[record] for record in in_view), share=1 / 2)
        layout.fill((lines[record] for record in archive), share=1 / 3)
        layout.pin(pinned, share=1 / 2)
        rest = [lines[record] for record in (*topical, *concluded, *story, *archive, *in_view, *sights)]
        layout.fill(line for line in rest if not line.is_outdated or line.is_story)
        layout.fill(rest)
        layout.pin(pinned)
        return layout.finish()

    def _items(self, shown: list[Line]) -> list[Item]:
        shown = [line for line in shown if line.record in self._readings]
        names = self._session.terms.values([line.record for line in shown])
        return [Item(id=cast(Name, names[line.record]).id, text=self._readings[line.record].text) for line in shown]

    def _admit(self, records: list[int]) -> list[int]:
        readings, _ = self._reader.read([record for record in dict.fromkeys(records) if record not in self._readings])
        self._readings |= readings
        return [record for record in records if record in self._readings]

    def _persona(self) -> list[int]:
        """Her records that say who she is."""
        session = self._session
        found = [] if self._reader.is_narrator else session.store.subjects(O.classification, PERSONA)
        return self._admit(list(session.terms.codes(found).values()))

    def _concluded(self) -> list[int]:
        """Her conclusions, the latest first."""
        standing = self._reader.thoughts.conclusions.values() if self._reader.thoughts else ()
        latest = [each.record for each in sorted(standing, key=lambda each: -each.order)]
        return self._admit(latest)[: None if self._request.budget is None else self._request.budget // _LEAST_COST]

    def _archive(self) -> list[int]:
        """Her summaries, the latest first, each followed by the lines that it keeps word for word."""
        most = None if self._request.budget is None else _MOST_SUMMARIES_A_DEPTH
        kept = [each for shelf in shelves.archive(self._reader, self._admit, most).values() for each in shelf]
        if not kept:
            return []
        quotes = shelves.linked(self._session, kept, O.quotes)
        order = self._session.store.describe({each for quoted in quotes.values() for each in quoted}, O.order)
        for quoted in quotes.values():
            quoted.sort(key=lambda record: cast(int, order[record][O.order]))
        return self._admit([record for summary in kept for record in (summary, *quotes[summary])])

    def _keyworded(self) -> Iterator[int]:
        """Records with a keyword that occurs in the topic."""
        session, reader = self._session, self._reader
        said = words.words(f"{self._occasion.earlier} {self._request.text or ''}")[-_LONGEST_TOPIC:]
        for page in search_index.keyworded(reader, " ".join(said), _PAGE) if said else ():
            keywords = index_tokens.keywords_of(session, admitted := self._admit(page))
            for record in admitted:
                if any(
                    inflections.has_phrase(said, words.words(keyword)) for keyword in reader.render(keywords[record])
                ):
                    yield record

    def _topical(self) -> list[int]:
        """Records that share words with the topic. A word counts for more the fewer of her records have it."""
        scores: dict[int, float] = {}
        topic = (piece for each in words.words(self._request.text or "") for piece in words.narrowest(each))
        for word in heapq.nlargest(_MOST_TOPIC_WORDS, dict.fromkeys(topic), key=len):
            found = list(islice(search.matches(self._reader, [word], _MATCHES_A_WORD), _MATCHES_A_WORD))
            self._readings.update((match.record, match.reading) for match in found)
            for match in found:
                scores[match.record] = scores.get(match.record, 0) + min(len(word), 6) / len(found)
        return sorted(scores, key=lambda record: -scores[record])

    def _recent(self, shelf: Shelf, budget: int | None) -> list[int]:
        """The newest records on a shelf of her timeline, until they would fill the budget by themselves."""
        page = _PAGE_WITH_NO_BUDGET if budget is None else min(max(_PAGE, budget // 16), _PAGE_WITH_NO_BUDGET)
        recent, cost = [], 0
        for record in shelves.shelved(self._reader, shelf, self._admit, page):
            recent.append(record)
            cost += cost_of(self._readings[record].text) + 1
            if budget is not None and cost > budget and len(recent) >= _PAGE // 2:
                break
        return recent
