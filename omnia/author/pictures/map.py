"""`map`: a box for each space and a line for each portal."""

import math
from typing import NamedTuple

from omnia.author.pictures import layout
from omnia.author.pictures.map_data import Door, Person, Space, Survey, survey, world_label
from omnia.author.pictures.replies import Picture
from omnia.author.pictures.svg import GREY, INK, MARGIN, PAPER, RULE, Canvas, width_of, wrapped
from omnia.author.requests import Map
from omnia.knowledge.core.session import Session

Point = tuple[float, float]

_BOX, _PAD, _LINE = 200, 10, 16
_COLUMN, _ROW_GAP, _TAG = 380, 110, 140
_LEAST_WIDTH = 720
_MOST_PEOPLE = 20
# So many lines hold any name.
_WHOLE = 16
_FILLS = {"it happened here": "#f9b97a", "clear (50% or more)": "#fde0b8", "faint (10% or more)": "#fff8dc"}
_UNREACHED, _CLOSED = "#f1f4f7", "#b42318"
_SENSES = {
    ("sight", "clear"): "saw",
    ("sight", "faint"): "saw faintly",
    ("sound", "clear"): "heard",
    ("sound", "faint"): "heard faintly",
}
_IN_SILENCE = {("sound", "clear"): "in earshot", ("sound", "faint"): "barely in earshot"}


class _Line(NamedTuple):
    text: str
    size: int = 12
    fill: str = INK
    weight: str | None = None


class _Box(NamedTuple):
    """By its centre."""

    x: float
    y: float
    width: float
    height: float

    def holds(self, point: Point) -> bool:
        return abs(point[0] - self.x) < self.width / 2 and abs(point[1] - self.y) < self.height / 2

    def overlap(self, other: "_Box") -> float:
        across = (self.width + other.width) / 2 + 4 - abs(self.x - other.x)
        return max(0, across) * max(0, (self.height + other.height) / 2 + 4 - abs(self.y - other.y))

    def draw(self, canvas: Canvas, tip: str, lines: list[_Line], **style: object) -> None:
        left, top = self.x - self.width / 2, self.y - self.height / 2
        canvas.shape("rect", tip, x=left, y=top, width=self.width, height=self.height, rx=6, **style)
        for n, line in enumerate(lines):
            y = self.y + _LINE * (n - len(lines) / 2) + 12
            canvas.text(self.x, y, line.text, line.size, line.fill, font_weight=line.weight, text_anchor="middle")


def draw_map(session: Session, request: Map) -> Picture:
    found, canvas = survey(session, request), Canvas()
    cells = layout.arrange(found.spaces, ((door.start, door.end) for door in found.doors))
    columns, rows = (max((cell[axis] + 1 for cell in cells.values()), default=1) for axis in (0, 1))
    across = (columns - 1) * _COLUMN + _BOX
    width = max(_LEAST_WIDTH, across + 4 * MARGIN)
    title = f"{world_label(session)} at tick {found.tick}"
    top = canvas.heading(MARGIN / 2, title, 18, width - 2 * MARGIN)
    note = found.caption if found.spaces else "No places are declared."
    if note is not None:
        top = canvas.heading(top + 4, note, 13, width - 2 * MARGIN, GREY, bold=False)

    lines = {id_: _contents(space, id_, found) for id_, space in found.spaces.items()}
    boxes: dict[str, _Box] = {}
    top += MARGIN
    for row in range(rows):
        heights = {id_: len(lines[id_]) * _LINE + 2 * _PAD for id_ in lines if cells[id_][1] == row}
        tallest = max(heights.values(), default=0)
        for id_, height in heights.items():
            boxes[id_] = _Box((width - across + _BOX) / 2 + cells[id_][0] * _COLUMN, top + tallest / 2, _BOX, height)
        top += tallest + (_ROW_GAP if row < rows - 1 else 2 * MARGIN)
    _portals(canvas, found.doors, boxes)
    for id_, space in found.spaces.items():
        fill, edge = _fill(space, id_ == found.origin), 2.5 if id_ == found.origin else 1
        boxes[id_].draw(canvas, f"{space.label} ({id_})", lines[id_], fill=fill, stroke=GREY, stroke_width=edge)
    return Picture(svg=canvas.finish(title, width, _legend(canvas, top, found) + MARGIN))


def _fill(space: Space, is_origin: bool) -> str:
    here, clear, faint = _FILLS.values()
    strength = max(space.strengths.values(), default=0)
    return here if is_origin else clear if strength >= 50 else faint if strength else _UNREACHED


def _contents(space: Space, id_: str, found: Survey) -> list[_Line]:
    def put(text: str, most: int, size: int = 11, fill: str = GREY, weight: str | None = None) -> list[_Line]:
        room = (_BOX - _PAD) / (1.1 if weight else 1)
        return [_Line(line, size, fill, weight) for line in wrapped(text, size, room, most)]

    lines = put(space.label, _WHOLE, 13, INK, "bold")
    if space.parent is not None:
        lines += put(f"in {space.parent}", _WHOLE)
    if within := [*space.pois, *(door.label for door in found.doors if door.start == door.end == id_)]:
        lines += put(f"with {', '.join(within)}", _WHOLE)
    if space.strengths and id_ != found.origin:
        lines += put(", ".join(f"{sense} {n}%" for sense, n in space.strengths.items()), 1, 11, "#8a3c00", "bold")
    if found.origin is None and space.people:
        return lines + put(", ".join(person.label for person in space.people), _WHOLE, 12, INK)
    for person in space.people[:_MOST_PEOPLE]:
        lines += put(
            f"{person.label}: {_perceived(person, found.is_spoken)}", _WHOLE, 11, INK if person.senses else GREY
        )
    more = len(space.people) - _MOST_PEOPLE
    return lines + put(f"and {more} more", 1) if more > 0 else lines


def _perceived(person: Person, is_spoken: bool) -> str:
    """With no words in it, there is nothing that she takes from its sound."""
    wording = _SENSES if is_spoken else _SENSES | _IN_SILENCE
    senses = (words for (sense, clarity), words in wording.items() if getattr(person.senses, sense, None) == clarity)
    return ", ".join(senses) or "nothing"


def _portals(canvas: Canvas, doors: list[Door], boxes: dict[str, _Box]) -> None:
    """Portals between the same two spaces run side by side, and each gets a tag where there is most room."""
    between: dict[tuple[str, ...], list[Door]] = {}
    for door in (door for door in doors if door.start != door.end):
        between.setdefault(tuple(sorted((door.start, door.end))), []).append(door)
    routes = []
    for (start, end), alongside in between.items():
        for n, door in enumerate(alongside):
            route = _route(boxes[start], boxes[end], n - (len(alongside) - 1) / 2, list(boxes.values()))
            routes.append((door, route if door.start == start else route[::-1]))
            _line(canvas, routes[-1][1], door.is_closed, door.is_one_way)
    taken = list(boxes.values())
    for door, route in sorted(routes, key=lambda each: len(each[1])):
        state = ", ".join(word for word, is_so in (("closed", door.is_closed), ("one way", door.is_one_way)) if is_so)
        lines = [_Line(line, 11) for line in wrapped(door.label, 11, _TAG, 5)]
        lines += [_Line(f"sound {door.sound:.3g}, sight {door.sight:.3g}", 10, GREY)]
        lines += [_Line(state, 10, _CLOSED if door.is_closed else GREY)] if state else []
        size = max(width_of(line.text, line.size) for line in lines) + 6, len(lines) * _LINE + 2
        spots = sorted(range(len(route)), key=lambda n: abs(2 * n - len(route) + 1))
        near = [box for box in taken if math.dist(box[:2], route[spots[0]]) < math.dist(route[0], route[-1]) + _BOX]
        passing = [p for _, other in routes if other is not route for p in other[::5] if _is_by(p, route)]
        # A tag that lay on another portal's line would pass for that one's.
        tags = (_Box(*route[n], *size) for n in spots[:1] + spots[1::3])
        tag = min(tags, key=lambda tag: (sum(map(tag.overlap, near)), sum(map(tag.holds, passing))))
        taken.append(tag)
        tag.draw(canvas, door.label, lines, fill=PAPER, stroke=RULE)


def _is_by(point: Point, route: list[Point]) -> bool:
    return math.dist(point, route[len(route) // 2]) < math.dist(route[0], route[-1]) / 2 + _TAG


def _route(start: _Box, end: _Box, lane: float, boxes: list[_Box]) -> list[Point]:
    """Points from the edge of one box to that of another, on the straightest curve that misses the rest."""
    dx, dy = end.x - start.x, end.y - start.y
    length = math.hypot(dx, dy)
    steps = round(length / 4)
    others = [box for box in boxes if box not in (start, end) and math.dist(box[:2], start[:2]) < length + _BOX]

    top = min(box.y - box.height / 2 for box in boxes) - MARGIN
    bottom = max(box.y + box.height / 2 for box in boxes) + MARGIN

    def curve(bend: float, every: int = 1) -> list[Point]:
        places = ((n / steps, bend * 4 * (n / steps) * (1 - n / steps) / length) for n in range(0, steps, every))
        return [(start.x + dx * t - dy * side, start.y + dy * t + dx * side) for t, side in places]

    def hits(bend: float) -> int:
        points = curve(bend, 5)
        return sum(box.holds(p) for p in points for box in others) + sum(not top < y < bottom for _, y in points)

    own = lane * (70 * abs(dx) + (_TAG + 10) * abs(dy)) / length
    bend = min((own + extra for extra in (0, 45, -45, 90, -90, 135, -135)), key=hits) if hits(own) else own
    return [point for point in curve(bend) if not start.holds(point) and not end.holds(point)]


def _line(canvas: Canvas, route: list[Point], is_closed: bool, is_one_way: bool) -> None:
    (x, y), (from_x, from_y) = route[-1], route[-2]
    colour, angle = _CLOSED if is_closed else GREY, math.atan2(y - from_y, x - from_x)
    # Each end runs on under its box, so that no gap shows.
    before = (2 * route[0][0] - route[1][0], 2 * route[0][1] - route[1][1])
    points, dashes = [before, *route[::4], (2 * x - from_x, 2 * y - from_y)], "6 4" if is_closed else None
    canvas.shape("polyline", points=_spelt(points), fill="none", stroke=colour, stroke_width=2, stroke_dasharray=dashes)
    if is_one_way:
        barbs = [(x - 13 * math.cos(angle + turn), y - 13 * math.sin(angle + turn)) for turn in (0.45, -0.45)]
        canvas.shape("polygon", points=_spelt([(x, y), *barbs]), fill=colour)


def _spelt(points: list[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _legend(canvas: Canvas, y: float, found: Survey) -> float:
    if found.origin is not None:
        x: float = MARGIN
        for words, fill in {**_FILLS, "not reached": _UNREACHED}.items():
            canvas.shape("rect", x=x, y=y - 11, width=14, height=14, rx=3, fill=fill, stroke=GREY)
            canvas.text(x + 20, y, words, 11, GREY)
            x += width_of(words, 11) + 36
        y += 22
    if found.doors:
        canvas.text(MARGIN, y, "A portal passes sound and sight from 0 to 10. A closed one is dashed.", 11, GREY)
    return y
