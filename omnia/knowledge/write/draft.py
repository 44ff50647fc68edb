"""The triples of one write, gathered and checked before any is stored."""

import json
from collections.abc import Sequence

from omnia.errors import OmniaError
from omnia.graph.store import Triple
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.claims import Claim, digest
from omnia.knowledge.core import wording
from omnia.knowledge.core.catalog import ENTITY, with_article
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Feeling, Record, Statement, Transmit
from omnia.values import Name, Value, name_of


class Draft:
    def __init__(self, session: Session, tick: int) -> None:
        self._session = session
        self._tick = tick
        self._claims: dict[Claim, Name] = {}
        self.triples: list[Triple] = []

    def names(self, records: Sequence[Record | Feeling]) -> list[Name]:
        """A free name for each record. One with no id is named by its content, so other records do not sway it."""
        wanted = [name_of(record.id or automatic_id(record, self._tick)) for record in records]
        taken = self._session.catalog.entries(wanted)
        used: set[Name] = set()
        for record, name in zip(records, wanted, strict=True):
            if record.id is not None:
                if name in taken or name in used:
                    what = f"is already {with_article(taken[name].sort)}" if name in taken else "is used twice"
                    error = OmniaError(
                        "conflict", f"the id {record.id} {what}. Records never change, so choose another."
                    )
                    error.inside = record.id
                    raise error
                used.add(name)
        repeats: dict[Name, int] = {}
        for n, (record, name) in enumerate(zip(records, wanted, strict=True)):
            while record.id is None and (wanted[n] in taken or wanted[n] in used):
                repeats[name] = self._free_number(name, repeats.get(name, 1))
                wanted[n] = Name(f"{name.text}-{repeats[name]}")
            used.add(wanted[n])
        return wanted

    def free_names(self, wanted: Sequence[Name]) -> list[Name]:
        """Each of these, with a number after it if it is taken."""
        taken = self._session.catalog.entries(wanted)
        return [Name(f"{name.text}-{self._free_number(name, 1)}") if name in taken else name for name in wanted]

    def _free_number(self, name: Name, used: int) -> int:
        """A suffix past `used` that no stored record has, found by doubling and halving however many there are."""

        def is_taken(number: int) -> bool:
            return bool(self._session.catalog.entries((Name(f"{name.text}-{number}"),)))

        free = used + 1
        while is_taken(free):
            used, free = free, 2 * free
        while free - used > 1:
            middle = (used + free) // 2
            used, free = (middle, free) if is_taken(middle) else (used, middle)
        return free

    def node(self, name: Name, class_: Name, order: int) -> None:
        self.triples += ((name, TYPE, class_), (name, O.tick, self._tick), (name, O.order, order))

    def record(self, name: Name, class_: Name, order: int, record: Record) -> None:
        self.node(name, class_, order)
        self.add(name, O.classification, record.classification)
        self.add(name, O.second, record.second)
        for id_ in record.guards:
            self.add(name, O.guard, self._session.catalog.require(id_, "the guard", ("guard",)).name)
        self.provenance(name, record.provenance)

    def provenance(self, name: Name, provenance: object) -> None:
        if provenance is not None:
            self.add(name, O.provenance, json.dumps(provenance, ensure_ascii=False, sort_keys=True))

    def add(self, name: Name, property_: Name, value: Value | None) -> None:
        if value is not None:
            self.triples.append((name, property_, value))

    def text(self, name: Name, property_: Name, text: str | None) -> None:
        if text is not None:
            self.check_mentions(text)
            self.triples.append((name, property_, text))

    def check_mentions(self, text: str) -> None:
        for id_ in wording.mentioned_ids(text):
            self._session.catalog.require(id_, "the mention", ENTITY)

    def wording(self, name: Name, record: Statement) -> None:
        self.text(name, O.text, record.text)
        for keyword in record.keywords:
            self.text(name, O.keyword, keyword)

    def claim(self, name: Name, property_: Name, claim: Claim) -> None:
        if claim.at is not None:
            self._session.note_date()
        if claim not in self._claims:
            self._claims[claim] = claim.node
        self.triples.append((name, property_, self._claims[claim]))

    def given_claim(self, name: Name, claim: Claim) -> None:
        """The claim that a record gives, which cannot be about a tick still to come."""
        if claim.at is not None and claim.at > self._tick:
            problem = f"a claim about tick {claim.at} cannot be given at tick {self._tick}. Date it earlier."
            raise OmniaError("invalid", problem, about="claim")
        self.claim(name, O.claim, claim)

    def store(self) -> None:
        store = self._session.store
        codes = store.terms.codes(self._claims.values())
        known = {
            code for code, _, _ in store.about([c for c in codes.values() if store.terms.is_stored(c)], (O.affirms,))
        }
        for claim, node in self._claims.items():
            if codes[node] not in known:
                self.triples += claim.triples(node)
        store.append(self.triples)


def automatic_id(record: Record | Feeling, tick: int) -> str:
    # A telling's id owes nothing to what its hearer cannot see. Its claim may be given or left to its source.
    hidden = {"attempt", "intent", "source", "concluded", "claim"} if isinstance(record, Transmit) else set()
    content = record.model_dump_json(exclude={"provenance", "guards", *hidden}, exclude_defaults=True)
    return f"{getattr(record, 'kind', 'telling')}-{digest(str(tick), content)[:12]}"
