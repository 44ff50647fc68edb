"""The little English that code knows: verbs by what they do, and how to write an action in the third person."""

import functools
import re

from omnia.text.marks import QUOTE_MARKS

COMMON = (
    "go|walk|run|enter|leave|climb|move|head|step|follow|hide|take|grab|pick|get|steal|drop|put|place|give|hand|show|"
    "open|close|shut|lock|unlock|knock|push|pull|press|turn|light|search|look|examine|inspect|read|listen|wait|sleep|"
    "wake|sit|stand|nod|shrug|smile|wave|bow|touch|break|smash|throw|drink|eat|use|try|attack|stab|kill|hit|wear|pour|"
    "lean|glance|point|laugh|sigh|frown|pause|reach|hold|lift|drag|carry|lead"
)
SPEAKING = (
    "say|tell|whisper|murmur|mutter|shout|yell|ask|answer|announce|declare|exclaim|state|claim|insist|reveal|confess|"
    "admit|confide|explain|mention|inform|warn|accuse|blurt|hint|add|mouth|reply|continue|cry|call|hiss|speak|respond"
)
THINKING = "think|wonder|muse|ponder|reflect"
# What follows one of these goes on in her head.
MENTAL = (
    f"{THINKING}|wish|hope|intend|plan|plot|remember|recall|know|realise|realize|suspect|believe|decide|imagine|resolve"
)
SEARCHING = "search|examine|inspect|explore|ransack|rummage"
TITLES = "mr|mrs|ms|miss|mister|master|madam|sir|dame|lord|lady|dr|doctor|captain|father|mother|brother|sister|old"
WRITING = "write|scrawl|scribble|scratch|carve|spell|sign"
_IRREGULAR = {"have": "has", "be": "is", "do": "does", "go": "goes", "untie": "unties"}
_PAST = {"say": "said", "tell": "told", "think": "thought", "know": "knew", "speak": "spoke", "write": "wrote"}
_PLAIN = {inflected: verb for verb, inflected in _IRREGULAR.items()}
_OPENING = re.compile(r"(I )?((?:\w+ly )?)(?:then )?([A-Za-z]+)\b(.*)", re.DOTALL)


@functools.cache
def forms(verbs: str) -> str:
    """A pattern for these verbs, which are joined by bars, in any tense."""
    found = set()
    for verb in verbs.split("|"):
        stem = verb.removesuffix("e")
        stems = {stem, stem + stem[-1]}
        past = {_PAST[verb]} if verb in _PAST else {re.sub(r"(?<=[^aeiou])y\Z", "i", each) + "ed" for each in stems}
        found |= {verb, inflected(verb), *past, *(f"{each}ing" for each in stems)}
    return f"(?:{'|'.join(sorted(found))})"


def stem(word: str) -> str:
    """What the forms of a regular verb or noun share. The word is in lower case."""
    return re.sub(r"(?<=..)(?:ies|ied|ing|es|ed|[sey])\Z", "", re.sub(r"ss(?:es)?\Z", "s", word))


def is_wordy(action: str) -> bool:
    """Whether an action speaks or writes, and so may tell its witnesses what she could not say."""
    return bool(re.search(rf"\b{forms(f'{SPEAKING}|{WRITING}')}\b|[{QUOTE_MARKS}]", action, re.IGNORECASE))


def is_stealthy(action: str) -> bool:
    """Whether an action says that it is done so as not to be seen."""
    ways = (
        "secretly|in secret|covertly|stealthily|surreptitiously|furtively|unseen|unnoticed|unobserved|"
        "without being (?:seen|noticed)|without (?:anyone|anybody) (?:seeing|noticing)|(?:nobody|no one) is looking"
    )
    return bool(re.search(rf"\b(?:{ways})\b", action, re.IGNORECASE))


def in_third_person(action: str, prose: str = "") -> str:
    """From "I open my bag" to "opens their bag". A verb is a common one, or follows an "I" here or in the prose."""
    match = _OPENING.fullmatch(action)
    if match is None:
        return action
    verb = match[3].lower()
    if match[1] or re.fullmatch(COMMON, verb) or re.search(rf"\bI (?:\w+ly )?{verb}\b", prose):
        verb = inflected(verb)
    elif not verb.endswith("s") or not re.fullmatch(COMMON, plain(verb)):
        return action
    rest = re.sub(r"\bmyself\b", "themself", re.sub(r"\bmy\b", "their", match[4]))
    return f"{match[2].lower()}{verb}{rest}"


def inflected(verb: str) -> str:
    if verb in _IRREGULAR or verb == "am":
        return _IRREGULAR.get(verb, "is")
    if re.search(r"[^s]s\Z|..[^e]ed\Z", verb):
        return verb
    return f"{verb}es" if re.search(r"(?:s|sh|ch|x)\Z", verb) else re.sub(r"(?<=[^aeiou])y\Z", "ie", verb) + "s"


def plain(verb: str) -> str:
    return _PLAIN.get(verb) or re.sub(r"(?<=ss|sh|ch|zz)es$|(?<=x)es$|s$", "", re.sub(r"(?<=..)ies$", "ys", verb))


def as_failure(action: str) -> str:
    """From "opens the door" to "tries to open the door, and fails."."""
    verb, _, rest = action.partition(" ")
    if verb in ("tries", "attempts"):
        return f"{action}, and fails."
    if not re.fullmatch("[a-z]+s", verb) or re.search(r"(?:\band|,|\bthen) [a-z]+s\b", rest):
        return f"tries this, and fails: {action}."
    return f"tries to {plain(verb)} {rest}".rstrip() + ", and fails."
