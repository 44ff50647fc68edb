"""Within one write to a world that will be thrown away: a stack of points to go back to."""

from dataclasses import replace

from omnia.graph.store import Store
from omnia.graph.versions import Version


class Savepoints:
    def __init__(self, store: Store) -> None:
        self._store, self._run = store, store.connection.execute
        self._marks: list[tuple[Version, int]] = []
        self._schema = self._schema_version()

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
        made = [] if self._schema == self._schema_version() else self._scratch()
        count = 0 if made else count
        self._run(f"ROLLBACK TO point{count}")
        self._run(f"RELEASE point{count}")
        self._store.rolled_back_to(*self._marks[count])
        del self._marks[count:]
        if made:
            kept = self._scratch()
            for statement in (*(each for each in made if each not in kept), "COMMIT", "BEGIN IMMEDIATE"):
                self._run(statement.replace("CREATE TABLE", "CREATE TEMP TABLE", 1))
            self._schema = self._schema_version()

    def _scratch(self) -> list[str]:
        return [sql for (sql,) in self._run("SELECT sql FROM temp.sqlite_master WHERE sql NOT NULL ORDER BY rowid")]

    def _schema_version(self) -> object:
        return self._run("PRAGMA temp.schema_version").fetchone()
