"""A gloss spells out the claim behind some words. It must not put her name for someone beside another name of his."""

from collections.abc import Collection, Iterable
from typing import cast

from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.catalog import FIGURE
from omnia.knowledge.core.records import fields_of
from omnia.knowledge.core.wording import Passage
from omnia.knowledge.read.reader import Reader
from omnia.text import inflections, words
from omnia.values import Name

_VAGUE = {**dict.fromkeys(FIGURE, "someone"), "place": "some place", "group": "some group"}
# In a name with no capitals, a shorter word is likely an article.
_SHORTEST_NOUN = 4


def sentences(reader: Reader, stated: Collection[tuple[int, Claim]]) -> dict[tuple[int, Claim], Passage]:
    """Each claim of an admitted record as a sentence, with "someone" for whom its words may have named otherwise."""
    unsafe = misnamed(reader, stated)
    return {
        (record, claim): vaguely(reader, claim, [each for each in entities_in(claim) if (record, each) in unsafe])
        for record, claim in stated
    }


def vaguely(reader: Reader, claim: Claim, unsafe: Collection[Name]) -> Passage:
    """Its sentence, with no name for these."""
    return [
        _VAGUE.get(reader.session.catalog.entry(part).sort, "something")
        if isinstance(part, Name) and part in unsafe
        else part
        for part in wording.sentence(reader.session, claim)
    ]


def entities_in(claim: Claim) -> list[Name]:
    return [each for each in (*claim.believers, claim.subject, claim.object) if isinstance(each, Name)]


def misnamed(reader: Reader, stated: Iterable[tuple[int, Claim]]) -> set[tuple[int, Name]]:
    """The entities of these claims that the record's words may have named otherwise than she does."""
    pairs = {(record, entity) for record, claim in stated for entity in entities_in(claim)}
    if reader.is_narrator or not pairs:
        return set()
    naming = _Naming(reader, pairs)
    return {pair for pair in pairs if naming.may_differ(*pair)}


class _Naming:
    def __init__(self, reader: Reader, pairs: Collection[tuple[int, Name]]) -> None:
        session, records = reader.session, {record for record, _ in pairs}
        self._reader, value = reader, session.terms.value
        self._fields = fields_of(session, records, TYPE, O.speech, O.actor, O.as_, O.from_)
        self._guises = [cast(Name, value(guise)) for (guise,) in session.guises]
        entities = {*self._guises, *(entity for _, entity in pairs)}
        self._entries, code = session.catalog.entries(entities), session.terms.codes(entities)
        reader.render([[each] for each in (*entities, *reader.aliases.values())])
        self._written = {
            record: words.words(" ".join(each for each in reader.reading(record).passage if isinstance(each, str)))
            for record in records
        }
        glossed = [(record, code[entity]) for record, entity in pairs]
        glossed += [(record, guise) for record in records for (guise,) in session.guises]
        goes_by, has_met = reader.solve("goes_by", "has_met", glossed=glossed, viewer=[(reader.code,)])
        self._called: dict[tuple[int, object], list[str]] = {}
        for record, entity, name in goes_by:
            self._called.setdefault((record, value(entity)), []).append(wording.plain(value(name)))
        self._met = {
            name: {*words.words(f"{each.stranger} {reader.names[name]}")} for name, each in self._entries.items()
        }
        for entity, name in has_met:
            self._met[cast(Name, value(entity))].update(words.words(wording.plain(value(name))))

    def may_differ(self, record: int, entity: Name) -> bool:
        reader, entry = self._reader, self._entries[entity]
        if self._has_a_name_of(record, entity, self._met[entity]):
            return True
        if entry.sort not in FIGURE or self._is_named(record, entity):
            return False
        # Any guise may be anyone's. To ask whose it is would let the gloss itself tell her.
        if entry.sort == "guise":
            return entity not in reader.aliases
        if any(self._has_a_name_of(record, each, ()) for each in self._guises if reader.aliases.get(each) != entity):
            return True
        # Speech may call a stranger anything, in any spelling.
        is_heard = self._fields[record][TYPE] == O.Telling or self._is_speech(record)
        return is_heard and entity != reader.name and reader.names[entity] == entry.stranger != entry.label

    def _is_speech(self, record: int) -> bool:
        return O.speech in self._fields[record] and not {"sound", "own words"}.isdisjoint(
            self._reader.reading(record).parts
        )

    def _is_named(self, record: int, entity: Name) -> bool:
        """By a mention, by her own name for him, or as the one whom she knows to be speaking."""
        fields, passage = self._fields[record], self._reader.reading(record).passage
        if entity == fields.get(O.as_, fields.get(O.from_, fields.get(O.actor))):
            return fields[TYPE] == O.Telling or entity in passage or self._is_written(record, entity)
        spoken = wording.scan(str(fields[O.speech])) if self._is_speech(record) else passage
        return entity in spoken or self._is_written(record, entity)

    def _is_written(self, record: int, entity: Name) -> bool:
        telling = _telling_words(self._reader.names[entity])
        return bool(telling) and all(inflections.has_phrase(self._written[record], [each]) for each in telling)

    def _has_a_name_of(self, record: int, entity: Name, but: Collection[str]) -> bool:
        entry = self._entries[entity]
        names = [entry.label, entry.stranger, *self._called.get((record, entity), ())]
        telling = {word for name in names for word in _telling_words(name) if word not in but}
        return any(inflections.has_phrase(self._written[record], [word]) for word in telling)


def _telling_words(name: str) -> list[str]:
    """Those with a capital, or else all that can be nouns."""
    every = words.words(name)
    proper = words.words(" ".join(each for each in name.split() if not each.islower()))
    return proper or [each for each in every if len(each) >= _SHORTEST_NOUN] or every
