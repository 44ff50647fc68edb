"""Findings about what texts give away. Python finds the words, and the rules say when they matter."""

import re
from collections.abc import Iterable, Iterator
from typing import cast

from omnia.author.validation.inspection import Flaw, Inspection
from omnia.graph.vocabulary import LABEL, TYPE, O, spelt, word
from omnia.knowledge.core import wording
from omnia.knowledge.core.catalog import ENTITY, RECORD, Entry
from omnia.text import words
from omnia.values import Name, Value, name_of

# So that "lit a false light" is found in "lights the false lamp".
_STEM = 4
_NEARLY_A_MENTION = re.compile(r"(?<!\{)\{(?:([\w-]+)\}|:([\w-]+)(?![^{}]*\}))")
TITLES = frozenset(
    (
        *("the", "old", "young", "mrs", "miss", "madame", "master", "mistress", "sir", "dame", "lord", "lady"),
        *("king", "queen", "prince", "princess", "duke", "count", "countess", "baron", "doctor", "professor"),
        *("captain", "sergeant", "colonel", "inspector", "father", "mother", "brother", "sister", "aunt", "uncle"),
    )
)


class _Names:
    """Finds many names in a text in one pass over its words."""

    def __init__(self, names: Iterable[tuple[Name, str]]) -> None:
        self._by_start: dict[str, list[tuple[Name, str, list[str]]]] = {}
        for entity, name in names:
            if phrase := words.words(name):
                start = phrase[0][0] if words.is_unspaced(phrase[0]) else phrase[0]
                self._by_start.setdefault(start, []).append((entity, name, phrase))

    def within(self, text: str) -> Iterator[tuple[Name, str]]:
        starts = words.pieces(text) & self._by_start.keys()
        present = words.words(text) if starts else []
        for entity, name, phrase in (each for start in starts for each in self._by_start[start]):
            if words.has_phrase(present, phrase):
                yield entity, name


def flaws(world: Inspection) -> Iterator[Flaw]:
    store = world.session.store
    entities = world.session.catalog.entries(name for sort in ENTITY for name in store.subjects(TYPE, word(sort)))
    texts = _every_text(world)
    yield from _broken_mentions(world, entities, texts)
    yield from _spelt_out_names(world, entities, texts)
    yield from _labels_that_tell_more(world, entities)
    for guard, entity, name in world.rows("unborne_name"):
        problem = f'{spelt(guard)} keeps back that {spelt(entity)} is called "{wording.plain(name)}", '
        remedy = f"Keep the name that {spelt(entity)} has now, or give that one with o:is-called."
        yield Flaw("unborne-name", world.where(guard), f"{problem}but nothing gives that name.", remedy)


def _texts(world: Inspection, nodes: Iterable[Name], *properties: Name) -> Iterator[tuple[Name, str]]:
    store = world.session.store
    names = {code: cast(Name, name) for name, code in store.terms.codes(nodes).items()}
    return ((names[code], str(text)) for code, _, text in store.about(names, properties))


def _plain_words(text: str) -> str:
    return " ; ".join(part for part in wording.scan(text) if isinstance(part, str))


def _every_text(world: Inspection) -> list[tuple[Name, str]]:
    store = world.session.store
    records = [name for sort in RECORD for name in store.subjects(TYPE, word(sort))]
    return [*_texts(world, records, O.text, O.speech), *_texts(world, store.subjects(TYPE, O.Event), LABEL)]


def _broken_mentions(world: Inspection, entities: dict[Name, Entry], texts: list[tuple[Name, str]]) -> Iterator[Flaw]:
    """Braces that are plain text by the rules, but were surely meant to be filled in."""
    for node, text in texts:
        for match in _NEARLY_A_MENTION.finditer(text):
            if name_of(id_ := match[1] or match[2]) in entities:
                problem = f"{spelt(node)} has {match[0]}, which is no mention and is read as it stands."
                yield Flaw("broken-mention", world.where(node), problem, f"Write {{:{id_}}}.")
    for predicate, text in _texts(world, world.session.store.subjects(TYPE, O.Predicate), O.reads):
        if slot := re.search(r"\{(?![so]\})[^{}]*\}", text):
            problem = f"the o:reads of {spelt(predicate)} has {slot[0]}, which is read as it stands."
            yield Flaw(
                "broken-mention", world.where(predicate), problem, "Write {s} for the subject, {o} for the object."
            )


def _spelt_out_names(world: Inspection, entities: dict[Name, Entry], texts: list[tuple[Name, str]]) -> Iterator[Flaw]:
    strangers = {name: entry for name, entry in entities.items() if O.stranger in entry.values}
    if not strangers:
        return
    true_names = {(name, entry.label) for name, entry in strangers.items()}
    true_names |= {(entity, wording.plain(name)) for entity, name in world.rows("ever_called") if entity in strangers}
    # "Jack" or "Crow" gives away "Jack Crow", unless it is a title or part of a name that all may read.
    common = TITLES.union(*(words.words(entry.stranger) for entry in entities.values()))
    true_names |= {
        (entity, part)
        for entity, name in true_names
        for part in re.findall(r"\w{3,}", name)
        if part.istitle() and not common.issuperset(words.words(part))
    }
    finder = _Names(
        (entity, name)
        for entity, name in true_names
        if not words.has_phrase(words.words(strangers[entity].stranger), words.words(name))
    )
    texts = [*texts, *((name, entry.stranger) for name, entry in entities.items())]
    spells: dict[tuple[Name, Name], str] = {}
    for node, text in ((node, _plain_words(text)) for node, text in texts):
        for stranger, name in finder.within(text):
            # Letter case tells the name Will from the word.
            if any(re.search(rf"{re.escape(form)}(?![a-z])", text) for form in (name, name.capitalize(), name.upper())):
                spells[node, stranger] = max(spells.get((node, stranger), ""), name, key=len)
    for node, stranger, name in world.rows("spelt_out_name", spells=[(*pair, name) for pair, name in spells.items()]):
        problem = (
            f'{spelt(node)} spells out "{name}", so all who read it learn the name of the stranger {spelt(stranger)}.'
        )
        remedy = "Give it an o:stranger." if node in entities else f"Write the mention {{:{stranger.id}}} in its place."
        yield Flaw("spelt-out-name", world.where(node), problem, remedy)


def _labels_that_tell_more(world: Inspection, entities: dict[Name, Entry]) -> Iterator[Flaw]:
    exposed = world.rows("opened_unseen")
    labels = dict(_texts(world, {event for _, event, _ in exposed}, LABEL))
    if not labels:
        return
    finder = _Names((name, entry.label) for name, entry in entities.items())
    names: set[tuple[Value, ...]] = set()
    for record, text in (*labels.items(), *_texts(world, (holding for holding, _, _ in exposed), O.text)):
        names.update((record, name_of(id_)) for id_ in wording.mentioned_ids(text))
        names.update((record, entity) for entity, _ in finder.within(_plain_words(text)))
    recounts = [
        (event, claim)
        for event, claim in world.rows("event_claim")
        if _recounts(world, event, labels.get(event, ""), claim, names)
    ]
    more = {
        (holding, event, agent): f"names {spelt(other)}"
        for holding, event, agent, other in sorted(world.rows("label_names_more", names=names))
    }
    for holding, event, agent, claim in sorted(world.rows("label_tells_more", recounts=recounts)):
        more[holding, event, agent] = f"tells that {world.quoted(claim)}"
    for (holding, event, agent), what in more.items():
        yield Flaw(
            "label-tells-more",
            world.where(holding),
            f"{spelt(holding)} opens the label of {spelt(event)} to {spelt(agent)}, "
            f"and that {what}, which is more than the holding gives.",
            "Keep the label to what every witness knows, or use o:event in place of o:witnessed.",
        )


def _recounts(world: Inspection, event: Name, label: str, node: Name, names: set[tuple[Value, ...]]) -> bool:
    """Whether a label has a claim's subject, and its object or, with none, a word of its predicate."""
    claim, present = world.claim(node), words.words(_plain_words(label))
    if not claim.is_plain or (event, claim.subject) not in names:
        return False
    if isinstance(claim.object, Name):
        return (event, claim.object) in names
    if world.session.catalog.entry(claim.predicate).values[O.takes] == O.Value:
        return words.has_phrase(present, words.words(wording.plain(claim.object)))
    stems = {
        each[:_STEM]
        for each in words.words(wording.predicate_words(world.session, claim.predicate))
        if len(each) >= _STEM
    }
    return any(each[:_STEM] in stems for each in present)
