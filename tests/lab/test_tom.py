"""`omnia lab tom`: the conventions on stories of our own, bad files, and a sample of the published ones."""

import json
import random
from itertools import permutations
from pathlib import Path

import pytest

from omnia.lab.tom import read_stories, score
from tests.conftest import json_lines
from tests.support.paths import SHARED

PUBLISHED = SHARED / "outside" / "theory-of-mind"


def enter(who, room="hall"):
    return {"op": "enter", "who": who, "room": room}


def leave(who, room="hall"):
    return {"op": "exit", "who": who, "room": room}


def place(container, room="hall", object_="key"):
    return {"op": "place", "object": object_, "container": container, "room": room}


def move(who, container, room="hall"):
    return {"op": "move", "who": who, "object": "key", "container": container, "room": room}


def tell(who, to, container):
    return {"op": "tell", "who": who, "to": to, "object": "key", "container": container}


def story(events, answers, id_="ours"):
    """`answers` gives a container for "reality", "memory" or a chain of one-letter names."""
    questions = [
        {"kind": ask, "chain": []} if ask in ("reality", "memory") else {"kind": "belief", "chain": list(ask)}
        for ask in answers
    ]
    labelled = [{**q, "object": "key", "answer": answer} for q, answer in zip(questions, answers.values(), strict=True)]
    return {"id": id_, "events": events, "questions": labelled}


MISSED_MOVE = [enter("A"), enter("B"), place("box"), leave("A"), {"op": "noop"}, move("B", "jar")]
IN_TURN = [*map(enter, "ABC"), place("box"), leave("A"), leave("B"), leave("C")]
CONVENTIONS = {
    "a missed move": (
        MISSED_MOVE,
        {"reality": "jar", "memory": "box", "A": "box", "B": "jar", "AB": "box", "BA": "box"},
    ),
    "entering shows the room to all there": ([*MISSED_MOVE, enter("A")], {"A": "jar", "AB": "jar", "BAB": "jar"}),
    "a return that nobody sees": ([*MISSED_MOVE, leave("B"), enter("A")], {"A": "jar", "AB": "box", "BA": "box"}),
    "entering leaves the last room": (
        [enter("A"), enter("B"), place("box"), enter("A", "yard"), move("B", "jar")],
        {"A": "box", "B": "jar"},
    ),
    "an object shows only where it is now": (
        [enter("A"), place("box"), place("jar", "yard"), enter("B")],
        {"reality": "jar", "memory": "box", "A": "box", "B": None, "AB": None},
    ),
    "in, out and in again": ([enter("A"), leave("A"), enter("A"), place("box")], {"A": "box"}),
    "the fourth order": (
        [*map(enter, "ABCD"), place("box"), leave("D"), move("A", "jar"), leave("C"), move("A", "tin")],
        {"AB": "tin", "AAB": "tin", "ABC": "jar", "ABCA": "jar", "ABCD": "box", "DCBA": "box"},
    ),
    "a public claim is trusted by who left earlier": (
        [*IN_TURN, tell("B", None, "jar")],
        {"A": "jar", "AB": "jar", "BA": "jar", "BC": "jar"}
        | dict.fromkeys(["reality", "B", "C", "CB", "AC", "ABA", "BAB"], "box"),
    ),
    "a private claim reaches one": (
        [*IN_TURN, tell("C", "A", "jar")],
        {"A": "jar", "CA": "jar", "B": "box", "CB": "box"},
    ),
    "no exit is the earliest": ([*MISSED_MOVE, tell("A", "B", "tin")], {"B": "tin", "BA": "tin", "A": "box"}),
    "nobody has left": ([enter("A"), enter("B"), place("box"), tell("A", "B", "jar")], {"B": "box", "AB": "jar"}),
    "the last exit counts": ([*IN_TURN, enter("A"), leave("A"), tell("C", "A", "jar")], {"A": "box"}),
    "seeing outdates hearing": ([*IN_TURN, tell("C", "A", "jar"), enter("A")], {"A": "box", "AC": "jar"}),
    "names that the engine reserves": (
        [enter("A", "world"), place("not", "world"), move("A", "world", "world")],
        {"A": "world", "memory": "not"},
    ),
}


def random_story(rng):
    """Events, and their answers by the five rules read literally, chain by chain."""
    chains = ["".join(chain) for order in (1, 2, 3) for chain in permutations("ABC", order)] + ["ABAB"]
    events, answers = [enter(who) for who in "ABC"], dict.fromkeys(chains)
    rooms, exits, lies_in = dict.fromkeys("ABC", "hall"), dict.fromkeys("ABC", 0), None

    def show(room):
        answers.update({chain: answers["reality"] for chain in chains if all(rooms[who] == room for who in chain)})

    for step in range(1, 13):
        who, room, container = rng.choice("ABC"), rng.choice(["hall", "yard"]), f"box{step}"
        op = "place" if step == 1 else rng.choice(["enter", "exit", "place", "tell"])
        if op == "place":
            events.append(place(container, room))
            answers["reality"], lies_in = container, room
            answers.setdefault("memory", container)
            show(room)
        elif op == "tell":
            to = rng.choice([None, *"ABC".replace(who, "")])
            events.append(tell(who, to, container))
            for listener in to or "ABC".replace(who, ""):
                answers[who + listener] = container
                if exits[listener] < exits[who]:
                    answers[listener] = answers[listener + who] = container
        elif op == "exit" and rooms[who]:
            events.append(leave(who, rooms[who]))
            rooms[who], exits[who] = None, step
        else:
            events.append(enter(who, room))
            rooms[who] = room
            if lies_in == room:
                show(room)
    return events, answers


CASES = CONVENTIONS | {f"random {seed}": random_story(random.Random(seed)) for seed in range(4)}


@pytest.fixture(scope="module")
def misses(tmp_path_factory):
    """Every label is a decoy, so each answer comes back as a miss. The stories share their names, and one world."""
    path, decoy = tmp_path_factory.mktemp("tom") / "stories.jsonl", place("decoy", "attic", "coin")
    stories = [story([*events, decoy], dict.fromkeys(asks, "decoy"), id_) for id_, (events, asks) in CASES.items()]
    path.write_text(json_lines(*stories))
    return score(read_stories(path).items()).missed


@pytest.mark.parametrize("case", CASES)
def test_answers_follow_the_conventions_and_not_the_label(misses, case):
    assert {"".join(miss.chain) or miss.kind: miss.answered for miss in misses if miss.story == case} == CASES[case][1]


def test_the_report(omnia):
    Path("s.jsonl").write_text(
        "\ufeff\r\n" + json.dumps(story(MISSED_MOVE, {"memory": "box", "A": "box", "BA": "jar"})), "utf-8"
    )
    assert json.loads(omnia("lab", "tom", "s.jsonl", "--json").stdout) == {
        "ok": True,
        "correct": 2,
        "total": 3,
        "by_order": {"0": {"correct": 1, "total": 1}, "1": {"correct": 1, "total": 1}, "2": {"correct": 0, "total": 1}},
        "missed": [
            {
                "story": "ours",
                "line": 2,
                "kind": "belief",
                "chain": ["B", "A"],
                "object": "key",
                "expected": "jar",
                "answered": "box",
            }
        ],
    }
    result = omnia("lab", "tom", "s.jsonl")
    rows = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert {"order correct total", "2 0 1", "all 2 3", "2 ours B thinks A thinks key jar box"} <= set(rows)
    assert (result.exit_code, result.stderr) == (0, "")


def asking(**fields):
    return {
        "id": "bad",
        "events": MISSED_MOVE,
        "questions": [{"kind": "reality", "object": "key", "answer": "jar", **fields}],
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": ', "this is not JSON"),
        ("[]", "this is no story. Write each story as one line"),
        ({"id": "bad", "events": []}, "questions is missing. Add it."),
        (story([{"op": "leave"}], {}), "events[0]: there is no op 'leave'. Use one of enter, exit,"),
        (story([{"op": "enter", "who": "A"}], {}), "events[0].room is missing"),
        (story([enter("")], {}), "events[0].who: a name cannot be blank"),
        (story([tell("A", "A", "box")], {}), "events[0]: nobody tells herself"),
        (story([enter("A", "Hall "), place("box")], {}), "name both 'Hall ' and 'hall'. Spell them alike."),
        (asking(kind="belief"), "questions[0]: a belief question needs a `chain`"),
        (asking(chain=["A"]), "a reality question has no believers"),
        (asking(kind="belief", chain=list("AB" * 5)), "at most 9 believers"),
        (asking(kind="belief", chain=["a"]), "no event has the agent 'a'. Did you mean A?"),
        (asking(object="coin"), "no event places 'coin'. Add one"),
        (asking(answer="jars"), "no event has the container 'jars'. Did you mean jar?"),
    ],
)
def test_a_bad_line_is_named(omnia, line, message):
    Path("s.jsonl").write_text(json_lines(asking()) + "\n" + (line if isinstance(line, str) else json.dumps(line)))
    result = omnia("lab", "tom", "s.jsonl")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("s.jsonl:3: ")
    assert message in result.stderr


def test_a_file_with_nothing_to_score_is_refused(omnia):
    Path("empty.jsonl").touch()
    for file, code in (("empty.jsonl", "invalid"), ("absent.jsonl", "not-found")):
        result = omnia("lab", "tom", file, "--json")
        assert (result.exit_code, json.loads(result.stdout)["error"]["code"]) == (2, code)


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the published stories are not beside this checkout")
@pytest.mark.parametrize("name", ["hitom", "hitom-generated", "tomi"])
def test_a_sample_of_the_published_stories(name):
    stories = read_stories(PUBLISHED / f"{name}.jsonl").items()
    # The first story to call on each convention.
    sample = {tuple(question.needs): (line, each) for line, each in reversed(stories) for question in each.questions}
    result = score(dict(sample.values()).items())
    assert result.missed == []
    assert result.correct == result.total >= 10
