"""The constants that triples and rules are made of, and how they map to JSON."""

import math
import unicodedata
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import NamedTuple

NAMESPACE = "urn:omnia:"
LARGEST_INTEGER = 2**63 - 1
# Of one request, as JSON.
MOST_BYTES = 16 * 2**20
BUILT_IN_IDS = frozenset(
    {"world", "located-in", "member-of", "is-open", "is-asleep", "is-called", "appears-as", "is-really"}
)
PREFIXES = {
    "o": NAMESPACE,
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}


class Name(NamedTuple):
    """An IRI. One in the world's namespace is kept as its bare id, and any other in full."""

    text: str

    @property
    def id(self) -> str:
        return self.text.removeprefix(NAMESPACE)


class Truth(Enum):
    """Python's `True` equals 1 and ours must not, so booleans are these inside the engine."""

    FALSE = False
    TRUE = True

    # Enum's own is written in Python, and every triple is hashed.
    __hash__ = object.__hash__


Value = int | float | str | Truth | Name
Scalar = bool | int | float | str


def name_of(id_: str) -> Name:
    # `Name(...)` is a call into Python, and every id of every request comes through here.
    return tuple.__new__(Name, (NAMESPACE + id_ if id_ in BUILT_IN_IDS else id_,))


nfc: Callable[[str], str] = partial(unicodedata.normalize, "NFC")


def number(raw: int | float) -> int | float | None:
    """The one form of a number: an int if whole and within 64 bits, else a float. None if it is not finite."""
    if isinstance(raw, float):
        if not math.isfinite(raw):
            return None
        if not raw.is_integer():
            return raw
    if -LARGEST_INTEGER - 1 <= raw <= LARGEST_INTEGER:
        return int(raw)
    try:
        return float(raw)
    except OverflowError:
        return None


def exact_number(raw: int | float) -> int | float | None:
    """As `number`, but None for an integer that would lose digits."""
    result = number(raw)
    return result if result == raw else None


def from_json(scalar: Scalar) -> Value:
    return Truth(scalar) if isinstance(scalar, bool) else scalar


def to_json(value: Value) -> Scalar:
    if isinstance(value, Name):
        return value.id
    return bool(value.value) if isinstance(value, Truth) else value


def sort_key(value: Value) -> tuple[int, int | float | str]:
    """A total order: numbers, strings, booleans, names. Values are comparable with `<` if their first items agree."""
    if isinstance(value, Name):
        return 3, value.id + "\0" + value.text
    if isinstance(value, Truth):
        return 2, value.value
    return (1 if isinstance(value, str) else 0), value
