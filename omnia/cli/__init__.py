"""The command line: parse, call, render. Commands import the engine when they run, so that help is instant."""

import atexit
import gc
import io
import logging
import os
import sys
from typing import Any

import click

from omnia.cli import (
    call,
    demo,
    importing,
    inquiries,
    output,
    play,
    read,
    serve,
    solve,
    source,
    studio,
    upgrade,
    vet,
    why,
    world_files,
)
from omnia.cli.lab import commands as lab
from omnia.cli.ledger import commands as ledger
from omnia.errors import OmniaError

# Omnia makes many objects and little garbage, and at Python's 700 the collector goes through them again and again.
COLLECT_AFTER = 50_000
# Most commands end before they have made so many, and then it never runs.
_FIRST_COLLECT_AFTER = 600_000


def _spare_the_collector() -> None:
    def resume(_phase: str, _: object) -> None:
        gc.callbacks.remove(resume)
        gc.set_threshold(COLLECT_AFTER)

    if gc.get_threshold()[0] < COLLECT_AFTER:
        gc.set_threshold(_FIRST_COLLECT_AFTER)
        gc.callbacks.append(resume)
        # It would go through them all twice more as Python stops.
        atexit.register(gc.freeze)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        _spare_the_collector()
        # rdflib logs a traceback for a literal that it cannot read, and we say so ourselves.
        logging.getLogger("rdflib").addHandler(logging.NullHandler())
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if wants_json:
                output.json_line(OmniaError("invalid", error.format_message()).to_reply())
            raise
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)
        except (OmniaError, OSError) as error:
            refusal = error if isinstance(error, OmniaError) else OmniaError("storage", f"{error}. Check the path.")
            if wants_json:
                output.json_line(refusal.to_reply())
            click.echo(output.printable(refusal.message), err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="omnia-engine", prog_name="omnia")
def main() -> None:
    """Keep a story's secrets out of the wrong prompt.

    WORLD is a world file, a source or a bundled scenario (drowned-lantern, harrow-house, glass-key,
    othello, larch-pass, talking-room).
    The exit status is 0, 1 when a check finds something, or 2 for bad input.

    \b
    Start with:
      omnia demo
    """


_OF_WORLDS = (demo, call, read, inquiries, why, source, importing, world_files, upgrade)
for module in (*_OF_WORLDS, play, vet, solve, ledger, serve, studio, lab):
    for command in module.COMMANDS:
        main.add_command(command)
