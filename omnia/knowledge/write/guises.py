"""What a commit gains by a guise: her deeds become its deeds, and it goes where she goes."""

from typing import NamedTuple, cast

from omnia.errors import OmniaError, inside
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import SpeltClaim
from omnia.knowledge.core import wording
from omnia.knowledge.core.guises import worn
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.declarations import Visibility
from omnia.knowledge.requests.writes import Commit, Event, Fact
from omnia.values import Name, Truth, name_of

_KEPT_IN_STEP = ("located-in", "appears-as", "is-really")


class _Value(NamedTuple):
    object: str
    visibility: Visibility | None = None


def dressed(session: Session, request: Commit) -> tuple[Commit, str | None]:
    """The commit with a disguised actor's deed made her guise's, and with the Facts that keep each guise where its
    wearer is; and the actor's guise. Done again, as when an export is built, it changes nothing."""
    event, facts = request.event, [each for each in request.records if isinstance(each, Fact)]
    if not session.guises or not (facts or (event and event.actor)):
        return request, None
    slots = _slots_after(session, request.tick, facts)
    wearers: dict[str, str] = {}
    for agent, guise in sorted((s, value.object) for (s, p), value in slots.items() if p == "appears-as"):
        if wearers.setdefault(guise, agent) != agent:
            problem = f"{wearers[guise]} and {agent} would both wear {guise}. Have one take it off, or declare another."
            raise OmniaError("invalid", problem, about=guise)
    added = [fact for guise in _ids(session) for fact in _following(slots, guise, wearers.get(guise))] if facts else []
    mask = next((guise for guise, agent in wearers.items() if event and agent == event.actor), None)
    if event and event.actor and mask:
        with inside(event.id):
            event = _as_done_by(session, event, event.actor, mask)
    return request.model_copy(update={"event": event, "records": [*request.records, *added]}), mask


def _ids(session: Session) -> list[str]:
    return sorted(cast(Name, session.terms.value(code)).id for (code,) in session.guises)


def _slots_after(session: Session, tick: int, facts: list[Fact]) -> dict[tuple[str, str], _Value]:
    """Where guises and their wearers are, and who wears what, once these Facts are written."""
    terms, wearing = session.terms, worn(session, tick)
    slots = {(agent.id, "appears-as"): _Value(guise.id) for agent, guise in wearing.items()}
    changes = [(fact.claim, fact.visibility) for fact in facts if fact.claim and fact.claim.predicate in _KEPT_IN_STEP]
    if facts:
        donning = [name_of(claim.subject) for claim, _ in changes if claim.predicate == "appears-as"]
        subjects = {*terms.codes([*wearing, *donning]).values(), *(code for (code,) in session.guises)}
        (rows,) = session.solve(tick, "canon_about", mentioned=[(each, each) for each in subjects])
        visibility = session.store.describe([row[0] for row in rows], O.visibility)
        for fact, *codes in rows:
            s, p, o, sign = map(terms.value, codes)
            if p in (O.located_in, O.is_really) and sign == Truth.TRUE:
                how = cast(Visibility, cast(Name, visibility[fact][O.visibility]).id.lower())
                slots[cast(Name, s).id, p.id] = _Value(cast(Name, o).id, None if how == "public" else how)
    for claim, shown in changes:
        slot = claim.subject, claim.predicate
        if claim.affirms:
            slots[slot] = _Value(str(claim.object), None if shown == "public" else shown)
        elif slot in slots and slots[slot].object == claim.object:
            del slots[slot]
    return slots


def _following(slots: dict[tuple[str, str], _Value], guise: str, wearer: str | None) -> list[Fact]:
    was, now = slots.get((guise, "located-in")), slots.get((wearer or "", "located-in"))
    facts = []
    if wearer and slots.get((guise, "is-really"), _Value("")).object != wearer:
        facts.append(Fact(claim=SpeltClaim((), guise, "is-really", wearer, True), allow=[wearer]))
    if now != was and (place := now or was):
        # Whoever is allowed to know where the wearer is does not thereby know where the guise is.
        claim = SpeltClaim((), guise, "located-in", place.object, now is not None)
        facts.append(Fact(claim=claim, visibility=place.visibility))
    return facts


def _as_done_by(session: Session, event: Event, actor: str, guise: str) -> Event:
    """A label or a claim that names the guise already is left alone: its writer has told the two apart."""
    label = event.label
    if label is not None and guise not in wording.mentioned_ids(label) and actor in wording.mentioned_ids(label):
        label = wording.written([name_of(guise) if part == name_of(actor) else part for part in wording.scan(label)])
    shows = [_of_guise(session, each, actor, guise) for each in event.shows]
    return event.model_copy(update={"label": label, "shows": shows})


def _of_guise(session: Session, claim: SpeltClaim, actor: str, guise: str) -> SpeltClaim:
    named = session.catalog.resolve(claim).object
    if guise in (claim.subject, *claim.believers) or named == name_of(guise):
        return claim
    return claim._replace(
        believers=tuple(guise if each == actor else each for each in claim.believers),
        subject=guise if claim.subject == actor else claim.subject,
        object=guise if named == name_of(actor) else claim.object,
    )
