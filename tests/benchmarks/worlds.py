"""Seeded worlds of any size."""

import itertools
import random
import time
from dataclasses import dataclass, field
from pathlib import Path

from omnia import World

AGENTS, PLACES, GROUPS, THINGS = 1000, 200, 20, 1000
A_COMMIT = 10_000
# The probe holds the same in every world, and the hoarder a hundredth of all holdings.
PROBE, HOARDER, PROBE_HOLDINGS = "a0", "a1", 100
ROOM_OF_TEN, NEXT_DOOR, WALKER = "hall", "porch", "walker"

WORDS = [
    "".join(parts) for parts in itertools.product("bdfgklmnprstv", "aeiou", "lmnrst", ("a", "en", "or", "is", "y"))
]
random.Random(0).shuffle(WORDS)
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def fact(*claim, **fields):
    return {"kind": "fact", "claim": list(claim), **fields}


def move(tick, who, where):
    return {"op": "commit", "tick": tick, "records": [fact(who, "located-in", where)]}


def holding(rng, id_, holder):
    """A claim of its own and a text of ten words, one time in four with a mention."""
    text = " ".join(rng.choices(WORDS, cum_weights=_ZIPF, k=10))
    subject = f"t{rng.randrange(THINGS)}"
    claim = [subject, rng.choice(("worth", "marked")), rng.randrange(10**6)]
    text = f"{{:{subject}}} {text}." if rng.random() < 0.25 else f"{text}."
    return {"kind": "holding", "id": id_, "holder": holder, "claim": claim, "text": text}


@dataclass
class Generated:
    path: Path
    holdings: int
    seconds: float = 0
    text_bytes: int = 0
    tick: int = 0
    probe: list = field(default_factory=list)


def ask(world, request):
    reply = world.call(request)
    assert reply["ok"], reply
    return reply


def _set_the_stage(world):
    def entities(prefix, kind, count):
        return [{"id": f"{prefix}{n}", "kind": kind, "label": f"{kind.title()} {prefix}{n}"} for n in range(count)]

    world.declare(
        entities=[
            *entities("a", "agent", AGENTS),
            *entities("p", "place", PLACES),
            *entities("g", "group", GROUPS),
            *entities("t", "thing", THINGS),
            *entities("guest", "agent", 10),
            {"id": WALKER, "kind": "agent"},
            *({"id": id_, "kind": "place"} for id_ in (ROOM_OF_TEN, NEXT_DOOR)),
        ],
        predicates=[
            {"id": "worth", "takes": "value", "cardinality": "one", "changes": True},
            {"id": "marked", "takes": "value"},
            {"id": "hair", "takes": "value", "cardinality": "one", "visibility": "public"},
        ],
        portals=[
            {"id": f"d{n}", "from": f"p{n}", "to": f"p{(n + 1) % PLACES}", "sound": 6, "sight": 4}
            for n in range(PLACES)
        ],
    )
    # The probe's room is kept out of the traffic, so that she sees the same in every world.
    rooms = {f"a{n}": "p0" if n % PLACES == 0 else f"p{n % PLACES}" for n in range(AGENTS)}
    rooms |= {f"guest{n}": ROOM_OF_TEN for n in range(10)} | {WALKER: NEXT_DOOR}
    records = [fact(agent, "located-in", room) for agent, room in rooms.items()]
    records += [fact(agent, "hair", "brown") for agent in rooms]
    records += [fact(f"a{n}", "member-of", f"g{n % GROUPS}") for n in range(AGENTS)]
    records += [fact(f"g{n}", "marked", n, allow=[f"g{n}"]) for n in range(GROUPS)]
    world.commit(tick=0, records=records)


def _give_the_probe_her_life(world, made):
    rng = random.Random(1)
    made.probe = [holding(rng, f"probe{n}", PROBE) for n in range(PROBE_HOLDINGS)]
    world.commit(tick=1, records=made.probe)
    for record in made.probe[:10]:
        world.transmit(tick=1, from_=PROBE, to="a200", source=record["id"])
    for record, state in zip(made.probe[-8:], itertools.cycle(("suppressed", "forgotten"))):
        world.transition(tick=1, record=record["id"], to=state)
    shown = [record["claim"] for record in made.probe[10:20]]
    world.commit(tick=1, event={"id": "show", "at": "p0", "actor": "a200", "label": "A show.", "shows": shown})


def generate(path, holdings):
    """For each 10,000 holdings: 100 tellings, 100 suppressions, 20 moves, and a write that is undone."""
    rng, made, started = random.Random(holdings), Generated(path, holdings), time.perf_counter()
    inventing = 0
    with World.create(path) as world:
        _set_the_stage(world)
        _give_the_probe_her_life(world, made)
        for tick, first in enumerate(range(0, holdings, A_COMMIT), 2):
            began = time.perf_counter()
            records = [
                holding(rng, f"h{n}", HOARDER if n % 100 == 0 else f"a{rng.randrange(2, AGENTS)}")
                for n in range(first, min(first + A_COMMIT, holdings))
            ]
            made.text_bytes += sum(len(record["text"]) for record in records)
            others = [record for record in records if record["holder"] != HOARDER]
            told, hidden = (rng.sample(others, len(records) // 100) for _ in range(2))
            steps = [
                {"op": "transmit", "tick": tick, "from": each["holder"], "to": hearer, "source": each["id"]}
                for each in told
                if (hearer := f"a{rng.randrange(2, AGENTS)}") != each["holder"]
            ]
            steps += [{"op": "transition", "tick": tick, "record": each["id"], "to": "suppressed"} for each in hidden]
            movers = [n for n in rng.sample(range(2, AGENTS), 25) if n % PLACES][:20]
            steps += [move(tick, f"a{n}", f"p{rng.randrange(2, PLACES)}") for n in movers]
            inventing += time.perf_counter() - began
            world.commit(tick=tick, records=records)
            version = world.batch(requests=steps).version
            ask(world, move(tick, "a2", "p5"))
            world.undo(version=version)
            made.tick = tick
    made.seconds = time.perf_counter() - started - inventing
    return made


def with_a_wanderer(path, moves):
    """`restless` has walked in and out of the watcher's room `moves` times, and `settled` ten times."""
    with World.create(path) as world:
        world.declare(
            entities=[
                *({"id": id_, "kind": "agent"} for id_ in ("watcher", "restless", "settled")),
                *({"id": id_, "kind": "place"} for id_ in ("room", "yard")),
            ]
        )
        ask(world, move(0, "watcher", "room"))
        for who, count, start in (("settled", 10, 1), ("restless", moves, 11)):
            steps = [move(start + n, who, ("room", "yard")[n % 2]) for n in range(count)]
            for first in range(0, count, 1000):
                world.batch(requests=steps[first : first + 1000])
        return world.last_tick()


def source(records):
    """Each hundred records are a tick: 2 events with a place, 28 Facts, 65 holdings, 5 tellings."""
    rng, agents, places = random.Random(records), 100, 20
    lines = [
        "@prefix : <https://example.org/large#> . @prefix o: <urn:omnia:> .",
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . : a o:World .",
        ":marked a o:Predicate ; o:takes o:Value ; rdfs:domain o:Agent .",
        *(f":p{n} a o:Place . :d{n} a o:Portal ; o:from :p{n} ; o:to :p{(n + 1) % places} ." for n in range(places)),
        *(f":d{n} o:sound 6 ; o:sight 4 ." for n in range(places)),
        *(f':a{n} a o:Agent ; rdfs:label "Agent {n}" ; o:located-in :p{n % places} .' for n in range(agents)),
        "[] a o:Expectation ; o:holder :a0 ; o:never ( :a1 :marked -1 ) .",
    ]

    def said():
        text = " ".join(rng.choices(WORDS, k=10))
        return f'o:text "{text}." ; o:claim ( :a{rng.randrange(agents)} :marked {rng.randrange(10**6)} )'

    for tick in range(1, records // 100 + 1):
        for n in range(2):
            lines.append(
                f':e{tick}-{n} a o:Event ; o:tick {tick} ; o:at :p{rng.randrange(places)} ; rdfs:label "A stir." .'
            )
        for n in range(28):
            lines.append(
                f":f{tick}-{n} a o:Fact ; o:event :e{tick}-{n % 2} ; {said()} ; o:allow :a{rng.randrange(agents)} ."
            )
        lines += [f":h{tick}-{n} a o:Holding ; o:tick {tick} ; o:holder :a{n} ; {said()} ." for n in range(65)]
        for n in range(5):
            lines.append(
                f":t{tick}-{n} a o:Telling ; o:tick {tick} ; o:from :a{n} ; o:to :a{n + 1} ; o:source :h{tick}-{n} ."
            )
    return "\n".join(lines)


def story(steps, rules=""):
    """Forty people in a ring of ten rooms. A third each of the steps are speeches, moves and tellings, three a tick."""
    rng, agents, places = random.Random(7), 40, 10
    where = [n % places for n in range(agents)]
    lines = [
        "@prefix : <https://example.org/story#> . @prefix o: <urn:omnia:> .",
        f'@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . : a o:World ; o:rules """{rules}""" .',
        ":owes a o:Predicate ; o:takes o:Value ; o:cardinality o:One ; o:changes true .",
        *(f':p{n} a o:Place ; rdfs:label "room {n}" .' for n in range(places)),
        *(
            f":d{n} a o:Portal ; o:from :p{n} ; o:to :p{(n + 1) % places} ; o:sound 4 ; o:sight 2 ."
            for n in range(places)
        ),
        *(f':a{n} a o:Agent ; rdfs:label "Agent {n}" ; o:located-in :p{where[n]} .' for n in range(agents)),
    ]
    for tick in range(1, steps // 3 + 1):
        speaker, mover, hearer = rng.sample(range(agents), 3)
        words, claim = " ".join(rng.choices(WORDS, k=8)), f"( :a{rng.randrange(agents)} :owes {rng.randrange(100)} )"
        left, where[mover] = where[mover], (where[mover] + rng.choice((-1, 1))) % places
        lines += [
            f":e{tick} a o:Event ; o:tick {tick} ; o:at :p{where[speaker]} ; o:actor :a{speaker} ;",
            f'    rdfs:label "{{:a{speaker}}} speaks." ; o:speech "{words}." ; o:says {claim} .',
            f":m{tick} a o:Event ; o:tick {tick} ; o:after :e{tick} ; o:at :p{left} ; o:actor :a{mover} ;",
            f'    rdfs:label "{{:a{mover}}} leaves." ; o:sets ( :a{mover} o:located-in :p{where[mover]} ) .',
            f":t{tick} a o:Telling ; o:tick {tick} ; o:after :m{tick} ; o:from :a{speaker} ; o:to :a{hearer} ;",
            f'    o:intent o:Deceptive ; o:claim {claim} ; o:text "{words}." .',
        ]
    return "\n".join(lines)


def crowd(people):
    """All in one room, where one of them speaks."""
    return "\n".join(
        [
            "@prefix : <https://example.org/crowd#> . @prefix o: <urn:omnia:> . : a o:World . :hall a o:Place .",
            *(f":a{n} a o:Agent ; o:located-in :hall ." for n in range(people)),
            ':hush a o:Event ; o:tick 1 ; o:at :hall ; o:actor :a0 ; o:speech "Hush." .',
        ]
    )
