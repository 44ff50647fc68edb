"""How records read. A passage keeps its mentions apart from its words until a reader's names are put in."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple, cast

from omnia.graph.vocabulary import LABEL, TYPE, O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.catalog import FIGURE
from omnia.knowledge.core.records import remembered
from omnia.knowledge.core.session import Session
from omnia.values import Name, Value, name_of, nfc, to_json

Passage = list[str | Name]

_MENTION = re.compile(r"\{\{:|\{:([^{}]+)\}")
_SLOT = re.compile(r"(\{[so]\})")
_OPENER = re.compile(r"\A(It|The|A|An|At|On|In|There|Someone|Something|Nobody)\b")
_DENIALS = {
    O.located_in: "{s} is not in {o}.",
    O.member_of: "{s} is not a member of {o}.",
    O.is_open: "{s} is closed.",
    O.is_asleep: "{s} is awake.",
    O.is_called: "{s} is not called {o}.",
    O.appears_as: "{s} is not disguised as {o}.",
    O.is_really: "{s} is not {o}.",
}
_PAST = {"is": "was", "are": "were", "has": "had", "carries": "carried", "does": "did"}
_PRESENT = re.compile(rf"(?<= )(?:{'|'.join(_PAST)})\b")
NOTHING_TO_TELL = "Something happens."


def mentioned_ids(text: str) -> Iterator[str]:
    return (nfc(match[1]) for match in _MENTION.finditer(text) if match[1])


def scan(text: str) -> Passage:
    if "{:" not in text:
        return [text]
    pieces = _MENTION.split(text)
    return [piece if n % 2 == 0 else "{:" if piece is None else name_of(nfc(piece)) for n, piece in enumerate(pieces)]


def escaped(text: str) -> str:
    """Plain text that stays plain in a record: it mentions nothing."""
    return text.replace("{:", "{{:")


def written(passage: Passage) -> str:
    """The text that `scan` reads as this passage. An id with a brace in it cannot be mentioned, and is left out."""
    pieces: list[str] = []
    for is_text, run in groupby(passage, lambda part: isinstance(part, str)):
        if is_text:
            pieces.append(escaped("".join(cast(Iterator[str], run))))
        else:
            # A brace just before a mention would turn it into plain text.
            pieces.append(" " * "".join(pieces[-1:]).endswith("{"))
            pieces += (f"{{:{name.id}}}" for name in cast(Iterator[Name], run) if not {"{", "}"} & set(name.id))
    return "".join(pieces)


def render(passage: Passage, names: Mapping[Name, str]) -> str:
    return "".join([part if isinstance(part, str) else names[part] for part in passage])


def reflowed(text: str) -> str:
    """An author breaks a long text to fit her file. Only an empty line is meant."""
    return "\n\n".join(" ".join(each.split()) for each in re.split(r"\n\s*\n", text.strip()))


def plain(value: Value) -> str:
    scalar = to_json(value)
    return scalar if isinstance(scalar, str) else json.dumps(scalar)


def predicate_words(session: Session, predicate: Name) -> str:
    label = session.catalog.entry(predicate).label
    return re.sub(r"[-_]", " ", re.split(r"[#/]", label)[-1]) if label == predicate.id else label


def sentence(session: Session, claim: Claim) -> Passage:
    value = claim.object
    filled: dict[str, str | Name] = {"{s}": claim.subject, "{o}": value if isinstance(value, Name) else plain(value)}
    if claim.predicate in (O.is_really, O.appears_as):
        # Her name for a guise already says who she takes it for, which is what these are to tell.
        for slot, entry in ((slot, session.catalog.entry(cast(Name, each))) for slot, each in list(filled.items())):
            filled[slot] = entry.stranger if entry.sort == "guise" else entry.name
    values = session.catalog.entry(claim.predicate).values
    template, denied = _built_in_template(session, claim), False
    if template is None:
        template, denied = cast(str | None, values.get(O.reads)), not claim.affirms
    passage: Passage = [part for believer in claim.believers for part in (believer, " believes that ")]
    if claim.at is not None:
        when = calendar_of(session).when(claim.at)
        passage.append(f"{when}, " if passage else f"{when[0].upper()}{when[1:]}, ")
        template = template and _OPENER.sub(lambda match: match[0].lower(), template)
    if denied:
        passage.append("it is not true that " if passage else "It is not true that ")
    if template is not None:
        return [*passage, *(filled.get(piece, piece) for piece in _SLOT.split(_in_its_tense(template, claim)))]
    passage += [filled["{s}"], _in_its_tense(f" {predicate_words(session, claim.predicate)}", claim)]
    return [*passage, "."] if values[O.takes] == O.Nothing else [*passage, " ", filled["{o}"], "."]


def embedded(sentence_: Passage) -> Passage:
    """As it stands inside another sentence."""
    first, *rest = sentence_
    return [_OPENER.sub(lambda match: match[0].lower(), first) if isinstance(first, str) else first, *rest]


def _in_its_tense(words: str, claim: Claim) -> str:
    return words if claim.at is None else _PRESENT.sub(lambda match: _PAST[match[0]], words, count=1)


def _built_in_template(session: Session, claim: Claim) -> str | None:
    if claim.predicate == O.located_in and isinstance(claim.object, Name):
        where = session.catalog.entry(claim.object)
        if where.sort in FIGURE:
            return "{o} carries {s}." if claim.affirms else "{o} does not carry {s}."
        if where.values.get(O.level) == O.Poi:
            return "{s} is at {o}." if claim.affirms else "{s} is not at {o}."
    if claim.predicate == O.is_called and claim.affirms:
        return "{s} goes by the name {o}."
    return None if claim.affirms else _DENIALS.get(claim.predicate)


def _joined(passages: list[Passage]) -> Passage:
    return [part for n, passage in enumerate(p for p in passages if any(p)) for part in ([" "] * (n > 0) + passage)]


class _Content(NamedTuple):
    fields: dict[Name, Value]
    # Each claim, with the sense to which an event gives it.
    stated: list[tuple[Value | None, Claim]]


def _read(session: Session, records: Collection[int]) -> dict[int, _Content]:
    store = session.store
    fields = store.describe(records, TYPE, O.order, O.text)
    made = [record for record, found in fields.items() if found[TYPE] != O.Holding or O.text not in found]
    for record, name, value in store.about(made, (O.claim, O.from_, O.to, O.as_, O.to_as, LABEL, O.speech, O.actor)):
        fields[record][name] = value
    parts = list(store.about([record for record, found in fields.items() if found[TYPE] == O.Event], (O.part,)))
    codes = store.terms.codes(part for _, _, part in parts)
    described = store.describe(codes.values(), O.sense, O.claim, O.order)
    stated: dict[int, list[tuple[Value | None, Value]]] = {
        record: [(None, found[O.claim])] if O.claim in found else [] for record, found in fields.items()
    }
    for event, _, part in sorted(parts, key=lambda each: cast(int, described[codes[each[2]]][O.order])):
        stated[event].append((described[codes[part]][O.sense], described[codes[part]][O.claim]))
    nodes = store.terms.codes(node for each in stated.values() for _, node in each)
    loaded = claims.load(store, nodes.values())
    return {r: _Content(found, [(by, loaded[nodes[node]]) for by, node in stated[r]]) for r, found in fields.items()}


class Contents:
    """What some records hold, read in a few queries. A holding with a text reads as that, so its claim is left."""

    def __init__(self, session: Session, records: Collection[int]) -> None:
        self._session = session
        self._contents = remembered(session, _Content, records, lambda fresh: _read(session, fresh))
        self.fields: Mapping[int, Mapping[Name, Value]] = {r: each.fields for r, each in self._contents.items()}

    def claims(self, record: int, sense: Name | None = None) -> list[Claim]:
        """A record's claim, or those that an event gives to one sense, or to any."""
        stated = self._contents[record].stated
        return list(dict.fromkeys([claim for by, claim in stated if sense in (None, by)])) if stated else []

    def passage(self, record: int, parts: Collection[str]) -> Passage:
        """The record as read by one who has these parts of it (`reading`, in rules/read/admit.dl)."""
        fields = self.fields[record]
        if fields[TYPE] == O.Event:
            return self._event(record, parts) or [NOTHING_TO_TELL]
        if O.text in fields and "gist" not in parts:
            return scan(str(fields[O.text]))
        made = self._sentences(record, None)
        if fields[TYPE] != O.Telling:
            return made
        teller, hearer = cast(Name, fields.get(O.as_, fields[O.from_])), cast(Name, fields.get(O.to_as, fields[O.to]))
        if O.document in self._session.catalog.entry(teller).values:
            return [hearer, " read in ", teller, ": ", *made]
        if O.document in self._session.catalog.entry(hearer).values:
            return [teller, " wrote in ", hearer, *([": ", *made] if made else ["."])]
        return [teller, " told ", hearer, ": ", *made] if made else [teller, " told ", hearer, " something."]

    def _event(self, record: int, parts: Collection[str]) -> Passage:
        fields = self.fields[record]
        saw = "sight" in parts or "all" in parts
        seen: Passage = []
        heard: Passage = []
        if LABEL in fields and (saw or "label" in parts):
            seen = scan(str(fields[LABEL]))
        elif saw:
            seen = self._sentences(record, O.Sight)
        if "sound" in parts or "own words" in parts or "all" in parts:
            heard = scan(str(fields[O.speech])) if O.speech in fields else self._sentences(record, O.Sound)
            if heard and O.speech not in fields:
                # Hearing, or even seeing, does not tell her who the actor is: only a label does that.
                named = O.actor in fields and "sound" not in parts
                heard = [cast(Name, fields[O.actor]) if named else "Someone", " says: ", *heard]
        return _joined([seen, heard])

    def _sentences(self, record: int, sense: Name | None) -> Passage:
        return _joined([sentence(self._session, claim) for claim in self.claims(record, sense)])
