"""How an inquiry's findings are put: claims as JSON and as sentences, in the narrator's names."""

from collections.abc import Collection, Iterable
from typing import Any, cast

from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.reads import Inquiry
from omnia.values import Name


def tick_of(session: Session, request: Inquiry) -> int:
    return session.store.version.last_tick if request.tick is None else request.tick


class Narration:
    def __init__(self, session: Session, tick: int) -> None:
        self._session = session
        self._reader = Reader(session, None, tick)

    def id(self, code: int) -> str:
        return cast(Name, self._session.terms.value(code)).id

    def spelt(self, claim: Claim) -> list[Any]:
        return self._session.catalog.spelt(claim)

    def sentence(self, claim: Claim) -> str:
        return self._reader.render([wording.sentence(self._session, claim)])[0]

    def stated(self, record: int, claim: Claim) -> dict[str, Any]:
        """The fields of a `Stated`."""
        return {"record": self.id(record), "claim": self.spelt(claim), "text": self.sentence(claim)}

    def unstated(self, reader: int, records: Collection[int]) -> dict[int, dict[str, Any]]:
        """The same for records that gave a reader no claim: each reads as the parts that she has of it."""
        if not records:
            return {}
        session = self._session
        (readings,) = session.solve(self._reader.tick, "reading", asked=[(reader, record) for record in records])
        parts: dict[int, list[str]] = {}
        for record, part in readings:
            parts.setdefault(record, []).append(str(session.terms.value(part)))
        contents = wording.Contents(session, records)
        texts = self._reader.render([contents.passage(record, parts.get(record, ())) for record in records])
        return {r: {"record": self.id(r), "claim": None, "text": text} for r, text in zip(records, texts, strict=True)}

    def moments(self, records: Iterable[int]) -> dict[int, tuple[int, int]]:
        """Each record's tick and order."""
        fields = self._session.store.describe(set(records), O.tick, O.order)
        return {record: (cast(int, each[O.tick]), cast(int, each[O.order])) for record, each in fields.items()}
