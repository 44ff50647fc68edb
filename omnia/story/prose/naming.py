"""From her words for things back to the entities."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from omnia.knowledge.claims import Claim
from omnia.text import english, words
from omnia.values import Name

_ARTICLE = re.compile(r"\A(?:the|an?|some) +", re.IGNORECASE)
_DETERMINER = r"(?:\b(?P<determiner>the|an?|my|her|his|their) +)?"
_NO_BRACES = str.maketrans("{}", "()")
_WORD = re.compile(r"[^\s,.;:!?()\"“”]+")
_LINKS = re.compile(r" (?:of|in|with|on|at|from|to) ")
_TITLE = re.compile(english.TITLES, re.IGNORECASE)
_LONGEST_ENDING = 4
_ALIKE = 0.8


def distinct(names: Mapping[Name, str]) -> dict[str, Name]:
    """Each entity under a name of its own: two strangers alike are numbered."""
    seen: Counter[str] = Counter()
    found = {}
    for entity, name in names.items():
        seen[name.casefold()] += 1
        found[name if seen[name.casefold()] == 1 else f"{name} ({seen[name.casefold()]})"] = entity
    return found


def bare(name: str) -> str:
    return _ARTICLE.sub("", name)


def keywords(name: str) -> list[str]:
    return words.words(bare(name))


def meant(name: str, known: Mapping[str, Name]) -> Name | None:
    """The one that a model means by a name, which it may have shortened or recased."""
    if name in known:
        return known[name]
    said = keywords(name)
    exact = [entity for each, entity in known.items() if keywords(each) == said]
    partly = [entity for each, entity in known.items() if set(said) <= set(keywords(each))]
    return exact[0] if exact else partly[0] if said and len(partly) == 1 else None


def addressed(name: str, present: Mapping[Name, str]) -> list[Name]:
    """Those present whom a form of address fits best. "Miss Vane" is Charlotte Vane, and "Edward Vane" is not."""
    said = set(keywords(name))
    wanted = {word for word in said if not _TITLE.fullmatch(word)} or said
    fitting = {
        entity: len(said & set(keywords(each)))
        for entity, each in present.items()
        if wanted and all(word in keywords(each) or _is_under_a_particle(word, each) for word in wanted)
    }
    return [entity for entity, shared in fitting.items() if shared == max(fitting.values())]


def _is_under_a_particle(word: str, name: str) -> bool:
    return any(_is_caseless(form) and word.startswith(form) for form in telling_words(name))


def mention(entity: Name) -> str:
    # An id with a brace in it cannot be mentioned, and must not be spelt out.
    return f"{{:{entity.id}}}" if entity.id == entity.id.translate(_NO_BRACES) else "something"


def swapped(claim: Claim, others: Mapping[Name, Name]) -> Claim:
    value = others.get(claim.object, claim.object) if isinstance(claim.object, Name) else claim.object
    believers = tuple(others.get(each, each) for each in claim.believers)
    return claim._replace(believers=believers, subject=others.get(claim.subject, claim.subject), object=value)


def short_forms(name: str) -> Iterable[str]:
    """Each word of a proper name, and the noun of a common one."""
    yield from (word for word in _WORD.findall(bare(name)) if word[0].isupper() and len(word) > 2)
    yield from _WORD.findall(_LINKS.split(bare(name))[0])[-1:]


def telling_words(name: str) -> set[str]:
    """The words by which a name is told from others, folded."""
    is_common = bare(name) != name or bool(_LINKS.search(name))
    found = {word for form in (short_forms(name) if is_common else [name]) for word in words.words(form)}
    found = {word for word in found if not _TITLE.fullmatch(word) and (len(word) > 1 or _is_caseless(word))} or found
    # A Korean, Chinese or Japanese name is written as one word, and she may use either half.
    whole = [word for word in found if unicodedata.east_asian_width(word[0]) == "W" and 3 <= len(word) <= 4]
    return found | {word[-2:] for word in whole} | {word[:2] for word in whole if len(word) == 4}


def _is_caseless(word: str) -> bool:
    return word[0].isalpha() and word[0].lower() == word[0].upper()


class Spot(NamedTuple):
    start: int
    end: int


class Spelling:
    """A text in which a word of a name is found however it is inflected, accented or spelt."""

    def __init__(self, text: str) -> None:
        composed = unicodedata.normalize("NFC", text)
        self.text = "".join(each for each in composed if unicodedata.category(each) != "Cf")
        letters = {each: (words.words(each) or [" "])[0][0] for each in set(self.text)}
        self._folded = self.text.translate(str.maketrans(letters))

    def spots(self, word: str) -> Iterator[Spot]:
        """Of a folded word. One that is short or in lower case must fit more closely, as it may be any word."""
        if _is_caseless(word):
            inside = len(word) > 1 or words.is_unspaced(word)
            found = re.finditer(("" if inside else r"(?<!\S)") + re.escape(word), self._folded)
            yield from (Spot(*each.span()) for each in found)
            return
        if len(word) > 3:
            spaced_out = " ".join(map(re.escape, word))
            yield from (Spot(*each.span()) for each in re.finditer(rf"(?<!\S){spaced_out}(?!\S)", self._folded))
        for each in re.finditer(r"[a-z0-9\u00c0-\u052f\u1e00-\u1fff]+|[^\W\d]+", self._folded):
            if _is_a_form(each[0], word, is_capitalised=self.text[each.start()].isupper()):
                yield Spot(*each.span())

    def has(self, word: str) -> bool:
        return next(self.spots(word), None) is not None


def _is_a_form(written: str, word: str, *, is_capitalised: bool) -> bool:
    if written == word or (is_capitalised and written == f"{word}s"):
        return True
    if len(word) < (3 if is_capitalised else 5):
        return False
    stem = re.sub(r"(?<=...)[aeiouyаяйьоςσ]\Z", "", word)
    if written.startswith(stem) and len(written) - len(stem) <= min(_LONGEST_ENDING, len(stem) - 1):
        return True
    if len(word) < (4 if is_capitalised else 6) or abs(len(written) - len(word)) > 2:
        return False
    # One letter in four may differ in a word that looks like a name.
    return difflib.SequenceMatcher(None, written, word).ratio() >= _ALIKE - 0.05 * is_capitalised


def _forms(names: Mapping[Name, str], near: Collection[Name]) -> dict[str, Name]:
    """Of several that fit a form, one that is near is meant. A common noun that fits several is left as it is."""
    ordered = sorted(names, key=lambda entity: entity not in near)
    short = [(form, each) for each in ordered for form in dict.fromkeys(short_forms(names[each]))]
    counts = Counter((form.lower(), each in near) for form, each in short)
    whole = [(bare(names[each]), each) for each in ordered]
    plain = [(form, each) for form, each in short if form[0].isupper() or _is_alone(form, each in near, counts)]
    return {form.lower(): entity for form, entity in reversed([*whole, *plain]) if form}


def _is_alone(form: str, is_near: bool, counts: Counter[tuple[str, bool]]) -> bool:
    return counts[form.lower(), True] + (0 if is_near else counts[form.lower(), False]) == 1


def with_mentions(
    text: str,
    names: Mapping[Name, str],
    near: Collection[Name],
    masks: Mapping[Name, Name],
    private: Collection[Name] = (),
) -> tuple[str, list[Name]]:
    """Her text with a mention for each of her names in it, and those entities. Nothing that she typed is a mention.

    One whom she knows under a mask is mentioned as that, or her action would unmask him to every witness. A witness may
    lack her name for one who is `private`, so that name is looked for in any spelling.
    """
    forms, spelling = _forms(names, near), Spelling(text.translate(_NO_BRACES))
    text = spelling.text
    found: dict[Spot, Name | None] = {}
    alternatives = "|".join(_pattern(form) for form in sorted(forms, key=len, reverse=True)) or "(?!)"
    for match in re.finditer(f"{_DETERMINER}(?P<name>{alternatives})", text, flags=re.IGNORECASE):
        if (entity := forms.get(match["name"].lower())) is not None:
            is_proper = names[entity][:1].isupper() and not _ARTICLE.match(names[entity])
            start = match.start("name") if is_proper and match["determiner"] == "her" else match.start()
            # "the ash" is not Mr Ash.
            is_common = is_proper and match["determiner"] and match["name"].islower()
            found[Spot(start, match.end())] = None if is_common else entity
    taken = {at for spot in found for at in range(*spot)}
    for entity in sorted(private, key=lambda each: (each not in near, each)):
        for word in sorted(telling_words(names[entity]), key=lambda each: (-len(each), each)):
            for spot in (each for each in spelling.spots(word) if taken.isdisjoint(range(*each))):
                found[spot] = entity
                taken.update(range(*spot))

    passage: list[str] = []
    named: list[Name] = []
    end = 0
    for spot, entity in sorted(found.items()):
        if entity is not None:
            between, seen = text[end : spot.start], masks.get(entity, entity)
            # Two words of one name are one mention.
            passage += [] if named[-1:] == [seen] and not between.strip() else [between, mention(seen)]
            named.append(seen)
            end = spot.end
    return "".join([*passage, text[end:]]), list(dict.fromkeys(named))


def _pattern(form: str) -> str:
    """A whole word in a spaced script, and anywhere in an unspaced one."""
    return re.escape(form) if words.is_unspaced(form) else rf"(?<!\w){re.escape(form)}(?!\w)"
