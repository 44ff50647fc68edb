"""Cards as agents, and their fields and lore as Facts that only the right agents are allowed."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import PurePath

from omnia.errors import brief
from omnia.formats.importing.audience import Character, audience
from omnia.formats.importing.macros import CHARACTER, Macros
from omnia.formats.importing.names import Named, Names, text_of
from omnia.formats.importing.reading import Input
from omnia.formats.importing.sheet import Sheet, quoted, refs, slug
from omnia.formats.importing.tavern_shapes import Book, Card, Entry
from omnia.knowledge.context import PERSONA
from omnia.knowledge.words import words
from omnia.values import Name

# A card's field, the end of its id, what follows her name in its text, and its classification.
_FIELDS = (
    ("description", "description", ": ", PERSONA),
    ("personality", "personality", "'s personality: ", PERSONA),
    ("scenario", "situation", "'s situation: ", PERSONA),
    ("first_mes", "greeting", " may open the story so: ", "greeting"),
    ("mes_example", "examples", "'s way of talking, in examples that did not happen: ", "example"),
)
_DECORATORS = re.compile(r"(?:@@.*(?:\n|\Z)\s*)*")
_SLASHED = re.compile(r"/.+/[a-z]*", re.DOTALL)
_REGEX_SYNTAX = re.compile(r"[\\|*+?^$\[(]")


class Tavern:
    def __init__(self, cards: Sequence[Input[Card]], sheet: Sheet, names: Names) -> None:
        self._sheet, self._names = sheet, names
        self._macros = Macros(sheet, names)
        self._characters = [Character(sheet.new_id(slug(card.content.name), "character"), card) for card in cards]
        for id_, source in self._characters:
            names.add(Named(id_, source.content.name, is_agent=True, nickname=source.content.nickname))

    def write(self, books: Sequence[Input[Book]]) -> None:
        for character in self._characters:
            self._write_card(character)
            source, linked = character.source, character.source.content.extensions.world
            if linked and not any(_is_linked(source.content, book) for book in books):
                reason = f'no lorebook given is called "{brief(linked)}"'
                self._sheet.leave_out(source.file, f"{source.root}extensions.world", reason)
        for book in books:
            owners = [id_ for id_, source in self._characters if _is_linked(source.content, book)]
            if owners:
                reason = f"linked from a card as its own lore, so it is for {refs(*owners)} alone"
                self._sheet.change(book.file, f"{book.root}entries", reason)
            self._sheet.heading(f"Lore from {PurePath(book.file).name}")
            stem = slug(book.content.name or book.stem) or "lore"
            self._write_book(book.content, stem, owners or None, book.file, book.root)
        self._macros.write_user()

    def _write_card(self, character: Character) -> None:
        sheet, (id_, source) = self._sheet, character
        card = source.content
        sheet.heading(f"{card.name}, from {PurePath(source.file).name}")
        sheet.add(id_, "Agent", [("rdfs:label", quoted(card.name))])
        if card.nickname not in ("", card.name):
            sheet.leave_out(source.file, f"{source.root}nickname", "{{char}} reads as the name")
        for field, ending, lead, classification in _FIELDS:
            place = source.root + field
            if text := self._macros.uncommented(getattr(card, field), source.file, place):
                pairs = [
                    ("o:allow", refs(id_)),
                    ("o:classification", classification and quoted(classification)),
                    ("o:text", text_of([Name(id_), lead, *self._macros.passage(text, id_, source.file, place)])),
                ]
                sheet.add(sheet.new_id(f"{id_}-{ending}", "fact"), "Fact", pairs)
        if card.character_book:
            self._write_book(card.character_book, f"{id_}-lore", [id_], source.file, f"{source.root}character_book.")

    def _write_book(self, book: Book, stem: str, owners: list[str] | None, file: str, root: str) -> None:
        for key, entry in book.entries.items():
            place = f"{root}entries[{brief(key)}]"
            if text := self._content(entry, file, place):
                say = partial(self._sheet.leave_out, file, f"{place}.characterFilter")
                readers = audience(entry, owners, self._characters, say)
                self._write_entry(entry, text, f"{stem}-{slug(entry.uid or key)}".rstrip("-"), readers, file, place)

    def _content(self, entry: Entry, file: str, place: str) -> str:
        """Empty where the entry is left out."""
        text = _DECORATORS.sub("", entry.content, count=1)
        decorators = re.findall(r"^@@+(\w+)", entry.content.removesuffix(text), re.MULTILINE)
        if entry.disable or not entry.enabled or ("dont_activate" in decorators and "activate" not in decorators):
            title = entry.comment or entry.name
            self._sheet.leave_out(file, place + f' "{brief(title, 30)}"' * bool(title), "disabled")
            return ""
        if text != entry.content:
            self._sheet.leave_out(file, f"{place}.content", "its @@decorators")
        text = self._macros.uncommented(text, file, f"{place}.content")
        if not text:
            self._sheet.leave_out(file, place, "empty")
        return text

    def _write_entry(self, entry: Entry, text: str, id_: str, readers: list[str] | None, file: str, place: str) -> None:
        keys = self._keys(entry, file, place)
        # {{char}} is whoever is reading, so each reader needs a copy of her own.
        agents = [each.id for each in self._names.by_id.values() if each.is_agent] if readers is None else readers
        copies = [("", ["world"] if readers is None else readers)]
        if any(map(CHARACTER.search, (text, *keys))):
            copies = [(agent, [agent]) for agent in agents] or copies
            if not agents:
                self._sheet.change(file, place, 'no character has it, so {{char}} reads as "the character"')
        title = ": ".join(filter(None, dict.fromkeys((entry.name, entry.comment))))
        for character, allowed in copies:
            pairs = [
                ("o:allow", refs(*allowed)),
                ("o:keyword", ", ".join(self._keywords(keys, character))),
                ("o:text", text_of(self._macros.passage(text, character, file, f"{place}.content"))),
            ]
            comment = title if allowed else f"Only the narrator has this. Add o:allow to share it. {title}".strip()
            own_id = self._sheet.new_id(f"{id_}-{character}" if len(copies) > 1 else id_, "lore")
            self._sheet.add(own_id, "Fact", pairs, comment)

    def _keys(self, entry: Entry, file: str, place: str) -> list[str]:
        keys = []
        for key in filter(None, entry.keys):
            # Some programs set use_regex on every entry, however plain its keys.
            if _SLASHED.fullmatch(key) or (entry.use_regex and _REGEX_SYNTAX.search(key)):
                self._sheet.leave_out(file, f"{place}.keys", f"{brief(key)} is a regular expression")
            elif not words(key):
                self._sheet.leave_out(file, f"{place}.keys", f"{brief(key)} has no word in it")
            else:
                keys.append(key)
        return keys

    def _keywords(self, keys: list[str], character: str) -> list[str]:
        """A name is kept as a mention too, which follows a renaming."""
        keywords = []
        for key in keys:
            keywords.append(text_of(self._macros.expanded(key, character)))
            keywords += [text_of([Name(id_)]) for id_ in self._names.called(key)]
        return list(dict.fromkeys(keywords))


def _is_linked(card: Card, book: Input[Book]) -> bool:
    linked = card.extensions.world.casefold()
    return bool(linked) and linked in (book.stem.casefold(), book.content.name.casefold())
