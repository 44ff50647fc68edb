"""A scenario's places, portals and entities, and what each agent calls the others."""

import re
from collections import Counter

from omnia.formats.importing.attributes import Attributes, portal_state
from omnia.formats.importing.cast import Cast, stranger
from omnia.formats.importing.names import Named
from omnia.formats.importing.scenario_models import Connection, Entity, Location
from omnia.formats.importing.turtle_writer import Pair, quoted, refs


def write_places(cast: Cast, attributes: Attributes, strangers: Counter[str]) -> None:
    cast.sheet.heading("Places")
    for n, location in enumerate(cast.scenario.locations):
        place, id_ = f"locations[{n}]", cast.places[location.id]
        parent = location.parent_id and refs(cast.place(location.parent_id, f"{place}.parentId"))
        short = attributes.of(cast, id_, location.attributes, f"{place}.attributes")
        cast.sheet.add(id_, "Place", [*_place_names(cast, location, strangers, place), ("o:parent", parent), *short])
        attributes.write_facts()
    _write_portals(cast, attributes)


def _place_names(cast: Cast, location: Location, strangers: Counter[str], place: str) -> list[Pair]:
    named = cast.names.by_id[cast.places[location.id]]
    label, looks = named.name or re.sub("[-_]+", " ", location.id), named.stranger
    if not named.name and cast.names.tells_a_name(location.id):
        looks = stranger(strangers, "Place")
        cast.sheet.change(cast.file, f"{place}.id", f'it may tell a private name, so agents read "{looks}"')
    _note_public_name(cast, named, place)
    return [("rdfs:label", quoted(label)), ("o:stranger", looks and quoted(looks))]


def _note_public_name(cast: Cast, named: Named, place: str) -> None:
    if not named.stranger and cast.names.tells_a_name(named.name):
        cast.sheet.change(cast.file, place, "its name is public and stays so, though it may tell a private one")


def _write_portals(cast: Cast, attributes: Attributes) -> None:
    written: set[tuple[object, ...]] = set()
    for n, location in enumerate(cast.scenario.locations):
        for m, connection in enumerate(location.connections):
            place = f"locations[{n}].connections[{m}]"
            ends = cast.places[location.id], cast.place(connection.target_id, f"{place}.targetId")
            # A door is often listed from both of its sides.
            same = (
                frozenset(ends) if connection.bidirectional else ends,
                *(connection.portal_name, connection.portal_state_descriptor),
                *(connection.sound_prop, connection.vision_prop),
            )
            if ends[0] == ends[1]:
                cast.sheet.leave_out(cast.file, place, "it leads to its own location")
            elif same not in written:
                written.add(same)
                _write_portal(cast, attributes, connection, ends, place)


def _write_portal(cast: Cast, attributes: Attributes, connection: Connection, ends: tuple[str, str], at: str) -> None:
    id_ = cast.sheet.new_id("-to-".join(ends), "portal")
    # A label has no mentions, so everyone reads a private name in it as a stranger would.
    name = cast.names.veiled([connection.portal_name or "a way through"])
    label = "".join(part if isinstance(part, str) else cast.names.by_id[part.id].stranger for part in name)
    if len(name) > 1:
        cast.sheet.change(cast.file, f"{at}.portalName", f'a private name is spelt out, so it is now "{label}"')
    pairs = [
        ("rdfs:label", quoted(label)),
        ("o:from", refs(ends[0])),
        ("o:to", refs(ends[1])),
        ("o:sound", f"{connection.sound_prop:g}"),
        ("o:sight", f"{connection.vision_prop:g}"),
        ("o:one-way", "" if connection.bidirectional else "true"),
        *attributes.of(cast, id_, portal_state(connection.portal_state_descriptor), f"{at}.portalStateDescriptor"),
    ]
    cast.sheet.add(id_, "Portal", pairs)
    attributes.write_facts()


def write_entity(cast: Cast, attributes: Attributes, entity: Entity, place: str) -> None:
    sheet, named = cast.sheet, cast.names.by_id[cast.entities[entity.id]]
    sheet.heading(named.name or entity.id)
    _note_public_name(cast, named, place)
    pairs = [
        ("rdfs:label", named.name and quoted(named.name)),
        ("o:stranger", named.stranger and quoted(named.stranger)),
        ("o:located-in", entity.location_id and refs(cast.place(entity.location_id, f"{place}.locationId"))),
        *attributes.of(cast, named.id, entity.attributes, f"{place}.attributes"),
    ]
    sheet.add(named.id, "Agent" if entity.is_agent else "Thing", pairs)
    attributes.write_facts()
    if entity.is_agent:
        for other, alias in named.aliases.items():
            pairs = [("o:holder", refs(named.id)), ("o:claim", f"( {refs(other)} o:is-called {quoted(alias)} )")]
            sheet.add(sheet.new_id(f"{named.id}-calls-{other}", "alias"), "Holding", pairs)
    else:
        for field, given in (("aliases", named.aliases), ("initialMemories", entity.initial_memories)):
            if given:
                sheet.leave_out(cast.file, f"{place}.{field}", f":{named.id} is no agent, and so holds nothing")
