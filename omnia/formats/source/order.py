"""The order in which a source's steps are written, which owes nothing to the order of its lines."""

import heapq
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

from omnia.formats.source.fields import Fields
from omnia.formats.source.report import Report

_NEEDS = ("after", "source", "record", "by", "about", "summarises", "quotes")


class Part(NamedTuple):
    """A piece of a request, and where it was written."""

    id: str
    model: Any
    line: int
    fields: Fields | None

    @property
    def position(self) -> int | None:
        return self.fields.whole_number("position") if self.fields else None


class Step:
    """One write. The Facts of a tick that have no event are the step with no id, and `write` is its o:write."""

    def __init__(self, tick: int, id_: str | None, write: int | None = None) -> None:
        self.tick = tick
        self.id = id_
        self.write = write
        self.parts: dict[str, Part] = {}
        # The steps that must be written first, each with the line that says so.
        self.follows: dict[Step, int] = {}

    @property
    def key(self) -> tuple[int, bool, str]:
        return self.tick, self.id is not None, self.id or ""

    @property
    def line(self) -> int:
        return (self.parts.get(self.id or "") or next(iter(self.parts.values()))).line

    def in_order(self) -> list[Part]:
        return sorted(self.parts.values(), key=lambda part: (part.position is None, part.position or 0, part.id))


def needs(part: Part) -> list[tuple[str, str, int]]:
    """What must be written before it: by which property, its id, and the line that says so."""
    placed = part.fields.placed if part.fields and part.fields.subject.sort != "scene" else {}
    return [(name, *need) for name in _NEEDS for need in placed.get(name, ())]


def in_order(steps: Sequence[Step], report: Report) -> list[Step]:
    """By tick: first the Facts with no event, then again and again the ready step with the least id."""
    step_of = {id_: step for step in steps for id_ in step.parts}
    for step in steps:
        for name, id_, line in (need for part in step.parts.values() for need in needs(part)):
            if id_ in step_of and (step_of[id_] is not step or (id_ == step.id and name != "about")):
                _follow(step, step_of[id_], id_, line, report)
    for earlier, later in pairwise(
        sorted((step for step in steps if step.write is not None), key=lambda step: step.write or 0)
    ):
        later.follows[earlier] = later.line
    sorter = _without_cycles(steps, report)
    ordered: list[Step] = []
    ready: list[tuple[tuple[int, bool, str], int, Step]] = []
    while sorter.is_active():
        for step in sorter.get_ready():
            heapq.heappush(ready, (step.key, step.write or 0, step))
        ordered.append(heapq.heappop(ready)[-1])
        sorter.done(ordered[-1])
    return ordered


def _follow(step: Step, needed: Step, id_: str, line: int, report: Report) -> None:
    if needed.tick > step.tick and step.write is None:
        problem = f"this is at tick {step.tick}, but follows :{id_} at {needed.tick}. Give it a later o:tick."
        is_told = any(
            part.fields and (id_, line) in part.fields.placed.get("source", ()) for part in step.parts.values()
        )
        report.add(report.error(line, problem, "teller-lacks-claim" if is_told else "out-of-order"), step.id)
    elif step.id is None and needed.tick == step.tick:
        problem = f"a Fact with no event comes first in its tick, so it cannot follow :{id_}. Give it an o:event."
        report.add(report.error(line, problem, "out-of-order"))
    else:
        step.follows[needed] = line


def _without_cycles(steps: Sequence[Step], report: Report) -> TopologicalSorter[Step]:
    while True:
        sorter = TopologicalSorter({step: step.follows for step in steps})
        try:
            sorter.prepare()
        except CycleError as error:
            cycle: list[Step] = error.args[1][::-1]
            path = " after ".join(f":{step.id}" for step in cycle)
            problem = f"these steps wait for one another: {path}. Drop one o:after."
            report.add(report.error(cycle[0].follows.pop(cycle[1]), problem, "after-cycle"))
        else:
            return sorter


def is_ordered(earlier: Step, later: Step) -> bool:
    """Whether the source itself puts one step of a tick before another, and not just their ids."""
    waiting, seen = [later], {later}
    while waiting and earlier not in seen:
        fresh = [step for step in waiting.pop().follows if step not in seen and step.tick >= earlier.tick]
        seen.update(fresh)
        waiting += fresh
    return earlier in seen or earlier.id is None or None not in (earlier.write, later.write)
