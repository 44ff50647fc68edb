"""`Game`: the turn loop. All its state is in the world, so any program that opens the save goes on the same."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from types import TracebackType
from typing import Any, Self, cast

from omnia.errors import OmniaError
from omnia.formats.open_world import StrPath
from omnia.graph import log
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.session import EngineName
from omnia.knowledge.read import ending
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.base import validated
from omnia.knowledge.requests.replies import Reached
from omnia.knowledge.scenes import plot
from omnia.llm import Model, ModelError, Models
from omnia.llm.router import models_of
from omnia.story import ask_character, call_log, clock, saves, taking_back
from omnia.story.call_log import Journal
from omnia.story.moves import choosing, doing, offers
from omnia.story.moves.offers import Listed, Offers
from omnia.story.results import Call, Move, Notebook, Turn, View
from omnia.story.roles.actor import FIELDS, TURN, without_echo
from omnia.story.saves import Setup
from omnia.story.turn import meanwhile, next_actor, opening, propose, takes, write
from omnia.story.turn.check_lines import Voice
from omnia.story.turn.meanwhile import OvertakenError
from omnia.story.turn.opening import Listener, Opening
from omnia.story.view import news, notebook, outlook, viewpoint
from omnia.story.view.outlook import Outlook
from omnia.values import Name, name_of
from omnia.world import World, session_of

Config = str | os.PathLike[str] | Mapping[str, Any]
# How often a turn is read, if other players keep changing what it would mean.
_MOST_TRIES = 3


class Game:
    """A world in play. It may be shared between threads, which take turns unless there are several players."""

    def __init__(
        self,
        world: World,
        *,
        player: str | None = None,
        players: Sequence[str] | None = None,
        budget: int | None = None,
        max_calls: int | None = None,
        keep_unheld: bool | None = None,
        provider: str | Model | Models | None = None,
        model: str | None = None,
        base_url: str | None = None,
        seed: int | None = None,
        config: Config | None = None,
        extractor: str | None = None,
    ) -> None:
        """Play in a world that is open. What is not given is as the world was last played."""
        self.world = world
        self._session = session = session_of(world)
        self._owns_world = False
        self._actors_view: Callable[[Outlook], str] | None = None
        self.models = saves.models_for(
            session, provider, model=model, base_url=base_url, seed=seed, config=config, extractor=extractor
        )
        with session.reading():
            self._saved = saves.setup_of(session)
            given = {
                "player": player,
                "players": players,
                "budget": budget,
                "max_calls": max_calls,
                "keep_unheld": keep_unheld,
            }
            given = {name: value for name, value in given.items() if value is not None}
            kept = {name: each for name, each in self._saved.items() if name != "player" or players is None}
            self._setup = validated(Setup, {**kept, **given, "models": self.models.for_a_save()})
            saves.check(session, self._setup)
        self._players = [name_of(each) for each in self._setup.humans]
        self._locks: dict[str | None, threading.RLock] = {}

    @classmethod
    def start(
        cls,
        scenario: StrPath,
        *,
        save: StrPath | None = None,
        replace: bool = False,
        engine: EngineName = "sql",
        **settings: Any,
    ) -> Self:
        """Begin a scenario, in a new file or in memory. The settings are those of `Game`."""
        options = {name: settings.pop(name, None) for name in ("model", "base_url", "seed", "config", "extractor")}
        models = models_of(settings.pop("provider", None), **options)
        setup = validated(Setup, {**settings, "models": models.for_a_save()})
        return cls._owning(saves.new_world(scenario, save, setup, engine, replace), provider=models, **settings)

    @classmethod
    def resume(cls, save: StrPath, *, engine: EngineName = "sql", **settings: Any) -> Self:
        """Go on with a world file. The settings are those of `Game`."""
        return cls._owning(World.open(saves.existing(save), engine=engine), **settings)

    @classmethod
    def _owning(cls, world: World, **settings: Any) -> Self:
        try:
            game = cls(world, **settings)
            if not game._has_begun():
                game._keep_setup()
        except BaseException:
            world.close()
            raise
        game._owns_world = True
        return game

    def close(self) -> None:
        """Close the world, if `start` or `resume` opened it."""
        if self._owns_world:
            self.world.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    @property
    def player(self) -> str | None:
        """Whom a request is for, if it names nobody. Of several `players`, none is unless `player` was given."""
        return self._setup.player or (self.players[0] if len(self.players) == 1 else None)

    @property
    def players(self) -> list[str]:
        return self._setup.humans

    @property
    def turn(self) -> int:
        """How many turns have been played."""
        return self._now().turn

    @property
    def tick(self) -> int:
        return self._now().tick

    @property
    def time(self) -> datetime:
        """By the story's calendar."""
        with self._session.reading():
            return calendar_of(self._session).date(clock.now(self._session).second)

    @property
    def premise(self) -> str | None:
        """What the player is told as the game begins, in her own names."""
        with self._session.reading():
            return offers.premise(Reader(self._session, self.player, clock.now(self._session).tick))

    @property
    def ending(self) -> Reached | None:
        """The ending that has been reached, in the player's own names. No turn is played after it."""
        with self._session.reading():
            return ending.reached(self._session, self.player)

    @property
    def next_actor(self) -> str | None:
        """None if nobody can act, or the story has ended."""
        with self._session.reading():
            agent = self._next()
        return None if agent is None else agent.id

    def answering(self, player: str | None = None) -> str | None:
        """Whom a model is to act next in answer to her last turn. None once it is hers again."""
        with self._session.reading():
            session, agent = self._session, self._whose(player)
            found = (
                None
                if plot.reached(session)
                else next_actor.answering(session, agent, self._players, takes.passed(session))
            )
        return None if found is None else found.id

    def can_act(self, agent: str) -> bool:
        with self._session.reading():
            return self._can_act(self._session.catalog.agent(agent, "the actor"))

    def view(self, holder: str | None = None) -> View:
        """What she has to go on now. The player's view has what she guards, and a model's has not."""
        with self._session.reading() as version:
            agent = self._whose(holder)
        return self._outlook(agent, version.id, by_model=agent not in self._players).view

    def news(self, holder: str | None = None, *, since: int | None = None) -> list[str]:
        """What has reached her after the turn `since`: by default, in the last turn."""
        session = self._session
        with session.reading():
            now = clock.now(session)
            mark = clock.mark_of(session, max(min(now.turn - 1 if since is None else since, now.turn), 0))
            reader = Reader(session, self._whose(holder).id, now.tick)
            return news.since(reader, mark.order) if mark else []

    def notebook(self, holder: str | None = None) -> Notebook:
        with self._session.reading():
            now = clock.now(self._session)
            return notebook.of(Reader(self._session, self._whose(holder).id, now.tick), now.second)

    def moves(self, holder: str | None = None) -> list[Move]:
        """What she can try with no model. It is made of her view alone, and is empty if she cannot act."""
        with self._session.reading():
            agent = self._whose(holder)
            return [move for move, _ in self._offers(agent).listed()] if self._can_act(agent) else []

    def move(self, move: Move | Mapping[str, Any] | str) -> Turn:
        """Play one of her `moves`, or its JSON, as one turn. No model is called, and nobody else takes a turn."""
        wanted = choosing.wanted(move)
        with self._lock(wanted.holder or self.player):
            self._keep_setup()
            return cast(Turn, self._move(wanted.holder, partial(choosing.chosen, wanted), None))

    def play(self, prose: str | None = None, *, actor: str | None = None, on_sentence: Listener | None = None) -> Turn:
        """Play one turn. With prose it is the player's, and without it a model acts whoever is next.

        `on_sentence` gets what a model says to a player who is alone with her, as each sentence is checked.
        """
        if prose is not None:
            prose = ask_character.checked_text(prose, "turn")
        actor = actor or (self.player if prose else None)
        if self._is_shared and actor is None:
            if prose is not None:
                raise OmniaError("invalid", "the game has several players. Name the actor.")
            actor = self.next_actor
        with self._lock(actor), self._session.in_a_turn():
            self._keep_setup()
            moved = self._move(actor, partial(choosing.typed, prose), None) if prose and actor else None
            for _ in range(_MOST_TRIES - 1 if self._is_shared and not moved else 0):
                with suppress(OvertakenError):
                    return self._play(prose, actor, None, on_sentence)
            return moved or self._play(prose, actor, None, on_sentence)

    @property
    def _is_shared(self) -> bool:
        return len(self._players) > 1

    def _lock(self, actor: str | None) -> "threading.RLock":
        return self._locks.setdefault(actor if self._is_shared else None, threading.RLock())

    def _move(self, actor: str | None, choose: Callable[[Offers], Listed | None], back_to: int | None) -> Turn | None:
        """None if no move is chosen."""
        session = self._session
        with session.writing() as version:
            if back_to is not None:
                taking_back.to(session, back_to, self._players, actor)
            hers = self._offers(self._actor(self._whose(actor).id))
            if (chosen := choose(hers)) is None:
                return None
            move, offer = chosen
            played = doing.play(hers, offer, saves.cues_of(session), self._players)
            before = version.id - 1 if back_to is None else back_to
            return self._logged(played, before, "", actor=move.holder, prose=move.text, by_model=False, move=move)

    def _play(
        self, prose: str | None, actor: str | None, back_to: int | None, listener: Listener | None = None
    ) -> Turn:
        """With `back_to`, the turn follows that version, and what came after it goes only as the turn is written."""
        session = self._session
        with session.reading() as head:
            played = clock.now(session).turn
        with session.reading(back_to) as version:
            agent, now, take = self._actor(actor), clock.now(session), takes.count(session)
        if prose is None and self._setup.players and agent in self._players:
            raise OmniaError("invalid", f"{agent.id} is a player, and no model acts for her. Give her turn as prose.")
        seen = self._outlook(agent, version.id, by_model=prose is None)
        salt = f"{now.turn + 1}.{take}" + f".{agent.id}" * self._is_shared
        calls = Journal(
            session.store, self.models, version.id, turn=now.turn + 1, salt=salt, most=self._setup.max_calls
        )
        cuts, start = not (prose or self._setup.keep_unheld), None
        if listener and not prose and (audience := opening.audience(session, seen, self.players)):
            voice = Voice(session, calls, seen, seen.last_heard.text, seen.here.present, cuts=cuts)
            start = Opening(voice, seen.here.present[0], audience, listener)
        try:
            text = prose or self._perform(calls, seen, start)
            proposal = propose.propose(session, calls, seen, text, by_model=prose is None, cuts=cuts, opening=start)
        except ModelError:
            takes.again(session, version.id, None if prose or back_to is not None else agent)
            raise
        with session.writing() as new:
            if self._is_shared and back_to is None:
                meanwhile.require_no_bearing(session, seen, played, head.branch)
            else:
                clock.require_branch(new, head.branch)
                if clock.now(session).turn != played or (back_to is None and plot.reached(session)):
                    raise OmniaError("conflict", "another program played this turn meanwhile. Try again.")
            if back_to is not None:
                taking_back.to(session, back_to, self._players, actor)
            acts = partial(write.proposed, seen, proposal)
            done = write.enact(
                session, seen.presence, acts, saves.cues_of(session), self._players, by_model=prose is None
            )
            fields = {"actor": agent.id, "prose": text, "by_model": prose is None, "lines": proposal.lines}
            return self._logged(done, version.id, salt, **fields)

    def _logged(self, played: write.Played, before: int, salt: str, **fields: Any) -> Turn:
        store, ((number, tick, second), beats, notes, scenes, reached) = self._session.store, played
        when = {"number": number, "tick": tick, "second": second, "version": store.version.id}
        turn = Turn(**{"lines": [], **when, **fields}, beats=beats, notes=notes, scenes=scenes, ending=reached)
        log.append(store, "turn", {"from": before, "salt": salt, "turn": turn.model_dump()})
        return turn

    def undo(self, player: str | None = None) -> int:
        """Take back her last turn and all since or, with no player, the last turn. It gives how many.

        It is refused once another player has played.
        """
        session = self._session
        with self._lock(player or self.player):
            turns = list(self.transcript())
            with session.writing():
                mark, now = self._last_mark(player), clock.now(session)
                taken, before = taking_back.turn_at(session, turns, mark)
                taking_back.to(session, before, self._players, taken.actor, goes_on=False)
            return now.turn - taken.number + 1

    def retry(self, player: str | None = None) -> Turn:
        """Take back what models have done since her turn, or else the last turn, and play the first again."""
        session = self._session
        with self._lock(player or self.player):
            self._keep_setup()
            turns = list(self.transcript())
            with session.reading():
                hers, last = self._last_mark(player), clock.last_mark(session)
                mark = (clock.mark_of(session, hers.turn + 1) if hers else None) or last
                taken, before = taking_back.turn_at(session, turns, mark)
                taking_back.require_only_hers(session, mark, self._players, hers and hers.actor)
            takes.again(session, before, None)
            if taken.move is not None:
                return cast(
                    Turn, self._move(taken.actor, partial(choosing.chosen, choosing.wanted(taken.move)), before)
                )
            return self._play(None if taken.by_model else taken.prose, taken.actor, before)

    def transcript(self) -> Iterator[Turn]:
        """The turns that stand, oldest first."""
        return call_log.turns(self._session.store)

    def calls(self) -> Iterator[Call]:
        """Every call to a model, those of failed and undone turns too."""
        return (call for call, _ in call_log.logged(self._session.store))

    def _perform(self, calls: Journal, seen: Outlook, start: Opening | None) -> str:
        """The actor's prose."""
        if self._actors_view is not None:
            seen = replace(seen, fields={**seen.fields, "view": self._actors_view(seen)})
        reply = calls.prose("actor", TURN, FIELDS, seen, on_text=start.on_text if start else None)
        return without_echo(reply, seen.view.text)[: ask_character.LONGEST_TEXT]

    def _last_mark(self, player: str | None) -> clock.Mark | None:
        """Hers or, with none named, that of whichever player went last."""
        session, whose = self._session, [self._whose(player)] if player or self.player else self._players
        if not whose:
            return clock.last_mark(session)
        return max(filter(None, (clock.last_mark(session, each) for each in whose)), default=None)

    def _now(self) -> clock.Now:
        with self._session.reading():
            return clock.now(self._session)

    def _whose(self, holder: str | None) -> Name:
        if (id_ := holder or self.player) is None:
            raise OmniaError(
                "invalid", f"the game has {'several players' if self._players else 'no player'}. Name the holder."
            )
        return self._session.catalog.agent(id_, "the holder")

    def _outlook(self, agent: Name, version: int, *, by_model: bool) -> Outlook:
        session = self._session
        with session.reading(version):
            point = viewpoint.at_her_turn(session, agent, self._setup.budget, guarded=by_model)
        point = viewpoint.with_meaning(session, self.models, point)
        with session.reading(version):
            return outlook.look(session, point)

    def _offers(self, agent: Name) -> Offers:
        return Offers(self._session, agent, guarded=agent not in self._players)

    def _can_act(self, agent: Name) -> bool:
        return agent in next_actor.on_stage(self._session) and plot.reached(self._session) is None

    def _next(self) -> Name | None:
        session = self._session
        if plot.reached(session):
            return None
        # Once everyone has failed, each may try again.
        found = (next_actor.next_actor(session, self._players, passed) for passed in (takes.passed(session), ()))
        return next(filter(None, found), None)

    def _actor(self, id_: str | None) -> Name:
        if plot.reached(self._session):
            raise OmniaError("invalid", "the story has ended. Undo a turn to go on.")
        if id_ is None:
            if (agent := self._next()) is None:
                raise OmniaError("invalid", "nobody can act any more, so the story is over. Undo a turn to go on.")
            return agent
        agent = self._session.catalog.agent(id_, "the actor")
        if agent not in next_actor.on_stage(self._session):
            raise OmniaError("invalid", f"{id_} cannot act now. Let another play, or undo a turn.")
        return agent

    def _has_begun(self) -> bool:
        with self._session.reading():
            return clock.last_mark(self._session) is not None

    def _keep_setup(self) -> None:
        session, setup = self._session, self._setup.model_dump()
        if self.player in self._setup.players:
            # Each of several comes with her own requests, and none is the save's own.
            setup["player"] = None
        if setup != self._saved or not self._has_begun():
            with session.writing():
                saves.check(session, self._setup)
                saves.begin(session, 0)
                log.append(session.store, "setup", setup)
            self._saved = setup


def keep_setup(game: Game) -> None:
    """Write how it is played into its save now, and not with its next turn."""
    game._keep_setup()  # noqa: SLF001  (this is the door)


def show_actors(game: Game, view_of: Callable[[Outlook], str]) -> None:
    """Give each actor another text than her view for her turn, as a baseline of the lab does.

    It is no part of the public surface. The call is logged with her true viewpoint, so `omnia audit` fails it.
    """
    game._actors_view = view_of  # noqa: SLF001  (this is the door)
