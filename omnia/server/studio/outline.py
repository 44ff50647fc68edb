"""The things that a source declares, and where each is written. It asks only that the files parse."""

import bisect
import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from omnia.errors import Location, OmniaError
from omnia.formats.source import jsonld, turtle
from omnia.formats.source.report import Report
from omnia.formats.source.subjects import LEVELS, Document
from omnia.formats.source.turtle import Blank, Iri, Placed, Statement, Tagged
from omnia.graph.vocabulary import LABEL, SUBCLASS_OF, TYPE, O
from omnia.knowledge.requests.replies import Reply
from omnia.server.studio.forms import FORMS, Field
from omnia.server.studio.turtle import spans
from omnia.server.studio.turtle.spans import Block, Layout, Node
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
    # A blank node's starts with "_:", and lasts only while no statement is added above it.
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
        self._report = Report(collecting=True)
        self._line_ends = {name: [m.start() for m in re.finditer("\n", text)] for name, text in texts.items()}
        statements = [statement for name, text in texts.items() for statement in self._statements(name, text)]
        self._document = document = Document(statements, self._report)
        self.spelling = Spelling(document.world_iri, document.namespace)
        self.entries = {key.id: Entry(each.sort) for key, each in document.subjects.items() if each.sort in FORMS}
        self.taken = {key.id for key in document.subjects}
        for name, layout in self.layouts.items():
            for n, block in enumerate(layout.blocks):
                id_ = document.key(_subject(name, n, block)).id
                self.taken.add(id_)
                if id_ in self.entries and block.pairs:
                    self.entries[id_].blocks.append((name, block))

    def _statements(self, name: str, text: str) -> Iterator[Statement]:
        """Of Turtle, only what says which kind a thing is."""
        suffix, start = PurePosixPath(name).suffix.lower(), self._report.open(name, name, text)
        if suffix in _TURTLE:
            self.layouts[name] = layout_of(name, text)
            for n, block in enumerate(self.layouts[name].blocks):
                line = start + self._line(name, block.start)
                for verb, objects in (pair for pair in block.pairs if pair.verb.text in (TYPE.text, SUBCLASS_OF.text)):
                    for node in (node for node in objects if node.kind == "name"):
                        subject = Placed(_subject(name, n, block), line)
                        yield subject, Placed(Iri(verb.text), line), Placed(Iri(node.text), line)
        elif suffix == ".json":
            remedy = "Edit this file as text, or write it as Turtle with `omnia import` or `omnia export`."
            raise OmniaError("invalid", f"forms edit Turtle. {remedy}", Location(name, 1))
        elif suffix != ".dl":
            yield from (jsonld if suffix == ".jsonld" else turtle).parse(text, self._report, start)

    def _line(self, name: str, offset: int) -> int:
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
        return [*(self._thing(key) for key, each in self._document.subjects.items() if each.sort in FORMS), *built_in]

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
            Stretch(file=name, line=self._line(name, block.start), last_line=self._line(name, block.end - 1))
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


def _subject(name: str, n: int, block: Block) -> Iri | Blank:
    node = block.subject
    return Iri(node.text) if node.kind == "name" else Blank(f"_:{name}:{node.text or n}")


def _language_rank(node: Node) -> tuple[int, str]:
    after = spans.string_parts(node.text)[2].lower() if node.kind == "string" else ""
    language = after[1:] if after.startswith("@") else ""
    return 0 if not language else 1 if language.partition("-")[0] == "en" else 2, language
