"""When a spoken claim is about. It is of the present only if neither code nor the extractor says otherwise."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.read.reader import Reader
from omnia.story.prose.times import Span
from omnia.story.prose.vocabulary import lexicon_of
from omnia.story.view import past
from omnia.text import sentences, tenses, time_words, words
from omnia.text.time_words import Time
from omnia.values import Name, Truth

_ASKS = re.compile(r"\?|\btell (?:me|us)\b", re.IGNORECASE)
_NOW = {"now", "still", "currently", "present"}


class When(NamedTuple):
    """Of a claim that is not about the present."""

    # None if the words give no date.
    span: Span | None
    # Only the question gives it.
    is_asked: bool = False


class Dating:
    """For one speech. It needs a read."""

    def __init__(self, reader: Reader, second: int | None, question: str, spoken: Sequence[str]) -> None:
        self._reader, self._second, self._spoken = reader, second, spoken
        self._unit = calendar_of(reader.session).unit
        self._question = question
        asked = [each for each in sentences.of(question.rpartition("“")[2]) if _ASKS.search(each)]
        self._is_about_the_past = bool(asked) and tenses.of(asked[-1]) == "past"

    def of(self, n: int, claim: Claim, quoted: str) -> When | None:
        """None if the claim of the nth sentence is about the present. `quoted` is the extractor's words of time."""
        session, sentence = self._reader.session, self._spoken[n]
        if session.catalog.entry(claim.predicate).values[O.changes] is not Truth.TRUE:
            return None
        usual = lexicon_of(session).relations[claim.predicate.id].reads
        names = self._reader.own_names([each for each in (claim.subject, claim.object) if isinstance(each, Name)])
        value = [] if isinstance(claim.object, Name | Truth) else [wording.plain(claim.object)]
        clause = tenses.clause_about(sentence, [*names.values(), *value, usual])
        tense, is_quoted = tenses.of(clause, usual), _has(sentence, quoted) and _NOW.isdisjoint(words.words(quoted))
        if tense == "future":
            return When(None)
        texts = [clause, *[quoted] * is_quoted, sentence]
        if tense == "present" and tenses.of(sentence) != "present":
            # The time is another clause's.
            texts = [clause]
        time = next((each for text in texts if (each := self._read(text)) and each != self._read(usual)), None)
        if tense == "present":
            return self._despite_the_present(time)
        if time is not None:
            return self._own(time)
        is_open = not time_words.is_vague(clause) and not any(map(self._read, self._spoken[:n]))
        is_of_then = tense == "past" or self._is_about_the_past
        if is_open and not is_quoted and is_of_then and (asked := self._read(self._question)):
            return When(self._span(asked), is_asked=True)
        # The extractor may know a language that code does not.
        return When(None) if is_of_then or is_quoted or _has(self._question, quoted) else None

    def _despite_the_present(self, time: Time | None) -> When | None:
        """To be somewhere tonight is to be there now. But a prompt may say "At 22:00, he trusts her"."""
        if time is None or not (time.clock or time.counted or (time.day and time.day.back != 0)):
            return None
        return When(self._span(time._replace(during=None)))

    def _own(self, time: Time) -> When:
        """Her "at ten" is on the day that she was asked about."""
        asked = self._read(self._question)
        if asked and time.clock and not (time.day or time.part or time.ago):
            span = self._span(time._replace(day=asked.day, part=asked.part))
            if span is not None and span != self._span(time):
                return When(span, is_asked=True)
        return When(self._span(time))

    def _read(self, text: str) -> Time | None:
        return time_words.read(text, self._unit)

    def _span(self, time: Time) -> Span | None:
        return past.span_of(self._reader, time, self._second)


def _has(text: str, quoted: str) -> bool:
    return words.has_phrase(words.words(text), words.words(quoted))
