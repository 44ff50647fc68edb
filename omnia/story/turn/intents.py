"""What a turn comes to. Code and the decoder each read it, and wherever they differ the more private reading holds."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from omnia.errors import brief
from omnia.story.call_log import Journal
from omnia.story.prose import frames, naming, stretches
from omnia.story.prose.frames import Manner
from omnia.story.prose.stretches import Stretch
from omnia.story.roles import decoder
from omnia.story.roles.decoder import Kind, Part, Volume
from omnia.story.turn import by_marks
from omnia.story.view.outlook import Outlook
from omnia.text import english, marks, sentences, words
from omnia.values import Name

# A rewording may add these, as they tell nothing.
_GLUE = {
    english.stem(word)
    for word in re.findall(
        r"\w+", "a an the i me my myself she her herself he him his himself they them their themself you your it "
        "is am are do does to at of in on up out and then with what know about s"
    )
}  # fmt: skip
_USUAL = {"dialogue": ("line", "reported"), "action": ("starred",), "monologue": ("thought",)}
_OPEN = ("starred", "bare")
_LONGEST_TAG = 3


class Intent(NamedTuple):
    kind: Kind
    text: str
    volume: Volume = "normal"
    to: Sequence[Name] = ()


class Dropped(NamedTuple):
    """A part of her turn that came to nothing. Her player is told."""

    why: str
    text: str

    def __str__(self) -> str:
        return f"{self.why}: “{brief(self.text, 120)}”"


def of(journal: Journal, outlook: Outlook, prose: str) -> tuple[list[Intent], list[Dropped]]:
    found = stretches.read(prose, outlook.speakers)
    if all(each.kind in ("thought", "another's", "frame") for each in found):
        parts = []
    elif journal.decodes_by_marks and any(each.kind in ("line", "starred") for each in found):
        parts = by_marks.parts(found, outlook.present)
    else:
        parts = decoder.decode(journal, outlook, prose)
    turn = _Turn(outlook, prose, found, parts)
    extra = [Dropped(f"Left out, as a turn has {decoder.MOST_PARTS} parts at most", each.text) for each in turn.intents]
    kept = [each._replace(text=_closed(each.text)) for each in turn.intents[: decoder.MOST_PARTS]]
    return kept, [*turn.dropped, *extra[decoder.MOST_PARTS :]]


def spoken(outlook: Outlook, reply: str, to: Sequence[Name]) -> str:
    """The words that a reply says to these hearers, by code's reading alone."""
    found = stretches.read(reply, outlook.speakers, is_answer=True)
    kinds = "reported", "line" if any(each.kind == "line" for each in found) else "bare"
    said = (each.text for each in found if each.kind in kinds and set(to) <= set(each.manner.to or to))
    return _closed(sentences.joined(said))


def _closed(text: str) -> str:
    """The comma before "I say" ends the line once that is gone."""
    return re.sub(r",\Z", ".", text)


def _stems(text: str) -> Counter[str]:
    return Counter(english.stem(piece) for word in words.words(text) for piece in words.narrowest(word))


def _features(text: str) -> Counter[str]:
    """What two wordings may share, each by its weight. A word's start counts too, for languages that inflect."""
    found: Counter[str] = Counter()
    for stem in _stems(text):
        found[stem] = found[f"{stem[:4]}-"] = 1 if stem in _GLUE else 4
    return found


class _Turn:
    def __init__(self, outlook: Outlook, prose: str, found: list[Stretch], parts: list[Part]) -> None:
        self._outlook, self._prose, self._found = outlook, prose, found
        self._features = [_features(each.text) for each in found]
        # The decoder's parts that stand for each stretch.
        self._parts: list[list[Part]] = [[] for _ in found]
        for part in sorted(parts, key=lambda each: not _is_private(each)):
            for n in self._behind(part):
                self._parts[n].append(part)
        self._order = {id(part): n for n, part in enumerate(parts)}
        self._has_lines = any(each.quote is not None for each in found)
        # A decoder that finds no speech, where nothing else could explain the quotes, has simply missed them.
        marked = {at for at, _ in marks.parted(prose)[1]}
        self._is_missed = not _has(parts, "dialogue") and all(
            each.kind in ("line", "frame") or each.at in marked or _has(its, "action")
            for each, its in zip(found, self._parts, strict=True)
        )
        self._is_guarded = any(map(_is_private, parts)) or any(
            each.kind in ("thought", "another's") or each.manner.is_whisper for each in found
        )
        self._done: set[int] = set()
        self.intents: list[Intent] = []
        self.dropped: list[Dropped] = []
        self._last: Stretch | None = None
        for n, stretch in enumerate(found):
            self._take(n, stretch)

    def _behind(self, part: Part) -> list[int]:
        """The stretches that a part was made from: the one that fits best, and others that it holds much of."""
        left = _features(part.text)
        whole, found = left.total(), list[int]()

        def fit(n: int) -> tuple[int, bool, float, bool]:
            shared, stretch = (left & self._features[n]).total(), self._found[n]
            is_usual = stretch.kind in _USUAL[part.kind]
            return shared, not self._parts[n], shared / (self._features[n].total() or 1), is_usual

        for n in sorted(range(len(self._found)), key=fit, reverse=True):
            shared = (left & self._features[n]).total()
            is_much = 3 * shared >= 2 * self._features[n].total() or 2 * shared >= whole
            # A thought that only shares a word with a deed is the decoder's own, and hides nothing.
            if shared and (is_much or (not found and part.kind != "monologue")):
                found.append(n)
                left -= self._features[n]
        return found

    def _take(self, n: int, stretch: Stretch) -> None:
        parts = sorted(self._parts[n], key=lambda part: self._order[id(part)])
        if stretch.kind == "another's":
            self.dropped.append(Dropped("Left out, as you cannot write for another", stretch.text))
        elif stretch.kind == "thought" or (stretch.kind not in (*_OPEN, "frame") and _has(parts, "monologue")):
            self._add(stretch, Intent("monologue", stretch.text))
        elif stretch.kind in _OPEN and parts:
            for part in (each for each in parts if id(each) not in self._done):
                self._as_decoded(stretch, part, parts)
        elif stretch.kind in _OPEN:
            is_a_tag = self._has_lines and stretch.kind == "bare" and len(words.words(stretch.text)) <= _LONGEST_TAG
            self.dropped += [] if is_a_tag else [Dropped("Nothing came of this", stretch.text)]
        elif stretch.kind != "frame":
            self._say(stretch, parts)

    def _say(self, stretch: Stretch, parts: list[Part]) -> None:
        """Words that code takes for speech, which are said as she wrote them."""
        if stretch.quote is not None:
            beside = (its for each, its in zip(self._found, self._parts, strict=True) if each.quote == stretch.quote)
            parts = parts or [part for its in beside for part in its if part.kind == "dialogue"]
        # The decoder may have left it out for a reason that code cannot see.
        if parts or self._is_missed or stretch.kind == "reported":
            text = stretch.text if stretch.kind == "line" else stretch.text[0].upper() + stretch.text[1:]
            self._add(stretch, self._dialogue(text, stretch.manner, parts))
        else:
            self.dropped.append(Dropped("Nobody heard this, as it was not taken for your own speech", stretch.text))

    def _as_decoded(self, stretch: Stretch, part: Part, parts: list[Part]) -> None:
        """The decoder says what open narration is, but its wording must bring nothing over from a closer stretch."""
        if part.kind == "monologue" or (part.kind == "dialogue" and self._has_lines):
            is_shared = part.kind == "monologue" and len(parts) > 1
            self._add(stretch, Intent("monologue", part.text if is_shared else stretch.text))
            return
        if part.kind == "dialogue" and self._is_no_speech(stretch):
            kind: Kind = "monologue" if part.volume == "whisper" else "action"
            self._as_decoded(stretch, Part(kind=kind, text=stretch.text), parts if kind == "action" else [])
            return
        hers = [each for each, its in zip(self._found, self._parts, strict=True) if any(part is it for it in its)]
        hers = hers or [stretch]
        closer = [each for each in parts if _is_private(each) and not _is_private(part)]
        own = sum((_stems(each.text) for each in hers if each.kind in _OPEN), Counter[str]())
        own -= sum((_stems(each.text) for each in closer), Counter[str]())
        text = " ".join(part.text.split()).strip("* " if part.kind == "action" else f"* {marks.QUOTE_MARKS}")
        if self._is_clean(text, own, part.kind):
            self._done.add(id(part))
            stretch = stretch._replace(manner=max((each.manner for each in hers), key=lambda each: each.privacy))
        elif closer or len(stretch.text) > decoder.LONGEST_ACTION:
            self.dropped.append(Dropped("Left out, as it may give away a thought or a whisper", stretch.text))
            return
        else:
            text = stretch.text
        if part.kind == "dialogue":
            self._add(stretch, self._dialogue(text, stretch.manner, [part]))
            return
        end, start = frames.inward_at(text)
        if deed := text[:end].rstrip(".:,; "):
            self._add(stretch, Intent("action", english.in_third_person(deed, self._prose)))
        if thought := text[start:]:
            self._add(stretch, Intent("monologue", thought))

    def _is_no_speech(self, stretch: Stretch) -> bool:
        """Said aloud, a deed would carry through doors, and give its hearers her names for people."""
        if stretch.kind != "starred" or english.is_wordy(stretch.text):
            return False
        private = {*self._outlook.privately_named, *self._outlook.aliases}
        return frames.is_a_deed(stretch.text) or not private.isdisjoint(self._outlook.with_mentions(stretch.text)[1])

    def _is_clean(self, text: str, own: Counter[str], kind: Kind) -> bool:
        added = _stems(text).keys() - own.keys() - _GLUE
        elsewhere = _stems(self._prose).keys() - own.keys()
        names = _stems(" ".join(self._outlook.names.values())).keys()
        # A name in an action becomes a mention, which each witness reads by his own.
        if kind == "dialogue" and not names.isdisjoint(added):
            return False
        if not self._is_guarded:
            return (added - names).isdisjoint(elsewhere)
        # With something to hide, even a new word may be that thing in other words.
        starts = {each[:4] for each in own}
        return all(each not in elsewhere and (each in names or each[:4] in starts) for each in added)

    def _dialogue(self, text: str, manner: Manner, parts: Sequence[Part]) -> Intent:
        whispered = [each for each in parts if each.volume == "whisper"]
        named = [self._hearers(each) for each in whispered or parts if each.to]
        if not (manner.is_whisper or whispered):
            is_shout = bool(parts) and all(each.volume == "shout" for each in parts)
            return Intent("dialogue", text, "shout" if is_shout else "normal", named[0] if named else [])
        if manner.to is not None and (named or manner.is_sure):
            named.append(list(manner.to))
        listeners = self._outlook.here.listeners
        if not named and len(listeners) == 1 and manner.is_whisper:
            named.append([each for each in listeners if each in (manner.to or listeners)])
        to = [each for each in dict.fromkeys(named[0] if named else ()) if all(each in some for some in named)]
        return Intent("dialogue", text, "whisper", to)

    def _hearers(self, part: Part) -> list[Name]:
        present = self._outlook.present
        numbered = naming.distinct(present)
        fitting = ([numbered[to]] if to in numbered else naming.addressed(to, present) for to in part.to or ())
        return list(dict.fromkeys(each[0] for each in fitting if len(each) == 1))

    def _add(self, stretch: Stretch, intent: Intent) -> None:
        last, before = self._last, self.intents[-1] if self.intents else None
        self._last = stretch
        if last is not None and last.at == stretch.at and before == intent:
            return
        if before and before.text.endswith(",") and before.volume == intent.volume == "normal" and not intent.to:
            intent = intent._replace(to=before.to)
        if last and before and before._replace(text="") == intent._replace(text="") and intent.kind != "action":
            is_same_quote = stretch.quote is not None and last.quote == stretch.quote
            if is_same_quote or before.text.endswith(",") or intent.kind == "monologue":
                intent = intent._replace(text=sentences.joined([self.intents.pop().text, intent.text]))
        self.intents.append(intent)


def _is_private(part: Part) -> bool:
    return part.kind == "monologue" or part.volume == "whisper"


def _has(parts: Iterable[Part], kind: Kind) -> bool:
    return any(each.kind == kind for each in parts)
