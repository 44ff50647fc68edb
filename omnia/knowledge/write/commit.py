"""`commit`: an event, Facts and holdings."""

from collections.abc import Sequence

from omnia.errors import OmniaError, blamed, inside
from omnia.graph.vocabulary import LABEL, O, word
from omnia.knowledge.claims import SpeltClaim
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Commit, Event, Fact, Feeling, Holding
from omnia.knowledge.write import feelings, guises, notices, perception, summaries, thoughts
from omnia.knowledge.write.derive import Forward
from omnia.knowledge.write.draft import Draft
from omnia.values import NAMESPACE, Name, Truth, name_of, number


def advance_clock(session: Session, tick: int, *, backdated: bool) -> int:
    """Begin a change of canon, and give the order at which the write starts."""
    version = session.store.version
    if tick < version.clock and not backdated:
        raise OmniaError(
            "invalid",
            f"canon has reached tick {version.clock}, and this changes it at {tick}. "
            "Date it later, or say backdated: true.",
        )
    version.clock = max(version.clock, tick)
    return version.take_orders(notices.EARLY_ORDERS)


def commit(session: Session, request: Commit) -> list[Name]:
    request, guise = guises.dressed(session, _in_full(request))
    event, draft = request.event, Draft(session, request.tick)
    names = draft.names([*([event] if event else []), *request.records])
    events, record_names = (names[:1], names[1:]) if event else ([], names)
    changes_canon = any(isinstance(record, Fact) for record in request.records)
    start = advance_clock(session, request.tick, backdated=request.backdated) if changes_canon else 0
    if event:
        with inside(event.id):
            _event(session, draft, events[0], event)
        draft.add(events[0], O.as_, None if guise is None else name_of(guise))
    facts, holdings = [], []
    if len(request.records) > 1:
        # One look-up for all, where each record would make its own.
        session.catalog.entries(map(name_of, _named_in(request.records)))
    felt = [name for name, record in zip(record_names, request.records, strict=True) if isinstance(record, Feeling)]
    beside = set(names).difference(felt)
    first = session.store.version.take_orders(len(record_names))
    for n, (name, record) in enumerate(zip(record_names, request.records, strict=True)):
        try:
            if isinstance(record, Fact):
                _fact(session, draft, name, first + n, record)
                facts.append(name)
            elif isinstance(record, Holding):
                _holding(session, draft, name, first + n, record)
                holdings.append(name)
                if record.summarises:
                    summaries.add_sources(session, draft, name, record, request.tick)
            else:
                feelings.add(session, draft, name, first + n, record, request.tick, beside)
        except OmniaError as error:
            raise blamed(error, record.id or f"records[{n}]") from None
        if event:
            draft.add(name, O.event, events[0])
    draft.store()

    forward = Forward(session)
    forward.absorb(fact=facts, holding=holdings, feeling=felt)
    if event and event.at is not None:
        perception.perceive(session, events[0], request.tick, shouted=event.volume == "shout")
    forward.absorb(event=events, notice=notices.notice(session, forward, start=start) if changes_canon else [])
    forward.finish()
    thoughts.after_write(session, forward, request.tick)
    return names


def _named_in(records: Sequence[Fact | Holding | Feeling]) -> set[str]:
    holders = {record.holder for record in records if isinstance(record, Holding)}
    return holders | {record.claim.subject for record in records if not isinstance(record, Feeling) and record.claim}


def _in_full(request: Commit) -> Commit:
    """What its event sets or does is a Fact before its records, and what it does is shown too."""
    event = request.event
    if event is None or not (event.sets or event.does):
        return request
    facts = [Fact(claim=claim) for claim in _last_of_each([*event.sets, *event.does])]
    shows = [*(each for each in event.shows if each not in event.does), *_last_of_each(event.does)]
    event = event.model_copy(update={"shows": shows, "sets": [], "does": []})
    return request.model_copy(update={"event": event, "records": [*facts, *request.records]})


def _last_of_each(claims: list[SpeltClaim]) -> list[SpeltClaim]:
    """The later outranks the earlier, so of a claim that is repeated it is the last that counts."""
    return [*dict.fromkeys(reversed(claims))][::-1]


def _event(session: Session, draft: Draft, name: Name, event: Event) -> None:
    catalog, version = session.catalog, session.store.version
    draft.record(name, O.Event, version.take_orders(), event)
    draft.text(name, LABEL, event.label)
    draft.add(name, O.type, event.type)
    draft.add(name, O.turn, event.turn)
    draft.add(
        name, O.turn_of, None if event.turn_of is None else catalog.agent(event.turn_of, "the one whose turn it is")
    )
    for id_ in event.participants:
        draft.add(name, O.participant, catalog.require(id_, "the participant", ENTITY).name)
    if event.at is None:
        return
    draft.add(name, O.at, catalog.require(event.at, "the place", ("place",)).name)
    draft.add(name, O.actor, None if event.actor is None else catalog.agent(event.actor, "the actor"))
    draft.add(name, O.volume, word(event.volume or "normal"))
    draft.text(name, O.speech, event.speech)
    for id_ in event.to:
        draft.add(name, O.to, catalog.agent(id_, "the listener"))
    for property_, ids in ((O.noticed_by, event.noticed_by), (O.unnoticed_by, event.unnoticed_by)):
        draft.triples += ((name, property_, catalog.agent(id_, "the onlooker")) for id_ in ids)
    draft.add(name, O.covert, Truth.TRUE if event.covert else None)
    lost = [(catalog.agent(each.agent, "the hearer"), catalog.resolve(each.claim)) for each in event.lost_on]
    # A part keeps each claim's place in the order: what the event says, its lies, then what it shows.
    for property_, claims in ((O.says, event.says), (O.lies, event.lies), (O.shows, event.shows)):
        sense = O.Sight if property_ == O.shows else O.Sound
        for claim in map(catalog.resolve, claims):
            order = version.take_orders()
            part = Name(f"{NAMESPACE}part:{order}")
            draft.triples += ((name, O.part, part), (part, O.sense, sense), (part, O.order, order))
            draft.triples += ((part, O.lost_on, agent) for agent, each in lost if (each, sense) == (claim, O.Sound))
            draft.given_claim(part, claim)
            draft.claim(name, property_, claim)
            if property_ == O.lies:
                # To all but its speaker a lie is said like the rest.
                draft.claim(name, O.says, claim)
                draft.add(part, O.intent, O.Deceptive)


def _fact(session: Session, draft: Draft, name: Name, order: int, fact: Fact) -> None:
    catalog = session.catalog
    draft.record(name, O.Fact, order, fact)
    draft.wording(name, fact)
    for id_ in fact.allow:
        draft.add(
            name, O.allow, O.world if id_ == "world" else catalog.require(id_, "the audience", ("agent", "group")).name
        )
    if fact.claim is None:
        draft.add(name, O.visibility, O.Private)
        return
    claim = catalog.resolve(fact.claim)
    if claim.predicate == O.appears_as:
        catalog.agent(fact.claim.subject, "the wearer")
        catalog.require(str(fact.claim.object), "the guise", ("guise",))
    visibility = word(fact.visibility) if fact.visibility else catalog.entry(claim.predicate).values[O.visibility]
    draft.claim(name, O.claim, claim)
    draft.add(name, O.visibility, visibility)
    if claim.predicate == O.located_in and claim.affirms:
        draft.claim(name, O.denial, claim._replace(affirms=False))


def _holding(session: Session, draft: Draft, name: Name, order: int, holding: Holding) -> None:
    draft.record(name, O.Holding, order, holding)
    draft.wording(name, holding)
    holder = session.catalog.agent(holding.holder, "the holder")
    draft.triples += (
        (name, O.holder, holder),
        (name, O.via, word(holding.via)),
        (name, O.attitude, word(holding.attitude)),
    )
    if holding.claim is not None:
        draft.given_claim(name, session.catalog.resolve(holding.claim))
    if holding.confidence is not None:
        draft.add(name, O.confidence, number(holding.confidence))
    if holding.accessibility == "suppressed":
        draft.add(name, O.accessibility, O.Suppressed)
