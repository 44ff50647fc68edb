"""Story time: seconds since tick 0 began, and how people say them. The machine's clock and time zone play no part."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple, cast

from omnia.graph.vocabulary import O
from omnia.knowledge.core.session import Session
from omnia.values import Name

MINUTE, HOUR, DAY = 60, 3600, 86400
_UNITS = {
    "second": 1,
    "sec": 1,
    "minute": MINUTE,
    "min": MINUTE,
    "hour": HOUR,
    "hr": HOUR,
    "day": DAY,
    "night": DAY,
    "week": 7 * DAY,
    "fortnight": 14 * DAY,
    "month": 30 * DAY,
    "season": 91 * DAY,
    "year": 365 * DAY,
}
_USUAL_START = datetime(2000, 1, 1, 9)
# For dating, a day begins at five in the morning, so that one o'clock is still "tonight".
_DAWN = 5 * HOUR
_PARTS = ((7 * HOUR, "morning"), (12 * HOUR, "afternoon"), (16 * HOUR, "evening"), (DAY, "night"))
_LATELY = (
    (90, "moments ago"),
    (8 * MINUTE, "a few minutes ago"),
    (22 * MINUTE, "a little while ago"),
    (45 * MINUTE, "about half an hour ago"),
    (90 * MINUTE, "about an hour ago"),
)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven")


class Calendar(NamedTuple):
    """`o:timescale`, as so many units a tick, and `o:starts`. With no timescale the unit is None."""

    length: int
    unit: str | None
    starts: datetime

    @property
    def tick_seconds(self) -> int:
        """A tick of no known length, such as a "scene", lasts a minute."""
        return max(self.length, 1) * _UNITS.get(self.unit or "", MINUTE)

    def date(self, second: int) -> datetime:
        return self.starts + timedelta(seconds=min(second, (datetime.max - self.starts) // timedelta(seconds=1)))

    @property
    def first_day(self) -> int:
        """Where a tick is a day, a prompt calls tick 3 "day 3". Otherwise days are counted from 1."""
        return int(self[:2] != (1, "day"))

    def when(self, tick: int) -> str:
        """A tick as a dated claim says it: by the clock or the calendar, if the world has a timescale."""
        if self.unit not in _UNITS:
            return f"in {self.unit} {tick * self.length}" if self.unit else f"at tick {tick}"
        date, is_dated = self.date(tick * self.tick_seconds), self.starts != _USUAL_START
        days = (date.date() - self.starts.date()).days
        day = f"{date.day} {_MONTHS[date.month - 1]}" if is_dated else f"day {days + self.first_day}"
        if self.tick_seconds >= DAY:
            return f"on {day}{f' {date.year}' * (is_dated and date.year != self.starts.year)}"
        seconds = f":{date.second:02}" * bool(self.tick_seconds % MINUTE)
        return f"at {date.hour:02}:{date.minute:02}{seconds} on {day}"

    def ticks_ago(self, ticks: int) -> str:
        if not ticks:
            return "today" if self[:2] == (1, "day") else "just now"
        return f"{ticks * self.length} {self.unit}{'' if ticks * self.length == 1 else 's'} ago"

    def part_of_day(self, second: int) -> str:
        return self._day_and_part(second)[1]

    def ago(self, then: int, now: int) -> str:
        if lately := next((words for limit, words in _LATELY if now - then < limit), None):
            return lately
        (day, part), (today, part_now) = self._day_and_part(then), self._day_and_part(now)
        days = today - day
        if days == 0:
            return "earlier tonight" if part == "night" else f"{'earlier ' * (part == part_now)}this {part}"
        if days == 1:
            return "last night" if part == "night" else f"yesterday {part}"
        if days < 6:
            return f"{_NUMBERS[days - 2]} days ago"
        unit = "week" if days < 25 else "month" if days < 340 else "year"
        count = max((2 * days * DAY + _UNITS[unit]) // (2 * _UNITS[unit]), 1)
        if count == 1:
            return f"about a {unit} ago"
        return f"about {_NUMBERS[count - 2] if count - 2 < len(_NUMBERS) else count} {unit}s ago"

    def _day_and_part(self, second: int) -> tuple[int, str]:
        since_midnight = self.starts.hour * HOUR + self.starts.minute * MINUTE + self.starts.second
        day, since_dawn = divmod(second + since_midnight - _DAWN, DAY)
        return day, next(part for end, part in _PARTS if since_dawn < end)


def seconds_in(unit: str) -> int:
    """0 if it is no unit of time."""
    return _UNITS.get(unit, 0)


def calendar_of(session: Session) -> Calendar:
    return session.from_declarations(_declared)


def _declared(session: Session) -> Calendar:
    store = session.store
    (world,) = store.describe([store.terms.code(Name(store.namespace))], O.timescale, O.starts).values()
    starts = datetime.fromisoformat(cast(str, world[O.starts])) if O.starts in world else _USUAL_START
    match = re.fullmatch(r"(?:([0-9]{1,9}) *|an? +|one +)?([a-z]+?)s?", str(world.get(O.timescale, "")).strip().lower())
    return Calendar(int(match[1] or 1), match[2], starts) if match else Calendar(1, None, starts)
