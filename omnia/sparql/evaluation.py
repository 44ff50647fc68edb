"""Run a SPARQL query within the limits, and give its solutions as plain values."""

import decimal
import functools
import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NoReturn

import rdflib
from rdflib.plugins.sparql.evaluate import evalQuery
from rdflib.plugins.sparql.sparql import Query
from rdflib.plugins.stores.memory import SimpleMemory
from rdflib.term import Node

from omnia import deadline
from omnia.errors import OmniaError, brief
from omnia.graph.matching import Pages
from omnia.graph.rdf import PagedStore, literal_value, node_of
from omnia.graph.store import Triple
from omnia.graph.vocabulary import name_for
from omnia.sparql.jobs import Job, Table
from omnia.sparql.parsing import parse
from omnia.values import Name, Scalar, from_json, sort_key, to_json

_TRIPLE_COLUMNS = ["subject", "predicate", "object"]
# A low limit on rows must still let a query look at a small world.
_LEAST_MATCHES = 20_000


def _holding(triples: Iterable[Triple], namespace: str) -> rdflib.store.Store:
    """SimpleMemory keeps the order given, so LIMIT takes the same rows each time."""
    node = functools.cache(lambda value: node_of(value, namespace))
    graph = rdflib.Graph(SimpleMemory(), bind_namespaces="none")
    for s, p, o in triples:
        graph.add((node(s), node(p), node(o)))
    return graph.store


class _Metered(rdflib.Graph):
    """Counts the triples matched, since a join can run for ever and give no row."""

    most = matched = 0

    def triples(self, triple: Any) -> Generator[Any, None, None]:
        for found in super().triples(triple):
            self.matched += 1
            self.check()
            yield found

    def check(self) -> None:
        deadline.check()
        if self.matched > self.most:
            _refuse(f"matches more than {self.most:,} triples")


def _refuse(what: str) -> NoReturn:
    raise OmniaError("too-large", f"the query {what}. Narrow it, or raise max_rows.")


def evaluate(job: Job, pages: Pages) -> Table:
    text, namespace, most, triples = job
    query, sought = parse(text, namespace)
    store = PagedStore(pages, namespace) if triples is None else _holding(triples, namespace)
    graph = _Metered(store, bind_namespaces="none")
    graph.most = max(most, _LEAST_MATCHES)
    try:
        result = evalQuery(graph, query, {})
        columns, solutions = _table(result, text)
        found = list(islice(solutions, most + 1))
    except OmniaError:
        raise
    except (MemoryError, OverflowError, decimal.Overflow):
        raise OmniaError("too-large", "the query makes a value that is too large to hold. Narrow it.") from None
    except RecursionError:
        raise OmniaError("too-large", "the query goes too deep. Shorten its paths, or split it up.") from None
    except Exception as error:
        # rdflib lets through whatever a function raises, such as re.error for a bad pattern.
        problem = f"the query cannot be evaluated: {brief(str(error), 200)}. Check its functions and their arguments."
        raise OmniaError("invalid", problem) from None
    # A FILTER may have swallowed the refusal.
    graph.check()
    if len(found) > most:
        _refuse(f"gives more than {most:,} rows")
    rows = [{name: _scalar(node, namespace) for name, node in row.items() if node is not None} for row in found]
    if not (result["type_"] == "SELECT" and _is_ordered(query)):
        rows.sort(key=lambda row: [sort_key(from_json(row.get(column, ""))) for column in columns])
    words: list[Name | str] = [name_for(str(n), namespace) if isinstance(n, rdflib.URIRef) else str(n) for n in sought]
    return Table(columns, rows, result.get("askAnswer"), words)


def _table(result: Mapping[str, Any], text: str) -> tuple[list[str], Iterator[dict[str, Node | None]]]:
    if result["type_"] == "ASK":
        return [], iter(())
    if result["type_"] != "SELECT":
        return _TRIPLE_COLUMNS, (dict(zip(_TRIPLE_COLUMNS, triple, strict=True)) for triple in result["graph"])
    variables = list(result["vars_"])
    if re.search(r"(?i)\A(?:(?!select).)*select\s*(distinct|reduced)?\s*\*", text.replace("\n", " ")):
        # rdflib gives the variables of `*` in no order.
        written = {name: n for n, name in enumerate(dict.fromkeys(re.findall(r"[?$](\w+)", text)))}
        variables.sort(key=lambda variable: written.get(str(variable), len(written)))
    return list(map(str, variables)), ({str(v): row.get(v) for v in variables} for row in result["bindings"])


def _is_ordered(query: Query) -> bool:
    part = query.algebra.p
    while part.name in ("Slice", "Distinct", "Reduced", "Project"):
        part = part.p
    return bool(part.name == "OrderBy")


def _scalar(node: Node, namespace: str) -> Scalar:
    if isinstance(node, rdflib.URIRef):
        return name_for(str(node), namespace).id
    value = literal_value(node) if isinstance(node, rdflib.Literal) else None
    scalar = str(node) if value is None else to_json(value)
    # An escape in the query can make half of a surrogate pair, which JSON cannot carry.
    return scalar.encode(errors="backslashreplace").decode() if isinstance(scalar, str) else scalar
