"""What commands print. A world's text stays text: it is never markup, and cannot steer the terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from pydantic import BaseModel

# Controls but tab and newline, the separators that some readers take for a newline, and bidirectional overrides.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Laying a table out costs about a millisecond a row.
_MOST_TABLE_ROWS = 2000


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def json_text(reply: object) -> bytes:
    from pydantic_core import to_json

    line = to_json(reply)
    return (line if line.isascii() and b"\x7f" not in line else printable(line.decode()).encode()) + b"\n"


def json_line(reply: object) -> None:
    sys.stdout.buffer.write(json_text(reply))
    sys.stdout.buffer.flush()


def json_reply(reply: "BaseModel") -> None:
    json_line({"ok": True, **reply.model_dump()})


def say(text: str = "") -> None:
    click.echo(printable(text))


def note(*lines: str) -> None:
    """On standard error, so that a pipe gets only the answer."""
    for line in lines:
        click.echo(printable(line), err=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(cell if isinstance(cell, str) else json.dumps(cell)) for cell in row] for row in rows]
    if len(cells) > _MOST_TABLE_ROWS:
        click.echo("\n".join("\t".join(row) for row in (headings, *cells)))
        return
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        grid.add_column(Text(heading), overflow="fold")
    for row in cells:
        grid.add_row(*map(Text, row))
    # In a pipe nothing is wrapped, so that a row can be found with grep.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(grid)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))
