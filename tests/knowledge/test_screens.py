"""What is guarded, excluded or since lost leaves no trace: she reads as in a world where it never was."""

import json

import pytest

from omnia import World
from omnia.story.view import outlook
from omnia.story.view.viewpoint import Viewpoint
from tests.conftest import seeds
from tests.support.stories import AGENTS, WORDS, MindTeller

STAGE = {
    "op": "declare",
    "entities": [
        *({"id": id_, "kind": "agent"} for id_ in ("ines", "rui", "pia")),
        {"id": "bo", "kind": "agent", "label": "Boris", "stranger": "a clerk"},
        {"id": "fox", "kind": "guise", "label": "the Fox"},
        {"id": "diary", "kind": "thing", "document": True},
        {"id": "ring", "kind": "thing"},
        *({"id": id_, "kind": "place"} for id_ in ("hall", "well", "barn")),
    ],
    "predicates": [{"id": "stole", "takes": "entity"}],
    "portals": [{"id": "hatch", "from": "hall", "to": "well", "sound": 0, "sight": 1}],
    "guards": [{"id": "shame", "holder": "ines"}],
}


def commit(*records, **more):
    return {"op": "commit", "tick": 1, "records": list(records), **more}


def holding(**fields):
    return {"kind": "holding", "holder": "ines", **fields}


def telling(teller, hearer, **fields):
    return {"op": "transmit", "tick": 1, "from": teller, "to": hearer, **fields}


OPEN = [
    commit(
        *({"kind": "fact", "claim": [each, "located-in", "hall"]} for each in ("ines", "rui", "bo")),
        {"kind": "fact", "claim": ["hatch", "is-open"], "visibility": "private"},
        holding(id="bow", text="{:fox} bowed to {:bo}."),
        holding(claim=["bo", "is-called", "Mr Ash"]),
        holding(claim=["ring", "located-in", "barn"]),
        holding(claim=["fox", "stole", "ring"]),
        holding(claim=["not", ["bo", "stole", "ring"]], attitude="believes"),
    ),
    telling("rui", "ines", intent="deceptive", claim=["pia", "stole", "diary"]),
]
# Each secret's first record is "it", and takes the cover.
SECRETS = {
    "a name": lambda cover: [commit(holding(id="it", claim=["bo", "is-called", "Corvin"], **cover))],
    "a face": lambda cover: [commit(holding(id="it", claim=["fox", "is-really", "bo"], **cover))],
    "a later place": lambda cover: [commit(holding(id="it", claim=["ring", "located-in", "well"], **cover))],
    "her own place": lambda cover: [commit(holding(id="it", claim=["ines", "located-in", "well"], **cover))],
    "a denial": lambda cover: [commit(holding(id="it", claim=["not", ["pia", "stole", "diary"]], **cover))],
    "a name that she was told": lambda cover: [
        telling("pia", "ines", id="it", intent="deceptive", claim=["bo", "is-called", "Corvin"], **cover)
    ],
    "a place that she was told": lambda cover: [
        telling("pia", "ines", id="it", intent="deceptive", claim=["ring", "located-in", "well"], **cover)
    ],
    "a reading, and its retelling": lambda cover: [
        telling("pia", "diary", id="it", intent="deceptive", claim=["bo", "is-called", "Corvin"], **cover),
        telling("diary", "ines", id="reading", source="it"),
        telling("ines", "pia", id="retold", source="reading"),
        commit(holding(text="It was Corvin.", summarises=["retold"])),
    ],
    "a distorted telling": lambda cover: [
        commit(holding(id="it", claim=["ines", "stole", "ring"], **cover)),
        telling("ines", "pia", source="it", claim=["ines", "stole", "diary"]),
    ],
    "summaries and a feeling": lambda cover: [
        commit(holding(id="it", text="Rui struck me.", **cover)),
        commit(holding(id="sum", text="A blow.", summarises=["it", "bow"])),
        commit(holding(text="Blows.", summarises=["sum"])),
        commit({"kind": "feeling", "holder": "ines", "about": "sum", "toward": "rui", "moment": "attack"}),
    ],
    "an event that a holding opens": lambda cover: [
        commit(holding(id="it", text="I saw.", via="witnessed", **cover), event={"id": "deed", "label": "A killing."})
    ],
    "a hidden way": lambda cover: [
        commit(
            {"kind": "fact", "id": "it", "claim": ["hatch", "is-open"], "visibility": "private", "allow": ["ines"]}
            | cover
        )
    ],
}


@pytest.fixture
def built(tmp_path):
    def build(writes):
        world = World.create(tmp_path / f"{len(list(tmp_path.glob('*.omnia')))}.omnia")
        reply = world.call({"op": "batch", "requests": writes})
        assert reply["ok"], reply
        return world

    return build


def before_rui(world):
    point = Viewpoint(holder="ines", version=world.version, tick=1, second=None, listeners=["rui"], topic="the ring")
    with world._session.reading():
        view = outlook.look(world._session, point).view.text
    return view, world.context(holder="ines", tick=1, listeners=["rui"])


def without_spoilers(world):
    asked = {"holder": "ines", "tick": 1, "exclude": ["spoiler"]}
    candidates = [{"record": item.id} for item in world.context(holder="ines", tick=1).items]
    return (
        world.context(**asked),
        sorted(each.text for each in world.admit(candidates=candidates, **asked).admitted),
        [world.search(text=text, **asked) for text in ("Corvin", "Ash", "bowed", "ring", "blows")],
        [world.dossier(other=each, **asked) for each in ("bo", "fox", "rui", "pia", "ring")],
        world.mood(**asked),
    )


@pytest.mark.parametrize("secret", SECRETS)
@pytest.mark.parametrize(
    ("cover", "read"), [({"guards": ["shame"]}, before_rui), ({"classification": "spoiler"}, without_spoilers)]
)
@pytest.mark.sampled
def test_it_is_as_if_it_never_was(built, secret, cover, read):
    with built([STAGE, *OPEN]) as never, built([STAGE, *OPEN, *SECRETS[secret](cover)]) as covered:
        assert read(covered) == read(never)
    with built([STAGE, *OPEN]) as never, built([STAGE, *OPEN, *SECRETS[secret]({})]) as bare:
        assert read(bare) != read(never)


@pytest.mark.parametrize("cover", [{"guards": ["shame"]}, {"classification": "spoiler"}])
def test_a_covered_disguise_does_not_say_who_wears_it(built, cover):
    donning = {"kind": "fact", "claim": ["ines", "appears-as", "fox"], "allow": ["ines"]}
    for fields, is_told in (({}, True), (cover, False)):
        with built([STAGE, *OPEN, commit(donning | fields)]) as world:
            text = world.context(holder="ines", tick=1, listeners=["rui"], exclude=["spoiler"]).text
        assert [each in text for each in ("disguised", "really", "(as the Fox)")] == [is_told] * 3


def test_a_candidates_own_classification_keeps_its_name_out_too(built):
    with built([STAGE, *OPEN, *SECRETS["a name"]({})]) as world:
        candidates = [{"record": "it", "classification": "spoiler"}, {"record": "bow"}]
        reply = world.admit(holder="ines", tick=1, exclude=["spoiler"], candidates=candidates)
    assert [each.text for each in reply.admitted] == ["the Fox bowed to Mr Ash."]


@pytest.mark.parametrize("seed", seeds(range(20), 3))
@pytest.mark.sampled
def test_an_earlier_tick_gives_only_what_she_still_has(tmp_path, seed):
    teller = MindTeller(seed)
    with World.create(tmp_path / "w.omnia") as world:
        for write in teller.story(70):
            world.call(write)
        now, version = teller.tick, world.version
        records = [{"record": id_} for id_, _, _ in teller.records]
        for her in AGENTS:
            asked = {"holder": her, "tick": now // 2, "still_at": now, "as_of": version}
            refused = {each.id for each in world.admit(holder=her, tick=now, candidates=records).refused}
            replies = [world.context(**asked), *(world.search(text=word, **asked) for word in WORDS)]
            assert refused.isdisjoint(item.id for reply in replies for item in reply.items)


@pytest.mark.parametrize(
    "loss",
    [
        {"op": "transition", "record": "it", "to": "forgotten", "holder": "ines"},
        {"op": "transition", "record": "it", "to": "suppressed", "holder": "ines"},
        {"op": "transition", "record": "it", "to": "retracted"},
        {"op": "transition", "record": "it", "to": "superseded", "by": "bow"},
    ],
)
@pytest.mark.parametrize("secret", ["a name", "a face", "a later place", "summaries and a feeling"])
def test_what_she_has_lost_leaves_no_trace_at_an_earlier_tick(built, secret, loss):
    def read(world):
        asked = {"holder": "ines", "tick": 1, "still_at": 2}
        found = [world.search(text=text, limit=1, **asked) for text in ("Corvin", "Ash", "ring", "bowed")]
        return json.dumps([each.model_dump() for each in (world.context(**asked), *found)])

    with built([STAGE, *OPEN]) as never, built([STAGE, *OPEN, *SECRETS[secret]({}), {**loss, "tick": 2}]) as lost:
        assert read(lost) == read(never)
        assert lost.context(holder="ines", tick=1) != never.context(holder="ines", tick=1)
