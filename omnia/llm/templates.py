"""Turn a role's template and its fields into messages."""

import re
from collections.abc import Mapping
from string import Template

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.llm.model import Message

_DIVIDER = re.compile(r"^[ \t]*---[ \t]*\r?$", re.MULTILINE)


def messages_of(template: str, fields: Mapping[str, str]) -> tuple[Message, ...]:
    """The template is parted before it is filled, so that no field can start a message."""
    if problem := fault_in(template):
        raise OmniaError("invalid", f"the template {problem}")
    for name in Template(template).get_identifiers():
        if name not in fields:
            known = ", ".join(f"${field}" for field in fields) or "none"
            guess = did_you_mean(name, fields, "Write $$ for a dollar sign.", "$")
            raise OmniaError("invalid", f"the template has no field ${brief(name)}. Its fields are {known}. {guess}")
    parts = [Template(part.strip()).substitute(fields) for part in _DIVIDER.split(template, maxsplit=1) if part.strip()]
    if len(parts) == 1:
        return (Message("user", parts[0]),)
    return Message("system", parts[0]), Message("user", parts[1])


def used_by(template: str, fields: Mapping[str, str]) -> dict[str, str]:
    return {name: fields[name] for name in Template(template).get_identifiers()}


def fault_in(template: str) -> str | None:
    """What is wrong with a template whatever its fields are."""
    if not _DIVIDER.sub("", template, count=1).strip():
        return "is empty. Write the prompt in it."
    if not Template(template).is_valid():
        return "has a $ that starts no field. Write $$ for a dollar sign."
    return None
