"""From a front end's messages to the fields of `ask`: who answers, what she is asked, and what she has overheard."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from omnia.errors import OmniaError, brief
from omnia.server.service import Fields
from omnia.values import nfc

# What stands for the question when she is to speak and nobody has asked her anything.
NOTHING_SAID = "…"

# SillyTavern's marks of where a chat begins, of who is in a group, and of whose turn it is there.
_START = re.compile(r"^\[Start a new (?:Chat|group chat\. Group members: (?P<members>.*))\]$", re.MULTILINE)
_TURN = re.compile(r"\[Write the next reply only as (.+)\.\]")
# It has the user say this before a greeting, where a prompt must begin with her.
_FILLER = "[Start a new chat]"
# Open WebUI's way of asking for a title, tags or follow-ups.
_CHORE = re.compile(r"\A### Task:.*<chat_history>", re.DOTALL)
_NAMED = re.compile(r'^(\w[^\n:"“*]{0,59}): ', re.MULTILINE)


class Message(NamedTuple):
    role: str
    name: str | None
    text: str


class _Line(NamedTuple):
    # None for the user, and empty for herself.
    speaker: str | None
    text: str


def is_a_chore(messages: Sequence[Message]) -> bool:
    """Whether the front end wants something for itself, which is no line to a character."""
    spoken = [each for each in messages if each.role != "system"]
    return len(spoken) == 1 and bool(_CHORE.match(spoken[0].text))


def asking(messages: Sequence[Message], model: str, cast: Mapping[str, str]) -> Fields:
    """`cast` has each character's label. System messages are dropped: they are cards and lore, which she may lack."""
    if messages:
        _refuse_merged(messages)
    notes = [each.text for each in messages if each.role == "system"]
    called = next((match[1] for note in notes[::-1] if (match := _TURN.fullmatch(note))), None)
    members = [name for note in notes for listed in _START.findall(note) for name in listed.split(", ") if name]
    holder = _holder(model, called, members, cast)
    hers = {_key(name) for name in (holder, cast.get(holder, holder), called or holder)}
    names = {*hers, *map(_key, (*cast, *cast.values(), *members))}
    spoken = [each for each in messages if each.role != "system" and each.text not in ("", _FILLER)]
    lines = list(_lines(spoken, hers, names, is_group=bool(called or members) or _seems_a_group(spoken, cast)))
    last = next((each for each in messages[::-1] if each.role != "system"), None)
    if not called and (last is None or not last.text or not lines or lines[-1].speaker == ""):
        raise OmniaError("invalid", "the last message must be the user's, with some text. She continues no reply.")
    *history, now = _exchanges(lines)
    return {
        "holder": holder,
        "question": now["question"] or NOTHING_SAID,
        "history": history,
        "overheard": now["overheard"],
    }


def character_named(name: str, cast: Mapping[str, str]) -> str | None:
    """The id of the one character who has this label, or else this id."""
    labelled = [id_ for id_, label in cast.items() if _key(label) == _key(name)]
    return labelled[0] if len(labelled) == 1 else next((id_ for id_ in cast if _key(id_) == _key(name)), None)


def _key(name: str) -> str:
    """In a message's `name`, spaces and signs have become underscores."""
    return " ".join(re.findall(r"[^\W_]+", nfc(name).casefold()))


def _holder(model: str, called: str | None, members: Sequence[str], cast: Mapping[str, str]) -> str:
    """A group has one model for all its members. A card that names no character is the model's, unless another is."""
    if called is None:
        return model
    if (holder := character_named(called, cast)) is not None:
        return holder
    if any(character_named(member, cast) == model for member in members):
        remedy = "Give the card the name of one in GET /v1/models, or mute it."
        raise OmniaError("not-found", f"this server has no character {brief(called)!r}. {remedy}")
    return model


def _refuse_merged(messages: Sequence[Message]) -> None:
    """SillyTavern's strict modes join lore to the user's words by a blank line, and nothing says which is which."""
    opening, *rest = messages
    start = _START.search(opening.text)
    if start is None or start[0] == opening.text or any(each.role == "system" for each in rest):
        return
    if (
        opening.role != "system"
        or start["members"]
        or any(each.role == "user" and "\n\n" in each.text for each in rest)
    ):
        problem = "the front end has merged its cards and lore with the chat, and she may not hold them."
        raise OmniaError("invalid", f"{problem} In SillyTavern, set Prompt Post-Processing to None.")


def _seems_a_group(messages: Sequence[Message], cast: Collection[str]) -> bool:
    """In a group every reply has its speaker's name, but one may begin with a word and a colon by chance."""
    starts = [_NAMED.match(each.text) for each in messages if each.role == "assistant"]
    named = [bool(start and all(not word[0].islower() for word in start[1].split())) for start in starts]
    # A server that is one character's has no other names to go by.
    return any(named) if len(cast) == 1 else len(named) > 1 and all(named)


def _lines(
    messages: Sequence[Message], hers: Collection[str], names: Collection[str], *, is_group: bool
) -> Iterator[_Line]:
    for each in messages:
        if each.role == "user":
            yield _Line(None, each.text)
        else:
            speaker, start = each.name if is_group or _key(each.name or "") in names else None, 0
            for match in _NAMED.finditer(each.text):
                if _key(match[1]) in names or (is_group and not match.start() and not each.name):
                    yield from _said(speaker, each.text[start : match.start()], hers)
                    speaker, start = match[1], match.end()
            yield from _said(speaker, each.text[start:], hers)


def _said(speaker: str | None, text: str, hers: Collection[str]) -> Iterator[_Line]:
    if text.strip():
        yield _Line("" if speaker is None or _key(speaker) in hers else speaker, text.strip())


def _exchanges(lines: Sequence[_Line]) -> list[Fields]:
    """The last is the one that she is to answer. What comes before the user's first line is greetings, from cards."""
    first = next((n for n, line in enumerate(lines) if line.speaker is None), len(lines))
    exchanges: list[Fields] = [_exchange()]
    for speaker, text in lines[first:]:
        if speaker != "" and (exchanges[-1]["answer"] or (speaker is None and exchanges[-1]["overheard"])):
            exchanges.append(_exchange())
        if speaker:
            exchanges[-1]["overheard"].append({"speaker": speaker, "text": text})
        else:
            part = "question" if speaker is None else "answer"
            exchanges[-1][part] = f"{exchanges[-1][part]}\n{text}".strip()
    return [*exchanges, _exchange()] if exchanges[-1]["answer"] else exchanges


def _exchange() -> Fields:
    return {"question": "", "overheard": [], "answer": ""}
