"""The mock's actor. It answers from the lines of its view, and otherwise chats, looks about and handles things."""

import random
import re
from collections.abc import Callable

from omnia.llm.mock.reading import block, field, given, listed, stems
from omnia.llm.model import Request
from omnia.text import time_words

_KNOWN = ("You know:", "You remember:", "You were told:", "You have concluded:", "You believe:", "You suspect:")
_DATE = re.compile(r"\A\(([^()]*(?:ago|morning|afternoon|evening|night|today|now))\) ")
_SPEECH = re.compile(r"(.+?) (?:says|whispers|shouts)(?: to (.+?))?[:.] “(.*?)”")
_NOTE = re.compile(
    r" \((?:That is: |You (?:saw|heard|said) that )(.*?)\)(?= \(|\Z)| \((?:You (?:are|only|hold)|Because) .*?\)"
)
_PASSING = re.compile(
    r"\((?:moments|a few minutes|a little while) ago\)|You (?:thought|heard|glimpsed|cannot|find)|said to"
    r"| (?:searches|examines|comes in|goes through|takes|puts down|opens|tries|leaves)\b"
)
_PERSONS = (
    *((r"\b[Yy]ou are\b", "I am"), (r"\b[Yy]ou were\b", "I was"), (r"\b(to|of|for|with|at|on|from) you\b", r"\1 me")),
    *((r"\byourself\b", "myself"), (r"\bYour\b", "My"), (r"\byour\b", "my"), (r"\b[Yy]ou\b", "I")),
)
_UNMARKED = str.maketrans('"()*', "'   ")
_IGNORANCE = ("I know nothing about that.", "I could not tell you.", "That is more than I know.")
_OPENERS = ("What brings you here?", "What do you make of this place?", "What is your name?", "Have you any news?")
_MUSINGS = ("I should keep my wits about me.", "Something here does not add up.", "Better to listen than to talk.")


def reply(request: Request) -> str:
    if given(request, "note"):
        return "That is all I can tell you."
    conversation = given(request, "conversation")
    text = f"{given(request, 'view')}\n\n{conversation}"
    mind = _Mind(text, random.Random(request.seed))
    if not conversation:
        return mind.turn()
    asked = re.findall(r"^.* says to you: “(.*)”$", text, re.MULTILINE)
    shown = re.findall(r"^.* shows you (.*)\.$", text, re.MULTILINE)
    return mind.answer(" ".join([*asked[-1:], *shown]))


def _absent(name: str) -> str:
    return rf"- {re.escape(name)} is (?:dead|asleep)"


class _Mind:
    def __init__(self, text: str, dice: random.Random) -> None:
        self._text, self._dice = text, dice
        opening = re.search(r"^You are (.+?)(?:, (?:in|at|carried by) .*)?\.(?: It is .*)?$", text, re.MULTILINE)
        self._name = opening[1] if opening else ""
        self._present = [name for name in listed(text, "With you") if not re.search(_absent(name), text)]
        self._moment = block(text, "Just now:")
        self._known = [line for heading in _KNOWN for line in block(text, heading)]

    def _in_her_words(self, line: str) -> str:
        """The line, and the claims that it stands for, without its date."""
        line = _DATE.sub("", line)
        claims = [claim[0].upper() + claim[1:] for claim in _NOTE.findall(line) if claim]
        is_event = "“" in line or bool(re.search(r" \(You (?:saw|heard|said) that ", line))
        line = _NOTE.sub("", line[:1].upper() + line[1:])
        said = " ".join(claims if is_event else [line, *claims])
        for pattern, replacement in _PERSONS:
            said = re.sub(pattern, replacement, said)
        me = re.escape(self._name) or "(?!)"
        said = re.sub(rf"{me} goes by the name", "My name is", said, flags=re.IGNORECASE)
        said = re.sub(rf"(?:\A|(?<=\. )){me} told \S.*?: ", "", said)
        said = re.sub(rf"(\S.*?) told {me}: ", r"\1 told me this. ", said)
        said = re.sub(rf"{me} is\b", "I am", said, flags=re.IGNORECASE)
        return re.sub(rf"(?:\A|(?<=\. )){me} (?=\w+(?:ed|it|ole)\b)", "I ", said).translate(_UNMARKED).strip()

    def _tellable(self) -> list[str]:
        """What she knows, as against her own passing doings."""
        return [line for line in self._known if "(That is: " in line or not _PASSING.search(line)]

    def answer(self, question: str) -> str:
        if re.search(r"your name|who are you", question, re.IGNORECASE):
            return f"My name is {self._name}." if self._name[:1].isupper() else "I would rather not say."
        wanted = stems(question)
        if recalled := self._then(question):
            return recalled
        lines = [*self._tellable(), *block(self._text, "In view now:")]
        ranked = sorted(lines, key=lambda line: -len(wanted & stems(line)))
        if fitting := [said for line in ranked[:2] if wanted & stems(line) and (said := self._in_her_words(line))]:
            return " ".join(dict.fromkeys(fitting))
        is_open = not wanted or re.search(r"\bnews\b|\bbrings\b|what happened|\bremember\b", question, re.IGNORECASE)
        return (is_open and self._news()) or self._dice.choice(_IGNORANCE)

    def _then(self, question: str) -> str:
        """What she knows of the time that she is asked about."""
        notes = block(self._text, "On your mind:")
        known = [line.removeprefix("You know that ") for line in notes if line.startswith("You know that ")]
        if not known or not time_words.spots(question):
            return ""
        hers = stems(self._name)
        wanted = (stems(question) - hers) | (hers if re.search(r"\bwere you\b", question, re.IGNORECASE) else set())
        best = max(known, key=lambda line: (len(wanted & stems(line.partition(", ")[2])), -known.index(line)))
        if not wanted & stems(best.partition(", ")[2]):
            return ""
        return self._in_her_words(best.replace(f", {self._name} was ", ", I was "))

    def _news(self) -> str:
        unsaid = [
            said for line in self._tellable() if (said := self._in_her_words(line)) and f"“{said}" not in self._text
        ]
        return self._dice.choice(unsaid) if unsaid else ""

    def turn(self) -> str:
        hers = [n for n, line in enumerate(self._moment) if line.startswith(f"{self._name} ")]
        for line in reversed(self._moment[hers[-1] + 1 if hers else 0 :]):
            speech = _SPEECH.match(line)
            if speech and self._name in (speech[2] or self._name) and re.search(r"\?|\b[Tt]ell me\b", speech[3]):
                return f'{self._to(speech[1])}"{self.answer(speech[3])}"'
            if (shown := re.search(r" shows (.*)", line)) and self._name in shown[1]:
                return f'"{self.answer(shown[1].replace(self._name, ""))}"'
        talk: list[Callable[[], str]] = [self._share, self._share, self._enquire, self._enquire, self._recall]
        moves = [self._handle, self._wander, self._muse, *(talk if self._present else ())]
        self._dice.shuffle(moves)
        return next(filter(None, (move() for move in moves)))

    def _to(self, name: str) -> str:
        return f"I say to {name}, " if name in self._present else ""

    def _share(self) -> str:
        return f'"{news}"' if (news := self._news()) else ""

    def _enquire(self) -> str:
        other = self._dice.choice(self._present)
        questions = [*_OPENERS, *(f"What do you know of {thing}?" for thing in listed(self._text, "Things here"))]
        fresh = [each for each in questions if f"{self._name} says to {other}: “{each}" not in self._text]
        return f'{self._to(other)}"{self._dice.choice(fresh)}"' if fresh else ""

    def _recall(self) -> str:
        earlier = [_SPEECH.match(_DATE.sub("", line)) for line in block(self._text, "You remember:")]
        quotable = [m for m in earlier if m and m[1] in self._present and not re.search(r"\?|you said", m[3])]
        fresh = [m for m in quotable if f"you said: {m[3]}" not in self._text]
        if not fresh:
            return ""
        speech = self._dice.choice(fresh)
        words = re.sub(r"\bMy name\b", "your name", re.sub(r"\bI am\b", "you are", speech[3]))
        return "" if f"you said: {words}" in self._text else f'{self._to(speech[1])}"Earlier you said: {words}"'

    def _handle(self) -> str:
        deeds = [f"{verb} {thing}" for thing in listed(self._text, "Things here") for verb in ("examines", "takes")]
        deeds += [f"puts down {thing}" for thing in listed(self._text, "You carry")]
        return f"*{self._dice.choice([*deeds, 'searches the room'])}*"

    def _wander(self) -> str:
        exits = listed(self._text, "Ways out")
        # Company keeps her, as a rule.
        if not exits or (self._present and self._dice.random() < 0.7):
            return ""
        way = self._dice.choice(exits)
        door = re.split(r" \(closed\)|, to ", way)[0]
        return f"*opens {door}*" if "(closed)" in way else f"*goes through {door}*"

    def _muse(self) -> str:
        aims = [field(self._text, f"- {label}").translate(_UNMARKED) for label in ("Your goal", "A whim")]
        return f"({self._dice.choice([*filter(None, aims), *_MUSINGS])})"
