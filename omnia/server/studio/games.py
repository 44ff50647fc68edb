"""The studio's games. Each is a save in a folder, served by a host of the studio's own."""

import hashlib
import json
import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.graph import files
from omnia.lab import world_bytes
from omnia.llm import Models
from omnia.server.host.folder import Folder
from omnia.server.host.hosting import Host
from omnia.server.host.requests import MOST_LISTED, About
from omnia.server.studio.disk import Disk
from omnia.server.studio.preview import Played, laid_out
from omnia.story import Game

_MOST_SHOWN = 50


def stamp_of(texts: Mapping[str, str]) -> str:
    return hashlib.blake2b(json.dumps(texts, sort_keys=True).encode(), digest_size=4).hexdigest()


class Games:
    def __init__(self, disk: Disk, folder: Path, models: Models, limits: Limits) -> None:
        self._limits = limits
        self._disk, self._models, self.token = disk, models, secrets.token_hex(32)
        self.host = Host(None, Folder(folder), self.token, models, seat_undo=True)
        self._played: tuple[tuple[str, int], Played] | None = None
        self._lock = threading.Lock()

    def listed(self) -> list[About]:
        """Those played last. One that cannot be opened is left out, and says why when it is asked for."""
        found = []
        self.host.folder.make()
        for each in sorted(self.host.listed("", MOST_LISTED).saves, key=lambda each: each.written_at)[-_MOST_SHOWN:]:
            with suppress(OmniaError):
                found.append(self.host.about(each.id))
        return found[::-1]

    def begin(self, texts: Mapping[str, str], player: str | None) -> str:
        """Its id ends in the stamp of the texts."""
        self.host.folder.make()
        id_ = f"{datetime.now():%Y-%m-%d-%H%M}-{secrets.token_hex(2)}.{stamp_of(texts)}"
        with laid_out(self._disk, texts) as path:
            game = Game.start(path, player=player, provider=self._models)
        with game, self.host.draft(id_) as draft:
            game.world.backup(draft)
            return self.host.adopt(id_, draft).id

    def copy_of(self, save: Path) -> str:
        """The same file gives the same game again, so play on it goes on where it was left."""
        with files.explained(str(save)), save.open("rb") as file:
            id_ = f"opened-{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"
        return id_ if self.host.folder.make().world(id_).exists() else self.host.adopt(id_, save, label=str(save)).id

    @contextmanager
    def seen(self, id_: str) -> Iterator[Played]:
        """A copy, so that looking keeps no turn waiting."""
        with self._lock:
            with self.host.world(id_) as world:
                if self._played is None or self._played[0] != (id_, world.version):
                    self._played = (id_, world.version), Played(world_bytes.image_of(world), id_, self._limits)
            yield self._played[1]
