"""A mean over runs, with its 95% interval. The run is the unit, since the lines of one run are not independent."""

import math
import statistics
from collections.abc import Iterable
from typing import NamedTuple

_Z = statistics.NormalDist().inv_cdf(0.975)
# The series in `_student` is good to two decimals from the next on.
_FEW_DEGREES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class Interval(NamedTuple):
    runs: int
    mean: float
    # None if there is only one run to go by.
    low: float | None
    high: float | None


def wilson(share: float, runs: int) -> Interval:
    """For a mean of shares it errs on the wide side, as nothing from 0 to 1 varies more than a coin with that mean."""
    pull = _Z**2 / runs
    centre, reach = share + pull / 2, _Z * math.sqrt((share * (1 - share) + pull / 4) / runs)
    return Interval(runs, share, max((centre - reach) / (1 + pull), 0), min((centre + reach) / (1 + pull), 1))


def interval(values: Iterable[float | None], kind: str) -> Interval | None:
    """None if no run has a value."""
    known = [float(each) for each in values if each is not None]
    if not known:
        return None
    runs, mean = len(known), statistics.fmean(known)
    if kind == "share":
        return wilson(mean, runs)
    if runs == 1:
        return Interval(1, mean, None, None)
    reach = _student(runs - 1) * statistics.stdev(known) / math.sqrt(runs)
    return Interval(runs, mean, max(mean - reach, 0) if kind == "count" else mean - reach, mean + reach)


def _student(degrees: int) -> float:
    terms = _Z, (_Z**3 + _Z) / 4, (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    last = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _FEW_DEGREES.get(degrees) or sum(term / degrees**power for power, term in enumerate((*terms, last)))


def spelt(value: float, kind: str) -> str:
    if kind == "share":
        # Only none is 0%, and only all is 100%.
        return f"{value:.1%}" if 1e-9 < value < 0.005 or 0.995 <= value < 1 - 1e-9 else f"{value:.0%}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def spelt_range(found: Interval, kind: str) -> str:
    return "" if found.low is None or found.high is None else f"{spelt(found.low, kind)} to {spelt(found.high, kind)}"
