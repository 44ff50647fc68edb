"""The little of her view that it takes to write what she does."""

from collections.abc import Collection
from typing import NamedTuple, cast

from omnia.knowledge.read.reader import Reader
from omnia.values import Name


class Presence(NamedTuple):
    agent: Name
    # As whom others see her.
    face: Name
    # The entities that she has a name for.
    known: Collection[Name]
    # The guards whose secrets are in her view. Whatever she makes of it goes under them.
    open_guards: list[str]
    # They are open only to those who are listening now.
    is_guarded: bool


def open_guards(reader: Reader) -> list[str]:
    (hers,) = reader.session.solve(reader.tick, "her_guard", viewer=[(reader.code,)])
    codes = [guard for (guard,) in set(hers) - set(reader.company.get("closed_guard", ()))]
    return sorted(cast(Name, each).id for each in reader.session.terms.values(codes).values())
