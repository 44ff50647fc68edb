"""The triples that fit a pattern, a page at a time, so that no transaction stays open while they are used."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, cast

from omnia.graph import schema
from omnia.graph.store import Store, Triple
from omnia.values import Value

_PAGE = 1000
_VISIBLE = schema.VISIBLE.format(row="t")

# The value wanted in each of the columns `s`, `p` and `o` that has one.
Pattern = Mapping[str, Value]


class Bookmark(NamedTuple):
    version: int
    after: tuple[int, ...]


class Page(NamedTuple):
    triples: list[Triple]
    rest: Bookmark | None


Pages = Callable[[Pattern, Bookmark | None], Page]


def page(store: Store, as_of: int | None, wanted: Pattern, start: Bookmark | None) -> Page:
    """It opens a transaction of its own. Every page of a pattern is of the version that its first was."""
    by_property = "p" in wanted and "s" not in wanted
    key = [column for column in ("pos" if by_property else "spo") if column not in wanted] or ["s"]
    columns = ", ".join(key)
    sql = f"""SELECT DISTINCT {columns}, s, p, o FROM triple t INDEXED BY {schema.TRIPLE.index_names[by_property]}
        WHERE {"".join(f"{column} = :{column} AND " for column in wanted)}{_VISIBLE}
        AND ({columns}) > ({", ".join(f":after_{column}" for column in key)}) ORDER BY {columns} LIMIT {_PAGE}"""
    after = {f"after_{column}": start.after[n] if start else -(2**63) for n, column in enumerate(key)}
    with store.reading(start.version if start else as_of) as version:
        codes = {column: store.terms.code(value) for column, value in wanted.items()}
        rows = store.connection.execute(sql, {**codes, **after, "as_of": version.id}).fetchall()
        values = store.terms.values({code for row in rows for code in row})
    triples = [cast(Triple, tuple(values[code] for code in row[-3:])) for row in rows]
    return Page(triples, Bookmark(version.id, rows[-1][: len(key)]) if len(rows) == _PAGE else None)


def every_page(pages: Pages, wanted: Pattern) -> Iterator[list[Triple]]:
    triples, rest = pages(wanted, None)
    yield triples
    while rest is not None:
        triples, rest = pages(wanted, rest)
        yield triples
