"""When two words are forms of one. Both come from `words.words`, so they have neither capitals nor accents."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from omnia.text import words

# The first syllable, and the character after the last.
HANGUL = "가", "\ud7a4"
_ANY_HANGUL = re.compile(f"[{HANGUL[0]}-{chr(ord(HANGUL[1]) - 1)}]")
# Korean writes a noun and its particles as one word. The first of each pair follows a consonant, the second a vowel.
_AFTER_CONSONANT = "이|은|을|과|으로|아"
_AFTER_VOWEL = "가|는|를|와|로|야|나|랑|라|란|며|든|다|예|였|여"
_AFTER_EITHER = (
    "의|에|께|한테|도|만|부터|까지|처럼|보다|마다|조차|마저|밖에|뿐|하고|같이|대로|더러|입니|인|일|요|들|님|씨"
)
_FOLLOWING = "서|게|써|고|면|었|어|지|까|데|냐|니|던|습|죠|네|엔|겐|선|론|큼"
_PARTICLES = re.compile(
    f"(?:({_AFTER_CONSONANT})|({_AFTER_VOWEL})|{_AFTER_EITHER}|엔)"
    f"(?:{_AFTER_CONSONANT}|{_AFTER_VOWEL}|{_AFTER_EITHER}|{_FOLLOWING}){{0,4}}"
)
_LONGEST_PARTICLES = 8
_FINALS, _FINAL_L = 28, 8

# An ending, and what stands for it in the dictionary's form.
_ENGLISH = re.compile(r"(?:s|(?<=[sxzo])es|(?<=[cs]h)es|ed|ing)")
_ENGLISH_CHANGED = (
    *(("ies", "y"), ("ied", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man")),
    *(("ed", "e"), ("ing", "e"), ("ren", "")),
)
_GERMAN = re.compile(r"e[mnrs]?|ern|ens|(?<=e)ns?|(?<=e[lr])n|(?<=in)nen|(?<=is)se[ns]?")
_RUSSIAN = re.compile(
    r"|[аяыиуюеоьіє]|[оеа][мвхи]|[ое]ю|[ая]ми|я[мх]|[ыи](?:[иемх]|ми)|[ое](?:го|му|е)|ая|яя|ую|юю|ів"
    r"|[ьи](?:[яюеи]|[ея][мвхи]|ями)"
)
_FLEETING = re.compile(r"[оеьи](?=[^аяыиуюеоэь]\Z)")
_LONGEST_ENDING = 4
_SHORTEST_ROOT = 3
# German's endings make other words of English ones, as "mother" of "moth", so these tell which is being spoken.
_ONLY_ENGLISH = frozenset(("the", "of", "and", "is", "you", "my", "to", "it", "that", "what", "with", "are", "your"))
_ONLY_GERMAN = frozenset(("der", "das", "dem", "des", "und", "ist", "ich", "nicht", "ein", "eine", "von", "sind", "wo"))


def _is_hangul(letter: str) -> bool:
    return HANGUL[0] <= letter < HANGUL[1]


def has_hangul(text: str) -> bool:
    return _ANY_HANGUL.search(text) is not None


def _is_cyrillic(word: str) -> bool:
    return "а" <= word[-1] <= "ґ"


@lru_cache(maxsize=4096)
def _without_particles(word: str) -> frozenset[str]:
    """Each noun that a word may be, with Korean particles after it."""
    nouns = set()
    for cut in range(max(1, len(word) - _LONGEST_PARTICLES), len(word)):
        if match := _PARTICLES.fullmatch(word, cut):
            final = (ord(word[cut - 1]) - ord("가")) % _FINALS if _is_hangul(word[cut - 1]) else None
            # So 사과, an apple, is not 사 with a particle.
            if final is None or (
                final if match[1] else not match[2] or not final or (match[2], final) == ("로", _FINAL_L)
            ):
                nouns.add(word[:cut])
    return frozenset(nouns)


def nouns(word: str) -> set[str]:
    """A word, and what it is without its particles. One syllable is left out, as it begins too many other words."""
    return {word, *(each for each in _without_particles(word) if len(each) > 1)} if _is_hangul(word[-1]) else {word}


def occurrences(word: str, among: list[str]) -> int:
    """As search counts: a word is whole in a spaced script, but for Korean particles on either side."""
    if words.is_unspaced(word):
        return words.occurrences(word, among)
    sought = nouns(word)
    return sum(
        each in sought or (_is_hangul(each[-1]) and not sought.isdisjoint(_without_particles(each))) for each in among
    )


def _roots(word: str, endings: re.Pattern[str]) -> set[str]:
    cuts = range(max(_SHORTEST_ROOT, len(word) - _LONGEST_ENDING), len(word) + 1)
    return {word[:cut] for cut in cuts if endings.fullmatch(word, cut)}


@lru_cache(maxsize=4096)
def _bases(word: str, *, german: bool) -> frozenset[str]:
    """What a word may be a form of."""
    if _is_hangul(word[-1]):
        return _without_particles(word) | {word}
    if _is_cyrillic(word):
        roots = _roots(word, _RUSSIAN)
        # A last vowel may drop out, as in замок and замка.
        return frozenset({word, *roots, *(_FLEETING.sub("", each) for each in roots if len(each) > _SHORTEST_ROOT)})
    roots = _roots(word, _ENGLISH)
    # A last consonant may be doubled, as in stabbed.
    roots |= {each[:-1] for each in roots if each[-1] == each[-2] and word[len(each) :] in ("ed", "ing")}
    roots |= {word.removesuffix(end) + base for end, base in _ENGLISH_CHANGED if word.endswith(end)}
    return frozenset(
        {word, *(each for each in roots if len(each) >= _SHORTEST_ROOT), *(_roots(word, _GERMAN) if german else ())}
    )


def _is_form(said: str, key: str, language: str | None, *, is_last: bool) -> bool:
    german = language == "german" or (language is None and len(key) > _SHORTEST_ROOT)
    bases = _bases(said, german=german)
    if key in bases:
        return True
    # A keyword may have an ending of its own: any in Russian, an adjective's in German, a plural's in English.
    if _is_cyrillic(key) or (german and not is_last):
        return not bases.isdisjoint(_bases(key, german=german))
    return key in _plurals(said)


def _plurals(word: str) -> set[str]:
    """A short word has none, so that "new" is no form of "news"."""
    return {f"{word}s", f"{word}es", re.sub(r"y\Z", "ies", word)} if len(word) > _SHORTEST_ROOT + 1 else set()


def has_phrase(among: Sequence[str], phrase: Sequence[str]) -> bool:
    """Whether the words stand together and in order, each in any of its forms."""
    if words.has_phrase(list(among), list(phrase)):
        return True
    language = (
        "german" if _ONLY_GERMAN.intersection(among) else "english" if _ONLY_ENGLISH.intersection(among) else None
    )
    return bool(phrase) and any(
        all(_is_form(among[start + n], key, language, is_last=n == len(phrase) - 1) for n, key in enumerate(phrase))
        for start in range(len(among) - len(phrase) + 1)
        if among[start][0] == phrase[0][0]
    )


def keywords_for(said: Collection[str]) -> tuple[set[str], set[str]]:
    """The keywords that these may be forms of: some whole, and some by how they start."""
    whole, starts = set[str](), set[str]()
    for word in (each for each in said if not words.is_unspaced(each)):
        bases = _bases(word, german=True)
        whole |= {*bases, *_plurals(word)}
        # The keyword has an ending of its own, and may have a vowel that this form lacks.
        starts |= {each[:-1] for each in bases if _is_cyrillic(word) and len(each) >= _SHORTEST_ROOT}
    return whole, starts
