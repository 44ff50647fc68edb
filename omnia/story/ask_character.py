"""`ask`: voice one character."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from pydantic import Field

from omnia.errors import OmniaError, brief
from omnia.graph.store import Store
from omnia.graph.vocabulary import O
from omnia.knowledge.core import wording
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.guises import appears_as
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.base import Id, Natural, Shape, Text, validated
from omnia.knowledge.requests.writes import Commit, Holding, Transmit
from omnia.knowledge.write import transaction
from omnia.llm import Model, Models
from omnia.llm.router import models_of
from omnia.story import clock, rules
from omnia.story.call_log import Journal
from omnia.story.prose import naming
from omnia.story.results import Answer
from omnia.story.turn import check_lines, hearers
from omnia.story.turn.script import Script
from omnia.story.view import outlook, viewpoint
from omnia.story.view.outlook import Outlook
from omnia.story.view.viewpoint import Viewpoint
from omnia.values import name_of
from omnia.world import World, session_of

LONGEST_TEXT = 8000
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# Of an earlier conversation, the newest so many characters are kept.
_LONGEST_HISTORY = 6000
_LONGEST_LINE = 2000
# Lore that so many exchanges called up stays for a follow-up.
_FOLLOWED = 3


class Overheard(Shape):
    speaker: Text
    text: Text


class Exchange(Shape):
    question: Text
    # What others said after the question, and before her answer.
    overheard: list[Overheard] = Field(default_factory=list)
    answer: Text


class Question(Shape):
    holder: Id
    question: Text
    tick: Natural | None = None
    from_: Id | None = Field(None, alias="from")
    show: list[Id] = Field(default_factory=list)
    history: list[Exchange] = Field(default_factory=list)
    overheard: list[Overheard] = Field(default_factory=list)
    budget: Natural = viewpoint.BUDGET
    still_at: Natural | None = None


def ask(
    world: World | str | os.PathLike[str],
    question: str,
    *,
    holder: str,
    tick: int | None = None,
    from_: str | None = None,
    show: Sequence[str] = (),
    history: Sequence[Mapping[str, Any]] = (),
    budget: int | None = None,
    provider: str | Model | Models | None = None,
    model: str | None = None,
    base_url: str | None = None,
    seed: int | None = None,
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    extractor: str | None = None,
    on_sentence: Callable[[str], object] | None = None,
) -> Answer:
    """Have a character answer, and cut whatever she cannot say. `on_sentence` gets each that stands, once checked."""
    fields = {"tick": tick, "from": from_, "show": show, "history": history, "budget": budget}
    request = validated(Question, {"holder": holder, "question": question, **fields})
    models = models_of(provider, model=model, base_url=base_url, seed=seed, config=config, extractor=extractor)
    with opened(world) as session:
        return answer(session, models, request, on_sentence)


@contextmanager
def opened(world: World | str | os.PathLike[str]) -> Iterator[Session]:
    with nullcontext(world) if isinstance(world, World) else World.open(world) as found:
        yield session_of(found)


def checked_text(text: str, what: str) -> str:
    # A model's reply loses its control characters, so no decoder could quote a word that had one inside it.
    text = _CONTROL.sub(" ", text)
    if not text.strip():
        raise OmniaError("invalid", f"the {what} is empty. Write something in it.")
    if len(text) > LONGEST_TEXT:
        raise OmniaError("too-large", f"the {what} is over {LONGEST_TEXT:,} characters. Shorten it.")
    return text.strip()


def answer(
    session: Session, models: Models, request: Question, on_sentence: Callable[[str], object] | None = None
) -> Answer:
    question = " ".join(checked_text(request.question, "question").split())
    viewpoint.check_budget(request.budget)
    with session.reading() as version:
        point, branch = _viewpoint(session, request, question), version.branch
        keeps_calls = is_writable_file(session.store)
    point = viewpoint.with_meaning(session, models, point)
    with session.reading(point.version):
        seen = outlook.look(session, point)
    asker = next(map(name_of, point.listeners or ()), None)
    who = "Someone" if asker is None else seen.names[asker]
    shown = [f"{who} shows you {seen.names[name_of(id_)]}." for id_ in point.shown]
    asked = [*shown, f"{who} says to you: “{question}”", *_fitted(_overheard(request.overheard))]
    conversation = "\n".join([*_fitted(_earlier(request.history, who)), *asked])

    journal = Journal(session.store if keeps_calls else None, models, seen.viewpoint.version)
    voice = check_lines.Voice(session, journal, seen, question, [asker] if asker else [], cuts=True)
    said = voice.answer(conversation, on_sentence)
    recorded = []
    if request.from_ is not None:
        with session.writing() as version:
            clock.require_branch(version, branch)
            recorded = _record(session, seen, request.from_, question, said)
            Script(session).answer()
    if on_sentence is not None and not check_lines.text_of(said):
        on_sentence(check_lines.SILENCE)
    return Answer(
        text=check_lines.text_of(said) or check_lines.SILENCE, lines=[each.line for each in said], recorded=recorded
    )


def is_writable_file(store: Store) -> bool:
    (_, _, file), *_ = store.connection.execute("PRAGMA database_list")
    return bool(file) and os.access(file, os.W_OK) and os.access(Path(file).parent, os.W_OK)


def _viewpoint(session: Session, request: Question, question: str) -> Viewpoint:
    catalog, now = session.catalog, clock.now(session)
    holder = catalog.agent(request.holder, "the holder")
    if request.from_ is not None and catalog.agent(request.from_, "the asker") == holder:
        raise OmniaError("invalid", "nobody asks herself. Name another as the asker, or none.")
    if request.show and request.from_ is None:
        raise OmniaError("invalid", "someone must do the showing. Name the asker too (--from).")
    tick = now.tick if request.tick is None else request.tick
    speakers = [(name_of(each), O.world) for each in (request.holder, request.from_) if each is not None]
    if helpless := rules.names(rules.solve(session, tick, "misfit", cued=speakers)[0]):
        problem = f"{helpless[0].id} cannot act at tick {tick}, so can neither ask nor answer."
        raise OmniaError("invalid", f"{problem} Name another character, or another tick.")
    point = Viewpoint(
        holder=request.holder,
        version=session.store.version.id,
        tick=tick,
        second=now.second if tick == now.tick and clock.last_mark(session) else None,
        listeners=[] if request.from_ is None else [appears_as(session, request.from_, tick)],
        shown=[catalog.require(id_, "the thing shown", ENTITY).name.id for id_ in request.show],
        topic=question,
        earlier=" ".join(text for _, text in _earlier(request.history[-_FOLLOWED:], ""))[-_LONGEST_LINE:],
        budget=request.budget,
        still_at=request.still_at,
    )
    return viewpoint.with_past(session, point, [question])


def _overheard(lines: Sequence[Overheard]) -> list[tuple[str, str]]:
    return [(f"You heard {brief(' '.join(each.speaker.split()))} say", each.text) for each in lines]


def _earlier(history: Sequence[Exchange], who: str) -> list[tuple[str, str]]:
    return [
        line
        for each in history
        for line in ((f"{who} said", each.question), *_overheard(each.overheard), ("You said", each.answer))
    ]


def _fitted(lines: Sequence[tuple[str, str]]) -> list[str]:
    """The newest lines that fit. A long one loses its middle, so that it does not crowd out the rest."""
    kept, room = [], _LONGEST_HISTORY
    for lead, text in reversed(lines):
        said, half = " ".join(_CONTROL.sub(" ", text).split()), min(room, _LONGEST_LINE) // 2
        if said and half > len(lead):
            kept.append(f"{lead}: “{said if len(said) <= 2 * half else f'{said[:half]} … {said[-half:]}'}”")
            room -= len(kept[-1])
    return kept[::-1]


def _record(session: Session, seen: Outlook, asker: str, question: str, said: list[check_lines.Said]) -> list[str]:
    """Both remember the words, and the asker is told each claim."""
    point = seen.viewpoint
    common: dict[str, Any] = {"second": point.second, "guards": seen.open_guards}
    her, him = naming.mention(seen.here.face), naming.mention(name_of(appears_as(session, asker, point.tick)))
    asked, words = (wording.escaped(text) for text in (question, check_lines.text_of(said) or check_lines.SILENCE))
    showing = "".join(f" showed {naming.mention(name_of(id_))}, and" for id_ in point.shown)
    memories = {
        point.holder: f"{him}{showing} said to you: “{asked}” You said: “{words}”",
        asker: f"You{showing} said to {her}: “{asked}” {her} said: “{words}”",
    }
    holdings = [Holding(holder=each, text=text, attitude="remembers", **common) for each, text in memories.items()]
    transaction.as_step(session, Commit(tick=point.tick, records=list(holdings)))
    lost = hearers.lost(
        session,
        point.tick,
        seen,
        check_lines.lines_of(said),
        question=(question, None),
        to=[name_of(each) for each in point.listeners or ()],
        shown=[name_of(each) for each in point.shown],
        asker=[(name_of(asker),)],
    )
    recorded = []
    for claim, source in dict.fromkeys(told[:2] for each in said for told in each.told if not lost[told.claim]):
        telling = {"from": point.holder, "to": asker, "tick": point.tick, "claim": session.catalog.spelt(claim)}
        manner = {"intent": "deceptive"} if source is None else {"source": source.id}
        recorded += transaction.as_step(session, Transmit.model_validate({**telling, **manner, **common}))
    return recorded
