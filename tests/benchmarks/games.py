"""python -m tests.benchmarks.games: what waiting scenes cost a write, and how long `solve` takes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from omnia import World
from tests.benchmarks import report
from tests.benchmarks.report import lines, medians, over_the_wire, ratio
from tests.benchmarks.worlds import fact
from tests.solve.test_solve import GAMES

SCENES, TURNS = 200, 103
WHENS = (
    "o:holds(:ann, ( :t{n} :is-stolen ))",
    "o:heard(:ann, :bo, ( :t{n} :worth 0 )), not o:happened(:e{n})",
    "canon(:t{n}, o:located-in, :ann)",
    "now(T), T > 1000{n}",
)
WRITES = {
    "a holding": lambda n: {"kind": "holding", "holder": "ann", "claim": [f"t{n}", "worth", n + 1]},
    "a move": lambda n: fact("ann", "located-in", ("hall", "yard")[n % 2]),
}


def made(path, scenes):
    world = World.create(path)
    sorts = {"agent": ("ann", "bo"), "place": ("hall", "yard"), "thing": [f"t{n}" for n in range(SCENES)]}
    world.declare(
        entities=[{"id": id_, "kind": kind} for kind, ids in sorts.items() for id_ in ids],
        predicates=[{"id": "is-stolen", "takes": "nothing"}, {"id": "worth", "takes": "value"}],
        scenes=[{"id": f"s{n}", "when": WHENS[n % 4].format(n=n), "requests": []} for n in range(scenes)],
    )
    return world


def five_rooms(folder):
    """A ring with a thing in each room. The ending wants all five, and a sixth room that no portal reaches."""
    text = "@prefix : <https://example.org/five#> . @prefix o: <urn:omnia:> . : a o:World .\n"
    text += ":ann a o:Agent ; o:located-in :r0 . :vault a o:Place .\n"
    for n in range(5):
        text += f":r{n} a o:Place . :t{n} a o:Thing ; o:located-in :r{n} .\n"
        text += f":d{n} a o:Portal ; o:from :r{n} ; o:to :r{(n + 1) % 5} ; o:sound 5 ; o:sight 5 .\n"
    when = ", ".join([*(f"canon(:t{n}, o:located-in, :ann)" for n in range(5)), "canon(:ann, o:located-in, :vault)"])
    text += f':won a o:Ending ; <http://www.w3.org/2000/01/rdf-schema#label> "Won" ; o:when "{when}" .'
    (path := folder / "five.ttl").write_text(text)
    return path


def solving(name, world, player, wanted):
    """The whole command, in a process of its own."""
    command = [sys.executable, "-m", "omnia", "solve", world, "--play", player, "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        reply = json.loads(process.stdout.read())
        megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1000
    seconds = time.perf_counter() - started
    assert reply[wanted], reply
    measure = f"{name}: {reply['states']} states" + f", {len(reply['moves'])} moves" * reply["found"]
    report.row(
        measure, f"{seconds:.0f} s, {megabytes:.0f} MB", "", "", "60 s, 1 GB", max(seconds / 60, megabytes / 1000), 1
    )


def main():
    report.heading()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        worlds = [stack.enter_context(made(Path(name, f"{count}.omnia"), count)) for count in (SCENES, 0)]
        for start, (kind, record) in enumerate(WRITES.items()):
            requests = lines({"op": "commit", "tick": start * TURNS + n, "records": [record(n)]} for n in range(TURNS))
            times = medians(*((over_the_wire(world), requests) for world in worlds))
            ratio(f"{kind}: with {SCENES} scenes waiting against none", *times, 2)
        for scenario, player in GAMES.items():
            solving(f"win {scenario}", scenario, player, "found")
        solving("exhaust five rooms and five things", five_rooms(Path(name)), "ann", "exhaustive")


if __name__ == "__main__":
    main()
