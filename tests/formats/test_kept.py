"""A source that is kept, or carried on from a kept build, gives just what a whole build does."""

import os
import random
import re
import shutil

import pytest

from omnia import OmniaError, World
from omnia.formats.source import kept, load, turtle
from omnia.formats.source.memory import Memory
from omnia.formats.source.report import Report
from omnia.world import session_of
from tests.benchmarks import worlds
from tests.conftest import seeds
from tests.support.paths import ROOT

HEAD = "@prefix : <https://example.org/w#> . @prefix o: <urn:omnia:> .\n"
SECRET = f"""{HEAD}: a o:World . :ann a o:Agent . :bob a o:Agent .
:secret a o:Fact ; o:text "The will is forged." ; o:allow :ann ."""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OMNIA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(kept, "SECONDS_WORTH_KEEPING", 0)
    return tmp_path / "cache"


@pytest.fixture
def written(monkeypatch):
    """The requests that builds have written."""
    requests, write = [], load.transaction.write
    monkeypatch.setattr(load.transaction, "write", lambda session, each: requests.append(each) or write(session, each))
    return requests


def who_knows(path):
    with World.open(path) as world:
        return [row["A"] for row in world.query(goal="may_know(A, :secret)").rows]


def whole(path):
    with World.open(path) as world:
        goals = "believes(A, S, P, O)", "may_know(A, R)", "canon(S, P, O)"
        answers = [world.query(goal=goal).rows for goal in goals]
        views = [world.context(holder=row["A"], tick=world.last_tick()).text for row in answers[0][:1]]
        with session_of(world).reading() as version:
            clock = version.id, version.clock, version.next_order
        return set(world.graph), answers, views, clock, World.validate(path)


def afresh(path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("OMNIA_CACHE", "off")
        return whole(path)


def test_an_unchanged_source_is_not_parsed_and_the_cache_may_go_at_any_time(tmp_path, folder, monkeypatch):
    (path := tmp_path / "w.ttl").write_text(SECRET)
    assert who_knows(path) == ["ann"]
    with monkeypatch.context() as patched:
        patched.setattr(turtle, "parse", None)
        with World.open(path) as world:
            world.transmit(tick=1, from_="ann", to="bob", intent="deceptive", claim=["ann", "is-asleep"])
            assert world.last_tick() == 1
        with World.open(path) as world:
            assert world.last_tick() == 0
    shutil.rmtree(folder)
    assert who_knows(path) == ["ann"]


def test_an_edit_shows_though_the_size_and_the_date_are_the_same(tmp_path):
    (path := tmp_path / "w.ttl").write_text(SECRET)
    assert who_knows(path) == ["ann"]
    before = path.stat()
    path.write_text(SECRET.replace("o:allow :ann", "o:allow :bob"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert who_knows(path) == ["bob"]


def test_each_file_of_a_folder_counts(tmp_path):
    (path := tmp_path / "w").mkdir()
    (path / "world.ttl").write_text(SECRET.replace("o:text", "o:claim ( :ann o:is-asleep ) ; o:text"))
    assert who_knows(path) == ["ann"]
    (path / "rules.dl").write_text("entitled(:bob, F) :- fact(F, :ann, o:is-asleep, _).")
    assert who_knows(path) == ["ann", "bob"]
    (path / "rules.dl").write_text("entitled(:bob, F) :- fact(F, :bob, o:is-asleep, _).")
    assert who_knows(path) == ["ann"]


def test_a_source_that_is_saved_while_it_is_built_is_not_kept_under_its_old_text(tmp_path, monkeypatch):
    (path := tmp_path / "w.ttl").write_text(SECRET)
    read = load.files.read
    with monkeypatch.context() as patched:
        edited = SECRET.replace("o:allow :ann", "o:allow :bob")
        patched.setattr(load.files, "read", lambda *args: path.write_text(edited) and read(*args))
        assert who_knows(path) == ["bob"]
    path.write_text(SECRET)
    assert who_knows(path) == ["ann"]


def test_a_refused_step_is_reported_every_time(tmp_path):
    (path := tmp_path / "w.ttl").write_text(
        f"""{SECRET}
        :told a o:Telling ; o:tick 1 ; o:from :bob ; o:to :ann ; o:source :secret .
        :later a o:Fact ; o:tick 2 ; o:text "Dawn." ."""
    )
    World.open(path, skip_errors=True).close()
    for _ in range(2):
        assert [each.code for each in World.validate(path).findings if each.severity == "error"] == [
            "teller-lacks-claim"
        ]
        with pytest.raises(OmniaError, match=r"w\.ttl:4"):
            World.open(path)


def test_only_the_steps_from_about_the_first_change_are_written_again(tmp_path, written):
    (path := tmp_path / "w.ttl").write_text(text := worlds.story(30))
    World.validate(path)
    assert len(written) == 32
    for old, new, steps in ((":t10 a", ":t10b a", 1), (":t9 a", ":t9b a", 4), ("room 0", "hall", 31)):
        written.clear()
        path.write_text(text.replace(old, new))
        World.validate(path)
        assert len(written) == 1 + steps


@pytest.mark.parametrize("seed", seeds(range(8), 1))
def test_a_story_with_random_edits_is_as_if_built_whole(tmp_path, monkeypatch, seed):
    dice, path = random.Random(seed), tmp_path / "w.ttl"
    text = worlds.story(24) + "".join(
        f"\n[] a o:Transition ; o:tick {n} ; o:record :e{n} ; o:to o:Retracted ." for n in dice.sample(range(1, 9), 3)
    )
    for _ in range(3):
        path.write_text(text)
        assert whole(path) == whole(path) == afresh(path, monkeypatch)
        tick = dice.randrange(3, 9)
        text = dice.choice(
            [
                text.replace(f":e{tick} a o:Event ;", f":e{tick} a o:Event ; o:volume o:Whisper ;"),
                text.replace(f":m{tick} a o:Event ;", f":m{tick} a o:Event ; o:covert true ;"),
                f'{text}\n[] a o:Fact ; o:tick {tick} ; o:text "A secret." ; o:allow :a{tick} .',
            ]
        )


@pytest.mark.sampled
@pytest.mark.parametrize("name", ["drowned-lantern.ttl", "harrow-house.ttl", "glass-key.ttl"])
def test_a_bundled_world_goes_on_from_a_kept_build_as_if_built_whole(tmp_path, monkeypatch, written, name):
    monkeypatch.setattr("omnia.solve.fairness.flaws", lambda *_: [])
    text = (ROOT / "scenarios" / name).read_text("utf-8")
    (path := tmp_path / name).write_text(text, "utf-8")
    World.open(path).close()
    first = len(written)
    path.write_text(f'{text}\n:afterword a o:Fact ; o:tick 90 ; o:text "The end." .', "utf-8")
    World.open(path).close()
    assert len(written) - first < first
    assert whole(path) == afresh(path, monkeypatch)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(":b :c", ":b :changed"),
        lambda text: text.replace("example.org/w", "example.org/other"),
        lambda text: text.replace(":n 1.", ":n 1.5 ."),
        lambda text: text.replace(":a :b", "\n:a :b"),
        lambda text: text.replace(":a :b :c .", "@base <http://else/> ."),
        lambda text: text.replace(":a :b :c .", "@prefix : <http://else/> ."),
        lambda text: f"{text} _:same :b :last .",
    ],
)
def test_a_text_that_is_parsed_with_a_memory_reads_as_it_does_without(edit):
    text = f'{HEAD}:a :b :c .\n_:same :b "x" . <rel> :b ( :c [ :d 2 ] ) .\n:lone .\n:a :n 1.\n'

    def parsed(text, memory):
        report, blanks = Report(), {}
        memory and memory.begin()
        statements = turtle.parse(text, report, report.open("w", "w", text), memory)

        def plain(placed):
            term = placed.term
            if isinstance(term, turtle.Items):
                return list(map(plain, term.items))
            return blanks.setdefault(term, len(blanks)) if isinstance(term, turtle.Blank) else term, placed.line

        return [list(map(plain, each)) for each in statements], [each.message for each in report.warnings]

    memory = turtle.Parses()
    parsed(text, memory)
    assert len(memory.now) == 3
    assert parsed(edit(text), memory) == parsed(edit(text), None)


def read(path, memory):
    """All that a source says, short of building it."""
    report = Report(collecting=True)
    try:
        source = load.Source(path, path.name, report, memory)
    except OmniaError as error:
        return error.message
    steps = [source._steps.foundation, *source.steps]
    parts = [(step.tick, [(each.id, each.line, repr(each.model)) for each in step.in_order()]) for step in steps]
    return parts, [each.message for each in (*report.errors, *report.warnings)], report.flawed


LINKED = f"""{HEAD}: a o:World .
:ann a o:Agent .
:note a o:Thing ; o:document true .
:owes a o:Predicate ; o:takes o:Value .
:fire a o:Event ; o:tick 1 ; o:sets ( :ann :owes 3 ) .
_:f a o:Fact ; o:text "Smoke." .
:told a o:Telling ; o:tick 5 ; o:from :ann ; o:to :note ; o:intent o:Deceptive ;
    o:claim ( o:at :fire ( :ann :owes 3 ) ) .
:kept a o:Holding ; o:holder :ann ; o:text "{{:note}} and {{:late}}" .
:said a o:Holding ; o:holder :ann ; o:claim ( :ann :owes "https://example.org/w#ann" ) .
:late a o:Thing .
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (":ann a o:Agent", ":ann a o:Thing"),
        ("o:document true", 'o:stranger "a"'),
        ("o:takes o:Value", "o:takes o:Entity"),
        ("o:tick 1 ", "o:tick 2 "),
        (":late a o:Thing .", ""),
        ('"https://example.org/w#ann"', "<https://example.org/w#ann>"),
        (": a o:World", "<https://example.org/> a o:World"),
        (":fire a", "\n:fire a"),
    ],
)
def test_an_edit_reaches_every_subject_that_rests_on_it(tmp_path, old, new):
    path, memory, readings = tmp_path / "w.ttl", Memory(), []
    for text in (LINKED, LINKED.replace(old, new), LINKED):
        path.write_text(text)
        readings.append(read(path, memory))
        assert readings[-1] == read(path, None)
    assert readings[0] != readings[1]


def test_a_subject_that_rests_on_no_edit_is_not_read_again(tmp_path):
    (path := tmp_path / "w.ttl").write_text(LINKED)
    memory = Memory()
    before = load.Source(path, path.name, Report(), memory)._steps.fields
    path.write_text(LINKED.replace(":late a o:Thing", ":late a o:Place"))
    after = load.Source(path, path.name, Report(), memory)._steps.fields
    assert {each.id.split("-")[0] for each in after if each not in before} == {"late", "kept", "fact"}


@pytest.mark.parametrize("seed", seeds(range(6), 1))
def test_a_bundled_world_with_random_slips_reads_the_same_with_a_memory(tmp_path, seed):
    dice, path, memory = random.Random(seed), tmp_path / "w.ttl", Memory()
    whole = (ROOT / "scenarios" / ("glass-key.ttl", "harrow-house.ttl")[seed % 2]).read_text("utf-8")
    terms = list(re.finditer(r"(?<= )o?:[\w-]+(?= )", whole))
    for _ in range(8):
        one, other = dice.sample(terms, 2)
        path.write_text(whole[: one.start()] + other[0] + whole[one.end() :], "utf-8")
        assert read(path, memory) == read(path, None)


def test_a_word_means_what_its_prefix_does_where_it_stands():
    text = "@prefix : <urn:a:> . :x :p :x ; :p 7 . @prefix : <urn:b:> . :x :p :x ; :p 7.5 , 7 ."
    found = turtle.parse(text, report := Report(), report.open("w", "w", text))
    assert [tuple(each.term for each in statement) for statement in found] == [
        *(("urn:a:x", "urn:a:p", each) for each in ("urn:a:x", 7)),
        *(("urn:b:x", "urn:b:p", each) for each in ("urn:b:x", 7.5, 7)),
    ]
