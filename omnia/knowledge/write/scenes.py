"""Declare scenes and endings, and try the story: reach an ending, or play the scenes that are due."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from omnia.datalog.syntax import Body
from omnia.errors import OmniaError, inside
from omnia.graph.vocabulary import LABEL, TYPE, O, word
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.declarations import Declare, Ending, Scene
from omnia.knowledge.requests.writes import Commit, Transition, Transmit, of_scene
from omnia.knowledge.scenes import goals, plot, waiting
from omnia.knowledge.scenes.topics import Topic
from omnia.knowledge.write.draft import Draft
from omnia.values import Name

Perform = Callable[[Commit | Transmit | Transition], list[str]]


@dataclass
class Outcome:
    """Of all the times that one write tried the story."""

    scenes: list[str] = field(default_factory=list)
    # The ids that each request of those scenes wrote.
    written: list[list[str]] = field(default_factory=list)
    ending: str | None = None
    # Why each was last refused, by its sort and its id.
    refusals: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, later: "Outcome") -> None:
        self.scenes += later.scenes
        self.ending = self.ending or later.ending
        done = {("ending", later.ending), *(("scene", id_) for id_ in later.scenes)}
        self.refusals = {key: why for key, why in (self.refusals | later.refusals).items() if key not in done}

    @property
    def notes(self) -> list[str]:
        done = {"scene": "played", "ending": "tried"}
        return [f"the {sort} {id_} was not {done[sort]}: {why}" for (sort, id_), why in self.refusals.items()]


def declare(session: Session, draft: Draft, request: Declare) -> None:
    """Add to the draft those that are new."""
    if not request.scenes and not request.endings:
        return
    known = {plot.node_of(each): each for each in plot.of(session).all}
    has_ended, shapes = plot.reached(session) is not None, set[Body]()
    declared: list[Scene | Ending] = [*request.scenes, *request.endings]
    for each in declared:
        with inside(each.id):
            if (node := plot.node_of(each)) in known:
                _require_same(known[node], each)
                continue
            known[node] = each
            _check_goal(session, each.when, shapes)
            draft.triples += ((node, TYPE, word(plot.sort_of(each))), (node, O.id, each.id), (node, O.when, each.when))
            draft.provenance(node, each.provenance)
            if isinstance(each, Scene):
                _scene(draft, node, each)
                continue
            if has_ended and each.reached is not None:
                raise OmniaError(
                    "conflict", "the story has reached another ending. Leave out `reached`.", about="reached"
                )
            has_ended = has_ended or each.reached is not None
            draft.text(node, LABEL, each.label)
            draft.text(node, O.text, each.text)
            draft.add(node, O.outcome, word(each.outcome) if each.outcome else None)
            draft.add(node, O.reached, each.reached)


def _require_same(old: Scene | Ending, new: Scene | Ending) -> None:
    kept = set(type(new).model_fields) - {"provenance", "played", "reached"}
    if fields := sorted(name for name in kept if getattr(old, name) != getattr(new, name)):
        problem = f"that {plot.sort_of(new)} is already declared with another {' and '.join(fields)}."
        raise OmniaError("conflict", f"{problem} Declarations never change, so choose another id.")


def _check_goal(session: Session, text: str, shapes: set[Body]) -> None:
    try:
        goals.check(session, text, shapes)
    except OmniaError as error:
        if error.code == "storage":
            raise
        line = f" (line {error.where.line} of it)" if error.where and "\n" in text.strip() else ""
        problem = f"`when` cannot be asked{line}: {error.problem}"
        raise OmniaError(error.code, problem, about="when", finding=error.finding or "bad-rule") from None


def _scene(draft: Draft, node: Name, scene: Scene) -> None:
    of_scene(scene.requests, scene.since)
    draft.add(node, O.since, scene.since)
    draft.add(node, O.until, scene.until)
    draft.add(node, O.requests, json.dumps(scene.requests, ensure_ascii=False, sort_keys=True))
    draft.add(node, O.played, scene.played)
    draft.triples += ((node, O.after, id_) for id_ in scene.after)


def stops(session: Session, until: int) -> list[int]:
    """The ticks before that one at which an `advance` tries the story."""
    last = session.store.version.last_tick
    return sorted({each.since for each in plot.of(session).scenes.values() if last <= each.since < until})


def try_story(session: Session, outcome: Outcome, perform: Perform) -> None:
    """At the greatest tick written. `perform` writes one request of a scene, or refuses it."""
    if plot.of(session).is_empty:
        return
    while waiting.of(session).catch_up(session) and _take_one(session, outcome, perform):
        pass


def _take_one(session: Session, outcome: Outcome, perform: Perform) -> bool:
    """Reach an ending or play a scene, if any can be."""
    state, tick, (scenes, endings) = waiting.of(session), session.store.version.last_tick, plot.of(session)
    unsettled = state.unsettled()
    due: list[Scene | Ending] = [each for each in endings.values() if each.when in unsettled]
    due += (
        each
        for each in scenes.values()
        if each.since <= tick and each.when in unsettled and each.id not in state.played
        if (each.until is None or tick <= each.until) and not plot.lacks(session, each, state.played)
    )
    texts = [each.when for each in due]
    for each in due:
        key = plot.sort_of(each), each.id
        try:
            is_met = state.is_met(session, each.when, texts)
            if is_met:
                outcome.written += _take(session, each, tick, perform)
        except OmniaError as error:
            if error.code == "storage":
                raise
            outcome.refusals[key] = error.problem if error.where == goals.WHEN else error.message
            state.catch_up(session)
            continue
        if is_met:
            outcome.refusals.pop(key, None)
            if isinstance(each, Scene):
                state.played[each.id] = tick
                outcome.scenes.append(each.id)
            else:
                state.has_ended, outcome.ending = True, each.id
            return True
    return False


def _take(session: Session, each: Scene | Ending, tick: int, perform: Perform) -> list[list[str]]:
    store, written = session.store, []
    with store.step():
        requests = (
            of_scene([_from(each, request) for request in each.requests], tick) if isinstance(each, Scene) else []
        )
        for n, request in enumerate(requests):
            try:
                written.append(perform(request))
            except OmniaError as error:
                raise OmniaError(error.code, f"requests[{n}]: " * (len(requests) > 1) + error.message) from None
        store.append([(plot.node_of(each), O.played if isinstance(each, Scene) else O.reached, tick)])
    # Only a goal that reads the graph can tell.
    waiting.of(session).hear([Topic(O.played)])
    return written


def _from(scene: Scene, request: dict[str, Any]) -> dict[str, Any]:
    """What has no provenance of its own takes the scene's, so that a proof can cite it."""
    own = {"provenance": scene.provenance}
    if request["op"] != "commit":
        return own | request
    event = {"event": own | request["event"]} if request.get("event") else {}
    return request | event | {"records": [own | each for each in request.get("records") or ()]}
