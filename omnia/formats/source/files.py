"""The files of a source: one file, or a folder of them."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from omnia.errors import OmniaError
from omnia.formats.source.report import Report
from omnia.formats.text_files import RULES_SUFFIX, SOURCE_SUFFIXES, read_text

if TYPE_CHECKING:
    from omnia.formats.source.turtle import Parses, Statement


class Contents(NamedTuple):
    statements: list["Statement"]
    # Each text of a rules file, with its first line.
    rules: list[tuple[str, int]]


def read(path: Path, shown: str, report: Report, parses: "Parses | None" = None) -> Contents:
    contents = Contents([], [])
    if parses:
        parses.begin()
    for file in listed(path):
        name = file.relative_to(path).as_posix() if path.is_dir() else path.name
        try:
            _read_file(file, str(Path(shown, name)) if path.is_dir() else shown, name, report, contents, parses)
        except OmniaError as error:
            error.finding = error.finding or "syntax"
            report.add(error)
    return contents


def listed(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        # A folder's JSON may be anything: cards that were imported, or settings.
        if file.suffix.lower() in {*SOURCE_SUFFIXES, RULES_SUFFIX} - {".json"} and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if all(file.suffix.lower() == RULES_SUFFIX for file in found):
        raise OmniaError("invalid", f"the folder {path} has no Turtle file. Start one with `omnia init {path}`.")
    return found


def _read_file(file: Path, shown: str, name: str, report: Report, contents: Contents, parses: "Parses | None") -> None:
    text, suffix = read_text(file), file.suffix.lower()
    is_linked_data = suffix == ".jsonld" or (suffix == ".json" and ('"@id"' in text or '"@context"' in text))
    if suffix == ".json" and not is_linked_data:
        from omnia.formats.importing import scenario_as_turtle

        # Its lines are those of what `omnia import` writes.
        text, shown = scenario_as_turtle(file), f"{shown} (as imported)"
    start = report.open(shown, name, text)
    if suffix == RULES_SUFFIX:
        contents.rules.append((text, start + 1))
    elif is_linked_data:
        from omnia.formats.source import jsonld

        contents.statements.extend(jsonld.parse(text, report, start))
    else:
        from omnia.formats.source import turtle

        contents.statements.extend(turtle.parse(text, report, start, parses))
