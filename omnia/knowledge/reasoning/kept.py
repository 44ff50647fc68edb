"""Her thoughts as they have been written."""

from collections.abc import Collection
from typing import NamedTuple, cast

from omnia.knowledge.claims import Claim
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning.rounds import Regard, Standing, Thoughts
from omnia.values import LARGEST_INTEGER, Name


class Kept(NamedTuple):
    # When she last reasoned, if she has.
    tick: int | None
    conclusions: dict[Claim, Standing]
    # Each with its node.
    doubts: dict[tuple[Name, Claim], int]
    trusts: dict[Name, int]

    @property
    def thoughts(self) -> Thoughts:
        return Thoughts(frozenset(self.conclusions), Regard(frozenset(self.doubts), frozenset(self.trusts)))


def of(session: Session, agents: Collection[int], tick: int | None = None) -> dict[int, Kept]:
    """As they stand at a tick or, with none, as each one's last reasoning left them."""
    value, wanted = session.terms.value, ("last_reasoned", "her_conclusion", "her_doubt", "her_trust")
    lasts, conclusions, doubts, trusts = session.solve(
        LARGEST_INTEGER if tick is None else tick,
        *wanted,
        viewer=[(agent,) for agent in agents],
        at_last=[()] * (tick is None),
    )

    def claim(node: int) -> Claim:
        return cast(Claim, session.claim_terms.claim(value(node)))

    last = dict(cast(list[tuple[int, int]], lasts))
    found = {agent: Kept(last.get(agent), {}, {}, {}) for agent in agents}
    for agent, node, *standing in conclusions:
        found[agent].conclusions[claim(node)] = Standing(*standing)
    for agent, speaker, node, doubt in doubts:
        found[agent].doubts[cast(Name, value(speaker)), claim(node)] = doubt
    for agent, speaker, trust in trusts:
        found[agent].trusts[cast(Name, value(speaker))] = trust
    return found
