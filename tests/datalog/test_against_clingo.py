"""Both engines agree with clingo on random stratified programs."""

import random

import clingo
import pytest

from omnia import World
from tests.support.contract import ENGINES

VARIABLES = "XYZW"


class RandomProgram:
    """One program in both spellings. Relations of a stratum may recurse; `not` and aggregates reach only below it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.ours, self.theirs, self.arities = [], [], {}
        for name in ("e", "f", "g"):
            self.arities[name] = self.random.randint(1, 2)
            for _ in range(self.random.randint(2, 7)):
                self.add(f"{name}({', '.join(self.constant() for _ in range(self.arities[name]))})", [])
        for stratum in range(self.random.randint(1, 3)):
            lower, names = list(self.arities), [f"p{stratum}{n}" for n in range(self.random.randint(1, 3))]
            self.arities |= {name: self.random.randint(0, 3) for name in names}
            for name in names:
                self.rule(name, lower, lower)
                for _ in range(self.random.randint(0, 2)):
                    self.rule(name, lower + names * 2, lower)

    def add(self, head, body):
        self.random.shuffle(body)
        for lines, side in ((self.ours, 0), (self.theirs, 1)):
            lines.append(f"{head} :- {', '.join(pair[side] for pair in body)}." if body else f"{head}.")

    def constant(self):
        return str(self.random.randint(-1, 3))

    def atom(self, name, terms):
        args = [
            self.pick(terms) if terms and self.random.random() < 0.88 else self.constant()
            for _ in range(self.arities[name])
        ]
        return f"{name}({', '.join(args)})" if args else name, [arg for arg in args if arg[0].isupper()]

    def rule(self, name, usable, lower):
        atoms = [self.atom(self.pick(usable), [*VARIABLES[:3], "_"]) for _ in range(self.random.randint(1, 3))]
        body, bound = [(text, text) for text, _ in atoms], sorted({v for _, variables in atoms for v in variables})
        if bound and self.random.random() < 0.3:
            step = f"W = {self.pick(bound)} {self.pick('+-*')} {self.pick([*bound, '1', '2'])}"
            body += [(text, text) for text in (step, "W < 6", "W > -4")]
            bound.append("W")
        if self.random.random() < 0.35:
            body += self.aggregate(lower, bound)
            bound.append("N")
        if self.random.random() < 0.4:
            text = f"not {self.atom(self.pick(lower), [*bound, '_'])[0]}"
            body.append((text, text))
        if bound and self.random.random() < 0.4:
            sign = self.pick(["<", "<=", ">", ">=", "!=", "="])
            text = f"{self.pick(bound)} {sign} {self.pick([*bound, self.constant()])}"
            body.append((text, text))
        self.add(self.atom(name, bound)[0], body)

    def aggregate(self, lower, bound):
        atoms = [self.atom(self.pick(lower), ["A", "B", "A", *bound[:2]]) for _ in range(self.random.randint(1, 2))]
        local = sorted({v for _, variables in atoms for v in variables} - set(bound))
        inner = [text for text, _ in atoms]
        if self.random.random() < 0.3:
            inner.append(f"not {self.atom(self.pick(lower), [*local, *bound])[0]}")
        function, inside = self.pick(["count", "sum", "min", "max"]) if local else "count", ", ".join(inner)
        target = "" if function == "count" else self.pick(local)
        ours = f"N = {function} {target} : {{ {inside} }}"
        theirs = f"N = #{function} {{ {', '.join([target or '0', *local])} : {inside} }}"
        # The bounds keep recursion finite, and drop clingo's #inf and #sup for the extremes of nothing.
        return [(ours, theirs), ("N < 9", "N < 9"), ("N > -9", "N > -9")]

    def answer(self):
        control = clingo.Control(["--warn=none"])
        control.add("base", [], "\n".join(self.theirs))
        control.ground([("base", [])])
        with control.solve(yield_=True) as models:
            (symbols,) = (model.symbols(atoms=True) for model in models)
        return {
            name: {tuple(a.number for a in s.arguments) for s in symbols if s.name == name} for name in self.arities
        }


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("first", range(0, 160, 40))
@pytest.mark.sampled
def test_random_programs(engine, first, tmp_path):
    derived = 0
    with World.create(tmp_path / "w.omnia", engine=engine) as world:
        for seed in range(first, first + 40):
            program = RandomProgram(seed)
            rules = "\n".join(program.ours)
            for name, expected in program.answer().items():
                if name.startswith("p"):
                    goal = f"{name}({', '.join(VARIABLES[: program.arities[name]])})"
                    rows = world.query(goal=goal, rules=rules).rows
                    assert sorted(tuple(row.values()) for row in rows) == sorted(expected), (
                        f"seed {seed}, {goal}\n{rules}"
                    )
                    derived += len(rows)
    assert derived > 100
