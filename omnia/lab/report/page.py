"""The report: one page with no script, which loads nothing."""

import json
from collections import Counter
from collections.abc import Iterable
from html import escape
from pathlib import Path

from omnia.lab.folder import RESULTS, Described
from omnia.lab.report import plots
from omnia.lab.report.intervals import spelt, spelt_range
from omnia.lab.report.summary import MOCK_NOTICE, Row, Section, Summary

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_MOST_FAILURES, _MOST_TURNS = 50, 100
_METHOD = (
    "Each figure is a mean over the finished runs, with its 95% interval: Wilson's for a share, and Student's for a "
    "count, which has no width when all runs agree. A run that gave no occasion for a score is left out of it, so n "
    "varies. The extractor finds the claims in a line, and what it misses is not counted. "
    f"{RESULTS} has a row for each run."
)


def page_of(summary: Summary) -> str:
    manifest = summary.manifest
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    body = [
        f"<h1>{escape(manifest.name)}</h1>",
        f'<p class="lead">{escape(manifest.description)}</p>' * bool(manifest.description),
        *(f'<p class="notice">{escape(each)}</p>' for each in _notices(summary)),
        _conditions(summary),
        *(_section(summary, each) for each in summary.sections if each.rows),
        _failures(summary),
        _samples(summary),
        f"<h2>Method</h2><p>{_METHOD}</p>",
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(manifest.name)}</title><style>\n{style}</style></head>\n<body><main>\n"
        + "\n".join(filter(None, body))
        + "\n</main></body></html>\n"
    )


def _notices(summary: Summary) -> Iterable[str]:
    manifest, done = summary.manifest, sum(map(len, summary.done.values()))
    if summary.mocked:
        where = "" if len(summary.mocked) == len(manifest.conditions) else f" in {', '.join(summary.mocked)}"
        yield f"The mock played the characters{where}. {MOCK_NOTICE}"
    if done < (planned := manifest.runs * len(manifest.conditions)):
        yield f"Only {done:,} of {planned:,} runs are finished. The rest are left out of every figure."


def _named(summary: Summary, condition: str) -> str:
    colour = list(summary.done).index(condition) % plots.COLOURS
    return f'<span class="key c{colour}">{escape(condition)}</span>'


def _conditions(summary: Summary) -> str:
    failed = Counter(each.condition for each in summary.results if each.status == "failed")
    rows = "".join(
        f"<tr><th>{_named(summary, each.name)}</th><td>{len(summary.done[each.name]):,}</td>"
        f"<td>{failed[each.name]:,}</td><td>{_models(each)}</td><td>{_settings(each)}</td></tr>"
        for each in summary.manifest.conditions
    )
    head = "".join(f"<th>{each}</th>" for each in ("Condition", "Runs", "Failed", "Models", "Settings"))
    return f'<div class="scroll"><table class="conditions"><thead><tr>{head}</tr></thead>{rows}</table></div>'


def _models(condition: Described) -> str:
    roles: dict[str, list[str]] = {}
    for role, model in condition.models.items():
        roles.setdefault(model, []).append(role)
    listed = (model if len(roles) == 1 else f"{model} ({', '.join(each)})" for model, each in roles.items())
    return "<br>".join(map(escape, listed))


def _settings(condition: Described) -> str:
    settings = {"scenario": condition.scenario, **condition.settings}
    shown = {key: x if isinstance(x, str) else json.dumps(x, ensure_ascii=False) for key, x in settings.items()}
    return "; ".join(f"{escape(key)} <code>{escape(value)}</code>" for key, value in shown.items())


def _section(summary: Summary, section: Section) -> str:
    parts = [f"<h2>{escape(section.title)}</h2>"]
    if section.tracked is not None:
        claim = summary.manifest.track[section.tracked]
        parts += [f"<p>The claim is <code>{escape(claim)}</code>.</p>"] * (claim != section.tracked)
        by_condition = {name: summary.curve(section.tracked, name) for name in summary.done}
        if any(by_condition.values()):
            caption = "Of those who lacked it at the start, the share who hold it after each turn"
            legend = " ".join(_named(summary, name) for name, curve in by_condition.items() if curve)
            plot = plots.curves(by_condition, caption)
            parts.append(f"<figure><figcaption>{caption}</figcaption>{plot}<p>{legend}</p></figure>")
    cards = "".join(_card(row) for row in section.rows)
    return f'<section>{"".join(parts)}<div class="cards">{cards}</div></section>'


def _card(row: Row) -> str:
    kind = row.scale.kind
    ends = [0, *(x for each in row.by_condition.values() if each for x in each[1:] if x is not None)]
    least, most = (0, 1) if kind == "share" else (min(ends), max(ends))
    lines = []
    for n, (name, found) in enumerate(row.by_condition.items()):
        cells = '<td colspan="4" class="soft">no run gave occasion</td>'
        if found is not None:
            cells = (
                f'<td class="plot c{n % plots.COLOURS}">{plots.whisker(found, least, most)}</td>'
                f'<td class="mean">{spelt(found.mean, kind)}</td><td class="soft">{spelt_range(found, kind)}</td>'
                f'<td class="soft">n {found.runs:,}</td>'
            )
        lines.append(f"<tr><th>{escape(name)}</th>{cells}</tr>")
    heading = f'<h3>{escape(row.name)}</h3><p class="soft">{escape(row.scale.meaning)}</p>'
    return f"<article>{heading}<table>{''.join(lines)}</table></article>"


def _failures(summary: Summary) -> str:
    failed = [each for each in summary.results if each.status == "failed"]
    items = "".join(
        f"<li>Run {each.number} of {escape(each.condition)}: {escape(each.error or '')}</li>"
        for each in failed[:_MOST_FAILURES]
    )
    more = f"<p>The other {len(failed) - _MOST_FAILURES:,} are in {RESULTS}.</p>" * (len(failed) > _MOST_FAILURES)
    return f"<h2>Failed runs</h2><ul>{items}</ul>{more}" if failed else ""


def _samples(summary: Summary) -> str:
    parts = []
    for name, (first, *_) in ((name, done) for name, done in summary.done.items() if done):
        turns = "".join(f"<li>{'<br>'.join(map(escape, turn))}</li>" for turn in first.transcript[:_MOST_TURNS])
        more = f"<p>And {len(first.transcript) - _MOST_TURNS:,} more.</p>" * (len(first.transcript) > _MOST_TURNS)
        title = f"<summary>{_named(summary, name)}, run {first.number}</summary>"
        parts.append(f"<details>{title}<ol>{turns}</ol>{more}</details>")
    return f"<h2>The first run of each</h2>{''.join(parts)}" if parts else ""
