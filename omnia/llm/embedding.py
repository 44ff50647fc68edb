"""Embedders: text to vectors, for search by meaning."""

import hashlib
import math
import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.extras import needing
from omnia.llm.config import Embeddings, checked, embeddings_named
from omnia.llm.model import ModelError
from omnia.llm.reply_parsing import fit

_MINILM = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_MODELS = {"fastembed": _MINILM, "gemini": "gemini-embedding-2"}
_FOR_PASSAGES = "Represent this sentence for searching relevant passages: "
# What a family of models was trained to see before a query, and before what is searched. No provider adds it.
_PREFIXES = {
    r"\be5-(?:small|base|large)(?!.*instruct)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"arctic-embed(?:2|.*v2)": ("query: ", ""),
    r"arctic-embed|mxbai-embed-large|bge-(?:small|base|large)-en": (_FOR_PASSAGES, ""),
}
_BATCH = 64
_LONGEST_TEXT = 8000
_MOCK_WIDTH = 256
# fastembed's table of models is global to the process.
_REGISTERING = threading.Lock()

# From a batch of texts, and whether they are queries, to vectors that are yet to be checked.
_Source = Callable[[Sequence[str], bool], list[Any]]


@runtime_checkable
class Embedder(Protocol):
    # The provider and the model. Vectors may be compared only if their embedders have the same name.
    name: str

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[list[float]]:
        """A vector for each text. `query` marks a question, as against what is searched."""


def embedder_of(spec: Embedder | Mapping[str, Any] | str) -> Embedder:
    """From "fastembed[:MODEL]", "gemini[:MODEL]", "openai:MODEL", "mock", or a config's `embeddings` table.

    Nothing is loaded until the first text is embedded.
    """
    if isinstance(spec, Embedder):
        return spec
    if not isinstance(spec, str | Mapping):
        raise OmniaError("invalid", 'embeddings should be a name such as "fastembed", a table, or an Embedder.')
    return _Provided(checked(Embeddings, embeddings_named(spec) if isinstance(spec, str) else spec, "embeddings"))


class _Provided:
    """Its vectors are finite, of one width, and of length 1 unless they are zero."""

    def __init__(self, settings: Embeddings) -> None:
        self._settings = settings = settings.implied()
        if settings.provider is None:
            raise OmniaError("invalid", f"embeddings has no provider. Name one of {', '.join(settings.providers)}.")
        self._model = settings.model or _DEFAULT_MODELS.get(settings.provider, "")
        if settings.provider == "openai" and not self._model:
            raise OmniaError("invalid", 'embeddings from openai need a model. Name one, as in "openai:MODEL".')
        self.name = "mock" if settings.provider == "mock" else f"{settings.provider}:{self._model}"
        families = (prefixes for family, prefixes in _PREFIXES.items() if re.search(family, self._model, re.IGNORECASE))
        self._before_query, self._before_text = next(families, ("", ""))
        self._source: _Source | None = None
        self._width = 0
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[list[float]]:
        if isinstance(texts, str):
            raise OmniaError("invalid", "embed takes a list of texts. Put a single text in a list.")
        prefix = self._before_query if query else self._before_text
        # Servers refuse a text that is empty or too long, and its whole batch with it.
        inputs = [prefix + fit(text)[:_LONGEST_TEXT] or " " for text in texts]
        vectors: list[list[float]] = []
        for start in range(0, len(inputs), _BATCH):
            batch = inputs[start : start + _BATCH]
            raw = self._loaded()(batch, query)
            if len(raw) != len(batch):
                raise ModelError(f"{self.name} gave {len(raw)} vectors for {len(batch)} texts. Check the model's name.")
            vectors += map(self._unit, raw)
        return vectors

    def _unit(self, vector: Any) -> list[float]:
        try:
            length = math.hypot(*vector) if isinstance(vector, list) and vector else math.nan
        except (TypeError, OverflowError):
            length = math.nan
        if not math.isfinite(length) or self._width not in (0, len(vector)):
            raise ModelError(
                f"{self.name} gave something other than vectors of one width. Check that it is a model for embeddings."
            )
        self._width = len(vector)
        return [number / (length or 1) for number in vector]

    def _loaded(self) -> _Source:
        with self._lock:
            if self._source is None:
                self._source = _source_of(self._settings, self._model)
            return self._source


def _source_of(settings: Embeddings, model: str) -> _Source:
    if settings.provider == "gemini":
        from omnia.llm.gemini import GeminiVectors

        return GeminiVectors(settings, model)
    if settings.provider == "openai":
        from omnia.llm.openai import OpenAIVectors

        return OpenAIVectors(settings, model)
    return _fastembed(model) if settings.provider == "fastembed" else _hashed_words


def _hashed_words(texts: Sequence[str], query: bool) -> list[Any]:
    vectors = [[0.0] * _MOCK_WIDTH for _ in texts]
    for text, vector in zip(texts, vectors, strict=True):
        for word in re.findall(r"\w+", text.casefold()):
            place, sign = hashlib.blake2b(word.encode(), digest_size=2).digest()
            vector[place] += 1 if sign % 2 else -1
    return vectors


def _fastembed(name: str) -> _Source:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    with needing("embeddings"):
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

    with _REGISTERING:
        known = [each["model"] for each in TextEmbedding.list_supported_models()]
        if _MINILM not in known:
            # The quantised file is faster, but its vectors vary with their batch.
            TextEmbedding.add_custom_model(
                _MINILM, PoolingType.MEAN, True, ModelSource(hf=_MINILM), 384, model_file="onnx/model.onnx"
            )
            known.append(_MINILM)
    if name.lower() not in map(str.lower, known):
        remedy = did_you_mean(name, known, "Choose one from fastembed's TextEmbedding.list_supported_models().")
        raise OmniaError("invalid", f"fastembed has no model {brief(name)!r}. {remedy}")
    try:
        model = TextEmbedding(name)
    except Exception as error:  # The downloader and onnxruntime share no narrower class.
        remedy = "Its first use downloads it from Hugging Face: check the network, and try again."
        raise ModelError(f"fastembed could not load {name} ({type(error).__name__}). {remedy}") from None

    def vectors(texts: Sequence[str], query: bool) -> list[Any]:
        return [vector.tolist() for vector in (model.query_embed if query else model.passage_embed)(texts)]

    return vectors
