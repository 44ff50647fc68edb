"""Which sentences of an unfinished reply may be checked and given out. What is in doubt waits for the whole reply."""

import re

from omnia.llm import reply_parsing
from omnia.llm.model import ModelError
from omnia.text import sentences
from omnia.text.marks import QUOTE_MARKS

_OPENING = re.compile(rf"\s*[{QUOTE_MARKS}]?")
# A tag, a stage direction, a label or a second quote may yet change whose words these are, or whether they are said.
_MARKED = re.compile(rf"[^\w\s,;'’%&/—–{sentences.STOPS}、，-]|_|assistantfinal")
# How a model begins that reasons with no opening tag.
_DELIBERATES = re.compile(
    r"\b(?:the (?:user|player|prompt|question|scenario)|in character|role-?play|(?:I|we) (?:need|have) to (?:answer|"
    r"respond|reply)|(?:I|we) (?:should|must)|let(?: me|'s) (?:think|see))\b|\A\W*(?:okay|ok|alright|hmm+)\b",
    re.IGNORECASE,
)


def finished(text: str) -> str:
    """Its sentences but the last, which may go on. Empty if the reply has to be read whole."""
    text = text[len(found[0]) :] if (found := _OPENING.match(text)) else text
    if _MARKED.search(text) or _DELIBERATES.search(text):
        return ""
    try:
        reply_parsing.usable(text, "actor")
    except ModelError:
        return ""
    placed = sentences.placed(text)
    return text[: placed[-1][0]].strip() if placed else ""
