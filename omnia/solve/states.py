"""A state of a game: as much of the world as its stakes can tell apart."""

import bisect
from collections.abc import Hashable, Iterator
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


class State(NamedTuple):
    facts: frozenset[Hashable]
    # Those of them that may have brought her nearer to an ending that she wants.
    gains: frozenset[Hashable]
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
        self._asked = ["her_claim", *(name for name, its in _ASKED_BY.items() if stakes.relations.intersection(its))]
        self._records = [each for each in stakes.topics if each.predicate == O.record and each.subject is not ANY]
        holders = (holder for guard in store.subjects(TYPE, O.Guard) for holder in store.objects(guard, O.holder))
        self._guarded = sorted(set(cast(Iterator[Name], holders))) if self.has_talk and stakes.tools else []
        self._claim = cache(self._session.claim_terms.claim)
        self.helps, self.matters = cache(stakes.helps), cache(self._matters)

    def now(self) -> State:
        stakes, now = self._stakes, clock.now(self._session)
        facts = {**self._of_the_world(now.tick), **self._of_minds(now.tick), **self._of_records(now.tick)}
        for id_ in plot.played(self._session).keys() & stakes.scenes.keys():
            facts["played", id_] = stakes.scenes[id_] != {False}
        if stakes.has_routines:
            facts["hour", calendar_of(self._session).date(now.second).hour] = False
        era = now.tick if stakes.turns_at is None else bisect.bisect_right(stakes.turns_at, now.tick)
        return State(frozenset(facts), frozenset(fact for fact, is_gain in facts.items() if is_gain), era, now.second)

    def _of_the_world(self, tick: int) -> dict[Hashable, bool]:
        session, player = self._session, self._stakes.player
        truths, found, concealed = rules.solve(session, tick, "truth", "has_found", "concealed", viewer=[(player,)])
        facts: dict[Hashable, bool] = {("concealed", *row): False for row in concealed}
        facts |= {("found", *row): True for row in found}
        for subject, predicate, value, sign in truths:
            is_hers = predicate == O.located_in and player in (subject, value)
            is_freed = sign is Truth.TRUE if predicate == O.is_open else sign is Truth.FALSE and self._blocks(predicate)
            helps = self.helps(Topic(O.Narrator, predicate, subject, value))
            facts[subject, predicate, value, sign] = is_hers or is_freed or bool(helps - {False})
        for agent in self._guarded:
            (shown,) = rules.solve(session, tick, "showed", listening=[(agent, self._rehearsal.offers.here.face)])
            facts |= {("showed", agent, thing): True for _, thing in shown if self._stakes.tools & {ANY, thing}}
        return facts

    def _blocks(self, predicate: Value) -> bool:
        return O.blocks in self._session.catalog.entry(cast(Name, predicate)).values

    def _of_minds(self, tick: int) -> dict[Hashable, bool]:
        if not self._minds:
            return {}
        facts: dict[Hashable, bool] = {}
        found = rules.solve(self._session, tick, *self._asked, viewer=[(each,) for each in self._minds])
        for relation, rows in zip(self._asked, found, strict=True):
            for agent, node, *more in rows:
                if (claim := self._claim(node)) and (is_gain := self.matters(agent, claim)) is not None:
                    facts[relation, agent, claim, *more] = is_gain
        if self.has_talk and self._rehearsal.ending is None:
            facts |= {("topic", each): True for each in self._rehearsal.offers.topics}
        return facts

    def _matters(self, agent: Value, claim: Claim) -> bool | None:
        """None if it does not, and otherwise whether it may be a gain."""
        if helps := self.helps(Topic(agent, claim.predicate, claim.subject, claim.object)):
            return helps != {False}
        values = self._session.catalog.entry(claim.predicate).values
        # Another value in its slot can put it out.
        if (
            values[O.cardinality] == O.One
            and claim.affirms
            and self.helps(Topic(agent, claim.predicate, claim.subject))
        ):
            return False
        is_lasting = claim.at is not None or values[O.changes] is not Truth.TRUE
        return True if agent == self._stakes.player and self.has_talk and is_lasting and not claim.believers else None

    def _of_records(self, tick: int) -> dict[Hashable, bool]:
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
        return {("record", *row): self.helps(Topic(row[0], O.record, row[1])) != {False} for row in rows}
