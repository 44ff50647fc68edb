"""`omnia shell`: Datalog at a prompt. This reads the lines, and `conversation` answers them."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import options, output
from omnia.errors import OmniaError

if TYPE_CHECKING:
    from omnia.cli.shell_session import Conversation

_MOST_HISTORY = 1000


@click.command()
@options.world
@options.tick
@options.as_of
@options.opening
@options.as_json
def shell(path: str, tick: int | None, as_of: int | None, as_json: bool, **settings: Any) -> None:
    """Ask Datalog goals and try rules at a prompt.

    It has history and tab completion, and never changes the world. An error does not end it. Type .help for more.

    \b
    echo 'witnessed(Who, :poisoning)' | omnia shell harrow-house
    """
    from omnia.cli.shell_session import Conversation

    conversation = Conversation(options.opened(path, **settings), tick, as_of, as_json)
    if sys.stdin.isatty():
        output.say("Type a goal, a rule or .help. Ctrl-D leaves.")
        with _line_editing(conversation):
            _converse(conversation)
        return
    for line in sys.stdin.buffer:
        _hear(conversation, line.decode("utf-8-sig", errors="replace").rstrip("\r\n"))
        if conversation.is_over:
            return
    _hear(conversation, "")


def _converse(conversation: "Conversation") -> None:
    while not conversation.is_over:
        try:
            _hear(conversation, input(conversation.prompt))
        except (KeyboardInterrupt, UnicodeDecodeError):
            conversation.interrupt()
            output.say()
        except EOFError:
            output.say()
            return


def _hear(conversation: "Conversation", line: str) -> None:
    try:
        conversation.hear(line)
    except OmniaError as error:
        if conversation.as_json:
            output.json_line(error.to_reply())
        click.echo(output.printable(error.message), err=True)


@contextlib.contextmanager
def _line_editing(conversation: "Conversation") -> Iterator[None]:
    try:
        import readline
    except ImportError:
        yield
        return
    matches: list[str] = []

    def complete(word: str, n: int) -> str | None:
        if n == 0:
            matches[:] = conversation.completions(word)
        return matches[n] if n < len(matches) else None

    readline.set_completer(complete)
    readline.set_completer_delims(" \t\n(),{}=<>!")
    readline.parse_and_bind("bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete")
    readline.set_history_length(_MOST_HISTORY)
    history = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "omnia" / "history"
    # History is a comfort, so a home that cannot be written to is no error.
    with contextlib.suppress(OSError):
        readline.read_history_file(history)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            history.parent.mkdir(parents=True, exist_ok=True)
            readline.write_history_file(history)
