"""After a write, those whom it stirred reason, and what has changed in their thoughts is written."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import cast

from omnia.datalog.sources import Row
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.claims import Claim, digest
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import answers, kept, rounds
from omnia.knowledge.reasoning.kept import Kept
from omnia.knowledge.reasoning.rounds import Reasoner, Thoughts
from omnia.knowledge.write.derive import Forward
from omnia.knowledge.write.draft import Draft
from omnia.values import NAMESPACE, Name, Value, sort_key

# So many reason in one run of the rules, and within one limit.
_AT_ONCE = 8


def after_write(session: Session, forward: Forward, tick: int) -> None:
    if not session.reasons:
        return
    _void_answers(session, forward.stirring)
    ticks: dict[int, int] = {}
    for agent, then in forward.stirring["stirs"]:
        ticks[agent] = max(ticks.get(agent, tick), then)
    if not (agents := {*ticks, *(agent for agent, _ in forward.stirring["unsettles"])}):
        return
    before = kept.of(session, agents)
    if concerned := [row for row in forward.stirring["unsettles"] if row[0] not in ticks]:
        had, has = (set(session.solve(each, "at_hand", asked=concerned)[0]) for each in (max(tick - 1, 0), tick))
        # To reason again at a tick at which she already has can do no harm.
        ticks |= {
            agent: tick
            for agent, record in concerned
            if (agent, record) in had ^ has or tick <= (before[agent].tick or 0)
        }
    ticks = {agent: max(then, before[agent].tick or 0) for agent, then in ticks.items()}
    for when in sorted(set(ticks.values())):
        _reason(session, when, {agent: before[agent] for agent in ticks if ticks[agent] == when}, is_everyone=False)


def _void_answers(session: Session, stirring: dict[str, list[Row]]) -> None:
    known, value = answers.of(session), session.terms.value
    learnt: dict[int, tuple[set[Value], set[Value]]] = {agent: (set(), set()) for agent, _ in stirring["stirs"]}
    for agent, predicate, way in (row for row in stirring["learns"] if row[0] in learnt):
        held, said = learnt[agent]
        held.add(value(predicate))
        said.update([value(predicate)] if value(way) in (O.Told, O.Heard, O.Spoke) else ())
    for agent, (held, said) in learnt.items():
        known.learn(agent, held, said)
    for agent, *_ in (*stirring["unsettles"], *stirring["corrected"]):
        known.forget(agent)


def of_everyone(session: Session, tick: int) -> None:
    if session.reasons:
        agents = session.terms.codes(session.store.subjects(TYPE, O.Agent)).values()
        _reason(session, tick, kept.of(session, list(agents)), is_everyone=True)


def _reason(session: Session, tick: int, before: dict[int, Kept], *, is_everyone: bool) -> None:
    names = cast(dict[int, Name], session.terms.values(before))
    waiting, thoughts = iter(sorted(before, key=names.__getitem__)), dict[int, Thoughts]()
    while some := list(islice(waiting, _AT_ONCE)):
        standing = {agent: before[agent].conclusions for agent in some}
        thoughts |= Reasoner(session, tick, standing, answers=answers.of(session)).think()
    holders = [O.world] if is_everyone else [names[each] for each in thoughts if before[each].tick != tick]
    write(session, tick, before, thoughts, holders)


def write(
    session: Session, tick: int, before: dict[int, Kept], thoughts: dict[int, Thoughts], holders: Collection[Value]
) -> None:
    """Write how their thoughts have changed, and that the `holders` have reasoned."""
    names = cast(dict[int, Name], session.terms.values(before))
    changed = [agent for agent in thoughts if thoughts[agent] != before[agent].thoughts]
    if not changed and not holders:
        return
    draft = Draft(session, tick)
    conclusions = [
        each for agent in changed for each in _conclusions(session, draft, names[agent], before[agent], thoughts[agent])
    ]
    others = [
        each for agent in changed for each in _regard(session, draft, names[agent], before[agent], thoughts[agent])
    ]
    reasoning = _node(session, draft, O.Reasoning)
    draft.triples += ((reasoning, O.holder, each) for each in holders)
    draft.triples += ((reasoning, O.forms, each) for each in (*conclusions, *others))
    ended = session.terms.values([each for agent in changed for each in _ended(before[agent], thoughts[agent])])
    draft.triples += ((reasoning, O.withdraws, each) for each in sorted(ended.values(), key=sort_key))
    draft.store()
    forward = Forward(session)
    forward.absorb(holding=conclusions, reasoning=[reasoning])
    forward.finish()


def _conclusions(session: Session, draft: Draft, agent: Name, before: Kept, now: Thoughts) -> list[Name]:
    claims: Collection[Claim] = rounds.in_order(now.conclusions.difference(before.conclusions))
    # It is named by who draws what, so that no other record sways its id.
    names = draft.free_names([Name(f"conclusion-{digest(agent.text, each.node.text)[:12]}") for each in claims])
    for name, claim in zip(names, claims, strict=True):
        draft.node(name, O.Holding, session.store.version.take_orders())
        for property_, value in (
            (O.holder, agent),
            (O.concluded_by, agent),
            (O.via, O.Inferred),
            (O.attitude, O.Believes),
        ):
            draft.add(name, property_, value)
        draft.claim(name, O.claim, claim)
    return names


def _regard(session: Session, draft: Draft, agent: Name, before: Kept, now: Thoughts) -> Iterator[Name]:
    for speaker, claim in sorted(now.regard.doubts.difference(before.doubts), key=repr):
        yield (doubt := _node(session, draft, O.Doubt))
        draft.triples += ((doubt, O.doubted_by, agent), (doubt, O.speaker, speaker))
        draft.claim(doubt, O.doubted, claim)
        draft.triples += ((doubt, O.covers, each.node) for each in session.claim_terms.spellings(claim, agent))
    for speaker in sorted(now.regard.trusts.difference(before.trusts)):
        yield (trust := _node(session, draft, O.Trust))
        draft.triples += ((trust, O.trusted_by, agent), (trust, O.speaker, speaker))


def _ended(before: Kept, now: Thoughts) -> Iterator[int]:
    yield from (each.record for claim, each in before.conclusions.items() if claim not in now.conclusions)
    yield from (node for doubt, node in before.doubts.items() if doubt not in now.regard.doubts)
    yield from (node for speaker, node in before.trusts.items() if speaker not in now.regard.trusts)


def _node(session: Session, draft: Draft, class_: Name) -> Name:
    order = session.store.version.take_orders()
    draft.node(name := Name(f"{NAMESPACE}{class_.id.lower()}:{order}"), class_, order)
    return name
