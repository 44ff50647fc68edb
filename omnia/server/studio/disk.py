"""A source's files on disk. The page holds their texts, with plain newlines and no byte-order mark."""

import codecs
import hashlib
import os
import re
import shutil
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from omnia.errors import OmniaError, brief
from omnia.formats import open_world
from omnia.formats.source.files import listed
from omnia.formats.text_files import is_source
from omnia.graph import files
from omnia.knowledge.requests.base import Shape, Text
from omnia.knowledge.requests.replies import Reply
from omnia.server.studio.merge import changes

_ENDING = re.compile(r"\r\n|\r|\n")


class File(Reply):
    name: str
    text: str
    # A hash of its bytes.
    stamp: str
    # If not, its text is only a likeness, and saving it would lose bytes.
    is_utf8: bool


class Saving(Shape):
    name: Text
    text: Text
    # Of the file that the edit began from; None if that has been deleted.
    stamp: Text | None = None


class Disk:
    def __init__(self, source: str) -> None:
        self.path, self.shown = open_world.located(source)
        # A world file has no texts to edit.
        self.is_save = not is_source(self.path)
        # So that a page which was left open cannot write into another source.
        self.identity = _stamp(os.fsencode(self.path.resolve()))
        self.is_bundled = self.path != Path(source)
        self.is_folder = self.path.is_dir()
        # Every name that has been the source's own. No other is ever made into a path.
        self._known: dict[str, Path] = {}
        self._saving = threading.Lock()
        self.read()

    def read(self) -> list[File]:
        with files.explained(self.shown):
            found = {self._name(path): path for path in ([] if self.is_save else listed(self.path))}
            self._known |= found
            return [_file(name, raw) for name, path in found.items() if (raw := _bytes(path)) is not None]

    def _name(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix() if self.is_folder else path.name

    def own(self, name: str) -> Path:
        if name not in self._known:
            raise OmniaError("not-found", f"{brief(name)} is not a file of {self.shown}. Reload the page.")
        return self._known[name]

    def copy(self, texts: Mapping[str, str], folder: Path) -> Path:
        """Lay texts out in an empty folder as the source is, and give the path that stands for it there."""
        if self.is_save:
            remedy = f"Write one with `omnia export {self.shown} -o world.ttl`."
            raise OmniaError("invalid", f"{self.shown} is a save, and no source. {remedy}")
        for name, text in texts.items():
            self.own(name)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8", newline="\n")
        return folder if self.is_folder else folder / self.path.name

    def save(self, savings: Sequence[Saving]) -> dict[str, str]:
        """Write them all beside their files, then put each in place. Gives the new stamps."""
        if self.is_bundled:
            raise OmniaError("conflict", f"{self.shown} is bundled with Omnia, and stays as it is. Download a copy.")
        drafts = [files.draft_of(self.own(saving.name)) for saving in savings]
        with self._saving, files.explained(self.shown):
            try:
                stamps = {each.name: self._draft(each, draft) for each, draft in zip(savings, drafts, strict=True)}
                # Flushing takes long enough for an editor to have saved meanwhile.
                for saving in savings:
                    self._unchanged(saving)
                for saving, draft in zip(savings, drafts, strict=True):
                    draft.replace(files.real(self.own(saving.name)))
            finally:
                for draft in drafts:
                    draft.unlink(missing_ok=True)
        return stamps

    def _unchanged(self, saving: Saving) -> bytes | None:
        raw = _bytes(self.own(saving.name))
        if (None if raw is None else _stamp(raw)) != saving.stamp:
            problem = f"{saving.name} has been changed elsewhere, so nothing was saved. Merge the two, then save."
            raise OmniaError("conflict", problem)
        return raw

    def _draft(self, saving: Saving, draft: Path) -> str:
        path, before = self.own(saving.name), self._unchanged(saving)
        if before is not None and not _file(saving.name, before).is_utf8:
            raise OmniaError("invalid", f"{saving.name} is not UTF-8 text. Save it as UTF-8 in your own editor.")
        if before is not None and not os.access(path, os.W_OK):
            raise OmniaError("storage", f"{saving.name} is read-only. Allow writing to it, or download your version.")
        raw = _encoded_like(before or b"", saving.text)
        with draft.open("xb") as output:
            if before is not None:
                shutil.copymode(path, draft)
            output.write(raw)
            output.flush()
            os.fsync(output.fileno())
        return _stamp(raw)


def _bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _stamp(raw: bytes) -> str:
    return hashlib.blake2b(raw, digest_size=16).hexdigest()


def _file(name: str, raw: bytes) -> File:
    body = raw.removeprefix(codecs.BOM_UTF8)
    text = body.decode(errors="replace")
    return File(name=name, text=_ENDING.sub("\n", text), stamp=_stamp(raw), is_utf8=text.encode() == body)


def _encoded_like(before: bytes, text: str) -> bytes:
    """A line that stays keeps its own ending, and a new one gets the file's commonest."""
    old, lines = before.decode("utf-8-sig"), _ENDING.split(text)
    endings = _ENDING.findall(old)
    ((usual, count),) = Counter(endings).most_common(1) or [("\n", 0)]
    if count == len(endings):
        text = usual.join(lines)
    else:
        endings.append(usual)
        for change in reversed(changes(_ENDING.split(old), lines)):
            endings[change.start : change.end] = [usual] * len(change.lines)
        text = "".join(line + ending for line, ending in zip(lines, [*endings[:-1], ""], strict=True))
    return text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8")
