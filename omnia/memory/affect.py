"""Her mood: her baseline, plus each entry of her ledger x susceptibility x attention x decay."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from omnia.graph.vocabulary import O, word
from omnia.knowledge.core.catalog import FIGURE
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader, Reading
from omnia.knowledge.requests import emotions
from omnia.knowledge.requests.emotions import EMOTIONS, Moment
from omnia.knowledge.requests.replies import Feelings, Felt
from omnia.knowledge.write import feelings
from omnia.memory import mood_words, sight, topics
from omnia.memory.moments import MOMENTS
from omnia.values import Name

IDLE_ATTENTION = 0.1
# An entry is dropped at so many times its `fades`, when under 1% of it is left.
_HORIZON = 5
# A matter is brought up by so many words in common with her record of it, or by such nearness in meaning.
_SHARED_WORDS = 2
_NEAR_ENOUGH = 0.5


class Entry(NamedTuple):
    id: str
    record: int
    reading: Reading
    toward: Name | None
    moment: Moment
    # Entry x susceptibility x decay: what it counts with her full attention.
    counts: dict[str, float]


def objects_of(reader: Reader, reading: Reading) -> dict[str, str]:
    """Whom a moment may be felt toward: the others in what she reads of it, as ids by her name for each."""
    catalog, own = reader.session.catalog, sight.identities(reader, reader.name)
    others = [part for part in reading.passage if isinstance(part, Name) and part not in own]
    return {reader.names[name]: name.id for name in reversed(others) if catalog.entry(name).sort in FIGURE}


def _fades(session: Session) -> dict[Moment, float]:
    own = session.store.objects(Name(session.store.namespace), O.fades)
    turns = emotions.amounts_in(str(own[0])) if own else {}
    return {moment: turns.get(moment, each.fades) for moment, each in MOMENTS.items()}


def ledger(reader: Reader) -> list[Entry]:
    """The entries that have not faded and whose record she may read, oldest first."""
    session, terms = reader.session, reader.session.terms
    if not terms.is_stored(terms.code(O.Feeling)):
        return []
    turn, fades = feelings.turn_at(session, reader.tick), session.from_declarations(_fades)
    codes = terms.codes(map(word, fades))
    horizons = [(reader.code, codes[word(m)], max(math.ceil(turn - _HORIZON * n), 0)) for m, n in fades.items()]
    (rows,) = session.solve(reader.tick, "still_felt", horizon=horizons)
    readings = reader.read({record for _, record in rows})[0] if rows else {}
    about = {node: record for node, record in rows if record in readings}
    fields = session.store.describe(about, O.order, O.toward, O.moment, O.feels, O.felt_in)
    names, factors = terms.values(about), _amounts(reader, O.susceptibility)
    entries = []
    for node, each in sorted(fields.items(), key=lambda pair: cast(int, pair[1][O.order])):
        moment = cast(Moment, cast(Name, each[O.moment]).id.lower())
        feels = emotions.amounts_in(str(each[O.feels])) if O.feels in each else MOMENTS[moment].feels
        decay = math.exp(-max(turn - cast(int, each[O.felt_in]), 0) / fades[moment])
        counts = {emotion: amount * factors.get(emotion, 1) * decay for emotion, amount in feels.items()}
        toward, record = cast(Name | None, each.get(O.toward)), about[node]
        entries.append(Entry(cast(Name, names[node]).id, record, readings[record], toward, moment, counts))
    return entries


def _amounts(reader: Reader, trait: Name) -> dict[str, float]:
    return emotions.amounts_in(str(reader.session.catalog.entry(reader.name).values.get(trait, "")))


def mood(reader: Reader, topic: str = "", near: Mapping[int, float] | None = None) -> Feelings:
    """`topic` is what is being said and done, as she reads it, and `near` is what `Meanings.nearest` gave for it."""
    entries = ledger(reader)
    objects = list({entry.toward for entry in entries if entry.toward})
    said, here = topics.stems(topic).keys(), set(sight.in_view(reader)) if objects else set()
    minded = {
        each
        for each in objects
        if any(one in here or _is_named(reader, one, said) for one in sight.identities(reader, each))
    }

    def attention(entry: Entry) -> float:
        is_raised = bool(said) and len(said & topics.stems(entry.reading.text).keys()) >= _SHARED_WORDS
        is_near = (near or {}).get(entry.record, 0) >= _NEAR_ENOUGH
        return 1 if is_raised or is_near or entry.toward in minded else IDLE_ATTENTION

    return summed(reader, [(entry, attention(entry)) for entry in entries], _amounts(reader, O.baseline))


def _is_named(reader: Reader, entity: Name, said: Collection[str]) -> bool:
    """By any capitalised word of her name for him, or by all the words of a name that has none, such as "a guard"."""
    (name,) = reader.render([[entity]]) if said else [""]
    proper = topics.stems(" ".join(each for each in name.split() if each[0].isupper()))
    common = topics.stems(name)
    return any(each in said for each in proper) if proper else bool(common) and all(each in said for each in common)


def summed(reader: Reader, attended: Sequence[tuple[Entry, float]], baseline: Mapping[str, float]) -> Feelings:
    counted = [(entry, {e: n * attention for e, n in entry.counts.items()}) for entry, attention in attended]
    by_object: dict[Name | None, list[Mapping[str, float]]] = {None: [baseline]}
    for entry, counts in counted:
        by_object.setdefault(entry.toward and reader.aliases.get(entry.toward, entry.toward), []).append(counts)
    vector, aimless = _sum([baseline, *(counts for _, counts in counted)]), _sum(by_object.pop(None))
    names = reader.render([[cast(Name, each)] for each in by_object])
    aimed = [(name, _sum(each)) for name, each in zip(names, by_object.values(), strict=True)]
    records = cast(dict[int, Name], reader.session.terms.values({entry.record for entry, _ in counted}))
    entries = [
        Felt(
            id=entry.id,
            about=records[entry.record].id,
            toward=None if entry.toward is None else entry.toward.id,
            moment=entry.moment,
            counts={emotion: round(amount, 4) for emotion, amount in counts.items()},
        )
        for entry, counts in counted
    ]
    return Feelings(text=mood_words.said(vector, aimless, aimed), vector=vector, entries=entries)


def _sum(amounts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    total: dict[str, float] = dict.fromkeys(EMOTIONS, 0.0)
    for each in amounts:
        for emotion, amount in each.items():
            total[emotion] += amount
    return {emotion: round(amount, 4) for emotion, amount in total.items()}
