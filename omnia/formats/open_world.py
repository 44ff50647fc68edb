"""From a name to a session: a world file, a source, a bundled scenario or a ledger."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from omnia import bundled
from omnia.datalog.engine import Limits
from omnia.errors import OmniaError, did_you_mean
from omnia.formats.source import kept
from omnia.formats.source.report import Report
from omnia.formats.text_files import is_source
from omnia.graph import files
from omnia.graph.store import Store
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.session import EngineName, Session
from omnia.knowledge.upkeep import derivation, doctor, upgrade
from omnia.knowledge.write import declare

if TYPE_CHECKING:
    from omnia.formats.source.load import Source

StrPath = str | os.PathLike[str]


def located(path: StrPath) -> tuple[Path, str]:
    """The file or folder that a name stands for, and how messages call it."""
    name, scenarios = os.fspath(path), bundled.scenarios()
    with files.explained(name):
        if (
            name
            and Path(name).exists()
            and (name not in scenarios or Path(name).is_file() or any(Path(name).glob("*.ttl")))
        ):
            return Path(name), name
    if name not in scenarios:
        remedy = did_you_mean(name, scenarios, f"Name a world file, a source or a scenario ({', '.join(scenarios)}).")
        raise OmniaError("not-found", f"there is no file or scenario {name}. {remedy}")
    return scenarios[name], scenarios[name].name


def source_at(path: StrPath, report: Report | None = None) -> "Source | None":
    """The source that `path` names, or None if it names another file."""
    found, shown = located(path)
    if not is_source(found):
        return None
    from omnia.formats.source.load import Source

    return Source(found, shown, report or Report())


def named(path: StrPath, engine: EngineName, limits: Limits, *, skip_errors: bool = False) -> Session:
    """As `opened`, but a source that has not changed since it was last built is not even parsed."""
    found, shown = located(path)
    key = kept.key_of_files(found, shown, engine, limits) if is_source(found) and not skip_errors else None
    if key is not None:
        store = Store(files.in_memory(), os.fspath(path))
        if kept.restore(key, store) is not None:
            return Session(store, engine, limits)
        store.close()
    source = source_at(path, Report(collecting=skip_errors))
    session = opened(path, source, engine, limits)
    # It may have been saved anew while it was read.
    if key is not None and source and source.is_clean and key == kept.key_of_files(found, shown, engine, limits):
        kept.keep(key, session.store, {})
    return session


def opened(
    path: StrPath, source: "Source | None", engine: EngineName, limits: Limits, *, as_found: bool = False
) -> Session:
    """`as_found` leaves a file of another release as it is, and so fit only to be copied or examined."""
    if source is not None:
        store = new_store(files.in_memory(), os.fspath(path), source.namespace)
    else:
        try:
            store = Store.open(Path(path))
        except OmniaError as error:
            from omnia.formats.ledger import as_world, file

            if error.code != "invalid" or not file.is_ledger(Path(path)):
                raise
            return as_world.opened(Path(path), engine, limits)
    try:
        if source is None and not as_found:
            store = upgrade.opened(store)
        session = Session(store, engine, limits)
        if source is not None:
            source.load(session, resuming=True)
    except BaseException:
        store.close()
        raise
    return session


def backup(store: Store, path: Path, *, replace: bool) -> None:
    """A ledger's world is only a view of it, so the ledger itself is copied."""
    from omnia.formats.ledger import file

    if file.is_ledger(Path(store.label)):
        file.backup(Path(store.label), path, replace=replace)
    else:
        doctor.backup(store, path, replace=replace)


def copy_of(path: StrPath, connection: sqlite3.Connection, label: str, *, is_replacing: bool) -> Store:
    """A world file, in an empty database and up to date. The file itself stays as it is."""
    with closing(Store.open(Path(path))) as original:
        return upgrade.in_place(doctor.copy(original, connection, label, is_replacing=is_replacing))


def world_path(path: StrPath) -> Path:
    if is_source(Path(path)):
        raise OmniaError("invalid", f"{os.fspath(path)} is named as a source. End a world file's name in .omnia.")
    return Path(path)


def new_store(connection: sqlite3.Connection, label: str, namespace: str) -> Store:
    return Store.create(connection, label, namespace, declare.built_in(), rulebook.constants(), derivation.layout())
