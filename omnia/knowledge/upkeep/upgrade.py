"""Bring a world file that another release wrote up to today's format and rules."""

from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.graph import damage, files, migrations
from omnia.graph.stand_in import StandIn
from omnia.graph.store import Store
from omnia.knowledge.core.session import Session
from omnia.knowledge.upkeep import derivation


def is_needed(store: Store) -> bool:
    with store.transaction("BEGIN"):
        return not derivation.is_current(store)


def in_place(store: Store) -> Store:
    """Migrate and rebuild in one transaction, if there is need."""
    if is_needed(store):
        with store.transaction("BEGIN IMMEDIATE"):
            # Another program may have got there first.
            files.WORLD.refuse_newer(store.connection, store.label)
            if not derivation.is_current(store):
                migrations.apply(store.connection)
                derivation.rebuild(Session(store, "sql", Limits()))
    store.fingerprint = derivation.fingerprint()
    return store


def opened(store: Store) -> Store:
    """The file, up to date. One that cannot be written, or is damaged, stays as it is, and a copy is read instead."""
    if is_needed(store) and damage.find(store):
        try:
            return _stand_in(store, damage.refusal(store.label))
        except Exception:
            # A flipped bit can surface anywhere in the replay.
            raise damage.refusal(store.label) from None
    try:
        return in_place(store)
    except OmniaError as error:
        if error.code != "storage" or files.IN_USE in error.problem:
            raise
        return _stand_in(store, error)


def _stand_in(original: Store, refusal: OmniaError) -> Store:
    copy = StandIn(original)
    try:
        in_place(copy)
    except BaseException:
        copy.connection.close()
        raise
    copy.label, copy.refusal = original.label, refusal
    return copy
