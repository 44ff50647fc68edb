"""A file with a JSON object on each line, whose errors name that line."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from omnia.errors import Location, OmniaError, brief
from omnia.formats.text_files import not_json, read_text


@contextmanager
def at(file: str, line: int) -> Iterator[None]:
    try:
        yield
    except OmniaError as error:
        raise OmniaError(error.code, error.problem, Location(file, line)) from None


def objects(path: Path, form: str) -> dict[int, dict[str, Any]]:
    """Each by its line, with its keys in lower case. `form` says what to write."""
    found = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                found[number] = {key.lower(): value for key, value in json.loads(line).items()}
            except (ValueError, AttributeError, RecursionError) as error:
                problem = f"{brief(line.strip(), 30)!r} is no JSON object. {form}"
                if isinstance(error, json.JSONDecodeError) and line.lstrip().startswith("{") and line[error.pos :]:
                    problem = not_json(error)
                raise OmniaError("invalid", problem, Location(str(path), number)) from None
    if not found:
        raise OmniaError("invalid", f"{path} has no lines. {form}")
    return found
