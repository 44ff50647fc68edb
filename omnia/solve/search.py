"""Best first: she goes on from where she has gained most, by the nearest thing that she has not tried."""

import heapq
import itertools
import time
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

from omnia.solve.choices import Choices
from omnia.solve.rehearsal import Path, Rehearsal
from omnia.solve.replies import Progress
from omnia.solve.stakes import Stakes
from omnia.solve.states import State, States, Worth
from omnia.story import clock
from omnia.story.moves.offers import Offer
from omnia.story.turn import offstage
from omnia.values import Name

_MOST_WAITS = 1000
# Where talk matters there is seldom an end to the states, so it gives up after so many seconds with no gain.
PATIENCE = 30


@dataclass(eq=False)
class Node:
    path: Path
    state: State
    # All that she has gained on the way, even if she has lost it again.
    gains: frozenset[Hashable]
    leads: frozenset[Hashable]
    # How many moves ago she last gained anything.
    idle: int
    untried: list[Offer]
    # Talk that no condition asks for. It waits until all else has been tried, and then she keeps to it.
    aside: list[Offer] = field(default_factory=list)
    is_prying: bool = False

    @property
    def is_aside_next(self) -> bool:
        return bool(self.aside) and all(each.verb == "wait" for each in self.untried)


class Search:
    def __init__(self, rehearsal: Rehearsal, stakes: Stakes, targets: Collection[str], wider: Stakes | None) -> None:
        """`wider` are the stakes of a search that could follow this one."""
        self._rehearsal, self._stakes, self._targets = rehearsal, stakes, targets
        self._states = States(rehearsal, stakes)
        self._choices = Choices(rehearsal, stakes, self._states)
        self._wider = wider and Choices(rehearsal, wider, States(rehearsal, wider))
        # The earliest second at which each state has been met.
        self._seen: dict[Hashable, int] = {}
        self._frontier: list[tuple[tuple[int, ...], Node]] = []
        self._serial = itertools.count()
        # Those that were met again with more time in hand. They matter only if time has run on during some deed.
        self._sooner: list[Node] = []
        self._is_pressed = False
        # It has passed over something that a wider search would try.
        self.is_narrow = bool(
            wider and (wider.of_minds or wider.turns_at != stakes.turns_at or wider.awaited != stakes.awaited)
        )
        self.is_cut_short = False
        # Who gossips to whom goes by the number of the turn, which is no part of a state.
        self.has_gossip = False
        self.nearest: Node | None = None
        self._last_gain = time.thread_time()
        # Where she was at the end of each path.
        self.spaces: dict[Path, Name | None] = {}

    @property
    def states(self) -> int:
        return len(self._seen)

    def run(self, most: int, progress: Progress, *, is_patient: bool) -> Path | None:
        rehearsal = self._rehearsal
        rehearsal.go_to(())
        self._meet(None, None)
        while rehearsal.ending not in self._targets:
            if not self._frontier and self._is_pressed and self._sooner:
                self._push(self._sooner.pop())
            if not self._frontier:
                return None
            is_stuck = self._states.has_talk and time.thread_time() > self._last_gain + PATIENCE
            if self.states >= most or (is_stuck and not is_patient):
                self.is_cut_short = True
                return None
            self._try(heapq.heappop(self._frontier)[1])
            progress(self.states, rehearsal.turns)
        return rehearsal.path

    def _try(self, node: Node) -> None:
        rehearsal, choices, is_aside = self._rehearsal, self._choices, node.is_aside_next
        offer = (node.aside if is_aside else node.untried).pop(0)
        rehearsal.go_to(node.path)
        if offer.verb in ("ask", "tell") and offer.about is None and offer.claim is None:
            found = choices.talk(offer, node.state)
            node.untried[:0] = (each for each in found if found[each] is Worth.GAIN or node.is_prying)
            node.aside += (each for each in found if each not in node.untried)
        elif choices.has_effect(offer) and (self._wait() if offer.verb == "wait" else rehearsal.play(offer)):
            self._meet(node, offer, is_prying=is_aside or node.is_prying)
        self._push(node)

    def _wait(self) -> bool:
        rehearsal, until = self._rehearsal, self._choices.awaited() or 0
        for _ in range(_MOST_WAITS):
            if not rehearsal.play(self._choices.longest_wait(until)):
                return False
            if rehearsal.space is None or clock.now(rehearsal.session).tick >= until:
                return True
        self.is_cut_short = True
        return False

    def _meet(self, parent: Node | None, offer: Offer | None, *, is_prying: bool = False) -> None:
        rehearsal, state, space = self._rehearsal, self._states.now(), self._rehearsal.space
        if parent and offer:
            self._is_pressed |= offer.verb != "wait" and state.era != parent.state.era
        self.spaces[rehearsal.path] = space
        self.has_gossip = self.has_gossip or (
            self._states.has_talk and offstage.can_gossip(rehearsal.session, self._stakes.player)
        )
        key = state.facts, state.era, rehearsal.ending
        earliest = self._seen.get(key)
        is_last_era = self._stakes.turns_at is not None and state.era == len(self._stakes.turns_at)
        if earliest is not None and (earliest <= state.second or is_last_era):
            return
        self._seen[key] = state.second
        node = Node(rehearsal.path, state, state.gains, state.leads, 0, self._choices.here())
        if parent:
            node.gains, node.leads = node.gains | parent.gains, node.leads | parent.leads
            node.is_prying = is_prying and node.gains == parent.gains
            node.idle = parent.idle + 1 if (node.gains, node.leads) == (parent.gains, parent.leads) else 0
        if self._wider and space and not self.is_narrow:
            self.is_narrow = not set(self._wider.here()) <= set(node.untried)
        if rehearsal.ending is None and (self.nearest is None or len(state.gains) > len(self.nearest.state.gains)):
            self.nearest, self._last_gain = node, time.thread_time()
        if earliest is None:
            self._push(node)
        elif node.untried:
            self._sooner.append(node)

    def _push(self, node: Node) -> None:
        if node.untried or node.aside:
            verb = "" if node.is_aside_next else node.untried[0].verb
            order = (
                node.state.era + (verb == "wait"),
                node.is_aside_next,
                node.idle + (verb == "go"),
                -next(self._serial),
            )
            heapq.heappush(self._frontier, ((-len(node.gains), -len(node.leads), *order), node))
