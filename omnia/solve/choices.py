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
from omnia.solve.states import State, States, Worth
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
                return bool(stakes.of_minds)
            case "take":
                is_moved = helps(Topic(ANY, O.located_in, thing)) or (stakes.in_full and self._holds_anything(thing))
                is_of_use = stakes.is_a_tool(thing) or self._is_worth_showing(cast(Name, thing), self._states.others)
                return bool(is_moved) or is_of_use
            case "show":
                whom = self._states.others if stakes.in_full else self._under(cast(Name, offer.whom))
                return self._is_worth_showing(cast(Name, thing), whom)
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
        return bool(helps(Topic(ANY, offer.predicate, stakes.player, thing or Truth.TRUE))) or stakes.is_evidence(thing)

    def _is_seen_in(self, thing: Name) -> bool:
        return any(each.subject in (ANY, thing) for each in self._of_others) and bool(self._states.others)

    def _is_worth_showing(self, thing: Name, agents: list[Name]) -> bool:
        theirs = [each for each in self._of_others if agents and each.mind in (ANY, *agents)]
        is_read = O.document in self._catalog.entry(thing).values and bool(theirs)
        is_named = any(each.subject == thing or (each.subject is ANY and self._stakes.in_full) for each in theirs)
        return self._stakes.is_evidence(thing, agents) or is_read or is_named

    def _holds_anything(self, thing: Name | None) -> bool:
        """Someone who hides in it would be carried along."""
        session = self._rehearsal.session
        (truths,) = rules.solve(session, clock.now(session).tick, "truth")
        inside = [row[0] for row in truths if row[1:4] == (O.located_in, thing, Truth.TRUE)]
        return any(each in self._states.others for each in inside)

    def has_effect(self, offer: Offer) -> bool:
        """Settle it without writing it. A deed that fails, or finds nothing, leaves the state as it is."""
        if offer.verb not in ("search", "take", "unlock", "lock", "open"):
            return True
        _, outcome = doing.settled(self._rehearsal.offers, offer, self._rehearsal.without)
        here = self._rehearsal.offers.here
        onlookers = [each for figure in here.present for each in self._under(figure)]
        # What she can carry she can simply show.
        is_shown = (
            self._stakes.in_full
            and offer.thing not in here.carried
            and self._stakes.is_evidence(offer.thing, onlookers)
        )
        return outcome.success and bool(outcome.sets or outcome.finds or outcome.unearthed or is_shown)

    def talk(self, offer: Offer, state: State) -> dict[Offer, Worth]:
        """What she could ask him or tell him that may be news, the most first."""
        found = self._asks(cast(Name, offer.whom), state) if offer.verb == "ask" else self._tells(offer, state)
        return {each: worth for each, worth in found if self._rehearsal.may_try(each)}

    def _asks(self, whom: Name, state: State) -> Iterator[tuple[Offer, Worth]]:
        hers, player = self._rehearsal.offers, self._stakes.player
        if (his := talk.informant(hers, whom)) is None:
            return
        topics, seen = set(hers.topics), set[frozenset[Claim]]()
        audience = [player, *(each for each in hers.here.listeners if each != whom and self._of_others)]

        @cache
        def worth(claim: Claim) -> Worth:
            names = (each for each in hearers.entities_of(claim) if self._catalog.entry(each).sort != "portal")
            lead = Worth.NONE if topics.issuperset(names) else Worth.LEAD
            return max(lead, *(self._news(each, claim, whom, state) for each in audience))

        news = {topic: frozenset(told) for topic, told in talk.answers(his, topics, worth).items() if told}
        for topic in sorted(
            news, key=lambda each: (-sum(worth(it) is Worth.GAIN for it in news[each]), -len(news[each]), each)
        ):
            if self._stakes.in_full or news[topic] not in seen:
                yield Offer("ask", whom=whom, about=topic), max(map(worth, news[topic]))
            seen.add(news[topic])

    def _tells(self, offer: Offer, state: State) -> Iterator[tuple[Offer, Worth]]:
        hers, is_own_word = self._rehearsal.offers, any(map(self._stakes.asked.get, ("o:said", "o:lied")))
        # Those beyond a door may hear it too.
        audience = self._states.others if self._stakes.in_full else [cast(Name, offer.whom)]
        for claim in hers.claims if is_own_word or any(map(self._has_a_stake, audience)) else ():
            is_said = ("her_word", hers.agent, claim, O.Honest) in state.facts
            own = Worth.NONE if is_said else self._states.worth("her_word", hers.agent, claim)
            if worth := max(own, *(self._news(each, claim, hers.here.face, state) for each in audience)):
                yield offer._replace(claim=claim), worth

    def _has_a_stake(self, figure: Name) -> bool:
        return any(each.mind in (ANY, *self._under(figure)) for each in self._of_others)

    def _under(self, figure: Name) -> list[Name]:
        return self._states.others if self._catalog.entry(figure).sort == "guise" else [figure]

    def _news(self, figure: Name, claim: Claim, speaker: Name, state: State) -> Worth:
        """What it would be worth for him to hear it."""
        rows = [
            row
            for each in self._under(figure)
            for row in (("her_claim", each, claim), ("her_hearsay", each, claim, speaker))
        ]
        return max((self._states.worth(*row[:3]) for row in rows if row not in state.facts), default=Worth.NONE)
