import pytest

from tests.support.contract import CASES, ENGINES, run_case


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_every_request_gets_its_reply(path, engine, tmp_path):
    assert list(run_case(path, tmp_path, engine)) == []
