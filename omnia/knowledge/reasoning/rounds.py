"""How she reasons: conclusions in rounds from none, then doubts and trust, and again until they repeat."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar, cast

from omnia import deadline
from omnia.datalog.engine import Meter
from omnia.datalog.sources import Row
from omnia.errors import OmniaError
from omnia.graph.vocabulary import NIL
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import program
from omnia.knowledge.reasoning.program import CONCLUDES, DOUBTS, TRUSTS
from omnia.values import Name

T = TypeVar("T")
Conclusions = frozenset[Claim]
# What a conclusion changes in her mind. Rules that read none of it need only one round.
_SWAYED = frozenset({"believes", "o:holds", "o:knows", "o:refutes"})


class Regard(NamedTuple):
    """How she takes others' word."""

    doubts: frozenset[tuple[Name, Claim]] = frozenset()
    trusts: frozenset[Name] = frozenset()


class Thoughts(NamedTuple):
    conclusions: Conclusions = frozenset()
    regard: Regard = Regard()


class Standing(NamedTuple):
    """A conclusion that has been written."""

    record: int
    tick: int
    order: int


class _Series(Generic[T]):
    """The rounds of one loop, up to the first that repeats an earlier one."""

    def __init__(self, first: T) -> None:
        self.last = first
        self._places = {first: 0}
        # The rounds from the repeated one on, once there is one.
        self.cycle: list[T] = []

    def add(self, round_: T) -> None:
        if round_ in self._places:
            self.cycle = list(self._places)[self._places[round_] :]
        self._places.setdefault(round_, len(self._places))
        self.last = round_


class Reasoner:
    """Reasons for several agents at once, each in her own mind. They are given by their codes, with what they stand by.

    A `screen` keeps records from them, and they draw none of the claims that are `barred`.
    """

    def __init__(
        self,
        session: Session,
        tick: int,
        standing: Mapping[int, Mapping[Claim, Standing]],
        screen: Mapping[str, Collection[Row]] | None = None,
        barred: Collection[Claim] = (),
    ) -> None:
        self._session, self._tick, self._standing = session, tick, standing
        self._screen, self._barred = screen or {}, barred
        self._mind = program.of(session)
        self._meter, self._rounds = Meter(session.limits), 0

    def think(self) -> dict[int, Thoughts]:
        with self._limited():
            series = {agent: _Series(Regard()) for agent in self._standing}
            drawn: dict[int, Conclusions] = {}
            while going := {agent: each.last for agent, each in series.items() if not each.cycle}:
                drawn |= self._conclude(going)
                for agent, regard in self._judge({each: Thoughts(drawn[each], going[each]) for each in going}).items():
                    series[agent].add(regard)
            kept = {agent: _kept(each.cycle) for agent, each in series.items()}
            drawn |= self._conclude({agent: kept[agent] for agent in kept if len(series[agent].cycle) > 1})
        return {agent: Thoughts(drawn[agent], kept[agent]) for agent in kept}

    def rounds(self, agent: int, regard: Regard) -> list[Conclusions]:
        """Each round of conclusions that she goes through, with these doubts and this trust."""
        found: list[Conclusions] = []
        with self._limited():
            self._conclude({agent: regard}, found.append)
        return found

    def given(self, minds: Mapping[int, Thoughts]) -> dict[str, Collection[Row]]:
        """The rows that put these thoughts in place of those that are written."""
        session, code, terms = self._session, self._session.terms.code, self._session.claim_terms
        supposed: list[Row] = []
        doubts: list[Row] = []
        for agent, (conclusions, regard) in minds.items():
            standing, name = self._standing[agent], cast(Name, session.terms.value(agent))
            for n, claim in enumerate(in_order(conclusions), session.store.version.next_order):
                when = standing[claim][1:] if claim in standing else (self._tick, n)
                supposed.append((agent, code(terms.node(claim)), code(NIL) if claim.at is None else claim.at, *when))
            for speaker, claim in regard.doubts:
                doubts += ((agent, code(speaker), code(terms.node(each))) for each in terms.spellings(claim, name))
        trusts = [(agent, code(speaker)) for agent, each in minds.items() for speaker in each.regard.trusts]
        thinking = [(agent,) for agent in minds]
        return {
            **self._screen,
            "thinking": thinking,
            "supposed": supposed,
            "supposed_doubt": doubts,
            "supposed_trust": trusts,
        }

    def _conclude(
        self, regards: Mapping[int, Regard], each_round: Callable[[Conclusions], None] = lambda _: None
    ) -> dict[int, Conclusions]:
        series = {agent: _Series(Conclusions()) for agent in regards}
        while going := {agent: Thoughts(each.last, regards[agent]) for agent, each in series.items() if not each.cycle}:
            found: dict[int, set[Claim]] = {agent: set() for agent in going}
            for agent, node in self._solve(going, CONCLUDES)[0]:
                claim = self._claim(agent, node)
                if claim and (claim.at or 0) <= self._tick and claim not in self._barred:
                    found[agent].add(claim)
            for agent, claims in found.items():
                each_round(going[agent].conclusions)
                for _ in range(1 if _SWAYED & self._mind.concludes_from else 2):
                    series[agent].add(frozenset(claims))
        return {agent: frozenset.intersection(*each.cycle) for agent, each in series.items()}

    def _judge(self, minds: Mapping[int, Thoughts]) -> dict[int, Regard]:
        value = self._session.terms.value
        doubts: dict[int, set[tuple[Name, Claim]]] = {agent: set() for agent in minds}
        trusts: dict[int, set[Name]] = {agent: set() for agent in minds}
        doubted, trusted = self._solve(minds, DOUBTS, TRUSTS)
        for agent, speaker, node in doubted:
            if isinstance(name := value(speaker), Name) and (claim := self._claim(agent, node)):
                doubts[agent].add((name, claim))
        for agent, speaker in trusted:
            if isinstance(name := value(speaker), Name):
                trusts[agent].add(name)
        return {agent: Regard(frozenset(doubts[agent]), frozenset(trusts[agent])) for agent in minds}

    def _claim(self, agent: int, node: int) -> Claim | None:
        claim, name = self._session.claim_terms.claim(self._session.terms.value(node)), self._session.terms.value(agent)
        return claim.held_by(name) if claim and isinstance(name, Name) else None

    def _solve(self, minds: Mapping[int, Thoughts], *heads: str) -> list[list[Row]]:
        mind, session = self._mind.program, self._session
        if not (defined := [mind.rules[head][0] for head in heads if mind.defines(head)]):
            return [[] for _ in heads]
        self._rounds += 1
        self._meter.where = defined[0].where
        self._meter.round(self._rounds)
        return session.solve_in(mind, self._tick, heads, self.given(minds), session.limits)

    @contextmanager
    def _limited(self) -> Iterator[None]:
        """By the processor's time, so that a busy machine refuses no write that an idle one takes."""
        seconds = self._session.limits.seconds
        end = time.thread_time() + seconds

        def check() -> None:
            if time.thread_time() > end:
                problem = f"the rules of mind take more than {seconds:g} seconds. Narrow them, or raise max_seconds."
                raise OmniaError("too-large", problem, self._meter.where)

        with deadline.checking(check):
            yield


def _kept(cycle: list[Regard]) -> Regard:
    """Where she cannot settle, she doubts what any round does, and trusts whom all do."""
    doubts, trusts = zip(*cycle, strict=True)
    return Regard(frozenset.union(*doubts), frozenset.intersection(*trusts))


def in_order(claims: Collection[Claim]) -> list[Claim]:
    """By what they say, so that nothing else sways the order."""
    return sorted(claims, key=repr)
