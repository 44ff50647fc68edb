"""The list of what an upgrade changes, and of who comes to have what by it."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from omnia.graph.vocabulary import LABEL, TYPE, O, spelt
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.patch.conflicts import in_brackets
from omnia.patch.counterparts import Counterparts, covers, is_made_up
from omnia.patch.history import Graph, Node
from omnia.patch.replies import Change, Had
from omnia.values import NAMESPACE, Name

# These follow from the rest, or say only where it was written.
_UNLISTED = (
    *(O.order, O.provenance, O.part, O.played, O.reached, O.depth, O.felt_in, O.denial, O.at_scene),
    *(O.seen_by, O.heard_by, O.faintly_seen_by, O.faintly_heard_by, O.seemingly_seen_by, O.seemingly_heard_by),
)


def between(old: Graph, new: Graph, names: Counterparts) -> Iterator[Change]:
    former = {names.name(name): name for name, node in old.items() if _is_listed(node)}
    for name in sorted(former.keys() | {name for name, node in new.items() if _is_listed(node)}):
        was = former.get(name)
        if was is None or name not in new:
            node = new[name] if was is None else old[was]
            yield Change(
                change="added" if was is None else "removed",
                kind=_kind(node),
                id=_id(name, node),
                claim=_claim(name, node),
            )
            continue
        before, after = names.node(old[was]), new[name]
        differing = (each for each in {*before, *after} - {*_UNLISTED} if before.get(each) != after.get(each))
        fields, kind, id_ = sorted(map(_field, differing)), _kind(after), _id(name, after)
        if was != name and not is_made_up(_id(was, old[was])) and not is_made_up(was.text):
            yield Change(change="renamed", kind=kind, id=id_, was=_id(was, old[was]), fields=fields)
        elif fields:
            yield Change(change="changed", kind=kind, id=id_, claim=_claim(name, after), fields=fields)
    texts = [sorted(str(node.one(O.rules)) for node in each.values() if node.sort == "rules") for each in (old, new)]
    if texts[0] != texts[1]:
        yield Change(change="changed", kind="rules", id="world")


def _is_listed(node: Node) -> bool:
    return not node.is_drawn and node.sort != "rules"


def _kind(node: Node) -> str:
    return node.sort or "term"


def _id(name: Name, node: Node) -> str:
    return "world" if node.sort == "world" else str(node.one(O.id) or name.id)


def _claim(name: Name, node: Node) -> str | None:
    return next(map(in_brackets, node.claims(O.claim)), None) if is_made_up(name.text) else None


def _field(property_: Name) -> str:
    own = property_.text.startswith(NAMESPACE)
    return {LABEL: "label", TYPE: "class"}.get(property_) or (property_.id if own else spelt(property_))


class Mind(NamedTuple):
    """What one agent has now: the parts that she reads of each record, its text, and her name for each entity."""

    records: dict[Name, tuple[frozenset[str], str]]
    names: dict[Name, str]


def minds(session: Session) -> dict[Name, Mind]:
    tick, found = session.store.version.last_tick, {}
    held: dict[object, list[int]] = {}
    for holder, record in session.solve(tick, "may_know")[0]:
        held.setdefault(holder, []).append(record)
    for agent in sorted(session.store.subjects(TYPE, O.Agent)):
        reader = Reader(session, agent.id, tick)
        readings, _ = reader.read(held.get(reader.code, []))
        value = session.terms.values(readings)
        records = {cast(Name, value[code]): (frozenset(each.parts), each.text) for code, each in readings.items()}
        found[agent] = Mind(records, reader.names)
    return found


def gained_and_lost(
    before: dict[Name, Mind], after: dict[Name, Mind], old: Graph, new: Graph, names: Counterparts
) -> tuple[list[Had], list[Had]]:
    """A record that now says more is a gain. `old` is in the new names."""
    more, less = (
        {name for name in old.keys() & new.keys() if not covers(a[name], b[name])} for a, b in ((old, new), (new, old))
    )
    former = {names.name(agent): mind for agent, mind in before.items()}
    gains, losses = list[Had](), list[Had]()
    for agent in sorted(former.keys() | after.keys()):
        was, now = (each.get(agent, Mind({}, {})) for each in (former, after))
        had = {names.name(record): each for record, each in was.records.items()}
        for found, these, others, altered in ((gains, now.records, had, more), (losses, had, now.records, less)):
            found += (
                Had(holder=agent.id, id=record.id, text=text)
                for record, (parts, text) in sorted(these.items())
                if record in altered or record not in others or not parts <= others[record][0]
            )
        gains += (
            Had(holder=agent.id, id=entity.id, text=f"the name “{now.names[entity]}”")
            for entity in sorted(map(names.name, was.names))
            if entity in now.names and O.stranger in old.get(entity, ()) and O.stranger not in new.get(entity, ())
            if now.names[entity] not in was.names.values()
        )
    return gains, losses
