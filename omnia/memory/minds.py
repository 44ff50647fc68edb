"""What a `World` gives its session: search by meaning, moods and dossiers."""

import weakref
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from omnia.knowledge.reader import Reader
from omnia.knowledge.replies import Feelings, Profile
from omnia.knowledge.requests import Search
from omnia.knowledge.session import Session
from omnia.memory import affect, dossier

if TYPE_CHECKING:
    from omnia.llm.embedding import Embedder
    from omnia.memory.meaning import Meanings

Embeddings: TypeAlias = Union["Embedder", Mapping[str, Any], str]


class Minds:
    def __init__(self, session: Session, embeddings: Embeddings | None) -> None:
        # The session holds this, and a cycle would keep a dropped world's file open.
        self._session: Session = weakref.proxy(session)
        self._embeddings = embeddings
        self._meanings: Meanings | None = None

    def meanings(self, otherwise: Embeddings | None = None) -> "Meanings":
        """By the world's own embedding model or, if it was given none, by this one."""
        from omnia.memory.meaning import Meanings

        if self._meanings is None:
            self._meanings = Meanings(self._session, self._embeddings or otherwise)
        return self._meanings

    def ranked(self, request: Search, version: int, most: int) -> Sequence[int]:
        nearest = self.meanings().nearest(
            request.holder,
            request.tick,
            request.text,
            most,
            as_of=version,
            sights=True,
            exclude=request.exclude,
            still_at=request.still_at,
        )
        return list(nearest)

    def mood(self, reader: Reader, topic: str) -> Feelings:
        return affect.mood(reader, topic)

    def dossier(self, reader: Reader, other: str) -> Profile:
        return dossier.dossier(reader, other)
