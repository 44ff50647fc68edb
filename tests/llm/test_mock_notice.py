"""The mock never stands in unannounced."""

from pathlib import Path

import pytest

from omnia import Game, OmniaError, ask
from omnia.llm import ModelError, Models, Scripted
from omnia.llm.mock import Mock
from tests.support.loopback import Server, chat

OTHERS = "The mock plays the decoder, the extractor, the architect, the appraiser and the summariser,"


@pytest.fixture
def actor():
    with Server(chat('"Good day."')) as server:
        yield {"roles": {"actor": {"base_url": server.url}}}


@pytest.mark.parametrize(
    ("command", "notice"),
    [
        ("ask drowned-lantern --holder marta Well?", "The mock plays the extractor,"),
        ("play --scenario talking-room --turns 1", OTHERS),
        ("serve talking-room", OTHERS),
        ("mcp talking-room", OTHERS),
        ("studio talking-room", OTHERS),
        ("lab run room.yaml -o runs", OTHERS),
    ],
)
def test_a_command_names_the_mocks_roles_once(omnia, actor, monkeypatch, caplog, command, notice):
    for runner in ("omnia.server.asgi_runner.run", "omnia.server.mcp_server.run"):
        monkeypatch.setattr(runner, lambda *_, **__: None)
    Path("models.toml").write_text(f'[roles.actor]\nbase_url = "{actor["roles"]["actor"]["base_url"]}"')
    Path("room.yaml").write_text("{scenario: talking-room, turns: 1, runs: 1}")
    result = omnia(*command.split(), "--config", "models.toml")
    assert (result.exit_code, result.stderr.count(notice), caplog.messages) == (0, 1, [])
    assert "The mock" not in result.stdout


def test_python_is_warned_once_and_only_of_a_mix(actor, caplog):
    for unmixed in (Models(), Models("mock"), Models(Mock())):
        ask("drowned-lantern", "Well?", holder="marta", provider=unmixed)
    assert caplog.messages == []
    with Game.start("talking-room", config=actor) as game:
        game.play()
        game.play()
        played = {call.role: call.model for call in game.calls()}
    (warning,) = caplog.messages
    assert "the extractor" in warning and "the actor" not in warning
    assert (played["actor"], played["extractor"]) == ("served", "mock")


def test_a_call_that_failed_names_its_model():
    with Game.start("talking-room", provider=Scripted([])) as game:
        with pytest.raises(ModelError):
            game.play()
        assert {call.model for call in game.calls()} == {"scripted"}


def test_a_save_keeps_the_extractor_beside_a_model_object(tmp_path):
    save, config = tmp_path / "s.omnia", {"roles": {"extractor": {"provider": "gemini", "model": "m"}}}
    Game.start("talking-room", save=save, provider=Mock(), config=config).close()
    with Game.resume(save, provider=Scripted({"actor": ["(Hm.)"]}, otherwise=Mock())) as game:
        game.play()
    with Game.resume(save) as game:
        assert game.models.describe("extractor") == "gemini: m"


def test_naming_a_distant_server_again_never_swaps_the_extractor(tmp_path):
    def resumed(extractor):
        config = {"base_url": "https://models.invalid", "roles": {"extractor": extractor}}
        Game.start("talking-room", save=tmp_path / "s.omnia", replace=True, config=config).close()
        with Game.resume(tmp_path / "s.omnia", provider=Mock()) as game:
            return game.models.describe("extractor")

    assert resumed({"provider": "gemini", "model": "m"}) == "gemini: m"
    with pytest.raises(OmniaError, match="extractor has a server or key of its own"):
        resumed({"base_url": "https://checks.invalid"})
