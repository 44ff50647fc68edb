"""Rules as forms, and every use of an id or a name."""

import pytest

from omnia import World, bundled
from omnia.server.studio import rule_rows
from tests.support.manor import MANOR
from tests.support.studio import Client


def findings(studio):
    return [(each["code"], each["message"]) for each in studio.ask("findings")["findings"]]


@pytest.fixture
def manor(tmp_path):
    (tmp_path / "manor.ttl").write_text(MANOR)
    return Client(tmp_path / "manor.ttl")


@pytest.mark.sampled
@pytest.mark.parametrize("name", ["harrow-house", "larch-pass", "othello", "glass-key", "drowned-lantern"])
def test_a_world_whose_ids_are_all_changed_reads_the_same(name, tmp_path):
    studio = Client(name)
    kinds = "agent", "guise", "place", "thing", "predicate", "guard", "ending", "portal", "event"
    things = [
        each for each in studio.ask("outline")["things"] if each["kind"] in kinds and each["label"] and each["written"]
    ]
    for thing in things[:: 3 if name == "harrow-house" else 1] + studio.things("guard"):
        studio.edit("rename", id=thing["id"], to=f"{thing['id']}-ा")
    for file, text in studio.texts.items():
        (tmp_path / file).write_text(text, "utf-8")
    assert findings(studio) == []
    with World.open(name) as before, World.open(tmp_path) as after:
        tick, ids = before.last_tick(), [row["A"] for row in after.query(goal="o:is_a(A, o:Agent)").rows]
        for id_ in ids:
            old, new = (
                world.context(holder=each, tick=tick, listeners=[])
                for world, each in ((before, id_.removesuffix("-ा")), (after, id_))
            )
            assert sorted(old.text.splitlines()) == sorted(new.text.splitlines())


def test_an_id_that_is_changed_back_has_no_trace_of_itself(manor):
    manor.edit("rename", id="coin", to="penny")
    assert "handles(L, :penny)" in manor.texts["manor.ttl"] and "o:was :coin" in manor.texts["manor.ttl"]
    manor.edit("rename", id="penny", to="coin", was=False)
    assert manor.texts["manor.ttl"] == MANOR
    manor.ask("rename", 409, id="coin", to="gem")


def test_the_uses_are_in_rules_short_forms_conditions_and_prose(manor):
    manor.texts["manor.ttl"] += (
        ':tale a o:Fact ; o:text "{:coin}, not {{:coin} or :coin." .\n:bob :is-rich true . # :coin\n'
    )
    places = [each["text"][:14] for each in manor.ask("uses", id="coin")["places"]]
    assert places == ["released(:sham", ":gasp a o:Even", ":tale a o:Fact"]
    assert [each["text"][:8] for each in manor.ask("uses", id="is-rich")["places"]] == ["o:conclu", ":bob :is"]


def test_what_is_kept_follows_a_name_and_prose_is_listed():
    studio = Client("harrow-house")
    studio.edit("change", id="corvin", values={"label": ["Lucan"], "is-called": ["Lucan"]})
    (text,) = studio.texts.values()
    assert 'o:is-called "Corvin"' not in text and 'o:never-reads "Corvin"' not in text
    shut = {"holder": "corvin", "tick": 4, "listeners": []}
    assert "Lucan" not in studio.ask("prompt", request=shut)["text"]
    assert findings(studio) == []


def test_a_part_of_a_name_is_listed_too(mill):
    studio = Client(mill)
    studio.edit("change", id="crow", values={"is-called": ["Jack O'Raven"]})
    found = studio.ask("leftovers", old="Jack Crow", new="Jack O'Raven")["leftovers"]
    assert [(each["old"], each["new"], len(each["places"])) for each in found] == [
        ("Jack Crow", "Jack O'Raven", 1),
        ("Crow", "O'Raven", 1),
    ]
    for each in found:
        studio.edit("respell", old=each["old"], new=each["new"])
    assert "Crow" not in studio.texts["world.ttl"] and ":crow " in studio.texts["world.ttl"]


@pytest.mark.parametrize("where", ["a file of rules", "an o:rules", "neither"])
def test_a_rule_is_added_changed_and_removed(where, mill, manor, tmp_path):
    (tmp_path / "plain.ttl").write_text((mill / "world.ttl").read_text())
    studio = {"a file of rules": Client(mill), "an o:rules": manor, "neither": Client(tmp_path / "plain.ttl")}[where]
    others, who = [each["values"] for each in studio.things("thought")], studio.things("agent")[0]["id"]
    text = f'goal(:{who}, "Say \\"\\\\\\".") :- % Early on.\n    now(T), T <= 9.'
    id_ = studio.edit("add", kind="goal", id="", values={"rule": [{"text": text}]})["id"]
    assert [(each["id"], each["values"]["rule"][0]["text"]) for each in studio.things("goal")] == [(id_, text)]
    assert studio.ask("read", request={"op": "query", "goal": "goal(_, T)", "tick": 0})["rows"] == [{"T": 'Say "\\".'}]
    for bad in ("goal(", "a(1). b(1).", ""):
        studio.ask("change", 400, id=id_, values={"rule": [{"text": bad}]})
    id_ = studio.edit("change", id=id_, values={"rule": [{"text": f'goal(:{who}, "Rest.").'}]})["id"]
    studio.edit("remove", id=id_)
    assert studio.things("goal") == [] and "% Early on." in "".join(studio.texts.values())
    assert [each["values"] for each in studio.things("thought")] == others


def test_conditions_are_read_as_rows():
    text = "not o:knows(A, ( o:at 2 ( o:not ( W :in 4 ) ) )), T >= 1, T < 1 + 2, 2 = count : { p(X), q(X) }, is_sure."
    rows = rule_rows.conditions(text)["body"]
    assert [(row.get("relation"), row.get("args"), row.get("not")) for row in rows[:2]] == [
        ("o:knows", ["A", ["o:at", "2", ["o:not", ["W", ":in", "4"]]]], True),
        (">=", ["T", "1"], False),
    ]
    assert rows[2:] == [{"code": "T < 1 + 2"}, {"code": "2 = count : { p(X), q(X) }"}, {"code": "is_sure"}]
    assert rule_rows.conditions("p(")["body"] == [{"code": "p("}]


def test_every_bundled_rule_is_its_rows():
    for path in bundled.scenarios()["larch-pass"].parent.rglob("*.dl"):
        for rule in rule_rows.rules_in(path.read_text("utf-8")):
            head, body = rule.value["head"]["code"], ", ".join(row["code"] for row in rule.value["body"])
            assert (f"{head} :- {body}." if body else f"{head}.").split() == rule.value["text"].split()
