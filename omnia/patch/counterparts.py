"""What each name of a save is called in the new source."""

import re
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from typing import Any, TypeVar, cast

from omnia.graph.vocabulary import LABEL, O
from omnia.knowledge.claims import Claim, digest
from omnia.knowledge.core import wording
from omnia.patch.history import Graph, Item, Node
from omnia.values import NAMESPACE, Name, name_of

K = TypeVar("K")
_MADE_UP = re.compile(r"(?:fact|holding|telling|event|feeling|transition)-[0-9a-f]{12,16}(?:-[0-9]+)?")
_WORDED = (LABEL, O.text, O.speech, O.keyword, O.persona, O.voice, O.cover, O.premise)
# To change one of these is to make it another record.
_MEANING = (O.claim, O.holder, O.from_, O.to, O.actor, O.says, O.shows, O.record, O.about)
_LEAST_LIKENESS = 0.7


def is_made_up(id_: str) -> bool:
    """The engine names a record that has no name by what it says, so an edit gives it another."""
    return bool(_MADE_UP.fullmatch(id_)) or id_.startswith(f"{NAMESPACE}transition:")


def meaning(node: Node) -> tuple[object, ...]:
    return node.sort, *(frozenset(node.get(each, ())) for each in _MEANING)


def covers(one: Node, other: Node) -> bool:
    """Whether one record still means all that another does."""
    return one.sort == other.sort and all(one.get(each, set()) >= other.get(each, set()) for each in _MEANING)


def paired(old: Mapping[K, tuple[object, str]], new: Mapping[K, tuple[object, str]]) -> dict[K, K]:
    """Each has what must be the same, and words that must be alike."""
    waiting: dict[object, dict[K, str]] = {}
    for key, (same, words) in new.items():
        waiting.setdefault(same, {})[key] = words
    found = {}
    for key, (same, words) in old.items():
        others = waiting.get(same, {})
        likeness = {other: SequenceMatcher(None, words, its).ratio() for other, its in others.items()}
        if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= _LEAST_LIKENESS:
            found[key] = best
            del others[best]
    return found


class Counterparts:
    def __init__(self, renamed: Mapping[Name, Name]) -> None:
        self.renamed = dict(renamed)
        self._names = dict(renamed)
        for old, new in renamed.items():
            for sort in ("scene", "ending"):
                self._names[Name(f"{NAMESPACE}{sort}:{digest(old.id)}")] = Name(f"{NAMESPACE}{sort}:{digest(new.id)}")

    def add(self, old: Name, new: Name) -> None:
        self._names[old] = new

    def pair_unnamed(self, old: Graph, new: Graph) -> None:
        """Records with no names of their own are the same if they mean the same, and read much alike."""

        def marks(graph: Graph, names: Iterable[Name]) -> dict[Name, tuple[object, str]]:
            return {name: (_identity(graph[name]), _words(graph[name])) for name in sorted(names)}

        # A transition names a record, which may be one of these.
        for is_last in (False, True):
            left = [
                n for n in old if is_made_up(n.text) and self.name(n) not in new and (O.record in old[n]) == is_last
            ]
            fresh = new.keys() - set(map(self.name, old))
            translated = {name: self.node(old[name]) for name in left}
            self._names |= paired(marks(translated, left), marks(new, fresh))

    def name(self, name: Name) -> Name:
        return self._names.get(name, name)

    def id(self, id_: str) -> str:
        return self._names[name_of(id_)].id if name_of(id_) in self._names else id_

    def text(self, text: str) -> str:
        if self.renamed.keys().isdisjoint(map(name_of, wording.mentioned_ids(text))):
            return text
        return wording.written([self.name(each) if isinstance(each, Name) else each for each in wording.scan(text)])

    def claim(self, claim: Claim) -> Claim:
        believers, subject, predicate, value, affirms, at = claim
        value = self.name(value) if isinstance(value, Name) else value
        return Claim(tuple(map(self.name, believers)), self.name(subject), self.name(predicate), value, affirms, at)

    def node(self, node: Node) -> Node:
        return Node({self.name(name): {self._item(name, each) for each in values} for name, values in node.items()})

    def graph(self, graph: Graph) -> Graph:
        return {self.name(name): self.node(node) for name, node in graph.items()}

    def request(self, part: Any) -> Any:
        """A request as JSON, in which an id is any string."""
        if isinstance(part, dict):
            return {key: each if key in ("op", "kind") else self.request(each) for key, each in part.items()}
        if isinstance(part, list):
            return [self.request(each) for each in part]
        return self.text(self.id(part)) if isinstance(part, str) else part

    def _item(self, property_: Name, item: Item) -> Item:
        if isinstance(item, str):
            return self.text(item) if property_ in _WORDED else self.id(item) if property_ == O.id else item
        return self.claim(item) if isinstance(item, Claim) else self.name(item) if isinstance(item, Name) else item


def mentioned(node: Node) -> set[Name]:
    """Every name in it, with those of its claims and its texts."""
    found: set[Name] = set()
    for property_, item in ((name, each) for name, values in node.items() for each in values):
        if isinstance(item, Claim):
            parts = *item.believers, item.subject, item.predicate, item.object
            found.update(each for each in parts if isinstance(each, Name))
        elif isinstance(item, Name):
            found.add(item)
        elif property_ in _WORDED:
            found.update(map(name_of, wording.mentioned_ids(cast(str, item))))
    return found


def _identity(node: Node) -> object:
    # One with no claim is known by little else than whom it is for.
    return meaning(node), None if O.claim in node else frozenset(node.get(O.allow, ()))


def _words(node: Node) -> str:
    said = sorted(str(each) for name in _WORDED for each in node.get(name, ())) if O.claim not in node else []
    # The tick only breaks a tie.
    return f"written at tick {node.number(O.tick)} {' '.join(said)}" if not said else " ".join(said)
