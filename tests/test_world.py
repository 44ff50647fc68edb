"""The Python front, and `world.graph`."""

import inspect
import re
from pathlib import Path

import pytest
import rdflib

import omnia
from omnia import OmniaError, World, bundled
from omnia.dispatch import OPS
from omnia.graph import vocabulary
from tests.conftest import holding
from tests.support.stories import Teller

O = rdflib.Namespace("urn:omnia:")  # noqa: E741


@pytest.mark.parametrize("op", OPS)
def test_each_request_is_a_method_with_its_fields_and_defaults(op):
    fields = {name: field for name, field in OPS[op][0].model_fields.items() if name != "op"}
    parameters = dict(inspect.signature(getattr(World, op)).parameters)
    del parameters["self"]
    assert parameters.keys() == fields.keys()
    for name, parameter in parameters.items():
        assert parameter.default == (
            parameter.empty
            if fields[name].is_required()
            else None
            if fields[name].default_factory
            else fields[name].default
        )


def test_a_refusal_is_raised_with_its_code(world):
    with pytest.raises(OmniaError, match=r"the hearer vik is not declared\. Did you mean vic\?") as raised:
        world.transmit(tick=0, from_="una", to="vik", source="first")
    assert raised.value.code == "not-found"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({**holding("x"), "confidence": 60}, "records[0].confidence should be less than or equal to 1, not 60."),
        ({**holding("x"), "atitude": None}, "records[0]: there is no field 'atitude'. Did you mean attitude?"),
        ({"kind": "holding", "text": "x"}, "records[0].holder is missing. Add it."),
        ({"text": "x"}, "records[0] needs its 'kind'. Add it."),
        ({**holding("x"), "claim": ["not", ["not", ["vic", "owes", 1]]]}, 'records[0].claim: "not" goes once'),
        (holding("x", float("nan")), "records[0].claim: a number must be finite"),
        (holding("x", 2**64 + 1), "records[0].claim: a number must be finite"),
        (holding("x", text="\ud800"), "records[0].text should be a valid string"),
        (holding("x", provenance={1, 2}), "records[0].provenance should be JSON"),
        (holding("a\nb"), "records[0].id: an id is"),
    ],
)
def test_a_wrong_shape_names_its_place(world, record, message):
    with pytest.raises(OmniaError, match=f"^{re.escape(message)}"):
        world.commit(tick=0, records=[record])


def test_records_with_no_id_get_one_that_others_do_not_sway(world):
    nameless = holding(None)
    first, second = world.commit(tick=0, records=[nameless, nameless]).ids
    later = [world.commit(tick=0, records=[nameless]).ids[0] for _ in range(4)]
    assert [second, *later] == [f"{first}-{n}" for n in range(2, 7)]


def test_a_closed_world_says_so(saved):
    with World.open(saved) as world:
        pass
    with pytest.raises(OmniaError, match="closed"):
        world.query(goal="now(T)")
    assert (Path(omnia.__file__).parent / "py.typed").exists()


def test_the_graph_answers_sparql_and_refuses_changes():
    with World.open("drowned-lantern") as world:
        graph = world.graph
        query = "SELECT ?who { ?h o:holder/rdfs:label ?who ; o:claim [ o:subject :albatross ; o:object 'rum' ] }"
        assert [str(row.who) for row in graph.query(query)] == ["Marta"]
        for change in (
            lambda: graph.add((O.a, O.b, O.c)),
            lambda: graph.remove((None, None, None)),
            lambda: graph.update("INSERT DATA { o:a o:b 1 }"),
        ):
            with pytest.raises(OmniaError, match="read-only"):
                change()


def test_the_graph_pages_through_one_version_and_follows_undo(world):
    before = set(world.graph)
    world.commit(tick=0, records=[holding(f"h {n}%", n - 0.5) for n in range(1100)])
    graph = world.graph
    holdings = graph.subjects(rdflib.RDF.type, O.Holding)
    first = next(holdings)
    everything = list(graph)
    assert len(everything) == len(set(everything)) == len(graph)
    assert graph.value(graph.value(rdflib.URIRef("urn:omnia-world:h%201%25"), O.claim), O.object).toPython() == 0.5
    world.undo(version=2)
    assert len({first, *holdings}) == 1101
    assert set(graph) == before


def test_the_ontology_comments_on_every_term_that_is_used(tmp_path):
    ontology = rdflib.Graph().parse(bundled.ONTOLOGY)
    assert all(ontology.value(O[term], rdflib.RDFS.comment) for term in vocabulary.terms())
    texts = [path.read_text("utf-8") for path in (*bundled.RULES.rglob("*.dl"), *bundled.STARTER.parent.rglob("*.*"))]
    used = {term for text in texts for term in re.findall(r"\bo:(\w[\w-]*)", text)}
    with World.create(tmp_path / "w.omnia") as world:
        for write in Teller(0).story(60):
            world.call(write)
        nodes = {node for triple in world.graph for node in triple}
    assert not any(isinstance(node, rdflib.BNode) for node in nodes)
    used |= {match[1] for node in nodes if (match := re.fullmatch(r"urn:omnia:([\w-]+)", node))}
    assert used <= vocabulary.terms()


def test_a_whole_number_may_have_a_point(world):
    def ask(number):
        return world.call({"op": "search", "text": "owes", "holder": "una", "tick": number, "as_of": number})

    assert ask(2.0) == ask(2) == {"ok": True, "items": [{"id": "first", "text": "vic owes 1."}]}
    assert [ask(wrong)["error"]["code"] for wrong in (1.5, "2", True, 1e30)] == ["invalid"] * 4
