"""What the models of other programs' files are built from. They forgive spelling, and keep what they do not know."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from omnia.errors import OmniaError, brief
from omnia.knowledge.requests.base import Text
from omnia.values import nfc


def folded(key: str) -> str:
    """`characterFilter` and `character_filter` are one field."""
    return re.sub(r"[\s_-]", "", key).lower()


def is_blank(value: Any) -> bool:
    """Whether leaving it out loses nothing."""
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict | list):
            waiting += each.values() if isinstance(each, dict) else each
        elif each:
            return False
    return True


def _tidy(value: Any) -> Any:
    if isinstance(value, bool | int | float):
        return json.dumps(value).removesuffix(".0")
    return nfc(re.sub(r"\r\n?", "\n", value)).strip() if isinstance(value, str) else value


def _without_nulls(value: Any) -> Any:
    return [each for each in value if each is not None] if isinstance(value, list) else [value]


Words = Annotated[Text, BeforeValidator(_tidy)]
WordList = Annotated[list[Words], BeforeValidator(_without_nulls)]


class Foreign(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)
    # Other names for fields, folded.
    also: ClassVar[dict[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = {folded(name): field.alias or name for name, field in cls.model_fields.items()} | cls.also
        given: dict[str, Any] = {}
        for key, value in data.items():
            name = fields.get(folded(key), str(key))
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            if is_blank(given.get(name)):
                given[name] = value
            elif given[name] != value:
                # A second spelling with another value stays unknown, and so is reported.
                given[f"{key} (a second one)"] = value
        return given

    @property
    def unknown(self) -> dict[str, Any]:
        return {key: value for key, value in (self.model_extra or {}).items() if not is_blank(value)}


class Camel(Foreign):
    model_config = ConfigDict(alias_generator=to_camel)


F = TypeVar("F", bound=Foreign)


def validated(model: type[F], data: Any, file: str, place: str = "") -> F:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
    place += "".join(f"[{step}]" if isinstance(step, int) else f".{brief(step)}" for step in first["loc"])
    if first["type"] == "missing":
        raise refusal(file, place, "is missing or empty. Add it.")
    problem = re.sub(r"^(Value error, |Input )", "", first["msg"])
    if first["type"] in ("model_type", "dict_type"):
        problem = "should be an object"
    elif first["type"] == "string_unicode":
        problem = "should be text, but has half of a character"
    if isinstance(first["input"], str | int | float):
        problem += f", not {brief(json.dumps(first['input']))}"
    raise refusal(file, place, f"{problem}. Mend it.")


def refusal(file: str, place: str, problem: str) -> OmniaError:
    return OmniaError("invalid", f"{file}: {place.lstrip('.')} {problem}")


def unknown_fields(value: Any, place: str = "") -> Iterator[str]:
    """The fields that say something and that no model has, with `[*]` for any member of a list."""
    if isinstance(value, Foreign):
        yield from (f"{place}.{key}".lstrip(".") for key in value.unknown)
        for name, field in type(value).model_fields.items():
            yield from unknown_fields(getattr(value, name), f"{place}.{field.alias or name}")
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from unknown_fields(each, f"{place}[*]")
