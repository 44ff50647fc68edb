"""`timeline`: a block for each secret, and in it a bar for each mind that ever has something on it."""

import math
import re

from omnia.author.narration import Narration
from omnia.author.pictures.map_data import world_label
from omnia.author.pictures.replies import Bar, Chart
from omnia.author.pictures.svg import GREY, INK, MARGIN, PAPER, RULE, Canvas, width_of, wrapped
from omnia.author.pictures.timeline_data import cast_of, courses, secrets
from omnia.author.requests import Timeline
from omnia.graph.vocabulary import O
from omnia.knowledge.core.session import Session

_NAMES, _BARS, _ROW = 170, 760, 22
_LEFT = MARGIN + _NAMES
_WIDTH = _LEFT + _BARS + MARGIN
# A story no longer than this gets a column for every tick, and a longer one for each at which something turns.
_MOST_EVEN_TICKS = 30
# An id that the author did not choose tells her nothing.
_AUTOMATIC_ID = re.compile(r"(fact|holding|telling)-[0-9a-f]{12}(-[0-9]+)?")

# Words, fill and ink. The fills differ in lightness too, for readers who cannot tell the hues apart.
_STYLES = {
    "holds": ("holds it", "#1f6fb2", PAPER),
    "holds-opposite": ("holds the opposite", "#b8430f", PAPER),
    "holds-other-value": ("holds another value", "#f4b860", INK),
    "doubts": ("doubts it", "#cfe3f5", INK),
    "withheld": ("has it suppressed", "#c9b3dd", INK),
}
_TRUE, _FALSE = ("true", "#3e4c59", PAPER), ("false", "#dde2e7", INK)


class _Axis:
    def __init__(self, turns: set[int], last: int) -> None:
        self.is_even = last <= _MOST_EVEN_TICKS
        self._ticks = list(range(last + 1)) if self.is_even else sorted({0, last, *turns})
        self._step = _BARS / len(self._ticks)
        self.x = {tick: _LEFT + n * self._step for n, tick in enumerate(self._ticks)}

    def draw(self, canvas: Canvas, y: float, rows: int) -> None:
        every = math.ceil((width_of(str(self._ticks[-1]), 10) + 10) / self._step)
        canvas.text(_LEFT - 8, y - 4, "tick", 10, GREY, text_anchor="end")
        for tick in self._ticks[::every]:
            x = self.x[tick]
            canvas.shape("line", x1=x, y1=y - 13, x2=x, y2=y + rows * _ROW, stroke=RULE, stroke_width=0.6)
            if x + width_of(str(tick), 10) < _WIDTH:
                canvas.text(x + 3, y - 4, str(tick), 10, GREY)


def draw_timeline(session: Session, request: Timeline) -> Chart:
    (listed, left_out), agents = secrets(session, request), cast_of(session, request)
    found = courses(session, [(mind, claim) for claim in listed for mind in (O.Narrator, *agents)])
    last = session.store.version.last_tick
    bars = [bar for claim in listed for mind in (O.Narrator, *agents) for bar in found.get((mind, claim), ())]
    axis = _Axis({bar.since for bar in bars} | {bar.until + 1 for bar in bars if bar.until is not None}, last)
    canvas, narration, room = Canvas(), Narration(session, last), _WIDTH - 2 * MARGIN
    title = f"{world_label(session)}: who holds which secret when"
    y = _legend(canvas, canvas.heading(MARGIN / 2, title, 18, room) + 26)
    labels = {agent: entry.label for agent, entry in session.catalog.entries(agents).items()}
    for claim in listed:
        y = canvas.heading(y + 18, narration.sentence(claim), 14, room) + 22
        # In the order that they came by it, so that a rumour runs down the page.
        minds = sorted((a for a in agents if (a, claim) in found), key=lambda agent: found[agent, claim][0].since)
        minds = [O.Narrator, *minds] if (O.Narrator, claim) in found else minds
        axis.draw(canvas, y, len(minds))
        for mind in minds:
            _row(canvas, axis, y, labels.get(mind), found[mind, claim])
            y += _ROW
        if never := [labels[agent] for agent in agents if (agent, claim) not in found]:
            y = canvas.heading(y + 2, f"Never ({len(never)}): {', '.join(never)}", 11, room, GREY, bold=False)
    for is_due, note in (
        (not listed, "No Fact is secret and nobody lies. Name the claims to draw."),
        (left_out, f"Secrets left out: {left_out:,}. Name the claims to draw."),
        (listed and not axis.is_even, "Ticks at which nothing turns are left out, so the columns are not even."),
    ):
        y = canvas.heading(y + 12, note, 12, room, GREY, bold=False) if is_due else y
    return Chart(svg=canvas.finish(title, _WIDTH, y + MARGIN), bars=bars)


def _legend(canvas: Canvas, y: float) -> float:
    x: float = MARGIN
    for words, fill, _ in _STYLES.values():
        canvas.shape("rect", x=x, y=y - 11, width=14, height=14, rx=3, fill=fill)
        canvas.text(x + 20, y, words, 11, GREY)
        x += width_of(words, 11) + 36
    canvas.text(_WIDTH - MARGIN, y, "A bar names its first record.", 11, GREY, text_anchor="end")
    return y


def _row(canvas: Canvas, axis: _Axis, y: float, label: str | None, bars: list[Bar]) -> None:
    """Canon's has no label."""
    name = "canon" if label is None else label
    (short,) = wrapped(name, 12, _NAMES - 8)
    canvas.text(_LEFT - 8, y + 15, short, text_anchor="end", font_style="italic" if label is None else None)
    for bar in bars:
        end = _LEFT + _BARS if bar.until is None else axis.x[bar.until + 1]
        words, fill, ink = _STYLES[bar.verdict] if label is not None else _TRUE if bar.verdict == "holds" else _FALSE
        x, tip = axis.x[bar.since], f"{name}: {words} from tick {bar.since}, by {bar.record}"
        canvas.shape("rect", tip, x=x, y=y + 2, width=end - x, height=_ROW - 4, rx=3, fill=fill)
        if end - x > 40:
            is_named = label is not None and not _AUTOMATIC_ID.fullmatch(bar.record)
            (shown,) = wrapped(bar.record if is_named else words, 11, end - x - 10)
            canvas.text(x + 5, y + 15, shown, 11, ink)
