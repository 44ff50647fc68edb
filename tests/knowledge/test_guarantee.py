"""Add or change what a character does not hold, and all that she reads stays the same, byte for byte."""

import copy
import json

import pytest

from omnia import World
from omnia.knowledge.read.reader import Reader
from omnia.memory import archive, dossier
from omnia.memory.recall import recall
from tests.conftest import seeds
from tests.support.stories import AGENTS, WORDS, MindTeller, ReasoningTeller, Teller

SECRET = "zanzibar"
BACKSTAGE = {
    "op": "declare",
    "entities": [
        {"id": "spy", "kind": "agent", "label": "Rain Bell"},
        {"id": "mole", "kind": "agent", "stranger": "a guard"},
        {"id": "vault", "kind": "place"},
    ],
    "predicates": [{"id": "plots", "takes": "value"}],
}


def view(world, holder, last_tick):
    replies = []
    for tick in (last_tick // 2, last_tick):
        asked = {"holder": holder, "tick": tick}
        replies += [{"op": "context", **asked}, {"op": "context", "exclude": ["spoiler"], "budget": 400, **asked}]
        replies += [
            {"op": "context", "budget": budget, "text": "the rain, a knife, a guard", **asked} for budget in (25, 120)
        ]
        replies += [
            {"op": "search", "text": text, "limit": 3, **asked} for text in (*WORDS, "rain bell", "guard", SECRET)
        ]
    return json.dumps([world.call(request) for request in replies], ensure_ascii=False)


def mind(world, holder, last_tick):
    """What she finds by meaning, feels, has on others, recalls and is due to summarise."""
    asked, session, topic = {"holder": holder, "tick": last_tick}, world._session, f"a guard, rain and {SECRET} bells"
    found = [world.search(text=topic, limit=6, mode=mode, **asked) for mode in ("meaning", "both")]
    found += [world.mood(text=topic, **asked), *(world.dossier(other=each, **asked) for each in (*AGENTS, "fox"))]
    with session.reading():
        reader = Reader(session, holder, last_tick)
        batch = archive.due(reader, buffer=1, batch=2)
        found += [dossier.brief(reader, "fox"), *map(session.terms.value, recall(reader, topic))]
        return [*found, batch and (batch.texts, batch.quotes, archive.summary(reader, batch, "A guard and Wulf."))]


def secret_writes(teller, her, tick, clock, reasons):
    """Writes that she has no way to hold. They use her words and her claims, so as to sway any shared statistic."""
    others = [agent for agent in AGENTS if agent != her]

    def text():
        return f"{teller.text()} {teller.text()} {SECRET}"

    def renamed(claim):
        """The one exception: beside words that use their author's own name for someone, a gloss says "someone"."""
        if claim[1] == "is-called":
            return [*claim[:2], SECRET]
        return [renamed(each) if isinstance(each, list) else each for each in claim]

    claim, lie = renamed(teller.claim()), {"op": "transmit", "tick": tick, "intent": "deceptive", "from": "spy"}
    theirs = [renamed(teller.claim()) for _ in range(12)]
    holdings = [{"kind": "holding", "holder": teller.pick(others), "claim": each, "text": text()} for each in theirs]
    hidden = {"kind": "holding", "holder": her, "claim": claim, "text": text()}
    aside = {"id": f"aside{teller.random.random()}", "at": "vault", "actor": "spy", "label": text(), "shows": [claim]}
    feeling = {"kind": "feeling", "about": aside["id"], "toward": teller.pick(others), "moment": "betrayal"}
    summary = {"kind": "holding", "holder": "mole", "text": text(), "summarises": [f"{aside['id']}-told"]}
    return [
        {"op": "commit", "tick": tick, "records": holdings},
        {**lie, "id": summary["summarises"][0], "to": "mole", "claim": claim},
        {"op": "commit", "tick": tick, "records": [summary]},
        {
            "op": "commit",
            "tick": clock,
            "records": [{"kind": "fact", "claim": [her, "plots", SECRET], "allow": others}],
        },
        {"op": "commit", "tick": clock, "records": [{"kind": "fact", "text": text(), "allow": ["mole"]}]},
        {"op": "commit", "tick": tick, "event": aside, "records": [{**feeling, "holder": each} for each in AGENTS]},
        {"op": "commit", "tick": tick, "records": [{**hidden, "accessibility": "suppressed"}] * 3},
        # A record that is to reach her later moves her reasoning to that tick, as it changes what is available to her.
        *[{"op": "commit", "tick": 10**6, "records": [hidden]}] * (not reasons),
        {**lie, "to": teller.pick(others), "claim": [teller.pick(AGENTS), "is-called", SECRET], "text": text()},
    ]


def reworded(write, held):
    """The same write, with another text, provenance and intent wherever she cannot see them."""
    write = copy.deepcopy(write)
    for record in (write, write.get("event", {}), *write.get("records", ())):
        if "id" in record:
            record["provenance"] = SECRET
            if record["id"] not in held:
                record |= {
                    field: f"{SECRET} {record[field]}" for field in ("text", "label", "speech") if field in record
                }
    return write


@pytest.mark.parametrize("seed", [*seeds(range(12), quick=6), *seeds(range(12, 20), quick=1)])
@pytest.mark.sampled
def test_what_she_does_not_hold_leaves_her_view_alone(seed, tmp_path):
    teller, saboteur = (ReasoningTeller if seed >= 12 else MindTeller if seed >= 8 else Teller)(seed), Teller(-seed - 1)
    her, story = AGENTS[seed % len(AGENTS)], teller.story(45)
    with (
        World.create(tmp_path / "plain.omnia", embeddings="mock") as plain,
        World.create(tmp_path / "secretive.omnia", embeddings="mock") as secretive,
    ):
        # To recall a span would rightly bring back what is suppressed in her below.
        story = [write for write in story if (write["op"], write.get("to")) != ("amnesia", "recalled")]
        kept = [write for write in story if plain.call(write)["ok"]]
        ticks = range(teller.tick + 1)
        held = {row["R"] for tick in ticks for row in plain.query(goal=f"may_know(:{her}, R)", tick=tick).rows}
        # A reading has the words of what was written.
        readings = plain.query(goal="triple(R, o:source, Written), triple(R, o:from, D), triple(D, o:document, _)").rows
        held |= {row["Written"] for row in readings if row["R"] in held}
        saboteur.claims, clock = list(teller.claims), 0
        assert secretive.call(BACKSTAGE)["ok"]
        for n, write in enumerate(kept):
            assert secretive.call(reworded(write, held))["ok"]
            if any(record["kind"] == "fact" for record in write.get("records", ())):
                clock = max(clock, write["tick"])
            if n % 6 == 1 and "tick" in write:
                version = secretive.version
                secretive.call({"op": "commit", "tick": 10**6, "records": [saboteur.fact() | {"allow": [her]}]})
                secretive.undo(version=version)
                for secret in secret_writes(saboteur, her, write["tick"], clock, isinstance(teller, ReasoningTeller)):
                    assert secretive.call({**secret, "backdated": True} if secret["op"] == "commit" else secret)["ok"]
        expected = view(plain, her, teller.tick)
        assert expected.count('"id"') > 20
        assert ("You have concluded" in expected) == isinstance(teller, ReasoningTeller)
        assert view(secretive, her, teller.tick) == expected
        if isinstance(teller, MindTeller):
            assert mind(secretive, her, teller.tick) == mind(plain, her, teller.tick)


def test_nobody_can_tell_who_wears_a_guise(tmp_path):
    views = []
    for wearer in ("ben", "cy"):
        with World.create(tmp_path / f"{wearer}.omnia", embeddings="mock") as world:
            world.call(MindTeller(0).opening()[0] | {"portals": []})

            def facts(tick, *claims, **more):
                world.commit(tick=tick, records=[{"kind": "fact", "claim": claim} for claim in claims], **more)

            facts(0, ["ada", "located-in", "hall"], *([each, "located-in", "yard"] for each in ("ben", "cy")))
            facts(1, [wearer, "appears-as", "fox"], [wearer, "colour", "red"], [wearer, "located-in", "hall"])
            deed = {"id": "deed", "at": "hall", "actor": wearer, "label": f"{{:{wearer}}} rings the bell."}
            deed |= {"shows": [["key", "located-in", wearer]], "says": [["box", "is-cursed"]]}
            facts(2, ["key", "located-in", wearer], event=deed)
            world.transmit(tick=3, id="to", from_=wearer, to="ada", intent="deceptive", claim=["lamp", "is-cursed"])
            world.transmit(tick=3, id="fro", from_="ada", to=wearer, source="to")
            facts(4, [wearer, "located-in", "yard"])
            facts(4, ["not", [wearer, "appears-as", "fox"]])
            claims = [
                [who, "believes", [what, "is-cursed"]] for who in ("ben", "cy", "fox") for what in ("box", "lamp")
            ]
            verdicts = [each.verdict for each in world.check(holder="ada", tick=4, claims=claims).items]
            graph = world.sparql(query="SELECT * { ?s ?p ?o }", holder="ada")
            views.append((view(world, "ada", 4), mind(world, "ada", 4), verdicts, graph))
    assert "the Fox rings the bell." in views[0][0]
    assert views[0] == views[1]


def test_a_hearer_cannot_tell_a_lie_from_the_truth(tmp_path):
    views = []
    for n, how in enumerate(({"source": "mine"}, {"intent": "deceptive", "claim": ["key", "is-cursed"]})):
        with World.create(tmp_path / f"{n}.omnia") as world:
            for write in Teller(0).opening():
                world.call(write)
            world.commit(
                tick=1, records=[{"kind": "holding", "id": "mine", "holder": "ben", "claim": ["key", "is-cursed"]}]
            )
            world.transmit(tick=2, id="told", from_="ben", to="ada", **how)
            views.append(view(world, "ada", 2))
    assert "a clerk told Ada: key is cursed." in views[0]
    assert views[0] == views[1]


def test_nor_by_the_order_in_which_a_source_writes_nameless_tellings(tmp_path):
    head = """@prefix : <https://example.org/w#> . @prefix o: <urn:omnia:> . : a o:World .
        :a a o:Agent . :b a o:Agent . :c a o:Agent . :v a o:Predicate ; o:takes o:Value ; o:cardinality o:One ."""
    for value in range(8):
        views = set()
        for how in ("o:source :h", "o:intent o:Deceptive"):
            (tmp_path / "w.ttl").write_text(f"""{head} :h a o:Holding ; o:holder :b ; o:claim ( :c :v {value} ) .
                [] a o:Telling ; o:tick 1 ; o:from :b ; o:to :a ; {how} ; o:claim ( :c :v {value} ) .
                [] a o:Telling ; o:tick 1 ; o:from :c ; o:to :a ; o:intent o:Deceptive ; o:claim ( :c :v 9 ) .""")
            with World.open(tmp_path / "w.ttl") as world:
                views.add(world.context(holder="a", tick=1).text)
        assert len(views) == 1
