"""`omnia upgrade`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import options, output
from omnia.errors import brief

if TYPE_CHECKING:
    from omnia.patch import Change, Had


@click.command()
@click.argument("save")
@click.argument("source")
@click.option("-o", "--output", "path", metavar="FILE", help="Write a new file, and leave SAVE as it is.")
@click.option("--dry-run", is_flag=True, help="List what would change, and write nothing.")
@options.force
@options.engine
@options.as_json
def upgrade(save: str, source: str, path: str | None, dry_run: bool, force: bool, engine: Any, as_json: bool) -> None:
    """Carry a save or a world file to a new version of its source.

    All that was played is kept. If play rests on something that the source drops or contradicts, it says what, writes
    nothing and exits with 2.

    \b
    omnia upgrade harrow.omnia harrow-house --dry-run
    """
    from omnia import patch

    done = patch.upgrade(save, source, output=path, dry_run=dry_run, replace=force, engine=engine)
    if as_json:
        output.json_reply(done)
        return
    for line in (
        *map(_in_words, done.changes),
        *done.notes,
        *_by_record("gain", done.gains),
        *_by_record("lose", done.losses),
    ):
        output.say(line)
    if done.is_empty:
        output.say(f"{save} is up to date." + f" It is copied to {path}." * bool(path and not dry_run))
    elif dry_run:
        output.say("This was a dry run, so nothing was written.")
    else:
        output.say(f"Wrote {path}." if path else f"Upgraded {save}. To go back, undo to {done.before}.")


def _in_words(change: "Change") -> str:
    what = "the rules" if change.kind == "rules" else f"{change.kind} {change.claim or change.id}"
    was, fields = f", which was {change.was}" * bool(change.was), f": {', '.join(change.fields)}" * bool(change.fields)
    return f"{change.change} {what}{was}{fields}"


def _by_record(verb: str, found: "list[Had]") -> Iterable[str]:
    holders: dict[tuple[str, str], list[str]] = {}
    for each in found:
        holders.setdefault((each.id, each.text), []).append(each.holder)
    for (id_, text), who in holders.items():
        yield f"{', '.join(who)} {verb}{'s' * (len(who) == 1)} {id_}: {brief(' '.join(text.split()), 200)}"


COMMANDS = (upgrade,)
