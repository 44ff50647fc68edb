"""From a world to the service that offers it."""

from dataclasses import replace
from typing import Any

from omnia.graph.vocabulary import O
from omnia.knowledge.scenes import plot
from omnia.llm import Models
from omnia.server.chat import front_end_lore
from omnia.server.holder_scope import bound
from omnia.server.play_routes import Audience, Turns
from omnia.server.service import Call, Listener, Service, call_of, ops
from omnia.story import ask_character, clock, saves, vet_speech
from omnia.story.ask_character import Question
from omnia.story.results import Answer, Vetted
from omnia.story.vet_speech import Words
from omnia.story.view import viewpoint
from omnia.values import Name
from omnia.world import World, session_of


def as_play_opens(whole: World, source: str) -> World:
    """A source's steps after `o:opens` have not come, so they are left for play to write. `whole` has them all."""
    session = session_of(whole)
    with session.reading() as version:
        opens = session.store.objects(Name(session.store.namespace), O.opens)
        # A build plays the scenes that fall due after the last step, too.
        has_scenes = bool(plot.of(session).scenes)
    if not has_scenes and not any(isinstance(tick, int) and tick < version.last_tick for tick in opens):
        return whole
    whole.close()
    opening = saves.new_world(source, None, saves.Setup(), session.engine_name, replace=False)
    session_of(opening).limits = session.limits
    return opening


def offer(
    world: World,
    models: Models,
    *,
    holder: str | None = None,
    read_only: bool = False,
    may_undo: bool = False,
    audience: Audience | None = None,
    **game: Any,
) -> Service:
    """The other settings are those of `Game`. A holder is the player."""
    session, budget = session_of(world), game.get("budget")
    if (embedder := models.embedder()) is not None:
        world = World(session, embedder)
    if budget is not None:
        viewpoint.check_budget(budget)
    if holder is not None:
        with session.reading():
            holder = session.catalog.agent(holder, "the holder").id
    turns = Turns(world, models, {**game, "player": holder or game.get("player")}, audience)
    if game.get("player") is not None:
        # One who cannot be played is refused now, and not at her first turn.
        turns.game()

    def answer(request: Question, listener: Listener | None) -> Answer:
        if budget is not None and "budget" not in request.model_fields_set:
            request = request.model_copy(update={"budget": budget})
        return ask_character.answer(session, models, request, listener)

    def ask(request: Question) -> Answer:
        """Have a model answer as a character, and cut whatever she cannot say. Only `text` is for a player's eyes."""
        return answer(request, None)

    def voice(listener: Listener | None) -> Call:
        def chat(request: Question) -> Answer:
            return answer(front_end_lore.screened(session, request, is_bound=holder is not None), listener)

        return call_of(chat, writes=True)

    def vet(request: Words) -> Vetted:
        """Cut from a speech whatever the holder could not say. Only `text` is for a player's eyes."""
        return vet_speech.vetted(session, models, request)

    def say(request: Words) -> Answer:
        """Write a speech as an event, so that those who hear it gain its claims. Nothing is cut."""
        return vet_speech.said(session, models, request)

    def characters() -> dict[str, str]:
        with session.reading():
            return front_end_lore.cast_of(session)

    def now() -> int:
        with session.reading():
            return clock.now(session).tick

    # Even with no asker, a world file keeps the calls to models.
    calls = {**ops(world), "ask": call_of(ask, writes=True), **turns.calls()}
    calls |= {"vet": call_of(vet, writes=False), "say": call_of(say, writes=True)}
    service = Service(calls, characters, voice)
    if holder is not None:
        service = bound(service, holder, now, may_undo=may_undo)
    if read_only:
        reads = {name: call for name, call in service.calls.items() if not call.writes}
        service = replace(service, calls=reads, is_read_only=True)
    return replace(service, stop_all=turns.stop_all)
