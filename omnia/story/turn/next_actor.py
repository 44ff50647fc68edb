"""Whose turn it is. It follows from the marks of earlier turns, so a resumed or undone game goes on the same."""

from collections.abc import Collection
from typing import cast

from omnia.graph.vocabulary import O
from omnia.knowledge.core.session import Session
from omnia.story import clock, rules
from omnia.values import Name

# Between two turns of the player's, at most so many of those with her act, and now and then one who is elsewhere.
_MOST_NEAR = 3
_ROUNDS_A_FAR_TURN = 3


def on_stage(session: Session, tick: int | None = None) -> dict[Name, Name]:
    """The space of each agent who can act."""
    (rows,) = rules.solve(session, clock.now(session).tick if tick is None else tick, "able")
    return dict(sorted(cast(list[tuple[Name, Name]], rows)))


def next_actor(session: Session, player: Name | None, passed: Collection[Name]) -> Name | None:
    """Those in `passed` have lost this turn, as their model failed."""
    spaces, last = on_stage(session), clock.last_mark(session)
    others = [agent for agent in spaces if agent != player and agent not in passed]
    hers = None if player is None else clock.last_mark(session, player)
    if player is None or player not in spaces:
        previous = last.actor if last else None
        return next((each for each in others if previous is None or each > previous), others[0] if others else None)
    if hers is None or last is None:
        return player
    marks = (
        clock.mark_of(session, turn) for turn in range(hers.turn + 1, min(last.turn, hers.turn + 2 * _MOST_NEAR) + 1)
    )
    gone = {mark.actor for mark in marks if mark}
    waiting = [agent for agent in others if agent not in gone]
    near = [agent for agent in waiting if spaces[agent] == spaces[player]]
    if near and last.turn - hers.turn + len(passed) < _MOST_NEAR:
        addressed = _addressed(session, hers.turn)
        return min(near, key=lambda agent: (agent not in addressed, _last_turn(session, agent)))
    rounds = len(session.store.subjects(O.turn_of, player))
    far = [agent for agent in spaces if spaces[agent] != spaces[player]]
    due = far[rounds // _ROUNDS_A_FAR_TURN % len(far)] if far and rounds % _ROUNDS_A_FAR_TURN == 0 else None
    return due if due in waiting and gone.isdisjoint(far) else player


def _last_turn(session: Session, agent: Name) -> int:
    mark = clock.last_mark(session, agent)
    return mark.turn if mark else 0


def _addressed(session: Session, turn: int) -> set[object]:
    records = session.terms.codes(clock.records_of(turn)).values()
    return {value for _, _, value in session.store.about(list(records), (O.to, O.participant))}
