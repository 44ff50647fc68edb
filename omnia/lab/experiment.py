"""An experiment's file, and what each of its conditions comes to."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.knowledge.requests.base import ClaimField, Flag, Natural, Shape, Text, validated
from omnia.lab.yaml_file import YamlFile
from omnia.llm import Models
from omnia.llm.config import Config, checked, read_config
from omnia.text import words

BUNDLED = Path(__file__).parent / "experiments"
_FORMAT = "experiment/1"
_OF_MODELS = ("provider", "model", "base_url", "seed")
_OF_PLAY = ("view_budget", "max_calls", "keep_unheld", "context", "instruction", "turns")
_SMALLEST = "{scenario: talking-room, turns: 10, runs: 100}"


def _a_name(name: str) -> str:
    if not name.strip() or len(name) > 80 or any(unicodedata.category(each) == "Cc" for each in name):
        raise ValueError("a name is 1 to 80 characters, on one line")
    return name


def _has_a_word(text: str) -> str:
    if not words.words(text):
        raise ValueError("should have a letter or a digit")
    return text


Title = Annotated[Text, AfterValidator(_a_name)]
Count = Annotated[Natural, Field(ge=1, le=100_000)]


class Budget(Shape):
    calls: Natural | None = None
    tokens: Natural | None = None


class Tracked(Shape):
    claim: ClaimField
    words: list[Annotated[Text, AfterValidator(_has_a_word)]] = Field(default_factory=list)


class Measure(Shape):
    goal: Text | None = None
    rules: Text | None = None
    python: Text | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.goal is None) == (self.python is None) or (self.python and self.rules):
            raise ValueError("give either a goal, with any rules, or python: FILE.py:FUNCTION")
        return self


class Variation(Shape):
    """What a condition may set. The top of the file sets the same for all."""

    scenario: Text | None = None
    turns: Count | None = None
    facts: list[dict[str, Any]] = Field(default_factory=list)
    writes: list[dict[str, Any]] = Field(default_factory=list)
    # `Config` checks these without quoting them, since a misplaced one may be a key.
    provider: Any = None
    model: Any = None
    base_url: Any = None
    seed: Any = None
    config: Any = None
    view_budget: Annotated[Natural, Field(ge=100)] | None = None
    max_calls: Count | None = None
    keep_unheld: Flag | None = None
    context: Literal["views", "shared"] | None = None
    instruction: Text | None = None


class _File(Variation):
    omnia: Literal["experiment/1"] = "experiment/1"
    name: Title | None = None
    description: Text = ""
    scenario: Text
    turns: Count
    runs: Count
    budget: Budget = Budget()
    track: dict[Title, Tracked] | None = Field(None, max_length=50)
    measures: dict[Title, Measure] = Field(default_factory=dict)
    conditions: dict[Title, Annotated[Variation, BeforeValidator(lambda each: {} if each is None else each)]] = Field(
        default_factory=dict, max_length=100
    )

    @field_validator("conditions", "track", "measures", mode="before")
    @classmethod
    def _by_name(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("should give each a name. Write NAME: {...} for each, with no dash before it")
        return given

    @field_validator("budget", mode="before")
    @classmethod
    def _of_something(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("should be {calls: N} or {tokens: N}. The size of a view is view_budget")
        return given


@dataclass(frozen=True)
class Condition:
    name: str
    scenario: str
    facts: list[dict[str, Any]]
    writes: list[dict[str, Any]]
    turns: int
    # A config for `Models`. An address in it may hold a password.
    models: dict[str, Any] = field(repr=False)
    view_budget: int | None = None
    max_calls: int | None = None
    keep_unheld: bool | None = None
    context: str | None = None
    instruction: str | None = None

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OF_PLAY if getattr(self, name) is not None}


def slug(name: str) -> str:
    """A condition's name, as any file system takes it."""
    return "-".join(re.findall(r"\w+", name.lower()))[:40] or "condition"


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.yaml"))}


class Experiment:
    def __init__(self, name: str, options: Mapping[str, Any] | None = None) -> None:
        """A file or a bundled name. `options` stand in for fields at the top of the file."""
        path = _located(name)
        self.folder = path.parent
        self._yaml = YamlFile(path, name if path == Path(name) else path.name)
        given = {key: value for key, value in (options or {}).items() if value is not None}
        data = self._yaml.data
        with self.blaming():
            if not isinstance(data, dict):
                raise OmniaError("invalid", f"an experiment is fields with values. The smallest is {_SMALLEST}.")
            if data.get("omnia", _FORMAT) != _FORMAT:
                raise OmniaError("invalid", f"omnia should be {_FORMAT}. For a newer format, upgrade Omnia.")
            file = validated(_File, data | {key: given[key] for key in ("runs", "turns") if key in given})
        self.name, self.description, self.runs = file.name or path.stem, file.description, file.runs
        self.track, self.measures = file.track, file.measures
        self.budget = file.budget.model_copy(update={key: given[key] for key in ("calls", "tokens") if key in given})
        with self.blaming():
            models = _layered(Config(), file, self.folder)
        chosen = Variation(**{key: given[key] for key in (*_OF_MODELS, "config") if key in given})
        models = _layered(models, chosen, Path())
        self.conditions: list[Condition] = []
        for title, variation in (file.conditions or {"default": Variation()}).items():
            with self.blaming(f"conditions.{title}" if file.conditions else ""):
                if same := [each.name for each in self.conditions if slug(each.name) == slug(title)]:
                    raise OmniaError("invalid", f"its files would have the same names as {same[0]}'s. Rename one.")
                self.conditions.append(self._condition(title, file, variation, models))
        self._is_varied = bool(file.conditions)

    @contextmanager
    def blaming(self, place: str | Condition = "") -> Iterator[None]:
        """An error in the block is in this part of the file, unless it names a line of another."""
        if isinstance(place, Condition):
            place = f"conditions.{place.name}" if self._is_varied else ""
        try:
            yield
        except OmniaError as error:
            if error.where is not None and Path(error.where.file).suffix:
                raise
            problem = f"{place}: {error.message}" if place else error.message
            raise self._yaml.placed(OmniaError(error.code, problem), place) from None

    def _condition(self, name: str, file: _File, own: Variation, models: Config) -> Condition:
        settings = {key: getattr(file if getattr(own, key) is None else own, key) for key in _OF_PLAY}
        if settings["context"] == "shared":
            if settings["keep_unheld"] is False:
                raise OmniaError("invalid", "a shared context cuts no lines. Take out keep_unheld.")
            settings["keep_unheld"] = True
        elif settings["instruction"] is not None:
            remedy = "Add context: shared, or put the words in the actor's template."
            raise OmniaError("invalid", f"instruction goes with a shared context. {remedy}")
        config = _layered(models, own, self.folder).given()
        Models(config=config)
        scenario = own.scenario or file.scenario
        beside = self.folder / scenario
        return Condition(
            name,
            str(beside) if beside.is_file() or any(beside.glob("*.ttl")) or beside.suffix else scenario,
            _merged([*file.facts, *own.facts]),
            [*file.writes, *own.writes],
            models=config,
            **settings,
        )


def _located(name: str) -> Path:
    known = bundled()
    if Path(name).is_file():
        return Path(name)
    if name not in known:
        remedy = did_you_mean(name, known, f"Name a YAML file, or one of {', '.join(known)}.")
        raise OmniaError("not-found", f"there is no experiment {brief(name, 200)}. {remedy}")
    return known[name]


def _layered(below: Config, variation: Variation, folder: Path) -> Config:
    """Its config over the settings below, and its options over both."""
    given = variation.config
    if isinstance(given, dict) and isinstance(roles := given.get("roles"), dict):
        given = given | {"roles": {name: _beside(role, folder) for name, role in roles.items()}}
    own = read_config(folder / given if isinstance(given, str) else given)
    merged = below.under(own.model_copy(update={"roles": {}, "embeddings": None}))
    roles = {name: role.over(merged.roles[name]) if name in merged.roles else role for name, role in own.roles.items()}
    parts = {"roles": merged.roles | roles, "embeddings": own.embeddings or merged.embeddings}
    return merged.model_copy(update=parts).under(checked(Config, {key: getattr(variation, key) for key in _OF_MODELS}))


def _beside(role: Any, folder: Path) -> Any:
    is_named = isinstance(role, dict) and isinstance(role.get("template_file"), str)
    return role | {"template_file": str(folder / role["template_file"])} if is_named else role


def _merged(facts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A later Fact with the same id changes the fields that it gives."""
    merged: dict[object, dict[str, Any]] = {}
    for n, fact in enumerate(facts):
        key = fact["id"] if isinstance(fact.get("id"), str) else n
        merged[key] = merged.get(key, {}) | fact
    return list(merged.values())
