"""Carry over what a save keeps beside its story: its settings, the steps still to come and the turns."""

from typing import Any

from omnia.graph import log
from omnia.graph.store import Store
from omnia.knowledge.core.session import Session
from omnia.patch.counterparts import Counterparts
from omnia.story import call_log, saves
from omnia.story.turn.script import Cue

_IDS_OF_A_MOVE = ("holder", "thing", "through", "to", "whom", "about", "claim", "verb")


def turns(store: Store) -> list[dict[str, Any]]:
    return list(call_log.turn_entries(store, undone=False))


def players(setup: dict[str, Any]) -> list[str]:
    return sorted({*setup.get("players", ()), setup.get("player") or ""} - {""})


def carry(
    session: Session,
    names: Counterparts,
    entries: list[dict[str, Any]],
    setup: dict[str, Any],
    cues: list[Cue],
    carried: dict[int, int],
    before: int,
) -> None:
    """Each entry names the new branch, so that it goes if the upgrade is undone. Needs a write."""
    store = session.store
    branch = store.version.branch
    saves.keep_cues(session, cues, version=branch)
    if setup:
        humans: dict[str, Any] = {name: names.request(setup[name]) for name in ("player", "players") if name in setup}
        log.append(store, "setup", {**setup, **humans, "version": branch})
    for entry in entries:
        turn = entry["turn"]
        turn |= {name: names.request(turn[name]) for name in ("actor", "scenes", "ending") if name in turn}
        turn["beats"] = [{**beat, "record": names.id(beat["record"])} for beat in turn["beats"]]
        if move := turn.get("move"):
            move |= {name: names.request(move[name]) for name in _IDS_OF_A_MOVE if name in move}
        log.append(store, "turn", {**entry, "turn": {**turn, "version": carried[turn["version"]]}})
    renamed = {old.id: new.id for old, new in names.renamed.items()}
    log.append(store, "upgrade", {"version": branch, "from": before, "carried": [*carried.items()], "renamed": renamed})
