import urllib.request

import pytest

from omnia import OmniaError, World
from tests.conftest import holding

EVERYTHING = "SELECT * { ?s ?p ?o }"
CLAIMS = "SELECT ?s ?p ?o { ?r o:claim|o:shows|o:says [ o:subject ?s ; o:predicate ?p ; o:object ?o ] }"


def plant(world, secret, *, lying):
    """A world in which Una holds the same, whatever the secret is and whether or not she is lied to."""
    world.declare(
        entities=[
            {"id": "una", "kind": "agent", "label": "Una"},
            {"id": "vic", "kind": "agent", "label": f"Count {secret}", "stranger": "a tall man"},
            {"id": secret, "kind": "agent"},
            {"id": "hall", "kind": "place"},
            {"id": "den", "kind": "place", "label": f"the {secret} den"},
        ],
        predicates=[{"id": "hid", "takes": "value"}],
        portals=[{"id": "vent", "from": "den", "to": "hall", "sound": 9, "sight": 0}],
    )

    def hid(value):
        return ["vic", "hid", value]

    def held(id_, value, holder="una", **fields):
        return {"kind": "holding", "id": id_, "holder": holder, "claim": hid(value), **fields}

    marks = {"provenance": secret, "classification": secret}
    world.commit(
        tick=0,
        records=[
            *({"kind": "fact", "claim": hid(f"{secret}{n}")} for n in range(len(secret))),
            {"kind": "fact", "id": "here", "claim": ["una", "located-in", "hall"]},
            {"kind": "fact", "id": "there", "claim": [secret, "located-in", "den"]},
            {"kind": "fact", "id": "shared", "claim": hid("map"), "allow": ["una", secret], **marks},
            held("buried", secret, accessibility="suppressed", text=secret),
            held("lost", f"{secret}!"),
            held("mine", "ring", text="I think {:vic} hid it."),
            held(f"{secret}-source", "gold", "vic"),
        ],
    )
    world.transition(tick=0, record="lost", to="forgotten")
    unseen = {"label": secret, "shows": [hid(f"{secret}?")], "actor": secret, "participants": [secret], "type": secret}
    world.commit(tick=1, event={"id": "noise", "at": "den", "speech": "Hush, {:vic}.", "says": [hid("key")], **unseen})
    world.commit(
        tick=1,
        event={"id": "glimpse", "at": "den", "label": "A door slams.", "shows": [hid(f"{secret}.")]},
        records=[held("noticed", "coat", via="witnessed")],
    )
    world.commit(tick=1, event={"id": f"{secret}-plot", "label": secret}, records=[held("hunch", "hat")])
    how = {"intent": "deceptive"} if lying else {"source": f"{secret}-source"}
    world.transmit(tick=2, id="word", from_="vic", to="una", claim=hid("gold"), **how)
    world.transmit(tick=2, id="reply", from_="una", to="vic", source="mine", text=secret, attitude="doubts")
    world.commit(tick=3, records=[held("later", f"{secret}...")])


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sparql")
    with World.create(folder / "a.omnia") as one, World.create(folder / "b.omnia", engine="pydatalog") as other:
        plant(one, "zanzibar", lying=True)
        plant(other, "quince", lying=False)
        yield one, other


def test_her_graph_is_the_same_whatever_she_lacks(twins):
    assert "zanzibar" in twins[0].sparql(query=EVERYTHING).model_dump_json()
    for query in (EVERYTHING, f"{EVERYTHING} LIMIT 7", "DESCRIBE :word :vic :noise"):
        one, other = (world.sparql(query=query, holder="una", tick=2) for world in twins)
        assert one.rows
        assert one == other
        assert "zanzibar" not in one.model_dump_json()


def test_her_graph_has_her_claims_texts_and_names(twins):
    def about(id_):
        rows = twins[0].sparql(query=f"SELECT ?p ?o {{ :{id_} ?p ?o }}", holder="una", tick=2).rows
        return {row["p"].split("#")[-1]: row["o"] for row in rows}

    given = {row["o"] for row in twins[0].sparql(query=CLAIMS, holder="una", tick=2).rows}
    assert given == {"hall", "map", "ring", "key", "coat", "hat", "gold"}
    assert about("vic") == {"type": "Agent", "label": "a tall man"}
    assert about("mine")["text"] == "I think a tall man hid it."
    assert about("noise").keys() == {"type", "tick", "text", "speech", "says"}
    assert about("glimpse") == {"type": "Event", "tick": 1, "text": "A door slams.", "label": "A door slams."}
    assert about("noticed")["event"] == "glimpse"
    assert about("word").keys() == {"type", "tick", "text", "claim", "from", "to", "attitude"}
    assert about("reply").keys() == {"type", "tick", "text", "from", "to", "intent"}
    assert about("shared").keys() == {"type", "tick", "text", "claim"}


def test_her_graph_is_part_of_the_whole_but_for_her_words(twins):
    query = "SELECT * { ?s ?p ?o FILTER (?p NOT IN (o:text, o:speech, rdfs:label)) }"
    whole = twins[0].sparql(query=query).rows
    assert all(row in whole for row in twins[0].sparql(query=query, holder="una").rows)


def test_a_fact_is_dated_by_when_she_came_by_it(world):
    world.declare(entities=[{"id": "guild", "kind": "group"}])
    world.commit(tick=1, records=[{"kind": "fact", "id": "debt", "claim": ["vic", "owes", 9], "allow": ["guild"]}])
    world.commit(tick=5, records=[{"kind": "fact", "claim": ["una", "member-of", "guild"]}])
    assert world.sparql(query="SELECT ?t { :debt o:tick ?t }", holder="una").rows == [{"t": 5}]


@pytest.mark.parametrize("holder", [None, "una"])
def test_each_form_and_an_earlier_version(world, holder):
    before = world.version
    world.commit(tick=1, records=[holding("second", 2.5)])

    def ask(query, **fields):
        return world.sparql(query=query, holder=holder, **fields)

    owed = "{ ?r o:claim/o:object ?n OPTIONAL { ?r o:confidence ?c } }"
    assert ask(f"SELECT * {owed}").model_dump() == {
        "columns": ["r", "n", "c"],
        "rows": [{"r": "first", "n": 1}, {"r": "second", "n": 2.5}],
        "answer": None,
    }
    assert ask(f"SELECT ?n {owed} ORDER BY DESC(?n)").rows == [{"n": 2.5}, {"n": 1}]
    assert ask(f"SELECT (COUNT(*) AS ?all) {owed}", as_of=before).rows == [{"all": 1}]
    assert (ask("ASK { :second a o:Holding }").answer, ask("ASK { :third ?p ?o }").answer) == (True, False)
    made = ask(f"CONSTRUCT {{ :vic :owes ?n }} {owed}", as_of=before)
    assert made.rows == [{"subject": "vic", "predicate": "owes", "object": 1}]
    assert {"subject": "first", "predicate": "holder", "object": "una"} in ask("DESCRIBE :first").rows


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * { SERVICE <urn:example:a> { ?s ?p ?o } }", "SERVICE"),
        ("ASK { FILTER NOT EXISTS { SERVICE SILENT <urn:example:a> { ?s ?p ?o } } }", "SERVICE"),
        ("SELECT ?s { { SELECT ?s { ?s ?p ?o } ORDER BY (EXISTS { SERVICE <urn:example:a> {} }) } }", "SERVICE"),
        ("SELECT * FROM <urn:example:a> { ?s ?p ?o }", "FROM"),
        ("DESCRIBE :una FROM NAMED <urn:example:a>", "FROM"),
        ("SELECT * { GRAPH ?g { ?s ?p ?o } }", "GRAPH"),
        ("LOAD <urn:example:a>", "only reads"),
        ("DELETE WHERE { ?s ?p ?o }", "only reads"),
        ("", "query:1: the query ends too soon"),
        ("SELECT ?s\nWHERE { ?s ?p }", "query:2: the query cannot be read from"),
        ("SELECT * { ?s story:name ?o }", "Declare it with PREFIX"),
        ('SELECT * { ?s rdfs:label ?o FILTER regex(?o, "(") }', "cannot be evaluated"),
    ],
)
def test_a_query_that_fetches_writes_or_is_broken_is_refused(twins, monkeypatch, query, message):
    monkeypatch.setattr(urllib.request.OpenerDirector, "open", lambda *_args, **_options: pytest.fail("it fetched"))
    with pytest.raises(OmniaError, match=message) as caught:
        twins[0].sparql(query=query)
    assert caught.value.code == "invalid"


def test_the_words_are_harmless_in_a_string(twins):
    assert twins[0].sparql(query='SELECT ?from { BIND ("SERVICE" AS ?from) }').rows == [{"from": "SERVICE"}]


def test_a_prefix_of_its_own_leaves_ours_in_use(twins):
    query = 'PREFIX x: <urn:omnia:> ASK { :una a x:Agent, o:Agent . :here o:tick "0"^^xsd:integer }'
    assert twins[0].sparql(query=query).answer


def test_a_tick_needs_a_holder(twins):
    assert "Give a holder" in twins[0].call({"op": "sparql", "query": EVERYTHING, "tick": 1})["error"]["message"]


def test_rows_and_work_are_bounded(saved):
    with World.open(saved, max_rows=5) as world:
        assert len(world.sparql(query=f"{EVERYTHING} LIMIT 5").rows) == 5
        for query in (EVERYTHING, "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"):
            assert world.call({"op": "sparql", "query": query})["error"]["code"] == "too-large"
