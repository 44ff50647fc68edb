"""JSON-LD to triples, by way of rdflib. Nothing is ever fetched."""

import json
import re
import warnings
from typing import Any

import rdflib
from rdflib.plugins.parsers.jsonld import to_rdf

from omnia.errors import OmniaError
from omnia.formats.source.report import Report
from omnia.formats.source.turtle import BASE, Blank, Iri, Placed, Statement, Tagged, Term, typed_value
from omnia.formats.text_files import not_json

_STRING = re.compile(r'("@?id"\s*:\s*)?("(?:[^"\\]|\\.)*")')


def parse(text: str, report: Report, start: int) -> list[Statement]:
    """JSON keeps no lines, so a triple is placed at its subject's "@id", and a bad value with it."""
    try:
        data = json.loads(text)
        _refuse_remote(data, text, report, start)
        dataset = rdflib.Dataset()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            to_rdf(data, dataset, base=BASE, version=1.1)
    except json.JSONDecodeError as error:
        raise report.error(start + error.lineno, not_json(error), "syntax") from None
    except OmniaError:
        raise
    except Exception:
        raise report.error(
            start + 1, "this is not JSON-LD. Save it again from its editor, or as Turtle.", "syntax"
        ) from None
    lines = _lines(text, start)
    quads = [(s, p, o) for s, p, o, _ in dataset.quads()]
    parents: dict[Any, Any] = {o: s for s, _, o in quads if isinstance(o, rdflib.BNode)}
    statements = []
    for subject, predicate, object_ in quads:
        named, seen = subject, set()
        while named in parents and named not in seen:
            seen.add(named)
            named = parents[named]
        line = lines.get(_local(str(named)), start + 1)
        s, p, o = (Placed(_term(node, report, line), line) for node in (subject, predicate, object_))
        statements.append((s, p, o))
    return sorted(statements, key=lambda statement: (statement[0].line, str(statement[1])))


def _refuse_remote(data: Any, text: str, report: Report, start: int) -> None:
    waiting: list[tuple[bool, Any]] = [(False, data)]
    while waiting:
        is_context, each = waiting.pop()
        if isinstance(each, dict):
            waiting += ((key in ("@context", "@import"), value) for key, value in each.items())
        elif isinstance(each, list):
            waiting += ((is_context, item) for item in each)
        elif is_context and each is not None:
            line = start + text.count("\n", 0, max(text.find(str(each)), 0)) + 1
            raise report.error(
                line, "a @context here is a URL, and nothing is ever fetched. Paste the context in.", "syntax"
            )


def _local(iri: str) -> str:
    return re.split(r"[#/:]", iri)[-1]


def _lines(text: str, start: int) -> dict[str, int]:
    """The line of each id, by its last part: where it is least indented, which is where it is described."""
    best: dict[str, tuple[int, int]] = {}
    for n, line in enumerate(text.split("\n"), start + 1):
        for match in (match for match in _STRING.finditer(line) if match[1]):
            name = _local(json.loads(match[2]))
            best[name] = min(best.get(name, (match.start(), n)), (match.start(), n))
    return {name: line for name, (_, line) in best.items()}


def _term(node: Any, report: Report, line: int) -> Term:
    try:
        str(node).encode()
    except UnicodeError:
        raise report.error(line, "a string has a bad escape. Write the character itself.", "syntax") from None
    if isinstance(node, rdflib.Literal):
        return Tagged(str(node), node.language.lower()) if node.language else typed_value(node, report, line)
    return Blank(str(node)) if isinstance(node, rdflib.BNode) else Iri(node)
