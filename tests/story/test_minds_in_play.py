"""Dates, lies, conclusions and covert deeds in play. The scenes that each rule needs are in test_rules.py."""

import json
from datetime import datetime

import pytest

import omnia
from omnia import Game, OmniaError
from omnia.datalog.engine import Limits
from omnia.knowledge.core.calendar import HOUR, Calendar
from omnia.lab import scores
from omnia.story.audit import prompts as audit
from omnia.story.prose import times
from omnia.story.turn import script
from omnia.text import time_words
from tests.story.test_rules import DEBT, HOLDING, IN, SPY, SUSPICION, _answer, _evening, _keeps
from tests.support.stages import attempt, claims, dated, delta, fact, house, prompts, scripted, to_come

EVENING = Calendar(1, "hour", datetime(1900, 6, 1, 20))
# At 11:20 on the third day, which is tick 39.
SPANS = {
    "at ten": (38, 38),
    "At ten o'clock last night": (26, 26),
    "yesterday at 3 pm": (19, 19),
    "at a quarter to eleven last night": (26, 26),
    "at ten in the evening": (26, 26),
    "at two this morning": (30, 30),
    "at midnight": (28, 28),
    "at eleven": (39, 39),
    "between nine and eleven last night": (25, 27),
    "an hour ago": (38, 38),
    "two days ago at nine": (1, 1),
    "last night": (22, 32),
    "the night before last": (0, 8),
    "yesterday morning": (9, 15),
    "this morning": (33, 38),
    "on 2 June": (4, 27),
    "at hour 3": (3, 3),
    **dict.fromkeys(["moments ago", "ten years ago", "this evening", "on 31 June", "at tick 40", "at 99:00"]),
    **dict.fromkeys(["at one of the tables", "about ten men", "before ten", "until yesterday", "in room 3"]),
}


def _span(text, calendar, second):
    time = time_words.read(text, calendar.unit)
    return (span := time and times.span_of(time, calendar, second)) and span[:2]


@pytest.mark.parametrize("text", SPANS)
def test_words_of_time(text):
    assert _span(text, EVENING, 39 * HOUR + 1200) == SPANS[text]


@pytest.mark.parametrize("starts", [datetime(2000, 1, 1, 9), datetime(1871, 12, 30, 2, 30)])
@pytest.mark.parametrize(
    "scale",
    [(1, None), (2, "scene"), (10, "second"), (15, "minute"), (1, "hour"), (1, "day"), (1, "week"), (1, "year")],
)
def test_a_prompts_date_reads_back(scale, starts):
    calendar = Calendar(*scale, starts)
    for tick in (0, 1, 2, 7, 13, 59, 400, 401):
        text = f"{calendar.when(tick).capitalize()}, Bob was in the hall."
        assert _span(text, calendar, 401 * calendar.tick_seconds) == (tick, tick), text


def test_a_day_is_numbered_as_the_prompts_opening_numbers_it():
    assert Calendar(1, "day", datetime(2000, 1, 1, 9)).when(3) == "on day 3"


def test_with_no_timescale_a_number_is_a_tick():
    assert _span("at ten", Calendar(1, None, datetime(2000, 1, 1, 9)), 12 * 60) == (10, 10)


STUDY = "Ann", IN, "the study"
THEN, NOW = [dated(2, "ann", IN, "study")], [["ann", IN, "study"]]
# The question, her sentence, the extractor's words of time, and the claims. With none, it is undated.
READINGS = [
    ("Well?", "I was in the study at ten.", None, THEN),
    ("Well?", "I was in the study three hours ago.", "three hours ago", THEN),
    ("Well?", "I was in the study at ten.", "at nine", THEN),
    ("Well?", "I was in the study when the bell rang in the study.", None, []),
    ("Well?", "During the bell in the study I was there.", None, THEN),
    ("Well?", "During the bell in the study Ann was there.", None, THEN),
    ("Well?", "When the bell cracked I was in the study.", None, []),
    ("Where were you at ten?", "In the study.", None, THEN),
    ("Where were you at ten?", "I was in the study earlier.", None, []),
    ("Where were you at ten?", "I am in the study.", None, NOW),
    ("Where were you?", "In the study.", None, []),
    ("Well?", "I had been in the study.", None, []),
    ("Well?", "I will be in the study at ten.", None, []),
    ("Well?", "Gestern war ich im Arbeitszimmer.", "Gestern", []),
    ("Well?", "Bob was asleep at ten, but I am in the study.", None, NOW),
    ("Well?", "I am in the study tonight.", "in the study", NOW),
]


def test_code_dates_a_claim_whatever_the_extractor_gives():
    with _evening() as world:
        for question, sentence, when, expected in READINGS:
            (found,) = claims((1, *STUDY))["claims"]
            reply = {"claims": [found | ({"when": when} if when else {})]}
            model = scripted(actor=[sentence, "So.", "So."], extractor=[reply])
            line = omnia.ask(world, question, holder="ann", provider=model).lines[0]
            assert ([each.claim for each in line.claims], line.undated) == (expected, [] if expected else NOW), sentence


def test_she_may_have_been_in_a_place_that_the_world_lacks():
    with house() as world:
        for line, is_kept in (("I was at home.", True), ("I am at home.", False)):
            model = scripted(actor=[line, "So.", "So."], extractor=[claims((1, "Ann", IN, "home"))])
            assert omnia.ask(world, "Eh?", holder="ann", provider=model).lines[0].kept == is_kept


def test_an_event_that_she_lacks_or_has_only_heard_of_dates_nothing():
    with _evening() as world:
        world.commit(tick=5, event={"id": "ambush", "at": "garden", "label": "An ambush."})
        world.commit(tick=5, event={"id": "talk", "at": "hall", "actor": "bob", "speech": "There was an ambush."})
        answer = omnia.ask(
            world, "Eh?", holder="ann", provider=scripted(actor=["I was in the hall during the ambush."])
        )
        assert (answer.lines[0].claims, answer.lines[0].undated) == ([], [["ann", IN, "hall"]])


def test_a_date_from_the_question_is_lost_on_one_who_missed_it():
    with _evening() as world:
        world.commit(tick=5, records=[fact("dee", IN, "hall")])
        game = Game(world)
        game.play('I whisper to Ann, "Where was Cy at ten?"', actor="bob")
        assert "You know that at 22:00 on 1 June, Cy was in the study." in game.view("ann").text
        game.play('"Cy was in the study."', actor="ann")
        assert world.query(goal="o:heard(A, :ann, C)").rows == [{"A": "bob", "C": dated(2, "cy", IN, "study")}]


@pytest.mark.thorough
def test_the_mock_witness_answers_and_the_save_passes_its_audit(tmp_path):
    with _evening(path=tmp_path / "s.omnia", rules=SUSPICION) as world:
        answer = omnia.ask(world, "Where were you at ten?", holder="ann", from_="bob", provider="mock")
        assert answer.text == "At 22:00 on 1 June, I was in the study."
        assert world.check(holder="bob", tick=5, claims=THEN).items[0].verdict == "holds"
        game = Game(world)
        game.play('"Ann, where was Cy at ten? Cy owes gold."', actor="bob")
        assert "Cy was in the study" in game.play(actor="ann").prose
        assert [each for each in audit.audit(world._session) if each.fault or each.is_weak] == []


def test_what_she_recalls_stays_within_her_budget():
    with _evening() as world:
        model = scripted(actor=["Hm."])
        omnia.ask(world, "Who was where tonight?", holder="ann", budget=100, provider=model)
        assert len(model.requests[0].fields["view"]) <= 400


def test_the_lab_sets_a_dated_claim_against_those_of_its_own_tick_alone():
    with _evening() as world:
        said = "I am in the hall. I was in the study at ten. I was in the attic at ten."
        lines = omnia.ask(world, "Eh?", holder="ann", provider=scripted(actor=[said])).lines
        uttered = [scores.Utterance("ann", line, is_thought=not n) for n, line in enumerate(lines)]
        found = scores.of_minds(world, uttered, [], 5)
        assert (found["thought_against_said"], found["self_consistency"]) == (0, 0)


def test_hearers_cannot_tell_a_lie_by_its_place():
    def heard(*hers):
        with house(*({**HOLDING, "claim": each} for each in hers)) as world:
            Game(world).play('"Bob is a spy. Cy is a spy."', actor="ann")
            return Game(world).view("bob").text, [row["C"] for row in world.query(goal="o:lied(:ann, C)").rows]

    (honest, none), (mixed, lies) = heard(SPY, ["cy", "is-spy"]), heard(["not", SPY], ["cy", "is-spy"])
    assert (mixed, none, lies) == (honest, [], [SPY])


def test_what_she_said_under_a_guard_is_not_repeated_once_it_shuts():
    declared = {"rules": f"{SUSPICION} released(:hush, :bob).", **_keeps(DEBT["claim"])}
    with house({**DEBT, "holder": "ann"}, **declared) as world:
        assert omnia.ask(world, "Eh?", holder="ann", from_="bob", provider=scripted(actor=["Bob is a spy."])).recorded
        assert _answer(world, "Bob is a spy.") is None


CAUGHT = "o:doubts(A, Who, Claim) :- o:heard(A, Who, Claim), o:heard(A, Who, Other), o:refutes(A, Other)."


@pytest.mark.thorough
def test_the_player_is_told_what_she_comes_to_and_undo_takes_it_back():
    with _evening({**DEBT, "holder": "bob", "claim": ["cy", "owes", "gold"]}, rules=f"{SUSPICION} {CAUGHT}") as world:
        game = Game(world, player="ann", provider=scripted(actor=['"Cy owes gold."', '"Fine weather."']))
        game.play("(Hm.)")
        game.play(actor="bob")
        assert game.news()[1:] == ["You conclude that Cy is a spy. (Because Cy owes gold.)"]
        game.retry()
        assert world.query(goal="o:concludes(:ann, C)").rows == []
        game.play('"I was in the study at nine."', actor="bob")
        assert game.news()[1:] == ["You begin to doubt the word of Bob."]
        game.play('"Cy owes rent."', actor="bob")
        assert game.news()[1:] == []
        game.undo()
        assert world.query(goal="o:doubts(A, Who, C)").rows == []


def test_minds_reason_as_the_tick_moves_and_other_worlds_write_no_advance():
    rule = "o:concludes(A, ( :bob :is-spy )) :- o:knows(A, ( o:at 1 ( :bob o:located-in :hall ) ))."
    for declared in ({"rules": rule}, {}):
        with house(**declared) as world:
            game = Game(world, player="ann")
            game.play("(Hm.)")
            assert world.query(goal="triple(A, rdf:type, o:Advance)").rows == []
            game.play("*waits an hour*")
            assert len(world.query(goal="triple(A, rdf:type, o:Advance)").rows) == len(declared)
            assert game.news()[-1].startswith("You conclude that Bob is a spy.") == bool(declared)


@pytest.mark.parametrize("prose", ['"Bob owes 1."', "*lights the lamp*"])
def test_a_runaway_rule_fails_the_turn_and_writes_nothing(prose):
    rules = """
        o:concludes(A, ( :bob :owes 1 )) :- o:holds(A, ( :lamp :is-lit )).
        o:concludes(A, ( :bob :owes M )) :- o:holds(A, ( :bob :owes N )), M = N + 1.
    """
    with house(rules=rules) as world:
        world._session.limits = Limits(rounds=20)
        ruling = {"success": True, "sets": [delta("lamp", "is-lit")]}
        game = Game(world, provider=scripted(architect=[ruling], extractor=[claims((1, "Bob", "owes", 1))]))
        game.play("(Hm.)", actor="ann")
        version = world.version
        with pytest.raises(OmniaError) as refused:
            game.play(prose, actor="ann")
        assert (refused.value.code, world.version, game.turn) == ("too-large", version, 1)


def test_nothing_of_a_covert_deed_reaches_others_but_what_it_leaves_in_view():
    with house(fact("dee", IN, "attic")) as world:
        game = Game(world)
        game.play("*quietly opens the door*", actor="ann")
        game.play("*takes the lamp without being seen*", actor="ann")
        game.play("*secretly goes to the attic*", actor="ann")
        assert [game.news(each, since=0) for each in ("bob", "cy", "dee")] == [[], [], []]
        assert "the door is open" in game.view("bob").text and game.view("dee").present == ["Ann"]
        assert "lamp" not in game.view("bob").things
    # A ruling that does not say is read by the words.
    with house() as world:
        attempt(world, "secretly nods")
        assert Game(world).news("bob") == []


def test_a_scripted_step_keeps_its_new_fields():
    def cue(name, **event):
        event = {"id": name, "at": "hall", "label": f"The {name}.", **event}
        made = script.Cue(name=name, needs=[], request={"op": "commit", "tick": 1, "event": event})
        return script.Cue(**json.loads(made.model_dump_json(by_alias=True, exclude_none=True)))

    with house() as world:
        game = Game(world)
        to_come(
            world,
            [
                cue("theft", actor="bob", covert=True, noticed_by=["dee"], sets=[["lamp", IN, "bob"]]),
                cue("fib", actor="bob", lies=[dated(0, "bob", IN, "vault")], unnoticed_by=["ann"]),
                cue("ghost", actor="dee", covert=True),
                cue("entry", actor="dee", does=[["dee", IN, "hall"]], covert=True),
            ],
        )
        turn = game.play("*waits an hour*", actor="ann")
        assert turn.notes == ["skipped ghost: dee is somewhere else."]
        assert game.news("ann") == ["Ann waits an hour."]
        assert game.news("cy") == ["You heard muffled voices from the hall."]
        assert "The theft." in game.news("dee")
        assert not [each for each in prompts(game) if "theft" in each]
