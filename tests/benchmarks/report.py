"""Timing, and the table of ratios."""

import json
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

from omnia.cli import call, output


def over_the_wire(world):
    """A whole request, from a line of JSON to a line of JSON."""

    def answer(line):
        reply = call.reply_to(world, line)
        assert reply["ok"], reply
        return output.json_text(reply)

    return answer


_FORGETFUL = """
from omnia.cli import main
from omnia.knowledge.core import records
records.MOST_REMEMBERED = 0
main()
"""


@contextmanager
def omnia_call(path, *, remembering=True):
    """The same through the command and its pipes."""
    command = [sys.executable, *(("-m", "omnia") if remembering else ("-c", _FORGETFUL)), "call", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:

        def answer(line):
            child.stdin.write(line + b"\n")
            child.stdin.flush()
            return child.stdout.readline()

        yield answer


def lines(requests):
    return [json.dumps(request).encode() for request in requests]


def medians(*contestants, warm_up=3):
    """The median seconds of each (function, inputs). They take turns, so that they share the machine's moods."""
    times = [[] for _ in contestants]
    for turn in range(len(contestants[0][1])):
        for taken, (function, inputs) in zip(times, contestants, strict=True):
            started = time.perf_counter()
            function(inputs[turn])
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[warm_up:]) for taken in times]


def heading():
    print("| Measure | Omnia | Against | Ratio | Target | |\n|---|---|---|---|---|---|", flush=True)


def ratio(name, seconds, against, target):
    def shown(value):
        return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"

    row(
        name,
        shown(seconds),
        shown(against),
        f"{seconds / against:.2f}×",
        target and f"{target}×",
        seconds / against,
        target,
    )


def row(name, ours, theirs, ratio_, target_text, value, target):
    verdict = "" if target is None else "met" if value <= target else "missed"
    print(f"| {name} | {ours} | {theirs} | {ratio_} | {target_text or ''} | {verdict} |", flush=True)
