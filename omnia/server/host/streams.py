"""The seats that are listening, and their server-sent events."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from omnia.errors import OmniaError
from omnia.server.bodies import event
from omnia.server.host import news
from omnia.server.host.seats import Seat
from omnia.server.threads import in_thread
from omnia.story import Sentence

# Proxies drop a line that is silent for a minute.
_SECONDS_A_BEAT = 15
_MOST_A_SEAT = 4
_Signal = Sentence | Literal["look", "end"]


class _Stream:
    def __init__(self, seat: Seat, agent: str) -> None:
        self.seat, self.agent = seat, agent
        self.signals: asyncio.Queue[_Signal] = asyncio.Queue()
        self._loop, self.must_look = asyncio.get_running_loop(), False

    def send(self, signal: _Signal) -> None:
        """From any thread. A look that is waiting covers a later one."""
        if signal == "look":
            if self.must_look:
                return
            self.must_look = True
        # The loop may have closed.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self.signals.put_nowait, signal)


class Streams:
    def __init__(self) -> None:
        self._open: dict[str, list[_Stream]] = {}
        self._lock = threading.Lock()

    def tell(self, id_: str, signal: _Signal, agent: str | None = None) -> None:
        with self._lock:
            streams = [each for each in self._open.get(id_, ()) if agent in (None, each.agent)]
        for each in streams:
            each.send(signal)

    def end_all(self) -> None:
        for id_ in list(self._open):
            self.tell(id_, "end")

    async def events(
        self, id_: str, seat: Seat, agent: str, bookmark: str | None, read: Callable[[int | None], news.Read]
    ) -> AsyncIterator[bytes]:
        stream, version = _Stream(seat, agent), news.unsealed(seat.salt, bookmark) if bookmark else None
        with self._lock:
            streams = self._open.setdefault(id_, [])
            streams.append(stream)
            # A line that has dropped may not be known to have, so it is the oldest that gives way.
            for oldest in [each for each in streams if each.seat.salt == seat.salt][:-_MOST_A_SEAT]:
                oldest.send("end")
        try:
            stream.send("look")
            yield b": open\n\n"
            async for signal in _signals(stream):
                if isinstance(signal, Sentence):
                    yield event(signal.model_dump(exclude={"holder"}), "sentence")
                elif signal is None:
                    yield b":\n\n"
                else:
                    stream.must_look = False
                    version, found = await in_thread(partial(read, version))
                    if found is not None:
                        yield event(found, "news", news.sealed(seat.salt, version))
        except OmniaError:
            # She will learn why when she asks again.
            return
        finally:
            with self._lock:
                streams.remove(stream)
                if not streams:
                    del self._open[id_]


async def _signals(stream: _Stream) -> AsyncIterator[_Signal | None]:
    """None is a beat. Beats keep their own time, or they would tell her when others play."""
    clock = asyncio.get_running_loop().time
    beat = clock() + _SECONDS_A_BEAT
    while True:
        try:
            signal = await asyncio.wait_for(stream.signals.get(), beat - clock())
        except TimeoutError:
            beat = clock() + _SECONDS_A_BEAT
            yield None
        else:
            if signal == "end":
                return
            yield signal
