"""`validate`: what loading a source reports, and the findings of meaning in the world that it gives."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from omnia.author.validation import expectations, slips, structure, texts
from omnia.author.validation.inspection import WARNINGS, Finding, Flaw, Inspection, Validation
from omnia.errors import Location, OmniaError
from omnia.formats.source.order import Step, is_ordered
from omnia.formats.source.report import Report
from omnia.graph.vocabulary import O, spelt
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.declarations import Scene
from omnia.knowledge.scenes import plot
from omnia.values import Name

if TYPE_CHECKING:
    from omnia.formats.source.load import Source


def inspect(session: Session, source: "Source | None", report: Report) -> list[Flaw]:
    flaws: list[Flaw] = []
    fallback = source.where if source else Location(session.store.label, 0)
    try:
        with session.reading():
            world = Inspection(session, report.paths, fallback)
            if source is not None:
                flaws += (*_ambiguous_orders(world, source), *_refused_scenes(world, source))
            # Loading has reported the undeclared names that stop it.
            reported = {(error.finding, error.where) for error in report.errors}
            flaws += (flaw for flaw in slips.flaws(world, report.flawed) if (flaw.code, flaw.where) not in reported)
            for module in (structure, texts, expectations):
                flaws += module.flaws(world)
    except OmniaError as error:
        report.add(error)
    return flaws


def expects_play(session: Session) -> bool:
    """Whether any expectation can be settled only by playing the game."""
    with session.reading():
        return session.store.has(O.reaches) or session.store.has(O.needs)


def summarise(report: Report, flaws: list[Flaw]) -> Validation:
    for error in (*report.errors, *report.warnings):
        # A message is the problem, and then its remedy.
        problem, *remedy = re.split(r"(?<=\.) (?=[A-Z])|; (?=[a-z][^.]*\.$)", error.problem, maxsplit=1)
        problem, advice = problem.rstrip(".") + ".", remedy[0] if remedy else "mend that property."
        flaws.append(
            Flaw(
                error.finding or "invalid-field",
                error.where or Location("", 0),
                problem,
                advice[0].upper() + advice[1:],
            )
        )
    findings = [
        Finding(
            severity="warning" if flaw.code in WARNINGS else "error",
            code=flaw.code,
            file=flaw.where.file,
            line=flaw.where.line,
            message=flaw.message,
            remedy=flaw.remedy,
        )
        for flaw in sorted(set(flaws), key=lambda flaw: (flaw.where, flaw))
    ]
    warnings = sum(finding.severity == "warning" for finding in findings)
    return Validation(findings=findings, errors=len(findings) - warnings, warnings=warnings)


def _refused_scenes(world: Inspection, source: "Source") -> Iterator[Flaw]:
    """Those that fell due in the build, and could not be written at any try."""
    played = plot.played(world.session)
    for each in plot.of(world.session).all:
        start = f"the {plot.sort_of(each)} {each.id} was not "
        note = next((note for note in reversed(source.notes) if note.startswith(start)), None)
        if note is not None and not (isinstance(each, Scene) and each.id in played):
            remedy = "Mend that, or have its o:when wait until it can be."
            yield Flaw("refused-scene", world.where(plot.node_of(each)), note, remedy)


def _ambiguous_orders(world: Inspection, source: "Source") -> Iterator[Flaw]:
    """Only a source can leave an order open. Each step is reported once, against the first that it hangs on."""
    position = {step: n for n, step in enumerate(source.steps)}
    step_of = {id_: step for step in source.steps for id_ in step.parts}
    step_of |= {name.id: step for name, step in source.transitions.items()}
    pairs: list[tuple[Name, Name, str]] = [
        *((a, b, f"say different things of {spelt(s)} {spelt(p)}") for a, b, s, p in world.rows("rival_answers")),
        *((a, b, f"differ in who perceives {spelt(b)}, because of {spelt(s)}") for a, b, s in world.rows("upstages")),
        *((a, b, f"both turn on {spelt(record)}") for a, b, record in world.rows("rival_marks")),
    ]
    candidates: list[tuple[int, int, str, Step, Step]] = []
    for one, other, why in pairs:
        with suppress(KeyError):
            earlier, later = sorted((step_of[one.id], step_of[other.id]), key=position.__getitem__)
            candidates.append((position[later], -position[earlier], why, earlier, later))
    reported = set()
    for _, _, why, earlier, later in sorted(candidates, key=lambda each: each[:3]):
        if later not in reported and not is_ordered(earlier, later):
            reported.add(later)
            yield Flaw(
                "ambiguous-order",
                source.report.locate(later.line),
                f":{earlier.id} and :{later.id} are both at tick {later.tick} and {why}, "
                "but only their ids give their order.",
                f"Add `o:after :{earlier.id}` to :{later.id}, or the other way round.",
            )
