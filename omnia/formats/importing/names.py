"""Who is called what, and how a text keeps a private name from those who lack it."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

from omnia.formats.importing.turtle_writer import quoted
from omnia.knowledge.core.wording import Passage, written
from omnia.text.words import is_unspaced, words
from omnia.values import Name


@dataclass
class Named:
    id: str
    name: str
    is_agent: bool
    # How it reads to those who lack its name, where that is not public.
    stranger: str = ""
    nickname: str = ""
    known_to: Collection[str] = ()
    aliases: dict[str, str] = field(default_factory=dict)


def text_of(passage: Passage) -> str:
    """A passage as a Turtle string."""
    return quoted(written(passage))


def _is_spaced(character: str) -> bool:
    return bool(words(character)) and not is_unspaced(character)


def _runs_on(inside: str, outside: str) -> bool:
    # Korean writes a particle straight after a name.
    return _is_spaced(inside) and _is_spaced(outside) and not "가" <= outside <= "힣"


class Names:
    """Everyone is added before the first text is read."""

    def __init__(self) -> None:
        self.by_id: dict[str, Named] = {}

    def add(self, named: Named) -> None:
        self.by_id[named.id] = named

    @cached_property
    def _bearers(self) -> dict[str, list[Named]]:
        bearers: dict[str, list[Named]] = {}
        for each in self.by_id.values():
            if words(each.name):
                bearers.setdefault(" ".join(words(each.name)), []).append(each)
        return bearers

    @cached_property
    def _private(self) -> list[str]:
        return [name for name, bearers in self._bearers.items() if all(each.stranger for each in bearers)]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Longest first, and with public names too, so that a private Ann is not found in a public Ann Lee."""
        spellings = sorted({each.name for bearers in self._bearers.values() for each in bearers}, key=len, reverse=True)
        whole = r"(?![0-9A-Za-z])"
        return re.compile(
            "|".join(r"\s+".join(map(re.escape, name.split())) + whole * name[-1].isascii() for name in spellings),
            re.IGNORECASE,
        )

    def tells_a_name(self, label: str) -> bool:
        """An id runs its words together, as in `oldBillsRoom`. A short name would be found in too many."""
        run = " " + " ".join(words(label))
        return any((name if len(name) > 3 or is_unspaced(name) else f" {name}") in run for name in self._private)

    @cached_property
    def _telling_words(self) -> set[str]:
        parts = {word for name in self._private if self._bearers[name][0].is_agent for word in name.split()}
        return {word for word in (*parts, *self._private) if len(word) > 2} - {"the"}

    def veiled_and_noted(
        self, passage: Passage, say: Callable[[str], None], reader: str = "", near: Collection[str] = ()
    ) -> Passage:
        veiled = self.veiled(passage, reader, near)
        if veiled != passage:
            say("a private name is spelt out, and is now a mention")
        left = (word for part in veiled if self._private and isinstance(part, str) for word in words(part))
        for word in sorted(self._telling_words.intersection(left)):
            say(f'"{word}" stays as it is, though it may be a private name or part of one')
        return veiled

    def veiled(self, passage: Passage, reader: str = "", near: Collection[str] = ()) -> Passage:
        """With a mention in place of each private name. Of namesakes, one that `reader` knows or that is `near`."""
        if not self._private:
            return passage
        result: Passage = []
        for part in passage:
            result += self._veil(part, reader, near) if isinstance(part, str) else [part]
        return result

    def _veil(self, text: str, reader: str, near: Collection[str]) -> Passage:
        passage: Passage = []
        done = 0
        for match in self._pattern.finditer(text):
            (start, end), spelt = match.span(), match[0]
            bearers = self._bearers.get(" ".join(words(spelt)), [])
            if (
                not bearers
                or not all(each.stranger for each in bearers)
                or _runs_on(spelt[0], text[start - 1 : start])
                or _runs_on(spelt[-1], text[end : end + 1])
                # The bill is not Bill.
                or (spelt.islower() and not any(each.name.islower() for each in bearers))
            ):
                continue
            aliases = self.by_id[reader].aliases if reader else {}
            meant = min(bearers, key=lambda each: (reader not in each.known_to, each.id not in near)).id
            passage += [text[done:start], Name(next((id_ for id_, it in aliases.items() if it == spelt), meant))]
            done = end
        return [*passage, text[done:]]

    def called(self, keyword: str) -> list[str]:
        """Those whose name, nickname, first name or last name it is."""
        return self._by_keyword.get(tuple(words(keyword)), [])

    @cached_property
    def _by_keyword(self) -> dict[tuple[str, ...], list[str]]:
        found: dict[tuple[str, ...], list[str]] = {}
        for each in self.by_id.values():
            name = tuple(words(each.name))
            parts = (name[:1], name[-1:]) if each.is_agent and not each.stranger else ()
            for key in {name, tuple(words(each.nickname)), *parts} - {(), ("the",), ("a",)}:
                found.setdefault(key, []).append(each.id)
        return found
