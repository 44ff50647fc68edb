"""The English words that tell a time. They are read here with no calendar, so "at ten" is an hour and no more."""

import re
from typing import NamedTuple

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | _TENS
_ROUGHLY = {"a": 1, "an": 1, "a couple of": 2, "a few": 4, "several": 4, "some": 4}
_MONTHS = "january february march april may june july august september october november december"
_MONTH = _MONTHS.replace(" ", "|")
_NUMBER = (
    rf"(?:\d{{1,18}}|(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL.split()[1:10])}))?|{_SMALL.replace(' ', '|')})\b"
)
_PART = "morning|afternoon|evening|night"
# After one of these, a time is a limit and no date.
_NO_LIMIT = "".join(f"(?<!{word} )" for word in ("before", "after", "until", "till", "since"))
# "At one of the tables" and "at two guests" tell no time.
_AFTER_AN_HOUR = (
    r"(?=\s*(?:[^\w\s:-]|:\s|\Z)|\s+(?:last|this|that|yesterday|today|tonight|in|on|at|when|and|but|or|to|sharp|with|"
    r"the|an?|my|his|her|s?he|it|we|you|they|there|nobody|was|were|(?-i:[A-Z]\w*))\b)"
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.ASCII)


_CLOCK = _pattern(
    r"\b(?P<lead>at (?:about|around)|at|around|about|between|from) (?:exactly )?"
    rf"(?:(?P<by>half|(?:a )?quarter|{_NUMBER})(?: minutes)? (?P<way>past|to) )?"
    r"(?:(?P<noon>noon|midday|midnight)\b|"
    r"(?P<hour>\d{1,2})[:.](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?: ?(?P<m1>[ap])\.?m\b)?|"
    r"(?P<figure>\d{1,2})(?P<m2>[ap])m\b|"
    rf"(?P<spoken>{_NUMBER})(?: (?P<past>{_NUMBER}))?"
    rf"(?: o['’]clock\b| (?P<m3>[ap])\.?m\b|{_AFTER_AN_HOUR}))"
    rf"(?: (?:and|to|till|until) (?P<until>{_NUMBER})(?: o['’]clock\b|{_AFTER_AN_HOUR}))?"
)
_DAY = _pattern(
    rf"\b{_NO_LIMIT}(?:(?P<near>the day before yesterday|the night before last|last (?:night|evening)|tonight|today|"
    rf"yesterday(?: (?:{_PART}))?|this (?:morning|afternoon|evening))|on day (?P<nth>{_NUMBER})|"
    rf"on (?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?(?: of)? (?P<month>{_MONTH})(?: (?P<year>\d{{1,4}}))?|"
    rf"on (?P<month2>{_MONTH}) (?P<day2>\d\d?)(?:st|nd|rd|th)?)\b"
)
_OF_THE_DAY = _pattern(rf"\b(?:(?:in|during) the|at(?= night)) ({_PART})\b")
_AGO = _pattern(
    rf"\b(?:(?:about |around )?(?P<count>half an|{'|'.join(sorted(_ROUGHLY, key=len, reverse=True))}|{_NUMBER}) "
    r"(?P<unit>little while|[a-z]+?)s? ago|moments ago|just now)\b"
)
_COUNTED = _pattern(rf"\b(?:at|in|during) (?P<unit>[a-z]+) (?P<count>{_NUMBER})")
# The words for an event end where the sentence goes on: "during the ambush Bob was out".
_DURING = _pattern(
    r"\b(?:during|at the time of|when|while) (.{1,80}?)(?=[,;:.!?“”\"()]|\Z| (?:I|you|s?he|it|we|they|last|this|"
    r"yesterday|and|but)\b| (?:(?-i:[A-Z]\w* ){1,3}|(?:the|an?|my|his|her) \w+ )(?:was|were|had|saw)\b)"
)
_VAGUE = _pattern(
    r"\b(?:earlier|before|after|afterwards|later|once|until|till|since|ago|never|ever|always|formerly|tomorrow|"
    r"last \w+|on \w+day|the other (?:day|night))\b"
)


class Clock(NamedTuple):
    # Since midnight. Where it may be morning or evening, there are two.
    seconds: tuple[int, ...]
    # How far before and after that the words reach.
    before: int = 0
    after: int = 0
    # The number, if it was all that she said.
    bare: int | None = None


class Day(NamedTuple):
    """So many days back, the nth day of the story, or a date."""

    back: int | None = None
    nth: int | None = None
    date: tuple[int | None, int, int] | None = None


class Time(NamedTuple):
    clock: Clock | None = None
    day: Day | None = None
    part: str | None = None
    # So many of a unit ago, as in "two hours ago".
    ago: tuple[float, str] | None = None
    # A unit and its number, as in "in scene 3".
    counted: tuple[int, str] | None = None
    # The words for an event, as in "during the ambush".
    during: str | None = None


def read(text: str, unit: str | None = None) -> Time | None:
    """`unit` is what the story counts its ticks in."""
    clock, day, part = _clock_in(text), _DAY.search(text), _OF_THE_DAY.search(text)
    ago, counted, during = _AGO.search(text), _counted_in(text, unit), _DURING.search(text)
    named = part or (day and re.search(f"({_PART})", day[0], re.IGNORECASE))
    time = Time(
        _clock(clock) if clock else None,
        _day(day) if day else None,
        named[1].lower() if named else None,
        _ago(ago) if ago else None,
        (_number(counted["count"]), counted["unit"].lower()) if counted else None,
        during[1].strip() if during and not part and not counted else None,
    )
    return time if any(time) else None


def spots(text: str) -> list[tuple[int, int]]:
    """Where such words stand, in order."""
    found = _clock_in(text), _counted_in(text, None), *(each.search(text) for each in (_DAY, _OF_THE_DAY, _AGO))
    during = re.search(r"\b(?:during|at the time of) (?:the|an?|that) \w+", text, re.IGNORECASE)
    return sorted(each.span() for each in (*found, during) if each)


def is_vague(text: str) -> bool:
    """It has words of time that give no date, such as "earlier"."""
    return bool(_VAGUE.search(text))


def _clock_in(text: str) -> re.Match[str] | None:
    def is_one(match: re.Match[str]) -> bool:
        lead = match["lead"].lower()
        return bool(match["until"]) if lead in ("between", "from") else lead != "about" or _is_marked(match)

    return next(filter(is_one, _CLOCK.finditer(text)), None)


def _is_marked(clock: re.Match[str]) -> bool:
    """It is more than a number."""
    return not clock["spoken"] or any(clock.group("by", "past", "m3")) or "clock" in clock[0].lower()


def _counted_in(text: str, unit: str | None) -> re.Match[str] | None:
    return next((each for each in _COUNTED.finditer(text) if each["unit"].lower() in ("tick", unit)), None)


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else sum(NUMBERS.get(word, 0) for word in re.split("[- ]", text.lower()))


def _clock(match: re.Match[str]) -> Clock:
    figure, by = match["hour"] or match["figure"] or match["spoken"], (match["by"] or "0").lower()
    hour = _number(figure) if figure else 0 if match["noon"].lower() == "midnight" else 12
    minutes = 30 if by == "half" else 15 if by.endswith("quarter") else _number(by)
    minutes *= -1 if (match["way"] or "").lower() == "to" else 1
    minutes += _number(match["minute"] or match["past"] or "0")
    if half := next(filter(None, match.group("m1", "m2", "m3")), None):
        hours = [hour % 12 + 12 * (half.lower() == "p")]
    else:
        # A prompt writes "at 10:00 on day 1" by the clock of 24 hours.
        is_written = match["minute"] and (figure[0] == "0" or match.string.startswith(" on ", match.end()))
        hours = [hour] if is_written or not figure or not 0 < hour <= 12 else [hour % 12, hour % 12 + 12]
    seconds = tuple((each * 3600 + minutes * 60 + int(match["second"] or 0)) % 86400 for each in hours if each <= 24)
    if match["until"] and match["lead"].lower() in ("between", "from"):
        return Clock(seconds, 0, ((_number(match["until"]) - hour) * 3600 - minutes * 60) % 43200)
    slack = 0 if match["lead"].lower() == "at" else 900
    return Clock(seconds, slack, slack, None if _is_marked(match) else hour)


def _day(match: re.Match[str]) -> Day:
    if near := (match["near"] or "").lower():
        return Day(back=2 if "before" in near else int(near.startswith(("last", "yesterday"))))
    if match["nth"]:
        return Day(nth=_number(match["nth"]))
    month = _MONTHS.split().index((match["month"] or match["month2"]).lower()) + 1
    return Day(date=(int(match["year"]) if match["year"] else None, month, int(match["day"] or match["day2"])))


def _ago(match: re.Match[str]) -> tuple[float, str]:
    count, unit = (match["count"] or "a").lower(), (match["unit"] or "moment").lower()
    if unit in ("moment", "little while"):
        return (1 if unit == "moment" else 15), "minute"
    return (0.5 if count == "half an" else _ROUGHLY.get(count) or _number(count)), unit
