"""Find the names in a sentence. Each becomes one mark, so that what follows can go by the words round it."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from omnia.story.prose import naming
from omnia.text import english, words
from omnia.values import Name

_FIRST_MARK = 0xE000
MARK = "[\ue000-\uf8ff]"
# "F.C." and "F C" are one word, as "FC" is.
_TOKEN = re.compile(r"\b[A-Z](?:(?:\. ?| )(?!I\b)[A-Z]\b)+|[^\W_]+")
_JOINS = re.compile(r"(?:[ .'&/()-]|, )+")
_TITLE = re.compile(english.TITLES)
_DETERMINERS = frozenset(("the", "a", "an", "this", "that", "my", "your", "his", "her", "our", "their"))
_SMALL = _DETERMINERS | {"of", "in", "on", "at", "and", "for", "to", "with", "from", "s", "de", "la", "i"}
_DETERMINED = re.compile(rf"\b(?:{'|'.join(_DETERMINERS - {'that'})}) \Z", re.IGNORECASE)
_THAT = re.compile(r"\bthat \Z")
_OPENS = re.compile(r"(?:\A|[.!?:\"(—])\W*\Z")
_CAPITALS = re.compile(r"(?<![\w'])[A-ZÀ-Þ][^\W\d_]+(?:[ -][A-ZÀ-Þ][^\W\d_]+)*")
_FIGURES = ("agent", "guise")


class Known(NamedTuple):
    """What the reader is told of an entity."""

    name: str
    sort: str


class Referent(NamedTuple):
    # None for a name that she has for nothing in the world.
    entity: Name | None
    sort: str
    name: str
    # As the speech first gave it. A claim follows from a sentence only in the sentence's own names.
    words: str

    @property
    def is_figure(self) -> bool:
        return self.sort in _FIGURES

    @property
    def is_proper(self) -> bool:
        return _is_proper(self.name) and naming.bare(self.name) == self.name


class _Token(NamedTuple):
    word: str
    start: int
    end: int
    is_capital: bool


class _Match(NamedTuple):
    first: int
    last: int
    entity: Name
    share: float


def _is_proper(name: str) -> bool:
    return any(each.isupper() for each in naming.bare(name)[:1]) or name[:1].isdigit()


def _tokens(text: str) -> list[_Token]:
    return [
        _Token("".join(words.words(each[0])), *each.span(), not each[0][0].islower()) for each in _TOKEN.finditer(text)
    ]


class Cast:
    """Whom and what one speech refers to, by their marks."""

    def __init__(self, known: Mapping[Name, Known], near: Collection[Name], is_a_word: Callable[[str], bool]) -> None:
        self._known, self._near, self._is_a_word = known, near, is_a_word
        self._marks: dict[Name | str, str] = {}
        self._referents: dict[str, Referent] = {}
        self._words = {entity: [each.word for each in _tokens(naming.bare(it.name))] for entity, it in known.items()}
        self._by_word: dict[str, list[Name]] = {}
        for entity, its in self._words.items():
            for word in dict.fromkeys(its):
                self._by_word.setdefault(word, []).append(entity)

    def __getitem__(self, mark: str) -> Referent:
        return self._referents[mark]

    def mark(self, entity: Name, said: str | None = None) -> str:
        name, sort = self._known[entity]
        return self._mark(entity, Referent(entity, sort, name, said or name))

    def _mark(self, key: Name | str, referent: Referent) -> str:
        if key not in self._marks:
            self._marks[key] = chr(_FIRST_MARK + len(self._marks))
            self._referents[self._marks[key]] = referent
        return self._marks[key]

    def spelt(self, marked: str) -> str:
        text = re.sub(MARK, lambda each: self[each[0]].words, " ".join(marked.split()))
        return text[:1].upper() + text[1:]

    def marked(self, sentence: str) -> str:
        text = re.sub(rf"{MARK}|[*_\"“”]", "", sentence.replace("’", "'").replace("‘", "'"))
        tokens, pieces, end = [self._as_in_a_name(each) for each in _tokens(text)], [], 0
        for first, last, entities in self._chosen(text, tokens):
            start, stop = tokens[first].start, tokens[last].end
            stop += text[stop : stop + 1] == ")" and "(" in text[start:stop]
            said, name = text[start:stop], self._known[entities[0]].name
            has_article = naming.bare(name) != name
            before = _DETERMINED.search(text, end, start) or (has_article and _THAT.search(text, end, start))
            if before and (has_article or before[0].lower() == "the "):
                start, said = before.start(), f"the {said}"
            elif has_article:
                said = f"the {said}"
            mark = self.mark(entities[0], said) if len(entities) == 1 else self._stranger(said)
            pieces += [text[end:start], mark]
            end = stop
        return self._with_strangers("".join([*pieces, text[end:]]))

    def _as_in_a_name(self, token: _Token) -> _Token:
        """From "Vanes" to Vane, and from "Ethiopian" to Ethiopia."""
        if token.word in self._by_word or not token.is_capital:
            return token
        stems = (token.word.removesuffix(end) + new for end in ("s", "n", "an", "ian") for new in ("", "a", "y"))
        return token._replace(word=next((it for it in stems if len(it) > 3 and it in self._by_word), token.word))

    def _stranger(self, said: str) -> str:
        return self._mark(said, Referent(None, "unknown", said, said))

    def _with_strangers(self, text: str) -> str:
        def marked(found: re.Match[str]) -> str:
            lead, said = "", found[0]
            first, _, rest = said.partition(" ")
            if _OPENS.search(text[: found.start()]) and self._is_a_word(first.lower()):
                if not rest:
                    return said
                lead, said = ("", said) if _TITLE.fullmatch(first.lower()) else (f"{first} ", rest)
            return found[0] if said.isupper() or _TITLE.fullmatch(said.lower()) else lead + self._stranger(said)

        return _CAPITALS.sub(marked, text)

    def _chosen(self, text: str, tokens: list[_Token]) -> list[tuple[int, int, list[Name]]]:
        """The longest names first. Each comes with those that it fits best, who are several if it is ambiguous."""
        by_span: dict[tuple[int, int], list[_Match]] = {}
        for each in self._matches(text, tokens):
            by_span.setdefault((each.first, each.last), []).append(each)
        taken, found = set[int](), list[tuple[int, int, list[Name]]]()

        def rank(match: _Match) -> tuple[bool, bool, bool, float]:
            is_met = match.entity in self._marks or any(match.entity in each[2] for each in found)
            # A bare surname fits a long name as well as a short one.
            share = 0 if self._known[match.entity].sort in _FIGURES else match.share
            return match.share == 1, is_met, match.entity in self._near, share

        for (first, last), matches in sorted(by_span.items(), key=lambda each: (each[0][0] - each[0][1], each[0])):
            if taken.isdisjoint(range(first, last + 1)):
                taken.update(range(first, last + 1))
                best = max(map(rank, matches))
                found.append((first, last, sorted({each.entity for each in matches if rank(each) == best})))
        return sorted(found)

    def _matches(self, text: str, tokens: list[_Token]) -> Iterator[_Match]:
        for first, token in enumerate(tokens):
            for entity in self._by_word.get(token.word, ()):
                left = list(self._words[entity])
                for last in range(first, len(tokens)):
                    gap = text[tokens[last - 1].end : tokens[last].start]
                    if tokens[last].word not in left or (last > first and not _JOINS.fullmatch(gap)):
                        break
                    left.remove(tokens[last].word)
                    if self._fits(entity, text, tokens, first, last, is_whole=not left):
                        has_title = first and _TITLE.fullmatch(tokens[first - 1].word) and tokens[first - 1].is_capital
                        start = first - bool(has_title and text[tokens[first - 1].end : token.start] in (" ", ". "))
                        yield _Match(start, last, entity, 1 - len(left) / len(self._words[entity]))

    def _fits(self, entity: Name, text: str, tokens: list[_Token], first: int, last: int, *, is_whole: bool) -> bool:
        (name, sort), said = self._known[entity], tokens[first : last + 1]
        before = [each.word for each in tokens[max(first - 2, 0) : first]]
        if not _is_proper(name):
            has_noun = bool({each.word for each in said} & {*words.words(" ".join(naming.short_forms(name)))})
            is_a_noun = first == 0 or not _DETERMINERS.isdisjoint(before)
            # "A good man" is not the man in grey.
            has_noun &= {"a", "an"}.isdisjoint(before)
            return (is_whole and (last > first or is_a_noun)) or (
                has_noun and is_a_noun and said[-1].word not in _SMALL
            )
        if not any(each.is_capital for each in said):
            # As a player types it. "the ash" is not Mr Ash.
            is_odd = sort in _FIGURES and not self._is_a_word(said[-1].word)
            is_bare = text.islower() and sort in _FIGURES and _DETERMINERS.isdisjoint(before[-1:])
            return (is_whole and last > first) or is_odd or (is_bare and not _TITLE.fullmatch(said[-1].word))
        if is_whole:
            return True
        if {said[0].word, said[-1].word} & _SMALL or max(len(each.word) for each in said) < 3:
            return False
        if ", " in text[said[0].start : said[-1].end] and "," not in name:
            return False
        if sort in _FIGURES:
            return True
        # "Florida" is not the Florida Panthers, unless they have come up.
        noun = _tokens(re.split(r"[,(]| of ", name)[0] or name)[-1].word
        is_headless = len(noun) > 3 and self._is_a_word(noun) and noun not in (each.word for each in said)
        if is_headless and entity not in (*self._marks, *self._near):
            return False
        return last > first or not self._is_in_another_name(entity, text, tokens, first)

    def _is_in_another_name(self, entity: Name, text: str, tokens: list[_Token], at: int) -> bool:
        """One word of a thing's name stands for it only when it is alone: "New York" is not New Mexico."""
        start, end = tokens[at].start, tokens[at].end
        is_joined = re.search(r"\w [A-Z]\w* \Z", text[:start]) or re.match(r" [A-Z]", text[end:])
        is_opening = _OPENS.search(text[:start]) and self._is_a_word(tokens[at].word)
        return bool(is_joined or (is_opening and entity not in self._marks))
