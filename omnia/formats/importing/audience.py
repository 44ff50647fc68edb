"""Who may hold an entry of lore. In doubt, fewer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from omnia.errors import brief
from omnia.formats.importing.base_models import folded
from omnia.formats.importing.detect import Input
from omnia.formats.importing.tavern_models import Card, Entry, Filter
from omnia.text.words import occurrences, words

Say = Callable[[str], None]


class Character(NamedTuple):
    id: str
    source: Input[Card]

    def resembles(self, name: str) -> bool:
        """Whether `name` may be what her file was once called."""
        card, theirs = self.source.content, words(name)
        return any(
            part and all(occurrences(word, whole) for word in part)
            for hers in map(words, (self.source.stem, card.name, card.nickname))
            for part, whole in ((hers, theirs), (theirs, hers))
        )


def _filters(entry: Entry) -> tuple[list[Filter], list[str]]:
    """Those that can be read, and the names of the fields that cannot."""
    filters = [each for each in (entry.character_filter, entry.extensions.character_filter) if each]
    unread = [key for key in (*entry.unknown, *entry.extensions.unknown) if "filter" in folded(key)]
    return filters, [*unread, *(key for each in filters for key in each.unknown)]


def is_filtered(entry: Entry) -> bool:
    filters, unread = _filters(entry)
    return bool(unread) or any(any(each.tags) or any(each.names) for each in filters)


def audience(entry: Entry, owners: list[str] | None, characters: Sequence[Character], say: Say) -> list[str] | None:
    """None is everyone. A filter only ever narrows what a book's `owners` hold."""
    filters, unread = _filters(entry)
    if unread:
        say(f"{brief(unread[0])} is a filter that cannot be read, so only the narrator has this entry")
        return []
    if any(any(each.tags) for each in filters):
        say("tags are kept outside the files, so only the narrator has this entry")
        return []
    for each in filters:
        if any(each.names):
            passed = _passing(each, characters, say)
            owners = passed if owners is None else [id_ for id_ in owners if id_ in passed]
    if owners == []:
        say("no character passes it, so only the narrator has this entry")
    return owners


def _passing(filter_: Filter, characters: Sequence[Character], say: Say) -> list[str]:
    listed: set[str] = set()
    for name in filter(None, filter_.names):
        found = [each.id for each in characters if each.source.stem == name]
        said = f'"{brief(name)}" is the file name of {"several cards" if found else "no card"}'
        if len(found) == 1:
            listed.update(found)
        elif filter_.is_exclude:
            found = found or [each.id for each in characters if each.resembles(name)]
            listed.update(found)
            say(f"{said}, so it shuts out {', '.join(f':{id_}' for id_ in found) or 'nobody'}")
        else:
            say(f"{said}, so it lets nobody in")
    return [each.id for each in characters if (each.id in listed) != filter_.is_exclude]
