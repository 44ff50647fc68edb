"""`omnia lab reader`, which is also `omnia lab extractor`."""

import sys
from pathlib import Path
from typing import Any

import click

from omnia.cli import mock_notice, options, output


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--at-once", type=click.IntRange(1, 64), default=1, metavar="N", help="Calls at a time.  [default: 1]")
@options.models
@options.extractor
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def reader(file: Path | None, at_once: int, as_json: bool, **settings: Any) -> None:
    """Measure how well a reader finds the claims in what is said.

    FILE has a line of JSON for each speech: its world, speaker, to and sentences, each with its text and claims.
    Without it, the bundled sentences are used, which are model-labelled.

    \b
    omnia lab reader --provider mock
    """
    from omnia.lab import spread
    from omnia.lab.extractor import BUNDLED, measure, read
    from omnia.lab.report import intervals
    from omnia.llm import Models

    models = Models(**settings)
    with read(file or BUNDLED) as cases:
        mock_notice.of_roles(models.describe, ["extractor"])
        with click.progressbar(cases, label="Extracting", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            result = measure(cases, models, at_once, lambda: bar.update(1))
    if as_json:
        output.json_reply(result)
        return

    def in_words(claims: list[Any]) -> str:
        return "; ".join(map(spread.in_words, claims)) or "nothing"

    def share(part: int, whole: int) -> str:
        if not whole:
            return ""
        found = intervals.wilson(part / whole, whole)
        return f"{intervals.spelt(found.mean, 'share')} ({intervals.spelt_range(found, 'share')})"

    output.note(*(f"Line {line} failed: {reason}" for line, reason in result.failures.items()))
    if missed := [(each.line, each.text, in_words(each.labelled), in_words(each.found)) for each in result.missed]:
        output.table(("line", "sentence", "labelled", "found"), missed)
        output.say()
    shares = {
        "precision": result.precision,
        "recall": result.recall,
        **{f"recall, {kind}": each for kind, each in result.recall_by_kind.items()},
        "no claim, and none found": result.left_blank,
    }
    rows = [(name, f"{each.part} of {each.whole}", share(each.part, each.whole)) for name, each in shares.items()]
    output.table(("score", "count", "share (95% interval)"), rows)
    output.say(
        f"\nThe extractor was {result.model}, on {result.sentences} sentences. "
        f"It failed on {len(result.failures)} of {result.speeches} speeches."
    )
