import pytest

from omnia import World
from tests.support.contract import CASES, ENGINES, failures, run_case, steps_of

# The reference engine is slow, so `make test` gives it only these, and the start of the long one.
QUICK = ("access", "beliefs", "datalog", "history", "perception", "scenes-edges")
(LONG,) = (path for path in CASES if path.stem == "thoughts")


def cases():
    for path in CASES:
        for engine in ENGINES:
            marks = [pytest.mark.thorough] * (engine == "pydatalog" and path.stem not in QUICK)
            yield pytest.param(path, engine, id=f"{path.stem}-{engine}", marks=marks)


@pytest.mark.parametrize(("path", "engine"), list(cases()))
def test_every_request_gets_its_reply(path, engine, tmp_path):
    assert list(run_case(path, tmp_path, engine)) == []


def test_the_reference_engine_reasons(tmp_path):
    with World.create(tmp_path / "w.omnia", engine="pydatalog") as world:
        assert list(failures(world, steps_of(LONG)[:6])) == []
