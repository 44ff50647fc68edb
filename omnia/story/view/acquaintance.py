"""What a character has met or heard of."""

from collections.abc import Iterable

from omnia.knowledge.read.reader import Reader
from omnia.story import rules
from omnia.values import Name


def known_of(reader: Reader) -> set[Name]:
    """Each entity in a claim that she has been given, or in an author's words that she may read."""
    session = reader.session
    given = reader.screen | {"viewer": [(reader.code,)]}
    known, worded = session.solve_in(rules.program(), reader.tick, ("known_of", "worded_for_her"), given)
    readings, _ = reader.read([record for (record,) in worded])
    return {*rules.names(rules.decoded(session, known)), *named_in(each.passage for each in readings.values())}


def named_in(passages: Iterable[Iterable[object]]) -> set[Name]:
    return {part for each in passages for part in each if isinstance(part, Name)}
