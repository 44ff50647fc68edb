"""Checked rules with their sources, and what both engines need to know about them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar, cast

from omnia import cache, deadline
from omnia.datalog import analysis
from omnia.datalog.order import bound_positions, order
from omnia.datalog.sources import Given, Setting, Source, Stored
from omnia.datalog.syntax import (
    BRACKETS,
    Atom,
    Body,
    Literal,
    Not,
    Rule,
    Var,
    atoms,
    variables_in,
    with_atoms,
)

T = TypeVar("T")


class Program:
    """A relation is *tabled* (worked out whole, once a run) or else solved where it is used, from what is bound there.

    Recursive relations are always tabled. A relation with neither rules nor a source is empty.
    A *rare* one is large and seldom reached, so it is better compiled once than at each use.
    Where its relations are `declared`, to ask for any other is an error, since it would quietly have no rows.
    """

    def __init__(
        self,
        rules: Iterable[Rule],
        sources: Mapping[str, Source],
        tabled: Iterable[str] = (),
        rare: Iterable[str] = (),
        declared: Iterable[str] = (),
    ) -> None:
        self._declared = frozenset(declared)
        self.rare = frozenset(rare)
        self.all_rules = tuple(rules)
        self.sources = sources
        self._always = frozenset(name for name, each in sources.items() if isinstance(each, Given) and each.is_set)
        self.rules: dict[str, list[Rule]] = {}
        for rule in self.all_rules:
            self.rules.setdefault(rule.head.relation, []).append(rule)
        self.uses = analysis.dependencies(self.all_rules)
        # The groups of mutually recursive relations, each after those that it uses.
        self.components = list(analysis.components(self.uses, self.uses))
        # Each recursive relation, with its group.
        self.recursive = {
            relation: tuple(component)
            for component in self.components
            for relation in component
            if len(component) > 1 or relation in self.uses.get(relation, ())
        }
        self.tabled = frozenset(tabled).union(self.recursive)
        self._variants: dict[tuple[frozenset[str], tuple[str, ...]], Program] = {}
        self._seekable: dict[tuple[str, frozenset[int]], bool] = {}
        self._needs: dict[str, frozenset[str]] = {}
        self._derived: dict[object, Any] = {}

    @cached_property
    def digest(self) -> str:
        """Programs that have the same one compile alike and answer alike."""
        rules = [rule.digest for rule in deadline.watched(self.all_rules)]
        return cache.digest(rules, sorted(self.sources.items()), sorted(self.tabled), sorted(self.rare))

    def derive(self, make: Callable[["Program"], T]) -> T:
        """`make(self)`, worked out once."""
        made: T = self._derived[make] if make in self._derived else self._derived.setdefault(make, make(self))
        return made

    def arity(self, relation: str) -> int:
        if relation in self.sources:
            return self.sources[relation].arity
        return len(self.rules[relation][0].head.args)

    def extended(
        self,
        rules: Sequence[Rule],
        public: Iterable[str],
        empty: Mapping[str, int],
        expand: Callable[[list[Rule]], list[Rule]] = list,
    ) -> "Program":
        """Add a user's rules, which see only the `public` relations, and may be given those in `empty` that they lack.

        Their own relations get the names that `own` gives, so that they cannot meet a private one, and are tabled.
        `expand` then says what their brackets mean.
        """
        visible = {**{relation: self.arity(relation) for relation in public}, **BRACKETS}
        analysis.check(rules, {**visible, **empty})

        def rename(atom: Atom) -> Atom:
            return atom if atom.relation in visible else replace(atom, relation=own(atom.relation))

        added = expand([with_atoms(rule, rename) for rule in deadline.watched(rules)])
        heads = {rule.head.relation for rule in added if is_own(rule.head.relation)}
        given = {own(name): Given(arity) for name, arity in empty.items() if own(name) not in heads}
        return Program([*self.all_rules, *added], {**self.sources, **given}, self.tabled | heads, self.rare)

    def with_flags(self, flags: Iterable[str]) -> "Program":
        """The same, where these given relations count as given in every run."""
        flagged = {name: replace(cast(Given, self.sources[name]), is_set=True) for name in flags}
        return Program(self.all_rules, {**self.sources, **flagged}, self.tabled, self.rare) if flagged else self

    def specialised(self, given: frozenset[str], wanted: tuple[str, ...]) -> "Program":
        """Only what `wanted` needs, less every rule that cannot fire when only these relations are given rows."""
        key = given | self._always, wanted
        if key not in self._variants:
            if self._declared and (unknown := given.union(wanted) - self._declared):
                raise LookupError(f"not declared in rules/: {', '.join(sorted(unknown))}")
            variant = self._pruned(*key)
            variant.digest = cache.digest(self.digest, sorted(key[0]), wanted)
            self._variants[key] = variant
        return self._variants[key]

    def _pruned(self, given: frozenset[str], wanted: tuple[str, ...]) -> "Program":
        filled = {name for name, source in self.sources.items() if name in given or not isinstance(source, Given)}
        # A given relation with no arguments is a flag, and is simply true.
        true = {name for name in given if name in self.sources and not self.sources[name].arity}
        reached = analysis.reached(self.uses, wanted)
        for component in deadline.watched([each for each in self.components if each[0] in reached]):
            rules = [rule for relation in component for rule in self.rules.get(relation, ())]
            while fresh := {rule.head.relation for rule in rules if rule.can_hold(filled, true)} - filled:
                filled |= fresh
                if len(component) == 1:
                    break
        kept: dict[str, list[Rule]] = {}
        ahead = list(wanted)
        while ahead:
            if (relation := ahead.pop()) in filled and relation not in kept:
                deadline.check()
                rules = [rule for rule in self.rules.get(relation, ()) if rule.can_hold(filled, true)]
                kept[relation] = [rule.without(_sure_to_hold(rule.body, filled, true)) for rule in rules]
                ahead += (used for rule in kept[relation] for used in rule.uses)
        sources = {name: self.sources[name] for name in kept if name in self.sources}
        rules = [rule for component in self.components for relation in component for rule in kept.get(relation, ())]
        return Program(rules, sources, self.tabled & {rule.head.relation for rule in rules}, self.rare)

    def beneath(self, relation: str) -> frozenset[str]:
        """It, and all that it rests on."""
        if (key := ("beneath", relation)) not in self._derived:
            self._derived[key] = frozenset(analysis.reached(self.uses, [relation]))
        return cast(frozenset[str], self._derived[key])

    def needs(self, body: Body) -> frozenset[str]:
        """The tabled relations without a row of which a body cannot hold."""
        stated = (literal.relation for literal in body if isinstance(literal, Atom))
        return frozenset().union(*map(self.relation_needs, stated))

    def relation_needs(self, relation: str) -> frozenset[str]:
        if relation not in self._needs:
            if relation in self.tabled or relation not in self.rules:
                self._needs[relation] = self.tabled & {relation}
            else:
                self._needs[relation] = frozenset.intersection(*(self.needs(r.body) for r in self.rules[relation]))
        return self._needs[relation]

    def is_empty(self, relation: str) -> bool:
        return relation not in self.rules and relation not in self.sources

    def defines(self, relation: str) -> bool:
        return relation in self.rules

    def ordered(self, body: Body, bound: frozenset[Var]) -> Body:
        settings = tuple(each for each in body if self._is_setting(each))
        rest = tuple(each for each in body if not self._is_setting(each))
        return settings + order(
            rest, bound.union(*(variables_in(each.args) for each, _ in atoms(settings))), self.seekable
        )

    def _is_setting(self, literal: Literal) -> bool:
        return isinstance(literal, Atom) and isinstance(self.sources.get(literal.relation), Setting)

    def seekable(self, relation: str, bound: frozenset[int]) -> bool:
        key = relation, bound
        if key not in self._seekable:
            self._seekable[key] = self._can_seek(relation, bound)
        return self._seekable[key]

    def _can_seek(self, relation: str, bound: frozenset[int]) -> bool:
        source = self.sources.get(relation)
        if isinstance(source, Stored):
            index, reach = source.best_index(bound)
            return reach >= index.selective
        if source is not None or relation in self.tabled:
            return True
        for rule in self.rules.get(relation, ()):
            known = variables_in(rule.head.args[position] for position in bound)
            starts = [
                self.seekable(each.relation, bound_positions(each, known))
                for each in rule.body
                if isinstance(each, Atom) and not self._is_setting(each) and each.args and each.needs <= known
                if not known or variables_in(each.args) & known
            ]
            if starts and not any(starts):
                return False
        return True


def own(relation: str) -> str:
    return f"own {relation}"


def is_own(relation: str) -> bool:
    return relation.startswith(own(""))


def _sure_to_hold(body: Body, filled: set[str], true: set[str]) -> tuple[int, ...]:
    """The positions of such conditions, in a body that can hold."""
    return tuple(
        n
        for n, literal in enumerate(body)
        if (isinstance(literal, Not) and literal.atom.relation not in filled)
        or (isinstance(literal, Atom) and literal.relation in true)
    )
