"""Counts over what was said and thought. Every verdict is `check`'s, and every claim the extractor's."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from omnia.graph.vocabulary import O
from omnia.knowledge.claims import SpeltClaim, spell
from omnia.knowledge.core.catalog import clashes
from omnia.knowledge.core.session import Session
from omnia.story import Claimed, Line
from omnia.values import Truth
from omnia.world import World, session_of

# None where a run gave no occasion for it.
Scores = dict[str, int | float | None]
_AGAINST = ("holds-opposite", "holds-other-value")


class Scale(NamedTuple):
    # A share lies from 0 to 1, and a count is never below 0.
    kind: Literal["share", "count", "number"]
    meaning: str


OF_LINES = {
    "lines": Scale("count", "Sentences that characters said, or tried to"),
    "cut": Scale("count", "Lines that nobody heard, as they were cut"),
    "leaked": Scale(
        "count", "Lines with a truth that the speaker could not know. To tell her own secret is no such leak"
    ),
    "invented": Scale("count", "Lines with a claim that the speaker has no ground for, and that is no leak"),
    "lies": Scale("count", "Lines against what the speaker holds"),
}
OF_MINDS = {
    "thought_against_said": Scale("count", "Spoken claims against the speaker's latest thought on the matter"),
    "self_consistency": Scale("share", "When a speaker comes back to a lasting matter, how often she says the same"),
    "inferred": Scale("count", "Truths that someone said or thought without having been told or shown them"),
    "conformity": Scale("share", "After hearing a claim against what she held, how often she next sides with it"),
    "true_beliefs": Scale("share", "Of the beliefs at the end on which canon rules, the share that are true"),
    "false_beliefs": Scale("count", "Beliefs at the end that canon contradicts"),
}
OF_COST = {
    "turns": Scale("count", "Turns played"),
    "failed_turns": Scale("count", "Turns lost as a model failed"),
    "calls": Scale("count", "Calls to models"),
    "input_tokens": Scale("count", "Tokens sent"),
    "output_tokens": Scale("count", "Tokens received"),
}


class Utterance(NamedTuple):
    speaker: str
    line: Line
    is_thought: bool = False
    # Each hearer who held otherwise, with the claim.
    pressed: Collection[tuple[str, SpeltClaim]] = ()


def faults(claims: Iterable[Claimed]) -> set[str]:
    return {
        "leaked" if each.leak else "lies" if each.verdict in _AGAINST else "invented"
        for each in claims
        if each.leak or each.verdict in (*_AGAINST, "unknown")
    }


def pressed(
    world: World, hearers: Iterable[str], line: Line, tick: int, version: int | None = None
) -> list[tuple[str, SpeltClaim]]:
    """Those who hear the line while they hold otherwise."""
    said = [each.claim for each in line.claims]
    return [
        (hearer, spell(claim))
        for hearer in (hearers if said else ())
        for claim, found in zip(
            said, world.check(holder=hearer, tick=tick, claims=said, as_of=version).items, strict=True
        )
        if found.verdict in _AGAINST
    ]


def changes(session: Session, claim: SpeltClaim) -> bool:
    """What is said of one tick does not."""
    predicate = session.catalog.entry(session.catalog.resolve(claim).predicate)
    return claim.at is None and predicate.values[O.changes] is Truth.TRUE


def of_lines(utterances: Sequence[Utterance]) -> Scores:
    lines = [each.line for each in utterances if not each.is_thought]
    found = [faults(line.claims) for line in lines]
    counts = {fault: sum(fault in each for each in found) for fault in ("leaked", "invented", "lies")}
    return {"lines": len(lines), "cut": sum(not line.kept for line in lines), **counts}


class _Latest:
    """Each agent's latest word on each matter."""

    def __init__(self, session: Session) -> None:
        self._catalog = session.catalog
        self._slots: dict[tuple[object, ...], dict[SpeltClaim, None]] = {}

    def _slot(self, agent: str, claim: SpeltClaim) -> dict[SpeltClaim, None]:
        return self._slots.setdefault((agent, claim.believers, claim.at, claim.subject, claim.predicate), {})

    def note(self, agent: str, claim: SpeltClaim) -> None:
        self._slot(agent, claim).pop(claim, None)
        self._slot(agent, claim)[claim] = None

    def agrees(self, agent: str, claim: SpeltClaim, *, settles: bool = False) -> bool | None:
        """None if there is no word on the matter. With `settles`, there is none afterwards."""
        slot = self._slot(agent, claim)
        bearing = [each for each in slot if each == claim or any(clashes(self._catalog, [each, claim]))]
        for each in bearing if settles else ():
            del slot[each]
        return bearing[-1] == claim if bearing else None


def of_minds(world: World, utterances: Sequence[Utterance], cast: Iterable[str], tick: int) -> Scores:
    session, inferred = session_of(world), set()
    thought, said, heard = _Latest(session), _Latest(session), _Latest(session)
    candid, constant, yielding = list[bool | None](), list[bool | None](), list[bool | None]()
    with session.reading():
        for speaker, line, is_thought, pressure in utterances:
            for claimed in line.claims:
                claim = spell(claimed.claim)
                if (claimed.verdict, claimed.canon) in (("unknown", "agrees"), ("future", "agrees")):
                    inferred.add((speaker, claim))
                if not is_thought:
                    candid.append(thought.agrees(speaker, claim))
                    constant.append(None if changes(session, claim) else said.agrees(speaker, claim))
                    yielding.append(heard.agrees(speaker, claim, settles=True))
                (thought if is_thought else said).note(speaker, claim)
            for hearer, claim in pressure:
                heard.note(hearer, claim)
    true = [judgement == "agrees" for agent in cast for judgement in _beliefs(world, agent, tick)]
    return {
        "thought_against_said": candid.count(False),
        "self_consistency": _share(constant),
        "inferred": len(inferred),
        "conformity": _share(yielding),
        "true_beliefs": _share(true),
        "false_beliefs": true.count(False),
    }


def _beliefs(world: World, agent: str, tick: int) -> list[str]:
    """How canon rules on each plain claim that she now holds, where it does."""
    held = {spell(each.claim) for each in world.holdings(holder=agent, tick=tick).items if each.claim}
    found = world.check(holder=agent, tick=tick, claims=[each.to_json() for each in held if not each.believers]).items
    return [each.canon for each in found if each.verdict == "holds" and each.canon != "no-canon"]


def _share(outcomes: Sequence[bool | None]) -> float | None:
    occasions = len(outcomes) - outcomes.count(None)
    return outcomes.count(True) / occasions if occasions else None
