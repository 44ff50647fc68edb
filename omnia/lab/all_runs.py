"""Run an experiment: hand out the runs that its folder lacks, within the budget, and keep each as it comes back."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from omnia.errors import OmniaError
from omnia.lab import one_run, spread, workers, world_bytes
from omnia.lab.conditions import Start, digest_of, starts_of
from omnia.lab.experiment import Experiment
from omnia.lab.folder import Described, Folder, Manifest, Result
from omnia.lab.measures import Measures
from omnia.lab.one_run import UNLIMITED, Job, Outcome, Spend
from omnia.lab.workers import Returned, Workers
from omnia.llm import Models
from omnia.world import World

_ROLES = ("actor", "decoder", "extractor", "architect", "appraiser", "summariser")
# A job is allowed at least so much a turn while the budget lasts, so that a small one goes to whole runs.
_A_TURN = Spend(8, 8000)
_DRY_RUNS = 3

Key = tuple[str, int]


class Standing(NamedTuple):
    runs: int
    done: int
    failed: int
    calls: int
    tokens: int


class Estimate(NamedTuple):
    condition: str
    runs: int
    calls: int
    tokens: int


class Lab:
    def __init__(self, experiment: Experiment, output: Path | None, recording: Path | None = None) -> None:
        self._experiment = experiment
        starts, track = starts_of(experiment)
        self._starts = {start.condition.name: start for start in starts}
        self._track = {name: each.model_dump() for name, each in track.items()}
        self._scored_as = digest_of([*self._track.items(), *spread.SCALES])
        self._measures = Measures(experiment, starts, list(track))
        self._output = output
        self._recording = None if recording is None else Folder(recording)
        if output and recording and output.resolve() == recording.resolve():
            raise OmniaError("invalid", "a replay cannot go in the folder that it replays. Give another (-o).")
        budget = experiment.budget
        limits = Spend(*(math.inf if each is None else each for each in (budget.calls, budget.tokens)))
        self._budget = limits if recording is None else UNLIMITED
        # Conditions take turns, so that an experiment that is cut short has about as many runs of each.
        self._keys = [(name, number) for number in range(1, experiment.runs + 1) for name in self._starts]
        self._results: dict[Key, Result] = {}
        self._spent, self._counts = Spend(), {"done": 0, "failed": 0, "unfinished": 0}
        self.manifest = Manifest(
            name=experiment.name,
            description=experiment.description,
            runs=experiment.runs,
            conditions=[self._described(start) for start in starts],
            track={name: spread.in_words(each["claim"]) for name, each in self._track.items()},
            measures={name: each.goal or each.python or "" for name, each in experiment.measures.items()},
        )

    @property
    def standing(self) -> Standing:
        counts = self._counts
        return Standing(len(self._keys), counts["done"], counts["failed"], *map(int, self._spent))

    def estimate(self) -> list[Estimate]:
        """What the runs that are still to play would take, by a few on the mock. Nothing is written."""
        if self._output is not None:
            self._take_stock(Folder(self._output))
        estimates = []
        for name, start in self._starts.items():
            left = sum(not self._is_played(key) for key in self._keys if key[0] == name)
            tried = [self._rehearsed(start, number) for number in range(1, min(left, _DRY_RUNS) + 1)]
            calls, tokens = (round(left * sum(each[n] for each in tried) / max(len(tried), 1)) for n in (0, 1))
            estimates.append(Estimate(name, left, calls, tokens))
        return estimates

    def run(self, count: int | None, scheduler: str | None, tell: Callable[[str | None], None]) -> bool:
        """`tell` is called as things move on, with anything that went wrong. It gives whether nothing did."""
        assert self._output is not None
        folder = Folder(self._output)
        with folder.taken():
            self._take_stock(folder)
            folder.describe(self.manifest)
            queue = deque(key for key in self._keys if not self._is_scored(key))
            tell(None)
            if queue:
                with workers.hired(count, scheduler, tell) as hired:
                    self._play(folder, hired, queue, tell)
            return self._measure(folder, tell) and not self._counts["failed"]

    def _described(self, start: Start) -> Described:
        condition, models = start.condition, Models(config=start.condition.models)
        playing_ = {role: models.describe(role) for role in _ROLES}
        if self._recording is not None:
            recorded = {each.name: each.models for each in self._recording.manifest().conditions}
            if condition.name not in recorded:
                problem = f"{self._recording.path} has no condition {condition.name}. Replay its own experiment."
                raise OmniaError("not-found", problem)
            playing_ = recorded[condition.name]
        varied = {key: getattr(condition, key) for key in ("facts", "writes") if getattr(condition, key)}
        sampling = {key: condition.models[key] for key in ("temperature", "max_tokens") if key in condition.models}
        return Described(
            name=condition.name,
            scenario=Path(condition.scenario).name,
            models=playing_,
            settings=condition.settings | sampling | varied,
        )

    def _take_stock(self, folder: Folder) -> None:
        for key in self._keys:
            result = folder.result(*key)
            if result is None or not folder.world(*key).exists():
                continue
            if result.started_as == self._starts[key[0]].digest:
                self._note(key, result)
            elif result.status != "failed":
                raise OmniaError(
                    "conflict",
                    f"{folder.path} has runs of {key[0]} with another world, model, seed or setting. "
                    "Use another folder, or give the changed condition a new name.",
                )

    def _note(self, key: Key, result: Result) -> None:
        for each, sign in ((self._results.get(key), -1), (result, 1)):
            if each is not None:
                self._counts[each.status] += sign
                self._spent = Spend(*(a + sign * b for a, b in zip(self._spent, each.spend, strict=True)))
        # The transcripts of all the runs need not fit in memory.
        self._results[key] = result.model_copy(update={"transcript": [], "curves": {}, "leaks": []})

    def _is_played(self, key: Key) -> bool:
        return key in self._results and self._results[key].status == "done"

    def _is_scored(self, key: Key) -> bool:
        return self._is_played(key) and self._results[key].scored_as == self._scored_as

    def _rehearsed(self, start: Start, number: int) -> Spend:
        job = Job(start.condition, number, start.image, {}, is_dry=True)
        while True:
            outcome, image = one_run.play(job)
            if outcome.status == "failed":
                raise OmniaError("invalid", f"{start.condition.name} fails on the mock, at {outcome.error}")
            if outcome.status == "done":
                return outcome.spend
            job = replace(job, image=image)

    def _play(self, folder: Folder, hired: Workers, queue: deque[Key], tell: Callable[[str | None], None]) -> None:
        # Runs that only need scoring afresh cost nothing, so no budget may keep them waiting.
        queue = deque(sorted(queue, key=lambda key: not self._is_played(key)))
        out: dict[Key, Spend] = {}
        while True:
            room = hired.room()
            while queue and len(out) < room and (allowance := self._allowance(queue[0], out, room)) is not None:
                key = queue.popleft()
                out[key] = allowance
                hired.submit(self._job(folder, key, allowance))
            if not out:
                return
            for returned in hired.returned():
                key = returned.job.condition.name, returned.job.number
                del out[key]
                result = self._keep(folder, key, returned)
                if result.status == "unfinished":
                    queue.appendleft(key)
                tell(None if result.error is None else f"Run {key[1]} of {key[0]} failed: {result.error}")

    def _allowance(self, key: Key, out: dict[Key, Spend], room: int) -> Spend | None:
        """A share of what is neither spent nor promised to other jobs. None if there is nothing."""
        if self._is_played(key):
            return Spend()
        shares = []
        for n, limit in enumerate(self._budget):
            free = limit if limit == math.inf else limit - self._spent[n] - sum(each[n] for each in out.values())
            if free <= 0:
                return None
            least = _A_TURN[n] * self._starts[key[0]].condition.turns
            shares.append(free if free == math.inf else min(free, max(free // room, least)))
        return Spend(*shares)

    def _job(self, folder: Folder, key: Key, allowance: Spend) -> Job:
        start, tape = self._starts[key[0]], None
        image = start.image
        if key in self._results:
            with World.open(folder.world(*key)) as world:
                image = world_bytes.image_of(world)
        if self._recording is not None:
            tape = {}
            if self._recording.world(*key).exists():
                with World.open(self._recording.world(*key)) as world:
                    tape = dict(one_run.tape_of(world))
        return Job(start.condition, key[1], image, self._track, allowance, tape)

    def _keep(self, folder: Folder, key: Key, returned: Returned) -> Result:
        job, outcome, image, error = returned
        if outcome is None:
            former = self._results[key].scores if key in self._results else {}
            seed = one_run.seed_of(job.condition.models.get("seed", 0), job.number)
            outcome = Outcome(status="failed", seed=seed, error=error, scores=former)
        digests = {"started_as": self._starts[key[0]].digest, "scored_as": self._scored_as}
        result = Result.model_validate({**dict(outcome), "condition": key[0], "number": key[1], **digests})
        folder.keep(result, image or job.image)
        self._note(key, result)
        return result

    def _measure(self, folder: Folder, tell: Callable[[str | None], None]) -> bool:
        """They are taken afresh each time, since a function may have changed."""
        is_sound = True
        for key in filter(self._is_played, self._keys if self._measures else ()):
            values, problems = self._measures.of(folder.world(*key))
            if (result := folder.result(*key)) is not None and result.measures != values:
                folder.keep(result.model_copy(update={"measures": values}))
            for problem in problems:
                is_sound = False
                tell(f"In run {key[1]} of {key[0]}, {problem}")
        return is_sound
