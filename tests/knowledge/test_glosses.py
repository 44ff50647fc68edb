"""A claim that is spelt out beside some words joins no name to a face."""

import pytest

from omnia import World
from omnia.story.view import outlook
from omnia.story.view.viewpoint import Viewpoint

CAST = {
    "entities": [
        {"id": "ann", "kind": "agent", "label": "Ann"},
        {"id": "cy", "kind": "agent", "label": "Cy"},
        {"id": "x", "kind": "agent", "label": "Corvin", "stranger": "a clerk"},
        {"id": "bel", "kind": "agent", "label": "Annabel"},
        {"id": "fox", "kind": "guise", "label": "the Fox"},
        {"id": "gem", "kind": "thing", "label": "the Star of Ind", "stranger": "a pebble"},
        {"id": "note", "kind": "thing", "document": True},
        {"id": "hall", "kind": "place"},
    ],
    "predicates": [{"id": "is-cursed", "takes": "nothing", "reads": "{s} is cursed."}],
}
WAYS = {
    "speech": lambda text, claim: [
        {
            "op": "commit",
            "event": {
                "id": "e",
                "at": "hall",
                "actor": "ann",
                "label": "{:ann} turns to {:x}.",
                "speech": text,
                "says": [claim],
            },
        }
    ],
    "a telling": lambda text, claim: [
        {"op": "transmit", "from": "ann", "to": "cy", "intent": "deceptive", "text": text, "claim": claim}
    ],
    "a reading": lambda text, claim: [
        {"op": "transmit", "from": "ann", "to": "note", "intent": "deceptive", "text": text, "claim": claim},
        {"op": "read", "holder": "cy", "document": "note"},
    ],
}


def view_of_cy(tmp_path, writes, names=()):
    with World.create(tmp_path / "w.omnia") as world:
        world.declare(**CAST)
        records = [{"kind": "fact", "claim": [each, "located-in", "hall"]} for each in ("ann", "cy", "x", "bel")]
        records.append({"kind": "holding", "holder": "ann", "claim": ["bel", "is-called", "Madame Zed"]})
        world.commit(
            tick=0, records=[*records, *({"kind": "holding", "holder": "cy", "claim": each} for each in names)]
        )
        world.batch(requests=[{**write, "tick": 1} for write in writes])
        point = Viewpoint(holder="cy", version=world.version, tick=1, second=None, listeners=None)
        with world._session.reading():
            return outlook.look(world._session, point).view.text


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("text", "subject", "hers", "names"),
    [
        ("Corvin has the evil eye.", "x", "a clerk", []),
        ("Корвина сглазили.", "x", "a clerk", []),
        ("{:x}, did you know that Corvin's luck is bad?", "x", "a clerk", []),
        ("Corvin has the evil eye.", "x", "Mr Ash", [["x", "is-called", "Mr Ash"]]),
        ("Zed has the evil eye.", "bel", "Annabel", []),
        ("The Fox has the evil eye.", "bel", "Annabel", []),
        ("Annabel has the evil eye.", "fox", "the Fox", []),
        ("The Star brings ill luck.", "gem", "a pebble", []),
    ],
)
def test_her_name_does_not_stand_beside_another(tmp_path, way, text, subject, hers, names):
    view = view_of_cy(tmp_path, WAYS[way](text, [subject, "is-cursed"]), names)
    assert f"{hers} is cursed".lower() not in view.lower()
    assert "someone is cursed" in view or "something is cursed" in view


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("text", "subject", "hers", "names"),
    [
        ("{:x} has the evil eye.", "x", "a clerk", []),
        ("That clerk has the evil eye.", "x", "a clerk", []),
        ("She has the evil eye.", "bel", "Annabel", []),
        ("Corvin has the evil eye.", "x", "Corvin", [["x", "is-called", "Corvin"]]),
        ("Ash has the evil eye.", "x", "Corvin", [["x", "is-called", "Ash"], ["x", "is-called", "Corvin"]]),
        ("The Fox has the evil eye.", "fox", "the Fox", []),
        ("The Fox has the evil eye.", "bel", "Annabel", [["fox", "is-really", "bel"]]),
    ],
)
def test_it_is_spelt_out_where_that_joins_nothing(tmp_path, way, text, subject, hers, names):
    assert f"{hers} is cursed" in view_of_cy(tmp_path, WAYS[way](text, [subject, "is-cursed"]), names)


def test_a_label_and_her_own_holding_join_nothing_either(tmp_path):
    claim = ["x", "is-cursed"]
    event = {"id": "e", "at": "hall", "label": "Corvin turns green.", "shows": [claim]}
    holding = {"kind": "holding", "holder": "cy", "claim": claim, "text": "Corvin has the evil eye."}
    assert "clerk is cursed" not in view_of_cy(tmp_path, [{"op": "commit", "event": event, "records": [holding]}])
