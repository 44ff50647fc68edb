"""Values to codes and back."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable

from omnia.inserts import insert
from omnia.values import Name, Truth, Value

_NAME, _STRING, _NUMBER, _TRUTH = range(4)

# A value that the file lacks gets a code from here down, good until the transaction ends.
_PASSING = -(2**62)
_MOST_CACHED = 100_000
_LONGEST_CACHED = 32


def _stored(value: Value) -> tuple[int, str]:
    if isinstance(value, Name):
        return _NAME, value.text
    if isinstance(value, str):
        return _STRING, value
    return (_TRUTH, json.dumps(value.value)) if isinstance(value, Truth) else (_NUMBER, json.dumps(value))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode()) - 2**31


def _decode(kind: int, text: str) -> Value:
    if kind == _NAME:
        return Name(text)
    if kind == _STRING:
        return text
    parsed: int | float = json.loads(text)
    return Truth(parsed) if kind == _TRUTH else parsed


class Terms:
    """A committed term never changes, so the cache is good whatever other processes write."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._codes: dict[Value, int] = {}
        self._values: dict[int, Value] = {}
        self._passing_codes: dict[Value, int] = {}
        self._passing_values: list[Value] = []

    def code(self, value: Value) -> int:
        return self._codes.get(value) or self._passing_codes.get(value) or self.codes((value,))[value]

    def codes(self, values: Iterable[Value]) -> dict[Value, int]:
        found, missing = self._find(values)
        for value in missing:
            if value not in self._passing_codes:
                self._passing_codes[value] = _PASSING - len(self._passing_values)
                self._passing_values.append(value)
            found[value] = self._passing_codes[value]
        return found

    def intern(self, values: Iterable[Value]) -> dict[Value, int]:
        """As `codes`, but adds what is missing to the file."""
        found, missing = self._find(values)
        if missing:
            (last,) = self._connection.execute("SELECT ifnull(max(id), 0) FROM term").fetchone()
            rows = []
            for id_, value in enumerate(missing, last + 1):
                kind, text = _stored(value)
                rows.append((id_, kind, text, _hash(text)))
                found[value] = -id_
                self._remember(-id_, value)
                # Or it would count as missing again, once a step is rolled back and the cache is dropped.
                self._passing_codes.pop(value, None)
            insert(self._connection, "INSERT INTO term", rows)
        return found

    @staticmethod
    def is_stored(code: int) -> bool:
        return code > _PASSING

    def are_stored(self, codes: Iterable[int]) -> bool:
        return not self._passing_values or min(codes, default=0) > _PASSING

    def value(self, code: int) -> Value:
        if code >= 0:
            return code
        if code <= _PASSING:
            return self._passing_values[_PASSING - code]
        return self._values[code] if code in self._values else self.values((code,))[code]

    def values(self, codes: Collection[int]) -> dict[int, Value]:
        missing = {-code for code in codes if _PASSING < code < 0 and code not in self._values}
        found = {code: self.value(code) for code in codes if -code not in missing}
        if missing:
            sql = "SELECT -t.id, kind, text FROM json_each(?) j CROSS JOIN term t ON t.id = j.value"
            for code, kind, text in self._connection.execute(sql, (str([*missing]),)):
                found[code] = self.seen(code, kind, text)
        return found

    def seen(self, code: int, kind: int, text: str) -> Value:
        """The value of a row of the term table. A long string is seldom read twice, so it is not cached."""
        if kind == _STRING and len(text) > _LONGEST_CACHED:
            return text
        if code not in self._values:
            self._remember(code, _decode(kind, text))
        return self._values[code]

    def _remember(self, code: int, value: Value) -> None:
        if not isinstance(value, str) or len(value) <= _LONGEST_CACHED:
            self._codes[value] = code
            self._values[code] = value

    def count_altered(self) -> int:
        return sum(_hash(text) != hash_ for text, hash_ in self._connection.execute("SELECT text, hash FROM term"))

    def end_transaction(self, *, rolled_back_write: bool) -> None:
        self._passing_codes.clear()
        self._passing_values.clear()
        if rolled_back_write or len(self._codes) > _MOST_CACHED:
            self.forget_stored()

    def forget_stored(self) -> None:
        self._codes.clear()
        self._values.clear()

    def _find(self, values: Iterable[Value]) -> tuple[dict[Value, int], list[Value]]:
        found: dict[Value, int] = {}
        sought: dict[tuple[int, str], Value] = {}
        missing: list[Value] = []
        for value in dict.fromkeys(values):
            if value in self._codes:
                found[value] = self._codes[value]
            elif isinstance(value, int) and value >= 0:
                found[value] = value
            elif value in self._passing_codes:
                missing.append(value)
            else:
                sought[_stored(value)] = value
        if sought:
            sql = "SELECT -t.id, kind, text FROM json_each(?) j CROSS JOIN term t ON t.hash = j.value"
            for code, kind, text in self._connection.execute(sql, (str([_hash(text) for _, text in sought]),)):
                if (kind, text) in sought:
                    value = sought.pop((kind, text))
                    found[value] = code
                    self._remember(code, value)
        return found, [*missing, *sought.values()]
