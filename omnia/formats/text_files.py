"""Read a text file that a person saved, and write one whole or not at all."""

import json
import os
import unicodedata
from pathlib import Path

from omnia.errors import Location, OmniaError
from omnia.graph import files

SOURCE_SUFFIXES = (".ttl", ".turtle", ".nt", ".jsonld", ".json")
RULES_SUFFIX = ".dl"


def is_source(path: Path) -> bool:
    # Unlike Path.is_dir, this does not raise for a name that is too long.
    return os.path.isdir(path) or path.suffix.lower() in SOURCE_SUFFIXES  # noqa: PTH112


def named(character: str) -> str:
    """For one that cannot be seen, or that looks like another."""
    return f"{unicodedata.name(character, 'control character').lower()} (U+{ord(character):04X})"


def not_json(error: json.JSONDecodeError) -> str:
    found, near = error.doc[error.pos : error.pos + 1], error.doc[error.pos : error.pos + 20].partition("\n")[0].strip()
    if not error.doc.strip():
        return "this is empty. Export it again."
    if not found.isascii() and not found.isalnum():
        return f"this is not JSON: column {error.colno} has a {named(found)}. Type plain spaces and quotes."
    return (
        f"this is not JSON, at column {error.colno} ({f'near {near!r}' if near else 'the end'}). "
        "Look here and just before for a comment, a comma too many or too few, or a missing quote or bracket."
    )


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        where = Location(str(path), error.object.count(b"\n", 0, error.start) + 1)
        raise OmniaError("invalid", "this is not UTF-8 text. Save the file as UTF-8.", where) from None
    except FileNotFoundError:
        raise OmniaError("not-found", f"there is no file {path}. Check the path.") from None
    except OSError as error:
        raise OmniaError("storage", f"{path}: {error.strerror}. Name a file that you may read.") from None


def save_text(path: Path, text: str, *, replace: bool) -> None:
    with files.explained(str(path)):
        if path.exists() and not replace:
            raise files.in_the_way(path)
        if files.is_database(path):
            raise OmniaError("conflict", f"{path} is a world file or another database, and stays. Choose another name.")
        if path.exists():
            files.require_writable(path)
        draft = files.draft_of(path)
        try:
            draft.write_text(text, "utf-8", newline="\n")
            files.flush(draft)
            draft.replace(files.real(path))
            files.flush_folder(draft.parent)
        finally:
            draft.unlink(missing_ok=True)
