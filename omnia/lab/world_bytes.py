"""A world as bytes. Runs travel so, since a worker shares no disk, and are played in memory."""

from contextlib import closing
from pathlib import Path

from omnia.datalog.engine import Limits
from omnia.graph import files, images
from omnia.graph.store import Store
from omnia.knowledge.core.session import Session
from omnia.knowledge.upkeep import upgrade
from omnia.world import World, session_of


def image_of(world: World) -> bytes:
    with session_of(world).store.exclusively() as connection:
        return images.of(connection)


def opened(image: bytes, label: str, limits: Limits | None = None) -> World:
    return World(Session(upgrade.in_place(Store(images.in_memory(image), label)), "sql", limits or Limits()))


def save(image: bytes, path: Path) -> None:
    with closing(images.in_memory(image)) as source, files.new_file(path, replace=True) as target:
        source.backup(target)
