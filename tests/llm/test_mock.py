"""The mock goes by the fields in its prompt, and by nothing else."""

from string import Template

from omnia import Game, ask
from omnia.llm import Scripted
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


def test_templates_in_other_words_get_the_same_replies():
    calls, answer = replies({"roles": {role: {"template": reworded(each)} for role, each in TEMPLATES.items()}})
    assert (calls, answer) == replies(None)
    assert {role for role, _ in calls} >= TEMPLATES.keys() - {"summariser"}
    assert "Albatross" in answer.text


def test_a_field_that_the_template_leaves_out_reaches_no_model():
    model = Scripted({}, otherwise=Mock())
    ask("drowned-lantern", "Well?", holder="marta", provider=model, config={"roles": {"actor": {"template": "$name"}}})
    assert model.requests[0].fields == {"name": model.requests[0].prompt}
