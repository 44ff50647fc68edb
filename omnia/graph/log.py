"""A save's log: model calls, and whatever else is kept beside the story. It has no versions, so no undo hides it."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from omnia.graph.store import Store
from omnia.values import LARGEST_INTEGER

_PAGE = 200


class Entry(NamedTuple):
    id: int
    data: dict[str, Any]


def append(store: Store, kind: str, data: dict[str, Any]) -> None:
    """Needs a write transaction."""
    store.connection.execute("INSERT INTO log(kind, entry) VALUES (?, ?)", (kind, json.dumps(data)))


def latest(store: Store, kind: str, most: int = 1) -> list[Entry]:
    """Newest first. Needs a transaction."""
    sql = "SELECT id, entry FROM log WHERE kind = ? ORDER BY id DESC LIMIT ?"
    return [Entry(id_, json.loads(entry)) for id_, entry in store.connection.execute(sql, (kind, most))]


def latest_with(store: Store, kind: str, among: int, start: dict[str, Any]) -> list[Entry]:
    """Those of the newest so many that begin with these fields. Needs a transaction."""
    sql = """SELECT id, entry FROM log WHERE id IN (SELECT id FROM log WHERE kind = ? ORDER BY id DESC LIMIT ?)
        AND substr(entry, 1, length(?3)) = ?3 ORDER BY id DESC"""
    found = store.connection.execute(sql, (kind, among, json.dumps(start)[:-1] + ","))
    return [Entry(id_, json.loads(entry)) for id_, entry in found]


def backwards(store: Store, kind: str) -> Iterator[Entry]:
    """Newest first, for as long as they are wanted. Needs a transaction."""
    sql, before = "SELECT id, entry FROM log WHERE kind = ? AND id < ? ORDER BY id DESC LIMIT ?", LARGEST_INTEGER
    while page := store.connection.execute(sql, (kind, before, _PAGE)).fetchall():
        yield from (Entry(id_, json.loads(entry)) for id_, entry in page)
        before = page[-1][0]


def in_force(store: Store, kind: str) -> Entry | None:
    """The newest, less those that name a `version` which has been undone. Needs a transaction."""
    sql = """SELECT id, entry FROM log WHERE kind = ?
        AND ifnull(json_extract(entry, '$.version'), 0) NOT IN abandoned ORDER BY id DESC LIMIT 1"""
    return next((Entry(id_, json.loads(entry)) for id_, entry in store.connection.execute(sql, (kind,))), None)


def entries(store: Store, kind: str) -> Iterator[Entry]:
    """Oldest first, a page to a transaction."""
    sql, after = "SELECT id, entry FROM log WHERE kind = ? AND id > ? ORDER BY id LIMIT ?", 0
    while True:
        with store.reading():
            page = [Entry(id_, json.loads(text)) for id_, text in store.connection.execute(sql, (kind, after, _PAGE))]
        yield from page
        if len(page) < _PAGE:
            return
        after = page[-1].id
