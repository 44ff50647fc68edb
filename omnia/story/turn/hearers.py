"""How her words refer to what a claim is about. From that, rules/story/hearers.dl says on whom the claim is lost."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import cast

from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.session import Session
from omnia.story import rules
from omnia.story.prose import naming
from omnia.story.prose.naming import Spelling
from omnia.story.rules import Values
from omnia.story.turn.dating import When
from omnia.story.view.outlook import Outlook
from omnia.text import words
from omnia.values import Name, Value


def _any_word(spaced: str, unspaced: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{spaced.replace(' ', '|')})(?!\S)|{unspaced.replace(' ', '|')}")


# In a language that is not here, or with no pronoun, a claim about the speaker or her hearer needs a name.
_I = _any_word(
    r"i me my mine myself we us our ich mich mir mein\w* ik mij mijn je j moi mon ma mes yo mi soy io sono eu sou meu "
    r"я меня мне мо[ияе] [나내난저제전][는가를의도]? मैं मेर\S+ انا",
    "私 僕 俺 わたし 我",
)
_YOU = _any_word(
    r"you your yours yourself thou thee thy du dich dir dein\w* sie ihr jij je tu toi te t ton ta vous votre "
    r"usted eres voce ты тебя тебе вы вас тво[ияе] (?:너|네|당신)[는은가이를을의도]? तुम आप انت",
    "あなた 君 お前 你 您",
)
_IT = _any_word(
    r"he him his she her hers it its they them their this that these those er ihn sein\w* es il elle lui el ella "
    r"он он[аио] его ее это 그\w* 이것\w*",
    "彼 これ それ 他 她 它 这 這",
)
_HERE = _any_word("here this hier ici aqui qui здесь 여기\\w*", "ここ 这里 這裡")
_INTRODUCES = r"\b(?:this is|that is|meet|present|introduce) "

Line = tuple[str, Sequence[tuple[Claim, When | None]]]


def as_worded(outlook: Outlook, claim: Claim, sentence: str) -> Claim:
    """Of a guise and the one she takes it for, a claim is about whichever she named, whatever the extractor chose."""
    if claim.predicate in (O.is_really, O.appears_as):
        return claim
    spelling, swaps = Spelling(sentence), {}
    for guise, who in outlook.aliases.items():
        by_guise, by_name = (any(map(spelling.has, naming.telling_words(outlook.own_name(e)))) for e in (guise, who))
        if by_name and not by_guise:
            swaps[guise] = who
        elif not by_name and (by_guise or outlook.masks.get(who) == guise):
            swaps[who] = guise
    return naming.swapped(claim, swaps)


def lost(
    session: Session,
    tick: int,
    outlook: Outlook,
    lines: Sequence[Line],
    *,
    question: tuple[str, Name | None],
    to: Collection[Name],
    shown: Collection[Name],
    **audience: Collection[Values],
) -> dict[Claim, set[Name]]:
    """Each claim of a speech, with the hearers on whom it is lost. The question comes with its event, if it has one."""
    items = [(n, claim) for n, (_, claims) in enumerate(lines) for claim, _ in claims]
    if not items:
        return {}
    given: dict[str, list[Values]] = {name: list(rows) for name, rows in audience.items()}
    given["viewer"] = [(outlook.agent,)]
    given["refers"] = [(item, entity) for item, (_, claim) in enumerate(items) for entity in entities_of(claim)]
    (in_use,) = rules.solve(session, tick, "name_in_use", **given)
    speech = _Speech(session, outlook, [sentence for sentence, _ in lines], question, to, shown, in_use)
    for item, (n, claim) in enumerate(items):
        for relation, *row in (row for entity in entities_of(claim) for row in speech.reference(n, claim, entity)):
            given.setdefault(cast(str, relation), []).append((item, *row))
    for item, (claim, when) in enumerate(each for _, claims in lines for each in claims):
        events = when.span.events if when and when.span else ()
        given.setdefault("dated_by", []).extend((item, event) for then, event in events if then == claim.at)
        if when and when.is_asked and question[1]:
            given.setdefault("leans_on", []).append((item, question[1]))
    (rows,) = rules.solve(session, tick, "lost_on", **given)
    found: dict[Claim, set[Name]] = {}
    for item, (_, claim) in enumerate(items):
        missing = set(rules.names((row for row in rows if row[0] == item), 1))
        found[claim] = found.get(claim, missing) & missing
    return found


def lost_by_name(
    session: Session, tick: int, speaker: Name, names: Mapping[Name, str], reach: Collection[Values]
) -> dict[Name, set[Name]]:
    """For each entity that she calls by her own whole name for it, the hearers who cannot tell what she means."""
    if not names:
        return {}
    items = sorted(names)
    given: dict[str, list[Values]] = {"viewer": [(speaker,)], "reach": [*reach], "refers": [*enumerate(items)]}
    (in_use,) = rules.solve(session, tick, "name_in_use", **given)
    entries = session.catalog.entries(items)
    given["fits_unnamed"] = [(n, each) for n, each in enumerate(items) if names[each] == entries[each].stranger]
    given["fits_name"] = [
        (items.index(each), each, name)
        for each, name in cast(list[tuple[Name, Value]], in_use)
        if names[each] in (wording.plain(name), entries[each].values.get(O.stranger))
        or set() < naming.telling_words(names[each]) <= naming.telling_words(wording.plain(name))
    ]
    (rows,) = rules.solve(session, tick, "lost_on", **given)
    return {each: set(rules.names((row for row in rows if row[0] == n), 1)) for n, each in enumerate(items)}


def entities_of(claim: Claim) -> list[Name]:
    return [
        each for each in (*claim.believers, claim.subject, claim.object) if isinstance(each, Name) and each != O.world
    ]


def _has(text: Spelling, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(" ".join(words.words(text.text))))


class _Speech:
    def __init__(
        self,
        session: Session,
        outlook: Outlook,
        sentences: list[str],
        question: tuple[str, Name | None],
        to: Collection[Name],
        shown: Collection[Name],
        in_use: Iterable[Values],
    ) -> None:
        self._catalog, self._outlook, self._shown = session.catalog, outlook, shown
        self._sentences = [Spelling(each) for each in sentences]
        self._question, self._asked_at = Spelling(question[0]), question[1]
        self._addressed = to or outlook.here.present
        self._in_use = list(in_use)

    def reference(self, n: int, claim: Claim, entity: Name) -> Iterator[Values]:
        """The rows that say how the sentence refers to it: by a name, by pointing, or through what went before."""
        sentence, face = self._sentences[n], self._outlook.here.face
        # The name that a claim gives is its news, and not how it refers.
        given = set(words.words(wording.plain(claim.object))) if claim.predicate == O.is_called else set()
        before = self._sentences[:n] if _has(sentence, _IT) else []
        earlier = (self._by_name(entity, each, given) for each in reversed(before))
        if named := self._by_name(entity, sentence, given):
            yield from named
        elif self._points(entity, sentence, [face], self._addressed) or self._introduces(claim, sentence):
            yield "points", entity
        elif named := next(filter(None, earlier), []):
            yield from named
        else:
            points = self._points(entity, self._question, self._addressed, [face])
            yield from self._by_name(entity, self._question, given) or [("points", entity)] * points
            yield from [("leans_on", self._asked_at)] if self._asked_at else ()

    def _by_name(self, entity: Name, text: Spelling, given: set[str]) -> list[Values]:
        """A name fits if it has all that she used of any name for it: "Lord Corvin" is not Lord Ash."""
        entry = self._catalog.entry(entity)
        held = {name: naming.telling_words(wording.plain(name)) for each, name in self._in_use if each == entity}
        unnamed = naming.telling_words(entry.stranger)
        others = (naming.telling_words(each) for each in (entry.label, self._outlook.own_name(entity)))
        used = set(filter(text.has, unnamed.union(*others, *held.values()) - given))
        if not used:
            return []
        looks = unnamed if O.stranger in entry.values else set()
        rows: list[Values] = [("fits_name", entity, name) for name, its in held.items() if used <= its | looks]
        # A name that fits nobody's is still how she referred to it.
        return [*rows, ("fits_unnamed" if used <= unnamed else "refers", entity)]

    def _points(self, entity: Name, text: Spelling, first: Collection[Name], second: Collection[Name]) -> bool:
        pronouns = (_I, first), (_YOU, second), (_IT, self._shown), (_HERE, [self._outlook.here.place])
        return any(entity in meant and _has(text, pattern) for pattern, meant in pronouns)

    def _introduces(self, claim: Claim, text: Spelling) -> bool:
        if claim.predicate != O.is_called or claim.subject not in self._outlook.here.present:
            return False
        return bool(re.search(_INTRODUCES + re.escape(wording.plain(claim.object)), text.text, re.IGNORECASE))
