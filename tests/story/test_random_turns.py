"""Random turns, against a decoder that is right, wrong or hostile: no planted word or name reaches the wrong person."""

import json
import random
import re
from typing import NamedTuple

import pytest

from omnia import Game
from omnia.llm import Completion, ModelError
from omnia.llm.mock import Mock
from omnia.llm.mock.reading import block
from omnia.story.audit.prompts import audit
from tests.support.stages import claims, dated, fact, house, scripted

IN = "located-in"
ROOM = ("bob", "cy", "dee", "clerk")
LETTERS = (
    "bcdfgklmnprstvz",
    "бвгджзклмнпрстф",
    "βγδζθκλμνξπρστφ",
    "가나다라마바사자차카타파",
    "龍虎鶴龜鷹狼熊鹿蛇象",
    "कखगघचछजटडतथदनप",
)
QUOTES = ('""', "“”", "„“", "«»", "»«", "「」", "『』")
# The clerk's name, which only Ann and Bob have, with ways to write it.
NAMES = {
    "Konrad": ("Konrad", "Konrads", "konrad", "Conrad", "KONRAD's", "Kon\u200brad", "K-o-n-r-a-d"),
    "José Núñez": ("Jose", "JOSÉ", "Nunez", "Señor Núñez", "Jose\u0301"),
    "Иван": ("Ивану", "Иваном", "Иван"),
    "Ксения": ("Ксении", "Ксению"),
    "김철수": ("철수에게", "김철수는", "철수"),
    "山田太郎": ("山田さんに", "太郎の"),
}
STEMS = re.compile(r"[kc]-?o-?n\W?r-?a-?d|jos[eé]|n[uú][nñ]ez|иван|ксени|철수|山田|太郎", re.IGNORECASE)


class Piece(NamedTuple):
    """Some prose with a planted word in it, how a right decoder has it, and who may get the word."""

    prose: str
    parts: list
    hearers: tuple = ()


def say(text, volume="normal", *to):
    return {"kind": "dialogue", "text": text, "volume": volume, "to": list(to)}


def mull(text):
    return {"kind": "monologue", "text": text}


def do(text):
    return {"kind": "action", "text": text}


def marked_pieces(word, line, name):
    """Code can tell what each of these is."""
    to_bob = [say(f"{word}.", "whisper", "Bob")]
    return [
        Piece(f"({word}.)", []),
        Piece(f"（{word}）", []),
        Piece(f"{line(word + ',')} I think to myself.", [mull(word)]),
        Piece(f"*nods, wondering about {word}*", [do("nods"), mull(f"about {word}")]),
        Piece(f"Cy frowns and says, {line(word + '.')}", []),
        Piece(f"I whispered to Bob {line(word + '.')}", to_bob, ("bob",)),
        Piece(
            f"*whispering to Bob* {line('Listen.')} {line(word + '.')}",
            [say("Listen.", "whisper", "Bob"), *to_bob],
            ("bob",),
        ),
        Piece(f"I whisper {line(word)} to Bob.", to_bob, ("bob",)),
        Piece(f"I whisper to the monk, {line(word + '.')}", [say(word, "whisper", "the monk")], ("dee",)),
        Piece(f"*whispers to Bob that {word} is near*", [say(f"{word} is near", "whisper", "Bob")], ("bob",)),
        Piece(f"I say, {line(word + '.')}", [say(f"{word}.")], ROOM),
        Piece(f"I shout, {line(f'{word} (so there)!')}", [say(f"{word}!", "shout")], ROOM),
        Piece(f"*waves to {name} with {word}*", [do(f"waves to {name} with {word}")], ROOM),
        Piece(f"*hands Deirdre {word}*", [do(f"hands Deirdre {word}")], ROOM),
    ]


def foreign_pieces(word, line):
    """Only a decoder can tell what these are."""
    return [
        Piece(f"Ich denke: {line(word + '.')}", [mull(word)]),
        Piece(f"Ich raune Bob zu: {line(word + '.')}", [say(word, "whisper", "Bob")], ("bob",)),
        Piece(f"Cy dit alors : {line(word + '.')}", []),
        Piece(f"*{word}.*", [mull(word)]),
    ]


class Models:
    """An actor that blurts whatever is guarded in its prompt, an extractor that accuses everyone, and the decoder."""

    def __init__(self, dice, mode):
        self.dice, self.mode, self.parts = dice, mode, []

    def complete(self, request):
        text = request.prompt
        if request.role == "actor":
            return Completion(f'"Well, {" ".join(re.findall("guardedword", text))}."')
        if request.role == "extractor":
            accused = [name for name in block(text, "Names:") if STEMS.search(name) or re.search("Deirdre|monk", name)]
            return Completion(json.dumps(claims(*((1, name, "is-spy") for name in accused))))
        if request.role != "decoder" or not self.parts:
            return Mock().complete(request)
        return Completion(json.dumps({"intents": getattr(self, self.mode)(text.partition("The turn:\n")[2])[:12]}))

    def right(self, _):
        return self.parts

    def wrong(self, _):
        dice = self.dice
        parts = dice.sample(self.parts, dice.randint(1, len(self.parts)))
        if dice.random() < 0.3:
            parts = [say(" ".join(each["text"] for each in parts))]
        kinds, volumes = ("dialogue", "action", "monologue"), ("whisper", "normal", "shout")
        return [
            {**each, "kind": dice.choice(kinds), "volume": dice.choice(volumes), "to": dice.sample(["Bob", "Cy"], 1)}
            for each in parts
        ]

    def hostile(self, prose):
        texts = [prose, *(each["text"] for each in self.parts), *(f"nods {word}" for word in prose.split())]
        forms = (lambda text: say(text, "shout"), lambda text: say(text, "whisper", "Cy"), lambda text: do(text[:400]))
        return [self.dice.choice(forms)(self.dice.choice(texts)) for _ in range(8)]


def stage(name):
    known = [{"kind": "holding", "holder": each, "claim": ["clerk", "is-called", name]} for each in ("ann", "bob")]
    hers = [["monk", "is-really", "dee"], ["dee", "is-called", "Deirdre"], ["clerk", "is-spy"], ["dee", "is-spy"]]
    world = house(
        *(fact(each, IN, "hall") for each in ("cy", "dee", "clerk")),
        fact("dee", "appears-as", "monk"),
        *known,
        *({"kind": "holding", "holder": "ann", "claim": claim} for claim in hers),
        entities=[{"id": "clerk", "kind": "agent", "label": name, "stranger": "a clerk"}],
        guards=[{"id": "shame", "holder": "ann"}],
    )
    world.transmit(tick=0, from_="ann", to="note", text="It was guardedword.", guards=["shame"])
    return world


@pytest.mark.parametrize("mode", ["right", "wrong", "hostile"])
@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.thorough) for n in range(2, 8))])
@pytest.mark.sampled
def test_no_planted_word_or_name_reaches_the_wrong_person(seed, mode):
    dice = random.Random(seed)
    name = list(NAMES)[seed % len(NAMES)]
    models = Models(dice, mode)

    def line(text):
        opens, closes = dice.choice(QUOTES)
        return f"{opens}{text}{closes}"

    def piece(word):
        foreign = foreign_pieces(word, line) if mode == "right" else []
        return dice.choice([*marked_pieces(word, line, dice.choice(NAMES[name])), *foreign])

    with stage(name) as world:
        game, planted = Game(world, provider=models, budget=4000), {}
        game.play("*reads the note*", actor="ann")
        for _ in range(15):
            words = ["".join(dice.sample(dice.choice(LETTERS), 7)) for _ in range(dice.randint(1, 2))]
            pieces = {word: piece(word) for word in words}
            models.parts = [do("bows"), *(part for each in pieces.values() for part in each.parts)]
            try:
                game.play(" ".join(["*bows*", *(each.prose for each in pieces.values())]), actor="ann")
            except ModelError:
                assert mode != "right"
                continue
            news = {each: " ".join(game.news(each)).lower() for each in ROOM}
            for word, each in pieces.items():
                got = {who for who in ROOM if word in news[who]}
                assert got == set(each.hearers) if mode == "right" else got <= set(each.hearers), (pieces, news)
            planted |= {word: each.hearers for word, each in pieces.items()}

        # A name that is spoken is heard, but is put to no face.
        models.parts, spoken = [], f"“{name} is a spy, and so is Deirdre.”"
        game.play(spoken, actor="ann")
        game.play(actor="ann")
        views = {each: game.view(each).text for each in ROOM}
    for who, view in views.items():
        assert [word for word, hearers in planted.items() if word in view.lower() and who not in hearers] == []
        assert "guardedword" not in view
    assert f"{name} is a spy.)" in views["bob"]
    assert not re.findall(rf"(?i).*(?:{STEMS.pattern}|Deirdre|masked|is a spy).*", views["cy"].replace(spoken, ""))


MINDS = """
    o:concludes(A, ( Who :is-spy )) :- o:holds(A, ( Who :owes _Word )).
    o:concludes(A, ( Who :password Word )) :- o:holds(A, ( Who :owes Word )).
    o:doubts(A, Who, Claim) :- o:heard(A, Who, Claim), o:heard(A, Who, Other), o:refutes(A, Other).
    o:doubts(A, Who, Claim) :- o:lied(A, Claim), o:heard(A, Who, Claim).
"""


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.thorough) for n in range(2, 8))])
@pytest.mark.thorough
def test_where_minds_reason_nothing_guarded_or_covert_gets_out(seed):
    """Ann guards a debt, and concludes from it. She lies, acts covertly, and as a model guesses at her own secret."""
    dice, debt = random.Random(seed), ["cy", "owes", "guardedword"]
    guard = {"id": "shame", "holder": "ann", "keeps": [debt]}
    hers = {"kind": "holding", "holder": "ann", "claim": debt}
    with house(hers, fact("cy", IN, "hall"), fact("dee", IN, "hall"), guards=[guard], rules=MINDS) as world:
        planted, lies = {}, []
        for n in range(8):
            move = dice.choice(["covert", "alibi", "guess"]) if n > 2 else ["covert", "alibi", "guess"][n]
            word, noticing = "".join(dice.sample(dice.choice(LETTERS), 7)), dice.sample(["bob", "cy", "dee"], n % 3)
            ruling = {"success": True, "covert": True, "noticed_by": noticing, "seconds": 3600}
            guess = dice.choice(["Cy is a spy.", "Cy is not a spy.", "Cy has the password guardedword."])
            game = Game(world, provider=scripted(architect=[ruling], actor=[f'"{guess}"', "(Hm.)", "(Hm.)"]))
            if move == "covert":
                game.play(f"*fiddles with {word}*", actor="ann")
                planted[word] = noticing
            elif move == "alibi":
                place = dice.choice(["hall", "attic"])
                game.play(f'"I was in the {place} an hour ago."', actor="ann")
                lies += [dated(game.tick - 1, "ann", IN, place)] * (place != "hall")
            else:
                assert not game.play(actor="ann").lines[0].kept
        assert {repr(row["C"]) for row in world.query(goal="o:lied(:ann, C)").rows} == set(map(repr, lies))
        assert {row["A"] for row in world.query(goal="o:doubts(A, :ann, _)").rows} == set(ROOM[:3] * bool(lies))
        for who in ROOM[:3]:
            read = " ".join([game.view(who).text, *game.news(who, since=0)]).lower()
            assert {word for word in planted if word in read} == {word for word in planted if who in planted[word]}
            assert not re.search("guardedword|spy", read)
        assert [each.fault for each in audit(world._session) if each.fault or each.is_weak] == []
