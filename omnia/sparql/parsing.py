"""SPARQL text to a query that only reads, and fetches nothing."""

import math
import re
import threading
from collections.abc import Iterator

from pyparsing import ParseBaseException, ParseResults
from rdflib import Literal, URIRef
from rdflib.plugins.sparql.algebra import translateQuery, traverse
from rdflib.plugins.sparql.parser import parseQuery, parseUpdate
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.plugins.sparql.sparql import Query

from omnia.errors import Location, OmniaError, brief
from omnia.values import PREFIXES, nfc

_MOST_INLINE_ROWS = 100_000
_REFUSED = {
    "ServiceGraphPattern": "SERVICE would fetch from elsewhere, and Omnia never does. Leave it out.",
    "DatasetClause": "FROM would fetch another graph, and Omnia never does. Leave it out.",
    "GraphGraphPattern": "a world is one graph, with no named ones. Leave GRAPH out.",
}
_MATCHING = ("TriplesBlock", "Filter", "DescribeQuery")
_COMPUTING = ("Builtin_", "Function", "Bind", "InlineData", "SubSelect")
_SURROGATE = re.compile("[\ud800-\udfff]")
# pyparsing's actions learn their arity as they first run, which two threads must not do at once.
_PARSING = threading.Lock()


def parse(text: str, namespace: str) -> tuple[Query, list[URIRef | Literal]]:
    """The query, and the IRIs and strings by which it picks triples."""
    try:
        with _PARSING:
            tree = _tree(nfc(text))
        # Translating drops some parts of the tree and hides others, so both are looked through.
        _refuse_fetching(tree)
        _refuse_products(tree)
        _expand_prefixes(tree, namespace)
        sought = list(_sought(tree[1], is_matched=False))
        query = translateQuery(tree, base=namespace)
        _refuse_fetching(query.algebra)
    except OmniaError:
        raise
    except RecursionError:
        raise OmniaError("too-large", "the query is too long or too deeply nested. Split it up.") from None
    except Exception as error:
        # rdflib raises a bare Exception for some slips, and whatever comes for others.
        raise OmniaError("invalid", f"the query cannot be read: {brief(str(error), 200)}. Check its form.") from None
    return query, sought


def _tree(text: str) -> ParseResults:
    try:
        return parseQuery(text)
    except ParseBaseException as error:
        if _is_update(text):
            problem = "SPARQL here only reads. Change a world with commit and the other writes."
            raise OmniaError("invalid", problem) from None
        rest = error.line[error.column - 1 :].strip()
        problem = f"the query cannot be read from {brief(rest, 40)!r} on" if rest else "the query ends too soon"
        remedy = "Check what follows against the form SELECT ?s WHERE { ?s a o:Agent }."
        raise OmniaError("invalid", f"{problem}. {remedy}", Location("query", error.lineno)) from None


def _is_update(text: str) -> bool:
    try:
        return bool(parseUpdate(text).request)
    except ParseBaseException:
        return False


def _expand_prefixes(tree: ParseResults, namespace: str) -> None:
    """rdflib keeps one prefix for each namespace, so a query's own would put ours out of use."""
    declared = {each.prefix or "": str(each.iri) for each in tree[0] if each.name == "PrefixDecl"}
    prefixes = {"": namespace, **PREFIXES, **declared}

    def expand(node: object) -> URIRef | None:
        if not isinstance(node, CompValue) or node.name != "pname":
            return None
        prefix = str(node.prefix or "")
        if prefix not in prefixes:
            known = ", ".join(f"{each}:" for each in prefixes)
            raise OmniaError("invalid", f"the query knows {known} and not {brief(prefix)}:. Declare it with PREFIX.")
        return URIRef(prefixes[prefix] + str(node.localname or ""))

    tree[1] = traverse(tree[1], visitPost=expand)


def _sought(node: object, *, is_matched: bool) -> Iterator[URIRef | Literal]:
    """In the order written. What a query makes up, as in CONSTRUCT or a cast, need be in no graph."""
    if isinstance(node, URIRef | Literal):
        if is_matched and _SURROGATE.search(node) is None and (isinstance(node, URIRef) or node.datatype is None):
            yield node
    elif isinstance(node, CompValue):
        if node.name == "literal":
            parts = [] if node.datatype else [node.string]
        else:
            parts = list(node.values())
            is_matched = node.name in _MATCHING or (is_matched and not node.name.startswith(_COMPUTING))
        yield from _sought(parts, is_matched=is_matched)
    elif isinstance(node, list | tuple | ParseResults):
        for part in node:
            yield from _sought(part, is_matched=is_matched)


def _refuse_fetching(tree: object) -> None:
    for node in _nodes(tree):
        if node.name in _REFUSED:
            raise OmniaError("invalid", _REFUSED[node.name])


def _refuse_products(tree: object) -> None:
    """Rows of VALUES multiply without matching a triple, so no meter would see them."""
    blocks = (node for node in _nodes(tree) if node.name in ("InlineData", "ValuesClause"))
    if math.prod(len(block.value or ()) or 1 for block in blocks) > _MOST_INLINE_ROWS:
        raise OmniaError(
            "too-large", f"the query's VALUES combine into more than {_MOST_INLINE_ROWS:,} rows. Use fewer."
        )


def _nodes(tree: object) -> Iterator[CompValue]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, CompValue):
            yield node
        if isinstance(node, dict):
            pending.extend(node.values())
        elif isinstance(node, list | tuple | ParseResults):
            pending.extend(node)
