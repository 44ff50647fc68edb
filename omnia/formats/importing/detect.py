"""Tell what a file is by what it holds, and read it."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from omnia.errors import Location, OmniaError, brief
from omnia.formats.importing.base_models import folded, is_blank, unknown_fields, validated
from omnia.formats.importing.containers import unpacked
from omnia.formats.importing.scenario_models import Scenario
from omnia.formats.importing.tavern_models import Book, Card, NovelBook, RisuBook
from omnia.formats.text_files import not_json
from omnia.graph import files
from omnia.values import nfc

_OF_A_SCENARIO = {"starttime", "entities", "locations"}
_OF_A_CARD = {"description", "personality", "scenario", "firstmes", "mesexample", "characterbook", *Card.also}

T = TypeVar("T", covariant=True)


class Input(NamedTuple, Generic[T]):
    path: Path
    content: T
    # Where the content lies in the file, as the start of a place.
    root: str
    unknown: list[str]

    @property
    def file(self) -> str:
        return str(self.path).encode(errors="replace").decode()

    @property
    def stem(self) -> str:
        return nfc(Path(self.file).stem)


def read(path: Path) -> Input[Scenario | Card | Book]:
    file = str(path)
    with files.explained(file):
        if not path.exists():
            raise OmniaError("not-found", f"there is no file {path}. Check the path.")
        if path.is_dir():
            raise OmniaError("invalid", f"{path} is a folder. Name the files in it.")
        raw = path.read_bytes()
    raw, file, packed_with = unpacked(raw, file)
    data, root, beside = _unwrap(_parse(raw, file))
    content = validated(_model(data, root, file), data, file, root.rstrip("."))
    return Input(path, content, root, [*packed_with, *beside, *(root + place for place in unknown_fields(content))])


def _parse(raw: bytes, file: str) -> Any:
    def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        counts = Counter(key.encode() for key, _ in pairs)
        if len(counts) < len(pairs):
            key = brief(counts.most_common(1)[0][0].decode())
            raise OmniaError("invalid", f'{file}: one object has "{key}" twice. Keep one, or rename the other.')
        return dict(pairs)

    try:
        return json.loads(raw, object_pairs_hook=unrepeated, strict=False)
    except json.JSONDecodeError as error:
        raise OmniaError("invalid", not_json(error), Location(file, error.lineno)) from None
    except UnicodeError:
        problem = "this is neither a PNG nor JSON in UTF-8, nor a CHARX. Export it as one of those."
        raise OmniaError("invalid", f"{file}: {problem}") from None
    except ValueError:
        raise OmniaError("too-large", f"{file}: a number has thousands of digits. Put it in quotes.") from None
    except RecursionError:
        raise OmniaError("too-large", f"{file}: this JSON is nested too deep. Export it again.") from None


def _unwrap(data: Any) -> tuple[Any, str, list[str]]:
    """V2 and V3 put a card under `data`, often with a copy for older programs beside it."""
    inner = data.get("data") if isinstance(data, dict) else None
    if not isinstance(inner, dict) or _OF_A_SCENARIO & set(map(folded, data)):
        return data, "", []
    beside = (key for key, value in data.items() if not is_blank(value) and value != inner.get(key))
    return inner, "data.", [key for key in beside if key not in ("data", "spec", "spec_version")]


def _model(data: Any, root: str, file: str) -> type[Scenario | Card | Book]:
    keys = set(map(folded, data)) if isinstance(data, dict) else set()
    if keys & _OF_A_SCENARIO:
        return Scenario
    if "lorebookversion" in keys:
        return NovelBook
    if keys & {"type", "ver"} and isinstance(data.get("data"), list) and not keys & {"entries", *_OF_A_CARD}:
        return RisuBook
    # A lorebook may have a description too. Anything more makes it a card, whose lore is not for everyone.
    if "entries" in keys and not keys & (_OF_A_CARD - {"description"}):
        return Book
    if keys & _OF_A_CARD or (root and "name" in keys):
        return Card
    raise OmniaError(
        "invalid",
        f"{file}: this is no scenario (an object with entities), character card (with a name and a description) "
        "or lorebook (with entries). Name a file that is one of those.",
    )
