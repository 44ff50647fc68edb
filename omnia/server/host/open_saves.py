"""The saves that are open: those in use, and the few that were used last."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from omnia.errors import OmniaError
from omnia.graph import files
from omnia.server.service import Service
from omnia.world import World


@dataclass
class Open:
    world: World
    # By the seat's agent, or None for the narrator's.
    services: dict[str | None, Service] = field(default_factory=dict)


@dataclass
class _Slot:
    users: int = 0
    is_held: bool = False
    save: Open | None = None
    opening: threading.Lock = field(default_factory=threading.Lock)

    def close(self) -> None:
        if self.save is not None:
            self.save.world.close()
        self.save = None


class OpenSaves:
    def __init__(self, open_world: Callable[[str], World], most: int) -> None:
        self._open_world, self._most = open_world, most
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._changed = threading.Condition()

    @contextmanager
    def using(self, id_: str) -> Iterator[Open]:
        with self._slot(id_, is_sole=False) as slot:
            with slot.opening:
                slot.save = save = slot.save or Open(self._open_world(id_))
            yield save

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

    def close(self) -> None:
        with self._changed:
            for slot in self._slots.values():
                slot.close()

    @contextmanager
    def _slot(self, id_: str, *, is_sole: bool, waits: bool = True) -> Iterator[_Slot]:
        with self._changed:
            self._wait(lambda: not (waits and id_ in self._slots and self._slots[id_].is_held))
            slot = self._slots.setdefault(id_, _Slot())
            self._slots.move_to_end(id_)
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
                idle = [each for each, its in self._slots.items() if not its.users]
                spare = [self._slots.pop(each) for each in idle[: max(len(self._slots) - self._most, 0)]]
                self._changed.notify_all()
            for each in spare:
                each.close()

    def _wait(self, is_ready: Callable[[], bool]) -> None:
        if not self._changed.wait_for(is_ready, files.WAIT_SECONDS):
            raise OmniaError("conflict", "the save is busy. Try again.")
