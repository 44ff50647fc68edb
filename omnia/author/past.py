"""Look back: at an earlier version, and at the moment when a thought was formed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, cast

from omnia.graph import schema
from omnia.graph.versions import Version
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import kept
from omnia.knowledge.reasoning.grounds import Ground, Grounds
from omnia.knowledge.reasoning.kept import Kept
from omnia.values import Name


@contextmanager
def visiting(session: Session, version: Version) -> Iterator[None]:
    """Read a version from history alone, with none of the tables that describe the present."""
    store = session.store
    before, at_head = store.version, store.at_head
    store.visit(version, at_head=False)
    # After an error the transaction ends, and the next one visits afresh.
    yield
    store.visit(before, at_head=at_head)


def version_of(session: Session, node: Name) -> Version:
    """The version that wrote a node."""
    store, code = session.store, session.terms.code
    sql = f"SELECT min(version) FROM triple t WHERE s = :s AND p = :p AND {schema.VISIBLE.format(row='t')}"
    (id_,) = store.connection.execute(sql, {"s": code(node), "p": code(TYPE), "as_of": store.version.id}).fetchone()
    return store.versions.get(id_)


class Thought(NamedTuple):
    """A conclusion has only a claim, a trust only a speaker, and a doubt both."""

    node: Name
    agent: Name
    speaker: Name | None
    claim: Claim | None
    tick: int


class Retraced(NamedTuple):
    ground: Ground
    # Her thoughts at the reasoning that it is the ground of, and the version in which to read that.
    kept: Kept
    version: Version


def thought_of(session: Session, node: Name) -> Thought:
    owners = O.concluded_by, O.doubted_by, O.trusted_by
    (fields,) = session.store.describe(
        [session.terms.code(node)], *owners, O.speaker, O.claim, O.doubted, O.tick
    ).values()
    claim = fields.get(O.claim, fields.get(O.doubted))
    return Thought(
        node,
        cast(Name, next(fields[each] for each in owners if each in fields)),
        cast(Name | None, fields.get(O.speaker)),
        None if claim is None else session.claim_terms.claim(claim),
        cast(int, fields[O.tick]),
    )


def retrace(session: Session, thought: Thought, tick: int) -> Retraced | None:
    """What it rests on at a tick. If it is withdrawn by then, or a backdated write hides that, what it first did."""
    if found := _retraced(session, thought, tick):
        return found
    with visiting(session, version_of(session, thought.node)):
        return _retraced(session, thought, thought.tick)


def _retraced(session: Session, thought: Thought, tick: int) -> Retraced | None:
    code, (node, agent, speaker, claim, _) = session.terms.code, thought
    hers = kept.of(session, [code(agent)], tick)[code(agent)]
    standing = *(each.record for each in hers.conclusions.values()), *hers.doubts.values(), *hers.trusts.values()
    if code(node) not in standing:
        return None
    doubts = [(speaker, claim)] if speaker and claim else []
    grounds = Grounds(session, code(agent), hers, doubts=doubts, in_passing=True)
    if speaker is None:
        ground = grounds.of_conclusion(cast(Claim, claim))
    else:
        ground = grounds.of_trust(speaker) if claim is None else grounds.of_doubt(speaker, claim)
    return None if ground is None else Retraced(ground, hers, session.store.version)
