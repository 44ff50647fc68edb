"""Where each part of a Turtle text starts and ends. The loader's parser keeps only lines, and an edit needs more."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from omnia.formats.source import turtle
from omnia.graph.vocabulary import TYPE

_LONG = "|".join(rf"{q}{{3}}(?:[^{q}\\]|\\.|{q}(?!{q}{q}))*{q}{{3,5}}" for q in "\"'")
_STRING = "|".join((_LONG, *(rf"{q}(?:[^{q}\\\n]|\\.)*{q}" for q in "\"'")))
# A full stop is part of a name or a number only if more of it follows.
_WORD = r"""(?:\.*(?:[^\s<>"'#;,()\[\].\\^]|\\.))+"""
_IRI = r"<[^<>\s]*>"
_TOKEN = re.compile(
    rf"\s*(?:(?P<comment>#[^\n]*)|(?P<string>(?P<quoted>{_STRING})(?:@[\w-]+|\^\^(?:{_IRI}|{_WORD}))?)"
    rf"|(?P<iri>{_IRI})|(?P<mark>[;,()\[\]]|\.(?!\d))|(?P<word>{_WORD})|(?P<other>\S))",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|(.))", re.DOTALL)
_CONTROLS = dict(zip("tbnrf", "\t\b\n\r\f", strict=True))


class Token(NamedTuple):
    kind: str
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


def tokens(text: str, start: int = 0, end: int | None = None) -> Iterator[Token]:
    while match := _TOKEN.match(text, start, len(text) if end is None else end):
        kind, start = str(match.lastgroup), match.end()
        yield Token(kind, match[kind], match.start(kind), start)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda m: _CONTROLS.get(m[3], m[3]) if m[3] else chr(int(m[1] or m[2], 16)), text)


def string_parts(written: str) -> tuple[str, str, str]:
    """A string's quotes, what is between them, and the language or type after them."""
    match = _TOKEN.match(written)
    assert match is not None
    quoted = match["quoted"]
    quotes = quoted[:3] if quoted[:3] in ('"""', "'''") else quoted[0]
    return quotes, quoted[len(quotes) : -len(quotes)], written[len(quoted) :]


def layout(text: str) -> Layout:
    reader, blocks = _Reader(text, 0, Scope({}, turtle.BASE, turtle.prefixes_in(text))), []
    while reader.next.kind != "end":
        if reader.next.text.lower().lstrip("@") in ("prefix", "base"):
            reader.directive()
        else:
            blocks.append(reader.block())
    return Layout(blocks, reader.scope)


def again(text: str, block: Block) -> Block:
    """A block as it is after an edit within it."""
    return _Reader(text, block.start, block.scope).block()


class _Reader:
    def __init__(self, text: str, start: int, scope: Scope) -> None:
        self._tokens = (token for token in tokens(text, start) if token.kind != "comment")
        self._end = Token("end", "", len(text), len(text))
        self.next = next(self._tokens, self._end)
        self.scope = scope

    def _take(self, expected: str | None = None) -> Token:
        token, self.next = self.next, next(self._tokens, self._end)
        if token.kind in ("end", "other") or expected not in (None, token.text):
            raise UnreadableError(token.start)
        return token

    def directive(self) -> None:
        word, scope = self._take().text, self.scope
        if word.lower().endswith("prefix"):
            prefix = self._take().text.removesuffix(":")
            self.scope = scope._replace(prefixes={**scope.prefixes, prefix: self._node().text})
        else:
            self.scope = scope._replace(base=self._node().text)
        if word.startswith("@"):
            self._take(".")

    def block(self) -> Block:
        if self.next.text != "[":
            subject, pairs = self._node(), self._pairs()
        else:
            start, pairs = self._take().start, self._pairs()
            subject = Node("blank", "", start, self._take("]").end)
            # With pairs on both sides of the bracket, the outer ones are those that can be edited.
            pairs = self._pairs() or pairs
        return Block(subject, pairs, self._take(".").end, self.scope)

    def _pairs(self) -> list[Pair]:
        pairs = []
        while self.next.text not in (".", "]"):
            pair = Pair(self._node(), [self._node()])
            while self.next.text == ",":
                self._take()
                pair.objects.append(self._node())
            pairs.append(pair)
            if self.next.text != ";":
                break
            while self.next.text == ";":
                self._take()
        return pairs

    def _node(self) -> Node:
        kind, text, start, end = self._take()
        prefix, colon, local = text.partition(":")
        if text == "[":
            self._pairs()
            return Node("blank", "", start, self._take("]").end)
        if text == "(":
            items = []
            while self.next.text != ")":
                items.append(self._node())
            return Node("list", "", start, self._take().end, tuple(items))
        if kind == "string":
            return Node("string", text, start, end)
        if kind == "iri":
            return Node("name", turtle.resolved(self.scope.base, unescaped(text[1:-1])), start, end)
        if kind == "word" and not colon:
            return Node("name", TYPE.text, start, end) if text == "a" else Node("bare", text, start, end)
        if prefix == "_":
            return Node("blank", text, start, end)
        if (namespace := self.scope.prefixes.get(prefix, self.scope.ahead.get(prefix))) is None:
            raise UnreadableError(start)
        return Node("name", namespace + re.sub(r"\\(.)", r"\1", local), start, end)
