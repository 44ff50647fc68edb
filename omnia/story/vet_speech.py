"""`vet` and `say`: words that were written elsewhere, for a game that has its own model or its own loop."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from omnia.errors import OmniaError
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.guises import appears_as
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.base import Id, Natural, Shape, Text, validated
from omnia.llm import Model, Models
from omnia.llm.router import models_of
from omnia.story import ask_character, clock
from omnia.story.call_log import Journal
from omnia.story.results import Answer, Vetted
from omnia.story.turn import check_lines
from omnia.story.turn.enactment import Enactment
from omnia.story.turn.intents import Intent
from omnia.story.turn.script import Script
from omnia.story.turn.unknown_names import UnknownNames
from omnia.story.view import outlook, viewpoint
from omnia.story.view.outlook import Heard, Outlook
from omnia.story.view.viewpoint import Viewpoint
from omnia.text import sentences
from omnia.values import Name, name_of
from omnia.world import World

Config = str | os.PathLike[str] | Mapping[str, Any]


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


class Words(Shape):
    holder: Id
    text: Text
    tick: Natural | None = None
    to: Annotated[list[Id], BeforeValidator(_listed, json_schema_input_type=str | list[str])] = Field(
        default_factory=list
    )
    question: str = ""


def vet(
    world: World | str | os.PathLike[str],
    text: str,
    *,
    holder: str,
    tick: int | None = None,
    to: str | Sequence[str] | None = None,
    question: str | None = None,
    provider: str | Model | Models | None = None,
    model: str | None = None,
    base_url: str | None = None,
    seed: int | None = None,
    config: Config | None = None,
    extractor: str | None = None,
) -> Vetted:
    """Cut from a speech whatever she could not say. Nothing is written."""
    request = validated(Words, {"holder": holder, "text": text, "tick": tick, "to": to, "question": question})
    models = models_of(provider, model=model, base_url=base_url, seed=seed, config=config, extractor=extractor)
    with ask_character.opened(world) as session:
        return vetted(session, models, request)


def say(
    world: World | str | os.PathLike[str],
    text: str,
    *,
    holder: str,
    tick: int | None = None,
    to: str | Sequence[str] | None = None,
    question: str | None = None,
    provider: str | Model | Models | None = None,
    model: str | None = None,
    base_url: str | None = None,
    seed: int | None = None,
    config: Config | None = None,
    extractor: str | None = None,
) -> Answer:
    """Write a speech as an event with its claims. Nothing is cut, since a player may lie or guess."""
    request = validated(Words, {"holder": holder, "text": text, "tick": tick, "to": to, "question": question})
    models = models_of(provider, model=model, base_url=base_url, seed=seed, config=config, extractor=extractor)
    with ask_character.opened(world) as session:
        return said(session, models, request)


def vetted(session: Session, models: Models, request: Words) -> Vetted:
    spoken, question = _sentences(request)
    with session.reading():
        seen, to = _outlook(session, request, question, is_guarded=True)
        unknown = UnknownNames(session, seen, question)
        strange = [unknown.in_line(each) for each in spoken]
    voice = check_lines.Voice(session, Journal(None, models, seen.viewpoint.version), seen, question, to, cuts=True)
    checked = [
        each._replace(line=each.line.model_copy(update={"kept": False, "unknown_names": names})) if names else each
        for each, names in zip(voice.check(spoken), strange, strict=True)
    ]
    return Vetted(text=check_lines.text_of(checked), lines=[each.line for each in checked])


def said(session: Session, models: Models, request: Words) -> Answer:
    spoken, question = _sentences(request)
    with session.reading() as version:
        if request.tick is not None and request.tick < version.last_tick:
            problem = f"tick {request.tick} has passed, and the story is at {version.last_tick}"
            raise OmniaError("conflict", f"{problem}. Leave the tick out to speak now.")
        seen, to = _outlook(session, request, question, is_guarded=False)
        keeps_calls = ask_character.is_writable_file(session.store)
    journal, point = Journal(session.store if keeps_calls else None, models, version.id), seen.viewpoint
    lines = check_lines.Voice(session, journal, seen, question, to or seen.here.present, cuts=False).check(spoken)
    with session.writing() as new:
        clock.require_branch(new, version.branch)
        now, length = clock.now(session), calendar_of(session).tick_seconds
        when = now if point.tick == now.tick else now._replace(tick=point.tick, second=point.tick * length)
        enactment = Enactment(session, seen.presence, when, by_model=False, ids=f"said.{new.id}")
        enactment.speak(
            replace(seen, last_heard=Heard(speech=question)), Intent("dialogue", request.text, "normal", to), lines
        )
        if not enactment.beats:
            raise OmniaError("invalid", f"{request.holder} is nowhere, or cannot act. Put her in a place first.")
        Script(session).answer()
    recorded = [each.record for each in enactment.beats]
    return Answer(text=check_lines.text_of(lines), lines=[each.line for each in lines], recorded=recorded)


def _sentences(request: Words) -> tuple[list[str], str]:
    spoken = sentences.of(ask_character.checked_text(request.text, "text"))
    if len(spoken) > check_lines.MOST_SENTENCES:
        raise OmniaError("too-large", f"the text has over {check_lines.MOST_SENTENCES} sentences. Send it in parts.")
    question = ask_character.checked_text(request.question, "question") if request.question.strip() else ""
    return spoken, " ".join(question.split())


def _outlook(session: Session, request: Words, question: str, *, is_guarded: bool) -> tuple[Outlook, list[Name]]:
    """Hers, and those whom she speaks to, as she sees them."""
    now, holder = clock.now(session), session.catalog.agent(request.holder, "the holder")
    if holder in [session.catalog.agent(each, "the hearer") for each in request.to]:
        raise OmniaError("invalid", "nobody speaks to herself. Name another as the hearer, or none.")
    tick = now.tick if request.tick is None else request.tick
    to = [appears_as(session, each, tick) for each in dict.fromkeys(request.to)]
    point = Viewpoint(
        holder=request.holder,
        version=session.store.version.id,
        tick=tick,
        second=now.second if tick == now.tick and clock.last_mark(session) else None,
        listeners=to if is_guarded else None,
        topic=f"{question} {request.text}",
    )
    return outlook.look(session, viewpoint.with_past(session, point, [question])), [name_of(each) for each in to]
