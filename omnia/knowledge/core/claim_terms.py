"""Claims and chains as values that rules make and take apart: the `#computed` relations of rules/base/claims.dl.

One that no record has stated has no triples, so what it says is kept here.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from omnia.datalog.sources import Row
from omnia.graph.store import Store
from omnia.graph.vocabulary import FIRST, NIL, O
from omnia.knowledge import claims
from omnia.knowledge.claims import MOST_NESTING, Claim, chain_node
from omnia.knowledge.core.catalog import ENTITY, FIGURE, Catalog
from omnia.values import NAMESPACE, Name, Truth, Value, from_json

Chain = tuple[tuple[Name, ...], int | None]
Values = tuple[Value, ...]
_MOST_KEPT = 50_000


class ClaimTerms:
    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._store, self._catalog = store, catalog
        # A node is named by what it says, so these are never wrong.
        self._claims: dict[Value, Claim] = {}
        self._chains: dict[Value, Chain] = {}
        self._taken_apart: set[Claim] | None = None

    def refresh(self) -> None:
        """Between transactions, when no rule holds one of these."""
        if len(self._claims) + len(self._chains) > _MOST_KEPT:
            self._claims.clear()
            self._chains.clear()

    def node(self, claim: Claim) -> Name:
        self._claims[node := claim.node] = claim
        self._chain_node(claim.believers, claim.at)
        return node

    def claim(self, value: Value) -> Claim | None:
        """What a value says, if it is a claim."""
        if value not in self._claims and self._is_stored(value, "claim", O.affirms):
            (self._claims[value],) = claims.load(self._store, [self._store.terms.code(value)]).values()
        return self._claims.get(value)

    @contextmanager
    def watching(self) -> Iterator[set[Claim]]:
        """The claims that rules take apart within the block."""
        self._taken_apart = found = set[Claim]()
        try:
            yield found
        finally:
            self._taken_apart = None

    def compute(self, relation: str, inputs: Row) -> list[Row]:
        terms = self._store.terms
        solve: Callable[..., Iterable[Values]] = getattr(self, f"_{relation}")
        return [tuple(map(terms.code, row)) for row in solve(*map(terms.value, inputs))]

    def _claim_of(self, chain: Value, subject: Value, predicate: Value, value: Value, sign: Value) -> Iterator[Values]:
        if (frame := self._chain(chain)) and isinstance(subject, Name) and isinstance(predicate, Name):
            claim = Claim(frame[0], subject, predicate, value, sign is Truth.TRUE, frame[1])
            if self.fits(claim):
                yield (self.node(claim),)

    def _parts_of(self, node: Value) -> Iterator[Values]:
        if claim := self.claim(node):
            if self._taken_apart is not None:
                self._taken_apart.add(claim)
            chain = self._chain_node(claim.believers, claim.at)
            yield chain, claim.subject, claim.predicate, claim.object, from_json(claim.affirms)

    def _alike(self, agent: Value, node: Value) -> Iterator[Values]:
        if (claim := self.claim(node)) and isinstance(agent, Name):
            yield from ((self.node(each),) for each in self.spellings(claim, agent))

    def spellings(self, claim: Claim, agent: Name) -> list[Claim]:
        """The claims that say the same to her: turned round, and with herself as the first believer."""
        found = [claim := claim.held_by(agent)]
        if (converse := self._catalog.converses().get(claim.predicate)) and isinstance(claim.object, Name):
            found.append(claim._replace(subject=claim.object, predicate=converse, object=claim.subject))
        return list(dict.fromkeys([*found, *(each._replace(believers=(agent, *each.believers)) for each in found)]))

    def _chain_of(self, believer: Value, rest: Value) -> Iterator[Values]:
        entry = self._catalog.entries([believer]).get(believer) if isinstance(believer, Name) else None
        if entry and entry.sort in FIGURE and (frame := self._chain(rest)):
            believers = frame[0] if frame[0][:1] == (entry.name,) else (entry.name, *frame[0])
            if len(believers) <= MOST_NESTING:
                yield (self._chain_node(believers, frame[1]),)

    def _cell_of(self, chain: Value) -> Iterator[Values]:
        if (frame := self._chain(chain)) and frame[0]:
            yield frame[0][0], self._chain_node(frame[0][1:], frame[1])

    def _believer_in(self, chain: Value) -> Iterator[Values]:
        if frame := self._chain(chain):
            yield from ((each, chain_node((), frame[1])) for each in frame[0])

    def _tick_of(self, date: Value) -> Iterator[Values]:
        if isinstance(date, int) and date >= 0:
            yield (date,)

    def _chain(self, value: Value) -> Chain | None:
        if value == NIL or (isinstance(value, int) and value >= 0):
            return (), value if isinstance(value, int) else None
        if value not in self._chains and self._is_stored(value, "chain", FIRST):
            self._chains[value] = claims.load_chain(self._store, value)
        return self._chains.get(value)

    def _chain_node(self, believers: tuple[Name, ...], at: int | None) -> Value:
        node = chain_node(believers, at)
        if believers:
            self._chains[node] = believers, at
        return node

    def _is_stored(self, value: Value, kind: str, property_: Name) -> bool:
        is_one = isinstance(value, Name) and value.text.startswith(f"{NAMESPACE}{kind}:")
        return is_one and isinstance(value, Name) and bool(self._store.objects(value, property_))

    def fits(self, claim: Claim) -> bool:
        named = [each for each in (claim.subject, claim.object) if isinstance(each, Name)]
        entries = self._catalog.entries([claim.predicate, *named])
        values = entries[claim.predicate].values if claim.predicate in entries else {}
        fitting = O.Entity if isinstance(claim.object, Name) else O.Value
        return (
            all(each in entries and entries[each].sort in ENTITY for each in named)
            and values.get(O.takes) in (fitting, *[O.Nothing] * (claim.object is Truth.TRUE))
            and (claim.at is None or values[O.changes] is Truth.TRUE)
        )
