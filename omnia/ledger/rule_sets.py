"""Read a rule set from YAML. It is read as nodes, which keep their lines and their duplicate keys."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

import yaml

from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.formats.text_files import read_text

FORMAT = "rules/1"
MAKERS = ("omnia", "intentsharp")
ENTITIES, OPERATIONS = SUBJECTS = ("data.entities", "data.operations")
DESCRIBED = "@described"
ALLOW_WRITES = "data.allowWrites"
KNOWN_OPERATIONS = ("read", "write", "schema", "attach", "pragma", "vacuum", "transaction", "extension", "script")

_MOST_CHARACTERS = 1_000_000
_TAG = "tag:yaml.org,2002:"
_REMEDIES = {
    r"[\[\s,]@": f'Put "{DESCRIBED}" in quotes.',
    "```": "Take out the Markdown fence.",
    "\t": "Use spaces, not tabs.",
    "\xa0": "Replace the no-break space with a plain one.",
}


class Entry(NamedTuple):
    """A table or an operation in a rule's list."""

    name: str
    where: Location


@dataclass(frozen=True)
class Rule:
    id: str
    subject: str
    # None where the rule has no such list. An empty `allow` allows nothing.
    allow: tuple[Entry, ...] | None
    deny: tuple[Entry, ...] | None
    message: str


@dataclass(frozen=True)
class RuleSet:
    name: str
    rules: tuple[Rule, ...]
    allows_writes: bool


def read_set(path: Path) -> RuleSet:
    text, file = read_text(path), str(path)
    if len(text) > _MOST_CHARACTERS:
        raise OmniaError("too-large", f"{path} has over {_MOST_CHARACTERS:,} characters. Split it into several sets.")
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        problem = ", ".join(filter(None, (error.context, error.problem)))
        # YAML often fails a line after the slip.
        near = "\n".join(text.split("\n")[max(line - 1, 0) : line + 1])
        remedy = next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, near)), "Mend the YAML.")
        raise OmniaError("invalid", f"{problem}. {remedy}", Location(file, line + 1)) from None
    except yaml.reader.ReaderError as error:
        where = Location(file, text.count("\n", 0, error.position) + 1)
        raise OmniaError("invalid", "there is a control character. Save the file as UTF-8 text.", where) from None
    except (RecursionError, ValueError, OverflowError):
        raise OmniaError("invalid", "this cannot be read as YAML. Mend it.", Location(file, 1)) from None
    if root is None:
        raise OmniaError("invalid", f"this is empty. Start it with `omnia: {FORMAT}`.", Location(file, 1))
    return _Reader(file).rule_set(root)


class _Reader:
    def __init__(self, file: str) -> None:
        self._file = file

    def rule_set(self, root: yaml.Node) -> RuleSet:
        keys = (*MAKERS, "set", "description", "checkpoint", "target", "rules", "settings")
        fields = self._fields(root, "a rule set", keys)
        makers = [maker for maker in MAKERS if maker in fields]
        if len(makers) != 1:
            self._refuse(root, f"a rule set names its format once. Start it with `omnia: {FORMAT}`.")
        for key, only in ((makers[0], FORMAT), ("checkpoint", "data"), ("target", "sqlite")):
            if key in fields:
                self._choice(fields[key], "format" if key in MAKERS else key, (only,))
        self._require(root, fields, "a rule set", "set", "rules")
        rules: dict[str, Rule] = {}
        for node in self._items(fields["rules"], "rules"):
            rule = self._rule(node)
            if rules.setdefault(rule.id, rule) is not rule:
                self._refuse(node, f"two rules have the id {brief(rule.id)}. Give each its own.")
        settings = self._fields(fields["settings"], "settings", (ALLOW_WRITES,)) if "settings" in fields else {}
        writes = ALLOW_WRITES in settings and self._flag(settings[ALLOW_WRITES], ALLOW_WRITES)
        return RuleSet(self._text(fields["set"], "set"), tuple(rules.values()), writes)

    def _rule(self, node: yaml.Node) -> Rule:
        fields = self._fields(node, "a rule", ("id", "subject", "allow", "deny", "message", "description"))
        self._require(node, fields, "a rule", "id", "subject")
        subject = self._choice(fields["subject"], "subject", SUBJECTS)
        allow, deny = (self._list(fields[key], key, subject) if key in fields else None for key in ("allow", "deny"))
        if allow is None and not deny:
            self._refuse(node, "this rule allows and denies nothing. Give it `allow` or `deny`.")
        message = self._text(fields["message"], "message") if "message" in fields else summary(allow, deny)
        return Rule(self._text(fields["id"], "id"), subject, allow, deny, " ".join(message.split()))

    def _list(self, node: yaml.Node, key: str, subject: str) -> tuple[Entry, ...]:
        return tuple(
            Entry(
                self._text(item, "a table")
                if subject == ENTITIES
                else self._choice(item, "operation", KNOWN_OPERATIONS),
                self._where(item),
            )
            for item in self._items(node, key)
        )

    def _fields(self, node: yaml.Node, what: str, known: Collection[str]) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            self._refuse(node, f"{what} should be keys with values. The keys are {', '.join(known)}.")
        fields: dict[str, yaml.Node] = {}
        for key_node, value in node.value:
            key = self._text(key_node, "a key")
            if key not in known:
                is_split = node.flow_style and value.value == ""
                otherwise = "Put a text that has a comma in quotes." if is_split else f"Use {', '.join(known)}."
                self._refuse(key_node, f"{what} has no key {brief(key)!r}. {did_you_mean(key, known, otherwise)}")
            if key in fields:
                self._refuse(key_node, f"{key} is given twice. Keep one.")
            fields[key] = value
        return fields

    def _require(self, node: yaml.Node, fields: Collection[str], what: str, *keys: str) -> None:
        for key in keys:
            if key not in fields:
                self._refuse(node, f"{what} needs `{key}`. Add it.")

    def _items(self, node: yaml.Node, what: str) -> list[yaml.Node]:
        if not isinstance(node, yaml.SequenceNode):
            self._refuse(node, f"{what} should be a list. Put it in [brackets].")
        return list(node.value)

    def _text(self, node: yaml.Node, what: str) -> str:
        """As it is typed, so that a table may be called `no` or `2024`."""
        if isinstance(node, yaml.ScalarNode) and not node.value.strip():
            self._refuse(node, f"{what} is empty. Fill it in.")
        if not isinstance(node, yaml.ScalarNode) or node.tag == f"{_TAG}null":
            self._refuse(node, f"{what} should be a text. Put it in quotes.")
        if not node.tag.startswith(_TAG):
            self._refuse(node, f"{what} has the YAML tag {brief(node.tag)}. Take that out, or put it in quotes.")
        return str(node.value).encode(errors="replace").decode()

    def _choice(self, node: yaml.Node, what: str, known: Collection[str]) -> str:
        text = self._text(node, f"the {what}")
        if text not in known:
            remedy = did_you_mean(text, known, f"Use {' or '.join(known)}.")
            self._refuse(node, f"Omnia knows no {what} {brief(text)!r}. {remedy}")
        return text

    def _flag(self, node: yaml.Node, what: str) -> bool:
        flag = yaml.SafeLoader.bool_values.get(str(node.value).lower()) if node.tag == f"{_TAG}bool" else None
        if flag is None:
            self._refuse(node, f"{what} should be true or false, without quotes.")
        return flag

    def _where(self, node: yaml.Node) -> Location:
        return Location(self._file, node.start_mark.line + 1)

    def _refuse(self, node: yaml.Node, problem: str) -> NoReturn:
        raise OmniaError("invalid", problem, self._where(node))


def summary(allow: tuple[Entry, ...] | None, deny: tuple[Entry, ...] | None) -> str:
    """A rule's lists in words."""
    return " ".join(
        f"{heading}: {', '.join(entry.name for entry in entries) or 'nothing'}."
        for heading, entries in (("Allows only", allow), ("Denies", deny))
        if entries is not None
    )
