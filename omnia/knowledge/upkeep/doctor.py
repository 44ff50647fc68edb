"""Back a world up, examine it, and mend what is derived from its triples."""

import hashlib
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.graph import damage, files, migrations
from omnia.graph.store import Store
from omnia.knowledge.core.session import EngineName, Session
from omnia.knowledge.requests.replies import Diagnosis
from omnia.knowledge.upkeep import derivation, upgrade


def backup(store: Store, path: Path, *, replace: bool = False) -> None:
    with files.new_file(path, replace=replace) as connection:
        copy(store, connection, str(path), is_replacing=path.exists())


def copy(store: Store, connection: sqlite3.Connection, label: str, *, is_replacing: bool) -> Store:
    """Copy a world as it is into an empty database, and refuse one that is damaged.

    It is the copy that is checked, so writers need not wait. One that is to replace a file gets all of doctor's checks.
    """
    store.original.copy_to(connection, label)
    made = Store(connection, label)
    found = _examine(made, "sql") if is_replacing else Diagnosis(damage=damage.find(made), stale=[])
    if found.damage:
        raise damage.refusal(store.label)
    if found.stale:
        problem = f"{store.label} has derived tables that differ from its triples, so {label} stays as it was."
        raise OmniaError("storage", f"{problem} Run `omnia doctor --rebuild` on it first.")
    return made


def doctor(session: Session, *, rebuild: bool) -> Diagnosis:
    store = session.store
    found = _examine(store.original, session.engine_name)
    if rebuild and not found.damage:
        store.require_writable()
        with store.transaction("BEGIN IMMEDIATE"):
            files.WORLD.refuse_newer(store.connection, store.label)
            migrations.apply(store.connection)
            store.derived.reset_vectors()
            derivation.rebuild(session)
    return Diagnosis(damage=found.damage, stale=found.stale, rebuilt=rebuild and not found.damage)


def _examine(original: Store, engine: EngineName) -> Diagnosis:
    """Works on a copy, so that writers need not wait."""
    with files.explained(tempfile.gettempdir()), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "copy.omnia")
        try:
            with files.new_file(path) as connection:
                original.copy_to(connection, str(path))
            with closing(Store.open(path)) as store:
                store.label = original.label
                return _diagnosis(store, engine)
        except Exception as error:
            if isinstance(error, OmniaError) and "disk" in error.problem:
                problem = f"{Path(folder).parent} has no room for a copy. Set TMPDIR to a folder that has."
                raise OmniaError("storage", problem) from None
            if isinstance(error, OmniaError) and not path.exists():
                raise
            # A flipped bit can surface anywhere in the replay.
            return Diagnosis(damage=[f"its history cannot be replayed: {error}"], stale=[])


def _diagnosis(store: Store, engine: EngineName) -> Diagnosis:
    if problems := damage.find(store):
        return Diagnosis(damage=problems, stale=[])
    if upgrade.is_needed(store):
        # Tables that other rules derived are dropped on opening, so all that matters is that today's can be made.
        upgrade.in_place(store)
        return Diagnosis(damage=[], stale=[])
    before = _digests(store)
    with store.transaction("BEGIN IMMEDIATE"):
        derivation.rebuild(Session(store, engine, Limits()))
    after = _digests(store)
    return Diagnosis(damage=[], stale=[table for table in after if before[table] != after[table]])


def _digests(store: Store) -> dict[str, bytes | None]:
    digests: dict[str, bytes | None] = {}
    with store.reading():
        run = store.connection.execute
        run("CREATE VIRTUAL TABLE temp.listed USING fts5vocab(main, token, instance)")
        for table in derivation.tables():
            source = "temp.listed" if table == "token" else f"main.{table} NOT INDEXED"
            try:
                digest, rows = hashlib.blake2b(), run(f"SELECT * FROM {source}")
                while page := rows.fetchmany(10_000):
                    digest.update(repr(page).encode())
                digests[table] = digest.digest()
            except sqlite3.DatabaseError:
                digests[table] = None
        run("DROP TABLE temp.listed")
    return digests
