"""The validation rules at work on one world, and what a finding is."""

import functools
import json
from collections.abc import Collection
from typing import Any, Literal, NamedTuple, cast

from omnia.datalog.program import Program
from omnia.errors import Location
from omnia.graph.vocabulary import O, spelt
from omnia.knowledge import claims
from omnia.knowledge.core import rulebook, wording
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.replies import Reply
from omnia.values import Name, Value

WARNINGS = (
    *("unlearnable-secret", "spelt-out-name", "broken-mention", "label-tells-more"),
    *("unperceived-event", "unreached-place", "ambiguous-order"),
    *("no-kind", "two-namespaces", "loose-name", "unasked-head", "empty-class", "stray-name", "bad-escape"),
    *("refused-scene", "unsettled-expectation", "unborne-name"),
)


class Flaw(NamedTuple):
    code: str
    where: Location
    message: str
    remedy: str


class Finding(Reply):
    severity: Literal["error", "warning"]
    code: str
    file: str
    # 0 where the world does not say.
    line: int
    message: str
    remedy: str


class Validation(Reply):
    findings: list[Finding]
    errors: int
    warnings: int


@functools.cache
def program() -> Program:
    return rulebook.with_folder("author/validation")


class Inspection:
    """`paths` turns the file names in provenances into those that the author would type."""

    def __init__(self, session: Session, paths: dict[str, str], fallback: Location) -> None:
        self.session = session
        self.last_tick = session.store.version.last_tick
        self.fallback = fallback
        self._paths = paths
        self._narrator = Reader(session, None, self.last_tick)

    def rows(
        self, relation: str, tick: int | None = None, **given: Collection[tuple[Value, ...]]
    ) -> list[tuple[Any, ...]]:
        terms = self.session.terms
        code = terms.codes(value for rows in given.values() for row in rows for value in row)
        coded = {name: [tuple(code[value] for value in row) for row in rows] for name, rows in given.items()}
        (rows,) = self.session.solve_in(program(), self.last_tick if tick is None else tick, (relation,), coded)
        value = terms.values({each for row in rows for each in row})
        return [tuple(value[each] for each in row) for row in rows]

    def where(self, node: Value) -> Location:
        found = self.session.store.objects(node, O.provenance) if isinstance(node, Name) else []
        provenance = json.loads(str(found[0])) if found else None
        if (
            isinstance(provenance, dict)
            and isinstance(provenance.get("file"), str)
            and type(provenance.get("line")) is int
        ):
            return self.located(provenance["file"], provenance["line"])
        return self.fallback

    def located(self, file: str, line: int) -> Location:
        return Location(self._paths.get(file) or file, line)

    def claim(self, node: Name) -> claims.Claim:
        return cast(claims.Claim, self.session.claim_terms.claim(node))

    def quoted(self, node: Name) -> str:
        """A claim as the narrator reads it."""
        (sentence,) = self._narrator.render([wording.sentence(self.session, self.claim(node))])
        return f'"{sentence.removesuffix(".")}"'

    def called(self, record: Name) -> str:
        """A Fact by its claim, since a short form has no id that its author would know."""
        stated = self.session.store.objects(record, O.claim)
        is_fact = self.session.catalog.entry(record).sort == "fact"
        return f"the Fact {self.quoted(cast(Name, stated[0]))}" if stated and is_fact else spelt(record)
