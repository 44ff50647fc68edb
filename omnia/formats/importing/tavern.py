"""Cards as agents, and their fields and lore as Facts that only the right agents are allowed."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePath

from omnia.errors import brief
from omnia.formats.importing.audience import Character, audience
from omnia.formats.importing.copies import Original, Shelved, is_linked, originals_of
from omnia.formats.importing.detect import Input
from omnia.formats.importing.macros import CHARACTER, Macros
from omnia.formats.importing.names import Named, Names, text_of
from omnia.formats.importing.tavern_models import Book, Card, Entry
from omnia.formats.importing.turtle_writer import Sheet, quoted, refs, slug
from omnia.knowledge.prompt.context import PERSONA
from omnia.text.words import words
from omnia.values import Name

# A card's field, the end of its id, what follows her name in its text, and its classification.
_FIELDS = (
    ("description", "description", ": ", PERSONA),
    ("personality", "personality", "'s personality: ", PERSONA),
    ("scenario", "situation", "'s situation: ", PERSONA),
    ("first_mes", "greeting", " may open the story so: ", "greeting"),
    ("mes_example", "examples", "'s way of talking, in examples that did not happen: ", "example"),
)
# In characters: half of the budget that `ask` and play have by default.
_LONG_PERSONA = 2500
_SLASHED = re.compile(r"/.+/[a-z]*", re.DOTALL)
_REGEX_SYNTAX = re.compile(r"[\\|*+?^$\[(]")


class Tavern:
    def __init__(self, cards: Sequence[Input[Card]], sheet: Sheet, names: Names) -> None:
        self._sheet, self._names = sheet, names
        self._macros = Macros(sheet, names)
        self.has_lore = False
        self._characters = [Character(sheet.new_id(slug(card.content.name), "character"), card) for card in cards]
        for id_, source in self._characters:
            names.add(Named(id_, source.content.name, is_agent=True, nickname=source.content.nickname))

    def write(self, books: Sequence[Input[Book]]) -> None:
        shelf = [Shelved(book) for book in books]
        for character in self._characters:
            self._write_card(character, shelf)
            self._note_missing_book(character.source, shelf)
        for book in books:
            owners = [id_ for id_, source in self._characters if is_linked(source.content, book)]
            if owners:
                reason = f"linked from a card as its own lore, so it is for {refs(*owners)} alone"
                self._sheet.change(book.file, book.root + book.content.entries_field, reason)
            self._sheet.heading(f"Lore from {PurePath(book.file).name}")
            stem = slug(book.content.name or book.stem) or "lore"
            self._write_book(book.content, stem, owners or None, book.file, book.root, {})
        self._macros.write_user()

    def _note_missing_book(self, source: Input[Card], shelf: Sequence[Shelved]) -> None:
        card, linked = source.content, brief(source.content.extensions.world)
        if not linked or any(is_linked(card, each.book) for each in shelf):
            return
        self._sheet.leave_out(source.file, f"{source.root}extensions.world", f'no lorebook given is called "{linked}"')
        if card.character_book and card.character_book.entries and not any(each.is_copied_in(card) for each in shelf):
            reason = (
                f'a copy of the lorebook "{linked}", and a copy is saved without its filters, so {brief(card.name)} '
                "may hold entries that were for others. Import that lorebook with the card to keep them"
            )
            self._sheet.change(source.file, f"{source.root}character_book", reason)

    def _write_card(self, character: Character, shelf: Sequence[Shelved]) -> None:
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
        if len(card.description + card.personality + card.scenario) > _LONG_PERSONA:
            reason = "long, so its end may be cut from a prompt. A larger --budget keeps more"
            sheet.change(source.file, f"{source.root}description", reason)
        if card.character_book:
            root, originals = f"{source.root}character_book.", originals_of(card, shelf)
            self._write_book(card.character_book, f"{id_}-lore", [id_], source.file, root, originals)

    def _write_book(
        self,
        book: Book,
        stem: str,
        owners: list[str] | None,
        file: str,
        root: str,
        originals: Mapping[str, Sequence[Original]],
    ) -> None:
        for key, entry in book.entries.items():
            place = f"{root}{book.entries_field}[{brief(key)}]"
            if text := self._content(entry, file, place):
                say = partial(self._sheet.leave_out, file, f"{place}.characterFilter")
                readers = audience(entry, owners, self._characters, say)
                for original in originals.get(key, ()):
                    readers = self._covered_as(original, readers, file, place)
                self.has_lore = True
                self._write_entry(entry, text, f"{stem}-{slug(entry.uid or key)}".rstrip("-"), readers, file, place)

    def _covered_as(self, original: Original, readers: list[str] | None, file: str, place: str) -> list[str] | None:
        # What there is to say of the filter is said where it stands.
        passed = [] if original.entry.is_off else audience(original.entry, readers, self._characters, lambda _: None)
        if passed != readers:
            cover = "disabled" if original.entry.is_off else "filtered"
            reason = f"taken for a copy of what is {cover} in {original.file}, so only the narrator has it"
            self._sheet.change(file, place, reason)
        return passed

    def _content(self, entry: Entry, file: str, place: str) -> str:
        """Empty where the entry is left out."""
        text = entry.undecorated
        if entry.is_off:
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
