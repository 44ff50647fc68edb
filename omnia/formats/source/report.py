"""Where a source's lines are, and what is wrong with them."""

import bisect

from omnia.errors import Location, OmniaError


class AlreadyReportedError(OmniaError):
    """Follows from a slip that has its own finding."""

    def __init__(self) -> None:
        super().__init__("invalid", "this follows from another error.")


class Report:
    """The lines of all a source's files are numbered in one run, so that one number places a triple.

    Loading stops at the first error, unless the report is `collecting`.
    """

    def __init__(self, *, collecting: bool = False) -> None:
        self.is_collecting = collecting
        self.errors: list[OmniaError] = []
        # What loads, but may not be what its author meant. Only `validate` shows these.
        self.warnings: list[OmniaError] = []
        # The ids of things that have an error, and so may be missing or incomplete.
        self.flawed: set[str] = set()
        self._files: list[tuple[str, str]] = []
        self._starts = [0]

    def open(self, shown: str, name: str, text: str) -> int:
        """Number a file's lines, and give the number before its first. `name` is its path within the source."""
        self._files.append((shown, name))
        self._starts.append(self._starts[-1] + text.count("\n") + 2)
        return self._starts[-2]

    @property
    def paths(self) -> dict[str, str]:
        """How messages call each file that a provenance names."""
        return {name: shown for shown, name in self._files}

    @property
    def layout(self) -> object:
        """It is the same wherever each number stands for the same line of the same file."""
        return self._files, self._starts[:-1]

    def _split(self, line: int) -> tuple[tuple[str, str], int]:
        n = min(max(bisect.bisect_left(self._starts, line) - 1, 0), len(self._files) - 1)
        return self._files[n], line - self._starts[n]

    def locate(self, line: int) -> Location:
        (shown, _), within = self._split(line)
        return Location(shown, within)

    def provenance(self, line: int) -> dict[str, object]:
        (_, name), within = self._split(line)
        return {"file": name, "line": within}

    def other(self, line: int, seen_from: int) -> str:
        there = self.locate(line)
        return f"line {there.line}" if there.file == self.locate(seen_from).file else str(there)

    def error(self, line: int, problem: str, finding: str = "invalid-field") -> OmniaError:
        return OmniaError(
            "not-found" if finding == "undeclared-name" else "invalid", problem, self.locate(line), finding=finding
        )

    def warn(self, line: int, problem: str, finding: str) -> None:
        self.warnings.append(self.error(line, problem, finding))

    def add(self, error: OmniaError, id_: str | None = None) -> None:
        if not self.is_collecting or error.code == "storage":
            raise error
        if not isinstance(error, AlreadyReportedError):
            self.errors.append(error)
        if id_ is not None:
            self.flawed.add(id_)


def is_a_line(provenance: object) -> bool:
    """Whether it is one that a source gives by default."""
    return isinstance(provenance, dict) and provenance.keys() == {"file", "line"}
