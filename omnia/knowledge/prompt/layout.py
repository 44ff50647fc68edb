"""How admitted records are set out as a prompt: headings, dates, and a mark on what is outdated."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from omnia.graph.vocabulary import LABEL, TYPE, O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.catalog import FIGURE
from omnia.knowledge.core.records import fields_of
from omnia.knowledge.core.wording import Contents, Passage
from omnia.knowledge.prompt import glosses
from omnia.knowledge.prompt.reasons import Reasons, regard_of
from omnia.knowledge.read.reader import Reader, Reading
from omnia.values import Name, Value

_HEADINGS = {
    "view": "In view now:",
    "known": "You know:",
    "archive": "From longer ago, in short:",
    "remembered": "You remember:",
    "told": "You were told:",
    "read": "You read:",
    "concluded": "You have concluded:",
    "believed": "You believe:",
    "suspected": "You suspect:",
    "doubted": "You doubt:",
    "said": "You told others:",
    "glimpsed": "You saw earlier, and it may have changed since:",
    "outdated": "Outdated, no longer so:",
    "mind": "On your mind:",
    "moment": "Just now:",
    "canon": "True now:",
    "story": "What has happened:",
    "former": "Outdated, no longer true:",
}
_BY_ATTITUDE: dict[Value, str] = {
    O.Knows: "known",
    O.Remembers: "remembered",
    O.Believes: "believed",
    O.Suspects: "suspected",
    O.Doubts: "doubted",
}
_HEARD = "You heard"
_TAKEN_FROM_EVENTS = (
    ("sight", O.Sight, LABEL, "You saw"),
    ("sound", O.Sound, O.speech, _HEARD),
    ("own words", O.Sound, O.speech, "You said"),
)
_DATED = ("remembered", "told", "read", "said", "story")
_BY_SUBJECT = ("view", "glimpsed", "canon")
_REJECTED = "You hold that this is outdated or untrue."
_A_LIE = "This was a lie."
_LEAST_TO_SHARE = 200
_CLOSING = "You know nothing more of this story than what stands above."


class Line(NamedTuple):
    record: int
    section: str
    text: str
    moment: tuple[int, int]
    is_outdated: bool
    is_story: bool
    # The same without its reasons, for where the whole does not fit.
    brief: str = ""


class Occasion(NamedTuple):
    """How a prompt is set out for one who is about to speak or act."""

    # The story's time, by which memories are dated as people say it.
    second: int | None = None
    # Records that have just reached her, which stand last, under a heading of their own.
    moment: Sequence[int] = ()
    # Records that come before the rest of her memory, the first first.
    recalled: Sequence[int] = ()
    # Follow a text with the claim that it stands for, so that she says it in words that can be checked.
    spells_claims: bool = False
    # Lines that are no records, such as her mood and her dossiers in short. Each must be made of her view alone.
    notes: Sequence[str] = ()
    # What was talked of just before. Its keywords still call up lore.
    earlier: str = ""


class Lines:
    """The line of each admitted record."""

    def __init__(
        self, reader: Reader, readings: Mapping[int, Reading], in_view: Collection[int], occasion: Occasion
    ) -> None:
        session = reader.session
        self._occasion = occasion
        self._moment = set(occasion.moment)
        self._reader = reader
        self._readings = readings
        self._in_view = in_view
        self._calendar = calendar_of(session)
        self._fields = fields_of(
            session,
            readings,
            TYPE,
            O.tick,
            O.second,
            O.order,
            O.claim,
            O.attitude,
            O.via,
            O.intent,
            O.confidence,
            O.depth,
            O.from_,
        )
        asked = reader.asking(record for record in readings if record not in in_view)
        wanted = "outdated", "gone", "glimpsed", "cover_story", "unsaid"
        outdated, gone, glimpsed, covering, unsaid = reader.solve(*wanted, asked=asked, viewer=[(reader.code,)])
        self._unsaid = {session.terms.value(claim) for (claim,) in unsaid}
        self._cover_stories = {telling for (telling,) in covering}
        self._gone, self._glimpsed = {fact for (fact,) in gone}, {fact for (fact,) in glimpsed}
        self._outdated = set(outdated)
        events = [record for record, fields in self._fields.items() if fields[TYPE] == O.Event]
        self._unfollowed = set(
            session.solve(reader.tick, "unfollowed", asked=reader.asking(events))[0] if events else ()
        )
        spoken = [each for each in events if "own words" in readings[each].parts]
        self._lies = set(
            reader.solve("owned_lie", asked=reader.asking(spoken), viewer=[(reader.code,)])[0] if spoken else ()
        )
        self._contents = Contents(session, [*events, *self._gone])
        self._reasons = Reasons(reader, readings.keys())
        spelt = self._spelt_claims() if occasion.spells_claims else {}
        taken = [(event, claim) for event in events for claim, _, _ in self._taken(event)]
        self._glosses = glosses.sentences(reader, [*spelt.items(), *taken])
        notes = {record: self._notes(record) for record in readings}
        for record, claim in spelt.items():
            notes[record] = [" (That is: ", *wording.embedded(self._glosses[record, claim]), ")", *notes[record]]
        rendered = dict(zip(notes, reader.render(list(notes.values())), strict=True))
        self._lines = {record: self._line(record, rendered[record]) for record in readings}
        for record in (
            each for each in readings if each in self._reasons.conclusions or self._reasons.is_doubted(each)
        ):
            (brief,) = reader.render([self._notes(record, in_full=False)])
            self._lines[record] = self._lines[record]._replace(brief=self._line(record, brief).text)
        # An earlier sight of what she now sees, or knows anyway, adds nothing.
        sure = {line.text for line in self._lines.values() if line.section in ("view", "known")}
        for record, line in self._lines.items():
            if line.section == "glimpsed" and line.text in sure:
                self._lines[record] = line._replace(text="")

    def __getitem__(self, record: int) -> Line:
        return self._lines[record]

    def _spelt_claims(self) -> dict[int, Claim]:
        session = self._reader.session
        nodes = {
            record: session.terms.code(fields[O.claim])
            for record, fields in self._fields.items()
            if O.claim in fields and "gist" not in self._readings[record].parts
        }
        worded = [record for record, _, _ in session.store.about(nodes, (O.text,))]
        loaded = claims.load(session.store, {nodes[record] for record in worded})
        return {record: loaded[nodes[record]] for record in worded}

    def _date(self, fields: Mapping[Name, Value]) -> str:
        """What is of tick 0 is timeless, unless it says when it was."""
        calendar, now, tick = self._calendar, self._occasion.second, cast(int, fields[O.tick])
        if now is not None and (tick or O.second in fields):
            return f"({calendar.ago(cast(int, fields.get(O.second, tick * calendar.tick_seconds)), now)}) "
        return f"({calendar.ticks_ago(self._reader.tick - tick)}) " if calendar.unit and tick else ""

    def _is_outdated(self, record: int, claim: Value | None) -> bool:
        return claim is not None and (record, self._reader.session.terms.code(claim)) in self._outdated

    def _line(self, record: int, notes: str) -> Line:
        fields, reading = self._fields[record], self._readings[record]
        tick, is_outdated = cast(int, fields[O.tick]), self._is_outdated(record, fields.get(O.claim))
        if O.depth in fields:
            # A summary is written after the fact, so only its own `second` dates it. The deeper tell of longer ago.
            date = self._date(fields) if O.second in fields and self._occasion.second is not None else ""
            moment = -cast(int, fields[O.depth]), cast(int, fields[O.order])
            return Line(record, "archive", "\n  ".join(f"{date}{reading.text}".splitlines()), moment, False, True)
        section = self._section(record, is_outdated)
        if record in self._moment and section in _DATED:
            section = "moment"
        date = self._date(fields) if section in _DATED else ""
        text = f"{date}{lead_in(reading.parts)}{reading.text}{notes}"
        if record in self._reasons.conclusions:
            text = self._reader.render([self._reasons.sentence(record)])[0] + notes
        if reading.text == wording.NOTHING_TO_TELL and fields[TYPE] == O.Event:
            text = ""
        if fields[TYPE] == O.Fact and fields.get(O.claim) in self._unsaid:
            text = ""
        # A line break in a text must not pass for a heading or another entry.
        text = "\n  ".join(text.splitlines())
        return Line(record, section, text, (tick, cast(int, fields[O.order])), is_outdated, fields[TYPE] != O.Fact)

    def _section(self, record: int, is_outdated: bool) -> str:
        fields = self._fields[record]
        if self._reader.is_narrator:
            return "story" if fields[TYPE] != O.Fact else "former" if is_outdated else "canon"
        if fields[TYPE] == O.Event:
            return "remembered"
        if fields[TYPE] == O.Fact:
            if record in self._in_view:
                return "view"
            return "outdated" if is_outdated else "glimpsed" if record in self._glimpsed else "known"
        if record in self._reasons.conclusions:
            return "doubted" if self._reasons.is_doubted(record) else "concluded"
        section = "doubted" if self._reasons.is_doubted(record) else _BY_ATTITUDE[fields[O.attitude]]
        if fields[TYPE] == O.Telling:
            teller = self._reader.session.catalog.entry(cast(Name, fields[O.from_]))
            heard = "read" if O.document in teller.values else "told"
            return "said" if "gist" in self._readings[record].parts else section if section == "doubted" else heard
        return "remembered" if section == "known" and fields[O.via] == O.Witnessed else section

    def _notes(self, record: int, *, in_full: bool = True) -> Passage:
        fields, parts, reasons = self._fields[record], self._readings[record].parts, self._reasons
        if fields[TYPE] == O.Event:
            notes: Passage = []
            for claim, lead, verdict in self._taken(record):
                is_doubted = lead == _HEARD and reasons.is_doubted(record, claim)
                doubt = [" ", *reasons.of_doubt(record, claim, in_full=in_full)] if is_doubted else []
                # One reason will do for all that he said at once.
                in_full = in_full and not is_doubted
                notes += [f" ({lead} that ", *wording.embedded(self._glosses[record, claim]), verdict, *doubt, ")"]
            return notes
        if record in reasons.conclusions and not self._is_outdated(record, fields[O.claim]):
            return reasons.of_conclusion(record) if in_full else []
        if reasons.is_doubted(record):
            return [" (", *reasons.of_doubt(record, in_full=in_full), ")"]
        if self._reader.is_narrator or "gist" in parts:
            is_owned = fields.get(O.intent) == O.Deceptive and record not in self._cover_stories
            return [f" ({_A_LIE})"] if is_owned else []
        if fields[TYPE] == O.Fact:
            return (
                [" (", self._contents.claims(record)[0].subject, " is gone from there.)"]
                if record in self._gone
                else []
            )
        if self._is_outdated(record, fields.get(O.claim)):
            return [f" ({_REJECTED})"]
        confidence = cast(float, fields.get(O.confidence, 1))
        if confidence < 1:
            return [f" (You are about {confidence:.0%} sure.)"]
        return (
            [" (You only suspect that it is true.)"]
            if (fields[TYPE], fields[O.attitude]) == (O.Telling, O.Suspects)
            else []
        )

    def _taken(self, event: int) -> Iterator[tuple[Claim, str, str]]:
        """The claims that she took from an event whose words may not spell them out, each with a lead and a mark."""
        fields, parts = self._contents.fields[event], self._readings[event].parts
        for part, sense, words, lead in _TAKEN_FROM_EVENTS:
            for claim in self._contents.claims(event, sense) if part in parts else ():
                if sense == O.Sound and (event, self._reader.session.terms.code(claim.node)) in self._unfollowed:
                    continue
                if part == "own words" and (event, self._reader.session.terms.code(claim.node)) in self._lies:
                    yield claim, lead, f" {_A_LIE}"
                    continue
                is_outdated = part != "own words" and self._is_outdated(event, claim.node)
                if is_outdated or words in fields or (part == "sound" and self._reasons.is_doubted(event, claim)):
                    yield (
                        claim,
                        lead,
                        "" if not is_outdated else " That is outdated." if part == "sight" else f" {_REJECTED}",
                    )


def lead_in(parts: Collection[str]) -> str:
    if "sight" in parts or "label" in parts:
        return ""
    return "You heard, without seeing: " if "sound" in parts else "You said: " if "own words" in parts else ""


class Layout:
    """Takes lines while the whole text stays within the budget."""

    def __init__(self, reader: Reader, place: Name | None, budget: int | None, second: int | None) -> None:
        self._reader = reader
        self._room = float("inf") if budget is None else 4.0 * budget
        self._sections: dict[str, dict[str, Line]] = {}
        self._opening = next((each for each in _openings(reader, place, second) if len(each) <= self._room), "")
        self._room -= len(self._opening)
        self._pinned: dict[int, Line] = {}
        for part in filter(None, _cut_to_fit(persona_of(reader).splitlines(), self._room / 2, 1)):
            self._opening += f"\n{part}"
            self._room -= len(part) + 1

    def pin(self, lines: Sequence[Line], share: float = 1) -> None:
        """Add lines that are cut short rather than left out. Pinned again, they grow by this share of the room."""
        allowance = self._room * share
        for line in self._pinned.values():
            if self._sections.get(line.section, {}).pop(line.text, None):
                allowance, self._room = allowance + len(line.text) + 3, self._room + len(line.text) + 3
        allowance -= sum(len(_HEADINGS[name]) + 2 for name in {line.section for line in lines} - self._sections.keys())
        texts = _cut_to_fit([line.text for line in lines], allowance, 3)
        cut = {line.record: line._replace(text=text) for line, text in zip(lines, texts, strict=True)}
        self._pinned = {}
        self.fill(cut.values())
        self._pinned = cut

    def fill(self, lines: Iterable[Line], share: float = 1) -> None:
        """Add the lines that fit in this share of the room that is left. A text stands once under a heading."""
        allowance = self._room * share
        for line in lines:
            section = self._sections.get(line.section, {})
            margin = 3 + (0 if line.section in self._sections else len(_HEADINGS[line.section]) + 2)
            if (
                line.brief
                and line.text not in section
                and (line.brief in section or len(line.text) + margin > allowance)
            ):
                line = line._replace(text=line.brief)
            size = len(line.text) + margin
            if line.text and line.text not in section and line.record not in self._pinned and size <= allowance:
                self._sections[line.section] = section
                section[line.text] = line
                allowance -= size
                self._room -= size

    def finish(self) -> tuple[str, list[Line]]:
        blocks, shown = [self._opening] if self._opening else [], []
        for name in (name for name in _HEADINGS if name in self._sections):
            lines = sorted(self._sections[name].values(), key=lambda line: line.moment)
            if name in _BY_SUBJECT:
                lines.sort(key=lambda line: line.text.casefold())
            blocks.append("\n".join([_HEADINGS[name], *(f"- {line.text}" for line in lines)]))
            shown += lines
        if not self._reader.is_narrator and len(_CLOSING) + 2 <= self._room:
            blocks.append(_CLOSING)
        return "\n\n".join(blocks), shown


def _cut_to_fit(texts: Sequence[str], room: float, margin: int) -> list[str]:
    """Each text, or its start, where each also costs `margin`. Those after a long one get a third of the room."""
    kept, wanted = [], sum(len(text) + margin for text in texts)
    for text in texts:
        wanted -= len(text) + margin
        most = (room if room < _LEAST_TO_SHARE else max(room - wanted, room * 2 / 3)) - margin
        if len(text) > most:
            start = text[: max(int(most) - 1, 0)]
            text = start and re.sub(r"\s+\S{0,15}\Z", "", start) + "…"
        kept.append(text)
        room -= len(text) + margin if text else 0
    return kept


def persona_of(reader: Reader) -> str:
    values = {} if reader.is_narrator else reader.session.catalog.entry(reader.name).values
    parts = [
        [lead, *wording.scan(str(values[each]))]
        for each, lead in ((O.persona, ""), (O.voice, "Your voice: "))
        if each in values
    ]
    return "\n".join(" ".join(text.split()) for text in reader.render(parts))


def covers_of(reader: Reader) -> list[Line]:
    """The cover story of each guard that is shut. It stands among what she knows, and is no record."""
    found = reader.session.store.describe([guard for (guard,) in reader.company.get("closed_guard", ())], O.cover)
    covers = {guard: wording.scan(str(fields[O.cover])) for guard, fields in found.items() if fields}
    texts = sorted(zip(reader.render(list(covers.values())), covers, strict=True))
    return [Line(guard, "known", " ".join(text.split()), (0, 0), False, False) for text, guard in texts]


def notes_of(reader: Reader, occasion: Occasion) -> list[Line]:
    notes = [*occasion.notes, *regard_of(reader)]
    return [Line(0, "mind", " ".join(note.split()), (0, n), False, False) for n, note in enumerate(notes)]


def _openings(reader: Reader, place: Name | None, second: int | None) -> list[str]:
    """Who she is, where and when: the fullest way to say it first."""
    session = reader.session
    calendar = calendar_of(session)
    time = f" It is {calendar.unit} {reader.tick}." if calendar.unit and calendar.length == 1 else ""
    if second is not None:
        time = f" It is {calendar.part_of_day(second)}."
    who: Passage = ["You are the narrator"] if reader.is_narrator else ["You are ", reader.name]
    where: Passage = []
    if place is not None:
        entry = session.catalog.entry(place)
        where = [
            ", carried by " if entry.sort in FIGURE else ", at " if entry.values.get(O.level) == O.Poi else ", in ",
            place,
        ]
    return [" ".join(text.splitlines()) for text in reader.render([[*who, *where, ".", time], [*who, "."]])]
