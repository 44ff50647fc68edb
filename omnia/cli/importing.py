"""The command that makes a source from other programs' files."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from omnia.cli import options, output
from omnia.errors import OmniaError

if TYPE_CHECKING:
    from omnia.formats.importing import Note


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("-o", "--output", "path", metavar="WORLD.ttl", required=True, help="The Turtle source to write.")
@options.force
@options.as_json
def import_(files: tuple[str, ...], path: str, force: bool, as_json: bool) -> None:
    """Make a source from scenarios, character cards and lorebooks.

    Each FILE is a JSON scenario, a character card (V1, V2 or V3, as JSON, PNG or CHARX) or a lorebook
    (World Info, NovelAI, Agnai or Risu). Whatever is left out or changed is listed.

    \b
    omnia import card.json -o world.ttl
    """
    from omnia.formats.importing import import_files
    from omnia.formats.text_files import save_text

    if Path(path).suffix.lower() not in (".ttl", ".turtle"):
        raise OmniaError("invalid", f"{path} would be a Turtle source. Give it a name that ends in .ttl.")
    imported = import_files(map(Path, files))
    _check_that_it_loads(imported.turtle)
    save_text(Path(path), imported.turtle, replace=force)
    if as_json:
        output.json_line(
            {
                "ok": True,
                "characters": [{"id": id_, "name": name} for id_, name in imported.characters.items()],
                "start_tick": imported.start_tick,
                "left_out": [note._asdict() for note in imported.left_out],
                "changed": [note._asdict() for note in imported.changed],
            }
        )
        return
    output.say(f"Wrote {path}." + f" The story starts at tick {imported.start_tick}." * bool(imported.start_tick))
    if imported.characters:
        output.say(f"Characters: {', '.join(f'{name} (:{id_})' for id_, name in imported.characters.items())}")
    _list("Left out:", imported.left_out)
    _list("Worth a look:", imported.changed)


def _check_that_it_loads(turtle: str) -> None:
    from tempfile import TemporaryDirectory

    from omnia import World
    from omnia.graph import files

    with files.explained("the folder for temporary files"), TemporaryDirectory() as folder:
        draft = Path(folder, "draft.ttl")
        draft.write_text(turtle, "utf-8", newline="\n")
        try:
            World.open(draft).close()
        except OmniaError as error:
            raise OmniaError(error.code, f"these files make a world that does not load: {error.problem}") from None


def _list(heading: str, notes: "list[Note]") -> None:
    places: dict[tuple[str, str], list[str]] = {}
    for note in notes:
        places.setdefault((note.file, note.reason), []).append(note.place)
    if places:
        output.say(heading)
    for (file, reason), found in places.items():
        output.say(f"  {file}: {', '.join(found)}: {reason}")


COMMANDS = (import_,)
