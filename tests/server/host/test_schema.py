"""schemathesis against a host's `/openapi.json`."""

import pytest
import schemathesis

from tests.server.test_schema import EXAMPLES, fuzz
from tests.support.hosts import hosted, seats
from tests.support.manor import source


@pytest.mark.thorough
@pytest.mark.parametrize("as_a_seat", [False, True])
def test_schemathesis_finds_nothing(as_a_seat, tmp_path, monkeypatch):
    def of_a_real_save(case):
        if "id" in (case.path_parameters or ()) and case.method != "PUT" and len(case.path_parameters["id"]) % 4:
            case.path_parameters["id"] = "real"
        if isinstance(case.body, dict):
            case.body.update(
                {name: real for name, real in (("players", ["ann"]), ("agent", "cy")) if name in case.body}
            )
        return case

    monkeypatch.chdir(tmp_path)
    with hosted(source(tmp_path), tmp_path / "saves") as http:
        headers = {"Authorization": http.headers["Authorization"]}
        schema = schemathesis.openapi.from_url(str(http.base_url.join("/openapi.json")), headers=headers)
        schema.validate()
        # A stream never ends.
        for operation in (each.ok() for each in schema.exclude(operation_id="events").get_all_operations()):
            http.delete("/saves/real")
            ann, _ = seats(http, "real", "ann", "cy")
            is_new = "saves" in operation.tags
            for mode in schemathesis.GenerationMode if EXAMPLES or is_new else [schemathesis.GenerationMode.POSITIVE]:
                cases = operation.as_strategy(generation_mode=mode)
                fuzz(
                    cases.map(of_a_real_save) if mode.is_positive else cases, ann if as_a_seat else headers, 20 * is_new
                )
