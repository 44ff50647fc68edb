"""Write SVG. A world's text stays text: it is never markup, and cannot make the file ill-formed."""

import re
import unicodedata
from html import escape

INK, GREY, RULE, PAPER = "#1f2933", "#4d5863", "#c5ccd3", "#ffffff"
MARGIN = 24

# What XML forbids, the other controls, and bidirectional overrides.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Enough for any line that is drawn, and for a tooltip.
_LONGEST = 400


def _clean(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", re.sub(r"[ \t\r\n]+", " ", text[:_LONGEST]).strip())


def width_of(text: str, size: float) -> float:
    """A generous guess, since the viewer chooses the font."""
    return size * sum(map(_ems, _clean(text)))


def _ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%…":
        return 1
    return 0.35 if character in " iljft.,:;'!()" else 0.74 if character.isupper() else 0.63


def wrapped(text: str, size: float, room: float, most: int = 1) -> list[str]:
    """At most so many lines that each fit the room. What is cut ends in an ellipsis."""
    lines: list[str] = []
    rest = _clean(text)
    while width_of(rest, size) > room:
        is_last = len(lines) == most - 1
        end, used = 0, size * is_last
        while (used := used + size * _ems(rest[end])) <= room and end < len(rest) - 1:
            end += 1
        if is_last:
            return [*lines, rest[:end].rstrip() + "…"]
        space = rest.rfind(" ", 0, end + 1)
        end = space if space > end // 3 else max(end, 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*lines, rest]


def _attributes(attributes: dict[str, object]) -> str:
    spelt = {
        name: f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else value
        for name, value in attributes.items()
    }
    return "".join(
        f' {name.replace("_", "-")}="{escape(str(value))}"' for name, value in spelt.items() if value is not None
    )


class Canvas:
    def __init__(self) -> None:
        self._elements: list[str] = []

    def shape(self, tag: str, tip: str | None = None, **attributes: object) -> None:
        inside = "/>" if tip is None else f"><title>{escape(_clean(tip))}</title></{tag}>"
        self._elements.append(f"<{tag}{_attributes(attributes)}{inside}")

    def text(self, x: float, y: float, text: str, size: int = 12, fill: str = INK, **attributes: object) -> None:
        placed = _attributes({"x": x, "y": y, "font_size": size, "fill": fill, **attributes})
        self._elements.append(f"<text{placed}>{escape(_clean(text))}</text>")

    def heading(self, y: float, text: str, size: int, room: float, fill: str = INK, *, bold: bool = True) -> float:
        """Write up to two lines below `y`, and give where they end."""
        for line in wrapped(text, size * (1.12 if bold else 1), room, 2):
            y += size * 1.35
            self.text(MARGIN, y, line, size, fill, font_weight="bold" if bold else None)
        return y

    def finish(self, title: str, width: float, height: float) -> str:
        w, h = round(width), round(height)
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{w}" height="{h}" viewBox="0 0 {w} {h}" role="img"'
            ' font-family="Helvetica, Arial, sans-serif">'
        )
        ground = f'<rect width="{w}" height="{h}" fill="{PAPER}"/>'
        parts = (opening, f"<title>{escape(_clean(title))}</title>", ground, *self._elements, "</svg>")
        return "\n".join(parts) + "\n"
