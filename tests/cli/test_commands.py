import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from omnia import World
from omnia.cli.claim_syntax import as_typed, parse_claim
from tests.conftest import OMNIA, holding, json_lines


def test_the_demo(omnia):
    text = omnia("demo").stdout
    assert re.findall(r"^([a-z-]+) +(admitted|over-budget|not-held|withheld|future)\b", text, re.MULTILINE) == [
        ("marta-wreck", "admitted"),
        ("wreck", "admitted"),
        ("marta-captain", "over-budget"),
        ("canon-sank", "not-held"),
        ("silas-light", "not-held"),
        ("marta-tobin", "withheld"),
        ("marta-rum", "future"),
        ("rescue", "not-held"),
    ]
    assert "24 of 30 used" in text
    assert "You are Marta." in text
    assert re.findall(r" (kept|cut)$", text, re.MULTILINE) == ["kept", "kept", "cut", "cut"]
    assert omnia("demo", "--engine", "pydatalog").stdout == text


def test_help_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *OMNIA[1:], "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"rdflib", "pyDatalog", "networkx", "pydantic", "lark", "rich"}


@pytest.mark.parametrize(
    ("args", "request_"),
    [
        (
            ["admit", "cause", "greeting", "--budget", "9"],
            {"op": "admit", "budget": 9, "candidates": [{"record": "cause"}, {"record": "greeting"}]},
        ),
        (["check", "aldous is-dead"], {"op": "check", "claims": [["aldous", "is-dead"]]}),
        (["search", "ash", "--limit", "2"], {"op": "search", "text": "ash", "limit": 2}),
        (["context", "--budget", "60", "--text", "cook"], {"op": "context", "budget": 60, "text": "cook"}),
        (["search", "ash", "--as-of", "99"], {"op": "search", "text": "ash", "as_of": 99}),
    ],
)
@pytest.mark.sampled
def test_json_is_what_call_prints_and_the_tick_is_the_greatest(args, request_, omnia):
    printed = omnia(args[0], "harrow-house", *args[1:], "--holder", "imre", "--json").stdout
    assert printed == omnia("call", "harrow-house", input=json_lines({**request_, "holder": "imre", "tick": 7})).stdout


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["check", "drowned-lantern", "albatross carried rum", "--holder", "marta"], 0),
        (["check", "drowned-lantern", "albatross carried rum", "--holder", "marta", "--tick", "3"], 1),
        (["admit", "drowned-lantern", "silas-light", "--holder", "marta"], 0),
        (["check", "drowned-lantern", "albatross", "--holder", "marta"], 2),
        (["check", "drowned-lantern", "albatross carried rum"], 2),
        (["context", "drowned-lantern", "--holder", "martha"], 2),
        (["context", "drowned-lantern", "--holder", ""], 2),
        (["context", "drowned-lantern", "--tick", "-1"], 2),
        (["context", "drowned-lanten"], 2),
        (["context", "."], 2),
        (["search", "drowned-lantern", "\udcff", "--json"], 2),
        (["query", "drowned-lantern", "now(T)", "--rules", "missing.dl"], 2),
        (["call", "missing.omnia"], 2),
        (["build", "drowned-lantern", "-o", "no/such/folder.omnia"], 2),
        (["undo", "drowned-lantern"], 2),
        (["undo", "x" * 300], 2),
        (["call", "x" * 300, "--create"], 2),
    ],
)
def test_exit_status(args, status, omnia):
    result = omnia(*args)
    assert (result.exit_code, bool(result.stderr)) == (status, status == 2)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("typed", "claim"),
    [
        ("safe code 1871", ["safe", "code", 1871]),
        ('safe code "1871"', ["safe", "code", "1871"]),
        ("safe code 007", ["safe", "code", "007"]),
        ("safe code true", ["safe", "code", True]),
        ("safe  code o'clock sharp", ["safe", "code", "o'clock sharp"]),
        (
            "bo believes at 10 not ann located-in study",
            ["bo", "believes", ["at", 10, ["not", ["ann", "located-in", "study"]]]],
        ),
        (r'at code "a \"b\""', ["at", "code", 'a "b"']),
        (":key o:located-in 101", ["key", "located-in", "101"]),
        (
            '"old tom" believes bo believes not key is-lost',
            ["old tom", "believes", ["bo", "believes", ["not", ["key", "is-lost"]]]],
        ),
    ],
)
def test_a_typed_claim(typed, claim):
    assert repr(parse_claim(typed, {"code"})) == repr(claim)
    assert repr(parse_claim(as_typed(claim), {"code"})) == repr(claim)


def test_an_error_in_a_rules_file_names_that_file(omnia):
    Path("mine.dl").write_bytes(b"\xef\xbb\xbfa(1).\r\nb(X) :- c(X).\r\n")
    assert omnia("query", "drowned-lantern", "a(X)", "--rules", "mine.dl").stderr.startswith("mine.dl:2: ")


def test_call_goes_on_after_any_line(saved, omnia):
    ask = b'{"op": "query", "goal": "now(T)"}'
    junk = [
        b"{",
        b"[]",
        b"null",
        b'{"op": "admit", "tick": 0, "candidates": [{"record": "first", "priority": [1]}]}',
        b"\xff",
        b'{"op": 1}',
        b'{"op": "undo", "version": NaN}',
        b'{"op": "search", "tick": 0, "text": "\\ud800"}',
    ]
    result = omnia("call", saved, input=b"\r\n".join([b"\xef\xbb\xbf" + ask, b"", *junk, ask]))
    replies = [json.loads(line) for line in result.stdout.splitlines()]
    assert [reply.get("error", {}).get("code") for reply in replies] == [None, *["invalid"] * len(junk), None]
    assert result.exit_code == 0


def test_call_answers_each_line_before_it_reads_the_next(saved):
    with subprocess.Popen([*OMNIA, "call", saved], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for version in (3, 4):
            process.stdin.write(json_lines({"op": "undo", "version": 2}).encode())
            assert json.loads(process.stdout.readline())["version"] == version


def test_a_worlds_text_stays_text(saved, omnia):
    text = "odd [bold]words[/] :smile: \x1b[2J \x9b \u2028 \u202e"
    omnia("call", saved, input=json_lines({"op": "commit", "tick": 0, "records": [holding("odd", text=text)]}))
    for args in (["search", saved, "odd"], ["context", saved], ["admit", saved, "odd"]):
        shown = omnia(*args, "--holder", "una").stdout
        assert "[bold]words[/] :smile: \\u001b[2J" in shown
        assert not re.search("[\x1b\x9b\u2028\u202e]", shown)
    (line,) = omnia("search", saved, "odd", "--holder", "una", "--json").stdout.splitlines()
    assert json.loads(line)["items"][0]["text"] == text


def test_undo_goes_back_write_by_write_and_log_shows_the_branches(saved, omnia):
    def log():
        return [
            (each["parent"], each["undone"]) for each in json.loads(omnia("log", saved, "--json").stdout)["versions"]
        ]

    assert "reads as version 1" in omnia("undo", saved).stdout
    assert "reads as version 0" in omnia("undo", saved).stdout
    assert omnia("undo", saved).exit_code == 2
    assert log() == [(None, False), (0, True), (1, True), (1, True), (0, False)]
    assert omnia("undo", saved, 2).exit_code == 0
    assert log() == [(None, False), (0, False), (1, False), (1, True), (0, True), (2, False)]
    assert re.search(r"^5 +2 +undo to 2 .* current$", omnia("log", saved, "--limit", 1).stdout, re.MULTILINE)
    assert omnia("backup", saved, "copy.omnia").exit_code == 0
    assert omnia("log", "copy.omnia").stdout == omnia("log", saved).stdout


def test_a_bad_option_is_json_too(omnia):
    result = omnia("context", "drowned-lantern", "--tick", "-1", "--json")
    assert (result.exit_code, json.loads(result.stdout)["error"]["code"]) == (2, "invalid")


@pytest.mark.thorough
def test_the_streams_are_utf8_whatever_the_locale(saved):
    with World.open(saved) as world:
        world.commit(tick=0, records=[{"kind": "holding", "holder": "una", "text": "凛 is here."}])

    def run(*args, typed=""):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run([*OMNIA, *args], input=typed.encode(), capture_output=True, env=environment)
        return (done.stdout + done.stderr).decode()

    assert "凛 is here." in run("context", saved, "--holder", "una")
    assert ":凛 is not declared" in run("shell", saved, typed="\ufeffmay_know(:凛, R)\r\n")
