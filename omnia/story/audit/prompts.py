"""Verify a save's prompts: each that was sent for a character is made again from what she held, and compared.

One that another release worded cannot be made again to the letter, and gets the weaker check of `older_wording`.
"""

from collections.abc import Iterator, Mapping
from string import Template
from typing import Any, NamedTuple

from omnia.errors import OmniaError
from omnia.knowledge.core.session import Session
from omnia.llm import Request
from omnia.llm.templates import messages_of
from omnia.story import call_log
from omnia.story.audit import older_wording
from omnia.story.results import Call
from omnia.story.view import outlook
from omnia.story.view.viewpoint import Viewpoint, codes_of

# It marks where a template takes a field of her view. No text can hold it, as it cannot be encoded.
_GAP = "\udc00"


class Audited(NamedTuple):
    call: Call
    # None if the prompt was for no character, or passed.
    fault: str | None
    # It passed, but only by its records and its words.
    is_weak: bool = False


def audit(session: Session) -> Iterator[Audited]:
    last: tuple[Audited, Any] | None = None
    for call, recipe in call_log.logged(session.store):
        if call.holder is None:
            yield Audited(call, None)
        elif last and last[1] == recipe and _is_sent_back(call, last[0].call):
            yield last[0]._replace(call=call)
        else:
            last = _audited(session, call, recipe), recipe
            yield last[0]


def _is_sent_back(call: Call, first: Call) -> bool:
    """A typed reply that was sent back follows the prompt, with what was wrong."""
    is_same = (call.role, call.holder) == (first.role, first.holder)
    return is_same and call.role != "actor" and call.prompt.startswith(f"{first.prompt}\n\n")


def _audited(session: Session, call: Call, recipe: dict[str, Any] | None) -> Audited:
    if recipe is None or recipe["viewpoint"]["holder"] != call.holder:
        return Audited(call, "it was not made from her view.")
    try:
        point = Viewpoint(**recipe["viewpoint"])
        with session.reading(point.version):
            return _compared(session, call, recipe, point)
    except OmniaError as error:
        if error.code == "storage":
            raise
        return Audited(call, f"its view cannot be made again: {error.message}")


def _compared(session: Session, call: Call, recipe: dict[str, Any], point: Viewpoint) -> Audited:
    reader, records = point.reader(session), recipe["records"]
    codes = codes_of(session, records)
    _, refused = reader.read(codes)
    if unheld := [(id_, refused[code]) for id_, code in zip(records, codes, strict=True) if code in refused]:
        return Audited(call, "it has {}, which is {} for her.".format(*unheld[0]))
    today = outlook.excerpt(session, point).fields
    gaps = dict.fromkeys(Template(recipe["template"]).get_identifiers(), _GAP)

    def made(fields: Mapping[str, str]) -> str:
        return Request(call.role, messages_of(recipe["template"], {**gaps, **recipe["fields"], **fields})).prompt

    if call.prompt == made(today):
        return Audited(call, None)
    view = _between(made(dict.fromkeys(today, _GAP)).split(_GAP), call.prompt)
    if view is None:
        allowed = set(made(today).splitlines())
        # A view that is worded otherwise would be blamed first, so the search starts from the end.
        stray = next((line for line in reversed(call.prompt.splitlines()) if line not in allowed), None)
        return Audited(call, "it differs from its template." if stray is None else older_wording.not_hers(stray))
    fault = older_wording.fault_in(reader, point, records, view, "\n".join(today.values()))
    return Audited(call, fault, is_weak=fault is None)


def _between(parts: list[str], prompt: str) -> str | None:
    """What stands between the fixed parts of a prompt, or None if it does not have just those around it."""
    if len(parts) < 2 or not prompt.startswith(parts[0]) or not (rest := prompt[len(parts[0]) :]).endswith(parts[-1]):
        return None
    rest, found = rest.removesuffix(parts[-1]), []
    for part in filter(None, parts[1:-1]):
        field, is_there, rest = rest.partition(part)
        if not is_there:
            return None
        found.append(field)
    return "\n".join([*found, rest])
