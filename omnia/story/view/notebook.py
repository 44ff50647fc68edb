"""A player's notebook: the lines of her prompt, sorted for a person to read."""

import re
from typing import cast

from omnia.graph.vocabulary import O
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.prompt import context
from omnia.knowledge.prompt.layout import Line, Occasion
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.reads import Context
from omnia.story import rules
from omnia.story.results import Note, Notebook
from omnia.values import Name

# Some 500 lines.
_BUDGET = 12_000
_GLOSS = re.compile(r" \(You (?:heard|saw) that ([^()]+)\)")
_PARTS = {
    **dict.fromkeys(("known", "believed", "suspected", "archive"), "knows"),
    **dict.fromkeys(("remembered", "view", "glimpsed"), "saw"),
    **dict.fromkeys(("told", "read"), "told"),
    **dict.fromkeys(("doubted", "mind"), "doubts"),
    "concluded": "concluded",
}


def of(reader: Reader, second: int) -> Notebook:
    request = Context(holder=reader.name.id, tick=reader.tick, budget=_BUDGET)
    lines = [each for each in context.lines_for(reader, request, Occasion(second)) if each.section in _PARTS]
    records = [each.record for each in lines if each.section != "mind"]
    fields = reader.session.store.describe(records, O.type, O.actor)
    speakers = _speakers(reader, records)
    questioned = {record for record, _ in reader.solve("questioned", asked=reader.asking(records))[0]}

    def parts_of(line: Line) -> set[str]:
        if line.section == "mind":
            return {"doubts"} if line.text.startswith("You have reason to doubt") else {"knows"}
        parts = reader.reading(line.record).parts
        if "own words" in parts or fields[line.record] == {O.type: "arrival", O.actor: reader.name}:
            return set()
        is_heard = line.record in speakers or "sound" in parts
        return {"told" if is_heard else _PARTS[line.section], *["doubts"] * (line.record in questioned)}

    found: dict[str, list[Note]] = {part: [] for part in _PARTS.values()}
    for line in sorted(lines, key=lambda each: each.moment, reverse=True):
        for part in parts_of(line):
            found[part].append(Note(text=_unrepeated(line.text), by=speakers.get(line.record)))
    return Notebook(**found)


def _unrepeated(text: str) -> str:
    """A model needs each claim spelt out after the words, and a person only one that they do not spell."""
    words = _GLOSS.sub("", text).casefold()
    return _GLOSS.sub(lambda match: "" if match[1].casefold() in words else match[0], text)


def _speakers(reader: Reader, records: list[int]) -> dict[int, str]:
    """Her name for each speaker or document that she could tell."""
    session = reader.session
    (rows,) = session.solve_in(rules.program(), reader.tick, ("known_speaker",), {"asked": reader.asking(records)})
    speakers = {record: cast(Name, session.terms.value(speaker)) for record, speaker in rows}
    entries = session.catalog.entries(set(speakers.values()))
    named = {record: each for record, each in speakers.items() if each in entries and entries[each].sort in ENTITY}
    return dict(zip(named, reader.render([[each] for each in named.values()]), strict=True))
