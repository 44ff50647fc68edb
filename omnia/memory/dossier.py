"""What she has on another, from her own view alone. rules/features/dossiers.dl gives her beliefs and the clashes."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple, cast

from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.records import fields_of
from omnia.knowledge.prompt import glosses, reasons
from omnia.knowledge.read import shelves
from omnia.knowledge.read.gains import gains
from omnia.knowledge.read.reader import Reader, Reading
from omnia.knowledge.requests.replies import Belied, Belief, Profile
from omnia.memory import affect, mood_words, sight
from omnia.values import Name, Truth, Value

# The short form weighs his latest words alone, so that it costs the same however long they have talked.
_LATEST_WORDS = 24
_MOST_BELIEFS_SAID = 3
_HOW_SURELY = {"believes": ", you believe", "suspects": ", you suspect"}
_WORD = {"doubted": "You have reason to doubt their word.", "trusted": "You trust their word."}
_SURENESS = ("knows", "remembers", "believes", "suspects", "doubts")
_TIMES = {1: "once", 2: "twice"}


class _Exchange(NamedTuple):
    record: int
    tick: int
    # It is his word to her, and she could tell that it was his.
    is_his: bool


def dossier(reader: Reader, other: str, latest: int | None = None) -> Profile:
    """With `latest`, only so many of the newest exchanges under each of his identities count."""
    session, entity = reader.session, reader.session.catalog.require(other, "the other", ENTITY).name
    selves = sight.identities(reader, entity)
    mentioned = reader.asking(session.terms.codes(selves).values())
    on_file, parted = reader.solve("on_file", "parted", mentioned=mentioned)
    exchanges = [each for one in selves for each in islice(_exchanges(reader, one), latest)]
    statements, clashes, grounds = _words(reader, [each.record for each in exchanges if each.is_his])
    is_present = not set(selves).isdisjoint(sight.in_view(reader))
    met = [*(tick for (tick,) in parted), *(each.tick for each in exchanges), *[reader.tick] * is_present]
    entries = [(entry, 1.0) for entry in affect.ledger(reader) if entry.toward in selves]
    profile = Profile(
        name=reader.render([[entity]])[0],
        same_as=[each.id for each in selves if each != entity],
        beliefs=_beliefs(reader, on_file, selves[0]),
        feelings=affect.summed(reader, entries, {}),
        present=is_present,
        last_met=max(met, default=None),
        statements=statements,
        clashes=clashes,
        # The short form is for her prompt, which says elsewhere whose word she doubts or trusts.
        word=_word(reader, selves) if latest is None else None,
        text="",
    )
    return profile.model_copy(update={"text": _in_short(reader, profile, grounds)})


def brief(reader: Reader, other: str) -> str:
    """A few sentences for `Occasion.notes`, or none if she has nothing on him."""
    return dossier(reader, other, _LATEST_WORDS).text


def _word(reader: Reader, selves: list[Name]) -> Literal["doubted", "trusted"] | None:
    doubted, trusted = (set(selves).intersection(each) for each in reasons.regarded(reader))
    return "doubted" if doubted else "trusted" if trusted else None


def _conclusions(reader: Reader) -> set[int]:
    return {each.record for each in reader.thoughts.conclusions.values()} if reader.thoughts else set()


def _misnaming(reader: Reader, records: set[int]) -> set[int]:
    """The conclusions among these whose premises may have named someone otherwise than she does."""
    if not (drawn := records & _conclusions(reader)):
        return set()
    told = reasons.Reasons(reader, drawn)
    return {each for each in drawn if told.sentence(each) != wording.sentence(reader.session, told.conclusions[each])}


def _is_spoken_by(reading: Reading, figure: Name) -> bool:
    """Hearing does not tell her who spoke. Only a label that she saw does, and it comes before the speech."""
    return "sight" in reading.parts and figure in reading.passage


def _exchanges(reader: Reader, figure: Name) -> Iterator[_Exchange]:
    session, found = reader.session, dict[int, _Exchange]()

    def admit(records: list[int]) -> list[int]:
        readings, _ = reader.read(records)
        for record, fields in fields_of(session, readings, TYPE, O.tick).items():
            if fields[TYPE] == O.Telling or _is_spoken_by(readings[record], figure):
                found[record] = _Exchange(record, cast(int, fields[O.tick]), "gist" not in readings[record].parts)
        return [record for record in records if record in found]

    shelf = shelves.exchanges(session.terms.code(figure))
    return (found[record] for record in shelves.shelved(reader, shelf, admit, _LATEST_WORDS))


def _words(reader: Reader, records: list[int]) -> tuple[int, list[Belied], set[int]]:
    """How many claims he made to her, those that clash, and the records that they clash with."""
    session = reader.session
    said, clashing = reader.solve("told_her", "contradicted", asked=reader.asking(records))
    grounds, _ = reader.read({ground for _, _, ground in clashing})
    pairs = {(record, claim) for record, claim, ground in clashing if ground in grounds}
    loaded = claims.load(session.store, {claim for _, claim in pairs})
    spelt = glosses.sentences(reader, [(record, loaded[claim]) for record, claim in pairs])
    order = fields_of(session, {record for record, _ in pairs}, O.order)
    clashes = [
        Belied(
            record=_id(reader, record),
            claim=session.catalog.spelt(loaded[c]),
            text=reader.render([spelt[record, loaded[c]]])[0],
        )
        for record, c in sorted(pairs, key=lambda pair: (order[pair[0]][O.order], repr(loaded[pair[1]])))
    ]
    return len(said), clashes, set(grounds)


def all_held(reader: Reader, other: Name) -> list[str]:
    """A sentence for each claim that she holds of him, those that a dossier leaves out too."""
    mentioned = reader.asking(reader.session.terms.codes(sight.identities(reader, other)).values())
    return [_said(reader, claim) for claim, _ in _held(reader, reader.solve("on_file", mentioned=mentioned)[0])]


def _held(reader: Reader, on_file: list[tuple[int, ...]]) -> list[tuple[Claim, int]]:
    value, (readings, _) = reader.session.terms.value, reader.read({row[-1] for row in on_file})

    def claim(date: Value, subject: Value, predicate: Value, object_: Value, sign: Value) -> Claim:
        at = date if isinstance(date, int) else None
        return Claim((), cast(Name, subject), cast(Name, predicate), object_, sign == Truth.TRUE, at)

    return [(claim(*map(value, parts)), record) for *parts, record in on_file if record in readings]


def _beliefs(reader: Reader, on_file: list[tuple[int, ...]], who: Name) -> list[Belief]:
    """Newest first. What she holds of him and of his guise alike stands once, as his."""
    session = reader.session
    readings, _ = reader.read({row[-1] for row in on_file})
    gained = gains(session, reader.tick, reader.asking(readings))
    fields = fields_of(session, readings, O.order, O.confidence, O.from_, O.actor, O.as_)
    held = _held(reader, on_file)
    # Under his name, what she was told of him by another name would join the two.
    unsafe = glosses.misnamed(reader, [(record, claim) for claim, record in held])
    held = [(claim, r) for claim, r in held if unsafe.isdisjoint((r, each) for each in glosses.entities_in(claim))]
    vague = _misnaming(reader, {record for _, record in held})
    held = [(claim, record) for claim, record in held if record not in vague]
    guesses = {
        claim.subject: [each.attitude for each in gained[reader.code, record] if each.attitude and each.claim == claim]
        for claim, record in held
        if claim.predicate == O.is_really and claim.affirms and claim.is_plain
    }
    beliefs: dict[tuple[Name, Value, bool, int | None], tuple[int, int, Belief]] = {}
    for claim, record in sorted(
        held, key=lambda pair: (pair[0].subject != who, pair[0].object in reader.aliases, repr(pair[0]))
    ):
        ways, found = gained[reader.code, record], fields[record]
        gain = max(ways, key=lambda each: sum(a == b for a, b in zip(each.claim or (), claim, strict=False)))
        teller = cast(Name | None, found.get(O.as_, found.get(O.from_, found.get(O.actor))))
        is_known = teller and (gain.via == "told" or (gain.via == "heard" and _is_spoken_by(readings[record], teller)))
        # What she has of him only through a guise is no surer than her guess at who wears it.
        attitudes = [gain.attitude or "knows"]
        if gain.claim and gain.claim.subject != claim.subject:
            attitudes += guesses.get(gain.claim.subject, ())
        belief = Belief(
            claim=session.catalog.spelt(claim),
            text=_said(reader, claim),
            record=_id(reader, record),
            via=gain.via,
            teller=teller.id if teller and is_known else None,
            attitude=max(attitudes, key=_SURENESS.index),
            confidence=cast(float | None, found.get(O.confidence)),
        )
        key = claim.predicate, reader.aliases.get(cast(Name, claim.object), claim.object), claim.affirms, claim.at
        beliefs.setdefault(key, (gain.tick, cast(int, found[O.order]), belief))
    return [each[2] for each in sorted(beliefs.values(), key=lambda each: (-each[0], -each[1], each[2].text))]


def _id(reader: Reader, record: int) -> str:
    return cast(Name, reader.session.terms.value(record)).id


def _said(reader: Reader, claim: Claim) -> str:
    return reader.render([wording.sentence(reader.session, claim)])[0]


def _in_short(reader: Reader, profile: Profile, grounds: set[int]) -> str:
    calendar, drawn = calendar_of(reader.session), _conclusions(reader)
    concluded = {_id(reader, each) for each in drawn}
    # Where he is, and his name, stand elsewhere in her prompt.
    beliefs = [
        each
        for each in profile.beliefs
        if (spelt := claims.spell(each.claim)).predicate not in ("located-in", "is-called") or spelt.at is not None
    ]
    sentences = []
    for each in beliefs[:_MOST_BELIEFS_SAID]:
        source = f" (from {reader.render([[Name(each.teller)]])[0]})" if each.teller else ""
        how = ", you conclude" if each.record in concluded else _HOW_SURELY.get(each.attitude, "")
        sentences.append(f"{each.text.removesuffix('.')}{how}{source}.")
    if felt := mood_words.towards([("them", profile.feelings.vector)]):
        sentences.append(felt)
    if count := len(profile.clashes):
        what = "know or have concluded" if grounds & drawn else "know"
        sentences.append(f"Their word has clashed with what you {what} {_TIMES.get(count, f'{count} times')}.")
    if profile.word:
        sentences.append(_WORD[profile.word])
    if profile.last_met is not None and not profile.present and calendar.unit:
        sentences.append(f"You last met {calendar.ticks_ago(reader.tick - profile.last_met)}.")
    return f"Of {profile.name}: {' '.join(sentences)}" if sentences else ""
