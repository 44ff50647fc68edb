"""python -m tests.benchmarks.author: an author's loop, beside the first release. It needs the git history."""

import compileall
import gc
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from omnia import World
from omnia.cli import COLLECT_AFTER
from omnia.datalog.engine import Limits
from omnia.server.studio.disk import Disk
from omnia.server.studio.preview import Builder
from tests.benchmarks import report, worlds
from tests.support.paths import ROOT

RELEASE = "a04799f"
STEPS, TURNS = 1500, 5
_TWO_ROOMS = 'problem(A, "is in two rooms") :- canon(A, o:located-in, P), canon(A, o:located-in, Q), P != Q.'
_TURN_300 = """
import statistics, sys
from omnia import Game
from tests.benchmarks import play
with Game.start(sys.argv[1], seed=1) as game:
    play.play_until(game, 300, sys.argv[2])
"""
_TURNS = """
import shutil, statistics, sys
from omnia import Game
from tests.benchmarks import play
clock = play.Clock()
with Game.resume(shutil.copy(sys.argv[1], "copy.omnia"), provider=clock.models) as game:
    print(statistics.median([clock.turn(game) for _ in range(play.WINDOW)][play.WINDOW // 2 :]))
"""
_TURNS_IN_SQLITE = """
import shutil, statistics, sys
from omnia import Game
from tests.benchmarks import in_sqlite, play
in_sqlite.watch()
with Game.resume(shutil.copy(sys.argv[1], "copy.omnia"), provider=play.Clock().models) as game:
    print(statistics.median([in_sqlite.seconds_of(play.play_on, game) for _ in range(play.WINDOW)][play.WINDOW // 2 :]))
"""
_BUILD_IN_SQLITE = """
from omnia import World
from tests.benchmarks import in_sqlite
in_sqlite.watch()
print(in_sqlite.seconds_of(World.build, "story.ttl", "timed.omnia", replace=True))
"""
# With no line of Omnia's.
_LIBRARIES = """
import gc, os
gc.disable()
import click, lark, networkx, pydantic.main, rdflib
os._exit(0)
"""
# A child's peak memory is at least its parent's, so a small one stands between.
_MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, file=sys.stderr)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    printed: bytes


def run(folder, code, *args, cache=None):
    """Python, on one release's code, with an empty cache unless one is named."""
    with tempfile.TemporaryDirectory() as empty:
        env = {**os.environ, "PYTHONPATH": str(code), "OMNIA_CACHE": str(cache or empty)}
        done = subprocess.run([sys.executable, "-c", _MEASURE, *args], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return Cost(*map(float, done.stderr.split()[-2:]), done.stdout)


def by_turns(*contestants, turns=TURNS):
    costs = [[each() for each in contestants] for _ in range(turns)]
    return [sorted(each)[turns // 2] for each in zip(*costs, strict=True)]


def faster(name, ours, theirs, target):
    shown = (f"{each:.2f} s" if each >= 0.1 else f"{each * 1000:.0f} ms" for each in (ours, theirs))
    wanted = target and 1 / target
    report.row(name, *shown, f"{theirs / ours:.2f}× faster", target and f"{target}×", ours / theirs, wanted)


def beside(name, ours, theirs, target):
    faster(name, ours.seconds, theirs.seconds, target)
    sizes, more = (f"{each.megabytes:.0f} MB" for each in (ours, theirs)), ours.megabytes / theirs.megabytes
    report.row("its peak memory", *sizes, f"{more:.2f}×", "1.2×", more, 1.2)


def commands(folder, old):
    def omnia(code, *args, cache=None):
        return lambda: run(folder, code, "-m", "omnia", *args, cache=cache and cache())

    def after_an_edit():
        """Its declarations differ, so only the rules' SQL is of any use."""
        with key.open("a", encoding="utf-8") as file:
            file.write(f"\n:thing{key.stat().st_size} a o:Thing .")
        return folder / "edited"

    (folder / "story.ttl").write_text(worlds.story(STEPS), "utf-8")
    build = "build", "story.ttl", "--force", "-o"
    run(folder, ROOT, "-m", "omnia", *build, "story.omnia", cache=folder / "built")
    theirs, cold, warm, libraries, inside = by_turns(
        omnia(old, *build, "old.omnia"),
        omnia(ROOT, *build, "story.omnia"),
        omnia(ROOT, *build, "story.omnia", cache=lambda: folder / "built"),
        lambda: run(folder, ROOT, "-c", _LIBRARIES),
        lambda: float(run(folder, ROOT, "-c", _BUILD_IN_SQLITE).printed),
    )
    beside(f"a first build of {STEPS:,} steps, with an empty cache", cold, theirs, 3)
    faster("the same with its compiled rules kept", warm.seconds, theirs.seconds, 3)
    faster("only its time inside SQLite, and importing its libraries", inside + libraries.seconds, theirs.seconds, None)

    key = shutil.copy(old / "scenarios/glass-key.ttl", folder / "key.ttl")
    validate = "validate", key
    omnia(ROOT, *validate, cache=after_an_edit)()
    theirs, cold, warm = by_turns(
        omnia(old, *validate), omnia(ROOT, *validate), omnia(ROOT, *validate, cache=after_an_edit)
    )
    beside("a first `validate` of glass-key, with an empty cache", cold, theirs, 3)
    faster("the same after an edit, with its compiled rules kept", warm.seconds, theirs.seconds, 3)
    run(folder, ROOT, "-m", "omnia", "query", key, "canon(S, P, O)", cache=folder / "asked")
    question = "query", key, "may_know(A, R)", "--json"
    theirs, ours = by_turns(omnia(old, *question), omnia(ROOT, *question, cache=lambda: folder / "asked"))
    beside("a second question to it", ours, theirs, 3)


def timed(function, *args):
    started = time.process_time()
    function(*args)
    return time.process_time() - started


def studio(folder):
    path, text = folder / "story.ttl", worlds.story(STEPS)
    disk = Disk(path)

    def findings(builder, edit, cache):
        os.environ["OMNIA_CACHE"] = cache
        with builder.built({path.name: text.removesuffix('." .') + f' {edit}." .'}) as build:
            assert not build.validation.errors

    open_, cache = Builder(disk, Limits()), str(folder / "studio")
    findings(open_, "first", cache)
    times = [
        (timed(findings, open_, f"edit{n}", cache), timed(findings, Builder(disk, Limits()), "whole", "off"))
        for n in range(TURNS)
    ]
    medians = map(statistics.median, zip(*times, strict=True))
    faster("the studio's findings after an edit to the last step, against a full build", *medians, 10)


def problem_rule(folder):
    os.environ["OMNIA_CACHE"] = "off"
    paths = [folder / f"problem{steps}.ttl" for steps in (STEPS, STEPS // 10)]
    for path, steps in zip(paths, (STEPS, STEPS // 10), strict=True):
        path.write_text(worlds.story(steps, _TWO_ROOMS), "utf-8")
    times = report.medians(*((World.validate, [path] * 4) for path in paths), warm_up=1)
    report.ratio(f"`validate` with a `problem` rule: {STEPS:,} steps against {STEPS // 10}", *times, 10)


def turn(folder, old):
    source = shutil.copy(old / "scenarios/harrow-house.ttl", folder / "harrow.ttl")
    sides = {ROOT: "ours.omnia", old: "theirs.omnia"}
    for code, save in sides.items():
        run(folder, code, "-c", _TURN_300, source, save)

    def turns(code, script):
        cost = run(folder, code, "-c", script, sides[code])
        return cost._replace(seconds=float(cost.printed))

    ours, theirs, inside = by_turns(
        lambda: turns(ROOT, _TURNS), lambda: turns(old, _TURNS), lambda: turns(ROOT, _TURNS_IN_SQLITE)
    )
    beside("a turn of harrow-house at turn 300", ours, theirs, 2)
    faster("only its time inside SQLite", inside.seconds, theirs.seconds, None)


def crowds(folder):
    for people in (100, 200, 400):
        (folder / "crowd.ttl").write_text(worlds.crowd(people), "utf-8")
        cost = run(folder, ROOT, "-m", "omnia", "build", "crowd.ttl", "-o", "crowd.omnia", "--force")
        size = (folder / "crowd.omnia").stat().st_size / 1e6
        shown = f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB, a file of {size:.0f} MB"
        report.row(f"build {people} people in one room", shown, "", "", "", 0, None)


def main():
    # As the command line has it.
    gc.set_threshold(COLLECT_AFTER)
    with tempfile.TemporaryDirectory() as name:
        folder, old = Path(name), Path(name, RELEASE)
        subprocess.run(["git", "archive", RELEASE, "-o", f"{old}.tar"], cwd=ROOT, check=True)
        shutil.unpack_archive(f"{old}.tar", old)
        for code in (ROOT, old):
            compileall.compile_dir(code / "omnia", quiet=1)
        report.heading()
        commands(folder, old)
        turn(folder, old)
        crowds(folder)
        studio(folder)
        problem_rule(folder)


if __name__ == "__main__":
    main()
