"""Which model plays each role: options and a config file, checked."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.llm.address import Address
from omnia.llm.templates import fault_in

ROLES = ("actor", "decoder", "extractor", "architect", "summariser", "appraiser", "planner", "estimator", "reviewer")
# The entailment model, which can play the extractor alone.
LOCAL = "local"
GEMINI_MODEL = "gemini-4-hydrogen"
_OF_ONE_PROVIDER = ("model", "base_url", "key_env")
_LARGEST_FILE = 2**20


def _known(name: str, known: Iterable[str], kind: str) -> str:
    if name not in known:
        remedy = did_you_mean(name, known, f"The {kind}s are {', '.join(known)}.")
        raise ValueError(f"there is no {kind} {brief(name, 24)!r}. {remedy}")
    return name


class Service(BaseModel):
    """Where a model is, and how long to wait for it."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)
    providers: ClassVar[tuple[str, ...]] = ("gemini", "openai", "mock")

    provider: str | None = None
    model: Annotated[str, Field(min_length=1)] | None = None
    # It may hold a password.
    base_url: str | None = Field(default=None, repr=False)
    key_env: str | None = None
    timeout: Annotated[float, Field(gt=0, le=86_400)] | None = None
    retries: Annotated[int, Field(ge=0, le=10)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_settings(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            raise ValueError("should be a table of settings")
        for name in map(str, data):
            if name.lower().replace("-", "_") in ("key", "api_key", "apikey", "token"):
                raise ValueError("a key does not go here. Put it in an environment variable, and name that in key_env")
            _known(name, cls.model_fields, "setting")
        return {name: value for name, value in data.items() if value is not None}

    @field_validator("provider")
    @classmethod
    def _known_provider(cls, name: str) -> str:
        if name.strip().lower() == LOCAL and LOCAL not in cls.providers:
            raise ValueError("local is the extractor's alone (--extractor local). For a local server, give --base-url")
        return _known(name.strip().lower(), cls.providers, "provider")

    @field_validator("base_url")
    @classmethod
    def _an_address(cls, url: str) -> str:
        Address.of(url)
        return url

    @field_validator("key_env")
    @classmethod
    def _not_a_key(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("should be the name of an environment variable, in capitals, and not the key itself")
        return name

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    def public(self) -> dict[str, Any]:
        """What was given, with no credentials."""
        return self.given() | ({"base_url": Address.of(self.base_url).url} if self.base_url else {})

    def implied(self) -> Self:
        return self.model_copy(update={"provider": "openai"}) if self.base_url and not self.provider else self

    def over(self, defaults: "Service") -> Self:
        """These settings, filled in from `defaults`. A model, a server and a key do not pass to another provider."""
        inherited = {name: getattr(defaults, name) for name in defaults.given() if name in type(self).model_fields}
        if self.provider and defaults.implied().provider not in (None, self.provider):
            inherited |= dict.fromkeys(_OF_ONE_PROVIDER)
        return self.model_copy(update=inherited | self.given())


class Settings(Service):
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=10**6)] | None = None
    seed: Annotated[int, Field(ge=0)] | None = None
    stream: bool | None = None
    by_marks: bool | None = None


class Role(Settings):
    providers: ClassVar[tuple[str, ...]] = (*Service.providers, LOCAL)

    template: str | None = None
    template_file: str | None = None

    @model_validator(mode="after")
    def _one_template(self) -> Self:
        if self.template is not None and self.template_file is not None:
            raise ValueError("has both template and template_file. Keep one")
        if self.template is not None and (problem := fault_in(self.template)):
            raise ValueError(f"the template {problem}")
        return self


class Embeddings(Service):
    providers: ClassVar[tuple[str, ...]] = ("fastembed", "gemini", "openai", "mock")


class Config(Settings):
    roles: dict[str, Role] = Field(default_factory=dict)
    embeddings: Embeddings | None = None

    @field_validator("roles", mode="before")
    @classmethod
    def _known_roles(cls, roles: Any) -> Any:
        if not isinstance(roles, Mapping):
            raise ValueError("should hold a table for each role, such as [roles.actor]")
        return {_known(str(name).lower(), ROLES, "role"): role for name, role in roles.items()}

    @model_validator(mode="before")
    @classmethod
    def _extractor_in_short(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not isinstance(roles := data.get("roles", {}), Mapping):
            return data
        rest = {name: value for name, value in data.items() if name != "extractor"}
        if data.get("extractor") is None:
            return rest
        if "extractor" in roles:
            raise ValueError("the config has both extractor and [roles.extractor]. Keep one")
        return rest | {"roles": {**roles, "extractor": _extractor_named(data["extractor"])}}

    @model_validator(mode="after")
    def _local_only_reads(self) -> Self:
        for name, role in self.roles.items():
            if role.provider == LOCAL and name != "extractor":
                raise ValueError(f"the provider local plays only the extractor. For a local {name}, give its base_url")
        return self

    @field_validator("embeddings", mode="before")
    @classmethod
    def _in_short(cls, spec: Any) -> Any:
        return embeddings_named(spec) if isinstance(spec, str) else spec

    def public(self) -> dict[str, Any]:
        data = super().public()
        if self.roles:
            data["roles"] = {name: role.public() for name, role in self.roles.items()}
        if self.embeddings:
            data["embeddings"] = self.embeddings.public()
        return data

    def under(self, options: "Config") -> "Config":
        """The config with options in place of its defaults."""
        if options.roles:
            roles = {name: role for name, role in (self.roles | options.roles).items() if role.given()}
            return self.model_copy(update={"roles": roles}).under(options.model_copy(update={"roles": {}}))
        former, merged = self.implied(), options.over(self).implied()
        if former.provider in (None, merged.provider):
            return merged
        # A role that names the former provider keeps its server. One that only followed it loses its model.
        roles = {}
        for name, role in self.roles.items():
            resolved = former.role(name) if role.implied().provider else Role()
            roles[name] = role.model_copy(update={field: getattr(resolved, field) for field in _OF_ONE_PROVIDER})
        return merged.model_copy(update={"roles": roles, "embeddings": former.embedding()})

    def embedding(self) -> Embeddings | None:
        """It shares the default server and key only if it names the same provider."""
        if self.embeddings is None:
            return None
        own = self.embeddings.implied()
        shared = own.provider == self.provider and own.base_url in (None, self.base_url)
        dropped = ("provider", "model") if shared else ("provider", *_OF_ONE_PROVIDER)
        return own.over(self.model_copy(update=dict.fromkeys(dropped)))

    def role(self, name: str) -> Role:
        own = self.roles.get(name, Role()).implied()
        if own.provider == LOCAL:
            return own
        # The default key is for the default server.
        elsewhere = own.base_url not in (None, self.base_url)
        return own.over(self.model_copy(update={"key_env": None}) if elsewhere else self)


def _extractor_named(spec: object) -> dict[str, Any]:
    kind, _, model = str(spec).strip().partition(":")
    if kind.lower() == LOCAL:
        return {"provider": LOCAL, "model": model.strip() or None}
    if str(spec).strip().lower() != "model":
        raise ValueError("the extractor is local, local:NAME, local:FOLDER, or model for the language model")
    return {}


def embeddings_named(spec: str) -> dict[str, Any]:
    provider, _, model = spec.partition(":")
    return {"provider": provider, "model": model.strip() or None}


S = TypeVar("S", bound=Service)


def checked(shape: type[S], data: Any, source: str = "") -> S:
    """No value is quoted in the error, since a misplaced one may be a key."""
    try:
        return shape.model_validate(data)
    except ValidationError as errors:
        error = errors.errors()[0]
    path = ".".join(map(str, error["loc"]))
    problem = re.sub(r"^(Value error, |Input |String )", "", error["msg"])
    if error["type"] in ("int_type", "float_type") and isinstance(error["input"], str):
        problem += ", without quotes"
    if problem.startswith("should"):
        problem = f"{path or 'the config'} {problem}"
    elif path and path != "provider":
        problem = f"{path}: {problem}"
    raise OmniaError("invalid", f"{source and source + ': '}{problem}{'' if problem[-1] in '.?' else '.'}")


def read_config(source: str | os.PathLike[str] | Mapping[str, Any] | None) -> Config:
    """The config, with each template file read into its role."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        config, folder = checked(Config, _toml(path), str(path)), path.parent
    else:
        config, folder = checked(Config, {} if source is None else source), Path()
    roles = {name: _with_template(role, folder) for name, role in config.roles.items()}
    return config.model_copy(update={"roles": roles})


def _with_template(role: Role, folder: Path) -> Role:
    if role.template_file is None:
        return role
    path = folder / role.template_file
    template = _text(path)
    if problem := fault_in(template):
        raise OmniaError("invalid", f"{path}: the template {problem}")
    return role.model_copy(update={"template": template, "template_file": None})


def _toml(path: Path) -> dict[str, Any]:
    text = _text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
        problem, line = (found[1], int(found[2])) if found else (str(error), text.rstrip().count("\n") + 1)
        remedy = 'Write each setting as name = "value", with straight quotes and ordinary spaces.'
        raise OmniaError("invalid", f"this is not TOML: {problem}. {remedy}", Location(str(path), line)) from None


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LARGEST_FILE + 1)
    except UnicodeDecodeError:
        raise OmniaError("invalid", f"{path}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except (FileNotFoundError, ValueError):
        raise OmniaError("not-found", f"there is no file {path}. Check the path.") from None
    except OSError as error:
        raise OmniaError("storage", f"{path}: {error.strerror}. Name a file that you may read.") from None
    if len(text) > _LARGEST_FILE:
        raise OmniaError("too-large", f"{path} is over {_LARGEST_FILE:,} characters. Check that it is the right file.")
    return text
