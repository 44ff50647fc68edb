"""The mock goes by the fields in its prompt, and by nothing else."""

import json
from dataclasses import replace
from string import Template

import pytest

from omnia import Game, ask
from omnia.llm import Message, Request, Scripted
from omnia.llm.mock import Mock
from omnia.story.roles import actor, architect, decoder, extractor, reflection

TEMPLATES = {
    "actor": actor.ANSWER,
    "decoder": decoder.TEMPLATE,
    "extractor": extractor.TEMPLATE,
    "architect": architect.TEMPLATE,
    "appraiser": reflection.APPRAISER,
    "summariser": reflection.SUMMARISER,
}


def reworded(template):
    fields = reversed(Template(template).get_identifiers())
    return " ".join(f"<{name}>${name}</{name}>" for name in fields) + "\n---\nYou are on. Los!"


def replies(config):
    with Game.start("drowned-lantern", seed=1, config=config) as game:
        game.play('"You fool! I lit a false light." *searches the room*', actor="marta")
        for _ in range(8):
            game.play()
        answer = ask(game.world, "What of the Albatross?", holder="marta", config=config)
        return [(call.role, call.reply) for call in game.calls()], answer


@pytest.mark.thorough
def test_templates_in_other_words_get_the_same_replies():
    calls, answer = replies({"roles": {role: {"template": reworded(each)} for role, each in TEMPLATES.items()}})
    assert (calls, answer) == replies(None)
    assert {role for role, _ in calls} >= TEMPLATES.keys() - {"summariser"}
    assert "Albatross" in answer.text


def test_a_field_that_the_template_leaves_out_reaches_no_model():
    model = Scripted({}, otherwise=Mock())
    ask("drowned-lantern", "Well?", holder="marta", provider=model, config={"roles": {"actor": {"template": "$name"}}})
    assert model.requests[0].fields == {"name": model.requests[0].prompt}


def test_a_request_made_by_hand_has_no_fields():
    def reply(role, text):
        return Mock().complete(Request(role, (Message("system", "Be brief."), Message("user", text)))).text

    view = "You are Marta.\n\nYou know:\n- The Albatross sank on the reef."
    assert reply("actor", f"{view}\n\nSomeone says to you: “What of the Albatross?”") == view.rpartition("- ")[2]
    intents = json.loads(reply("decoder", '"Good evening." *opens the door*'))["intents"]
    assert [(each["kind"], each["text"]) for each in intents] == [
        ("dialogue", "Good evening."),
        ("action", "opens the door"),
    ]
    assert json.loads(reply("appraiser", "Bram says: “You fool!”"))["moment"] == "insult"
    assert reply("summariser", "The ship sank.") == "The ship sank."
    assert json.loads(reply("architect", "waits two hours"))["seconds"] == 7200


def test_the_messages_of_a_game_are_enough():
    model = Scripted({}, otherwise=Mock())
    with Game.start("drowned-lantern", seed=1, provider=model) as game:
        game.play('"The Albatross sank on the reef, you fool!" *searches the room*', actor="marta")
        game.play()
        ask(game.world, "What of the Albatross?", holder="marta", provider=model)
    assert {each.role for each in model.requests} >= {"actor", "decoder", "extractor", "architect", "appraiser"}
    for request in model.requests:
        assert Mock().complete(replace(request, fields={})) == Mock().complete(request), request.role
