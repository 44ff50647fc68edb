"""Make a way shorter: leave out each move that it can do without, and walk by the shortest ways between the rest."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import networkx

from omnia.solve.rehearsal import Path, Rehearsal
from omnia.story.moves.offers import Offer
from omnia.values import Name

# It stops trying after so many turns, so a long way may keep a move that it could do without.
_MOST_TURNS = 300


class _Errand(NamedTuple):
    space: Name | None
    # None if she need only be there.
    offer: Offer | None


class Shortening:
    def __init__(
        self,
        rehearsal: Rehearsal,
        targets: Collection[str],
        spaces: Mapping[Path, Name | None],
        progress: Callable[[], None],
    ) -> None:
        """`spaces` has where she was at the end of each path that the search played."""
        self._rehearsal, self._targets, self._spaces, self._progress = rehearsal, targets, spaces, progress
        self._map: networkx.DiGraph[Name] = networkx.DiGraph()
        for path, there in spaces.items():
            if path and path[-1].through and there and (here := spaces[path[:-1]]):
                self._map.add_edge(here, there, by=path[-1])

    def of(self, path: Path) -> Path:
        errands, last_turn = self._errands(path), self._rehearsal.turns + _MOST_TURNS
        # She may have to end up somewhere, and seldom has to have been anywhere else.
        deeds = [*(each for each in errands[:-1] if each.offer is not None), errands[-1]]
        if (way := self._played(deeds, (), len(path))) is not None:
            errands = deeds
        elif (way := self._played(errands, (), len(path))) is None:
            return path
        # From the end, so that what is played again after each cut is as short as it can be.
        errands, best = errands[: len(way) - 1], way[-1]
        end, span = len(errands) - 1, 1
        while end > 0 and self._rehearsal.turns < last_turn:
            start = max(end - span, 0)
            if (rest := self._played(errands[end:], way[start], len(best))) is not None:
                errands, best = [*errands[:start], *errands[end:]], rest[-1]
                end, span = start, span * 2
            elif span > 1:
                span = 1
            else:
                end -= 1
        return best

    def _errands(self, path: Path) -> list[_Errand]:
        """The search has met each point of the way."""
        return [
            _Errand(self._spaces[path[: n + 1]] or offer.to, None)
            if offer.through is not None
            else _Errand(self._space_before(path[:n]), offer)
            for n, offer in enumerate(path)
        ]

    def _space_before(self, path: Path) -> Name | None:
        """It does not stop between one wait and the next."""
        return next(self._spaces[path[:n]] for n in range(len(path), -1, -1) if path[:n] in self._spaces)

    def _played(self, errands: Sequence[_Errand], start: Path, most: int) -> list[Path] | None:
        """The way at the start and after each errand, if it ends well within so many moves."""
        rehearsal, way = self._rehearsal, [start]
        rehearsal.go_to(start)
        for errand in errands:
            is_done = self._walk_to(errand.space) and (errand.offer is None or self._play(errand.offer))
            self._progress()
            way.append(rehearsal.path)
            if rehearsal.ending is not None or not is_done or len(rehearsal.path) > most:
                break
        return way if rehearsal.ending in self._targets and len(rehearsal.path) <= most else None

    def _walk_to(self, space: Name | None) -> bool:
        here = self._rehearsal.space
        if here == space:
            return True
        if here not in self._map or space not in self._map or not networkx.has_path(self._map, here, space):
            return False
        for a, b in networkx.utils.pairwise(networkx.shortest_path(self._map, here, space)):
            go = self._map.edges[a, b]["by"]
            if not self._rehearsal.is_offered(go) and not self._play(Offer("open", go.through)):
                return False
            if not self._play(go) or self._rehearsal.space != b:
                return False
        return True

    def _play(self, offer: Offer) -> bool:
        return self._rehearsal.is_offered(offer) and self._rehearsal.play(offer)
