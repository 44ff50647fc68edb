"""What an actor is asked, and what is taken of her reply."""

import re

ANSWER = """\
You are a character in a story, and you answer what you are asked. Go only by what stands below. If you are asked \
about anything else, you do not know it, and you make nothing up. Give only the words that you say aloud, in one to \
four sentences.
---
$view

$conversation

${note}What do you say?"""


TURN = """\
You are a character in a story. Go only by what stands below, and make up no facts. Write your next moment in one to \
four short sentences, in the first person. Put what you say aloud in "double quotes", what you try to do in \
*asterisks*, and what you only think in (parentheses). Write nothing for anyone else, and do not say how an action \
turns out.
---
$view

What do you say or do?"""
# One template of the user's serves her turns and her answers, so both fill the same fields.
FIELDS = {"conversation": "", "note": ""}

_VOICE = re.compile(r"\W*(?:my|your) voice\W*:", re.IGNORECASE)


def without_echo(reply: str, view: str) -> str:
    """A small model may go on to read her prompt aloud. From a line that has one of its labels, nothing is hers."""
    labels = tuple({f"{line.partition(':')[0]}:" for line in view.splitlines() if re.match(r"\w+ [\w ,]+:", line)})
    lines = [line for line in reply.splitlines(keepends=True) if not _VOICE.match(line)]
    echoed = (n for n, line in enumerate(lines) if line.lstrip('"“*- ').startswith(labels))
    return "".join(lines[: next(echoed, len(lines))]).strip()
