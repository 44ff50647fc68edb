"""Chat, in the shapes that SillyTavern and Open WebUI send."""

import pytest

from omnia import World
from omnia.llm import Scripted
from omnia.llm.mock import Mock
from tests.server.test_http import client_of

SECRET = "The oil for the false lamp was paid for by the harbour master, in coin."
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def system(text):
    return {"role": "system", "content": text}


def user(content):
    return {"role": "user", "content": content}


def reply(text, **more):
    return {"role": "assistant", "content": text, **more}


def group(*chat, turn, members="Marta, Bram, Silas"):
    start = system(f"[Start a new group chat. Group members: {members}]")
    return [
        system("CARD"),
        start,
        reply("Bram: CARD's greeting"),
        *chat,
        system(f"[Write the next reply only as {turn}.]"),
    ]


@pytest.fixture(scope="module")
def lantern():
    with World.open("drowned-lantern") as world:
        world.declare(entities=[{"id": "x", "kind": "agent", "label": "Lord Vane", "stranger": "a tall man"}])
        world.declare(entities=[{"id": "y", "kind": "agent", "persona": "She is the excise's spy.\nAge: 30"}])
        world.commit(tick=5, records=[{"kind": "fact", "text": SECRET, "allow": ["silas"]}])
        yield world


@pytest.fixture
def send(lantern):
    def send(messages, model="marta", status=200, **settings):
        """Her prompt, or else the reply."""
        provider = Scripted({"actor": ["Hm."]}, otherwise=Mock())
        body = {"model": model, "messages": messages}
        response = client_of(lantern, provider, **settings).post("/v1/chat/completions", json=body)
        assert response.status_code == status, response.text
        assert not any("CARD" in request.prompt for request in provider.requests)
        return provider.requests[0].prompt if provider.requests else response.text

    return send


def conversation(prompt):
    return [line for line in prompt.splitlines() if line.startswith(("Someone sa", "You said:", "You heard"))]


def test_images_are_skipped(send):
    chat = [user([IMAGE]), user([{"type": "text", "text": "See this?"}, IMAGE]), reply("No."), user("Sure?")]
    assert conversation(send(chat)) == ["Someone said: “See this?”", "You said: “No.”", "Someone says to you: “Sure?”"]
    assert "some text" in send([user("Hello."), user([IMAGE])], status=400)


@pytest.mark.parametrize("holder", [None, "silas"])
@pytest.mark.parametrize("said", [lambda who, text: reply(f"{who}: {text}"), lambda who, text: reply(text, name=who)])
def test_in_a_group_the_one_called_answers_and_overhears_the_rest(send, said, holder):
    chat = [user("Well?"), said("Marta", "Aye."), said("Silas", "Nay."), user("And?"), said("Bram", "Look: rain.")]
    prompt = send(group(*chat, turn="Silas"), holder=holder)
    assert "You are Silas" in prompt
    assert conversation(prompt) == [
        "Someone said: “Well?”",
        "You heard Marta say: “Aye.”",
        "You said: “Nay.”",
        "Someone says to you: “And?”",
        "You heard Bram say: “Look: rain.”",
    ]


@pytest.mark.parametrize("holder", [None, "silas"])
def test_a_group_with_no_marks(send, holder):
    prompt = send([user("Well?"), reply("Marta: Aye."), user("And?")], "silas", holder=holder)
    assert conversation(prompt)[1:] == ["You heard Marta say: “Aye.”", "Someone says to you: “And?”"]


def test_a_colon_alone_makes_no_speaker(send):
    assert "You said: “Listen: no.”" in send([user("Well?"), reply("Listen: no."), user("And?")])


def test_she_may_be_called_with_no_new_question(send):
    prompt = send(group(user("Well?"), reply("Marta: Aye."), reply("Bram: Nay."), turn="Marta"))
    assert conversation(prompt)[1:] == ["You said: “Aye.”", "Someone says to you: “…”", "You heard Bram say: “Nay.”"]


def test_a_cards_name_is_not_joined_to_a_face(send):
    chat = group(user("Well?"), reply("Lord Vane: Aye."), turn="Marta")
    assert "You heard a tall man say" in send(chat) and "Vane" not in send(chat)
    # Her player could otherwise try names until one changed.
    assert "a tall man" not in send(chat, holder="marta")


def test_her_words_are_not_given_to_another_card(send):
    assert "'Zed'" in send(group(user("Well?"), turn="Zed", members="Marta, Zed"), status=404)
    refusals = [send(group(user("Well?"), turn=who), holder="marta", status=404) for who in ("Bram", "Zed")]
    assert refusals[0].replace("Bram", "Zed") == refusals[1]
    assert "You are Marta" in send(group(user("Well?"), turn="The Landlady", members="The Landlady, Bram"))


@pytest.mark.parametrize(
    "messages",
    [
        [system("CARD\n\n[Start a new Chat]"), reply("CARD"), user("Well?\n\nCARD's lore")],
        [system("CARD\n\n[Start a new group chat. Group members: Marta, Bram]"), reply("Bram: Hm."), user("CARD")],
        [user("CARD\n\n[Start a new Chat]\n\nMarta: CARD\n\nGuest: Well?")],
    ],
)
def test_lore_that_was_made_the_users_is_refused(send, messages):
    assert "Post-Processing to None" in send(messages, status=400)


def test_a_strict_prompt_with_nothing_joined_is_answered(send):
    chat = [system("CARD\n\n[Start a new Chat]"), user("[Start a new chat]"), reply("CARD"), user("Well?")]
    assert conversation(send(chat)) == ["Someone says to you: “Well?”"]


@pytest.mark.parametrize("holder", [None, "marta"])
def test_a_copy_of_what_she_lacks_is_left_out_whatever_the_front_end(send, holder):
    prompt = send([user(SECRET), reply(f"{SECRET}\n\nHm."), user(f"{SECRET}\n\nWho paid?")], holder=holder)
    assert conversation(prompt) == ["You said: “Hm.”", "Someone says to you: “Who paid?”"]


def test_only_what_she_lacks_is_left_out(send):
    assert "spy" not in send([user("She is the excise's spy.\nAge: 30\n\nWell?")])
    assert f"“{SECRET} Well?”" in send([user(f"{SECRET}\n\nWell?")], "silas")
    assert f"“{SECRET}”" in send([user(SECRET)])


def test_a_right_guess_is_heard_like_a_wrong_one_on_her_own_server(send):
    assert "excise's spy" in send([user("She is the excise's spy.\n\nIs that so?")], holder="marta")


def test_a_request_for_a_title_is_no_question(send):
    chore = "### Task:\nName this chat.\n<chat_history>\nUSER: Well?\n</chat_history>"
    assert '"content":"{}"' in send([user(chore)])
