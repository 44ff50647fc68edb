"""A claim as it is typed: `albatross sank-on reef`, `not rourke survived`, `bram believes rourke survived`."""

import json
import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from omnia.errors import OmniaError, brief
from omnia.values import nfc

if TYPE_CHECKING:
    from omnia import World

_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|\S+')
_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,300})(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def typed_claims(world: "World", texts: Iterable[str], as_of: int | None) -> list[list[Any]]:
    taking_values = {str(row["P"]) for row in world.query(goal="triple(P, o:takes, o:Value)", as_of=as_of).rows}
    return [parse_claim(text, taking_values) for text in texts]


def parse_claim(text: str, taking_values: Collection[str]) -> list[Any]:
    """Where the predicate takes a value, the rest is a number, a boolean or, failing those or in quotes, a string."""
    words = _WORD.findall(text)
    believers = []
    while len(words) > 2 and words[1] == "believes":
        believers.append(_id(words[0]))
        words = words[2:]
    is_dated = len(words) > 3 and words[0] == "at" and re.fullmatch("[0-9]{1,19}", words[1])
    at, words = (int(words[1]), words[2:]) if is_dated else (None, words)
    denied = words[:1] == ["not"]
    words = words[denied:]
    if len(words) < 2 or (denied and "believes" in words[1:2]):
        form = "[AGENT believes] [at TICK] [not] SUBJECT PREDICATE [OBJECT]"
        raise OmniaError("invalid", f'{brief(text)!r} is no claim. Write each in quotes, as "{form}".')
    claim: list[Any] = [_id(words[0]), _id(words[1])]
    if rest := " ".join(words[2:]):
        if claim[1] not in taking_values:
            claim.append(_id(rest))
        else:
            claim.append(json.loads(rest) if _LITERAL.fullmatch(rest) else _unquoted(rest))
    claim = ["not", claim] if denied else claim
    claim = claim if at is None else ["at", at, claim]
    for believer in reversed(believers):
        claim = [believer, "believes", claim]
    return claim


def as_typed(claim: list[Any]) -> str:
    """A claim's JSON form as `parse_claim` reads it."""
    if isinstance(claim[-1], list):
        return " ".join([*map(_word, claim[:-1]), as_typed(claim[-1])])
    return " ".join(map(_word, claim))


def _word(item: object) -> str:
    if not isinstance(item, str):
        return json.dumps(item)
    is_bare = re.fullmatch(r'[^\s":]\S*', item) and not item.startswith("o:") and not _LITERAL.fullmatch(item)
    return item if is_bare else '"' + re.sub(r'["\\]', r"\\\g<0>", item) + '"'


def _id(word: str) -> str:
    """An id may be typed as a source spells it."""
    return nfc(_unquoted(word) if word.startswith('"') else word.removeprefix("o:").removeprefix(":"))


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if len(word) > 1 and word[0] == word[-1] == '"' else word
