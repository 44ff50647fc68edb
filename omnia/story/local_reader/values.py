"""The words of a statement that may be the value of a claim."""

import re
from collections.abc import Collection
from typing import NamedTuple

from omnia.story.local_reader.mentions import MARK, Cast
from omnia.text import english, time_words

_SMALL = (
    "a an the this that these those some any all both each every no not never nor is are am was were be been being do "
    "does did has have had having got get will would shall should can could may might must of in on at to for from "
    "with by into over under about as and or but so than then there here who whom whose which what where when how it "
    "its he she him her his they them their we us our i me my you your s t d ll re ve m too very just only also still "
    "even now ever quite rather really indeed again though yet up down out off own such much more most one"
)
SMALL_WORDS = frozenset(_SMALL.split())
_TENS = {"sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_NUMBERS = time_words.NUMBERS | _TENS | {"zero": 0}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6}
_WORD = "|".join(sorted((*_NUMBERS, *_SCALES), key=len, reverse=True))
_PIECE = re.compile(
    rf"(?P<number>\b(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,15}}(?:\.\d+)?|(?:{_WORD})(?:(?:[ -]|(?<=d) and )(?:{_WORD}))*)"
    rf"\b(?![:-]\w))|(?P<mark>{MARK})|[^\W_]+(?:[:-][^\W_]+)*|[^\w\s]",
    re.IGNORECASE,
)
_NO_NOUN = re.compile(r"\w{3,}(?:[^e]ed|ly)")
_LONGEST = 3


class Phrase(NamedTuple):
    start: int
    words: str
    value: str | int | float


def _number(words: str) -> str | int | float:
    if words[0].isdigit():
        # "007" is a code.
        return words if re.match(r"0\d", words) else (float if "." in words else int)(words.replace(",", ""))
    parts = [each for each in re.split(r"[ -]", words.lower()) if each != "and"]
    if len(parts) > 2 and all(_NUMBERS.get(each, 10) < 10 for each in parts):
        return _number("".join(str(_NUMBERS[each]) for each in parts))
    total = group = 0
    for each in parts:
        group = group + _NUMBERS[each] if each in _NUMBERS else max(group, 1) * _SCALES[each]
        if _SCALES.get(each, 0) >= 1000:
            total, group = total + group, 0
    return total + group


def phrases(marked: str, cast: Cast, own: Collection[str]) -> list[Phrase]:
    """Each number, unknown name and run of words, less the relation's `own` stems."""
    found: list[Phrase] = []
    run: list[re.Match[str]] = []
    for piece in _PIECE.finditer(f"{marked}."):
        word = piece[0].lower()
        is_plain = (
            word[0].isalnum() and not piece["number"] and word not in SMALL_WORDS and not _NO_NOUN.fullmatch(word)
        )
        if is_plain and english.stem(word) not in own:
            run.append(piece)
            continue
        if run := run[-_LONGEST:]:
            words = marked[run[0].start() : run[-1].end()]
            found.append(Phrase(run[0].start(), words, words))
        run = []
        if piece["number"]:
            found.append(Phrase(piece.start(), piece[0], _number(piece[0])))
        elif piece["mark"] and not cast[piece[0]].is_figure:
            found.append(Phrase(piece.start(), piece[0], re.sub(r"\Athe ", "", cast[piece[0]].words)))
    return found
