"""Each rule of moves. Without any one of them, one of these must fail (`make mutants`)."""

import pytest

from omnia import Game, OmniaError
from omnia.llm import Scripted
from tests.support.stages import attempt, canon, dated, delta, denial, fact, house

IN, OPEN = "located-in", "is-open"
AGENT, DOMAIN, RANGE = (
    "urn:omnia:Agent",
    *(f"http://www.w3.org/2000/01/rdf-schema#{each}" for each in ("domain", "range")),
)


def held(holder, *claim, **fields):
    return {"kind": "holding", "holder": holder, "claim": list(claim), **fields}


def game_in(*records, **declared):
    """Any call to a model fails."""
    return Game(house(*records, **declared), player="ann", provider=Scripted({}))


def texts(game, *verbs, holder=None):
    return [move.text for move in game.moves(holder) if not verbs or move.verb in verbs]


def play(game, *wanted):
    """It gives the news of the last."""
    for text in wanted:
        game.move({"text": text})
    return " ".join(game.news())


def verdict(game, holder, *claim):
    return game.world.check(holder=holder, tick=game.tick, claims=[list(claim)]).items[0].verdict


def test_what_she_can_try():
    assert [text for text in texts(game_in()) if not text.startswith("ask")] == [
        *("go to the attic", "go to the cellar", "open a box", "open the door"),
        *("unlock a box", "unlock the door", "unlock the hatch", "unlock the stairs", "lock a box", "lock the door"),
        *("search a box", "search a lamp", "search a note", "search Bob", "search the hall"),
        *("take a box", "take a lamp", "take a note", "read a note", "wait", "wait a day"),
    ]


def test_what_she_believes_to_be_at_hand():
    game = game_in(held("ann", "pin", IN, "hall"), held("ann", "bag", IN, "bob"), held("ann", "coin", IN, "box"))
    assert texts(game, "take") == ["take a bag", "take a box", "take a lamp", "take a note", "take a pin"]
    game = game_in(fact("gem", IN, "ann", visibility="private"), held("ann", "gem", IN, "ann"))
    assert texts(game, "drop", "give", "show") == ["drop a gem", "give a gem to Bob", "show a gem to Bob"]


def test_things_change_hands():
    game = game_in()
    assert "a coin is in a box" in play(game, "open a box")
    play(game, "take a coin", "close a box", "give a coin to Bob", "take a lamp", "go to the attic", "drop a lamp")
    assert [canon(game.world, each, IN) for each in ("coin", "lamp", "ann")] == [["bob"], ["attic"], ["attic"]]


def test_only_a_search_finds_what_is_hidden():
    game = game_in(fact("gem", IN, "nook", visibility="private"), fact("lamp", "is-spy"), fact("coin", "is-lit"))
    assert "pin" not in play(game, "go to the attic") + play(game, "go to the hall") + play(game, "search a lamp")
    assert play(game, "search the hall") == "Ann searches the hall. a gem is at the nook. a pin is in the hall."
    assert "nothing new" in play(game, "search the hall")
    assert "a coin is lit" not in play(game, "open a box")
    assert "a coin is lit" in play(game, "search a coin")


def test_a_search_finds_what_the_world_makes_discoverable():
    game = game_in(fact("cy", "is-spy", id="spy"), rules="discoverable(A, :spy) :- handles(A, :lamp).")
    assert "spy" not in play(game, "take a lamp")
    assert "Cy is a spy" in play(game, "search a lamp")


def test_she_comes_out_of_hiding():
    game = game_in(fact("box", OPEN), fact("ann", IN, "box"))
    play(game, "go to the hall")
    assert canon(game.world, "ann", IN) == ["hall"]


def test_a_lock_takes_its_key():
    rules = "permitted(A, :door, :is-locked) :- handles(A, :lamp)."
    game = game_in(
        fact("door", "is-locked", allow=["ann"]),
        fact("box", "is-locked", allow=["ann"]),
        fact("box", OPEN),
        rules=rules,
    )
    assert {"unlock a box", "unlock the door"} <= {*texts(game)}
    assert "fails" in play(game, "unlock the door")
    assert play(game, "take a lamp", "unlock the door").startswith("Ann unlocks the door with a lamp.")
    assert "unlock the door" not in texts(game)
    play(game, "lock the door")
    assert "You cannot get the door open" in play(game, "open the door")


VERBS = {
    "predicates": [
        {"id": "bows", "takes": "nothing", "verb": "bow low"},
        {"id": "hails", "takes": "entity", "verb": "hail {o} warmly"},
        {"id": "rubs", "takes": "entity", "verb": "rub {o}"},
        {"id": "bribes", "takes": "entity", "verb": "bribe {o}"},
        {"id": "flies", "takes": "nothing", "verb": "fly"},
    ],
    "annotations": [
        {"subject": "hails", "property": RANGE, "name": AGENT},
        {"subject": "bribes", "property": RANGE, "name": "Servant"},
        {"subject": "Servant", "property": DOMAIN.replace("domain", "subClassOf"), "name": AGENT},
        {"subject": "flies", "property": DOMAIN, "name": "urn:omnia:Thing"},
    ],
}


def test_a_worlds_own_verbs():
    game = game_in(fact("dee", IN, "hall"), fact("dee", "appears-as", "monk"), **VERBS)
    assert texts(game, "bows", "hails", "flies") == ["bow low", "hail a hooded monk warmly", "hail Bob warmly"]
    assert ("rub a lamp" in texts(game), texts(game, "bribes")) == (True, ["bribe a hooded monk"])
    assert play(game, "bow low", "hail Bob warmly").startswith("Ann hails Bob warmly.")
    assert (canon(game.world, "ann", "hails"), verdict(game, "bob", "ann", "bows")) == (["bob"], "holds")


def test_the_architect_may_use_a_worlds_verb_as_it_is_declared():
    world = house(**VERBS)
    assert not attempt(world, "greets the lamp", delta("ann", "hails", "lamp"))[0].beats[0].success
    assert attempt(world, "greets Bob", delta("ann", "hails", "bob"))[0].beats[0].success
    assert "hails" in next(each for each in Game(world).calls() if each.role == "architect").prompt


def test_what_she_can_tell():
    game = game_in(
        held("ann", "cy", "is-spy"), held("ann", "cy", "believes", ["dee", "is-spy"]), fact("gem", IN, "ann")
    )
    game.world.commit(tick=0, records=[fact("lamp", IN, "study")])
    assert texts(game, "tell") == ["tell Bob that Ann carries a gem", "tell Bob that Cy is a spy"]
    assert play(game, "tell Bob that Cy is a spy") == "Ann says to Bob: “Cy is a spy.”"
    assert verdict(game, "bob", "cy", "is-spy") == "holds"


def test_her_own_name_for_someone_means_nothing_to_one_who_lacks_it():
    game = game_in(
        held("ann", "dee", "is-called", "Deirdre"), held("ann", "dee", "is-spy"), held("bob", "dee", "owes", 3)
    )
    play(game, "tell Bob that Deirdre is a spy")
    assert verdict(game, "bob", "dee", "is-spy") == "unknown"
    assert "masked" not in " ".join(game.news("bob"))
    assert "tells you nothing" in play(game, "ask Bob about Deirdre")


def test_what_she_can_ask_about():
    written = {"kind": "holding", "holder": "ann", "text": "You once saw {:gem}."}
    game = game_in(written, held("ann", "cy", "faces", "vault"))
    game.world.commit(tick=0, event={"id": "e", "at": "hall", "label": "A cry comes from {:garden}."})
    game.world.commit(tick=0, event={"id": "f", "at": "hall", "label": "It comes from {:cellar}.", "second": 1})
    assert [move.about for move in game.moves() if move.verb == "ask"] == [
        *("box", "gem", "lamp", "note", "bob", "cy", "garden", "hall", "vault", "ann")
    ]


def test_he_tells_what_he_holds_of_it():
    game = game_in(
        held("ann", "cy", "owes", 1),
        held("bob", "cy", "is-spy"),
        held("bob", "dee", "faces", "cy"),
        held("bob", "dee", "owes", 2),
    )
    assert play(game, "ask Bob about Cy").endswith("Bob says to Ann: “A masked woman faces Cy. Cy is a spy.”")
    assert [verdict(game, "ann", *each) for each in (("cy", "is-spy"), ("dee", "owes", 2))] == ["holds", "unknown"]


GUARD = {"id": "secret", "holder": "bob", "keeps": [["cy", "is-spy"]], "cover": "Say nothing of the plot."}


def test_he_keeps_what_he_guards_or_gives_his_cover_story():
    records = held("bob", "cy", "is-spy"), held("ann", "cy", "owes", 1), held("ann", "dee", "owes", 1)
    silent = play(game_in(*records, guards=[GUARD]), "ask Bob about Cy")
    assert silent == play(game_in(*records[1:]), "ask Bob about Cy")
    for topic in ("Cy", "a masked woman"):
        game = game_in(*records, guards=[{**GUARD, "pretends": [dated(0, "dee", IN, "garden")]}])
        assert "a masked woman was in the garden" in play(game, f"ask Bob about {topic}")
    assert game.world.query(goal="o:lied(:bob, _)").rows


def test_a_guard_that_opens_to_her_stays_shut_to_a_bystander():
    records = held("bob", "cy", "is-spy"), held("ann", "cy", "owes", 1), fact("dee", IN, "hall")
    game = game_in(*records, guards=[GUARD], rules="released(:secret, L) :- handles(L, :lamp).")
    assert "spy" not in play(game, "ask Bob about Cy")
    assert "whispers to Ann. “Cy is a spy.”" in play(game, "take a lamp", "show a lamp to Bob", "ask Bob about Cy")
    assert verdict(game, "dee", "cy", "is-spy") == "unknown"
    assert "tell Ann that Cy is a spy" not in texts(game, holder="bob")


def test_one_who_only_seems_awake_says_nothing():
    game = game_in(held("bob", "lamp", "is-spy"), fact("bob", "is-stunned", visibility="private"))
    assert "tells you nothing" in play(game, "ask Bob about a lamp")


def test_he_sees_what_she_shows_him_and_reads_it():
    game = game_in(fact("note", IN, "ann"), fact("note", "is-lit"), held("cy", "dee", "is-spy", id="known"))
    game.world.transmit(tick=0, from_="cy", to="note", source="known")
    game.world.commit(tick=0, records=[fact("note", "bears", "a seal")])
    play(game, "show a note to Bob")
    assert [verdict(game, "bob", *each) for each in (("note", "bears", "a seal"), ("dee", "is-spy"))] == ["holds"] * 2
    assert verdict(game, "ann", "dee", "is-spy") == "unknown"
    assert "is a spy" in play(game, "read a note")


def test_a_move_that_is_not_hers_is_refused_in_the_same_words():
    game, refusals = game_in(denial("hatch", OPEN)), set()
    for move in ({"verb": "take", "thing": "pin"}, {"verb": "take", "thing": "nothing"}, {"verb": "go", "to": "vault"}):
        with pytest.raises(OmniaError) as raised:
            game.move(move)
        refusals.add(raised.value.message)
    assert (len(refusals), game.turn) == (1, 0)
