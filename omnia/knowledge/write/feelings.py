"""Writing an entry of the affect ledger, and the count of turns by which entries fade. memory/affect.py weighs them."""

from collections.abc import Collection

from omnia.graph import schema
from omnia.graph.vocabulary import O, word
from omnia.knowledge.core.catalog import ENTITY, RECORD
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests import emotions
from omnia.knowledge.requests.writes import Feeling
from omnia.knowledge.write.draft import Draft
from omnia.values import Name, name_of


def turn_at(session: Session, tick: int) -> int:
    """The greatest `turn` that an event has marked by this tick, or 0."""
    sql = f"""SELECT t.o FROM triple t INDEXED BY {schema.TRIPLE.index_names[1]}
        WHERE t.p = :turn AND {schema.VISIBLE.format(row="t")} AND EXISTS(
            SELECT 1 FROM triple d INDEXED BY {schema.TRIPLE.index_names[0]}
            WHERE d.s = t.s AND d.p = :dated AND d.o <= :tick AND d.version = t.version)
        ORDER BY t.o DESC LIMIT 1"""
    store, code = session.store, session.terms.code
    values = {"turn": code(O.turn), "dated": code(O.tick), "tick": tick, "as_of": store.version.id}
    return int((store.connection.execute(sql, values).fetchone() or (0,))[0])


def add(
    session: Session, draft: Draft, name: Name, order: int, feeling: Feeling, tick: int, beside: Collection[Name]
) -> None:
    """It may be about one of the records `beside` it in its commit."""
    catalog, about = session.catalog, name_of(feeling.about)
    draft.node(name, O.Feeling, order)
    draft.add(name, O.holder, catalog.agent(feeling.holder, "the holder"))
    draft.add(name, O.about, about if about in beside else catalog.require(feeling.about, "the record", RECORD).name)
    if feeling.toward is not None:
        draft.add(name, O.toward, catalog.require(feeling.toward, "the object", ENTITY).name)
    draft.add(name, O.moment, word(feeling.moment))
    draft.add(name, O.feels, emotions.spelt(feeling.feels))
    draft.add(name, O.felt_in, turn_at(session, tick))
    draft.provenance(name, feeling.provenance)
