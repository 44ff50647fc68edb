"""Which of her moves are worth a turn: those that may change a state."""

import bisect
from collections.abc import Iterator
from functools import cache
from typing import cast

from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.scenes.topics import ANY, Topic
from omnia.solve.rehearsal import Rehearsal
from omnia.solve.stakes import Stakes
from omnia.solve.states import State, States
from omnia.story import clock, rules
from omnia.story.moves import doing, talk
from omnia.story.moves.offers import Offer
from omnia.story.turn import hearers
from omnia.values import Name, Truth

# What cannot be taken back comes late, and going on comes last.
_ORDER = (
    "search",
    "read",
    "take",
    "unlock",
    "open",
    "ask",
    "show",
    "tell",
    "",
    "give",
    "drop",
    "close",
    "lock",
    "go",
    "wait",
)


class Choices:
    def __init__(self, rehearsal: Rehearsal, stakes: Stakes, states: States) -> None:
        self._rehearsal, self._stakes, self._states = rehearsal, stakes, states
        session, player = rehearsal.session, stakes.player
        self._catalog = session.catalog
        self._of_others = [each for each in stakes.of_minds if each.mind != player]
        self._records = [each for each in stakes.topics if each.predicate == O.record and each.mind is not ANY]
        self.may_matter = cache(self._may_matter)

    def here(self) -> list[Offer]:
        """A move that has only a `whom` stands for all that she could ask him, or tell him."""
        rehearsal = self._rehearsal
        if (space := rehearsal.space) is None:
            return []
        offers = [each for each in rehearsal.offers.deeds if each.verb != "wait" and self.may_matter(each, space)]
        if self._states.has_talk:
            offers += (Offer(verb, whom=each) for verb in ("ask", "tell") for each in rehearsal.offers.here.listeners)
        offers = [*filter(rehearsal.may_try, offers), *[Offer("wait")] * (self.awaited() is not None)]
        return sorted(offers, key=lambda each: _ORDER.index(each.verb if each.verb in _ORDER else ""))

    def awaited(self) -> int | None:
        """The tick that she would wait for. With routines she waits only once, for the next hour."""
        stakes, tick = self._stakes, clock.now(self._rehearsal.session).tick
        if stakes.has_routines or stakes.awaited is None:
            return tick
        return next(iter(stakes.awaited[bisect.bisect_right(stakes.awaited, tick) :]), None)

    def longest_wait(self, until: int) -> Offer:
        session = self._rehearsal.session
        left = until * calendar_of(session).tick_seconds - clock.now(session).second
        waits = (
            each for each in self._rehearsal.offers.deeds if each.verb == "wait" and (each.seconds or 0) <= max(left, 0)
        )
        return max(waits, key=lambda each: each.seconds or 0)

    def _may_matter(self, offer: Offer, space: Name) -> bool:
        stakes, helps, thing = self._stakes, self._states.helps, offer.thing
        match offer.verb:
            case "go" | "open" | "unlock" | "search":
                return True
            case "read":
                return bool(stakes.of_minds or stakes.tools)
            case "take":
                is_moved = helps(Topic(ANY, O.located_in, thing)) or (stakes.in_full and self._holds_anything(thing))
                return bool(is_moved) or self._is_worth_showing(cast(Name, thing))
            case "show":
                return self._is_worth_showing(cast(Name, thing))
            case "drop" | "give":
                is_wanted = helps(Topic(ANY, O.located_in, thing, offer.whom or space)) - (
                    set() if stakes.in_full else {False}
                )
                is_a_burden = helps(Topic(ANY, O.located_in, thing, stakes.player)) - {True}
                return bool(is_wanted or is_a_burden) or (stakes.in_full and self._is_seen_in(cast(Name, thing)))
            case "close" | "lock":
                # A shut door keeps out a routine, and keeps in what is said.
                is_a_bar = stakes.has_routines or self._of_others or self._records
                return bool(helps(Topic(ANY, offer.predicate or O.is_open, thing)) or (stakes.in_full and is_a_bar))
        return bool(helps(Topic(ANY, offer.predicate, stakes.player, thing or Truth.TRUE))) or self._is_a_tool(thing)

    def _is_a_tool(self, thing: Name | None) -> bool:
        return thing is not None and bool(self._stakes.tools & {ANY, thing})

    def _is_seen_in(self, thing: Name) -> bool:
        return any(each.subject in (ANY, thing) for each in self._of_others) and bool(self._states.others)

    def _is_worth_showing(self, thing: Name) -> bool:
        is_read = O.document in self._catalog.entry(thing).values and bool(self._of_others and self._states.others)
        is_named = any(each.subject == thing for each in self._of_others)
        return self._is_a_tool(thing) or is_read or is_named or (self._stakes.in_full and self._is_seen_in(thing))

    def _holds_anything(self, thing: Name | None) -> bool:
        """Someone who hides in it would be carried along."""
        session = self._rehearsal.session
        (truths,) = rules.solve(session, clock.now(session).tick, "truth")
        inside = [row[0] for row in truths if row[1:] == (O.located_in, thing, Truth.TRUE)]
        return any(each in self._states.others for each in inside)

    def has_effect(self, offer: Offer) -> bool:
        """Settle it without writing it. A deed that fails, or finds nothing, leaves the state as it is."""
        if offer.verb not in ("search", "take", "unlock", "lock", "open"):
            return True
        _, outcome = doing.settled(self._rehearsal.offers, offer, self._rehearsal.without)
        is_shown = self._states.has_talk and self._is_a_tool(offer.thing)
        return outcome.success and bool(outcome.sets or outcome.finds or outcome.unearthed or is_shown)

    def talk(self, offer: Offer, state: State) -> list[Offer]:
        """What she could ask him or tell him that may be news, the most first."""
        found = self._asks(cast(Name, offer.whom), state) if offer.verb == "ask" else self._tells(offer, state)
        return list(filter(self._rehearsal.may_try, found))

    def _asks(self, whom: Name, state: State) -> Iterator[Offer]:
        hers, player = self._rehearsal.offers, self._stakes.player
        if (his := talk.informant(hers, whom)) is None:
            return
        topics, seen = set(hers.topics), set[frozenset[Claim]]()
        hearers_ = [player, *hers.here.listeners] if self._of_others else [player]

        def is_news(claim: Claim) -> bool:
            has_a_lead = any(each not in topics and self._is_a_topic(each) for each in hearers.entities_of(claim))
            return has_a_lead or any(self._is_new(each, claim, whom, state) for each in hearers_ if each != whom)

        news = {topic: frozenset(filter(is_news, told)) for topic, told in talk.answers(his, topics).items()}
        for topic in sorted((each for each in news if news[each]), key=lambda each: (-len(news[each]), each)):
            if self._stakes.in_full or news[topic] not in seen:
                yield Offer("ask", whom=whom, about=topic)
            seen.add(news[topic])

    def _is_a_topic(self, entity: Name) -> bool:
        return self._catalog.entry(entity).sort != "portal"

    def _tells(self, offer: Offer, state: State) -> Iterator[Offer]:
        hers = self._rehearsal.offers
        is_own_word = bool(self._stakes.relations & {"o:said", "o:lied"})
        # Those beyond a door may hear it too.
        hearers_ = self._states.others if self._stakes.in_full else [cast(Name, offer.whom)]
        for claim in hers.claims if self._of_others or is_own_word else ():
            topic = Topic(hers.agent, claim.predicate, claim.subject, claim.object)
            is_said = (
                is_own_word
                and self._states.helps(topic)
                and ("her_word", hers.agent, claim, O.Honest) not in state.facts
            )
            if is_said or any(self._is_new(each, claim, hers.here.face, state) for each in hearers_):
                yield offer._replace(claim=claim)

    def _is_new(self, hearer: Name, claim: Claim, speaker: Name, state: State) -> bool:
        if self._catalog.entry(hearer).sort == "guise":
            return any(self._is_new(each, claim, speaker, state) for each in self._states.others)
        if self._states.matters(hearer, claim) is None:
            return False
        if (
            self._stakes.relations & {"o:heard", "o:doubts", "o:trusts"}
            and ("her_hearsay", hearer, claim, speaker) not in state.facts
        ):
            return True
        return ("her_claim", hearer, claim) not in state.facts
