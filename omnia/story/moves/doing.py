"""Play a move. Code stands in for the Architect, and the same constraints settle what comes of it."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import cast

from omnia.datalog.program import own
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import own_rules, wording
from omnia.knowledge.core.calendar import DAY, HOUR, calendar_of
from omnia.knowledge.core.wording import Passage
from omnia.story import clock, rules
from omnia.story.moves import talk
from omnia.story.moves.offers import Offer, Offers, own_verb
from omnia.story.prose import naming
from omnia.story.roles.architect import Attempt, Ruling
from omnia.story.turn import constraints, write
from omnia.story.turn.constraints import Outcome
from omnia.story.turn.enactment import Enactment
from omnia.story.turn.script import Cue
from omnia.text import english
from omnia.values import Name, Truth

_SECONDS = {"go": 30, "search": 120, "read": 60}
_OTHERWISE = 10
# A world's rules may want a tool for these, so she tries with each thing that she carries.
_NEEDS_NO_TOOL = ("go", "close", "search", "take", "drop", "read", "give", "show", "wait")


def play(
    hers: Offers, offer: Offer, cues: Sequence[Cue], players: Collection[Name], without: Collection[Name] = ()
) -> write.Played:
    """Needs a write. She uses none of `without` as a tool."""
    acts = partial(_acts, hers, offer, without)
    return write.enact(hers.session, hers.presence(offer), acts, cues, players, by_model=False)


def _acts(hers: Offers, offer: Offer, without: Collection[Name], enactment: Enactment) -> Iterator[None]:
    if offer.claim is not None:
        talk.tell(hers, enactment, cast(Name, offer.whom), offer.claim)
    elif offer.about is not None:
        talk.ask(hers, enactment, cast(Name, offer.whom), offer.about)
    else:
        _deed(hers, offer, without, enactment)
    yield


def _deed(hers: Offers, offer: Offer, without: Collection[Name], enactment: Enactment) -> None:
    action, outcome = settled(hers, offer, without)
    readers: list[Name] = []
    if offer.verb == "show" and outcome.success:
        displayed = [(cast(Name, offer.thing), cast(Name, offer.whom))]
        shown, reading = rules.solve(
            hers.session, hers.tick, "on_show", "shown_to_read", viewer=[(hers.agent,)], displayed=displayed
        )
        outcome, readers = outcome._replace(displays=sorted(map(rules.claim_of, shown), key=repr)), rules.names(reading)
    elif offer.verb == "search" and outcome.success and not (outcome.finds or outcome.unearthed):
        outcome = outcome._replace(reason="You find nothing new.")
    enactment.do(action, outcome, _seconds(hers, offer))
    for agent in readers:
        enactment.read(agent, cast(Name, offer.thing))


def settled(hers: Offers, offer: Offer, without: Collection[Name] = ()) -> tuple[Attempt, Outcome]:
    """What would come of a deed. It writes nothing."""
    session, actor, words = hers.session, hers.presence(offer), _words(hers, offer)
    reads = [offer.thing.id] if offer.thing and offer.verb == "read" else []
    ruling = Ruling(success=True, sets=_changes(hers, offer), shows=None, reads=reads, seconds=0)

    def tried(passage: Passage) -> tuple[Attempt, Outcome]:
        action = Attempt(wording.written(passage), [part for part in passage if isinstance(part, Name)])
        return action, constraints.settle(session, hers.tick, actor, action, ruling)

    action, outcome = tried(words)
    if not outcome.success and offer.verb not in _NEEDS_NO_TOOL:
        tools = (each for each in hers.here.carried if each not in without and each != offer.thing)
        return next((each for tool in tools if (each := tried([*words, " with ", tool]))[1].success), (action, outcome))
    if outcome.success and offer.verb in ("read", "show") and offer.thing not in outcome.handled:
        outcome = constraints.failure(f"You cannot reach {naming.mention(cast(Name, offer.thing))}.", [])
    return action, outcome


def _words(hers: Offers, offer: Offer) -> Passage:
    """As a witness reads it, after her name."""
    match offer:
        case Offer(verb="go", to=Name() as place):
            return ["goes to ", place]
        case Offer(verb="wait"):
            return ["waits"]
        case Offer(predicate=Name() as predicate) if offer.verb not in ("lock", "unlock"):
            first, *rest = own_verb(hers.session, predicate, offer.thing)
            return [english.in_third_person(f"I {first}"), *rest]
    ends: Passage = [" to ", offer.whom] if offer.whom else []
    return [f"{english.in_third_person(f'I {offer.typed_as or offer.verb}')} ", cast(Name, offer.thing), *ends]


def _changes(hers: Offers, offer: Offer) -> list[Claim]:
    verb, thing, agent = offer.verb, cast(Name, offer.thing), hers.agent
    if verb in ("go", "take", "drop", "give"):
        where = {"go": offer.to, "take": agent, "give": offer.whom}.get(verb) or _floor(hers)
        return [Claim((), agent if verb == "go" else thing, O.located_in, where, True)]
    if verb in ("open", "close", "lock", "unlock"):
        return [Claim((), thing, offer.predicate or O.is_open, Truth.TRUE, verb in ("open", "lock"))]
    return [] if offer.predicate is None else [Claim((), agent, offer.predicate, offer.thing or Truth.TRUE, True)]


def _floor(hers: Offers) -> Name:
    return rules.names(rules.solve(hers.session, hers.tick, "acts_in", viewer=[(hers.agent,)])[0])[0]


def _seconds(hers: Offers, offer: Offer) -> int:
    if offer.verb != "wait" or offer.seconds:
        return offer.seconds or _SECONDS.get(offer.verb, _OTHERWISE)
    session = hers.session
    # Routines go by the hour, however long a tick is.
    longest = HOUR if own_rules.world_program(session).defines(own("routine")) else DAY
    tick = calendar_of(session).tick_seconds
    return min(tick - clock.now(session).second % tick, longest)
