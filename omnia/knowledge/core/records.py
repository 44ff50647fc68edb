"""Records never change, and a long game reads the same ones turn after turn. So what is read of them is remembered.

Who may have a record is no part of this. Pass only records that the version in hand has, and change nothing given.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, TypeVar

from omnia.knowledge.core.session import Session
from omnia.values import Name, Value

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

# Of each kind.
MOST_REMEMBERED = 1000


class _Memory(dict[Hashable, dict[Any, Any]]):
    def __init__(self, _: Session) -> None:
        self.stamp: object = None


def remembered(
    session: Session, kind: Hashable, keys: Collection[K], read: Callable[[Collection[K]], dict[K, T]]
) -> dict[K, T]:
    """`read(keys)`, which may depend on those records and on the declarations alone."""
    if len(keys) > MOST_REMEMBERED:
        return read(keys)
    memory, store = session.from_declarations(_Memory), session.store
    # After a rollback or an undo, an id may be another record's.
    if memory.stamp != (stamp := (store.rollbacks, store.version.branch)):
        memory.clear()
        memory.stamp = stamp
    known: dict[K, T] = memory.setdefault(kind, {})
    if len(known) > MOST_REMEMBERED:
        known.clear()
    if fresh := [each for each in keys if each not in known]:
        known.update(read(fresh))
    return {each: known[each] for each in keys}


def fields_of(session: Session, records: Collection[int], *properties: Name) -> Mapping[int, Mapping[Name, Value]]:
    """As `Store.describe`."""
    return remembered(session, properties, records, lambda fresh: session.store.describe(fresh, *properties))
