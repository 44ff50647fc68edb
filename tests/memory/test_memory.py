"""The archive, recall, moods and dossiers as a game's loop uses them; and all of it through undo and export."""

from contextlib import contextmanager

import pytest

from omnia import OmniaError, World
from omnia.knowledge.core.guises import appears_as, wearer_of
from omnia.knowledge.prompt import context
from omnia.knowledge.prompt.layout import Occasion
from omnia.knowledge.read.reader import Reader, cost_of
from omnia.knowledge.requests.reads import Context
from omnia.memory import affect, archive, dossier
from omnia.memory.recall import recall
from omnia.story.view.surroundings import Surroundings
from tests.conftest import seeds
from tests.formats.test_export import rebuilt, said
from tests.knowledge.test_random_worlds import branching_story
from tests.support.stories import AGENTS, MindTeller


@pytest.fixture
def inn(tmp_path):
    with World.create(tmp_path / "inn.omnia") as world:
        world.declare(
            entities=[
                {"id": "ada", "kind": "agent", "label": "Ada"},
                {"id": "ben", "kind": "agent", "label": "Ben", "stranger": "a clerk"},
                {"id": "cy", "kind": "agent", "label": "Cy"},
                {"id": "fox", "kind": "guise", "label": "the Fox"},
                {"id": "inn", "kind": "place"},
            ],
            guards=[{"id": "hush", "holder": "ada"}],
            rules="released(:hush, :ben) :- listening(:ada, :ben).",
            timescale="minute",
        )
        world.commit(
            tick=0, records=[{"kind": "fact", "claim": [each, "located-in", "inn"]} for each in ("ada", "ben")]
        )
        yield world


@contextmanager
def ada(world, tick=None, listeners=None):
    with world._session.reading() as version:
        yield Reader(world._session, "ada", version.last_tick if tick is None else tick, listeners)


def think(world, tick, *texts, **fields):
    records = [{"kind": "holding", "holder": "ada", "text": text, **fields} for text in texts]
    return world.commit(tick=tick, records=records).ids


def feel(world, tick, about, moment):
    world.commit(
        tick=tick, records=[{"kind": "feeling", "holder": "ada", "about": about, "toward": "ben", "moment": moment}]
    )


def summarise(world, text="So it went.", listeners=None, **sizes):
    with ada(world, listeners=listeners) as reader:
        batch = archive.due(reader, **sizes)
        holding = batch and archive.summary(reader, batch, text)
    return batch and (batch, world.commit(tick=reader.tick, records=[holding.model_dump()]).ids[0])


def work(world, call):
    """The steps of SQLite's machine that a call takes, which unlike its time are the same on every run."""
    steps = []
    with ada(world) as reader:
        world._store.connection.set_progress_handler(lambda: steps.append(1), 100)
        call(reader)
        world._store.connection.set_progress_handler(None, 0)
    return len(steps)


def test_a_long_story_keeps_a_small_archive_a_promise_and_a_flat_cost(inn):
    (promise,) = think(inn, 5, "{:ben} promised to bring back my lantern.")
    feel(inn, 5, promise, "promise")

    def turn(reader):
        recalled = recall(reader, "Ben, what about those lanterns that you promise everyone?")
        notes = [affect.mood(reader).text, dossier.brief(reader, "ben")]
        archive.due(reader)
        request = Context(holder="ada", tick=reader.tick, budget=400)
        return context.for_occasion(reader, request, Occasion(recalled=recalled, notes=notes)).text

    costs = {}
    for tick in range(10, 1001, 10):
        think(inn, tick, *(f"{{:ben}} promised everyone fair weather on day {tick + n}." for n in range(10)))
        inn.commit(tick=tick, event={"id": f"turn{tick}", "turn": tick})
        while summarise(inn, f"Up to minute {tick}, a clerk talked."):
            pass
        if tick in (200, 1000):
            costs[tick] = work(inn, turn)
    assert costs[1000] < 1.5 * costs[200]
    with ada(inn) as reader:
        prompt = turn(reader)
    assert cost_of(prompt) <= 400
    assert "a clerk promised to bring back my lantern." in prompt
    assert "From longer ago, in short:" in prompt
    whole = inn.context(holder="ada", tick=1000).text
    assert 3 <= whole.count("a clerk talked") <= 15
    # It was the most salient line at every depth.
    assert inn.query(goal=f"triple(_S, o:quotes, :{promise}), triple(_S, o:depth, D)").rows == [
        {"D": d} for d in (1, 2, 3)
    ]


def test_the_buffer_secrets_and_spoilers_are_not_summarised_and_what_lapses_is_done_again(inn):
    think(inn, 1, "A secret.", guards=["hush"])
    think(inn, 1, "A spoiler.", classification="spoiler")
    first, *_ = think(inn, 1, "One.", "Two.", "Three.", "Four.")
    assert summarise(inn, listeners=(), buffer=3, batch=2) is None
    batch, _ = summarise(inn, listeners=(), buffer=1, batch=2)
    assert batch.texts == ["One.", "Two."]
    assert summarise(inn, listeners=(), buffer=1, batch=2) is None
    inn.transition(record=first, tick=2, to="forgotten")
    assert summarise(inn, listeners=(), buffer=1, batch=2)[0].texts == ["Two.", "Three."]


@pytest.mark.parametrize(
    ("text", "later"),
    [
        ("Wulf Grey wept at {:cy}, not Wulf Greyson.", None),
        ("Wulf wept.", None),
        ("Wulf Grey wept at {:cy}.", "a clerk wept at {:cy}."),
    ],
)
def test_a_summary_follows_her_names_or_lapses_with_them(inn, text, later):
    inn.commit(
        tick=1, records=[{"kind": "fact", "id": "name", "claim": ["ben", "is-called", "Wulf Grey"], "allow": ["ada"]}]
    )
    think(inn, 1, "{:ben} wept.", "It rained.")
    batch, summary = summarise(inn, text, buffer=0, batch=2)
    assert batch.texts == ["Wulf Grey wept.", "It rained."]
    inn.transition(record="name", holder="ada", tick=2, to="forgotten")
    now, then = (inn.admit(holder="ada", tick=tick, candidates=[{"record": summary}]).admitted for tick in (1, 2))
    assert ([each.text for each in now], [each.text for each in then]) == ([text], [later] if later else [])


def test_recall_weighs_relevance_then_feeling_then_story_time(inn):
    texts = ["The boat leaked.", "The boat burned.", "The boat sailed.", "Soup again."]
    ids = [think(inn, tick, text)[0] for tick, text in zip((1, 2, 600, 601), texts, strict=True)]

    def recalled(topic):
        with ada(inn) as reader:
            return [ids.index(inn._session.terms.value(record).id) for record in recall(reader, topic)]

    assert recalled("What of the boats?") == [2, 1, 0]
    feel(inn, 601, ids[0], "loss")
    assert recalled("What of the boats?") == [0, 2, 1]
    assert recalled("Is the boat burning?")[0] == 1
    assert recalled("") == [0]


def test_anger_at_a_betrayal_outlasts_an_apology_and_stands_beside_gratitude(inn):
    for tick, moment in enumerate(("betrayal", "apology", "rescue"), 1):
        feel(inn, tick, think(inn, tick, f"The {moment}.")[0], moment)
    assert len(inn.mood(holder="ada").entries) == 3
    assert "deeply grateful to a clerk and furious with a clerk" in inn.context(holder="ada", tick=3).text
    inn.commit(tick=4, event={"id": "turn", "turn": 500})
    assert "angry with a clerk" in inn.mood(holder="ada").text
    assert not any(each.isdigit() for each in inn.mood(holder="ada").text)


def test_feelings_attach_to_a_guise_until_she_learns_who_wears_it(inn):
    inn.commit(tick=1, records=[{"kind": "fact", "claim": ["ben", "appears-as", "fox"]}])
    inn.commit(tick=1, event={"id": "blow", "at": "inn", "actor": "ben", "label": "{:ben} strikes {:ada}."})
    think(inn, 1, "For my friend alone.", guards=["hush"])
    with ada(inn) as reader:
        session, blow = reader.session, reader.session.terms.code(reader.name._replace(text="blow"))
        assert (appears_as(session, "ben", 1), wearer_of(session, "fox", 1)) == ("fox", "ben")
        assert ([each.id for each in Surroundings(reader).present], appears_as(session, "ben", 0)) == (["fox"], "ben")
        assert affect.objects_of(reader, reader.read([blow])[0][blow]) == {"the Fox": "fox"}
    entry = {"kind": "feeling", "holder": "ada", "about": "blow", "toward": "fox", "moment": "attack"}
    inn.commit(tick=1, records=[entry])
    assert ["friend" in inn.context(holder="ada", tick=1, listeners=[each]).text for each in ("ben", "fox")] == [
        False
    ] * 2
    assert inn.dossier(holder="ada", other="ben").feelings.entries == []
    inn.commit(tick=2, records=[{"kind": "holding", "holder": "ada", "claim": ["fox", "is-really", "cy"]}])
    assert "furious with Cy" in inn.dossier(holder="ada", other="cy").feelings.text
    assert "furious with the Fox" in inn.mood(holder="ada", tick=1).text
    inn.commit(tick=3, records=[{"kind": "fact", "claim": ["not", ["ben", "appears-as", "fox"]]}])
    assert "friend" in inn.context(holder="ada", tick=3, listeners=["ben"]).text


@pytest.mark.parametrize(
    "amounts", ["joy 2, social drive -1", "Social_Drive=-1.0;\r\n JOY: 2,", {"joy": 2.0, "social_drive": -1}]
)
def test_amounts_read_as_people_type_them(world, amounts):
    for each in (amounts, "joy 2, social-drive -1"):
        world.declare(entities=[{"id": "wil", "kind": "agent", "baseline": each}])
    assert world.mood(holder="wil").text == "You feel glad and reserved."


@pytest.mark.parametrize(
    ("amounts", "why"), [("joy 1,5", "'5' is no word"), ("joi 1", "Did you mean joy"), ("joy 1, joy 2", "twice")]
)
def test_bad_amounts_are_refused(world, amounts, why):
    with pytest.raises(OmniaError, match=why):
        world.declare(entities=[{"id": "wil", "kind": "agent", "baseline": amounts}])


@pytest.mark.parametrize("seed", seeds(range(2), quick=1))
@pytest.mark.thorough
def test_random_minds_survive_undo_rebuild_export_and_the_other_engine(seed, tmp_path):
    teller = MindTeller(seed)
    with World.create(tmp_path / "w.omnia") as world:
        for write in (*branching_story(teller, 25), *(teller.write() for _ in range(45))):
            world.call(write)
        reads = [
            *teller.reads(teller.tick),
            *({"op": "context", "holder": each, "tick": teller.tick} for each in AGENTS),
        ]
        version, replies = world.version, [world.call(read) for read in reads]
        assert all(reply["ok"] for reply in replies)
        for record, _, holder in teller.records[-3:]:
            assert (
                world.call({"op": "why", "holder": holder, "record": record}).get("error", {}).get("code") != "invalid"
            )
        for copy in rebuilt(world, tmp_path):
            with copy:
                assert [copy.call(read) for read in reads] == replies
                assert said(copy) == said(world)
        for _ in range(8):
            world.call(teller.write())
        assert [world.call({**read, "as_of": version}) for read in reads] == replies
        world.undo(version=version)
        assert world.doctor().stale == []
    with World.open(tmp_path / "w.omnia", engine="pydatalog") as world:
        assert [world.call(read) for read in reads[-7:-3]] == replies[-7:-3]


def test_the_commands_show_a_dossier_and_a_mood(omnia):
    shown = omnia("dossier", "glass-key", "--holder", "gorse", "wick").output
    assert "Taken for: sweep" in shown
    assert ["suspects", "seen", "getaway"] in [line.split()[-3:] for line in shown.splitlines() if "stole" in line]
    assert '"toward":"odile"' in omnia("mood", "glass-key", "--holder", "wick", "--json").output
