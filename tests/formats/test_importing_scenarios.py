"""A JSON scenario's access lists, aliases and memories become who holds what."""

import json
from pathlib import Path

import pytest

from omnia import World
from omnia.errors import OmniaError
from omnia.formats.importing import scenario_as_turtle
from tests.formats.test_importing import book, card, imported, notes, refused, save, views


def public(name, value):
    return {"name": name, "value": value, "visibility": "PUBLIC"}


def private(name, value, *allowed):
    return {"name": name, "value": value, "visibility": "PRIVATE", "allowedEntities": allowed}


def memory(id_, time, type_, actor, *targets, **texts):
    intent = {"type": type_, "actorId": actor, "targetIds": targets, **texts}
    return {"id": id_, "timestamp": f"2031-03-01T{time}Z", "locationId": None, "intent": intent}


def ferry(*memories, **more):
    """Kit knows Wren only as the pilot, and Dov is below deck."""
    hatch = {"portalName": "the hatch", "visionProp": 0, "soundProp": 6, "bidirectional": True}
    return {
        "id": "ferry",
        "name": "The Ferry",
        "startTime": "2031-03-01T12:00:00Z",
        "world": {"attributes": [public("weather", "fog"), private("cargo", "rifles", "dov")]},
        "locations": [
            {"id": "deck", "connections": [{"targetId": "hold", **hatch}]},
            {"id": "hold", "connections": [{"targetId": "deck", **hatch}]},
        ],
        "entities": [
            {
                "id": "kit",
                "locationId": "deck",
                "attributes": [public("name", "Kit"), public("coat", "red")],
                "aliases": {"wren": "the pilot"},
                "initialMemories": memories,
            },
            {
                "id": "wren",
                "locationId": "deck",
                "attributes": [private("name", "Wren", "wren", "dov"), private("coat", "mail-lined", "dov")],
            },
            {"id": "dov", "locationId": "hold", "attributes": [public("name", "Dov")]},
        ],
        **more,
    }


def test_access_lists_and_aliases(omnia):
    reply = imported(omnia, {"ferry.json": ferry()})
    assert reply["left_out"] == reply["changed"] == []
    kit, wren, dov = (set(view.values()) for view in views("kit", "wren", "dov"))
    fog, coat = "the world's weather: fog", "Kit's coat: red"
    assert kit == {fog, coat, "Kit is in deck.", "the pilot is in deck.", "the pilot goes by the name the pilot."}
    assert wren == {fog, coat, "Kit is in deck.", "Wren is in deck.", "Wren goes by the name Wren."}
    assert dov == {
        *(fog, "the world's cargo: rifles"),
        *("Dov is in hold.", "Wren goes by the name Wren.", "Wren's coat: mail-lined"),
    }
    with World.open("world.ttl") as world:
        assert world.query(goal="triple(Portal, o:sound, Sound)").rows == [{"Portal": "deck-to-hold", "Sound": 6}]
    assert omnia("validate", "world.ttl", "--strict").exit_code == 0


def test_memories_are_dated_ordered_and_read_in_the_holders_names(omnia):
    failed = {"outcome": {"isValid": False, "reason": "Rifles block it."}, "locationId": "hold"}
    reply = imported(
        omnia,
        {
            "ferry.json": ferry(
                memory("z", "10:00:10", "action", "wren", content="entity@wren[Wren] shook entity@wren[my] {:fist}."),
                memory("a", "10:00:20", "dialogue", "wren", "kit", description="I am WREN.", originalText="Longer."),
                memory("kit", "11:00:00", "monologue", "kit", content="A wren, or entity@wren?"),
                memory("overheard", "11:30:00", "thought", "wren", content="I shall sink it."),
                memory("try", "11:59:00", "action", "kit", originalText="Lift the lid.") | failed,
            )
        },
    )
    assert reply["start_tick"] == 119
    kit, wren = views("kit", "wren")
    assert [(id_, kit[id_]) for id_ in kit if id_ in ("z", "a", "kit-2", "overheard", "try")] == [
        ("z", "the pilot shook the pilot's {:fist}."),
        ("a", "the pilot said to Kit: I am the pilot."),
        ("kit-2", "Kit thought: A wren, or the pilot?"),
        ("try", "In hold: Kit acted: Lift the lid. (It failed.)"),
    ]
    assert not {"z", "a", "kit-2", "overheard", "try"} & wren.keys()
    assert ["kit-2" in views("kit", tick=tick)[0] for tick in (58, 59)] == [False, True]
    assert all(said in notes(reply) for said in ("originalText", "[3]: a thought of :wren", "outcome.reason"))
    assert "is now a mention" in notes(reply, "changed") and '"wren" stays' in notes(reply, "changed")


def test_a_private_name_reaches_nobody_by_an_id_a_label_a_value_or_lore(omnia):
    scenario = ferry()
    door = {"targetId": "deck", "portalName": "Wren's door", "visionProp": 1, "soundProp": 1, "bidirectional": False}
    scenario["locations"].append({"id": "wrensCabin", "connections": [door | {"portalStateDescriptor": "Wren's"}]})
    scenario["entities"][1]["attributes"].append(public("look", "Wren is tall."))
    scenario["entities"] += [{"id": "spy", "locationId": "wrensCabin"}, {"id": "wren 2", "locationId": "wrensCabin"}]
    imported(omnia, {"ferry.json": scenario, "lore.json": book({"key": ["Wren"], "content": "船长是Wren。"})})
    kit, spy, dov = (" ".join(view.values()) for view in views("kit", "spy", "dov"))
    assert "wren" not in (kit + spy).lower()
    assert "the pilot's look: the pilot is tall." in kit
    assert "Stranger 3 is in Place 1." in spy and "Stranger 1's door" in spy
    assert "船长是Wren。" in dov


def test_ids_never_collide_and_a_thing_holds_nothing(omnia):
    entities = [
        {"id": "world", "attributes": [public("name", "Atlas"), private("located-in", "debt", "world", 7)]},
        {"id": 7.0, "isAgent": False, "locationId": "world", "aliases": {"world": "master"}},
    ]
    files = {"s.json": {"entities": entities, "locations": [{"id": "world"}]}, "atlas.json": card("World")}
    reply = imported(omnia, files)
    assert {each["id"]: each["name"] for each in reply["characters"]} == {"world-2": "Atlas", "world-4": "World"}
    assert list(views("world-2")[0].values()) == ["Atlas's located in: debt"]
    assert notes(reply).count(":7 is no agent") == 2


def test_other_spellings_read_the_same(omnia):
    clean = json.dumps(ferry(memory("m", "10:00:00", "action", "kit", content="Row.")))
    written = set()
    for old, new in [
        ("", ""),
        ('"PRIVATE"', '" Private"'),
        ('"visibility": "PRIVATE"', '"visibility": null'),
        ("allowedEntities", "allowed_entities"),
        ('"action"', '"ACTION"'),
        ('"id": "m"', '"id": " m "'),
        ('"soundProp": 6', '"soundProp": "6.0"'),
        *(("2031-03-01T10:00:00Z", it) for it in ("2031-03-01 10:00", "2031-03-01T15:30+05:30", "20310301T100000Z")),
        ('"2031-03-01T10:00:00Z"', "1930125600000"),
    ]:
        save({"ferry.json": clean.replace(old, new).encode()})
        written.add(scenario_as_turtle(Path("ferry.json")))
    assert len(written) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["dov"]', '["dove"]', "world.attributes[1].allowedEntities names dove, which is no entity"),
        ('"locationId": "hold"', '"locationId": "hole"', "entities[2].locationId names hole"),
        ('"targetId": "hold"', '"targetId": "sea"', "locations[0].connections[0].targetId names sea"),
        ('{"wren":', '{"ren":', "entities[0].aliases names ren"),
        ("Row.", "entity@who[me]", "entities[0].initialMemories[0].intent.content names who"),
        ('{"id": "dov"', '{"id": "kit"', "entities[2].id is kit again"),
        ('{"id": "deck"', '{"parentId": "deck", "id": "deck"', "locations[0].parentId puts deck inside itself"),
        ('"PRIVATE"', '"SECRET"', "world.attributes[1].visibility should be 'public' or 'private'"),
        ('"soundProp": 6', '"soundProp": 60', "locations[0].connections[0].soundProp should be less"),
        ("2031-03-01T10:00:00Z", "01/03/2031", "entities[0].initialMemories[0].timestamp should be"),
    ],
)
def test_a_slip_is_refused_with_its_place(omnia, old, new, message):
    text = json.dumps(ferry(memory("m", "10:00:00", "action", "kit", content="Row."))).replace(old, new)
    assert refused(omnia, {"ferry.json": text.encode()}).startswith(f"ferry.json: {message}")


def test_a_card_is_no_scenario(omnia):
    save({"oz.json": card("Oz")})
    with pytest.raises(OmniaError, match="is a character card, not a scenario"):
        scenario_as_turtle(Path("oz.json"))
