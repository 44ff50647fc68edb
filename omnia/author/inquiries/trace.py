"""`trace`: a rumour's path back to its origin."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, cast

from omnia.author import past
from omnia.author.narration import Narration, tick_of
from omnia.author.replies import Hop, Trail
from omnia.author.requests import Trace
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.catalog import RECORD
from omnia.knowledge.core.claim_rows import put, rows_of
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.gains import Gain, Pair, gains
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.reasoning.grounds import Ground
from omnia.values import Name, Value, to_json


def trace(session: Session, request: Trace) -> Trail:
    tick = tick_of(session, request)
    reader, claim = Reader(session, request.holder, tick), None
    if request.claim is not None:
        claim = session.catalog.resolve(request.claim)
        (leads,) = put(session, tick, [(reader.name, claim)], "lead")
        starts = reader.asking(record for _, record in leads)
    else:
        entry = session.catalog.require(request.record or "", "the record", RECORD)
        owners = session.store.objects(entry.name, O.to if entry.sort == "telling" else O.holder)
        holder = owners[0] if owners and reader.is_narrator else reader.name
        starts = [(session.terms.code(holder), session.terms.code(entry.name))]
    paths = _Paths(session, tick, starts)
    starts.sort(key=lambda pair: paths.moments[pair[1]])
    return Trail.model_validate({"paths": [path for start in starts for path in paths.back_from(start, claim)]})


class _Lead(NamedTuple):
    """An agent and a record of hers, with the claim that she drew from it, and when."""

    pair: Pair
    claim: Claim | None
    tick: int


class _Paths:
    def __init__(self, session: Session, tick: int, starts: list[Pair]) -> None:
        self._session, self._tick = session, tick
        self._narration = Narration(session, tick)
        self._narrator = session.terms.code(O.Narrator)
        self._asked: set[Pair] = set()
        self._sources: dict[int, Pair] = {}
        self._twists: dict[int, Value] = {}
        self._gains: dict[Pair, list[Gain]] = {}
        self._fields: dict[int, dict[Name, Value]] = {}
        self.moments: dict[int, tuple[int, int]] = {}
        self._learn(starts)

    def _learn(self, pairs: Collection[Pair]) -> None:
        """Of these, and of all the tellings behind them at once."""
        session, tick = self._session, self._tick
        (hearsay,) = session.solve(tick, "hearsay", asked=pairs)
        self._sources |= {telling: (teller, source) for telling, teller, source in hearsay}
        asked = {*pairs, *((teller, source) for _, teller, source in hearsay)}
        (twisted,) = session.solve(tick, "twist", asked=asked)
        self._twists |= {telling: session.terms.value(twist) for telling, twist in twisted}
        self._gains |= gains(session, tick, asked)
        self._fields |= session.store.describe({record for _, record in asked}, O.from_, O.actor, O.concluded_by)
        self.moments |= self._narration.moments(record for _, record in asked)
        self._asked |= asked

    def back_from(self, start: Pair, claim: Claim | None) -> Iterator[list[Hop]]:
        """A path forks at a conclusion. One that is met a second time is not followed again."""
        if start[0] == self._narrator and start not in self._gains and self.moments[start[1]][0] <= self._tick:
            # She follows an event without coming by it, and it has no source.
            yield [self._hop(start, Gain(self.moments[start[1]][0], "seen", None, None), None)]
        ahead: list[tuple[_Lead, list[Hop]]] = [(_Lead(start, claim, self._tick), [])]
        followed: set[tuple[Pair, Claim | None]] = set()
        while ahead:
            (pair, claim, tick), path = ahead.pop()
            if pair not in self._asked:
                self._learn([pair])
            leads: list[_Lead] = []
            if pair in self._gains:
                gain = max(self._gains[pair], key=lambda each: _likeness(each.claim, claim))
                claim = gain.claim or claim
                path.append(self._hop(pair, gain, claim))
                is_fork = O.concluded_by in self._fields[pair[1]]
                if not is_fork or (pair, claim) not in followed:
                    followed.add((pair, claim))
                    leads = self._behind(_Lead(pair, claim, tick), gain)
            ahead += ((lead, path.copy() if len(leads) > 1 else path) for lead in reversed(leads))
            if path and not leads:
                yield path

    def _behind(self, lead: _Lead, gain: Gain) -> list[_Lead]:
        (agent, record), claim, _ = lead
        fields = self._fields[record]
        if record in self._sources:
            return [_Lead(self._sources[record], claim, self.moments[record][0])]
        if O.concluded_by in fields:
            thought = past.thought_of(self._session, cast(Name, self._session.terms.value(record)))
            found = past.retrace(self._session, thought, lead.tick)
            premises = dict.fromkeys(_records_in(found.ground)) if found else ()
            return [_Lead((agent, each), had, lead.tick) for each, had in premises]
        if gain.via in ("heard", "said") and O.actor in fields and claim and not self._is_lie(record, claim):
            return self._voiced(cast(Name, fields[O.actor]), record, claim)
        return []

    def _voiced(self, speaker: Name, event: int, claim: Claim) -> list[_Lead]:
        """The record by which he held what he said or, if that had been displaced, the latest that had given it."""
        session, tick = self._session, self.moments[event][0]
        code, given = session.terms.code(speaker), rows_of(session, [(speaker, claim)])
        voiced, grounds = session.solve(tick, "voiced", "rests_on", asked=[(code, event)], **given)
        current = {row[-1] for row in grounds}
        best = max(voiced, key=lambda row: (row[1] in current, *row[2:]), default=None)
        return [] if best is None else [_Lead((code, best[1]), claim, tick)]

    def _is_lie(self, event: int, claim: Claim) -> bool:
        return any(node == claim.node for _, _, node in self._session.store.about([event], (O.lies,)))

    def _hop(self, pair: Pair, gain: Gain, claim: Claim | None) -> Hop:
        (agent, record), narration = pair, self._narration
        teller = self._fields[record].get(O.actor if gain.via == "heard" else O.from_)
        is_lie = gain.via in ("heard", "said") and claim is not None and self._is_lie(record, claim)
        return Hop.model_validate(
            {
                **(narration.stated(record, gain.claim) if gain.claim else narration.unstated(agent, [record])[record]),
                "tick": gain.tick,
                "holder": None if agent == self._narrator else narration.id(agent),
                "via": None if agent == self._narrator else gain.via,
                "teller": None if teller is None else to_json(teller),
                "twist": "lie" if is_lie else self._twists.get(record),
            }
        )


def _records_in(ground: Ground) -> Iterator[tuple[int, Claim | None]]:
    """A helper, or a conclusion that she drew only in passing, has no record, and gives way to its own premises."""
    ahead, seen = ground.premises[::-1], set[int]()
    while ahead:
        premise = ahead.pop()
        if premise.record is not None:
            yield premise.record, premise.claim
        elif premise.ground and id(premise.ground) not in seen:
            seen.add(id(premise.ground))
            ahead += reversed(premise.ground.premises)


def _likeness(given: Claim | None, passed_on: Claim | None) -> int:
    """An event may give several claims. The one that was passed on, even distorted, is taken to be the most alike."""
    return sum(a == b for a, b in zip(given, passed_on, strict=True)) if given and passed_on else 0
