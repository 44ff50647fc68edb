"""Run the forward rules on the nodes of one write, and keep what they derive."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from omnia.datalog.sources import Row
from omnia.graph.vocabulary import O
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.session import Session
from omnia.knowledge.scenes import waiting
from omnia.knowledge.scenes.topics import ANY, Topic
from omnia.knowledge.write import search_index
from omnia.values import Name, Value

_GROWING = tuple(name for name, table in rulebook.tables().items() if table.versioned)
# Canon and positions follow a write's Facts, one after the other. The rest of the present follows its notices.
_FOLLOWING_FACTS = ("standing", "stands")
_FOLLOWING_NOTICES = tuple(name for name in rulebook.tables() if name not in (*_GROWING, *_FOLLOWING_FACTS))
# Who may have to reason, and about what.
STIRRING = ("stirs", "unsettles", "learns", "corrected")
_ON_NEW_NODES = (
    *("first_gain", "hears_name", "news", "upset", *STIRRING),
    *(f"adds_{table}" for table in _GROWING),
    *(f"{change}_{table}" for table in _FOLLOWING_NOTICES for change in ("drops", "adds")),
)
# All that is asked of the rules here. A file's fingerprint is taken of the rules behind these.
RELATIONS = (
    *_ON_NEW_NODES,
    "part_read",
    *(f"{change}_{table}" for table in _FOLLOWING_FACTS for change in ("drops", "adds")),
)


def _parts_read(session: Session) -> dict[Value, Value]:
    (rows,) = session.solve(0, "part_read")
    return {session.terms.value(way): session.terms.value(part) for way, part in rows}


def _news(session: Session, derived: dict[str, list[Row]]) -> set[Topic]:
    gains = [row[:2] for row in derived["adds_held"]]
    shifts = [row[1:4] for row in derived.get("shifted", ())]
    value = session.terms.values(
        {code for rows in (gains, shifts, derived["news"], derived["upset"]) for row in rows for code in row}
    )
    return {
        *(Topic(value[agent], O.record, value[record]) for agent, record in gains),
        *(Topic(O.Narrator, value[p], value[s], value[o]) for s, p, o in shifts),
        *(
            Topic(value[a], value[p], value[s], ANY if value[q] == O.Which else value[q])
            for a, p, s, q in derived["news"]
        ),
        *(Topic(value[agent]) for (agent,) in derived["upset"]),
    }


class Forward:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._first_gains: list[Row] = []
        self._names: list[Row] = []
        self.stirring: dict[str, list[Row]] = {name: [] for name in STIRRING}
        # What the write has changed, as relations that grants and views start from.
        self.changes: dict[str, list[Row]] = {}

    def absorb(self, **nodes: Collection[Name]) -> None:
        """Derive from these nodes, given by class, whose triples have been written."""
        codes = self._session.terms.codes(name for names in nodes.values() for name in names)
        self.absorb_codes({sort: [codes[name] for name in names] for sort, names in nodes.items()})

    def absorb_codes(self, nodes: dict[str, list[int]]) -> None:
        session, store = self._session, self._session.store
        new: dict[str, list[Row]] = {
            rulebook.new_nodes()[sort]: [(code,) for code in codes] for sort, codes in nodes.items() if codes
        }
        if not new:
            return
        clock, awaited = store.version.clock, waiting.of(session)
        new["plotted"] = [()] * awaited.wants_news
        derived = dict(zip(_ON_NEW_NODES, session.solve(clock, *_ON_NEW_NODES, **new), strict=True))
        self._first_gains += derived["first_gain"]
        self._names += derived["hears_name"]
        for name, rows in self.stirring.items():
            rows += derived[name]
        for table in _GROWING:
            store.derived.add(table, derived[f"adds_{table}"], store.version.id)
        touching = {name: rows for name, rows in new.items() if name in ("new_fact", "new_transition")}
        if touching:
            left, became = session.solve(clock, "drops_standing", "adds_standing", **touching)
            store.derived.change("standing", left, became)
            shifts = {"became_canon": became, "left_canon": left}
            store.derived.change("stands", *session.solve(clock, "drops_stands", "adds_stands", **shifts))
            self.changes = {**shifts, "new_fact": new.get("new_fact", [])}
            derived["shifted"] = [*left, *became]
        if awaited.wants_news:
            awaited.hear([Topic()] if "new_transition" in new else _news(session, derived))
        for table in _FOLLOWING_NOTICES:
            store.derived.change(table, derived[f"drops_{table}"], derived[f"adds_{table}"])

    def finish(self) -> None:
        if self._first_gains:
            gained = search_index.Gained(self._session.store.version.id, self._first_gains, self._names)
            if self._session.store.put_off is None:
                _index(self._session, [gained])
            else:
                self._session.store.put_off.append(gained)


@contextmanager
def as_one(session: Session, *, forgiving: bool) -> Iterator[None]:
    """The writes within it share one transaction, and one pass over the search index, which waits until its end."""
    store = session.store
    with store.as_one(forgiving=forgiving):
        store.put_off = gained = list[search_index.Gained]()
        try:
            yield
        finally:
            store.put_off = None
        with session.reading():
            _index(session, gained)


def _index(session: Session, gained: Sequence[search_index.Gained]) -> None:
    search_index.index(session, gained, session.from_declarations(_parts_read))
