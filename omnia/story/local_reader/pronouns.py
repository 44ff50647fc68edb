"""Put marks for "he", "it", "I" and "you"."""

import re
from collections.abc import Callable, Sequence

from omnia.story.local_reader.mentions import MARK, Cast
from omnia.text import english

_THIRD = re.compile(rf"(?P<mark>{MARK})|\b(?P<pronoun>he|she|him|her|his|it|its)\b", re.IGNORECASE)
# An "it" that stands for nothing.
_EMPTY_IT = re.compile(
    rf"it(?:'s| is| was) (?:{MARK}(?!'s)|(?:I|me|you|he|she) who|(?:not )?(?:true|said|clear|plain|obvious|no secret))"
    r"|it (?:seem|appear|turns out|happens|grieves|pains)"
    r"|it(?:'s| is| was) (?:\w+ )?\w+ (?:to|that) |it(?:'s| is) worth",
    re.IGNORECASE,
)
_BEFORE_AN_EMPTY_IT = re.compile(r"\b(?:rumou?r|word|legend) has \Z|\b(?:admit|believe|doubt|swear) \Z", re.IGNORECASE)
# What follows a "her" that is no possessive.
_AFTER_AN_OBJECT = re.compile(
    rf"\s*(?:[^\w\s]|\Z|{MARK}|(?:the|an?|to|in|on|at|of|by|with|for|from|and|but|last|that|this|too|so|there|here|"
    r"dearly|off|out|up|down|myself|yesterday)\b)"
)
_CLAUSE = re.compile(r"[,;:—]|\b(?:and|but|that|says?|said|thinks?|believes?|when|because)\b")
_ADVERB = r"(?:(?:never|always|still|also|only|just|\w+ly) )?"
_AS_IT_IS = re.compile(
    r"\w+ed|\w+n't|can|cannot|could|will|would|shall|should|may|might|must|was|had|did|saw|gave|took|stole|found|wrote|"
    r"lit|sent|left|made|hid|put|went|came|told|met|kept|knew|brought|broke|got|shot|sold|bought|paid|ran|fell|slew|"
    r"set|cut|hit|struck|threw|drank|held|lost|won|spoke|swore|wore|drove|read|shut|sank|stood|sat|lay|slept|fled|"
    r"the|an?|to|in|on|at|of|by|with|for|from|and|but|that|not|so|all"
)
_AGREEING = {"am": "is", "are": "is", "were": "was", "don't": "doesn't", "haven't": "hasn't", "aren't": "isn't"}
_CONTRACTED = {"'m": " is", "'re": " is", "'ve": " has", "'ll": " will", "'d": " would"}
_HERE = re.compile(r"(?:(?<=\bis )|(?<=\bwas )|(?<='s )|(?<=n't )|(?<=\bnot ))(?:right |in )?here\b")
# So much more like "she" than "he" is a woman's name.
_LEANS = 0.02


class Antecedents:
    """Those whom a speech has mentioned, sentence by sentence."""

    def __init__(self, cast: Cast, talkers: Sequence[str], shown: Sequence[str], leaning: Callable[[str], float]):
        """`leaning` is above 0 for a name that is likelier a woman's."""
        self._cast, self._talkers, self._leaning = cast, talkers, leaning
        self._earlier = list(shown)
        # Names that she has for nobody, and that began a sentence as a person's would.
        self._openers: set[str] = set()

    def resolved(self, marked: str) -> str:
        here: list[str] = []
        self._openers |= {each for each in re.findall(rf"\A{MARK}", marked) if self._cast[each].entity is None}
        pieces, end = "", 0
        for found in _THIRD.finditer(marked):
            pieces += marked[end : found.start()]
            end, word = found.end(), found[0].lower()
            is_owner = word in ("his", "its") or (word == "her" and not _AFTER_AN_OBJECT.match(marked, end))
            is_empty = _EMPTY_IT.match(marked, found.start()) or _BEFORE_AN_EMPTY_IT.search(pieces)
            mark = found["mark"] or (None if is_empty else self._meant(word, pieces, here, is_owner))
            # The model reads "Ann breathed her last" better as it is.
            is_own = is_owner and here[:1] == [mark]
            here += [mark] if mark else []
            pieces += found[0] if is_own or not mark else f"{mark}'s" if is_owner else mark
        self._earlier = list(dict.fromkeys([*here, *self._earlier]))
        return pieces + marked[end:]

    def _meant(self, word: str, before: str, here: list[str], is_owner: bool) -> str | None:
        """The subject of this sentence or the last comes first. "Ann hit her" is not Ann's doing to herself."""
        cast, clause = self._cast, _CLAUSE.split(before)[-1]
        marks = [each for each in dict.fromkeys([*here, *self._earlier]) if each not in self._talkers]
        if not is_owner:
            marks = [each for each in marks if each not in clause]
        if word in ("it", "its"):
            things = (each for each in marks if not cast[each].is_figure and cast[each].entity)
            return next((each for each in things if cast[each].sort != "place" or cast[each].is_proper), None)
        figures = [it for it in marks if cast[it].is_figure or (it == marks[0] and it in self._openers)]
        # A ship is "she", and a world may have people among its things.
        others = [each for each in marks if cast[each].sort in ("thing", "unknown") and cast[each].words.istitle()]
        others += [each for each in marks if cast[each].sort == "thing" and cast[each].is_proper]
        if not figures:
            return min(others, key=marks.index, default=None)
        sign = 1 if word in ("she", "her") else -1
        return min(figures, key=lambda each: sign * self._leaning(cast[each].name) < -_LEANS)


def personal(marked: str, speaker: str, hearer: str | None, place: str | None) -> str:
    """With marks for "I", "you" and "here", and verbs that agree."""
    text = re.sub(r" (?:myself|yourself)\b", "", marked)
    for mark, subject, other, owner in (speaker, "I", "me", "my|mine"), (hearer, "you|thou", "thee", "your|yours|thy"):
        if mark is not None:
            text = _put(text, mark, subject, other, owner)
    return _HERE.sub(f"in {place}", text) if place else text


def _put(text: str, mark: str, subject: str, other: str, owner: str) -> str:
    def agreeing(found: re.Match[str]) -> str:
        verb = found["verb"]
        if verb is None or _AS_IT_IS.fullmatch(verb):
            return mark + found[0][len(found["who"]) :]
        return f"{mark} {found['adverb']}{_AGREEING.get(verb) or english.inflected(verb)}"

    text = re.sub(rf"(?i)\b(?:{subject})('(?:m|re|ve|ll|d))\b", lambda it: mark + _CONTRACTED[it[1].lower()], text)
    text = re.sub(rf"\b(?P<who>(?i:{subject}))\b(?: (?P<adverb>{_ADVERB})(?P<verb>[a-z']+))?", agreeing, text)
    return re.sub(rf"(?i)\b(?:{owner})\b", f"{mark}'s", re.sub(rf"(?i)\b(?:{other})\b", mark, text))
