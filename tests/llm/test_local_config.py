"""Choosing the local reader. What it reads is tested on the real model, in tests/story/test_local_reader.py."""

import sys

import pytest

from omnia import Game, OmniaError
from omnia.llm import Models, entailment


@pytest.fixture
def loaded(monkeypatch):
    names = []
    monkeypatch.setattr(entailment, "load", lambda name: names.append(name) or name or "default")
    return names


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ({"extractor": "Local"}, None),
        ({"extractor": "local:C:/models/nli"}, "C:/models/nli"),
        ({"config": {"extractor": "local"}}, None),
        ({"config": {"roles": {"extractor": {"provider": "local", "model": "a/b"}}}}, "a/b"),
        ({"extractor": "local", "config": {"roles": {"extractor": {"provider": "gemini", "model": "g"}}}}, None),
    ],
)
def test_it_takes_nothing_from_the_other_roles(loaded, options, model):
    models = Models(base_url="http://127.0.0.1:1", model="small", **options)
    assert loaded == [model]
    assert models.describe("extractor") == f"local: {model or entailment.MODEL}"
    assert models.describe("actor").startswith("openai: small")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"extractor": "locl"}, "the extractor is local"),
        ({"provider": "local"}, "--extractor local"),
        ({"config": {"roles": {"actor": {"provider": "local"}}}}, "only the extractor"),
        ({"config": {"extractor": "local", "roles": {"extractor": {}}}}, "Keep one"),
    ],
)
def test_a_slip_is_named(options, problem):
    with pytest.raises(OmniaError, match=problem):
        Models(**options)


def test_a_save_keeps_it_and_chooses_no_model(loaded, tmp_path):
    Game.start("talking-room", save=tmp_path / "a.omnia", extractor="local").close()
    with Game.resume(tmp_path / "a.omnia") as game:
        assert game.models.entailment == "default"
    with Game.resume(tmp_path / "a.omnia", extractor="model") as game:
        assert game.models.entailment is None
    Game.start("talking-room", save=tmp_path / "b.omnia", extractor="local:a/b").close()
    with pytest.raises(OmniaError, match="--extractor local:NAME"):
        Game.resume(tmp_path / "b.omnia")


def test_without_the_extra_nothing_stands_in(omnia, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    done = omnia("vet", "drowned-lantern", "Hello.", "--holder", "marta", "--extractor", "local:not/loaded")
    assert (done.exit_code, done.stdout, 'the extra "local"' in done.stderr) == (2, "", True)


@pytest.mark.parametrize(
    ("program", "problem"), [(None, "Install llama.cpp"), ("#!/bin/sh\necho bad magic\n", "said: bad magic")]
)
def test_a_local_server_that_does_not_start(omnia, monkeypatch, tmp_path, program, problem):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "m.gguf").touch()
    if program:
        (tmp_path / "llama-server").write_text(program)
        (tmp_path / "llama-server").chmod(0o755)
    done = omnia("play", "--scenario", "talking-room", "--local", "m.gguf")
    assert (done.exit_code, problem in done.stderr) == (2, True)
