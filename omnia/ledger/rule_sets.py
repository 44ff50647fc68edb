"""Read a rule set from YAML."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import yaml

from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.formats.yaml_nodes import YamlNodes

FORMAT = "rules/1"
MAKERS = ("omnia", "intentsharp")
ENTITIES, OPERATIONS = SUBJECTS = ("data.entities", "data.operations")
DESCRIBED = "@described"
ALLOW_WRITES = "data.allowWrites"
KNOWN_OPERATIONS = ("read", "write", "schema", "attach", "pragma", "vacuum", "transaction", "extension", "script")

_TAG = "tag:yaml.org,2002:"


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
    return _Reader(path, str(path), if_too_large="Split it into several sets.").rule_set()


class _Reader(YamlNodes):
    def rule_set(self) -> RuleSet:
        if (root := self.root) is None:
            raise OmniaError("invalid", f"this is empty. Start it with `omnia: {FORMAT}`.", Location(self.shown, 1))
        keys = (*MAKERS, "set", "description", "checkpoint", "target", "rules", "settings")
        fields = self._fields(root, "a rule set", keys)
        makers = [maker for maker in MAKERS if maker in fields]
        if len(makers) != 1:
            self.refuse(root, f"a rule set names its format once. Start it with `omnia: {FORMAT}`.")
        for key, only in ((makers[0], FORMAT), ("checkpoint", "data"), ("target", "sqlite")):
            if key in fields:
                self._choice(fields[key], "format" if key in MAKERS else key, (only,))
        self._require(root, fields, "a rule set", "set", "rules")
        rules: dict[str, Rule] = {}
        for node in self._items(fields["rules"], "rules"):
            rule = self._rule(node)
            if rules.setdefault(rule.id, rule) is not rule:
                self.refuse(node, f"two rules have the id {brief(rule.id)}. Give each its own.")
        settings = self._fields(fields["settings"], "settings", (ALLOW_WRITES,)) if "settings" in fields else {}
        writes = ALLOW_WRITES in settings and self._flag(settings[ALLOW_WRITES], ALLOW_WRITES)
        return RuleSet(self._text(fields["set"], "set"), tuple(rules.values()), writes)

    def _rule(self, node: yaml.Node) -> Rule:
        fields = self._fields(node, "a rule", ("id", "subject", "allow", "deny", "message", "description"))
        self._require(node, fields, "a rule", "id", "subject")
        subject = self._choice(fields["subject"], "subject", SUBJECTS)
        allow, deny = (self._list(fields[key], key, subject) if key in fields else None for key in ("allow", "deny"))
        if allow is None and not deny:
            self.refuse(node, "this rule allows and denies nothing. Give it `allow` or `deny`.")
        message = self._text(fields["message"], "message") if "message" in fields else summary(allow, deny)
        return Rule(self._text(fields["id"], "id"), subject, allow, deny, " ".join(message.split()))

    def _list(self, node: yaml.Node, key: str, subject: str) -> tuple[Entry, ...]:
        return tuple(
            Entry(
                self._text(item, "a table")
                if subject == ENTITIES
                else self._choice(item, "operation", KNOWN_OPERATIONS),
                self.where(item),
            )
            for item in self._items(node, key)
        )

    def _fields(self, node: yaml.Node, what: str, known: Collection[str]) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            self.refuse(node, f"{what} should be keys with values. The keys are {', '.join(known)}.")
        fields: dict[str, yaml.Node] = {}
        for key_node, value in self.pairs(node):
            key = self._text(key_node, "a key")
            if key not in known:
                is_split = node.flow_style and value.value == ""
                otherwise = "Put a text that has a comma in quotes." if is_split else f"Use {', '.join(known)}."
                self.refuse(key_node, f"{what} has no key {brief(key)!r}. {did_you_mean(key, known, otherwise)}")
            fields[key] = value
        return fields

    def _require(self, node: yaml.Node, fields: Collection[str], what: str, *keys: str) -> None:
        for key in keys:
            if key not in fields:
                self.refuse(node, f"{what} needs `{key}`. Add it.")

    def _items(self, node: yaml.Node, what: str) -> list[yaml.Node]:
        if not isinstance(node, yaml.SequenceNode):
            self.refuse(node, f"{what} should be a list. Put it in [brackets].")
        return list(node.value)

    def _text(self, node: yaml.Node, what: str) -> str:
        """As it is typed, so that a table may be called `no` or `2024`."""
        if isinstance(node, yaml.ScalarNode) and not node.value.strip():
            self.refuse(node, f"{what} is empty. Fill it in.")
        if not isinstance(node, yaml.ScalarNode) or node.tag == f"{_TAG}null":
            self.refuse(node, f"{what} should be a text. Put it in quotes.")
        if not node.tag.startswith(_TAG):
            self.refuse(node, f"{what} has the YAML tag {brief(node.tag)}. Take that out, or put it in quotes.")
        return str(node.value).encode(errors="replace").decode()

    def _choice(self, node: yaml.Node, what: str, known: Collection[str]) -> str:
        text = self._text(node, f"the {what}")
        if text not in known:
            remedy = did_you_mean(text, known, f"Use {' or '.join(known)}.")
            self.refuse(node, f"Omnia knows no {what} {brief(text)!r}. {remedy}")
        return text

    def _flag(self, node: yaml.Node, what: str) -> bool:
        flag = yaml.SafeLoader.bool_values.get(str(node.value).lower()) if node.tag == f"{_TAG}bool" else None
        if flag is None:
            self.refuse(node, f"{what} should be true or false, without quotes.")
        return flag


def summary(allow: tuple[Entry, ...] | None, deny: tuple[Entry, ...] | None) -> str:
    """A rule's lists in words."""
    return " ".join(
        f"{heading}: {', '.join(entry.name for entry in entries) or 'nothing'}."
        for heading, entries in (("Allows only", allow), ("Denies", deny))
        if entries is not None
    )
