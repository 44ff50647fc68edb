"""Join an author's edit with one that was made elsewhere, line by line."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from omnia.knowledge.requests.replies import Reply


class Change(NamedTuple):
    start: int
    end: int
    lines: Sequence[str]


Choice = Literal["mine", "theirs", "both"]


class Clash(Reply):
    """Both changed the same lines."""

    line: int
    mine: str
    theirs: str


class Merged(Reply):
    # None until there is a choice for each clash.
    text: str | None
    clashes: list[Clash]


def changes(before: Sequence[str], after: Sequence[str]) -> list[Change]:
    steps = SequenceMatcher(None, before, after).get_opcodes()
    return [Change(start, end, after[a:b]) for what, start, end, a, b in steps if what != "equal"]


def merge(base: str, mine: str, theirs: str, choices: Sequence[Choice] = ()) -> Merged:
    lines = base.split("\n")
    both = [(change, side) for side, text in enumerate((mine, theirs)) for change in changes(lines, text.split("\n"))]
    both.sort(key=lambda each: each[0][:2], reverse=True)
    merged: list[str] = []
    clashes, done = list[Clash](), 0
    while both:
        group = [both.pop()]
        start, end = group[0][0][:2]
        # Two insertions at one place overlap too, since nothing gives their order.
        while both and (both[-1][0].start < end or both[-1][0][:2] == (start, end)):
            group.append(both.pop())
            end = max(end, group[-1][0].end)
        ours, others = (_applied(lines, start, end, [c for c, by in group if by == side]) for side in (0, 1))
        merged += lines[done:start]
        if len(group) > 1 and ours != others:
            choice = choices[len(clashes)] if len(clashes) < len(choices) else "mine"
            clashes.append(Clash(line=len(merged) + 1, mine="\n".join(ours), theirs="\n".join(others)))
            merged += {"mine": ours, "theirs": others, "both": [*ours, *others]}[choice]
        else:
            merged += others if group[0][1] else ours
        done = end
    return Merged(text="\n".join(merged + lines[done:]) if len(choices) == len(clashes) else None, clashes=clashes)


def _applied(lines: list[str], start: int, end: int, made: list[Change]) -> list[str]:
    part = lines[start:end]
    for change in reversed(made):
        part[change.start - start : change.end - start] = change.lines
    return part
