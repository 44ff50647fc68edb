"""What an editor keeps of one reading of a source, so that the next reads again only what an edit can have changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import is_
from typing import Any

from omnia.formats.source import turtle
from omnia.formats.source.fields import Fields
from omnia.formats.source.subjects import Document, Subject
from omnia.formats.source.turtle import Blank
from omnia.values import Name

_Key = Name | Blank


class _Watched(dict[_Key, Subject]):
    """A document's subjects, which notes each that is looked for."""

    sought: set[_Key]

    def __getitem__(self, key: _Key) -> Subject:
        self.sought.add(key)
        return super().__getitem__(key)

    def __contains__(self, key: Any) -> bool:
        self.sought.add(key)
        return super().__contains__(key)

    def get(self, key: _Key, default: Any = None) -> Any:
        self.sought.add(key)
        return super().get(key, default)


class Memory:
    def __init__(self) -> None:
        self.parses = turtle.Parses()
        self._setting: object = None
        self._subjects: dict[_Key, Subject] = {}
        # Of each subject that had no finding: its fields, and the subjects that were looked for in reading them.
        self._read: dict[_Key, tuple[Fields, set[_Key]]] = {}

    def fields(self, document: Document) -> list[Fields]:
        """Of each subject."""
        report, subjects, earlier = document.report, document.subjects, self._read
        setting = document.world_iri, document.namespace, report.layout
        changed = {
            key
            for key in subjects.keys() | self._subjects.keys()
            if setting != self._setting or not _is_same(subjects.get(key), self._subjects.get(key))
        }
        self._setting, self._subjects, self._read, found = setting, subjects, {}, []
        with _watching(document) as watched:
            for key, subject in subjects.items():
                findings, known = len(report.errors) + len(report.warnings), earlier.get(key)
                if known and key not in changed and changed.isdisjoint(known[1]):
                    fields, sought = known
                    fields.move_to(document, subject)
                else:
                    watched.sought = sought = set()
                    fields = Fields(document, subject)
                found.append(fields)
                if findings == len(report.errors) + len(report.warnings) and fields.id not in report.flawed:
                    self._read[key] = fields, sought
        return found


@contextmanager
def _watching(document: Document) -> Iterator[_Watched]:
    subjects = document.subjects
    document.subjects = watched = _Watched(subjects)
    try:
        yield watched
    finally:
        document.subjects = subjects


def _is_same(one: Subject | None, other: Subject | None) -> bool:
    """A statement that was not parsed again has the very same terms. Equal ones will not do: an IRI equals its text."""
    if one is None or other is None or one != other:
        return False
    return all(map(is_, (placed for _, placed in one.pairs), (placed for _, placed in other.pairs)))
