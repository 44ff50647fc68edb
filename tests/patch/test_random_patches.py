"""Random saves take random patches. Each keeps every played memory, or is refused untouched."""

import random
import re

import pytest

from omnia import Game, OmniaError, World, upgrade
from omnia.story.audit import prompts
from omnia.world import session_of
from tests.conftest import seeds
from tests.support.manor import MANOR, known, patched

AGENTS, PLACES, THINGS = (
    ("ann", "bob", "cy", "dee"),
    ("hall", "study", "attic", "vault"),
    ("coin", "gem", "urn", "note"),
)
WORDS = ('"Cy is a spy."', 'I whisper to Bob, "Run."', "(I am afraid.)", '"Hello there."')


def play(game, dice, turns):
    for _ in range(turns):
        if not (able := [each for each in AGENTS if each in _agents(game) and game.can_act(each)]):
            return
        actor, kind = dice.choice(able), dice.random()
        if kind < 0.7:
            moves = game.moves(actor)
            verb = dice.choice(sorted({each.verb for each in moves} - {"close"}))
            game.move(dice.choice([each for each in moves if each.verb == verb]))
        else:
            game.play(dice.choice([*WORDS, None]), actor=actor)


def _agents(game):
    return {row["A"] for row in game.world.query(goal="triple(A, rdf:type, o:Agent)").rows}


def patch(text, dice, renamed):
    def now(ids):
        return renamed.get(id_ := dice.choice(ids), id_)

    new, agent, place, thing = f"new{dice.randrange(10**6)}", now(AGENTS), now(PLACES), now(THINGS)
    match dice.randrange(11):
        case 0:
            return re.sub(r'(label|text|persona) "', lambda m: m[0] + "so " * (dice.random() < 0.5), text)
        case 1:
            return re.sub(r"o:(sound|sight) \d", lambda m: f"o:{m[1]} {dice.choice('0159')}", text)
        case 2:
            old = dice.choice([*AGENTS, *PLACES, *THINGS, "is-spy", "shame", "hunch", "entry", "chime", "gasp", "door"])
            if old in renamed or f"\n:{old} " not in text:
                return text
            renamed[old] = new
            return re.sub(rf"(?<!\w):{old}\b", f":{new}", text) + f":{new} o:was :{old} .\n"
        case 3:
            return text + f":{new} a o:{dice.choice(['Agent', 'Thing'])} ; o:located-in :{place} .\n"
        case 4:
            return re.sub(rf"(?m)^(:{dice.choice([agent, thing])} a .*o:located-in ):\w+", rf"\1:{place}", text)
        case 5:
            line = dice.choice(["hunch", "spying", "word", "entry", "chime", "dawn", "gasp", "over"])
            return re.sub(rf"(?m)^:{line} .*\n", "", text)
        case 6:
            sets = f"( :{dice.choice([agent, thing])} o:located-in :{place} )"
            return text + f":{new} a o:Event ; o:tick {dice.randrange(6)} ; o:at :{place} ; o:sets {sets} .\n"
        case 7:
            return text + f':{new} a o:Fact ; o:tick {dice.randrange(4)} ; o:text "A secret." ; o:allow :{agent} .\n'
        case 8:
            return re.sub(dice.choice([r" +o:concludes.*\n", r" +o:doubts.*\n", r" +released.*\n"]), "", text)
        case 9:
            return text + f":{agent} o:is-asleep true .\n"
    return re.sub(r"o:opens \d", f"o:opens {dice.randrange(5)}", text)


def memories(path, renamed):
    """What each has of play, and the claims that it gave her."""
    goal = "may_know(A, R), triple(A, rdf:type, o:Agent), triple(R, rdf:type, K)"
    with World.open(path) as world:
        rows = {(each["A"], each["R"], each["K"]) for each in world.query(goal=goal).rows}
    return {(renamed.get(agent, agent), record, kind) for agent, record, kind in rows if record.startswith("turn.")}


@pytest.mark.parametrize("seed", seeds(range(40), 2))
def test_a_patch_keeps_what_was_played_or_is_refused(seed, tmp_path):
    dice, save, file = random.Random(seed), tmp_path / "a.omnia", tmp_path / "manor.ttl"
    file.write_text(text := patched(text=MANOR), "utf-8")
    Game.start(file, save=save, seed=seed).close()
    names = {}
    for _ in range(3):
        with Game.resume(save) as game:
            play(game, dice, dice.randrange(1, 9))
            story = [(each.number, each.prose) for each in game.transcript()]
        renamed, new = dict(names), text
        for _ in range(dice.randrange(1, 4)):
            new = patch(new, dice, renamed)
        file.write_text(new, "utf-8")
        had, before, bytes_ = memories(save, renamed), known(save), save.read_bytes()
        try:
            done = upgrade(save, file)
        except OmniaError as error:
            assert (error.code == "conflict" or error.where is not None, save.read_bytes()) == (True, bytes_)
            continue
        text, names, has = new, renamed, memories(save, {})
        assert had <= has
        assert {kind for _, _, kind in has - had} <= {"o:Fact", "Fact"}
        gained = known(save) - {tuple(renamed.get(id_, id_) for id_ in pair) for pair in before}
        named = {pair for pair in gained if not re.match(r"(fact|holding|conclusion)-", pair[1])}
        assert named <= {(each.holder, each.id) for each in done.gains}
        assert upgrade(save, file).is_empty
        with Game.resume(save) as game:
            assert [(each.number, each.prose) for each in game.transcript()] == story
            assert {each.fault for each in prompts.audit(session_of(game.world))} <= {None}
            assert game.world.doctor().model_dump(include={"damage", "stale"}) == {"damage": [], "stale": []}


@pytest.mark.parametrize("seed", seeds(range(10), 1))
def test_new_words_and_ids_give_the_game_that_the_new_source_would_have(seed, tmp_path):
    dice, views = random.Random(seed), []
    new = re.sub(r"(?<!\w):(is-spy|shame|hunch|door)\b", r":\1-2", patched(("teh", "the"), ("midnihgt", "midnight")))
    new += "".join(f":{each}-2 o:was :{each} .\n" for each in ("is-spy", "shame", "hunch", "door"))
    (tmp_path / "old.ttl").write_text(MANOR, "utf-8")
    (tmp_path / "new.ttl").write_text(new.replace("chimse", "chimes"), "utf-8")
    with (
        Game.start(tmp_path / "old.ttl", save=tmp_path / "a.omnia") as old,
        Game.start(tmp_path / "new.ttl") as fresh,
    ):
        for turn in range(24):
            if turn == 18:
                upgrade(tmp_path / "a.omnia", tmp_path / "new.ttl")
            moves = old.moves(actor := dice.choice(AGENTS))
            verb = dice.choice(sorted({each.verb for each in moves}))
            move = dice.choice([each for each in moves if each.verb == verb])
            for game in (old, fresh):
                game.move({"holder": actor, "text": move.text})
        views = [[sorted(game.view(each).text.splitlines()) for each in AGENTS] for game in (old, fresh)]
    assert views[0] == views[1]
