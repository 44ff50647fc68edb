"""A researcher's own measures. They are taken from the saved worlds, in the process that was given the experiment."""

import math
import numbers
import runpy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.lab import scores, world_bytes
from omnia.lab.conditions import Start
from omnia.lab.experiment import Experiment, Measure
from omnia.story import Turn, call_log
from omnia.world import World, session_of

Measured = bool | int | float | None
Function = Callable[[World, list[Turn]], Any]
# The columns of results.csv that come before the scores.
HEADINGS = ("condition", "run", "seed", "status", "error", "actor_model", "world")


class Measures:
    def __init__(self, experiment: Experiment, starts: Sequence[Start], tracked: Sequence[str]) -> None:
        """Whatever can be wrong before a run is played is found here."""
        self._functions: dict[str, Function] = {}
        taken = {*HEADINGS, *scores.OF_LINES, *scores.OF_MINDS, *scores.OF_COST}
        for name, measure in experiment.measures.items():
            with experiment.blaming(f"measures.{name}"):
                if name in taken or name.rpartition(".")[0] in tracked:
                    raise OmniaError("invalid", "the lab has a column of this name. Choose another.")
                if measure.python is not None:
                    self._functions[name] = _loaded(measure.python, experiment.folder)
                    continue
                self._functions[name] = function = _counting(measure)
                for start in starts:
                    with world_bytes.opened(start.image, start.condition.name) as world:
                        function(world, [])

    def __bool__(self) -> bool:
        return bool(self._functions)

    def of(self, path: Path) -> tuple[dict[str, Measured], list[str]]:
        """The values, and what went wrong. Each measure gets a copy of the world, so none can harm the run."""
        with World.open(path) as saved:
            image, turns = world_bytes.image_of(saved), list(call_log.turns(session_of(saved).store))
        values, problems = dict[str, Measured](), []
        for name, function in self._functions.items():
            try:
                with world_bytes.opened(image, str(path)) as world:
                    values[name] = _number(function(world, list(turns)))
            except Exception as error:
                values[name] = None
                problems.append(f"the measure {name} failed: {type(error).__name__}: {brief(str(error), 200)}")
        return values, problems


def _counting(measure: Measure) -> Function:
    return lambda world, _: len(world.query(goal=measure.goal or "", rules=measure.rules).rows)


def _loaded(spelt: str, folder: Path) -> Function:
    file, _, name = spelt.rpartition(":")
    if not file or not (folder / file).is_file():
        problem = f"there is no file {folder / file}" if file else f"{brief(spelt)} names no function"
        raise OmniaError("not-found", f"{problem}. Write FILE.py:FUNCTION, with the file beside the experiment.")
    try:
        defined = {key: value for key, value in runpy.run_path(str(folder / file)).items() if callable(value)}
    except Exception as error:
        raise OmniaError("invalid", f"{file} fails as it is loaded: {type(error).__name__}: {error}") from None
    if name not in defined:
        raise OmniaError("not-found", f"{file} has no function {name}. {did_you_mean(name, defined, 'Define it.')}")
    return cast(Function, defined[name])


def _number(value: Any) -> Measured:
    if value is None or isinstance(value, bool | int):
        return value
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f"it gave {value!r}. Return a finite number, True, False or None.")
    return float(value)
