"""The player's page on a real model, through llama.cpp, with the local reader. `make reader` runs it."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from omnia import Game
from tests.server.host.test_page import playing, send
from tests.support.browser import PHONE, browser, press, visit  # noqa: F401
from tests.support.paths import ROOT

pytestmark = pytest.mark.reader
MODEL, PATIENCE, TRIES = "HuggingFaceTB/SmolLM2-135M-Instruct", 300_000, 6


def test_a_real_model_answers_on_the_page(visit, omnia, tmp_path):  # noqa: F811
    model, save, config = tmp_path / "small.gguf", tmp_path / "game.omnia", tmp_path / "models.toml"
    subprocess.run([sys.executable, "-m", "tests.evals.local_model", MODEL, model], cwd=ROOT, check=True)
    config.write_text('max_tokens = 300\n[roles.appraiser]\nprovider = "mock"\n[roles.architect]\nprovider = "mock"\n')
    options = "--scenario", "talking-room", "--play", "ada", "--save", save, "--local", model, "--config", config
    with playing(*options) as link:
        page = visit(link, PHONE)
        send(page, '"Good evening. What is your name?"')
        expect(page.locator(".typed")).to_have_count(1, timeout=PATIENCE)
        # So small a model often rambles until it is cut off, which loses it the turn.
        for _ in range(TRIES):
            expect(page.get_by_role("button", name="Send")).to_be_visible(timeout=PATIENCE)
            if not page.get_by_role("button", name="Wait for an answer").is_visible():
                break
            press(page, "Wait for an answer")
        expect(page.get_by_role("button", name="Send")).to_be_visible(timeout=PATIENCE)
        shown = page.get_by_role("log").inner_text()

    with Game.resume(save, provider="mock") as game:
        answers = [turn for turn in game.transcript() if turn.by_model]
        played_by = {call.role: call.model for call in game.calls() if not call.error}
        assert answers and "small.gguf" in played_by["actor"]
        assert all(call.model.startswith("local") for call in game.calls() if call.role == "extractor")
        hers = [" ".join(each.lower().split()) for each in game.news(since=0)]
    assert [each for each in hers if each not in " ".join(shown.lower().split())] == []
    assert omnia("audit", save).exit_code == 0
