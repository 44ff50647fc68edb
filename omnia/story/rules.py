"""The rules of play, in rules/story/, on top of those of knowledge."""

import functools
from collections.abc import Collection, Iterable, Mapping
from typing import cast

from omnia.datalog.program import Program
from omnia.datalog.sources import Row
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import own_rules, rulebook
from omnia.knowledge.core.claim_rows import coded
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.values import Name, Truth, Value, from_json, sort_key

Values = tuple[Value, ...]


@functools.cache
def program() -> Program:
    return rulebook.with_folder("story")


def decoded(session: Session, rows: Collection[Row]) -> list[Values]:
    value = session.terms.values({code for row in rows for code in row})
    return [tuple(value[code] for code in row) for row in rows]


def solve(session: Session, tick: int, *wanted: str, **given: Iterable[Values]) -> list[list[Values]]:
    """The rows of some relations, in values rather than codes."""
    rows = {name: coded(session, each) for name, each in given.items()}
    return [decoded(session, each) for each in session.solve_in(program(), tick, wanted, rows)]


def solve_as(reader: Reader, wanted: tuple[str, ...], given: Mapping[str, Collection[Row]]) -> list[list[Row]]:
    """The rows of some relations of one who speaks. Unlike her reader, she still holds what she guards."""
    unseen = [(record,) for _, record in reader.screen.get("screened", ())]
    rows = {**given, **reader.company, "out_of_prompt": unseen}
    return reader.session.solve_in(program(), reader.tick, wanted, rows)


def world_says(session: Session, tick: int, ruling: str, agent: Name, **situation: Iterable[Values]) -> list[Values]:
    """What the world's own rules say of one agent, less the column that names her."""
    given = {name: coded(session, ((agent, *row) for row in rows)) for name, rows in situation.items()}
    rows = decoded(session, own_rules.in_play(session, tick, ruling, **given))
    return sorted((row[1:] for row in rows if row[0] == agent), key=lambda row: [*map(sort_key, row)])


def names(rows: Iterable[Values], column: int = 0) -> list[Name]:
    """One column's entities or records, each once, in an order that owes nothing to the engine.

    A world's own rule may put a text or a number there, which names nothing.
    """
    return sorted({value for row in rows if isinstance(value := row[column], Name)})


def row_of(claim: Claim) -> Values:
    return claim.subject, claim.predicate, claim.object, from_json(claim.affirms)


def claim_of(row: Values) -> Claim:
    subject, predicate, value, sign = row
    return Claim((), cast(Name, subject), cast(Name, predicate), value, sign is Truth.TRUE)
