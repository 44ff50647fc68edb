"""The lines of a built-in rule file that start with `#`. rules/README.md gives their form.

They are taken out before the rules are parsed, so they are no part of the language that a world's own rules are in.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from omnia.datalog import analysis
from omnia.datalog.syntax import Atom, Rule, Term, with_atoms
from omnia.errors import Location, OmniaError

# What may stand before a relation's name.
KINDS = (
    *("given", "computed", "stored", "stored present", "private", "private tabled", "private rare"),
    *("public", "public of-canon", "public of-mind", "public known", "public drawn"),
    *("public setting", "public stored", "head", "head play"),
)
_LINE = re.compile(r"^#.*(?:\n +\S.*)*", re.MULTILINE)
_RELATION = re.compile(r"#([a-z -]+) ((?:o:)?[a-z]\w*)(?:\(([^()]+)\))?: (.+)")
_ARGUMENT = re.compile(r"\+?([A-Z]\w*)(: number)?")
_INDEX = re.compile(r"#index ([\w ]+ \|[\w ]*)")
_CONSTANT = re.compile(r"#constant ([a-z]+:[a-z-]+) = (\d+): .+")


@dataclass
class Declaration:
    kind: str
    name: str
    args: tuple[str, ...]
    # The positions that hold only natural numbers, which SQL can order by itself.
    numbers: frozenset[int]
    meaning: str
    where: Location
    # Each lists arguments, with `|` after those that must be bound for a seek to find few rows.
    indexes: tuple[str, ...] = ()
    # The positions that its callers must bind.
    inputs: tuple[int, ...] = ()

    def is_(self, word: str) -> bool:
        return word in self.kind.split()

    @property
    def has_rules(self) -> bool:
        return self.is_("private") or (self.is_("public") and not (self.is_("setting") or self.is_("stored")))

    def atom(self, args: Iterable[Term], line: int = 0) -> Atom:
        return Atom(self.name, tuple(args), line, self.inputs, tuple(sorted(self.numbers)))

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.args)})" if self.args else self.name


class RuleFile(NamedTuple):
    name: str
    declarations: list[Declaration]
    constants: dict[str, int]
    # The rest, with every rule still on its line.
    rules: str


def split(text: str, name: str) -> RuleFile:
    declarations: list[Declaration] = []
    constants: dict[str, int] = {}

    def take(found: re.Match[str]) -> str:
        line, where = " ".join(found[0].split()), Location(name, text.count("\n", 0, found.start()) + 1)
        if (constant := _CONSTANT.fullmatch(line)) and constant[1] not in constants:
            constants[constant[1]] = int(constant[2])
        elif (index := _INDEX.fullmatch(line)) and declarations and declarations[-1].is_("stored"):
            declarations[-1].indexes += (index[1],)
        else:
            declarations.append(_relation(line, where))
        return "\n" * found[0].count("\n")

    return RuleFile(name, declarations, constants, _LINE.sub(take, text))


def _relation(line: str, where: Location) -> Declaration:
    if (found := _RELATION.fullmatch(line)) and found[1] in KINDS:
        written = found[3].split(", ") if found[3] else []
        args = [arg for each in written if (arg := _ARGUMENT.fullmatch(each))]
        if len({arg[1] for arg in args}) == len(written):
            numbers = frozenset(n for n, arg in enumerate(args) if arg[2])
            inputs = tuple(n for n, each in enumerate(written) if each.startswith("+"))
            return Declaration(found[1], found[2], tuple(arg[1] for arg in args), numbers, found[4], where, (), inputs)
    raise OmniaError("invalid", "this is no declaration. Write `#private name(One, Other): its meaning.`", where)


def by_name(declarations: Iterable[Declaration]) -> dict[str, Declaration]:
    found: dict[str, Declaration] = {}
    for each in declarations:
        if (first := found.setdefault(each.name, each)) is not each:
            raise OmniaError("invalid", f"{each.name} is declared at {first.where} too. Rename one.", each.where)
    return found


def arities(declared: Mapping[str, Declaration]) -> dict[str, int]:
    """A stored relation brings `adds_` for the rows that a write gains and, if it can lose any, `drops_`."""
    found = {name: len(each.args) for name, each in declared.items()}
    for name, each in declared.items():
        changes = {"stored": ("adds",), "stored present": ("adds", "drops")}.get(each.kind, ())
        found |= {f"{change}_{name}": len(each.args) for change in changes}
    return found


def as_declared(rule: Rule, declared: Mapping[str, Declaration]) -> Rule:
    """The rule, with each atom told which of its arguments are inputs and which are numbers."""

    def told(atom: Atom) -> Atom:
        each = declared.get(atom.relation)
        return each.atom(atom.args, atom.line) if each and len(each.args) == len(atom.args) else atom

    return with_atoms(rule, told)


def check(rules: Sequence[Rule], declared: Mapping[str, Declaration]) -> None:
    """Raise unless the rules are sound, and use only declared relations, as declared."""
    known = arities(declared)
    for rule in rules:
        if (name := rule.head.relation) not in known:
            raise OmniaError("invalid", f"{name} is not declared. Declare it above its rules.", rule.where)
    analysis.check(rules, known)
