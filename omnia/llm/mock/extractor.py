"""The mock's extractor. A sentence makes a claim if it has a relation's words, between names."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from omnia.llm.mock.reading import entries, given, spots, stem, stems
from omnia.llm.model import Request
from omnia.text import tenses, time_words

_DENIAL = re.compile(r"\b(?:not|never|no longer)\b|n['’]t\b", re.IGNORECASE)
_NAMING = re.compile(
    r"(?:name is|name's|by the name|(?:am|is|are) (?:not )?called|call me) (?:not )?([^.,!;]+)", re.IGNORECASE
)
_VALUE = re.compile(r"\W*(?:(?:of|with|on|by|as|in|at|to|for|an?|the) )*([^.,!;]+)")
_PLACING = re.compile(
    r"\b(?:is|am|are|lies|was|were)(?: not| never|n['’]t)? (?:in|at|inside) |\bcarr(?:y|ies|ied) ", re.IGNORECASE
)
_SIGHTING = re.compile(r"\bsaw .+? (?=(in|at) )")
_STATES = {
    "is-open": (r"\b(?:is|was) (?:not )?(open|(?:closed|shut))\b", "open"),
    "is-asleep": (r"\b(?:is|am|was) (?:not )?(asleep|awake)\b", "asleep"),
}


class _Spot(NamedTuple):
    start: int
    end: int
    name: str


def reply(request: Request) -> str:
    names, relations = entries(given(request, "names")), entries(given(request, "relations"))
    speaker, listener = given(request, "speaker"), given(request, "listeners")
    claims = []
    for line in entries(given(request, "sentences")):
        number, _, sentence = line.partition(". ")
        me, you = speaker, listener if listener in names else None
        if answer := re.match(r"(yes|aye|no)\b[,.!]", sentence, re.IGNORECASE):
            asked = given(request, "question").rpartition("“")[2].rstrip("”")
            # "Were you in the hall?" is read as "you were in the hall".
            asked = re.sub(r"\A(Was|Were) (.+?) (?=in |at |asleep|open)", r"\2 was ", asked)
            for claim in _dated(asked, relations, names, you, me) if "?" in asked else ():
                claims.append({"sentence": int(number), **claim, "denied": answer[1].lower() == "no"})
        if not sentence.rstrip("\"'”’").endswith("?"):
            found = _dated(sentence, relations, names, me, you)
            claims += [{"sentence": int(number), **claim} for claim in found]
    return json.dumps({"claims": claims}, ensure_ascii=False)


def _dated(
    sentence: str, relations: list[str], names: list[str], me: str | None, you: str | None
) -> list[dict[str, Any]]:
    """The words of time are quoted, and are no part of a claim."""
    times = time_words.spots(sentence) if tenses.of(sentence) == "past" else []
    when = sentence[times[0][0] : times[0][1]] if times else None
    timeless = sentence
    for start, end in times:
        timeless = f"{timeless[:start]}{' ' * (end - start)}{timeless[end:]}"
    timeless = " ".join(timeless.split())
    found = list(_claims(timeless, relations, _spots(timeless, names, me, you)))
    # A relation may have such words of its own.
    if times and not found:
        found = list(_claims(sentence, relations, _spots(sentence, names, me, you)))
    return [each | {"when": when} if when else each for each in found]


def _spots(sentence: str, names: list[str], me: str | None, you: str | None) -> list[_Spot]:
    found = [_Spot(start, end, name) for name in names for start, end in spots(sentence, name)]
    for pattern, name in ((r"\b(?:I|[Mm]y|me)\b", me), (r"\b[Yy]our?\b", you)):
        found += [_Spot(*match.span(), name) for match in re.finditer(pattern, sentence) if name]
    # Of names that overlap, the longest is meant.
    kept: list[_Spot] = []
    for spot in sorted(found, key=lambda each: (each.start - each.end, len(each.name))):
        kept += [spot] * all(spot.end <= other.start or other.end <= spot.start for other in kept)
    return sorted(kept)


def _claims(sentence: str, relations: list[str], named: list[_Spot]) -> Iterator[dict[str, Any]]:
    for line in relations:
        relation, _, pattern = line.partition(": ")
        found = _span(relation, re.sub(r" \(OBJECT is .*", "", pattern), sentence)
        before = [spot for spot in named if found and spot.end <= found[0]]
        if found is None or not before:
            continue
        start, end, denied, value = found
        subject = before[-1]
        claim = {"subject": subject.name, "relation": relation, "object": value}
        if pattern.endswith("is a name)"):
            # "I was at home, and I saw Bob" puts nobody in Bob.
            is_past = relation == "located-in" and tenses.of(sentence[subject.start : end], "carries") == "past"
            limit = end + len(re.split(r"[,;]| and | but ", sentence[end:])[0]) if is_past else len(sentence)
            after = next((spot.name for spot in named if end <= spot.start <= limit), None)
            if after is None:
                continue
            is_turned = relation == "located-in" and sentence[start:end].lower().startswith("carr")
            claim |= {"subject": after, "object": subject.name} if is_turned else {"object": after}
        elif "OBJECT" in pattern and not value:
            continue
        is_negated = _DENIAL.search(sentence, 0 if "not true" in sentence else subject.start, end)
        yield claim | {"denied": denied != bool(is_negated)}


def _span(relation: str, pattern: str, sentence: str) -> tuple[int, int, bool, str | None] | None:
    """Where the relation's words stand, whether they deny it, and the value that follows."""
    if relation == "is-called":
        match = _NAMING.search(sentence)
        return match and (match.start(), match.start(1), False, match[1].strip())
    if relation == "located-in":
        if (match := _PLACING.search(sentence)) is None and (seen := _SIGHTING.search(sentence)):
            return seen.end(), seen.end(1), False, None
        return match and (match.start(), match.end(), False, None)
    if relation in _STATES:
        match = re.search(_STATES[relation][0], sentence)
        return match and (match.start(), match.end(), match[1] != _STATES[relation][1], None)
    before, _, after = pattern.replace("SUBJECT", "").partition("OBJECT")
    wanted = stems(before) or stems(after)
    if wanted:
        found = [match for match in re.finditer(r"\w+", sentence) if stem(match[0].lower()) in wanted]
        if {stem(match[0].lower()) for match in found} != wanted:
            return None
        start, end = found[0].start(), found[-1].end()
        if not stems(before):
            return (
                (start, start, False, None)
                if not (pair := re.search(r" and ", sentence[:start]))
                else (pair.start(), pair.end(), False, None)
            )
    else:
        match = (
            re.search(r"\b(?:is|am|are)(?: not)? an? (?!\w+ of )", sentence) if before.split()[:1] == ["is"] else None
        )
        if match is None:
            return None
        start, end = match.span()
    value = _VALUE.match(sentence, end) if "OBJECT" in pattern else None
    return start, end, False, value and value[1].strip().removesuffix(after.strip(" .")).strip()
