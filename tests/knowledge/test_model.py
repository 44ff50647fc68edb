"""On random stories, the engine answers as a plain model of the contract does."""

import copy

import pytest

from omnia import World
from omnia.knowledge.reasoning import kept
from omnia.knowledge.reasoning.grounds import Grounds
from tests.conftest import seeds
from tests.support.model import Claim, Model
from tests.support.mysteries import AGENTS, RULES, Mystery


def modelled(world, story):
    """The model at each version."""
    versions = {0: Model(AGENTS)}
    for write, reply in story:
        model = copy.deepcopy(versions[write.get("version", max(versions))])
        if "rules" in write:
            model.declare([(text[2 : text.index("(")], RULES[text]) for text in RULES if text in write["rules"]])
        elif write["op"] not in ("declare", "undo"):
            model.write(write, reply, world)
        versions[reply["version"]] = model
    return versions


def plainly(session, code):
    value = session.terms.value(code)
    claim = session.claim_terms.claim(value)
    return Claim.of(session.catalog.spelt(claim)) if claim else value.id


def differences(world, model, tick, as_of=None):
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
    with session.reading(as_of):
        for (relation, rows), found in zip(expected.items(), session.solve(tick, *expected), strict=True):
            got = {tuple(plainly(session, each) for each in row) for row in found}
            yield from ((tick, relation, "the model" if row in rows else "the engine", row) for row in rows ^ got)
    claims = {each.claim for her in AGENTS for each in model.mind(her, model.greatest).given}
    claims = sorted(claims | {claim._replace(affirmed=not claim.affirmed) for claim in claims}, key=repr)
    for her in AGENTS:
        asked = {"holder": her, "tick": tick, "as_of": as_of, "claims": [each.json() for each in claims]}
        items = world.call({"op": "check", **asked})
        for claim, want, got in zip(claims, model.check(her, tick, claims), items["items"], strict=True):
            if any(got[field] != want[field] for field in want):
                yield tick, her, claim.json(), want, got


@pytest.fixture(scope="module", params=seeds(range(24), quick=1))
def played(request, tmp_path_factory):
    """A world after a story, and its model at each version."""
    with World.create(tmp_path_factory.mktemp("played") / "w.omnia") as world:
        yield world, modelled(world, Mystery(request.param).story(world, 36))


@pytest.mark.thorough
def test_the_engine_answers_as_the_model_now_and_as_of_an_earlier_version(played):
    world, versions = played
    model, earlier = versions[world.version], versions[world.version // 2]
    assert any(each.conclusions for her in AGENTS for each in model.thoughts[her])
    assert [each for tick in range(model.greatest + 1) for each in differences(world, model, tick)] == []
    assert list(differences(world, earlier, earlier.greatest, as_of=world.version // 2)) == []


def ends(ground):
    for premise in ground.premises:
        yield from ends(premise.ground) if premise.ground else [premise]


@pytest.mark.thorough
def test_every_conclusion_has_a_proof_that_ends_in_what_she_holds_and_does_not_doubt(played):
    world, versions = played
    session, model = world._session, versions[world.version]
    for her, tick in {(who, each.tick) for who in AGENTS for each in model.thoughts[who] if each.conclusions}:
        hers = {row["R"] for row in world.query(goal=f"may_know(:{her}, R)", tick=tick).rows}
        credited = {each.claim for each in model.mind(her, tick).given if each.record and each.attitude != "doubts"}
        with session.reading():
            code = session.terms.code(session.catalog.agent(her, "she"))
            thoughts = kept.of(session, [code], tick)[code]
            grounds = Grounds(session, code, thoughts, in_passing=True)
            for conclusion in thoughts.conclusions:
                for premise in ends(grounds.of_conclusion(conclusion)):
                    assert plainly(session, premise.record) in hers
                    if premise.relation in ("o:holds", "o:knows", "o:refutes"):
                        assert Claim.of(session.catalog.spelt(premise.claim)) in credited


@pytest.mark.thorough
def test_under_an_exclusion_her_prompt_has_only_conclusions_that_she_would_draw_anyway(played):
    world, versions = played
    model = versions[world.version]
    tick = model.greatest
    spoilers = {row["R"] for row in world.query(goal='triple(R, o:classification, "spoiler")').rows}
    drawn = world.query(goal="o:concludes(A, C), triple(R, o:claim, C), triple(R, o:concluded-by, A)").rows
    claims = {row["R"]: Claim.of(row["C"]) for row in drawn}
    for her in AGENTS:
        without = copy.deepcopy(model)
        without.endings += [(record, 0, None) for record in spoilers]
        without.reason(her, model.thoughts[her][-1].tick)
        for budget in (None, 60, 200):
            prompt = world.context(holder=her, tick=tick, exclude=["spoiler"], budget=budget)
            shown = {item.id for item in prompt.items}
            assert shown.isdisjoint(spoilers)
            assert {claims[each] for each in shown & claims.keys()} <= without.thoughts[her][-1].conclusions.keys()
            assert budget is None or len(prompt.text) <= 4 * budget


def test_nothing_is_stale(played):
    found = played[0].doctor()
    assert (found.damage, found.stale) == ([], [])


@pytest.mark.parametrize("seed", seeds(range(3), quick=0))
def test_the_engines_write_the_same_thoughts(seed, tmp_path):
    with (
        World.create(tmp_path / "a.omnia") as compiled,
        World.create(tmp_path / "b.omnia", engine="pydatalog") as reference,
    ):
        story = list(Mystery(seed).story(compiled, 20))
        assert [(write, reference.call(write)) for write, _ in story] == story
        assert set(compiled.graph) == set(reference.graph)
        asked = [{"op": "context", "holder": her, "tick": 3, "as_of": compiled.version - 2} for her in AGENTS]
        assert list(map(reference.call, asked)) == list(map(compiled.call, asked))
