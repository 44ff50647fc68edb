"""An entailment model on the processor, through transformers: whether one sentence follows from another."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omnia.errors import OmniaError, brief
from omnia.extras import needing

MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
# No pickle and no code, so that naming a model runs nothing of its maker's.
_FILES = ["*.json", "model*.safetensors", "spm.model", "vocab.txt", "merges.txt"]
_LONGEST_PAIR, _TOKENS_AT_ONCE = 256, 768
# Tokens that are further apart than this are all as far.
_REACH = 64
_MOST_CACHED, _COMMONEST = 20_000, 8000
_LOADING = threading.Lock()


class Entailment:
    """It may be shared between threads."""

    def __init__(self, name: str, *, in_full: bool = False) -> None:
        """`in_full` leaves the model as it was published, for measuring against."""
        with needing("local"):
            import torch
            import transformers

        self.name, self._torch, self._lock = name, torch, threading.Lock()
        folder = _folder(name)
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self._model: Any = transformers.AutoModelForSequenceClassification.from_pretrained(
                folder, dtype="auto", use_safetensors=True, trust_remote_code=False
            )
        except Exception as error:
            # Each of the libraries below has errors of its own for a damaged file.
            problem = f"the local reader cannot load {name}: {brief(' '.join(str(error).split()), 160)}"
            raise OmniaError("invalid", f"{problem} Name an entailment model with safetensors weights.") from None
        labels = {label.lower(): n for n, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise OmniaError("invalid", f"{name} has no label 'entailment'. Name an entailment model, such as {MODEL}.")
        self._entails = labels["entailment"]
        self._words = self._model.get_input_embeddings()
        if in_full:
            self._model.float()
        else:
            self._lighten()
        self._centre = self._words.weight.detach()[:_COMMONEST].float().mean(0)
        self._vector = functools.lru_cache(_MOST_CACHED)(self._vector_of)

    def _lighten(self) -> None:
        """Half of the weights are the table of words, which can stay as it is stored: it is only looked up."""
        for each in self._model.parameters():
            if each is not self._words.weight:
                each.data = each.data.float()
        self._words.register_forward_hook(lambda _, __, found: found.float())
        encoder = getattr(self._model.base_model, "encoder", None)
        if encoder is not None and getattr(encoder, "position_buckets", 0) >= 2 * _REACH:
            # DeBERTa projects all its 512 distances for every batch, which costs more than a few sentences do.
            middle, table = encoder.position_buckets, encoder.rel_embeddings.weight
            table.data = table.data[middle - _REACH : middle + _REACH]
            for layer in encoder.layer:
                layer.attention.self.pos_ebd_size = _REACH

    def scores(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The log-odds that the second of each pair follows from the first."""
        found = [0.0] * len(pairs)
        order = sorted(range(len(pairs)), key=lambda n: -len("".join(pairs[n])))
        while order:
            size = max(_TOKENS_AT_ONCE * 4 // (len("".join(pairs[order[0]])) + 16), 1)
            batch, order = order[:size], order[size:]
            # oneDNN would keep a buffer for every shape of batch.
            with self._lock, self._torch.inference_mode(), self._torch.backends.mkldnn.flags(False, allow_tf32=None):
                tokens = self._tokenizer(
                    [pairs[n][0] for n in batch],
                    [pairs[n][1] for n in batch],
                    padding=True,
                    truncation=True,
                    max_length=_LONGEST_PAIR,
                    split_special_tokens=True,
                    return_tensors="pt",
                )
                logits = self._model(**tokens).logits
                others = logits[:, [n for n in range(logits.shape[1]) if n != self._entails]]
                for n, score in zip(batch, (logits[:, self._entails] - others.logsumexp(1)).tolist(), strict=True):
                    found[n] = score
        return found

    def likeness(self, words: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        """The cosine of each word with each of the others, by the model's table of words."""
        if not (words and others):
            return [[] for _ in words]
        left, right = (self._torch.stack([self._vector(each) for each in side]) for side in (words, others))
        found: list[list[float]] = (left @ right.T).tolist()
        return found

    def is_a_word(self, word: str) -> bool:
        """Whether the model knows it whole, as it does few names in lower case."""
        return len(self._pieces(word)) == 1

    def _pieces(self, word: str) -> list[int]:
        with self._lock:
            return list(self._tokenizer(f" {word}", add_special_tokens=False)["input_ids"])

    def _vector_of(self, word: str) -> Any:
        rows = self._words.weight.detach()[self._pieces(word) or [0]].float() - self._centre
        return self._torch.nn.functional.normalize(rows.mean(0), dim=0)


def load(name: str | None) -> Entailment:
    """One for the process, however many games use it."""
    with _LOADING:
        return _loaded(name or MODEL)


_loaded = functools.lru_cache(1)(Entailment)


def _folder(name: str) -> str:
    """A model that has been downloaded once needs no network."""
    if (path := Path(name).expanduser()).is_dir():
        return str(path)
    with needing("local"):
        from huggingface_hub import snapshot_download, try_to_load_from_cache
    try:
        cached = [try_to_load_from_cache(name, each) for each in ("model.safetensors", "tokenizer.json", "config.json")]
        if all(isinstance(each, str) for each in cached):
            return str(Path(str(cached[0])).parent)
        return str(snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:
        problem = f"the local reader's model {brief(name)} is no folder here, and could not be downloaded"
        remedy = "Check its name and your connection, or give a folder that has it, as in --extractor local:FOLDER."
        raise OmniaError("not-found", f"{problem} ({type(error).__name__}). {remedy}") from None
