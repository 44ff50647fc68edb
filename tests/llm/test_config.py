"""Options and the config file."""

import json

import pytest

from omnia.errors import OmniaError
from omnia.llm import Models, Scripted
from tests.llm.test_router import Said

LOCAL = "http://127.0.0.1:8080/v1"
CONFIG = """
provider = "openai"
model = "big"
base_url = "http://ada:hunter22@127.0.0.1:8080/v1/"
seed = 4

[roles.actor]
temperature = 1
template_file = "actor.txt"

[roles.decoder]
model = "small"

[roles.planner]
provider = "openai"

[roles.architect]
provider = "gemini"

[embeddings]
provider = "mock"
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "actor.txt").write_text("Act.\n---\n$view", "utf-8-sig", newline="\r\n")
    (tmp_path / "models.toml").write_text(CONFIG, "utf-8-sig", newline="\r\n")
    return tmp_path / "models.toml"


def test_with_nothing_chosen_the_mock_plays():
    models = Models()
    assert (models.is_default, models.describe(), models.seed, models.settings()) == (True, "mock", 0, {})
    assert models.embedder() is None
    assert not Models("Mock").is_default
    assert not Models(config={"roles": {"actor": {"provider": "gemini"}}}).is_default
    assert Models(base_url=LOCAL).describe() == f"openai at {LOCAL}"


def test_each_role_has_its_own(config):
    models = Models(config=config)
    assert models.describe() == models.describe("poet") == f"openai: big at {LOCAL}"
    assert models.describe("decoder") == f"openai: small at {LOCAL}"
    assert models.describe("architect") == "gemini: gemini-4-hydrogen"
    assert (models.template("actor", "usual"), models.template("decoder", "usual")) == ("Act.\n---\n$view", "usual")
    assert (models.seed, models.embedder().name) == (4, "mock")


def test_options_override_the_defaults_only(config):
    models = Models(model="other", seed=0, config=config)
    assert (models.describe(), models.seed) == (f"openai: other at {LOCAL}", 0)
    assert models.describe("decoder") == f"openai: small at {LOCAL}"


def test_another_provider_takes_nothing_of_the_first(config):
    models = Models("gemini", config=config)
    assert models.describe() == models.describe("decoder") == "gemini: gemini-4-hydrogen"
    assert models.describe("planner") == f"openai: big at {LOCAL}"
    scripted = Models(Scripted([]), config=config)
    assert (scripted.describe("decoder"), scripted.describe("planner")) == ("scripted", f"openai: big at {LOCAL}")
    assert scripted.settings() == {}


@pytest.mark.parametrize("provider", [None, "gemini"])
def test_settings_make_the_same_models_with_no_file_and_no_password(config, provider):
    models = Models(provider, config=config)
    saved = json.dumps(models.settings())
    for file in config.parent.iterdir():
        file.unlink()
    again = Models(**json.loads(saved))
    assert "hunter22" not in saved
    assert again.settings() == models.settings()
    assert again.template("actor", "") == "Act.\n---\n$view"
    assert all(again.describe(role) == models.describe(role) for role in ("actor", "decoder", "planner", "architect"))


def test_length_goes_by_kind_and_temperature_is_none_unless_set():
    script = Scripted([{"text": "a"}] * 3)
    models = Models(script, config={"roles": {"planner": {"temperature": 0, "max_tokens": 9}}})
    models.prose("actor", ".", {})
    models.typed("decoder", ".", {}, Said)
    models.prose("planner", ".", {})
    assert [(each.temperature, each.max_tokens) for each in script.requests] == [(None, 1024), (None, 2048), (0, 9)]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"provider": "gemni"}, "there is no provider 'gemni'. Did you mean gemini?"),
        ({"provider": "ollama"}, "The providers are gemini, openai, mock."),
        ({"provider": "openai"}, "Give --model, or --base-url"),
        ({"roles": {"summarizer": {}}}, "Did you mean summariser?"),
        ({"roles": {"actor": {"temprature": 1}}}, "roles.actor: there is no setting 'temprature'. Did you mean temp"),
        ({"roles": {"actor": "gemini"}}, "roles.actor should be a table"),
        ({"roles": {"actor": {"template": "It costs $5"}}}, "Write $$ for a dollar sign."),
        ({"roles": {"actor": {"template": "a", "template_file": "b"}}}, "Keep one."),
        ({"roles": {"actor": {"template_file": "nowhere.txt"}}}, "there is no file nowhere.txt"),
        ({"temperature": "hot"}, "temperature should be a valid number, without quotes."),
        ({"timeout": float("nan")}, "timeout should be"),
        ({"retries": -1}, "retries should be greater than or equal to 0."),
        ({"base_url": "localhost:8080"}, "base_url should be an http or https URL"),
        ({"base_url": "http://ada:SECRET/x@127.0.0.1"}, "base_url should be an http or https URL"),
        ({"base_url": "http://127.0.0.1/?key=SECRET"}, "base_url should have no ?"),
        ({"api_key": "SECRET"}, "name that in key_env"),
        ({"key_env": "sk-SECRET"}, "not the key itself"),
        ({"embeddings": {"model": "m"}}, "embeddings has no provider"),
        ({"embeddings": "fastembedd"}, "Did you mean fastembed?"),
    ],
)
def test_a_bad_config_is_refused_at_once(config, message):
    with pytest.raises(OmniaError) as caught:
        Models(config=config)
    assert message in str(caught.value)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seed = 1\nmodel = big\n", r"models.toml:2: this is not TOML"),
        (b'seed = 1\nmodel = "big', r"models.toml:2: this is not TOML"),
        ("seed = 1".encode("utf-16"), "Save the file as UTF-8"),
        (b"[role.actor]", r"models.toml: there is no setting 'role'. Did you mean roles\?"),
    ],
)
def test_a_bad_file_is_named(config, content, message):
    config.write_bytes(content)
    with pytest.raises(OmniaError, match=message):
        Models(config=config)
