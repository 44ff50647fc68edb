"""All that one reader may read, as she reads it, kept up to date at the cost of what has changed."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import wording
from omnia.knowledge.core.wording import Passage
from omnia.knowledge.read import shelves
from omnia.knowledge.read.reader import Reader
from omnia.values import Name

_PAGE = 64
_NEVER = 2**63
# These can bring back what had lapsed, or take away what was there.
_UPSETTING = ("transition", "amnesia", "undo")


class _Seen(NamedTuple):
    version: int
    branch: int
    next_order: int
    tick: int


class Corpus:
    """It only proposes: whoever uses it reads the records again through the rules."""

    def __init__(self, *, sights: bool) -> None:
        self._sights = sights
        self._shelves = [shelves.STORY, *[shelves.SIGHTS] * sights, *shelves.SUMMARIES.values()]
        self.clear()

    def clear(self) -> None:
        self.texts: dict[int, str] = {}
        # Each text's records, by the order in which they were written.
        self.records: dict[str, dict[int, int]] = {}
        # The texts that have come since the owner last emptied this.
        self.fresh: dict[str, None] = {}
        self._passages: dict[int, tuple[int, Passage]] = {}
        self._mentions: dict[Name, set[int]] = {}
        self._names: dict[Name, str] = {}
        self._seen: _Seen | None = None
        # The first tick to come at which a transition, already written, takes effect on a record of hers.
        self._good_before = _NEVER

    def update(self, reader: Reader) -> None:
        session, version = reader.session, reader.session.store.version
        floor = self._floor(reader)
        if floor is None:
            self.clear()
            sql = """SELECT min(m.tick) FROM held h CROSS JOIN mark m ON m.record = h.record
                WHERE h.agent = ? AND m.tick > ?"""
            self._good_before = (
                session.store.connection.execute(sql, (reader.code, reader.tick)).fetchone()[0] or _NEVER
            )
        # If this fails half way, the next call starts afresh.
        self._seen = None
        new = dict.fromkeys(self._since(reader, floor or (0, 0)))
        if self._sights:
            new.update((fact, None) for (fact,) in session.solve(reader.tick, "view", viewer=[(reader.code,)])[0])
        readings, _ = reader.read(new)
        stale = set()
        for record, fields in session.store.describe(readings, TYPE, O.order).items():
            reading = readings[record]
            # As by words: she finds only the events that she perceived, and the narrator no tellings.
            if list(reading.parts) != ["label"] and not (reader.is_narrator and fields[TYPE] == O.Telling):
                self._passages[record] = cast(int, fields[O.order]), reading.passage
                stale.add(record)
                for part in (part for part in reading.passage if isinstance(part, Name)):
                    self._mentions.setdefault(part, set()).add(record)
        names = dict(zip(self._mentions, reader.render([[each] for each in self._mentions]), strict=True))
        stale.update(*(self._mentions[each] for each, name in self._names.items() if names[each] != name))
        self._names = names
        for record in stale:
            self._file(record)
        self._seen = _Seen(version.id, version.branch, version.next_order, reader.tick)

    def _file(self, record: int) -> None:
        order, passage = self._passages[record]
        if record in self.texts:
            del self.records[self.texts[record]][record]
        text = self.texts[record] = wording.render(passage, self._names)
        if text not in self.records:
            self.fresh[text] = None
        self.records.setdefault(text, {})[record] = order

    def _floor(self, reader: Reader) -> tuple[int, int] | None:
        """The tick and order before which her timeline is as it was last seen, or None if it must all be read again."""
        store, seen = reader.session.store, self._seen
        if seen is None or seen.branch != store.version.branch or seen.version > store.version.id:
            return None
        writes = [w for each in store.versions.listed(seen.version + 1, store.version.id) for w in each.writes]
        if not seen.tick <= reader.tick < self._good_before or any(w.op in _UPSETTING for w in writes):
            return None
        return min([seen.tick, *(w.clock if w.tick is None else w.tick for w in writes)]), seen.next_order

    def _since(self, reader: Reader, floor: tuple[int, int]) -> Iterator[int]:
        for shelf in self._shelves:
            for rows in shelves.pages(reader, shelf, _PAGE):
                yield from (row[-1] for row in rows if (row[0], row[1]) >= floor)
                if (rows[-1][0], rows[-1][1]) < floor:
                    break
