"""The commands that put an author's questions to a world."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import minds, options, output, pictures, shell
from omnia.cli.claim_syntax import typed_claims

if TYPE_CHECKING:
    from pydantic import BaseModel


def _show(reply: "BaseModel", as_json: bool, headings: Sequence[str], rows: Iterable[Sequence[Any]], none: str) -> None:
    if as_json:
        output.json_reply(reply)
    elif cells := [["" if cell is None else cell for cell in row] for row in rows]:
        output.table(headings, cells)
    else:
        output.say(none)


@click.command()
@options.world
@click.option("--holder", metavar="AGENT", required=True, help="Whose.")
@options.tick
@options.as_of
@options.engine
@options.as_json
def holdings(path: str, engine: str, as_json: bool, **fields: Any) -> None:
    """List what a character holds, and how she came by it.

    This is the author's view: it has true names, and what she has suppressed.

    \b
    omnia holdings harrow-house --holder imre
    """
    reply = options.opened(path, engine=engine).holdings(**fields)
    rows = ((each.tick, each.record, each.via, each.attitude, each.status, each.text) for each in reply.items)
    _show(reply, as_json, ("tick", "record", "via", "attitude", "status", "claim"), rows, "Nothing is held.")


@click.command("who-holds")
@options.world
@click.argument("claim")
@options.tick
@options.as_of
@options.engine
@options.as_json
def who_holds(path: str, claim: str, engine: str, as_json: bool, **fields: Any) -> None:
    """List who holds a claim, or something against it.

    A claim is "[AGENT believes] [at TICK] [not] SUBJECT PREDICATE [OBJECT]".

    \b
    omnia who-holds harrow-house "aldous poisoned-by corvin" --tick 5
    """
    world = options.opened(path, engine=engine)
    reply = world.who_holds(claim=typed_claims(world, [claim], fields["as_of"])[0], **fields)
    rows = ((each.agent, each.verdict, each.record, each.text) for each in reply.holders)
    _show(reply, as_json, ("agent", "verdict", "record", "claim"), rows, "Nobody holds it.")
    if not as_json:
        said = {"agrees": "agrees", "contradicts": "contradicts it", "no-canon": "does not say"}
        output.say(f"\nCanon {said[reply.canon]}.")


@click.command()
@options.world
@click.option("--subject", metavar="ENTITY", help="Only what is true of this.")
@click.option("--predicate", metavar="PREDICATE", help="Only claims with this predicate.")
@options.tick
@options.as_of
@options.engine
@options.as_json
def canon(path: str, engine: str, as_json: bool, **fields: Any) -> None:
    """List what is true.

    \b
    omnia canon harrow-house --subject aldous
    """
    reply = options.opened(path, engine=engine).canon(**fields)
    rows = ((each.tick, each.record, each.text) for each in reply.items)
    _show(reply, as_json, ("tick", "record", "claim"), rows, "Canon says nothing.")


@click.command()
@options.world
@click.argument("claim", required=False)
@click.option("--holder", metavar="AGENT", help="Who has it.  [default for a record: its holder or hearer]")
@click.option("--record", metavar="ID", help="Trace a record in place of a claim.")
@options.tick
@options.as_of
@options.engine
@options.as_json
def trace(path: str, claim: str | None, engine: str, as_json: bool, **fields: Any) -> None:
    """Follow a rumour or a conclusion back to its origins, marking lies and distortions.

    \b
    omnia trace harrow-house "aldous poisoned-by corvin" --holder imre
    """
    world = options.opened(path, engine=engine)
    reply = world.trace(claim=None if claim is None else typed_claims(world, [claim], fields["as_of"])[0], **fields)
    rows = (
        (n, hop.tick, hop.record, hop.holder, hop.via, hop.teller, hop.twist, hop.text)
        for n, hops in enumerate(reply.paths, 1)
        for hop in hops
    )
    headings = ("path", "tick", "record", "holder", "via", "teller", "twist", "claim")
    _show(reply, as_json, headings, rows, "It is not held at that tick, so there is no path. `omnia why` says why.")


@click.command()
@options.world
@click.option("--holder", metavar="AGENT", help="Within her mind.  [default: within canon]")
@options.tick
@options.as_of
@options.engine
@options.as_json
def contradictions(path: str, engine: str, as_json: bool, **fields: Any) -> None:
    """List the claims that clash within canon, or within one mind.

    A change over time is no clash. Exits 1 if there are any.

    \b
    omnia contradictions harrow-house
    """
    reply = options.opened(path, engine=engine).contradictions(**fields)
    rows = ((each.winner.record, each.winner.text, each.loser.record, each.loser.text) for each in reply.clashes)
    _show(reply, as_json, ("winner", "claim", "loser", "claim"), rows, "No contradictions.")
    click.get_current_context().exit(int(bool(reply.clashes)))


@click.command()
@options.world
@click.argument("holder", metavar="AGENT")
@click.argument("other", metavar="OTHER")
@options.tick
@options.as_of
@options.engine
@options.as_json
def compare(path: str, engine: str, as_json: bool, **fields: Any) -> None:
    """Set two minds side by side, on each claim that either holds.

    \b
    omnia compare drowned-lantern marta bram
    """
    reply = options.opened(path, engine=engine).compare(**fields)
    rows = ((each.text, each.holder, each.other, each.canon) for each in reply.items)
    _show(reply, as_json, ("claim", fields["holder"], fields["other"], "canon"), rows, "Neither holds any claim.")


@click.command()
@options.world
@click.argument("query")
@click.option("--holder", metavar="AGENT", help="Over only what she holds.  [default: the whole graph]")
@options.tick
@options.as_of
@options.engine
@options.max_rows
@options.max_seconds
@options.as_json
def sparql(
    path: str, engine: str, max_rows: int | None, max_seconds: float | None, as_json: bool, **fields: Any
) -> None:
    """Answer a SPARQL query. It only reads, and fetches nothing.

    The prefixes :, o:, rdf:, rdfs:, owl: and xsd: are declared.

    \b
    omnia sparql harrow-house "SELECT ?text { ?record o:text ?text }" --holder imre
    """
    reply = options.opened(path, engine=engine, max_rows=max_rows, max_seconds=max_seconds).sparql(**fields)
    rows = ([row.get(column) for column in reply.columns] for row in reply.rows if reply.columns)
    answer = "Yes." if reply.answer or reply.rows else "No rows." if reply.answer is None else "No."
    _show(reply, as_json, reply.columns, rows, answer)
    if not as_json:
        output.note(*reply.hints)


COMMANDS = (
    holdings,
    who_holds,
    canon,
    trace,
    contradictions,
    compare,
    sparql,
    shell.shell,
    *pictures.COMMANDS,
    *minds.COMMANDS,
)
