"""Put claims to several minds in one run of the rules."""

from collections.abc import Iterable, Sequence

from omnia.datalog.sources import Row
from omnia.knowledge.claims import Claim, links
from omnia.knowledge.core.session import Session
from omnia.values import Name, Value, from_json

Question = tuple[Name, Claim]


def chain_cells(session: Session, claims: Iterable[Claim]) -> list[Row]:
    """The rows of `link`, without which a chain shares nothing."""
    return coded(session, {cell for claim in claims for cell in links(claim.believers, claim.at)})


def put(session: Session, tick: int, questions: Sequence[Question], *wanted: str) -> list[list[Row]]:
    """The rows of relations whose first column is a question's position."""
    return session.solve(tick, *wanted, **rows_of(session, questions))


def rows_of(session: Session, questions: Sequence[Question]) -> dict[str, list[Row]]:
    items: list[tuple[Value, ...]] = []
    for n, (mind, claim) in enumerate(questions):
        chain = claim.held_by(mind).chain
        items.append((n, mind, chain, claim.subject, claim.predicate, claim.object, from_json(claim.affirms)))
    cells = chain_cells(session, (claim for _, claim in questions))
    is_dated = any(claim.at is not None for _, claim in questions)
    return {"claimed": coded(session, items), "link": cells, "has_dates": [()] * is_dated}


def words(session: Session, rows: Iterable[Row]) -> dict[int, str]:
    """A verdict or a judgement for each position."""
    return {item: str(session.terms.value(word)) for item, word in rows}


def coded(session: Session, rows: Iterable[tuple[Value, ...]]) -> list[Row]:
    listed = list(rows)
    code = session.terms.codes(value for row in listed for value in row)
    return [tuple(code[value] for value in row) for row in listed]
