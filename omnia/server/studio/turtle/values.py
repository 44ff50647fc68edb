"""A field's values as the page holds them, and as Turtle spells them."""

import json
import re
from typing import Any

from omnia.errors import OmniaError
from omnia.graph.vocabulary import DOMAIN, LABEL, RANGE, O, iri_for, name_for
from omnia.knowledge.requests.base import AnyName, Flag, Natural, Shape, ValueField, validated
from omnia.server.studio import rule_rows
from omnia.server.studio.forms import Field
from omnia.server.studio.turtle.spans import Node, Scope, string_parts, unescaped
from omnia.values import NAMESPACE, name_of, number, to_json

_LOCAL = re.compile(r"(\w([\w\u0300-\u1fff.-]*[\w\u0300-\u1fff-])?)?")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Past this, a page's numbers lose digits.
_LARGEST_EXACT = 2**53
_TYPES = {"number": (int, float), "flag": (bool,), "claim": (dict,), "conditions": (dict,)}
_OF_RDFS = {"label": LABEL, "domain": DOMAIN, "range": RANGE}


class _Claim(Shape):
    subject: AnyName
    predicate: AnyName
    name: AnyName | None = None
    value: ValueField | None = None
    denied: Flag = False
    # A tick, or an event.
    at: Natural | AnyName | None = None


def property_of(field: Field) -> str:
    return _OF_RDFS[field.name].text if field.name in _OF_RDFS else NAMESPACE + field.name


def is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, this tells true from 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


class Spelling:
    def __init__(self, world_iri: str, namespace: str) -> None:
        self._world_iri = world_iri
        self.namespace = namespace

    def id(self, iri: str) -> str:
        return "world" if iri == self._world_iri else name_for(iri, self.namespace).id

    def read(self, field: Field, node: Node) -> Any:
        """None for what the field cannot show, and so must leave alone."""
        if field.type == "claim":
            return self._claim(node)
        if field.type in ("name", "word"):
            if node.kind != "name" or (field.type == "word" and not node.text.startswith(NAMESPACE)):
                return None
            return self.id(node.text) if field.type == "name" else node.text.removeprefix(NAMESPACE)
        value = _literal(node)
        if field.type == "conditions":
            return rule_rows.conditions(value) if isinstance(value, str) else None
        return value if type(value) in _TYPES.get(field.type, (str,)) else None

    def _claim(self, node: Node, *, denied: bool = False) -> dict[str, Any] | None:
        items = node.items
        if len(items) == 3 and items[0].text == O.at.text:
            at, inner = self.id(items[1].text) if items[1].kind == "name" else _literal(items[1]), self._claim(items[2])
            is_a_date = items[1].kind == "name" or type(at) is int
            return inner | {"at": at} if inner and is_a_date and not denied and "at" not in inner else None
        if len(items) == 2 and items[0].text == O.not_.text and not denied:
            return self._claim(items[1], denied=True)
        if len(items) not in (2, 3) or any(item.kind != "name" for item in items[:2]):
            return None
        claim = {"subject": self.id(items[0].text), "predicate": self.id(items[1].text), "denied": denied}
        if len(items) == 2:
            return claim
        if items[2].kind == "name":
            return claim | {"name": self.id(items[2].text)}
        return None if (value := _literal(items[2])) is None else claim | {"value": value}

    def write(self, field: Field, value: Any, scope: Scope, old: Node | None = None) -> str:
        if type(value) not in _TYPES.get(field.type, (str,)) or (field.type == "number" and number(value) is None):
            raise OmniaError("invalid", f"that is no value for {field.name}. Give a {field.type}.", about=field.name)
        if field.type == "claim":
            return self._written_claim(validated(_Claim, value), scope)
        if field.type == "name":
            return self.name(value, scope)
        if field.type == "word":
            if value not in field.among:
                raise OmniaError("invalid", f"{field.name} is one of {', '.join(field.among)}. Choose one.")
            return iri(NAMESPACE + value, scope)
        if field.type == "conditions":
            value = value.get("text")
            if not isinstance(value, str):
                raise OmniaError("invalid", "conditions are given by their text.", about=field.name)
        return quoted(value, old) if isinstance(value, str) else _written(value)

    def name(self, id_: str, scope: Scope) -> str:
        return iri(iri_for(name_of(id_), self.namespace), scope)

    def _written_claim(self, claim: _Claim, scope: Scope) -> str:
        parts = [self.name(id_, scope) for id_ in (claim.subject, claim.predicate, claim.name) if id_ is not None]
        if claim.name is None and claim.value is not None:
            parts.append(_written(to_json(claim.value)))
        written = f"( {' '.join(parts)} )"
        written = f"( {iri(O.not_.text, scope)} {written} )" if claim.denied else written
        date = self.name(claim.at, scope) if isinstance(claim.at, str) else claim.at
        return written if date is None else f"( {iri(O.at.text, scope)} {date} {written} )"


def quoted(text: str, old: Node | None = None) -> str:
    """A string that replaces an `old` one keeps its language and its long quotes."""
    quotes, _, after = string_parts(old.text) if old and old.kind == "string" else ("", "", "")
    return _written(text, is_long=len(quotes) == 3) + after


def iri(full: str, scope: Scope) -> str:
    """By the file's own prefixes, where one fits."""
    short = (
        f"{prefix}:{full.removeprefix(start)}"
        for prefix, start in scope.prefixes.items()
        if full.startswith(start) and _LOCAL.fullmatch(full.removeprefix(start))
    )
    return min(short, key=len, default=f"<{full}>")


def _literal(node: Node) -> bool | int | float | str | None:
    if node.kind == "string":
        _, inside, after = string_parts(node.text)
        is_plain = not after.startswith("^") or after.rstrip(">").endswith("string")
        return unescaped(inside) if is_plain else _bare(inside)
    return _bare(node.text) if node.kind == "bare" else None


def _bare(text: str) -> bool | int | float | None:
    if text in ("true", "false"):
        return text == "true"
    return number(float(text)) if _NUMBER.fullmatch(text) and abs(float(text)) < _LARGEST_EXACT else None


def _written(value: bool | int | float | str, *, is_long: bool = False) -> str:
    if not isinstance(value, str) or not (is_long or "\n" in value):
        return json.dumps(value, ensure_ascii=False)
    inside = value.replace("\\", "\\\\").replace("\r", "\\r")
    return '"""' + re.sub(r'"(?="|\Z)', r'\\"', inside) + '"""'
