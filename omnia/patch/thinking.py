"""What characters concluded, doubted and trusted in play is history too. They reason by the new rules only after it."""

from collections.abc import Iterable
from typing import cast

from omnia.graph.vocabulary import O, spelt
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import kept
from omnia.knowledge.reasoning.rounds import Regard, Thoughts
from omnia.knowledge.write import thoughts
from omnia.patch.counterparts import Counterparts
from omnia.patch.history import Graph, Item, Node
from omnia.values import Name, Value


class Thinking:
    def __init__(self, session: Session, names: Counterparts, saved: Graph) -> None:
        self._session, self._names, self._saved = session, names, saved
        self._found: set[Name] = set()
        self.conflicts: list[str] = []

    def repeat(self, graph: Graph) -> None:
        """The reasonings of one write."""
        reasonings = [each for each in graph.values() if each.sort == "reasoning"]
        for node in sorted(reasonings, key=lambda each: each.number(O.order)):
            formed, ended = (self._thoughts(node.get(each, ())) for each in (O.forms, O.withdraws))
            before = kept.of(self._session, [*formed.keys() | ended.keys()])
            after = {
                agent: _changed(before[agent].thoughts, formed.get(agent, []), ended.get(agent, []))
                for agent in sorted(before)
            }
            holders = (self._names.name(cast(Name, each)) for each in node.get(O.holder, ()))
            known = [each for each in sorted(holders) if self._session.catalog.entries([each])]
            thoughts.write(self._session, node.number(O.tick), before, after, cast(list[Value], known))
            self.find(node.get(O.forms, ()))

    def find(self, names: Iterable[Item]) -> None:
        """Note which conclusion now stands for each of these."""
        for name in cast(Iterable[Name], names):
            if self._saved[name].sort == "conclusion":
                node = self._names.node(self._saved[name])
                agent = self._session.terms.code(cast(Name, node.one(O.holder)))
                standing = kept.of(self._session, [agent])[agent].conclusions.get(cast(Claim, node.one(O.claim)))
                if standing is not None:
                    self._names.add(name, cast(Name, self._session.terms.value(standing.record)))
                    self._found.add(name)

    def require(self, records: Iterable[Item]) -> None:
        for name in cast(Iterable[Name], records):
            if name not in self._found and self._saved.get(name, Node()).sort == "conclusion":
                who = spelt(self._names.name(cast(Name, self._saved[name].one(O.holder))))
                self.conflicts.append(
                    f"in play {who} passed on {name.id}, which she no longer draws as play opens. "
                    "Keep the rule and the clues, and let a later step take one away."
                )

    def _thoughts(self, names: Iterable[Item]) -> dict[int, list[Node]]:
        found: dict[int, list[Node]] = {}
        for node in (self._names.node(self._saved[cast(Name, name)]) for name in names):
            agent = cast(Name, node.one(O.concluded_by) or node.one(O.doubted_by) or node.one(O.trusted_by))
            if self._session.catalog.entries([agent]):
                found.setdefault(self._session.terms.code(agent), []).append(node)
        return found


def _changed(before: Thoughts, formed: list[Node], ended: list[Node]) -> Thoughts:
    (more, (doubts, trusts)), (fewer, (settled, lost)) = _of(formed), _of(ended)
    regard = Regard(before.regard.doubts - settled | doubts, before.regard.trusts - lost | trusts)
    return Thoughts(before.conclusions - fewer | more, regard)


def _of(nodes: list[Node]) -> Thoughts:
    def of(sort: str, *properties: Name) -> list[tuple[Item | None, ...]]:
        return [tuple(map(node.one, properties)) for node in nodes if node.sort == sort]

    conclusions = frozenset(cast(Claim, claim) for (claim,) in of("conclusion", O.claim))
    doubts = frozenset(cast(list[tuple[Name, Claim]], of("doubt", O.speaker, O.doubted)))
    return Thoughts(conclusions, Regard(doubts, frozenset(cast(Name, each) for (each,) in of("trust", O.speaker))))
