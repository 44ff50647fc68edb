"""Slips in a world's own rules. A rule with one is sound, and quietly never holds or is never asked."""

import difflib
import json
from collections.abc import Collection, Iterator
from functools import cache

from omnia.author.validation.inspection import Flaw, Inspection
from omnia.datalog.program import own
from omnia.datalog.syntax import Atom, Compare, Const, Not, Rule, Term, Var, atoms, constants
from omnia.errors import Location, brief, did_you_mean
from omnia.graph.vocabulary import O, spelt
from omnia.knowledge.core import own_rules, rulebook, wording
from omnia.knowledge.core.catalog import ENTITY, FIGURE, RECORD, with_article
from omnia.values import PREFIXES, Name, Truth, Value, name_of, to_json

Sorts = tuple[str, ...]

_PREDICATE, _TRUE = ("predicate",), ("true",)
_VALUE = ("text", "number", "true", "false")
_HELD = (*RECORD, "feeling")
_ANY: Sorts = ()
_TAKES: dict[Value, Sorts] = {O.Entity: ENTITY, O.Value: _VALUE, O.Nothing: _TRUE}
_CALLED = {ENTITY: "an entity", _HELD: "a record", _VALUE: "a value", _TRUE: "true", ("false",): "false"}

# What an argument may be, by its name in a declaration. A claim's object is whatever its predicate takes.
_SORTS: dict[str, Sorts] = {
    **{name: (name.lower(),) for name in ("Agent", "Fact", "Event", "Telling", "Guard", "Place")},
    **dict.fromkeys(("Tick", "Hour"), ("number",)),
    **dict.fromkeys(("S", "Thing", "Entity"), ENTITY),
    **dict.fromkeys(("Listener", "Figure"), FIGURE),
    **dict.fromkeys(("From", "To"), (*FIGURE, "thing")),
    **dict.fromkeys(("O", "Subject", "Message", "Text", "Claim", "Class", "Speaker"), _ANY),
    "P": _PREDICATE,
    "Record": _HELD,
}
_OWN = rulebook.declared("own").values()
_PUBLIC = [rulebook.declared(*rulebook.CORE)[name] for name in rulebook.public() if name != "triple"]
HEADS = {each.name: tuple(_SORTS[arg] for arg in each.args) for each in _OWN if each.is_("head")}
# The graph's triples are not claims, so they may hold anything.
GIVEN = {each.name: tuple(_SORTS[arg] for arg in each.args) for each in (*_PUBLIC, *_OWN) if not each.is_("head")}
_WITH_MENTIONS = [each.name for each in _OWN if each.is_("play") and each.args[-1] in ("Text", "Message")]
# How like a meaningful head's name another must be: if its arguments would fit that head, and whatever they are.
_NEAR, _VERY_NEAR = 0.75, 0.9


def flaws(world: Inspection, flawed: Collection[str]) -> Iterator[Flaw]:
    """The ids in `flawed` have a finding of their own, and may be missing because of it."""
    program = own_rules.world_program(world.session)
    rules = [rule for rule in program.all_rules if rule.head.relation.startswith(own(""))]
    checker = _Checker(world, {_relation(rule.head) for rule in rules}, flawed)
    read = {atom.relation for rule in rules for atom, _ in atoms(rule.body) if atom.relation != rule.head.relation}
    for rule in rules:
        yield from checker.arguments(rule)
        yield from checker.head(rule, is_read=rule.head.relation in read)


def _relation(atom: Atom) -> str:
    return atom.relation.removeprefix(own(""))


def _called(sorts: Sorts) -> str:
    return _CALLED.get(sorts) or " or ".join(map(with_article, sorts))


def _shown(value: Value) -> str:
    return spelt(value) if isinstance(value, Name) else brief(json.dumps(to_json(value), ensure_ascii=False))


class _Checker:
    def __init__(self, world: Inspection, defined: Collection[str], flawed: Collection[str]) -> None:
        self._world, self._catalog, self._flawed = world, world.session.catalog, flawed
        self._signatures = HEADS | {name: sorts for name, sorts in GIVEN.items() if name not in defined}
        self._ids = cache(lambda sorts: self._catalog.ids(sorts or (*ENTITY, *RECORD, "predicate", "guard")))

    def arguments(self, rule: Rule) -> Iterator[Flaw]:
        wanted, clashes = self._variables(rule, self._signatures.get(_relation(rule.head), ()))
        yield from clashes
        unplaced = set(constants(rule.body))
        for atom in (rule.head, *(atom for atom, _ in atoms(rule.body))):
            where = self._where(rule, atom)
            for term, sorts, role in self._positions(atom, self._signatures.get(_relation(atom), ())):
                if isinstance(term, Const):
                    unplaced.discard(term.value)
                    yield from self._constant(term.value, sorts, role, where)
        where = self._where(rule, rule.head)
        for test in (each for each in rule.body if isinstance(each, Compare) and each.operator in ("=", "!=")):
            for one, other in ((test.left, test.right), (test.right, test.left)):
                if isinstance(one, Var) and isinstance(other, Const) and one in wanted:
                    unplaced.discard(other.value)
                    yield from self._constant(other.value, wanted[one], f"what is compared with {one}", where)
        for value in unplaced:
            yield from self._constant(value, _ANY, f"a rule for {_relation(rule.head)}", where)
        text = rule.head.args[-1] if _relation(rule.head) in _WITH_MENTIONS and rule.head.args else None
        if isinstance(text, Const) and isinstance(text.value, str):
            for id_ in wording.mentioned_ids(text.value):
                yield from self._constant(name_of(id_), ENTITY, f"a mention in {_relation(rule.head)}", where)

    def head(self, rule: Rule, *, is_read: bool) -> Iterator[Flaw]:
        name, arity, where = _relation(rule.head), len(rule.head.args), self._where(rule, rule.head)
        if name in HEADS and arity != len(HEADS[name]):
            problem = f"play asks {name} with {len(HEADS[name])} arguments, and this has {arity}."
            yield Flaw("unasked-head" if is_read else "bad-rule", where, problem, "Give it that many, or another name.")
        elif name not in HEADS and not is_read:
            for meant in difflib.get_close_matches(name, HEADS, 1, _NEAR):
                if difflib.get_close_matches(name, [meant], 1, _VERY_NEAR) or self._would_fit(rule, HEADS[meant]):
                    problem = f"nothing reads {name}, and the engine never asks it."
                    yield Flaw("unasked-head", where, problem, f"Did you mean {meant}?")

    def _would_fit(self, rule: Rule, signature: tuple[Sorts, ...]) -> bool:
        if len(signature) != len(rule.head.args) or self._variables(rule, signature)[1]:
            return False
        given = zip(rule.head.args, signature, strict=True)
        return all(
            self._sort(term.value) in (*sorts, None) for term, sorts in given if sorts and isinstance(term, Const)
        )

    def _positions(self, atom: Atom, signature: tuple[Sorts, ...]) -> Iterator[tuple[Term, Sorts, str]]:
        """Each argument, the sorts that it may have, and what to call its place."""
        signature = signature if len(signature) == len(atom.args) else (_ANY,) * len(atom.args)
        for n, (term, sorts) in enumerate(zip(atom.args, signature, strict=True)):
            role = f"argument {n + 1} of {_relation(atom)}"
            predicate = atom.args[n - 1] if n and signature[n - 1] == _PREDICATE else None
            if (
                isinstance(predicate, Const)
                and isinstance(name := predicate.value, Name)
                and self._sort(name) == "predicate"
            ):
                sorts, role = _TAKES[self._catalog.entry(name).values[O.takes]], f"the object of {spelt(name)}"
            yield term, sorts, role

    def _variables(self, rule: Rule, head: tuple[Sorts, ...]) -> tuple[dict[Var, Sorts], list[Flaw]]:
        """The sorts that each may have, and a flaw for each place that leaves it none."""
        body = [each.atom if isinstance(each, Not) else each for each in rule.body if isinstance(each, Atom | Not)]
        wanted: dict[Var, Sorts] = {}
        clashes = []
        for atom in (*body, rule.head):
            signature = head if atom is rule.head else self._signatures.get(_relation(atom), ())
            for term, sorts, role in self._positions(atom, signature):
                if not sorts or not isinstance(term, Var):
                    continue
                if not (both := tuple(each for each in wanted.get(term, sorts) if each in sorts)):
                    problem = f"{term} is {_called(wanted[term])}, but {role} is {_called(sorts)}."
                    clashes.append(Flaw("wrong-kind", self._where(rule, atom), problem, "Check the arguments' order."))
                elif atom is rule.head or atom in rule.body:
                    wanted[term] = both
        return wanted, clashes

    def _constant(self, value: Value, sorts: Sorts, role: str, where: Location) -> Iterator[Flaw]:
        sort, shown = self._sort(value), _shown(value)
        if (isinstance(value, Name) and value.id in self._flawed) or (sort and (not sorts or sort in sorts)):
            return
        written = value.id if isinstance(value, Name) else wording.plain(value)
        if sorts == _TRUE:
            remedy = "That predicate takes nothing. Write true, with `not` before the atom for what is not so."
        elif sorts and set(sorts) <= set(_VALUE):
            remedy = f'Write it as a "string": "{brief(written)}".' if "text" in sorts else "Write a plain number."
        else:
            otherwise = f"Name {_called(sorts)} there." if sort else 'Declare it, or write a "string".'
            remedy = did_you_mean(written, self._ids(sorts), otherwise, ":")
        if sort is None and not (sorts and set(sorts) <= set(_VALUE)):
            # Between a world's own relations, an id that stands for nothing may be meant as a mere tag.
            yield Flaw(
                "undeclared-name" if sorts else "loose-name", where, f"{shown} is not declared, in {role}.", remedy
            )
        else:
            found = (
                "a name"
                if sort in (None, "term")
                else "a truth value"
                if isinstance(value, Truth)
                else _called((str(sort),))
            )
            code = "claim-misfit" if role.startswith("the object") else "wrong-kind"
            yield Flaw(code, where, f"{shown} is {found}, but {role} is {_called(sorts)}.", remedy)

    def _sort(self, value: Value) -> str | None:
        """None for a name that stands for nothing."""
        if not isinstance(value, Name):
            return _shown(value) if isinstance(value, Truth) else "text" if isinstance(value, str) else "number"
        if entry := self._catalog.entries([value]).get(value):
            return entry.sort
        terms = self._world.session.terms
        return "term" if value.text.startswith(tuple(PREFIXES.values())) or terms.is_stored(terms.code(value)) else None

    def _where(self, rule: Rule, atom: Atom) -> Location:
        return self._world.located(rule.where.file, rule.where.line + atom.line - rule.head.line)
