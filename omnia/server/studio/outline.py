"""The things that a source declares, and where each is written. It asks only that the files parse."""

import bisect
import functools
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from omnia.errors import Location, OmniaError
from omnia.formats.source import jsonld, turtle
from omnia.formats.source.report import Report
from omnia.formats.source.subjects import LEVELS, Document
from omnia.formats.source.turtle import Blank, Iri, Placed, Statement, Tagged
from omnia.formats.text_files import RULES_SUFFIX
from omnia.graph.vocabulary import LABEL, SUBCLASS_OF, TYPE, O
from omnia.knowledge.requests.replies import Reply
from omnia.server.studio import rule_rows
from omnia.server.studio.forms import FORMS, RULE_KINDS, Field
from omnia.server.studio.turtle import spans
from omnia.server.studio.turtle.spans import Block, Layout, Node, string_parts, unescaped
from omnia.server.studio.turtle.values import Spelling, property_of
from omnia.values import NAMESPACE, Name

_TURTLE = (".ttl", ".turtle")
_LEVEL_CLASSES = {name.text for name in LEVELS}
_BUILT_IN = dict.fromkeys(("located-in", "member-of", "appears-as", "is-really"), "Entity") | {"is-called": "Value"}
_BUILT_IN |= dict.fromkeys(("is-open", "is-asleep"), "Nothing")


class Stretch(Reply):
    file: str
    line: int
    last_line: int


class Thing(Reply):
    # That of a blank node or a rule starts with "_:", and lasts while its own text stays the same.
    id: str
    kind: str
    label: str | None
    # Empty for what is built in.
    written: list[Stretch]
    # None where it is written only in a format that forms do not edit.
    values: dict[str, list[Any]] | None
    # For each field, how many values it has that it cannot show.
    hidden: dict[str, int]
    takes: str | None


class Spot(NamedTuple):
    """Where one value of a field is."""

    file: str
    block: Block
    pair: int
    nth: int

    @property
    def node(self) -> Node:
        return self.block.pairs[self.pair].objects[self.nth]


class Sheet(NamedTuple):
    """A file of rules, or an `o:rules`."""

    file: str
    text: str
    node: Node | None


class Rule(NamedTuple):
    sheet: Sheet
    written: rule_rows.Written


@dataclass
class Entry:
    kind: str
    blocks: list[tuple[str, Block]] = field(default_factory=list)

    def spots(self, property_: str) -> list[Spot]:
        return [
            Spot(file, block, n, nth)
            for file, block in self.blocks
            for n, pair in enumerate(block.pairs)
            if pair.verb.text == property_
            for nth in range(len(pair.objects))
        ]


@functools.lru_cache(maxsize=64)
def layout_of(name: str, text: str) -> Layout:
    try:
        return spans.layout(text)
    except spans.UnreadableError as error:
        report = Report()
        # The loader says best what is wrong.
        turtle.parse(text, report, report.open(name, name, text))
        where = Location(name, text.count("\n", 0, error.offset) + 1)
        raise OmniaError("invalid", "the forms cannot follow this Turtle. Edit it as text.", where) from None


class Outline:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self.layouts: dict[str, Layout] = {}
        self._subjects: dict[str, list[Iri | Blank]] = {}
        self._report = Report(collecting=True)
        self._line_ends = {name: [m.start() for m in re.finditer("\n", text)] for name, text in texts.items()}
        statements = [statement for name, text in texts.items() for statement in self._statements(name, text)]
        self._document = document = Document(statements, self._report)
        self.spelling = Spelling(document.world_iri, document.namespace)
        self.entries = {key.id: Entry(each.sort) for key, each in document.subjects.items() if each.sort in FORMS}
        self.taken = {key.id for key in document.subjects}
        for name, layout in self.layouts.items():
            for n, block in enumerate(layout.blocks):
                id_ = self.id_at(name, n)
                self.taken.add(id_)
                if id_ in self.entries and block.pairs:
                    self.entries[id_].blocks.append((name, block))

    def id_at(self, file: str, n: int) -> str:
        """Of the subject of a file's nth block."""
        return self._document.key(self._subjects[file][n]).id

    @functools.cached_property
    def sheets(self) -> list[Sheet]:
        found = [Sheet(name, text, None) for name, text in self.texts.items() if is_rules(name)]
        spots = self.entries["world"].spots(O.rules.text) if "world" in self.entries else ()
        strings = (each for each in spots if each.node.kind == "string")
        return found + [Sheet(each.file, unescaped(string_parts(each.node.text)[1]), each.node) for each in strings]

    @functools.cached_property
    def rules(self) -> dict[str, Rule]:
        """A sheet that does not parse has none."""
        found: list[Rule] = []
        for sheet in self.sheets:
            with suppress(OmniaError):
                found += [Rule(sheet, each) for each in _rules_in(sheet.text)]
        return dict(zip(_ids("rule", (each.written.value["text"] for each in found)), found, strict=True))

    def _statements(self, name: str, text: str) -> Iterator[Statement]:
        """Of Turtle, only what says which kind a thing is."""
        suffix, start = PurePosixPath(name).suffix.lower(), self._report.open(name, name, text)
        if suffix in _TURTLE:
            self.layouts[name] = layout_of(name, text)
            self._subjects[name] = _subjects(name, text, self.layouts[name].blocks)
            for n, block in enumerate(self.layouts[name].blocks):
                line = start + self.line(name, block.start)
                for verb, objects in (pair for pair in block.pairs if pair.verb.text in (TYPE.text, SUBCLASS_OF.text)):
                    for node in (node for node in objects if node.kind == "name"):
                        subject = Placed(self._subjects[name][n], line)
                        yield subject, Placed(Iri(verb.text), line), Placed(Iri(node.text), line)
        elif suffix == ".json":
            remedy = "Edit this file as text, or write it as Turtle with `omnia import` or `omnia export`."
            raise OmniaError("invalid", f"forms edit Turtle. {remedy}", Location(name, 1))
        elif suffix != ".dl":
            yield from (jsonld if suffix == ".jsonld" else turtle).parse(text, self._report, start)

    def line(self, name: str, offset: int) -> int:
        return bisect.bisect_left(self._line_ends[name], offset) + 1

    def shown(self, entry: Entry, field_: Field) -> list[tuple[Spot, Any]]:
        """The values that a field shows. One that holds a single value shows the first, or the label in use."""
        spots = entry.spots(property_of(field_))
        if field_.name == "label":
            spots.sort(key=lambda spot: _language_rank(spot.node))
        read = ((spot, self.spelling.read(field_, spot.node)) for spot in spots)
        return [(spot, value) for spot, value in read if value is not None][: None if field_.many else 1]

    def level_classes(self, entry: Entry) -> list[Spot]:
        return [spot for spot in entry.spots(TYPE.text) if spot.node.text in _LEVEL_CLASSES]

    def things(self) -> list[Thing]:
        built_in = (
            Thing(id=id_, kind="predicate", label=id_.replace("-", " "), written=[], values=None, hidden={}, takes=word)
            for id_, word in _BUILT_IN.items()
        )
        declared = (self._thing(key) for key, each in self._document.subjects.items() if each.sort in FORMS)
        return [*declared, *(self._rule(*each) for each in self.rules.items()), *built_in]

    def _rule(self, id_: str, rule: Rule) -> Thing:
        (file, text, node), (start, end, relation, value) = rule
        first = self.line(file, node.start if node else 0)
        last = self.line(file, node.end if node else len(text))
        line, last_line = (min(first + text.count("\n", 0, each), last) for each in (start, end))
        return Thing(
            id=id_,
            kind=RULE_KINDS.get(relation, RULE_KINDS.get(relation.removeprefix("o:"), "rule")),
            label=None,
            written=[Stretch(file=file, line=line, last_line=last_line)],
            values={"rule": [value]},
            hidden={},
            takes=None,
        )

    def _thing(self, key: Name | Blank) -> Thing:
        entry, subject = self.entries[key.id], self._document.subjects[key]
        values, hidden = {}, {}
        for each in FORMS[entry.kind].fields:
            if count := len(entry.spots(property_of(each))):
                values[each.name] = [value for _, value in self.shown(entry, each)]
                hidden[each.name] = count - len(values[each.name])
        if entry.kind == "place" and "level" not in values:
            values["level"] = [spot.node.text.removeprefix(NAMESPACE) for spot in self.level_classes(entry)[:1]]
        written = [
            Stretch(file=name, line=self.line(name, block.start), last_line=self.line(name, block.end - 1))
            for name, block in entry.blocks
        ]
        where = self._report.locate(subject.line)
        labels = [each.term.text if isinstance(each.term, Tagged) else each.term for each in subject.values(LABEL)]
        takes = [str(each.term).removeprefix(NAMESPACE) for each in subject.values(O.takes)]
        takes += [*values.get("takes", ()), subject.implied.get("takes", "").capitalize()]
        return Thing(
            id=key.id,
            kind=entry.kind,
            label=next((str(label) for label in (*values.get("label", ()), *labels)), None),
            written=written or [Stretch(file=where.file, line=where.line, last_line=where.line)],
            values=values if entry.blocks else None,
            hidden={name: count for name, count in hidden.items() if count},
            takes=takes[0] or None,
        )


def is_rules(file: str) -> bool:
    return file.lower().endswith(RULES_SUFFIX)


@functools.lru_cache(maxsize=64)
def _rules_in(text: str) -> list[rule_rows.Written]:
    return list(rule_rows.rules_in(text))


def _subjects(name: str, text: str, blocks: list[Block]) -> list[Iri | Blank]:
    unnamed = _ids(name, (text[each.start : each.end] for each in blocks if not each.subject.text))
    nodes = (each.subject for each in blocks)
    return [
        Iri(node.text) if node.kind == "name" else Blank(f"_:{name}:{node.text}" if node.text else next(unnamed))
        for node in nodes
    ]


def _ids(lead: str, texts: Iterable[str]) -> Iterator[str]:
    met = Counter[str]()
    for text in texts:
        met[text] += 1
        yield f"_:{lead}:{hashlib.blake2b(text.encode(), digest_size=5).hexdigest()}-{met[text]}"


def _language_rank(node: Node) -> tuple[int, str]:
    after = spans.string_parts(node.text)[2].lower() if node.kind == "string" else ""
    language = after[1:] if after.startswith("@") else ""
    return 0 if not language else 1 if language.partition("-")[0] == "en" else 2, language
