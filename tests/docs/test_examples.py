"""The examples in the docs run, and give the output that they show."""

import contextlib
import io
import re
import shlex
from pathlib import Path

import pytest

from omnia.cli import main
from omnia.dispatch import OPS
from omnia.formats.source.properties import PROPERTIES
from omnia.knowledge.core import rulebook
from omnia.knowledge.requests.base import field_names
from tests.support.paths import ROOT

PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))}
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
NEEDS_MORE = re.compile(r"^(serve|host|studio) |--(provider|base-url|config|scheduler|mode|extractor|local|web) ")


def reference(name):
    return PAGES[ROOT / "docs/reference" / name]


def run(omnia, command):
    words = shlex.split(command)
    piped = words[1] if words[0] == "echo" else None
    return omnia(*words[words.index("omnia") + 1 :], input=piped).output


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_examples(path, omnia):
    for file, language, code, printed in BLOCK.findall(PAGES[path]):
        if file:
            Path(file).write_text(code, "utf-8")
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(code, {})
            assert output.getvalue() == printed
        elif language == "console":
            for command, shown in re.findall(r"\$ (.*)\n((?:(?!\$ ).*\n)*)", code):
                got = run(omnia, command)
                assert re.fullmatch(re.escape(shown).replace(r"\.\.\.", ".*"), got), f"{command}\n{got}"
        elif language == "sh":
            for command in re.findall(r"(?:^|&& )omnia ([^&#\n]*)", code, re.MULTILINE):
                # One that needs a model or a server has only its options checked.
                only_parsed = ["--help"] * bool(NEEDS_MORE.search(command))
                assert omnia(*shlex.split(command), *only_parsed, input="/quit\n").exit_code == 0, command
        else:
            assert language == "text"
    for link in re.findall(r"\]\(([^)#]+)", PAGES[path]):
        assert (path.parent / link).exists()


@pytest.mark.thorough
def test_every_command_is_documented_and_its_example_runs(omnia):
    omnia("build", "harrow-house", "-o", "harrow.omnia")
    Path("card.json").write_text('{"name": "Ada", "description": "A miller."}')
    for name, command in main.commands.items():
        assert f"`omnia {name}" in reference("commands.md")
        # The commands that serve until they are stopped have tests of their own.
        if name in ("serve", "host", "mcp", "studio"):
            continue
        example = command.help.strip().splitlines()[-1].strip() + " --force" * (name == "build")
        words = shlex.split(example)
        assert omnia(*words[words.index("omnia") + 1 :], input=words[1]).exit_code == 0, example


def test_every_request_relation_and_property_is_documented():
    for op, (model, _) in OPS.items():
        for name in (op, *field_names(model) - {"op"}):
            assert re.search(rf"`{name}\??`", reference("requests.md") + reference("questions.md")), name
    assert all(f"`{relation}(" in reference("relations.md") for relation in rulebook.public())
    assert all(
        re.search(rf":{name}[` ]", reference("vocabulary.md")) for names in PROPERTIES.values() for name in names
    )
