"""A source as the requests that build its world."""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from omnia import cache
from omnia.errors import OmniaError
from omnia.formats.source import files, kept, scenes
from omnia.formats.source.memory import Memory
from omnia.formats.source.order import Part, Step, in_order
from omnia.formats.source.report import Report
from omnia.formats.source.rules import Rules
from omnia.formats.source.steps import Steps, placed, request_of
from omnia.formats.source.subjects import Document
from omnia.graph.vocabulary import TYPE, O, spelt
from omnia.knowledge.core.catalog import ENTITY, RECORD, clashes
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests import declarations, writes
from omnia.knowledge.requests.replies import Written
from omnia.knowledge.scenes import plot
from omnia.knowledge.write import derive, transaction
from omnia.knowledge.write.remarks import HEADER
from omnia.values import Name, name_of

Progress = Callable[[int, int], None]
_MOST_IN_A_COMMIT = 10_000
_PARTS_IN_A_RUN = 250
_DATED = (*RECORD, "feeling")


class Scripted(NamedTuple):
    id: str
    follows: list[str]
    request: writes.Step


class Source:
    def __init__(self, path: Path, shown: str, report: Report, memory: Memory | None = None) -> None:
        contents = files.read(path, shown, report, memory.parses if memory else None)
        if report.errors:
            # With a file unread, every name that it declares would be an error too.
            raise report.errors.pop()
        self.report = report
        self._document = Document(contents.statements, report)
        self._steps = Steps(self._document, memory)
        self._rule_files = contents.rules
        self.namespace = self._document.namespace
        plain, self.scenes = scenes.split(self._steps.all, self._document)
        self._steps.foundation.parts |= {part.id: part for part in self.scenes}
        self.steps = in_order(plain, report)
        # What the writes of the last build said of the scenes that were refused.
        self.notes: list[str] = []
        self._was_refused = False
        self.where = report.locate(self._steps.world.subject.line)
        # Transitions have no ids in a world, so each node is noted with its step.
        self.transitions: dict[Name, Step] = {}
        # Each former id, with what it is called now.
        self.renamed: dict[Name, Name] = {}
        for fields in self._steps.fields:
            for name, line in fields.was:
                if self.renamed.setdefault(name, name_of(fields.id)).id != fields.id:
                    problem = f"both {spelt(self.renamed[name])} and {fields.subject} were {spelt(name)}. Keep one."
                    report.add(report.error(line, problem))

    def load(
        self, session: Session, until: int | None = None, progress: Progress | None = None, *, resuming: bool = False
    ) -> None:
        """`resuming` starts from a build in the cache, and so is only for a store that has nothing else in it."""
        declared = self._write(session, self._steps.foundation, self._steps.foundation.in_order())
        self.go_on(session, -1, until, progress, declared if resuming and self.is_clean and cache.folder() else None)

    def go_on(
        self,
        session: Session,
        after: int,
        until: int | None = None,
        progress: Progress | None = None,
        start: writes.Step | None = None,
    ) -> None:
        """Write the steps that come after a tick. Those of -1 are declarations.

        Given `start`, the one write that the world has so far, it carries on from a build in the cache.
        """
        steps = [step for step in self.steps if after < step.tick or after < 0]
        steps = [step for step in steps if until is None or step.tick <= until]
        total = sum(len(step.parts) for step in steps)
        with session.reading():
            declared = plot.of(session)
        # The story is tried after each step, so where it may answer, none are joined.
        due = list(_commits(steps)) if declared.is_empty else [(each, each.in_order()) for each in steps]
        checkpoints = start and kept.Checkpoints(session, start, due)
        resumed = checkpoints.resume(self.transitions) if checkpoints else 0
        done = sum(len(parts) for _, parts in due[:resumed])
        for run in _runs(due, resumed, checkpoints.counts if checkpoints else ()):
            with derive.as_one(session, forgiving=self.report.is_collecting):
                for step, parts in due[run.start : run.stop]:
                    if step.write is None and not _is_advance(step):
                        self._advance(session, step.tick, step.line)
                    self._write(session, step, parts)
                    done += len(parts)
                    if progress:
                        progress(done, total)
            if checkpoints and self.is_clean:
                checkpoints.passed(run.stop, self.transitions)
        if ticks := [each.since for each in declared.scenes.values() if until is None or each.since <= until]:
            self._advance(session, max(ticks), self._steps.world.subject.line, is_first=not steps)
        parts = [part for step in steps for part in step.parts.values()]
        said = [
            each
            for part in parts
            if part.fields and part.fields.subject.sort in _DATED
            for each in part.fields.annotations
        ]
        # One that names what is left out, or has an error, cannot be stored.
        expectations = [part.model for part in self._steps.expectations if not self._mentions_missing(session, part)]
        if said or expectations:
            self._write_remarks(session, declarations.Declare(annotations=said, expectations=expectations))

    @property
    def is_clean(self) -> bool:
        """Whether every write was taken whole, and every scene that it set off."""
        return not (self._was_refused or self.notes)

    @property
    def ids(self) -> set[str]:
        return {fields.id for fields in self._steps.fields}

    @property
    def opens(self) -> int:
        """The tick at which play begins."""
        last = max((step.tick for step in self.steps), default=0)
        return max(last, 0) if self._steps.header.opens is None else self._steps.header.opens

    def later(self, tick: int) -> list[Scripted]:
        """The steps that `load` leaves out when it stops at this tick. Play lets time pass by itself."""
        steps = [step for step in self.steps if step.tick > tick and not _is_advance(step)]
        names = {step: step.id or f"the Facts of tick {step.tick}" for step in steps}
        return [
            Scripted(
                names[step], [names[each] for each in step.follows if each in names], request_of(step, step.in_order())
            )
            for step in steps
        ]

    def _advance(self, session: Session, tick: int, line: int, *, is_first: bool = False) -> None:
        """Time passes where minds reason or the story answers. Numbered writes are a history that has its own."""
        with session.reading() as version:
            if not plot.heeds_time(session) or (tick <= version.last_tick and not is_first):
                return
        try:
            self.notes += transaction.write(session, writes.Advance(tick=tick)).notes
        except OmniaError as error:
            self._was_refused = True
            self.report.add(placed(error, Part("", None, line, None), self._document))

    def _mentions_missing(self, session: Session, part: Part) -> bool:
        try:
            with session.reading():
                session.catalog.agent(part.model.holder, "the holder")
                for claim in (*part.model.never, *part.model.ever, *part.model.always):
                    session.catalog.resolve(claim)
                for id_ in part.model.needs:
                    session.catalog.require(id_, "the thing", ENTITY)
                if part.model.reaches is not None:
                    plot.of(session).ending(part.model.reaches)
        except OmniaError as error:
            if error.code != "not-found":
                self.report.add(placed(error, part, self._document))
            return True
        return False

    def _write_remarks(self, session: Session, request: declarations.Declare) -> None:
        try:
            transaction.write(session, request)
        except OmniaError as error:
            self.report.add(placed(error, Part("", None, self._steps.world.subject.line, None), self._document))

    def _write(self, session: Session, step: Step, parts: list[Part]) -> writes.Step | None:
        """Gives what was written. Where errors are collected, a part that is refused is left out."""
        is_foundation = step is self._steps.foundation
        rules = self._rules_of(parts, is_foundation)
        if step.tick >= 0:
            parts = self._without_clashes(session, parts)
        while parts or is_foundation:
            try:
                request = self._declare(parts, rules, is_foundation) if step.tick < 0 else request_of(step, parts)
                written = transaction.write(session, request)
                self.notes += written.notes
                if isinstance(request, writes.Transition):
                    self.transitions[_own_transition(session, written)] = step
                return request
            except OmniaError as error:
                self._was_refused = True
                if error.where is not None and rules.text:
                    rules.refuse(error, error.where)
                    continue
                culprit = _culprit(error, parts)
                if culprit is None:
                    raise placed(error, Part("", None, self._steps.world.subject.line, None), self._document) from None
                error.where = None
                if not self.report.flawed & {error.about, culprit.id}:
                    self.report.add(placed(error, culprit, self._document))
                self.report.flawed.add(culprit.id)
                parts = [part for part in parts if part is not culprit and not _needs(part, culprit)]
        return None

    def _declare(self, parts: list[Part], rules: Rules, is_foundation: bool) -> declarations.Declare:
        models = [part.model for part in parts]
        request = declarations.Declare(
            entities=[model for model in models if isinstance(model, declarations.Entity)],
            predicates=[model for model in models if isinstance(model, declarations.Predicate)],
            portals=[model for model in models if isinstance(model, declarations.Portal)],
            guards=[model for model in models if isinstance(model, declarations.Guard)],
            scenes=[model for model in models if isinstance(model, declarations.Scene)],
            endings=[model for model in models if isinstance(model, declarations.Ending)],
            rules=rules.text,
            provenance=rules.provenance,
        )
        if not is_foundation:
            return request
        header = {field: getattr(self._steps.header, field) for field in HEADER}
        said = [
            each for fields in self._steps.fields if fields.subject.sort not in _DATED for each in fields.annotations
        ]
        return request.model_copy(update={**header, "annotations": sorted(said, key=repr)})

    def _rules_of(self, parts: list[Part], is_foundation: bool) -> Rules:
        holders = [part.fields for part in parts if part.fields] + [self._steps.world] * is_foundation
        texts = [
            pair for fields in holders for pair in fields.placed.get("rules", ())
        ] + self._rule_files * is_foundation
        return Rules(self._document, texts)

    def _without_clashes(self, session: Session, parts: list[Part]) -> list[Part]:
        facts = [p for p in parts if isinstance(p.model, writes.Fact) and p.model.claim and p.position is None]
        facts.sort(key=lambda part: part.line)
        if len(facts) < 2:
            return parts
        with session.reading():
            found = list(clashes(session.catalog, [part.model.claim for part in facts]))
        for first, second in ((facts[a], facts[b]) for a, b in found):
            slot = " ".join(spelt(name_of(id_)) for id_ in (second.model.claim.subject, second.model.claim.predicate))
            problem = f"this Fact about {slot} clashes with the one on {self.report.other(first.line, second.line)}"
            self.report.add(
                self.report.error(second.line, f"{problem}. Drop one, or give it a later tick.", "clashing-facts"),
                second.id,
            )
        self._was_refused |= bool(found)
        dropped = {facts[later].id for _, later in found}
        return [part for part in parts if part.id not in dropped]


def _own_transition(session: Session, written: Written) -> Name:
    """Those of the scenes that it set off are newer."""
    with session.reading():
        (version,) = session.store.versions.listed(written.version, written.version)
        return session.store.subjects(TYPE, O.Transition, sum(each.op == "transition" for each in version.writes))[-1]


def _is_advance(step: Step) -> bool:
    return isinstance(next(iter(step.parts.values())).model, writes.Advance)


def _culprit(error: OmniaError, parts: list[Part]) -> Part | None:
    if error.code == "storage":
        raise error
    records = [part for part in parts if not isinstance(part.model, writes.Event)]
    named = {f"records[{n}]": part for n, part in enumerate(records)} | {part.id: part for part in parts}
    return named.get(error.inside or "", parts[0] if parts else None)


def _needs(part: Part, culprit: Part) -> bool:
    return isinstance(culprit.model, writes.Event) and getattr(part.model, "via", None) == "witnessed"


def _commits(steps: Sequence[Step]) -> Iterator[tuple[Step, list[Part]]]:
    """Each step with its parts. Lone holdings that follow one another in a tick mean the same as one commit."""
    first, holdings = None, list[Part]()
    for step in steps:
        parts = step.in_order()
        is_lone_holding = (
            len(parts) == 1
            and isinstance(parts[0].model, writes.Holding)
            and not parts[0].model.summarises
            and step.write is None
        )
        if first and (not is_lone_holding or step.tick != first.tick or len(holdings) == _MOST_IN_A_COMMIT):
            yield first, holdings
            first, holdings = None, []
        if is_lone_holding:
            first = first or step
            holdings += parts
        else:
            yield step, parts
    if first:
        yield first, holdings


def _runs(due: Sequence[tuple[Step, list[Part]]], start: int, stops: Collection[int]) -> Iterator[range]:
    """The positions of the writes that share a transaction. A declaration may change how records are worded."""
    size = 0
    for n in range(start, len(due)):
        size += len(due[n][1])
        if size >= _PARTS_IN_A_RUN or n + 1 in stops or n + 1 == len(due) or due[n + 1][0].tick < 0:
            yield range(start, n + 1)
            start, size = n + 1, 0
