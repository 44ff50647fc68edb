"""Find what a line names that its speaker has no name for, as a model may do that was prompted with more than her."""

from omnia.graph.vocabulary import O
from omnia.knowledge.core import wording
from omnia.knowledge.core.session import Session
from omnia.story import rules
from omnia.story.prose import naming
from omnia.story.prose.vocabulary import lexicon_of
from omnia.story.view import acquaintance
from omnia.story.view.outlook import Outlook
from omnia.text import words
from omnia.values import Name


class UnknownNames:
    """Needs a read of her version."""

    def __init__(self, session: Session, outlook: Outlook, question: str) -> None:
        reader = outlook.viewpoint.reader(session)
        known = {*acquaintance.known_of(reader), *outlook.names}
        hers = reader.own_names(known | {outlook.aliases[each] for each in known & outlook.aliases.keys()}).values()
        # A name that stands in her prompt or the question is hers to repeat, whoever bears it.
        self._hers = [words.words(each) for each in (*hers, outlook.view.text, question)]
        entries = session.catalog.entries(lexicon_of(session).entities).values()
        (given,) = rules.solve(session, outlook.viewpoint.tick, "name_given")
        names = [name for each in entries if each.name != O.world for name in (each.label, each.stranger)]
        self._names = sorted({*names, *(wording.plain(name) for (name,) in given if not isinstance(name, Name))})

    def in_line(self, line: str) -> list[str]:
        """As the world spells them."""
        spelling, said = naming.Spelling(line), words.words(line)
        return [name for name in self._names if self._is_named(name, spelling, said)]

    def _is_named(self, name: str, spelling: naming.Spelling, said: list[str]) -> bool:
        whole, proper = naming.keywords(name), _proper_words(name)
        if self._has(whole):
            return False
        # A common noun, such as "the door", may be any door unless the whole name is used.
        if words.has_phrase(said, whole) and (len(whole) > 1 or not proper):
            return True
        lacked = (word for word in proper if not self._has([word]))
        written = ((word, spelling.text[start:end]) for word in lacked for start, end in spelling.spots(word))
        return any(
            _is_the_name(word, each) and (not each.islower() or spelling.text.islower()) for word, each in written
        )

    def _has(self, phrase: list[str]) -> bool:
        return any(words.has_phrase(each, phrase) for each in self._hers)


def _is_the_name(word: str, written: str) -> bool:
    """In English a name is not inflected, and a near miss is another word: "Well" is not Nell."""
    return not word.isascii() or "".join(words.words(written)) in (word, f"{word}s")


def _proper_words(name: str) -> list[str]:
    capitals = {word for each in naming.bare(name).split() if not each[0].islower() for word in words.words(each)}
    return sorted(each for each in naming.telling_words(name) if any(each in word for word in capitals))
