"""The Turtle being written: its ids, its statements, and the account of what did not go in as it was."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from omnia.errors import brief
from omnia.values import BUILT_IN_IDS, NAMESPACE, PREFIXES, nfc

_WIDTH = 120
_LONGEST_ID = 100
# The letters, digits and marks outside these ranges may not stand in a Turtle name.
_NAME_CHARACTER = re.compile(
    "[0-9A-Za-z\u00c0-\u1fff\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff]"
)
_UNSEEN = "\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"

# A property, and its objects as Turtle.
Pair = tuple[str, str]


class Note(NamedTuple):
    file: str
    place: str
    reason: str


def _as_id(text: str) -> str:
    kept = (c if c == "_" or (_NAME_CHARACTER.match(c) and unicodedata.category(c)[0] in "LNM") else "-" for c in text)
    return re.sub("^[\u0300-\u036f-]+", "", "".join(kept))[:_LONGEST_ID]


def slug(text: str) -> str:
    return re.sub("-+", "-", _as_id(nfc(text.lower())))[:60].strip("-")


def quoted(text: str) -> str:
    escaped = re.sub(f"[{_UNSEEN}]", lambda match: f"\\u{ord(match[0]):04X}", text.replace("\\", "\\\\"))
    if "\n" not in text and '"' not in text:
        return f'"{escaped}"'
    return '"""' + re.sub(r'"(?="|\Z)', r'\\"', escaped) + '"""'


def refs(*ids: str) -> str:
    return ", ".join("o:world" if id_ == "world" else f":{id_}" for id_ in ids)


def _comment(text: str) -> str:
    return "# " + brief(re.sub(f"[\\s{_UNSEEN}]+", " ", text), _WIDTH - 2)


class Sheet:
    def __init__(self) -> None:
        self.left_out: dict[Note, None] = {}
        self.changed: dict[Note, None] = {}
        self._taken = {*BUILT_IN_IDS, "not", "believes"}
        self._last_suffix: Counter[str] = Counter()
        self._blocks: list[str] = []
        self._heading = ""

    def new_id(self, wanted: str, otherwise: str) -> str:
        """The id that is wanted, or the nearest that is free and that Turtle can spell."""
        id_ = stem = (wanted if wanted == _as_id(wanted) else slug(wanted)) or otherwise
        while id_ in self._taken:
            self._last_suffix[stem] += 1
            id_ = f"{stem}-{self._last_suffix[stem] + 1}"
        self._taken.add(id_)
        return id_

    def leave_out(self, file: str, place: str, reason: str) -> None:
        self.left_out[Note(file, place, reason)] = None

    def change(self, file: str, place: str, reason: str) -> None:
        self.changed[Note(file, place, reason)] = None

    def heading(self, text: str) -> None:
        """It is written once something stands under it."""
        self._heading = text

    def add(self, id_: str, class_: str, pairs: Iterable[Pair], comment: str = "") -> None:
        """Describe something. A pair with no objects is skipped."""
        if self._heading:
            self._blocks.append(f"\n{_comment(self._heading)}\n\n")
            self._heading = ""
        self._blocks.append(_statement(id_, class_, pairs, comment))

    def turtle(self, name: str, about: str, world: Iterable[Pair]) -> str:
        text = [
            f"{_comment(about)}\n",
            f"@prefix :     <https://example.org/{slug(name) or 'world'}#> .\n",
            f"@prefix o:    <{NAMESPACE}> .\n@prefix rdfs: <{PREFIXES['rdfs']}> .\n\n",
        ]
        for block in (_statement("", "World", dict.fromkeys([("rdfs:label", quoted(name)), *world])), *self._blocks):
            text.append(block.removeprefix("\n") if text[-1].endswith("\n\n") else block)
        return "".join(text).rstrip() + "\n"


def _statement(id_: str, class_: str, pairs: Iterable[Pair], comment: str = "") -> str:
    lines = [f":{id_} a o:{class_}"]
    for said in (f"{property_} {objects}" for property_, objects in pairs if objects):
        if "\n" not in lines[-1] + said and len(lines[-1]) + len(said) + 5 <= _WIDTH:
            lines[-1] += f" ; {said}"
        else:
            lines.append(f"    {said}")
    text = (f"{_comment(comment)}\n" if comment else "") + " ;\n".join(lines) + " .\n"
    return f"\n{text}\n" if comment or len(lines) > 1 else text
