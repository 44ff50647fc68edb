"""What each rule of mind last gave for each agent, kept for as long as nothing that it reads has changed.

She still starts afresh each time. This only spares running a rule whose answer is known.
"""

from collections.abc import Collection, Hashable
from typing import NamedTuple

from omnia.knowledge.claims import Claim
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning.footprints import ANY, Footprint
from omnia.values import Value

Rows = list[tuple[Value | Claim, ...]]
_MOST_KEPT = 100_000


class _Answer(NamedTuple):
    rows: Rows
    tick: int
    # It holds at later ticks too.
    lasts: bool
    footprint: Footprint


class Answers:
    def __init__(self, kept: dict[int, dict[Hashable, _Answer]] | None = None, count: int = 0) -> None:
        # By agent, and by the rule and the thoughts that it was run on.
        self._kept, self._count = kept or {}, count
        self._stamp: object = None

    def get(self, agent: int, key: Hashable, tick: int) -> Rows | None:
        found = self._kept.get(agent, {}).get(key)
        return found.rows if found and (found.tick == tick or (found.lasts and found.tick < tick)) else None

    def put(self, agent: int, footprint: Footprint, key: Hashable, tick: int, rows: Rows, *, lasts: bool) -> None:
        self._kept.setdefault(agent, {})[key] = _Answer(rows, tick, lasts, footprint)
        self._count += 1 + len(rows)

    def forget(self, agent: int) -> None:
        self._kept.pop(agent, None)

    def learn(self, agent: int, held: Collection[Value], said: Collection[Value]) -> None:
        """She has gained a record. It may have given her claims on these predicates, and of those some in words."""
        hers = self._kept.get(agent, {})
        for key, each in [(key, answer.footprint) for key, answer in hers.items()]:
            if each.events or _meets(each.held, held) or _meets(each.said, said):
                del hers[key]

    def resume(self, session: Session) -> None:
        """Before a write. All is void unless the last write that this saw is the one that it follows."""
        if self._stamp != session.stamp or self._count > _MOST_KEPT:
            self.clear()

    def clear(self) -> None:
        self._kept.clear()
        self._count = 0

    def copy(self) -> "Answers":
        return Answers({agent: dict(hers) for agent, hers in self._kept.items()}, self._count)

    def pause(self, session: Session) -> None:
        self._stamp = session.stamp


def of(session: Session) -> Answers:
    answers: Answers = session.kept.get(Answers) or session.kept.setdefault(Answers, Answers())
    return answers


def _meets(read: Collection[Value | None], changed: Collection[Value]) -> bool:
    return bool(changed) and (ANY in read or any(each in read for each in changed))
