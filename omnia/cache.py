"""What is slow to make and can be made again, kept between runs in files that only their user can read.

A key covers Omnia's own code, so nothing is read that another release wrote. Where the cache cannot be used, work is
simply done again.
"""

import functools
import hashlib
import os
import pickle
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import platformdirs

T = TypeVar("T")

MOST_BYTES = 256 * 2**20
MOST_ENTRIES = 1000
# So that one large world does not push out all the rest.
LARGEST_ENTRY = MOST_BYTES // 8
_SUFFIX = ".omnia-cache"
_SEAL_BYTES = 32
_SPARE = 32
_room: dict[Path, tuple[int, int]] = {}


def folder() -> Path | None:
    chosen = os.environ.get("OMNIA_CACHE", "").strip()
    if chosen.lower() == "off" or _code() is None:
        return None
    return Path(os.path.expanduser(chosen)) if chosen else _usual_folder()  # noqa: PTH111  (it never raises)


def digest(*parts: object) -> str:
    """Each part is bytes, or has a `repr` that says all there is to it."""
    hashed = hashlib.sha256()
    for part in parts:
        content = part if isinstance(part, bytes) else ascii(part).encode()
        hashed.update(b"%d %d " % (isinstance(part, bytes), len(content)))
        hashed.update(content)
    return hashed.hexdigest()


@functools.cache
def releases(*libraries: str) -> tuple[str, ...]:
    """For the key of what these libraries have a say in. If one's release is unknown, no other run has that key."""
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        return tuple(map(metadata.version, libraries))
    return (os.urandom(16).hex(),)


def kept(make: Callable[[], T], *depends_on: object) -> T:
    key = digest(*depends_on)
    if (found := read(key)) is None:
        write(key, found := make())
    return cast(T, found)


def read(key: str) -> Any:
    """What was written under a key, or None."""
    if (path := _path(key)) is None:
        return None
    try:
        with path.open("rb") as file:
            # To unpickle is to trust, so a file that another user may have written is never read.
            if not _is_private(os.fstat(file.fileno())):
                return None
            seal, content = file.read(_SEAL_BYTES), file.read()
    except OSError:
        return None
    if seal != _seal(path, content):
        return None
    with suppress(OSError):
        os.utime(path)
    return pickle.loads(content)


def write(key: str, value: object) -> None:
    if (path := _path(key)) is None or len(content := pickle.dumps(value)) > LARGEST_ENTRY:
        return
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # It has the suffix too, so that one which a kill leaves behind is dropped in its turn.
        handle, draft = tempfile.mkstemp(_SUFFIX, dir=path.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                file.writelines((_seal(path, content), content))
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
        _note_written(path.parent, len(content))


def _path(key: str) -> Path | None:
    where = folder()
    return where and where / f"{digest(_code(), key)}{_SUFFIX}"


@functools.cache
def _usual_folder() -> Path | None:
    """A user may have no home."""
    with suppress(RuntimeError):
        if (usual := platformdirs.user_cache_path("omnia", appauthor=False)).is_absolute():
            return usual
    return None


@functools.cache
def _code() -> str | None:
    """A frozen program has no source to be known by, and so has no cache."""
    package = Path(__file__).parent
    with suppress(OSError):
        if files := sorted(map(str, package.rglob("*.py"))):
            return digest(sys.version, sqlite3.sqlite_version, *(Path(file).read_bytes() for file in files))
    return None


def _seal(path: Path, content: bytes) -> bytes:
    return bytes.fromhex(digest(path.name, content))


def _is_private(status: os.stat_result) -> bool:
    return sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)


def _note_written(where: Path, size: int) -> None:
    """To list a full cache takes far longer than a write. So each time, room is left for the next few."""
    entries, bytes_ = _room.get(where, (0, 0))
    _room[where] = entries - 1, bytes_ - size - _SEAL_BYTES
    if min(_room[where]) < 0:
        _room[where] = entries, bytes_ = MOST_ENTRIES // _SPARE, MOST_BYTES // _SPARE
        _drop_least_used(where, MOST_ENTRIES - entries, MOST_BYTES - bytes_)


def _drop_least_used(where: Path, most_entries: int, most_bytes: int) -> None:
    entries = []
    with os.scandir(where) as listing:
        for entry in (each for each in listing if each.name.endswith(_SUFFIX)):
            with suppress(FileNotFoundError):
                entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    total = 0
    for count, (_, size, path) in enumerate(sorted(entries, reverse=True)):
        total += size
        if total > most_bytes or count >= most_entries:
            with suppress(OSError):
                Path(path).unlink()
