"""What a host does with its saves. Nothing here knows of HTTP."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.formats import open_world
from omnia.graph import files, log
from omnia.graph.store import Store
from omnia.knowledge.core.session import EngineName
from omnia.knowledge.scenes import plot
from omnia.llm import Completion, Models, Request
from omnia.llm.model import Send
from omnia.patch import Upgraded
from omnia.patch import files as patching
from omnia.server import build_service
from omnia.server.host import news
from omnia.server.host.folder import Folder
from omnia.server.host.limits import Limit
from omnia.server.host.open_saves import Open, OpenSaves
from omnia.server.host.requests import About, Listed, Page, Seated
from omnia.server.host.seats import Seat, Seats
from omnia.server.host.streams import Streams
from omnia.server.service import Call, Forbidden, Harmless, Listener, Service
from omnia.story import Sentence, clock, saves
from omnia.world import World, session_of

_log = logging.getLogger(__name__)
_MINUTE, _HOUR = 60, 3600


class Host:
    def __init__(
        self,
        source: str | None,
        folder: Folder,
        secret: str,
        models: Models,
        *,
        seat_requests: int | None = None,
        seat_calls: int | None = None,
        seat_undo: bool = False,
        max_open: int = 4,
        engine: EngineName = "sql",
        **settings: Any,
    ) -> None:
        """With no source it makes no saves, and takes those of any world.

        The other settings are the limits of `World.open`, and those of `Game`.
        """
        limits = {name: settings.pop(name, None) for name in ("max_rows", "max_rounds", "max_seconds")}
        self._limits = Limits(**{name: most for name, most in limits.items() if most is not None})
        self._game = {name: value for name, value in settings.items() if value is not None}
        self._models, self._engine, self._seat_undo = models, engine, seat_undo
        self._setup = saves.Setup(**self._game, models=models.for_a_save())
        self._source = None if source is None else open_world.source_at(source)
        # Every new save is a copy of this.
        self._made = None if source is None else saves.new_world(source, None, self._setup, engine, replace=False)
        self.folder, self.streams = folder, Streams()
        self.seats, self._open = Seats(self.folder, secret), OpenSaves(self._opened, max_open)
        self.requests, self._calls = Limit("requests", seat_requests, _MINUTE), Limit("model calls", seat_calls, _HOUR)
        self._seating = threading.Lock()

    @property
    def _opening(self) -> World:
        if self._made is None:
            raise OmniaError("not-found", "there is no such save, and this host makes none.")
        return self._made

    def stop(self) -> None:
        """End what would keep the server from stopping."""
        self.streams.end_all()
        for service in self._open.services():
            service.stop_all()

    def close(self) -> None:
        self._open.close()
        if self._made is not None:
            self._made.close()

    def described(self) -> tuple[Service, Service]:
        """A narrator's service and a seat's, for their schemas."""
        whole = build_service.offer(self._opening, self._models)
        return whole, build_service.offer(
            self._opening, self._models, holder=min(whole.characters()), may_undo=self._seat_undo
        )

    def create(self, id_: str, players: list[str]) -> Seated:
        players = list(dict.fromkeys(players))
        if not self.folder.world(id_).exists():
            setup, session = self._setup.model_copy(update={"players": players}), session_of(self._opening)
            with session.reading():
                saves.check(session, setup)
            with self._open.closed(id_):
                if not self.folder.world(id_).exists():
                    self.seats.clear(id_)
                    with files.new_file(self.folder.world(id_)) as connection:
                        session.store.copy_to(connection, id_)
                        log.append(Store(connection, id_), "setup", setup.model_dump())
                    return self._seated(id_, players, str)
        with self._open.using(id_) as save:
            had = _players(save.world) or _seat(save.world, players)
            if {*had} not in ({*players}, {*map(_renamer(save.world), players)}):
                raise OmniaError(
                    "conflict", f"the save {id_} is there already, for {', '.join(had)}. Choose another id."
                )
            return self._seated(id_, had, _renamer(save.world))

    def listed(self, after: str, most: int) -> Page:
        ids = self.folder.ids(after, most + 1)
        found = [each for id_ in ids[:most] if (each := self._listing(id_))]
        return Page(saves=found, next=ids[most - 1] if len(ids) > most else None)

    def about(self, id_: str) -> About:
        with self._open.using(id_) as save:
            session, players = session_of(save.world), _players(save.world)
            with session.reading():
                (turn, tick, _), reached = clock.now(session), plot.reached(session)
            listing = dict(self._listing(id_) or ())
            return About(**listing, players=players, turn=turn, tick=tick, ending=reached and reached[0].id)

    def copy(self, id_: str, to: str) -> Seated:
        self.folder.require_free(to)
        with self.downloaded(id_) as draft:
            return self.adopt(to, draft)

    @contextmanager
    def draft(self, id_: str) -> Iterator[Path]:
        """A name for a file on its way in or out."""
        path = files.draft_of(self.folder.world(id_))
        try:
            yield path
        finally:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def downloaded(self, id_: str) -> Iterator[Path]:
        with self.draft(id_) as path:
            with self._open.using(id_) as save:
                open_world.backup(session_of(save.world).store, path, replace=False)
            yield path

    def adopt(self, id_: str, file: Path, label: str = "the file that was sent") -> Seated:
        """A copy of a world file becomes a save, with new tokens."""
        with self._open.closed(id_):
            self.folder.require_free(id_)
            self.seats.clear(id_)
            try:
                with files.new_file(self.folder.world(id_)) as connection:
                    store = open_world.copy_of(file, connection, label, is_replacing=False)
                    if self._made is not None:
                        _require_one_world(store, session_of(self._made).store, label)
            except OmniaError as error:
                is_its_fault = str(file) in error.problem
                raise OmniaError(
                    "invalid" if is_its_fault else error.code, error.problem.replace(str(file), label)
                ) from None
        with self._open.using(id_) as save:
            return self._seated(id_, _players(save.world), str)

    def upgrade(self, id_: str, *, dry_run: bool) -> Upgraded:
        if self._source is None:
            raise OmniaError("invalid", "this host was started on a world file. Start it on the new source.")
        with self._open.closed(id_):
            path = self.folder.existing(id_)
            done = patching.to_source(path, self._source, None, dry_run=dry_run, replace=False, engine=self._engine)
        if not dry_run:
            # A player may have a new id. Clients go on from their bookmarks.
            self.streams.tell(id_, "end")
        return done

    def delete(self, id_: str) -> None:
        with self._open.closed(id_):
            self.folder.delete(id_)
        self.streams.tell(id_, "end")

    def replace_token(self, id_: str, agent: str) -> Seated:
        with self._open.using(id_) as save:
            if agent not in (players := _players(save.world)):
                raise OmniaError("not-found", f"she has no seat in this save. Its players are {', '.join(players)}.")
            seated = self._seated(id_, players, _renamer(save.world), agent)
        self.streams.tell(id_, "end", agent)
        return Seated(id=id_, seats={agent: seated.seats[agent]})

    @contextmanager
    def serving(self, id_: str, seat: Seat | None) -> Iterator[Service]:
        """The narrator's service, or a seat's."""
        with self._using(id_, seat) as (save, agent):
            if agent not in save.services:
                save.services.setdefault(agent, self._service(id_, save.world, agent))
            yield save.services[agent]

    @contextmanager
    def world(self, id_: str) -> Iterator[World]:
        with self._open.using(id_) as save:
            yield save.world

    def agent_at(self, id_: str, seat: Seat) -> str:
        with self._using(id_, seat) as (_, agent):
            return agent or ""

    def news(self, id_: str, seat: Seat, version: int | None) -> news.Read:
        with self._using(id_, seat) as (save, agent):
            return news.after(session_of(save.world), agent or "", version)

    @contextmanager
    def _using(self, id_: str, seat: Seat | None) -> Iterator[tuple[Open, str | None]]:
        has_opened = False
        try:
            with self._open.using(id_) as save:
                agent = None if seat is None else self._agent(id_, save.world, seat)
                has_opened = True
                yield save, agent
        except OmniaError as error:
            if seat is None or has_opened or isinstance(error, Harmless):
                raise
            _log.warning("%s: %a", error.code, error.message)
            raise OmniaError("storage", "the save cannot be used just now. The host's log says why.") from None

    def _agent(self, id_: str, world: World, seat: Seat) -> str:
        """Her request may have waited while the save was deleted and another took its id."""
        players = _players(world)
        agent = seat.agent if seat.agent in players else _renamer(world)(seat.agent)
        if agent not in players or not self.seats.has(id_, seat):
            raise Forbidden("this seat is no longer in the save.")
        return agent

    def _service(self, id_: str, world: World, agent: str | None) -> Service:
        def metered(request: Request, send: Send) -> Completion:
            self._calls.spend((id_, agent))
            return send(request)

        models, audience = (
            self._models if agent is None else self._models.through(metered),
            _Audience(self.streams, id_),
        )
        service = build_service.offer(
            world, models, holder=agent, audience=audience, may_undo=self._seat_undo, **self._game
        )

        def voice(listener: Listener | None) -> Call:
            # A reply that streams outlasts its request.
            return replace(call := service.voice(listener), run=partial(self._voiced, id_, call))

        return replace(service, voice=voice)

    def _voiced(self, id_: str, call: Call, fields: dict[str, Any]) -> dict[str, Any]:
        with self._open.kept(id_):
            reply = call.run(fields)
        self.streams.tell(id_, "look")
        return reply

    def _opened(self, id_: str) -> World:
        return World(open_world.opened(self.folder.existing(id_), None, self._engine, self._limits))

    def _seated(
        self, id_: str, players: list[str], now_called: Callable[[str], str], replacing: str | None = None
    ) -> Seated:
        with self._seating:
            return Seated(id=id_, seats=self.seats.tokens(id_, players, now_called, replacing))

    def _listing(self, id_: str) -> Listed | None:
        world, stats = self.folder.world(id_), []
        for path in (world, Path(f"{world}-wal")):
            try:
                stats.append(path.stat())
            except FileNotFoundError:
                break
        if not stats:
            return None
        written = datetime.fromtimestamp(
            int(max(each.st_mtime for each in stats if each.st_size or each is stats[0])), UTC
        )
        return Listed(id=id_, bytes=sum(each.st_size for each in stats), written_at=written.isoformat())


class _Audience:
    def __init__(self, streams: Streams, id_: str) -> None:
        self._streams, self._id = streams, id_

    def hear(self, sentence: Sentence) -> None:
        self._streams.tell(self._id, sentence, sentence.holder)

    def look(self) -> None:
        self._streams.tell(self._id, "look")


def _require_one_world(store: Store, ours: Store, label: str) -> None:
    with store.reading(), ours.reading():
        if store.namespace != ours.namespace:
            raise OmniaError("invalid", f"{label} is of another world, <{store.namespace}>.")


def _players(world: World) -> list[str]:
    session = session_of(world)
    with session.reading():
        return saves.Setup.model_validate(saves.setup_of(session)).humans


def _seat(world: World, players: list[str]) -> list[str]:
    """For a file that came with no players."""
    session = session_of(world)
    with session.writing():
        setup = saves.Setup.model_validate({**saves.setup_of(session), "players": players})
        saves.check(session, setup)
        saves.begin(session, 0)
        log.append(session.store, "setup", setup.model_dump())
    return players


def _renamer(world: World) -> Callable[[str], str]:
    """From the id that a player had to the one that upgrades have given her."""
    players, renamed = (
        _players(world),
        [each.data["renamed"] for each in log.entries(session_of(world).store, "upgrade")],
    )

    def now_called(agent: str) -> str:
        for each in renamed:
            agent = agent if agent in players else each.get(agent, agent)
        return agent

    return now_called
