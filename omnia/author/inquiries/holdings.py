"""`holdings`, `who_holds` and `compare`: what is in one mind, in all of them, and in two."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from omnia.author.narration import Narration, tick_of
from omnia.author.replies import Comparison, Held, Holders, Status
from omnia.author.requests import Compare, Holdings, WhoHolds
from omnia.errors import OmniaError
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim, load_chain
from omnia.knowledge.core.claim_rows import chain_cells, put, words
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.gains import Gain, gains
from omnia.values import Name, to_json


class _Kept(NamedTuple):
    record: int
    gain: Gain
    status: Status


def _kept(session: Session, tick: int, agent: Name) -> list[_Kept]:
    (rows,) = session.solve(tick, "retains", viewer=[(session.terms.code(agent),)])
    asked = [(holder, record) for holder, record in rows]
    gained = [(record, gain) for (_, record), each in gains(session, tick, asked).items() for gain in each]
    cells = chain_cells(session, (gain.claim for _, gain in gained if gain.claim))
    set_aside, upheld, questioned = session.solve(tick, "set_aside", "upheld", "questioned", asked=asked, link=cells)
    doubted = {(record, session.claim_terms.claim(session.terms.value(claim))) for record, claim in questioned}
    aside = {record: cast(Status, session.terms.value(status)) for _, record, status in set_aside}
    current = {None, *claims.load(session.store, [claim for _, claim in upheld]).values()}

    def status(record: int, gain: Gain) -> Status:
        # An event may also show what is said in it, and she does not doubt her eyes.
        if (record, gain.claim) in doubted and gain.via != "seen":
            return aside.get(record, "doubted")
        return aside.get(record, "current" if gain.claim in current else "outdated")

    return [_Kept(record, gain, status(record, gain)) for record, gain in gained]


def holdings(session: Session, request: Holdings) -> Held:
    tick, agent = tick_of(session, request), session.catalog.agent(request.holder, "the holder")
    narration, kept = Narration(session, tick), _kept(session, tick, agent)
    moments = narration.moments(each.record for each in kept)
    kept.sort(key=lambda each: (each.gain.tick, moments[each.record]))
    texts = narration.unstated(session.terms.code(agent), [each.record for each in kept if not each.gain.claim])
    items = [
        (narration.stated(record, gain.claim) if gain.claim else texts[record])
        | {"tick": gain.tick, "via": gain.via, "attitude": gain.attitude, "status": status}
        for record, gain, status in kept
    ]
    return Held.model_validate({"items": items})


def who_holds(session: Session, request: WhoHolds) -> Holders:
    tick, claim = tick_of(session, request), session.catalog.resolve(request.claim)
    agents = sorted(session.store.subjects(TYPE, O.Agent), key=lambda agent: agent.id)
    questions = [(mind, claim) for mind in (*agents, O.Narrator)]
    verdicts, judgements, grounds = put(session, tick, questions, "verdict", "judgement", "rests_on")
    narration, verdict = Narration(session, tick), words(session, verdicts)
    moments = narration.moments(record for *_, record in grounds)
    latest = {
        item: narration.stated(record, _claim(session, stated)._replace(believers=claim.believers, at=claim.at))
        for item, *stated, record in sorted(grounds, key=lambda row: moments[row[-1]])
    }
    holders = [{"agent": agent.id, "verdict": verdict[n], **latest[n]} for n, agent in enumerate(agents) if n in latest]
    return Holders.model_validate({"holders": holders, "canon": words(session, judgements)[len(agents)]})


def compare(session: Session, request: Compare) -> Comparison:
    tick = tick_of(session, request)
    pair = session.catalog.agent(request.holder, "the holder"), session.catalog.agent(request.other, "the other")
    if pair[0] == pair[1]:
        raise OmniaError("invalid", f"{request.holder} is named twice. Name two agents to compare.")
    narration = Narration(session, tick)
    held = {
        each.gain.claim.held_by(agent)
        for agent in pair
        for each in _kept(session, tick, agent)
        if each.gain.claim and each.status == "current"
    }
    (echoed,) = session.solve(tick, "echoed", viewer=[(session.terms.code(agent),) for agent in pair])
    held.update(
        _claim(session, row)._replace(at=load_chain(session.store, session.terms.value(date))[1])
        for date, *row in echoed
    )
    listed = sorted(held, key=lambda claim: (claim.subject.id, claim.predicate.id, repr(claim)))
    questions = [(mind, claim) for claim in listed for mind in (*pair, O.Narrator)]
    verdict, canon = (words(session, rows) for rows in put(session, tick, questions, "verdict", "judgement"))
    items = [
        {"claim": narration.spelt(claim), "text": narration.sentence(claim)}
        | {"holder": verdict[3 * n], "other": verdict[3 * n + 1], "canon": canon[3 * n + 2]}
        for n, claim in enumerate(listed)
    ]
    return Comparison.model_validate({"items": items})


def _claim(session: Session, row: Iterable[int]) -> Claim:
    subject, predicate, object_, sign = map(session.terms.value, row)
    return Claim((), cast(Name, subject), cast(Name, predicate), object_, bool(to_json(sign)))
