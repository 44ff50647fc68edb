"""A seat's news from a bookmark on. A bookmark is a version, sealed so that it tells her nothing of others' turns."""

import bisect
import hmac
import secrets
from typing import NamedTuple

from omnia.graph import log
from omnia.graph.store import Store
from omnia.knowledge.core.session import Session
from omnia.knowledge.read import ending
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.replies import Reply
from omnia.server.holder_scope import HerEnding
from omnia.story import clock
from omnia.story.turn import next_actor
from omnia.story.view import news, own_turns

_MOST_AT_ONCE = 1000
_NONCE, _NUMBER = 8, 12


class HerTurn(Reply):
    # Among hers, from 1.
    number: int
    prose: str
    # How many of `news` come before it.
    at: int


class News(Reply):
    news: list[str]
    turns: list[HerTurn]
    # What she was sent before no longer stands, and this is her story from its start.
    restarts: bool
    can_act: bool
    ending: HerEnding | None


class Read(NamedTuple):
    version: int
    # None if there is nothing to tell her.
    news: News | None


def sealed(salt: str, version: int) -> str:
    nonce = secrets.token_bytes(_NONCE)
    return nonce.hex() + (version ^ _pad(salt, nonce)).to_bytes(_NUMBER).hex()


def unsealed(salt: str, bookmark: str) -> int:
    """Any other text gives a version that no save has."""
    try:
        raw = bytes.fromhex(bookmark)
    except ValueError:
        raw = b""
    return int.from_bytes(raw[_NONCE:]) ^ _pad(salt, raw[:_NONCE])


def _pad(salt: str, nonce: bytes) -> int:
    return int.from_bytes(hmac.digest(salt.encode(), nonce, "sha256")[:_NUMBER])


def after(session: Session, agent: str, version: int | None) -> Read:
    with session.reading() as head:
        if version == head.id:
            return Read(head.id, None)
    start, restarts = (None, False) if version is None else _resumed(session, agent, version)
    had_ended = False
    if start is not None:
        with session.reading(start):
            had_ended = ending.reached(session, agent) is not None
    with session.reading() as head:
        opening, reached = clock.mark_of(session, 0), ending.reached(session, agent)
        order = max(
            opening.order if opening else 0, 0 if start is None else session.store.versions.get(start).next_order - 1
        )
        reader = Reader(session, agent, clock.now(session).tick)
        told = news.in_order(reader, order, _MOST_AT_ONCE)
        orders = sorted(each for each, _ in told)
        turns = [
            HerTurn(number=each.number, prose=each.turn.prose, at=bisect.bisect(orders, each.order))
            for each in own_turns.after(session, reader.name, order, _MOST_AT_ONCE)
            if not each.turn.by_model
        ]
        if not (told or turns or restarts or (reached and not had_ended)):
            return Read(head.id, None)
        can_act = not reached and reader.name in next_actor.on_stage(session)
        end = HerEnding.model_validate(reached.model_dump(exclude={"id"})) if reached else None
        return Read(
            head.id, News(news=[text for _, text in told], turns=turns, restarts=restarts, can_act=can_act, ending=end)
        )


def _resumed(session: Session, agent: str, version: int) -> tuple[int | None, bool]:
    """The version from which to go on, across undos and upgrades, and whether she must start again instead."""
    store = session.store
    with session.reading() as head:
        if version > head.id:
            return None, True
        if version not in store.versions.abandoned():
            return version, False
    for _, upgrade in log.entries(store, "upgrade"):
        with session.reading():
            if upgrade["version"] > version and _shared(store, version, upgrade["from"]) == version:
                version = max((new for old, new in upgrade["carried"] if old <= version), default=version)
    with session.reading() as head:
        shared = _shared(store, version, head.id)
        order = store.versions.get(shared).next_order - 1
    with session.reading(version):
        # An undo of what she never heard of is none of her news.
        reader = Reader(session, agent, clock.now(session).tick)
        hers = clock.last_mark(session, reader.name)
        has_lost = shared != version and bool((hers and hers.order > order) or news.since(reader, order))
    return (None, True) if has_lost else (shared, False)


def _shared(store: Store, one: int, other: int) -> int:
    leaving, _ = store.versions.route(one, other)
    return store.versions.get(leaving[-1]).parent or 0 if leaving else one
