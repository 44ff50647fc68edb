"""A world's vocabulary, as models are told it. It holds no Facts."""

from collections.abc import Collection
from typing import NamedTuple

from omnia.graph.vocabulary import DOMAIN, RANGE, TYPE, O, word
from omnia.knowledge.core import wording
from omnia.knowledge.core.catalog import ENTITY, FIGURE
from omnia.knowledge.core.session import Session
from omnia.story.prose import naming
from omnia.text import words
from omnia.values import Name, Truth, Value

_TAKES: dict[Value, str] = {O.Entity: " (OBJECT is a name)", O.Value: " (OBJECT is a word or a number)", O.Nothing: ""}
_BUILT_IN = {
    O.located_in: "SUBJECT is in OBJECT, or is carried by OBJECT.",
    O.is_called: "SUBJECT goes by the name OBJECT.",
}
_OF_BUILT_INS: dict[tuple[Name, Name], tuple[str, ...]] = {
    (O.is_open, DOMAIN): ("thing", "portal"),
    (O.is_asleep, DOMAIN): FIGURE,
    (O.appears_as, RANGE): ("guise",),
    (O.is_really, DOMAIN): ("guise",),
}
_OF_CLASSES: dict[Value, tuple[str, ...]] = {word(sort): FIGURE if sort == "agent" else (sort,) for sort in ENTITY}
# A word that so many names share tells none of them apart.
_COMMON = 12


class Relation(NamedTuple):
    name: Name
    takes: Value
    line: str
    # Its own words, without its subject and object.
    reads: str
    # Its sentence, with {s} and {o}.
    template: str
    label: str
    changes: bool
    # The sorts of its subject and object, or none if any may stand there.
    subjects: frozenset[str]
    objects: frozenset[str]


class Lexicon(NamedTuple):
    relations: dict[str, Relation]
    entities: list[Name]
    # The entities whose name, to a stranger, has a word.
    by_word: dict[str, list[Name]]

    def named_in(self, text: str) -> list[Name]:
        found = (self.by_word.get(piece, ()) for piece in sorted(words.pieces(text)))
        return [entity for each in sorted(found, key=len) if len(each) <= _COMMON for entity in each]

    def relations_for(self, text: str, most: int) -> list[Relation]:
        """All of them or, of too many, those that share most with the text."""
        said = _stems(words.words(text))
        ranked = sorted(self.relations.values(), key=lambda each: -len(said & _stems(words.words(each.line))))
        return sorted(ranked[:most])


def _stems(among: Collection[str]) -> set[str]:
    return {each[:4] for each in among if len(each) > 3}


def lexicon_of(session: Session) -> Lexicon:
    return session.from_declarations(_declared)


def _sorts(session: Session, predicate: Name, end: Name) -> frozenset[str]:
    """An author's own class says nothing here."""
    declared = (sort for each in session.store.objects(predicate, end) for sort in _OF_CLASSES.get(each, ()))
    return frozenset(_OF_BUILT_INS.get((predicate, end)) or declared)


def _declared(session: Session) -> Lexicon:
    store, catalog = session.store, session.catalog
    relations = {}
    for name, entry in sorted(catalog.entries(store.subjects(TYPE, O.Predicate)).items()):
        if name in (O.appears_as, O.is_really) and not session.guises:
            continue
        takes = entry.values[O.takes]
        made = f"{{s}} {wording.predicate_words(session, name)}{'' if takes == O.Nothing else ' {o}'}."
        template = " ".join(str(_BUILT_IN.get(name) or entry.values.get(O.reads, made)).split())
        sentence = template.replace("{s}", "SUBJECT").replace("{o}", "OBJECT")
        reads = "carries" if name == O.located_in else template.replace("{s}", "").replace("{o}", "")
        line, label = f"- {name.id}: {sentence}{_TAKES[takes]}", wording.predicate_words(session, name)
        changes, ends = entry.values[O.changes] is Truth.TRUE, (_sorts(session, name, end) for end in (DOMAIN, RANGE))
        relations[name.id] = Relation(name, takes, line, reads, template, label, changes, *ends)
    entities = catalog.entries(name for sort in ENTITY for name in store.subjects(TYPE, word(sort)))
    by_word: dict[str, list[Name]] = {}
    for name, entry in sorted(entities.items()):
        for piece in {piece for each in naming.keywords(entry.stranger) for piece in words.narrowest(each)}:
            by_word.setdefault(piece, []).append(name)
    return Lexicon(relations, sorted(entities), by_word)
