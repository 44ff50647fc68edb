"""Where each part of a Turtle text starts and ends, as the loader's parser finds it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import rdflib

from omnia.formats.source import turtle
from omnia.formats.source.report import Report
from omnia.graph.vocabulary import TYPE

_STRING = re.compile(turtle.STRING, re.DOTALL)
# Passes over strings, IRIs and escapes, where a # starts no comment.
_COMMENT = re.compile(rf"{turtle.STRING}|<[^<>\n]*+>|\\.|(#[^\n]*)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|(.))", re.DOTALL)
# The loader keeps a \u that has no digits as it stands.
_CONTROLS = dict(zip("tbnrf", "\t\b\n\r\f", strict=True)) | {"u": "\\u", "U": "\\U"}


class Comment(NamedTuple):
    text: str
    start: int
    end: int


class Node(NamedTuple):
    """`text` is a name's full IRI, or a literal as it is written."""

    kind: Literal["name", "string", "bare", "list", "blank"]
    text: str
    start: int
    end: int
    items: tuple["Node", ...] = ()


class Pair(NamedTuple):
    """A property with its objects."""

    verb: Node
    objects: list[Node]

    @property
    def start(self) -> int:
        return self.verb.start

    @property
    def end(self) -> int:
        return self.objects[-1].end


class Scope(NamedTuple):
    prefixes: Mapping[str, str]
    base: str
    # The loader lets a prefix be used above its declaration. Other parsers do not, so these are only read.
    ahead: Mapping[str, str]


class Block(NamedTuple):
    """One statement, from its subject to its full stop."""

    subject: Node
    pairs: list[Pair]
    end: int
    scope: Scope

    @property
    def start(self) -> int:
        return self.subject.start


class Layout(NamedTuple):
    blocks: list[Block]
    # In force at the end of the text.
    scope: Scope


class UnreadableError(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


def comments(text: str, start: int, end: int) -> Iterator[Comment]:
    return (Comment(match[1], *match.span()) for match in _COMMENT.finditer(text, start, end) if match[1])


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda m: _CONTROLS.get(m[3], m[3]) if m[3] else chr(int(m[1] or m[2], 16)), text)


def string_parts(written: str) -> tuple[str, str, str]:
    """A string's quotes, what is between them, and the language or type after them."""
    match = _STRING.match(written)
    assert match is not None
    quoted = match[0]
    quotes = quoted[:3] if quoted[:3] in ('"""', "'''") else quoted[0]
    return quotes, quoted[len(quotes) : -len(quotes)], written[len(quoted) :]


def layout(text: str) -> Layout:
    reader = _Reader(Scope({}, turtle.BASE, turtle.prefixes_in(text)))
    try:
        reader.feed(f"{text}\n")
    except Exception:
        raise UnreadableError(reader.last_item) from None
    return Layout(reader.blocks, reader.scope)


def again(text: str, block: Block) -> Block:
    """A block as it is after an edit within it."""
    reader = _Reader(block.scope)
    reader.statement(f"{text}\n", block.start)
    return reader.blocks[0]


class _Reader(turtle.Parser):
    def __init__(self, scope: Scope) -> None:
        super().__init__("", Report(), 0)
        self._bindings, self._baseURI = {**scope.ahead, **scope.prefixes}, scope.base
        self._scope, self.blocks = scope, list[Block]()
        # The objects of each subject, by verb; and those within the last [ ] that was closed.
        self._said: dict[object, dict[Node, list[Node]]] = {}
        self._bracketed: dict[Node, list[Node]] = {}

    @property
    def scope(self) -> Scope:
        return self._scope._replace(base=str(self._baseURI))

    def bind(self, qn: str, uri: bytes) -> None:
        super().bind(qn, uri)
        self._scope = self._scope._replace(prefixes={**self._scope.prefixes, qn: self._bindings[qn]})

    def placed(self, raw: Any, text: str, start: int, end: int) -> Node:
        written = text[start:end]
        if isinstance(raw, turtle.Iri):
            return Node("name", str(raw), start, end)
        if isinstance(raw, turtle.Items):
            return Node("list", "", start, end, tuple[Any, ...](raw.items))
        if isinstance(raw, rdflib.BNode):
            self._bracketed = self._said.pop(raw, {})
            return Node("blank", "" if written[0] == "[" else written, start, end)
        return Node("string" if written[0] in "\"'" else "bare", written, start, end)

    def verb(self, argstr: str, i: int, res: Any) -> int:
        end = super().verb(argstr, i, res)
        if end >= 0 and not isinstance(res[-1][1], Node):
            res[-1] = "->", Node("name", TYPE.text, end - len("a"), end)
        return end

    def makeStatement(self, quadruple: Any) -> None:
        _, verb, subject, object_ = quadruple
        self._said.setdefault(subject, {}).setdefault(verb, []).append(object_)

    def statement(self, argstr: str, i: int) -> int:
        found: list[Any] = []
        self._bracketed = {}
        if (end := self.item(argstr, i, found)) >= 0:
            subject, bracketed = found[0], self._bracketed if found[0].kind == "blank" else {}
            end = self.property_list(argstr, end, subject)
            # With pairs on both sides of the bracket, the outer ones are those that can be edited.
            pairs = [Pair(*each) for each in self._said.pop(subject, bracketed).items()]
            self.blocks.append(Block(subject, pairs, self.checkDot(argstr, end), self.scope))
        return end
