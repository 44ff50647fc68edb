"""`Ledger`: facts written once, and resolutions beside them."""

import os
import sqlite3
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.formats.ledger import file
from omnia.formats.ledger.file import Fact, Resolution
from omnia.formats.open_world import StrPath
from omnia.formats.text_files import is_source
from omnia.knowledge.requests.base import AnyName, Id, Shape, validated
from omnia.ledger import estimating, planning
from omnia.ledger.target import MOST_BYTES, Target
from omnia.llm import Models

Sets = StrPath | Sequence[StrPath]

# A whole row then stays within what a guarded statement may read.
_LONGEST_TEXT = MOST_BYTES // 16

RECORD_TEMPLATE = f"""\
You record a note in an evidence ledger. You may add a resolution, which stands beside the fact that it answers. You \
may not change, delete or add a fact, even one that the note shows to be out of date, and you may not change or delete \
a resolution.
{estimating.ABOUT_FACTS}

$target

{planning.FORM} For example:
{{"sql": "INSERT INTO Resolutions(FactId, Answer, ResolvedBy) VALUES (?, ?, ?)", \
"parameters": ["the fact's id", "the answer", "who gave it"]}}
If the note has a "by", that is who gave it. If the note answers no fact, give null for "sql".
---
Facts:
$facts

The note:
$note
"""

_NOT_BY_A_NOTE = {
    "UPDATE ON main.Resolutions": "a note adds a resolution, and changes none",
    "DELETE ON main.Resolutions": "a note adds a resolution, and changes none",
    "INSERT ON main.Evidence": "a note adds a resolution, and no fact",
    "INSERT ON main.Resolutions WHEN NEW.ResolvedBy <> note_by()": 'ResolvedBy must be the "by" of the note, exactly',
}


def _not_blank(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("should have some words, and no null character")
    return text


_Words = Annotated[str, Field(strict=True, max_length=_LONGEST_TEXT), AfterValidator(_not_blank)]


class _NewFact(Shape):
    id: AnyName
    text: _Words
    source: _Words


class _NewResolution(Shape):
    id: Id
    answer: _Words
    by: _Words


class _Note(Shape):
    note: _Words
    by: _Words | None = None


class _AddingOnly(Target):
    """A set may allow more, but a model's slip must not cost a person's answer, or leave a fact for good."""

    def __init__(self, path: Path, sets: Sets, manifest: StrPath | None, by: str | None) -> None:
        super().__init__(path, sets, manifest=manifest)
        self._by = by

    def _prepare(self, connection: sqlite3.Connection) -> None:
        # With this, REPLACE fires the delete trigger.
        connection.execute("PRAGMA recursive_triggers = ON")
        connection.create_function("note_by", 0, lambda: self._by)
        for number, (when, refusal) in enumerate(_NOT_BY_A_NOTE.items()):
            connection.execute(
                f"CREATE TEMP TRIGGER note_{number} BEFORE {when} BEGIN SELECT RAISE(ABORT, '{refusal}'); END"
            )


class Ledger:
    """Each call opens the file and closes it again, so a ledger may be shared between threads and processes."""

    def __init__(self, path: Path) -> None:
        """Use `Ledger.open` or `Ledger.create`."""
        self.path = path

    @classmethod
    def open(cls, path: StrPath) -> Self:
        with file.opened(Path(path)):
            return cls(Path(path))

    @classmethod
    def create(cls, path: StrPath) -> Self:
        """Make an empty ledger, where there is no file yet."""
        if is_source(Path(path)):
            raise OmniaError("invalid", f"{os.fspath(path)} names a folder or a source. End a ledger's name in .db.")
        file.create(Path(path))
        return cls(Path(path))

    def facts(self) -> list[Fact]:
        """In the order written, each with its resolutions."""
        return file.read(self.path)

    def add(self, id: str, text: str, *, source: str) -> Fact:
        new = validated(_NewFact, {"id": id, "text": text, "source": source})
        with file.opened(self.path) as connection:
            connection.execute("BEGIN IMMEDIATE")
            if _has_fact(connection, new.id):
                remedy = "Choose another id, or answer it with `omnia ledger resolve`."
                raise OmniaError("conflict", f"the fact {brief(new.id)} is already recorded, and stays. {remedy}")
            _commit(connection, "INSERT INTO Evidence(Id, Text, Source) VALUES (?, ?, ?)", new.id, new.text, new.source)
        return Fact(id=new.id, text=new.text, source=new.source, resolutions=[])

    def resolve(self, id: str, answer: str, *, by: str) -> Resolution:
        new = validated(_NewResolution, {"id": id, "answer": answer, "by": by})
        with file.opened(self.path) as connection:
            connection.execute("BEGIN IMMEDIATE")
            # Another program may have written an id that is not in NFC.
            fact = id if _has_fact(connection, id) else new.id
            if not _has_fact(connection, fact):
                ids = [str(each) for (each,) in connection.execute("SELECT Id FROM Evidence")]
                remedy = did_you_mean(id, ids, "`omnia ledger show` lists them.")
                raise OmniaError("not-found", f"{self.path} has no fact {brief(id)}. {remedy}")
            sql = "INSERT INTO Resolutions(FactId, Answer, ResolvedBy) VALUES (?, ?, ?)"
            number = _commit(connection, sql, fact, new.answer, new.by)
        return Resolution(id=number, fact_id=fact, answer=new.answer, resolved_by=new.by)

    def record(
        self,
        note: str,
        models: Models | None = None,
        *,
        by: str | None = None,
        sets: Sets = "feedback-data",
        manifest: StrPath | None = None,
    ) -> planning.Planned:
        """Have a model plan the statement that records a note, and run it under the sets."""
        given = validated(_Note, {"note": note, "by": by})
        facts, target = self._some(self.facts()), _AddingOnly(self.path, sets, manifest, given.by)

        def write(sql: str, parameters: list[Any]) -> planning.Result:
            result = target.run(sql, parameters)
            if not result.changed:
                raise OmniaError("invalid", "the statement wrote no row. Insert a resolution.")
            return result

        fields = {
            "target": target.describe(),
            "facts": estimating.listed(facts),
            "note": estimating.line(given.model_dump(exclude_none=True)),
        }
        return planning.planned(write, models or Models(), RECORD_TEMPLATE, fields)

    def estimate(
        self,
        models: Models | None = None,
        *,
        rounds: int = estimating.MOST_ROUNDS,
        sets: Sets = "estimate-read",
        manifest: StrPath | None = None,
    ) -> estimating.Outcome:
        """Have the job estimated and reviewed, at most `rounds` times. The ledger is read under the sets."""
        if rounds < 1:
            raise OmniaError("invalid", "an estimate takes at least one round. Give more.")
        # This refuses a ledger that is damaged, or has lost a trigger.
        self.facts()
        rows = Target(self.path, sets, manifest=manifest, max_rows=sys.maxsize).run(file.EVERYTHING).rows
        return estimating.estimated(self._some(file.facts_of(rows)), models or Models(), rounds)

    def _some(self, facts: list[Fact]) -> list[Fact]:
        if not facts:
            raise OmniaError("not-found", f"{self.path} has no facts yet. Add one with `omnia ledger add`.")
        return facts


def _has_fact(connection: sqlite3.Connection, id_: str) -> bool:
    return connection.execute("SELECT 1 FROM Evidence WHERE Id = ?", (id_,)).fetchone() is not None


def _commit(connection: sqlite3.Connection, sql: str, *values: str) -> int:
    try:
        number = connection.execute(sql, values).lastrowid
        connection.execute("COMMIT")
    except sqlite3.IntegrityError as error:
        raise OmniaError("conflict", f"a check that was added to this ledger refuses the row: {error}.") from None
    return number or 0
