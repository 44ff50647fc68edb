"""A world as the requests that rebuild it: the writes that led to this version, in order, less what was undone.

Conclusions, doubts and trust are left out, as the same writes draw them again.
"""

import bisect
import json
from collections.abc import Iterator
from typing import Any, cast

from omnia.graph import schema
from omnia.graph.vocabulary import LABEL, SUBCLASS_OF, TYPE, O, word
from omnia.knowledge import claims
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.declarations import Scene
from omnia.knowledge.scenes import plot
from omnia.knowledge.write.remarks import HEADER
from omnia.values import BUILT_IN_IDS, NAMESPACE, Name, Value, to_json

Request = dict[str, Any]

_OF_ENTITIES = (
    "label",
    "stranger",
    "persona",
    "voice",
    "baseline",
    "susceptibility",
    "document",
    "parent",
    "level",
    "provenance",
)
_OF_RECORDS = ("classification", "guards", "second", "provenance")
_OF_STATEMENTS = ("claim", "text", "keywords", *_OF_RECORDS)
_SOURCES = ("summarises", "quotes")
_ONLOOKERS = ("noticed_by", "unnoticed_by")
_FIELDS = {
    **dict.fromkeys(ENTITY, _OF_ENTITIES),
    "portal": ("label", "from", "to", "sound", "sight", "one_way", "walkable", "provenance"),
    "guard": ("holder", "keeps", "cover", "pretends", "provenance"),
    "predicate": (
        "label",
        "takes",
        "cardinality",
        "changes",
        "visibility",
        "blocks",
        "reads",
        "inverse",
        "verb",
        "provenance",
    ),
    "rules": ("rules",),
    "event": (
        *("tick", "label", "type", "participants", "at", "actor", "volume", "to", "speech"),
        *("covert", *_ONLOOKERS, "turn", "turn_of", *_OF_RECORDS),
    ),
    "fact": ("tick", *_OF_STATEMENTS, "visibility", "allow"),
    "holding": ("tick", "holder", *_OF_STATEMENTS, "via", "attitude", "confidence", "accessibility", *_SOURCES),
    "feeling": ("tick", "holder", "about", "toward", "moment", "feels", "provenance"),
    "telling": ("tick", "from", "to", "intent", "source", *_OF_STATEMENTS, "attitude", "confidence"),
    "transition": ("tick", "record", "to", "by", "holder", "until_seen", "provenance"),
    "advance": ("tick",),
    "expectation": (
        "holder",
        "never",
        "ever",
        "always",
        "never_reads",
        "attitude",
        "since",
        "until",
        "reaches",
        "needs",
        "provenance",
    ),
}
_CLAIMS = ("claim", "never", "ever", "always", "keeps", "pretends")
_LISTS = (
    "keywords",
    "blocks",
    "participants",
    "allow",
    "guards",
    "never_reads",
    "needs",
    *_ONLOOKERS,
    *_SOURCES,
    *_CLAIMS[1:],
)
_DEFAULTS = {
    "level": "location",
    "one_way": False,
    "cardinality": "many",
    "changes": False,
    "volume": "normal",
    "via": "authored",
    "intent": "honest",
    "since": 0,
}
_ATTITUDES = {"holding": "knows", "telling": "believes"}


def property_of(field: str) -> Name:
    other = {"label": LABEL, "keywords": O.keyword, "participants": O.participant, "guards": O.guard}
    return other.get(field) or getattr(O, field)


def requests(session: Session) -> list[Request]:
    store = session.store
    lineage = set(store.versions.route(0, store.version.id)[1])
    versions = [version for version in store.versions.listed(1, store.version.id) if version.id in lineage]
    writes = [(version.id, write) for version in versions for write in version.writes if write.op != "undo"]
    ends = [write.next_order for _, write in writes]
    grouped: list[list[tuple[int, str, Request]]] = [[] for _ in writes]
    for sort in (sort for sort in _FIELDS if sort != "expectation"):
        for order, fields in _nodes(session, sort):
            grouped[bisect.bisect_right(ends, order)].append((order, sort, fields))
    rebuilt: list[Request] = []
    annotations = _annotations_by_version(session)
    for (version, write), nodes in zip(writes, grouped, strict=True):
        nodes.sort(key=lambda node: (node[0], node[2].get("id", "")))
        if write.op == "declare" and version in annotations:
            rebuilt.append({"op": "declare", **_declare(nodes), "annotations": annotations.pop(version)})
        elif write.op == "amnesia":
            rebuilt += ({"op": "transition", **fields} for _, _, fields in nodes)
        elif nodes:
            request = (
                _declare(nodes) if write.op == "declare" else _commit(nodes) if write.op == "commit" else nodes[0][2]
            )
            is_backdated = write.op != "transmit" and write.tick is not None and write.tick < write.clock
            rebuilt.append({"op": write.op, **request, **({"backdated": True} if is_backdated else {})})
    # Last, or the history would set them off again.
    if declared := _plot(session):
        rebuilt.append({"op": "declare", **declared})
    if remarks := _remarks(session, annotations.get(None, [])):
        rebuilt.append({"op": "declare", **remarks})
    return rebuilt


def _plot(session: Session) -> Request:
    played, reached = plot.played(session), plot.reached(session)
    request: Request = {}
    for each in plot.of(session).all:
        fields = {name: value for name, value in vars(each).items() if value not in (None, [])}
        if isinstance(each, Scene):
            fields |= {"requests": each.requests} | ({"played": played[each.id]} if each.id in played else {})
        elif reached is not None and reached[0].id == each.id:
            fields["reached"] = reached[1]
        request.setdefault(f"{plot.sort_of(each)}s", []).append(fields)
    return request


def _declare(nodes: list[tuple[int, str, Request]]) -> Request:
    request: Request = {}
    for _, sort, fields in nodes:
        if sort == "rules":
            request["rules"] = fields["rules"]
        elif sort in ("portal", "predicate", "guard"):
            request.setdefault(f"{sort}s", []).append(fields)
        else:
            request.setdefault("entities", []).append({"kind": sort, **fields})
    return request


def _commit(nodes: list[tuple[int, str, Request]]) -> Request:
    request: Request = {}
    for _, sort, fields in nodes:
        request["tick"] = fields.pop("tick")
        if sort == "event":
            request["event"] = fields
        else:
            request.setdefault("records", []).append({"kind": sort, **fields})
    return request


def _nodes(session: Session, sort: str) -> Iterator[tuple[int, Request]]:
    """Each node of a class, with its order and the fields that are not defaults."""
    store, wanted = session.store, {property_of(field): field for field in _FIELDS[sort]}
    names = [name for name in store.subjects(TYPE, word(sort)) if name.id not in BUILT_IN_IDS]
    codes = store.terms.codes(names)
    drawn = store.describe(codes.values(), O.concluded_by) if sort == "holding" else {}
    names = [name for name in names if O.concluded_by not in drawn.get(codes[name], ())]
    found: dict[int, dict[Name, list[Value]]] = {code: {} for code in codes.values()}
    for code, property_, value in store.about(found, (*wanted, O.order, O.part)):
        found[code].setdefault(property_, []).append(value)
    parts = store.describe(
        store.terms.codes(p for each in found.values() for p in each.get(O.part, ())).values(),
        O.order,
        O.sense,
        O.claim,
        O.intent,
    )
    lost_on: dict[int, list[str]] = {}
    for part, _, agent in store.about(parts, (O.lost_on,)):
        lost_on.setdefault(part, []).append(cast(Name, agent).id)
    nodes = [node for each in found.values() for field in _CLAIMS for node in each.get(property_of(field), ())]
    node_codes = store.terms.codes([*nodes, *(part[O.claim] for part in parts.values())])
    loaded = claims.load(store, node_codes.values())
    for name in names:
        values = found[codes[name]]
        fields: Request = {} if name.text.startswith(NAMESPACE) else {"id": name.id}
        for property_, field in wanted.items():
            each = [
                session.catalog.spelt(loaded[node_codes[value]]) if field in _CLAIMS else _plain(field, value)
                for value in values.get(property_, ())
            ]
            if each:
                fields[field] = (
                    sorted(each, key=str) if field in _LISTS or (sort, field) == ("event", "to") else each[0]
                )
        for code in sorted(
            store.terms.codes(values.get(O.part, ())).values(), key=lambda c: cast(int, parts[c][O.order])
        ):
            claim = session.catalog.spelt(loaded[node_codes[parts[code][O.claim]]])
            spoken = "lies" if parts[code].get(O.intent) == O.Deceptive else "says"
            fields.setdefault("shows" if parts[code][O.sense] == O.Sight else spoken, []).append(claim)
            for id_ in sorted(lost_on.get(code, ())):
                fields.setdefault("lost_on", []).append({"agent": id_, "claim": claim})
        if O.source in values and (concluded := _concluded(session, cast(Name, values[O.source][0]))):
            del fields["source"]
            fields["concluded"] = concluded
        defaults = {**_DEFAULTS, "attitude": _ATTITUDES.get(sort), "visibility": _default_visibility(session, fields)}
        if sort != "event":
            defaults["label"] = name.id
        order = cast(int, values.get(O.order, [0])[0])
        yield (
            order,
            {field: value for field, value in fields.items() if field not in defaults or defaults[field] != value},
        )


def _concluded(session: Session, record: Name) -> list[Any] | None:
    """The claim of a conclusion, which finds it again whatever its id."""
    store = session.store
    if not session.reasons or not store.objects(record, O.concluded_by):
        return None
    (claim,) = claims.load(store, store.terms.codes(store.objects(record, O.claim)).values()).values()
    return session.catalog.spelt(claim)


def _default_visibility(session: Session, fields: Request) -> object:
    if "claim" not in fields or "visibility" not in fields:
        return "private"
    predicate = session.catalog.require(claims.spell(fields["claim"]).predicate, "the predicate", ("predicate",))
    return _plain("visibility", predicate.values[O.visibility])


def _plain(field: str, value: Value) -> Any:
    if field == "provenance":
        return json.loads(str(value))
    return value.id.lower() if isinstance(value, Name) and value.text.startswith(NAMESPACE) else to_json(value)


def _remarks(session: Session, annotations: list[Request]) -> Request:
    store, world = session.store, Name(session.store.namespace)
    remarks: Request = {
        field: value for field, property_ in HEADER.items() for value in store.objects(world, property_)
    }
    if expectations := sorted((fields for _, fields in _nodes(session, "expectation")), key=str):
        remarks["expectations"] = expectations
    if annotations:
        remarks["annotations"] = annotations
    return remarks


def _annotations_by_version(session: Session) -> dict[int | None, list[Request]]:
    """Rules of mind read classes, so those keep their place in the history. The rest are under None, and come last."""
    found: dict[int | None, list[Request]] = {}
    for version, each in sorted(_annotations(session), key=lambda pair: str(list(pair[1].values()))):
        is_read = session.reasons and each["property"] in (TYPE.text, SUBCLASS_OF.text)
        found.setdefault(version if is_read else None, []).append(each)
    return found


def _annotations(session: Session) -> Iterator[tuple[int, Request]]:
    """The triples that the engine did not write, each with its version."""
    store, world = session.store, Name(session.store.namespace)
    ours = f"SELECT -id FROM term WHERE kind = 0 AND text GLOB '{NAMESPACE}*'"
    sql = f"""WITH ours AS ({ours}) SELECT version, s, p, o FROM triple t WHERE {schema.VISIBLE.format(row="t")}
        AND p NOT IN ours AND s NOT IN ours AND NOT (p = :type AND o IN ours)"""
    rows = store.connection.execute(sql, {"as_of": store.version.id, "type": store.terms.code(TYPE)}).fetchall()
    value = store.terms.values({code for row in rows for code in row[1:]})
    entries = session.catalog.entries(cast(Name, value[s]) for _, s, p, _ in rows if value[p] == LABEL)
    for version, s, p, o in rows:
        subject, property_, object_ = cast(Name, value[s]), cast(Name, value[p]), value[o]
        if property_ != LABEL or (subject != world and entries[subject].sort not in (*ENTITY, "predicate", "event")):
            said = {"value": to_json(object_)}
            if isinstance(object_, Name):
                said = {"name": object_.id if object_.id in BUILT_IN_IDS else object_.text}
            about = "world" if subject == world else subject.text
            yield version, {"subject": about, "property": property_.text, **said}
