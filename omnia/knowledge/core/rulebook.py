"""The files in `rules/` as programs. All that Python knows of a relation, it reads from its declaration there."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence

from omnia import bundled, cache
from omnia.datalog import declarations, syntax
from omnia.datalog.declarations import Declaration, RuleFile
from omnia.datalog.program import Program
from omnia.datalog.sources import Computed, Given, Index, Setting, Source, Stored
from omnia.datalog.syntax import Rule
from omnia.errors import Location, OmniaError
from omnia.graph import schema
from omnia.graph.vocabulary import LABEL, O
from omnia.values import PREFIXES, Name, Value, sort_key

# The folders that every world needs. The others are loaded where they are used.
CORE = ("base", "write", "read", "features", "author")


@functools.cache
def files(*folders: str) -> list[RuleFile]:
    return [
        declarations.split(path.read_text("utf-8"), f"rules/{folder}/{path.name}")
        for folder in folders
        for path in sorted((bundled.RULES / folder).glob("*.dl"))
    ]


@functools.cache
def declared(*folders: str) -> dict[str, Declaration]:
    return declarations.by_name(each for folder in folders for file in files(folder) for each in file.declarations)


@functools.cache
def public(word: str = "public") -> tuple[str, ...]:
    """The public relations, or those of them that are declared with this word too."""
    return tuple(name for name, each in declared(*CORE).items() if each.is_("public") and each.is_(word))


@functools.cache
def new_nodes() -> dict[str, str]:
    """For each class of node, the relation that is given those of one write."""
    given = (name for name, each in declared(*CORE).items() if each.is_("given"))
    return {name.removeprefix("new_"): name for name in given if name.startswith("new_")}


@functools.cache
def tables() -> dict[str, schema.Table]:
    """The stored relations that the forward rules fill."""
    stored = (each for each in declared(*CORE).values() if each.is_("stored") and each.name != schema.TRIPLE.name)
    return {
        each.name: schema.Table(
            each.name, _columns(" ".join(each.args)), tuple(map(_columns, each.indexes)), not each.is_("present")
        )
        for each in stored
    }


def _columns(args: str) -> str:
    # ORDER is SQL's own word.
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", args).lower().replace("order", "ordinal")


def constant(name: str, *folders: str) -> int:
    for file in (file for folder in (*CORE, *folders) for file in files(folder)):
        if name in file.constants:
            return file.constants[name]
    raise OmniaError("invalid", f"{name} is not declared. Give it a #constant line.")


def parse(text: str, file: str, *folders: str) -> list[Rule]:
    from omnia.datalog.parse import parse_rules

    def resolve(token: str) -> Value:
        prefix, _, local = token.partition(":")
        return Name(PREFIXES[prefix] + local) if prefix in PREFIXES else constant(token, *folders)

    return parse_rules(text, resolve, Location(file, 1))


def read(*folders: str) -> list[Rule]:
    return cache.kept(lambda: _read(*folders), "rules", folders, files(*CORE), files(*folders))


def _read(*folders: str) -> list[Rule]:
    files_ = (file for folder in folders for file in files(folder))
    relations = declared(*CORE) | declared(*folders)
    rules = (rule for file in files_ for rule in parse(file.rules, file.name, *folders))
    return [declarations.as_declared(rule, relations) for rule in rules]


def _source(relation: Declaration) -> Source:
    if relation.is_("setting"):
        return Setting()
    if relation.is_("computed"):
        return Computed(len(relation.args))
    if relation.is_("given"):
        return Given(len(relation.args), relation.numbers)
    table = schema.TRIPLE if relation.name == schema.TRIPLE.name else tables()[relation.name]
    indexes = tuple(
        Index(name, tuple(map(table.columns.index, key.replace("|", "").split())), key.split().index("|"))
        for name, key in zip(table.index_names, table.keys, strict=True)
    )
    condition = schema.VISIBLE if table.versioned else ""
    return Stored(table.name, tuple(table.columns), indexes, relation.numbers, condition)


def assemble(rules: Sequence[Rule], relations: Mapping[str, Declaration], checked: Iterable[Rule] = ()) -> Program:
    """A program of the rules that are `checked` already, and of these.

    A stored relation that is given rules is answered by them, in place of its table.
    """
    declarations.check(rules, relations)
    replaced = {rule.head.relation for rule in rules} & tables().keys()
    return Program(
        [*checked, *rules],
        {name: _source(each) for name, each in relations.items() if not each.has_rules and name not in replaced},
        tabled=(name for name, each in relations.items() if each.is_("tabled")),
        rare=(name for name, each in relations.items() if each.is_("rare") or name in replaced),
        declared=declarations.arities(relations),
    )


@functools.cache
def program() -> Program:
    def make() -> Program:
        made = assemble(_read(*CORE), declared(*CORE))
        # It is kept with its digest, which is slow to take.
        _ = made.digest
        return made

    return cache.kept(make, "program", files(*CORE))


def with_folder(folder: str, core: Program | None = None) -> Program:
    return assemble(read(folder), declared(*CORE, folder), (core or program()).all_rules)


@functools.cache
def constants() -> list[Value]:
    """A rule may put any of these in a table, so they are terms of every world."""

    def find() -> list[Value]:
        found = {value for rule in program().all_rules for value in syntax.constants((rule.head, *rule.body))}
        return sorted(found | {LABEL, O.text}, key=sort_key)

    return cache.kept(find, "constants", program().digest)
