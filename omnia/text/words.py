"""Text as words, in any script: letter case and accents do not matter, and punctuation only splits."""

import re
import unicodedata

# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Bopomofo, Han and Yi are written without spaces.
_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u312f\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\ua4cf\uf900-\ufaff\U00020000-\U0003ffff"
)
_RUNS = re.compile(f"[{_UNSPACED}]+|[^ {_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Accents, and the optional vowel points of Hebrew and Arabic. Other marks are part of the spelling.
_IGNORED = re.compile(
    "[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200c\u200d\ufe00-\ufe0f]"
)
_STROKED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i"}


class _Folding(dict[int, str]):
    def __missing__(self, point: int) -> str:
        character = chr(point)
        if _IGNORED.match(character):
            self[point] = ""
        else:
            self[point] = _STROKED.get(character, character) if unicodedata.category(character)[0] in "LNM" else " "
        return self[point]


_FOLDING = _Folding()
_ASCII_FOLDING = bytes(ord(_FOLDING[point].lower()) for point in range(128)) * 2


def words(text: str) -> list[str]:
    """Each word of spaced text, and each unbroken run of unspaced text."""
    if text.isascii():
        return text.encode().translate(_ASCII_FOLDING).decode().split()
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()).translate(_FOLDING)
    return _RUNS.findall(unicodedata.normalize("NFC", folded))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_IS_UNSPACED.match(word))


def pieces(text: str) -> set[str]:
    """What an index keeps of a text. An unspaced word can be matched anywhere, so it is kept in ones and twos."""
    if text.isascii():
        return set(words(text))
    return {piece for word in words(text) for piece in (*narrowest(word), *(word if is_unspaced(word) else ()))}


def narrowest(word: str) -> list[str]:
    """The pieces by which a word is best looked up."""
    return [word[n : n + 2] for n in range(max(len(word) - 1, 1))] if is_unspaced(word) else [word]


def occurrences(word: str, among: list[str]) -> int:
    return sum(other.count(word) for other in among) if is_unspaced(word) else among.count(word)


def has_phrase(among: list[str], phrase: list[str]) -> bool:
    """Whether the words stand together and in order. An unspaced end may be part of a longer run."""
    if not phrase:
        return False
    before, after = ("" if is_unspaced(word) else " " for word in (phrase[0], phrase[-1]))
    return f"{before}{' '.join(phrase)}{after}" in f" {' '.join(among)} "
