"""What a form does to a rule, whether it stands in a file of rules or in an `o:rules`."""

import re

from omnia.errors import OmniaError
from omnia.graph.vocabulary import TYPE, O
from omnia.server.studio import rule_rows
from omnia.server.studio.outline import Outline, Rule, Sheet
from omnia.server.studio.turtle import edits
from omnia.server.studio.turtle.values import iri, quoted


def add(outline: Outline, text: str) -> tuple[dict[str, str], int]:
    """The files that changed, and its place among the rules."""
    text = _checked(text)
    if outline.sheets:
        sheet = min(outline.sheets, key=lambda each: each.node is not None)
        place = sum(outline.sheets.index(each.sheet) <= outline.sheets.index(sheet) for each in outline.rules.values())
        return _put(outline, sheet, f"{sheet.text.rstrip()}\n{text}\n".removeprefix("\n" * (not sheet.node))), place
    if not (spots := outline.entries["world"].spots(TYPE.text)):
        raise OmniaError("invalid", "forms write Turtle, and this world is in another format. Edit it as text.")
    file, block, _, _ = spots[0]
    written = f"{iri(O.rules.text, block.scope)} {quoted(f'{chr(10)}{text}{chr(10)}')}"
    return {file: edits.add_pair(outline.texts[file], block, written)}, 0


def change(outline: Outline, rule: Rule, text: str) -> dict[str, str]:
    if text == rule.written.value["text"]:
        return {}
    return _replaced(outline, rule, _checked(text))


def remove(outline: Outline, rule: Rule) -> dict[str, str]:
    return _replaced(outline, rule, "")


def _checked(text: str) -> str:
    if len([*rule_rows.rules_in(text)]) != 1:
        raise OmniaError("invalid", "this holds one rule, which ends in a full stop.")
    # A comment at its end must not swallow a rule that follows on the same line.
    return text.strip() + "\n" * any(each.end() == len(text.strip()) for each in rule_rows.comments(text.strip()))


def _replaced(outline: Outline, rule: Rule, text: str) -> dict[str, str]:
    """Comments within it go above it."""
    whole, (start, end, _, value) = rule.sheet.text, rule.written
    kept = "".join(f"{each[1]}\n" for each in rule_rows.comments(value["text"]) if each[1] not in text)
    head, rest = whole[:start], whole[end:]
    if not text and re.search(r"(\A|\n)[ \t]*\Z", head):
        head, rest = head.rstrip(" \t"), rest.lstrip(" \t").removeprefix("\n")
    return _put(outline, rule.sheet, head + kept + text + rest)


def _put(outline: Outline, sheet: Sheet, text: str) -> dict[str, str]:
    if sheet.node is None:
        return {sheet.file: text}
    return {
        sheet.file: edits.splice(outline.texts[sheet.file], sheet.node.start, sheet.node.end, quoted(text, sheet.node))
    }
