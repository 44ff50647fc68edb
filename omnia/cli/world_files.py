"""The commands that make and look after world files."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import options, output
from omnia.errors import OmniaError
from omnia.formats.text_files import is_source

if TYPE_CHECKING:
    from omnia import World

_SECONDS_BEFORE_A_BAR = 0.5


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Shown on a terminal, once the work has proved to be long."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task, started = bar.add_task("Building"), time.monotonic()

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if time.monotonic() - started > _SECONDS_BEFORE_A_BAR:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


@click.command()
@click.argument("source")
@click.option("-o", "--output", "path", metavar="FILE", required=True, help="The world file to make.")
@click.option("--until", type=options.NATURAL, metavar="TICK", help="Leave out the steps after this tick.")
@options.force
@options.engine
@options.as_json
def build(source: str, path: str, until: int | None, force: bool, engine: Any, as_json: bool) -> None:
    """Make a world file from a Turtle source.

    \b
    omnia build harrow-house -o harrow.omnia --until 4
    """
    from omnia import World

    with _progress_bar() as progress:
        world = World.build(source, path, until=until, replace=force, engine=engine, progress=progress)
    with world:
        if as_json:
            output.json_line({"ok": True, "version": world.version})
        else:
            output.say(f"Built {path}: version {world.version}, up to tick {world.last_tick()}.")


@click.command()
@options.world
@click.option("--limit", type=click.IntRange(min=1), help="List only the newest so many.")
@options.as_json
def log(path: str, limit: int | None, as_json: bool) -> None:
    """List a world's versions and their branches.

    \b
    omnia log harrow.omnia
    """
    entries = options.opened(path).log(limit=limit)
    if as_json:
        output.json_line({"ok": True, "versions": [entry.model_dump() for entry in entries]})
        return
    rows = []
    for entry in entries:
        counts = [(op, len(list(same))) for op, same in groupby(entry.ops)]
        writes = ", ".join(op if count == 1 else f"{count} x {op}" for op, count in counts)
        branch = "undone" if entry.undone else "current" if entry is entries[-1] else ""
        parent, tick = ("" if each is None else each for each in (entry.parent, entry.tick))
        what = f"undo to {entry.parent}" if entry.ops == ["undo"] else writes
        rows.append((entry.version, parent, tick, what, entry.written_at[:19].replace("T", " "), branch))
    output.table(("version", "parent", "tick", "writes", "written (UTC)", "branch"), rows)


@click.command()
@options.world
@click.argument("version", type=options.NATURAL, required=False)
@options.as_json
def undo(path: str, version: int | None, as_json: bool) -> None:
    """Go back to VERSION, or take back the last write.

    Nothing is erased: an undo is one more version, and can itself be undone by naming the version before it.

    \b
    omnia undo harrow.omnia
    """
    world = _world_file(path)
    reply = world.undo(version=version) if version is not None else world.undo_last()
    if as_json:
        output.json_reply(reply)
    else:
        parent = next(entry.parent for entry in world.log(limit=world.version - reply.version + 1))
        output.say(f"Version {reply.version} reads as version {parent} did. To come back, undo to {reply.version - 1}.")


def _world_file(path: str) -> "World":
    if not Path(path).is_file() or is_source(Path(path)):
        options.opened(path)
        raise OmniaError(
            "invalid", f"{path} is a source, which is never changed. Make a world file with `omnia build`."
        )
    return options.opened(path)


def _as_found(path: str, engine: Any = "sql") -> "World":
    """Not upgraded, so that an old file can be copied and examined before anything changes it."""
    from omnia import World
    from omnia.datalog.engine import Limits
    from omnia.formats import open_world

    session = open_world.opened(path, open_world.source_at(path), engine, Limits(), as_found=True)
    return click.get_current_context().with_resource(World(session))


@click.command()
@options.world
@click.argument("file")
@options.force
@options.as_json
def backup(path: str, file: str, force: bool, as_json: bool) -> None:
    """Copy a world, with all its versions, while others may be writing.

    \b
    omnia backup harrow.omnia harrow-copy.omnia
    """
    _as_found(path).backup(file, replace=force)
    version = _as_found(file).version
    if as_json:
        output.json_line({"ok": True, "version": version})
    else:
        output.say(f"Copied {path} to {file}, at version {version}.")


@click.command()
@options.world
@click.option("--rebuild", is_flag=True, help="Derive everything again from the triples.")
@options.engine
@options.as_json
def doctor(path: str, rebuild: bool, engine: str, as_json: bool) -> None:
    """Check a world file, and that what is derived matches its triples.

    Exits 1 if a fault remains.

    \b
    omnia doctor harrow.omnia
    """
    found = _as_found(path, engine).doctor(rebuild=rebuild)
    if as_json:
        output.json_reply(found)
    elif found.damage:
        output.say("\n".join([f"{path} is damaged. Restore it from a backup.", *found.damage]))
    elif found.stale:
        remedy = "They have been rebuilt." if found.rebuilt else "Run again with --rebuild."
        output.say(f"These derived tables differed from the triples: {', '.join(found.stale)}. {remedy}")
    else:
        output.say(f"{path} is sound{', and has been rebuilt' if found.rebuilt else ''}.")
    click.get_current_context().exit(int(bool(found.damage or (found.stale and not found.rebuilt))))


COMMANDS = (build, log, undo, backup, doctor)
