"""In the decoder's place: the parts of a turn by its marks alone. Narration that is no plain deed stays a thought."""

import re
from collections.abc import Mapping, Sequence

from omnia.story.prose import frames, naming
from omnia.story.prose.stretches import Stretch
from omnia.story.roles.decoder import LONGEST_ACTION, Part
from omnia.text import english
from omnia.values import Name

_SHOUTS = re.compile(r"\b(?:shout|yell|bellow|scream)", re.IGNORECASE)
_GESTURES = (
    "nod|shrug|sigh|smile|grin|frown|scowl|laugh|chuckle|gasp|wince|blush|shiver|tremble|pause|hesitate|glance|stare|"
    "gaze|lean|turn|bow|yawn|cough|blink"
)
_GESTURE = re.compile(rf"(?:I )?(?:\w+ly )?{english.forms(_GESTURES)}\b", re.IGNORECASE)
# As in: "No," I say, looking pale.
_MANNER = re.compile(r"\W*(?:before |after )?\w{3,}ing\b")


def is_a_gesture(action: str) -> bool:
    return bool(_GESTURE.match(action))


def parts(found: Sequence[Stretch], present: Mapping[Name, str]) -> list[Part]:
    is_shout = any(each.kind == "frame" and _SHOUTS.search(each.text) for each in found)
    numbered = {entity: name for name, entity in naming.distinct(present).items()}
    made = []
    for each in found:
        if each.kind in ("line", "reported"):
            # Code reads for itself whom a whisper is for.
            whom = [] if each.manner.is_whisper else each.manner.to or _called(each, found, present)
            to = [numbered[it] for it in whom if it in numbered]
            made.append(Part(kind="dialogue", text=each.text, volume="shout" if is_shout else "normal", to=to))
        elif each.kind in ("starred", "bare"):
            is_deed = len(each.text) <= LONGEST_ACTION and (each.kind == "starred" or frames.is_a_deed(each.text))
            is_deed = is_deed and not (each.at and _MANNER.match(each.text) and any(it.kind == "frame" for it in found))
            made.append(Part(kind="action" if is_deed else "monologue", text=each.text))
    return made


def _called(line: Stretch, found: Sequence[Stretch], present: Mapping[Name, str]) -> list[Name]:
    """Those whose names stand alone between commas, anywhere in its quotation."""
    quoted = [each.text for each in found if each is line or (line.quote is not None and each.quote == line.quote)]
    clauses = [clause for text in quoted if "," in text for clause in text.split(",")]
    return [fitting[0] for clause in clauses if len(fitting := naming.addressed(clause.strip(), present)) == 1]
