"""schemathesis against `/openapi.json`. For a long run, set OMNIA_EXAMPLES to the requests a route, such as 200."""

import os
import re

import hypothesis
import pytest
import schemathesis
from schemathesis.specs.openapi.checks import positive_data_acceptance

from omnia import World
from tests.server.test_http import BEARER, app_of, listening

EXAMPLES = int(os.environ.get("OMNIA_EXAMPLES", "0"))
WRONG_SHAPE = re.compile(r"should (be|have)|is missing\. Add|there is no field|needs its|a claim is \[|is not JSON")
# Ids that are made up are refused at once, so those of a request that fits are swapped for real ones.
REAL = {"holder": "marta", "model": "marta", "actor": "marta", "other": "silas", "from": "bram", "event": "wreck"}
REAL |= {"record": "marta-wreck", "document": "lamp"}


def with_real_ids(case):
    if isinstance(case.body, dict):
        case.body.update({name: id_ for name, id_ in REAL.items() if isinstance(case.body.get(name), str)})
        case.body.pop("as_of", None)
    return case


def schema_is_as_strict_as_the_server(ctx, response, case):
    """No schema says what parses as Datalog, or that nobody tells herself. A request that fits has the right shape."""
    if case.meta.generation.mode.is_positive and response.status_code == 400:
        assert not WRONG_SHAPE.search(response.json()["error"]["message"])


@pytest.mark.parametrize("holder", [None, "marta"])
@pytest.mark.sampled
def test_schemathesis_finds_nothing(holder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = World.open("drowned-lantern", embeddings="mock")
    with world, listening(app_of(world, holder=holder, token="sesame")) as port:
        schema = schemathesis.openapi.from_url(f"http://127.0.0.1:{port}/openapi.json", headers=BEARER)
        schema.validate()
        start = world.version
        for operation in (each.ok() for each in schema.get_all_operations()):
            # Or the fuzzed `undo` would leave the other routes an empty world.
            world.undo(version=start)
            for mode in schemathesis.GenerationMode if EXAMPLES else [schemathesis.GenerationMode.POSITIVE]:
                if mode.is_positive:
                    fuzz(operation.as_strategy(generation_mode=mode).map(with_real_ids))
                elif operation.body:
                    fuzz(operation.as_strategy(generation_mode=mode))


def fuzz(cases, headers=BEARER, examples=0):
    @hypothesis.given(cases)
    @hypothesis.settings(
        max_examples=EXAMPLES or examples or 2,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate],
    )
    def run(case):
        case.call_and_validate(
            headers=headers,
            additional_checks=[schema_is_as_strict_as_the_server],
            excluded_checks=[positive_data_acceptance],
        )

    run()
