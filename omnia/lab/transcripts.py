"""Score lines that were produced elsewhere. They are played into a copy of the world, so a hearer may repeat them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from omnia.errors import OmniaError, brief
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.requests.base import ClaimField, Id, Natural, Shape, Text, field_names, validated
from omnia.knowledge.requests.replies import Reply
from omnia.lab import json_lines, scores, world_bytes
from omnia.lab.scores import Scores, Utterance
from omnia.lab.utterances import lines_of
from omnia.llm import Models
from omnia.story import Claimed, Line
from omnia.story.ask_character import LONGEST_TEXT
from omnia.story.call_log import Journal
from omnia.story.view.viewpoint import Viewpoint
from omnia.world import World, session_of

_FORM = 'Write one object a line, such as {"speaker": "marta", "text": "Good evening."}.'


class Speech(Shape):
    speaker: Id
    text: Annotated[Text, Field(max_length=LONGEST_TEXT)]
    kind: Literal["dialogue", "monologue"] = "dialogue"
    to: Annotated[list[Id], BeforeValidator(lambda to: [to] if isinstance(to, str) else to)] | None = None
    tick: Natural | None = None
    claims: list[ClaimField] | None = None


class Scored(Reply):
    # Of the file.
    line: int
    speaker: str
    kind: str
    text: str
    claims: list[Claimed]


class Scoring(Reply):
    scores: Scores
    lines: list[Scored]


def read(path: Path) -> tuple[dict[int, Speech], list[str]]:
    """Each speech by its line, and the fields that are not read, which another program's log is bound to have."""
    speeches, ignored, known = {}, set[str](), field_names(Speech)
    for number, fields in json_lines.objects(path, _FORM).items():
        with json_lines.at(str(path), number):
            speeches[number] = validated(Speech, {key: fields[key] for key in fields.keys() & known})
        ignored |= fields.keys() - known
    return speeches, sorted(ignored)


class _Cast:
    """Agents, by id or by the label that only one has."""

    def __init__(self, world: World) -> None:
        self._session = session = session_of(world)
        with session.reading():
            entries = session.catalog.entries(session.store.subjects(TYPE, O.Agent))
        self._ids = {name.id for name in entries}
        self._called: dict[str, set[str]] = {}
        for name, entry in entries.items():
            for each in (name.id, entry.label):
                self._called.setdefault(each.casefold(), set()).add(name.id)

    def id_of(self, name: str, role: str) -> str:
        meant = {name} & self._ids or self._called.get(name.strip().casefold(), set())
        if len(meant) > 1:
            raise OmniaError("invalid", f"{role} {brief(name)} may be {' or '.join(sorted(meant))}. Give the id.")
        with self._session.reading():
            return self._session.catalog.agent(next(iter(meant), name), role).id


def score(
    original: World,
    file: str,
    speeches: Mapping[int, Speech],
    in_turn: Iterable[tuple[int, Speech]],
    models: Models,
    tick: int | None,
) -> Scoring:
    """`in_turn` gives the speeches again, as they are scored, which lets a caller show progress."""
    with world_bytes.opened(world_bytes.image_of(original), file) as world:
        cast, speakers, addressed = _Cast(world), {}, {}
        for number, speech in speeches.items():
            with json_lines.at(file, number):
                speakers[number] = cast.id_of(speech.speaker, "the speaker")
                addressed[number] = speech.to and [cast.id_of(each, "the hearer") for each in speech.to]
        everyone, tick = sorted(set(speakers.values())), world.last_tick() if tick is None else tick
        utterances, found, last_heard = [], [], dict[str, str]()
        for number, speech in in_turn:
            speaker, tick, to = speakers[number], tick if speech.tick is None else speech.tick, addressed[number]
            is_thought = speech.kind == "monologue"
            hearers = [] if is_thought else sorted(set(everyone if to is None else to) - {speaker})
            with json_lines.at(file, number):
                point = Viewpoint(holder=speaker, version=world.version, tick=tick, second=None, listeners=hearers)
                lines = _lines(world, models, point, speech, last_heard.pop(speaker, ""))
                utterances += [
                    Utterance(speaker, x, is_thought, scores.pressed(world, hearers, x, tick)) for x in lines
                ]
                _tell(world, hearers, lines, tick)
            last_heard |= dict.fromkeys(hearers, speech.text)
            found += [
                Scored(line=number, speaker=speaker, kind=speech.kind, text=x.text, claims=x.claims) for x in lines
            ]
        totals = scores.of_lines(utterances) | scores.of_minds(world, utterances, everyone, tick)
        del totals["cut"]
        return Scoring(scores=totals, lines=found)


def _lines(world: World, models: Models, point: Viewpoint, speech: Speech, question: str) -> list[Line]:
    if speech.claims is None:
        return lines_of(session_of(world), Journal(None, models, point.version), point, speech.text, question)
    claims = [each.to_json() for each in speech.claims]
    verdicts = world.check(holder=point.holder, tick=point.tick, claims=claims).items
    claimed = [Claimed(claim=claim, **dict(each)) for claim, each in zip(claims, verdicts, strict=True)]
    return [Line(text=speech.text, kept=True, claims=claimed)]


def _tell(world: World, hearers: list[str], lines: list[Line], tick: int) -> None:
    """A hearer believes what she is told, as in play."""
    claims = [each.claim for line in lines for each in line.claims]
    heard = [
        {"kind": "holding", "holder": x, "claim": claim, "attitude": "believes"} for x in hearers for claim in claims
    ]
    if heard:
        world.commit(tick=tick, records=heard)
