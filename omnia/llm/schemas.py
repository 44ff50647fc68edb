"""The JSON schema of a typed reply, and the reading of a reply against it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from omnia.errors import brief
from omnia.llm.reply_parsing import json_in

T = TypeVar("T")
Schema = dict[str, Any]

_MOST_PROBLEMS = 8
_MOST_CANDIDATES = 8


@functools.lru_cache(maxsize=128)
def _prepared(shape: Any) -> tuple[TypeAdapter[Any], Schema]:
    adapter = TypeAdapter(shape)
    return adapter, adapter.json_schema()


def _rebuilt(schema: Mapping[str, Any], change: Callable[[Any], Any]) -> Schema:
    """A copy with each schema directly inside it changed. Properties may have the names of keywords."""
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs"):
            copy[keyword] = {name: change(inner) for name, inner in value.items()}
        elif keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
            copy[keyword] = [change(inner) for inner in value]
        elif keyword in ("items", "additionalProperties") and isinstance(value, Mapping):
            copy[keyword] = change(value)
    return copy


def schema_of(shape: Any, choices: Mapping[str, Sequence[str]]) -> Schema:
    def offer(schema: Schema) -> Schema:
        schema = _rebuilt(schema, offer)
        for name, inner in schema.get("properties", {}).items():
            # No reply fits an empty enum, and servers refuse one.
            if choices.get(name):
                schema["properties"][name] = _limited(inner, list(dict.fromkeys(choices[name])))
        return schema

    return offer(_prepared(shape)[1])


def _limited(schema: Schema, values: list[str]) -> Schema:
    """The strings that the schema allows, alone or in a list, become these values."""
    if schema.get("type") == "string":
        return schema | {"enum": values}
    if "anyOf" in schema:
        return schema | {"anyOf": [_limited(branch, values) for branch in schema["anyOf"]]}
    if schema.get("type") == "array":
        return schema | {"items": _limited(schema.get("items", {}), values)}
    return schema if "type" in schema else {"type": "string", "enum": values}


def portable(schema: Mapping[str, Any], without: Sequence[str] = ()) -> Schema:
    """The schema in the terms that servers share. What it leaves out is still checked when the reply is read."""
    definitions = schema.get("$defs", {})

    def plain(node: Mapping[str, Any], within: tuple[str, ...]) -> Schema:
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            beside = {keyword: value for keyword, value in node.items() if keyword != "$ref"}
            return {"type": "object"} if name in within else plain(definitions[name] | beside, (*within, name))
        # A grammar spells a length out as that many rules.
        dropped = ("$defs", "title", "default", "discriminator", "pattern", "maxLength", *without)
        kept = {keyword: value for keyword, value in node.items() if keyword not in dropped}
        kept = _rebuilt(kept, lambda inner: plain(inner, within))
        if "oneOf" in kept:
            kept["anyOf"] = kept.pop("oneOf")
        if "const" in kept:
            kept["enum"] = [kept.pop("const")]
        if "properties" in kept:
            kept.setdefault("additionalProperties", False)
        if kept.get("type") == "array" and "prefixItems" not in kept:
            kept.setdefault("items", {})
        return kept

    return plain(schema, ())


def read(text: str, shape: type[T]) -> T:
    """The last JSON value in the text that fits the shape. The ValueError says what is wrong, for the model."""
    found = json_in(text)
    # A model may quote the example before it answers, or mention {} after.
    candidates = ([each for each in found if each != "{}"] or found)[-_MOST_CANDIDATES:]
    problems = {}
    hashable: Any = shape
    adapter: TypeAdapter[T] = _prepared(hashable)[0]
    for candidate in reversed(candidates):
        try:
            return adapter.validate_json(candidate)
        except ValidationError as error:
            problems[candidate] = in_words(error)
    raise ValueError(problems[max(problems, key=len)])


def in_words(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return brief(str(error), 2000)
    return "; ".join(
        brief(f"{'.'.join(map(str, each['loc'])) or 'the whole'}: {each['msg'].removeprefix('Value error, ')}", 400)
        for each in error.errors()[:_MOST_PROBLEMS]
    )
