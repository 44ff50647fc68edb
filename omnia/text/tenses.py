"""Whether an English sentence plainly puts something in the past."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from omnia.text import english, words

Tense = Literal["past", "present", "future"]

_JOINT = re.compile(
    r"[;—]|\b(?:and|but|though|although|because|that(?! (?:night|day|morning|evening)))\b", re.IGNORECASE
)
_MARKS: dict[Tense, str] = {
    "future": "will|won t|shall|ll|going to",
    "past": "was|wasn|were|weren|had|hadn|did|didn|been|saw|seen|spotted|met|used to|lay|stood|sat|slept|held|"
    "stayed|spent|wore|knew",
    "present": "is|isn|am|are|aren|has|hasn|have|haven|does|doesn|m|re|now|lies|sits|stands|"
    "(?:he|she|it|there|that) s|s (?:in|at|not)",
}


def clause_about(sentence: str, wanted: Iterable[str]) -> str:
    """The clause that has most of these words, with the one before it if it has no tense of its own."""
    stems = {english.stem(word) for each in wanted for word in words.words(each) if len(word) > 2}
    ends = [0, *(each.start() for each in _JOINT.finditer(sentence)), len(sentence)]
    shared = [
        len(stems.intersection(map(english.stem, words.words(sentence[start:end])))) for start, end in pairwise(ends)
    ]
    first = last = shared.index(max(shared))
    while of(sentence[ends[first] : ends[last + 1]]) is None and (first or last + 2 < len(ends)):
        first, last = (first - 1, last) if first else (first, last + 1)
    return sentence[ends[first] : ends[last + 1]]


def of(clause: str, wording: str = "") -> Tense | None:
    """`wording` is how the thing is said of the present, which may have a past verb of its own: "X was hurt"."""
    said, usual = words.words(clause), words.words(wording)
    text = " ".join(said)
    # "When I came in" dates the clause, and "I was told" leads up to it. Neither gives its tense.
    text = re.sub(r"(?<=.) (?:when|while|since|where|who|which) .*|\b(?:was|were|been) told\b", "", text)
    for tense, marks in _MARKS.items():
        if found := re.findall(rf"\b(?:{marks})\b", text):
            return tense if tense != "past" or set(found) - set(usual) else None
    verbs = {english.stem(word) for word in usual if len(word) > 3 and word.endswith("s")}
    forms = [word for word in said if english.stem(word) in verbs]
    return "past" if any(word.endswith("ed") for word in forms) else "present" if forms else None
