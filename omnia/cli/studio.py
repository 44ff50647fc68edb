"""The command that serves the studio."""

from pathlib import Path
from typing import Any

import click

from omnia.cli import local_server, mock_notice, options, output
from omnia.extras import needing


@click.command()
@click.argument("source", metavar="SOURCE")
@click.option("--port", type=click.IntRange(0, 65535), default=8410, show_default=True, help="0 takes any free one.")
@click.option("--saves", metavar="DIR", help="Where its games are kept.  [default: in your folder for Omnia]")
@options.max_seconds
@options.models
@options.extractor
@local_server.option
def studio(source: str, port: int, saves: str | None, max_seconds: float | None, **settings: Any) -> None:
    """Build, see and play a source in the browser, on this machine only.

    SOURCE is a Turtle file, a folder, or a bundled scenario, which is never written to. Of a save, a copy is played.

    \b
    omnia studio harrow-house
    """
    from omnia.datalog.engine import Limits

    with needing("server"):
        from omnia.server.asgi_runner import run
        from omnia.server.studio.app import Studio
        from omnia.server.studio.disk import Disk
    from omnia.llm import Models

    disk = Disk(source)
    local_server.use(settings)
    models, own = Models(**settings), f"{disk.path.resolve().stem}-{disk.identity[:8]}"
    folder = Path(saves) if saves else Path(click.get_app_dir("omnia"), "games", own)
    app = Studio(disk, folder, models, Limits(seconds=max_seconds or Limits.seconds))
    mock_notice.of_story(models)
    run(
        app,
        "127.0.0.1",
        port,
        lambda url: output.say(f"The studio for {source} is at {url}/ (Ctrl-C stops it)."),
        app.stop,
    )


COMMANDS: tuple[click.Command, ...] = (studio,)
