"""On random stories, the engine answers as a plain model of the contract does."""

import copy

import pytest

from omnia import World
from tests.conftest import seeds
from tests.support.model import Claim, Model
from tests.support.mysteries import AGENTS, RULES, Mystery


def modelled(world, story):
    """The model after each write."""
    versions = {0: Model(AGENTS)}
    for write, reply in story:
        model = copy.deepcopy(versions[write.get("version", max(versions))])
        if "rules" in write:
            model.declare([(text[2 : text.index("(")], RULES[text]) for text in RULES if text in write["rules"]])
        elif write["op"] not in ("declare", "undo"):
            model.write(write, reply, world)
        versions[reply["version"]] = model
        yield model


def plainly(session, code):
    value = session.terms.value(code)
    claim = session.claim_terms.claim(value)
    return Claim.of(session.catalog.spelt(claim)) if claim else value.id


def differences(world, model, tick):
    minds = {her: model.mind(her, tick) for her in AGENTS}
    thoughts = {her: model.thoughts_at(her, tick) for her in AGENTS}
    expected = {
        "o:concludes": {(her, claim) for her in AGENTS for claim in thoughts[her].conclusions},
        "o:doubts": {(her, *each) for her in AGENTS for each in thoughts[her].doubts},
        "o:trusts": {(her, each) for her in AGENTS for each in thoughts[her].trust},
        "o:heard": {(her, *each) for her in AGENTS for each in minds[her].heard},
        "o:said": {(her, each) for her in AGENTS for each in minds[her].said},
        "o:lied": {(her, each) for her in AGENTS for each in minds[her].lied},
        "o:holds": {(her, each) for her in AGENTS for each in minds[her].holds & minds[her].stated},
        "o:knows": {(her, each) for her in AGENTS for each in minds[her].knows & minds[her].stated},
    }
    session = world._session
    with session.reading():
        for (relation, rows), found in zip(expected.items(), session.solve(tick, *expected), strict=True):
            got = {tuple(plainly(session, each) for each in row) for row in found}
            yield from ((tick, relation, "the model" if row in rows else "the engine", row) for row in rows ^ got)
    claims = {each.claim for her in AGENTS for each in model.mind(her, model.greatest).given}
    claims = sorted(claims | {claim._replace(affirmed=not claim.affirmed) for claim in claims}, key=repr)
    for her in AGENTS:
        items = world.call({"op": "check", "holder": her, "tick": tick, "claims": [each.json() for each in claims]})
        for claim, want, got in zip(claims, model.check(her, tick, claims), items["items"], strict=True):
            if any(got[field] != want[field] for field in want):
                yield tick, her, claim.json(), want, got


@pytest.mark.parametrize("seed", seeds(range(24), quick=1))
def test_the_engine_answers_as_the_model(seed, tmp_path):
    with World.create(tmp_path / "w.omnia") as world:
        *_, model = modelled(world, Mystery(seed).story(world, 36))
        assert any(each.conclusions for her in AGENTS for each in model.thoughts[her])
        assert [each for tick in range(model.greatest + 1) for each in differences(world, model, tick)] == []
