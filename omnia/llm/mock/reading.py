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
    return request.fields.get(name, "") if request.fields else _in_the_message(request, name)


def _in_the_message(request: Request, name: str) -> str:
    """A request made by hand has no fields. One may be labelled with its name, and the main one is all that is left."""
    text = next((message.text for message in request.messages if message.speaker == "user"), "")
    if labelled := re.search(rf"^{name}(?:: (.*)$|\b.*:\n((?:.+\n?)*))", text, re.MULTILINE | re.IGNORECASE):
        return (labelled[1] or labelled[2] or "").rstrip("\n")
    if name in ("prose", "action", "entries"):
        return re.split(r"(?m)^.{1,40}:\n", text)[-1]
    if name == "conversation":
        return text * bool(re.search(r" (?:says to you:|shows you) ", text))
    return text * (name in ("view", "scene", "entities", "canon"))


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
