"""Scenes and endings: that no goal is passed over, and that they last through a source, an export and a rebuild."""

import json
import random

import pytest

from omnia import OmniaError, World
from omnia.knowledge.scenes import waiting
from omnia.world import session_of
from tests.conftest import seeds
from tests.support import mysteries
from tests.support.stages import in_memory

CONDITIONS = [
    *(f"o:{verb}(:{{who}}, ( :{{other}} :is-guilty ))" for verb in ("holds", "knows", "said", "concludes", "refutes")),
    *("o:holds(:{who}, ( :ring :stolen-by :{other} ))", "o:heard(:{who}, _, ( :ring :stolen-by _ ))"),
    *("believes(:{who}, :{other}, o:located-in, :{room})", "canon(:{who}, o:located-in, :{room})"),
    *(
        "o:holds(:{who}, ( o:at 2 ( :{other} o:located-in :{room} ) ))",
        "o:is_true(( o:at 4 ( :{who} o:located-in _ ) ))",
    ),
    *("o:doubts(:{who}, _, _)", "o:trusts(:{who}, :{other})", "o:lied(:{who}, _)", "witnessed(:{who}, _)"),
    *(
        "o:holds(:{who}, ( :eve o:believes ( _ :is-guilty ) ))",
        "transmitted(:{who}, :{other}, _)",
        "is_in(:{who}, :{room})",
    ),
]


def scenes_of(dice):
    for n in range(24):
        names = {
            "who": dice.choice(mysteries.AGENTS),
            "other": dice.choice(mysteries.AGENTS),
            "room": dice.choice(mysteries.ROOMS),
        }
        first, second = (each.format(**names) for each in dice.sample(CONDITIONS, 2))
        when = dice.choice([first, f"{first}, not {second}", f"now(T), T > {dice.randrange(8)}, not {first}"])
        yield {"id": f"s{n}", "when": when, "requests": []}


@pytest.mark.parametrize("seed", seeds(range(8), 1))
@pytest.mark.thorough
def test_a_goal_that_is_not_asked_again_has_no_answer(seed):
    """Against a world that asks every goal after every write."""
    story, (world, asking) = mysteries.Mystery(seed), (in_memory(), in_memory())
    played = []
    for n, (write, reply) in enumerate(story.story(world, 44)):
        waiting.of(session_of(asking)).clear()
        assert asking.call(write) == reply, write
        played += reply["scenes"]
        for each in (world, asking) if n == 2 else ():
            each.declare(rules="is_in(A, R) :- canon(A, o:located-in, R).", scenes=[*scenes_of(random.Random(seed))])
    assert played


HEAD = """@prefix : <https://example.org/mill#> . @prefix o: <urn:omnia:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
: a o:World ; o:premise "Something is up at {:mill}." .
:mill a o:Place . :ada a o:Agent ; o:located-in :mill . :ben a o:Agent . :is-sly a o:Predicate ; o:takes o:Nothing .
"""
STORY = """:hunch a o:Holding ; o:tick 2 ; o:holder :ada ; o:claim ( :ben :is-sly ) .
:row a o:Event ; o:tick 4 ; o:until 6 ; o:when "o:holds(:ada, ( :ben :is-sly ))" ;
    o:at :mill ; o:does ( :ada :is-sly ) .
:tale a o:Telling ; o:from :ada ; o:to :ben ; o:source :row .
:lapse a o:Transition ; o:tick 7 ; o:record :tale ; o:to o:Forgotten .
:rumour a o:Fact ; o:tick 7 ; o:after :lapse ; o:text "It is forgotten." ; o:allow :ada .
:dawn a o:Fact ; o:tick 7 ; o:text "It is dawn." ; o:allow :ada .
:spree a o:Event ; o:when "canon(:ben, o:located-in, :mill)" ; o:at :mill ; o:actor :ben ; o:sets ( :ben :is-sly ) .
:ruin a o:Ending ; rdfs:label "Ruin" ; o:outcome o:Lost ; o:when "o:happened(:spree)" .
[] a o:Expectation ; o:holder :ben ; o:ever ( :ada :is-sly ) .
"""


def source(folder, story=STORY):
    (path := folder / "mill.ttl").write_text(HEAD + story)
    return path


def ticks(world):
    return {row["R"]: row["T"] for row in world.query(goal="o:happened(R), triple(R, o:tick, T)").rows if row["T"]}


def arrive(world):
    return world.commit(tick=9, records=[{"kind": "fact", "id": "in", "claim": ["ben", "located-in", "mill"]}])


def test_a_step_that_needs_a_scene_waits_for_it(tmp_path):
    with World.open(source(tmp_path)) as world:
        assert ticks(world).items() >= {"hunch": 2, "row": 4, "tale": 4, "rumour": 7, "dawn": 7}.items()
        written = arrive(world)
        assert (written.scenes, written.ending) == (["spree"], "ruin")
    with World.open(source(tmp_path, STORY.replace("o:tick 2", "o:tick 7"))) as world:
        assert ticks(world) == {"hunch": 7, "dawn": 7}
        assert "its last tick was 6" in world.why(scene="row").proof.children[0].text.lower()
        assert "after row" in world.why(scene="tale").proof.children[0].text


def test_why_gives_each_condition_that_is_not_met(tmp_path):
    when = r"o:happened(:hunch), o:happened(:spree), not o:holds(:ada, ( _ :is-sly )), named(\"a b\"), now(T), T > 99"
    more = f': o:rules "named(1)." . :end a o:Ending ; rdfs:label "End" ; o:when "{when}" .'
    with World.open(source(tmp_path, STORY + more)) as world:
        (goal,) = world.why(ending="end").proof.children
        assert sum(not each.holds for each in goal.children) == 3


@pytest.mark.parametrize("suffix", [".ttl", ".jsonl"])
def test_an_export_keeps_what_was_played_and_what_is_waiting(tmp_path, suffix):
    def rebuilt(world, name):
        world.export(path := tmp_path / f"{name}{suffix}")
        if suffix == ".ttl":
            return World.open(path)
        copy = in_memory()
        assert all(copy.call(json.loads(line))["ok"] for line in path.read_text().splitlines())
        return copy

    with World.open(source(tmp_path)) as world, rebuilt(world, "first") as copy:
        assert (ticks(copy), copy.why(scene="row").verdict) == (ticks(world), "played")
        assert arrive(copy).scenes == ["spree"]
        with rebuilt(copy, "second") as ended:
            assert ended.ending() == copy.ending()
            assert ended.ending().ending.tick == 9


def test_a_rebuild_and_another_program_see_the_same(tmp_path):
    with World.build(source(tmp_path), tmp_path / "w.omnia") as world, World.open(tmp_path / "w.omnia") as other:
        assert world.advance(tick=8).scenes == []
        assert arrive(other).ending == "ruin"
        other.undo_last()
        assert arrive(world).ending == "ruin"
        assert world.doctor().model_dump() == {"damage": [], "stale": [], "rebuilt": False}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (':e a o:Event ;\n o:when "o:holds(" .', "bad-rule"),
        (':e a o:Event ;\n o:when "holds(:ada)" .', "bad-rule"),
        (':e a o:Event ;\n o:when "o:holds(:adda, ( :ben :is-sly ))" .', "undeclared-name"),
        (':e a o:Event ;\n o:when "o:holds(:ada, ( :ben :is-sly 3 ))" .', "claim-misfit"),
        (":e a o:Event ;\n o:when 3 .", "invalid-field"),
        (":e a o:Event ;\n o:until 3 .", "invalid-field"),
        ('\n:e a o:Event ; o:tick 4 ; o:until 3 ; o:when "now(_)" .', "invalid-field"),
        (':e a o:Ending ; rdfs:label "E" ;\n o:when "X > 1" .', "bad-rule"),
        ('\n:e a o:Ending ; rdfs:label "E" .', "invalid-field"),
        (':e a o:Ending ; rdfs:label "E" ; o:when "now(_)" ;\n o:outcome o:Heard .', "invalid-field"),
        (':h a o:Holding ; o:holder :ada ; o:text "Hm." ;\n o:when "now(_)" .', "wrong-kind"),
        (
            ':h a o:Holding ; o:holder :ada ; o:text "Hm." .\n'
            ':t a o:Telling ; o:from :ben ; o:to :ada ; o:source :h ; o:when "now(_)" .',
            "refused-scene",
        ),
    ],
)
def test_one_that_cannot_be_read_is_a_finding_with_its_line(tmp_path, text, code):
    found = World.validate(source(tmp_path, text)).findings
    assert [(each.code, each.line) for each in found] == [(code, HEAD.count("\n") + 2)]


def test_a_goal_that_runs_away_fails_no_write(tmp_path):
    with World.create(tmp_path / "w.omnia", max_rows=50) as world:
        scenes = [{"id": id_, "when": when, "requests": []} for id_, when in (("a", "n(0)"), ("b", "now(_)"))]
        world.declare(rules="n(1). n(M) :- n(N), M = N + 1.", scenes=scenes)
        written = world.advance(tick=1)
        assert written.scenes == ["b"]
        assert written.notes == [each for each in written.notes if each.startswith("the scene a was not played")] != []


def test_a_name_that_a_write_made_outlasts_a_refused_scene(tmp_path):
    with World.create(tmp_path / "w.omnia") as world:
        refused = {"op": "transition", "record": "nothing", "to": "retracted"}
        retracts = {**refused, "record": "new"}
        scenes = [{"id": id_, "when": "now(_)", "requests": [each]} for id_, each in (("a", refused), ("b", retracts))]
        world.declare(scenes=scenes)
        assert world.commit(tick=1, event={"id": "new"}).scenes == ["b"]
        with pytest.raises(OmniaError, match="already"):
            world.commit(tick=1, event={"id": "new"})
