"""What a marked sentence asserts: without its questions, orders and wishes, and without who is said to say so."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from omnia.story.local_reader.mentions import MARK
from omnia.text import english

AUXILIARY = r"(?:is|are|am|was|were|do|does|did|has|have|had|can|could|will|would|should|must)(?:n't)?"
ASKS = r"(?:who|whom|whose|what|where|when|why|how|which)"
_SPLIT = re.compile(r"\s*(?:[;—–…]|(?<!\d):|\.\.\.| -+ )\s*")
_FILLER = re.compile(
    r"(?:\A|, )(?:if you (?:must know|ask me|please|can believe it|like)|"
    r"if I (?:recall|remember|am not mistaken)[\w ]*|"
    r"you (?:know|see)|you'll \w+|mind(?: you)?|I (?:tell|assure|promise) you|I'm (?:afraid|sure|told)|believe me|"
    r"trust me|I (?:think|believe|fear|hear|suppose|reckon|swear|admit|confess)|it seems|apparently|listen|look|"
    rf"(?:or )?(?:so )?(?:they|people|folks?|{MARK}) (?:says?|tells? me|claims?)|(?:or )?so I(?:'ve)? heard?|well|oh|"
    r"ah|now|please|by the way|as it happens|honestly|of course|"
    r"upon my \w+|sir|madam|ma'am|milady|my (?:lord|lady|dear))"
    r"(?:(?=[.!?]|\Z)|,(?= ))",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\A[\s,]*(?:(?:and|but|so|then|now|just|please|for)\b[ ,]*)*", re.IGNORECASE)
_WHO = rf"(?:{MARK}|s?he|they|we|I|people|folks?|some(?:one|body)?|every(?:one|body)|(?:the|an?|my) \w+(?: \w+)?)"
_HEARSAY = re.compile(
    rf"(?<![\w']){_WHO}(?:'s|'re|'ve|'m| is| are| was| has| have| keeps?| did)? (?:\w+ly )?"
    rf"(?:{english.forms('say|claim|insist|report|whisper|mention|admit|confess|hear')}|heard|swears?|swore"
    rf"|(?:tells?|told|telling|assure[sd]|informed) (?:me|us|you|everyone|{MARK})|(?:been )?told)"
    r"(?: (?:an? |some )?(?:rumou?rs?|talk|whispers?|word|it said))?(?: that)? "
    rf"|\baccording to (?:{MARK}|[\w ]+),? "
    rf"|\b(?:word|rumou?r|gossip|talk|story|truth|fact)(?: [\w{MARK[1:-1]}]+){{0,4}}?"
    r" (?:is|has it|goes)(?: that)?,? |\bit(?:'s| is) (?:said|rumou?red|true|clear|no secret)(?: that)? "
    r"|\bit (?:seems|appears|turns out)(?: that)? |\A(?:apparently|supposedly|reportedly|perhaps|maybe),? "
    r"|\A(?:(?:did|do)(?:n't)? you (?:know|hear)|have you heard|remember|know|note|don't forget)(?: that)? ",
    re.IGNORECASE,
)
_BELIEF = re.compile(
    rf"(?P<who>{MARK}|\bI)(?:,[^,]+,)?(?: (?:still|also|now|\w+ly|seems to|has always))?"
    r"(?: (?:thinks?|believes?|suspects?|reckons?|supposes?|imagines?|fears?|figures?|assumes?|knows?|thought|believed)"
    r"|(?:'s|'m| is| am| remains| seems)(?: \w+)? (?:convinced|sure|certain|positive|persuaded|afraid)"
    r"|(?:'s| is| has) (?:under the impression|got it into \S+ head))(?: that)? "
)
# A frame needs a clause to follow it: "Ann suspects Bo" has none.
_CLAUSE = re.compile(rf"(?:{MARK}|(?i:I|you|s?he|it|the|there))(?:'\w+)? [a-z]")
_ORDER = re.compile(
    rf"(?:do(?:n't| not)?|never|let(?:'s)?|be|make|keep|come|bring|find|fetch|send|stay|stop|see|check|help|kindly|"
    rf"meet|watch|beware|forget|imagine|pray|promise|swear|suppose|{english.COMMON}|{english.SPEAKING})"
    rf"\b(?!'| (?:is|was|has|had|are|were)\b)",
    re.IGNORECASE,
)
_UNREAL = re.compile(
    r"(?:\bwill|\bshall|'ll|\bgoing to) (?!tell|say|swear|admit|confess|find|have|be honest|wager|bet)\w|"
    r"\b(?:if|unless|whether|supposing|wish(?:es)?|hopes?|pray|wonder|dreamt|dreamed|pretend)\b"
    r"|\A(?:may|would that|were|had|should)\b|\b(?:want|need|order|command|beg|ask|urge)s? (?:you|\S+ to)\b"
    r"|\b(?:you|we) (?:must|should|ought|need to|have to|had better)\b(?! (?:have|know))|\byou'd better\b"
    r"|\b(?:do(?:es)?|did|can|could|would)(?:n't|'t|not| not) "
    r"(?:know|say|tell|recall|remember|see|hear|believe)\b|\bno idea\b",
    re.IGNORECASE,
)
_JOINT = re.compile(r", (?=(?:and|but|for|because|though|so|yet)\b)| (?=because\b)")
_QUESTION = re.compile(rf"(?:{AUXILIARY}|{ASKS}|shall|won't|can't|may)\b", re.IGNORECASE)
_FIGURE = re.compile(
    r"\bwith (?:an?|one|\S+'s|your|my) (?:single |mere )?(?:glance|look|smile|word|kindness|charm|tongue)s?\b"
    r"|\b(?:so to speak|as it were|in a manner of speaking|as good as|might as well)\b"
    r"|(?:'s|\bmy|\byour|\bhis|\bher) (?:heart|pride|patience|thunder)\b"
)
# A hint gives a thing away as well as a statement does.
_HEDGE = re.compile(r"(?<!\bI) (?:might|may|must)(?: well)? (be|have)\b")
_SIMILE = re.compile(r"(?<!\bI)(?<!\byou),? (?:as (?:if|though) |like an? )[^,;]*")
_CLEFT = re.compile(rf"(?i:\Ait(?:'s| is| was))(n't| not)? ({MARK}|I|me|you) (?:who|that) ")
_NEGATION = re.compile(
    r"\b(?:won't|can't|cannot|ain't)|(?<=\w)n't\b|\b(?:not|never|no longer|no more|nor|neither|nowhere|hardly)\b ?"
    r"|\bno\b(?= \w)(?! (?:one|doubt|less|secret))",
    re.IGNORECASE,
)
_AFFIRMING = {"won't": "will", "can't": "can", "cannot": "can", "ain't": "is", "no": "a"}


class Statement(NamedTuple):
    text: str
    # The mark of another who is said to think so.
    believer: str | None = None


def without_asides(marked: str, addressed: str) -> str:
    """`addressed` has the marks that may be forms of address."""
    text = marked
    if addressed:
        text = re.sub(rf", (?:good |dear |my )?[{addressed}](?=[.!?,;]|\Z| [—–])|\A[{addressed}], ", "", text)
    while (shorter := _FILLER.sub("", text).lstrip(", ")) != text:
        text = shorter
    return text


def asserted(marked: str) -> Iterator[Statement]:
    parts = [each for each in _SPLIT.split(marked) if each.strip(".!? ")]
    # Words between two dashes are an aside.
    if len(parts) == 3 and len(re.findall("[—–]", marked)) == 2:
        parts = [f"{parts[0]} {parts[2]}"]
    for part in parts:
        clauses = _JOINT.split(part)
        if (part.rstrip("!").endswith("?") and not _HEARSAY.match(_OPENING.sub("", clauses[-1]))) or (
            part.endswith("?") and not _QUESTION.match(_OPENING.sub("", clauses[-1]))
        ):
            clauses.pop()
        kept = [each for each in clauses if _is_a_statement(_OPENING.sub("", _SIMILE.sub("", each)))]
        if kept:
            yield from _unframed(_SIMILE.sub("", _OPENING.sub("", ", ".join(kept))).rstrip(".!? "))


def _is_a_statement(clause: str) -> bool:
    framed = _HEARSAY.match(clause)
    if framed and _CLAUSE.match(clause, framed.end()):
        clause = clause[framed.end() :]
    is_an_order = _ORDER.match(clause) and not re.search(rf", (?:{MARK}|I)(?:'s| [a-z])", clause)
    return bool(clause) and not (is_an_order or _UNREAL.search(clause) or _FIGURE.search(clause))


def _unframed(text: str, believer: str | None = None) -> Iterator[Statement]:
    frames = (each for frame in (_BELIEF, _HEARSAY) for each in frame.finditer(text))
    found = min((it for it in frames if _CLAUSE.match(text, it.end())), key=lambda it: it.start(), default=None)
    if found is None:
        text = _HEDGE.sub(lambda it: " is" if it[1] == "be" else " has", text)
        yield Statement(_CLEFT.sub(lambda it: f"{it[2]} {'never ' * bool(it[1])}", text), believer)
        return
    if len(before := text[: found.start()].strip(", ")) > len("and then"):
        yield Statement(before, believer)
    # "Ann knows that" is the speaker's own word for it.
    is_anothers = found.re is _BELIEF and found["who"] != "I" and " know" not in found[0]
    yield from _unframed(text[found.end() :], believer or (found["who"] if is_anothers else None))


def affirmed(text: str) -> str:
    """The same with nothing denied."""
    text = re.sub(rf"(?i)\Anor ({AUXILIARY}) ({MARK})", r"\2 \1", text)
    return _NEGATION.sub(lambda found: _AFFIRMING.get(found[0].lower(), ""), text)


def denied(sentence: str) -> str:
    """The denial of a marked sentence that affirms."""
    if found := re.search(r" (?:is|are|was|were|can|will|did|does)\b", sentence):
        return f"{sentence[: found.end()]} not{sentence[found.end() :]}"
    if found := re.match(rf"({MARK}) (\w+)", sentence):
        is_present = found[2].endswith("s")
        verb = f"does not {english.plain(found[2])}" if is_present else f"did not {found[2]}"
        return f"{found[1]} {verb}{sentence[found.end() :]}"
    return f"It is not true that {sentence[:1].lower()}{sentence[1:]}"
