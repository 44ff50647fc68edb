"""python -m tests.benchmarks.minds: what rules of mind cost a write."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from omnia import OmniaError, World
from tests.benchmarks import report
from tests.benchmarks.report import lines, medians, over_the_wire, ratio
from tests.benchmarks.worlds import fact

TURNS = 63
CLUES = 14
RULES = "\n".join(
    [
        *(
            f"o:concludes(A, ( X :sign{n} )) :- o:holds(A, ( X :clue{n} Y )), not o:holds(A, ( Y :cleared ))."
            for n in range(CLUES)
        ),
        "o:concludes(A, ( X :guilty )) :- o:holds(A, ( X :sign0 )), o:holds(A, ( X :sign1 )).",
        "o:concludes(A, ( X :cleared )) :- o:is_a(X, o:Agent), o:knows(A, ( o:at 1 ( X o:located-in :cell ) )).",
        "o:concludes(A, ( X :sign2 )) :- o:heard(A, X, ( A :guilty )).",
        "o:doubts(A, Who, C) :- o:heard(A, Who, C), o:heard(A, Who, Other), o:refutes(A, Other).",
        "o:doubts(A, Who, C) :- o:lied(A, C), o:heard(A, Who, C).",
        "o:trusts(A, Who) :- o:holds(A, ( Who :cleared )).",
    ]
)


def holding(*claim):
    return {"kind": "holding", "holder": "a0", "claim": list(claim)}


def made(path, agents, claims, rules):
    """Her few matching claims give her three conclusions, a doubt and a trust."""
    world = World.create(path)
    world.declare(
        entities=[
            *({"id": f"a{n}", "kind": "agent"} for n in range(agents)),
            *({"id": f"t{n}", "kind": "thing"} for n in range(100)),
            *({"id": id_, "kind": "place"} for id_ in ("hall", "cell")),
        ],
        predicates=[
            *({"id": f"clue{n}", "takes": "entity"} for n in range(CLUES)),
            *({"id": id_, "takes": "nothing"} for id_ in ("guilty", "cleared", *(f"sign{n}" for n in range(CLUES)))),
            {"id": "worth", "takes": "value"},
        ],
        rules=rules,
    )
    matching = [holding("a1", "clue0", "t0"), holding("a1", "clue1", "t1"), holding("a3", "cleared")]
    filler = [holding(f"t{n % 100}", "worth", n) for n in range(claims - len(matching))]
    world.commit(tick=1, records=[fact("a0", "located-in", "hall"), *matching, *filler])
    world.transmit(tick=1, from_="a2", to="a0", intent="deceptive", claim=["not", ["a3", "cleared"]])
    if rules:
        heads = "o:concludes(:a0, _C), o:doubts(:a0, _, _), o:trusts(:a0, _)"
        assert world.query(goal=f"N = count : {{ {heads} }}").rows == [{"N": 3}]
    return world


def writes(claim):
    """A holding of hers, each a tick after the last."""
    return lines({"op": "commit", "tick": 2 + n, "records": [holding(*claim(n))]} for n in range(TURNS))


KINDS = {
    "a claim that no rule reads": lambda n: ("t0", "worth", -1 - n),
    "a claim that a rule reads": lambda n: ("not", [f"t{n}", "clue5", "t0"]),
}


def runaway(path):
    with World.create(path) as world:
        world.declare(
            entities=[{"id": "a0", "kind": "agent"}],
            predicates=[{"id": "counts", "takes": "value"}],
            rules="o:concludes(A, ( A :counts M )) :- o:holds(A, ( A :counts N )), M = N + 1.",
        )
        version, started = world.version, time.perf_counter()
        try:
            world.commit(tick=1, records=[holding("a0", "counts", 0)])
        except OmniaError as error:
            seconds = time.perf_counter() - started
            assert (error.code, world.version) == ("too-large", version)
            report.row("a runaway rule is refused", f"{seconds:.1f} s", "", "", "5 s", seconds, 5)


def main():
    report.heading()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        shapes = (20, 100, RULES), (1000, 100, RULES), (20, 10_000, RULES), (20, 10_000, None)
        worlds = [stack.enter_context(made(Path(name, f"{n}.omnia"), *shape)) for n, shape in enumerate(shapes)]
        starts = [world.version for world in worlds]
        for kind, claim in KINDS.items():
            small, crowded, large, unruled = medians(*((over_the_wire(world), writes(claim)) for world in worlds))
            ratio(f"{kind}: among 1,000 agents against 20", crowded, small, 2)
            ratio(f"{kind}: to a mind of 10,000 claims against 100", large, small, 3)
            ratio(f"{kind}: with 20 rules of mind against none", large, unruled, 3)
            for world, start in zip(worlds, starts, strict=True):
                world.undo(version=start)
        runaway(Path(name, "runaway.omnia"))


if __name__ == "__main__":
    main()
