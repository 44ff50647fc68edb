"""The studio's one game. With a player, a reply has only what reached her, unless the request says `reveal`."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.responses import Response

from omnia.errors import OmniaError
from omnia.knowledge.requests.base import Flag, Natural, Shape, Text
from omnia.knowledge.requests.replies import Reply
from omnia.llm import ModelError, Models
from omnia.server.studio.disk import Disk
from omnia.server.studio.grid import cast_of
from omnia.server.studio.preview import laid_out
from omnia.story import Game, Turn, call_log
from omnia.story.results import View
from omnia.world import session_of


class Looking(Shape):
    texts: dict[Text, Text]


class Beginning(Looking):
    player: Text | None = None
    # The game that the author agreed to lose.
    replaces: Text | None = None


class Seated(Shape):
    game: Text
    reveal: Flag = False


class Move(Seated):
    prose: Text | None = None
    actor: Text | None = None


class About(Seated):
    turn: Natural


class Whose(Seated):
    holder: Text | None = None


class Passage(Reply):
    """A turn as it reached the player."""

    number: int
    # Only of her own.
    prose: str | None
    news: list[str]


class Failure(Reply):
    turn: int
    message: str


class Scene(Reply):
    game: str
    player: str | None
    # The player's, and the narrator's. One of the two is None.
    passages: list[Passage] | None
    turns: list[Turn] | None
    next_actor: str | None
    can_act: bool
    # Whether a model has the next turn.
    can_go_on: bool
    can_undo: bool
    failure: Failure | None


class _Sitting:
    def __init__(self, game: Game, texts: dict[str, str]) -> None:
        self.id, self.game, self.texts = secrets.token_hex(8), game, texts
        self._passages: list[Passage] = []

    def is_open(self, body: Seated) -> bool:
        return body.reveal or self.game.player is None

    def move(self, body: Seated, make: Callable[[], Turn | int]) -> Scene:
        """A model's failure is part of the scene. It names the turn whose calls can be looked at."""
        game, made, failure = self.game, None, None
        try:
            made = make()
        except ModelError as error:
            failure = Failure(turn=call_log.last_tried(session_of(game.world).store), message=error.message)
        finally:
            standing = made.number - 1 if isinstance(made, Turn) else game.turn
            self._passages = [each for each in self._passages if each.number <= standing]
        if isinstance(made, Turn) and game.player is not None:
            prose, news = made.prose if made.actor == game.player else None, game.news(since=standing)
            if prose or news:
                self._passages.append(Passage(number=made.number, prose=prose, news=news))
        return self.scene(self.is_open(body), failure)

    def scene(self, is_open: bool, failure: Failure | None = None) -> Scene:
        game, actor = self.game, self.game.next_actor
        return Scene(
            game=self.id,
            player=game.player,
            passages=None if is_open else self._passages,
            turns=list(game.transcript()) if is_open else None,
            next_actor=actor if is_open else None,
            can_act=actor is not None if game.player is None else game.can_act(game.player),
            can_go_on=actor not in (None, game.player),
            can_undo=game.turn > 0 if game.player is None else any(each.prose for each in self._passages),
            failure=failure,
        )


class Table:
    """Each public method but `close` is a route."""

    def __init__(self, disk: Disk, models: Models) -> None:
        self._disk, self._models = disk, models
        self._sitting: _Sitting | None = None
        # Moves take turns. What only reads does not wait for them, as they wait for models.
        self._lock = threading.Lock()

    def look(self, body: Looking) -> object:
        sitting = self._sitting
        return {
            "scene": sitting and sitting.scene(is_open=sitting.game.player is None),
            "is_stale": sitting is not None and sitting.texts != body.texts,
            "model": None if self._models.is_default else self._models.describe("actor"),
        }

    def begin(self, body: Beginning) -> Scene:
        with self._lock:
            if self._sitting is not None and self._sitting.id != body.replaces:
                raise OmniaError("conflict", "another page has begun a game. Reload this one to join it.")
            with laid_out(self._disk, body.texts) as path:
                game = Game.start(path, player=body.player, provider=self._models)
            self.close()
            self._sitting = _Sitting(game, body.texts)
            return self._sitting.scene(is_open=body.player is None)

    def scene(self, body: Seated) -> Scene:
        sitting = self._seated(body)
        return sitting.scene(sitting.is_open(body))

    def turn(self, body: Move) -> Scene:
        with self._moving(body) as sitting:
            game = sitting.game
            if game.player is not None and body.actor is not None:
                raise OmniaError("invalid", "only the narrator chooses who acts. Leave the actor out.")
            if game.player is not None and body.prose is None and game.next_actor == game.player:
                return sitting.scene(sitting.is_open(body))
            return sitting.move(body, lambda: game.play(body.prose, actor=body.actor))

    def undo(self, body: Seated) -> Scene:
        with self._moving(body) as sitting:
            return sitting.move(body, sitting.game.undo)

    def retry(self, body: Seated) -> Scene:
        with self._moving(body) as sitting:
            return sitting.move(body, sitting.game.retry)

    def view(self, body: Whose) -> View:
        sitting = self._seated(body)
        if not sitting.is_open(body) and body.holder not in (None, sitting.game.player):
            raise OmniaError("invalid", "only the player's own view is shown. Leave the holder out.")
        return sitting.game.view(body.holder)

    def cast(self, body: Seated) -> object:
        sitting = self._seated(body)
        session = session_of(sitting.game.world)
        with session.reading():
            return {"cast": list(cast_of(session).values()) if sitting.is_open(body) else []}

    def prompts(self, body: About) -> object:
        sitting = self._seated(body)
        calls = (call for call in sitting.game.calls() if call.turn == body.turn and not call.undone)
        return {"calls": [call for call in calls if sitting.is_open(body) or call.holder == sitting.game.player]}

    def download(self, body: Seated) -> Response:
        with TemporaryDirectory(prefix="omnia-studio-") as folder:
            path = Path(folder, "game.omnia")
            self._seated(body).game.world.backup(path)
            return Response(path.read_bytes(), media_type="application/octet-stream")

    def close(self) -> None:
        if self._sitting is not None:
            self._sitting.game.close()
        self._sitting = None

    def _seated(self, body: Seated) -> _Sitting:
        sitting = self._sitting
        if sitting is None or sitting.id != body.game:
            raise OmniaError("not-found", "that game has ended. Reload the page.")
        return sitting

    @contextmanager
    def _moving(self, body: Seated) -> Iterator[_Sitting]:
        with self._lock:
            yield self._seated(body)
