"""Put a graph's nodes on a grid, so that edges are short and seldom cross a node or one another.

NetworkX's own layouts need numpy, and would let boxes overlap. This one is greedy, and uses no chance.
"""

import functools
import math
from collections.abc import Iterable, Iterator
from itertools import product

Cell = tuple[int, int]

_PASSES = 4
_THROUGH_A_NODE, _CROSSING, _OUTSIDE = 30, 4, 1.5
# Counting crossings takes time in the square of the edges.
_MOST_UNTANGLED = 100


def arrange(nodes: Iterable[str], edges: Iterable[tuple[str, str]]) -> dict[str, Cell]:
    """Each node's column and row, from 0."""
    import networkx as nx

    graph = nx.Graph()
    graph.add_nodes_from(sorted(nodes))
    graph.add_edges_from(sorted((a, b) for a, b in edges if a != b))
    groups = sorted(map(sorted, nx.connected_components(graph)), key=lambda group: (-len(group), group))
    blocks = []
    for group in groups:
        start = max(group, key=graph.degree)
        order = [start, *(node for _, node in nx.bfs_edges(graph, start))]
        blocks.append(_Grid({node: list(graph[node]) for node in order}).settle())
    return _shelved(blocks, max(3, math.isqrt(len(graph))))


def _shelved(blocks: list[dict[str, Cell]], columns: int) -> dict[str, Cell]:
    """Unconnected parts, side by side and then on a new shelf."""
    cells: dict[str, Cell] = {}
    left = top = bottom = 0
    for block in blocks:
        xs, ys = zip(*block.values(), strict=True)
        width = max(xs) - min(xs) + 1
        columns = max(columns, width)
        if left + width > columns:
            left, top = 0, bottom
        cells.update((node, (x - min(xs) + left, y - min(ys) + top)) for node, (x, y) in block.items())
        left, bottom = left + width, max(bottom, top + max(ys) - min(ys) + 1)
    return cells


@functools.lru_cache(maxsize=4096)
def _grazed(dx: int, dy: int) -> tuple[Cell, ...]:
    """The cells whose boxes a line from (0, 0) would touch on its way."""
    between = product(range(min(0, dx), max(0, dx) + 1), range(min(0, dy), max(0, dy) + 1))
    reach = 0.27 * (abs(dx) + abs(dy))
    return tuple((x, y) for x, y in between if (x, y) not in ((0, 0), (dx, dy)) and abs(x * dy - y * dx) < reach)


def _cells_grazed(a: Cell, b: Cell) -> Iterator[Cell]:
    return ((a[0] + x, a[1] + y) for x, y in _grazed(b[0] - a[0], b[1] - a[1]))


def _side(a: Cell, b: Cell, c: Cell) -> int:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


class _Grid:
    def __init__(self, neighbours: dict[str, list[str]]) -> None:
        """Each node but the first comes after one of its neighbours."""
        self._neighbours = neighbours
        self._cells: dict[str, Cell] = {}
        self._radius = math.ceil(math.sqrt(len(neighbours)) / 2)

    def settle(self) -> dict[str, Cell]:
        first, *rest = self._neighbours
        self._cells[first] = (0, 0)
        for node in rest:
            self._place(node)
        for _ in range(_PASSES if 1 < len(self._neighbours) <= _MOST_UNTANGLED else 0):
            before = dict(self._cells)
            for node in self._neighbours:
                self._place(node)
            if self._cells == before:
                break
        return self._cells

    def _place(self, node: str) -> None:
        cells = self._cells
        cells.pop(node, None)
        taken, ends = set(cells.values()), [cells[other] for other in self._neighbours[node] if other in cells]
        lines = [(cells[a], cells[b]) for a in cells for b in self._neighbours[a] if a < b and b in cells]
        crossed = {cell for line in lines for cell in _cells_grazed(*line)}
        lines = lines if len(lines) <= _MOST_UNTANGLED else []

        def cost(cell: Cell) -> float:
            total = _THROUGH_A_NODE * (cell in crossed) + 0.01 * (abs(cell[0]) + 1.1 * abs(cell[1]))
            total += _OUTSIDE * sum(max(0, abs(axis) - self._radius) for axis in cell)
            for end in ends:
                total += math.dist(cell, end) ** 2 + _THROUGH_A_NODE * sum(c in taken for c in _cells_grazed(cell, end))
                total += _CROSSING * sum(
                    _side(cell, end, a) * _side(cell, end, b) < 0 and _side(a, b, cell) * _side(a, b, end) < 0
                    for a, b in lines
                )
            return total

        x, y = (round(sum(axis) / len(ends)) for axis in zip(*ends, strict=True))
        free: list[Cell] = []
        reach = 1
        while len(free) < 16:
            reach += 1
            around = product(range(x + reach, x - reach - 1, -1), range(y + reach, y - reach - 1, -1))
            free = [cell for cell in around if cell not in taken]
        cells[node] = min(free, key=cost)
