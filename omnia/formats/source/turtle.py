"""Turtle to triples that know their lines, by way of rdflib's parser."""

import bisect
import json
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias, cast

import rdflib
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser, sfloat
from uritools import urijoin

from omnia.errors import OmniaError, brief
from omnia.formats.source.report import Report
from omnia.formats.text_files import named
from omnia.graph.rdf import literal_value
from omnia.graph.vocabulary import DEFAULT_NAMESPACE
from omnia.values import PREFIXES, Truth, exact_number


class Iri(str):
    __slots__ = ()


class Blank(NamedTuple):
    id: str


class Tagged(NamedTuple):
    text: str
    language: str


class Items(NamedTuple):
    """A list, as in ( :a :b )."""

    items: tuple["Placed", ...]


class Json(NamedTuple):
    """A literal of the type rdf:JSON."""

    data: Any


Term: TypeAlias = Iri | Blank | Items | Tagged | Json | str | int | float | Truth


class Placed(NamedTuple):
    term: Term
    line: int


Statement = tuple[Placed, Placed, Placed]

_PREFIX = re.compile(r"^[ \t]*@?prefix[ \t]+([\w.-]*):[ \t]*<([A-Za-z][\w+.-]*:[^>\s]*)>", re.MULTILINE | re.IGNORECASE)
# Not the file's path, so that a world means the same wherever it lies.
BASE = f"{DEFAULT_NAMESPACE}/"
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_WORD = re.compile(r"[\w:-]++(?=[ \n;,)])")
_IRI = re.compile(r"<([^<>\n]*)>")
_CODE_POINT = re.compile(r"\\u([0-9A-Fa-f]{4})|\\U([0-9A-Fa-f]{8})")
STRING = "|".join(rf"{q}{{3}}(?:[^{q}\\]|\\.|{q}(?!{q}{q}))*+{q}{{3,5}}|{q}(?:[^{q}\\\n]|\\.)*+{q}" for q in "\"'")
# Passes over strings, IRIs, comments and escapes, where any character may stand.
_UNQUOTED = re.compile(rf"{STRING}|<[^<>\n]*+>|#[^\n]*|\\.|([^\t\n\r -~])", re.DOTALL)
# Persian, Indic and Mongolian words are spelt with these.
_JOINERS = "\u200c\u200d\u180e"
_CURLY = "“”‘’«»„"
_ANY_SLIP = "Look here and above for a missing full stop, semicolon, bracket or quote, or a name without its colon."
_BAD_ESCAPE = "a string has a bad escape. Write a backslash as \\\\."
_HINTS = (
    (";,", "The statement has already ended, so take out the full stop before this."),
    ("(", "Put a comma between two claims, or a property before this one."),
)


class _Sink(RDFSink):
    def __init__(self) -> None:
        super().__init__(rdflib.Graph())
        self.statements: list[Statement] = []

    def newSymbol(self, *args: str) -> Any:
        return Iri(args[0])

    def newLiteral(self, s: str, dt: Any = None, lang: str | None = None) -> Any:
        return Tagged(s, lang.lower()) if lang else rdflib.Literal(s, datatype=dt) if dt else s

    def newList(self, n: list[Any], f: Any) -> Any:
        return Items(tuple(n))

    def makeStatement(self, quadruple: Any, why: Any = None) -> None:
        _, predicate, subject, object_ = quadruple
        if not isinstance(subject, Placed):
            subject = Placed(Blank(str(subject)), object_.line)
        if not isinstance(predicate, Placed):
            predicate = Placed(Iri(PREFIXES["rdf"] + "type"), object_.line)
        self.statements.append((subject, predicate, object_))


class Parser(SinkParser):
    """Every subject, predicate, object and list member passes through `item`, which notes its line."""

    def __init__(self, text: str, report: Report, start: int) -> None:
        self.sink = _Sink()
        super().__init__(self.sink, baseURI=BASE, turtle=True)
        self.report = report
        self._start = start
        self._line_ends = [match.start() for match in re.finditer("\n", text)]
        self.last_item = 0
        # What rdflib lets pass and its author can hardly have meant: the offset, the problem and the finding.
        self.slips: list[tuple[int, str, str]] = []
        # A bad escape that took the end of its string with it, and so is the cause of any error that follows.
        self.overrun: int | None = None
        # The order of lines means nothing, so a prefix may be used above its declaration.
        self._bindings.update(prefixes_in(text))
        # What each word was read as, under today's prefixes. Most of a source is a few words over and over.
        self._words: dict[str, Iri | int] = {}

    def line(self, offset: int) -> int:
        return self._start + bisect.bisect_left(self._line_ends, offset) + 1

    def item(self, argstr: str, i: int, res: Any) -> int:
        start = self.skipSpace(argstr, i)
        if start < 0:
            return start
        before, self.last_item, word = self.last_item, start, _WORD.match(argstr, start)
        if word and word[0] in self._words:
            res.append(self.placed(self._words[word[0]], argstr, start, word.end()))
            return word.end()
        end = super().item(argstr, start, res)
        if end < 0:
            self.last_item = before
            return end
        if word and end == word.end() and type(res[-1]) in (Iri, int):
            self._words[word[0]] = res[-1]
        res[-1] = self.placed(res[-1], argstr, start, end)
        return end

    def verb(self, argstr: str, i: int, res: Any) -> int:
        """A word that has been read as a name is none of the keywords that rdflib tries first."""
        if (word := _WORD.match(argstr, i)) and isinstance(self._words.get(word[0]), Iri):
            end = self.item(argstr, i, res)
            res[-1] = "->", res[-1]
            return end
        return super().verb(argstr, i, res)

    def bind(self, qn: str, uri: bytes) -> None:
        self._words.clear()
        super().bind(qn, uri)

    def placed(self, raw: Any, text: str, start: int, end: int) -> object:
        """What stands for an item in the statements that it is part of."""
        return Placed(self._term(raw, start), self.line(start))

    def statement(self, argstr: str, i: int) -> int:
        """rdflib passes over a name that stands alone, as after a full stop typed for a comma."""
        before = len(self.sink.statements)
        end = super().statement(argstr, i)
        if end >= 0 and len(self.sink.statements) == before and argstr.startswith(".", end):
            alone = brief(argstr[self.last_item : end].split()[0], 30)
            problem = f"{alone} stands alone. Give it a property, or put a comma for the full stop before it."
            self.slips.append((self.last_item, problem, "stray-name"))
        return end

    def _unicodeEscape(self, argstr: str, i: int, startline: int, reg: Any, n: int, prefix: str) -> tuple[int, str]:
        """rdflib takes any `n` characters for the digits, even the closing quote."""
        if not _CODE_POINT.match(argstr, i - 2):
            self.slips.append((i, _BAD_ESCAPE, "bad-escape"))
            if self.overrun is None and re.search("[\"'\n]", argstr[i : i + n]):
                self.overrun = i
        return super()._unicodeEscape(argstr, i, startline, reg, n, prefix)

    def uri_ref2(self, argstr: str, i: int, res: Any) -> int:
        """rdflib's own leaves dot segments in, and reads an unclosed IRI up to the end of the next."""
        start = self.skipSpace(argstr, i)
        if start < 0 or argstr[start] != "<":
            return super().uri_ref2(argstr, i, res)
        if not (match := _IRI.match(argstr, start)):
            raise self.report.error(self.line(start), "an IRI is not closed on its line. End it with >.", "syntax")
        reference = _CODE_POINT.sub(lambda escape: chr(int(escape[1] or escape[2], 16)), match[1])
        if re.search(r"[\\<>]", reference):
            problem = f"the IRI {brief(match[0])} has a bad escape. Write a backslash as %5C, < as %3C and > as %3E."
            raise self.report.error(self.line(start), problem, "syntax")
        res.append(Iri(resolved(str(self._baseURI), reference)))
        return match.end()

    def _term(self, raw: Any, offset: int) -> Term:
        if type(raw) is Iri and raw.isascii():
            return raw
        if type(raw) in (Iri, str, Tagged):
            (raw.text if isinstance(raw, Tagged) else raw).encode()
        elif isinstance(raw, rdflib.BNode):
            return Blank(str(raw))
        elif isinstance(raw, rdflib.Literal | int | Decimal | sfloat):
            return typed_value(raw, self.report, self.line(offset))
        elif not isinstance(raw, Items):
            raise BadSyntax("", 0, "", offset, "unexpected term")
        return cast(Term, raw)


class _Read(NamedTuple):
    """A statement's text, with the character after it, and what it gave under these prefixes."""

    text: str
    prefixes: dict[str, str]
    base: object
    last_item: int
    statements: list[Statement]


class Parses:
    """The statements of the last two parses of a source, by the line and the column at which each starts."""

    def __init__(self) -> None:
        self.earlier: dict[tuple[int, int], _Read] = {}
        self.now: dict[tuple[int, int], _Read] = {}

    def begin(self) -> None:
        self.earlier, self.now = self.now, {}


class _Rereading(Parser):
    """A statement that stands as it did, and where it did, is not parsed again."""

    def __init__(self, text: str, report: Report, start: int, parses: Parses) -> None:
        super().__init__(text, report, start)
        self._earlier, self._now, self._prefixes = parses.earlier, parses.now, dict(self._bindings)

    def directiveOrStatement(self, argstr: str, h: int) -> int:
        above, statements = bisect.bisect_left(self._line_ends, h), self.sink.statements
        place = self.line(h), h - (self._line_ends[above - 1] if above else 0)
        if self._prefixes != self._bindings:
            self._prefixes = dict(self._bindings)
        read = self._earlier.get(place)
        if read and (read.prefixes, read.base) == (self._prefixes, self._baseURI) and argstr.startswith(read.text, h):
            statements += read.statements
            self._now[place], self.last_item = read, h + read.last_item
            return h + len(read.text) - 1
        before, slips = len(statements), len(self.slips)
        end = super().directiveOrStatement(argstr, h)
        text = argstr[h : end + 1]
        # A blank node's label means something only within one parse.
        if end > 0 and statements[before:] and slips == len(self.slips) and text[-1].isspace() and "_:" not in text:
            self._now[place] = _Read(text, self._prefixes, self._baseURI, self.last_item - h, statements[before:])
        return end


def prefixes_in(text: str) -> dict[str, str]:
    """The first declaration of each."""
    return dict(reversed(_PREFIX.findall(text)))


def resolved(base: str, reference: str) -> str:
    """By RFC 3986. An absolute IRI is a name, and stays as it is written."""
    return reference if _SCHEME.match(reference) else urijoin(base, reference, strict=True)


def typed_value(raw: Any, report: Report, line: int) -> Term:
    value: Term | None = None
    if isinstance(raw, bool):
        value = Truth(raw)
    elif not isinstance(raw, rdflib.Literal):
        value = exact_number(raw if isinstance(raw, int) else float(raw))
    elif raw.datatype == rdflib.RDF.JSON:
        with suppress(ValueError):
            value = Json(json.loads(str(raw)))
    elif not raw.ill_typed:
        value = cast(Term | None, literal_value(raw))
    if value is None:
        problem = f"{brief(str(raw))} is not a value of its type that fits in 64 bits. Write it as a plain string."
        raise report.error(line, problem, "syntax")
    return value


def parse(text: str, report: Report, start: int, parses: Parses | None = None) -> list[Statement]:
    """Turtle or N-Triples, whose lines are numbered from after `start`."""
    text = text.rstrip() + "\n"
    parser = Parser(text, report, start) if parses is None else _Rereading(text, report, start, parses)
    _refuse_lookalikes(parser, text)
    try:
        parser.feed(text)
    except OmniaError:
        raise
    except Exception as error:
        # Broken Turtle reaches rdflib's index, attribute and assertion errors as well as its own.
        raise _syntax_error(parser, text, error) from None
    for offset, problem, finding in parser.slips:
        report.warn(parser.line(offset), problem, finding)
    return parser.sink.statements


def _is_unseen(character: str) -> bool:
    return unicodedata.category(character) in ("Zs", "Zl", "Zp", "Cc", "Cf") and character not in " \t\n\r"


def _refuse_lookalikes(parser: Parser, text: str) -> None:
    """rdflib takes an invisible character or a curly quote for a letter, and makes a name of it."""
    for match in _UNQUOTED.finditer(text) if any(_is_unseen(each) or each in _CURLY for each in set(text)) else ():
        at, found = match.start(), match[1]
        if found and found in _CURLY and text[at - 1] in " \t\n,;([":
            remedy = 'Curly quotes do not make a string, so use straight ones: "like this".'
            near = brief(text[at:].split(maxsplit=1)[0], 30)
            raise parser.report.error(parser.line(at), f"this is not Turtle, near {near!r}. {remedy}", "syntax")
        if found and _is_unseen(found) and (found not in _JOINERS or text[at - 1].isascii()):
            column = at - text.rfind("\n", 0, at)
            remedy = "type a plain space" if found.isspace() else "delete it"
            problem = f"column {column} has an invisible {named(found)}. Outside a string, {remedy}."
            raise parser.report.error(parser.line(at), problem, "syntax")


def _syntax_error(parser: Parser, text: str, error: Exception) -> OmniaError:
    if parser.overrun is not None:
        return parser.report.error(parser.line(parser.overrun), _BAD_ESCAPE, "syntax")
    # rdflib has no public name for either.
    why, offset = (error._why, error._i) if isinstance(error, BadSyntax) else ("", parser.last_item)  # noqa: SLF001
    if offset < 0 or "EOF" in why or "unterminated" in why or isinstance(error, IndexError | AssertionError):
        problem = (
            "the file ends inside this statement. Restore what was cut off, or add its closing quote or full stop."
        )
        return parser.report.error(parser.line(parser.last_item), problem, "syntax")
    start = max(parser.skipSpace(text, offset), offset)
    if unbound := re.match(r'Prefix "(.*):" not bound', why):
        iri = PREFIXES.get(unbound[1], "https://example.org/my-world#")
        problem = (
            f"the prefix {unbound[1]}: is not declared. Mend its spelling, or add: @prefix {unbound[1]}: <{iri}> ."
        )
    elif "newline found" in why:
        start, problem = (
            parser.last_item,
            'a string is not closed on its line. Close it with ", or write it between """.',
        )
        if curly := re.search(f"[{_CURLY}](?=[ ;,.]*$)", text[start:].partition("\n")[0]):
            problem = f'a string ends in a curly quote, {curly[0]}, which does not close it. Type a straight one: ".'
    elif "escape" in why or isinstance(error, UnicodeError):
        problem = _BAD_ESCAPE
    else:
        found = brief(text[start:].split(maxsplit=1)[0] if text[start:].strip() else "the end", 30)
        remedy = next((remedy for marks, remedy in _HINTS if found[0] in marks), _ANY_SLIP)
        if "'.'" in why and text[:start].endswith('"'):
            remedy = 'Write a quote within a string as \\".'
        problem = f"this is not Turtle, near {found!r}. {remedy}"
    return parser.report.error(parser.line(min(start, len(text) - 1)), problem, "syntax")
