"""Write what was played again, on top of the new source's opening. Who perceived and noticed what stays as it was."""

import json
from collections.abc import Iterable
from typing import cast

from omnia.datalog.sources import Row
from omnia.graph.versions import Write
from omnia.graph.vocabulary import LABEL, TYPE, O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import rulebook, wording
from omnia.knowledge.core.reach import reach_of
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Event
from omnia.knowledge.write import notices, remarks, transaction
from omnia.knowledge.write.derive import Forward
from omnia.knowledge.write.draft import Draft
from omnia.patch.counterparts import Counterparts, is_made_up
from omnia.patch.history import Graph, Node
from omnia.patch.steps import Record
from omnia.patch.thinking import Thinking
from omnia.values import Name, Value, name_of

_PROPERTIES = {
    "label": LABEL,
    "text": O.text,
    "speech": O.speech,
    "keywords": O.keyword,
    "classification": O.classification,
    "guards": O.guard,
}
_NARROWEST_FIRST = O.Private, O.Own, O.Public
_MADE_AGAIN = ("notice", "reasoning", "doubt", "trust", "conclusion")


class Carrier:
    """Needs a write."""

    def __init__(
        self, session: Session, names: Counterparts, saved: Graph, retold: dict[Name, Record], thinking: Thinking
    ) -> None:
        """`saved` is all that the save has."""
        self._session, self._names, self._saved, self._retold, self._thinking = session, names, saved, retold, thinking

    def write(self, write: Write, graph: Graph) -> None:
        session, version = self._session, self._session.store.version
        nodes = self._nodes(graph)
        changes_canon = any(self._changes_canon(node) for node in graph.values())
        version.clock = max(version.clock, write.clock)
        start = version.take_orders(notices.EARLY_ORDERS)
        orders = sorted({node.number(O.order) for node in nodes.values()})
        fresh = dict(zip(orders, range(version.take_orders(len(orders)), version.next_order), strict=True))
        self._store({name: Node({**node, O.order: {fresh[node.number(O.order)]}}) for name, node in nodes.items()})
        if write.op == "declare":
            session.note_declaration()
        forward = Forward(session)
        by_sort: dict[str, list[Name]] = {}
        for name, node in nodes.items():
            by_sort.setdefault(node.sort, []).append(name)
        events = by_sort.pop("event", [])
        forward.absorb(
            **{sort: each for sort, each in by_sort.items() if sort in rulebook.new_nodes().keys() - {"agent"}}
        )
        for event in (each for each in events if O.at in nodes[each]):
            self._keep_from_others(event, nodes[event])
        noticed = self._noticed(graph, forward if changes_canon else None)
        forward.absorb(event=events, notice=notices.write(session, noticed, start))
        forward.finish()
        self._thinking.repeat(graph)
        transaction.note(session, write.op, write.tick)

    def write_loose(self, graph: Graph) -> None:
        """Less the marks of scenes that are now plain steps, and the parts of the header that the source gives."""
        store, kept = self._session.store, {}
        for name, node in self._names.graph(graph).items():
            single = (O.played, O.reached, *((TYPE, *remarks.HEADER.values()) if name == Name(store.namespace) else ()))
            node = Node(
                {each: values for each, values in node.items() if each not in single or not store.objects(name, each)}
            )
            if O.played not in node or O.when in node or store.objects(name, O.when):
                kept[name] = node
        self._store(kept)
        if any(node.keys() - {O.played, O.reached} for node in kept.values()):
            self._session.note_declaration()

    def _nodes(self, graph: Graph) -> Graph:
        wanted = {name: node for name, node in graph.items() if node.sort not in _MADE_AGAIN}
        taken = self._session.catalog.entries(map(self._names.name, wanted))
        for name in (each for each in wanted if self._names.name(each) in taken):
            if is_made_up(name.text):
                self._names.add(name, Draft(self._session, 0).free_names([name])[0])
        # What is left is a declaration that the source has taken over.
        return {
            self._names.name(name): self._updated(name, node)
            for name, node in wanted.items()
            if self._names.name(name) not in taken
        }

    def _updated(self, name: Name, old: Node) -> Node:
        node = self._names.node(old)
        self._thinking.require(each for property_ in (O.source, O.about) for each in old.get(property_, ()))
        if (record := self._retold.get(name)) is not None:
            _retell(node, record)
        source = self._saved.get(cast(Name, old.one(O.source)), Node())
        if O.text in old and old[O.text] == source.get(O.text):
            # A reading has the words of what was written.
            node[O.text] = {*self._session.store.objects(cast(Name, node.one(O.source)), O.text)} or node[O.text]
        for was, claim in zip(old.claims(O.claim), node.claims(O.claim), strict=True):
            if node.sort == "fact" and old[O.visibility] == self._saved.get(was.predicate, Node()).get(O.visibility):
                default = self._session.catalog.entry(claim.predicate).values[O.visibility]
                node[O.visibility] = {next(each for each in _NARROWEST_FIRST if each in (default, *old[O.visibility]))}
        return node

    def _changes_canon(self, node: Node) -> bool:
        return node.sort == "fact" or (node.sort == "transition" and O.holder not in node)

    def _store(self, graph: Graph) -> None:
        draft = Draft(self._session, 0)
        for name, node in graph.items():
            for property_, item in sorted(((each, it) for each, values in node.items() for it in values), key=repr):
                if isinstance(item, Claim):
                    draft.claim(name, property_, item)
                else:
                    draft.add(name, property_, item)
        draft.store()

    def _keep_from_others(self, event: Name, node: Node) -> None:
        """Say of those whom it would reach in the new world that it passed them by, for proofs and exports."""
        session, tick = self._session, node.number(O.tick)
        reach = reach_of(session, event, tick, shouted=node.one(O.volume) == O.Shout)
        (rows,) = session.solve(tick, "clear", happening=[(session.terms.code(event),)], reach=reach)
        had = {each for name in (O.seen_by, O.heard_by, O.noticed_by) for each in node.get(name, ())}
        others = set(session.terms.values({agent for _, agent, _ in rows}).values()) - had
        session.store.append([(event, O.unnoticed_by, each) for each in sorted(others, key=repr)])

    def _noticed(self, graph: Graph, forward: Forward | None) -> set[Row]:
        """What was noticed then, and the end of any view that only the new source gives."""
        session, code = self._session, self._session.terms.code
        rows: set[Row] = {
            (code(cast(Value, agent)), code(cast(Value, fact)), code(cast(Value, node.one(O.way))))
            for node in (self._names.node(each) for each in graph.values() if each.sort == "notice")
            for agent in node[O.holder]
            for fact in node[O.record]
        }
        lost, sighted = code(O.Lost), code(O.Sighted)
        due = set(notices.due(session, forward.changes)) if forward else set()
        rows.update(row for row in due if row[2] == lost)
        if all(row in due for row in rows if row[2] in (lost, sighted)):
            return rows
        watched = {(agent, fact) for agent, _, fact in session.solve(session.store.version.clock, "watching")[0]}
        return {row for row in rows if row[2] != (sighted if row[:2] in watched else lost)}


def _retell(node: Node, record: Record) -> None:
    for field, property_ in _PROPERTIES.items():
        given = getattr(record, field, None)
        values: Iterable[Value] = [given] if isinstance(given, str) else given or ()
        if field == "guards":
            values = map(name_of, cast(list[str], values))
        elif field == "label" and isinstance(record, Event) and given and O.as_ in node:
            mask = {node.one(O.actor): cast(Name, node.one(O.as_))}
            values = [wording.written([mask.get(part, part) for part in wording.scan(given)])]
        node[property_] = set(values)
        if not node[property_]:
            del node[property_]
    if record.provenance is not None:
        node[O.provenance] = {json.dumps(record.provenance, ensure_ascii=False, sort_keys=True)}
