"""Slips in a world's own rules. A rule with one is sound, and quietly never holds or is never asked."""

import difflib
import json
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import cast

from omnia.author.validation.inspection import Flaw, Inspection
from omnia.datalog.syntax import BRACKETS, Atom, Compare, Const, Not, Rule, Term, Var, atoms, constants
from omnia.errors import Location, brief, did_you_mean
from omnia.graph.vocabulary import O, spelt, word
from omnia.knowledge.core import own_rules, patterns, rulebook, wording
from omnia.knowledge.core.catalog import ENTITY, FIGURE, RECORD, with_article
from omnia.values import PREFIXES, Name, Truth, Value, name_of, to_json

Sorts = tuple[str, ...]

_PREDICATE, _TRUE = ("predicate",), ("true",)
_VALUE = ("text", "number", "true", "false")
_HELD = (*RECORD, "feeling")
_CLAIM, _CLASS = ("claim",), ("term",)
_ANY: Sorts = ()
_TAKES: dict[Value, Sorts] = {O.Entity: ENTITY, O.Value: _VALUE, O.Nothing: _TRUE}
_CALLED = {
    ENTITY: "an entity",
    _HELD: "a record",
    _CLASS: "a class",
    _VALUE: "a value",
    _TRUE: "true",
    ("false",): "false",
}

# What an argument may be, by its name in a declaration. A claim's object is whatever its predicate takes.
_SORTS: dict[str, Sorts] = {
    **{name: (name.lower(),) for name in ("Agent", "Fact", "Event", "Telling", "Guard", "Place")},
    **dict.fromkeys(("Tick", "Hour"), ("number",)),
    **dict.fromkeys(("S", "Thing", "Entity"), ENTITY),
    **dict.fromkeys(("Listener", "Figure"), FIGURE),
    **dict.fromkeys(("From", "To"), (*FIGURE, "thing")),
    **dict.fromkeys(("O", "Subject", "Message", "Text"), _ANY),
    "Speaker": (*FIGURE, "thing", "event"),
    "Claim": _CLAIM,
    "Class": _CLASS,
    "P": _PREDICATE,
    "Record": _HELD,
}
_OWN = rulebook.declared("own").values()
_PUBLIC = [rulebook.declared(*rulebook.CORE)[name] for name in rulebook.public() if name != "triple"]
HEADS = {each.name: tuple(_SORTS[arg] for arg in each.args) for each in _OWN if each.is_("head")}
# The graph's triples are not claims, so they may hold anything.
GIVEN = {each.name: tuple(_SORTS[arg] for arg in each.args) for each in (*_PUBLIC, *_OWN) if not each.is_("head")}
# An author may well leave out the prefix of a head of mind.
_MEANINGFUL = {**{name: name for name in HEADS}, **{name.removeprefix("o:"): name for name in rulebook.public("drawn")}}
_WITH_MENTIONS = [each.name for each in _OWN if each.is_("play") and each.args[-1] in ("Text", "Message")]
# How like a meaningful head's name another must be: if its arguments would fit that head, and whatever they are.
_NEAR, _VERY_NEAR = 0.75, 0.9


def flaws(world: Inspection, flawed: Collection[str]) -> Iterator[Flaw]:
    """The ids in `flawed` have a finding of their own, and may be missing because of it."""
    rules = own_rules.world_rules(world.session)
    checker = _Checker(world, {rule.head.relation for rule in rules}.difference(rulebook.public()), flawed)
    read = {atom.relation for rule in rules for atom, _ in atoms(rule.body) if atom.relation != rule.head.relation}
    for rule in rules:
        yield from checker.arguments(rule)
        yield from checker.empty_conditions(rule)
        yield from checker.head(rule, is_read=rule.head.relation in read)


def _bracket(items: Sequence[Term]) -> tuple[tuple[Sorts, str], ...]:
    """What each item of a bracket may be, and what to call its place."""
    inner, keyword = (_CLAIM, "what is within it"), (_ANY, "a claim")
    if items[0] == Const(O.not_):
        return keyword, inner
    if items[0] == Const(O.at):
        return keyword, (("number",), "a date"), inner
    if items[1] == Const(O.believes):
        return (FIGURE, "a believer"), keyword, inner
    return (ENTITY, "a claim's subject"), (_PREDICATE, "a claim's predicate"), (_ANY, "a claim's object")


def _as_loose(flaw: Flaw) -> Flaw:
    """A record may be written after the build, under an id that a rule waits for."""
    return flaw._replace(code="loose-name") if flaw.code == "undeclared-name" else flaw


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
        wanted, clashes = self._variables(rule, self._signatures.get(rule.head.relation, ()))
        yield from clashes
        unplaced = set(constants(rule.body))
        for atom in (rule.head, *(atom for atom, _ in atoms(rule.body))):
            where = self._where(rule, atom)
            for term, sorts, role in self._positions(atom, self._signatures.get(atom.relation, ())):
                if isinstance(term, Const):
                    unplaced.discard(term.value)
                    found = self._constant(term.value, sorts, role, where)
                    yield from map(_as_loose, found) if atom.relation == "o:happened" else found
        where = self._where(rule, rule.head)
        for test in (each for each in rule.body if isinstance(each, Compare) and each.operator in ("=", "!=")):
            for one, other in ((test.left, test.right), (test.right, test.left)):
                if isinstance(one, Var) and isinstance(other, Const) and one in wanted:
                    unplaced.discard(other.value)
                    yield from self._constant(other.value, wanted[one], f"what is compared with {one}", where)
        for value in unplaced:
            yield from self._constant(value, _ANY, f"a rule for {rule.head.relation}", where)
        text = rule.head.args[-1] if rule.head.relation in _WITH_MENTIONS and rule.head.args else None
        if isinstance(text, Const) and isinstance(text.value, str):
            for id_ in wording.mentioned_ids(text.value):
                yield from self._constant(name_of(id_), ENTITY, f"a mention in {rule.head.relation}", where)

    def head(self, rule: Rule, *, is_read: bool) -> Iterator[Flaw]:
        name, arity, where = rule.head.relation, len(rule.head.args), self._where(rule, rule.head)
        if name in HEADS and arity != len(HEADS[name]):
            problem = f"play asks {name} with {len(HEADS[name])} arguments, and this has {arity}."
            yield Flaw("unasked-head" if is_read else "bad-rule", where, problem, "Give it that many, or another name.")
        elif name not in _MEANINGFUL.values() and not is_read:
            for near in difflib.get_close_matches(name, _MEANINGFUL, 1, _NEAR):
                meant = _MEANINGFUL[near]
                signature = self._signatures[meant]
                if difflib.get_close_matches(name, [near], 1, _VERY_NEAR) or self._would_fit(rule, signature):
                    problem = f"nothing reads {name}, and the engine never asks it."
                    yield Flaw("unasked-head", where, problem, f"Did you mean {meant}?")

    def empty_conditions(self, rule: Rule) -> Iterator[Flaw]:
        """Those that are well formed, and have no answer in this world whatever happens."""
        claims = patterns.within(rule.body, rule.where.file)
        for atom in (atom for atom, _ in atoms(rule.body) if atom.args):
            last, where = atom.args[-1], self._where(rule, atom)
            if atom.relation == "o:is_a" and isinstance(last, Const) and self._is_empty_class(last.value):
                problem = f"no entity is of the class {_shown(last.value)}."
                yield Flaw("empty-class", where, problem, f"Give it one, as in: :marta a {_shown(last.value)} .")
            claim = claims.get(last) if atom.relation == "o:refutes" and isinstance(last, Var) else None
            if claim and claim.at is None and isinstance(claim.predicate, Const):
                predicate = self._catalog.entry(cast(Name, claim.predicate.value))
                if predicate.values[O.changes] is Truth.TRUE:
                    problem = f"{spelt(predicate.name)} changes, so nothing refutes a claim on it that has no date."
                    yield Flaw("claim-misfit", where, problem, "Date it, as in ( o:at T ( … ) ).")

    def _is_empty_class(self, value: Value) -> bool:
        """Play may yet declare an entity of one of the vocabulary's kinds."""
        return self._sort(value) == "term" and value not in {*map(word, ENTITY), *self._classes}

    @cached_property
    def _classes(self) -> set[Value]:
        return {class_ for _, class_ in self._world.rows("o:is_a")}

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
        roles = tuple(f"argument {n} of {atom.relation}" for n, _ in enumerate(atom.args, 1))
        if atom.relation in BRACKETS:
            places = ((_CLAIM, "a bracket"), *_bracket(atom.args[1:]))[: len(atom.args)]
            signature, roles = tuple(sorts for sorts, _ in places), tuple(role for _, role in places)
        for n, (term, sorts, role) in enumerate(zip(atom.args, signature, roles, strict=True)):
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
            signature = head if atom is rule.head else self._signatures.get(atom.relation, ())
            for term, sorts, role in self._positions(atom, signature):
                if not sorts or not isinstance(term, Var):
                    continue
                if not (both := tuple(each for each in wanted.get(term, sorts) if each in sorts)):
                    what = "what is in brackets" if wanted[term] == _CLAIM and "#" in term.name else term
                    problem = f"{what} is {_called(wanted[term])}, but {role} is {_called(sorts)}."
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
        elif sorts == _CLAIM:
            remedy = "Spell it out, as in ( :subject :predicate )."
        elif sorts == _CLASS:
            remedy = "Name a class there, such as o:Agent."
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
        return self._world.located(rule.where.file, atom.line)
