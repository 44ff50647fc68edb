"""The routes of Play that the host lacks: the lobby, and what the narrator reads."""

from omnia.author.pictures.map_data import world_label
from omnia.knowledge.requests.base import Natural, Shape, Text
from omnia.server import pages
from omnia.server.studio.build_routes import Texts
from omnia.server.studio.disk import Disk
from omnia.server.studio.games import Games, stamp_of
from omnia.server.studio.grid import cast_of
from omnia.server.studio.preview import laid_out
from omnia.story import call_log, saves
from omnia.world import session_of


class Beginning(Texts):
    player: Text | None = None


class Which(Shape):
    game: Text


class Joining(Texts, Which):
    pass


class Since(Which):
    # The one that the page has.
    version: Natural | None = None


class OfTurn(Which):
    # By default, the one that was last tried.
    turn: Natural | None = None


class Table:
    """Each public method is a route."""

    def __init__(self, disk: Disk, games: Games) -> None:
        self._disk, self._games = disk, games

    def games(self, _: Shape) -> object:
        return {"games": self._games.listed(), "folder": str(self._games.host.folder.path)}

    def parts(self, body: Texts) -> object:
        """Those who can be played as the story opens."""
        with laid_out(self._disk, body.texts) as path:
            world = saves.new_world(path, None, saves.Setup(), "sql", replace=False)
        with world, session_of(world).reading():
            session = session_of(world)
            cast = cast_of(session)
            meant, others = ([each for name, each in cast.items() if name in some] for some in saves.parts(session))
            return {"title": world_label(session), "meant": meant, "others": others}

    def begin(self, body: Beginning) -> object:
        return {"game": self._games.begin(body.texts, body.player)}

    def join(self, body: Joining) -> object:
        host, stamp = self._games.host, body.game.partition(".")[2]
        players = host.about(body.game).players
        tokens = host.create(body.game, players).seats if players else {}
        return {
            "links": {player: pages.link("", body.game, token) for player, token in tokens.items()},
            "is_stale": bool(stamp) and stamp != stamp_of(body.texts),
        }

    def transcript(self, body: Since) -> object:
        with self._games.host.world(body.game) as world:
            session, version = session_of(world), world.version
            if version == body.version:
                return {"version": version}
            with session.reading():
                cast = list(cast_of(session).values())
            return {"version": version, "cast": cast, "turns": list(call_log.turns(session.store))}

    def prompts(self, body: OfTurn) -> object:
        with self._games.host.world(body.game) as world:
            store = session_of(world).store
            turn = call_log.last_tried(store) if body.turn is None else body.turn
            return {"calls": [call for call, _ in call_log.logged(store) if call.turn == turn and not call.undone]}
