"""The world as each condition opens. It is made once, so a slip in any condition is found before a model is called."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from omnia.errors import OmniaError, did_you_mean
from omnia.formats.export import requests
from omnia.knowledge import claims
from omnia.knowledge.requests.base import validated
from omnia.knowledge.requests.writes import Fact
from omnia.lab import scores, spread, world_bytes
from omnia.lab.experiment import Condition, Experiment, Tracked
from omnia.llm import Models
from omnia.story import Game, saves
from omnia.world import World, session_of

_WRITES = ("declare", "commit", "transmit", "transition")
_MOST_UNASKED = 8
# These change no run.
_INCIDENTAL = ("provenance", "timeout", "retries", "key_env")


@dataclass(frozen=True)
class Start:
    condition: Condition
    image: bytes = field(repr=False)
    # Runs may stand together only if this is the same.
    digest: str


def starts_of(experiment: Experiment) -> tuple[list[Start], dict[str, Tracked]]:
    """Each condition's start, and the claims to follow in all of them."""
    starts, uneven = [], dict[str, Tracked]()
    for condition in experiment.conditions:
        with experiment.blaming(condition):
            starts.append(_start(condition))
        with world_bytes.opened(starts[-1].image, condition.name) as world:
            uneven |= _unevenly_held(world) if experiment.track is None else {}
    track = dict(list(uneven.items())[:_MOST_UNASKED]) if experiment.track is None else experiment.track
    for start in starts:
        with world_bytes.opened(start.image, start.condition.name) as world:
            for name, tracked in list(track.items()):
                try:
                    with experiment.blaming(f"track.{name}"):
                        world.who_holds(claim=tracked.claim.to_json())
                except OmniaError:
                    # Conditions may have different scenarios.
                    if experiment.track is not None:
                        raise
                    del track[name]
    return starts, track


def _start(condition: Condition) -> Start:
    with Game.start(condition.scenario) as game:
        world, tick = game.world, game.tick
        for n, request in enumerate(condition.writes):
            if request.get("op") not in _WRITES:
                raise OmniaError("invalid", f"writes[{n}] needs an op, one of {', '.join(_WRITES)}.")
        # A Fact may need what is declared, and a telling may need a Fact.
        _write(world, tick, condition, ("declare",))
        written = _facts(world) if condition.facts else {}
        for n, fact in enumerate(condition.facts):
            try:
                _vary(world, tick, fact, written)
            except OmniaError as error:
                raise OmniaError(error.code, f"facts[{n}]: {error.problem}") from None
        _write(world, tick, condition, _WRITES[1:])
        with session_of(world).reading():
            cues = [cue.model_dump(mode="json") for cue in saves.cues_of(session_of(world))]
            story = [requests.requests(session_of(world)), cues]
        models = Models(config=condition.models).settings()
        return Start(condition, world_bytes.image_of(world), digest_of([story, models, condition.settings]))


def _write(world: World, tick: int, condition: Condition, ops: Collection[str]) -> None:
    for n, request in enumerate(condition.writes):
        if request["op"] in ops:
            reply = world.call(request if request["op"] == "declare" else {"tick": tick, **request})
            if not reply["ok"]:
                raise OmniaError(reply["error"]["code"], f"writes[{n}]: {reply['error']['message']}")


def _facts(world: World) -> dict[str, tuple[int, dict[str, Any]]]:
    with session_of(world).reading():
        commits = [each for each in requests.requests(session_of(world)) if each["op"] == "commit"]
    found = ((commit["tick"], record) for commit in commits for record in commit.get("records", ()))
    return {record["id"]: (tick, record) for tick, record in found if record["kind"] == "fact" and "id" in record}


def _vary(world: World, tick: int, fact: dict[str, Any], written: dict[str, tuple[int, dict[str, Any]]]) -> None:
    """A record never changes, so the scenario's Fact is retracted, and another is written at its tick."""
    id_ = fact.get("id")
    if isinstance(id_, str) and id_ in written:
        tick, former = written[id_]
        if "claim" in fact and "text" in former and "text" not in fact:
            remedy = "Give a text for the new claim too, or text: null."
            raise OmniaError("invalid", f"{id_} has a text, which would still tell the old claim. {remedy}")
        world.transition(record=id_, tick=tick, to="retracted", backdated=True)
        fact = former | fact | {"id": f"{id_}.varied"}
    elif isinstance(id_, str) and not fact.keys() & {"claim", "text"}:
        remedy = did_you_mean(id_, written, "To add one, give it a claim or a text.")
        raise OmniaError("not-found", f"there is no Fact {id_} when play opens. {remedy}")
    world.commit(tick=tick, records=[validated(Fact, fact).model_dump()], backdated=True)


def _unevenly_held(world: World) -> dict[str, Tracked]:
    """The lasting truths that some of the cast hold and some lack."""
    session, truths = session_of(world), [claims.spell(each.claim) for each in world.canon().items if each.claim]
    with session.reading():
        lasting = [each for each in truths if not scores.changes(session, each)]
    cast = spread.cast_of(world)
    held = spread.holders(world, cast, lasting, world.version)
    return {
        spread.in_words(claim.to_json()): Tracked(claim=claim)
        for claim, holders in zip(lasting, held, strict=True)
        if 0 < len(holders) < len(cast)
    }


def digest_of(data: Any) -> str:
    return hashlib.sha256(json.dumps(_essence(data), sort_keys=True).encode()).hexdigest()[:16]


def _essence(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _essence(value) for key, value in data.items() if key not in _INCIDENTAL}
    return [_essence(each) for each in data] if isinstance(data, list) else data
