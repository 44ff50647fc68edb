"""A world as bytes. Runs travel so, since a worker shares no disk, and are played in memory."""

from contextlib import closing
from pathlib import Path

from omnia.datalog.engine import Limits
from omnia.graph import files
from omnia.graph.store import Store
from omnia.knowledge.core.session import Session
from omnia.knowledge.upkeep import upgrade
from omnia.world import World, session_of

# These two bytes of SQLite's header ask for a write-ahead log, which a database in memory cannot have.
_JOURNAL = slice(18, 20)


def image_of(world: World) -> bytes:
    with session_of(world).store.exclusively() as connection:
        image = bytearray(connection.serialize())
    image[_JOURNAL] = b"\1\1"
    return bytes(image)


def opened(image: bytes, label: str, limits: Limits | None = None) -> World:
    connection = files.in_memory()
    connection.deserialize(image)
    return World(Session(upgrade.in_place(Store(connection, label)), "sql", limits or Limits()))


def save(image: bytes, path: Path) -> None:
    with closing(files.in_memory()) as source, files.new_file(path, replace=True) as target:
        source.deserialize(image)
        source.backup(target)
