"""The arguments and options that commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from omnia.errors import Location, OmniaError

if TYPE_CHECKING:
    from omnia import World


F = TypeVar("F", bound=Callable[..., Any])
NATURAL = click.IntRange(min=0)

world = click.argument("path", metavar="WORLD")
holder = click.option("--holder", metavar="AGENT", help="Whose view.  [default: the narrator's]")
tick = click.option("--tick", type=NATURAL, help="When.  [default: the greatest written]")
as_of = click.option("--as-of", type=NATURAL, metavar="VERSION", help="Read an earlier version.")
budget = click.option("--budget", type=NATURAL, help="The most it may cost, at four characters to a unit.")
exclude = click.option("--exclude", multiple=True, metavar="CLASSIFICATION", help="Leave these out. May be repeated.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, as `omnia call` would.")
engine = click.option(
    "--engine", type=click.Choice(["sql", "pydatalog"]), default="sql", show_default=True, help="What runs the rules."
)
max_rows = click.option("--max-rows", type=click.IntRange(min=1), help="The most rows that a query may derive.")
max_rounds = click.option("--max-rounds", type=click.IntRange(min=1), help="The most rounds of recursion in a query.")
max_seconds = click.option(
    "--max-seconds", type=click.FloatRange(min=0, min_open=True), metavar="N", help="The longest that a query may run."
)
OPENING_OPTIONS = ("engine", "max_rows", "max_rounds", "max_seconds")
force = click.option("--force", is_flag=True, help="Replace the output if it exists.")
max_calls = click.option("--max-calls", type=click.IntRange(min=1), help="The most calls to models in one turn.")
extractor = click.option(
    "--extractor", metavar="KIND", help="What reads lines: local, local:NAME, local:FOLDER or model.  [default: model]"
)
MODEL_OPTIONS = ("provider", "model", "base_url", "seed", "config", "extractor")


def opening(command: F) -> F:
    """The engine and its limits. They arrive as the keywords of `World.open`."""
    return engine(max_rows(max_rounds(max_seconds(command))))


def models(command: F) -> F:
    """The options that choose models. They arrive as the keywords of `Models`."""
    for option in (
        click.option("--config", metavar="FILE", help="Give each role its own model, temperature or template."),
        click.option("--seed", type=NATURAL, help="Makes the mock, and servers that honour it, repeatable."),
        click.option("--base-url", metavar="URL", help="Where the provider's server is."),
        click.option("--model", metavar="NAME", help="The provider's name for the model."),
        click.option("--provider", metavar="NAME", help="gemini, openai or mock.  [default: mock]"),
    ):
        command = option(command)
    return command


def opened(path: str, *, create: bool = False, **settings: Any) -> "World":
    """The world, which closes when the command ends."""
    from omnia import World

    given = {name: value for name, value in settings.items() if value is not None}
    return click.get_current_context().with_resource((World.create if create else World.open)(path, **given))


@contextmanager
def naming_rules(file: str | None) -> Iterator[None]:
    """An error in a request's rules names the file that `--rules` gave."""
    from omnia.knowledge.core.own_rules import REQUEST_RULES

    try:
        yield
    except OmniaError as error:
        if file is not None and error.where and error.where.file == REQUEST_RULES.file:
            error.where = Location(file, error.where.line)
        raise
