"""The world that the page's texts give, saved or not, with its findings."""

import functools
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from omnia.author.validation import findings
from omnia.author.validation.inspection import Validation
from omnia.datalog.engine import Limits
from omnia.errors import Location, OmniaError
from omnia.formats import open_world
from omnia.formats.source.load import Source
from omnia.formats.source.memory import Memory
from omnia.formats.source.report import Report
from omnia.lab import world_bytes
from omnia.server.studio.disk import Disk
from omnia.server.studio.grid import Grid
from omnia.world import World, session_of


@contextmanager
def laid_out(disk: Disk, texts: Mapping[str, str]) -> Iterator[Path]:
    """The texts as a source to load. An error names the author's files, and not their copies."""
    with TemporaryDirectory(prefix="omnia-studio-") as folder:
        try:
            yield disk.copy(texts, Path(folder))
        except OmniaError as error:
            error.problem = error.problem.replace(folder + os.sep, "").replace(folder, disk.shown)
            if error.where:
                error.where = error.where._replace(file=error.where.file.removeprefix(folder + os.sep))
            raise


class Seen:
    """A world that See shows."""

    @property
    def world(self) -> World:
        raise NotImplementedError

    @functools.cached_property
    def grid(self) -> Grid:
        return Grid(session_of(self.world))


class Played(Seen):
    def __init__(self, image: bytes, label: str, limits: Limits) -> None:
        self._world = world_bytes.opened(image, label, limits)

    @property
    def world(self) -> World:
        return self._world


class Build(Seen):
    """One loading serves both the findings and the views. What has an error is left out of the world."""

    def __init__(self, disk: Disk, texts: Mapping[str, str], limits: Limits, memory: Memory | None = None) -> None:
        self.texts = texts
        self._report = Report(collecting=True)
        self._world: World | None = None
        for name in texts:
            disk.own(name)
        try:
            with laid_out(disk, texts) as path:
                self._source = Source(path, "" if disk.is_folder else path.name, self._report, memory)
                self._world = World(open_world.opened(disk.shown, self._source, "sql", limits))
        except OmniaError as error:
            error.where = error.where or Location(next(iter(texts), disk.shown), 1)
            self._report.add(error)

    @property
    def world(self) -> World:
        if self._world is None:
            raise OmniaError("invalid", "the source does not load. Mend its errors under Build.")
        return self._world

    @functools.cached_property
    def validation(self) -> Validation:
        flaws = [] if self._world is None else findings.inspect(session_of(self._world), self._source, self._report)
        return findings.summarise(self._report, flaws)

    def close(self) -> None:
        if self._world is not None:
            self._world.close()


class Builder:
    """Keeps the last build, and lends it to one request at a time."""

    def __init__(self, disk: Disk, limits: Limits) -> None:
        self._disk, self._limits = disk, limits
        self._last: Build | None = None
        self._memory = Memory()
        self._lock = threading.Lock()

    @contextmanager
    def built(self, texts: Mapping[str, str]) -> Iterator[Build]:
        with self._lock:
            if self._last is None or self._last.texts != texts:
                # It is not closed, as a query may still be reading its world.
                self._last = None
                self._last = Build(self._disk, texts, self._limits, self._memory)
            yield self._last

    def close(self) -> None:
        if self._last is not None:
            self._last.close()
        self._last = None
