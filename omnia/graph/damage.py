"""Find faults in a world file itself, of any format. No rebuild mends these."""

import sqlite3
from contextlib import closing

from omnia.errors import OmniaError
from omnia.graph import files, migrations, schema
from omnia.graph.store import Store

_MOST_PROBLEMS = 10
_JSON_COLUMNS = {"version": "writes", "attempt": "ids", "log": "entry"}


def find(store: Store) -> list[str]:
    try:
        with store.transaction("BEGIN"):
            return _in_pages(store.connection) or _in_tables(store.connection) or _in_rows(store)
    except OmniaError as error:
        return [error.message]


def refusal(label: str) -> OmniaError:
    return OmniaError(
        "storage", f"{label} is damaged, so nothing was written. `omnia doctor` says how. Restore it from a backup."
    )


def require_none(store: Store) -> None:
    if find(store):
        raise refusal(store.label)


def _in_pages(connection: sqlite3.Connection) -> list[str]:
    return [line for (line,) in connection.execute(f"PRAGMA main.integrity_check({_MOST_PROBLEMS})") if line != "ok"]


def _in_tables(connection: sqlite3.Connection) -> list[str]:
    sql = "SELECT name, sql FROM main.sqlite_master"
    with closing(files.in_memory()) as model:
        schema.lay_out(model, migrations.format_of(connection))
        expected = model.execute(sql).fetchall()
    defined = dict(connection.execute(sql))
    return [f"{name} is missing or altered" for name, text in expected if defined.get(name, "") != text]


def _in_rows(store: Store) -> list[str]:
    run = store.connection.execute
    versions, head = run("SELECT count(*), ifnull(max(id), 0) FROM version").fetchone()
    dangling = " OR ".join(f"{c} < 0 AND NOT EXISTS(SELECT 1 FROM term WHERE id = -{c})" for c in "spo")
    (broken,) = run(f"SELECT count(*) FROM triple WHERE version > {head} OR {dangling}").fetchone()
    counts = {
        "terms do not match their checksums": store.terms.count_altered(),
        "triples name a term or a version that is missing": broken,
        "versions are missing": head + 1 - versions,
    }
    # SQLite's own check does not look inside a text.
    for table, column in _JSON_COLUMNS.items():
        rows = run(f"SELECT {column}, json_valid({column}) FROM {table}")
        counts[f"rows of {table} cannot be read"] = sum(not is_valid for _, is_valid in rows)
    return [f"{count} {what}" for what, count in counts.items() if count]
