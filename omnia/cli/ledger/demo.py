"""`omnia ledger demo`: a gap is filled, a job is estimated, and no fact changes."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from omnia.cli.ledger import rendering
from omnia.cli.ledger.rendering import counted, say

if TYPE_CHECKING:
    from omnia.llm import Scripted


def _section(heading: str) -> None:
    click.echo(f"\n{click.style(heading, bold=True)}\n")


@click.command()
def demo() -> None:
    """Fill a gap and estimate a job, on scripted replies and through the real checks.

    \b
    omnia ledger demo
    """
    from omnia.ledger import Ledger, Refused, Target
    from omnia.ledger.demo import FACTS, NOTE, STRAY_WRITE, script
    from omnia.ledger.manifest import bundled_sets
    from omnia.llm import Models

    # By their files, so that a manifest in the current folder plays no part.
    feedback, reading = (bundled_sets()[name] for name in ("feedback-data", "estimate-read"))
    model = script()
    models = Models(model)
    folder = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    ledger = Ledger.create(Path(folder, "job.db"))
    say("The models' replies are scripted. The ledger and every check are real.")

    _section("1. The facts")
    written = [ledger.add(id_, text, source=source) for id_, text, source in FACTS]
    rendering.show_facts(ledger.facts())

    _section(f"2. A note is recorded under {feedback.stem}")
    say(f"Note: {NOTE}")
    rendering.show_plans(ledger.record(NOTE, models, sets=feedback))
    say()
    rendering.show_facts(fact for fact in ledger.facts() if fact.resolutions)

    _section(f"3. A write under {reading.stem}")
    say(STRAY_WRITE)
    try:
        rendering.show_result(Target(ledger.path, reading).run(STRAY_WRITE))
    except Refused as refusal:
        say(f"Refused by {counted(len(refusal.violations), 'rule')}:")
        for violation in refusal.violations:
            say(f"    {violation}")

    _section("4. The estimate")
    outcome = ledger.estimate(models, sets=reading)
    rendering.show_estimate(outcome.estimate)

    _section("5. The review")
    _show_attempts(model, outcome.rounds[-1].review.action)
    rendering.show_ending(outcome)

    kept = sum(new.model_copy(update={"resolutions": []}) in written for new in ledger.facts())
    say(f"{kept} of {len(written)} facts read as before.")


def _show_attempts(model: "Scripted", action: str) -> None:
    """A request that is sent again ends with the reply that failed, and what the model is told of it."""
    requests = [request for request in model.requests if request.role == "reviewer"]
    for number, request in enumerate(requests[1:], 1):
        reply, error = request.messages[-2:]
        say(f"Attempt {number}: {reply.text}")
        say(f"It fails its type. {error.text.splitlines()[0]}")
    say(f"Attempt {len(requests)}: {action}")
