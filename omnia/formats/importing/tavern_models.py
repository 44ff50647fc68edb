"""Character cards and lorebooks. A card's book, World Info, NovelAI, Agnai and Risu spell one entry in five ways."""

import re
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from omnia.formats.importing.base_models import Camel, Foreign, WordList, Words

_DECORATORS = re.compile(r"(?:@@.*(?:\n|\Z)\s*)*")


def _split(keys: Any) -> Any:
    return re.split("[,，]", keys) if isinstance(keys, str) else keys


def _by_place(entries: Any) -> Any:
    return {str(n): entry for n, entry in enumerate(entries)} if isinstance(entries, list) else entries


class Filter(Camel):
    is_exclude: bool = False
    names: WordList = Field(default_factory=list)
    tags: WordList = Field(default_factory=list)


class EntryExtensions(Camel):
    character_filter: Filter | None = None


class Entry(Camel):
    also: ClassVar = {
        "key": "keys",
        "keywords": "keys",
        "id": "uid",
        "disabled": "disable",
        "text": "content",
        "entry": "content",
        "displayname": "name",
    }

    uid: Words = ""
    name: Words = ""
    comment: Words = ""
    keys: Annotated[WordList, BeforeValidator(_split)] = Field(default_factory=list)
    content: Words = ""
    enabled: bool = True
    disable: bool = False
    use_regex: bool = False
    character_filter: Filter | None = None
    extensions: EntryExtensions = Field(default_factory=EntryExtensions)

    @property
    def undecorated(self) -> str:
        return _DECORATORS.sub("", self.content, count=1)

    @property
    def is_off(self) -> bool:
        decorators = re.findall(r"^@@+(\w+)", self.content.removesuffix(self.undecorated), re.MULTILINE)
        return self.disable or not self.enabled or ("dont_activate" in decorators and "activate" not in decorators)


Entries = Annotated[dict[str, Entry], BeforeValidator(_by_place)]


class Book(Foreign):
    # What its file calls the entries.
    entries_field: ClassVar = "entries"

    name: Words = ""
    # Agnai's is "memory".
    kind: Any = None
    entries: Entries = Field(default_factory=dict)


class RisuBook(Book):
    entries_field: ClassVar = "data"

    type: Any = None
    ver: Any = None
    entries: Entries = Field(default_factory=dict, alias="data")


class Category(Camel):
    id: Words = ""
    enabled: bool = True


class NovelBook(Book):
    lorebook_version: Any = None
    categories: list[Category] = Field(default_factory=list)

    @model_validator(mode="after")
    def _as_world_info(self) -> Self:
        """A category that is off takes its entries with it, and what follows `&` in a key is a secondary key."""
        off = [each.id for each in self.categories if each.id and not each.enabled]
        for entry in self.entries.values():
            entry.disable |= entry.unknown.get("category") in off
            first = [key if key.startswith("/") else key.partition("&")[0].strip() for key in entry.keys]
            if first != entry.keys:
                entry.keys = first
                setattr(entry, "keys (after &)", True)
        return self


class CardExtensions(Foreign):
    # The lorebook file that is this character's own.
    world: Words = ""


class Card(Foreign):
    also: ClassVar = {
        "charname": "name",
        "charpersona": "personality",
        "worldscenario": "scenario",
        "chargreeting": "first_mes",
        "exampledialogue": "mes_example",
    }

    name: Words
    nickname: Words = ""
    description: Words = ""
    personality: Words = ""
    scenario: Words = ""
    first_mes: Words = ""
    mes_example: Words = ""
    character_book: Book | None = None
    extensions: CardExtensions = Field(default_factory=CardExtensions)
