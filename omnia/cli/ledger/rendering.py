"""How the ledger's replies read. Each text keeps to its own line, so that none can pass for another row."""

import json
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from omnia.cli import output

if TYPE_CHECKING:
    from omnia.formats.ledger.file import Fact
    from omnia.ledger.estimating import Estimate, Outcome
    from omnia.ledger.planning import Planned, Result

_ENDINGS = {
    "accepted": "The review accepts the estimate.",
    "needs-resolution": "The review asks for a resolution before it can accept the estimate.",
    "not-accepted": "The review has not accepted the estimate, and the rounds are used up.",
}


def say(line: str = "") -> None:
    output.say(line.replace("\n", "\\n"))


def counted(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def show_facts(facts: Iterable["Fact"], indent: str = "") -> None:
    for fact in facts:
        say(f"{indent}{fact.id}: {fact.text}  [{fact.source}]")
        for each in fact.resolutions:
            say(f"{indent}    resolution {each.id}: {each.answer}  [{each.resolved_by}]")


def plain_rows(result: "Result") -> list[list[Any]]:
    """JSON has no blobs and no infinity, so they are spelt as SQL spells them."""

    def plain(value: Any) -> Any:
        if isinstance(value, float) and math.isinf(value):
            return "Inf" if value > 0 else "-Inf"
        return f"x'{value.hex()}'" if isinstance(value, bytes) else value

    return [list(map(plain, row)) for row in result.rows]


def show_result(result: "Result") -> None:
    if result.columns:
        output.table([output.printable(column) for column in result.columns], plain_rows(result))
    if result.changed or not result.columns:
        say(f"{counted(result.changed, 'row')} changed.")


def show_plans(planned: "Planned") -> None:
    def show(number: int, sql: str, parameters: list[Any]) -> None:
        say(f"Plan {number}: {sql}")
        if parameters:
            say(f"    with {json.dumps(parameters, ensure_ascii=False)}")

    for number, attempt in enumerate(planned.refused, 1):
        show(number, attempt.sql, attempt.parameters)
        say(f"Refused by {counted(len(attempt.violations), 'rule')}:" if attempt.violations else "Sent back:")
        for reason in attempt.problem.split("\n"):
            say(f"    {reason}")
    if planned.sql is not None and planned.result is not None:
        show(len(planned.refused) + 1, planned.sql, planned.parameters)
        show_result(planned.result)


def show_estimate(estimate: "Estimate") -> None:
    cited = (
        f"{c.fact}{'' if c.resolution is None else f' with resolution {c.resolution}'}" for c in estimate.citations
    )
    say(f"Estimate: {counted(estimate.hours, 'hour')}")
    say(f"Basis: {estimate.basis}")
    say(f"Cites: {', '.join(cited)}")
    say(f"Open: {', '.join(estimate.open_facts) or 'nothing'}")


def show_rounds(outcome: "Outcome") -> None:
    for each in outcome.rounds:
        review = each.review
        show_estimate(each.estimate)
        details = ", ".join(filter(None, (review.concern, *review.facts)))
        say(f"Review: {review.action}{details and f' ({details})'}{review.comment and f'. {review.comment}'}")
        say()


def show_ending(outcome: "Outcome") -> None:
    say(_ENDINGS[outcome.status])
    say("A person must answer:" if outcome.to_answer else "No fact is left for a person to answer.")
    show_facts(outcome.to_answer, "    ")
