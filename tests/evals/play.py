"""Play on a live model, and count what went wrong. It takes the model options of `omnia play`.

python -m tests.evals.play --base-url http://127.0.0.1:8080 --turns 10
"""

from collections import Counter

import click

from omnia import Game
from omnia.cli import options, output
from omnia.llm import ModelError
from omnia.story.audit.prompts import audit


@click.command(help=__doc__)
@click.option("--scenario", default="talking-room")
@click.option("--turns", default=10)
@options.models
def main(scenario, turns, **models):
    failed = 0
    with Game.start(scenario, **models) as game:
        while game.turn < turns and failed < turns:
            try:
                for beat in game.play().beats:
                    output.say(beat.text)
            except ModelError as error:
                failed += 1
                output.say(f"[{error.message}]")
        lines = [line for turn in game.transcript() for line in turn.lines]
        faults = [each.fault for each in audit(game.world._session) if each.fault]
        output.say(
            f"\n{game.models.describe()}: {game.turn} turns played and {failed} failed; "
            f"{sum(not line.kept for line in lines)} of {len(lines)} lines cut; "
            f"{len(faults)} prompts failed the audit. Calls: {dict(Counter(call.role for call in game.calls()))}."
        )
        raise SystemExit(bool(faults) or game.turn < turns)


if __name__ == "__main__":
    main()
