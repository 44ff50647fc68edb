"""Whose turn it is. It follows from the marks of earlier turns, so a resumed or undone game goes on the same."""

from collections.abc import Collection, Sequence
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


def next_actor(session: Session, players: Sequence[Name], passed: Collection[Name]) -> Name | None:
    """One who has yet to answer a player, or else the player who has waited longest.

    Those in `passed` have lost this turn, as their model failed.
    """
    spaces, last = on_stage(session), clock.last_mark(session)
    if not (able := sorted((each for each in players if each in spaces), key=lambda each: _last_turn(session, each))):
        others = [agent for agent in spaces if agent not in players and agent not in passed]
        previous = last.actor if last else None
        return next((each for each in others if previous is None or each > previous), others[0] if others else None)
    answering = (_answering(session, spaces, each, players, passed) for each in reversed(able))
    return next(filter(None, answering), able[0])


def answering(session: Session, player: Name, players: Collection[Name], passed: Collection[Name]) -> Name | None:
    """Who has a turn next on account of her last. What other players do has no bearing on it."""
    spaces = on_stage(session)
    return _answering(session, spaces, player, players, passed) if player in spaces else None


def _answering(
    session: Session, spaces: dict[Name, Name], player: Name, players: Collection[Name], passed: Collection[Name]
) -> Name | None:
    last, hers = clock.last_mark(session), clock.last_mark(session, player)
    if hers is None or last is None:
        return None
    since = range(hers.turn + 1, min(last.turn, hers.turn + 2 * _MOST_NEAR * len(players)) + 1)
    gone = [mark.actor for turn in since if (mark := clock.mark_of(session, turn))]
    others = [agent for agent in spaces if agent not in players]
    near, lit = [each for each in others if spaces[each] == spaces[player]], {spaces.get(each) for each in players}
    waiting = [agent for agent in others if agent not in passed and agent not in gone]
    # With several players, the turns that go on in other rooms are not hers to count.
    answers = last.turn - hers.turn if len(players) == 1 else sum(each in near for each in gone)
    if last.turn - hers.turn > len(since):
        return None
    if (near := [each for each in near if each in waiting]) and answers + len(passed) < _MOST_NEAR:
        addressed = _addressed(session, hers.turn)
        return min(near, key=lambda agent: (agent not in addressed, _last_turn(session, agent)))
    rounds = len(session.store.subjects(O.turn_of, player))
    far = [agent for agent in others if spaces[agent] not in lit]
    due = far[rounds // _ROUNDS_A_FAR_TURN % len(far)] if far and rounds % _ROUNDS_A_FAR_TURN == 0 else None
    return due if due in waiting and set(gone).isdisjoint(far) else None


def _last_turn(session: Session, agent: Name) -> int:
    mark = clock.last_mark(session, agent)
    return mark.turn if mark else 0


def _addressed(session: Session, turn: int) -> set[object]:
    records = session.terms.codes(clock.records_of(turn)).values()
    return {value for _, _, value in session.store.about(list(records), (O.to, O.participant))}
