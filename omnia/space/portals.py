"""How far sight and sound carry: the best product along portals, found as a shortest path over logarithms."""

import functools
import itertools
import math
from collections.abc import Collection, Iterable, Set
from typing import Literal, NamedTuple

import networkx as nx

Sense = Literal["sight", "sound"]

_TOLERANCE = 1e-9
_FAINTEST = 0.1
_CLOSED_PASSES = {"sight": 0.0, "sound": 0.25}
_BARRED = 1e6
_MOST_REMEMBERED = 256


class Passage(NamedTuple):
    """One direction of a portal between two spaces, with what it passes when open, from 0 to 1."""

    portal: int
    start: int
    end: int
    sound: float
    sight: float


class Leg(NamedTuple):
    """A passage on a route, with what it passes of one sense. Taken `backwards`, a one-way portal passes nothing."""

    passage: Passage
    passes: float
    backwards: bool

    def loss(self, sense: Sense) -> float:
        if self.passes:
            return -math.log(self.passes)
        # Any way that passes something is better. Of the rest, one that opening a door would mend says the most.
        return _BARRED * (3 if self.backwards else 1 if getattr(self.passage, sense) else 2)


class PortalMap:
    def __init__(self, passages: Iterable[Passage]) -> None:
        self._graph = nx.MultiDiGraph()
        for passage in passages:
            self._graph.add_edge(passage.start, passage.end, passage=passage)
        self._remembered = functools.lru_cache(_MOST_REMEMBERED)(self._strengths)
        self.portals_near = functools.lru_cache(_MOST_REMEMBERED)(self._portals_near)

    def strengths(self, origin: int, sense: Sense, gain: float, closed: Collection[int] = ()) -> dict[int, int]:
        """The strength, in whole percent, in each other space that a signal reaches before it fades."""
        return dict(self._remembered(origin, sense, gain, frozenset(closed)))

    def _strengths(self, origin: int, sense: Sense, gain: float, closed: frozenset[int]) -> dict[int, int]:
        if origin not in self._graph:
            return {}

        def loss(_start: int, _end: int, edges: dict[int, dict[str, Passage]]) -> float | None:
            passages = (edge["passage"] for edge in edges.values())
            best = max(getattr(p, sense) * (_CLOSED_PASSES[sense] if p.portal in closed else 1) for p in passages)
            return -math.log(best) if best else None

        cutoff = -math.log((_FAINTEST - _TOLERANCE) / gain)
        losses = nx.single_source_dijkstra_path_length(self._graph, origin, cutoff=cutoff, weight=loss)
        return {
            space: min(100, math.floor((gain * math.exp(-lost) + _TOLERANCE) * 100))
            for space, lost in losses.items()
            if space != origin
        }

    def _portals_near(self, origin: int, gain: float) -> Set[int]:
        """The portals whose being open or closed can matter to a signal from `origin`."""
        if origin not in self._graph:
            return set()
        spaces = {origin, *self.strengths(origin, "sound", gain), *self.strengths(origin, "sight", 1)}
        return {passage.portal for _, _, passage in self._graph.out_edges(spaces, data="passage")}

    def route(self, origin: int, target: int, sense: Sense, closed: Collection[int]) -> list[Leg]:
        """The best way between two spaces, however faint, or else the least barred. Empty if no portals join them."""

        def best(start: int, end: int) -> Leg:
            onward, back = (self._graph.get_edge_data(*ends, default={}) for ends in ((start, end), (end, start)))
            legs = [Leg(edge["passage"], 0, True) for edge in back.values()]
            for p in (edge["passage"] for edge in onward.values()):
                legs.append(Leg(p, getattr(p, sense) * (_CLOSED_PASSES[sense] if p.portal in closed else 1), False))
            return min(legs, key=lambda leg: (leg.loss(sense), -leg.passage.portal))

        either_way = nx.Graph(sorted(self._graph.edges()))
        try:
            spaces = nx.dijkstra_path(either_way, origin, target, lambda start, end, _: best(start, end).loss(sense))
        except (nx.NetworkXNoPath, nx.NodeNotFound):
            return []
        return [best(start, end) for start, end in itertools.pairwise(spaces)]
