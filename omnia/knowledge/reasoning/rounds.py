"""How she reasons: conclusions in rounds from none, then doubts and trust, and again until they repeat."""

from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import AbstractContextManager
from typing import Generic, NamedTuple, TypeVar, cast

from omnia import deadline
from omnia.datalog.engine import Meter
from omnia.datalog.sources import Row
from omnia.deadline import Allowance
from omnia.errors import OmniaError
from omnia.graph.vocabulary import NIL, O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import program
from omnia.knowledge.reasoning.answers import Answers, Rows
from omnia.knowledge.reasoning.footprints import ANY, Footprint, widened
from omnia.knowledge.reasoning.program import CONCLUDES, DOUBTS, TRUSTS
from omnia.values import Name, Truth, Value

T = TypeVar("T")
Conclusions = frozenset[Claim]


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
        answers: Answers | None = None,
    ) -> None:
        self._answers = answers or Answers()
        self._footprints = session.from_declarations(_footprints)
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
            for agent, rows in self._solve(going, CONCLUDES).items():
                each_round(going[agent].conclusions)
                claims = (claim for (claim,) in rows if isinstance(claim, Claim) and claim not in self._barred)
                series[agent].add(frozenset(each for each in claims if (each.at or 0) <= self._tick))
        return {agent: frozenset.intersection(*each.cycle) for agent, each in series.items()}

    def _judge(self, minds: Mapping[int, Thoughts]) -> dict[int, Regard]:
        found = {}
        for agent, rows in self._solve(minds, DOUBTS, TRUSTS).items():
            rows = [row for row in rows if isinstance(row[0], Name)]
            doubts = (cast(tuple[Name, Claim], row) for row in rows if isinstance(row[-1], Claim))
            found[agent] = Regard(frozenset(doubts), frozenset(cast(Name, row[0]) for row in rows if len(row) == 1))
        return found

    def _solve(self, minds: Mapping[int, Thoughts], *heads: str) -> dict[int, Rows]:
        """What the rules for these heads give for each, less her own name. Only those with no answer kept are run."""
        parts = [
            (each, self._footprints[each.relation]) for each in self._mind.parts if each.rule.head.relation in heads
        ]
        found: dict[int, Rows] = {agent: [] for agent in minds}
        due: dict[tuple[int, str], Hashable] = {}
        for agent, thoughts in minds.items():
            swaying = self._swaying(agent, thoughts)
            for part, footprint in parts:
                read = swaying if ANY in footprint.held or footprint.is_open else footprint.held
                key = (
                    part.relation,
                    *(swaying.get(each) for each in read),
                    thoughts.regard.trusts if footprint.held or footprint.is_open else (),
                )
                if (rows := self._answers.get(agent, key, self._tick)) is None:
                    due[agent, part.relation] = key
                else:
                    found[agent] += rows
        if parts:
            self._rounds += 1
            self._meter.where = next(
                (each for each, _ in parts if any(each.relation == name for _, name in due)), parts[0][0]
            ).rule.where
            self._meter.round(self._rounds)
        with self._session.claim_terms.watching() as taken_apart:
            ran = self._run({agent: minds[agent] for agent, _ in due}, due)
        for (agent, relation), rows in ran.items():
            footprint = self._footprints[relation].with_claims(taken_apart, self._session.catalog.converses())
            lasts = max(footprint.settles, self._session.store.version.last_tick) <= self._tick
            self._answers.put(agent, footprint, due[agent, relation], self._tick, rows, lasts=lasts)
            found[agent] += rows
        return found

    def _swaying(self, agent: int, thoughts: Thoughts) -> dict[Value | None, Hashable]:
        """Her conclusions and doubts, by predicate. When a conclusion was drawn matters only where the later wins."""
        session, standing = self._session, self._standing[agent]
        found: dict[Value | None, set[Hashable]] = {}
        for claim in thoughts.conclusions:
            is_timed = session.guises or session.catalog.entry(claim.predicate).values[O.changes] is Truth.TRUE
            when = standing.get(claim, session.store.version.next_order) if is_timed else None
            found.setdefault(claim.predicate, set()).add((claim, when))
        for speaker, claim in thoughts.regard.doubts:
            found.setdefault(claim.predicate, set()).add((speaker, claim))
        return {predicate: frozenset(found[predicate]) for predicate in sorted(found, key=repr)}

    def _run(self, minds: Mapping[int, Thoughts], due: Collection[tuple[int, str]]) -> dict[tuple[int, str], Rows]:
        if not due:
            return {}
        session, mind, wanted = self._session, self._mind, tuple(dict.fromkeys(relation for _, relation in due))
        solved = session.solve_in(mind.program, self._tick, wanted, self.given(minds), session.limits, mind.asked)
        found: dict[tuple[int, str], Rows] = {each: [] for each in due}
        for relation, rows in zip(wanted, solved, strict=True):
            for agent, *codes in (row for row in rows if (row[0], relation) in found):
                her, values = cast(Name, session.terms.value(agent)), map(session.terms.value, codes)
                claims = ((each, session.claim_terms.claim(each)) for each in values)
                found[agent, relation].append(tuple(claim.held_by(her) if claim else each for each, claim in claims))
        return found

    def _limited(self) -> AbstractContextManager[None]:
        seconds = self._session.seconds_to_reason
        problem = f"the rules of mind take more than {seconds:g} seconds. Narrow them, or raise max_seconds."
        return deadline.checking(Allowance(seconds, lambda: OmniaError("too-large", problem, self._meter.where)))


def _footprints(session: Session) -> dict[str, Footprint]:
    converses = session.catalog.converses()
    return {
        relation: each._replace(held=widened(each.held, converses), said=widened(each.said, converses))
        for relation, _, each in program.of(session).parts
    }


def _kept(cycle: list[Regard]) -> Regard:
    """Where she cannot settle, she doubts what any round does, and trusts whom all do."""
    doubts, trusts = zip(*cycle, strict=True)
    return Regard(frozenset.union(*doubts), frozenset.intersection(*trusts))


def in_order(claims: Collection[Claim]) -> list[Claim]:
    """By what they say, so that nothing else sways the order."""
    return sorted(claims, key=repr)
