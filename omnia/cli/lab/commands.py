"""`omnia lab`: experiments, scores and benchmarks."""

import sys
from pathlib import Path

import click

from omnia.cli import output
from omnia.cli.lab import experiments, extractor


@click.group()
def lab() -> None:
    """Measure who comes to know what.

    \b
    omnia lab run white-room --dry-run --runs 1 --turns 2
    """


@lab.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def tom(file: Path, as_json: bool) -> None:
    """Score the engine on theory-of-mind stories.

    FILE has one story a line, as JSON: its events, and its questions with their answers. The score measures the logic
    of nested belief, not the reading of English, and no model is called.

    \b
    omnia lab tom stories.jsonl
    """
    from omnia.lab.tom import read_stories, score

    stories = read_stories(file).items()
    with click.progressbar(
        stories, label="Playing", show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        result = score(bar)
    if as_json:
        output.json_reply(result)
        return
    tallies = {**result.by_order, "all": result}
    output.table(("order", "correct", "total"), [(order, each.correct, each.total) for order, each in tallies.items()])
    if result.missed:
        output.say("\nMissed:")
        output.table(
            ("line", "story", "question", "object", "expected", "answered"),
            [
                (
                    miss.line,
                    miss.story,
                    " ".join(f"{name} thinks" for name in miss.chain) or miss.kind,
                    miss.object,
                    miss.expected,
                    miss.answered or "(nothing)",
                )
                for miss in result.missed
            ],
        )


for command in (*experiments.COMMANDS, extractor.reader):
    lab.add_command(command)
lab.add_command(extractor.reader, "extractor")

COMMANDS = (lab,)
