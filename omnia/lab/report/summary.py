"""A folder's results: by condition with intervals, and as CSV with a row a run."""

import csv
import io
import re
from typing import NamedTuple

from omnia.lab import scores, spread
from omnia.lab.folder import Folder, Result
from omnia.lab.measures import HEADINGS
from omnia.lab.report.intervals import Interval, interval
from omnia.lab.scores import Scale

MOCK_NOTICE = "The mock goes by rules of thumb and is no language model, so its figures say nothing about models."
# What a spreadsheet would take for a formula, in ASCII or at full width.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")


class Row(NamedTuple):
    name: str
    scale: Scale
    by_condition: dict[str, Interval | None]

    @property
    def ends(self) -> tuple[float, float]:
        """Of the scale on which it is plotted."""
        ends = [0, *(x for each in self.by_condition.values() if each for x in each[1:] if x is not None)]
        return (0, 1) if self.scale.kind == "share" else (min(ends), max(ends))


class Section(NamedTuple):
    title: str
    rows: list[Row]
    # The name of its tracked claim, if it has one.
    tracked: str | None = None


class Summary:
    def __init__(self, folder: Folder) -> None:
        self._folder, self.manifest = folder, folder.manifest()
        self.results = folder.results(self.manifest)
        self.done: dict[str, list[Result]] = {each.name: [] for each in self.manifest.conditions}
        for result in self.results:
            if result.status == "done":
                self.done.setdefault(result.condition, []).append(result)
        self.sections = [
            *(self._tracked(name) for name in self.manifest.track),
            *([self._section("Your measures", self._own_scales())] if self.manifest.measures else []),
            self._section("Lines", scores.OF_LINES),
            self._section("Minds", scores.OF_MINDS),
            self._section("Cost", scores.OF_COST),
        ]

    @property
    def mocked(self) -> list[str]:
        """The conditions in which the mock was the actor."""
        return [each.name for each in self.manifest.conditions if each.models.get("actor") == "mock"]

    def curves(self, tracked: str) -> dict[str, list[Interval]]:
        return {name: self.curve(tracked, name) for name in self.done}

    def curve(self, tracked: str, condition: str) -> list[Interval]:
        """Its reach after each turn. A story that ended early stays as it ended."""
        curves = [each.curves[tracked] for each in self.done[condition] if each.curves.get(tracked)]
        turns = range(max(map(len, curves), default=0))
        return list(filter(None, (interval((each[min(n, len(each) - 1)] for each in curves), "share") for n in turns)))

    def as_csv(self) -> str:
        names = [row.name for section in self.sections for row in section.rows]
        actors = {each.name: each.models.get("actor") for each in self.manifest.conditions}
        rows: list[list[object]] = [[*HEADINGS, *names]]
        for each in self.results:
            world = self._folder.world(each.condition, each.number).relative_to(self._folder.path).as_posix()
            about = each.condition, each.number, each.seed, each.status, each.error, actors.get(each.condition), world
            rows.append([*about, *(_value(each, name) for name in names)])
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
        # Excel reads UTF-8 only after a byte-order mark.
        return "\ufeff" * (not text.getvalue().isascii()) + text.getvalue()

    def _tracked(self, name: str) -> Section:
        scored = {key for results in self.done.values() for each in results for key in each.scores}
        scales = {f"{name}.{key}": scale for key, scale in spread.SCALES.items() if f"{name}.{key}" in scored}
        return self._section(f"Spread: {name}", scales)._replace(tracked=name)

    def _own_scales(self) -> dict[str, Scale]:
        scales = {}
        for name, meaning in self.manifest.measures.items():
            values = [value for each in self.results if (value := each.measures.get(name)) is not None]
            if values and all(isinstance(value, bool) for value in values):
                scales[name] = Scale("share", meaning)
            else:
                scales[name] = Scale("count" if min(values, default=0) >= 0 else "number", meaning)
        return scales

    def _section(self, title: str, scales: dict[str, Scale]) -> Section:
        def by_condition(name: str, kind: str) -> dict[str, Interval | None]:
            return {key: interval((_value(each, name) for each in done), kind) for key, done in self.done.items()}

        return Section(title, [Row(name, scale, by_condition(name, scale.kind)) for name, scale in scales.items()])


def _value(result: Result, name: str) -> float | None:
    return result.scores.get(name, result.measures.get(name))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return "'" * bool(_FORMULA.match(value)) + value
    return int(value) if isinstance(value, bool) else round(value, 10) if isinstance(value, float) else value
