"""Play stories, put their questions to `check`, and count."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from omnia.datalog.engine import Limits
from omnia.formats import open_world
from omnia.graph import files
from omnia.graph.vocabulary import DEFAULT_NAMESPACE
from omnia.knowledge.core.session import Session
from omnia.lab.tom.staging import ONLOOKER, SETTING, Staging
from omnia.lab.tom.stories import Kind, Story
from omnia.world import World


class Tally(BaseModel):
    correct: int
    total: int


class Miss(BaseModel):
    story: str
    line: int
    kind: Kind
    chain: list[str]
    object: str
    expected: str
    answered: str | None


class Score(Tally):
    by_order: dict[str, Tally]
    missed: list[Miss]


def score(stories: Iterable[tuple[int, Story]]) -> Score:
    """Score stories, each given with its line. A question's order is the length of its chain."""
    asked: Counter[int] = Counter()
    missed = []
    store = open_world.new_store(files.in_memory(), "the stories' world", DEFAULT_NAMESPACE)
    with World(Session(store, "sql", Limits())) as world:
        world.declare(**SETTING)
        for line, story in stories:
            staging = Staging(story.events, world.last_tick())
            world.batch(requests=staging.requests)
            for question in story.questions:
                asked[len(question.chain)] += 1
                answered = _answer(world, staging, question.kind, question.chain, question.object)
                if answered != question.answer:
                    about = question.model_dump(include={"kind", "chain", "object"})
                    missed.append(Miss(story=story.id, line=line, expected=question.answer, answered=answered, **about))
    wrong = Counter(len(miss.chain) for miss in missed)
    return Score(
        correct=asked.total() - len(missed),
        total=asked.total(),
        by_order={str(order): Tally(correct=n - wrong[order], total=n) for order, n in sorted(asked.items())},
        missed=missed,
    )


def _answer(world: World, staging: Staging, kind: Kind, chain: Sequence[str], object_: str) -> str | None:
    """The one container, of all in the story, for which `check` gives `holds`."""
    findings = world.check(
        holder=staging.agents[chain[0]] if chain else ONLOOKER,
        tick=staging.first_placed[object_] if kind == "memory" else staging.tick,
        claims=[staging.claim(object_, container, chain[1:]) for container in staging.containers],
    )
    held = [name for name, item in zip(staging.containers, findings.items, strict=True) if item.verdict == "holds"]
    return held[0] if len(held) == 1 else None
