"""The graph of what one agent holds, in the vocabulary of `world.graph`.

It is built up from her available records and never cut down from the whole, so a new property stays out by default.
"""

from collections.abc import Collection, Iterator
from typing import cast

from omnia.graph.store import Triple
from omnia.graph.vocabulary import LABEL, TYPE, O, word
from omnia.knowledge.claims import digest
from omnia.knowledge.core import wording
from omnia.knowledge.read.gains import Gain, gains
from omnia.knowledge.read.reader import Reader, Reading
from omnia.values import NAMESPACE, Name, Value, sort_key

_READ = (
    TYPE,
    LABEL,
    O.speech,
    O.holder,
    O.via,
    O.attitude,
    O.confidence,
    O.from_,
    O.to,
    O.intent,
    O.event,
    O.concluded_by,
)
# A party who was in disguise is known to her as the guise.
_AS = {O.as_: O.from_, O.to_as: O.to}
_CLAIMED_AS = {"missed": O.denial, "heard": O.says}


def held_triples(reader: Reader) -> list[Triple]:
    """Sorted by value, since the order in which they were written is not hers to know."""
    session = reader.session
    (kept,) = session.solve(reader.tick, "retains", viewer=[(reader.code,)])
    readings, _ = reader.read([record for _, record in kept])
    gained = gains(session, reader.tick, reader.asking(readings))
    names = cast(dict[int, Name], session.terms.values(readings))
    triples: set[Triple] = set()
    named = {reader.name}
    for record, fields in session.store.describe(readings, *_READ, *_AS).items():
        fields.update((party, fields[guise]) for guise, party in _AS.items() if guise in fields and party in fields)
        hers = gained[reader.code, record]
        triples.update((names[record], *pair) for pair in _properties(reader, fields, readings[record], hers))
        if fields[TYPE] == O.Telling:
            named.update(cast(Name, fields[party]) for party in (O.from_, O.to))
        for claim in (gain.claim for gain in hers if gain.claim):
            triples.update(claim.triples(claim.node))
            terms = (*claim.believers, claim.subject, claim.predicate, claim.object)
            named.update(term for term in terms if isinstance(term, Name))
    for node, speaker, doubted in _regard(reader, readings):
        triples.update(((node, TYPE, O.Doubt if doubted else O.Trust), (node, O.speaker, speaker)))
        triples.add((node, O.doubted_by if doubted else O.trusted_by, reader.name))
        triples.update([(node, O.doubted, doubted)] if doubted else ())
        named.update({speaker}.difference(names.values()))
    for name, label in zip(named, reader.render([[name] for name in named]), strict=True):
        # That a figure is a guise is a secret too.
        sort = session.catalog.entry(name).sort.replace("guise", "agent")
        triples.update(((name, TYPE, word(sort)), (name, LABEL, label)))
    available = set(names.values())
    shown = (triple for triple in triples if triple[1] != O.event or triple[2] in available)
    return sorted(shown, key=lambda triple: tuple(map(sort_key, triple)))


def _regard(reader: Reader, records: Collection[int]) -> Iterator[tuple[Name, Name, Name | None]]:
    """Her doubts and trust, as far as they touch these records. A stored node's name would count others' records."""
    if reader.thoughts is None:
        return
    doubts, trusts = reader.solve(
        "disbelieved", "trusted_speaker", asked=reader.asking(records), viewer=[(reader.code,)]
    )
    for row in (*(row[1:] for row in doubts), *trusts):
        speaker, *claim = (cast(Name, reader.session.terms.value(each)) for each in row)
        name = f"{NAMESPACE}{'doubt' if claim else 'trust'}:{digest(speaker.text, *(each.text for each in claim))}"
        yield Name(name), speaker, next(iter(claim), None)


def _properties(
    reader: Reader, fields: dict[Name, Value], reading: Reading, hers: list[Gain]
) -> Iterator[tuple[Name, Value]]:
    kind = fields[TYPE]
    yield TYPE, kind
    yield O.text, reading.text
    # When she came by it: a Fact's own tick would tell her how long it has been so.
    yield O.tick, hers[0].tick
    for gain in hers:
        if gain.claim:
            yield _CLAIMED_AS.get(gain.via, O.shows if kind == O.Event else O.claim), gain.claim.node
    copied: tuple[Name, ...] = ()
    if kind == O.Holding:
        copied = (
            O.holder,
            O.concluded_by,
            O.via,
            O.attitude,
            O.confidence,
            *([O.event] if fields[O.via] == O.Witnessed else []),
        )
    elif kind == O.Telling:
        copied = (O.from_, O.to, *([O.intent] if "gist" in reading.parts else [O.attitude, O.confidence]))
    elif kind == O.Event:
        for name, parts in ((LABEL, {"sight", "label"}), (O.speech, {"sound", "own words"})):
            if name in fields and not parts.isdisjoint(reading.parts):
                yield name, reader.render([wording.scan(str(fields[name]))])[0]
    yield from ((name, fields[name]) for name in copied if name in fields)
