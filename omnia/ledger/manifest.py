"""From what a user calls a rule set to the set: a file, a name in the manifest, or a bundled name."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.formats.open_world import StrPath
from omnia.formats.text_files import read_text
from omnia.ledger.rule_sets import RuleSet, read_set

DEFAULT = "omnia.guardrails.json"
_BUNDLED = Path(__file__).parent / "sets"
_SUFFIXES = (".yaml", ".yml")
_FORMAT = "guardrails/1"
_KEYS = ("omnia", "description", "sets")
_FORM = 'Write {"sets": ["FILE.yaml"]}.'


def bundled_sets() -> dict[str, Path]:
    return {file.stem: file for file in _BUNDLED.glob("*.yaml")}


def rule_sets(wanted: Sequence[StrPath], manifest: StrPath | None) -> list[RuleSet]:
    if not wanted:
        raise OmniaError("invalid", "no rule set is given, and nothing runs without one. Name a set or its file.")
    names = [each for each in wanted if isinstance(each, str) and not _is_file_name(each)]
    path = Path(DEFAULT if manifest is None else manifest)
    listed = _listed(path) if manifest is not None or (names and os.path.lexists(path)) else {}
    bundled = bundled_sets()
    known = sorted({*listed, *bundled})
    for name in names:
        if name not in known:
            remedy = did_you_mean(name, known, f"Name one of {', '.join(known)}, or a file that ends in .yaml.")
            raise OmniaError("not-found", f"there is no rule set {brief(name)} in {path} or in Omnia. {remedy}")
    found = (
        listed.get(str(each)) or read_set(bundled[str(each)]) if each in names else read_set(Path(each))
        for each in wanted
    )
    return list(dict.fromkeys(found))


def _is_file_name(text: object) -> bool:
    return isinstance(text, str) and text.lower().endswith(_SUFFIXES) and "\0" not in text


def _listed(path: Path) -> dict[str, RuleSet]:
    """Each set by its own name, and by the one that the manifest gives it."""
    text, listed = read_text(path), dict[str, RuleSet]()
    try:
        entries = _entries(json.loads(text, object_pairs_hook=_without_duplicates))
    except json.JSONDecodeError as error:
        found = text[error.pos :].split("\n")[0]
        place = f"at {brief(found, 30)!r}" if found else "at the end"
        problem = f"this is not JSON, {place}: {error.msg}. {_FORM[:-1]}, with no comments or trailing commas."
        raise OmniaError("invalid", problem, Location(str(path), error.lineno)) from None
    except (ValueError, RecursionError) as error:
        raise OmniaError("invalid", f"{path}: {error}") from None
    for alias, file in entries:
        try:
            rule_set = read_set(path.parent / file)
        except OmniaError as error:
            raise error if error.where else OmniaError(error.code, f"{path}: {error.problem}") from None
        for name in (rule_set.name, alias or rule_set.name):
            if listed.setdefault(name, rule_set) != rule_set:
                raise OmniaError("invalid", f"{path} lists two sets called {brief(name)}. Rename one.")
    return listed


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"{brief(key)} is given twice. Keep one.")
        fields[key] = value
    return fields


def _entries(data: Any) -> list[tuple[str | None, str]]:
    """Each file, with the name that the manifest gives it."""
    fields = data if isinstance(data, dict) else {}
    if (version := fields.get("omnia", _FORMAT)) != _FORMAT:
        raise ValueError(f"Omnia knows no format {brief(str(version))!r}. Use {_FORMAT}, or upgrade Omnia.")
    for key in fields:
        if key not in _KEYS:
            raise ValueError(f"there is no key {brief(key)!r}. {did_you_mean(key, _KEYS, _FORM)}")
    sets = fields.get("sets")
    if not isinstance(sets, dict | list):
        raise ValueError(f"it should list files of rule sets. {_FORM}")
    entries: list[Any] = list(sets.items()) if isinstance(sets, dict) else [(None, file) for file in sets]
    if not all(_is_file_name(file) for _, file in entries):
        raise ValueError(f"each entry should name a file that ends in .yaml. {_FORM}")
    return entries
