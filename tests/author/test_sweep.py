import pytest

from omnia import World
from omnia.author.validation import inspection, sweep
from omnia.datalog.program import own
from omnia.errors import Location
from omnia.knowledge.core import own_rules
from omnia.world import session_of
from tests.benchmarks import worlds
from tests.conftest import seeds
from tests.support import stories


@pytest.mark.parametrize("seed", seeds(range(12), 2))
def test_canon_that_is_carried_forward_is_that_of_history_at_every_tick(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sweep, "FEWEST_TICKS", 0)
    with World.create(tmp_path / "w.omnia") as world:
        for request in stories.Teller(seed).story(60):
            world.call(request)
        world.declare(rules="stood(F, S, P, O) :- fact(F, S, P, O).")
        session, touched, sizes = session_of(world), {}, set()
        with session.reading() as version:
            for tick, fact in inspection.Inspection(session, {}, Location("", 0)).rows("canon_tick"):
                touched.setdefault(tick, []).append((session.terms.code(fact),))
            program = own_rules.world_program(session)
            solve = sweep.solver(session, program, own("stood"), touched)
            for tick in range(version.last_tick + 1):
                rows = solve(tick)
                assert set(rows) == set(session.solve_own(program, tick, own("stood")))
                sizes.add(len(rows))
        assert len(sizes) > 1


@pytest.mark.parametrize("engine", ["sql", pytest.param("pydatalog", marks=pytest.mark.thorough)])
def test_a_problem_is_found_at_the_same_tick_either_way(tmp_path, monkeypatch, engine):
    rule = "problem(A, P) :- canon(A, o:located-in, P), not believes(:a3, A, :owes, 1)."
    (path := tmp_path / "w.ttl").write_text(worlds.story(45, rule))
    by_history = World.validate(path)
    monkeypatch.setattr(sweep, "FEWEST_TICKS", 0)
    assert World.validate(path, engine=engine) == by_history
    assert any(each.message.startswith("at tick 15,") for each in by_history.findings)
