"""`omnia demo`: choose what may enter the innkeeper's prompt, then check what she says."""

import textwrap
from typing import Any

import click

from omnia import bundled
from omnia.cli import options, output
from omnia.cli.read import show_admission

_TICK, _BUDGET = 3, 30
_PRIORITIES = {
    "marta-wreck": 5,
    "wreck": 4,
    "marta-captain": 3,
    "canon-sank": 3,
    "silas-light": 2,
    "marta-tobin": 2,
    "marta-rum": 1,
    "rescue": 1,
}
_REPLY = {
    "I watched the reef take her.": ["albatross", "sank-on", "reef"],
    "They say the captain lives.": ["rourke", "survived"],
    "It was Silas's lamp that drew her in.": ["silas", "lit-false-light"],
    "And all that rum, gone to the fishes.": ["albatross", "carried", "rum"],
}
# Cut alike, or the cut itself would tell her which are true.
_UNSAYABLE = ("withheld", "future", "unknown")


def _section(heading: str, words: str) -> None:
    click.echo(f"\n{click.style(heading, bold=True)}\n{textwrap.fill(words, 78)}\n")


@click.command()
@options.engine
def demo(engine: Any) -> None:
    """Tell the innkeeper's story, with no key and no network.

    \b
    omnia demo
    """
    world = options.opened(str(bundled.scenarios()["drowned-lantern"]), engine=engine)
    _section(
        "The Drowned Lantern",
        f"A ship has sunk. It is day {_TICK}, and a traveller asks Marta, the innkeeper, what happened. "
        "A model will answer for her, and it will use anything that its prompt contains.",
    )

    candidates = [{"record": record, "priority": priority} for record, priority in _PRIORITIES.items()]
    _section("1. What may enter her prompt", f"The game offers {len(candidates)} records, with a budget of {_BUDGET}.")
    show_admission(world.admit(holder="marta", tick=_TICK, budget=_BUDGET, candidates=candidates), _BUDGET)

    _section("2. Her prompt", "With no budget, `context` gives all that is available to her, and nothing else.")
    output.say(textwrap.indent(world.context(holder="marta", tick=_TICK).text, "    "))

    _section(
        "3. Could she have said it?", "This reply is scripted, as a model that knew the whole story might give it."
    )
    findings = dict(
        zip(_REPLY, world.check(holder="marta", tick=_TICK, claims=list(_REPLY.values())).items, strict=True)
    )
    kept = [line for line, finding in findings.items() if finding.verdict not in _UNSAYABLE]
    output.table(
        ("line", "verdict", "canon", "leak", ""),
        [
            (line, f.verdict, f.canon, "yes" if f.leak else "no", "kept" if line in kept else "cut")
            for line, f in findings.items()
        ],
    )
    true = sum(finding.canon == "agrees" for finding in findings.values())
    output.say(
        f"\n{true} of {len(findings)} lines are true, and {len(findings) - len(kept)} are cut. The traveller hears:\n"
    )
    output.say(f'    "{" ".join(kept)}"')
    output.say("\nNext: omnia context drowned-lantern --holder silas")


COMMANDS = (demo,)
