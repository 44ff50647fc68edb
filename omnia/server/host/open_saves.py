"""The saves that are open: those in use, and the few that were used last."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from omnia.errors import OmniaError
from omnia.graph import files, scratch
from omnia.server.service import Service
from omnia.world import World, session_of

_SECONDS_BUSY = 60
# So that newcomers get their places.
_ONE_EARLIEST_IN = 16


@dataclass
class Open:
    world: World
    # By the seat's agent, or None for the narrator's.
    services: dict[str | None, Service] = field(default_factory=dict)


@dataclass
class _Slot:
    users: int = 0
    is_held: bool = False
    used_at: float = 0
    save: Open | None = None
    opening: threading.Lock = field(default_factory=threading.Lock)

    def close(self) -> None:
        if self.save is not None:
            self.save.world.close()
        self.save = None


class OpenSaves:
    def __init__(self, open_world: Callable[[str], World], most: int) -> None:
        self._open_world, self._most = open_world, most
        self._slots: dict[str, _Slot] = {}
        # What the others have come to need.
        self._scratch: dict[str, None] = {}
        self._closings = itertools.count()
        self._changed = threading.Condition()

    @contextmanager
    def using(self, id_: str) -> Iterator[Open]:
        with self._slot(id_, is_sole=False) as slot:
            with slot.opening:
                slot.save = save = slot.save or self._opened(id_)
            yield save
            with session_of(save.world).store.exclusively() as connection:
                self._scratch = dict.fromkeys([*self._scratch, *scratch.of(connection, "scratch%")])

    def _opened(self, id_: str) -> Open:
        world = self._open_world(id_)
        with session_of(world).store.exclusively() as connection:
            scratch.make(connection, self._scratch)
        return Open(world)

    @contextmanager
    def kept(self, id_: str) -> Iterator[None]:
        """Within a use, another that may outlast it."""
        with self._slot(id_, is_sole=False, waits=False):
            yield

    @contextmanager
    def closed(self, id_: str) -> Iterator[None]:
        """Its files are the caller's alone. The requests in hand finish first, and new ones wait."""
        with self._slot(id_, is_sole=True) as slot:
            slot.close()
            yield

    def services(self) -> list[Service]:
        with self._changed:
            return [each for slot in self._slots.values() if slot.save for each in list(slot.save.services.values())]

    def close(self) -> None:
        with self._changed:
            for slot in self._slots.values():
                slot.close()

    @contextmanager
    def _slot(self, id_: str, *, is_sole: bool, waits: bool = True) -> Iterator[_Slot]:
        with self._changed:
            self._wait(lambda: not (waits and id_ in self._slots and self._slots[id_].is_held))
            slot = self._slots.setdefault(id_, _Slot())
            slot.users, slot.is_held = slot.users + 1, slot.is_held or is_sole
        try:
            if is_sole:
                with self._changed:
                    self._wait(lambda: slot.users == 1)
            yield slot
        finally:
            with self._changed:
                slot.users, slot.is_held = slot.users - 1, slot.is_held and not is_sole
                if not slot.users and slot.save is None:
                    del self._slots[id_]
                slot.used_at = time.monotonic()
                spare = [self._slots.pop(each) for each in self._spare(id_)]
                self._changed.notify_all()
            for each in spare:
                each.close()

    def _spare(self, newest: str) -> list[str]:
        """Of busy saves it is mostly the latest that goes. Players take turns, so the earliest is wanted next."""
        if (excess := len(self._slots) - self._most) <= 0:
            return []
        idle = sorted((slot.used_at, id_) for id_, slot in self._slots.items() if not slot.users and id_ != newest)
        lately = time.monotonic() - _SECONDS_BUSY
        if next(self._closings) % _ONE_EARLIEST_IN:
            idle.sort(key=lambda each: (each[0] > lately, -each[0]))
        return [id_ for _, id_ in idle[:excess]]

    def _wait(self, is_ready: Callable[[], bool]) -> None:
        if not self._changed.wait_for(is_ready, files.WAIT_SECONDS):
            raise OmniaError("conflict", "the save is busy. Try again.")
