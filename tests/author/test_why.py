"""`why` gives the verdict of check, admit and query, and says how it comes about."""

import json
import re

import pytest

from omnia import OmniaError, World, bundled
from tests.support.contract import ENGINES
from tests.support.stories import AGENTS, STAGE, Teller

POISONED = ["aldous", "poisoned-by", "corvin"]
CURSED = ["key", "is-cursed"]
BORN = ["dov", "born-in", "Ely"]


@pytest.fixture(scope="module")
def harrow():
    with World.open("harrow-house") as world:
        yield world


@pytest.fixture
def stage(tmp_path):
    """Ada and Ben are in the hall, Cy in the study and Dov in the yard."""
    with World.create(tmp_path / "stage.omnia") as world:
        world.call(STAGE)
        places = {"ada": "hall", "ben": "hall", "cy": "study", "dov": "yard", "key": "hall"}
        world.commit(tick=0, records=[fact(f"{who}-at", [who, "located-in", at]) for who, at in places.items()])
        yield world


def fact(id_, claim, **fields):
    return {"kind": "fact", "id": id_, "claim": claim, **fields}


def held(id_, claim, **fields):
    return {"kind": "holding", "id": id_, "holder": "ada", "claim": claim, **fields}


def steps(step):
    yield step
    for child in step.children:
        yield from steps(child)


def lines(world, **question):
    return [f"{'+' if step.holds else '-'} {step.text}" for step in steps(world.why(**question).proof)]


def shows(world, *expected, **question):
    found = lines(world, **question)
    assert [line for line in found if line in expected] == list(expected), "\n".join(found)


def test_a_closed_door_with_its_source_line_and_its_rule(harrow):
    reply = harrow.why(holder="imre", tick=3, record="poisoning")
    (door,) = [step for step in steps(reply.proof) if "0.2" in step.text]
    assert door.text == "The study door was closed, so the sound reached Doctor Imre at 0.2: too faint to make out."
    assert (reply.verdict, reply.proof.holds, door.holds, reply.cut_short) == ("not-held", False, False, False)

    def line(folder, citation):
        file, number = citation.split(":")
        return (folder / file).read_text("utf-8").splitlines()[int(number) - 1]

    assert "o:is-open false" in line(bundled.scenarios()["harrow-house"].parent, door.source)
    assert line(bundled.RULES.parent, door.rule).startswith("clear(")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_rumour_goes_back_to_its_witness(engine):
    with World.open("drowned-lantern", engine=engine) as world:
        assert lines(world, holder="marta", claim=["rourke", "survived"]) == [
            "+ At tick 5, Marta holds “Captain Rourke survived”.",
            "+ Bram told Marta at tick 2, in the telling marta-captain.",
            "+ It is written for Bram in the holding bram-saw, from tick 2, as witnessed at the event rescue.",
        ]
        shows(world, "- It has no place, so nobody perceived it.", holder="bram", record="wreck")
        opened = "+ Marta witnessed it in the holding marta-wreck, which opens its label."
        shows(world, opened, holder="marta", record="wreck")
        shows(world, "- Marta suppressed the holding marta-tobin from the start.", holder="marta", record="marta-tobin")
        others = "- Holdings and tellings so far give it to Silas, and not to Marta."
        shows(world, others, holder="marta", claim=["silas", "lit-false-light"])


HARROW = [
    ("imre", 3, POISONED, "- That comes later: Nell told Doctor Imre at tick 7, in the telling testimony."),
    ("imre", 3, POISONED, "- The study door was closed, so it passed no sight."),
    ("imre", 7, POISONED, "+ Nell was in the tall cabinet, in the study, and so at the scene."),
    ("imre", 5, ["aldous", "poisoned-by", "hob"], "+ Corvin was lying."),
    ("nell", 3, POISONED, "- Nell suppressed the event poisoning at tick 2."),
    ("nell", 6, POISONED, "+ Nell recalled the event poisoning at tick 6."),
    ("hob", 7, POISONED, "- The speaking tube passes no sight."),
    ("hob", 1, "poisoning", "+ Through the speaking tube, the sound reached Hob at 0.6: clear."),
    ("hob", 7, "greeting", "- Hob was too far away: with every portal open, the sound would have come at only 0.48."),
    ("hob", 7, ["aldous", "is-dead"], "+ A shout doubles sound."),
    ("hob", 7, "slander", "- It is between Corvin and Doctor Imre."),
    ("hob", 3, "slander", "- It dates from tick 5."),
    ("aldous", 7, "poisoning", "- Lord Aldous could not hear, since canon had “Lord Aldous is dead”."),
    ("hob", 7, "combination", "+ Hob was a member of the staff."),
    ("imre", 7, "cause", "+ Canon has “Doctor Imre is a physician”."),
    ("hob", 7, "cause", "- Canon does not have “Hob is a physician”."),
    ("corvin", 0, ["corvin", "is-called", "Corvin"], "+ Its visibility is own, and it is about Corvin."),
    ("imre", 7, ["aldous", "is-dead"], "+ It is public, and Doctor Imre could see Lord Aldous."),
    ("nell", 7, ["not", ["corvin", "located-in", "study"]], "+ Nell found at tick 2 that Corvin was gone."),
    ("nell", 7, ["corvin", "believes", POISONED], "+ Corvin seemed to see it too."),
    (
        "corvin",
        7,
        ["nell", "believes", POISONED],
        "- The event poisoning shows the claim itself, but Nell did not seem to see it.",
    ),
    (None, 7, ["corvin", "located-in", "study"], "+ Canon holds “Corvin is in the hall”, which rules out any other."),
    (None, 0, POISONED, "- At tick 0, canon does not yet hold “Lord Aldous was poisoned by Corvin”."),
]


@pytest.mark.parametrize(("holder", "tick", "what", "line"), HARROW)
def test_harrow_house(harrow, holder, tick, what, line):
    found = lines(harrow, holder=holder, tick=tick, **{"record" if isinstance(what, str) else "claim": what})
    assert line in found
    assert len(found) <= 15


def test_whispers_and_one_way_portals(stage):
    whisper = {"id": "aside", "at": "hall", "actor": "ada", "volume": "whisper", "to": ["cy"], "says": [BORN]}
    stage.commit(tick=1, event=whisper)
    shows(stage, "- It was a whisper to Cy, so Ben caught no words.", holder="ben", claim=BORN)
    shows(stage, "- It was a whisper, which carries to no other space.", holder="cy", claim=BORN)
    speaker = "- The event aside says it, but Ada was the speaker, and gains no claim by speaking."
    shows(stage, speaker, holder="ada", claim=BORN)
    chute = {"id": "chute", "from": "hall", "to": "crypt", "sound": 9, "sight": 9, "one_way": True}
    stage.declare(entities=[{"id": "crypt", "kind": "place"}], portals=[chute])
    stage.commit(tick=2, event={"id": "moan", "at": "crypt", "speech": "Oh."})
    shows(stage, *["- Chute is one-way, and leads the other way."] * 2, holder="ada", record="moan")


def test_perception_is_explained_as_it_was_written(stage):
    stage.commit(tick=1, event={"id": "wave", "at": "hall", "shows": [BORN]})
    stage.commit(tick=1, records=[fact("shut", ["not", ["door", "is-open"]])])
    shows(stage, "+ Through door, the sight reached Cy at 0.6: clear.", holder="cy", record="wave")
    show = {"op": "commit", "tick": 2, "event": {"id": "nod", "at": "hall"}}
    stage.batch(requests=[show, {"op": "commit", "tick": 2, "records": [fact("open", ["door", "is-open"])]}])
    reply = stage.why(holder="cy", record="nod")
    assert (reply.verdict, reply.cut_short) == ("not-held", True)


def test_grants_and_views(stage):
    records = [fact("sky", ["world", "colour", "red"]), fact("oath", BORN, allow=["guild", "ben"])]
    stage.commit(tick=1, records=[*records, fact("curse", CURSED), fact("taken", ["key", "located-in", "ben"])])
    shows(stage, "+ It is public and about the world, so it is for everyone.", holder="dov", record="sky")
    shows(stage, "+ It allows Ben.", holder="ben", record="oath")
    shows(stage, "- It is granted only to Ben and guild, and Ada is no member of guild.", holder="ada", record="oath")
    shows(stage, "+ The world's own rules entitled Ben to it.", holder="ben", record="curse")
    shows(stage, "- Canon does not have “Ada carries key”.", holder="ada", record="curse")
    carried = "- Key was carried by Ben, in hall: what is inside a thing, or carried by another, is out of view."
    shows(stage, carried, holder="ada", record="taken")
    shows(
        stage,
        "+ Ada had the Fact key-at in view from tick 0 until tick 1.",
        holder="ada",
        claim=["key", "located-in", "hall"],
    )


def test_a_thing_is_missed_only_by_one_who_comes_back(stage):
    gone = {"holder": "ada", "claim": ["not", ["key", "located-in", "hall"]]}
    shows(stage, "- It is still there, in view.", **gone)
    shows(stage, "- Cy has never had “key is in hall” in view.", **gone | {"holder": "cy"})
    for tick, (what, place) in enumerate((("ada", "yard"), ("key", "study"), ("ada", "hall")), 1):
        stage.commit(tick=tick, records=[fact(f"move-{tick}", [what, "located-in", place])])
    away = "- Ada was in yard, and must be where it was, with sight, to miss it."
    shows(stage, away, as_of=stage.version - 1, **gone)
    shows(stage, "+ Ada found at tick 3 that key was gone.", "+ Key was in study, out of view.", **gone)


def test_either_spelling_of_a_symmetric_claim(stage):
    stage.declare(predicates=[{"id": "wed", "takes": "entity", "cardinality": "one", "inverse": "wed"}])
    stage.commit(tick=1, records=[held("old", ["ben", "wed", "cy"]), held("new", ["cy", "wed", "dov"])])
    ruled_out = "+ Ada holds “Cy wed Dov”, which rules out any other."
    displaced = "- Ada has it, but “Cy wed Dov” displaces it, being later."
    shows(stage, ruled_out, displaced, holder="ada", claim=["ben", "wed", "cy"])
    shows(
        stage,
        "- Holdings and tellings so far give it to Ada, and not to Ben.",
        holder="ben",
        claim=["dov", "wed", "cy"],
    )


def test_ranking_and_doubt(stage):
    rye = ["dov", "born-in", "Rye"]
    stage.commit(tick=1, records=[held("sure", BORN), held("unsure", CURSED, attitude="doubts")])
    stage.commit(tick=2, records=[held("guess", rye, attitude="believes")])
    firmer = "- Ada has it, but “Dov born in Ely” displaces it, being known or remembered, which is firmer."
    shows(stage, firmer, holder="ada", claim=rye)
    shows(stage, "- Ada doubts “key is cursed”, and what is doubted is never current.", holder="ada", claim=CURSED)
    stage.commit(tick=3, records=[held("proof", rye)])
    shows(stage, "+ That outranks “Dov born in Ely”, from the holding sure, being later.", holder="ada", claim=rye)
    shows(stage, firmer, holder="ada", claim=rye, as_of=stage.version - 1)


@pytest.mark.parametrize(
    ("transition", "line"),
    [
        ({"to": "forgotten"}, "- Ada forgot the holding old at tick 2."),
        ({"to": "retracted"}, "- The holding old was retracted at tick 2."),
        ({"to": "superseded", "by": "new"}, "- The holding old was superseded at tick 2 by the holding new."),
    ],
)
def test_transitions(stage, transition, line):
    stage.commit(tick=1, records=[held("old", BORN), held("new", CURSED)])
    stage.transition(record="old", tick=2, **transition)
    shows(stage, line, holder="ada", claim=BORN)
    shows(stage, line, holder="ada", record="old")
    assert stage.why(holder="ada", record="old", tick=1).verdict == "admitted"


def test_a_distortion_and_a_long_rumour(stage):
    stage.commit(tick=1, records=[held("t0", BORN)])
    for n in range(14):
        said = {"claim": CURSED} if n == 12 else {}
        teller, hearer = ("ben", "ada") if n % 2 else ("ada", "ben")
        stage.call(
            {"op": "transmit", "tick": 1, "id": f"t{n + 1}", "from": teller, "to": hearer, "source": f"t{n}", **said}
        )
    distorted = "+ Ada turned “Dov born in Ely” into “key is cursed”."
    shows(stage, distorted, "+ Left out: the tellers before that.", holder="ada", claim=CURSED)


def test_a_goal_goes_on_into_the_story(harrow):
    rules = "accuses(W, X) :- believes(W, :aldous, :poisoned-by, X), not canon(X, :is-dead, true)."
    shows(
        harrow,
        "+ At tick 5, the goal holds with X = :hob.",
        "+ accuses(:imre, :hob)",
        "+ Corvin was lying.",
        "+ not canon(:hob, :is-dead, true)",
        goal="accuses(:imre, X)",
        rules=rules,
        tick=5,
    )
    no = ("- nothing gives accuses(:imre, :corvin)", "- The study door was closed, so it passed no sight.")
    shows(harrow, *no, goal="accuses(:imre, :corvin)", rules=rules, tick=5)


def test_a_goal_that_fails_shows_each_try(world):
    rules = "e(1, 2). e(2, 1).\np(X, Y) :- e(X, Y).\np(X, Z) :- e(X, Y), p(Y, Z)."
    shows(world, "- nothing gives p(2, 9)", "- nothing gives p(1, 9) (see above)", goal="p(1, 9)", rules=rules)
    assert lines(world, goal="e(X, _), M = max Y : { e(Y, 9), Y > X }", rules=rules)[1:4] == [
        "- It fails with X = 1.",
        "+ e(1, 2)",
        "- M = max Y : { e(Y, 9), Y > 1 } has nothing to range over",
    ]
    assert lines(world, goal="problem(S, M)")[1:] == ["- nothing gives problem(S, M)"]


@pytest.mark.parametrize(("seed", "engine"), [(0, "sql"), (1, "sql"), (2, "pydatalog")])
@pytest.mark.sampled
def test_it_agrees_with_check_admit_and_query_on_random_worlds(seed, engine, tmp_path):
    teller = Teller(seed)
    with World.create(tmp_path / "random.omnia") as world:
        for write in teller.story(25):
            world.call(write)
        world.undo(version=world.version - 2)
        world.call({"op": "batch", "requests": [teller.commit(), teller.commit()]})
    with World.open(tmp_path / "random.omnia", engine=engine) as world:
        for _ in range(15 if engine == "sql" else 2):
            at = {"tick": teller.random.randint(0, teller.tick), **teller.maybe(0.2, as_of=world.version - 3)}
            holder, claim, record = teller.pick(AGENTS), teller.claim(), teller.pick(teller.records)[0]
            (finding,) = world.check(holder=holder, claims=[claim], **at).items
            reply = world.why(holder=holder, claim=claim, **at)
            assert (reply.verdict, reply.proof.holds) == (finding.verdict, finding.verdict == "holds")
            assert reply.proof.children
            if "believes" not in claim:
                assert world.why(claim=claim, **at).verdict == finding.canon
            reader = teller.pick([holder, holder, holder, None])
            reasons = [
                each.reason for each in world.admit(holder=reader, candidates=[{"record": record}], **at).refused
            ]
            if reasons != ["unknown"]:
                reply = world.why(holder=reader, record=record, **at)
                assert [reply.verdict] == (reasons or ["admitted"])
                assert reply.proof.children
                goal = f"{teller.pick(['may_know', 'witnessed', 'suppressed', 'future'])}(:{holder}, :{record})"
                assert world.why(goal=goal, **at).proof.holds == bool(world.query(goal=goal, **at).rows)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"record": "poisonin"}, "the record poisonin does not exist. Did you mean poisoning?"),
        ({"holder": "imra", "claim": POISONED}, "the holder imra is not declared. Did you mean imre?"),
        ({"holder": "imre", "goal": "now(T)"}, "a goal has no holder."),
        ({"goal": "believe(A, S, P, O)"}, "Did you mean believes?"),
    ],
)
def test_bad_questions(harrow, question, message):
    with pytest.raises(OmniaError, match=re.escape(message)):
        harrow.why(**question)


def test_the_command(omnia, saved, tmp_path):
    (tmp_path / "mine.dl").write_text('\nsays("a\\u001bb").\n')
    result = omnia("why", saved, "--goal", "says(X)", "--rules", "mine.dl")
    assert result.output.splitlines()[1] == '  ✓ says("a\\u001bb")  [mine.dl:2]'
    result = omnia("why", saved, "vic", "owes", 1, "--holder", "vic", "--json")
    reply = json.loads(result.output)
    assert (result.exit_code, reply["verdict"]) == (0, "unknown")
    assert list(reply["proof"]) == ["text", "holds", "rule", "source", "children"]
    for args, message in (
        ((), "ask about one thing"),
        (("--record", "first", "--rules", "mine.dl"), "goes with a goal"),
    ):
        result = omnia("why", saved, *args)
        assert (result.exit_code, message in result.output) == (2, True)
