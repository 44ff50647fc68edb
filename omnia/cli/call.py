"""`omnia call`: JSON lines in, JSON lines out."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from omnia.cli import options, output
from omnia.errors import OmniaError
from omnia.values import MOST_BYTES

if TYPE_CHECKING:
    from omnia import World

Answer = Callable[[Any], dict[str, Any]]


@click.command()
@options.world
@click.option("--create", is_flag=True, help="Make an empty world file if there is none.")
@options.opening
def call(path: str, create: bool, **settings: Any) -> None:
    """Answer JSON requests, one a line, from standard input.

    Each gets one line in reply, and an error does not end the run.

    \b
    echo '{"op": "query", "goal": "witnessed(A, E)"}' | omnia call drowned-lantern
    """
    try:
        world = options.opened(path, create=create and not Path(path).exists(), **settings)
    except OmniaError as error:
        if error.code != "conflict" or not create:
            raise
        # Another process has just made it.
        world = options.opened(path, **settings)
    answer_lines(sys.stdin.buffer, world.call)


def answer_lines(stream: BinaryIO, answer: Answer) -> None:
    for line in _lines(stream):
        output.json_line(_reply(answer, line))


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Each line that is not blank. Of one past the limit, only enough is kept to show that it is."""
    while line := stream.readline(MOST_BYTES + 3):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(2**20)
        line = line.removeprefix(b"\xef\xbb\xbf") if len(line) <= MOST_BYTES else line
        if line.strip():
            yield line.removesuffix(b"\n").removesuffix(b"\r")


def reply_to(world: "World", line: bytes) -> dict[str, Any]:
    return _reply(world.call, line)


def _reply(answer: Answer, line: bytes) -> dict[str, Any]:
    from pydantic_core import from_json

    if len(line) > MOST_BYTES:
        return OmniaError("too-large", f"a request may be {MOST_BYTES // 2**20} MiB. Split it up.").to_reply()
    try:
        request = from_json(line, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            return OmniaError("too-large", "the request is nested too deeply. Flatten it.").to_reply()
        return OmniaError("invalid", f"the line is not JSON: {error}. Send one UTF-8 JSON object a line.").to_reply()
    try:
        return answer(request)
    except OmniaError as error:
        return error.to_reply()


COMMANDS = (call,)
