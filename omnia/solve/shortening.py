"""Make a way shorter: leave out each move that it can do without, and walk by the shortest ways between the rest."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import networkx

from omnia.solve.rehearsal import Path, Rehearsal
from omnia.solve.replies import Progress
from omnia.story.moves.offers import Offer
from omnia.values import Name


class _Errand(NamedTuple):
    space: Name | None
    # None if she need only be there.
    offer: Offer | None


class Shortening:
    def __init__(
        self,
        rehearsal: Rehearsal,
        targets: Collection[str],
        ways: Mapping[Name, Mapping[Offer, Name]],
        progress: Progress,
    ) -> None:
        self._rehearsal, self._targets, self._progress = rehearsal, targets, progress
        self._map: networkx.DiGraph[Name] = networkx.DiGraph()
        self._map.add_edges_from((a, b, {"by": offer}) for a, its in ways.items() for offer, b in its.items() if a != b)

    def of(self, path: Path) -> Path:
        errands, best = self._errands(path), path
        deeds = [each for each in errands if each.offer is not None]
        # She may have to end up somewhere, and seldom has to have been anywhere else.
        if (way := self._played([*deeds, *[errands[-1]] * (errands[-1:] != deeds[-1:])], (), len(best))) is not None:
            errands, best = [*deeds, *[errands[-1]] * (errands[-1:] != deeds[-1:])], way[-1]
        elif (way := self._played(errands, (), len(best))) is None:
            return path
        # From the end, so that what is played again after each cut is as short as it can be.
        end, span = min(len(errands), len(way) - 1), 1
        errands, best = errands[:end], way[-1]
        while end > 0:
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
        rehearsal, errands = self._rehearsal, []
        for n, offer in enumerate(path):
            rehearsal.go_to(path[:n])
            is_a_walk = offer.verb == "go" and offer.through is not None
            rehearsal.go_to(path[: n + is_a_walk])
            errands.append(_Errand(rehearsal.space or offer.to, None if is_a_walk else offer))
        return errands

    def _played(self, errands: Sequence[_Errand], start: Path, most: int) -> list[Path] | None:
        """The way at the start and after each errand, if it ends well within so many moves."""
        rehearsal, way = self._rehearsal, [start]
        rehearsal.go_to(start)
        for errand in errands:
            is_done = self._walk_to(errand.space) and (errand.offer is None or self._play(errand.offer))
            self._progress(0, rehearsal.turns)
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
            if not self._rehearsal.is_offered(go):
                self._play(Offer("open", go.through))
            if not self._play(go) or self._rehearsal.space != b:
                return False
        return True

    def _play(self, offer: Offer) -> bool:
        return self._rehearsal.is_offered(offer) and self._rehearsal.play(offer)
