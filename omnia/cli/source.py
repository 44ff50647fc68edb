"""The commands that start, test and write out a source."""

from pathlib import Path
from typing import Any

import click

from omnia import bundled
from omnia.cli import options, output
from omnia.errors import OmniaError


@click.command()
@click.argument("folder", metavar="DIR")
def init(folder: str) -> None:
    """Start a small commented world in a folder that has none.

    \b
    omnia init my-world
    """
    from omnia.formats.text_files import RULES_SUFFIX, SOURCE_SUFFIXES, save_text
    from omnia.graph.files import explained

    with explained(folder):
        if any(each.suffix.lower() in {*SOURCE_SUFFIXES, RULES_SUFFIX} - {".json"} for each in Path(folder).glob("*")):
            raise OmniaError("conflict", f"{folder} already has a world's files. Name a new folder.")
        Path(folder).mkdir(parents=True, exist_ok=True)
    for file in sorted(bundled.STARTER.iterdir()):
        save_text(Path(folder, file.name), file.read_text("utf-8"), replace=False)
    output.say(
        f"Started {Path(folder, 'world.ttl')}. Next:\n  omnia validate {folder}\n  omnia context {folder} --holder ada"
    )


@click.command()
@options.world
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@options.engine
@options.as_json
def validate(path: str, strict: bool, engine: Any, as_json: bool) -> None:
    """Report every slip and plot hole, each with its file, line and remedy.

    Exits 1 if there are errors.

    \b
    omnia validate harrow-house --strict
    """
    from omnia import World

    result = World.validate(path, engine=engine)
    if as_json:
        output.json_reply(result)
    else:
        for each in result.findings:
            severity = click.style(each.severity, fg="red" if each.severity == "error" else "yellow")
            where = output.printable(f"{each.file}:{each.line}" if each.line else each.file)
            click.echo(f"{where}: {severity} [{each.code}] {output.printable(f'{each.message} {each.remedy}')}")
        counts = (
            f"{n} {noun}{'' if n == 1 else 's'}" for n, noun in ((result.errors, "error"), (result.warnings, "warning"))
        )
        output.say(f"{path}: {', '.join(counts)}.")
    click.get_current_context().exit(int(bool(result.errors or (strict and result.warnings))))


@click.command()
@options.world
@click.option("-o", "--output", "file", metavar="FILE", required=True, help="Ending in .ttl or .jsonl.")
@options.as_of
@options.force
@options.as_json
def export(path: str, file: str, as_of: int | None, force: bool, as_json: bool) -> None:
    """Write a world as Turtle that builds it again, or as the requests that do.

    \b
    omnia export harrow.omnia -o harrow-so-far.ttl
    """
    options.opened(path).export(file, as_of=as_of, replace=force)
    if as_json:
        output.json_line({"ok": True})
    else:
        output.say(f"Wrote {file}.")


COMMANDS = (init, validate, export)
