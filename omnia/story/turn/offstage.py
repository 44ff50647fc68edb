"""Life away from the scene, by rules and with no model: routines and gossip. A turn does a bounded amount of each."""

from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import cast

from omnia.datalog.sources import Row
from omnia.knowledge import claims
from omnia.knowledge.core import own_rules
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.guises import worn
from omnia.knowledge.core.session import Session
from omnia.knowledge.read import shelves
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.writes import Commit, Transmit
from omnia.knowledge.write import transaction
from omnia.story import clock, rules
from omnia.story.clock import Now, record_id
from omnia.story.prose import naming
from omnia.story.turn import next_actor
from omnia.story.view.surroundings import Surroundings
from omnia.values import Name

# With no player, a cast up to this size is all on stage: each has a turn often enough.
_SMALL_CAST = 8
_MOST_ERRANDS = 4
_TURNS_A_RUMOUR = 3
_MOST_RECALLED = 32


def live(session: Session, now: Now, actor: Name, players: Collection[Name]) -> None:
    """Needs the turn's write."""
    spaces = next_actor.on_stage(session, now.tick)
    if not players and len(spaces) <= _SMALL_CAST:
        return
    lit = {spaces.get(each) for each in (actor, *players)}
    away = {agent: space for agent, space in spaces.items() if space not in lit}
    if now.turn % _TURNS_A_RUMOUR == 0:
        _gossip(session, now, away)
    _follow_routines(session, now, away)


def can_gossip(session: Session, player: Name) -> bool:
    """Whether anyone who is away from her has someone to talk to."""
    tick = clock.now(session).tick
    spaces = next_actor.on_stage(session, tick)
    return bool(_tellers(session, tick, {each: at for each, at in spaces.items() if at != spaces.get(player)}))


def _tellers(session: Session, tick: int, away: dict[Name, Name]) -> list[Name]:
    crowds = Counter(away.values())
    discreet = set(rules.names(rules.decoded(session, own_rules.in_play(session, tick, "discreet"))))
    return [agent for agent, space in away.items() if crowds[space] > 1 and agent not in discreet]


def _follow_routines(session: Session, now: Now, away: dict[Name, Name]) -> None:
    hour = calendar_of(session).date(now.second).hour
    rows = rules.decoded(session, own_rules.in_play(session, now.tick, "routine", hour=[(hour,)]))
    places = dict(sorted(((agent, place) for agent, place in rows if agent in away), key=str))
    (misfits,) = rules.solve(session, now.tick, "misfit", cued=places.items()) if places else [[]]
    late = rules.names(misfits)
    # Those who cannot get there must not use up everyone's turn.
    start = now.turn * _MOST_ERRANDS % max(len(late), 1)
    for agent in [*late[start:], *late[:start]][:_MOST_ERRANDS]:
        place = cast(Name, places[agent])
        if rules.solve(session, now.tick, "can_visit", viewer=[(agent,)], bound_for=[(place,)])[0]:
            move = {"kind": "fact", "claim": [agent.id, "located-in", place.id], "second": now.second}
            for kind, at, verb, records in (
                ("departure", away[agent], "leaves", [move]),
                ("arrival", place, "comes in", []),
            ):
                event = {"id": record_id(now.turn, f"{kind}.{late.index(agent)}"), "type": kind, "second": now.second}
                event |= {"at": at.id, "actor": agent.id, "label": f"{naming.mention(agent)} {verb}."}
                transaction.as_step(
                    session, Commit.model_validate({"tick": now.tick, "event": event, "records": records})
                )


def _gossip(session: Session, now: Now, away: dict[Name, Name]) -> None:
    """Each who has company takes her turn to talk, to each of it in turn."""
    if not (tellers := _tellers(session, now.tick, away)):
        return
    lap, place = divmod(now.turn // _TURNS_A_RUMOUR, len(tellers))
    teller = tellers[place]
    # With nobody listening every guard is shut, so she gossips of no secret.
    reader = Reader(session, teller.id, now.tick, [])
    wearers = {guise: wearer for wearer, guise in worn(session, now.tick).items()}
    if not (company := [each for each in Surroundings(reader).listeners if wearers.get(each, each) in away]):
        return
    hearer = company[(lap + place) % len(company)]
    recent = list(islice(shelves.shelved(reader, shelves.STORY, reader.admit, _MOST_RECALLED), _MOST_RECALLED))
    recent = [*_conclusions(reader), *recent]
    given: dict[str, Collection[Row]] = {
        "asked": reader.asking(recent),
        "viewer": [(reader.code,)],
        "confidant": [(session.terms.code(hearer),)],
        "makes_chains": [()],
    }
    (rows,) = rules.solve_as(reader, ("gossip_candidate",), given)
    if not rows:
        return
    loaded = claims.load(session.store, {claim for _, claim in rows})
    record, claim = min(rows, key=lambda row: (recent.index(row[0]), loaded[row[1]].node))
    telling = {
        "from": teller.id,
        "to": wearers.get(hearer, hearer).id,
        "second": now.second,
        "id": record_id(now.turn, "gossip"),
        "tick": now.tick,
        "claim": session.catalog.spelt(loaded[claim]),
        "source": cast(Name, session.terms.value(record)).id,
    }
    transaction.as_step(session, Transmit.model_validate(telling))


def _conclusions(reader: Reader) -> list[int]:
    """Those that she would draw without all that she guards or has in confidence, the latest first."""
    if not (reader.thoughts and reader.thoughts.conclusions):
        return []
    (confided,) = rules.solve_as(reader, ("confided",), {"viewer": [(reader.code,)]})
    discreet = Reader(reader.session, reader.name.id, reader.tick, [], barred=[record for (record,) in confided])
    latest = sorted(reader.thoughts.conclusions.values(), key=lambda each: -each.order)
    return discreet.admit([each.record for each in latest])[:_MOST_RECALLED]
