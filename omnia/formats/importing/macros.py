"""The `{{macros}}` in cards and lorebooks."""

import re
from functools import cached_property, partial

from omnia.errors import brief
from omnia.formats.importing.names import Names
from omnia.formats.importing.turtle_writer import Sheet, quoted
from omnia.knowledge.core.wording import Passage
from omnia.values import Name

CHARACTER = re.compile(r"\{\{\s*char\s*\}\}|<(?:char|bot)>", re.IGNORECASE)
_PERSON = re.compile(rf"({CHARACTER.pattern}|\{{\{{\s*user\s*\}}\}}|<user>)", re.IGNORECASE)
_OTHER = re.compile(r"\{\{\s*(\w+)[^{}]*\}\}")
_COMMENT_BLOCK = re.compile(r"\{\{//\}\}(?:(?!\{\{//\}\}).)*?\{\{///\}\}", re.DOTALL)
_BRACES = re.compile(r"(\{\{\s*(?://|comment\s*:|hidden_key\s*:))|\{\{|\}\}", re.IGNORECASE)


def _without_comments(text: str) -> str:
    """A comment may hold macros of its own. One that is never closed runs to the end, as it may be a secret."""
    text, kept, done, depth = _COMMENT_BLOCK.sub("", text), "", 0, 0
    for match in _BRACES.finditer(text):
        if depth:
            depth, done = depth + (-1 if match[0] == "}}" else 1), match.end()
        elif match[1]:
            kept, depth = kept + text[done : match.start()], 1
    return kept if depth else kept + text[done:]


class Macros:
    def __init__(self, sheet: Sheet, names: Names) -> None:
        self._sheet, self._names = sheet, names
        self._has_user = False

    @cached_property
    def _user(self) -> Name:
        self._has_user = True
        return Name(self._sheet.new_id("user", "user"))

    def write_user(self) -> None:
        if self._has_user:
            self._sheet.heading("The player, for whom {{user}} stood. Change the label to name them.")
            self._sheet.add(self._user.id, "Agent", [("rdfs:label", quoted("User"))])

    def uncommented(self, text: str, file: str, place: str) -> str:
        kept = _without_comments(text)
        if kept != text:
            self._sheet.leave_out(file, place, "a {{// comment}} in it, which is not for the model")
        return kept.strip()

    def expanded(self, text: str, character: str) -> Passage:
        who = Name(character) if character else "the character"
        return [
            piece if n % 2 == 0 else who if CHARACTER.match(piece) else self._user
            for n, piece in enumerate(_PERSON.split(text))
        ]

    def passage(self, text: str, character: str, file: str, place: str) -> Passage:
        for macro in _OTHER.findall(_PERSON.sub("", text)):
            self._sheet.change(file, place, f"{{{{{brief(macro)}}}}} is not run, and stays as text")
        return self._names.veiled_and_noted(self.expanded(text, character), partial(self._sheet.change, file, place))
