"""The command that serves the studio."""

from typing import Any

import click

from omnia.cli import mock_notice, options, output
from omnia.extras import needing


@click.command()
@click.argument("source", metavar="SOURCE")
@click.option("--port", type=click.IntRange(0, 65535), default=8410, show_default=True, help="0 takes any free one.")
@options.max_seconds
@options.models
@options.extractor
def studio(source: str, port: int, max_seconds: float | None, **models: Any) -> None:
    """Build, see and play a source in the browser, on this machine only.

    SOURCE is a Turtle file, a folder, or a bundled scenario, which is never written to.

    \b
    omnia studio harrow-house
    """
    from omnia.datalog.engine import Limits

    with needing("server"):
        from omnia.server.asgi_runner import run
        from omnia.server.studio.app import studio_app
    from omnia.llm import Models

    app = studio_app(source, models, Limits(seconds=max_seconds or Limits.seconds))
    mock_notice.of_story(Models(**models))
    run(app, "127.0.0.1", port, lambda url: output.say(f"The studio for {source} is at {url}/ (Ctrl-C stops it)."))


COMMANDS: tuple[click.Command, ...] = (studio,)
