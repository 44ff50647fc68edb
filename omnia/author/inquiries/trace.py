"""`trace`: a rumour's path back to its origin."""

from collections.abc import Iterator
from typing import Any

from omnia.author.narration import Narration, tick_of
from omnia.author.replies import Trail
from omnia.author.requests import Trace
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.catalog import RECORD
from omnia.knowledge.core.claim_rows import put
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.gains import Gain, Pair, gains
from omnia.knowledge.read.reader import Reader
from omnia.values import to_json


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
    found = (list(paths.back_from(start, claim)) for start in sorted(starts, key=lambda pair: paths.moments[pair[1]]))
    return Trail.model_validate({"paths": [path for path in found if path]})


class _Paths:
    def __init__(self, session: Session, tick: int, starts: list[Pair]) -> None:
        (hearsay,) = session.solve(tick, "hearsay", asked=starts)
        self._sources = {telling: (teller, source) for telling, teller, source in hearsay}
        asked = {*starts, *self._sources.values()}
        (twisted,) = session.solve(tick, "twist", asked=asked)
        self._twists = {telling: session.terms.value(twist) for telling, twist in twisted}
        self._gains = gains(session, tick, asked)
        self._narration = Narration(session, tick)
        self._narrator = session.terms.code(O.Narrator)
        self._tick = tick
        self._fields = session.store.describe({record for _, record in asked}, O.from_, O.actor)
        self.moments = self._narration.moments(self._fields)

    def back_from(self, start: Pair, claim: Claim | None) -> Iterator[dict[str, Any]]:
        pair: Pair | None = start
        if start[0] == self._narrator and start not in self._gains and self.moments[start[1]][0] <= self._tick:
            # She follows an event without coming by it, and it has no source.
            yield self._hop(start, Gain(self.moments[start[1]][0], "seen", None, None))
        while pair is not None and pair in self._gains:
            gain = max(self._gains[pair], key=lambda each: _likeness(each.claim, claim))
            yield self._hop(pair, gain)
            pair, claim = self._sources.get(pair[1]), gain.claim or claim

    def _hop(self, pair: Pair, gain: Gain) -> dict[str, Any]:
        (agent, record), narration = pair, self._narration
        teller = self._fields[record].get(O.actor if gain.via == "heard" else O.from_)
        return {
            **(narration.stated(record, gain.claim) if gain.claim else narration.unstated(agent, [record])[record]),
            "tick": gain.tick,
            "holder": None if agent == self._narrator else narration.id(agent),
            "via": None if agent == self._narrator else gain.via,
            "teller": None if teller is None else to_json(teller),
            "twist": self._twists.get(record),
        }


def _likeness(given: Claim | None, passed_on: Claim | None) -> int:
    """An event may give several claims. The one that was passed on, even distorted, is taken to be the most alike."""
    return sum(a == b for a, b in zip(given, passed_on, strict=True)) if given and passed_on else 0
