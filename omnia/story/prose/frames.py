"""The words that frame speech, such as "I whisper to Bo" or "Bo says": whose it is, and who is meant to hear it.

A frame can only make words more private than the decoder has them, so one that is missed here is left to the decoder.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from omnia.story.prose import naming
from omnia.text import english
from omnia.values import Name

_ADVERBS = r"(?:(?:\w+ly|then|just|also|now|am|was) )*"
_MENTAL = english.forms(english.MENTAL)
_THINKING = english.forms(english.THINKING)
_SPEAKING = english.forms(english.SPEAKING)
_VERB = re.compile(rf"\b(?:(?P<thinks>{_THINKING})|{_SPEAKING})\b", re.IGNORECASE)
# Where a clause of hers starts.
_HERS = rf"(?:\A\W*|[,;] |,? (?=(?:and|but|then|while|as|I)\b))(?:(?:and|but|then|while|as|so) )*(?:I )?{_ADVERBS}"
_CLAUSE_START = re.compile(rf"{_HERS}\Z", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;]| (?:and|while|as|before|then) ")
# Where narration turns inward: at a verb of the mind, a reason, or an "I" that goes on to no deed.
_INWARD = re.compile(
    rf"(?i:{_HERS}(?={_MENTAL}\b))|(?i:(?:\A| )(?:{_ADVERBS})(?=(?:thinking|wondering|hoping|knowing|because)\b))"
    rf"|[,;.] (?:but |and |as |so )?(?=I\b(?! {_ADVERBS}(?:{english.forms(english.COMMON)}|{_SPEAKING})\b))"
)
_DEED = re.compile(rf"\W*(?:(?:and|then|while|as) )*(?:I )?{_ADVERBS}{english.forms(english.COMMON)}\b", re.IGNORECASE)
_NO_NAME = r"s?he|they|we|you|it|and|but|so|then|just|also|now|\w+ly|\w+ing"
_SELF = r"(?:my|her|him|them)sel(?:f|ves)"
_TO_HERSELF = re.compile(rf" (?:\w+ly )?(?:to )?{_SELF}\b| (?:inwardly|silently|in \w+ (?:head|mind))\b")
_ONLY_A_TAG = re.compile(rf"(?: to {_SELF}| \w+ly| in \w+ (?:head|mind))*\s*(?:[.,;:!?…]|\Z|(?:and|as|while|but) )")
_UNSAID = re.compile(
    r"(?:\b(?:not|never|almost|nearly|without|than|could|would|should|inwardly|silently)|n['’]t"
    r"|\b(?:want|long|wish|tempted|about|dare)\w* to) (?:\w+ly )?\Z",
    re.IGNORECASE,
)
# The stems of "whisper" in German, Dutch, French, Spanish, Italian, Portuguese, Polish, Russian, Korean, Japanese,
# Chinese, Hindi and Arabic. They count wherever they stand, as code cannot tell their subject.
_WHISPER_ABROAD = (
    "flüster|fluister|chuchot|susurr|sussurr|szep[cnt]|ш[её]п[чтно]|속삭|귓속말|囁|ささや|耳语|耳語|低语|悄悄|फुसफुस|همس"
)
_WHISPER = re.compile(
    rf"\bwhisper|{_WHISPER_ABROAD}|\b(?:in|into|at|to) (?:\S+ ){{1,3}}ear\b|\b(?:lower|drop)\w* \w+ voice"
    r"|\bso (?:that )?(?:only|no one else|nobody else)\b|\bears (?:only|alone)\b|\bprivately\b"
    r"|\bunder \w+ breath\b|\bsotto voce\b",
    re.IGNORECASE,
)
_ABROAD = re.compile(_WHISPER_ABROAD, re.IGNORECASE)
# These make a whisper only of what is said to someone.
_SOFT = re.compile(r"\b(?:murmur|mutter|mouth|confid|hiss|quietly|softly|low voice|undertone|aside\b)", re.IGNORECASE)
_GOES_ON = re.compile(english.forms("add|continue|explain|mention|admit|confess|warn"), re.IGNORECASE)
_REPORTED = re.compile(r"(?: \w+ly)*(?:,? that |\s*: *)(?=.*\w)")
_PREPOSITION = r"(?:(?: (?:\w+ly|it|this|back|low))* (?:to|into|in|at|towards?))"
_JOINT = re.compile(r"\b(?:and|then|before|but)\b")
_RECOLLECTS = re.compile(r"\b(?:said|told|[a-z]+ed)(?: \w+){0,4}[,:]? *\Z")
_MUSES = re.compile(rf"\W*(?:I )?{_ADVERBS}{_THINKING}\b", re.IGNORECASE)
# So many characters beside a verb bear on it.
_NEAR = 120

Whose = Literal["said", "thought", "another's"]


class Manner(NamedTuple):
    whose: Whose = "said"
    is_whisper: bool = False
    # Those whom a whisper may be for, or None if the words leave that open.
    to: tuple[Name, ...] | None = None
    # It is for all of those, and not only for those whom the decoder picks.
    is_sure: bool = False

    @property
    def privacy(self) -> int:
        return 2 if self.whose != "said" else int(self.is_whisper)


class Frame(NamedTuple):
    start: int
    # The end of the verb, and of whom it addresses.
    end: int
    manner: Manner
    # It leaves the voice as it was: "I add".
    goes_on: bool = False


class Place(NamedTuple):
    """Where a sentence stands in a turn."""

    # Otherwise it may be speech with no marks, in which "I could not tell you" frames nothing.
    is_narration: bool
    # None if it stands by no quote, and otherwise the rest of the sentence, past the quote that it leads to.
    beyond: str | None
    # Its subject may follow its verb, as in "says Bo".
    may_turn: bool
    he_is_another: bool


class Speakers:
    """Those whom she could be speaking to, or writing for, by her names for them."""

    def __init__(self, present: Mapping[Name, str], others: Iterable[str], own: Iterable[str]) -> None:
        self._present = present
        self._own = re.compile(_any_of(own), re.IGNORECASE)
        self._other = rf"(?:(?:the|an?) )?(?:{_any_of([*others, 'someone', 'user'])})"
        word = rf"(?i:{_any_of(present.values())}|(?:{english.TITLES})\b\.?)|(?!I\b)[A-Z][\w-]*"
        one = rf"(?:(?:the|an?) )?(?:{word})(?: (?:{word}))*"
        self._whom = re.compile(rf"{_PREPOSITION}? ({one}(?:(?:,| and| &) {one})*)(['’]s(?P<ear> ear)?)?")
        self._named_first = re.compile(rf" {self._other}", re.IGNORECASE)
        self._later = re.compile(rf" (?:to|into|in) {one}")
        # A name that she does not have is another's too, if it is said to speak.
        unknown = rf"(?!(?:{self._own.pattern}|{_NO_NAME})\b)(?-i:[A-Z][\w-]+)(?= (?:\w+ly )?{_SPEAKING}\b)"
        self._subject = re.compile(
            r"(?:\A\W*|[,;] |\b(?:and|but|as|while|then|when) )"
            rf"(?:(?P<other>{self._other}|{unknown})|(?P<third>s?he|they))"
            r"(?= (?:\w+ly )?(?:[a-z]+(?:s|ed)|said|told|thought)\b)|\bI\b",
            re.IGNORECASE,
        )

    def speaker_of(self, line: str, *, is_first: bool) -> tuple[Whose, int] | None:
        """Whose a line is by its label, as in a script, and where the label ends."""
        if (label := re.match(r"[\s*>\[-]*([^\n:：*\]]{1,40}?)[*\]]*[:：]\**(?!\d)", line)) is None:
            return None
        if self._own.fullmatch(naming.bare(label[1])):
            return "said", label.end()
        is_a_name = not is_first and re.fullmatch(r"(?:(?!I\b)[A-Z][\w.'-]* ?){1,3}", label[1])
        return ("another's", label.end()) if is_a_name or re.fullmatch(self._other, label[1], re.IGNORECASE) else None

    def is_anothers(self, text: str, *, he_is: bool) -> bool | None:
        """Whether the last subject in the text is someone else, or None if it has no subject."""
        found = False if self._own.match(text.lstrip()) else None
        for subject in self._subject.finditer(text):
            found = bool(subject["other"]) if not subject["third"] else he_is if found is None else found
        return found

    def opens_with_another(self, text: str) -> bool:
        return bool((subject := self._subject.match(text)) and subject["other"])

    def frame_in(self, text: str, place: Place) -> Frame | None:
        """The first frame in a sentence that is not in quotes."""
        for verb in _VERB.finditer(text):
            if (frame := self._frame_at(verb, text, place)) and (place.is_narration or frame.manner.privacy):
                return frame
        if _ABROAD.search(text) or (place.beyond is not None and _WHISPER.search(text)):
            return Frame(0, 0, self._manner(text, None))
        return None

    def _frame_at(self, verb: re.Match[str], text: str, place: Place) -> Frame | None:
        before, after = text[max(verb.start() - _NEAR, 0) : verb.start()], text[verb.end() : verb.end() + _NEAR]
        clause, is_unsaid = _CLAUSE_START.search(before), place.is_narration and _UNSAID.search(before)
        start = verb.start() - len(clause[0]) if clause else 0
        if place.beyond is not None:
            is_turned = place.may_turn and not re.search(r"\w", before) and self._named_first.match(after)
            if is_turned or self.is_anothers(text[: verb.end() + 1], he_is=place.he_is_another):
                return Frame(0, len(text), Manner("another's"))
        elif not (clause or is_unsaid):
            return None
        if verb["thinks"] and not _ONLY_A_TAG.match(after):
            return None
        if verb["thinks"] or is_unsaid or _TO_HERSELF.match(after):
            return Frame(start, verb.end(), Manner("thought"))
        whom = self._whom.match(text, verb.end())
        end = whom.end() if whom else verb.end()
        # "I say, and then whisper" is two frames.
        following = _VERB.search(text, end)
        joint = following and _JOINT.search(text, end, following.start())
        whom = whom or self._hearer_after(f"{text[end : end + _NEAR].rstrip()} {(place.beyond or '').lstrip()}")
        manner = self._manner(text[: joint.start() if joint else None], whom)
        return Frame(start, end, manner, bool(_GOES_ON.fullmatch(verb[0])))

    def without_hearer(self, words: str) -> str:
        """From "zebra to Bo" to "zebra"."""
        later = self._hearer_after(words)
        return words[: later.start()] if later and not re.search(r"\w", words[later.end() :]) else words

    def _hearer_after(self, text: str) -> re.Match[str] | None:
        """The one in "whisper zebra to Bo"."""
        later = self._later.search(text)
        whom = later and self._whom.match(text, later.start())
        return whom if whom and naming.addressed(re.split(r",| and ", whom[1])[0], self._present) else None

    def _manner(self, text: str, whom: re.Match[str] | None) -> Manner:
        if not (_WHISPER.search(text) or (whom and _SOFT.search(text))):
            return Manner()
        if whom is None and re.search(r"\bunder \w+ breath", text):
            return Manner("said", True, (), True)
        if whom is None or (whom[2] and not whom["ear"]):
            spelling = naming.Spelling(text)
            named = [each for each, name in self._present.items() if any(map(spelling.has, naming.telling_words(name)))]
            return Manner("said", True, tuple(named) if named and whom is None else None)
        fitting = [naming.addressed(each, self._present) for each in re.split(r", | and | & ", whom[1])]
        return Manner("said", True, tuple(each for some in fitting for each in some), all(len(s) < 2 for s in fitting))


def inward_at(text: str, *, is_narration: bool = True) -> tuple[int, int]:
    """Where the outward part of a sentence ends, and where her thought starts. "I know who did it" may be speech."""
    turn = _INWARD.search(text) if is_narration or is_a_deed(text) or _MUSES.match(text) else None
    if turn is None:
        return len(text), len(text)
    return (0, 0) if turn[0].lstrip().startswith("I ") and not text[: turn.start()].strip() else turn.span()


def recollects(lead: str) -> bool:
    """Whether it leads to something that was said in the past."""
    return bool(_RECOLLECTS.search(lead[-_NEAR:]))


def reported_at(text: str, start: int) -> int | None:
    """Where the words start that a frame reports with no quotes."""
    marker = _REPORTED.match(text, start)
    return marker and marker.end()


def clause_end(text: str, start: int) -> int:
    end = _CLAUSE_END.search(text, start)
    return end.start() if end else len(text)


def is_a_deed(text: str) -> bool:
    return bool(_DEED.match(text))


def has_a_verb_of_speech(text: str) -> bool:
    return bool(_VERB.search(text) or _WHISPER.search(text))


def _any_of(names: Iterable[str]) -> str:
    forms = {form for name in names for form in (naming.bare(name), *naming.short_forms(name)) if form}
    return rf"(?:{'|'.join(map(re.escape, sorted(forms, key=lambda each: (-len(each), each)))) or '(?!)'})(?!\w)"
