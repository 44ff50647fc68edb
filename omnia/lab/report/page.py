"""The report: one page with no script, which loads nothing."""

import json
from collections.abc import Iterable

import jinja2

from omnia.lab.folder import RESULTS, Described
from omnia.lab.report import intervals, plots
from omnia.lab.report.summary import MOCK_NOTICE, Summary


def page_of(summary: Summary) -> str:
    loader = jinja2.PackageLoader(__package__, "")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    pages.filters["grouped"] = "{:,}".format
    pages.globals.update(plots=plots, intervals=intervals, models_of=_models, settings_of=_settings, RESULTS=RESULTS)
    pages.tests["leaked"] = lambda result: any(not each.was_cut for each in result.leaks)
    pages.globals["anchor"] = lambda result: f"run-{list(summary.done).index(result.condition)}-{result.number}"
    failed = [each for each in summary.results if each.status == "failed"]
    page = pages.get_template("page.html")
    return page.render(summary=summary, manifest=summary.manifest, notices=_notices(summary), failed=failed)


def _notices(summary: Summary) -> Iterable[str]:
    manifest, done = summary.manifest, sum(map(len, summary.done.values()))
    if summary.mocked:
        where = "" if len(summary.mocked) == len(manifest.conditions) else f" in {', '.join(summary.mocked)}"
        yield f"The mock played the characters{where}. {MOCK_NOTICE}"
    if done < (planned := manifest.runs * len(manifest.conditions)):
        yield f"Only {done:,} of {planned:,} runs are finished. The rest are left out of every figure."


def _models(condition: Described) -> list[str]:
    roles: dict[str, list[str]] = {}
    for role, model in condition.models.items():
        roles.setdefault(model, []).append(role)
    return [model if len(roles) == 1 else f"{model} ({', '.join(each)})" for model, each in roles.items()]


def _settings(condition: Described) -> dict[str, str]:
    settings = {"scenario": condition.scenario, **condition.settings}
    return {key: x if isinstance(x, str) else json.dumps(x, ensure_ascii=False) for key, x in settings.items()}
