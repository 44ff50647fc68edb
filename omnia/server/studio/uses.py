"""Everywhere that a source uses an id or a name: in statements, short forms, rules, conditions and prose."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from uritools import urijoin

from omnia.author.validation.texts import TITLES
from omnia.errors import OmniaError
from omnia.formats.source import turtle
from omnia.graph.vocabulary import O, iri_for
from omnia.knowledge.requests.replies import Reply
from omnia.server.studio import rule_rows
from omnia.server.studio.outline import Outline, is_rules
from omnia.server.studio.turtle.spans import Block, Node, string_parts, unescaped
from omnia.server.studio.turtle.values import quoted
from omnia.values import name_of, nfc

_WORD = r"[\w\u0300-\u1fff-]"
_TOKEN = re.compile(
    rf"(?P<string>{turtle.STRING})|<(?P<iri>[^<>\n]*)>|#[^\n]*"
    rf"|(?P<prefix>(?:[^\W\d][\w.-]*)?):(?P<local>(?:\.*(?:{_WORD}|[:%]|\\.))*)",
    re.DOTALL,
)
_RULE_STRING = re.compile(r'%[^\n]*|("(?:[^"\\\n]|\\.)*")')
_AS_RULES = (O.rules.text, O.when.text)
_LONGEST_EXCERPT = 160


class Use(NamedTuple):
    file: str
    start: int
    end: int
    # What takes its place.
    put: str


class Place(Reply):
    file: str
    line: int
    text: str


class Leftover(Reply):
    old: str
    new: str
    places: list[Place]


def of_id(outline: Outline, id_: str, new: str) -> Iterator[Use]:
    full, plain = iri_for(name_of(id_), outline.spelling.namespace), re.escape(id_)
    mention = re.compile(rf"(?<!\{{)\{{:({plain})\}}")
    in_rules = re.compile(rf"(?<!{_WORD}):({plain})(?!\.*{_WORD})|(<{re.escape(full)}>)")

    def within(file: str, start: int, end: int, pattern: re.Pattern[str]) -> Iterator[Use]:
        for match in pattern.finditer(outline.texts[file], start, end):
            yield Use(file, *match.span(match.lastindex or 0), new if match[1] else f":{new}")

    for file, text in outline.texts.items():
        if file not in outline.layouts:
            yield from within(
                file, 0, len(text), in_rules if is_rules(file) else re.compile(rf"[:#/\"]({plain})(?!{_WORD})")
            )
    for file, block, match in _tokens(outline):
        if match["string"]:
            has_rules = any(node.start == match.start() for node in _objects(block, _AS_RULES))
            yield from within(file, *match.span(), in_rules if has_rules else mention)
        elif (iri := _iri(match, block)) is not None and outline.spelling.id(iri) == id_:
            yield Use(file, *match.span(), outline.spelling.name(new, block.scope))


def naming(outline: Outline, id_: str) -> list[Place]:
    """The lines that would be left naming it, if it were removed."""
    own = [(file, block.start, block.end) for file, block in outline.entries[id_].blocks]
    for file, text in outline.texts.items():
        own += ((file, *each.span()) for each in (rule_rows.comments(text) if is_rules(file) else ()))
    found = of_id(outline, id_, id_)
    return _places(outline, (use for use in found if not any(use.file == f and a <= use.start < b for f, a, b in own)))


def of_called(outline: Outline, id_: str, old: str, new: str) -> Iterator[Use]:
    """The claims that he is called so, kept ones too, and the expectations that nobody reads it."""
    for file, layout in outline.layouts.items():
        for block in layout.blocks:
            lists = (each for pair in block.pairs for node in pair.objects for each in _lists(node) if len(each) == 3)
            names = [
                name
                for subject, predicate, name in lists
                if predicate.text == O.is_called.text and outline.spelling.id(subject.text) == id_
            ]
            for node in (*names, *_objects(block, [O.never_reads.text])):
                if node.kind == "string" and nfc(unescaped(string_parts(node.text)[1])) == nfc(old):
                    yield Use(file, node.start, node.end, quoted(new, node))


def leftovers(outline: Outline, old: str, new: str) -> list[Leftover]:
    """Where texts still have a former name, or a telling word of it."""
    before, after = old.split(), new.split()
    parts = (
        zip(before, after, strict=True)
        if len(before) == len(after)
        else ((each, after[-1]) for each in before if after)
    )
    pairs = {old: new} | {
        a: b for a, b in parts if a.istitle() and a not in after and a.lower() not in TITLES and a[2:]
    }
    whole = [*of_words(outline, old, new)]

    def apart(was: str, now: str) -> Iterator[Use]:
        found = of_words(outline, was, now)
        return (
            a for a in found if was == old or not any(a.file == b.file and b.start <= a.start < b.end for b in whole)
        )

    found = (Leftover(old=a, new=b, places=_places(outline, apart(a, b))) for a, b in pairs.items())
    return [each for each in found if each.places]


def of_words(outline: Outline, old: str, new: str) -> Iterator[Use]:
    """In every text. Where it stands as a part of the new name, it is left."""
    spelt = json.dumps(new, ensure_ascii=False)[1:-1]
    sought = re.compile(rf"(?<![\w:])(?:{re.escape(spelt) if old in new else '(?!)'}|({re.escape(old)}))(?!\w)")
    strings = [(file, *match.span()) for file, _, match in _tokens(outline) if match["string"]]
    for file, text in outline.texts.items():
        strings += ((file, *each.span()) for each in _RULE_STRING.finditer(text if is_rules(file) else "") if each[1])
    for file, start, end in strings if old.strip() else ():
        put = spelt.replace("'", "\\'") if outline.texts[file][start] == "'" else spelt
        yield from (
            Use(file, *each.span(), put) for each in sought.finditer(outline.texts[file], start, end) if each[1]
        )


def replaced(outline: Outline, uses: Iterable[Use]) -> dict[str, str]:
    """The files that changed."""
    texts: dict[str, str] = {}
    for file, start, end, put in sorted(uses, reverse=True):
        if file not in outline.layouts and not is_rules(file):
            raise OmniaError("invalid", f"{file} has it too, and forms edit only Turtle and rules. Edit it as text.")
        text = texts.get(file, outline.texts[file])
        texts[file] = text[:start] + put + text[end:]
    return texts


def _tokens(outline: Outline) -> Iterator[tuple[str, Block, re.Match[str]]]:
    for file, layout in outline.layouts.items():
        for block in layout.blocks:
            yield from ((file, block, match) for match in _TOKEN.finditer(outline.texts[file], block.start, block.end))


def _iri(match: re.Match[str], block: Block) -> str | None:
    if match["iri"] is not None:
        return str(urijoin(block.scope.base, unescaped(match["iri"])))
    start: Mapping[str, str] = {**block.scope.ahead, **block.scope.prefixes}
    return start[match["prefix"]] + match["local"].replace("\\", "") if match["prefix"] in start else None


def _objects(block: Block, properties: Iterable[str]) -> list[Node]:
    return [node for pair in block.pairs if pair.verb.text in properties for node in pair.objects]


def _lists(node: Node) -> Iterator[tuple[Node, ...]]:
    yield node.items
    for item in node.items:
        yield from _lists(item)


def _places(outline: Outline, uses: Iterable[Use]) -> list[Place]:
    found: dict[tuple[str, int], Place] = {}
    for file, start, _, _ in sorted(uses):
        text, line = outline.texts[file], outline.line(file, start)
        since = max(text.rfind("\n", 0, start) + 1, start - _LONGEST_EXCERPT // 2)
        excerpt = text[since : since + _LONGEST_EXCERPT].partition("\n")[0].strip()
        found.setdefault((file, line), Place(file=file, line=line, text=excerpt))
    return list(found.values())
