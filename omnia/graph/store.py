"""A world's connection: transactions, and the triples of the version that one is at."""

import atexit
import functools
import os
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from omnia.errors import OmniaError
from omnia.graph import files, schema
from omnia.graph.derived import Derived, Layout, Row
from omnia.graph.terms import Terms
from omnia.graph.versions import Version, Versions, Write
from omnia.graph.vocabulary import TYPE, O
from omnia.inserts import insert
from omnia.values import NAMESPACE, Name, Value

Triple = tuple[Name, Name, Value]
_VISIBLE = schema.VISIBLE.format(row="t")
_MOST_SOUGHT = 16


class _Bounds(NamedTuple):
    """The statements of a transaction. With none to undo it, all is rolled back."""

    start: str
    end: str
    undo: tuple[str, ...]


_FORGIVEN = _Bounds("SAVEPOINT inner_one", "RELEASE inner_one", ("ROLLBACK TO inner_one", "RELEASE inner_one"))
_UNFORGIVEN = _Bounds("", "", ())


@functools.lru_cache(maxsize=256)
def _about(*properties: int) -> str:
    # For many, it is quicker to go through all that is said of the subject than to seek each.
    column = "+t.p" if len(properties) > _MOST_SOUGHT else "t.p"
    return f"""SELECT t.s, t.p, t.o, term.kind, term.text
        FROM json_each(:subjects) j CROSS JOIN triple t INDEXED BY {schema.TRIPLE.index_names[0]}
        LEFT JOIN term ON term.id = -t.o
        WHERE t.s = j.value AND {column} IN ({", ".join(map(str, properties))}) AND {_VISIBLE}"""


class Store:
    """Threads take turns at one connection. Everything but `reading`, `writing` and `close` needs a transaction."""

    def __init__(self, connection: sqlite3.Connection, label: str) -> None:
        self.connection = connection
        self.label = label
        self.terms = Terms(connection)
        self.versions = Versions(connection)
        self.derived = Derived(connection)
        self.rollbacks = 0
        # A write that is rolled back frees its version's number, so what was cached under that number is void.
        self.abandoned_writes = 0
        self.version = Version(0, None, 0, 0, 0, 0, 0)
        self.at_head = True
        self.is_writing = False
        self._newest: Version | None = None
        # What this program derives by. Once it is set, a file that another has derived meanwhile is refused.
        self.fingerprint: str | None = None
        # Why no write is taken, if none is.
        self.refusal: OmniaError | None = None
        # Where writes may leave work for later. What a transaction or a step adds goes if that is rolled back.
        self.put_off: list[Any] | None = None
        self._lock = threading.RLock()
        self._closed = False
        self._inner: _Bounds | None = None
        self._sealed: tuple[Path, int] | None = None
        self._namespace: str | None = None

    @classmethod
    def open(cls, path: Path) -> "Store":
        sealed = files.is_sealed(path)
        connection = files.open_world(path)
        try:
            with files.explained(str(path)):
                store = cls(connection, str(path))
                store._sealed = (path.resolve(), path.stat().st_mtime_ns) if sealed else None
        except BaseException:
            connection.close()
            raise
        _OPEN[store] = os.getpid()
        return store

    @classmethod
    def create(
        cls,
        connection: sqlite3.Connection,
        label: str,
        namespace: str,
        triples: Sequence[Triple],
        terms: Iterable[Value],
        layout: Layout,
    ) -> "Store":
        """Lay out a world in an empty database, with these triples as version 0. `terms` get the shortest codes."""
        store = cls(connection, label)
        with store.transaction("BEGIN IMMEDIATE"):
            schema.lay_out(connection)
            store.derived.reset(layout)
            store.derived.reset_vectors()
            store.terms.intern(terms)
            store.append([*triples, (Name(namespace), TYPE, O.World)])
            first = store.version.child(0)
            first.parent, first.writes = None, [Write("create", None, 0, 0)]
            store.versions.add(first)
        return store

    def twin(self) -> "Store":
        """The same world on another connection, for a long read. A world in memory is copied."""
        with self.exclusively() as connection:
            (_, _, file), *_ = connection.execute("PRAGMA database_list")
            if file and Path(file).is_file():
                twin = Store.open(Path(file))
                twin.fingerprint = self.fingerprint
                return twin
            copy = files.in_memory()
            connection.backup(copy)
        return Store(copy, self.label)

    def wait_until_idle(self, seconds: float) -> None:
        if self._lock.acquire(timeout=seconds):
            self._lock.release()

    @property
    def original(self) -> "Store":
        """The file itself, where this is a copy that stands in for it."""
        return self

    def copy_to(self, target: sqlite3.Connection, label: str) -> None:
        """One whole version, page for page. `label` is how messages call the target."""
        with self.transaction("BEGIN"):
            # The first read takes the snapshot, and waits for its turn as any other does.
            self.connection.execute("PRAGMA user_version")
            files.copy(self.connection, target, self.label, label)

    def replace_with(self, original: sqlite3.Connection) -> None:
        """Become a copy of another world."""
        with self.exclusively() as connection:
            files.copy(original, connection, self.label, self.label)
            self._forget(has_written=True)

    def _forget(self, *, has_written: bool) -> None:
        self.rollbacks += 1
        self.abandoned_writes += has_written
        self.versions.forget()
        self.derived.forget()
        self.terms.end_transaction(rolled_back_write=has_written)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.connection.close()

    @contextmanager
    def reading(self, as_of: int | None = None) -> Iterator[Version]:
        with self.transaction("BEGIN"):
            head = self._head()
            if as_of in (None, head.id):
                self._visit_newest(head)
            else:
                self.visit(self.versions.get(as_of), at_head=False)
            yield self.version

    @contextmanager
    def writing(self) -> Iterator[Version]:
        """The next version, which is kept if the block lists a write in it."""
        self.require_writable()
        with self.transaction("BEGIN IMMEDIATE"):
            head = self._head()
            self._visit_newest(head.child(head.id + 1))
            yield self.version
            if self.version.writes and self.version.id > head.id:
                self._keep_version()

    def go_on(self) -> None:
        """Within a write, keep its version and begin the next. They stand or fall together."""
        self._keep_version()
        self._visit_newest(self.version.child(self.version.id + 1))

    @contextmanager
    def step(self) -> Iterator[None]:
        """Within a write: a block that leaves nothing if it is refused, so that the write may go on."""
        version, changes, put_off = self.version, self.derived.count_changes(), len(self.put_off or ())
        before = replace(version, writes=list(version.writes))
        self.connection.execute("SAVEPOINT step")
        try:
            yield
        except OmniaError as error:
            if not self.connection.in_transaction:
                # SQLite has given up the whole write, and what followed would be stored without its beginning.
                raise OmniaError("storage", error.problem, error.where) from None
            self.connection.execute("ROLLBACK TO step")
            self.rolled_back_to(before, changes)
            del (self.put_off or [])[put_off:]
            raise
        finally:
            if self.connection.in_transaction:
                self.connection.execute("RELEASE step")

    def rolled_back_to(self, before: Version, changes: int) -> None:
        """Forget what was noted since a savepoint. `changes` is how many the derived tables had had by then."""
        self.rollbacks += 1
        self.abandoned_writes += self.version.declared == self.version.id
        self.derived.forget(changes)
        self.terms.forget_stored()
        vars(self.version).update(vars(before))

    def _keep_version(self) -> None:
        self.derived.close_version(self.version.id)
        self.versions.add(self.version)

    @contextmanager
    def caching(self) -> Iterator[None]:
        """A write of what can be made again. It adds no version, and fails at once if it would have to wait."""
        with self.exclusively():
            (wait,) = self.connection.execute("PRAGMA busy_timeout").fetchone()
            self.connection.execute("PRAGMA busy_timeout = 0")
            try:
                with self.transaction("BEGIN IMMEDIATE"):
                    yield
            finally:
                self.connection.execute(f"PRAGMA busy_timeout = {wait}")

    @contextmanager
    def exclusively(self) -> Iterator[sqlite3.Connection]:
        """The connection, outside any transaction."""
        with self._lock, files.explained(self.label):
            self._check_usable()
            yield self.connection

    def visit(self, version: Version, *, at_head: bool) -> None:
        self.versions.follow(version.branch)
        self.version, self.at_head = version, at_head

    def _visit_newest(self, version: Version) -> None:
        self.visit(version, at_head=True)
        self._newest = version

    @property
    def every_row_counts(self) -> bool:
        """So it is in the newest version, if nothing has ever been undone."""
        return self.version is self._newest and not self.version.branch

    def require_writable(self) -> None:
        if self.refusal is not None:
            raise OmniaError(self.refusal.code, self.refusal.problem)

    def _head(self) -> Version:
        head = self.versions.head()
        if self.fingerprint is not None and self.derived.stamp() != (self.fingerprint, head.id):
            problem = f"{self.label} has been written by another release of Omnia since it was opened. Open it again."
            raise OmniaError("storage", problem)
        return head

    @contextmanager
    def as_one(self, *, forgiving: bool = True) -> Iterator[None]:
        """The transactions within it stand or fall together.

        If it is `forgiving`, one that fails leaves nothing and the rest may go on. It is quicker to lose them all.
        """
        with self.transaction("BEGIN IMMEDIATE"):
            outer, self._inner = self._inner, _FORGIVEN if forgiving else _UNFORGIVEN
            try:
                yield
            finally:
                self._inner = outer

    @contextmanager
    def transaction(self, begin: Literal["BEGIN", "BEGIN IMMEDIATE"]) -> Iterator[None]:
        """At no version, so it serves for a file of any format."""
        with self.exclusively() as connection:
            inner, put_off, self._newest = self._inner, len(self.put_off or ()), None
            if inner and not connection.in_transaction:
                raise OmniaError("storage", f"{self.label} could not be written. See that the disk has space.")
            start, end, undo = inner or _Bounds(begin, "COMMIT", ())
            was_writing, self.is_writing = self.is_writing, self.is_writing or begin != "BEGIN"
            try:
                if start:
                    connection.execute(start)
                yield
                if end:
                    connection.execute(end)
            except BaseException:
                self._forget(has_written=begin != "BEGIN" or inner is _UNFORGIVEN)
                del (self.put_off or [])[put_off:]
                if undo and connection.in_transaction:
                    for statement in undo:
                        connection.execute(statement)
                else:
                    connection.rollback()
                raise
            finally:
                self.is_writing = was_writing
            self.terms.end_transaction(rolled_back_write=False)

    def _check_usable(self) -> None:
        if self._closed:
            raise OmniaError("invalid", f"{self.label} has been closed. Open it again.")
        if self._sealed is not None:
            # SQLite takes no locks on a sealed file, so it would not notice another user's writes.
            path, modified = self._sealed
            if not files.is_sealed(path) or path.stat().st_mtime_ns != modified:
                raise OmniaError("storage", f"{self.label} has changed since it was opened read-only. Open it again.")

    @property
    def namespace(self) -> str:
        if self._namespace is None:
            self._namespace = next(name.text for name in self.subjects(TYPE, O.World))
        return self._namespace

    def append(self, triples: Sequence[Triple]) -> None:
        code = self.terms.intern(chain.from_iterable(triples))
        self.append_codes([(code[s], code[p], code[o]) for s, p, o in triples])

    def append_codes(self, triples: Collection[Row]) -> None:
        """Of terms that the file has."""
        insert(self.connection, "INSERT OR IGNORE INTO triple", sorted(triples), self.version.id)

    def about(self, subjects: Collection[int], properties: Iterable[Name]) -> Iterator[tuple[int, Name, Value]]:
        """The triples of these subjects that have one of these properties."""
        if not subjects:
            return
        code = self.terms.code
        names = {code(name): name for name in properties}
        rows = self.connection.execute(_about(*names), {"subjects": str([*subjects]), "as_of": self.version.id})
        seen = self.terms.seen
        for s, p, o, kind, text in rows.fetchall():
            yield s, names[p], o if kind is None else seen(o, kind, text)

    def describe(self, subjects: Collection[int], *properties: Name) -> dict[int, dict[Name, Value]]:
        """Each subject's values for properties that have at most one. An author's own classes are left out."""
        described: dict[int, dict[Name, Value]] = {subject: {} for subject in subjects}
        for subject, name, value in self.about(described, properties):
            if name is not TYPE or (isinstance(value, Name) and value.text.startswith(NAMESPACE)):
                described[subject][name] = value
        return described

    def objects(self, subject: Name, name: Name) -> list[Value]:
        return [value for _, _, value in self.about((self.terms.code(subject),), (name,))]

    def has(self, name: Name) -> bool:
        """Whether any triple has this property."""
        sql = f"SELECT 1 FROM triple t WHERE p = :p AND {_VISIBLE} LIMIT 1"
        return bool(self.connection.execute(sql, {"p": self.terms.code(name), "as_of": self.version.id}).fetchall())

    def subjects(self, name: Name, value: Value, most: int = -1) -> list[Name]:
        """Newest first."""
        sql = f"SELECT s FROM triple t WHERE p = :p AND o = :o AND {_VISIBLE} ORDER BY s LIMIT :most"
        values = {"p": self.terms.code(name), "o": self.terms.code(value), "as_of": self.version.id, "most": most}
        found = self.terms.values([code for (code,) in self.connection.execute(sql, values)])
        return [subject for subject in found.values() if isinstance(subject, Name)]


_OPEN: WeakKeyDictionary[Store, int] = WeakKeyDictionary()


@atexit.register
def _close_all() -> None:
    """Closing folds the log into the file, so that a program which forgets to leaves one whole file too."""
    for store, process in list(_OPEN.items()):
        if process == os.getpid() and store._lock.acquire(timeout=1):  # noqa: SLF001  (a part of Store)
            store.close()
