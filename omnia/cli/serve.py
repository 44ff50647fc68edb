"""`omnia serve`, `host`, `client` and `mcp`: a world for other programs."""

import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import mock_notice, options, output, play
from omnia.errors import OmniaError, brief
from omnia.extras import needing

if TYPE_CHECKING:
    from omnia.server.service import Service

_CLIENTS = {"js": "omnia.mjs", "csharp": "Omnia.cs"}
_ORIGIN = re.compile(r"\*|null|[a-z][a-z0-9+.-]*://[^/\s*]+/?", re.IGNORECASE)
_HOST = re.compile(r"[\w.-]+|\[?[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\]?", re.IGNORECASE)


def _of_play(command: options.F) -> options.F:
    for option in (
        options.opening,
        options.extractor,
        options.models,
        click.option("--keep-unheld", is_flag=True, default=None, help="In turns, check lines and cut none."),
        options.max_calls,
        play.budget,
    ):
        command = option(command)
    return command


def _of_a_service(command: options.F) -> options.F:
    for option in (
        _of_play,
        click.option("--play", "player", metavar="AGENT", help="The player, on a server that is the narrator's."),
        click.option("--holder", metavar="AGENT", help="Be this character's eyes, and tell of nothing else."),
    ):
        command = option(command)
    return command


def _listening(command: options.F) -> options.F:
    for option in (
        click.option(
            "--allow-host", "hosts", multiple=True, metavar="NAME", help="Answer to this name too. May be repeated."
        ),
        click.option(
            "--allow-origin", "origins", multiple=True, metavar="ORIGIN", help="Let its pages call. May be repeated."
        ),
        click.option(
            "--token", metavar="TOKEN", envvar="OMNIA_TOKEN", show_envvar=True, help="Ask for this bearer token."
        ),
        click.option("--host", metavar="ADDRESS", default="127.0.0.1", help="Where to listen.  [default: loopback]"),
        click.option(
            "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes any free one."
        ),
    ):
        command = option(command)
    return command


def _service(path: str, *, holder: str | None, player: str | None, read_only: bool, **settings: Any) -> "Service":
    from omnia.formats import open_world
    from omnia.formats.text_files import is_source
    from omnia.server import build_service
    from omnia.story import saves
    from omnia.world import session_of

    if holder is not None and player not in (None, holder):
        raise click.UsageError("With --holder, she is the player. Leave --play out.")
    is_in_memory = is_source(open_world.located(path)[0])
    opening_with = {name: settings.pop(name) for name in options.OPENING_OPTIONS}
    world = options.opened(path, **opening_with)
    if is_in_memory and (holder or player):
        world = click.get_current_context().with_resource(build_service.as_play_opens(world, path))
    models = saves.models_for(session_of(world), **{name: settings.pop(name) for name in options.MODEL_OPTIONS})
    service = build_service.offer(world, models, holder=holder, player=player, read_only=read_only, **settings)
    if is_in_memory and not read_only:
        saving = f"play --scenario {path} --turns 0 --save FILE" if holder or player else f"build {path} -o FILE"
        output.note(
            f"{path} is loaded in memory, so nothing is saved. To keep a world, serve the FILE of: omnia {saving}"
        )
    if not read_only:
        mock_notice.of_story(models)
    elif holder is None:
        mock_notice.of_roles(models.describe, ["extractor"])
    return service


def _check_access(is_local: bool, token: str | None, hosts: tuple[str, ...], origins: tuple[str, ...]) -> None:
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise OmniaError("invalid", "a token is one or more ASCII letters, digits and signs, with no space.")
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise OmniaError("invalid", f"{brief(origin)} is no origin. Give one such as http://localhost:5173.")
    for host in hosts:
        if not _HOST.fullmatch(host):
            raise OmniaError("invalid", f"{brief(host)} is no host name. Give one with no scheme and no port.")
    # Any page on the web can make its origin "null".
    exposures = {
        "an address other than loopback": not is_local,
        "--allow-host": bool(hosts),
        "--allow-origin with * or null": any(origin.lower() in ("*", "null") for origin in origins),
    }
    for exposure in (exposure for exposure, applies in exposures.items() if applies and token is None):
        raise OmniaError("invalid", f"{exposure} needs a token. Give --token, or set OMNIA_TOKEN.")


@click.command()
@options.world
@_listening
@_of_a_service
def serve(
    path: str,
    port: int,
    host: str,
    token: str | None,
    origins: tuple[str, ...],
    hosts: tuple[str, ...],
    **settings: Any,
) -> None:
    """Answer requests, turns of play and chat over HTTP.

    POST /v1/OP takes a request's fields, and /openapi.json describes them all. A chat front end gets a model for each
    character. Any address but loopback needs a token.

    \b
    omnia serve drowned-lantern --holder marta
    """
    with needing("server"):
        from omnia.server.access import is_loopback
        from omnia.server.api import application
        from omnia.server.asgi_runner import run

    _check_access(is_loopback(host), token, hosts, origins)
    app = application(_service(path, read_only=False, **settings), token=token, hosts=(host, *hosts), origins=origins)
    whose = settings["holder"] or "the narrator"
    run(app, host, port, lambda url: output.say(f"Serving {path} as {whose} at {url}"))


@click.command("host")
@click.argument("source")
@click.option("--saves", "folder", required=True, metavar="DIR", help="Where the saves are kept.")
@_listening
@click.option("--seat-requests", type=click.IntRange(min=1), default=300, show_default=True, help="A seat's, a minute.")
@click.option("--seat-calls", type=options.NATURAL, default=600, show_default=True, help="Its model calls, an hour.")
@click.option("--seat-undo", is_flag=True, help="Let a seat take back her last turn.")
@click.option("--max-open", type=click.IntRange(min=1), default=30, show_default=True, help="How many saves stay open.")
@_of_play
def host_(
    source: str,
    folder: str,
    port: int,
    host: str,
    token: str | None,
    origins: tuple[str, ...],
    hosts: tuple[str, ...],
    **settings: Any,
) -> None:
    """Serve any number of saves of one source, with a seat for each player.

    The token is the host's own, for your game's back end. PUT /v1/saves/ID makes a save and gives each player a token
    and a link to her page. /openapi.json describes every route.

    \b
    omnia host larch-pass --saves saves --token a-long-secret
    """
    with needing("server"):
        from omnia.server.access import is_loopback
        from omnia.server.asgi_runner import run
        from omnia.server.host.app import application
        from omnia.server.host.folder import Folder
        from omnia.server.host.hosting import Host
        from omnia.server.threads import share_one_heap
    from omnia.llm import Models

    if token is None:
        raise OmniaError("invalid", "a host needs a token of its own. Give --token, or set OMNIA_TOKEN.")
    _check_access(is_loopback(host), token, hosts, origins)
    share_one_heap()
    models = Models(**{name: settings.pop(name) for name in options.MODEL_OPTIONS})
    with closing(Host(source, Folder(Path(folder)).make(), token, models, **settings)) as hosting:
        mock_notice.of_story(models)
        app = application(hosting, token=token, hosts=(host, *hosts), origins=origins)
        run(app, host, port, lambda url: output.say(f"Serving {source} as the host at {url}"), hosting.stop)


@click.command()
@click.argument("language", type=click.Choice(list(_CLIENTS), case_sensitive=False))
@click.option("-o", "--output", "path", metavar="FILE", help="Write it here.  [default: standard output]")
@options.force
def client(language: str, path: str | None, force: bool) -> None:
    """Write out a client for `omnia host`: one file, with no dependencies.

    \b
    omnia client js -o omnia.mjs
    """
    from omnia.formats.text_files import save_text

    text = (Path(__file__).parent.parent / "server" / "clients" / _CLIENTS[language]).read_text(encoding="utf-8")
    if path is None:
        click.echo(text, nl=False)
    else:
        save_text(Path(path), text, replace=force)
        output.say(f"Wrote {path}.")


@click.command()
@options.world
@click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
@_of_a_service
def mcp(path: str, **settings: Any) -> None:
    """Offer a world's requests as MCP tools, on standard input and output.

    An MCP client starts this command itself.

    \b
    omnia mcp drowned-lantern --holder marta --read-only
    """
    with needing("mcp"):
        from omnia.server.mcp_server import run

    run(_service(path, **settings))


COMMANDS: tuple[click.Command, ...] = (serve, host_, client, mcp)
