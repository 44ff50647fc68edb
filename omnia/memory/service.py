"""The requests that need her memory: `mood`, `dossier`, and the parts of `search` and `context` that rest on them."""

import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from omnia.knowledge.core.session import Session
from omnia.knowledge.prompt.context import context as chosen_context
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.read.search import search as search_with
from omnia.knowledge.requests.reads import Context, Dossier, Mood, Search
from omnia.knowledge.requests.replies import Feelings, Found, Profile, Prompt
from omnia.memory import affect
from omnia.memory.dossier import dossier as dossier_of

if TYPE_CHECKING:
    from omnia.llm.embedding import Embedder
    from omnia.memory.meaning import Meanings

Embeddings: TypeAlias = Union["Embedder", Mapping[str, Any], str]


@dataclass
class _Embedding:
    model: Embeddings | None = None
    meanings: "Meanings | None" = None


def embed_with(session: Session, model: Embeddings | None) -> None:
    session.kept[_Embedding] = _Embedding(model)


def meanings(session: Session, otherwise: Embeddings | None = None) -> "Meanings":
    """By the world's own embedding model or, if it was given none, by this one."""
    from omnia.memory.meaning import Meanings

    kept: _Embedding = session.kept.setdefault(_Embedding, _Embedding())
    if kept.meanings is None:
        # The session holds this, and a cycle would keep a dropped world's file open.
        kept.meanings = Meanings(weakref.proxy(session), kept.model or otherwise)
    return kept.meanings


def search(session: Session, request: Search) -> Found:
    def by_meaning(version: int, most: int) -> Sequence[int]:
        asked = request.holder, request.tick, request.text, most
        nearest = meanings(session).nearest(
            *asked, as_of=version, sights=True, exclude=request.exclude, still_at=request.still_at
        )
        return list(nearest)

    return search_with(session, request, by_meaning)


def context(session: Session, request: Context) -> Prompt:
    return chosen_context(session, request, lambda reader: affect.mood(reader, request.text or "").text)


def mood(session: Session, request: Mood) -> Feelings:
    return affect.mood(_reader(session, request), request.text or "")


def dossier(session: Session, request: Dossier) -> Profile:
    return dossier_of(_reader(session, request), request.other)


def _reader(session: Session, request: Mood | Dossier) -> Reader:
    tick = session.store.version.last_tick if request.tick is None else request.tick
    return Reader(session, request.holder, tick, exclude=request.exclude)
