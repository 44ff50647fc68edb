"""A source's subjects, gathered into the steps that write them."""

from functools import partial
from typing import Any

from omnia.errors import OmniaError
from omnia.formats.source.fields import Fields
from omnia.formats.source.memory import Memory
from omnia.formats.source.order import Part, Step
from omnia.formats.source.rules import Rules
from omnia.formats.source.subjects import LEVELS, Document
from omnia.knowledge.requests import declarations, writes
from omnia.knowledge.requests.base import Shape, validated
from omnia.knowledge.write.draft import automatic_id
from omnia.values import Name

DECLARED = ("agent", "group", "place", "thing", "guise", "portal", "predicate", "guard")
_ORDERING = ("tick", "after", "write", "position", "when", "until")
_IN_A_COMMIT: dict[str, type[Shape]] = {"fact": writes.Fact, "holding": writes.Holding, "feeling": writes.Feeling}
_LONE = ("telling", "transition", "advance")
# Declarations go before every tick.
_AT_ONCE = -1


class Steps:
    """Each event with its commit, each tick's other Facts together, and every other record or transition alone."""

    def __init__(self, document: Document, memory: Memory | None = None) -> None:
        self._document = document
        self._report = document.report
        self.fields = (
            memory.fields(document) if memory else [Fields(document, each) for each in document.subjects.values()]
        )
        self._by_sort: dict[str | None, dict[str, Fields]] = {}
        for fields in (fields for fields in self.fields if fields.subject.sort is not None):
            self._by_sort.setdefault(fields.subject.sort, {})[fields.id] = fields
        (self.world,) = self._by_sort["world"].values()
        self.header = self._header()
        self.foundation = Step(_AT_ONCE, "")
        self.expectations: list[Part] = []
        self._steps: dict[object, Step] = {}
        self._events: dict[str, Step] = {}
        for gather, sorts in (
            (self._declaration, DECLARED),
            (self._rules, ("rules",)),
            (self._scene_or_ending, ("scene", "ending")),
            (self._event, ("event",)),
            (self._record, ("fact", "holding", "feeling")),
            (self._lone, _LONE),
            (self._expectation, ("expectation",)),
        ):
            for id_, fields in sorted(pair for sort in sorts for pair in self._by_sort.get(sort, {}).items()):
                try:
                    gather(id_, fields)
                except OmniaError as error:
                    self._refuse(error, Part(id_, None, fields.subject.line, fields))
        for fields in (each for each in self.fields if each.facts):
            self._short_facts(fields, fields.facts, self._step(0, None, None))

    @property
    def all(self) -> list[Step]:
        return [step for step in self._steps.values() if step.parts]

    def _header(self) -> declarations.Declare:
        """What is said of the world itself."""
        values = {
            field: value if field == "opens" else str(value) for field, value in self.world.values("rules").items()
        }
        try:
            return validated(declarations.Declare, values)
        except OmniaError as error:
            self._report.add(placed(error, Part("", None, self.world.subject.line, self.world), self._document))
            return declarations.Declare()

    def _refuse(self, error: OmniaError, part: Part) -> None:
        # What is left of a subject that has lost a field may well be incomplete.
        if part.id not in self._report.flawed or error.where is not None:
            self._report.add(placed(error, part, self._document), part.id)

    def _part(self, model: type[Shape], id_: str, values: dict[str, Any], line: int, fields: Fields | None) -> Part:
        if "provenance" in model.model_fields:
            values.setdefault("provenance", self._report.provenance(line))
        return Part(id_, validated(model, values), line, fields)

    def _named(self, model: type[Shape], id_: str, fields: Fields, values: dict[str, Any]) -> Part:
        return self._part(model, id_, {"id": id_, **values}, fields.subject.line, fields)

    def _step(self, tick: int, id_: str | None, fields: Fields | None) -> Step:
        write = fields.whole_number("write") if fields else None
        key = ("write", write) if write is not None else ("facts", tick) if id_ is None else ("alone", id_)
        step = self._steps.setdefault(key, Step(tick, id_ if write is None or fields is None else fields.id, write))
        if fields and write is not None and step.parts:
            sorts = {fields.subject.sort, *(part.fields.subject.sort for part in step.parts.values() if part.fields)}
            has_two_events = fields.subject.sort == "event" and step.id in self._events
            if step.tick != tick or has_two_events or sorts.intersection(_LONE):
                other = self._report.other(step.line, fields.line_of("write"))
                problem = (
                    f"{fields.subject} cannot be in one write with what is on {other}. Give it an o:write of its own."
                )
                raise self._report.error(fields.line_of("write"), problem, "out-of-order")
        return step

    def _declaration(self, id_: str, fields: Fields) -> None:
        subject, values = fields.subject, fields.values("write")
        if not isinstance(subject.key, Name):
            raise self._report.error(subject.line, f"{subject} has no name. Give it one, as in :marta.")
        if subject.sort in ("portal", "guard"):
            part = self._named(
                declarations.Portal if subject.sort == "portal" else declarations.Guard, id_, fields, values
            )
        elif subject.sort == "predicate":
            part = self._named(declarations.Predicate, id_, fields, {**subject.implied, **values})
        else:
            levels = {LEVELS[class_] for class_ in subject.classes if class_ in LEVELS} | {values.get("level")} - {None}
            if len(levels) > 1:
                raise self._report.error(subject.line, f"{subject} has two levels. Keep one.")
            part = self._named(
                declarations.Entity, id_, fields, {**values, "kind": subject.sort, "level": next(iter(levels), None)}
            )
        self._declaring(fields).parts[id_] = part

    def _declaring(self, fields: Fields) -> Step:
        return self.foundation if fields.whole_number("write") is None else self._step(_AT_ONCE, fields.id, fields)

    def _rules(self, id_: str, fields: Fields) -> None:
        self._declaring(fields).parts[id_] = Part(id_, None, fields.subject.line, fields)

    def _scene_or_ending(self, id_: str, fields: Fields) -> None:
        values = fields.values("write")
        if "when" in values:
            values["when"] = Rules(self._document, ()).goal(*fields.placed["when"][0])
        model = declarations.Scene if fields.subject.sort == "scene" else declarations.Ending
        part = self._named(model, id_, fields, values)
        self._declaring(fields).parts[id_] = part._replace(id=part.model.id)

    def _event(self, id_: str, fields: Fields) -> None:
        part = fields.once(writes.Event, lambda: self._event_alone(id_, fields))
        step = self._events[id_] = self._step(fields.whole_number("tick") or 0, id_, fields)
        step.parts[id_] = part
        self._short_facts(fields, [*fields.placed.get("sets", ()), *fields.placed.get("does", ())], step)

    def _event_alone(self, id_: str, fields: Fields) -> Part:
        values, does = fields.values(*_ORDERING, "sets", "does"), fields.placed.get("does", [])
        if does and "at" not in values and id_ not in self._report.flawed:
            problem = f"{fields.subject} has o:does, which is shown, so it needs a place. Give it o:at, or use o:sets."
            raise self._report.error(does[0][1], problem)
        if does:
            values["shows"] = sorted(
                {repr(c): c for c in (*values.get("shows", ()), *(c for c, _ in does))}.values(), key=str
            )
        return self._named(writes.Event, id_, fields, values)

    def _short_facts(self, fields: Fields, claims: list[tuple[list[Any], int]], step: Step) -> None:
        for claim, line in claims:
            try:
                part = fields.once((id(claim), step.tick), partial(self._short_fact, claim, line, step.tick))
            except OmniaError as error:
                self._refuse(error, Part("", None, line, None))
            else:
                step.parts.setdefault(part.id, part)

    def _short_fact(self, claim: list[Any], line: int, tick: int) -> Part:
        part = self._part(writes.Fact, "", {"claim": claim}, line, None)
        return part._replace(id=automatic_id(part.model, tick))

    def _record(self, id_: str, fields: Fields) -> None:
        values, is_fact = fields.values(*_ORDERING, "event", "witnessed"), fields.subject.sort == "fact"
        event, tick = self._event_of(fields, values), fields.whole_number("tick")
        model = _IN_A_COMMIT[fields.subject.sort or ""]
        part = fields.once(model, lambda: self._named(model, id_, fields, values))
        if event is None:
            self._step(tick or 0, None if is_fact else id_, fields).parts[id_] = part
        elif event not in self._events:
            self._report.flawed.add(id_)
        elif tick not in (None, self._events[event].tick):
            problem = f"{fields.subject} takes its event's tick, {self._events[event].tick}. Drop its o:tick."
            raise self._report.error(fields.line_of("tick"), problem)
        else:
            self._events[event].parts[id_] = part

    def _event_of(self, fields: Fields, values: dict[str, Any]) -> str | None:
        events = {event for name in ("event", "witnessed") for event, _ in fields.placed.get(name, ())}
        if len(events) > 1 or ("witnessed" in fields.placed and values.setdefault("via", "witnessed") != "witnessed"):
            problem = (
                f"{fields.subject} has o:witnessed, which gives both its event and its via. Drop the one that differs."
            )
            raise self._report.error(fields.line_of("witnessed"), problem)
        if not events and values.get("via") == "witnessed":
            problem = f"{fields.subject} was witnessed at no event. Write o:witnessed :event."
            raise self._report.error(fields.line_of("via"), problem)
        return next(iter(events), None)

    def _lone(self, id_: str, fields: Fields) -> None:
        tick = fields.whole_number("tick") or 0
        part = fields.once(_LONE, lambda: self._lone_part(id_, fields, tick))
        self._step(tick, id_, fields).parts[id_] = part

    def _lone_part(self, id_: str, fields: Fields, tick: int) -> Part:
        values = {**fields.values(*_ORDERING), "tick": tick}
        if fields.subject.sort == "telling":
            return self._named(writes.Transmit, id_, fields, values)
        model = writes.Advance if fields.subject.sort == "advance" else writes.Transition
        return self._part(model, id_, values, fields.subject.line, fields)

    def _expectation(self, id_: str, fields: Fields) -> None:
        if id_ not in self._report.flawed:
            self.expectations.append(
                self._part(declarations.Expectation, id_, fields.values(), fields.subject.line, fields)
            )


def placed(error: OmniaError, part: Part, document: Document) -> OmniaError:
    """Give an error of a request the line of the part that it is about."""
    if error.where is None and error.code != "storage":
        error.problem = error.problem.removeprefix(f"{error.inside}: ")
        if part.fields is not None and not error.problem.startswith(part.id):
            error.problem = f"in {part.fields.subject}, {error.problem}"
        error.where = document.report.locate(part.fields.line_of(error.about) if part.fields else part.line)
    return error


def request_of(step: Step, parts: list[Part]) -> writes.Step:
    model, is_numbered = parts[0].model, step.write is not None
    if isinstance(model, writes.Transmit | writes.Advance):
        return model
    if isinstance(model, writes.Transition):
        return model.model_copy(update={"backdated": is_numbered})
    event = next((part.model for part in parts if isinstance(part.model, writes.Event)), None)
    records = [part.model for part in parts if part.model is not event]
    return writes.Commit(tick=step.tick, event=event, records=records, backdated=is_numbered)
