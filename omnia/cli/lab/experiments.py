"""`omnia lab run`, `report`, `score` and `diff`."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import mock_notice, options, output

if TYPE_CHECKING:
    from omnia.lab.all_runs import Lab, Standing

_PATH = click.Path(path_type=Path)
_POSITIVE = click.IntRange(min=1, max=100_000)
_SECONDS_A_LINE = 5
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@click.argument("name", metavar="EXPERIMENT")
@click.option("-o", "--output", "folder", type=_PATH, metavar="DIR", help="Where the runs go, or are gone on with.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Runs at once. Past 1, it needs Dask.")
@click.option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
@click.option("--dry-run", is_flag=True, help="Estimate calls and tokens, with no model, and write nothing.")
@click.option("--replay", type=_PATH, metavar="DIR", help="Take every reply from these runs, and call no model.")
@click.option("--runs", type=_POSITIVE, metavar="N", help="Runs of each condition.")
@click.option("--turns", type=_POSITIVE, metavar="N", help="Turns in a run.")
@click.option("--call-budget", "calls", type=options.NATURAL, metavar="N", help="Stop at so many calls in all.")
@click.option("--token-budget", "tokens", type=options.NATURAL, metavar="N", help="Stop at so many tokens in all.")
@options.models
@_as_json
def run(
    name: str,
    folder: Path | None,
    workers: int | None,
    scheduler: str | None,
    dry_run: bool,
    replay: Path | None,
    as_json: bool,
    **overrides: Any,
) -> None:
    """Play every run of an experiment, or go on with one that was stopped.

    EXPERIMENT is a YAML file, white-room or secret-keeping. Options stand in for the fields at the top of the file.
    It exits with 1 if a run or a measure failed.

    \b
    omnia lab run white-room -o white --runs 2 --turns 4
    """
    if folder is None and not dry_run:
        raise click.UsageError("Give a folder for the runs: -o DIR.")
    from omnia.lab.all_runs import Lab
    from omnia.lab.experiment import Experiment
    from omnia.lab.report.summary import MOCK_NOTICE

    experiment = Experiment(name, overrides)
    lab = Lab(experiment, folder, replay)
    if dry_run:
        _estimate(lab, experiment.budget.model_dump(), as_json)
        return
    if any(each.models["actor"] == "mock" for each in lab.manifest.conditions):
        click.echo(MOCK_NOTICE, err=True)
    for each in lab.manifest.conditions:
        if set(each.models.values()) != {"mock"}:
            mock_notice.of_roles(each.models.__getitem__, list(each.models), f"{each.name}: ")
    with _progress(lab) as tell:
        is_sound = lab.run(workers, scheduler, tell)
    standing = lab.standing
    is_stopped = standing.done + standing.failed < standing.runs
    if as_json:
        output.json_line({"ok": True, **standing._asdict(), "stopped": is_stopped})
    else:
        output.say(f"{_in_words(standing)}.")
        if is_stopped:
            output.say("Stopped at the budget. To go on, raise it and run the same again.")
        elif standing.failed:
            output.say("Run the same again to retry the runs that failed.")
        output.say(f"For the scores: omnia lab report {shlex.quote(str(folder))}")
    if not is_sound:
        click.get_current_context().exit(1)


def _in_words(standing: "Standing") -> str:
    failed = f" and {standing.failed:,} failed" if standing.failed else ""
    spent = f"{standing.calls:,} calls and {standing.tokens:,} tokens"
    return f"{standing.done:,} of {standing.runs:,} runs done{failed}, with {spent}"


@contextmanager
def _progress(lab: "Lab") -> Iterator[Callable[[str | None], None]]:
    """A bar on a terminal, and elsewhere a line every few seconds."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    columns = BarColumn(20), "{task.description}", TimeRemainingColumn()
    last = -float("inf")
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Starting")

        def tell(problem: str | None) -> None:
            nonlocal last
            standing = lab.standing
            if problem is not None:
                print(output.printable(problem), file=sys.stderr, flush=True)
            ended = standing.done + standing.failed
            bar.update(task, total=standing.runs, completed=ended, description=_in_words(standing))
            if bar.disable and time.monotonic() - last > _SECONDS_A_LINE:
                last = time.monotonic()
                click.echo(f"{_in_words(standing)}…", err=True)

        yield tell


def _estimate(lab: "Lab", budget: dict[str, int | None], as_json: bool) -> None:
    estimates, spent = lab.estimate(), lab.standing._asdict()
    totals = {key: sum(getattr(each, key) for each in estimates) for key in ("runs", "calls", "tokens")}
    over = [f"{most:,} {key}" for key, most in budget.items() if most is not None and spent[key] + totals[key] > most]
    if as_json:
        conditions = [each._asdict() for each in estimates]
        output.json_line({"ok": True, **totals, "over_budget": bool(over), "conditions": conditions})
        return
    rows = [*estimates, *([("all", *totals.values())] if len(estimates) > 1 else [])]
    output.table(("condition", "runs", "calls", "tokens"), [(name, *(f"{n:,}" for n in rest)) for name, *rest in rows])
    output.say("\nEstimated on the mock, at four characters to a token. A model that writes more will take more.")
    if over:
        output.say(f"That is over the budget of {' and '.join(over)}, so it would stop early.")


@click.command()
@click.argument("path", metavar="DIR", type=_PATH)
@_as_json
def report(path: Path, as_json: bool) -> None:
    """Write report.html and results.csv into an experiment's folder.

    It calls no model, and works on an experiment that is still running.

    \b
    omnia lab report white
    """
    from omnia.formats.text_files import save_text
    from omnia.lab import folder
    from omnia.lab.report import intervals, page
    from omnia.lab.report.summary import MOCK_NOTICE, Summary

    summary = Summary(folder.Folder(path))
    save_text(path / folder.RESULTS, summary.as_csv(), replace=True)
    save_text(path / folder.REPORT, page.page_of(summary), replace=True)
    rows = [row for section in summary.sections for row in section.rows]
    if as_json:
        scores = {row.name: {name: x and x._asdict() for name, x in row.by_condition.items()} for row in rows}
        files = {"report": str(path / folder.REPORT), "results": str(path / folder.RESULTS)}
        output.json_line({"ok": True, **files, "mock": summary.mocked, "scores": scores})
        return

    def cell(found: intervals.Interval | None, kind: str) -> str:
        reach = found and intervals.spelt_range(found, kind)
        return "" if found is None else intervals.spelt(found.mean, kind) + (f" ({reach})" if reach else "")

    cells = [(row.name, *(cell(each, row.scale.kind) for each in row.by_condition.values())) for row in rows]
    counts = ("runs", *map(len, summary.done.values()))
    output.table(("mean (95% interval)", *summary.done), [counts, *cells])
    output.say(f"\n{MOCK_NOTICE}" if summary.mocked else "")
    output.say(f"Wrote {path / folder.REPORT} and {path / folder.RESULTS}.")


@click.command()
@options.world
@click.argument("transcript", type=_PATH)
@options.tick
@options.models
@_as_json
def score(path: str, transcript: Path, tick: int | None, as_json: bool, **settings: Any) -> None:
    """Score lines that were produced elsewhere, against a world. The world is not changed.

    TRANSCRIPT has a line of JSON for each speech, such as {"speaker": "marta", "text": "Silas lit a false light."}.
    The model is the extractor.

    \b
    omnia lab score drowned-lantern lines.jsonl
    """
    from omnia.lab import scores, spread, transcripts
    from omnia.lab.report import intervals
    from omnia.llm import Models

    models = Models(**settings)
    speeches, ignored = transcripts.read(transcript)
    if ignored:
        click.echo(output.printable(f"These fields are not read: {', '.join(ignored)}."), err=True)
    if any(each.claims is None for each in speeches.values()):
        mock_notice.of_roles(models.describe, ["extractor"])
    with click.progressbar(speeches.items(), label="Scoring", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        scored = transcripts.score(options.opened(path), str(transcript), speeches, bar, models, tick)
    if as_json:
        output.json_reply(scored)
        return
    words = {"leaked": "leak", "invented": "invention", "lies": "lie"}
    if faulty := [
        (each.line, each.speaker, words[fault], spread.in_words(claimed.claim), each.text)
        for each in scored.lines
        for claimed in each.claims
        for fault in scores.faults([claimed])
        if each.kind == "dialogue"
    ]:
        output.table(("line", "speaker", "finding", "claim", "sentence"), faulty)
        output.say()
    scales = scores.OF_LINES | scores.OF_MINDS
    shown = [(key, "" if n is None else intervals.spelt(n, scales[key].kind)) for key, n in scored.scores.items()]
    output.table(("score", "value"), shown)


@click.command()
@click.argument("runs", metavar="RUN RUN", nargs=2, type=_PATH)
@_as_json
def diff(runs: tuple[Path, Path], as_json: bool) -> None:
    """Set two transcripts side by side, from where they part.

    RUN is a run's world file, or any saved game.

    \b
    omnia lab diff white/runs/lev-knows-001.omnia white/runs/ada-knows-001.omnia
    """
    from omnia.lab.diff import between

    found = between(*runs)
    if as_json:
        output.json_reply(found)
        return
    if found.prompts is not None:
        output.say(f"The actors' prompts first differ in turn {found.prompts.turn}:")
        for sign, lines in (("<", found.prompts.left), (">", found.prompts.right)):
            for line in lines:
                output.say(f"  {sign} {line}")
    if found.turn is None:
        output.say(f"The transcripts are the same, over {found.shared} turns.")
        return
    output.say(f"The transcripts part at turn {found.turn}.\n")
    turns = enumerate(zip_longest(found.left, found.right, fillvalue=list[str]()), found.turn)
    output.table(("turn", *map(str, runs)), [(n, "\n".join(left), "\n".join(right)) for n, (left, right) in turns])


COMMANDS = (run, report, score, diff)
