"""Which goals are known to have no answer. One is asked again only after a write that may have given it one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from omnia.errors import OmniaError
from omnia.knowledge.core.session import Session
from omnia.knowledge.scenes import goals, plot, topics
from omnia.knowledge.scenes.topics import ANY, Topic
from omnia.values import Value


class _Index:
    """The goals, by what they read."""

    def __init__(self, session: Session) -> None:
        self.texts = frozenset(each.when for each in plot.of(session).all)
        self._tree: dict[Value | None, Any] = {}
        self._by_tick: dict[int | None, set[str]] = {}
        for text in self.texts:
            reads = topics.reads(session, goals.parsed(text, session.store.namespace))
            for *path, last in reads.topics:
                branch = self._tree
                for part in path:
                    branch = branch.setdefault(part, {})
                branch.setdefault(last, set()).add(text)
            for tick in [None] if reads.turns_at is None else reads.turns_at:
                self._by_tick.setdefault(tick, set()).add(text)

    def reading(self, topic: Topic) -> Iterator[set[str]]:
        branches: list[Any] = [self._tree]
        for part in topic:
            branches = [each[key] for each in branches for key in (each if part is ANY else (part, ANY)) if key in each]
        return iter(branches)

    def turning(self, after: int, until: int) -> Iterator[set[str]]:
        return (texts for tick, texts in self._by_tick.items() if tick is None or after < tick <= until)


class Waiting:
    def __init__(self) -> None:
        self._stamp: object = None
        self._index: _Index | None = None
        self._tick = 0
        self._unmet: set[str] = set()
        self.played: dict[str, int] = {}
        self.has_ended = False

    @property
    def wants_news(self) -> bool:
        return bool(self._unmet)

    def resume(self, session: Session) -> None:
        """Before a write, or a try. All is void unless the last write that this saw is the one that it follows."""
        if self._stamp != session.stamp:
            self._unmet, self._index = set(), None
            self._stamp = session.stamp

    def pause(self, session: Session) -> None:
        self._stamp = session.stamp

    def clear(self) -> None:
        self._unmet, self._index = set(), None

    def hear(self, news: Iterable[Topic]) -> None:
        for topic in news if self._index else ():
            for texts in self._index.reading(topic) if self._index else ():
                self._unmet -= texts

    def catch_up(self, session: Session) -> bool:
        """Before a try. It gives whether any goal may have an answer."""
        self.resume(session)
        tick = session.store.version.last_tick
        if self._index is None:
            self._index = session.from_declarations(_Index)
            self.played, self.has_ended = plot.played(session), plot.reached(session) is not None
        elif tick != self._tick:
            for texts in self._index.turning(self._tick, tick):
                self._unmet -= texts
        self._tick = tick
        return not self.has_ended and len(self._unmet) < len(self._index.texts)

    def unsettled(self) -> frozenset[str]:
        return self._index.texts - self._unmet if self._index else frozenset()

    def is_met(self, session: Session, text: str, others: Sequence[str]) -> bool:
        """Such of the `others` as can be are answered in the same run."""
        if text in self._unmet:
            return False
        asked = goals.of(session)
        texts = [text, *asked.alike(text, (each for each in others if each != text and each not in self._unmet))]
        try:
            with session.store.step():
                met = asked.met(session, self._tick, texts)
        except OmniaError as error:
            # One that runs away must not take the others with it.
            if len(texts) == 1 or error.code == "storage":
                raise
            return self.is_met(session, text, ())
        self._unmet.update(each for each in texts if each not in met)
        return text in met


def of(session: Session) -> Waiting:
    waiting: Waiting = session.kept.get(Waiting) or session.kept.setdefault(Waiting, Waiting())
    return waiting
