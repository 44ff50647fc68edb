"""Turns of play as calls. One request is a whole round, so that a game needs no loop of its own."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from omnia.errors import OmniaError
from omnia.knowledge.read import ending
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.base import Id, Natural, Shape, Text
from omnia.knowledge.requests.replies import Reached, Reply
from omnia.llm import ModelError
from omnia.server.service import Call, Harmless, call_of
from omnia.story import Game, clock
from omnia.story.failures import Failures
from omnia.story.moves import offers
from omnia.story.moves.choosing import NOT_HERS, Wanted
from omnia.story.results import Move, Sentence, Turn, View
from omnia.values import name_of
from omnia.world import World, session_of

_log = logging.getLogger(__name__)


class Play(Shape):
    prose: Text | None = None
    actor: Id | None = None


class Look(Shape):
    holder: Id | None = None
    since: Natural | None = None


class Whose(Shape):
    holder: Id | None = None


class Choice(Wanted):
    """A move as it was listed: as these fields, or as `move`, which may be its handle alone."""

    move: Wanted | Text | None = None


class Moves(Reply):
    moves: list[Move]


class Shown(Reply):
    """What a player may be shown."""

    tick: int
    view: View | None
    news: list[str]
    can_act: bool
    premise: str | None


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
    def __init__(self, world: World, settings: Mapping[str, Any], audience: Audience | None = None) -> None:
        """The settings are those of `Game`."""
        self._world, self._settings, self._audience = world, settings, audience
        self._hear = audience.hear if audience else None
        self._locks: dict[str | None, threading.Lock] = {}

    @contextmanager
    def _round_of(self, actor: str | None) -> Iterator[Game]:
        """Rounds wait for one another, unless they are those of different players."""
        game = self.game()
        whose = actor or game.player
        with self._locks.setdefault(
            whose if len(game.players) > 1 and whose in game.players else None, threading.Lock()
        ):
            yield game

    def game(self) -> Game:
        """A new one for each request, as other writes may give the world its cast or take it away."""
        return Game(self._world, **self._settings)

    def calls(self) -> dict[str, Call]:
        return {
            "view": call_of(self.view, writes=False),
            "play": call_of(self.play, writes=True),
            "moves": call_of(self.moves, writes=False),
            "move": call_of(self.move, writes=True),
            "undo_turn": call_of(self.undo_turn, writes=True),
            "retry_turn": call_of(self.retry_turn, writes=True),
        }

    def view(self, request: Look) -> Standing:
        """Where play stands: her view, and the news that has reached her since her last turn began."""
        game = self.game()
        return _standing(game, request.holder or game.player, request.since)

    def play(self, request: Play) -> Round:
        """Play a turn: what she "says", *does* or (thinks). Models then act the others until it is hers again."""
        with self._round_of(request.actor) as game:
            _require_no_ending(game)
            actor = request.actor or _whose_turn(game, request.prose)
            first = game.play(request.prose, actor=actor, on_sentence=self._hear)
            viewer = game.player if request.actor in (None, game.player) else None
            viewer = request.actor if request.actor in game.players else viewer
            return self._round(game, first, viewer, first.number - 1, None if request.actor else game.player)

    def moves(self, request: Whose) -> Moves:
        """What she can try with no model, made of her view alone."""
        return Moves(moves=self.game().moves(request.holder))

    def move(self, request: Choice) -> Round:
        """Play one of her `moves` as one turn. No model is called, and nobody else takes a turn."""
        inner = Wanted(handle=request.move) if isinstance(request.move, str) else request.move or Wanted()
        fields = inner.model_dump(exclude_none=True) | request.model_dump(exclude_none=True, exclude={"move"})
        with self._round_of(fields.get("holder")) as game:
            _require_no_ending(game)
            try:
                turn = game.move(fields)
            except OmniaError as error:
                raise Harmless(error.code, error.problem) if error.problem == NOT_HERS else error from None
            return self._round(game, turn, turn.actor, turn.number - 1, None)

    def undo_turn(self, request: Whose) -> Standing:
        """Take back the player's last turn and all that was written since or, with no player, the last turn."""
        with self._round_of(request.holder) as game:
            viewer = request.holder or _sole_player(game)
            game.undo(request.holder)
            return _standing(game, viewer, None)

    def retry_turn(self, request: Whose) -> Round:
        """Have the others answer the player's last turn again or, with no player, play the last turn again."""
        with self._round_of(request.holder) as game:
            viewer = request.holder or _sole_player(game)
            return self._round(game, game.retry(request.holder), viewer, None, request.holder or game.player)

    def _round(self, game: Game, first: Turn, viewer: str | None, since: int | None, player: str | None) -> Round:
        """Models go on until they have answered the `player`."""
        # The count is never cleared, since one request waits for the whole round.
        turns, failures, audience = [first], Failures(), self._audience
        while player and not failures.are_too_many and (actor := game.answering(player)):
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
    if (actor := game.player if prose is not None else game.answering()) is None:
        raise Harmless("invalid", 'it is her turn. Send it as prose, such as "look around".')
    return actor


def _standing(game: Game, holder: str | None, since: int | None) -> Standing:
    where: dict[str, Any] = {"tick": game.tick, "turn": game.turn, "next_actor": game.next_actor}
    with session_of(game.world).reading():
        # In the names of whoever is shown them.
        reader = Reader(session_of(game.world), holder, where["tick"])
        where |= {"premise": offers.premise(reader), "ending": ending.reached(reader.session, holder)}
    if holder is None:
        return Standing(**where, view=None, news=[], can_act=False)
    view = game.view(holder)
    if since is None:
        with session_of(game.world).reading():
            last = clock.last_mark(session_of(game.world), name_of(holder))
        since = last.turn - 1 if last else 0
    return Standing(**where, view=view, news=game.news(holder, since=since), can_act=game.can_act(holder))
