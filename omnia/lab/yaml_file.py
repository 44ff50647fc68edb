"""Read YAML as plain data, and keep each value's line. `no`, `12:30` and `2024-01-01` stay the text that was typed."""

import re
from pathlib import Path
from typing import Any, NoReturn

import yaml

from omnia.errors import Location, OmniaError, brief
from omnia.formats.text_files import read_text

_MOST_CHARACTERS = 1_000_000
# Aliases can make a small file stand for a vast one.
_MOST_VALUES = 100_000
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_WHOLE = re.compile(r"[-+]?[0-9]{1,30}(_[0-9]{3}){0,9}")
_NUMBER = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+)([eE][-+]?[0-9]{1,2})?")


class YamlFile:
    def __init__(self, path: Path, shown: str) -> None:
        self._shown, self._lines, self._count = shown, dict[str, int](), 0
        text = read_text(path)
        if len(text) > _MOST_CHARACTERS:
            raise OmniaError("too-large", f"{shown} is over {_MOST_CHARACTERS:,} characters. Name an experiment.")
        try:
            root = yaml.compose(text, yaml.BaseLoader)
            self.data = None if root is None else self._plain(root, "")
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            problem = ", ".join(filter(None, (error.context, error.problem)))
            remedy = "Indent with plain spaces, and put text that has punctuation in straight quotes."
            raise OmniaError("invalid", f"this is not YAML: {problem}. {remedy}", Location(shown, line + 1)) from None
        except (yaml.YAMLError, RecursionError, ValueError):
            raise OmniaError("invalid", f"{shown} cannot be read as YAML. Save it as plain UTF-8 text.") from None

    def placed(self, error: OmniaError, place: str = "") -> OmniaError:
        """The error, at the line of `place`, or else of the place with which its message starts."""
        if unknown := re.match(r"(?:(.*?): )?there is no field '(.*?)'", error.problem):
            place = place or ".".join(filter(None, unknown.groups()))
        found = [each for each in self._lines if re.match(rf"{re.escape(each)}(?![\w-])", place or error.problem)]
        line = self._lines[max(found, key=len)] if found else 1
        return OmniaError(error.code, error.problem, Location(self._shown, line))

    def _plain(self, node: yaml.Node, place: str) -> Any:
        self._count += 1
        if self._count > _MOST_VALUES:
            self._refuse(node, f"this stands for over {_MOST_VALUES:,} values. Put a world's records in its source.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            self._lines |= {f"{place}[{n}]": each.start_mark.line + 1 for n, each in enumerate(node.value)}
            return [self._plain(each, f"{place}[{n}]") for n, each in enumerate(node.value)]
        fields = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self._refuse(key, "a key should be a word or a text. Take out the brackets.")
            if key.value in fields:
                self._refuse(key, f"{brief(key.value)} is given twice. Keep one.")
            inner = f"{place}.{key.value}" if place else key.value
            self._lines[inner] = key.start_mark.line + 1
            fields[key.value] = self._plain(value, inner)
        return fields

    def _refuse(self, node: yaml.Node, problem: str) -> NoReturn:
        raise OmniaError("invalid", problem, Location(self._shown, node.start_mark.line + 1))


def _scalar(text: str) -> Any:
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _NUMBER.fullmatch(text) else _WORDS.get(text.lower(), text)
