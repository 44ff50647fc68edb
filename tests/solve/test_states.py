"""Each rule by which `solve` tells states apart. Without any one, one of these must fail (`make mutants`)."""

from omnia.story import rules
from omnia.values import name_of
from omnia.world import session_of
from tests.story.test_moves import IN, game_in, held, play


def rows(game, relation):
    session, tick = session_of(game.world), game.tick
    with session.reading():
        (found,) = rules.solve(session, tick, relation, viewer=[(name_of("ann"),)])
        return [[session.claim_terms.claim(each) or each for each in row] for row in found]


def test_a_thing_that_is_brought_to_light_is_another_truth():
    game = game_in()
    before = rows(game, "truth")
    play(game, "search the hall")
    assert [row[0].id for row in rows(game, "truth") if row not in before] == ["pin"]


def test_she_has_found_only_what_is_out_of_sight():
    assert rows(game_in(held("ann", "coin", IN, "box"), held("ann", "bag", IN, "cy")), "has_found") == [
        [name_of("coin")]
    ]


def test_how_she_holds_a_claim():
    game = game_in(held("ann", "cy", "is-spy"), held("bob", "lamp", "owes", 1))
    play(game, "tell Bob that Cy is a spy", "ask Bob about a lamp")
    known = {claim.predicate.id for _, claim in rows(game, "her_knowledge")}
    assert ("is-spy" in known, "owes" in known) == (True, False)
    assert [(claim.predicate.id, who.id) for _, claim, who in rows(game, "her_hearsay")] == [("owes", "bob")]
    assert [claim.predicate.id for _, claim, _ in rows(game, "her_word")] == ["is-spy"]
