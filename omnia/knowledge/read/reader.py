"""The one door to a reader's view: which records she may have, and how each reads in her own names for things."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, cast

from omnia.datalog.sources import Row
from omnia.graph.vocabulary import O
from omnia.knowledge.core import guises, wording
from omnia.knowledge.core.records import remembered
from omnia.knowledge.core.session import Session, frozen
from omnia.knowledge.core.wording import Contents, Passage
from omnia.knowledge.read.guards import company
from omnia.knowledge.reasoning import kept
from omnia.knowledge.reasoning.kept import Kept
from omnia.knowledge.reasoning.rounds import Reasoner, Thoughts
from omnia.knowledge.requests.replies import Reason
from omnia.values import Name


class Reading(NamedTuple):
    text: str
    classification: str | None
    # Which parts of an event or a telling she has.
    parts: Collection[str]
    # The text with its mentions still apart.
    passage: Passage


_Parts = tuple[str, ...]


class _Worded(NamedTuple):
    """A record as it reads to any who have the same parts of it."""

    classification: str | None
    passage: Passage
    mentions: list[Name]
    # If it has no mentions.
    text: str


def cost_of(text: str) -> int:
    return (len(text) + 3) // 4


class Reader:
    """An agent at a tick or, with no holder, the narrator.

    Given `listeners`, even none, she keeps what she guards. She does without the classifications in `exclude`, the
    records that are `barred`, and whatever she has lost by the tick `still_at`. rules/read/screens.dl says what else.
    """

    def __init__(
        self,
        session: Session,
        holder: str | None,
        tick: int,
        listeners: Iterable[str] | None = None,
        shown: Collection[Name] = (),
        *,
        exclude: Collection[str] = (),
        barred: Collection[int] = (),
        still_at: int | None = None,
    ) -> None:
        self.session = session
        self.tick = tick
        self.is_narrator = holder is None
        self.name = O.Narrator if holder is None else session.catalog.agent(holder, "the holder")
        self.code = session.terms.code(self.name)
        # Her name for each entity that she has read of.
        self.names: dict[Name, str] = {}
        # The rows by which her lines are judged. She still holds what she guards, so these screen none of that.
        self.company: dict[str, list[Row]] = {}
        # Each record is put to the rules once, so a reader must not outlast a write.
        self._admitted: dict[int, Reading] = {}
        self._refused: dict[int, Reason] = {}
        # Whether her part of the search index has each of the tokens that are only marks.
        self.marked: dict[str, bool] = {}
        viewer: list[Row] = [(self.code,)]
        if listeners is not None:
            # She speaks before those whom she sees, so one in disguise listens as his guise.
            worn = guises.worn(session, tick)
            named = [session.catalog.figure(each, "the listener") for each in listeners]
            listening = [worn.get(each, each) for each in named if each not in (self.name, worn.get(self.name))]
            self.company = company(session, self.name, tick, listening, shown)
        if still_at is not None and still_at > tick:
            self.company["lost_later"] = session.solve(still_at, "has_lost", viewer=viewer)[0]
        # The rows under which anything that she reads is to be worked out.
        self.screen: dict[str, Collection[Row]] = {**self.company}
        self.screen["excludes"] = self.asking(session.terms.codes(exclude).values())
        # What she comes to by reasoning again under the screen, if that keeps anything from her.
        self.thoughts_screened: Thoughts | None = None
        if exclude or barred or "closed_guard" in self.company:
            self._screen_out([*barred])

    def _screen_out(self, barred: list[int]) -> None:
        given: dict[str, Collection[Row]] = {"viewer": [(self.code,)], **self.screen}

        def work_out() -> None:
            rows = [(each,) for each in barred]
            (self.screen["screened"],) = self.session.solve(self.tick, "to_screen", barred=rows, **given)

        work_out()
        if "closed_guard" in self.company and (pairs := self._aliased()):
            given["as_one"] = [*pairs, *(pair[::-1] for pair in pairs)]
            work_out()
        if unfounded := self._unfounded():
            barred += unfounded
            work_out()

    def _unfounded(self) -> list[int]:
        """Her conclusions that she would not draw without what is screened."""
        thoughts = self.thoughts
        if not thoughts or not (thoughts.conclusions or thoughts.trusts):
            return []
        if not self.solve("goes_without", viewer=[(self.code,)])[0]:
            return []
        screened = {record for _, record in self.screen["screened"]}
        secret = [claim for claim, each in thoughts.conclusions.items() if each.record in screened]
        reasoner = Reasoner(self.session, thoughts.tick or 0, {self.code: thoughts.conclusions}, self.screen, secret)
        self.thoughts_screened = again = reasoner.think()[self.code]
        return [each.record for claim, each in thoughts.conclusions.items() if claim not in again.conclusions]

    @cached_property
    def thoughts(self) -> Kept | None:
        """Her conclusions, doubts and trust, screened or not. None where nobody reasons."""
        if self.is_narrator or not self.session.reasons:
            return None
        return kept.of(self.session, [self.code], self.tick)[self.code]

    def solve(self, *wanted: str, **given: Collection[Row]) -> list[list[Row]]:
        """The rows of some relations, as if she had never had what is screened from her."""
        return self.session.solve(self.tick, *wanted, **given, **self.screen)

    @cached_property
    def aliases(self) -> dict[Name, Name]:
        """Each guise that she takes for someone, with whom."""
        value = self.session.terms.value
        return {cast(Name, value(guise)): cast(Name, value(who)) for guise, who in self._aliased()}

    def _aliased(self) -> list[Row]:
        return [] if self.is_narrator or not self.session.guises else self.solve("alias", viewer=[(self.code,)])[0]

    def asking(self, records: Iterable[int]) -> list[tuple[int, int]]:
        return [(self.code, record) for record in records]

    def read(self, records: Collection[int]) -> tuple[dict[int, Reading], dict[int, Reason]]:
        """What she reads of each record that she may have, and why she may not have each other one."""
        if fresh := [each for each in records if each not in self._admitted and each not in self._refused]:
            self._read(fresh)
        admitted = {record: self._admitted[record] for record in records if record in self._admitted}
        return admitted, {record: self._refused[record] for record in records if record not in admitted}

    def _read(self, records: list[int]) -> None:
        verdicts, held = self._verdicts(records), []
        for record in records:
            if isinstance(verdict := verdicts[record], str):
                self._refused[record] = verdict
            else:
                held.append((record, verdict))
        worded = remembered(self.session, _Worded, held, lambda fresh: _worded(self.session, fresh))
        self._learn({name for each in worded.values() for name in each.mentions} - self.names.keys())
        for (record, parts), (classification, passage, mentions, text) in worded.items():
            text = wording.render(passage, self.names) if mentions else text
            self._admitted[record] = Reading(text, classification, parts, passage)

    def _verdicts(self, records: list[int]) -> Mapping[int, Reason | _Parts]:
        """Of each: why she may not have it, or else the parts that she reads."""
        known, value = self._answered("verdict"), self.session.terms.value
        if fresh := [each for each in records if each not in known]:
            refusals, readings = self.solve("refusal", "reading", asked=self.asking(fresh))
            verdicts: dict[int, Any] = dict.fromkeys(fresh, ())
            for record, part in readings:
                verdicts[record] += (value(part),)
            known |= verdicts | {record: value(reason) for record, reason in refusals}
        return known

    def _answered(self, relation: str) -> dict[Any, Any]:
        """Shared with the turn's other readers who are her, at this tick and under this screen."""
        return self.session.answered((relation, self.code, self.tick, frozen(self.screen)))

    def admit(self, records: list[int]) -> list[int]:
        """Those that she may have, in the same order."""
        admitted, _ = self.read(records)
        return [record for record in records if record in admitted]

    def reading(self, record: int) -> Reading:
        """Of a record that has been admitted."""
        return self._admitted[record]

    def render(self, passages: list[Passage]) -> list[str]:
        self._learn({part for passage in passages for part in passage if isinstance(part, Name)} - self.names.keys())
        return [wording.render(passage, self.names) for passage in passages]

    def _learn(self, entities: set[Name]) -> None:
        joined = {guise: who for guise, who in self.aliases.items() if guise in entities} if entities else {}
        own = self.own_names(entities | set(joined.values()))
        self.names.update((name, text) for name, text in own.items() if name not in self.aliases)
        self.names.update((guise, f"{own[who]} (as {own[guise]})") for guise, who in joined.items())

    def own_names(self, entities: Collection[Name]) -> dict[Name, str]:
        """Her name for each, with no guise joined to its wearer."""
        session = self.session
        own: dict[Name, str] = {}
        for name, entry in session.catalog.entries(entities).items():
            own[name] = entry.label if self.is_narrator else entry.stranger
        if own and not self.is_narrator:
            own |= self._learnt(entities)
        return own

    def _learnt(self, entities: Collection[Name]) -> dict[Name, str]:
        terms, known = self.session.terms, self._answered("name")
        if fresh := [each for each in entities if each not in known]:
            (rows,) = self.solve("name", mentioned=self.asking(terms.codes(fresh).values()))
            value = terms.values({code for row in rows for code in row})
            known |= dict.fromkeys(fresh) | {value[entity]: wording.plain(value[name]) for entity, name in rows}
        return {each: known[each] for each in entities if known[each] is not None}


def _worded(session: Session, held: Collection[tuple[int, _Parts]]) -> dict[tuple[int, _Parts], _Worded]:
    fields = session.store.describe([record for record, _ in held], O.text, O.classification)
    made = {record for record, parts in held if parts or O.text not in fields[record]}
    contents, worded = Contents(session, made) if made else None, {}
    for record, parts in held:
        found = fields[record]
        passage = contents.passage(record, parts) if contents and record in made else wording.scan(str(found[O.text]))
        mentions = [part for part in passage if isinstance(part, Name)]
        text = "" if mentions else wording.render(passage, {})
        worded[record, parts] = _Worded(cast(str | None, found.get(O.classification)), passage, mentions, text)
    return worded
