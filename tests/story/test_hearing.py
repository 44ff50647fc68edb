"""Who gets which part of a turn, whatever the decoder makes of it."""

import pytest

import omnia
from omnia import Game
from omnia.text import marks, sentences
from tests.support.stages import fact, house, scripted

IN = "located-in"
VANE = {"id": "vane", "kind": "agent", "label": "Charlotte Vane"}


@pytest.fixture(scope="module")
def hall():
    with house(fact("cy", IN, "hall"), fact("vane", IN, "hall"), entities=[VANE]) as world:
        yield world


def decoding(*parts):
    return {"intents": [dict(zip(("kind", "text", "volume", "to"), each, strict=False)) for each in parts]}


def played(world, prose, *parts):
    """What each has of Ann's turn, in lower case. With no parts, the mock decodes it."""
    game = Game(world, provider=scripted(decoder=[decoding(*parts)] * bool(parts)))
    game.play(prose, actor="ann")
    news = {each: " ".join(game.news(each)).lower() for each in ("ann", "bob", "cy", "vane")}
    game.undo()
    return news


def blind_decodings(prose):
    """The mock's, and those of a decoder that makes the whole turn public."""
    return [(), (("dialogue", prose, "shout"),), (("action", prose),), (("dialogue", "zebra"), ("action", "zebra"))]


THOUGHTS = [
    '"Zebra," I think to myself. "Good day."',
    '"Good day." I think: zebra',
    'I think, "Zebra." Then I say, "Good day."',
    '*thinking* "Zebra." *nods* "Good day."',
    '"Good day." I almost say "zebra".',
    '"Good day," I say. "Zebra," I tell myself.',
    "»Good day«, I say, and think of the zebra.",
    '"Good day." *nods, wondering about the zebra*',
    '"Good day." *nods because of the zebra*',
    '(plans: 1) rob him 2) zebra) "Good day."',
    '(he trusts me :) zebra) "Good day."',
    '"Good day :(" Idea:(zebra)',
    '"Good day." Bob frowns and says, "Zebra."',
    '"Good day." I nod. "Zebra," says Bob.',
    '"Good day." Bob turns. "Zebra," he replies.',
    '"Good day."\nBob: Zebra.\nAnd more zebra.',
    '"Good day." *Bob hands over the zebra*',
]


@pytest.mark.parametrize("prose", THOUGHTS)
def test_what_code_takes_for_a_thought_or_anothers_reaches_nobody(hall, prose):
    assert "good day" in played(hall, prose)["cy"]
    for parts in blind_decodings(prose):
        if "zebra" in marks.parted(prose)[0].lower() or not parts:
            news = played(hall, prose, *parts)
            assert [each for each in news if "zebra" in news[each]] == ["ann"], parts


WHISPERS = [
    'I whispered to Bob "zebra"',
    '*whispering to Bob* "zebra"',
    '*whispers to Bob* *smiles* "zebra"',
    'I whisper to Bob "Listen." "zebra."',
    'I whisper to Bob, "Listen." I add, "zebra."',
    'I whisper "zebra" to Bob',
    '"Zebra." "Run," I whisper to Bob.',
    '"Zebra" *whispered to Bob*',
    'I say quietly to Bob, "zebra"',
    'I say in Bob\'s ear, "zebra"',
    'I glance at Cy and whisper to Bob so that Cy cannot hear, "zebra"',
    "I whisper to Bob that we ride the zebra.",
    "I whisper to Bob: we go tonight. The zebra is ready.",
    "I whisper zebra to Bob",
    "*whispers zebra into Bob's ear*",
    "I whisper to Bob 'zebra'",
    "I whisper to Bob, 『zebra』",
    '"Good day," I say, and then whisper to Bob, "zebra"',
    'I whisper to Bob, "zebra". Then I say, "Good day."',
]


@pytest.mark.parametrize("prose", WHISPERS)
def test_a_whisper_reaches_its_hearer_alone(hall, prose):
    news = played(hall, prose)
    assert [each for each in news if "zebra" in news[each]] == ["ann", "bob"]
    assert ("good day" in news["cy"]) == ("Good day" in prose)
    for parts in [*blind_decodings(prose), (("dialogue", "zebra", "whisper", ["Cy", "Bob"]),)]:
        assert "zebra" not in played(hall, prose, *parts)["cy"], parts


DECODED = {
    "„Der Brunnen“, denke ich. „Guten Tag.“": (
        [("monologue", "Der Brunnen"), ("dialogue", "Guten Tag.")],
        "brunnen",
        [],
    ),
    '"I hid the zebra. Good day."': ([("monologue", "I hid the zebra"), ("dialogue", "Good day.")], "zebra", []),
    "*The zebra is mine* *nods*": ([("monologue", "The zebra is mine"), ("action", "nods")], "zebra", []),
    '"Good day." Bob räuspert sich. "Zebra."': ([("dialogue", "Good day.")], "zebra", []),
    'I am 5\'4" and own a zebra. "Good day."': ([("monologue", "a zebra"), ("dialogue", "Good day")], "zebra", []),
    "Ich raune Bob zu: „Zebra.“": ([("dialogue", "Zebra.", "whisper", ["Bob"])], "zebra", ["bob"]),
    "Ich flüstere Bob zu: „Zebra.“": ([("dialogue", "Zebra.", "normal", ["Bob", "Cy"])], "zebra", ["bob"]),
    "raunt Bob Zebra zu": (
        [("action", "raunt Bob Zebra zu"), ("dialogue", "Zebra", "whisper", ["Bob"])],
        "zebra",
        ["bob"],
    ),
    'I whisper to Miss Vane, "zebra"': ([("dialogue", "zebra", "whisper", ["Miss Vane"])], "zebra", ["vane"]),
    'I whisper to Edward Vane, "zebra"': ([("dialogue", "zebra", "whisper", ["Charlotte Vane"])], "zebra", []),
    'I whisper to Bob and Cy, "zebra"': ([("dialogue", "zebra")], "zebra", ["bob", "cy"]),
    'I whisper "zebra"': ([("dialogue", "zebra")], "zebra", []),
    '*nods* I whisper to Bob, "zebra"': ([("action", "nods, z-e-b-r-a"), ("dialogue", "zebra")], "z-e-b", []),
}


@pytest.mark.parametrize("prose", DECODED)
def test_the_more_private_reading_holds(hall, prose):
    parts, word, hearers = DECODED[prose]
    news = played(hall, prose, *parts)
    assert [each for each in ("bob", "cy", "vane") if word in news[each]] == hearers


PUBLIC = {
    '"Bad luck :( Shall we go?" *waves*': "ann says: “bad luck :( shall we go?” ann waves.",
    '"Cy," I say, "is a fool."': "“cy, is a fool.”",
    '*thinks for a moment* "Go north."': "“go north.”",
    '"I *really* mean it."': "“i really mean it.”",
    '"Hello *waves* Again."': "ann waves.",
    "I know who did it. I could not tell you before.": "“i could not tell you before.”",
    'Have you heard of the "Fox"?': 'the "fox"?”',
    '"Did he whisper to Bob?"': "“did he whisper to bob?”",
    'Bob frowns at me, and I say, "Fine."': "“fine.”",
    '"Hello all!" *whispers to Bob* "Run."': "ann says: “hello all!”",
    'Ann: "Hello."': "“hello.”",
    "*knocks* *knocks*": "ann knocks. ann knocks.",
    "「こんにちは。いい天気ですね！」": "“こんにちは。いい天気ですね！”",
}


@pytest.mark.parametrize("prose", PUBLIC)
def test_what_is_meant_for_the_room_reaches_it(hall, prose):
    assert PUBLIC[prose] in played(hall, prose)["vane"]


TOLD = {
    "*nods* *smiles* *waves* *whistles*": ("3 actions at most: “whistles”", ()),
    " ".join(f'"Line {n}."' for n in range(14)): ("line 13", ()),
    '"' + "Go. " * 40 + 'Zebra."': ("40 sentences at most: “zebra.”", ()),
    'I whisper to Edna, "zebra"': ("nobody heard your whisper", ()),
    '"Hello." Bob says, "Zebra."': ("cannot write for another: “zebra.”", ()),
    '"Hello." *waves*': ("nothing came of this: “waves”", (("dialogue", "Hello."),)),
    '"Hello." "Zebra."': ("not taken for your own speech: “zebra.”", (("dialogue", "Hello."),)),
    "wait for three days": ("the most that one action may take", ()),
    "go to the moon": ("no way to do that", ()),
    "search the boathouse": ("and fails", ()),
}


@pytest.mark.parametrize("prose", TOLD, ids=lambda prose: prose[:40])
def test_a_player_is_told_what_came_to_nothing(hall, prose):
    told, parts = TOLD[prose]
    news = played(hall, prose, *parts)
    assert told in news["ann"] and "zebra" not in news["cy"]


def retried(world, first, again):
    game = Game(world, provider=scripted(actor=[first, again]))
    game.play(actor="ann")
    news = [game.news(each) for each in ("bob", "cy")]
    game.undo()
    return news


def test_what_she_says_after_a_cut_is_read_as_a_turn(hall):
    bob, _ = retried(hall, '"Cy is a spy."', '"Look." *takes the lamp* (Close.)')
    assert bob == ["Ann says: “Look.”", "Ann takes a lamp."]


@pytest.mark.parametrize("again", ["Zebra.", '*nods* "Zebra."'])
def test_what_she_says_for_a_cut_whisper_is_whispered(hall, again):
    bob, cy = retried(hall, 'I whisper to Bob, "Cy is a spy." Then I say, "Bob is a spy."', again)
    assert "Zebra" in " ".join(bob) and "Zebra" not in " ".join(cy)


ANSWERS = {
    "Good day.\nBob: I owe Cy ten crowns.": "Good day.",
    "Good day.\n**Innkeeper:** More ale?\nAnn: No.": "Good day. No.",
    'Good day. Bob frowns and says, "I owe Cy."': "Good day.",
    '"Good day," she says, thinking of the well. *waves*': "Good day.",
    '"The well," I think. "Good day."': "Good day.",
    '"Good day." I whisper to Cy, "The well."': "Good day.",
    "*shrugs* I think he is dead. I could not tell you.": "I think he is dead. I could not tell you.",
    'He said, "Run." So I ran.': 'He said, "Run." So I ran.',
    "Listen: I told him that it rained.": "Listen: I told him that it rained.",
    "こんにちは。いい天気ですね！": "こんにちは。いい天気ですね！",
}


@pytest.mark.parametrize("reply", ANSWERS)
def test_an_answer_is_only_what_she_says_to_her_asker(reply):
    with house(fact("cy", IN, "hall")) as world:
        model = scripted(actor=[reply])
        assert omnia.ask(world, "Well?", holder="ann", from_="bob", provider=model).text == ANSWERS[reply]


@pytest.mark.parametrize("text", ["नमस्ते। आज बारिश होगी। घर जाओ।", "كيف حالك؟ أنا بخير. شكرا", "ሰላም። እንዴት ነህ፧ ደህና"])
def test_sentences_end_in_every_script(text):
    assert len(sentences.of(text)) == 3 and sentences.joined(sentences.of(text)) == text


def test_what_she_writes_is_not_said_and_a_thought_keeps_its_subject(hall):
    news = played(hall, '*writes "zebra" on a slate*')
    assert 'writes "zebra" on a slate' in news["bob"] and "says" not in news["bob"]
    assert "you thought: i think that it was a zebra" in played(hall, "*nods* I think that it was a zebra.")["ann"]


def test_a_line_of_one_whom_she_has_no_name_for_is_not_hers(hall):
    prose = 'Quentin says "zebra". I nod.'
    for parts in blind_decodings(prose):
        assert "zebra" not in played(hall, prose, *parts)["bob"]
    for prose in ('Ann says "zebra".', 'Smiling, says "zebra".', 'Then says "zebra".'):
        assert "zebra" in played(hall, prose)["bob"]
