"""The smallest changes to a Turtle text that add, replace or drop one part. No comment is ever lost."""

import re
from collections.abc import Sequence

from omnia.server.studio.turtle.spans import Block, Node, Pair, comments

_WIDTH = 120
_CLOSER = re.compile(r"[ \t]*[.;\]]")
_STOP_AND_COMMENT = re.compile(r"([ \t]*)\.([ \t]*#[^\n]*)")


def _before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _line_end(text: str, offset: int) -> int:
    return len(text) if (end := text.find("\n", offset)) < 0 else end


def _indent(text: str, offset: int) -> str:
    line = _before(text, offset)
    return line[: len(line) - len(line.lstrip())]


def _starts_its_line(text: str, offset: int) -> bool:
    return not _before(text, offset).strip()


def splice(text: str, start: int, end: int, put: str = "") -> str:
    """Replace a stretch. Its comments stay, after what is put there."""
    head, rest = text[:start] + put, text[end:]
    within = list(comments(text, start, end))
    for n, comment in enumerate(within):
        if n or _starts_its_line(text, comment.start):
            head = head.rstrip(" \t")
            head += ("\n" if head and head[-1] != "\n" else "") + _indent(text, comment.start)
        elif head and not head[-1].isspace():
            head += " "
        head += comment.text
    if within and text[end : _line_end(text, end)].strip():
        rest = "\n" + _indent(text, end) + rest.lstrip(" \t")
    return head + rest


def drop(text: str, among: Sequence[Node] | Sequence[Pair], n: int) -> str:
    """Take one of several objects or pairs out, with the mark that parts it from a neighbour."""
    item, is_last = among[n], n == len(among) - 1
    if not is_last and (n == 0 or _starts_its_line(text, item.start)):
        return splice(text, item.start, among[n + 1].start)
    # The full stop moves up with the cut, so that it is not left alone under a comment.
    closer = _CLOSER.match(text, item.end)
    return splice(text, among[n - 1].end, closer.end() if closer else item.end, closer[0] if closer else "")


def drop_block(text: str, block: Block) -> str:
    start, end = block.start, block.end
    after = text[end : _line_end(text, end)]
    if any(comments(text, start, end)):
        return splice(text, start, end)
    if after.strip():
        return text[:start] + text[end:].lstrip(" \t")
    head = text[:start].rstrip(" \t")
    if not _starts_its_line(text, start):
        return head + text[end:]
    rest = text[end + len(after) + 1 :]
    # A paragraph of its own goes with one of its blank lines.
    return head[:-1] + rest if head.endswith("\n\n") and rest[:1] in ("\n", "") else head + rest


def add_object(text: str, pair: Pair, written: str) -> str:
    last = pair.objects[-1]
    gap = "\n" + _indent(text, last.start) if _starts_its_line(text, last.start) else " "
    return splice(text, last.end, last.end, f",{gap}{written}")


def add_pair(text: str, block: Block, written: str) -> str:
    """On the last line if the author puts several pairs on a line and it fits, and else on one of its own."""
    last = block.pairs[-1]
    leading = [pair for pair in block.pairs if _starts_its_line(text, pair.start)]
    width = len(_before(text, last.end)) + len(written) + len(" ;  .")
    if width <= _WIDTH and "\n" not in written and not (leading and leading[-1] is last):
        return splice(text, last.end, last.end, f" ; {written}")
    indent = _indent(text, leading[-1].start) if leading else _indent(text, block.start) + "    "
    if stop := _STOP_AND_COMMENT.match(text, last.end):
        return f"{text[: last.end]}{stop[1]};{stop[2]}\n{indent}{written}{stop[1]}.{text[stop.end() :]}"
    return splice(text, last.end, last.end, f" ;\n{indent}{written}")


def add_block(text: str, blocks: Sequence[Block], after: Block | None, written: str) -> str:
    """Under the line on which `after` ends, or else at the end of the text."""
    if after is None:
        body = text if text.endswith("\n") else text + "\n"
        return f"{body}\n{written}\n"
    end = _line_end(text, after.end)
    for block in blocks:
        if block.start < end < block.end:
            end = _line_end(text, block.end)
    gap = "\n\n" if "\n" in text[after.start : after.end] else "\n"
    return f"{text[:end]}{gap}{_indent(text, after.start)}{written}{text[end:]}"
