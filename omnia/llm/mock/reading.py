"""How the mock reads a prompt: by its fields, a view's headings, and rough English stems."""

import re

from omnia.llm.model import Request

_FILLER = re.compile(
    "an?|the|is|are|was|were|be|been|am|of|to|in|on|at|by|its?|this|that|and|or|but|for|with|as|me|my|your?|s?he|his|"
    "her|him|they|them|we|our|do|does|did|has|have|had|what|whom?|where|when|why|how|which|about|t?here|not?|so|if|"
    "any|anything|tell|know|says?|said|happened|please|will|would|can|could"
)
_IRREGULAR = {"lit": "light", "sank": "sink", "sunk": "sink", "took": "take", "taken": "take", "stole": "steal"}
_IRREGULAR |= {"stolen": "steal", "wrote": "write", "written": "write", "sold": "sell", "died": "die", "dead": "die"}


def given(request: Request, name: str) -> str:
    """A field, or nothing if the template leaves it out."""
    return request.fields.get(name, "")


def entries(text: str) -> list[str]:
    return [line.removeprefix("- ") for line in text.replace("\n  ", " ").splitlines()]


def block(text: str, heading: str) -> list[str]:
    """The entries under a heading, up to the next blank line."""
    match = re.search(rf"^{re.escape(heading)}\n((?:.+\n?)+)", text, re.MULTILINE)
    return entries(match[1]) if match else []


def field(text: str, label: str) -> str:
    match = re.search(rf"^{re.escape(label)}: (.*)$", text, re.MULTILINE)
    return match[1] if match else ""


def listed(text: str, label: str) -> list[str]:
    return [each for each in field(text, label).removesuffix(".").split("; ") if each not in ("", "and more")]


def stem(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    return re.sub(r"(?<=...)(?:ies|ied|ing|es|ed|[sey])$", "", word)


def stems(text: str) -> set[str]:
    return {stem(word) for word in re.findall(r"\w+", text.lower()) if not _FILLER.fullmatch(word) and len(word) > 1}


def spots(text: str, name: str) -> list[tuple[int, int]]:
    """Where a name stands in a text: whole, or by a capitalised word or its noun."""
    bare = re.sub(r"\A(?:the|an?) | \(\d+\)\Z", "", name, flags=re.IGNORECASE)
    noun = re.split(r" (?:of|in|with) ", bare)[0].split()[-1:]
    for forms in ([bare], [word for word in bare.split() if word[0].isupper() and len(word) > 2] or noun):
        pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, forms))})(?!\w)"
        if any(forms) and (found := [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]):
            return found
    return []
