"""The ledger file: its tables, how it is opened, and what it holds."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from omnia.errors import OmniaError
from omnia.graph import files
from omnia.knowledge.requests.replies import Reply

APPLICATION_ID = 0x4F4D4E4C  # "OMNL"
FORMAT_VERSION = 1
LEDGER = files.Kind("a ledger", APPLICATION_ID, FORMAT_VERSION, "Name one, or a new file.")

_STAYS = "SELECT RAISE(ABORT, 'a fact stays as recorded; add a resolution')"
_NO_FACT = "SELECT RAISE(ABORT, 'a resolution must point to an existing fact')"
_POINTS_NOWHERE = "NOT EXISTS(SELECT 1 FROM Evidence WHERE Id = NEW.FactId)"


def _words(column: str) -> str:
    return f"{column} TEXT NOT NULL CHECK(typeof({column}) = 'text' AND trim({column}) <> '')"


# A connection can turn off foreign keys and checks with a pragma, but not triggers.
SCHEMA = {
    "Evidence": f"CREATE TABLE Evidence({_words('Id')} PRIMARY KEY, {_words('Text')}, {_words('Source')})",
    "Resolutions": (
        "CREATE TABLE Resolutions(Id INTEGER PRIMARY KEY, FactId TEXT NOT NULL REFERENCES Evidence(Id), "
        f"{_words('Answer')}, {_words('ResolvedBy')})"
    ),
    "resolutions_by_fact": "CREATE INDEX resolutions_by_fact ON Resolutions(FactId)",
    # A blob handle writes without firing triggers, but SQLite gives none for an indexed column.
    "evidence_no_blob": "CREATE INDEX evidence_no_blob ON Evidence(Source, Text)",
    **{
        name: f"CREATE TRIGGER {name} {when} BEGIN {refusal}; END"
        for name, when, refusal in (
            ("evidence_no_update", "BEFORE UPDATE ON Evidence", _STAYS),
            ("evidence_no_delete", "BEFORE DELETE ON Evidence", _STAYS),
            # REPLACE deletes without firing a delete trigger.
            (
                "evidence_no_replace",
                "BEFORE INSERT ON Evidence WHEN EXISTS(SELECT 1 FROM Evidence WHERE Id = NEW.Id OR rowid = NEW.rowid)",
                _STAYS,
            ),
            # NEW.rowid is -1 until SQLite chooses it, so a row with that number would block every later fact.
            (
                "evidence_in_order",
                "AFTER INSERT ON Evidence WHEN NEW.rowid < 1",
                "SELECT RAISE(ABORT, 'the rowid of a fact is positive')",
            ),
            ("resolution_needs_fact", f"BEFORE INSERT ON Resolutions WHEN {_POINTS_NOWHERE}", _NO_FACT),
            ("resolution_keeps_fact", f"BEFORE UPDATE ON Resolutions WHEN {_POINTS_NOWHERE}", _NO_FACT),
        )
    },
}

# One statement, so that it sees one state of the file. Another program may have stored a blob.
EVERYTHING = """
    SELECT CAST(e.Id AS TEXT), CAST(e.Text AS TEXT), CAST(e.Source AS TEXT),
        r.Id, CAST(r.Answer AS TEXT), CAST(r.ResolvedBy AS TEXT)
    FROM Evidence e LEFT JOIN Resolutions r ON r.FactId = e.Id ORDER BY e.rowid, r.Id"""


class Resolution(Reply):
    id: int
    fact_id: str
    answer: str
    resolved_by: str


class Fact(Reply):
    id: str
    text: str
    source: str
    resolutions: list[Resolution]


def facts_of(rows: list[tuple[str, str, str, int | None, str, str]]) -> list[Fact]:
    """From the rows of `EVERYTHING`."""
    facts: dict[str, Fact] = {}
    for id_, text, source, number, answer, by in rows:
        if id_ not in facts:
            facts[id_] = Fact(id=id_, text=text, source=source, resolutions=[])
        if number is not None:
            facts[id_].resolutions.append(Resolution(id=number, fact_id=id_, answer=answer, resolved_by=by))
    return list(facts.values())


def create(path: Path) -> None:
    with files.explained(str(path)):
        if path.exists():
            raise OmniaError("conflict", f"{path} already exists, and stays. Choose another name.")
    with files.new_file(path) as connection:
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for statement in SCHEMA.values():
            connection.execute(statement)


@contextmanager
def database(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to any SQLite file that exists. What it has not committed when the block ends is rolled back."""
    with files.explained(str(path)):
        if not path.is_file():
            raise OmniaError("not-found", f"there is no file {path}. Check the path, or use `omnia ledger init`.")
        if not files.is_database(path):
            raise OmniaError("invalid", f"{path} is no SQLite database. Name one, or use `omnia ledger init`.")
        with files.glance(path) as connection:
            if LEDGER.marks(connection):
                LEDGER.refuse_newer(connection, str(path))
        with closing(files.connect(path)) as connection:
            connection.text_factory = lambda raw: raw.decode(errors="replace")
            connection.execute("PRAGMA foreign_keys = ON")
            yield connection


def is_ledger(path: Path) -> bool:
    if not files.is_database(path):
        return False
    with files.explained(str(path)), files.glance(path) as connection:
        return LEDGER.marks(connection)


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    with database(path) as connection:
        if not LEDGER.marks(connection):
            raise OmniaError("invalid", f"{path} is not a ledger. Make one with `omnia ledger init`.")
        defined = dict(connection.execute("SELECT name, sql FROM sqlite_master"))
        if altered := [name for name, sql in SCHEMA.items() if defined.get(name) != sql]:
            raise OmniaError(
                "storage",
                f"{path} has had {', '.join(altered)} dropped or altered, so its facts may have been changed. "
                "Restore it from a backup. `omnia ledger sql` can still read it.",
            )
        yield connection


def read(path: Path) -> list[Fact]:
    with opened(path) as connection:
        _require_whole(connection, path, "integrity_check(Evidence)")
        return facts_of(connection.execute(EVERYTHING).fetchall())


def backup(path: Path, target: Path, *, replace: bool) -> None:
    with opened(path) as original, files.new_file(target, replace=replace, kind=LEDGER) as copy:
        files.copy(original, copy, str(path), str(target))
        with files.explained(str(path)):
            _require_whole(copy, path, "integrity_check")


def _require_whole(connection: sqlite3.Connection, path: Path, check: str) -> None:
    # The indexes hold a second copy of each fact, so this notices a changed byte.
    problems = [line for (line,) in connection.execute(f"PRAGMA {check}") if line != "ok"]
    if any(not line.startswith("CHECK constraint") for line in problems):
        raise OmniaError(
            "storage", f"{path} is damaged. Restore it from a backup. `omnia ledger sql` may still read it."
        )
