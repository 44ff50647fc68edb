"""What requests need of `omnia.memory`, which lies above this package. A `World` puts one in its session."""

from collections.abc import Sequence
from typing import Protocol, cast

from omnia.knowledge import inquiries, requests
from omnia.knowledge.reader import Reader
from omnia.knowledge.replies import Feelings, Profile
from omnia.knowledge.session import Session


class Memory(Protocol):
    def ranked(self, request: requests.Search, version: int, most: int) -> Sequence[int]:
        """Her available records, nearest in meaning first. It is called outside any transaction."""

    def mood(self, reader: Reader, topic: str) -> Feelings: ...

    def dossier(self, reader: Reader, other: str) -> Profile: ...


def mood(session: Session, request: inquiries.Mood) -> Feelings:
    return cast(Memory, session.memory).mood(_reader(session, request), request.text or "")


def dossier(session: Session, request: inquiries.Dossier) -> Profile:
    return cast(Memory, session.memory).dossier(_reader(session, request), request.other)


def _reader(session: Session, request: inquiries.Mood | inquiries.Dossier) -> Reader:
    tick = session.store.version.last_tick if request.tick is None else request.tick
    return Reader(session, request.holder, tick, exclude=request.exclude)
