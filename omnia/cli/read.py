"""The commands that read a world."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import options, output
from omnia.errors import Location

if TYPE_CHECKING:
    from omnia import World
    from omnia.knowledge.requests.replies import Admission, Rows


def _reading(path: str, engine: str, fields: dict[str, Any], **settings: Any) -> "World":
    """Open the world, and fill in a missing tick."""
    world = options.opened(path, engine=engine, **settings)
    if fields["tick"] is None:
        fields["tick"] = world.last_tick(as_of=fields["as_of"])
    return world


def show_admission(reply: "Admission", budget: int | None) -> None:
    admitted = [(item.id, "admitted", item.cost, item.text) for item in reply.admitted]
    output.table(
        ("record", "outcome", "cost", "text"), [*admitted, *((item.id, item.reason, "", "") for item in reply.refused)]
    )
    output.say(f"\n{reply.used} used" if budget is None else f"\n{reply.used} of {budget} used")


def show_rows(goal: str, reply: "Rows", as_json: bool) -> None:
    from omnia.cli.claim_syntax import as_typed
    from omnia.datalog.parse import parse_goal
    from omnia.values import Name

    if as_json:
        output.json_reply(reply)
        return
    if not parse_goal(goal, Name, Location("goal", 1), "goal").head.args:
        output.say("Yes." if reply.rows else "No.")
    elif reply.rows:
        output.table(
            list(reply.rows[0]),
            ([as_typed(each) if isinstance(each, list) else each for each in row.values()] for row in reply.rows),
        )
    else:
        output.say("No rows.")
    output.note(*reply.hints)


@click.command()
@options.world
@click.argument("records", metavar="RECORD...", nargs=-1, required=True)
@options.holder
@options.tick
@options.budget
@options.exclude
@options.as_of
@options.engine
@options.as_json
def admit(path: str, records: Sequence[str], engine: str, as_json: bool, **fields: Any) -> None:
    """Say which records may enter a character's prompt.

    Earlier records come first when the budget is short.

    \b
    omnia admit drowned-lantern marta-wreck silas-light --holder marta --tick 3
    """
    world = _reading(path, engine, fields)
    reply = world.admit(candidates=[{"record": record} for record in records], **fields)
    if as_json:
        output.json_reply(reply)
    else:
        show_admission(reply, fields["budget"])


@click.command()
@options.world
@click.argument("claims", metavar="CLAIM...", nargs=-1, required=True)
@click.option("--holder", metavar="AGENT", required=True, help="Who says them.")
@options.tick
@options.as_of
@options.engine
@options.as_json
def check(path: str, claims: Sequence[str], engine: str, as_json: bool, **fields: Any) -> None:
    """Say whether a character could have said some claims.

    A claim is "[AGENT believes] [at TICK] [not] SUBJECT PREDICATE [OBJECT]". Exits 1 unless she holds them all.

    \b
    omnia check drowned-lantern "albatross sank-on reef" --holder marta
    """
    from omnia.cli.claim_syntax import typed_claims

    world = _reading(path, engine, fields)
    reply = world.check(claims=typed_claims(world, claims, fields["as_of"]), **fields)
    if as_json:
        output.json_reply(reply)
    else:
        rows = [(c, i.verdict, i.canon, "yes" if i.leak else "no") for c, i in zip(claims, reply.items, strict=True)]
        output.table(("claim", "verdict", "canon", "leak"), rows)
    click.get_current_context().exit(int(any(item.verdict != "holds" for item in reply.items)))


@click.command()
@options.world
@click.argument("text")
@options.holder
@options.tick
@click.option("--limit", type=options.NATURAL, default=20, show_default=True, help="The most records to list.")
@click.option(
    "--mode", type=click.Choice(["words", "meaning", "both"]), default="words", show_default=True, help="What to go by."
)
@click.option("--embeddings", metavar="NAME", help="The model for meaning: fastembed, gemini or openai:MODEL.")
@click.option("--config", metavar="FILE", help="Take that model from a config file.")
@options.exclude
@options.as_of
@options.engine
@options.as_json
def search(path: str, engine: str, embeddings: str | None, config: str | None, as_json: bool, **fields: Any) -> None:
    """Find the records in which a character reads every word of TEXT, or that are nearest to it in meaning.

    \b
    omnia search drowned-lantern albatross --holder marta
    """
    embedder: object = embeddings
    if embeddings is None and config is not None:
        from omnia.llm import Models

        embedder = Models(config=config).embedder()
    reply = _reading(path, engine, fields, embeddings=embedder).search(**fields)
    if as_json:
        output.json_reply(reply)
    elif reply.items:
        output.table(("record", "text"), [(item.id, item.text) for item in reply.items])
    else:
        output.say("Nothing found.")


@click.command()
@options.world
@options.holder
@options.tick
@click.option("--text", help="What is being talked about. It comes first when the budget is short.")
@options.budget
@options.exclude
@options.as_of
@options.engine
@options.as_json
def context(path: str, engine: str, as_json: bool, **fields: Any) -> None:
    """Print a character's prompt.

    \b
    omnia context harrow-house --holder imre --tick 5
    """
    reply = _reading(path, engine, fields).context(**fields)
    if as_json:
        output.json_reply(reply)
    else:
        output.say(reply.text)


@click.command()
@options.world
@click.argument("goal")
@click.option("--rules", "rules_file", metavar="FILE", help="Rules that the goal may use.")
@options.tick
@options.as_of
@options.opening
@options.as_json
def query(
    path: str, goal: str, rules_file: str | None, tick: int | None, as_of: int | None, as_json: bool, **settings: Any
) -> None:
    """Answer a Datalog goal.

    \b
    omnia query harrow-house "believes(Who, :aldous, :poisoned-by, Whom)"
    """
    from omnia.formats.text_files import read_text

    rules = None if rules_file is None else read_text(Path(rules_file))
    world = options.opened(path, **settings)
    with options.naming_rules(rules_file):
        reply = world.query(goal=goal, rules=rules, tick=tick, as_of=as_of)
    show_rows(goal, reply, as_json)


COMMANDS = (admit, check, search, context, query)
