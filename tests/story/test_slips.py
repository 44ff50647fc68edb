"""Ways round the cut, the marks and the guards, and worlds that were not written for play."""

import pytest

import omnia
from omnia import Game, OmniaError, World
from omnia.graph import log
from tests.support.stages import attempt, canon, claims, delta, fact, house, prompts, scripted

IN = "located-in"
HERS = {"kind": "holding", "holder": "ann"}


def decoding(*parts):
    return {"intents": [{"kind": kind, "text": text} for kind, text in parts]}


TOLD_BY_ACTION = {
    "*nods and tells Bob that Cy is a spy*": ["Ann nods."],
    "*tells Bob Cy is a spy*": [],
    "*scrawls Cy is a spy* *nods*": ["Ann nods."],
    '*says "Cy is a spy"*': [],
    "*reveals the scar that she hid*": ["Ann reveals the scar that she hid."],
    "*says nothing about that*": ["Ann says nothing about that."],
}


@pytest.mark.parametrize("prose", TOLD_BY_ACTION)
def test_an_action_tells_nothing_that_she_could_not_say(prose):
    with house(fact("cy", "is-spy")) as world:
        game = Game(world, provider=scripted(actor=[prose, "Cy is a spy.", "Cy is a spy."]))
        turn = game.play(actor="ann")
        assert game.news("bob") == TOLD_BY_ACTION[prose]
        assert any(not line.kept for line in turn.lines) == ("spy" in prose)


WHISPERS = {
    '*whispers to Bob* "Midnight."': [("action", "whispers to Bob"), ("dialogue", "Midnight.")],
    '"Midnight," I whisper to Bob.': [("dialogue", "Midnight")],
    'I lean in and whisper to Bob, "Midnight."': [("action", "leans in and whispers to Bob midnight")],
    "I whisper to Bob that we go at midnight.": [("action", "whispers to Bob that we go at midnight")],
    "I whisper to Bob: «Midnight.»": [("action", "whispers to Bob: «Midnight.»")],
}


@pytest.mark.parametrize("prose", WHISPERS)
def test_a_whisper_stays_one_whatever_the_decoder_files_it_as(prose):
    with house(fact("cy", IN, "hall")) as world:
        game = Game(world, provider=scripted(decoder=[decoding(*WHISPERS[prose])]))
        game.play(prose, actor="ann")
        assert ["midnight" in " ".join(game.news(each)).lower() for each in ("bob", "cy")] == [True, False]


@pytest.mark.parametrize("prose", ['"Hello (I rob him) there."', '(So (far (good)) I rob him) "Hello there."'])
def test_a_thought_is_hers_inside_a_quote_or_another_thought(prose):
    with house() as world:
        game = Game(world)
        game.play(prose, actor="ann")
        assert game.news("bob") == ["Ann says: “Hello there.”"]
        assert not [prompt for prompt in prompts(game) if "rob" in prompt]


def test_a_thought_in_an_answer_is_not_said():
    with house() as world:
        model = scripted(actor=["(I mean to rob him.) Good evening (fool)."])
        assert omnia.ask(world, "Well?", holder="ann", from_="bob", provider=model).text == "Good evening."


def test_what_an_action_tells_goes_under_an_open_guard():
    guard = {"id": "mole", "holder": "ann", "keeps": [["ann", "is-spy"]]}
    with house({**HERS, "claim": ["ann", "is-spy"]}, guards=[guard], rules="released(:mole, :bob).") as world:
        game = Game(world, provider=scripted(actor=["*confesses to spying*"]))
        game.play(actor="ann")
        assert "spying" in game.view("ann").text
        world.commit(tick=0, records=[fact("cy", IN, "hall")])
        assert "spying" not in game.view("ann").text
        world.commit(tick=0, records=[fact("cy", IN, "study")])
        game = Game(world, provider=scripted(actor=['*goes to the attic* *confesses to spying* "I spy."']))
        game.play(actor="ann")
        assert "spy" not in game.view("dee").text and canon(world, "ann", IN) == ["attic"]


def test_a_guarded_name_or_guise_is_not_in_her_prompt():
    kept = [["ann", "is-called", "Vesna"], ["monk", "is-really", "dee"]]
    held = [{**HERS, "claim": claim} for claim in (*kept, ["dee", "owes", "rent"])]
    guard = {"id": "past", "holder": "ann", "keeps": kept}
    with house(*held, fact("dee", IN, "hall"), fact("dee", "appears-as", "monk"), guards=[guard]) as world:
        model = scripted()
        omnia.ask(world, "Who are you?", holder="ann", from_="dee", provider=model)
        assert not [each for each in model.requests if "Vesna" in each.prompt or "monk owes" in each.prompt]
        hers = Game(world, player="ann").view().text
        assert "You are Vesna" in hers and "(as a hooded monk)" in hers


def test_her_own_name_is_not_put_to_what_she_says_in_a_guise():
    own = {"kind": "holding", "holder": "dee", "claim": ["dee", "is-spy"]}
    with house(own, fact("dee", IN, "hall"), fact("dee", "appears-as", "monk")) as world:
        model = scripted(actor=["I am a spy."], extractor=[claims((1, "a masked woman", "is-spy"))])
        omnia.ask(world, "Well?", holder="dee", from_="bob", provider=model)
        Game(world, provider=scripted(extractor=[claims((1, "a masked woman", "is-spy"))])).play(
            '"A spy."', actor="dee"
        )
        attempt(world, "turns to the monk", delta("ann", "faces", "dee"))
        text = Game(world).view("bob").text
    assert "monk is a spy" in text and "faces a hooded monk" in text
    assert "masked" not in text


def test_a_change_that_the_world_refuses_is_a_failure_and_tells_her_nothing():
    with house(fact("dee", IN, "hall"), fact("dee", "appears-as", "monk")) as world:
        world.declare(rules="permitted(A, A, o:appears-as) :- handles(A, :box).")
        turn, news = attempt(world, "dresses from the box", delta("ann", "appears-as", "monk"))
        assert news == "Ann tries to dress from a box, and fails. You find no way to do that here."
        assert "both wear" in turn.notes[0]
        assert canon(world, "ann", "appears-as") == []


def test_play_takes_any_value_from_a_worlds_rules():
    rules = """
        goal(:ann, :dee). forbidden(:ann, :dee). discreet(3). discreet(:bob). routine(:cy, 3). hour(1, 2).
        permitted(:ann, :box, 3). permitted(:ann, :box, :owes). discoverable(:ann, "it").
    """
    with house(rules=rules) as world:
        game = Game(world, player="ann")
        for _ in range(3):
            game.play("*nods*")
        assert game.news() == ["Ann tries to nod, and fails.", "a masked woman"]
        assert "Your goal: a masked woman" in game.view().text


@pytest.mark.parametrize(
    ("declared", "message"),
    [({"entities": [{"id": "turn.9", "kind": "thing"}]}, "play's own"), ({"rules": "forbidden(:ann)."}, "2 arguments")],
)
def test_a_world_that_would_stop_midway_is_refused_at_the_start(declared, message, tmp_path):
    house(path=tmp_path / "w.omnia", **declared).close()
    with pytest.raises(OmniaError, match=message):
        Game.start(tmp_path / "w.omnia", save=tmp_path / "s.omnia")
    assert not (tmp_path / "s.omnia").exists()


def test_a_tick_past_story_time_is_refused():
    with house() as world:
        world.commit(tick=2**53 - 1, records=[{**HERS, "text": "Late."}])
        with pytest.raises(OmniaError, match="end of story time"):
            Game(world).play()


def test_a_world_file_whose_cast_is_nowhere_resumes(tmp_path):
    with World.create(tmp_path / "w.omnia") as world:
        world.declare(entities=[{"id": "una", "kind": "agent"}])
    with Game.resume(tmp_path / "w.omnia") as game:
        assert game.next_actor == "una"


def test_turns_that_came_with_an_export_are_not_taken_back(tmp_path):
    with house() as world:
        Game(world).play('"Zebra."', actor="ann")
        world.export(tmp_path / "out.ttl")
    with Game.start(tmp_path / "out.ttl", player="ann") as game:
        game.play("(Hm.)")
        assert (game.undo(), game.turn) == (1, 1)
        with pytest.raises(OmniaError, match="no turn to take back"):
            game.undo()
        assert "Zebra" in game.view().text


def test_a_save_cannot_have_a_file_read_into_a_prompt(tmp_path):
    (tmp_path / "diary.txt").write_text("Dear diary. $view")
    with house() as world:
        config = {"roles": {"actor": {"template_file": str(tmp_path / "diary.txt")}}}
        with world._store.writing():
            log.append(world._store, "setup", {"models": {"config": config}})
        with pytest.raises(OmniaError, match="template file"):
            Game(world)
