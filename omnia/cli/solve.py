"""`omnia solve`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import options, output, why

if TYPE_CHECKING:
    from omnia.solve.replies import Progress, Solution


@contextmanager
def _shown() -> Iterator["Progress"]:
    """On standard error: one line that changes at a terminal, and otherwise a line now and then."""
    import time

    from rich.console import Console

    console, last = Console(stderr=True, highlight=False), time.monotonic()
    with console.status("Setting up") as status:

        def progress(states: int, turns: int) -> None:
            nonlocal last
            status.update(text := f"{states:,} states met, {turns:,} turns played")
            if not console.is_terminal and time.monotonic() > last + 5:
                last = time.monotonic()
                click.echo(text, err=True)

        yield progress


def _lines(solution: "Solution") -> Iterator[str]:
    states = f"{solution.states:,} state{'s' * (solution.states != 1)}"
    if solution.found:
        count = len(solution.moves)
        yield f"{solution.ending} is reached in {count} move{'s' * (count != 1)}, found among {states}."
    elif solution.exhaustive:
        yield f"There is no way. Everything was searched: {states}."
    else:
        yield f"No way was found among {states}, but not everything was searched. Try a higher --max-states."
    if not solution.found:
        yield "\nShe got furthest by:" if solution.nearest else "\nShe got no further than the start."
    yield from (f"{n:>4}. {move.text}" for n, move in enumerate(solution.moves or solution.nearest, 1))
    for lack in solution.lacked:
        yield from ("", *why.lines(lack.why))


@click.command()
@options.world
@click.option("--play", "player", required=True, metavar="AGENT", help="Whose moves.")
@click.option("--ending", metavar="ID", help="The ending to reach.  [default: any that is not lost]")
@click.option("--without", multiple=True, metavar="THING", help="Leave out every move on it. May be repeated.")
@click.option(
    "--max-states",
    type=click.IntRange(min=1),
    metavar="N",
    help="Give up after so many.  [default: 2000, or sooner if talk leads nowhere]",
)
@options.engine
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with moves that `Game.move` takes.")
def solve(path: str, as_json: bool, **settings: Any) -> None:
    """Search a player's moves for a short way to an ending.

    It exits with 1 if it finds none.

    \b
    omnia solve drowned-lantern --play marta
    """
    from omnia.solve import solve as search

    with _shown() as progress:
        solution = search(path, progress=progress, **settings)
    if as_json:
        output.json_reply(solution)
    else:
        output.say("\n".join(_lines(solution)))
    if not solution.found:
        click.get_current_context().exit(1)


COMMANDS = (solve,)
