"""What a scene or an ending is still waiting for, or when it came."""

from omnia.author.query import datalog
from omnia.author.why.case import Case
from omnia.author.why.conditions import Conditions
from omnia.author.why.goals import explain_goal
from omnia.author.why.records import explain_record
from omnia.author.why.replies import Step
from omnia.datalog.engine import GOAL
from omnia.datalog.program import own
from omnia.datalog.syntax import Atom, Not, variables
from omnia.knowledge.core.catalog import RECORD
from omnia.knowledge.requests.declarations import Ending, Scene
from omnia.knowledge.scenes import plot
from omnia.values import name_of


def explain_scene(case: Case, id_: str) -> tuple[str, Step]:
    scene = plot.of(case.session).scene(id_)
    played = {each: tick for each, tick in plot.played(case.session).items() if tick <= case.tick}
    if id_ in played:
        return "played", _step(case, scene, True, f"was played at tick {played[id_]}", [])
    too_late = _ended(case)
    if scene.until is not None and case.tick > scene.until:
        too_late.append(case.step(False, f"its last tick was {scene.until}"))
    waits = [case.step(False, f"its first tick is {scene.since}")] * (case.tick < scene.since)
    waits += (
        case.step(False, f"it comes after {each}, which has not happened") for each in _lacks(case, scene, played)
    )
    goal = _goal(case, scene.when)
    if too_late:
        return "too-late", _step(case, scene, False, "can no longer be played", [*too_late, goal])
    if waits or not goal.holds:
        return "waiting", _step(case, scene, False, "is waiting", [*waits, goal])
    text = "is due. If its requests are refused, the notes of each write say why"
    return "due", _step(case, scene, False, text, [goal, *_sources(case, scene)])


def explain_ending(case: Case, id_: str) -> tuple[str, Step]:
    ending, reached = plot.of(case.session).ending(id_), plot.reached(case.session)
    goal = _goal(case, ending.when)
    if reached and reached[0].id == id_ and reached[1] <= case.tick:
        return "reached", _step(case, ending, True, f"was reached at tick {reached[1]}", [goal] * goal.holds)
    if too_late := _ended(case):
        return "too-late", _step(case, ending, False, "can no longer be reached", [*too_late, goal])
    if goal.holds:
        return "due", _step(case, ending, False, "is due, and is tried at the next write", [goal])
    return "waiting", _step(case, ending, False, "is waiting", [goal])


def _goal(case: Case, text: str) -> Step:
    """A proof stops at the first condition that fails. Any other that fails by itself follows."""
    whole = explain_goal(case, text, None)[1]
    if whole.holds:
        return whole
    _, program, made = datalog.goal_program(case.session, text, None)
    (goal,), conditions = program.rules[own(GOAL)], Conditions(case.session, made)
    alone = (
        each
        for each in goal.body[1:]
        if isinstance(each, Atom | Not) and all(var.is_wildcard for var in variables(each))
    )
    steps, told = list(whole.children), {each.text for each in whole.children}
    for proof in (explain_goal(case, conditions.text(each), None)[1] for each in alone):
        steps += (each for each in proof.children if not proof.holds and each.text not in told)
    return whole.model_copy(update={"children": steps})


def _step(case: Case, each: Scene | Ending, holds: bool, text: str, children: list[Step]) -> Step:
    return case.step(holds, f"the {plot.sort_of(each)} {each.id} {text}", None, plot.node_of(each), children)


def _ended(case: Case) -> list[Step]:
    reached = plot.reached(case.session)
    if reached is None or reached[1] > case.tick:
        return []
    return [case.step(False, f"the story ended at tick {reached[1]}, with {reached[0].id}")]


def _lacks(case: Case, scene: Scene, played: dict[str, int]) -> list[str]:
    lacking = plot.lacks(case.session, scene, played)
    return [each for each in scene.after if each in lacking or (each not in played and _is_later(case, each))]


def _is_later(case: Case, id_: str) -> bool:
    return case.tick_of(name_of(id_)) > case.tick


def _sources(case: Case, scene: Scene) -> list[Step]:
    """The commonest cause of a refusal is a teller who lacks her source."""
    tellings = [(each["from"], each["source"]) for each in scene.requests if each.get("source")]
    steps = []
    for teller, source in tellings:
        if case.sort(name_of(source)) not in RECORD:
            steps.append(case.step(False, f"its source {source} has not been written"))
        elif case.sort(name_of(teller)) == "agent":
            steps.append(explain_record(case, teller, name_of(source))[1])
    return steps
