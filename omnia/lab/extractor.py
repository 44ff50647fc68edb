"""Measure an extractor's precision and recall on labelled sentences.

A claim is right only if its believers, date, subject, relation, object and sign all are. A value's letter case and
leading article do not matter. A speech on which the model fails counts as one in which it found nothing.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from omnia.errors import OmniaError, brief
from omnia.knowledge.claims import SpeltClaim, spell
from omnia.knowledge.requests.base import ClaimField, Id, Shape, Text, validated
from omnia.knowledge.requests.replies import Reply
from omnia.lab import json_lines, utterances
from omnia.llm import ModelError, Models
from omnia.story.ask_character import LONGEST_TEXT
from omnia.story.call_log import Journal
from omnia.story.prose import naming
from omnia.story.view.viewpoint import Viewpoint
from omnia.text import sentences
from omnia.world import World, session_of

# Model-labelled: one model wrote each sentence with its claims, before any extractor had seen it. A "plain" one is in
# the relation's own words, and a "reworded" one is in others, or has a pronoun to resolve.
BUNDLED = Path(__file__).with_name("extractor_speeches.jsonl")
# A larger set, also model-labelled. The local reader was tuned on tuning.jsonl, and never on held_out.jsonl.
SPEECHES = Path(__file__).with_name("speeches")
_FORM = (
    'Write one object a line, such as {"world": "drowned-lantern", "speaker": "marta", "to": "bram", '
    '"sentences": [{"text": "Captain Rourke survived.", "claims": [["rourke", "survived"]]}]}.'
)


class Sentence(Shape):
    text: Annotated[Text, Field(max_length=LONGEST_TEXT)]
    claims: list[ClaimField]
    # Recall is also given for each kind.
    kind: Text | None = None


class Speech(Shape):
    world: Text
    speaker: Id
    to: Id
    question: Annotated[str, Field(max_length=LONGEST_TEXT)] = ""
    sentences: list[Sentence] = Field(min_length=1)


class Case(NamedTuple):
    line: int
    speech: Speech
    world: World


class Share(Reply):
    part: int
    whole: int


class Miss(Reply):
    line: int
    text: str
    labelled: list[Any]
    found: list[Any]


class Measured(Reply):
    model: str
    speeches: int
    sentences: int
    precision: Share
    recall: Share
    recall_by_kind: dict[str, Share]
    # Of the sentences with no claim, those that got none.
    left_blank: Share
    missed: list[Miss]
    # Why the model failed, by the line of the speech.
    failures: dict[int, str]


class _Marked(NamedTuple):
    kind: str | None
    labelled: set[SpeltClaim]
    found: set[SpeltClaim]


@contextmanager
def read(path: Path) -> Iterator[list[Case]]:
    """Each speech, with its world open. The whole file is checked before any model is called."""
    with ExitStack() as stack:

        @functools.cache
        def opened(name: str) -> World:
            beside = path.parent / name
            return stack.enter_context(World.open(beside if beside.suffix or any(beside.glob("*.ttl")) else name))

        cases = []
        for number, fields in json_lines.objects(path, _FORM).items():
            with json_lines.at(str(path), number):
                speech = validated(Speech, fields)
                cases.append(Case(number, speech, opened(speech.world)))
                _check(cases[-1])
        yield cases


def _check(case: Case) -> None:
    _, speech, world = case
    with session_of(world).reading():
        session_of(world).catalog.agent(speech.speaker, "the speaker")
        session_of(world).catalog.agent(speech.to, "the hearer")
    for each in speech.sentences:
        if len(sentences.of(each.text)) != 1:
            raise OmniaError("invalid", f"{brief(each.text)!r} is not one sentence. Give each its own text and claims.")
        world.check(holder=speech.speaker, tick=world.last_tick(), claims=[claim.to_json() for claim in each.claims])


def measure(cases: Sequence[Case], models: Models, at_once: int, on_each: Callable[[], None]) -> Measured:
    """If the model fails on every speech, nothing is measured, and that is an error."""
    marked, missed, failures = [], [], {}
    pool = ThreadPoolExecutor(at_once)
    try:
        for case, answer in zip(cases, [pool.submit(_extracted, case, models) for case in cases], strict=True):
            try:
                extracted = answer.result()
            except ModelError as error:
                failures[case.line] = error.message
                if len(failures) == len(cases):
                    raise
                extracted = [[] for _ in case.speech.sentences]
            for sentence, found in zip(case.speech.sentences, extracted, strict=True):
                labelled = [each.to_json() for each in sentence.claims]
                marked.append(_Marked(sentence.kind, set(map(_loosely, labelled)), set(map(_loosely, found))))
                if marked[-1].labelled != marked[-1].found:
                    missed.append(Miss(line=case.line, text=sentence.text, labelled=labelled, found=found))
            on_each()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    recall, blank = _recall(marked), [each for each in marked if not each.labelled]
    kinds = dict.fromkeys(each.kind for each in marked if each.kind and each.labelled)
    return Measured(
        model=models.describe("extractor"),
        speeches=len(cases),
        sentences=len(marked),
        precision=Share(part=recall.part, whole=sum(len(each.found) for each in marked)),
        recall=recall,
        recall_by_kind={kind: _recall([each for each in marked if each.kind == kind]) for kind in kinds},
        left_blank=Share(part=sum(not each.found for each in blank), whole=len(blank)),
        missed=missed,
        failures=failures,
    )


def _extracted(case: Case, models: Models) -> list[list[Any]]:
    """The claims of each sentence, as play finds them."""
    _, speech, world = case
    version, tick = world.version, world.last_tick()
    point = Viewpoint(holder=speech.speaker, listeners=[speech.to], version=version, tick=tick, second=None)
    text = "\n".join(each.text for each in speech.sentences)
    lines = utterances.lines_of(session_of(world), Journal(None, models, version), point, text, speech.question)
    return [[each.claim for each in line.claims] for line in lines]


def _loosely(claim: object) -> SpeltClaim:
    spelt = spell(claim)
    return spelt._replace(object=" ".join(naming.keywords(str(spelt.object))))


def _recall(marked: Sequence[_Marked]) -> Share:
    right = sum(len(each.labelled & each.found) for each in marked)
    return Share(part=right, whole=sum(len(each.labelled) for each in marked))
