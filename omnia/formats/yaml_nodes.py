"""Read YAML as nodes, which keep their lines, their duplicate keys and each value as it was typed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import yaml

from omnia.errors import Location, OmniaError, brief
from omnia.formats.text_files import read_text

_MOST_CHARACTERS = 1_000_000
_REMEDIES = {
    r"[\[\s,]@": "Put a text that starts with @ in quotes.",
    "```": "Take out the Markdown fence.",
    r"\n---": "Take out the ---, or all that follows it.",
    "\t": "Use spaces, not tabs.",
    "\xa0": "Replace the no-break space with a plain one.",
}
_ANY_SLIP = "Indent with plain spaces, and put text that has punctuation in straight quotes."


class YamlNodes:
    def __init__(self, path: Path, shown: str, *, if_too_large: str) -> None:
        self.shown, text = shown, read_text(path)
        if len(text) > _MOST_CHARACTERS:
            raise OmniaError("too-large", f"{shown} has over {_MOST_CHARACTERS:,} characters. {if_too_large}")
        try:
            self.root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            problem = ", ".join(filter(None, (error.context, error.problem)))
            # YAML often fails a line after the slip.
            near = "\n".join(text.split("\n")[max(line - 1, 0) : line + 1])
            remedy = next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, near)), _ANY_SLIP)
            raise OmniaError("invalid", f"this is not YAML: {problem}. {remedy}", Location(shown, line + 1)) from None
        except yaml.reader.ReaderError as error:
            where = Location(shown, text.count("\n", 0, error.position) + 1)
            raise OmniaError("invalid", "there is a control character. Save the file as UTF-8 text.", where) from None
        except (RecursionError, ValueError, OverflowError):
            raise OmniaError("invalid", "this cannot be read as YAML. Mend it.", Location(shown, 1)) from None

    def pairs(self, node: yaml.Node) -> Iterator[tuple[yaml.ScalarNode, yaml.Node]]:
        """A mapping's keys, with their values."""
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self.refuse(key, "a key should be a word or a text. Take out the brackets.")
            if key.value in seen:
                self.refuse(key, f"{brief(key.value)} is given twice. Keep one.")
            seen.add(key.value)
            yield key, value

    def where(self, node: yaml.Node) -> Location:
        return Location(self.shown, node.start_mark.line + 1)

    def refuse(self, node: yaml.Node, problem: str) -> NoReturn:
        raise OmniaError("invalid", problem, self.where(node))
