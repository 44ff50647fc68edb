"""Open, make and replace world files, and say what is wrong when that fails.

A world file is only ever opened through SQLite: closing any other descriptor of it would drop the process's locks.
"""

import os
import secrets
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from json import JSONDecodeError
from pathlib import Path, PurePath
from typing import NamedTuple

from omnia.errors import OmniaError
from omnia.graph import migrations, schema

# How long a writer waits for its turn.
WAIT_SECONDS = 60.0
_CACHE_KIB = 48_000

TEMPORARY = "the folder for temporary files (TMPDIR)"
IN_USE = "is in use by another program. Try again when that has finished."
_DAMAGED = "is damaged or cut short. Restore it from a backup."
_READ_ONLY = "cannot be written. Make it and its folder writable, or copy it elsewhere."
_SIGNS_OF_DAMAGE = (
    "no such table",
    "no such index",
    "no such column",
    "Could not decode",
    "malformed",
    "unsupported file",
)
_TROUBLE = {
    sqlite3.SQLITE_FULL: "cannot grow, as the disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "could not be read or written. See that the disk has space, and try again.",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_PERM: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. See that its folder exists, and that you may read and write there.",
    sqlite3.SQLITE_BUSY: IN_USE,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
# In a copy, these come from the file that is read. Any other comes from the one that is written.
_IN_READING = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_IOERR_READ,
    sqlite3.SQLITE_IOERR_SHORT_READ,
)


class Kind(NamedTuple):
    """A sort of file that Omnia keeps, with the newest format that it reads."""

    name: str
    application_id: int
    format: int
    remedy: str

    def marks(self, connection: sqlite3.Connection) -> bool:
        try:
            return bool(connection.execute("PRAGMA application_id").fetchone()[0] == self.application_id)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
                raise
            return False

    def refuse_newer(self, connection: sqlite3.Connection, label: str) -> None:
        if (found := migrations.format_of(connection)) > self.format:
            problem = f"{label} is {self.name} of format version {found}, and this Omnia reads up to {self.format}."
            raise OmniaError("invalid", f"{problem} Upgrade Omnia to open it.")


WORLD = Kind(
    "an Omnia world",
    schema.APPLICATION_ID,
    schema.FORMAT_VERSION,
    "Name a world file, or a Turtle source ending in .ttl.",
)


def explain(error: BaseException, label: str) -> OmniaError | None:
    """The error to raise in place of one that comes from the disk or the file."""
    if isinstance(error, OSError):
        return OmniaError("storage", f"{label}: {error.strerror}. See that you may read and write there.")
    trouble = _TROUBLE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    if isinstance(error, UnicodeDecodeError | JSONDecodeError) or str(error).startswith(_SIGNS_OF_DAMAGE):
        trouble = "is damaged. Ask `omnia doctor` whether it can be rebuilt."
    return None if trouble is None else OmniaError("storage", f"{label} {trouble}")


@contextmanager
def explained(label: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, UnicodeDecodeError, JSONDecodeError) as error:
        raise explain(error, label) or error from None


def _connect(target: str, wait: bool = True) -> sqlite3.Connection:
    return sqlite3.connect(
        target,
        uri=True,
        timeout=WAIT_SECONDS * wait,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=2048,
    )


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, this leaves a loop of links to fail as any other bad path does."""
    return Path(os.path.realpath(path))


def draft_of(path: Path) -> Path:
    """A fresh hidden name beside a file, from which a rename can put it in place."""
    return real(path).with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.draft")


def uri_of(absolute: PurePath) -> str:
    """SQLite takes no host in a URI, so that of a Windows share goes in the path: file:////host/share."""
    uri = absolute.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def _uri(path: Path, options: str) -> str:
    return f"{uri_of(real(path))}?{options}"


def _tune(connection: sqlite3.Connection) -> sqlite3.Connection:
    for pragma in ("temp_store = MEMORY", f"cache_size = -{_CACHE_KIB}", "journal_size_limit = 67108864"):
        connection.execute(f"PRAGMA {pragma}")
    return connection


def _sidecar(path: Path, suffix: str) -> Path:
    return Path(f"{real(path)}-{suffix}")


def in_memory() -> sqlite3.Connection:
    return _tune(_connect(":memory:"))


def temporary() -> sqlite3.Connection:
    """A database that spills to the disk, and is gone when it is closed or the program is killed."""
    return _tune(_connect(""))


def copy(source: sqlite3.Connection, target: sqlite3.Connection, source_label: str, target_label: str) -> None:
    try:
        source.backup(target)
    except sqlite3.Error as error:
        raise explain(error, source_label if error.sqlite_errorcode in _IN_READING else target_label) or error from None


def is_database(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        with glance(path) as connection:
            connection.execute("PRAGMA application_id")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB
    return True


def is_sealed(path: Path) -> bool:
    """Whether the file is whole by itself, and lies where SQLite cannot keep its locks and its log."""
    writable = os.access(real(path).parent, os.W_OK) and os.access(path, os.W_OK)
    return not writable and not any(_sidecar(path, suffix).exists() for suffix in ("wal", "journal"))


def connect(path: Path, *, wait: bool = True) -> sqlite3.Connection:
    """To a database that exists. Opened in the usual way, a read-only one would be left with read-only sidecars."""
    if is_sealed(path):
        return _connect(_uri(path, "mode=ro&immutable=1"))
    _free_sidecars(path)
    return _connect(_uri(path, "mode=rw"), wait)


def glance(path: Path) -> closing[sqlite3.Connection]:
    """To see what a file is. It folds in no log that a crash has left, as the file may not be ours to change."""
    if not _log_size(path):
        return closing(connect(path))
    _free_sidecars(path)
    return closing(_connect(_uri(path, "mode=ro")))


def _free_sidecars(path: Path) -> None:
    """Those that were made while a file was read-only would keep it so for good."""
    for sidecar in (_sidecar(path, "wal"), _sidecar(path, "shm")):
        if os.access(path, os.W_OK) and not os.access(sidecar, os.W_OK):
            # There may be none, or it may be another user's.
            with suppress(OSError):
                sidecar.chmod(stat.S_IMODE(path.stat().st_mode))


def open_world(path: Path) -> sqlite3.Connection:
    with explained(str(path)):
        _check_format(path, WORLD)
        connection = connect(path)
        try:
            connection.execute("PRAGMA synchronous = FULL")
            return _tune(connection)
        except BaseException:
            connection.close()
            raise


def _check_format(path: Path, kind: Kind) -> None:
    if not path.is_file():
        raise OmniaError("invalid", f"{path} is no file. {kind.remedy}")
    with glance(path) as connection:
        if not kind.marks(connection):
            raise OmniaError("invalid", f"{path} is not {kind.name}. {kind.remedy}")
        kind.refuse_newer(connection, str(path))
        # SQLite itself notices missing pages, but reads the end of a part of a page as zeros.
        is_cut = path.stat().st_size % connection.execute("PRAGMA page_size").fetchone()[0] and not _log_size(path)
        if is_cut or migrations.format_of(connection) < 1:
            raise OmniaError("storage", f"{path} {_DAMAGED}")


def _log_size(path: Path) -> int:
    try:
        return _sidecar(path, "wal").stat().st_size
    except FileNotFoundError:
        return 0


@contextmanager
def new_file(path: Path, *, replace: bool = False, kind: Kind = WORLD) -> Iterator[sqlite3.Connection]:
    """A connection to an empty database, which appears at `path`, whole and on disk, only if the block succeeds."""
    draft = draft_of(path)
    with explained(str(path)):
        _make_way(path, replace, kind)
        try:
            with closing(_tune(_connect(_uri(draft, "mode=rwc")))) as connection:
                connection.execute("PRAGMA journal_mode = MEMORY")
                connection.execute("PRAGMA synchronous = OFF")
                yield connection
                connection.execute("PRAGMA journal_mode = WAL")
            flush(draft)
            _publish(draft, path, replace, kind)
            flush_folder(draft.parent)
        finally:
            draft.unlink(missing_ok=True)


def _make_way(path: Path, replace: bool, kind: Kind) -> None:
    if not path.exists():
        return
    if not replace:
        raise in_the_way(path)
    _check_format(path, kind)
    require_writable(path)
    with closing(connect(path, wait=False)) as old:
        # This lock is only to be had by the sole user, and closing then folds the log into the file.
        old.execute("PRAGMA locking_mode = EXCLUSIVE")
        old.execute("BEGIN EXCLUSIVE")
        old.execute("COMMIT")


def require_writable(path: Path) -> None:
    """A rename would replace a read-only file, as it asks only the folder."""
    if not os.access(path, os.W_OK):
        raise OmniaError("storage", f"{path} {_READ_ONLY}")


def in_the_way(path: Path) -> OmniaError:
    return OmniaError("conflict", f"{path} already exists. Choose another name, or ask to replace it (--force).")


def _publish(draft: Path, path: Path, replace: bool, kind: Kind) -> None:
    _make_way(path, replace, kind)
    if not path.exists():
        # A log that outlived its world would be played into this one.
        for suffix in ("wal", "shm"):
            _sidecar(path, suffix).unlink(missing_ok=True)
    if not replace:
        try:
            # Unlike a rename, a link fails if another program has just taken the name.
            real(path).hardlink_to(draft)
            return
        except FileExistsError:
            raise in_the_way(path) from None
        except OSError:
            pass  # FAT and some network drives have no links.
    draft.replace(real(path))


def flush_folder(path: Path) -> None:
    if os.name == "posix":
        flush(path)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
