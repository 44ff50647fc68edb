"""`omnia ledger`: facts written once, answers beside them, and rule sets that guard every statement."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import mock_notice, options, output
from omnia.cli.ledger import rendering
from omnia.cli.ledger.demo import demo
from omnia.errors import OmniaError

if TYPE_CHECKING:
    from omnia.ledger import Ledger
    from omnia.llm import Models

_file = click.argument("path", metavar="FILE")
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_manifest = click.option("--manifest", metavar="FILE", help="Lists the rule sets.  [default: omnia.guardrails.json]")


def _sets(default: str | None = None) -> Callable[[options.F], options.F]:
    choice: dict[str, Any] = {"default": (default,), "show_default": True} if default else {"required": True}
    return click.option(
        "--set", "sets", multiple=True, metavar="NAME|FILE.yaml", help="A rule set. If repeated, all apply.", **choice
    )


def _opened(path: str) -> "Ledger":
    from omnia.ledger import Ledger

    return Ledger.open(path)


def _models(settings: dict[str, Any], *roles: str) -> "Models":
    from omnia.llm import Models

    models = Models(**settings)
    mock_notice.of_roles(models.describe, roles)
    return models


@contextmanager
def _refusals(as_json: bool) -> Iterator[None]:
    """A broken rule is a finding, and not bad input."""
    from omnia.ledger import Refused

    try:
        yield
    except Refused as refusal:
        if as_json:
            output.json_line({**refusal.to_reply(), "violations": [each.model_dump() for each in refusal.violations]})
        else:
            for violation in refusal.violations:
                rendering.say(str(violation))
        click.get_current_context().exit(1)


class _TakingText(click.Command):
    """A fact such as "-5 degrees", or SQL that opens with a comment, is no option: an option's name has no space."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # No real argument can hold a null character.
        rest = super().parse_args(ctx, [f"\0{arg}" if re.match(r"-[^=]*?\s", arg) else arg for arg in args])
        ctx.params = {name: _unmarked(value) for name, value in ctx.params.items()}
        return rest


def _unmarked(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unmarked, value))
    return value[1:] if isinstance(value, str) and value.startswith("\0-") else value


@click.group()
def ledger() -> None:
    """Keep evidence that no step and no model may change, and estimate a job from it.

    FILE is a SQLite file. The exit status is 1 when a rule refuses a statement.

    \b
    omnia ledger demo
    """


ledger.command_class = _TakingText


@ledger.command()
@_file
@_as_json
def init(path: str, as_json: bool) -> None:
    """Make an empty ledger.

    \b
    omnia ledger init job.db
    """
    from omnia.ledger import Ledger

    Ledger.create(path)
    if as_json:
        output.json_line({"ok": True})
    else:
        rendering.say(f"Made the ledger {path}.")


@ledger.command()
@_file
@click.argument("id_", metavar="ID")
@click.argument("text")
@click.option("--source", required=True, help="Where the fact comes from.")
@_as_json
def add(path: str, id_: str, text: str, source: str, as_json: bool) -> None:
    """Record a fact, for good.

    \b
    omnia ledger add job.db F2 "Who isolates the feeder panel is unknown." --source "site survey"
    """
    fact = _opened(path).add(id_, text, source=source)
    if as_json:
        output.json_reply(fact)
    else:
        rendering.say(f"Recorded {fact.id}.")


@ledger.command()
@_file
@click.argument("id_", metavar="ID")
@click.argument("answer")
@click.option("--by", required=True, metavar="WHO", help="Who gave the answer.")
@_as_json
def resolve(path: str, id_: str, answer: str, by: str, as_json: bool) -> None:
    """Put an answer beside the fact ID.

    \b
    omnia ledger resolve job.db F2 "The facilities electrician." --by Dana
    """
    resolution = _opened(path).resolve(id_, answer, by=by)
    if as_json:
        output.json_reply(resolution)
    else:
        rendering.say(f"Resolution {resolution.id} stands beside {resolution.fact_id}.")


@ledger.command()
@_file
@_as_json
def show(path: str, as_json: bool) -> None:
    """List the facts, each with its resolutions.

    \b
    omnia ledger show job.db
    """
    facts = _opened(path).facts()
    if as_json:
        output.json_line({"ok": True, "facts": [fact.model_dump() for fact in facts]})
    elif facts:
        rendering.show_facts(facts)
    else:
        rendering.say(f"{path} has no facts yet. Add one with `omnia ledger add`.")


@ledger.command()
@_file
@click.argument("statement", metavar="SQL")
@_sets()
@_manifest
@click.option("--param", "parameters", multiple=True, metavar="TEXT", help="The value of a ?. Repeat it for each.")
@click.option("--max-seconds", type=click.FloatRange(min=0, min_open=True), help="How long it may run.  [default: 5]")
@click.option("--max-rows", type=click.IntRange(min=1), help="The most rows that it may give.  [default: 10000]")
@click.option("--max-bytes", type=click.IntRange(min=1), help="The size of the largest value.  [default: 1048576]")
@_as_json
def sql(
    path: str, statement: str, sets: tuple[str, ...], parameters: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Run one statement on any SQLite file, if the rule sets let it.

    A refusal exits 1, and gives every broken rule.

    \b
    omnia ledger sql job.db --set estimate-read "SELECT Id, Text FROM Evidence"
    """
    from omnia.ledger import Target

    with _refusals(as_json):
        target = Target(path, sets, **{name: value for name, value in settings.items() if value is not None})
        result = target.run(statement, parameters)
    if as_json:
        output.json_line({"ok": True, **result.model_dump(), "rows": rendering.plain_rows(result)})
    else:
        rendering.show_result(result)


@ledger.command()
@_file
@click.argument("note")
@click.option("--by", metavar="WHO", help="Who gave the note.  [default: whoever it names]")
@_sets("feedback-data")
@_manifest
@options.models
@_as_json
def record(
    path: str, note: str, by: str | None, sets: tuple[str, ...], manifest: str | None, as_json: bool, **settings: Any
) -> None:
    """Have a model record a note as a resolution.

    Exits 1 if every plan is refused, or if the note answers no fact.

    \b
    omnia ledger record job.db "Dana says that their electrician isolates the feeder panel."
    """
    with _refusals(as_json):
        planned = _opened(path).record(note, _models(settings, "planner"), by=by, sets=sets, manifest=manifest)
    if planned.result is None:
        remedy = "Use `omnia ledger resolve`, or `omnia ledger add` for a new fact."
        nothing = OmniaError("not-found", f"The planner found no fact that the note answers. {remedy}")
        if as_json:
            output.json_line(nothing.to_reply())
        else:
            rendering.show_plans(planned)
            rendering.say(nothing.message)
        click.get_current_context().exit(1)
    if as_json:
        result = {**planned.result.model_dump(), "rows": rendering.plain_rows(planned.result)}
        output.json_line({"ok": True, **planned.model_dump(), "result": result})
    else:
        rendering.show_plans(planned)


@ledger.command()
@_file
@click.option("--rounds", type=click.IntRange(min=1), default=3, show_default=True, help="The most estimates to make.")
@_sets("estimate-read")
@_manifest
@options.models
@_as_json
def estimate(
    path: str, rounds: int, sets: tuple[str, ...], manifest: str | None, as_json: bool, **settings: Any
) -> None:
    """Have the job estimated and reviewed, and list what a person must answer.

    \b
    omnia ledger estimate job.db
    """
    with _refusals(as_json):
        book = _opened(path)
        outcome = book.estimate(_models(settings, "estimator", "reviewer"), rounds=rounds, sets=sets, manifest=manifest)
    if as_json:
        output.json_reply(outcome)
    else:
        rendering.show_rounds(outcome)
        rendering.show_ending(outcome)


ledger.add_command(demo)

COMMANDS = (ledger,)
