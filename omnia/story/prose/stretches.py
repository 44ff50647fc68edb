"""What code makes of a turn, by its marks and frames: how private each stretch of it is at the least."""

import re
from typing import Literal, NamedTuple

from omnia.story.prose import frames
from omnia.story.prose.frames import Frame, Manner, Place, Speakers
from omnia.text import english, marks, sentences, words
from omnia.text.marks import Piece

_WRITES = re.compile(rf"\b{english.forms(english.WRITING)}\b", re.IGNORECASE)

# A `line` is in quotes, and `reported` words follow a frame without them. Code leaves `starred` and `bare` open.
Kind = Literal["thought", "another's", "frame", "line", "reported", "starred", "bare"]


class Stretch(NamedTuple):
    at: int
    text: str
    kind: Kind
    # How it is said, if it is.
    manner: Manner = Manner()
    # The sentences of one quote share this.
    quote: int | None = None


def read(prose: str, speakers: Speakers, *, is_answer: bool = False) -> list[Stretch]:
    """An answer was to be her spoken words alone, so it has narration only if it puts some of those in quotes."""
    outward, thoughts = marks.parted(prose)
    outward, borrowed = _without_labelled_lines(outward, speakers)
    found = [
        *(Stretch(at, text, "thought") for at, text in thoughts),
        *borrowed,
        *_Reader(outward, speakers, is_answer).read(),
    ]
    tidied = (each._replace(text=_tidy(each.text)) for each in found)
    return sorted((each for each in tidied if each.kind == "line" or words.words(each.text)), key=lambda each: each.at)


def _tidy(text: str) -> str:
    """A thought leaves a gap where it was."""
    return " ".join(re.sub(r"(?<! )  +(?=[.,;!?])", "", text).split())


def _without_labelled_lines(prose: str, speakers: Speakers) -> tuple[str, list[Stretch]]:
    """A line under another's name is his, and so are those after it, until her own name comes again."""
    kept, borrowed, at, whose = [], [], 0, "said"
    for line in prose.splitlines(keepends=True):
        whose, end = speakers.speaker_of(line, is_first=not prose[:at].strip()) or (whose, 0)
        if whose != "said":
            borrowed.append(Stretch(at, line, "another's"))
            end = len(line.rstrip("\n"))
        kept.append(" " * end + line[end:])
        at += len(line)
    return "".join(kept), borrowed


def _pieces(prose: str, is_answer: bool) -> list[Piece]:
    """Quotes that are lines, and sentences of narration. A quote that is only a word in a sentence stays in it."""
    found: list[Piece] = []
    is_mid_sentence = False
    for piece in marks.pieces(prose):
        last = found[-1] if found and not found[-1].is_quoted and found[-1].is_starred == piece.is_starred else None
        if last and piece.is_quoted and _is_in_its_sentence(piece, last.text, is_answer):
            found[-1], is_mid_sentence = last._replace(text=f'{last.text}"{piece.text}"'), True
        elif last and is_mid_sentence and not piece.is_quoted:
            found[-1], is_mid_sentence = last._replace(text=last.text + piece.text), False
        else:
            found.append(piece)
            is_mid_sentence = False
    return [
        piece._replace(at=piece.at + at, text=text)
        for piece in found
        for at, text in ([(0, piece.text)] if piece.is_quoted else sentences.placed(piece.text))
        if text.strip()
    ]


def _is_in_its_sentence(quote: Piece, before: str, is_answer: bool) -> bool:
    lead = sentences.placed(f"{before[-200:]}_")[-1][1][:-1]
    if is_answer and frames.recollects(lead):
        return True
    if frames.has_a_verb_of_speech(lead) or not words.words(lead):
        return False
    is_a_phrase = lead.endswith(" ") and lead.rstrip()[-1].isalnum() and not re.search(r"[,.!?…]\s*\Z", quote.text)
    return bool(_WRITES.search(lead)) or is_a_phrase


class _Setting(NamedTuple):
    piece: Piece
    # The stretches of the quote that it trails, as "I say" does.
    tags: list[int]
    leads: bool
    place: Place


class _Reader:
    def __init__(self, prose: str, speakers: Speakers, is_answer: bool) -> None:
        self._speakers, self._is_answer = speakers, is_answer
        self._pieces = _pieces(prose, is_answer)
        self._has_lines = any(each.is_quoted for each in self._pieces)
        self._is_first_person = any(re.search(r"\bI\b", each.text) for each in self._pieces if not each.is_quoted)
        # How the next words are said. A whisper lasts until she plainly speaks up.
        self._manner = Manner()
        # Unquoted words that she thinks or whispers run on until she does something.
        self._running: Kind | None = None
        self._was_another = False
        self._found: list[Stretch] = []
        self._last_quotes: list[int] = []

    def read(self) -> list[Stretch]:
        for n, piece in enumerate(self._pieces):
            if piece.is_quoted:
                self._quote(piece)
                continue
            self._manner = self._manner if self._manner.whose == "said" else Manner()
            if words.words(piece.text):
                self._narration(self._setting(n))
            if words.words(piece.text) or sentences.is_ended(piece.text):
                self._last_quotes = []
        return [each if each.manner.whose == "said" else each._replace(kind=each.manner.whose) for each in self._found]

    def _quote(self, piece: Piece) -> None:
        self._running = None
        for at, text in sentences.placed(piece.text):
            self._last_quotes.append(len(self._found))
            self._found.append(Stretch(piece.at + at, text, "line", self._manner, piece.at))

    def _setting(self, n: int) -> _Setting:
        piece, following, tags = self._pieces[n], self._pieces[n + 1 : n + 3], self._last_quotes
        leads = bool(following) and following[0].is_quoted
        runs_in = leads and not sentences.is_ended(piece.text)
        # Between two quotes it goes with the second alone if the first has ended and it has not.
        starts_anew = piece.is_starred or not piece.text.lstrip()[:1].islower()
        if tags and runs_in and starts_anew and sentences.is_ended(self._found[tags[-1]].text):
            tags = []
        beyond = "".join(each.text for each in following[1:] if runs_in and not each.is_quoted)
        place = Place(
            is_narration=piece.is_starred or self._has_lines,
            beyond=beyond if leads or tags else None,
            may_turn=bool(tags) and not piece.is_starred,
            he_is_another=self._was_another or self._is_first_person,
        )
        return _Setting(piece, tags, runs_in or (leads and not tags), place)

    def _narration(self, setting: _Setting) -> None:
        piece, speakers = setting.piece, self._speakers
        at, text = piece.at, piece.text
        if (is_another := speakers.is_anothers(text, he_is=setting.place.he_is_another)) is not None:
            self._was_another = is_another
        if self._is_answer and not piece.is_starred and setting.place.beyond is None:
            self._found.append(Stretch(at, text, "bare", self._manner))
            return
        if piece.is_starred and speakers.opens_with_another(text):
            self._found.append(Stretch(at, text, "another's"))
            if frames.has_a_verb_of_speech(text):
                self._frame(Manner("another's"), setting)
            return
        if piece.is_starred or frames.is_a_deed(text):
            self._running = None
        while (frame := speakers.frame_in(text, setting.place)) and (end := self._framed(at, text, frame, setting)):
            at, text, setting = at + end, text[end:], setting._replace(tags=[])
        self._open(at, text, setting)
        self._running = self._running if setting.place.beyond is None else None

    def _framed(self, at: int, text: str, frame: Frame, setting: _Setting) -> int | None:
        """Take a frame, with the words that it reports if it has no quote. It gives how far it took the text."""
        manner = self._manner if frame.goes_on and not frame.manner.privacy else frame.manner
        start = None if manner.whose == "another's" else frames.reported_at(text, frame.end)
        if start is None and setting.place.beyond is None:
            if not manner.privacy:
                return None
            if manner.whose == "said" and not words.words(self._speakers.without_hearer(text[frame.end :])):
                self._manner = manner
                return None
            start = frame.end
        is_inward = self._open(at, text[: frame.start], setting)
        if start is not None:
            self._report(at, text, frame.start, start, Manner("thought") if is_inward else manner)
            return len(text)
        end = frames.clause_end(text, max(frame.end, frame.start + 1))
        self._found.append(Stretch(at + frame.start, text[frame.start : end], "frame"))
        self._frame(manner, setting)
        self._running = "thought" if manner.privacy else None
        return end

    def _frame(self, manner: Manner, setting: _Setting) -> None:
        for n in setting.tags:
            was, is_last = self._found[n].manner, self._found[n].quote == self._found[setting.tags[-1]].quote
            # A whisper reaches back over the quotes that stand together, as they may be one speech.
            is_closer = manner.privacy > was.privacy and (is_last or manner.is_whisper)
            if is_closer or (is_last and manner.is_whisper and was.is_whisper and manner.to is not None):
                self._found[n] = self._found[n]._replace(manner=manner)
        is_unaddressed = manner.is_whisper and self._manner.is_whisper and manner.to is None
        if (setting.leads or manner.is_whisper) and not is_unaddressed:
            self._manner = manner

    def _report(self, at: int, text: str, frame: int, start: int, manner: Manner) -> None:
        if manner.whose == "thought":
            self._found.append(Stretch(at + frame, text[frame:].lstrip(",; "), "thought"))
            self._running = "thought"
            return
        said = self._speakers.without_hearer(text[start:]) if manner.is_whisper else text[start:]
        self._found.append(Stretch(at + frame, text[frame:start], "frame"))
        self._found.append(Stretch(at + start, said.lstrip(",: "), "reported", manner))
        self._manner, self._running = manner, "reported" if manner.is_whisper else None

    def _open(self, at: int, text: str, setting: _Setting) -> bool:
        """What is left to the decoder, up to where it turns inward. It gives whether it does."""
        if not words.words(text):
            return False
        piece, manner = setting.piece, self._manner if self._manner.whose == "said" else Manner()
        if self._running and not frames.is_a_deed(text):
            self._found.append(Stretch(at, text.lstrip(",; "), self._running, manner))
            return False
        end, start = frames.inward_at(text, is_narration=setting.place.is_narration)
        outward = re.sub(r"\A\W*(?:(?:and|then|while|as) )*", "", text[:end]) if at > piece.at else text[:end]
        self._found.append(Stretch(at, outward, "starred" if piece.is_starred else "bare", manner))
        self._found.append(Stretch(at + start, text[start:], "thought"))
        self._running = "thought" if start < len(text) else None
        return start < len(text)
