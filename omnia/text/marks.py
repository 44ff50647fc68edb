"""The marks in prose: (thoughts), "quotes" and *asterisks*."""

import re
from itertools import groupby
from typing import NamedTuple

QUOTE_MARKS = '"“”„«»‹›「」『』＂'
_PAIRS = ("“”", '“"', "«»", "»«", "‹›", "›‹", "「」", "『』", "＂＂", "””")
_QUOTE = re.compile(
    "|".join(
        [
            # 5'4" is a height, and a mark that opens a word closes nothing.
            r"""(?<!\d)"(?=\S)(?:\d'\d+"|[^"“”])*?(?!(?<=\s)"\w)["”]""",
            '„[^„“”"]*[“”"]',
            *(f"{pair[0]}[^{pair}]*{pair[1]}" for pair in _PAIRS),
            # An apostrophe follows a letter, so a single quote must close after punctuation.
            r"(?<![\w.,!?])['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w))*(?<=[.,!?…])['’](?!\w)",
        ]
    )
)
_ASTERISKS = re.compile(r"(\*{1,3})(?=[^*])([^*]+)\*{1,3}")
_STRESSED = re.compile(r"(?<=\w )\*{1,3}[\w'’-]+\*{1,3}(?=[.,;!?]| [a-z])")
_PARENTHESIS = re.compile(r"(?P<smiley>[:;=]['-]?(?:\(+(?![^\s\"”*.,!?])|\)))|(?P<opens>[(（])|[)）]")


class Piece(NamedTuple):
    at: int
    text: str
    is_quoted: bool
    is_starred: bool


def parted(prose: str) -> tuple[str, list[tuple[int, str]]]:
    """The prose with blanks for its thoughts, and each thought with its position."""
    outward = list(prose)
    spans = _thoughts(prose)
    for start, end in spans:
        outward[start : end + 1] = " " * (end + 1 - start)
    return "".join(outward), [(start, prose[start + 1 : end]) for start, end in spans]


def _thoughts(prose: str) -> list[tuple[int, int]]:
    """Where it is unclear how far a thought runs, it runs the further."""
    ends: dict[int, int] = {}
    depth, start, smile = 0, None, None
    for mark in _PARENTHESIS.finditer(prose):
        at = mark.end() - 1
        if mark["smiley"]:
            # It is a parenthesis only if no other is there to pair with one.
            smile = at if depth and prose[at] == ")" else smile
            start = at if start is None and prose[at] == "(" else start
        elif mark["opens"]:
            start, smile = (start, smile) if depth else (at, None)
            depth += 1
        elif depth > 1:
            depth -= 1
        elif start is not None:
            depth, ends[start] = 0, at
    if depth and start is not None:
        ends[start] = len(prose) if smile is None else smile
    return list(ends.items())


def pieces(prose: str) -> list[Piece]:
    """The prose without its quote marks and asterisks, parted where they stood. A stressed word is not parted."""
    quote, star, is_mark = [0] * len(prose), [0] * len(prose), [False] * len(prose)
    for n, match in enumerate(_QUOTE.finditer(prose), 1):
        quote[match.start() : match.end()] = [n] * len(match[0])
        is_mark[match.start()] = is_mark[match.end() - 1] = True
    stressed = {match.start() for match in _STRESSED.finditer(prose)}
    for n, match in enumerate(_ASTERISKS.finditer(prose), 1):
        is_deed = match.start() not in stressed
        # Asterisks inside a quote hold a deed, while a quote inside asterisks is still a quote.
        is_inside = is_deed and quote[match.start()] and quote[match.start()] == quote[match.end() - 1]
        for at in range(*match.span()):
            star[at], quote[at] = n * is_deed, 0 if is_inside else quote[at]
            is_mark[at] |= prose[at] == "*"
    runs = groupby((at for at in range(len(prose)) if not is_mark[at]), lambda at: (quote[at], star[at]))
    found = ((list(run), *numbers) for numbers, run in runs)
    return [Piece(run[0], "".join(prose[at] for at in run), bool(q), bool(s)) for run, q, s in found]
