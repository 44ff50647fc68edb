"""The prover alone: what it shows is true, rests on itself nowhere, and is bounded."""

import pytest

from omnia import World
from omnia.author.query import datalog
from omnia.datalog.program import own
from omnia.datalog.proof import Prover, spelt
from omnia.datalog.proof_search import Search, atom_of, pattern_of
from omnia.datalog.syntax import Atom
from tests.datalog.test_against_clingo import RandomProgram
from tests.support.contract import ENGINES

PATHS = """
edge(1, 2). edge(2, 1). edge(2, 3). edge(3, 4). edge(4, 5). shut(4).
path(X, Z) :- path(X, Y), path(Y, Z), not shut(Y).
path(X, Y) :- edge(X, Y).
"""


@pytest.fixture(params=ENGINES)
def searching(request, tmp_path):
    """From the text of some rules to a search over them."""
    with World.create(tmp_path / "empty.omnia", engine=request.param) as world, world._session.reading():
        session = world._session
        yield lambda rules: Search(
            datalog.goal_program(session, "now(_)", rules)[1],
            session.terms,
            lambda program, wanted, given: session.solve_in(program, 0, wanted, given),
        )


def proved(search, relation, *args, **bounds):
    return Prover(search, **bounds).prove(atom_of(own(relation), args), bool(search.rows(own(relation), *args)))


def outline(proof, depth=0):
    yield f"{'  ' * depth}{'+' if proof.holds else '-'} {spelt(proof.literal, str, proof.bindings)}"
    for premise in proof.premises:
        yield from outline(premise, depth + 1)


def walk(proof, above=()):
    yield proof, above
    for premise in proof.premises:
        yield from walk(premise, (*above, proof.literal))


def test_a_recursive_proof_goes_round_no_cycle(searching):
    proof = proved(searching(PATHS), "path", 1, 3)
    assert list(outline(proof)) == [
        "+ path(1, 3)",
        "  + path(1, 2)",
        "    + edge(1, 2)",
        "  + path(2, 3)",
        "    + edge(2, 3)",
        "  + not shut(2)",
        "    - shut(2)",
    ]
    assert [proof.rule.where.line, proof.premises[0].rule.where.line] == [3, 4]


def test_each_rule_shows_the_step_at_which_it_fails(searching):
    proof = proved(searching("e(1, 2). e(2, 2). s(2).\np(X) :- e(X, Y), not s(Y).\np(X) :- e(X, Y), X > Y."), "p", 1)
    assert list(outline(proof)) == [
        "- p(1)",
        "  - p(1)",
        "    + e(1, 2)",
        "    - not s(2)",
        "      + s(2)",
        "  - p(1)",
        "    + e(1, 2)",
        "    - 1 > 2",
    ]


def test_an_aggregate_rests_on_its_rows(searching):
    search = searching("v(1, 5). v(2, 7).\ntop(M, N) :- M = max X * 2 : { v(_, X) }, N = count : { v(_, _) }.")
    assert list(outline(proved(search, "top", None, None))) == [
        "+ top(14, 2)",
        "  + 14 = max (X * 2) : { v(_, X) }",
        "    + v(2, 7)",
        "  + 2 = count : { v(_, _) }",
        "    + v(1, 5)",
        "    + v(2, 7)",
    ]


@pytest.mark.parametrize(("bounds", "steps"), [({"depth": 4}, 4), ({"steps": 6}, 6), ({}, 40)])
def test_a_long_proof_is_cut_short(searching, bounds, steps):
    proof = proved(searching("n(0). n(Y) :- n(X), X < 60, Y = X + 1."), "n", 60, **bounds)
    assert [each.literal.args[0].value for each, _ in walk(proof) if each.cut_short] == [60 - steps]


@pytest.mark.parametrize("seed", (0, 4, 5))
def test_proofs_of_random_programs_are_true_and_well_founded(searching, seed):
    program = RandomProgram(seed)
    search = searching("\n".join(program.ours))
    for relation, arity in list(program.arities.items())[3:]:
        for args in [*search.rows(own(relation), *[None] * arity)[-1:], [2] * arity]:
            for step, above in walk(proved(search, relation, *args, steps=12)):
                if isinstance(step.literal, Atom) and None not in pattern_of(step.literal):
                    assert step.holds == bool(search.rows(step.literal.relation, *pattern_of(step.literal)))
                    assert not step.holds or step.literal not in above
