"""How her own reasoning reads in her prompt: what a conclusion rests on, whose word she doubts, and why.

It is all worked out under her reader's screen, so it names nothing that is kept out or no longer available.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import cast

from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.wording import Passage
from omnia.knowledge.prompt import glosses
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.reasoning.grounds import Ground, Grounds, Premise
from omnia.values import Name

_MOST_PREMISES = 4
_LEADS = {"o:said": "you said that ", "o:lied": "you made up that ", "o:refutes": "you are sure that "}


class Reasons:
    """For some admitted records."""

    def __init__(self, reader: Reader, records: Collection[int]) -> None:
        self._reader = reader
        # The claim of each that is a conclusion, and the speaker of each claim that she doubts on his word.
        self.conclusions: dict[int, Claim] = {}
        self._speakers: dict[tuple[int, Claim], Name] = {}
        self._torn: set[int] = set()
        self._doubted: set[int] = set()
        if (kept := reader.thoughts) is None:
            return
        session, value = reader.session, reader.session.terms.value
        self.conclusions = {each.record: claim for claim, each in kept.conclusions.items() if each.record in records}
        (disbelieved,) = reader.solve("disbelieved", asked=reader.asking(records))
        self._torn = {record for record, _ in reader.solve("questioned", asked=reader.asking(self.conclusions))[0]}
        for record, speaker, node in disbelieved:
            self._speakers[record, cast(Claim, session.claim_terms.claim(value(node)))] = cast(Name, value(speaker))
        self._doubted = self._torn | {record for record, _ in self._speakers}
        if self.conclusions or self._speakers:
            doubts = {(speaker, claim) for (_, claim), speaker in self._speakers.items()}
            self._grounds = Grounds(session, reader.code, kept, reader.screen, doubts=doubts)

    def is_doubted(self, record: int, claim: Claim | None = None) -> bool:
        if claim is not None:
            return (record, claim) in self._speakers
        return record in self._doubted

    def sentence(self, conclusion: int) -> Passage:
        """It keeps "someone" wherever a premise does, or it would join the name that the premise's gloss would not."""
        claim = self.conclusions[conclusion]
        return self._safely(claim, self._beneath(self._grounds.of_conclusion(claim)))

    def _safely(self, claim: Claim, sources: Iterable[Premise]) -> Passage:
        stated = [(cast(int, each.record), cast(Claim, each.claim)) for each in sources]
        return glosses.vaguely(self._reader, claim, {entity for _, entity in glosses.misnamed(self._reader, stated)})

    def of_conclusion(self, conclusion: int) -> Passage:
        if conclusion in self._torn:
            return [" (Your own reasoning also points against this.)"]
        because = self._because(self._grounds.of_conclusion(self.conclusions[conclusion]))
        return [" (Because ", *because, ".)"] if because else []

    def of_doubt(self, record: int, claim: Claim | None = None, *, in_full: bool = True) -> Passage:
        """A sentence on a claim of the record that she doubts, by default its only one."""
        claim = claim or next(each for its, each in self._speakers if its == record)
        speaker = self._speakers[record, claim]
        whose: Passage = ["You doubt ", *word_of(self._reader, speaker), " on this"]
        ground = self._grounds.of_doubt(speaker, claim.held_by(self._reader.name)) if in_full else None
        because = self._because(ground, but=record)
        return [*whose, *([", because ", *because] if because else []), "."]

    def _beneath(self, ground: Ground | None) -> Iterator[Premise]:
        """The premises that are records of hers, at any depth."""
        ahead, seen = [ground] if ground else [], set[int]()
        while ahead:
            for each in ahead.pop().premises:
                if each.ground is None and each.claim and each.record and self._reader.admit([each.record]):
                    yield each
                elif each.ground and id(each.ground) not in seen:
                    seen.add(id(each.ground))
                    ahead.append(each.ground)

    def _because(self, ground: Ground | None, but: int | None = None) -> Passage:
        reader = self._reader
        # To call it a lie may give away what it covers.
        is_frank = not any(reader.screen.values())
        premises = (
            each
            for each in (ground.of_her_mind() if ground else ())
            if each.record is not None and (each.record, each.relation) != (but, "o:heard")
            if reader.admit([each.record]) and (is_frank or each.relation != "o:lied")
        )
        clauses = dict.fromkeys(tuple(self._clause(each)) for each in islice(premises, _MOST_PREMISES))
        return [part for n, clause in enumerate(clauses) for part in ([", and "] * (n > 0) + [*clause])]

    def _clause(self, premise: Premise) -> Passage:
        reader, record = self._reader, cast(int, premise.record)
        if premise.claim is None:
            return ["you remember this: ", *_unstopped(reader.reading(record).passage)]
        sources = self._beneath(premise.ground) if premise.ground else [premise]
        said = _unstopped(wording.embedded(self._safely(premise.claim, sources)))
        if premise.relation != "o:heard":
            return [_LEADS.get(premise.relation, ""), *said]
        speaker = cast(Name, premise.args[1])
        if not _is_entity(reader, speaker):
            return ["you heard that ", *said]
        return [
            speaker,
            " says that " if O.document in reader.session.catalog.entry(speaker).values else " said that ",
            *said,
        ]


def regarded(reader: Reader) -> tuple[list[Name], list[Name]]:
    """The speakers whose word she doubts, and those whom she trusts, of those whom she remembers hearing."""
    if (kept := reader.thoughts) is None or not (kept.doubts or kept.trusts):
        return [], []
    value = reader.session.terms.value
    doubted, trusted = (
        sorted(name for (code,) in rows if _is_entity(reader, name := cast(Name, value(code))))
        for rows in reader.solve("doubted_speaker", "trusted_speaker", viewer=[(reader.code,)])
    )
    if trusted and reader.thoughts_screened is not None:
        trusted = [each for each in trusted if each in reader.thoughts_screened.regard.trusts]
    return doubted, trusted


def regard_of(reader: Reader) -> list[str]:
    """A line for each of those."""
    doubted, trusted = regarded(reader)
    lines: list[Passage] = [["You have reason to doubt ", *word_of(reader, each), "."] for each in doubted]
    lines += (["You trust ", *word_of(reader, each), "."] for each in trusted if each not in doubted)
    return sorted(reader.render(lines))


def _is_entity(reader: Reader, speaker: Name) -> bool:
    """Otherwise it is an event, whose speaker she did not see."""
    entry = reader.session.catalog.entries([speaker]).get(speaker)
    return entry is not None and entry.sort in ENTITY


def word_of(reader: Reader, speaker: Name) -> Passage:
    return ["the word of ", speaker] if _is_entity(reader, speaker) else ["that voice"]


def _unstopped(passage: Passage) -> Passage:
    *rest, last = [each for each in passage if each] or [""]
    return [*rest, last.removesuffix(".") if isinstance(last, str) else last]
