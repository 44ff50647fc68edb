"""The writes that led to a version, as the nodes that each made."""

import bisect
import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

from omnia.formats.source.report import is_a_line
from omnia.graph import schema
from omnia.graph.versions import Write
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.session import Session
from omnia.knowledge.write.transaction import UPGRADE
from omnia.values import NAMESPACE, Name, Value

Item = Value | Claim
_CLAIM, _CHAIN = f"{NAMESPACE}claim:", f"{NAMESPACE}chain:"
# What the rules made of a write, and nobody asked for.
_DRAWN = ("notice", "reasoning", "doubt", "trust", "conclusion", "part", "advance")


class Node(dict[Name, set[Item]]):
    """The values of each property. A claim stands in place of its own node."""

    def one(self, property_: Name) -> Item | None:
        return next(iter(self.get(property_, ())), None)

    def number(self, property_: Name) -> int:
        return cast(int, self.one(property_) or 0)

    def claims(self, *properties: Name) -> set[Claim]:
        return {each for name in properties for each in self.get(name, ()) if isinstance(each, Claim)}

    @property
    def sort(self) -> str:
        """Empty for what an author's ontology has besides."""
        if O.concluded_by in self or O.sense in self:
            return "part" if O.sense in self else "conclusion"
        ours = (each for each in self.get(TYPE, ()) if isinstance(each, Name) and each.text.startswith(NAMESPACE))
        return next((each.id.lower() for each in ours), "")

    @property
    def is_drawn(self) -> bool:
        return self.sort in _DRAWN


Graph = dict[Name, Node]


@dataclass
class Stage:
    """One version."""

    id: int
    last_tick: int
    writes: list[tuple[Write, Graph]]
    # What has no place in the order of its writes: scenes and their marks, the header and annotations.
    loose: Graph = field(default_factory=dict)

    @property
    def graphs(self) -> list[Graph]:
        return [*(graph for _, graph in self.writes), self.loose]


def read(session: Session) -> list[Stage]:
    """Of the version in hand, less what was undone."""
    store, head = session.store, session.store.version.id
    sql = f"SELECT version, s, p, o FROM triple t WHERE version > 0 AND {schema.VISIBLE.format(row='t')}"
    rows = store.connection.execute(sql, {"as_of": head}).fetchall()
    value: dict[int, Item] = dict(store.terms.values({code for row in rows for code in row[1:]}))
    names = {code: each.text for code, each in value.items() if isinstance(each, Name)}
    # A doubt also covers spellings of its claim that have no triples.
    value |= claims.load(store, {s for _, s, p, _ in rows if value[p] == O.affirms})
    graphs: dict[int, Graph] = {}
    for version, s, p, o in (row for row in rows if not names[row[1]].startswith((_CLAIM, _CHAIN))):
        node = graphs.setdefault(version, {}).setdefault(Name(names[s]), Node())
        node.setdefault(Name(names[p]), set()).add(value[o])
    for header in (graph[world] for graph in graphs.values() if (world := Name(store.namespace)) in graph):
        header.setdefault(TYPE, set()).add(O.World)
    lineage, stages = set(store.versions.route(0, head)[1]), []
    for version in (each for each in store.versions.listed(1, head) if each.id in lineage and each.id != each.branch):
        stage = Stage(version.id, version.last_tick, [(each, {}) for each in version.writes])
        ends = [each.next_order for each in version.writes]
        for name, node in graphs.get(version.id, {}).items():
            graph = stage.writes[bisect.bisect_right(ends, node.number(O.order))][1] if O.order in node else stage.loose
            graph[name] = node
        stages.append(stage)
    # Nothing rests on an earlier upgrade's second look until something is played after it.
    while stages and [write.op for write, _ in stages[-1].writes] == [UPGRADE]:
        stages.pop()
    return stages


def merged(stages: Iterable[Stage]) -> Graph:
    whole: Graph = {}
    for name, node in (pair for stage in stages for graph in stage.graphs for pair in graph.items()):
        for property_, values in node.items():
            whole.setdefault(name, Node()).setdefault(property_, set()).update(values)
    return whole


def count_authored(stages: list[Stage], ids: Collection[str]) -> int:
    """How many of the first were built from a source. Its records cite their lines, or have one of its `ids`."""
    count = 0
    for n, stage in enumerate(stages):
        first = next((graph for write, graph in stage.writes if write.op != "advance"), {})
        if any(O.provenance not in node for graph in stage.graphs[:-1] for _, node in _asked_for(graph)):
            break
        is_remark = stage.writes[0][0].op == "declare" and not first
        named = _asked_for(stage.loose if is_remark else first)
        if any(name.id in ids or _cites_a_line(node) for name, node in named if O.provenance in node):
            count = n + 1
        elif count == n and not first and (not is_remark or _is_of_records(stage.loose, stages[:n])):
            count += 1
    return count


def _asked_for(graph: Graph) -> Iterator[tuple[Name, Node]]:
    return ((name, node) for name, node in graph.items() if not node.is_drawn)


def _cites_a_line(node: Node) -> bool:
    provenance = json.loads(str(node.one(O.provenance)))
    return is_a_line(provenance) or (node.sort == "rules" and isinstance(provenance, list))


def _is_of_records(annotations: Graph, earlier: list[Stage]) -> bool:
    """A build ends by writing what its source says of its records."""
    written = merged(earlier)
    return all(O.tick in written.get(name, ()) for name in annotations)
