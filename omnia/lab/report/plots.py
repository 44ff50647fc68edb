"""The report's two plots, as SVG. They take their colours from the page."""

from collections.abc import Mapping, Sequence
from html import escape

from omnia.lab.report.intervals import Interval

COLOURS = 8
_WIDTH, _HEIGHT = 640, 240
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 14, 10, 38
_MOST_POINTS = 200
_APART = 3.5


def whisker(found: Interval, least: float, most: float) -> str:
    """A dot for the mean and a line for its interval, on a scale from `least` to `most`."""

    def x(value: float | None) -> str:
        return f"{3 + 94 * ((found.mean if value is None else value) - least) / (most - least or 1):.1f}%"

    return (
        '<svg class="whisker" aria-hidden="true"><line class="axis" x1="3%" x2="97%" y1="8" y2="8"/>'
        f'<line class="range" x1="{x(found.low)}" x2="{x(found.high)}" y1="8" y2="8"/>'
        f'<circle cx="{x(found.mean)}" cy="8" r="4.5"/></svg>'
    )


def curves(by_condition: Mapping[str, Sequence[Interval]], title: str) -> str:
    """Shares by turn, each with its interval as a band. Equal lines lie side by side, and share one grey band."""
    turns = max(max(map(len, by_condition.values())) - 1, 1)

    def x(turn: float) -> str:
        return f"{_LEFT + (_WIDTH - _LEFT - _RIGHT) * turn / turns:.1f}"

    def y(share: float | None) -> str:
        return f"{_HEIGHT - _BOTTOM - (_HEIGHT - _TOP - _BOTTOM) * (share or 0):.1f}"

    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(f'<line class="axis" x1="{x(0)}" x2="{x(turns)}" y1="{y(share)}" y2="{y(share)}"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y(share)}" dy="4" text-anchor="end">{share:.0%}</text>')
    for turn in range(0, turns + 1, -(-turns // 10)):
        parts.append(f'<text x="{x(turn)}" y="{_HEIGHT - _BOTTOM + 16}" text-anchor="middle">{turn}</text>')
    parts.append(f'<text x="{x(turns / 2)}" y="{_HEIGHT - 4}" text-anchor="middle">turn</text>')
    every = [list(curve) for curve in by_condition.values()]
    for n, (name, curve) in enumerate(zip(by_condition, every, strict=True)):
        earlier, alike = every[:n].count(curve), every.count(curve)
        step = 1 + len(curve) // _MOST_POINTS
        points = [(turn, each) for turn, each in enumerate(curve) if turn % step == 0 or turn == len(curve) - 1]
        line = " ".join(f"{x(turn)},{y(each.mean)}" for turn, each in points)
        edge = [*((turn, each.high) for turn, each in points), *((turn, each.low) for turn, each in points[::-1])]
        band = " ".join(f"{x(turn)},{y(share)}" for turn, share in edge)
        shapes = "" if earlier else f'<polygon class="{"shared" * (alike > 1)}" points="{band}"/>'
        shapes += f'<polyline transform="translate(0 {_APART * (earlier - (alike - 1) / 2)})" points="{line}"/>'
        parts.append(f'<g class="c{n % COLOURS}"><title>{escape(name)}</title>{shapes}</g>')
    opening = f'<svg class="curves" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">'
    return f"{opening}{''.join(parts)}</svg>"
