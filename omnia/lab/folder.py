"""An experiment's folder. Each file is written whole or not at all, and a run's world before its result."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from omnia.errors import OmniaError
from omnia.formats.text_files import read_text, save_text
from omnia.graph import files
from omnia.knowledge.requests.replies import Reply
from omnia.lab import world_bytes
from omnia.lab.experiment import slug
from omnia.lab.one_run import Outcome

FORMAT = 1
REPORT, RESULTS = "report.html", "results.csv"
_MANIFEST, _RUNS = "experiment.json", "runs"

M = TypeVar("M", bound=BaseModel)


class Described(Reply):
    name: str
    scenario: str
    # What plays each role.
    models: dict[str, str]
    settings: dict[str, Any]


class Manifest(Reply):
    format: int = FORMAT
    name: str
    description: str
    runs: int = Field(le=100_000)
    conditions: list[Described]
    # Each tracked claim, in words.
    track: dict[str, str]
    # What each of the researcher's own measures is.
    measures: dict[str, str]


class Result(Outcome):
    format: int = FORMAT
    condition: str
    number: int
    # The digests of its condition, and of what it was scored for.
    started_as: str
    scored_as: str
    measures: dict[str, bool | int | float | None] = Field(default_factory=dict)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def world(self, condition: str, number: int) -> Path:
        return self.path / _RUNS / f"{slug(condition)}-{number:03}.omnia"

    def manifest(self) -> Manifest:
        if not (self.path / _MANIFEST).is_file():
            raise OmniaError("not-found", f"{self.path} holds no experiment. Name the folder that lab run wrote (-o).")
        return _read(Manifest, self.path / _MANIFEST, "Use another folder.")

    def result(self, condition: str, number: int) -> Result | None:
        path = self.world(condition, number).with_suffix(".json")
        return _read(Result, path, "Delete it, and the run is played again.") if path.exists() else None

    def results(self, manifest: Manifest) -> list[Result]:
        found = (self.result(each.name, n) for each in manifest.conditions for n in range(1, manifest.runs + 1))
        return [each for each in found if each is not None]

    def keep(self, result: Result, image: bytes | None = None) -> None:
        path = self.world(result.condition, result.number)
        if image is not None:
            world_bytes.save(image, path)
        _write(result, path.with_suffix(".json"))

    def describe(self, manifest: Manifest) -> None:
        _write(manifest, self.path / _MANIFEST)

    @contextmanager
    def taken(self) -> Iterator[None]:
        """The folder, for this process alone. The lock is SQLite's, so it ends with the process on any system."""
        if (self.path / _MANIFEST).exists():
            self.manifest()
        elif theirs := [name for name in (REPORT, RESULTS) if (self.path / name).exists()] + [
            _RUNS for _ in (self.path / _RUNS).glob("*")
        ]:
            raise OmniaError("conflict", f"{self.path} holds no experiment, but has {theirs[0]}. Use another folder.")
        with files.explained(str(self.path)):
            (self.path / _RUNS).mkdir(parents=True, exist_ok=True)
            lock = sqlite3.connect(self.path / ".lock", timeout=0, isolation_level=None)
        with closing(lock):
            with files.explained(str(self.path)):
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
                for draft in (self.path / _RUNS).glob(".*.draft"):
                    draft.unlink()
            yield


def _write(content: BaseModel, path: Path) -> None:
    save_text(path, content.model_dump_json(indent=1) + "\n", replace=True)


def _read(shape: type[M], path: Path, remedy: str) -> M:
    try:
        data = json.loads(read_text(path))
        if data["format"] > FORMAT:
            problem = f"{path} has format version {data['format']}, and this Omnia reads up to {FORMAT}."
            raise OmniaError("invalid", f"{problem} Upgrade Omnia to open it.")
        return shape.model_validate(data)
    except (ValueError, ValidationError, LookupError, TypeError, RecursionError):
        raise OmniaError("invalid", f"{path} is damaged, or was not written by the lab. {remedy}") from None
