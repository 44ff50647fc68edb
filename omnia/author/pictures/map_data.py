"""What a map shows: the spaces, their portals, who is where, and how far an event carried."""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

from omnia.author.inquiries.perceivers import perceivers
from omnia.author.narration import tick_of
from omnia.author.requests import Map, Perceivers
from omnia.errors import OmniaError
from omnia.graph import schema
from omnia.graph.vocabulary import LABEL, TYPE, O
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.replies import Perceiver
from omnia.values import Name, to_json

MOST_SPACES = 400


class Person(NamedTuple):
    label: str
    senses: Perceiver | None


@dataclass
class Space:
    label: str
    parent: str | None
    pois: list[str] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    # In percent, for each sense that the event reached it by.
    strengths: dict[str, int] = field(default_factory=dict)


class Door(NamedTuple):
    label: str
    start: str
    end: str
    sound: float
    sight: float
    is_one_way: bool
    is_closed: bool


class Survey(NamedTuple):
    tick: int
    spaces: dict[str, Space]
    doors: list[Door]
    origin: str | None
    caption: str | None
    is_spoken: bool


def world_label(session: Session) -> str:
    return min(map(str, session.store.objects(Name(session.store.namespace), LABEL)), default="The world")


def survey(session: Session, request: Map) -> Survey:
    event = None if request.event is None else session.catalog.require(request.event, "the event", ("event",)).name
    tick = tick_of(session, request) if event is None else _go_back(session, event, request.tick)
    code, catalog = session.terms.code, session.catalog
    portals = catalog.entries(session.store.subjects(TYPE, O.Portal))
    given = {"nearby": [(code(name),) for name in portals], "happening": [(code(event),)] if event else []}
    rows = session.solve(tick, "space", "position", "closed", "origin", **given)
    name = cast(dict[int, Name], session.terms.values({each for some in rows for row in some for each in row}))
    space_of, position = ({name[a]: name[b] for a, b in pairs} for pairs in rows[:2])
    closed, origin = {portal for (portal,) in rows[2]}, next((name[space] for _, space in rows[3]), None)

    places = catalog.entries(space_of)
    spaces: dict[str, Space] = {}
    for place in sorted(places, key=lambda place: (place != space_of[place], place.id)):
        entry, parent = places[place], cast(Name | None, places[place].values.get(O.parent))
        if place == space_of[place]:
            spaces[place.id] = Space(entry.label, None if parent is None else places[parent].label)
        else:
            spaces[space_of[place].id].pois.append(entry.label)
    doors = [
        Door(
            entry.label,
            space_of[cast(Name, entry.values[O.from_])].id,
            space_of[cast(Name, entry.values[O.to])].id,
            cast(float, entry.values[O.sound]),
            cast(float, entry.values[O.sight]),
            bool(to_json(entry.values[O.one_way])),
            code(portal) in closed,
        )
        for portal, entry in sorted(portals.items())
    ]

    senses, caption = {}, None
    if event is not None and origin is not None:
        senses = {each.agent: each for each in perceivers(session, Perceivers(event=event.id)).perceivers}
        position.update((cast(Name, actor), origin) for actor in session.store.objects(event, O.actor))
        _carry(session, event, origin, closed, spaces)
        reading = Reader(session, None, tick).read([code(event)])[0].get(code(event))
        caption = event.id if reading is None else f"{event.id}: {reading.text}"
        caption += " (covert)" * bool(session.store.objects(event, O.covert))
    for agent, place in sorted(position.items()):
        spaces[space_of[place].id].people.append(Person(catalog.entry(agent).label, senses.get(agent.id)))

    # A region that only holds other spaces is named on them, and gets no box of its own.
    outer = {cast(Name, entry.values.get(O.parent, O.world)).id for p, entry in places.items() if p == space_of[p]}
    outer -= {end for door in doors for end in (door.start, door.end)}
    spaces = {id_: s for id_, s in spaces.items() if id_ not in outer or s.people or s.pois or s.strengths}
    if len(spaces) > MOST_SPACES and origin is not None:
        spaces = {id_: space for id_, space in spaces.items() if space.strengths}
    if len(spaces) > MOST_SPACES:
        remedy = "Name an event that carries less far, to draw only where it reached."
        raise OmniaError("too-large", f"a map holds {MOST_SPACES} spaces, and this has {len(spaces):,}. {remedy}")
    doors = [door for door in doors if door.start in spaces and door.end in spaces]
    is_spoken = event is not None and (code(event),) in session.solve(tick, "spoken")[0]
    return Survey(tick, spaces, doors, None if origin is None else origin.id, caption, is_spoken)


def _go_back(session: Session, event: Name, asked: int | None) -> int:
    """Read the version that wrote an event, since a door may have been shut later in its tick. Gives that tick."""
    store, code = session.store, session.terms.code
    fields = store.describe([code(event)], O.tick, O.at)[code(event)]
    if O.at not in fields:
        raise OmniaError("invalid", f"the event {event.id} has no place, so it carried nowhere. Name one with `at`.")
    if asked not in (None, fields[O.tick]):
        problem = f"the event {event.id} is drawn at its own tick, {fields[O.tick]}. Leave the tick out."
        raise OmniaError("invalid", problem)
    sql = f"SELECT version FROM triple t WHERE s = :s AND p = :p AND {schema.VISIBLE.format(row='t')}"
    (version,) = store.connection.execute(
        sql, {"s": code(event), "p": code(O.at), "as_of": store.version.id}
    ).fetchone()
    if version != store.version.id:
        store.visit(store.versions.get(version), at_head=False)
        session.catalog.refresh()
    return cast(int, fields[O.tick])


def _carry(session: Session, event: Name, origin: Name, closed: set[int], spaces: dict[str, Space]) -> None:
    from omnia.space.portals import Passage, PortalMap

    code, value = session.terms.code, session.terms.value
    # A covert event carries to no other space, whoever is named as noticing it.
    (rows,) = [[]] if session.store.objects(event, O.covert) else session.solve(0, "passage")
    portals = PortalMap(
        Passage(portal, here, there, cast(float, value(sound)) / 10, cast(float, value(sight)) / 10)
        for portal, here, there, sound, sight in rows
    )
    (volume,) = session.store.objects(event, O.volume)
    gain = 2 if volume == O.Shout else 1
    sound = {} if volume == O.Whisper else portals.strengths(code(origin), "sound", gain, closed)
    for sense, reached in (("sound", sound), ("sight", portals.strengths(code(origin), "sight", 1, closed))):
        for space, strength in {**reached, code(origin): 100}.items():
            spaces[cast(Name, value(space)).id].strengths[sense] = strength
