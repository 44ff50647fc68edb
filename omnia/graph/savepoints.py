"""Within one write to a world that will be thrown away: a stack of points to go back to."""

from dataclasses import replace

from omnia.graph import scratch
from omnia.graph.store import Store
from omnia.graph.versions import Version


class Savepoints:
    def __init__(self, store: Store) -> None:
        self._store, self._run = store, store.connection.execute
        self._marks: list[tuple[Version, int]] = []
        # In memory, what savepoints keep is a list that SQLite walks at every statement. The change drops all scratch.
        made = scratch.of(store.connection)
        for statement in ("COMMIT", "PRAGMA temp_store = FILE", "BEGIN IMMEDIATE"):
            self._run(statement)
        self._keep(made)

    def __len__(self) -> int:
        return len(self._marks)

    def push(self) -> None:
        store = self._store
        self._run(f"SAVEPOINT point{len(self._marks)}")
        self._marks.append((replace(store.version, writes=list(store.version.writes)), store.derived.count_changes()))

    def back_to(self, count: int) -> None:
        """Take back all that came after so many points, or now and then all of them. Their number says which."""
        if count >= len(self._marks):
            return
        # Once a transaction has made a table, SQLite compiles every statement again after each rollback in it.
        made = [] if self._schema == self._schema_version() else scratch.of(self._store.connection)
        count = 0 if made else count
        self._run(f"ROLLBACK TO point{count}")
        self._run(f"RELEASE point{count}")
        self._store.rolled_back_to(*self._marks[count])
        del self._marks[count:]
        if made:
            self._keep(made)

    def _keep(self, made: list[str]) -> None:
        """Make these temporary tables and indexes, beyond the reach of any rollback."""
        store = self._store
        scratch.make(store.connection, made)
        store.versions.forget()
        store.visit(store.version, at_head=True)
        self._run("COMMIT")
        self._run("BEGIN IMMEDIATE")
        self._schema = self._schema_version()

    def _schema_version(self) -> object:
        return self._run("PRAGMA temp.schema_version").fetchone()
