"""The commands that show what a character feels, and what she has on another."""

from typing import TYPE_CHECKING, Any

import click

from omnia.cli import options, output

if TYPE_CHECKING:
    from omnia.knowledge.requests.replies import Feelings


def _show_entries(feelings: "Feelings") -> None:
    rows = [
        (each.moment, each.toward or "", each.about, ", ".join(f"{e} {n:.2g}" for e, n in each.counts.items()))
        for each in feelings.entries
    ]
    if rows:
        output.say()
        output.table(("moment", "toward", "about", "counts"), rows)


@click.command()
@options.world
@click.option("--holder", metavar="AGENT", required=True, help="Whose.")
@click.option("--text", help="What is being talked about, which has her full attention.")
@options.tick
@options.exclude
@options.as_of
@options.engine
@options.as_json
def mood(path: str, engine: str, as_json: bool, **fields: Any) -> None:
    """Say what a character feels, and why.

    \b
    omnia mood glass-key --holder odile
    """
    reply = options.opened(path, engine=engine).mood(**fields)
    if as_json:
        output.json_reply(reply)
    else:
        output.say(reply.text or "Nothing worth a word.")
        _show_entries(reply)


@click.command()
@options.world
@click.argument("other")
@click.option("--holder", metavar="AGENT", required=True, help="Whose.")
@options.tick
@options.exclude
@options.as_of
@options.engine
@options.as_json
def dossier(path: str, engine: str, as_json: bool, **fields: Any) -> None:
    """Show what a character believes and feels of OTHER, and how far his word has held.

    \b
    omnia dossier glass-key --holder odile wick
    """
    reply = options.opened(path, engine=engine).dossier(**fields)
    if as_json:
        output.json_reply(reply)
        return
    met = "in view now" if reply.present else "never" if reply.last_met is None else f"tick {reply.last_met}"
    output.say(reply.name)
    if reply.same_as:
        output.say(f"Taken for: {', '.join(reply.same_as)}")
    output.say(f"Last met: {met}")
    output.say(f"Feelings: {reply.feelings.text or 'none worth a word'}")
    output.say(f"Statements: {reply.statements}, of which {len(reply.clashes)} clashed")
    for clash in reply.clashes:
        output.say(f"  {clash.record}: {clash.text}")
    if reply.word:
        output.say(f"Word: {reply.word}")
    rows = [
        (
            each.text,
            each.attitude + (f" ({each.confidence:.0%})" if each.confidence is not None else ""),
            each.via,
            each.teller or "",
            each.record,
        )
        for each in reply.beliefs
    ]
    if rows:
        output.say()
        output.table(("claim", "attitude", "via", "teller", "record"), rows)
    _show_entries(reply.feelings)


COMMANDS = (mood, dossier)
