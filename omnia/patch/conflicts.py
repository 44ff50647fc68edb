"""What play rests on, and whether the new source still has it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from omnia.graph.vocabulary import O, spelt
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.catalog import RECORD, with_article
from omnia.knowledge.core.session import Session
from omnia.patch.counterparts import Counterparts, covers, is_made_up, mentioned
from omnia.patch.history import Graph, Node, Stage
from omnia.story import rules
from omnia.values import Name, Truth, Value, to_json

_RENAME = "Put it back or, if it has a new id, say so with o:was."
_LATER = "Leave it as it was, and change it by a later step or a scene."
_NAME_IN_RULES = re.compile(r"(?<![\w-]):([\w.-]*\w)")


class Standing(NamedTuple):
    """The Facts that are canon, with their claims, and the space of each agent who can act."""

    canon: dict[Name, Claim]
    spaces: dict[Name, Name]

    @classmethod
    def of(cls, session: Session) -> "Standing":
        canon, able = rules.solve(session, session.store.version.last_tick, "canonical", "able")
        spaces = dict(cast(list[tuple[Name, Name]], able))
        return cls({cast(Name, row[0]): rules.claim_of(row[1:]) for row in sorted(canon, key=repr)}, spaces)

    def under(self, names: Counterparts) -> "Standing":
        canon = {names.name(fact): names.claim(claim) for fact, claim in self.canon.items()}
        return Standing(canon, {names.name(agent): names.name(space) for agent, space in self.spaces.items()})


class Use(NamedTuple):
    # The last version of the save that has it, and how a message calls the first.
    until: int
    where: str


class Uses:
    """All in the new source's names."""

    def __init__(self, played: list[Stage], names: Counterparts) -> None:
        self.names: dict[Name, Use] = {}
        self.claims: dict[Claim, Use] = {}
        # The agents who were at the scene of some event.
        self.present: dict[Name, Use] = {}
        self.dated: set[Name] = set()
        self.written: Graph = {}
        self._made: set[Claim] = set()
        for stage in played:
            graphs = [names.graph(each) for each in stage.graphs]
            turn = next((node.one(O.turn) for graph in graphs for node in graph.values() if O.turn in node), None)
            use = Use(stage.id, f"version {stage.id}" if turn is None else f"turn {turn}")
            for graph in graphs:
                self.written |= {name: node for name, node in graph.items() if O.order in node or O.when in node}
                self._made.update(*(node.claims(O.claim) for node in graph.values() if node.sort == "fact"))
                for name, node in graph.items():
                    self._add(name, node, use)

    def _add(self, name: Name, node: Node, use: Use) -> None:
        if node.sort in ("reasoning", "doubt", "trust", "part"):
            named = set() if node.sort == "reasoning" else mentioned(node)
        else:
            named = mentioned(node) | ({name} if O.order not in node and O.played not in node else set())
        said = node.claims(O.says, O.shows) - node.claims(O.lies)
        if node.sort == "holding" or (node.sort == "telling" and node.one(O.intent) == O.Honest):
            said |= node.claims(O.claim)
        self.dated.update(each.predicate for each in node.claims(*node) if each.at is not None)
        for found, keys in (
            (self.names, named),
            (self.claims, {each._replace(at=None) for each in said} - self._made),
            (self.present, node.get(O.at_scene, ())),
        ):
            for key in keys:
                earlier = cast(dict[object, Use], found)
                earlier[key] = use._replace(where=earlier.get(key, use).where)


def with_the_opening(old: Graph, new: Graph, uses: Uses) -> Iterator[str]:
    """The old one is in the new names."""
    given = {claim for node in new.values() for claim in _given(node)}
    for name, node in sorted(old.items()):
        if node.is_drawn or not node.sort or not (problem := _fault(name, node, new.get(name), uses)):
            continue
        lost = (uses.claims[claim] for claim in sorted(_given(node) - given, key=repr) if claim in uses.claims)
        if use := uses.names.get(name) or next(lost, None):
            remedy = _LATER if name in new or is_made_up(name.text) else _RENAME
            yield f"{use.where} rests on {_called(name, node)}, and the new source {problem}. {remedy}"
    for name, node in sorted(uses.written.items()):
        is_taken = name in new and not node.is_drawn and not is_made_up(name.text)
        if is_taken and (O.tick in node or _definition(node) != _definition(new[name])):
            problem = f"{_called(name, node)} was written in play, and the new source has it before play opens."
            yield f"{problem} Give the source's another id, or a later tick."


def with_the_rules(uses: Uses, gone: Iterable[Name]) -> Iterator[str]:
    """Rules and goals that a program declared are text, in which nothing is renamed."""
    ids = {each.id for each in gone}
    for name, node in sorted(uses.written.items()):
        texts = (str(each) for property_ in (O.rules, O.when, O.requests) for each in node.get(property_, ()))
        used = {id_ for text in texts for id_ in (*_NAME_IN_RULES.findall(text), *text.split('"'))}
        for id_ in sorted(used & ids):
            yield f"{_called(name, node)} was declared in play, and names :{id_}. Keep that id in the new source."


def with_canon(before: Standing, after: Standing, uses: Uses, since: int, cause: str) -> Iterator[str]:
    """What is no longer so, and is used in a version from `since` on."""
    still = set(after.canon.values())
    for fact, claim in sorted(before.canon.items()):
        found = (uses.names.get(fact), uses.claims.get(claim)) if claim not in still else ()
        if use := next((each for each in found if each and each.until >= since), None):
            yield f"{use.where} rests on the Fact {in_brackets(claim)}, which {cause} undoes. {_LATER}"
    for agent, space in sorted(before.spaces.items()):
        if after.spaces.get(agent) != space and (use := uses.present.get(agent)) and use.until >= since:
            now = f"in {spelt(after.spaces[agent])}" if agent in after.spaces else "nowhere, or unable to act"
            problem = f"{spelt(agent)} takes part in {use.where}, from {spelt(space)}, and {cause} has her {now}."
            yield f"{problem} {_LATER}"


def _fault(name: Name, old: Node, new: Node | None, uses: Uses) -> str | None:
    if new is None:
        return "drops it"
    if old.sort != new.sort:
        return f"makes it {with_article(new.sort or 'term')}"
    if old.sort in (*RECORD, "feeling") and not covers(new, old):
        return "changes its claims or whose it is"
    if old.get(O.takes) != new.get(O.takes):
        return "changes what it takes"
    if name in uses.dated and new.one(O.changes) is not Truth.TRUE:
        return "says that it never changes"
    return "makes it no document" if O.document in old and O.document not in new else None


def _given(node: Node) -> set[Claim]:
    return set() if node.is_drawn else {each._replace(at=None) for each in node.claims(O.claim, O.says, O.shows)}


def _definition(node: Node) -> dict[Name, object]:
    return {name: each for name, each in node.items() if name not in (O.order, O.provenance)}


def _called(name: Name, node: Node) -> str:
    sort = node.sort.replace("fact", "Fact")
    if O.id in node:
        return f"the {sort} :{node.one(O.id)}"
    if is_made_up(name.text) and (claims := node.claims(O.claim)):
        return f"the {sort} {in_brackets(claims.pop())}"
    return "a set of rules" if node.sort == "rules" else f"the {sort} {spelt(name)}"


def in_brackets(claim: Claim) -> str:
    def term(value: Value) -> str:
        return spelt(value) if isinstance(value, Name) else repr(to_json(value))

    parts = claim.subject, claim.predicate, *([] if claim.object is Truth.TRUE else [claim.object])
    text = f"( {' '.join(map(term, parts))} )"
    text = text if claim.affirms else f"( o:not {text} )"
    text = text if claim.at is None else f"( o:at {claim.at} {text} )"
    for believer in reversed(claim.believers):
        text = f"( {spelt(believer)} o:believes {text} )"
    return text
