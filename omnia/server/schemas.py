"""JSON schemas of requests and replies, with what pydantic's own leave out."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

Schema = dict[str, Any]
COMPONENTS = "#/components/schemas/"

_NULL = {"type": "null"}
_FORMS = (
    'A claim, made of ids: [subject, predicate], [subject, predicate, object], ["not", claim] or '
    '[agent, "believes", claim]. An object is an id, a string, a number or a boolean.'
)


def _tuple(*items: Schema, least: int) -> Schema:
    return {"type": "array", "prefixItems": list(items), "minItems": least, "maxItems": len(items)}


def _other_than(word: str) -> Schema:
    return {"type": "string", "not": {"const": word}}


_CLAIM = {"$ref": f"{COMPONENTS}Claim"}
_PLAIN_CLAIM = {"$ref": f"{COMPONENTS}PlainClaim"}
_CLAIMS: dict[str, Schema] = {
    "PlainClaim": _tuple(
        _other_than("not"), _other_than("believes"), {"type": ["string", "number", "boolean", "null"]}, least=2
    ),
    "Claim": {
        "description": _FORMS,
        "anyOf": [
            _PLAIN_CLAIM,
            _tuple({"const": "not"}, _PLAIN_CLAIM, least=2),
            _tuple({"type": "string"}, {"const": "believes"}, _CLAIM, least=3),
        ],
    },
}
# The tool schemas that models' providers take have no tuples and no recursion.
_CLAIM_IN_WORDS = {"type": "array", "items": {}, "minItems": 2, "maxItems": 3, "description": _FORMS}


class _Terse(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        """A tag such as `kind` has a default in its model, but a union cannot do without it."""
        union = super().tagged_union_schema(schema)
        tag = union["discriminator"]["propertyName"]
        return {**union, "type": "object", "required": [tag], "properties": {tag: {"type": "string"}}}


class _Exact(_Terse):
    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Null means absent, so whatever a request may leave out may be null."""
        field = super().default_schema(schema)
        if self.mode == "serialization" or schema["schema"]["type"] == "nullable":
            return field
        default = {"default": field.pop("default")} if "default" in field else {}
        return {"anyOf": [field, _NULL], **default} if field else default

    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply has all its fields, but for those that it leaves out when they are empty."""
        if self.mode == "serialization":
            return not field.get("serialization_exclude_if")
        return super().field_is_required(field, total)


def _with_claims(node: Any, claim: Schema) -> Any:
    """A claim's own schema is an array that says nothing of its items."""
    if isinstance(node, list):
        return [_with_claims(each, claim) for each in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "array" and not node.keys() & {"items", "prefixItems"}:
        return {key: value for key, value in node.items() if key != "type"} | claim
    return {key: _with_claims(value, claim) for key, value in node.items()}


def components(
    requests: Iterable[type[BaseModel]], replies: Iterable[type[BaseModel]]
) -> tuple[dict[type[BaseModel], Schema], dict[str, Schema]]:
    """A reference to each model, and the schemas that those refer to, for an OpenAPI document."""
    modes: dict[type[BaseModel], JsonSchemaMode] = dict.fromkeys(requests, "validation")
    modes |= dict.fromkeys(replies, "serialization")
    references, found = models_json_schema(
        list(modes.items()), ref_template=COMPONENTS + "{model}", schema_generator=_Exact
    )
    schemas = _with_claims(found["$defs"], _CLAIM)
    if schemas != found["$defs"]:
        schemas |= _CLAIMS
    return {model: references[model, mode] for model, mode in modes.items()}, schemas


def _open_ended(node: Any) -> Any:
    """Some clients, google-genai among them, cannot read a boolean as a schema. Unknown fields are still refused."""
    if isinstance(node, list):
        return [_open_ended(each) for each in node]
    if not isinstance(node, dict):
        return node
    return {k: _open_ended(v) for k, v in node.items() if k != "additionalProperties" or not isinstance(v, bool)}


def of_tool(request: type[BaseModel]) -> Schema:
    schema: Schema = _open_ended(_with_claims(request.model_json_schema(schema_generator=_Terse), _CLAIM_IN_WORDS))
    schema["properties"].pop("op", None)
    return schema
