"""Run the case files: one request a line, with the reply that it expects."""

import json

from omnia import World
from tests.support.paths import ROOT

CASES = sorted((ROOT / "tests" / "cases").glob("*.jsonl"))
ENGINES = ("sql", "pydatalog")


def matches(want, got):
    """A dict is matched as a subset, {"$ids": ...} by its items' ids and {"$set": ...} by its items, in any order.

    {"$has": ..., "$lacks": ...} matches a text by the pieces that are in it, and those that are not.
    """
    if isinstance(want, dict) and "$has" in want:
        return all(each in got for each in want["$has"]) and not any(each in got for each in want.get("$lacks", ()))
    if isinstance(want, dict) and "$ids" in want:
        return isinstance(got, list) and sorted(item["id"] for item in got) == sorted(want["$ids"])
    if isinstance(want, dict) and "$set" in want:
        return isinstance(got, list) and _unordered(got) == _unordered(want["$set"])
    if isinstance(want, dict):
        return isinstance(got, dict) and all(key in got and matches(want[key], got[key]) for key in want)
    if isinstance(want, list):
        return isinstance(got, list) and len(want) == len(got) and all(map(matches, want, got))
    return want == got and isinstance(want, bool) == isinstance(got, bool)


def _unordered(items):
    return sorted(json.dumps(item, sort_keys=True) for item in items)


def steps_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def request_of(step):
    return {key: value for key, value in step.items() if key not in ("expect", "note")}


def failures(world, steps):
    for step in steps:
        want, got = {"ok": True, **step.get("expect", {})}, world.call(request_of(step))
        if not matches(want, got):
            yield f"{step.get('note', step['op'])}\n  sent {request_of(step)}\n  want {want}\n  got  {got}"


def run_case(path, folder, engine="sql"):
    """The failures of a case file, as they come."""
    steps = steps_of(path)
    if "op" in steps[0]:
        world = World.create(folder / f"{path.stem}.omnia", engine=engine)
    else:
        world = World.open(path.parent / steps.pop(0)["world"], engine=engine)
    with world:
        yield from failures(world, steps)
