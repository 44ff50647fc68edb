"""A character's view in play. It is a function of its `Viewpoint` alone, and needs a read of that version."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from omnia.datalog.sources import Row
from omnia.graph.vocabulary import O
from omnia.knowledge.core import wording
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.catalog import ENTITY, FIGURE
from omnia.knowledge.core.session import Session
from omnia.knowledge.prompt import context
from omnia.knowledge.prompt.layout import Occasion
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.reads import Context
from omnia.memory import affect, archive, dossier, recall
from omnia.story import rules
from omnia.story.prose import naming
from omnia.story.prose.frames import Speakers
from omnia.story.results import View
from omnia.story.view import past
from omnia.story.view.presence import Presence, open_guards
from omnia.story.view.surroundings import HEADINGS, Surroundings, fitted
from omnia.story.view.viewpoint import Viewpoint, codes_of, ids_of
from omnia.text import words
from omnia.values import Name, name_of

# The share of the budget that is kept for the lists of who and what is here.
_LISTS_SHARE = 1 / 8
_MOST_DOSSIERS = 2
_WHIM_CHANCE = 1 / 3


@dataclass(frozen=True)
class Excerpt:
    """All that a prompt for a character takes from the world."""

    viewpoint: Viewpoint
    fields: dict[str, str]
    records: list[str]


class Heard(NamedTuple):
    """Something said in her hearing: as she reads it, its words alone, and its event."""

    text: str = ""
    speech: str = ""
    event: Name | None = None


@dataclass(frozen=True)
class Outlook(Excerpt):
    agent: Name
    view: View
    # Her name for each entity that she knows of.
    names: dict[Name, str]
    # Her name for each guise that she sees through, without its wearer's.
    guise_names: dict[Name, str]
    figures: list[Name]
    # Those whom a witness may know by another name than hers.
    privately_named: list[Name]
    here: Surroundings
    # Whom she takes each guise for.
    aliases: dict[Name, Name]
    # The guise before her, or on her, for each one whom she takes to be in it.
    masks: dict[Name, Name]
    company: dict[str, list[Row]]
    # The guards whose secrets are in this view. Whatever she makes of it goes under them.
    open_guards: list[str]
    # The last thing that was said in her hearing, if she has not spoken since.
    last_heard: Heard

    @property
    def present(self) -> dict[Name, str]:
        return {each: self.names[each] for each in self.here.present}

    @property
    def presence(self) -> Presence:
        return Presence(self.agent, self.here.face, self.names, self.open_guards, self.viewpoint.listeners is not None)

    @cached_property
    def speakers(self) -> Speakers:
        own = self.agent, self.here.face
        others = (self.names[each] for each in self.figures if each not in own)
        return Speakers(self.present, others, map(self.own_name, own))

    def own_name(self, entity: Name) -> str:
        return self.guise_names.get(entity) or self.names.get(entity, "")

    def with_mentions(self, text: str) -> tuple[str, list[Name]]:
        return naming.with_mentions(text, self.names, self.here.near, self.masks, self.privately_named)


def excerpt(session: Session, point: Viewpoint) -> Excerpt:
    if not point.focus:
        return look(session, point)
    reader = point.reader(session)
    records = reader.admit(codes_of(session, point.focus))
    entries = "\n".join(f"- {text}" for text in archive.as_read(reader, records))
    (name,) = reader.render([[reader.name]])
    return Excerpt(point, {"name": " ".join(name.split()), "entries": entries}, ids_of(session, records))


def _names(reader: Reader, sure: set[Name], ends: Iterable[Name], text: str) -> dict[Name, str]:
    """Her name for each entity that is `sure`, or is named in the text that the budget left her.

    What lies behind a closed door counts only if she has read of it, and not for being part of another word.
    """
    unread = set(ends) - sure - reader.names.keys()
    reader.render([[each] for each in (*sure, *unread)])

    def is_named(entity: Name, name: str) -> bool:
        return name in text and (entity not in unread or words.has_phrase(words.words(text), words.words(name)))

    return {e: " ".join(name.split()) for e, name in sorted(reader.names.items()) if e in sure or is_named(e, name)}


def look(session: Session, point: Viewpoint) -> Outlook:
    reader = point.reader(session)
    here, room = Surroundings(reader), int(point.budget * _LISTS_SHARE)
    occasion = _occasion(reader, point, here)
    request = Context(holder=point.holder, tick=point.tick, text=point.topic, budget=point.budget - room)
    prompt = context.for_occasion(reader, request, occasion)

    given = [name_of(id_) for id_ in (*(point.listeners or ()), *point.shown)]
    sure = {reader.name, here.face, *here.near, *given, *here.acquaintances}
    sure |= {end for portal, end in here.exits.items() if portal not in here.closed}
    names = _names(reader, sure, here.exits.values(), prompt.text)

    def listed(entities: Iterable[Name]) -> list[str]:
        return sorted((names[each] for each in entities), key=str.casefold)

    exits = sorted(
        names[portal] + " (closed)" * (portal in here.closed) + (f", to {names[end]}" if end in names else "")
        for portal, end in here.exits.items()
    )
    present, things, carried = map(listed, (here.present, here.things, here.carried))
    lists = dict(zip(HEADINGS.values(), (present, things, carried, exits), strict=True))
    surroundings = fitted(lists, 4 * room - 2)
    view = View(
        text=f"{prompt.text}\n\n{surroundings}".strip(),
        name=names[reader.name],
        place=names[here.place] if here.place else None,
        when=None if point.second is None else calendar_of(session).part_of_day(point.second),
        present=present,
        things=things,
        carried=carried,
        exits=exits,
    )
    masks = {reader.aliases[each]: each for each in here.present if each in reader.aliases} | {reader.name: here.face}
    aliases = reader.aliases | ({} if here.face == reader.name else {here.face: reader.name})
    entries = session.catalog.entries(names)
    return Outlook(
        viewpoint=point,
        fields={"view": view.text, "scene": surroundings, "name": view.name},
        records=[item.id for item in prompt.items],
        agent=reader.name,
        view=view,
        names=names,
        guise_names=reader.own_names(aliases),
        figures=[each for each in names if entries[each].sort in FIGURE],
        privately_named=[e for e, name in names.items() if name != entries[e].stranger or masks.get(e, e) != e],
        here=here,
        aliases=aliases,
        masks=masks,
        company=reader.company,
        open_guards=open_guards(reader),
        last_heard=_last_heard(reader, occasion),
    )


def _last_heard(reader: Reader, occasion: Occasion) -> Heard:
    readings, _ = reader.read(occasion.moment[-1:])
    for record, reading in readings.items():
        if "sound" in reading.parts:
            speech = reader.session.store.describe([record], O.speech)[record].get(O.speech, "")
            event = cast(Name, reader.session.terms.value(record))
            return Heard(reading.text, reader.render([wording.scan(str(speech))])[0], event)
    return Heard()


def _occasion(reader: Reader, point: Viewpoint, here: Surroundings) -> Occasion:
    session = reader.session
    near = dict(zip(codes_of(session, list(point.near)), point.near.values(), strict=True))
    others = [name_of(id_) for id_ in point.listeners or ()] or here.present
    names = dict(zip(others, reader.render([[each] for each in others]), strict=True))
    others = sorted(others, key=lambda each: (-point.topic.rfind(names[each]), names[each]))
    notes = [
        *_motives(reader, point),
        *past.recalled(reader, point.then, point.topic),
        affect.mood(reader, point.topic, near).text,
        *(dossier.brief(reader, each.id) for each in others[:_MOST_DOSSIERS]),
    ]
    recalled = recall.recall(reader, point.topic, point.second, near)
    return Occasion(
        point.second, codes_of(session, point.moment), recalled, spells_claims=True, notes=notes, earlier=point.earlier
    )


def goals(reader: Reader) -> list[str]:
    return _worded(reader, rules.world_says(reader.session, reader.tick, "goal", reader.name))


def _motives(reader: Reader, point: Viewpoint) -> list[str]:
    """Her goals and, now and then, a whim."""
    dice = random.Random(f"{point.holder}/{point.second}")
    motives = [f"Your goal: {text}" for text in goals(reader)]
    whims = rules.world_says(reader.session, point.tick, "whim", reader.name)
    if whims and point.second is not None and dice.random() < _WHIM_CHANCE:
        motives += (f"A whim: {text}" for text in _worded(reader, [dice.choice(whims)]))
    return motives


def _worded(reader: Reader, rows: list[rules.Values]) -> list[str]:
    texts = [naming.mention(text) if isinstance(text, Name) else wording.plain(text) for (text,) in rows]
    for id_ in (id_ for text in texts for id_ in wording.mentioned_ids(text)):
        reader.session.catalog.require(id_, "in a goal or a whim, the mention", ENTITY)
    return reader.render([wording.scan(text) for text in texts])
