"""`omnia why`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import options, output
from omnia.errors import OmniaError

if TYPE_CHECKING:
    from omnia import World
    from omnia.author.why import Step


def lines(step: "Step", depth: int = 0) -> Iterator[str]:
    cited = ", ".join(filter(None, (step.source, step.rule)))
    line = f"{'  ' * depth}{'✓' if step.holds else '✗'} {step.text}{f'  [{cited}]' if cited else ''}"
    # A line break in a label must not pass for a step.
    yield line.replace("\n", "\\n")
    for child in step.children:
        yield from lines(child, depth + 1)


def _citing(step: "Step", placeholder: str, file: str) -> "Step":
    """The proof, with the rules of the request cited by the file that they came from."""
    name, _, line = (step.rule or "").rpartition(":")
    children = [_citing(child, placeholder, file) for child in step.children]
    return step.model_copy(
        update={"rule": f"{file}:{line}" if name == placeholder else step.rule, "children": children}
    )


def _opened(path: str, settings: dict[str, Any]) -> "World":
    """A telling that cannot be made is just what an author asks `why` about, so it does not stop this command."""
    try:
        return options.opened(path, **settings)
    except OmniaError as error:
        if error.finding != "teller-lacks-claim":
            raise
        click.echo(output.printable(f"{error.where}: left out, with whatever else `omnia validate` reports."), err=True)
        return options.opened(path, skip_errors=True, **settings)


@click.command()
@options.world
@click.argument("words", metavar="[CLAIM]", nargs=-1)
@click.option("--record", metavar="ID", help="Ask about a record, as admit would.")
@click.option("--goal", metavar="GOAL", help="Ask about a Datalog goal, as query would.")
@click.option("--scene", metavar="ID", help="Ask what a scene is waiting for.")
@click.option("--ending", metavar="ID", help="Ask what an ending is waiting for.")
@click.option("--rules", "rules_file", metavar="FILE", help="Rules that the goal may use.")
@click.option("--holder", metavar="AGENT", help="Whose mind.  [default: canon, or the narrator's]")
@options.tick
@options.as_of
@options.opening
@options.as_json
def why(path: str, words: Sequence[str], rules_file: str | None, as_json: bool, **fields: Any) -> None:
    """Say why a character holds a claim or a record, or where each way to it fails.

    A claim is "[AGENT believes] [at TICK] [not] SUBJECT PREDICATE [OBJECT]". Exits 0 for yes and for no.

    \b
    omnia why harrow-house --holder imre --tick 3 "aldous poisoned-by corvin"
    """
    from omnia.cli.claim_syntax import typed_claims
    from omnia.formats.text_files import read_text
    from omnia.knowledge.core.own_rules import REQUEST_RULES

    if sum(each is not None for each in (words or None, *map(fields.get, ("record", "goal", "scene", "ending")))) != 1:
        raise OmniaError("invalid", "ask about one thing. Give a CLAIM, --record, --goal, --scene or --ending.")
    if rules_file is not None and fields["goal"] is None:
        raise OmniaError("invalid", "--rules goes with a goal. Add --goal GOAL.")
    rules = None if rules_file is None else read_text(Path(rules_file))
    world = _opened(path, {name: fields.pop(name) for name in options.OPENING_OPTIONS})
    claim = typed_claims(world, [" ".join(words)], fields["as_of"])[0] if words else None
    with options.naming_rules(rules_file):
        reply = world.why(claim=claim, rules=rules, **fields)
    if rules_file is not None:
        reply = reply.model_copy(update={"proof": _citing(reply.proof, REQUEST_RULES.file, rules_file)})
    if as_json:
        output.json_reply(reply)
    else:
        output.say("\n".join(lines(reply.proof)))


COMMANDS = (why,)
