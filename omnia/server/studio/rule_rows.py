"""Rules and conditions as a form's rows.

A term is its own text, and a claim is the list of what is in its brackets. What no row can show stays `code`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lark import Token

from omnia.datalog.parse import tokens
from omnia.errors import OmniaError

Row = dict[str, Any]

_TERMS = ("VARIABLE", "NUMBER", "STRING", "NAME", "BOOLEAN")
_DEPTHS = {"LPAR": 1, "LBRACE": 1, "RPAR": -1, "RBRACE": -1}
_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|<[^\s<>]*>|(%[^\n]*)')


class Written(NamedTuple):
    start: int
    end: int
    relation: str
    # Its `text`, its `head` and its `body`.
    value: dict[str, Any]


def rules_in(text: str) -> Iterator[Written]:
    """It raises OmniaError if they do not parse."""
    rule: list[Token] = []
    for token in tokens(text, "rules"):
        if token.type != "DOT":
            rule.append(token)
            continue
        neck = next((n for n, each in enumerate(rule) if each == ":-"), len(rule))
        start, end = rule[0].start_pos or 0, token.end_pos or 0
        value = {"text": text[start:end], "head": _row(text, rule[:neck]), "body": _rows(text, rule[neck + 1 :])}
        yield Written(start, end, str(rule[0]), value)
        rule = []


def conditions(text: str) -> dict[str, Any]:
    """Those of an `o:when`. If they do not parse, they are one row of code."""
    with suppress(OmniaError):
        return {"text": text, "body": _rows(text, [each for each in tokens(text, "goal") if each not in ("?-", ".")])}
    return {"text": text, "body": [{"code": text}]}


def comments(text: str) -> list[re.Match[str]]:
    return [match for match in _COMMENT.finditer(text) if match[1]]


def _rows(text: str, found: Sequence[Token]) -> list[Row]:
    return [_row(text, each) for each in _split(found, "COMMA")] if found else []


def _row(text: str, found: Sequence[Token]) -> Row:
    is_negated = found[0].type == "NOT"
    first, *rest = found[is_negated:]
    relation, args = None, []
    if len(rest) == 2 and rest[0].type == "COMPARISON":
        relation, args = rest[0], [_term([first]), _term(rest[1:])]
    elif first.type in ("RELATION", "NAME") and len(rest) > 2 and (rest[0], rest[-1]) == ("(", ")"):
        relation, args = first, [_term(each) for each in _split(rest[1:-1], "COMMA")]
    code = {"code": text[found[0].start_pos : found[-1].end_pos]}
    return code if relation is None or None in args else {**code, "relation": relation, "args": args, "not": is_negated}


def _term(found: Sequence[Token]) -> Any:
    """None for arithmetic."""
    if len(found) == 1:
        return str(found[0]) if found[0].type in _TERMS else None
    if len(found) < 4 or (found[0], found[-1]) != ("(", ")"):
        return None
    items = [_term(each) for each in _split(found[1:-1], None)]
    return None if None in items or not items else items


def _split(found: Sequence[Token], mark: str | None) -> Iterator[Sequence[Token]]:
    """At each such mark outside brackets or, with none, after each item."""
    start = depth = 0
    for n, token in enumerate(found):
        depth += _DEPTHS.get(token.type, 0)
        if depth == 0 and mark in (None, token.type):
            yield found[start : n + (mark is None)]
            start = n + 1
    if mark is not None:
        yield found[start:]
