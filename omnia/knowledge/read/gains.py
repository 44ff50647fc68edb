"""How readers came by records, and the claims that each brought (rules/author/inquiries.dl)."""

from collections.abc import Collection
from typing import Literal, NamedTuple, cast

from omnia.graph.vocabulary import O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Attitude
from omnia.values import Name, Value

# An agent and a record.
Via = Literal["authored", "inferred", "evidence", "witnessed", "told", "said", "seen", "heard", "granted", "missed"]
Pair = tuple[int, int]

# Of two ways at one tick, the first here is named.
_VIA: dict[Value, Via] = {
    O.Granted: "granted",
    O.Seen: "seen",
    O.Sighted: "seen",
    O.Lost: "seen",
    O.Missed: "missed",
    O.Heard: "heard",
    O.Told: "told",
    O.Spoke: "said",
    O.Authored: "authored",
    O.Inferred: "inferred",
    O.Evidence: "evidence",
    O.Witnessed: "witnessed",
}
_RANK = {via: n for n, via in enumerate(dict.fromkeys(_VIA.values()))}


class Gain(NamedTuple):
    tick: int
    via: Via
    attitude: Attitude | None
    claim: Claim | None


def gains(session: Session, tick: int, asked: Collection[Pair]) -> dict[Pair, list[Gain]]:
    """For each pair that is held, how each claim first came, or how the record did if it brought none."""
    came, brought = session.solve(tick, "came_by", "brought", asked=asked)
    value = session.terms.value
    fields = session.store.describe({record for _, record in asked}, O.via, O.attitude)
    loaded = claims.load(session.store, {row[4] for row in brought})

    def via(record: int, way: int) -> Via:
        return _VIA[fields[record].get(O.via, value(way))]

    def attitude(term: Value | None) -> Attitude | None:
        return None if term is None else cast(Attitude, cast(Name, term).id.lower())

    found: dict[Pair, list[Gain]] = {}
    for agent, record, way, when, claim, held_as in brought:
        gain = Gain(when, via(record, way), attitude(value(held_as)), loaded[claim])
        found.setdefault((agent, record), []).append(gain)
    with_claims = set(found)
    for agent, record, way, when in came:
        if (agent, record) not in with_claims and value(way) != O.Narrated:
            written = None if value(way) == O.Spoke else fields[record].get(O.attitude)
            found.setdefault((agent, record), []).append(Gain(when, via(record, way), attitude(written), None))
    return {pair: _firsts(each) for pair, each in found.items()}


def _firsts(found: list[Gain]) -> list[Gain]:
    first: dict[Claim | None, Gain] = {}
    for gain in sorted(found, key=lambda gain: (gain.tick, _RANK[gain.via], repr(gain.claim))):
        first.setdefault(gain.claim, gain)
    return list(first.values())
