"""Turns of play as calls. One request is a whole round, so that a game needs no loop of its own."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from omnia.errors import OmniaError
from omnia.knowledge.core import guises
from omnia.knowledge.read import ending
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.base import Id, Natural, Shape, Text
from omnia.knowledge.requests.replies import Reached, Reply
from omnia.knowledge.scenes import plot
from omnia.llm import ModelError, Models
from omnia.server.service import Call, Harmless, call_of
from omnia.server.stopping import Stop
from omnia.story import Game, clock
from omnia.story.failures import Failures
from omnia.story.moves import offers
from omnia.story.moves.choosing import NOT_HERS, Wanted
from omnia.story.results import Move, Notebook, Sentence, Turn, View
from omnia.story.turn import next_actor, takes
from omnia.story.view import outlook, own_turns
from omnia.story.view.surroundings import Surroundings
from omnia.values import name_of
from omnia.world import World, session_of

_log = logging.getLogger(__name__)


class InTurn(Shape):
    # The `played` that was last shown. If it has changed the request is refused, so it is safe to send again.
    after: Natural | None = None


class Play(InTurn):
    prose: Text | None = None
    actor: Id | None = None


class Look(Shape):
    holder: Id | None = None
    since: Natural | None = None


class Whose(Shape):
    holder: Id | None = None


class Back(Whose, InTurn):
    pass


class Choice(Wanted, InTurn):
    """A move as it was listed: as these fields, or as `move`, which may be its handle alone."""

    move: Wanted | Text | None = None


class Moves(Reply):
    moves: list[Move]


class Stopped(Reply):
    stopped: bool


class Shown(Reply):
    """What a player may be shown."""

    tick: int
    view: View | None
    news: list[str]
    can_act: bool
    premise: str | None
    goals: list[str]
    # How many turns of hers stand or, for nobody, how many of all.
    played: int
    # A round of hers is under way.
    is_waiting: bool
    # Someone whom she sees has yet to answer her words. `play` with no prose has him do so.
    unanswered: bool


class Standing(Shown):
    ending: Reached | None
    turn: int
    next_actor: str | None


class Round(Standing):
    turns: list[Turn]
    # Why a model lost its turn.
    failures: list[str]


class Audience(Protocol):
    """Those who follow a round while it is played."""

    def hear(self, sentence: Sentence) -> None: ...

    def look(self) -> None:
        """A turn has been written."""


class Turns:
    def __init__(
        self, world: World, models: Models, settings: Mapping[str, Any], audience: Audience | None = None
    ) -> None:
        """The settings are those of `Game`."""
        self._world, self._models, self._settings, self._audience = world, models, settings, audience
        self._hear = audience.hear if audience else None
        self._locks: dict[str | None, threading.Lock] = {}
        self._under_way: dict[Stop, str | None] = {}

    @contextmanager
    def _round_of(self, actor: str | None, after: int | None) -> Iterator[tuple[Game, Stop]]:
        """Rounds wait for one another, unless they are those of different players."""
        stop = Stop()
        game = self.game(self._models.through(stop))
        whose = self._under_way[stop] = _queue_of(game, actor)
        try:
            with self._locks.setdefault(whose, threading.Lock()):
                if after is not None and after != _played(game, actor if actor in game.players else game.player):
                    raise Harmless("conflict", "a turn has been played or taken back since. Look again.")
                yield game, stop
        finally:
            del self._under_way[stop]

    def game(self, models: Models | None = None) -> Game:
        """A new one for each request, as other writes may give the world its cast or take it away."""
        return Game(self._world, provider=models or self._models, **self._settings)

    def calls(self) -> dict[str, Call]:
        return {
            "view": call_of(self.view, writes=False),
            "notebook": call_of(self.notebook, writes=False),
            "play": call_of(self.play, writes=True),
            "moves": call_of(self.moves, writes=False),
            "move": call_of(self.move, writes=True),
            "stop": call_of(self.stop, writes=True),
            "undo_turn": call_of(self.undo_turn, writes=True),
            "retry_turn": call_of(self.retry_turn, writes=True),
        }

    def view(self, request: Look) -> Standing:
        """Where play stands: her view, and the news that has reached her since her last turn began."""
        game = self.game()
        holder = request.holder or game.player
        is_waiting = _queue_of(game, holder) in list(self._under_way.values())
        return _standing(game, holder, request.since).model_copy(update={"is_waiting": is_waiting})

    def notebook(self, request: Whose) -> Notebook:
        """What she saw, was told and by whom, doubts, has concluded and knows."""
        return self.game().notebook(request.holder)

    def stop(self, request: Whose) -> Stopped:
        """Stop waiting for the models of her round. The turns that have been played stand."""
        whose = _queue_of(self.game(), request.holder)
        stops = [each for each, its in list(self._under_way.items()) if its == whose]
        for each in stops:
            each.stop()
        return Stopped(stopped=bool(stops))

    def stop_all(self) -> None:
        for each in list(self._under_way):
            each.stop()

    def play(self, request: Play) -> Round:
        """Play a turn: what she "says", *does* or (thinks). Models then act the others until it is hers again."""
        with self._round_of(request.actor, request.after) as (game, stop):
            _require_no_ending(game)
            actor = request.actor or _whose_turn(game, request.prose)
            first = game.play(request.prose, actor=actor, on_sentence=self._hear)
            viewer = game.player if request.actor in (None, game.player) else None
            viewer = request.actor if request.actor in game.players else viewer
            return self._round(game, stop, first, viewer, first.number - 1, None if request.actor else game.player)

    def moves(self, request: Whose) -> Moves:
        """What she can try with no model, made of her view alone."""
        return Moves(moves=self.game().moves(request.holder))

    def move(self, request: Choice) -> Round:
        """Play one of her `moves` as one turn. No model is called, and nobody else takes a turn."""
        inner = Wanted(handle=request.move) if isinstance(request.move, str) else request.move or Wanted()
        fields = inner.model_dump(exclude_none=True) | request.model_dump(exclude_none=True, exclude={"move", "after"})
        with self._round_of(fields.get("holder"), request.after) as (game, stop):
            _require_no_ending(game)
            try:
                turn = game.move(fields)
            except OmniaError as error:
                raise Harmless(error.code, error.problem) if error.problem == NOT_HERS else error from None
            return self._round(game, stop, turn, turn.actor, turn.number - 1, None)

    def undo_turn(self, request: Back) -> Standing:
        """Take back the player's last turn and all that was written since or, with no player, the last turn."""
        with self._round_of(request.holder, request.after) as (game, _):
            viewer = request.holder or _sole_player(game)
            game.undo(request.holder)
            return _standing(game, viewer, None)

    def retry_turn(self, request: Back) -> Round:
        """Have the others answer the player's last turn again or, with no player, play the last turn again."""
        with self._round_of(request.holder, request.after) as (game, stop):
            viewer = request.holder or _sole_player(game)
            return self._round(game, stop, game.retry(request.holder), viewer, None, request.holder or game.player)

    def _round(
        self, game: Game, stop: Stop, first: Turn, viewer: str | None, since: int | None, player: str | None
    ) -> Round:
        """Models go on until they have answered the `player`."""
        # The count is never cleared, since one request waits for the whole round.
        turns, failures, audience = [first], Failures(), self._audience
        while player and not (failures.are_too_many or stop.is_stopped) and (actor := game.answering(player)):
            if audience:
                audience.look()
            try:
                turns.append(game.play(actor=actor, on_sentence=self._hear))
            except OmniaError as error:
                # The first turn is written. To refuse the request now would have a client send it twice.
                failures.add(error)
                _log.warning("a turn was not played: %a", error.message)
                if not isinstance(error, ModelError) and not (error.code == "conflict" and len(game.players) > 1):
                    break
        return Round(**dict(_standing(game, viewer, since)), turns=turns, failures=failures.reasons)


def _queue_of(game: Game, actor: str | None) -> str | None:
    whose = actor or game.player
    return whose if len(game.players) > 1 and whose in game.players else None


def _played(game: Game, holder: str | None) -> int:
    if holder is None:
        return game.turn
    with session_of(game.world).reading():
        return own_turns.count(session_of(game.world), name_of(holder))


def _owing(game: Game, player: str) -> str | None:
    """One whom she sees who has yet to answer her words, though his model may have failed."""
    session, her = session_of(game.world), name_of(player)
    with session.reading():
        owed = next_actor.answering(session, her, [*map(name_of, game.players)], ())
        if owed is None or plot.reached(session):
            return None
        tick, mark = clock.now(session).tick, clock.last_mark(session, her)
        last = own_turns.after(session, her, mark.order - 1 if mark else 0, 1)
        if not last or last[0].turn.move:
            return None
        worn, seen = guises.worn(session, tick), Surroundings(Reader(session, player, tick)).present
        return next((each.id for each in (owed, *sorted(takes.passed(session))) if worn.get(each, each) in seen), None)


def _sole_player(game: Game) -> str | None:
    """Once another person has played too, a request that names nobody may be his."""
    return game.player if all(turn.by_model or turn.actor == game.player for turn in game.transcript()) else None


def _require_no_ending(game: Game) -> None:
    if game.ending is not None:
        raise Harmless("conflict", "the story has ended, and no turn is played after that.")


def _whose_turn(game: Game, prose: str | None) -> str | None:
    """None leaves it to the game."""
    if game.player is None:
        if prose is not None:
            raise OmniaError("invalid", "the game has no one player. Name the actor, or serve it with --play AGENT.")
        return None
    if not game.can_act(game.player):
        if prose is not None:
            raise Harmless("conflict", "she cannot act now. Send no prose, and the story goes on without her.")
        return None
    if (actor := game.player if prose is not None else game.answering() or _owing(game, game.player)) is None:
        raise Harmless("invalid", 'it is her turn. Send it as prose, such as "look around".')
    return actor


def _standing(game: Game, holder: str | None, since: int | None) -> Standing:
    where: dict[str, Any] = {"tick": game.tick, "turn": game.turn, "next_actor": game.next_actor}
    where |= {"played": _played(game, holder), "is_waiting": False}
    with session_of(game.world).reading():
        # In the names of whoever is shown them.
        reader = Reader(session_of(game.world), holder, where["tick"])
        where |= {"premise": offers.premise(reader), "ending": ending.reached(reader.session, holder)}
        where |= {"goals": [] if holder is None else outlook.goals(reader)}
    where |= {"unanswered": holder in game.players and _owing(game, holder or "") is not None}
    if holder is None:
        return Standing(**where, view=None, news=[], can_act=False)
    view = game.view(holder)
    if since is None:
        with session_of(game.world).reading():
            last = clock.last_mark(session_of(game.world), name_of(holder))
        since = last.turn - 1 if last else 0
    return Standing(**where, view=view, news=game.news(holder, since=since), can_act=game.can_act(holder))
