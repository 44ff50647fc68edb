"""Write out a short answer, such as "Yes" or "Oskar did", from the question."""

import re
from typing import NamedTuple

from omnia.story.local_reader import statements
from omnia.story.local_reader.mentions import MARK
from omnia.story.local_reader.statements import ASKS, AUXILIARY

_END = r"(?=\s*(?:[.,!;:—–…]|\Z))"
_ECHO = rf"(?:{MARK}|I|s?he|it|they|we|you)(?:'m|'s| (?:\w+ly )?{AUXILIARY})"
_YES = re.compile(
    r"(?:yes|yeah|yep|yup|aye?|indeed|certainly|absolutely|exactly|precisely|correct|definitely|naturally|sure|true|"
    rf"of course|afraid so|(?:I'm|I am) afraid so|I (?:think|believe|fear|suppose) (?:so|{_ECHO})|"
    r"(?:that|it)(?:'s| is) "
    rf"(?:right|true|so|correct)|you(?:'re| are) (?:right|correct)|I (?:admit|confess) it|guilty|(?:that |so )?{_ECHO})"
    rf"(?: {_ECHO})?(?<!n't)(?: (?:indeed|sir|madam|ma'am))?{_END}",
    re.IGNORECASE,
)
_NO = re.compile(
    r"(?:no|nay|nope|nah|never|not at all|not (?:I|me|once|a chance)|(?:certainly|absolutely|of course|definitely) not|"
    rf"(?:that|it)(?:'s| is) (?:not true|false|a lie|wrong)|{_ECHO}(?: not|(?<=n't)))(?: (?:sir|madam|ma'am))?{_END}",
    re.IGNORECASE,
)
_SIGH = re.compile(r"(?:(?:oh|ah|well|why|alas|sadly|um+|er+|hm+|fine|all right|very well)\b[ ,.…]*)*", re.IGNORECASE)
_UNSURE = re.compile(r"\b(?:n't|not|cannot|can't|don't|won't) (?:know|say|tell|sure)|\bno (?:idea|comment)\b")
_LEAD = re.compile(
    r"\A(?:(?:and|but|so|then|now|well|please|admit it|confess|come on|tell (?:me|us)|be honest|"
    r"(?:do|can|could|would) you (?:know|remember|think|tell me|say)|is(?:n't)? it true|that|if|whether)\b[ ,:]*)*",
    re.IGNORECASE,
)
_TAG = re.compile(rf", (?:{AUXILIARY} \S+(?: not)?|right|correct|yes|no|eh|is that (?:right|true|so))\Z", re.IGNORECASE)
_SUBJECT = (
    rf"(?:{MARK}(?:'s \w+)?|I|you|s?he|it|there|(?:the|your|my) \w+(?: \w+)? (?:of|for|to) {MARK}|(?:the|your|my) \w+)"
)
_TURNED = re.compile(rf"(?P<verb>{AUXILIARY}) (?P<who>{_SUBJECT})(?: (?:ever|really))?(?P<rest>.*)", re.IGNORECASE)
_OPEN = re.compile(rf"(?P<word>{ASKS})(?P<short>'s)? (?P<rest>.*)", re.IGNORECASE)
_NAMED = re.compile(
    rf"(?:(?:it|that)(?:'s| is| was| would be) )?(?:only |just |by |to |with )?(?P<who>{MARK}|I|me|you)"
    rf"(?: {AUXILIARY}(?<!n't)(?: it)?)?{_END}",
    re.IGNORECASE,
)
_INSTEAD = re.compile(rf"(?:\A|, (?:but )?)(?:(?i:it was) ({MARK})|({MARK}) (?:did|was|is|has)(?: it)?)\Z")
_PLACED = re.compile(rf"(?:\w+ )?(?:(?:in|at|on|inside|under|with|by) )?{MARK}[^,.;—–]*", re.IGNORECASE)
_VERBAL = re.compile(rf"\b(?:{AUXILIARY}|I|you|me|it|s?he|not|no|none|nothing|nobody|who|never)\b|'", re.IGNORECASE)
_LONGEST_FRAGMENT = 5
_GAP = "\0"


class Asked(NamedTuple):
    # As a statement, with a gap for the answer if it is no matter of yes or no.
    text: str
    word: str = ""


def asked(marked: str) -> Asked:
    """A player may also put it to her as a statement: "You took the key"."""
    text = re.split(r"[;—–]|(?<!\d):", marked.rstrip("?!. "))[-1].strip()
    text = _TAG.sub("", _LEAD.sub("", text))
    if (found := _OPEN.match(text)) is None:
        return Asked(_straight(text))
    word, rest = found["word"].lower(), "is " * bool(found["short"]) + found["rest"]
    # "How many crowns does he owe" has words before its verb.
    turned = _TURNED.search(rest) if word in ("how", "what", "which") else _TURNED.match(rest)
    if turned is None:
        return Asked(f"{rest} {_GAP}" if word == "where" else f"{_GAP} {rest}", word)
    return Asked(f"{_straight(turned[0])} {_GAP}", word)


def _straight(text: str) -> str:
    found = _TURNED.match(text)
    return f"{found['who']} {found['verb'].lower()}{found['rest']}" if found else text


def short(marked: str) -> str:
    return marked[len(found[0]) :] if (found := _SIGH.match(marked)) else marked


def yes_or_no(question: Asked, marked: str) -> str | None:
    """What she says by it. A "no" to "Didn't you?" denies as one to "Did you?" does."""
    if question.word or not question.text or _UNSURE.search(marked):
        return None
    text = statements.affirmed(question.text)
    if _NO.match(marked):
        return statements.denied(text)
    return text if _YES.match(marked) else None


def filled(question: Asked, marked: str, speaker: str, hearer: str | None) -> str | None:
    """The question with her few words in its gap."""
    if marked.endswith("?") or question.word in ("", "why", "when"):
        return None
    if marked.lower().startswith("not "):
        said = filled(question, marked[len("not ") :], speaker, hearer)
        return said and statements.denied(said)
    if question.word == "where":
        if (place := _PLACED.match(marked)) is None or _VERBAL.search(place[0]):
            return None
        words = f"in {place[0]}" if re.match(MARK, place[0]) else place[0][0].lower() + place[0][1:]
    elif named := _NAMED.match(marked):
        words = {"i": speaker, "me": speaker, "you": hearer or "someone"}.get(named["who"].lower(), named["who"])
    else:
        words = re.sub(r"(?i)\Ait(?:'s| is| was) ", "", re.split(r"[,;!—–]|\.(?!\d)", marked)[0])
        if question.word.startswith("who") or _VERBAL.search(words) or not 0 < len(words.split()) <= _LONGEST_FRAGMENT:
            return None
        # She has begun a sentence of her own.
        if any(each in question.text for each in re.findall(MARK, words)):
            return None
        words = words[0].lower() + words[1:]
    return question.text.replace(_GAP, words)


def instead(statement: str, earlier: str) -> str | None:
    """From "Ann did not take it, Bo did" to "Bo did take it". `earlier` is what was said or asked before."""
    if (found := _INSTEAD.search(statement)) is None:
        return None
    lead = statement[: found.start()]
    denial = lead if re.match(MARK, lead) else earlier
    if not re.match(MARK, denial) or (affirmed := statements.affirmed(denial)) == denial:
        return None
    return (found[1] or found[2]) + affirmed[1:]
