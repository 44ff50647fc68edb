"""Each rule of play in prose. Without any one of them, one of these must fail (`make mutants`)."""

import pytest

import omnia
from omnia import Game, OmniaError
from omnia.story.turn import script
from tests.support.stages import (
    PLANTED,
    attempt,
    canon,
    claims,
    dated,
    delta,
    denial,
    fact,
    house,
    prompts,
    scripted,
    to_come,
)

IN, OPEN = "located-in", "is-open"
HOLDING = {"kind": "holding", "holder": "ann"}
DISGUISED = [
    *(fact("dee", IN, "hall"), fact("dee", "appears-as", "monk")),
    {**HOLDING, "claim": ["dee", "is-called", "Deirdre"]},
]
# The prose, what the Architect sets, Facts beforehand, and why it fails or None.
DEEDS = {
    "take": ("takes the lamp", [("lamp", IN, "ann")], [], None),
    "give": ("gives it", [("coin", IN, "bob")], [fact("coin", IN, "ann")], None),
    "drop": ("drops it", [("coin", IN, "nook")], [fact("coin", IN, "ann")], None),
    "take from afar": ("takes the gem", [("gem", IN, "ann")], [], "It is out of your reach."),
    "put afar": ("throws the lamp", [("lamp", IN, "cy")], [], "It is out of your reach."),
    "send a thing ahead": ("goes", [("ann", IN, "attic"), ("lamp", IN, "attic")], [], "You cannot reach the attic."),
    "take from a closed box": ("takes it", [("coin", IN, "ann")], [], "It is out of your reach."),
    "open it and take": ("takes it", [("box", OPEN), ("coin", IN, "ann")], [], None),
    "put in a closed box": ("stows it", [("lamp", IN, "box")], [], "You find a box shut."),
    "pick a pocket": ("takes it", [("bag", IN, "ann")], [], "It is out of your reach."),
    "rob a sleeper": ("takes it", [("bag", IN, "ann")], [fact("bob", "is-asleep")], None),
    "take what is hidden": ("takes it", [("pin", IN, "ann")], [], "It is out of your reach."),
    "take what she hid": ("takes it", [("pin", IN, "ann")], [{**HOLDING, "claim": ["pin", IN, "hall"]}], None),
    "a box in itself": ("packs", [("box", OPEN), ("box", IN, "coin")], [], ""),
    "two in each other": ("packs", [("note", IN, "lamp"), ("lamp", IN, "note")], [], ""),
    "climb into him": ("climbs", [("ann", IN, "bob")], [], ""),
    "hide": ("hides", [("ann", IN, "box")], [fact("box", OPEN)], None),
    "get out of a closed box": ("climbs out", [("ann", IN, "hall")], [fact("ann", IN, "box")], "shut."),
    "reach out of it": ("takes it", [("lamp", IN, "ann")], [fact("ann", IN, "box")], "shut."),
    "get down": ("jumps down", [("ann", IN, "hall")], [fact("ann", IN, "bob")], None),
    "two places at once": ("goes up", [("ann", IN, "attic"), ("ann", IN, "vault")], [], ""),
    "give to a guise": ("pays the monk", [("lamp", IN, "monk")], DISGUISED, None),
    "by her own name": ("pays Deirdre", [("lamp", IN, "dee")], DISGUISED, "You cannot reach Deirdre."),
    "the guise, by that name": ("lights Deirdre", [("monk", "is-lit")], DISGUISED, "You cannot reach a hooded monk."),
    "pull him out": ("pulls Bob out", [("box", OPEN), ("bob", IN, "hall")], [fact("bob", IN, "box")], None),
    "search elsewhere": ("searches the attic", [], [], "You cannot reach the attic."),
    "move him": ("shoves Bob", [("bob", IN, "nook")], [], ""),
    "cross the room": ("goes to the nook", [("ann", IN, "nook")], [], None),
    "go up": ("goes up", [("ann", IN, "attic")], [], None),
    "a closed door": ("goes in", [("ann", IN, "study")], [], "You find the door shut."),
    "open it and go": ("goes in", [("door", OPEN), ("ann", IN, "study")], [], None),
    "a locked way": ("goes down", [("ann", IN, "cellar")], [], "You find the hatch shut."),
    "open a lock": ("opens it", [("door", OPEN)], [fact("door", "is-locked")], "You cannot get the door open."),
    "unlock unlicensed": ("unlocks it", [("hatch", "is-locked", None, True)], [], ""),
    "a window": ("goes out", [("ann", IN, "garden")], [], "There is no such way from here."),
    "a secret door": ("opens the wall", [("panel", OPEN)], [], "It is out of your reach."),
    "bound": ("goes up", [("ann", IN, "attic")], [fact("ann", "is-locked")], "You cannot get away."),
    "an everyday change": ("lights the lamp", [("lamp", "is-lit")], [], None),
    "of herself": ("turns", [("ann", "faces", "nook")], [fact("ann", IN, "hall", visibility="private")], None),
    "a private one": ("turns him", [("bob", "is-spy")], [], ""),
    "put him to sleep": ("sings", [("bob", "is-asleep")], [], ""),
    "wake him": ("shakes Bob", [("bob", "is-asleep", None, True)], [fact("bob", "is-asleep")], None),
    "her own word": ("scratches hello on the lamp", [("lamp", "bears", "Hello")], [], None),
    "a word in view": ("copies it", [("lamp", "bears", "rose")], [fact("box", "bears", "rose")], None),
    "a secret word": ("scratches the lamp", [("lamp", "bears", PLANTED)], [], ""),
    "any number": ("scratches the lamp", [("lamp", "bears", 1871)], [], ""),
    "what is so already": ("nods", [("gem", IN, "study"), ("gem", "is-spy", None, True), ("gem", OPEN)], [], None),
}


@pytest.mark.parametrize("name", DEEDS)
def test_constraints(name):
    prose, sets, before, reason = DEEDS[name]
    with house(*before) as world:
        was = world.canon().model_dump()
        turn, news = attempt(world, prose, *(delta(*each) for each in sets))
        assert turn.beats[0].success == (reason is None), turn.notes
        assert (world.canon().model_dump() == was) == (reason is not None or name == "what is so already")
        assert reason is None or ("and fails" in news and news.endswith(reason))


def test_a_world_adds_its_own_constraints():
    rules = """
        forbidden(A, "It is {:vault} hot.") :- sets(A, :lamp, o:located-in, A).
        forbidden(A, "Leave it.") :- unsets(A, :stairs, o:is-open, _).
        permitted(A, :hatch, :is-locked) :- handles(A, :hatch).
        permitted(A, :ann, :owes) :- handles(A, :bob).
        discoverable(A, :planted) :- handles(A, :note).
    """
    with house(rules=rules) as world:
        assert attempt(world, "takes the lamp", delta("lamp", IN, "ann"))[1].endswith("It is {:vault} hot.")
        assert attempt(world, "blocks it", delta("stairs", OPEN, denied=True))[1].endswith("Leave it.")
        attempt(world, "borrows from Bob", delta("ann", "owes", 7))
        assert canon(world, "ann", "owes") == [7]
        assert "7" not in world.context(holder="bob", tick=0).text
        secret = [delta("vault", "password", PLANTED)]
        assert PLANTED not in attempt(world, "studies the lamp", shows=secret)[1]
        assert PLANTED in attempt(world, "studies the note", shows=secret)[1]
        assert PLANTED not in world.context(holder="bob", tick=0).text
        attempt(world, "unlocks the hatch", delta("hatch", "is-locked", denied=True), delta("ann", IN, "cellar"))
        assert canon(world, "ann", IN) == ["cellar"]


def test_she_finds_only_what_is_there_to_find():
    shows = [delta("pin", IN, "hall"), delta("coin", IN, "box"), delta("coin", "is-lit"), delta("gem", IN, "study")]
    with house(fact("coin", "is-lit")) as world:
        assert attempt(world, "looks about", shows=shows)[1] == "Ann looks about. a pin is in the hall."
        assert "a pin" in Game(world).view("bob").things
        assert attempt(world, "opens the box", delta("box", OPEN), shows=shows)[1].endswith(". a coin is in a box.")
        assert attempt(world, "examines the coin", shows=shows)[1].endswith(". a coin is lit.")


def test_the_architect_is_told_what_bears_on_the_action():
    with house(fact("bob", "is-asleep"), {**HOLDING, "claim": ["gem", IN, "study"]}, fact("gem", "is-spy")) as world:
        attempt(world, "reaches past the box for the gem")
        (prompt,) = prompts(Game(world), role="architect")
    for told in ('"hatch", "relation": "is-locked"', '"gem", "relation": "is-spy"', "- door: the door"):
        assert told in prompt
    assert all(f'"{each}", "relation": "located-in"' in prompt.partition("Findable:")[0] for each in ("coin", "pin"))
    assert [line.split(":")[0] for line in prompt.partition("can be set:\n")[2].partition("\n\n")[0].splitlines()] == [
        f"- {each}" for each in ("bears", "faces", "is-lit", "is-locked", "is-asleep", "is-open", "located-in")
    ]
    assert PLANTED not in prompt


@pytest.mark.parametrize("state", ["is-asleep", "is-stunned"])
def test_nobody_acts_helpless(state):
    with house(fact("ann", state)) as world:
        game = Game(world)
        assert game.next_actor == "bob"
        with pytest.raises(OmniaError, match="cannot act"):
            game.play("*gets up*", actor="ann")


def test_her_view_lists_what_she_sees():
    with house(fact("coin", IN, "ann")) as world:
        view = Game(world).view("ann")
        assert (view.place, view.when, view.present, view.carried) == ("the hall", "evening", ["Bob"], ["a coin"])
        assert view.things == ["a box", "a lamp", "a note"]
        assert view.exits == ["the door (closed)", "the hatch, to the cellar", "the stairs, to the attic"]
        world.commit(tick=0, records=[fact("ann", "is-blind")])
        assert Game(world).view("ann").exits == []


def test_a_closed_door_leads_nowhere_until_she_has_read_of_the_place():
    with house() as world:
        flap = {"id": "flap", "from": "hall", "to": "den", "sound": 0, "sight": 4}
        world.declare(entities=[{"id": "den", "kind": "place", "label": "den"}], portals=[flap])
        world.commit(tick=0, records=[denial("flap", OPEN), {**HOLDING, "text": "A sudden noise."}])
        assert "flap (closed)" in Game(world).view("ann").exits
        world.commit(tick=0, records=[{**HOLDING, "text": "There is a den."}])
        assert "flap (closed), to den" in Game(world).view("ann").exits


def test_each_witness_reads_his_own_names():
    known = [{**HOLDING, "claim": ["dee", "is-called", "Deirdre"]}]
    with house(*known, *({**HOLDING, "text": f"Chatter {n}, " * 9} for n in range(20))) as world:
        game = Game(world, budget=100)
        game.play("*looks for deirdre and {:vault}*", actor="ann")
        assert game.news("bob") == ["Ann looks for a masked woman and (:vault)."]


def test_faint_events_leave_inklings_and_nothing_more():
    with house(fact("dee", IN, "garden")) as world:
        game = Game(world)
        game.play('"The butler did it."', actor="ann")
        assert game.news("cy") == ["You heard muffled voices from the hall."]
        assert game.news("dee") == ["You glimpsed movement in the hall."]
        assert "butler" not in game.view("cy").text
        game.play('I shout "Cy!"', actor="cy")
        game.play("*opens the door*", actor="ann")
        assert game.news("cy") == ["You heard movement from the hall."]
        game.play("*shrugs*", actor="ann")
        assert game.news("cy") == []
    with house() as world:
        Game(world).play('I shout "Ho!"', actor="cy")
        assert Game(world).news("dee") == ["You heard muffled voices from somewhere near."]
    with house(
        fact("dee", IN, "garden"), denial("stairs", OPEN, visibility="private"), fact("cy", IN, "attic")
    ) as world:
        Game(world).play('I shout "Ho!"', actor="cy")
        assert Game(world).news("ann") == ["You heard muffled voices from somewhere near."]


def test_one_who_is_hidden_stays_so():
    with house(fact("ann", IN, "box")) as world:
        game = Game(world)
        game.play('"I am a spy." *scratches her nose* *opens the box*', actor="ann")
        assert game.news("bob") == ["Someone out of sight says: “I am a spy.”", "Something stirs, out of sight."]
        assert "Ann is a spy" not in game.view("bob").text
        assert "Ann scratches her nose." in game.news("ann")


def test_nobody_can_tell_whose_word_a_hidden_voice_is():
    rules = "o:concludes(A, ( :gem :is-lit )) :- o:heard(A, _, ( _ :is-spy )). o:doubts(A, W, C) :- o:heard(A, W, C)."
    with house(fact("cy", IN, "box"), {**HOLDING, "holder": "cy", "claim": ["bob", "is-spy"]}, rules=rules) as world:
        game = Game(world)
        game.play('"Bob is a spy."', actor="cy")
        hers = " ".join([game.view("ann").text, *game.news("ann"), game.notebook("ann").model_dump_json()])
        assert "you heard that Bob is a spy" in hers and "Cy" not in hers


def test_her_notebook_spells_a_claim_out_only_where_the_words_do_not():
    with house() as world:
        for n, speech in enumerate(("“Cy is a spy.”", "“Beware of Cy.”")):
            event = {"id": f"e{n}", "at": "hall", "actor": "bob", "speech": speech, "says": [["cy", "is-spy"]]}
            world.commit(tick=0, event=event)
        told = [note.text for note in Game(world).notebook("ann").told]
        assert told == ["“Beware of Cy.” (You heard that Cy is a spy.)", "“Cy is a spy.”"]


FLUSHES = {
    "opens the box": [delta("box", OPEN)],
    "searches the box": [],
    "reaches in": [delta("bob", IN, "hall")],
}


@pytest.mark.parametrize("prose", FLUSHES)
def test_one_who_hides_in_a_thing_is_found_by_looking_in_it(prose):
    with house(fact("bob", IN, "box"), fact("box", OPEN)) as world:
        assert Game(world).view("ann").present == []
        attempt(world, prose, *FLUSHES[prose])
        assert Game(world).view("ann").present == ["Bob"]


def _called(holder, entity, name):
    return {"kind": "holding", "holder": holder, "claim": [entity, "is-called", name]}


ANN_KNOWS = _called("ann", "dee", "Deirdre")
AJAR = fact("door", OPEN)
LOUDLY = 'I shout, "{}"'.format
# What Ann says, whom the extractor takes it to be about, Facts beforehand, and which of Bob and Cy gain the claim.
# Bob is with her, and Cy behind a door.
FOLLOWED = {
    "by a label": (LOUDLY("Bob is a spy."), "bob", [AJAR], "bob cy"),
    "by a name that one has": (
        LOUDLY("Deirdre is a spy."),
        "dee",
        [AJAR, ANN_KNOWS, _called("cy", "dee", "Deirdre")],
        "cy",
    ),
    "by a title alone": (
        '"Lady Grey is a spy."',
        "dee",
        [_called("ann", "dee", "Lady Grey"), _called("bob", "dee", "Lady Ash")],
        "",
    ),
    "by her looks": ('"The woman is a spy."', "dee", [_called("bob", "dee", "Deirdre")], "bob"),
    "by a label that he knows as another": ('"Cy is a spy."', "cy", [_called("bob", "cy", "Mr Ash")], ""),
    "I, heard unseen": (LOUDLY("I am a spy."), "ann", [AJAR], "bob"),
    "I, seen through a window": (LOUDLY("I am a spy."), "ann", [fact("cy", IN, "porch")], "bob cy"),
    "I, from hiding": ('"I am a spy."', "ann", [fact("ann", IN, "box")], ""),
    "you, to the blind": ('"You are a spy."', "bob", [fact("bob", "is-blind")], "bob"),
    "she, of one just named": ('"See Cy? She is a spy."', "cy", [], "bob"),
    "of nobody that she named": ('"Fine weather."', "cy", [], ""),
}
PORCH = {
    "entities": [{"id": "porch", "kind": "place"}],
    "portals": [{"id": "arch", "from": "hall", "to": "porch", "sound": 9, "sight": 9}],
}


def _accusing(world, about, sentence=1):
    """A game whose extractor finds that one is a spy, by Ann's name for her."""
    names = {"ann": "Ann", "bob": "Bob", "cy": "Cy", "dee": "a masked woman"}
    hers = world.query(goal=f"believes(:ann, :{about}, o:is-called, Name)").rows
    name = hers[0]["Name"] if hers else names[about]
    return Game(world, provider=scripted(extractor=[claims((sentence, name, "is-spy"))]))


def _believers(world, about):
    return " ".join(sorted(row["A"] for row in world.query(goal=f"believes(A, :{about}, :is-spy, true)").rows))


@pytest.mark.parametrize("name", FOLLOWED)
def test_a_hearer_gains_a_claim_only_about_whom_the_words_name_for_him(name):
    prose, about, before, gainers = FOLLOWED[name]
    with house(*before, fact("dee", IN, "cellar"), **PORCH) as world:
        game = _accusing(world, about, prose.count("?") + 1)
        game.play(prose, actor="ann")
        assert _believers(world, about) == gainers
        assert ("You heard that" in game.view("bob").text) == ("bob" in gainers)


def test_a_bare_answer_is_lost_on_one_who_missed_the_question():
    with house(fact("cy", IN, "hall")) as world:
        Game(world).play('I whisper to Ann, "Is the masked woman a spy?"', actor="bob")
        _accusing(world, "dee").play('"Yes."', actor="ann")
        assert _believers(world, "dee") == "bob"


def test_an_asker_follows_her_wherever_he_is():
    with house({**HOLDING, "claim": ["ann", "is-spy"]}, {**HOLDING, "claim": ["dee", "is-spy"]}, ANN_KNOWS) as world:
        model = scripted(actor=["I am a spy. Deirdre is a spy."])
        omnia.ask(world, "Well?", holder="ann", from_="cy", provider=model)
        assert (_believers(world, "ann"), _believers(world, "dee")) == ("ann cy", "ann")


def test_reading_is_a_source():
    with house() as world:
        world.transmit(tick=0, from_="cy", to="note", intent="deceptive", claim=["bob", "is-spy"], text="Watch Bob.")
        assert "Watch Bob." in attempt(world, "reads the note", reads=["note"])[1]
        assert "Watch Bob." not in attempt(world, "nods", reads=["note"], actor="bob")[1]


SAYING = {
    "held": ([{**HOLDING, "claim": ["bob", "is-spy"]}], ("Bob", "is-spy"), "honest"),
    "doubted": ([{**HOLDING, "claim": ["bob", "is-spy"], "attitude": "doubts"}], ("Bob", "is-spy"), "honest"),
    "a lie": ([{**HOLDING, "claim": ["bob", "is-spy"]}], ("Bob", "is-spy", None, True), "deceptive"),
    "another value": ([{**HOLDING, "claim": ["box", "password", "oak"]}], ("box", "password", "ash"), "deceptive"),
    "denying another": ([{**HOLDING, "claim": ["box", "password", "oak"]}], ("box", "password", "ash", True), "honest"),
    "respelt": ([{**HOLDING, "claim": ["bob", "owes", 14]}], ("Bob", "owes", "14"), "honest"),
    "a label": ([], ("Ann", "is-called", "Ann"), ""),
    "unknown": ([fact("bob", "is-spy")], ("Bob", "is-spy"), None),
    "withheld": ([{**HOLDING, "claim": ["bob", "is-spy"], "accessibility": "suppressed"}], ("Bob", "is-spy"), None),
    "future": ([], ("Cy", "is-spy"), None),
    "of nothing in the world": ([], ("Bob", IN, "Narnia"), None),
    "guarded": ([{**HOLDING, "claim": ["ann", "is-spy"]}], ("Ann", "is-spy"), None),
    "guarded, of her guise": (
        [{**HOLDING, "claim": ["ann", "is-spy"]}, fact("ann", "appears-as", "monk")],
        ("monk", "is-spy"),
        None,
    ),
    "her cover": ([], ("Ann", "owes", "rent"), "deceptive"),
}
GUARD = {"id": "mole", "holder": "ann", "keeps": [["ann", "is-spy"]], "pretends": [["ann", "owes", "rent"]]}


@pytest.mark.parametrize("name", SAYING)
def test_what_is_cut_and_what_is_told(name):
    before, claim, intent = SAYING[name]
    with house(*before, guards=[GUARD]) as world:
        world.commit(tick=9, records=[{**HOLDING, "claim": ["cy", "is-spy"]}])
        said = "Bob, the box and I, Ann: oak, ash or rent."
        model = scripted(actor=[f"{said} Well.", "So."], extractor=[claims((1, *claim))])
        answer = omnia.ask(world, "Eh?", holder="ann", from_="cy", tick=0, provider=model)
        assert answer.text == ("Well. So." if intent is None else f"{said} Well.")
        intents = world.query(goal="transmitted(:ann, :cy, _T), triple(_T, o:intent, I)").rows
        assert [row["I"].lower().rpartition(":")[2] for row in intents] == ([intent] if intent else [])


def test_what_she_holds_only_as_common_ground_is_no_lie():
    with house() as world:
        world.transmit(tick=0, from_="ann", to="bob", claim=["cy", "is-spy"], intent="deceptive")
        (found,) = claims((1, "Cy", "is-spy"))["claims"]
        model = scripted(actor=["Bob thinks Cy a spy."], extractor=[{"claims": [{**found, "believer": "Bob"}]}])
        answer = omnia.ask(world, "Eh?", holder="ann", from_="cy", tick=0, provider=model)
        assert [each.verdict for line in answer.lines for each in line.claims] == ["holds"]
        assert world.query(goal="transmitted(:ann, :cy, _T), triple(_T, o:claim, Claim)").rows == []


def test_a_guard_counts_only_those_who_can_hear():
    rules = "released(:mole, :cy)."
    with house({**HOLDING, "claim": ["ann", "is-spy"]}, fact("cy", IN, "hall"), guards=[GUARD], rules=rules) as world:
        assert "spy" not in Game(world).view("ann").text
        world.commit(tick=0, records=[fact("bob", "is-asleep")])
        assert "spy" in Game(world).view("ann").text


def _cue(name, tick, needs=(), **request):
    return script.Cue(name=name, needs=list(needs), request={"op": "commit", "tick": tick, **request})


def test_authored_steps_are_written_or_skipped():
    with house(fact("cy", "is-asleep")) as world:
        game = Game(world)
        to_come(
            world,
            [
                _cue("bell", 1, event={"id": "bell", "at": "hall", "actor": "bob", "label": "{:bob} rings."}),
                _cue("snore", 1, event={"id": "snore", "at": "study", "actor": "cy"}),
                _cue("away", 1, event={"id": "away", "at": "hall", "actor": "dee"}),
                _cue("echo", 2, ["away"], event={"id": "echo"}),
                _cue(
                    "enter", 2, event={"id": "enter", "at": "hall", "actor": "dee"}, records=[fact("dee", IN, "hall")]
                ),
                _cue("late", 3, event={"id": "late"}),
            ],
        )
        turn = game.play("*waits two hours*", actor="ann")
    assert [beat.record for beat in turn.beats[1:]] == ["bell", "enter"]
    assert turn.notes == [
        "skipped snore: cy cannot act.",
        "skipped away: dee is somewhere else.",
        "skipped echo: it follows away, which did not happen.",
    ]


def _idle(world, turns):
    game = Game(world, player="ann")
    for _ in range(turns):
        game.play("(Hm.)")


ROUTINES = {
    "by open ways": ("dee", "hall", [fact("ann", IN, "garden")], True),
    "two rooms on": ("dee", "study", [fact("ann", IN, "garden"), fact("door", OPEN)], True),
    "a closed door": ("dee", "study", [fact("ann", IN, "garden")], False),
    "where no portal leads": ("dee", "town", [], True),
    "not before the player": ("bob", "attic", [], False),
}


@pytest.mark.parametrize("name", ROUTINES)
def test_routines(name):
    agent, place, before, arrives = ROUTINES[name]
    rules = f"routine(:{agent}, :{place}) :- hour(20). routine(:cy, :town) :- hour(7)."
    with house(*before, rules=rules, entities=[{"id": "town", "kind": "place"}]) as world:
        _idle(world, 1)
        assert (canon(world, agent, IN) == [place]) == arrives
        assert canon(world, "cy", IN) == ["study"]


@pytest.mark.parametrize("state", [fact("cy", IN, "study", visibility="private"), fact("dee", "is-stunned")])
def test_nobody_gossips_from_hiding_or_to_the_helpless(state):
    news = {"kind": "holding", "holder": "cy", "claim": ["bob", "owes", "news"]}
    with house(news, fact("dee", IN, "study"), fact("bob", IN, "study", visibility="private"), state) as world:
        _idle(world, 9)
        assert world.query(goal="transmitted(:cy, To, _)").rows == []


def test_gossip_is_real_tellings_of_what_is_news():
    hers = {"kind": "holding", "holder": "cy"}
    secrets = [
        fact("box", "owes", "granted", allow=["cy"]),
        {**hers, "claim": ["box", "owes", "classified"], "classification": "spoiler"},
        {**hers, "claim": ["box", "owes", "guarded"]},
        {**hers, "claim": ["cy", "owes", "her own"]},
        {**hers, "claim": ["monk", "owes", "her guise's"]},
        fact("cy", "appears-as", "monk"),
    ]
    guard = {"id": "hush", "holder": "cy", "keeps": [["box", "owes", "guarded"]]}
    news = {**hers, "id": "news", "claim": ["bob", "owes", "news"]}
    with house(news, *secrets, fact("bob", IN, "study"), guards=[guard]) as world:
        world.declare(rules="discreet(:bob). released(:hush, :dee).")
        whisper = {"at": "study", "actor": "bob", "to": ["cy"], "volume": "whisper", "says": [["gem", "is-spy"]]}
        world.commit(tick=0, event={"id": "whisper", **whisper})
        world.commit(tick=0, records=[fact("bob", IN, "cellar"), fact("dee", IN, "study"), denial("door", OPEN)])
        _idle(world, 9)
        told = world.query(goal="transmitted(From, :dee, _T), triple(_T, o:source, Source)").rows
        assert told == [{"From": "cy", "Source": "news"}]
        assert not list(Game(world).calls())


def _evening(*before, **declared):
    """It is 01:00. Ann was in the study with Cy at 22:00, and in the hall with Bob before and since."""
    world = house(*before, **declared)
    moves = (2, "study"), (3, "hall")
    for tick, place in moves:
        event = {"id": f"to-{place}", "at": place, "label": f"A bell rings in {{:{place}}}."}
        world.commit(tick=tick, event=event, records=[fact("ann", IN, place)])
    world.commit(tick=5, event={"id": "late"})
    return world


def _told(world):
    """What Dee has been told, with how."""
    goal = "transmitted(:ann, :dee, _T), triple(_T, o:intent, I), triple(_T, o:claim, C), o:said(:ann, C)"
    rows = world.query(goal=goal).rows
    return [(row["I"].lower().rpartition(":")[2], row["C"]) for row in rows]


def _keeps(*claim, **fields):
    return {"guards": [{"id": "hush", "holder": "ann", "keeps": list(claim), **fields}]}


IN_THE_STUDY = dated(2, "ann", IN, "study")
KEPT = _keeps(IN_THE_STUDY)
# What she says, more of the world, and what the asker is told: None if the line is cut.
OF_THE_PAST = {
    "what she saw": ("At ten Cy was in the study.", {}, [("honest", dated(2, "cy", IN, "study"))]),
    "a false alibi": ("I was in the hall at ten.", {}, [("deceptive", dated(2, "ann", IN, "hall"))]),
    "what she did not see": ("Cy was in the study at nine.", {}, None),
    "a span": ("I was in the study tonight.", {}, [("honest", IN_THE_STUDY)]),
    "a lie about a span": ("I was in the attic tonight.", {}, [("deceptive", dated(3, "ann", IN, "attic"))]),
    "a guess about a span": ("Cy was in the attic tonight.", {}, None),
    "no date": ("I was in the study.", {}, []),
    "no date, and no way to know": ("Cy was in the attic.", {}, None),
    "a kept tick": ("I was in the study at ten.", KEPT, None),
    "a span with a kept tick": ("I was in the study tonight.", KEPT, None),
    "no date, and kept": ("I was in the study.", KEPT, None),
    "kept, though she lacks it": ("I was in the attic at ten.", _keeps(dated(2, "ann", IN, "attic")), None),
    "her story of a span": (
        "I was in the attic tonight.",
        _keeps(pretends=[dated(1, "ann", IN, "attic")]),
        [("deceptive", dated(1, "ann", IN, "attic"))],
    ),
}


def _answer(world, line, question="Well?"):
    answer = omnia.ask(world, question, holder="ann", from_="dee", provider=scripted(actor=[line, "So.", "So."]))
    return _told(world) if answer.lines[0].kept else None


@pytest.mark.parametrize("name", OF_THE_PAST)
def test_what_is_said_of_the_past(name):
    line, declared, told = OF_THE_PAST[name]
    with _evening(**declared) as world:
        assert _answer(world, line) == told


def test_a_span_is_put_at_the_tick_of_what_she_was_told_or_has_said():
    with _evening() as world:
        world.transmit(tick=5, from_="bob", to="ann", intent="deceptive", claim=dated(1, "cy", IN, "attic"))
        world.transmit(tick=5, from_="ann", to="bob", intent="deceptive", claim=dated(1, "ann", IN, "attic"))
        assert sorted(_answer(world, "Cy was in the attic tonight. I was in the attic tonight.") or []) == [
            ("deceptive", dated(1, "ann", IN, "attic")),
            ("honest", dated(1, "cy", IN, "attic")),
        ]


def test_a_span_is_put_at_a_tick_of_which_she_saw_it():
    with house() as world:
        for tick, place in ((1, "study"), (2, "hall")):
            world.commit(tick=tick, records=[fact("ann", IN, place)])
        world.commit(tick=5, event={"id": "late"})
        assert _answer(world, "Cy was in the study tonight.") == [("honest", dated(1, "cy", IN, "study"))]


def test_a_span_is_put_at_a_tick_of_which_she_holds_it_rather_than_one_of_which_it_is_a_lie():
    with house() as world:
        world.commit(tick=5, records=[{**HOLDING, "claim": dated(1, "lamp", IN, "attic")}])
        assert _answer(world, "The lamp was in the attic tonight.") == [("honest", dated(1, "lamp", IN, "attic"))]


def test_what_she_saw_in_passing_may_be_said_and_gives_no_claim():
    with _evening() as world:
        world.commit(tick=5, records=[{**HOLDING, "claim": ["gem", IN, "attic"]}])
        world.commit(tick=6, event={"id": "later"})
        assert _answer(world, "The gem was in the attic at one.") == []
    with house() as world:
        for place in ("nook", "hall"):
            world.commit(tick=1, records=[fact("lamp", IN, place)])
        world.commit(tick=2, event={"id": "later"})
        assert _answer(world, "The lamp was at the nook tonight.") == []


def test_what_she_knows_only_by_a_guarded_event_is_not_said_of_the_past():
    with _evening(**_keeps()) as world:
        sight = {"id": "sight", "at": "hall", "shows": [["gem", IN, "vault"]], "guards": ["hush"]}
        world.commit(tick=5, event=sight)
        assert _answer(world, "The gem was in the vault at one.") is None


def test_a_kept_tick_is_kept_of_her_guise_too():
    with _evening(fact("ann", "appears-as", "monk"), **_keeps(dated(2, "ann", IN, "attic"))) as world:
        assert _answer(world, "The monk was in the attic at ten.") is None


@pytest.mark.parametrize("how", ["saw", "was there", "forgot", "missed"])
def test_an_event_is_a_date_only_to_one_who_saw_it(how):
    with _evening() as world:
        ambush = {"id": "ambush", "at": "hall", "label": "An ambush.", "noticed_by": ["dee"] * (how in "saw forgot")}
        memory = {"kind": "holding", "holder": "dee", "via": "witnessed", "text": "Shots."}
        world.commit(tick=5, event=ambush, records=[memory] * (how == "was there"))
        if how == "forgot":
            world.transition(tick=5, record="ambush", holder="dee", to="forgotten")
        told = [("honest", dated(5, "bob", IN, "hall"))] * (how in ("saw", "was there"))
        assert _answer(world, "Bob was in the hall during the ambush.") == told


def _recalled(world):
    model = scripted(actor=["Hm."])
    omnia.ask(world, "Where was Cy at ten?", holder="ann", provider=model)
    return [line for line in model.requests[0].prompt.splitlines() if "at 22:00" in line]


def test_a_witness_recalls_the_tick_that_she_is_asked_about():
    cy = "- You know that at 22:00 on 1 June, Cy was in the study."
    with _evening() as world:
        assert _recalled(world)[:2] == [cy.replace("Cy", "Ann"), cy]
    with _evening(**_keeps(dated(2, "door", OPEN), dated(2, "gem", IN, "study"))) as world:
        assert _recalled(world) == [cy.replace("Cy", "Ann"), cy]
    for kept in (dated(2, "ann", IN, "attic"), ["ann", IN, "study"]):
        with _evening(**_keeps(kept)) as world:
            assert _recalled(world) == []


SPY = ["bob", "is-spy"]
NOT_HER_OWN_LIE = "o:doubts(A, Who, Claim) :- o:lied(A, Claim), o:heard(A, Who, Claim)."
SUSPICION = 'o:concludes(A, ( Who :is-spy )) :- o:holds(A, ( Who :owes "gold" )).'
DEBT = {"kind": "holding", "claim": ["bob", "owes", "gold"]}
# What she says, more of the world, and whether the event has it as a lie.
LIES = {
    "the truth": ("Bob is a spy.", [{**HOLDING, "claim": SPY}], {}, False),
    "the opposite": ("Bob is a spy.", [{**HOLDING, "claim": ["not", SPY]}], {}, True),
    "another value": ("Bob is in the attic.", [], {}, True),
    "her cover": ("Bob is a spy.", [], _keeps(pretends=[SPY]), True),
    "a guess": ("Bob is a spy.", [], {"rules": "uncut(:ann)."}, False),
}


@pytest.mark.parametrize("name", LIES)
def test_what_is_a_lie(name):
    line, before, declared, is_lie = LIES[name]
    with house(*before, **declared) as world:
        Game(world, provider=scripted(actor=[f'"{line}"'])).play(actor="ann")
        assert len(world.query(goal="o:said(:ann, C)").rows) == 1
        assert len(world.query(goal="o:lied(:ann, C)").rows) == is_lie


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_liar_may_repeat_her_lie(comes_back):
    with house(rules=NOT_HER_OWN_LIE) as world:
        world.transmit(tick=0, id="lie", from_="ann", to="bob", intent="deceptive", claim=SPY)
        if comes_back:
            world.transmit(tick=0, from_="bob", to="ann", source="lie")
        turn = Game(world, provider=scripted(actor=['"Bob is a spy."'])).play(actor="ann")
        assert world.query(goal="triple(Event, o:lies, _)").rows == [{"Event": turn.beats[0].record}]
        assert _answer(world, "Bob is a spy.") == [("deceptive", SPY)]


def test_a_conclusion_is_said_honestly_unless_it_rests_on_what_she_guards():
    with house({**DEBT, "holder": "ann"}, rules=SUSPICION) as world:
        assert _answer(world, "Bob is a spy.") == [("honest", SPY)]
        (source,) = world.query(goal="triple(_, o:source, _S), triple(_S, o:concluded-by, A)").rows
        assert source == {"A": "ann"}
    with house({**DEBT, "holder": "ann"}, rules=SUSPICION, **_keeps(DEBT["claim"])) as world:
        assert [_answer(world, line) for line in ("Bob is a spy.", "Bob is not a spy.")] == [None, None]


CYS = {**DEBT, "holder": "cy"}
# What Cy has, more of the world, and what he then tells Dee.
RUMOURS = {
    "a conclusion": ([CYS], {}, [SPY, DEBT["claim"]]),
    "from what is classified": ([{**CYS, "classification": "spoiler"}], {}, []),
    "from what he guards": ([CYS], {"guards": [{"id": "hush", "holder": "cy", "keeps": [DEBT["claim"]]}]}, []),
    "whereabouts, if dated": (
        [{**CYS, "claim": each} for each in (dated(0, "bob", IN, "vault"), ["bob", IN, "vault"], ["panel", OPEN])],
        {},
        [dated(0, "bob", IN, "vault")],
    ),
}


def _gossiped(world):
    _idle(world, 6)
    goal = "transmitted(:cy, :dee, _T), triple(_T, o:claim, C), o:said(:cy, C), triple(_T, o:order, N)"
    rows = world.query(goal=goal).rows
    return [row["C"] for row in sorted(rows, key=lambda row: row["N"])]


@pytest.mark.parametrize("name", RUMOURS)
def test_what_is_gossiped_where_minds_reason(name):
    before, declared, told = RUMOURS[name]
    with house(*before, fact("dee", IN, "study"), rules=f"{SUSPICION} discreet(:dee).", **declared) as world:
        assert _gossiped(world) == told


def test_what_she_doubts_is_not_gossiped():
    rules = "o:doubts(A, :bob, Claim) :- o:heard(A, :bob, Claim). discreet(:dee)."
    with house(fact("dee", IN, "study"), rules=rules) as world:
        for teller, claim in (("bob", SPY), ("ann", DEBT["claim"])):
            world.transmit(tick=0, from_=teller, to="cy", intent="deceptive", claim=claim)
        assert _gossiped(world) == [DEBT["claim"]]


HALL = [fact("cy", IN, "hall"), fact("dee", IN, "hall")]
# The deed, what the Architect sets and whom it says notices, Facts beforehand, and who sees it besides her.
STEALTH = {
    "nobody": ("takes the lamp", [("lamp", IN, "ann")], [], [], ""),
    "a watcher": ("takes the lamp", [("lamp", IN, "ann")], ["cy", "ann", "nobody"], [], "cy"),
    "one who is away or blind": ("nods", [], ["cy", "dee"], [fact("cy", IN, "study"), fact("dee", "is-blind")], ""),
    "one in a guise": ("nods", [], ["monk"], [fact("dee", "appears-as", "monk")], "dee"),
    "whom she hands it": ("passes the lamp", [("lamp", IN, "bob")], [], [], "bob"),
    "whom she changes": ("sets Bob alight", [("bob", "is-lit")], [], [], "bob"),
    "whom she finds": ("opens the box", [("box", OPEN)], [], [fact("bob", IN, "box")], "bob"),
    "a failure": ("takes the gem", [("gem", IN, "ann")], ["cy"], [], "cy"),
}


@pytest.mark.parametrize("name", STEALTH)
def test_who_notices_a_covert_deed(name):
    prose, sets, noticed_by, before, noticing = STEALTH[name]
    with house(*HALL, *before) as world:
        turn, news = attempt(world, prose, *(delta(*each) for each in sets), covert=True, noticed_by=noticed_by)
        assert turn.beats[0].success == (name != "a failure") and news.startswith("Ann ")
        assert " ".join(each for each in ("bob", "cy", "dee") if Game(world).news(each)) == noticing


def test_vet_cuts_a_name_that_only_another_has_heard():
    with house(fact("dee", IN, "hall"), {**HOLDING, "claim": ["dee", "is-called", "Zenobia"]}) as world:
        assert [omnia.vet(world, "Ask Zenobia.", holder=each).text for each in ("ann", "bob")] == ["Ask Zenobia.", ""]


def test_her_notebook_says_by_whom_only_where_she_could_tell():
    told = {"kind": "holding", "id": "his", "holder": "bob", "claim": ["cy", "is-spy"]}
    with house(told, fact("dee", IN, "hall"), fact("dee", "appears-as", "monk"), fact("door", OPEN)) as world:
        world.transmit(id="word", tick=0, from_="bob", to="ann", source="his")
        for actor, at in (("dee", "hall"), ("cy", "study"), ("ann", "hall")):
            world.commit(
                tick=0, event={"id": f"by-{actor}", "at": at, "actor": actor, "speech": f"“Hail, {actor[-1]}.”"}
            )
        notebook = Game(world).notebook("ann")
        assert [note.by for note in notebook.told] == [None, "a hooded monk", "Bob"]
        assert "Deirdre" not in notebook.model_dump_json() and PLANTED not in notebook.model_dump_json()
