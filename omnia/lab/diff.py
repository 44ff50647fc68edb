"""Where two runs part: in what happened, and in what the actors were given."""

from itertools import zip_longest
from pathlib import Path

from omnia.errors import OmniaError
from omnia.formats.text_files import is_source
from omnia.knowledge.requests.replies import Reply
from omnia.lab.leaks import transcript_of
from omnia.story import Call, call_log
from omnia.world import World, session_of


class Prompts(Reply):
    turn: int
    # The lines that only one of the two has.
    left: list[str]
    right: list[str]


class Parting(Reply):
    shared: int
    # The first turn that differs. None if none does.
    turn: int | None
    # Each side's turns from there on.
    left: list[list[str]]
    right: list[list[str]]
    prompts: Prompts | None


def between(one: Path, other: Path) -> Parting:
    (left, asked_left), (right, asked_right) = _read(one), _read(other)
    shared = next((n for n, (a, b) in enumerate(zip_longest(left, right)) if a != b), len(left))
    turn = None if left == right else shared + 1
    pairs = ((a, b) for a, b in zip(asked_left, asked_right, strict=False) if a.prompt != b.prompt)
    prompts = next((Prompts(turn=a.turn or 0, left=_only(a, b), right=_only(b, a)) for a, b in pairs), None)
    # Once the stories differ, so do the prompts, and that explains nothing.
    cause = prompts if prompts and (turn is None or prompts.turn <= turn) else None
    return Parting(shared=shared, turn=turn, left=left[shared:], right=right[shared:], prompts=cause)


def _only(call: Call, other: Call) -> list[str]:
    theirs = set(other.prompt.splitlines())
    return [line for line in call.prompt.splitlines() if line not in theirs]


def _read(path: Path) -> tuple[list[list[str]], list[Call]]:
    """A run may be named by its result, or with no suffix."""
    names = Path(f"{str(path).removesuffix('.json')}.omnia"), path
    found = next((each for each in names if each.is_file() and not is_source(each)), None)
    if found is None:
        raise OmniaError("not-found", f"there is no run {path}. Name a world file, such as DIR/runs/default-001.omnia.")
    with World.open(found) as world:
        calls = (call for call, _ in call_log.logged(session_of(world).store))
        acted = [call for call in calls if call.role == "actor" and call.turn and not call.undone]
        return transcript_of(call_log.turns(session_of(world).store)), acted
