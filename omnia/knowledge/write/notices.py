"""After a write: who was granted, sighted, lost or missed which Fact. The answers are history, and so are triples."""

from collections.abc import Collection, Mapping

from omnia.datalog.sources import Row, in_rank
from omnia.graph.store import Triple
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import own_rules
from omnia.knowledge.core.session import Session
from omnia.knowledge.write.derive import Forward
from omnia.values import NAMESPACE, Name, Value, sort_key

# A write that changes canon sets aside its first two orders for the views that it ends and the misses that follow.
EARLY_ORDERS = 2


def notice(session: Session, forward: Forward, *, start: int = 0, agents: Collection[Name] = ()) -> list[Name]:
    """Write the notices of a write that began at the order `start` or declared `agents`, and name them."""
    return write(session, due(session, forward.changes, agents), start)


def due(session: Session, changes: Mapping[str, Collection[Row]], agents: Collection[Name] = ()) -> list[Row]:
    """Each is an agent, a Fact and the way in which she notices it."""
    newcomers = [(code,) for code in session.terms.codes(agents).values()]
    entitled = own_rules.entitlements(session)
    return session.solve(session.store.version.clock, "noticed", entitled_to=entitled, new_agent=newcomers, **changes)[
        0
    ]


def write(session: Session, rows: Collection[Row], start: int) -> list[Name]:
    version = session.store.version
    if not rows:
        return []
    late = version.take_orders(2)
    orders: dict[Value, int] = {O.Lost: start, O.Missed: start + 1, O.Granted: late, O.Sighted: late + 1}
    value = session.terms.values({code for row in rows for code in row})
    facts_of: dict[tuple[Value, Value], list[Value]] = {}
    for agent, fact, way in in_rank(rows, sorted(value, key=lambda code: sort_key(value[code]))):
        facts_of.setdefault((value[way], value[agent]), []).append(value[fact])
    # Those who noticed the same things in the same way share one notice.
    holders_of: dict[tuple[Value, tuple[Value, ...]], list[Value]] = {}
    for (how, holder), noticed in facts_of.items():
        holders_of.setdefault((how, tuple(noticed)), []).append(holder)
    notices = [Name(f"{NAMESPACE}notice:{late}-{n}") for n in range(len(holders_of))]
    triples: list[Triple] = []
    for node, ((how, facts), holders) in zip(notices, holders_of.items(), strict=True):
        triples += [
            (node, TYPE, O.Notice),
            (node, O.way, how),
            (node, O.tick, version.clock),
            (node, O.order, orders[how]),
        ]
        triples += [(node, O.holder, holder) for holder in holders]
        triples += [(node, O.record, fact) for fact in facts]
    session.store.append(triples)
    return notices
