"""A scenario's places and entities: their ids in the world, their names, and the references between them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import partial

from omnia.errors import brief, did_you_mean
from omnia.formats.importing.base_models import refusal
from omnia.formats.importing.detect import Input
from omnia.formats.importing.names import Named, Names
from omnia.formats.importing.scenario_models import Attribute, Entity, Location, Scenario
from omnia.formats.importing.turtle_writer import Sheet
from omnia.knowledge.core.wording import Passage
from omnia.values import Name

_POSSESSIVE = re.compile(r"my|your|his|its|our|their|.*['’]s", re.IGNORECASE)


class Cast:
    def __init__(self, source: Input[Scenario], sheet: Sheet, names: Names) -> None:
        self.file, self.scenario = source.file, source.content
        self.sheet, self.names = sheet, names
        self.places: dict[str, str] = {}
        self.entities: dict[str, str] = {}
        for place, each in self._members():
            ids = self.entities if isinstance(each, Entity) else self.places
            if each.id in ids:
                raise refusal(self.file, f"{place}.id", f"is {brief(each.id)} again. Give each its own id.")
            ids[each.id] = sheet.new_id(each.id, "entity" if isinstance(each, Entity) else "place")
            if ids[each.id] != each.id:
                sheet.change(self.file, f"{place}.id", f"taken, or not a Turtle name, so it is :{ids[each.id]}")
        self._agents = {self.entities[each.id] for each in self.scenario.entities if each.is_agent}
        self._refuse_cycles()
        spaced = "".join(f"{re.escape(id_)}|" for id_ in (*self.entities, *self.places) if " " in id_)
        self._mention = re.compile(
            rf"entity@(?:(?P<id>{spaced}[^\[\]@\s]+)\[(?P<label>[^\]]{{0,1000}})\]|(?P<bare>[\w-]+))"
        )

    def _members(self) -> Iterator[tuple[str, Entity | Location]]:
        yield from ((f"entities[{n}]", each) for n, each in enumerate(self.scenario.entities))
        yield from ((f"locations[{n}]", each) for n, each in enumerate(self.scenario.locations))

    def members(self) -> Iterator[tuple[str, str, Entity | Location]]:
        """Each with its place in the file and its id in the world."""
        for place, each in self._members():
            yield place, (self.entities if isinstance(each, Entity) else self.places)[each.id], each

    def _refuse_cycles(self) -> None:
        parents = {each.id: each.parent_id for each in self.scenario.locations}
        for n, each in enumerate(self.scenario.locations):
            path, at = set(), each.id
            while at in parents:
                if at in path:
                    raise refusal(self.file, f"locations[{n}].parentId", f"puts {brief(at)} inside itself. Mend it.")
                path.add(at)
                at = parents[at]
            for id_ in path:
                del parents[id_]

    def name_everyone(self, strangers: Counter[str]) -> None:
        for place, id_, each in self.members():
            given = [(n, it) for n, it in enumerate(each.attributes) if it.is_name and it.value]
            if len(given) > 1:
                raise refusal(self.file, f"{place}.attributes[{given[1][0]}]", "is a second name. Keep one.")
            named = Named(id_, "", id_ in self._agents)
            is_hidden = isinstance(each, Entity)
            for n, name in given:
                named.name, named.known_to = name.value, self.allowed(name, f"{place}.attributes[{n}]")
                is_hidden = name.visibility == "private"
            if is_hidden:
                kind = "Place" if isinstance(each, Location) else "Stranger" if each.is_agent else "Object"
                named.stranger = stranger(strangers, kind)
            if isinstance(each, Entity):
                at = f"{place}.aliases"
                named.aliases = {self.either(key, at): alias for key, alias in each.aliases.items() if alias}
            self.names.add(named)

    def _find(self, id_: str, among: Mapping[str, str], sort: str, place: str) -> str:
        if id_ not in among:
            remedy = did_you_mean(id_, among, "Add it, or mend the id.")
            raise refusal(self.file, place, f"names {brief(id_)}, which is no {sort} of this scenario. {remedy}")
        return among[id_]

    def place(self, id_: str, place: str) -> str:
        return self._find(id_, self.places, "location", place)

    def entity(self, id_: str, place: str) -> str:
        return self._find(id_, self.entities, "entity", place)

    def either(self, id_: str, place: str) -> str:
        return self.places[id_] if id_ in self.places and id_ not in self.entities else self.entity(id_, place)

    def allowed(self, attribute: Attribute, place: str) -> list[str]:
        if attribute.visibility == "public":
            return []
        place += ".allowedEntities"
        ids = dict.fromkeys(self.entity(each, place) for each in attribute.allowed_entities if each)
        for id_ in ids:
            if id_ not in self._agents:
                self.sheet.leave_out(self.file, place, f":{id_} is no agent, and so holds nothing")
        return [id_ for id_ in ids if id_ in self._agents]

    def passage(self, text: str, place: str, reader: str = "", near: Collection[str] = ()) -> Passage:
        """A mention's own label is its writer's word for the entity, so each reader gets hers in its place."""
        passage: Passage = []
        done = 0
        for match in self._mention.finditer(text):
            id_, label = match["id"] or match["bare"], match["label"] or ""
            # With no label and no such id, it may be an address.
            if match["id"] or id_ in self.entities or id_ in self.places:
                ending = "'s" if _POSSESSIVE.fullmatch(label) else ""
                passage += [text[done : match.start()], Name(self.either(id_, place)), ending]
                done = match.end()
        passage.append(text[done:])
        return self.names.veiled_and_noted(passage, partial(self.sheet.change, self.file, place), reader, near)


def stranger(strangers: Counter[str], kind: str) -> str:
    strangers[kind] += 1
    return f"{kind} {strangers[kind]}"
