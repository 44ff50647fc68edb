"""What a remark is about, in words. Its English and Korean are a help: other languages match by whole words."""

import functools
import re
from collections.abc import Mapping

from omnia.text import inflections, words

_LONGEST = 500
_EMPTY = frozenset(
    re.findall(
        r"\w+",
        """a about after again all also am an and any are as at back be been before but by can could d did didn do does
        don for from get go going got had has have he her here hers him his how i if in into is isn it its just let ll m
        may me more must my no not now of off oh on once one only or our out over re s said say says shall she should so
        some still t than that the their them then there these they this those to too up us ve very was we well were
        what when where which who whom why will with won would yes yet you your""",
    )
)
_ENDING = re.compile(r"(?<=[a-z]{3})(ing|e[ds]?|(?<!s)s)\Z")


@functools.lru_cache(maxsize=4096)
def stem(word: str) -> str:
    return min(inflections.nouns(_ENDING.sub("", word)), key=len)


@functools.lru_cache(maxsize=512)
def stems(text: str) -> Mapping[str, str]:
    """Each stem of the words that carry meaning, with the word that it came from, in the order said."""
    said = [word for word in words.words(text)[-_LONGEST:] if word not in _EMPTY]
    return {stem(piece): piece for word in said for piece in words.narrowest(word)}


def forms(word: str) -> set[str]:
    """The words that have this word's stem."""
    root = stem(word)
    return {word, *(form for ending in ("", "e", "s", "es", "ed", "ing") if stem(form := root + ending) == root)}
