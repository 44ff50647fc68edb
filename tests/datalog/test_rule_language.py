import pytest

from omnia import OmniaError, World
from tests.support.contract import ENGINES


@pytest.fixture(scope="module", params=ENGINES)
def ask(request):
    with World.open("harrow-house", engine=request.param) as world:
        yield lambda goal, rules=None, tick=None: [
            tuple(row.values()) for row in world.query(goal=goal, rules=rules, tick=tick).rows
        ]


@pytest.mark.parametrize(
    ("goal", "rules", "rows"),
    [
        ("X = 1 + 2 * 3 - -4 / (1 + 1)", "", [(9,)]),
        ("X = 7 / 2, Y = X * 2", "", [(3.5, 7)]),
        ("X = 1 / 0", "", []),
        ("X = 1e308 * 10", "", []),
        ('X = "a" + 1', "", []),
        ("X = true + 1", "", []),
        ("X = 9223372036854775806 + 1", "", [(2**63 - 1,)]),
        ("X = 9223372036854775807 + 1", "", [(2.0**63,)]),
        ("X = 9007199254740993 * 3 / 3", "", [(9007199254740993,)]),
        ("X = -9223372036854775808", "", [(-(2**63),)]),
        ("n(1.0), n(X)", "n(1). n(1.0).", [(1,)]),
        ("v(X), X < 2", 'v(1). v(-3). v(1.5). v("1"). v(true). v(:a).', [(-3,), (1,), (1.5,)]),
        ('v(X), X >= "b"', 'v("a"). v("b"). v("c"). v(:c). v(9).', [("b",), ("c",)]),
        ("v(X), v(Y), X < Y", "v(:b). v(:a).", [("a", "b")]),
        ('v(X), X != "a"', 'v("a"). v(:a).', [("a",)]),
        ('triple(:nell, rdfs:label, L), L = "Nell", :nell != "nell"', "", [("Nell",)]),
        ("S = sum X : { v(X, _) }", 'v(1, 1). v(1, 2). v(0.5, 1). v("x", 1).', [(2.5,)]),
        ("S = sum X : { v(X), X > 9 }, N = count : { v(X), X > 9 }", "v(1).", [(0, 0)]),
        ("L = min X : { v(X) }, G = max X * 2 : { v(X) }", "v(-1). v(2.25).", [(-1, 4.5)]),
        ("v(X), 2 > count : { e(X, _) }", "v(1). v(2). e(1, 1). e(1, 2).", [(2,)]),
        ("M = max N : { v(X), N = count : { e(X, _) } }", "v(1). v(2). e(1, 1). e(1, 2). e(2, 1).", [(2,)]),
        ("v(X), not e(X, _)", "v(1). v(2). e(1, 5).", [(2,)]),
        ("e(X, X)", "e(1, 1). e(1, 2).", [(1,)]),
        ("next(X)", "v(1). next(X + 1) :- v(X).", [(2,)]),
        ("?- lit.", "lit :- not dark. dark :- 1 > 2.", [()]),
        ("v(_Hidden, Shown)", "v(1, 2). v(3, 2).", [(2,)]),
        ("s(X)", '\ufeff% a comment\r\ns("100% \\"sure\\"\\n"). % another\r\n', [('100% "sure"\n',)]),
        ("count(X), nothing(X), truest(X)", "count(1). nothing(1). truest(1).", [(1,)]),
        ("held(X), agent(X), own(X)", "held(1). agent(1). own(1).", [(1,)]),
        ("canon(<https://example.org/harrow-house#nell>, :located-in, X)", "", [("cabinet",)]),
        ("problem(S, M)", "", []),
        ("entitled(A, F)", "", [("imre", "cause")]),
        ("now(T)", "", [(7,)]),
    ],
)
def test_answers(ask, goal, rules, rows):
    assert repr(ask(goal, rules)) == repr(rows)


def test_rules_too_large_for_one_sql_statement(ask):
    chain = " ".join(f"p{n + 1}(X) :- v(X), not p{n}(X)." for n in range(1500))
    assert ask("p1500(X)", f"v(1). v(2). p0(1). {chain}") == [(1,)]
    assert ask("e(X0, X1), " + ", ".join(f"e(X{n}, X{n + 1})" for n in range(1, 80)), "e(1, 1).") == [(1,) * 81]
    beliefs = ", ".join(f"believes(A, :aldous, :is-dead, V{n}), may_know(A, R{n}), R{n} = :discovery" for n in range(8))
    assert ask("who(A)", f"who(A) :- {beliefs}.") == [("corvin",), ("hob",), ("imre",), ("nell",)]
    nested = "believes(A, :aldous, :poisoned-by, :corvin), not suppressed(A, _), N0 = 1"
    for n in range(7):
        nested = f"N{n + 1} = max N{n} : {{ not canon(:hob, :is-dead, _), {nested} }}"
    assert ask(nested) == ask(nested, tick=2) == [(1,)]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            "p(1).\np(X) :- q(X).\nq(X) :- p(X),\n  not r(X).\nr(X) :- p(X).",
            r"rules:4: q depends on itself .* q -> r -> p -> q\.",
        ),
        ("p(N) :- N = count : { p(_) }.", "rules:1: p depends on itself .* p -> p"),
        ("p(1).\n\np(X) :- not canon(X, _, _).", "rules:3: nothing gives X a value"),
        ("p(X) :- X > 1.", "nothing gives X"),
        ("p(X) :- 1 = count : { canon(X, _, _) }.", "nothing gives X"),
        ("p(N) :- N = max Y : { now(T) }.", "nothing gives Y"),
        ("p(_).", "nothing gives _"),
        ("p(X) :-\n witnesed(X, _).", "rules:2: the relation witnesed is unknown. Did you mean witnessed"),
        ("p(X) :- held(X, _, _, _, _).", "the relation held is unknown"),
        ("p(X) :- canon(X, _).", "canon takes 3 argument"),
        ("p(1). p(1, 2).", "p takes 1 argument"),
        ("canon(1, 2, 3).", "canon is the engine's"),
        ("p(1)\np(2).", "rules:2: found 'p', but expected a full stop"),
        ("p(X) :- now(X)", "rules:1: the text ends"),
        ("p(marta).", "Write an entity as :marta"),
        ('p("open).', "Close the"),
        ('p("\\q").', "bad escape"),
        ("p(o:locatedin).", "Did you mean o:located-in"),
        ("p(ex:a).", "not ex:"),
        ("p(18446744073709551617).", "64 bits"),
        ("p(N) :- N = count X : { now(X) }.", "write count as"),
        ("p(R) :- may_know(:nel, R).", ":nel is not declared. Did you mean :nell"),
        ("p(X) :- X = " + "-(" * 3000 + "1" + ")" * 3000 + ".", "nested too deeply"),
        ("p(1) :- " + ", ".join(["now(_)"] * 101) + ".", "Split this one up"),
    ],
    ids=lambda text: text[:30],
)
def test_a_flaw_is_named_with_its_line(ask, rules, message):
    with pytest.raises(OmniaError, match=message):
        ask("p(X)", rules)


@pytest.mark.parametrize("ground", ["believes(A, _, _, _)", "triple(A, _, _)", "now(A)"])
def test_entitlement_rests_on_fact_and_canon_alone(world, ground):
    world.declare(rules="entitled(A, F) :- fact(F, _, _, _), trusted(A). trusted(:vic).")
    with pytest.raises(OmniaError, match="only on fact and canon"):
        world.declare(rules=f"trusted(A) :- {ground}.")


def test_a_hosts_own_use_of_pydatalog_is_left_alone(saved):
    from pyDatalog import pyDatalog

    pyDatalog.clear()
    pyDatalog.assert_fact("held", "mine")
    with World.open(saved, engine="pydatalog") as world:
        assert world.query(goal="may_know(A, R)").rows == [{"A": "una", "R": "first"}]
    assert pyDatalog.ask("held(X)").answers == [("mine",)]


def test_programs_share_a_statement_only_where_all_beneath_it_is_the_same(tmp_path):
    """They have the same goal and the same first rule, over relations that differ."""
    with World.create(tmp_path / "w.omnia") as world:
        kinds = "v(1).", "v(2). v(3).", "v(X) :- w(X, _). w(4, 5).", "v(X) :- w(X). w(6).", "v(1)."
        found = [world.query(goal="u(X)", rules=f"u(X) :- v(X). {each}").rows for each in kinds]
    assert [sorted(row["X"] for row in rows) for rows in found] == [[1], [2, 3], [4], [6], [1]]
