"""A private copy of a world file, which is read in its place when the file needs an upgrade and cannot have one."""

from omnia.errors import OmniaError
from omnia.graph import files
from omnia.graph.store import Store


class StandIn(Store):
    def __init__(self, original: Store) -> None:
        self._original = original
        self._changes = self._count_changes()
        connection = files.temporary()
        try:
            original.copy_to(connection, files.TEMPORARY)
        except BaseException:
            connection.close()
            raise
        super().__init__(connection, files.TEMPORARY)

    @property
    def original(self) -> Store:
        return self._original

    def close(self) -> None:
        super().close()
        self._original.close()

    def _count_changes(self) -> int:
        with self._original.exclusively() as connection:
            return int(connection.execute("PRAGMA data_version").fetchone()[0])

    def _check_usable(self) -> None:
        if self._count_changes() != self._changes:
            raise OmniaError("storage", f"{self.label} has changed since it was opened read-only. Open it again.")
