"""Write a text file whole or not at all."""

from pathlib import Path

from omnia.errors import OmniaError
from omnia.graph import files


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
        finally:
            draft.unlink(missing_ok=True)
