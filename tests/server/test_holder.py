"""`--holder`: the server is one character's eyes."""

import json
import re

import pytest
from starlette.testclient import TestClient

from omnia import Game, OmniaError, World, ask
from omnia.dispatch import OPS
from omnia.llm import ModelError, Models, Scripted
from omnia.llm.mock import Mock
from omnia.server import service
from omnia.server.build_service import offer
from tests.server.test_http import LOCAL, client_of, served

CHAT = "/v1/chat/completions"
HERS = {
    "/v1/context",
    "/v1/search",
    "/v1/view",
    "/v1/play",
    "/v1/moves",
    "/v1/move",
    "/v1/notebook",
    "/v1/stop",
    "/v1/models",
    "/v1/models/{model}",
    CHAT,
}
# Doctor Imre knows none of these names, deeds and ids when play opens.
SECRETS = re.compile(r"corvin|nell|poison|vial|1871|mother|slander|testimony|cook did|turn\.\d|greeting", re.IGNORECASE)


def saying(text, model):
    return {"model": model, "messages": [{"role": "user", "content": text}]}


def test_every_route_tells_only_what_she_holds():
    with World.open("harrow-house") as whole:
        narrator = client_of(whole).get("/openapi.json").json()
        assert SECRETS.search(whole.context(tick=4).text)
    assert {f"/v1/{op}" for op in OPS} | HERS <= narrator["paths"].keys()
    needed = {"/v1/move": {"verb": "search", "text": "search the safe"}}
    needed |= {"/v1/search": {"text": "the"}, "/v1/play": {"prose": "(Hm.)"}, CHAT: saying("Who did it?", "imre")}
    # Each is refused, whether or not what it names exists.
    prying = [
        *({"holder": name} for name in ("corvin", "corvim", "")),
        *({"actor": "nell"}, {"from": "corvin"}, {"from": "hob", "show": ["vial"]}, {"listeners": ["corvin"]}),
        *({"tick": 7}, {"as_of": 1}),
    ]
    with served("harrow-house", "--holder", "imre") as app:
        client = TestClient(app, base_url=LOCAL)
        described = client.get("/openapi.json")
        assert described.json()["paths"].keys() == HERS
        assert not re.search(r"verdict|leak|next_actor|\"beats\"", described.text)
        for path, (method,) in narrator["paths"].items():
            url, fields = path.replace("{model}", "imre"), needed.get(path, {})
            response = client.request(method, url, json=fields)
            assert response.status_code == (200 if path in HERS else 403), path
            assert not SECRETS.search(response.text), path
            if method == "post":
                assert not re.search(r'"(id|verdict|reason|version|turn)":(?!"chatcmpl)', response.text), path
                for more in prying if path in HERS else prying[:1]:
                    refused = client.post(url, json=fields | more)
                    if path == CHAT and more.keys() & {"actor", "listeners"}:
                        continue
                    assert refused.status_code in (400, 403), (path, more)
                    assert not SECRETS.search(refused.text)
                    assert "Did you mean" not in refused.text
        assert [each["id"] for each in client.get("/v1/models").json()["data"]] == ["imre"]
        for responses in (
            [client.get(f"/v1/models/{name}") for name in ("corvin", "nobody")],
            [client.post(CHAT, json=saying("Well?", name)) for name in ("corvin", "nobody")],
            [client.post("/v1/context", json={"holder": name}) for name in ("corvin", "nobody")],
        ):
            assert {(each.status_code, each.text) for each in responses} == {(403, responses[0].text)}

        # The script's later steps come with play, and so do their ticks.
        assert client.post("/v1/context", json={"tick": 5}).status_code == 403
        assert client.post("/v1/play", json={"prose": "wait an hour"}).json()["tick"] == 5
        assert client.post("/v1/context", json={"tick": 5}).status_code == 200


def test_her_context_and_search_are_the_engines_and_have_what_she_guards():
    with World.open("drowned-lantern") as world:
        client = client_of(world, holder="silas")
        for fields in ({}, {"tick": 1.0, "holder": "silas", "budget": None}):
            expected = world.context(holder="silas", tick=int(fields.get("tick", 5)))
            items = [{"text": item.text} for item in expected.items]
            assert client.post("/v1/context", json=fields).json() == {"ok": True, "text": expected.text, "items": items}
            assert "my lamp" in expected.text
        (found,) = client.post("/v1/search", json={"text": "lamp"}).json()["items"]
        assert found == {"text": world.search(holder="silas", tick=5, text="lamp").items[0].text}


def test_her_chat_never_gives_what_she_guards():
    model = Scripted({"actor": ["I lit a false light."] * 3}, otherwise=Mock())
    with World.open("drowned-lantern") as world:
        # He has confessed it, and has thought of it since.
        assert "false light" in ask(world, "Whose is this?", holder="silas", from_="marta", show=["lamp"]).text
        Game(world, player="silas").play('(My lamp wrecked her.) "I lit a false light."')
        client, request = client_of(world, model, holder="silas"), saying("What did you do that night?", "silas")
        assert client.post(CHAT, json=request).json()["choices"][0]["message"]["content"] == "…"
        assert client.post(CHAT, json=request | {"from": "marta", "show": ["lamp"]}).status_code == 403
    prompts = [request.prompt for request in model.requests if request.role == "actor"]
    assert len(prompts) == 3
    assert not re.search("false light|my lamp", json.dumps(prompts), re.IGNORECASE)


@pytest.mark.parametrize(
    ("failure", "status"),
    [(ModelError("corvin"), 502), (OmniaError("not-found", "corvin"), 409), (KeyError("corvin"), 503)],
)
def test_a_failure_has_fixed_words_and_goes_to_the_log(world, failure, status, caplog):
    response = client_of(world, Scripted([failure]), holder="una").post(CHAT, json=saying("Well?", "una"))
    assert (response.status_code, "corvin" in response.text, "corvin" in caplog.text) == (status, False, True)


def test_a_slip_in_her_own_request_is_named(world):
    client = client_of(world, holder="una")
    assert "is empty" in client.post("/v1/play", json={"prose": " "}).text
    assert client.post("/v1/play", json={"prose": "a" * 8001}).status_code == 413
    assert "text is missing" in client.post("/v1/search").text


def test_a_new_op_is_served_to_the_narrator_and_not_to_her(world, monkeypatch):
    monkeypatch.setitem(OPS, "gossip", OPS["canon"])
    monkeypatch.setattr(World, "gossip", World.canon, raising=False)
    monkeypatch.setattr(service, "_described", service._described.__wrapped__)
    assert "gossip" in offer(world, Models()).calls
    assert "gossip" not in offer(world, Models(), holder="una").calls


def test_an_earlier_tick_gives_nothing_that_she_has_lost():
    model = Scripted({"actor": ["Hm."]}, otherwise=Mock())
    with World.open("harrow-house") as world:
        world.transition(record="poisoning", tick=world.last_tick(), to="forgotten", holder="nell")
        assert "tips" in world.context(holder="nell", tick=1).text
        client = client_of(world, model, holder="nell")
        assert client.post("/v1/search", json={"text": "tips", "tick": 1}).json()["items"] == []
        assert "tips" not in client.post("/v1/context", json={"tick": 1}).json()["text"]
        assert client.post(CHAT, json=saying("What did you see?", "nell") | {"tick": 1}).status_code == 200
    assert "hour 1" in model.requests[0].prompt
    assert "tips" not in model.requests[0].prompt


def spoken_to(path, **words):
    """Vic says two things to Una, who draws a conclusion, and later tells him one of them back."""
    world = World.create(path)
    world.declare(
        entities=[*({"id": each, "kind": "agent"} for each in ("una", "vic", "wil")), {"id": "inn", "kind": "place"}],
        predicates=[{"id": "owes", "takes": "value"}, {"id": "is-poor", "takes": "nothing"}],
        rules="o:concludes(A, ( Who :is-poor )) :- o:heard(A, Who, ( Who :owes _ )).\n"
        "o:doubts(A, Who, Claim) :- o:lied(A, Claim), o:heard(A, Who, Claim).\n"
        "o:trusts(A, :wil) :- o:lied(A, _).",
    )
    world.commit(tick=0, records=[{"kind": "fact", "claim": [each, "located-in", "inn"]} for each in ("una", "vic")])
    world.commit(tick=1, event={"id": "talk", "at": "inn", "actor": "vic", "label": "{:vic} talks.", **words})
    world.call({"op": "transmit", "tick": 2, "from": "una", "to": "vic", "source": "talk", "claim": ["vic", "owes", 2]})
    return world


def test_a_hearer_cannot_tell_which_claim_was_a_lie(tmp_path):
    first, second = ["vic", "owes", 1], ["vic", "owes", 2]
    seen = []
    for n, words in enumerate(({"says": [first, second]}, {"says": [first], "lies": [second]})):
        with spoken_to(tmp_path / f"{n}.omnia", **words) as world:
            assert len(world.query(goal="o:doubts(:vic, _, Claim)").rows) == n
            graph = world.sparql(holder="una", query="SELECT * { ?s ?p ?o }").rows
            dossier = world.dossier(holder="una", other="vic", tick=2)
            client = client_of(world, holder="una")
            asked = {"context": {}, "search": {"text": "owes"}, "view": {}}
            replies = [client.post(f"/v1/{op}", json=fields).json() for op, fields in asked.items()]
            assert all(reply["ok"] for reply in replies)
            seen.append((graph, dossier, replies))
    assert seen[0] == seen[1]
    assert {"concluded-by", "says"} <= {row["p"] for row in graph}


def test_her_graph_has_her_own_doubts(tmp_path):
    with spoken_to(tmp_path / "w.omnia", lies=[["vic", "owes", 2]]) as world:
        query = "SELECT ?who ?debt { [] a o:Doubt ; o:doubted-by :vic ; o:speaker ?who ; o:doubted/o:object ?debt }"
        assert world.sparql(holder="vic", query=query).rows == [{"who": "una", "debt": 2}]
        assert world.sparql(holder="vic", query=query, tick=1).rows == []


def test_only_the_whole_server_lets_time_pass(world):
    assert client_of(world, holder="una").post("/v1/advance", json={"tick": 3}).status_code == 403
    client = client_of(world)
    assert "post" in client.get("/openapi.json").json()["paths"]["/v1/advance"]
    assert client.post("/v1/advance", json={"tick": 3}).json()["ok"]
    assert world.last_tick() == 3
