"""Her records, nearest in meaning first. Only her own texts are compared, as she reads them."""

import threading
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, islice
from typing import Any

from omnia.errors import OmniaError
from omnia.extras import needing
from omnia.graph import vectors
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.llm.embedding import Embedder, embedder_of
from omnia.llm.model import ModelError
from omnia.memory.corpus import Corpus
from omnia.text import words

with needing("embeddings"):
    import numpy as np

# Vectors are kept as whole numbers at this length. Their products then sum exactly in 32-bit floats, so that no rank
# can depend on how the rows happen to be laid out.
_LENGTH = 2048
_STORED = "<i2"
_SAVED_TOGETHER = 256
_MOST_READERS = 64


class _Index:
    """A corpus, and a row for each of its texts."""

    def __init__(self, *, sights: bool) -> None:
        self.corpus = Corpus(sights=sights)
        self.lock = threading.Lock()
        self.rows: dict[str, int] = {}
        self._texts: list[str] = []
        self._matrix = np.zeros((0, 0), np.float32)

    def add(self, found: Mapping[str, bytes]) -> None:
        for text, numbers in found.items():
            vector, row = np.frombuffer(numbers, _STORED), len(self._texts)
            if row == len(self._matrix):
                self._matrix = np.resize(self._matrix, (2 * row + 64, self._matrix.shape[1] or len(vector)))
            self._matrix[row] = self._fitting(vector)
            self.rows[text] = row
            self._texts.append(text)

    def ranked(self, query: bytes) -> Iterator[tuple[int, float]]:
        """Of records that are equally near, the one written later comes first."""
        if not self._texts:
            return
        products = self._matrix[: len(self._texts)] @ self._fitting(np.frombuffer(query, _STORED))
        for product, rows in groupby(np.argsort(-products), products.__getitem__):
            orders = {r: n for row in rows for r, n in self.corpus.records.get(self._texts[row], {}).items()}
            yield from ((record, float(product) / _LENGTH**2) for record in sorted(orders, key=lambda r: -orders[r]))

    def _fitting(self, vector: Any) -> Any:
        if len(vector) != self._matrix.shape[1]:
            remedy = "Use the model that made them, or drop them with `omnia doctor --rebuild`."
            raise ModelError(f"the embedding model's vectors are not as wide as this world's. {remedy}")
        return vector.astype(np.float32)


class Meanings:
    """Keep one for as long as the world is open: after a reader's first call, only what is new to her is embedded."""

    def __init__(self, session: Session, embeddings: Embedder | Mapping[str, Any] | str | None = None) -> None:
        if embeddings is None:
            with session.reading():
                recorded = vectors.model_of(session.store) or ""
            # A file is not trusted to name a server that its reader's texts are then sent to.
            embeddings = recorded if recorded == "mock" or recorded.startswith("fastembed:") else "fastembed"
        self._session = session
        self._embedder = embedder_of(embeddings)
        self._indexes: dict[Hashable, _Index] = {}
        self._lock = threading.Lock()

    def nearest(
        self,
        holder: str | None,
        tick: int,
        text: str,
        most: int = 16,
        *,
        as_of: int | None = None,
        sights: bool = False,
        exclude: Collection[str] = (),
        still_at: int | None = None,
    ) -> dict[int, float]:
        """Records with their cosines, best first. What she saw in passing counts only with `sights`.

        It opens transactions of its own and waits for the model between them, so call it outside any.
        """
        read = partial(Reader, self._session, holder, tick, exclude=exclude, still_at=still_at)
        key = holder, sights, frozenset(exclude), still_at
        with self._lock:
            index = self._indexes.pop(key, None) or _Index(sights=sights)
            self._indexes[key] = index
            if len(self._indexes) > _MOST_READERS:
                del self._indexes[next(iter(self._indexes))]
        with index.lock:
            as_of = self._prepare(index, read, as_of)
        if not most or not words.words(text):
            return {}
        # No lock is held while the model has the question, so another request may move her index meanwhile.
        (query,) = self._embedded([text], query=True)
        with index.lock:
            self._prepare(index, read, as_of)
            while (found := self._checked(index, read, as_of, query, most)) is None:
                index.corpus.clear()
                self._prepare(index, read, as_of)
            return found

    def _prepare(self, index: _Index, read: Callable[[], Reader], as_of: int | None) -> int:
        store, name = self._session.store, self._embedder.name
        with self._session.reading(as_of) as version:
            vectors.require_model(store, name)
            index.corpus.update(read())
            index.add(vectors.load(store, [text for text in index.corpus.fresh if text not in index.rows]))
        missing = sorted(text for text in index.corpus.fresh if text not in index.rows)
        for start in range(0, len(missing), _SAVED_TOGETHER):
            texts = missing[start : start + _SAVED_TOGETHER]
            made = dict(zip(texts, self._embedded(texts, query=False), strict=True))
            index.add(made)
            try:
                with store.caching():
                    vectors.save(store, name, made)
            except OmniaError as error:
                # A file that is busy, full or read-only goes without, and they are made again another time.
                if error.code != "storage":
                    raise
        index.corpus.fresh.clear()
        return version.id

    def _checked(
        self, index: _Index, read: Callable[[], Reader], as_of: int, query: bytes, most: int
    ) -> dict[int, float] | None:
        """The nearest that the rules admit, or None if one of them no longer reads as the corpus has it."""
        found: dict[int, float] = {}
        ranked = index.ranked(query)
        with self._session.reading(as_of):
            reader = read()
            while page := dict(islice(ranked, min(most - len(found), len(index.corpus.texts)))):
                readings, _ = reader.read(page)
                if any(reading.text != index.corpus.texts[record] for record, reading in readings.items()):
                    return None
                found.update((record, cosine) for record, cosine in page.items() if record in readings)
        return found

    def _embedded(self, texts: Sequence[str], *, query: bool) -> list[bytes]:
        # One's own `Embedder` may give vectors of any length, or none at all.
        try:
            made = np.array(self._embedder.embed(texts, query=query), np.float64)
        except (TypeError, ValueError):
            made = np.zeros(0)
        if made.ndim != 2 or len(made) != len(texts) or not made.size or not np.isfinite(made).all():
            raise ModelError(f"{self._embedder.name} did not give one vector of numbers for each text. Mend it.")
        lengths = np.linalg.norm(made, axis=1, keepdims=True)
        return [row.tobytes() for row in np.rint(made * _LENGTH / np.where(lengths, lengths, 1)).astype(_STORED)]
