"""A world's requests, as Turtle that builds it again or as JSON lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from omnia.errors import OmniaError
from omnia.formats.export import requests
from omnia.formats.export.requests import Request
from omnia.formats.source.fields import IN_ORDER, WORDS
from omnia.formats.source.report import is_a_line
from omnia.graph.vocabulary import DEFAULT_NAMESPACE, iri_for
from omnia.knowledge.claims import spell
from omnia.knowledge.core.catalog import clashes
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests import writes
from omnia.knowledge.write.draft import automatic_id
from omnia.knowledge.write.remarks import HEADER
from omnia.values import BUILT_IN_IDS, MOST_BYTES, PREFIXES, Name, name_of

Pairs = list[tuple[str, str]]

_WIDTH = 110
_LOCAL = re.compile(r"[^\W_](?:[\w-]*\w)?\Z")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029]")
_IDS = (
    "parent",
    "from",
    "to",
    "inverse",
    "participants",
    "at",
    "actor",
    "allow",
    "holder",
    "source",
    "record",
    "by",
    "event",
    "guards",
    "turn_of",
    "summarises",
    "quotes",
    "about",
    "toward",
    "needs",
    "noticed_by",
    "unnoticed_by",
)
_CLAIMS = ("never", "ever", "always", "sets", "keeps", "pretends")
_PLOT = {"scenes": "Scene", "endings": "Ending"}
_CLASSES = {"transmit": "Telling", "transition": "Transition", "advance": "Advance"}


def as_json_lines(session: Session) -> str:
    """For a world made by `World.create`, which has a namespace of its own."""
    rebuilt = requests.requests(session)
    for request in (request for request in rebuilt if "rules" in request):
        request["rules"] = request["rules"].replace(f"<{session.store.namespace}", f"<{DEFAULT_NAMESPACE}")
    lines = [_one_line(request) for request in rebuilt]
    if any(len(line.encode()) > MOST_BYTES for line in lines):
        raise OmniaError("too-large", "one write of this world is larger than a request may be. Export it as Turtle.")
    return "".join(line + "\n" for line in lines)


def _one_line(data: object) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(data, ensure_ascii=False))


def as_turtle(session: Session) -> str:
    return "\n".join(_Writer(session).lines()) + "\n"


class _Writer:
    """Each write has its o:write, but for a first declaration and first Facts that a source would put first anyway."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._namespace = session.store.namespace
        self._prefixes = {"": self._namespace, **PREFIXES}
        self._requests = requests.requests(session)
        self._takes_entity = {"located-in", "member-of", "appears-as", "is-really"}
        self._takes_entity |= {
            p["id"] for r in self._requests for p in r.get("predicates", ()) if p["takes"] == "entity"
        }
        annotations = [each for request in self._requests for each in request.pop("annotations", ())]
        self._requests = [request for request in self._requests if request.keys() != {"op"}]
        self._remarks: Request = {}
        if self._requests and self._requests[-1].keys() & {*HEADER, "expectations"}:
            self._remarks = self._requests.pop()
        self._said: dict[str, Pairs] = {}
        for each in sorted(annotations, key=lambda each: str(list(each.values()))):
            value = self._name(each["name"]) if "name" in each else _literal(each["value"])
            self._said.setdefault(each["subject"], []).append(
                (self._name(each["property"]).replace("rdf:type", "a"), value)
            )

    def lines(self) -> Iterator[str]:
        yield from (f"@prefix {prefix + ':':5} <{iri}> ." for prefix, iri in self._prefixes.items())
        header: Request = {field: self._remarks[field] for field in HEADER if field in self._remarks}
        pending = list(enumerate(self._requests, 1))
        is_founded = pending and pending[0][1]["op"] == "declare" and not pending[0][1].keys() & _PLOT.keys()
        foundation = pending.pop(0)[1] if is_founded else {}
        opening = self._opening(pending)
        yield ""
        yield self._subject(
            "world", "World", {**header, **({"rules": foundation.pop("rules")} if "rules" in foundation else {})}
        )
        yield from self._declare(foundation, {})
        yield from (self._subject(fact["id"], "Fact", fact) for fact in opening)
        tick = None
        for number, request in pending:
            if request.get("tick", tick) != tick:
                tick = request["tick"]
                yield f"\n# Tick {tick}"
            yield ""
            yield from self._write(request, {"write": number})
        for heading, blocks in (
            (
                "What must stay true",
                [self._subject(None, "Expectation", each) for each in self._remarks.get("expectations", ())],
            ),
            ("Classes and comments", [_block(self._name(id_), pairs) for id_, pairs in self._said.items()]),
        ):
            if blocks:
                yield from (f"\n# {heading}\n", *blocks)

    def _opening(self, pending: list[tuple[int, Request]]) -> list[Request]:
        """Take the Facts of tick 0, if they came first. Those with nothing but a claim become plain triples."""
        first = pending[0][1] if pending else {}
        records = first.get("records", [])
        if (
            first.get("tick") != 0
            or "event" in first
            or any(r["kind"] != "fact" for r in records)
            or not self._go_by_id(records)
        ):
            return []
        pending.pop(0)
        for record in (record for record in records if _is_short(record, 0)):
            is_denied = record["claim"][0] == "not"
            subject, predicate, *value = record["claim"][1] if is_denied else record["claim"]
            if not (is_denied and value):
                object_ = self._object(predicate, value[0]) if value else _literal(not is_denied)
                self._said.setdefault(subject, []).append((self._name(predicate), object_))
                record["kind"] = None
        return [record for record in records if record["kind"]]

    def _go_by_id(self, records: list[Request]) -> bool:
        ids = [record["id"] for record in records]
        facts = [spell(record["claim"]) for record in records if record["kind"] == "fact" and "claim" in record]
        return bool(ids) and ids == sorted(ids) and not any(clashes(self._session.catalog, facts))

    def _declare(self, request: Request, write: Request) -> Iterator[str]:
        if "rules" in request:
            yield self._subject(None, "Rules", {**write, "rules": request["rules"]})
        entities = request.get("entities", [])
        groups = [
            ("Predicate", request.get("predicates", [])),
            ("Place", [e for e in entities if e["kind"] == "place"]),
        ]
        groups += [("Portal", request.get("portals", []))]
        groups += [
            (kind.title(), [e for e in entities if e["kind"] == kind]) for kind in ("group", "thing", "agent", "guise")
        ]
        groups += [("Guard", request.get("guards", []))]
        for class_, declarations in (group for group in groups if group[1]):
            yield from ("", *(self._subject(each["id"], class_, {**each, **write}) for each in declarations))
        # These have no name, since a record may have their id.
        yield from (
            self._subject(None, _PLOT[sort], {**each, **write}) for sort in _PLOT for each in request.get(sort, ())
        )
        yield ""

    def _write(self, request: Request, write: Request) -> Iterator[str]:
        if request["op"] == "declare":
            yield from self._declare(request, write)
        elif request["op"] != "commit":
            yield self._subject(
                request.get("id"), _CLASSES[request["op"]], {"tick": request["tick"], **write, **request}
            )
        else:
            event, records, place = request.get("event"), request.get("records", []), {"tick": request["tick"], **write}
            by_id = self._go_by_id(records)
            if event:
                sets = [record["claim"] for record in records if by_id and _is_short(record, request["tick"])]
                records = [record for record in records if not (by_id and _is_short(record, request["tick"]))]
                yield self._subject(event["id"], "Event", {**place, **event, **({"sets": sets} if sets else {})})
                place = {"event": event["id"]}
            for n, record in enumerate(records, 1):
                yield self._subject(
                    record["id"], record["kind"].title(), {**place, **({} if by_id else {"position": n}), **record}
                )

    def _subject(self, id_: str | None, class_: str, fields: Request) -> str:
        pairs = [("a", f"o:{class_}")]
        # The new file's lines take the place of the old one's.
        for field, value in fields.items():
            if field not in ("op", "id" if id_ else "", "kind", "backdated") and not (
                field == "provenance" and is_a_line(value)
            ):
                pairs.append((self._name(requests.property_of(field).text), self._value(class_, field, value)))
        subject = "[]" if id_ is None else ":" if class_ == "World" else self._name(id_)
        return _block(subject, pairs + self._said.pop(id_ or "", []))

    def _value(self, class_: str, field: str, value: Any) -> str:
        if field in ("provenance", "requests"):
            return f"{_literal(_one_line(value))}^^rdf:JSON"
        if field in ("claim", "concluded"):
            return self._claim(value)
        if field in IN_ORDER:
            return self._claim(value[0]) if len(value) == 1 else f"( {' '.join(map(self._claim, value))} )"
        if field == "lost_on":
            return ", ".join(f"( {self._name(lost['agent'])} {self._claim(lost['claim'])} )" for lost in value)
        each = value if isinstance(value, list) else [value]
        if field in WORDS or (class_, field) == ("Transition", "to"):
            return ", ".join(f"o:{word.title()}" for word in each)
        return ", ".join(map(self._claim if field in _CLAIMS else self._name if field in _IDS else _literal, each))

    def _claim(self, claim: list[Any]) -> str:
        if claim[0] == "not":
            return f"( o:not {self._claim(claim[1])} )"
        if claim[1] == "believes":
            return f"( {self._name(claim[0])} o:believes {self._claim(claim[2])} )"
        if isinstance(claim[-1], list):
            return f"( o:at {claim[1]} {self._claim(claim[2])} )"
        return f"( {' '.join([*map(self._name, claim[:2]), *(self._object(claim[1], value) for value in claim[2:])])} )"

    def _object(self, predicate: str, value: Any) -> str:
        return self._name(value) if predicate in self._takes_entity else _literal(value)

    def _name(self, id_: str) -> str:
        iri = iri_for(name_of(id_) if id_ in BUILT_IN_IDS else Name(id_), self._namespace)
        for prefix, namespace in self._prefixes.items():
            if iri.startswith(namespace) and _LOCAL.match(local := iri.removeprefix(namespace)):
                return f"{prefix}:{local}"
        return f"<{iri}>"


def _is_short(record: Request, tick: int) -> bool:
    """Whether a short form would give this very Fact, id and all."""
    if record["kind"] != "fact" or record.keys() - {"provenance"} != {"kind", "id", "claim"}:
        return False
    is_plain = "provenance" not in record or is_a_line(record["provenance"])
    return is_plain and record["id"] == automatic_id(writes.Fact.model_validate({"claim": record["claim"]}), tick)


def _literal(value: object) -> str:
    text = _one_line(value)
    if isinstance(value, str) and "\n" in value:
        lines = (_one_line(line)[1:-1] for line in value.split("\n"))
        # A quote needs its backslash only where three might meet.
        return '"""' + re.sub(r'(\\\\)|\\"(?!\\"|\Z)', lambda match: match[1] or '"', "\n".join(lines)) + '"""'
    return text


def _block(subject: str, pairs: Pairs) -> str:
    lines = [f"{subject} {pairs[0][0]} {pairs[0][1]}"]
    for property_, value in pairs[1:]:
        if len(lines[-1]) + len(property_) + len(value) + 4 <= _WIDTH and "\n" not in value:
            lines[-1] += f" ; {property_} {value}"
        else:
            lines[-1] += " ;"
            lines.append(f"    {property_} {value}")
    return "\n".join(lines) + " ."
