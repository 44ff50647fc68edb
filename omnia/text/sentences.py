"""Where sentences end, in any script."""

import re
from collections.abc import Iterable

# These end a sentence only before a space, so "3.5" is whole.
_SPACED_STOPS = ".!?…"
_UNSPACED_STOPS = "。！？｡"
# Those of Devanagari, Arabic and Urdu, Armenian, Ethiopic, Burmese, Khmer, Tibetan and Mongolian, and doubled marks.
_OTHER_STOPS = "।॥؟۔։።፧။។៕།᠃‼⁇⁈⁉"
STOPS = _SPACED_STOPS + _UNSPACED_STOPS + _OTHER_STOPS
_CLOSERS = "\"'”’»«)*」』"
_ABBREVIATED = "Mr|Mrs|Ms|Dr|St|Capt|Lt|Sgt|Prof|Mme"
# An initial, as in "J. Smith", and a short form that the sentence goes on after.
_INITIAL = r"(?<![\w'’])(?!I\. )[A-Z]\.(?= ?[A-Z]\w*(?<!\bI)(?<!\bHe)(?<!\bShe)(?<!\bIt)(?<!\bThe)\b| [a-z(])"
_GOES_ON = r"\b(?:Jr|Sr|Inc|Ltd|Co|etc|vs|[a-z]\.[a-z])\.(?= [a-z(])|\bNo\.(?= \d)"
_SENTENCE = re.compile(
    rf"(?:\b(?:{_ABBREVIATED})\.|{_INITIAL}|{_GOES_ON}|[^{STOPS}\n]|[{_SPACED_STOPS}]+(?![{_SPACED_STOPS}]|[{_CLOSERS}]*(?:\s|\Z)))*"
    rf"(?:[{STOPS}]+[{_CLOSERS}]*|\n|\Z)"
)


def placed(text: str) -> list[tuple[int, str]]:
    """Each sentence as it is written, with its position."""
    return [(match.start(), match[0]) for match in _SENTENCE.finditer(text) if match[0].strip()]


def of(text: str) -> list[str]:
    return [" ".join(sentence.split()) for line in text.splitlines() for _, sentence in placed(line)]


def is_ended(text: str) -> bool:
    return text.rstrip(" ").endswith((*STOPS, "\n"))


def space_after(sentence: str) -> str:
    return " " * (not sentence.rstrip(_CLOSERS).endswith((*_UNSPACED_STOPS,)))


def joined(sentences: Iterable[str]) -> str:
    return "".join(each + space_after(each) for each in sentences).strip()
