"""A state of a game: as much of the world as its stakes can tell apart."""

import bisect
from collections.abc import Hashable
from enum import IntEnum
from functools import cache
from typing import NamedTuple, cast

from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.scenes import plot
from omnia.knowledge.scenes.topics import ANY, Topic
from omnia.solve.rehearsal import Rehearsal
from omnia.solve.stakes import Stakes
from omnia.story import clock, rules
from omnia.values import Name, Truth, Value

# The relation that gives the rows of a mind for each that a condition may ask. Her thoughts follow from these.
_ASKED_BY = {
    "her_knowledge": ("o:knows", "o:refutes"),
    "her_hearsay": ("o:heard", "o:doubts", "o:trusts"),
    "her_word": ("o:said", "o:lied"),
}


class Worth(IntEnum):
    NONE = 0
    # It tells one state from another, and no more.
    MARK = 1
    LEAD = 2
    GAIN = 3


def _gain_if(is_one: bool) -> Worth:
    return Worth.GAIN if is_one else Worth.MARK


class State(NamedTuple):
    facts: frozenset[Hashable]
    # Those of them that may have brought her nearer to an ending that she wants.
    gains: frozenset[Hashable]
    # And those that no condition names, but that may lead to some: what else she has learnt, and can ask about.
    leads: frozenset[Hashable]
    # How many of the ticks that matter have come. Between two of those, it is never worse to be earlier.
    era: int
    second: int


class States:
    def __init__(self, rehearsal: Rehearsal, stakes: Stakes) -> None:
        self._rehearsal, self._stakes, self._session = rehearsal, stakes, rehearsal.session
        store, named = self._session.store, {each.mind for each in stakes.of_minds}
        agents = sorted(store.subjects(TYPE, O.Agent))
        self.others = [each for each in agents if each != stakes.player]
        # Where any mind matters, so does all that she may pass on or ask about.
        self.has_talk = bool(named and self.others)
        self._minds = [each for each in agents if named & {ANY, each} or (named and each == stakes.player)]
        self._asked = ["her_claim", *(name for name, its in _ASKED_BY.items() if any(map(stakes.asked.get, its)))]
        self._records = [each for each in stakes.topics if each.predicate == O.record and each.subject is not ANY]
        holders = {holder for holder, _ in stakes.evidence}
        self._guarded = [each for each in self.others if holders & {ANY, each}]
        self._claim = cache(self._session.claim_terms.claim)
        self.helps, self.worth = cache(stakes.helps), cache(self._worth)

    def now(self) -> State:
        stakes, now = self._stakes, clock.now(self._session)
        facts = {**self._of_the_world(now.tick), **self._of_minds(now.tick), **self._of_records(now.tick)}
        for id_ in plot.played(self._session).keys() & stakes.scenes.keys():
            facts["played", id_] = _gain_if(stakes.scenes[id_] != {False})
        if stakes.has_routines:
            facts["hour", calendar_of(self._session).date(now.second).hour] = Worth.MARK
        era = now.tick if stakes.turns_at is None else bisect.bisect_right(stakes.turns_at, now.tick)
        gains, leads = (frozenset(fact for fact in facts if facts[fact] is each) for each in (Worth.GAIN, Worth.LEAD))
        return State(frozenset(facts), gains, leads, era, now.second)

    def _of_the_world(self, tick: int) -> dict[Hashable, Worth]:
        session, player = self._session, self._stakes.player
        truths, found, concealed = rules.solve(session, tick, "truth", "has_found", "concealed", viewer=[(player,)])
        facts: dict[Hashable, Worth] = {("concealed", *row): Worth.MARK for row in concealed}
        facts |= {("found", *row): Worth.GAIN for row in found}
        for subject, predicate, value, sign, visibility in truths:
            # She has come somewhere new, has taken something, or has brought it to light.
            is_placed = predicate == O.located_in and visibility == O.Public and subject not in self.others
            is_freed = sign is Truth.TRUE if predicate == O.is_open else sign is Truth.FALSE and self._blocks(predicate)
            helps = self.helps(Topic(O.Narrator, predicate, subject, value))
            facts[subject, predicate, value, sign, visibility] = _gain_if(
                is_placed or is_freed or bool(helps - {False})
            )
        for agent in self._guarded:
            (shown,) = rules.solve(session, tick, "showed", listening=[(agent, self._rehearsal.offers.here.face)])
            facts |= {
                ("showed", agent, thing): Worth.GAIN for _, thing in shown if self._stakes.is_evidence(thing, [agent])
            }
        return facts

    def _blocks(self, predicate: Value) -> bool:
        return O.blocks in self._session.catalog.entry(cast(Name, predicate)).values

    def _of_minds(self, tick: int) -> dict[Hashable, Worth]:
        if not self._minds:
            return {}
        facts: dict[Hashable, Worth] = {}
        found = rules.solve(self._session, tick, *self._asked, viewer=[(each,) for each in self._minds])
        for relation, rows in zip(self._asked, found, strict=True):
            for agent, node, *more in rows:
                if (claim := self._claim(node)) and (worth := self.worth(relation, agent, claim)):
                    facts[relation, agent, claim, *more] = worth
        if self.has_talk and self._rehearsal.ending is None:
            facts |= {("topic", each): Worth.LEAD for each in self._rehearsal.offers.topics}
        return facts

    def _worth(self, relation: str, agent: Value, claim: Claim) -> Worth:
        topic, is_hers = Topic(agent, claim.predicate, claim.subject, claim.object), agent == self._stakes.player
        if relation in _ASKED_BY:
            is_asked = self._stakes.asks(_ASKED_BY[relation], topic)
            return _gain_if(self.helps(topic) != {False}) if is_asked else Worth.NONE
        # She must hold what another is to be told.
        if helps := self.helps(topic._replace(mind=ANY) if is_hers and self._is_told(topic) else topic):
            return _gain_if(helps != {False})
        values = self._session.catalog.entry(claim.predicate).values
        is_lasting = claim.at is not None or values[O.changes] is not Truth.TRUE
        if is_hers and self.has_talk and is_lasting and not claim.believers:
            return Worth.LEAD
        # Another value in its slot can put it out.
        is_rival = values[O.cardinality] == O.One and claim.affirms and self.helps(topic._replace(object=ANY))
        return Worth.MARK if is_rival else Worth.NONE

    def _is_told(self, topic: Topic) -> bool:
        return any(self.helps(topic._replace(mind=each)) for each in self.others)

    def _of_records(self, tick: int) -> dict[Hashable, Worth]:
        if not self._records:
            return {}
        written = self._session.catalog.entries(
            each.subject for each in self._records if isinstance(each.subject, Name)
        )
        topics = [each for each in self._records if each.subject in written]
        asked = [
            (agent, cast(Name, each.subject))
            for each in topics
            for agent in ([self._stakes.player, *self.others] if each.mind is ANY else [each.mind])
        ]
        (held,) = rules.solve(self._session, tick, "at_hand", asked=asked) if asked else [[]]
        rows = [*((ANY, each.subject) for each in topics), *held]
        return {("record", *row): _gain_if(self.helps(Topic(row[0], O.record, row[1])) != {False}) for row in rows}
