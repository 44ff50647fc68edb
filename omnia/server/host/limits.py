"""How much one seat may ask for."""

import math
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Hashable
from typing import cast

from omnia.errors import Code
from omnia.server.service import Harmless


class TooMany(Harmless):
    def __init__(self, what: str, seconds: float) -> None:
        wait = max(math.ceil(seconds), 1)
        super().__init__(cast(Code, "too-many"), f"this seat has made too many {what}. Try again in {wait} seconds.")
        self.headers = {"Retry-After": str(wait)}


class Limit:
    """At most so many in any span of so many seconds."""

    def __init__(self, what: str, most: int | None, seconds: float) -> None:
        self._what, self._most, self._seconds = what, most, seconds
        # The one that was used longest ago is first.
        self._times: OrderedDict[Hashable, deque[float]] = OrderedDict()
        self._lock = threading.Lock()

    def spend(self, key: Hashable) -> None:
        if self._most is None:
            return
        with self._lock:
            now = time.monotonic()
            while self._times and next(iter(self._times.values()))[-1] <= now - self._seconds:
                self._times.popitem(last=False)
            times = self._times.get(key) or deque(maxlen=self._most)
            if len(times) == self._most and (wait := (times[0] if times else now) + self._seconds - now) > 0:
                raise TooMany(self._what, wait)
            times.append(now)
            self._times[key] = times
            self._times.move_to_end(key)
