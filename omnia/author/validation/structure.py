"""Findings about classes, places, containers, witnesses and secrets."""

import json
from collections.abc import Callable, Iterator

from omnia.author.validation import findable
from omnia.author.validation.inspection import Flaw, Inspection
from omnia.graph.vocabulary import O, spelt
from omnia.knowledge.core.wording import plain
from omnia.values import PREFIXES, Truth, Value, to_json

_INTEGERS = {
    **dict.fromkeys(("integer", "int", "long", "short"), float("-inf")),
    "nonNegativeInteger": 0,
    "positiveInteger": 1,
}
_DATATYPES: dict[str, Callable[[Value], bool]] = {
    "string": lambda value: isinstance(value, str),
    "boolean": lambda value: isinstance(value, Truth),
    **dict.fromkeys(("decimal", "double", "float"), lambda value: isinstance(value, int | float)),
}


def flaws(world: Inspection) -> Iterator[Flaw]:
    yield from _classes(world)
    yield from _container_cycles(world)
    for holding, event, agent in world.rows("unperceived_witness"):
        (place,) = world.session.store.objects(event, O.at)
        yield Flaw(
            "unperceived-witness",
            world.where(holding),
            f"{spelt(holding)} is witnessed at {spelt(event)}, but {spelt(agent)} neither saw nor heard it clearly.",
            f"Put {spelt(agent)} in :{plain(place)} by then, or use o:event with another o:via.",
        )
    for event, place in world.rows("unperceived_event"):
        problem = f"nobody sees or hears {spelt(event)} clearly."
        yield Flaw(
            "unperceived-event",
            world.where(event),
            problem,
            f"Put someone in {spelt(place)} by then, give it an o:actor, or drop its o:at.",
        )
    for (place,) in world.rows("unreached_place"):
        problem = f"no portal reaches {spelt(place)}."
        yield Flaw(
            "unreached-place",
            world.where(place),
            problem,
            "Add an o:Portal to it, or make it an o:Poi of another place.",
        )
    unlearnt = {fact for (fact,) in world.rows("unlearnable_secret")}
    for fact in unlearnt - findable.among(world, unlearnt):
        problem = f"nobody ever learns {world.called(fact)} in this story."
        yield Flaw(
            "unlearnable-secret",
            world.where(fact),
            problem,
            'Give it an o:allow, a holder or an event that shows it; or if that is meant, o:classification "narrator".',
        )


def _classes(world: Inspection) -> Iterator[Flaw]:
    for relation, role, term in (("outside_domain", "subject", "domain"), ("outside_range", "object", "range")):
        for record, entity, predicate, class_ in world.rows(relation):
            yield Flaw(
                f"outside-{term}",
                world.where(record),
                f"{spelt(entity)} is no {spelt(class_)}, which rdfs:{term} asks of the {role} of {spelt(predicate)}.",
                f"Name another, swap subject and object, or declare: {spelt(entity)} a {spelt(class_)} .",
            )
    for record, value, predicate, datatype in world.rows("typed_value"):
        if not _is_of(value, datatype.text.removeprefix(PREFIXES["xsd"])):
            problem = f"{json.dumps(to_json(value))} is no {spelt(datatype)}, the rdfs:range of {spelt(predicate)}."
            yield Flaw(
                "outside-range", world.where(record), problem, "Write a value of that type; only a string has quotes."
            )


def _is_of(value: Value, datatype: str) -> bool:
    """A datatype that we do not know lets everything through."""
    if datatype in _INTEGERS:
        return isinstance(value, int) and value >= _INTEGERS[datatype]
    return datatype not in _DATATYPES or _DATATYPES[datatype](value)


def _container_cycles(world: Inspection) -> Iterator[Flaw]:
    reported = set()
    for (tick,) in sorted(world.rows("nesting_tick")):
        links = {thing: (holder, fact) for fact, thing, holder in world.rows("container_cycle", tick)}
        while links:
            cycle, facts = [min(links)], []
            while cycle[-1] in links:
                holder, fact = links.pop(cycle[-1])
                cycle.append(holder)
                facts.append(fact)
            if frozenset(facts) not in reported:
                reported.add(frozenset(facts))
                problem = f"at tick {tick}, {' is in '.join(map(spelt, cycle))}, so they are nowhere."
                yield Flaw("container-cycle", max(map(world.where, facts)), problem, "Put one of them in a place.")
