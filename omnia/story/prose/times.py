"""From words of time to ticks, by the story's clock. Of several times that the words fit, the latest is meant."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from omnia.knowledge.core.calendar import DAY, HOUR, Calendar, seconds_in
from omnia.text.time_words import Day, Time
from omnia.values import Name

# In hours from midnight. People stretch these further than a prompt does.
_PARTS = {None: (5, 29), "morning": (5, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 29)}


class Span(NamedTuple):
    """The ticks that some words cover."""

    first: int
    last: int
    likeliest: int
    # The events by which the words date it, each with its tick.
    events: tuple[tuple[int, Name], ...] = ()


def span_of(time: Time, calendar: Calendar, now: int) -> Span | None:
    """`now` is in seconds. None if the words fit no time since the story began."""
    length, tick = calendar.tick_seconds, now // calendar.tick_seconds
    if (counted := _counted(time, calendar, tick)) is not None:
        return Span(counted, counted, counted) if 0 <= counted <= tick else None
    found = [each for each in _seconds(time, calendar, now) if each[0] <= now and each[1] >= 0]
    if not found:
        return None
    first, last, likeliest = (each // length for each in max(found))
    is_exact = time.clock is not None or (length >= DAY and time.day is not None and time.day.back is None)
    if length >= DAY:
        first = last = likeliest
    # A tick is known as it ends, so "a moment ago" is no claim about the one that is going on.
    first, last = max(first, 0), min(last, tick if is_exact else tick - 1)
    return Span(first, last, min(max(likeliest, first), last)) if first <= last else None


def _counted(time: Time, calendar: Calendar, tick: int) -> int | None:
    """The tick that she gives by its number."""
    length = max(calendar.length, 1)
    if time.counted:
        return time.counted[0] // (1 if time.counted[1] == "tick" else length)
    if time.ago and time.ago[1] in ("tick", calendar.unit) and not seconds_in(time.ago[1]):
        return tick - int(time.ago[0]) // (1 if time.ago[1] == "tick" else length)
    # With no timescale, nothing but the tick can be "ten".
    return time.clock.bare if time.clock and calendar.unit is None and not time.day and not time.part else None


def _seconds(time: Time, calendar: Calendar, now: int) -> Iterator[tuple[int, int, int]]:
    """The first, last and likeliest second of each time that the words fit."""
    day, starts = time.day, calendar.starts
    if time.ago:
        count, unit = time.ago[0], seconds_in(time.ago[1])
        if unit == DAY and (time.clock or time.part):
            day = Day(back=int(count))
        else:
            then = now - int(count * unit)
            slack = 0 if unit <= calendar.tick_seconds else int(min(count, 1) * unit) // 2
            yield from [(then - slack, then + slack, then)] * bool(unit)
            return
    if not (day or time.clock or time.part):
        return
    opening = starts.hour * HOUR + starts.minute * 60 + starts.second
    is_by_date = day is not None and day.back is None
    start, end = (0, 24) if is_by_date and not time.part else _PARTS[time.part]
    for midnight in (each * DAY - opening for each in _days(day, calendar, now + opening)):
        if time.clock is None:
            first, last = midnight + start * HOUR, midnight + end * HOUR - 1
            is_whole = time.part is None and calendar.tick_seconds >= DAY
            yield first, last, midnight + opening if is_whole else (first + last) // 2
            continue
        # "Two in the morning" is before dawn.
        early = 0 if time.part == "morning" else start
        for second in (each + late for each in time.clock.seconds for late in (0, DAY)):
            if early * HOUR <= second < end * HOUR and (then := midnight + second) <= now:
                yield then - time.clock.before, then + time.clock.after, then


def _days(day: Day | None, calendar: Calendar, since_midnight: int) -> list[int]:
    """Counted from the day on which the story starts."""
    today, starts = (since_midnight - _PARTS[None][0] * HOUR) // DAY, calendar.starts.date()
    if day is None:
        return [today - 1, today, today + 1]
    if day.back is not None:
        return [today - day.back]
    if day.date is None:
        return [(day.nth or 0) - calendar.first_day]
    year, month, number = day.date
    latest = calendar.date(since_midnight).year
    # Where ticks are days, a prompt gives the year unless it is the first.
    years = [year] if year else [starts.year] if calendar.tick_seconds >= DAY else [latest - 2, latest - 1, latest]
    found = []
    for each in years:
        try:
            found.append((date(each, month, number) - starts).days)
        except ValueError:
            continue
    return found
