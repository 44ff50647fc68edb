"""Read YAML as plain data, and keep each value's line. `no`, `12:30` and `2024-01-01` stay the text that was typed."""

import re
from pathlib import Path
from typing import Any

import yaml

from omnia.errors import Location, OmniaError
from omnia.formats.yaml_nodes import YamlNodes

# Aliases can make a small file stand for a vast one.
_MOST_VALUES = 100_000
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_WHOLE = re.compile(r"[-+]?[0-9]{1,30}(_[0-9]{3}){0,9}")
_NUMBER = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+)([eE][-+]?[0-9]{1,2})?")


class YamlFile(YamlNodes):
    def __init__(self, path: Path, shown: str) -> None:
        super().__init__(path, shown, if_too_large="Name an experiment.")
        self._lines, self._count = dict[str, int](), 0
        try:
            self.data = None if self.root is None else self._plain(self.root, "")
        except RecursionError:
            raise OmniaError("invalid", f"{shown} cannot be read as YAML. Take out the alias within itself.") from None

    def placed(self, error: OmniaError, place: str = "") -> OmniaError:
        """The error, at the line of `place`, or else of the place with which its message starts."""
        if unknown := re.match(r"(?:(.*?): )?there is no field '(.*?)'", error.problem):
            place = place or ".".join(filter(None, unknown.groups()))
        found = [each for each in self._lines if re.match(rf"{re.escape(each)}(?![\w-])", place or error.problem)]
        line = self._lines[max(found, key=len)] if found else 1
        return OmniaError(error.code, error.problem, Location(self.shown, line))

    def _plain(self, node: yaml.Node, place: str) -> Any:
        self._count += 1
        if self._count > _MOST_VALUES:
            self.refuse(node, f"this stands for over {_MOST_VALUES:,} values. Put a world's records in its source.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            self._lines |= {f"{place}[{n}]": each.start_mark.line + 1 for n, each in enumerate(node.value)}
            return [self._plain(each, f"{place}[{n}]") for n, each in enumerate(node.value)]
        fields = {}
        for key, value in self.pairs(node):
            inner = f"{place}.{key.value}" if place else key.value
            self._lines[inner] = key.start_mark.line + 1
            fields[key.value] = self._plain(value, inner)
        return fields


def _scalar(text: str) -> Any:
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _NUMBER.fullmatch(text) else _WORDS.get(text.lower(), text)
