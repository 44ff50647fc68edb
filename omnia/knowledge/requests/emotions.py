"""The words of the affect ledger, and amounts of them: {"joy": 2, "gratitude": 3}, or "joy 2, gratitude 3"."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from omnia.errors import brief, did_you_mean
from omnia.knowledge.requests.base import Number
from omnia.values import number

Emotion = Literal[
    "joy", "distress", "hope", "fear", "pride", "shame", "gratitude", "anger", "arousal", "dominance", "social_drive"
]
Moment = Literal[
    "kindness",
    "rescue",
    "affection",
    "praise",
    "promise",
    "apology",
    "success",
    "failure",
    "quarrel",
    "insult",
    "threat",
    "attack",
    "betrayal",
    "loss",
    "humiliation",
    "wrongdoing",
    "alarm",
]
EMOTIONS: tuple[Emotion, ...] = get_args(Emotion)
_AMOUNT = re.compile(r"([^\W\d][^\d:=+.]*?)[\s:=]+([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")


def amounts_in(text: str) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for part in filter(None, map(str.strip, re.split(r"[,;\n]", text.lower()))):
        if not (match := _AMOUNT.fullmatch(part)):
            raise ValueError(f'{brief(part)!r} is no word with a number; write them as in "joy 2, anger 0.5"')
        if (word := re.sub(r"[\s-]+", "_", match[1])) in amounts:
            raise ValueError(f"{word} is given twice; keep one")
        amounts[word] = float(match[2])
    return amounts


def spelt(amounts: Mapping[Any, float] | None) -> str | None:
    """The one form in which they are stored."""
    return ", ".join(f"{word} {number(amounts[word])}" for word in sorted(amounts)) if amounts else None


def _of(words: Collection[str]) -> BeforeValidator:
    def read(raw: Any) -> Any:
        amounts = amounts_in(raw) if isinstance(raw, str) else raw
        for word in (str(word) for word in (amounts if isinstance(amounts, dict) else ()) if word not in words):
            remedy = did_you_mean(word, words, f"The words are {', '.join(words)}.")
            raise ValueError(f"there is no {brief(word)!r}. {remedy}")
        return amounts

    return BeforeValidator(read)


Amounts = Annotated[dict[Emotion, Annotated[Number, Field(ge=-100, le=100)]], _of(EMOTIONS)]
Factors = Annotated[dict[Emotion, Annotated[Number, Field(ge=0, le=100)]], _of(EMOTIONS)]
Fades = Annotated[dict[Moment, Annotated[Number, Field(gt=0, le=10**9)]], _of(get_args(Moment))]
