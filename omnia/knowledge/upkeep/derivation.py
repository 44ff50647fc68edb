"""What the derived tables are made by, and making them again from the triples alone."""

import ast
import functools
import hashlib
import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from importlib.abc import InspectLoader
from types import ModuleType
from typing import cast

from omnia import cache
from omnia.datalog import analysis
from omnia.datalog.program import Program
from omnia.datalog.syntax import Const, Var
from omnia.graph import derived, migrations, schema
from omnia.graph.store import Store
from omnia.graph.vocabulary import TYPE, O, word
from omnia.knowledge.core import calendar, index_tokens, rulebook, wording
from omnia.knowledge.core.session import Session
from omnia.knowledge.write import derive, search_index
from omnia.text import inflections, words

# The Python that has a say in what the tables hold: the search index's tokens, and the sentences that it lists.
CODE = (calendar, derived, derive, index_tokens, inflections, search_index, wording, words, sys.modules[__name__])
_IMPORTS = (ast.Import, ast.ImportFrom)


def tables() -> dict[str, list[str]]:
    return schema.derived_tables(rulebook.tables().values())


def layout() -> derived.Layout:
    return derived.Layout(fingerprint(), tables())


@functools.cache
def fingerprint() -> str:
    """It changes with the format, the forward rules, the tables' shapes and `CODE`, but not with comments or paths."""
    program, sources = rulebook.program(), list(map(_source, CODE))
    format_, shapes = migrations.latest(), sorted(tables().items())

    def take() -> str:
        parts = format_, of_rules(program), shapes, [list(_of_code(ast.parse(source))) for source in sources]
        return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()

    return cache.kept(take, "fingerprint", format_, program.digest, shapes, sources)


def of_rules(program: Program) -> list[str]:
    """Each rule that the forward relations rest on, whatever its place and the names of its variables."""
    needed = analysis.reached(program.uses, derive.RELATIONS)
    rules = (rule for relation in needed for rule in program.rules.get(relation, ()))
    return sorted(repr(_of_rule((rule.head, rule.body), {})) for rule in rules)


def _of_rule(part: object, numbers: dict[Var, int]) -> object:
    if isinstance(part, Var):
        return numbers.setdefault(part, len(numbers))
    if isinstance(part, Const):
        return repr(part.value)
    if isinstance(part, tuple):
        return [_of_rule(each, numbers) for each in part]
    if is_dataclass(part):
        # What is left out of its `repr` follows from the rest of its rule.
        names = [field.name for field in fields(part) if field.repr]
        return [type(part).__name__, *(_of_rule(getattr(part, name), numbers) for name in names)]
    return part


def _source(module: ModuleType) -> str:
    """A frozen program has none, and is known by its rules and tables."""
    return cast(InspectLoader, module.__loader__).get_source(module.__name__) or ""


def _of_code(tree: ast.AST) -> Iterator[object]:
    """As `ast.dump`, less docstrings and imports, and alike in every version of Python."""
    ahead: list[object] = [tree]
    while ahead:
        part = ahead.pop()
        if isinstance(part, list):
            ahead += part
        elif not isinstance(part, ast.AST):
            if part is not None:
                yield part
        elif not isinstance(part, _IMPORTS) and not (isinstance(part, ast.Expr) and type(part.value) is ast.Constant):
            yield type(part).__name__
            ahead += [getattr(part, name, None) for name in part._fields]


def is_current(store: Store) -> bool:
    """Whether the file is of today's format, and today's rules derived all of it. Needs a transaction."""
    if migrations.format_of(store.connection) != migrations.latest():
        return False
    return store.derived.stamp() == (fingerprint(), store.versions.head().id)


def rebuild(session: Session) -> None:
    """Run the forward rules again, write by write. Who perceived and noticed what is history, and is not revised.

    Needs a write transaction.
    """
    store, code, run = session.store, session.terms.code, session.store.connection.execute
    session.terms.intern(rulebook.constants())
    store.derived.reset(layout())
    sorts = {code(word(sort)): sort for sort in rulebook.new_nodes() if sort != "agent"}
    run("CREATE TEMP TABLE node(version, ordinal, id, class, PRIMARY KEY(version, ordinal, id)) WITHOUT ROWID")
    run(
        f"""INSERT INTO node SELECT t.version, ifnull(n.o, -1), t.s, t.o FROM triple t
        LEFT JOIN triple n ON n.s = t.s AND n.p = {code(O.order)} AND n.version = t.version
        WHERE t.p = {code(TYPE)} AND t.o IN ({", ".join(map(str, sorts))})"""
    )
    for id_ in range(1, store.versions.head().id + 1):
        (version,) = store.versions.listed(id_, id_)
        store.derived.travel(*store.versions.route(id_ - 1, version.parent or 0))
        store.visit(version, at_head=True)
        session.catalog.refresh()
        start = -1
        for write in version.writes:
            nodes: dict[str, list[int]] = {}
            sql = "SELECT id, class FROM node WHERE version = ? AND ordinal >= ? AND ordinal < ?"
            for node, class_ in run(sql, (id_, start, write.next_order)).fetchall():
                nodes.setdefault(sorts[class_], []).append(node)
            version.clock, start = write.clock, write.next_order
            step = derive.Forward(session)
            step.absorb_codes(nodes)
            step.finish()
        store.derived.close_version(id_)
    run("DROP TABLE node")
