"""The mock's appraiser, which goes by telltale words, and its summariser, which keeps the fullest entries."""

import json
import re

from omnia.llm.mock.reading import entries, given, stems
from omnia.llm.model import Request

_TELLTALES = {
    "apology": r"sorry|apologi|forgive me",
    "betrayal": r"betray|sold you|lied to you|double-cross",
    "promise": r"I (?:promise|swear|vow)|my word",
    "attack": r"\b(?:stabs|hits|attacks|strikes|punches)\b",
    "threat": r"or else|I will (?:kill|hurt|ruin)|threatens",
    "insult": r"\b(?:fool|idiot|coward|liar)\b",
    "rescue": r"\b(?:saves|rescues)\b",
    "affection": r"I love you|\b(?:hugs|embraces|kisses)\b",
    "praise": r"well done|you are (?:brave|clever|wise)",
    "kindness": r"\b(?:gives|hands|helps)\b",
    "quarrel": r"how dare|you are wrong|shut up",
    "alarm": r"\bshouts\b|\bis dead\b",
}
_MOST_KEPT = 3


def reply(request: Request) -> str:
    lines = entries(given(request, "entries"))
    if request.role == "summariser":
        memories = list(dict.fromkeys(lines))
        fullest = sorted(memories, key=lambda entry: -len(stems(entry)))[:_MOST_KEPT]
        return " ".join(entry[:150] for entry in memories if entry in fullest) or "Time passed."
    moment = " ".join(lines)
    kind = next((kind for kind, signs in _TELLTALES.items() if re.search(signs, moment, re.IGNORECASE)), "none")
    names = [name for name in given(request, "names").split("; ") if name in moment]
    return json.dumps({"moment": kind, "toward": min(names, key=moment.find, default=None)}, ensure_ascii=False)
