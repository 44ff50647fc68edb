"""Built worlds in the cache: whole, by a source's bytes, and part-way, by the steps that led there.

Nothing is kept of a build in which a write was refused, so no error is ever lost with the work that met it.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from omnia import bundled, cache
from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.formats.source import files
from omnia.graph import images
from omnia.graph.store import Store
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.session import Session
from omnia.values import Name

if TYPE_CHECKING:
    from pydantic import BaseModel

    from omnia.formats.source.order import Part, Step

# Less work is as quickly done again as kept.
SECONDS_WORTH_KEEPING = 0.05
# How many steps from the end a build is kept. So an edit costs at most four times the steps that follow it.
_DISTANCES = frozenset({0, *(4**n for n in range(12))})


def key_of_files(path: Path, shown: str, engine: str, limits: Limits) -> str | None:
    """None where a source's own bytes may not be all that it says: JSON can name other files."""
    if cache.folder() is None:
        return None
    try:
        listed = files.listed(path)
        if any(file.suffix.lower().startswith(".json") or not file.is_file() for file in listed):
            return None
        contents = [each for file in listed for each in (str(file.relative_to(path.parent)), file.read_bytes())]
    except (OSError, OmniaError):
        return None
    builder = rulebook.program().digest, engine, limits, cache.releases("networkx", "pydantic", "rdflib", "uritools")
    return cache.digest("source", builder, bundled.ONTOLOGY.read_bytes(), shown, *contents)


def keep(key: str, store: Store, transitions: dict[Name, int]) -> None:
    """Each transition comes with the place of its write."""
    with store.exclusively() as connection:
        if images.size(connection) < cache.LARGEST_ENTRY:
            cache.write(key, (images.of(connection), transitions))


def restore(key: str, store: Store) -> dict[Name, int] | None:
    """Put what was kept in the store, and give its transitions. None if nothing was."""
    if (found := cache.read(key)) is None:
        return None
    image, transitions = found
    with closing(images.in_memory(image)) as original:
        store.replace_with(original)
    return dict(transitions)


class Checkpoints:
    """Of a new world's writes, from just after its declarations."""

    def __init__(
        self, session: Session, declared: "BaseModel", writes: Sequence[tuple["Step", Sequence["Part"]]]
    ) -> None:
        self._store, self._writes = session.store, writes
        with session.reading():
            builder = session.program.digest, session.engine_name, session.limits, session.store.namespace
        self._keys = [cache.digest("steps", builder, cache.releases("networkx"), _said([declared]))]
        for step, parts in writes:
            # A later declaration has rules, which its parts do not show.
            if step.tick < 0:
                break
            self._keys.append(cache.digest(self._keys[-1], step.tick, step.write, _said(each.model for each in parts)))
        # After how many of the writes a build may be kept.
        self.counts = {count for each in _DISTANCES if 0 < (count := len(writes) - each) < len(self._keys)}
        self._since = time.process_time()

    def resume(self, transitions: dict[Name, "Step"]) -> int:
        """Go to the furthest that is kept, and give how many of the writes it has."""
        for count in range(len(self._keys) - 1, 0, -1):
            if (places := restore(self._keys[count], self._store)) is not None:
                transitions |= {name: self._writes[n][0] for name, n in places.items()}
                self._since = time.process_time()
                return count
        return 0

    def passed(self, count: int, transitions: dict[Name, "Step"]) -> None:
        if count in self.counts and time.process_time() - self._since >= SECONDS_WORTH_KEEPING:
            places = {step: n for n, (step, _) in enumerate(self._writes[:count])}
            keep(self._keys[count], self._store, {name: places[step] for name, step in transitions.items()})
            self._since = time.process_time()


def _said(models: Iterable["BaseModel"]) -> list[object]:
    return [(type(model).__name__, vars(model), sorted(model.model_fields_set)) for model in models]
