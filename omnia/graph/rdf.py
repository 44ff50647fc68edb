"""A world's triples behind rdflib's `Store` interface: read-only, and never loaded whole."""

import functools
from collections.abc import Iterator
from typing import Any, NoReturn

import rdflib
from rdflib.term import Node

from omnia.errors import OmniaError
from omnia.graph import matching, schema
from omnia.graph.store import Store
from omnia.graph.vocabulary import iri_for, name_for
from omnia.values import PREFIXES, Name, Truth, Value, number, to_json


def graph_of(store: Store) -> rdflib.Graph:
    with store.reading():
        namespace = store.namespace
    graph = rdflib.Graph(_WorldStore(store, namespace), identifier=rdflib.URIRef(namespace), bind_namespaces="none")
    for prefix, iri in {"": namespace, **PREFIXES}.items():
        graph.bind(prefix, iri)
    return graph


class PagedStore(rdflib.store.Store):
    def __init__(self, pages: matching.Pages, namespace: str) -> None:
        super().__init__()
        self._pages = pages
        self._namespace = namespace
        self._prefixes: dict[str, rdflib.URIRef] = {}

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        bound = {c: self._value(node) for c, node in zip("spo", triple_pattern, strict=True) if node is not None}
        wanted = {column: value for column, value in bound.items() if value is not None}
        if len(wanted) < len(bound):
            return
        for triples in matching.every_page(self._pages, wanted):
            nodes = {value: node_of(value, self._namespace) for value in set().union(*triples)}
            for s, p, o in triples:
                yield (nodes[s], nodes[p], nodes[o]), iter(())

    def _refuse(self, *_args: Any, **_options: Any) -> NoReturn:
        raise OmniaError("invalid", "world.graph is read-only. Change a world with commit and the other writes.")

    add = addN = remove = _refuse

    def bind(self, prefix: str, namespace: rdflib.URIRef, override: bool = True) -> None:
        self._prefixes[prefix] = namespace

    def prefix(self, namespace: rdflib.URIRef) -> str | None:
        return next((prefix for prefix, iri in self._prefixes.items() if iri == namespace), None)

    def namespace(self, prefix: str) -> rdflib.URIRef | None:
        return self._prefixes.get(prefix)

    def namespaces(self) -> Iterator[tuple[str, rdflib.URIRef]]:
        return iter(list(self._prefixes.items()))

    def _value(self, node: Node) -> Value | None:
        if isinstance(node, rdflib.URIRef):
            return name_for(str(node), self._namespace)
        return literal_value(node) if isinstance(node, rdflib.Literal) and not node.language else None


class _WorldStore(PagedStore):
    """Each pattern is matched against the version that is newest when it starts."""

    def __init__(self, store: Store, namespace: str) -> None:
        super().__init__(functools.partial(matching.page, store, None), namespace)
        self._store = store

    def __len__(self, context: Any = None) -> int:
        with self._store.reading() as version:
            sql = f"SELECT count(*) FROM (SELECT DISTINCT s, p, o FROM triple t WHERE {schema.VISIBLE.format(row='t')})"
            return int(self._store.connection.execute(sql, {"as_of": version.id}).fetchone()[0])


def node_of(value: Value, namespace: str) -> Node:
    return rdflib.URIRef(iri_for(value, namespace)) if isinstance(value, Name) else rdflib.Literal(to_json(value))


def literal_value(literal: rdflib.Literal) -> Value | None:
    """A literal as a boolean, a number or else its text. None for a number that is not finite."""
    value = literal.toPython()
    if isinstance(value, bool):
        return Truth(value)
    if isinstance(value, int):
        return number(value)
    if literal.datatype in (rdflib.XSD.decimal, rdflib.XSD.double, rdflib.XSD.float) and not literal.ill_typed:
        return number(float(value))
    return str(literal)
