"""Other programs' files as one Turtle source: JSON scenarios, character cards and lorebooks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from omnia.errors import OmniaError, brief
from omnia.formats.importing.attributes import Attributes
from omnia.formats.importing.cast import Cast
from omnia.formats.importing.detect import Input, read
from omnia.formats.importing.memories import Clock, write_memories
from omnia.formats.importing.names import Names
from omnia.formats.importing.scenario import write_entity, write_places
from omnia.formats.importing.scenario_models import Scenario
from omnia.formats.importing.tavern import Tavern
from omnia.formats.importing.tavern_models import Book, Card
from omnia.formats.importing.turtle_writer import Note, Pair, Sheet, quoted

__all__ = ["Imported", "Note", "import_files", "scenario_as_turtle"]


class Imported(NamedTuple):
    turtle: str
    # Each character's id, and the name that the narrator reads.
    characters: dict[str, str]
    start_tick: int
    left_out: list[Note]
    changed: list[Note]


def import_files(paths: Iterable[Path]) -> Imported:
    """The order of the files means nothing, and one that is named twice counts once."""
    ordered = sorted(paths, key=lambda path: (path.name, path.parts))
    return _convert(list({each.path.resolve(): each for each in map(read, ordered)}.values()))


def scenario_as_turtle(path: Path) -> str:
    source = read(path)
    if not isinstance(source.content, Scenario):
        kind = "character card" if isinstance(source.content, Card) else "lorebook"
        raise OmniaError("invalid", f"{path} is a {kind}, not a scenario. Make a world of it with `omnia import`.")
    return _convert([source]).turtle


def _convert(inputs: Sequence[Input[Any]]) -> Imported:
    sheet, names = Sheet(), Names()
    scenarios, cards, books = ([it for it in inputs if isinstance(it.content, kind)] for kind in (Scenario, Card, Book))
    # Entities get their ids before any record does, and every name is known before any text is read.
    casts = [Cast(each, sheet, names) for each in scenarios]
    tavern = Tavern(cards, sheet, names)
    clock = Clock([cast.scenario for cast in casts])
    world = _write_scenarios(casts, sheet, clock) if casts else []
    tavern.write(books)
    if not (scenarios or cards or tavern.has_lore):
        raise _nothing_in(books)
    for each in inputs:
        for place in each.unknown:
            sheet.leave_out(each.file, place, "a world has no place for it")

    first = (scenarios or books or cards)[0]
    about = f"Imported from {', '.join(PurePath(each.file).name for each in inputs)}."
    return Imported(
        sheet.turtle(first.content.name or first.stem, about, world),
        {each.id: each.name or each.id for each in names.by_id.values() if each.is_agent},
        clock.start_tick,
        sorted(sheet.left_out, key=lambda note: note.file),
        sorted(sheet.changed, key=lambda note: note.file),
    )


def _nothing_in(books: Sequence[Input[Book]]) -> OmniaError:
    entries = [entry for book in books for entry in book.content.entries.values()]
    unread = sorted({brief(key) for entry in entries for key, value in entry.unknown.items() if isinstance(value, str)})
    if any(entry.content and entry.is_off for entry in entries):
        problem = (
            "every entry that has text is disabled, so the world would be empty. Enable some, and export it again."
        )
    else:
        problem = "no entry has text, so the world would be empty. An entry's text goes in content, text or entry"
        problem += f", not in {', '.join(unread[:5])}." if unread else "."
    return OmniaError("invalid", f"{', '.join(book.file for book in books)}: {problem}")


def _write_scenarios(casts: Sequence[Cast], sheet: Sheet, clock: Clock) -> list[Pair]:
    """Returns what is said of the world itself."""
    strangers: Counter[str] = Counter()
    for cast in casts:
        cast.name_everyone(strangers)
    attributes = Attributes(casts, sheet)
    attributes.write_predicates()
    world = [("o:timescale", quoted("minute"))]
    for cast in casts:
        scenario = cast.scenario
        sheet.heading(f"{scenario.name or 'The scenario'}. A private Fact with no o:allow is the narrator's alone.")
        world.append(("rdfs:comment", scenario.description and quoted(scenario.description)))
        world += attributes.of(cast, "world", scenario.world.attributes, "world.attributes")
        attributes.write_facts()
        write_places(cast, attributes, strangers)
        for n, entity in enumerate(scenario.entities):
            write_entity(cast, attributes, entity, f"entities[{n}]")
            if entity.is_agent:
                write_memories(cast, clock, entity, f"entities[{n}]")
        if scenario.start_time not in (None, clock.start_time):
            sheet.leave_out(cast.file, "startTime", "another scenario starts later, and a world has one start")
    if clock.start_time:
        first = clock.start_time.replace(tzinfo=None) - timedelta(minutes=clock.start_tick)
        world += [("o:starts", quoted(first.isoformat(" ", "seconds"))), ("o:opens", str(clock.start_tick))]
        sheet.heading("Tick 0 is the earliest memory. Play begins here.")
        label = quoted(f"The story starts, at {clock.start_time.isoformat(' ', 'minutes')}.")
        sheet.add(sheet.new_id("start", "start"), "Event", [("o:tick", str(clock.start_tick)), ("rdfs:label", label)])
    return world
