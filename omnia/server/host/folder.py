"""The files of a host: for each save, its world and its seats."""

import heapq
import os
import re
from pathlib import Path
from typing import Self

from omnia.errors import OmniaError
from omnia.graph import files

ID = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_WORLD, _SEATS = ".omnia", ".seats"


def is_an_id(text: str) -> bool:
    return bool(re.fullmatch(ID, text))


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def make(self) -> Self:
        with files.explained(str(self.path)):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.require_writable(self.path)
        return self

    def world(self, id_: str) -> Path:
        return self._file(id_, _WORLD)

    def seats(self, id_: str) -> Path:
        return self._file(id_, _SEATS)

    def existing(self, id_: str) -> Path:
        if not (path := self.world(id_)).is_file():
            raise OmniaError("not-found", f"there is no save {id_}. PUT /v1/saves/{id_} makes it.")
        return path

    def require_free(self, id_: str) -> None:
        if self.world(id_).exists():
            raise OmniaError("conflict", f"there is a save {id_} already. Choose another id, or delete it first.")

    def ids(self, after: str, most: int) -> list[str]:
        with files.explained(str(self.path)), os.scandir(self.path) as entries:
            stems = (each.name.removesuffix(_WORLD) for each in entries if each.name.endswith(_WORLD))
            found = (id_ for stem in stems if is_an_id(id_ := _id_of(stem)) and _stem_of(id_) == stem and id_ > after)
            return heapq.nsmallest(most, found)

    def delete(self, id_: str) -> None:
        """The seats go first, so that no token outlives its save."""
        world = self.existing(id_)
        with files.explained(str(world)):
            for path in (self.seats(id_), world, *(Path(f"{world}-{each}") for each in ("wal", "shm"))):
                path.unlink(missing_ok=True)
            files.flush_folder(self.path)

    def _file(self, id_: str, suffix: str) -> Path:
        if not is_an_id(id_):
            shape = "up to 64 ASCII letters, digits, dots, hyphens and underscores, and starts with a letter or a digit"
            raise OmniaError("invalid", f"a save's id is {shape}.")
        return self.path / f"{_stem_of(id_)}{suffix}"


class OneFile(Folder):
    """A save that lies elsewhere, with its seats in the folder."""

    def __init__(self, path: Path, save: Path) -> None:
        super().__init__(path)
        self._save = save

    def world(self, id_: str) -> Path:
        return self._save


def _stem_of(id_: str) -> str:
    """Some disks take Ann and ann for one name."""
    return re.sub("[A-Z]", lambda match: f"+{match[0].lower()}", id_)


def _id_of(stem: str) -> str:
    return re.sub(r"\+([a-z])", lambda match: match[1].upper(), stem)
