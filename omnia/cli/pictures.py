"""The commands that draw a world."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import options, output
from omnia.cli.claim_syntax import typed_claims
from omnia.errors import OmniaError

if TYPE_CHECKING:
    from omnia.author.pictures import Picture

_file = click.option("-o", "--output", "file", metavar="FILE.svg", help="Where to save it.  [default: print it]")


def _deliver(picture: "Picture", file: str | None, as_json: bool) -> None:
    from omnia.formats.text_files import save_text

    if file is not None:
        path = Path(file)
        # Saving follows a link, so it is the file at its end that must be a picture.
        if Path(os.path.realpath(path)).suffix.lower() != ".svg":
            raise OmniaError("invalid", f"{file} is no .svg file, and a picture is SVG. Choose another name.")
        save_text(path, picture.svg, replace=True)
    if as_json:
        output.json_reply(picture)
    elif file is None:
        click.echo(picture.svg.encode(), nl=False)
    else:
        output.say(f"Wrote {file}.")


@click.command("map")
@options.world
@_file
@click.option("--event", metavar="EVENT", help="Show how far it carried, and who perceived it.")
@options.tick
@options.as_of
@options.engine
@options.as_json
def map_(path: str, file: str | None, engine: str, as_json: bool, **fields: Any) -> None:
    """Draw the places and portals, and who is where.

    \b
    omnia map harrow-house -o house.svg --event discovery
    """
    _deliver(options.opened(path, engine=engine).map(**fields), file, as_json)


@click.command()
@options.world
@_file
@click.option("--claim", "claims", multiple=True, help="Draw this. May be repeated.  [default: secrets and lies]")
@click.option("--holder", "holders", metavar="AGENT", multiple=True, help="May be repeated.  [default: everyone]")
@options.as_of
@options.engine
@options.as_json
def timeline(path: str, file: str | None, claims: Sequence[str], engine: str, as_json: bool, **fields: Any) -> None:
    """Draw who holds which secret when.

    \b
    omnia timeline harrow-house -o secrets.svg
    """
    world = options.opened(path, engine=engine)
    _deliver(world.timeline(claims=typed_claims(world, claims, fields["as_of"]), **fields), file, as_json)


COMMANDS = (map_, timeline)
