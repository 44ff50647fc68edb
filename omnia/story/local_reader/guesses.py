"""The few claims that a statement may make, out of all that its names allow. Each costs a run of the model."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from omnia.graph.vocabulary import O
from omnia.llm.entailment import Entailment
from omnia.story.local_reader import values
from omnia.story.local_reader.mentions import MARK, Cast
from omnia.story.prose.vocabulary import Relation
from omnia.text import english, tenses
from omnia.values import Truth, Value

_WORD = re.compile(r"[^\W\d_]{2,}")
_HAS = re.compile(
    rf"\b(?:ha[sd]|have|got|{english.forms('carry|hold|keep|wear|pocket|clutch')}|possession)\b"
    rf"|\b(?:in|under) {MARK}'s |\b(?:is|was) (?:with|on) {MARK}"
)
_INSIDE = r"\b(?:in|inside|within|under|on|aboard|behind) (?:\w+ )?"
_CALLED = re.compile(
    r"(?:\bname(?:'s| is| was|d)|\bcall(?:s|ed)?(?: \w+| "
    + MARK
    + r")?|\b(?:go|goes|going|went) by(?: the name(?: of)?)?"
    rf"|\bknown as|\banswers to|(?P<who>{MARK}) is) (?P<name>{MARK})(?!'s)",
    re.IGNORECASE,
)
_OPPOSITES = {O.is_open: r"shut|closed", O.is_asleep: "awake"}
_OTHERS = {"dead": "alive", "alive": "dead", "locked": "unlocked", "guilty": "innocent", "innocent": "guilty"}
# Cosines: below the first a word tells nothing of a relation, and above the second it is a word for it.
_FAINT, LIKE = 0.05, 0.45
_FAINT_FOR_A_VALUE = 0.13
# The likeness of a relation that has no word of its own, and the weight of a word that is part of a name.
_PLAIN, _IN_A_NAME = 0.35, 0.5
_FOR_EACH_NAME, _MOST_WITHOUT_OBJECT, _MOST_VALUES, _MOST_NAMES = 9, 3, 4, 8


class Guess(NamedTuple):
    relation: Relation
    subject: str
    # A mark, if the relation takes an entity.
    object: Value
    # The marked sentence that must follow.
    text: str
    # How near the statement's words are to the relation's, and the word that is nearest.
    likeness: float
    cue: str = ""
    affirms: bool = True


class _Cue(NamedTuple):
    likeness: float
    word: str
    at: int


def _content(text: str) -> list[str]:
    return [each for each in _WORD.findall(text.lower()) if each not in values.SMALL_WORDS]


def _keywords(relation: Relation) -> list[str]:
    return _content(relation.template) or _content(relation.label) or [relation.label]


def _nearest(cues: Sequence[_Cue]) -> _Cue:
    """One word that fits counts for most, and the rest for something."""
    cue = max(cues)
    return cue._replace(likeness=(2 * cue.likeness + sum(each.likeness for each in cues) / len(cues)) / 3)


class Guesser:
    def __init__(self, model: Entailment, relations: Sequence[Relation], cast: Cast) -> None:
        self._model, self._cast = model, cast
        self._built_in = {it.name: it for it in relations if it.name in (O.located_in, O.member_of, O.is_called)}
        others = (each for each in relations if each.name not in self._built_in)
        self._relations = [(each, (_keywords(each), _content(each.label))) for each in others]
        self._keywords = sorted({word for _, both in self._relations for each in both for word in each})

    def guesses(self, text: str) -> list[Guess]:
        marks = list(dict.fromkeys(re.findall(MARK, text)))
        marks = sorted(marks, key=lambda each: self._cast[each].entity is None)[:_MOST_NAMES]
        if not marks:
            return []
        cues = self._cues(text)
        cued = {kind: [it for it in cues if it[0].takes == kind] for kind in (O.Entity, O.Value, O.Nothing)}
        return [
            *self._of_pairs(text, marks, cued[O.Entity]),
            *self._of_each(text, marks, cued[O.Nothing]),
            *self._of_values(text, marks, cued[O.Value]),
            *self._of_places(text, marks),
            *self._of_names(text, marks),
        ]

    def _cues(self, text: str) -> list[tuple[Relation, _Cue]]:
        """The relations that the words come near, the nearest first."""
        said = [(each[0].lower(), each.start(), 1.0) for each in _WORD.finditer(text)]
        # "The Kirby Award" hints at the relation that it stands in.
        for mark in (each for each in re.finditer(MARK, text) if not self._cast[each[0]].is_figure):
            said += [(each.lower(), mark.start(), _IN_A_NAME) for each in _WORD.findall(self._cast[mark[0]].words)]
        said = [each for each in said if each[0] not in values.SMALL_WORDS]
        rows = self._model.likeness(self._keywords, [word for word, _, _ in said])
        best = {
            keyword: max(_Cue(cosine * weight, word, at) for cosine, (word, at, weight) in zip(row, said, strict=True))
            for keyword, row in zip(self._keywords, rows, strict=True)
            if row
        }
        found = []
        for relation, keywords in self._relations:
            if re.fullmatch(r"\{s\} (?:is|was|has) (?:an? |the )?\{o\}\.?", relation.template):
                # It has no word of its own.
                found += (
                    [(relation, _Cue(_PLAIN, "", 0))] if re.search(r"(?:\bis|\bwas|\bha[sd]|'s|\bas) ", text) else []
                )
            elif best:
                found.append((relation, max(_nearest([best[word] for word in each]) for each in keywords if each)))
        return sorted(
            (it for it in found if it[1].likeness > _FAINT or it[0].takes == O.Entity),
            key=lambda each: -each[1].likeness,
        )

    def _guess(self, text: str, relation: Relation, subject: str, value: Value, cue: _Cue, words: str = "") -> Guess:
        # What an author adds after a comma is colour, which no speaker will repeat.
        template = re.sub(r", [^{}]*\Z", ".", relation.template)
        if relation.changes and tenses.of(text) == "past":
            template = re.sub(r" has\b", " had", re.sub(r" is\b", " was", template, count=1), count=1)
        sentence = re.sub(r"\{[so]\}", lambda it: subject if it[0] == "{s}" else words or str(value), template)
        return Guess(relation, subject, value, sentence, cue.likeness, cue.word)

    def _suits(self, mark: str, sorts: frozenset[str]) -> bool:
        return not sorts or self._cast[mark].sort in (*sorts, "unknown")

    def _of_pairs(self, text: str, marks: list[str], cued: list[tuple[Relation, _Cue]]) -> list[Guess]:
        ranked, first = [], min(marks, key=text.index)
        for relation, cue in cued[: len(marks) + 4]:
            before, after = re.findall(MARK, text[: cue.at])[-1:], re.findall(MARK, text[cue.at :])[:1]
            for pair in permutations(marks, 2):
                unknown = sum(self._cast[each].entity is None for each in pair)
                if unknown < 2 and self._suits(pair[0], relation.subjects) and self._suits(pair[1], relation.objects):
                    beside = sum(each in pair for each in (*before, *after))
                    rank = 0.7 * cue.likeness + 0.15 * beside + 0.08 * (first in pair) - 0.3 * unknown
                    ranked.append((rank, self._guess(text, relation, *pair, cue)))
        most = _FOR_EACH_NAME * max(sum(self._cast[each].entity is not None for each in marks) - 1, 0) or 2
        return [guess for _, guess in sorted(ranked, key=lambda each: -each[0])[:most]]

    def _subjects(self, text: str, marks: list[str], relation: Relation, cue: _Cue) -> list[str]:
        """The one that stands before the word comes first."""
        before = re.findall(MARK, text[: cue.at])[::-1]
        return [it for it in dict.fromkeys([*before, *marks]) if it in marks and self._suits(it, relation.subjects)]

    def _of_each(self, text: str, marks: list[str], cued: list[tuple[Relation, _Cue]]) -> Iterator[Guess]:
        ranked = [
            (cue.likeness - 0.1 * n, self._guess(text, relation, subject, Truth.TRUE, cue))
            for relation, cue in cued[:_MOST_WITHOUT_OBJECT]
            for n, subject in enumerate(self._subjects(text, marks, relation, cue))
            if self._cast[subject].entity or cue.likeness > LIKE
        ]
        yield from (it for _, it in sorted(ranked, key=lambda it: -it[0])[: max(len(marks), _MOST_WITHOUT_OBJECT - 1)])
        for relation, cue in cued:
            last = _keywords(relation)[-1]
            if found := re.search(rf"\b(?:{_OPPOSITES.get(relation.name) or _OTHERS.get(last, '(?!)')})\b", text):
                for subject in self._subjects(text, marks, relation, cue)[:1]:
                    guess = self._guess(text, relation, subject, Truth.TRUE, _Cue(1, found[0], found.start()))
                    yield guess._replace(text=guess.text.replace(last, found[0]), affirms=False)

    def _of_values(self, text: str, marks: list[str], cued: list[tuple[Relation, _Cue]]) -> list[Guess]:
        ranked = []
        for relation, cue in (each for each in cued[:3] if each[1].likeness > _FAINT_FOR_A_VALUE):
            own = {english.stem(each) for each in _keywords(relation)}
            found = values.phrases(text, self._cast, own | {english.stem(cue.word)} if cue.likeness > LIKE else own)
            if re.search(r"\{o\} \w+s\b", relation.template):
                found = [each for each in found if not isinstance(each.value, str)]
            if not cue.word:
                # "Ann is a fool" follows from much that gives no trade.
                relation = relation._replace(template=f"{{s}}'s {relation.label} is {{o}}.")
                found = [
                    it for it in found if re.search(r"(?:\bis|\bwas|'s|\bas|\bha[sd]) (?:an?|the) \Z", text[: it.start])
                ]
            found.sort(key=lambda each: (not re.fullmatch(rf"{MARK}|[\d.,]+", each.words), each.start < cue.at))
            subjects = [it for it in self._subjects(text, marks, relation, cue) if self._cast[it].entity]
            for n, phrase in enumerate(found[:3]):
                for m, subject in enumerate(each for each in subjects[:2] if each != phrase.words):
                    guess = self._guess(text, relation, subject, phrase.value, cue, phrase.words)
                    ranked.append((cue.likeness - 0.1 * (n + m), guess._replace(likeness=cue.likeness - 0.1 * n)))
        return [guess for _, guess in sorted(ranked, key=lambda each: -each[0])[:_MOST_VALUES]]

    def _of_places(self, text: str, marks: list[str]) -> Iterator[Guess]:
        """Where something is and whom it belongs to are told by the kinds of the names, in any words."""
        located, cue = self._built_in[O.located_in], _Cue(_FAINT, "", 0)
        for subject, other in permutations(marks, 2):
            it, where = self._cast[subject], self._cast[other]
            placed = re.search(rf"({_INSIDE}){other}", text)
            if where.sort == "group" and it.is_figure:
                yield self._guess(text, self._built_in[O.member_of], subject, other, cue._replace(likeness=_PLAIN))
            elif it.sort in ("place", "portal", "group") or not (it.entity or where.sort == "place"):
                continue
            elif where.is_figure and it.sort == "thing" and _HAS.search(text) and not self._is_placed(text, subject):
                yield self._guess(text, located._replace(template="{o} has {s}."), subject, other, cue)
            elif where.sort == "place" or (placed and not where.is_figure and not (it.is_proper and where.is_proper)):
                word = placed[1].split()[0] if placed else "in"
                yield self._guess(text, located._replace(template=f"{{s}} is {word} {{o}}."), subject, other, cue)

    def _is_placed(self, text: str, mark: str) -> bool:
        """One who keeps the key in the box has neither on her."""
        pairs = re.findall(rf"({MARK}) {_INSIDE}({MARK})", text)
        return any(mark in pair and not any(self._cast[each].is_figure for each in pair) for pair in pairs)

    def _of_names(self, text: str, marks: list[str]) -> Iterator[Guess]:
        for found in _CALLED.finditer(text):
            name, figures = self._cast[found["name"]], [it for it in marks if self._cast[it].is_figure]
            bearers = [found["who"]] if found["who"] else re.findall(MARK, text[: found.start("name")])[-1:]
            if name.words[0].isupper() and bearers and bearers[0] in figures:
                # Both may be marks of one name, so the model has nothing to weigh.
                yield Guess(self._built_in[O.is_called], bearers[0], name.words, "", 1, found[0])
