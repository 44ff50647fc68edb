"""The mock's decoder. It goes by quotes and asterisks, and otherwise by the verbs of adventure games."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from omnia.llm.mock.reading import given, listed, spots
from omnia.llm.model import Request
from omnia.text import english, marks

_SPEAKS = re.compile(r"(?:I )?(say|ask|tell|whisper|shout|yell|call|reply|answer|murmur)s?\b[ ,:]*(.*)", re.IGNORECASE)
_FRAMES = re.compile(rf"\b{english.forms(english.SPEAKING)}\b", re.IGNORECASE)
_QUOTED_WORD = re.compile(r'\w ["“][^"”,.!?]*["”]')
_WRITES = re.compile(r"\b(?:writ|wrote|scrawl|scribbl|carv|chalk|scratch|typ|paint)", re.IGNORECASE)
_THINKS = re.compile(r"(?:I )?(?:think|wonder)s?\b(?: to myself)?[ ,:]*(.+)", re.IGNORECASE)
_ACTS = re.compile(rf"(?:I )?(?:(?:\w+ly|then) )?(?:{english.COMMON})(?:e?s)?\b", re.IGNORECASE)
_THEN = re.compile(rf"(?:,? and(?: then)?|,? then|,) (?=(?:I )?(?:{english.COMMON})(?:e?s)?\b)", re.IGNORECASE)


def reply(request: Request) -> str:
    scene, prose = given(request, "scene"), given(request, "prose")
    intents = list(_intents(prose, listed(scene, "With you")))[:12]
    return json.dumps({"intents": intents or [{"kind": "monologue", "text": prose}]}, ensure_ascii=False)


def _intents(prose: str, present: list[str]) -> Iterator[dict[str, Any]]:
    # A word in quotes, in a sentence that tells of no speaking, is no line.
    pieces = marks.pieces(prose)
    if len(pieces) <= 3 and _QUOTED_WORD.search(prose) and not _FRAMES.search(prose) and "*" not in prose:
        pieces = [marks.Piece(0, prose, False, False)]
    pieces = list(_with_written_words(pieces))
    is_marked = any(each.is_quoted or each.is_starred for each in pieces)
    for n, piece in enumerate(pieces):
        before, after = (
            next((each.text for each in side if not each.is_quoted), "")
            for side in (pieces[:n][-1:], pieces[n + 1 :][:1])
        )
        if piece.is_quoted:
            lead = re.split(r"[.!?]", before)[-1]
            tag = re.split(r"[.!?]|\b(?:and|then)\b", after)[0] * (piece.text.endswith(",") or n + 2 == len(pieces))
            yield _dialogue(piece.text, next((each for each in (lead, tag) if _FRAMES.search(each)), ""), present)
        elif piece.is_starred:
            yield from _actions(piece.text)
        else:
            sentences = [
                each.strip(" ,") for each in re.findall(r"[^.!?\n]+[.!?]*", piece.text) if re.search(r"\w", each)
            ]
            is_by_a_quote = any(each.is_quoted for each in pieces[max(n - 1, 0) : n + 2])
            for sentence in (each for each in sentences if not (is_by_a_quote and _SPEAKS.match(each))):
                yield from _unmarked(sentence, present, is_beside_marks=is_marked)


def _with_written_words(pieces: list[marks.Piece]) -> Iterator[marks.Piece]:
    """A quote inside a deed of writing is part of the deed."""
    for is_starred, group in groupby(pieces, lambda each: each.is_starred):
        run = list(group)
        deed = "".join(each.text for each in run if not each.is_quoted)
        if is_starred and _WRITES.search(deed) and not _FRAMES.search(deed):
            text = "".join(f'"{each.text}"' if each.is_quoted else each.text for each in run)
            run = [marks.Piece(run[0].at, text, False, True)]
        yield from run


def _unmarked(sentence: str, present: list[str], *, is_beside_marks: bool) -> Iterator[dict[str, Any]]:
    if thinks := _THINKS.fullmatch(sentence):
        yield {"kind": "monologue", "text": thinks[1]}
    elif _ACTS.match(sentence) and not re.search(r"\?\Z|\A\w+ me\b", sentence):
        yield from _actions(sentence)
    elif (speaks := _SPEAKS.fullmatch(sentence)) and not re.match(r"(?:me|us)\b", speaks[2]):
        rest = re.sub(r"\Ato ", "", speaks[2])
        end = max((end for name in present for start, end in spots(rest, name) if start < 5), default=0)
        words = re.sub(r"\A(?:that )?", "", rest[end:].lstrip(" ,:"))
        if words.startswith("about "):
            words = f"What do you know {words.rstrip('.?')}?"
        if re.search(r"\w", words):
            yield _dialogue(words[0].upper() + words[1:], f"{speaks[1]} {rest[:end]}", present)
    elif is_beside_marks:
        # Narration might give her mind away, so it is kept as a thought.
        yield {"kind": "monologue", "text": sentence}
    else:
        yield _dialogue(sentence, "", present)


def _dialogue(words: str, frame: str, present: list[str]) -> dict[str, Any]:
    is_soft, is_loud = (re.search(each, frame, re.IGNORECASE) for each in ("whisper|murmur", "shout|yell|call"))
    to = [name for name in present if spots(frame, name)] or [
        name
        for name in present
        if any(words[end : end + 1] == "," or words[:start].endswith(", ") for start, end in spots(words, name))
    ]
    return {
        "kind": "dialogue",
        "text": words,
        "volume": "whisper" if is_soft else "shout" if is_loud else "normal",
        "to": to,
    }


def _actions(text: str) -> Iterator[dict[str, Any]]:
    for each in _THEN.split(text.strip()):
        yield {"kind": "action", "text": english.in_third_person(each.rstrip(".! "))[:400]}
