"""Claims: as requests spell them, and as nodes of the graph."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, cast

from omnia.errors import OmniaError
from omnia.graph.store import Store, Triple
from omnia.graph.vocabulary import FIRST, NIL, REST, O
from omnia.values import NAMESPACE, Name, Value, exact_number, from_json, nfc, to_json

MOST_NESTING = 8
_FORMS = (
    'a claim is [subject, predicate], [subject, predicate, object], ["not", claim], ["at", tick, claim] '
    'or [agent, "believes", claim]'
)


class SpeltClaim(NamedTuple):
    """A claim whose ids have not been looked up. Its object is None where it has none."""

    believers: tuple[str, ...]
    subject: str
    predicate: str
    object: Value | None
    affirms: bool
    at: int | None = None

    def to_json(self) -> list[Any]:
        spelt: list[Any] = [self.subject, self.predicate, *([] if self.object is None else [to_json(self.object)])]
        if not self.affirms:
            spelt = ["not", spelt]
        if self.at is not None:
            spelt = ["at", self.at, spelt]
        for believer in reversed(self.believers):
            spelt = [believer, "believes", spelt]
        return spelt


def spell(raw: object) -> SpeltClaim:
    """Read a claim's JSON form. Raises ValueError, for pydantic to place."""
    if isinstance(raw, SpeltClaim):
        return raw
    believers: list[str] = []
    while isinstance(raw, list | tuple) and len(raw) == 3 and raw[1] == "believes":
        believers.append(_id(raw[0]))
        if len(believers) > MOST_NESTING:
            raise OmniaError("too-large", f"a claim is nested more than {MOST_NESTING} deep. Leave out some believers.")
        raw = raw[2]
    affirms, at = True, None
    if _is_dated(raw):
        _, tick, raw = cast(Sequence[object], raw)
        at = _tick(tick)
    if isinstance(raw, list | tuple) and len(raw) == 2 and raw[0] == "not":
        affirms, raw = False, raw[1]
    if not isinstance(raw, list | tuple) or len(raw) not in (2, 3):
        raise ValueError(_FORMS)
    if _is_dated(raw) or (at is not None and raw[1] == "believes"):
        raise ValueError('"at" goes once, inside any "believes" and outside any "not"')
    if raw[0] == "not" or raw[1] == "believes":
        raise ValueError(_FORMS if affirms else '"not" goes once, on the innermost claim')
    value = read_value(raw[2]) if len(raw) == 3 and raw[2] is not None else None
    return SpeltClaim(tuple(believers), _id(raw[0]), _id(raw[1]), value, affirms, at)


def _tick(raw: object) -> int:
    tick = exact_number(raw) if isinstance(raw, int | float) and not isinstance(raw, bool) else None
    if not isinstance(tick, int) or tick < 0:
        raise ValueError('a date is a tick, a whole number from 0: ["at", 10, claim]')
    return tick


def _is_dated(raw: object) -> bool:
    """`at` may be an id too, but then no claim follows it."""
    is_at = isinstance(raw, list | tuple) and len(raw) == 3 and raw[0] == "at" and raw[1] != "believes"
    return is_at and isinstance(cast(Sequence[object], raw)[2], list | tuple)


def _id(raw: object) -> str:
    if not isinstance(raw, str):
        raise ValueError(f"a subject or a predicate is an id, and {_FORMS}")
    raw.encode()
    return nfc(raw)


def read_value(raw: object) -> Value:
    if isinstance(raw, str):
        return _id(raw)
    if isinstance(raw, bool):
        return from_json(raw)
    if not isinstance(raw, int | float):
        raise ValueError("a claim's object is an id, a string, a number or a boolean")
    if (value := exact_number(raw)) is None:
        raise ValueError("a number must be finite, and a whole one must fit in 64 bits; write this one as a string")
    return value


class Claim(NamedTuple):
    """No believer stands twice in a row. The object is true where the predicate takes nothing."""

    believers: tuple[Name, ...]
    subject: Name
    predicate: Name
    object: Value
    affirms: bool
    # The tick that it is about, if it is dated.
    at: int | None = None

    @property
    def is_plain(self) -> bool:
        """It is neither nested nor dated."""
        return not self.believers and self.at is None

    @property
    def chain(self) -> Value:
        return chain_node(self.believers, self.at)

    def held_by(self, agent: Name) -> "Claim":
        """To her, "I believe that X" is just X."""
        return self._replace(believers=self.believers[1:]) if self.believers[:1] == (agent,) else self

    @property
    def node(self) -> Name:
        value = self.object
        typed = (
            f"<{value.text}"
            if isinstance(value, Name)
            else f'"{value}'
            if isinstance(value, str)
            else str(to_json(value))
        )
        parts = (_text(self.chain), self.subject.text, self.predicate.text, "+-"[not self.affirms], typed)
        return Name(f"{NAMESPACE}claim:{digest(*parts)}")

    def triples(self, node: Name) -> Iterator[Triple]:
        yield node, O.believers, self.chain
        yield node, O.subject, self.subject
        yield node, O.predicate, self.predicate
        yield node, O.object, self.object
        yield node, O.affirms, from_json(self.affirms)
        if self.at is not None:
            yield node, O.dated, self.at
        for chain, first, rest in links(self.believers, self.at):
            yield chain, FIRST, first
            yield chain, REST, rest


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


def chain_node(believers: Sequence[Name], at: int | None = None) -> Value:
    """The list of a claim's believers. It ends in rdf:nil or, for a dated claim, in its tick."""
    if not believers:
        return NIL if at is None else at
    return Name(
        f"{NAMESPACE}chain:{digest(*(name.text for name in believers), *([] if at is None else ['', str(at)]))}"
    )


def _text(chain: Value) -> str:
    return chain.text if isinstance(chain, Name) else str(chain)


def links(believers: Sequence[Name], at: int | None = None) -> Iterator[tuple[Name, Name, Value]]:
    """Each cell of a chain, its first and its rest."""
    for n, believer in enumerate(believers):
        yield cast(Name, chain_node(believers[n:], at)), believer, chain_node(believers[n + 1 :], at)


def load(store: Store, nodes: Collection[int]) -> dict[int, Claim]:
    described = store.describe(nodes, O.believers, O.subject, O.predicate, O.object, O.affirms, O.dated)
    return {
        node: Claim(
            load_chain(store, parts[O.believers])[0],
            cast(Name, parts[O.subject]),
            cast(Name, parts[O.predicate]),
            parts[O.object],
            bool(to_json(parts[O.affirms])),
            cast(int | None, parts.get(O.dated)),
        )
        for node, parts in described.items()
    }


def load_chain(store: Store, chain: Value) -> tuple[tuple[Name, ...], int | None]:
    """Its believers and its date."""
    if chain == NIL or isinstance(chain, int):
        return (), chain if isinstance(chain, int) else None
    (cell,) = store.describe((store.terms.code(chain),), FIRST, REST).values()
    rest, at = load_chain(store, cell[REST])
    return (cast(Name, cell[FIRST]), *rest), at
