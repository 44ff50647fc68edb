"""What every request model is built from, and how a wrong shape is reported."""

import functools
import json
import re
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.graph.vocabulary import DEFAULT_NAMESPACE
from omnia.knowledge.claims import SpeltClaim, read_value, spell
from omnia.values import LARGEST_INTEGER, NAMESPACE, PREFIXES, nfc, to_json

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LONGEST_ID = 1000


def _new_id(id_: str) -> str:
    if id_ in ("not", "believes") or id_.startswith(NAMESPACE):
        raise ValueError(f"{id_} is reserved; choose another id")
    if not id_ or id_ != id_.strip() or len(id_) > _LONGEST_ID or _CONTROL.search(id_):
        raise ValueError(
            f"an id is 1 to {_LONGEST_ID} characters, with no control characters and no space at either end"
        )
    return id_


def _own_id(id_: str) -> str:
    if id_.startswith((DEFAULT_NAMESPACE, *PREFIXES.values())):
        raise ValueError(f"{brief(id_)} is in a reserved namespace; choose another id")
    return id_


def _whole(number: Any) -> Any:
    """Godot and others write 3 as 3.0."""
    return int(number) if isinstance(number, float) and number.is_integer() and abs(number) <= 2**53 else number


def _date(text: str) -> str:
    """As the story's own clocks show it: an offset is dropped, not converted."""
    spelt = re.sub(r"\A(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", lambda m: f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}", text.strip())
    try:
        moment = datetime.fromisoformat(re.sub(r"(?<=[T ])(\d):", r"0\1:", spelt.upper()))
    except ValueError:
        remedy = "write the year first and a 24-hour time, as in 1871-11-02 21:30"
        raise ValueError(f"{brief(text)} is no date that reads one way; {remedy}") from None
    return moment.replace(tzinfo=None, microsecond=0).isoformat()


def _json(value: Any) -> Any:
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False, sort_keys=True).encode()
    except (TypeError, ValueError, RecursionError):
        raise ValueError("should be JSON: objects, lists, strings, finite numbers, booleans and null") from None
    return value


# Asking for a length makes pydantic refuse half of a surrogate pair, which no file can hold.
Text = Annotated[str, Field(strict=True, min_length=0)]
Id = Annotated[Text, AfterValidator(nfc)]
AnyName = Annotated[Id, AfterValidator(_new_id)]
NewId = Annotated[AnyName, AfterValidator(_own_id)]
Natural = Annotated[int, Field(strict=True, ge=0, le=LARGEST_INTEGER), BeforeValidator(_whole)]
VersionNumber = Annotated[int, Field(strict=True, ge=0), BeforeValidator(_whole)]
Flag = Annotated[bool, Field(strict=True)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Date = Annotated[Text, AfterValidator(_date)]
Json = Annotated[Any, AfterValidator(_json)]
ClaimField = Annotated[
    SpeltClaim, PlainValidator(spell), PlainSerializer(SpeltClaim.to_json), WithJsonSchema({"type": "array"})
]
ValueField = Annotated[
    Any, PlainValidator(read_value), PlainSerializer(to_json), WithJsonSchema({"type": ["string", "number", "boolean"]})
]


@functools.cache
def field_names(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())


class Shape(BaseModel):
    """Null means absent, and an unknown field is an error: a misspelt `holder` must not mean the narrator."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = field_names(cls)
        if not data.keys() <= known:
            wrong = min(map(str, data.keys() - known))
            remedy = did_you_mean(wrong, known, f"The fields are {', '.join(sorted(known))}.")
            raise PydanticCustomError("unknown", "{why}", {"why": f"there is no field {brief(wrong)!r}. {remedy}"})
        return {key: value for key, value in data.items() if value is not None} if None in data.values() else data


S = TypeVar("S", bound=Shape)


def validated(model: type[S], data: Any) -> S:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise _refusal(error.errors(include_url=False)[0], data) from None


def _refusal(error: ErrorDetails, data: Any) -> OmniaError:
    path, field = "", None
    for n, step in enumerate(error["loc"], 1):
        is_tag = isinstance(data, dict) and step in (data.get("kind"), data.get("op"))
        if is_tag and (n < len(error["loc"]) or error["type"] != "missing"):
            continue
        path += f"[{step}]" if isinstance(step, int) else f".{step}"
        field = step if isinstance(step, str) else field
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list | tuple) and isinstance(step, int):
            data = data[step]
    path = path.lstrip(".")
    if error["type"] == "missing":
        return OmniaError("invalid", f"{path} is missing. Add it.", about=field)
    if error["type"] == "union_tag_not_found":
        return OmniaError("invalid", f"{path} needs its {error['ctx']['discriminator']}. Add it.", about=field)
    problem = re.sub(r"^(Value error, |Input )", "", error["msg"])
    if isinstance(error["input"], str | bool | float) and error["type"] != "value_error":
        problem += f", not {brief(json.dumps(error['input']))}"
    elif isinstance(error["input"], int) and abs(error["input"]) <= LARGEST_INTEGER:
        problem += f", not {error['input']}"
    joint = " " if problem.startswith("should") else ": "
    return OmniaError("invalid", f"{path and path + joint}{problem}{'' if problem[-1] in '.?' else '.'}", about=field)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
