"""The steps of a source that are scenes: those with an `o:when`, and those that need one."""

from collections.abc import Iterator, Sequence, Set
from typing import Any

from omnia.errors import OmniaError
from omnia.formats.source.order import Part, Step, needs
from omnia.formats.source.report import is_a_line
from omnia.formats.source.rules import Rules
from omnia.formats.source.steps import placed, request_of
from omnia.formats.source.subjects import Document
from omnia.knowledge.requests import writes
from omnia.knowledge.requests.base import validated
from omnia.knowledge.requests.declarations import Scene

_AT_ONCE = "now(_)"


def split(steps: Sequence[Step], document: Document) -> tuple[list[Step], list[Part]]:
    """The plain steps, and a declaration for each scene."""
    step_of = {id_: step for step in steps for id_ in step.parts}
    needed_by: dict[str, list[Part]] = {}
    for part in (part for step in steps for part in step.parts.values()):
        for _, id_, _ in needs(part):
            needed_by.setdefault(id_, []).append(part)
    # An export declares its scenes in full, in a write of their own.
    timed = [part for step in steps if step.tick >= 0 for part in step.parts.values()]
    waiting = [part for part in timed if _given(part, "when")]
    scenes: dict[Step, None] = {}
    while waiting:
        part = waiting.pop()
        if (step := step_of[part.id]) in scenes:
            continue
        if step.write is not None:
            problem = (
                f"{part.fields and part.fields.subject} is a scene, or needs one, so it takes no o:write. Drop that."
            )
            document.report.add(document.error(part.line, problem, "out-of-order"), part.id)
            continue
        if step.id is None:
            # The other Facts of its tick do not wait.
            del step.parts[part.id]
            step = step_of[part.id] = Step(step.tick, part.id)
            step.parts[part.id] = part
        scenes[step] = None
        waiting += (each for id_ in step.parts for each in needed_by.get(id_, ()))
        # A transition leaves no record to wait for, so one that a scene follows is a scene too.
        followed = (step_of[id_].parts[id_] for id_ in _needed(step) if id_ in step_of)
        waiting += (each for each in followed if isinstance(each.model, writes.Transition))
    plain = [step for step in steps if step not in scenes and step.parts]
    for part in (each for each in timed if step_of[each.id] not in scenes and _given(each, "until")):
        if part.fields and not _given(part, "when") and part.id not in document.report.flawed:
            problem = f"{part.fields.subject} has o:until, which only a scene has. Give it an o:when, or drop that."
            document.report.add(document.error(part.fields.line_of("until"), problem), part.id)
    return plain, [part for step in scenes for part in _declared(step, step_of.keys(), document)]


def _given(part: Part, name: str) -> tuple[Any, int] | None:
    return part.fields.placed[name][0] if part.fields and name in part.fields.placed else None


def _needed(step: Step) -> set[str]:
    return {id_ for part in step.parts.values() for _, id_, _ in needs(part)} - step.parts.keys()


def _declared(step: Step, ids: Set[str], document: Document) -> Iterator[Part]:
    head = step.parts[step.id or ""]
    when, until = _given(head, "when"), _given(head, "until")
    request = request_of(step, step.in_order())
    spelt = request.model_dump(mode="json", exclude_none=True, exclude={"tick", "backdated"})
    # What it writes takes the scene's own line.
    for each in (spelt, spelt.get("event", {}), *spelt.get("records", ())):
        if is_a_line(each.get("provenance")):
            del each["provenance"]
    try:
        fields = {
            "id": head.id,
            "when": _AT_ONCE if when is None else Rules(document, ()).goal(*when),
            "since": step.tick,
            "until": until and until[0],
            "after": sorted(_needed(step) & ids),
            "requests": [spelt],
            "provenance": document.report.provenance(head.line),
        }
        yield head._replace(model=validated(Scene, fields))
    except OmniaError as error:
        document.report.add(placed(error, head, document), head.id)
