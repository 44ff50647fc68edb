import gc
import json
import lzma
import os
import subprocess
import sys
import tempfile
import textwrap

import pytest
from click.testing import CliRunner

from omnia import World
from omnia.cli import main
from tests.support.paths import OLD_FILES, ROOT

# A worker keeps many compiled programs, and the collector would go through them all again and again.
gc.set_threshold(100_000, 20, 100)

OMNIA = [sys.executable, "-m", "omnia"]
CAST = {
    "entities": [{"id": "una", "kind": "agent"}, {"id": "vic", "kind": "agent"}],
    "predicates": [{"id": "owes", "takes": "value"}],
}

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and users")


def holding(id_, value=1, **fields):
    return {"kind": "holding", "id": id_, "holder": "una", "claim": ["vic", "owes", value], **fields}


def seeds(every, quick):
    """`make test` takes the first few, and `make thorough` the rest."""
    return [pytest.param(seed, marks=[pytest.mark.thorough] * (n >= quick)) for n, seed in enumerate(every)]


def pytest_configure(config):
    """A run has a cache of its own, which its workers share."""
    if not hasattr(config, "workerinput") and os.environ.get("OMNIA_CACHE") != "off":
        folder = tempfile.TemporaryDirectory(prefix="omnia-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["OMNIA_CACHE"] = folder.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    met = set()
    for item in (each for each in items if each.get_closest_marker("sampled")):
        if item.function in met:
            item.add_marker(pytest.mark.thorough)
        met.add(item.function)


def json_lines(*requests):
    return "".join(json.dumps(request) + "\n" for request in requests)


def known_to_una(world):
    return {row["R"] for row in world.query(goal="may_know(:una, R)").rows}


def as_nobody(original, warm_up, script):
    """Run a script on `path`, a copy of `original`, as one who is not root, since root may write anywhere.

    That user may not be able to read the package, so `warm_up` first loads all that the script needs.
    """
    start = """
        import os, sys, tempfile
        from pathlib import Path
        from omnia import Game, OmniaError, World
        original = Path(sys.argv[1])
        content = original.read_bytes()
    """
    change_user = """
        if os.geteuid() == 0:
            os.setuid(65534)
        folder = tempfile.TemporaryDirectory()
        path = Path(folder.name, original.name)
        path.write_bytes(content)
    """
    program = "".join(map(textwrap.dedent, (start, warm_up, change_user, script, "folder.cleanup()")))
    root = ROOT
    done = subprocess.run([sys.executable, "-c", program, original], capture_output=True, text=True, cwd=root)
    assert done.returncode == 0, done.stderr


@pytest.fixture
def masked_save(tmp_path):
    """A game of format 1, with a whisper, a guise, a guard, an undo, a summary, vectors, an attempt and an `ask`."""
    packed = OLD_FILES / "masked-save-1.omnia.xz"
    (tmp_path / "masked.omnia").write_bytes(lzma.decompress(packed.read_bytes()))
    return tmp_path / "masked.omnia"


@pytest.fixture
def saved(tmp_path):
    """The path of a closed world file in which Una holds `first`."""
    with World.create(tmp_path / "saved.omnia") as world:
        world.declare(**CAST)
        world.commit(tick=0, records=[holding("first")])
    return tmp_path / "saved.omnia"


@pytest.fixture
def world(saved):
    with World.open(saved) as opened:
        yield opened


@pytest.fixture
def omnia(tmp_path, monkeypatch):
    """Run a command in a scratch folder. An exception that would be a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *args, input=None: CliRunner().invoke(main, list(map(str, args)), input=input, catch_exceptions=False)
