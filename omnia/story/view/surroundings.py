"""Who and what she sees. Each is placed by a Fact, which goes through her reader like any other."""

from collections.abc import Mapping, Sequence
from typing import cast

from omnia.knowledge.core.catalog import FIGURE
from omnia.knowledge.core.guises import worn
from omnia.knowledge.read.reader import Reader
from omnia.story import rules
from omnia.values import Name

# The heading of each list in a `View`.
HEADINGS = {"present": "With you", "things": "Things here", "carried": "You carry", "exits": "Ways out"}


class Surroundings:
    def __init__(self, reader: Reader) -> None:
        session, me = reader.session, reader.name
        wanted = "spots", "whereabouts", "exit", "seems_closed", "acquaintance", "deaf"
        rows = session.solve_in(rules.program(), reader.tick, wanted, {"viewer": [(reader.code,)], **reader.screen})
        spots, whereabouts, exits, closed, known, deaf = (rules.decoded(session, each) for each in rows)
        code = session.terms.codes([*(row[0] for row in spots), *(row[1] for row in whereabouts)])
        admitted, _ = reader.read(set(code.values()))
        # As whom others see her.
        self.face = worn(session, reader.tick).get(me, me)
        spots = [row for row in spots if code[row[0]] in admitted and row[1] not in (me, self.face)]
        entries = session.catalog.entries(rules.names(spots, 1))
        self.place = next((cast(Name, place) for place, record in whereabouts if code[record] in admitted), None)
        self.carried = rules.names((row for row in spots if row[2] == me), 1)
        others = [name for name in sorted(entries) if name not in self.carried]
        self.present = [name for name in others if entries[name].sort in FIGURE]
        self.listeners = [name for name in self.present if (name,) not in deaf]
        self.things = [name for name in others if name not in self.present]
        self.exits = {cast(Name, portal): cast(Name, end) for portal, end in exits}
        self.closed = set(rules.names(closed))
        self.acquaintances = rules.names(known)

    @property
    def near(self) -> list[Name]:
        return [*self.present, *self.things, *self.carried, *sorted(self.exits), *filter(None, [self.place])]


def fitted(lists: Mapping[str, Sequence[str]], room: int) -> str:
    """The lists, a line each, in so many characters. The longest gives way first."""
    for most in range(min(max(map(len, lists.values())), room // 3), 0, -1):
        text = "\n".join(
            f"{heading}: {'; '.join(items[:most])}{'; and more' * (len(items) > most)}."
            for heading, items in lists.items()
            if items
        )
        if len(text) <= room:
            return text
    return ""
