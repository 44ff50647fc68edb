"""From sentences to claims. It is given the vocabulary and her names for things, and no Facts."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from omnia.graph.vocabulary import O
from omnia.llm.entailment import Entailment
from omnia.story.local_reader import answers, guesses, pronouns, statements
from omnia.story.local_reader.guesses import Guess, Guesser
from omnia.story.local_reader.mentions import MARK, Cast, Known
from omnia.story.local_reader.statements import Statement
from omnia.story.prose import naming
from omnia.story.prose.vocabulary import Relation
from omnia.text import sentences
from omnia.values import Name, Value

Scorer = Callable[[Sequence[tuple[str, str]]], list[float]]

# Log-odds. The further a relation's words are from hers, the surer the model must be.
_SURE, _SURER, _SUREST = (math.log(each / (1 - each)) for each in (0.85, 0.94, 0.98))
_LIKENESS_WEIGHT, _ORDER_WEIGHT = 6, 1.5
# What may stand between two names that share a verb.
_LISTED = rf"(?:{MARK}|[ ,()]|\b(?:and|or|in|of|the|both|also|too|then|as well as|\w+(?= of))\b)*"
# So many sentences may come before a "yes".
_LATEST_ANSWER = 2
# Past this the model would not see a statement's end, so it is read in parts.
_LONGEST_STATEMENT = 500


class Scene(NamedTuple):
    known: Mapping[Name, Known]
    relations: Sequence[Relation]
    speaker: Name
    hearers: Sequence[Name]
    place: Name | None
    near: Sequence[Name]
    shown: Sequence[Name]


class Read(NamedTuple):
    """A claim. None stands for a name that she has for nothing in the world."""

    believer: Name | None
    subject: Name | None
    relation: Relation
    object: Value | None
    affirms: bool


class Speech:
    """One speech, which is read in order."""

    def __init__(self, model: Entailment, score: Scorer, scene: Scene, question: str) -> None:
        self._model, self._score = model, score
        self._cast = cast = Cast(scene.known, scene.near, model.is_a_word)
        self._guesser = Guesser(model, scene.relations, cast)
        marked = [cast.marked(each) for each in sentences.of(question.rpartition("“")[2].rstrip("”"))]
        self._me, self._hearers = cast.mark(scene.speaker), [cast.mark(each) for each in scene.hearers]
        self._you = self._hearers[0] if len(self._hearers) == 1 else None
        self._here = scene.place and cast.mark(scene.place)
        talkers = [self._me, *filter(None, [self._you])]
        self._earlier = pronouns.Antecedents(cast, talkers, [cast.mark(each) for each in scene.shown], self._leaning)
        put = [self._earlier.resolved(self._plain(each, self._me)) for each in marked]
        latest = map(answers.asked, sorted(put, key=lambda each: each.endswith("?"))[::-1])
        asked = next((each for each in latest if each.text), answers.Asked(""))
        self._asked = asked._replace(text=pronouns.personal(asked.text, self._you or "someone", self._me, self._here))
        self._may_answer, self._last = _LATEST_ANSWER, ""

    def _leaning(self, name: str) -> float:
        (row,) = self._model.likeness(naming.bare(name).split()[:1] or [name], ["she", "Mary", "he", "John"])
        first = naming.bare(name).partition(" ")[0]
        return (row[0] + row[1] - row[2] - row[3]) / 2 + 0.05 * (first.endswith("a") - first.endswith("o"))

    def _plain(self, marked: str, addressed: str) -> str:
        strangers = (each for each in re.findall(rf"(?<=, ){MARK}", marked) if self._cast[each].entity is None)
        return statements.without_asides(marked, addressed + "".join(strangers))

    def statements_in(self, sentence: str) -> list[Statement]:
        marked = self._cast.marked(sentence)
        plain, found = self._plain(marked, "".join(self._hearers)), list[Statement]()
        if self._may_answer > 0:
            # "Aye" may have been taken for a name.
            forms = (answers.short(each) for each in (marked, self._cast.spelt(marked)))
            answer = next(filter(None, (answers.yes_or_no(self._asked, each) for each in forms)), None)
            answer = answer or answers.filled(self._asked, answers.short(plain), self._me, self._you)
            found += statements.asserted(answer or "")
            self._may_answer = 0 if answer or marked.endswith("?") else self._may_answer - 1
        for text, believer in statements.asserted(self._earlier.resolved(plain)):
            text = re.sub(r"(?i)\Athe name(?:'s| is) ", "my name is ", text)
            found.append(Statement(pronouns.personal(text, self._me, self._you, self._here), believer))
        for each in found[:]:
            found += [each._replace(text=other)] if (other := answers.instead(each.text, self._last)) else []
            self._last = each.text
        return [each._replace(text=part) for each in found for part in _parts(each.text)]

    def claims_in(self, said: Sequence[Sequence[Statement]]) -> list[list[Read]]:
        """Of each sentence. A denial is found as the same statement with nothing denied, and its sign is then asked."""
        listed = [(n, each, statements.affirmed(each.text)) for n, some in enumerate(said) for each in some]
        guessed = [self._guesser.guesses(text) for _, _, text in listed]
        scores = self._scored(
            [(text, it.text) for (*_, text), some in zip(listed, guessed, strict=True) for it in some]
        )
        chosen = [
            list(self._best(text, [(scores[text, each.text], each) for each in some]))
            for (*_, text), some in zip(listed, guessed, strict=True)
        ]
        signs = self._scored(
            [
                (statement.text, each)
                for (_, statement, text), some in zip(listed, chosen, strict=True)
                for guess in some
                for each in (guess.text, statements.denied(guess.text))
                if text != statement.text and guess.text
            ]
        )
        found: list[list[Read]] = [[] for _ in said]
        for (n, statement, text), some in zip(listed, chosen, strict=True):
            for guess in some:
                sides = [math.inf, 0.0] if text == statement.text else [-math.inf, math.inf]
                if text != statement.text and guess.text:
                    sides = [signs[statement.text, each] for each in (guess.text, statements.denied(guess.text))]
                if max(sides) > 0:
                    found[n].append(self._read(statement, guess, guess.affirms == (sides[0] > sides[1])))
        return found

    def _scored(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], float]:
        asked = list(dict.fromkeys(each for each in pairs if each[1]))
        spelt = [(f"{self._cast.spelt(text)}.", self._cast.spelt(claim)) for text, claim in asked]
        return dict.fromkeys(pairs, math.inf) | dict(zip(asked, self._score(spelt) if asked else (), strict=True))

    def _best(self, text: str, scored: list[tuple[float, Guess]]) -> Iterator[Guess]:
        """Much follows from one statement. What she claims is what is nearest to her words, for each pair of names."""

        def merit(each: tuple[float, Guess]) -> float:
            score, guess = each
            marks = re.findall(MARK, guess.text)
            # The model is least sure of who did it to whom where the verb is passive.
            is_in_order = marks == sorted(marks, key=text.find)
            return min(score, 9) + _LIKENESS_WEIGHT * guess.likeness + _ORDER_WEIGHT * is_in_order

        kept: list[Guess] = []
        for score, guess in sorted(scored, key=merit, reverse=True):
            is_far = guess.cue and guess.likeness < guesses.LIKE
            is_news = score > _SUREST and all(guess.object not in (each.subject, each.object) for each in kept)
            # The model accepts almost any words as a value.
            least = _SURE if not is_far else _SUREST if guess.relation.takes == O.Value else _SURER
            if score > least and not any(_repeats(text, guess, it, is_news) for it in kept):
                kept.append(guess)
                yield guess

    def _read(self, statement: Statement, guess: Guess, affirms: bool) -> Read:
        cast, believer = self._cast, statement.believer
        value = cast[str(guess.object)].entity if guess.relation.takes == O.Entity else guess.object
        is_anothers = believer is not None and believer != self._me and cast[believer].is_figure
        who = cast[believer].entity if believer and is_anothers else None
        return Read(who, cast[guess.subject].entity, guess.relation, value, affirms)


def _repeats(text: str, guess: Guess, kept: Guess, is_news: bool) -> bool:
    """One word stands for one relation, and two names are joined by a second only where a second word says so."""
    if guess.cue and guess.cue == kept.cue and guess.relation.name != kept.relation.name:
        return True
    if guess.relation.takes == O.Value:
        return guess.relation.name == kept.relation.name or guess.object == kept.object
    if {guess.subject, guess.object} == {kept.subject, kept.object}:
        return guess.relation.name == kept.relation.name or guess.likeness < guesses.LIKE
    if guess.relation.takes != O.Entity or not guess.cue or guess.cue != kept.cue or text.lower().count(guess.cue) > 1:
        return False
    if is_news and guess.subject == kept.subject:
        return False
    ends = [each for each in ((guess.subject, kept.subject), (guess.object, kept.object)) if each[0] != each[1]]
    return not all(re.search(rf"{one}{_LISTED}{other}|{other}{_LISTED}{one}", text) for one, other in ends)


def _parts(text: str) -> list[str]:
    return [
        each.strip()
        for each in re.findall(rf"(?s).{{1,{_LONGEST_STATEMENT}}}(?:\Z|,)|.{{1,{_LONGEST_STATEMENT}}}", text)
    ]
