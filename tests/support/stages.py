"""A small house to play in, and models that do as a test says."""

import json

from omnia import Game, World
from omnia.datalog.engine import Limits
from omnia.formats import open_world
from omnia.graph import files
from omnia.graph.vocabulary import DEFAULT_NAMESPACE
from omnia.knowledge.core.session import Session
from omnia.llm import Scripted
from omnia.llm.mock import Mock
from omnia.story import saves
from omnia.world import session_of

PLANTED = "xyzzyquux"


def fact(*claim, **fields):
    return {"kind": "fact", "claim": list(claim), **fields}


def denial(*claim, **fields):
    return {"kind": "fact", "claim": ["not", list(claim)], **fields}


def _entities(kind, **labels):
    return [{"id": id_, "kind": kind, "label": label} for id_, label in labels.items()]


def _portal(id_, start, end, sound=8, sight=4, **fields):
    return {"id": id_, "label": f"the {id_}", "from": start, "to": end, "sound": sound, "sight": sight, **fields}


_STATE = {"takes": "nothing", "changes": True, "visibility": "public"}
HOUSE = {
    "entities": [
        *_entities("agent", ann="Ann", bob="Bob", cy="Cy"),
        {"id": "dee", "kind": "agent", "label": "Deirdre", "stranger": "a masked woman"},
        *_entities("place", hall="the hall", study="the study", cellar="the cellar", attic="the attic"),
        *_entities("place", garden="the garden", vault="the vault"),
        *_entities("thing", box="a box", coin="a coin", lamp="a lamp", gem="a gem", pin="a pin", bag="a bag"),
        {"id": "nook", "kind": "place", "label": "the nook", "level": "poi", "parent": "hall"},
        {"id": "note", "kind": "thing", "label": "a note", "document": True},
        {"id": "monk", "kind": "guise", "label": "a hooded monk"},
    ],
    "portals": [
        _portal("door", "hall", "study"),
        _portal("hatch", "hall", "cellar", sound=2),
        _portal("stairs", "hall", "attic", sound=3, sight=0, walkable=True),
        _portal("window", "hall", "garden", sound=0, sight=2, walkable=False),
        _portal("panel", "hall", "vault", sound=0),
    ],
    "predicates": [
        {"id": "is-locked", **_STATE, "visibility": "private", "blocks": ["passage"]},
        {"id": "is-stunned", **_STATE, "blocks": ["action"]},
        {"id": "is-blind", **_STATE, "blocks": ["sight"]},
        {"id": "is-lit", **_STATE},
        {"id": "is-spy", "takes": "nothing", "label": "is a spy"},
        {"id": "bears", **_STATE, "takes": "value", "cardinality": "one"},
        {"id": "faces", **_STATE, "takes": "entity"},
        {"id": "password", "takes": "value", "cardinality": "one", "reads": "{s} has the password {o}."},
        {"id": "owes", "takes": "value"},
    ],
    "timescale": "hour",
    "starts": "1900-06-01 20:00",
}
OPENING = [
    *(fact(each, "located-in", "hall") for each in ("ann", "bob", "box", "lamp", "note")),
    *(fact("cy", "located-in", "study"), fact("dee", "located-in", "attic")),
    *(fact("coin", "located-in", "box"), fact("gem", "located-in", "study"), fact("bag", "located-in", "bob")),
    fact("pin", "located-in", "hall", visibility="private"),
    *(denial("door", "is-open"), denial("box", "is-open"), fact("hatch", "is-locked")),
    denial("panel", "is-open", visibility="private"),
    fact("vault", "password", PLANTED, id="planted"),
]


def in_memory():
    return World(Session(open_world.new_store(files.in_memory(), "a test's world", DEFAULT_NAMESPACE), "sql", Limits()))


def house(*records, path=None, **declared):
    """In memory, unless a path is given."""
    world = World.create(path) if path else in_memory()
    world.declare(**HOUSE)
    world.commit(tick=0, records=OPENING)
    if declared:
        world.declare(**declared)
    if records:
        world.commit(tick=0, records=list(records))
    return world


def delta(subject, relation, value=None, denied=False):
    return {"subject": subject, "relation": relation, "object": value, "denied": denied}


def claims(*found):
    """An extractor's reply, from (sentence, subject, relation, object, denied)."""
    return {"claims": [{"sentence": n, **delta(*claim)} for n, *claim in found]}


def dated(tick, *claim):
    return ["at", tick, list(claim)]


def scripted(**replies):
    return Scripted(replies, otherwise=Mock())


def attempt(world, prose, *sets, actor="ann", **verdict):
    """Play a turn on which the Architect rules so. It gives the turn, and what the actor has of it."""
    game = Game(world, provider=scripted(architect=[{"success": True, "sets": list(sets), **verdict}]))
    return game.play(f"*{prose}*", actor=actor), " ".join(game.news(actor))


def to_come(world, cues):
    session = session_of(world)
    with session.writing():
        saves.keep_cues(session, cues)


def canon(world, subject, predicate):
    return [row["O"] for row in world.query(goal=f"canon(:{subject}, :{predicate}, O)").rows]


def prompts(game, **match):
    return [call.prompt for call in game.calls() if all(getattr(call, name) == value for name, value in match.items())]


def story_of(game):
    return json.dumps([turn.model_dump(exclude={"version"}) for turn in game.transcript()])
