"""`omnia upgrade`: what a patch changes, what it leaves, and what is refused."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys

import pytest

from omnia import Game, OmniaError, World, upgrade
from omnia.story.audit import prompts
from omnia.world import session_of
from tests.conftest import posix_only
from tests.support.manor import SECRET, known, renaming, source
from tests.support.stages import fact

TURNS = ("take a coin", '"Cy is a spy."', "go to the attic", "read a note", "go to the hall")
TYPOS = [("teh", "the"), ("midnihgt", "midnight"), ("chimse", "chimes"), ("gaps", "gasps"), ("Day breaks", "Dawn")]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    with Game.start(source(folder), save=folder / "a.omnia", player="ann") as game:
        for prose in TURNS:
            game.play(prose)
        game.play('"Cy is a spy."', actor="ann")
        game.undo()
        game.play(actor="dee")
        game.world.commit(tick=game.tick, attempt="once", records=[fact("urn", "is-rich", id="mine")])
        assert game.tick == 3
    return folder / "a.omnia"


@pytest.fixture
def save(played, tmp_path):
    return shutil.copy(played, tmp_path / "a.omnia")


def listed(done):
    return {(each.change, each.kind, each.claim or each.id, *each.fields) for each in done.changes}


def test_words_become_the_new_ones_and_play_is_kept(save, tmp_path):
    with Game.resume(save) as game:
        turns, calls = [each.model_dump(exclude={"version"}) for each in game.transcript()], list(game.calls())
    done = upgrade(save, source(tmp_path, *TYPOS))
    assert {each[:2] for each in listed(done)} == {
        ("changed", each) for each in ("agent", "holding", "telling", "scene", "step")
    }
    assert (done.gains, done.losses) == ([], [])
    with Game.resume(save) as game:
        view = game.view().text + game.view("bob").text
        assert [word for word in ("the butler", "the sea", "midnight", "chimes", "gasps") if word not in view] == []
        assert [each.model_dump(exclude={"version"}) for each in game.transcript()] == turns
        assert list(game.calls()) == calls
        assert {(each.fault, each.is_weak) for each in prompts.audit(session_of(game.world))} == {(None, False)}
        again = game.world.commit(tick=3, attempt="once", records=[fact("urn", "is-rich", id="mine")])
        assert again.ids == ["mine"]
        assert "Dawn." in [each.text for each in game.play("*waits an hour*").beats]
        assert (game.world.doctor().damage, game.world.doctor().stale) == ([], [])


def test_the_same_source_writes_nothing(save, tmp_path):
    before = save.read_bytes()
    assert upgrade(save, source(tmp_path, (": a o:World", "\n\n: a o:World"))).is_empty
    assert save.read_bytes() == before


def test_a_corrected_rule_replaces_the_old_one(save, tmp_path):
    def bobs_prompt():
        with World.open(save) as world:
            return world.context(holder="bob", tick=3, listeners=["ann"]).text

    assert "Bob is a spy" in bobs_prompt()
    assert listed(upgrade(save, source(tmp_path, ("handles(L, :coin)", "handles(L, :urn)")))) == {
        ("changed", "rules", "world")
    }
    assert "Bob is a spy" not in bobs_prompt()


def test_nobody_overhears_the_past(save, tmp_path):
    before = known(save)
    louder = ":study ; o:sound 1 ; o:sight 1", ":study ; o:sound 9 ; o:sight 9"
    done = upgrade(save, source(tmp_path, louder, ":eve a o:Agent ; o:located-in :hall ."))
    gained = known(save) - before
    assert gained == {(each.holder, each.id) for each in done.gains}
    with World.open(save) as world:
        events = {row["E"] for row in world.query(goal="triple(E, rdf:type, o:Event)").rows}
        world.export(tmp_path / "out.ttl")
    assert {agent for agent, _ in gained} == {"ann", "bob", "eve"}
    assert [pair for pair in (*gained, *known(tmp_path / "out.ttl") - before) if pair[1] in events] == []


def test_a_secret_that_the_source_gives_is_listed(save, omnia, tmp_path):
    edits = ("o:allow :dee", "o:allow :dee, :bob"), ('o:stranger "a tall woman" ; ', "")
    shown = omnia("upgrade", "a.omnia", source(tmp_path, *edits)).stdout.splitlines()
    assert f"bob gains word: the vault password {SECRET}." in shown
    assert "cy, dee gain dee: the name “Deirdre”" in shown
    assert "changed fact word: allow" in shown


@pytest.mark.parametrize(
    ("edits", "named"),
    [
        ([(':note a o:Thing ; rdfs:label "a note" ; o:document true', ":note a o:Thing"), (":entry", "#")], ":entry"),
        ([('"a coin" ; o:located-in :hall', '"a coin" ; o:located-in :vault')], "( :coin o:located-in :hall )"),
        ([":moved a o:Fact ; o:tick 1 ; o:claim ( :coin o:located-in :vault ) ."], "( :coin o:located-in :hall )"),
        ([":bob o:is-asleep true ."], ":bob takes part in turn 1"),
        ([(":cy :is-spy", ":dee :is-spy")], "the holding :hunch"),
        ([(":gasp", "#")], ":gasp has happened"),
        ([(":chime a o:Event ; o:tick 3 ; o:at :hall", ":chime a o:Event ; o:tick 3 ; o:at :study")], ":chime has"),
        ([('"minute"', '"hour"')], "o:timescale"),
        ([':mine a o:Fact ; o:text "Another." .'], "The Fact :mine was written in play"),
        ([":theft a o:Event ; o:tick 2 ; o:sets ( :bob o:located-in :vault ) ."], "the step theft"),
        ([(":urn a", "#"), (":over", "#")], "the thing :urn"),
        ([(":ann ", ":anna "), (":ann)", ":anna)")], ":ann is a player"),
        ([(":urn a", "#"), (":over", "#"), ":gem o:was :urn ."], "Two cannot be joined"),
    ],
)
def test_what_play_rests_on_cannot_go(save, omnia, tmp_path, edits, named):
    before = save.read_bytes()
    for more in ([], ["-o", "b.omnia"]):
        done = omnia("upgrade", "a.omnia", source(tmp_path, *edits), *more)
        assert (done.exit_code, named in done.stderr) == (2, True), done.stderr
    assert (save.read_bytes(), sorted(each.name for each in tmp_path.iterdir())) == (before, ["a.omnia", "manor.ttl"])


def test_each_conflict_is_named(save, tmp_path):
    with pytest.raises(OmniaError) as refusal:
        upgrade(save, source(tmp_path, (":gasp", "#"), ('"minute"', '"hour"'), (":cy :is-spy", ":dee :is-spy")))
    assert refusal.value.message.count("\n- ") == 3


def test_an_id_is_renamed(save, tmp_path):
    renames = {"ann": "anna", "coin": "penny", "is-spy": "spies", "entry": "line", "gasp": "cry", "chime": "bell"}
    before = {tuple(renames.get(id_, id_) for id_ in pair) for pair in known(save) if "-" not in pair[1]}
    new = source(tmp_path, *(edit for pair in renames.items() for edit in renaming(*pair)))
    done = upgrade(save, new)
    assert {each.was: each.id for each in done.changes if each.change == "renamed"} == renames
    assert (done.gains, done.losses, {pair for pair in known(save) if "-" not in pair[1]}) == ([], [], before)
    assert upgrade(save, new).is_empty
    with Game.resume(save) as game:
        assert (game.player, game.view().carried, game.play("wait").scenes) == ("anna", ["a coin"], [])
        assert "Ann takes a coin." in game.view("bob").text
        game.world.undo(version=done.before)
    with Game.resume(save) as game:
        assert (game.player, len(list(game.transcript()))) == ("ann", 6)
        assert "Day breaks." in [each.text for each in game.play("*waits an hour*").beats]


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (":gem o:was :coin .", "still in use"),
        (":gem o:was :ruby . :urn o:was :ruby .", "both :gem and :urn were :ruby"),
        (':gem o:was "ruby" .', "between two names"),
        (("manor#", "castle#"), "is of the world"),
    ],
)
def test_a_slip_in_the_source(save, omnia, tmp_path, edit, problem):
    done = omnia("upgrade", "a.omnia", source(tmp_path, edit))
    assert (done.exit_code, problem in done.stderr, "manor.ttl:" in done.stderr) == (2, True, True)


def test_new_steps_and_things(save, tmp_path):
    edits = (
        ':vase a o:Thing ; rdfs:label "a vase" ; o:located-in :hall .',
        ':box a o:Thing ; rdfs:label "a box" ; o:located-in :attic .',
        ':creak a o:Event ; o:tick 2 ; o:at :study ; rdfs:label "A board creaks." .',
        ':chill a o:Holding ; o:event :chime ; o:holder :bob ; o:text "You shiver." .',
        ':owl a o:Event ; o:tick 5 ; o:at :hall ; rdfs:label "An owl calls." .',
    )
    done = upgrade(save, source(tmp_path, *edits, (":dawn", "#")))
    gained = {(each.holder, each.id) for each in done.gains if "fact-" not in each.id}
    assert gained == {("cy", "creak"), ("dee", "creak"), ("bob", "creak.faint.1"), ("bob", "chill")}
    with Game.resume(save) as game:
        assert game.view().things == ["a vase"]
        assert [each.record for each in game.play("*waits an hour*").beats if each.kind == "script"] == ["owl"]
        assert (game.undo(), game.undo(), game.view().things) == (1, 2, ["a box", "a note"])
    assert upgrade(save, source(tmp_path, *edits, (":dawn", "#"))).changes == []


def test_minds_go_on_by_the_new_rules(tmp_path):
    with Game.start(source(tmp_path), save=tmp_path / "a.omnia", player="ann") as game:
        game.move({"holder": "cy", "verb": "take"})
        game.play("*waits five minutes*")
    done = upgrade(tmp_path / "a.omnia", source(tmp_path, ("( W :is-rich )", "( W :is-spy )")))
    assert [{(each.holder, each.text) for each in found} for found in (done.gains, done.losses)] == [
        {("cy", f"Cy is {what}."), ("dee", f"Cy is {what}.")} for what in ("a spy", "rich")
    ]
    with World.open(tmp_path / "a.omnia") as world:
        assert "Cy is rich" in world.context(holder="dee", tick=2).text


def test_a_new_file_and_a_dry_run_leave_the_save(save, omnia, tmp_path):
    before, new = save.read_bytes(), source(tmp_path, *TYPOS)
    tried = json.loads(omnia("upgrade", "a.omnia", new, "--dry-run", "-o", "b.omnia", "--json").stdout)
    assert not (tmp_path / "b.omnia").exists()
    assert json.loads(omnia("upgrade", "a.omnia", new, "-o", "b.omnia", "--json").stdout) == tried
    assert (save.read_bytes(), upgrade(tmp_path / "b.omnia", new).is_empty) == (before, True)
    for arguments, problem in (
        (["a.omnia", new, "-o", "b.omnia"], "already exists"),
        (["a.omnia", new, "-o", "a.omnia", "--force"], "the save itself"),
        ([new, "a.omnia"], "Name the save first"),
        (["a.omnia", "b.omnia"], "is no source"),
    ):
        assert problem in omnia("upgrade", *arguments).stderr


@pytest.mark.parametrize("writes", [False, True])
@pytest.mark.parametrize("until", [None, 1])
@pytest.mark.sampled
def test_a_world_file_is_as_if_built_from_the_new_source(tmp_path, until, writes):
    def built(name, *edits):
        with World.build(source(tmp_path, *edits), tmp_path / name, until=until) as world:
            if writes:
                world.declare(entities=[{"id": "eve", "kind": "agent"}], rules="entitled(:eve, :word).")
                world.transmit(tick=0, from_="dee", to="cy", source="word", id="told")
        return tmp_path / name

    edits = *TYPOS, ':owl a o:Event ; o:tick 70 ; o:at :hall ; rdfs:label "An owl calls." .'
    old, new = built("old.omnia"), built("new.omnia", *edits)
    upgrade(old, tmp_path / "manor.ttl")
    assert known(old) == known(new)
    assert upgrade(old, tmp_path / "manor.ttl").is_empty


def test_a_world_that_has_no_source(saved, tmp_path):
    with pytest.raises(OmniaError, match="was not built from a source"):
        upgrade(saved, source(tmp_path))


@pytest.mark.thorough
def test_a_save_of_format_1(masked_save, tmp_path):
    before = masked_save.read_bytes()
    with pytest.raises(OmniaError):
        upgrade(masked_save, source(tmp_path))
    assert masked_save.read_bytes() == before
    done = upgrade(masked_save, "harrow-house", output=tmp_path / "new.omnia")
    assert (masked_save.read_bytes(), done.losses) == (before, [])
    assert {("added", "ending", "arrest"), ("changed", "world", "world", "premise")} <= listed(done)
    with Game.resume(masked_save) as old, Game.resume(tmp_path / "new.omnia") as new:
        assert [each.prose for each in old.transcript()] == [each.prose for each in new.transcript()]
        assert new.view().text == old.view().text
        assert {each.fault for each in prompts.audit(session_of(new.world))} == {None}
    assert known(masked_save) <= known(tmp_path / "new.omnia")


@posix_only
@pytest.mark.parametrize("at", ["omnia.patch.logs.carry", "omnia.patch.carrying.Carrier.write_loose"])
@pytest.mark.sampled
def test_a_kill_leaves_the_old_save(save, tmp_path, at):
    before = known(save)
    script = f"""
import os, sys, omnia, omnia.patch
from unittest import mock
omnia.graph.files._CACHE_KIB = 8
with mock.patch({at!r}, lambda *_: os.kill(os.getpid(), 9)):
    omnia.upgrade(*sys.argv[1:])"""
    killed = subprocess.run([sys.executable, "-c", script, save, source(tmp_path, *TYPOS, *renaming("cy", "cyril"))])
    assert (killed.returncode, known(save)) == (-signal.SIGKILL, before)
    with sqlite3.connect(save) as connection:
        assert connection.execute("SELECT count(*) FROM log WHERE kind = 'upgrade'").fetchone() == (0,)


def test_a_game_that_is_open_goes_on_in_the_new_story(save, tmp_path):
    with Game.resume(save) as game:
        game.view()
        upgrade(save, source(tmp_path, *TYPOS))
        assert "Dawn." in [each.text for each in game.play("*waits an hour*").beats]
