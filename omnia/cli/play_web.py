"""`omnia play --web`: one game on the player's page."""

import secrets
import shlex
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from omnia.cli import mock_notice, output
from omnia.extras import needing
from omnia.story import Game, saves
from omnia.story.game import keep_setup
from omnia.world import session_of

with needing("server"):
    from omnia.server import pages
    from omnia.server.asgi_runner import run
    from omnia.server.host.app import application
    from omnia.server.host.folder import OneFile
    from omnia.server.host.hosting import Host

_ID = "game"


def play(scenario: str | None, resume: str | None, save: str | None, port: int, force: bool, **settings: Any) -> None:
    with TemporaryDirectory(prefix="omnia-play-") as scratch:
        kept, engine = resume or save, settings["engine"]
        path = Path(kept or Path(scratch, "game.omnia"))
        if scenario is not None:
            settings["player"] = settings["player"] or _part_in(scenario, engine)
        with (
            Game.resume(path, **settings)
            if resume
            else Game.start(scenario or "", save=path, replace=force, **settings) as game
        ):
            if not game.players:
                raise click.UsageError("The page is one character's. Say whose with --play AGENT.")
            keep_setup(game)
            models, players = game.models, game.players
        mock_notice.of_story(models)
        secret = secrets.token_hex(32)
        with closing(Host(None, OneFile(Path(scratch), path), secret, models, engine=engine, seat_undo=True)) as host:
            tokens = host.create(_ID, players).seats

            def announce(origin: str) -> None:
                links = {player: pages.link(origin, _ID, token) for player, token in tokens.items()}
                for player, link in links.items():
                    output.say(f"Play {player} at {link}")
                going_on = f"Go on later with: omnia play --web --resume {shlex.quote(kept or '')}"
                output.note(
                    f"Ctrl-C stops it. {going_on if kept else 'This game is not being saved: --save FILE keeps one.'}"
                )
                if sys.stdout.isatty():
                    click.launch(links[game.player or players[0]])

            run(application(host, token=secret), "127.0.0.1", port, announce, host.stop)


def _part_in(scenario: str, engine: Any) -> str:
    with saves.new_world(scenario, None, saves.Setup(), engine, replace=False) as world, session_of(world).reading():
        meant, others = saves.parts(session_of(world))
    if len(meant) != 1:
        choice = ", ".join(each.id for each in (meant or others)[:20])
        raise click.UsageError(f"The page is one character's. Say whose with --play, as one of: {choice}.")
    return meant[0].id
