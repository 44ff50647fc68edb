"""One search from start to end."""

import os
from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import Field

from omnia.errors import OmniaError
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.session import EngineName, Session
from omnia.knowledge.requests.base import Id, Shape, validated
from omnia.knowledge.scenes import plot
from omnia.solve.rehearsal import Path, Rehearsal
from omnia.solve.replies import Lack, Progress, Solution
from omnia.solve.search import Search
from omnia.solve.shortening import Shortening
from omnia.solve.stakes import Stakes
from omnia.story import saves
from omnia.story.results import Move
from omnia.world import session_of

_MOST_STATES = 2000


class _Request(Shape):
    player: Id
    ending: Id | None = None
    without: list[Id] = Field(default_factory=list)
    max_states: Annotated[int, Field(strict=True, ge=1)] | None = None


def solve(
    world: str | os.PathLike[str],
    *,
    player: str,
    ending: str | None = None,
    without: str | Sequence[str] = (),
    max_states: int | None = None,
    engine: EngineName = "sql",
    progress: Progress | None = None,
) -> Solution:
    """Search her moves for a short way to that ending, or to any that is not lost. The world is never changed.

    It starts where play would: as a scenario opens, or where a save was left.
    """
    things = [without] if isinstance(without, str) else list(without)
    request = validated(_Request, {"player": player, "ending": ending, "without": things, "max_states": max_states})
    with saves.new_world(world, None, saves.Setup(player=request.player), engine, replace=False) as copy:
        session = session_of(copy)
        with session.writing():
            targets = _targets(session, request.ending)
            solution = _solved(session, request, targets, progress or (lambda _states, _turns: None))
        # The way that got furthest has been kept, as one version.
        lacked = [] if solution.found else [Lack(ending=id_, why=copy.why(ending=id_).proof) for id_ in targets]
        return solution.model_copy(update={"lacked": lacked})


def _targets(session: Session, ending: str | None) -> list[str]:
    declared = plot.of(session)
    if ending is not None:
        return [declared.ending(ending).id]
    if not (targets := [id_ for id_, each in declared.endings.items() if each.outcome != "lost"]):
        remedy = "Name one (--ending), or add one that is won." if declared.endings else "Add an o:Ending."
        raise OmniaError("invalid", f"the world has no ending{' that is not lost' * bool(declared.endings)}. {remedy}")
    return targets


def _solved(session: Session, request: _Request, targets: Collection[str], progress: Progress) -> Solution:
    player = session.catalog.agent(request.player, "the player")
    without = {session.catalog.require(id_, "the thing", ENTITY).name for id_ in request.without}
    rehearsal = Rehearsal(session, player, without)
    likely, whole = (Stakes(session, player, targets, rehearsal.cues, in_full=each) for each in (False, True))
    most, is_patient = request.max_states or _MOST_STATES, request.max_states is not None
    search = first = Search(rehearsal, likely, targets, whole)
    path, states = first.run(most, progress, is_patient=is_patient), first.states
    if path is None and first.is_narrow and not first.is_cut_short:
        search = Search(rehearsal, whole, targets, None)
        path = search.run(most - states, lambda met, turns: progress(first.states + met, turns), is_patient=is_patient)
        states += search.states
    if path is not None:
        spaces = first.spaces | search.spaces
        path = path and Shortening(rehearsal, targets, spaces, lambda: progress(states, rehearsal.turns)).of(path)
        moves = _moves(rehearsal, path)
        return Solution(
            found=True, ending=rehearsal.ending, moves=moves, states=states, exhaustive=False, nearest=[], lacked=[]
        )
    is_whole = not (search.is_cut_short or search.is_narrow or whole.is_partial or search.has_gossip)
    nearest = _moves(rehearsal, first.nearest.path if first.nearest else ())
    return Solution(
        found=False,
        ending=None,
        moves=[],
        states=states,
        exhaustive=is_whole,
        nearest=nearest,
        lacked=[],
    )


def _moves(rehearsal: Rehearsal, path: Path) -> list[Move]:
    """It leaves the rehearsal at the path's end."""
    moves = []
    for n, offer in enumerate(path):
        rehearsal.go_to(path[:n])
        moves.append(next(move for move, each in rehearsal.offers.listed([offer.verb]) if each == offer))
    rehearsal.go_to(path)
    return moves
