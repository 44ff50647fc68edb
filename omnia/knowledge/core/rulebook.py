"""The rules in `rules/` as one program: what each relation without rules stands for, and how to evaluate the rest."""

import functools
from collections.abc import Iterable, Mapping, Sequence

from omnia import bundled
from omnia.datalog import analysis, syntax
from omnia.datalog.parse import parse_rules
from omnia.datalog.program import Program
from omnia.datalog.sources import Given, Index, Setting, Source, Stored
from omnia.datalog.syntax import Rule
from omnia.errors import Location
from omnia.graph import schema
from omnia.graph.vocabulary import LABEL, O
from omnia.values import PREFIXES, Name, Value, sort_key

PUBLIC = (
    *("now", "triple", "fact", "canon", "believes"),
    *("may_know", "witnessed", "transmitted", "suppressed", "future"),
)

# The nodes of one write, by class.
NEW = {
    sort: f"new_{sort}"
    for sort in ("agent", "place", "fact", "holding", "telling", "event", "transition", "notice", "feeling")
}

_GIVEN = {
    **dict.fromkeys(NEW.values(), Given(1)),
    "present": Given(0),
    "converse": Given(2),  # P, Q: the o:inverse of each other. Given, so that worlds with none pay nothing
    "guise": Given(1),  # each o:Guise, given for the same reason
    "rose": Given(5),  # Fact, S, P, O, Sign: it has become current
    "fell": Given(5),  # the same: it is current no longer
    "claimant": Given(2),  # Agent, Fact: the world's own rules entitle her to it
    "happening": Given(1),  # Event
    "nearby": Given(1),  # Portal
    "reach": Given(3, frozenset({2})),  # Space, Sense, Strength
    "asked": Given(2),  # Agent, Record
    "mentioned": Given(2),  # Agent, Entity
    "viewer": Given(1),  # Agent
    "claimed": Given(7),  # Item, Agent, Chain, S, P, O, Sign
    "link": Given(3),  # Chain, its first Agent, the Rest
    "listening": Given(2),  # Agent, Listener
    "released": Given(2),  # Guard, Listener: by the world's own rules
    "shut": Given(1),  # Guard
    "as_one": Given(2),  # a guise and whom she takes it for, either way round
    "excludes": Given(2),  # Agent, Classification
    "barred": Given(1),  # Record: the caller has given it a classification that is excluded
    "screened": Given(2),  # Agent, Record
    "lost": Given(2),  # Agent, Record
    "glossed": Given(2),  # Record, Entity
    "span": Given(3, frozenset({1, 2})),  # Agent, Since, Until
    "horizon": Given(3, frozenset({2})),  # Agent, Moment, Turn
}

# Hints for the engines, which change no answer. These are few rows, used several times in one run.
_TABLED = (
    *("gain", "takes", "unsettled", "settled", "accounts_for", "guess", "to_echo"),
    *("at_scene", "receives", "stirred", "reviewed", "sees", "loses", "owed"),
    *("question", "on_key", "on_slot", "verdict", "judged", "outdated", "secret", "heading", "heard_of"),
)
_RARE = ("lapse", "inactive", "withheld", "displaced_turned", "same", "unmasks", "disguised", "moot")


def _stored(table: schema.Table) -> Stored:
    columns = table.columns
    indexes = tuple(
        Index(name, tuple(map(columns.index, key.replace("|", "").split())), key.split().index("|"))
        for name, key in zip(table.index_names, table.keys, strict=True)
    )
    naturals = frozenset(n for n, column in enumerate(columns) if column in schema.NATURAL_COLUMNS)
    return Stored(table.name, tuple(columns), indexes, naturals, schema.VISIBLE if table.versioned else "")


def _vocabulary(token: str) -> Name:
    prefix, _, local = token.partition(":")
    return Name(PREFIXES[prefix] + local)


def read(folder: str = "") -> list[Rule]:
    return [
        rule
        for path in sorted((bundled.RULES / folder).glob("*.dl"))
        for rule in parse_rules(
            path.read_text("utf-8"), _vocabulary, Location(f"rules/{path.relative_to(bundled.RULES).as_posix()}", 1)
        )
    ]


def sources() -> dict[str, Source]:
    tables = {table.name: _stored(table) for table in (schema.TRIPLE, *schema.DERIVED.values())}
    return {"now": Setting(), **tables, **_GIVEN}


def assemble(rules: Sequence[Rule]) -> Program:
    return Program(rules, sources(), _TABLED, _RARE)


def with_folder(folder: str, given: Mapping[str, Given], tabled: Iterable[str] = ()) -> Program:
    """The program, and on top of it the rules of one folder, which are loaded only where they are needed."""
    base = program()
    rules, known = read(folder), {**base.sources, **given}
    analysis.check(
        rules, {name: base.arity(name) for name in base.rules} | {name: each.arity for name, each in known.items()}
    )
    return Program([*base.all_rules, *rules], known, {*base.tabled, *tabled}, base.rare)


@functools.cache
def constants() -> list[Value]:
    """A rule may put any of these in a table, so they are terms of every world."""
    found = {value for rule in program().all_rules for value in syntax.constants((rule.head, *rule.body))}
    return sorted(found | {LABEL, O.text}, key=sort_key)


@functools.cache
def program() -> Program:
    rules = read()
    analysis.check(rules, {name: source.arity for name, source in sources().items()})
    return assemble(rules)


# Summaries that lie deeper still share the last shelf.
DEEPEST = 8
