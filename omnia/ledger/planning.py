"""A model plans a statement, and the guard says whether it runs."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from omnia.errors import OmniaError
from omnia.knowledge.requests.replies import Reply
from omnia.ledger.verdicts import Refused, Violation
from omnia.llm import Completion, ModelError, Models, Request
from omnia.llm.model import Send

FORM = """\
Reply with one JSON object: {"sql": "one SQLite statement", "parameters": [a value for each ?]}.
Put every value in "parameters", and none in the SQL. A statement that breaks a rule is refused."""

TASK_TEMPLATE = f"""\
You plan one SQLite statement for a task. You may touch only what these rules allow, and never the schema.

$target

{FORM} If no statement within the rules does the task, give null for "sql".
---
$task
"""


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sql: str | None
    parameters: list[str | int | float | None] = Field(default_factory=list)


class Result(Reply):
    columns: list[str]
    rows: list[tuple[Any, ...]]
    # Rows inserted, updated and deleted, with those of triggers.
    changed: int


class Attempt(Reply):
    """A plan that was sent back."""

    sql: str
    parameters: list[Any]
    # The rules that it broke, if that was its fault.
    violations: list[Violation]
    problem: str


class Planned(Reply):
    # Both are None if the model found nothing to do.
    sql: str | None
    parameters: list[Any]
    result: Result | None
    refused: list[Attempt]


def planned(
    run: Callable[[str, list[Any]], Result], models: Models, template: str, fields: Mapping[str, str]
) -> Planned:
    """Raises `Refused` if the last attempt broke rules, and `ModelError` if it failed in another way."""
    refused: list[Attempt] = []
    result: Result | None = None
    broken: list[Violation] = []

    def afresh(request: Request, send: Send) -> Completion:
        broken.clear()
        return send(request)

    def attempt(plan: Plan) -> None:
        nonlocal result
        if plan.sql is None:
            return
        try:
            result = run(plan.sql, plan.parameters)
        except OmniaError as error:
            # No other plan would mend a fault of the disk, or one in a rule set.
            if error.code not in ("invalid", "too-large") or error.where is not None:
                raise
            broken.extend(error.violations if isinstance(error, Refused) else ())
            refused.append(Attempt(sql=plan.sql, parameters=plan.parameters, violations=broken, problem=error.message))
            raise ValueError(f"the plan was refused, and changed nothing.\n{error.message}") from None

    try:
        plan = models.through(afresh).typed("planner", template, fields, Plan, check=attempt)
    except ModelError:
        if broken:
            raise Refused(broken) from None
        raise
    return Planned(sql=plan.sql, parameters=plan.parameters, result=result, refused=refused)
