"""What a commit gains by a guise: her deeds become its deeds, and it goes where she goes.

rules/features/wearing.dl says who will wear what, and which Facts follow.
"""

from collections.abc import Iterable
from typing import Any, cast

from omnia.errors import OmniaError, inside
from omnia.graph.vocabulary import O, word
from omnia.knowledge.claims import SpeltClaim
from omnia.knowledge.core import claim_rows, wording
from omnia.knowledge.core.guises import worn
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Commit, Event, Fact
from omnia.values import Name, Truth, from_json, name_of

_IN_STEP = {each.id: each for each in (O.located_in, O.appears_as, O.is_really)}


def dressed(session: Session, request: Commit) -> tuple[Commit, str | None]:
    """The commit with a disguised actor's deed made her guise's, and with the Facts that keep each guise where its
    wearer is; and the actor's guise. Done again, as when an export is built, it changes nothing."""
    event, facts = request.event, [each for each in request.records if isinstance(each, Fact)]
    if not session.guises or not (facts or (event and event.actor)):
        return request, None
    wearing, added = _once_written(session, request.tick, facts) if facts else (worn(session, request.tick).items(), [])
    wearers: dict[str, str] = {}
    for agent, guise in sorted((agent.id, guise.id) for agent, guise in wearing):
        if wearers.setdefault(guise, agent) != agent:
            problem = f"{wearers[guise]} and {agent} would both wear {guise}. Have one take it off, or declare another."
            raise OmniaError("invalid", problem, about=guise)
    mask = next((guise for guise, agent in wearers.items() if event and agent == event.actor), None)
    if event and event.actor and mask:
        with inside(event.id):
            event = _as_done_by(session, event, event.actor, mask)
    return request.model_copy(update={"event": event, "records": [*request.records, *added]}), mask


def _once_written(session: Session, tick: int, facts: list[Fact]) -> tuple[Iterable[tuple[Name, Name]], list[Fact]]:
    """Who will wear what once these Facts are written, and the Facts that follow from that."""
    pending = []
    for n, fact in enumerate(facts):
        if (claim := fact.claim) and claim.predicate in _IN_STEP:
            key = name_of(claim.subject), _IN_STEP[claim.predicate], name_of(str(claim.object))
            pending.append((n, *key, from_json(claim.affirms), word(fact.visibility or "public")))
    rows = session.solve(tick, "will_wear", "newly_worn", "guise_moves", pending=claim_rows.coded(session, pending))
    wearing, newly_worn, moves = ([cast(Any, tuple(map(session.terms.value, row))) for row in each] for each in rows)
    added = [
        Fact(claim=SpeltClaim((), guise.id, "is-really", who.id, True), allow=[who.id]) for guise, who in newly_worn
    ]
    for guise, place, sign, visibility in moves:
        # Whoever is allowed to know where the wearer is does not thereby know where the guise is.
        claim = SpeltClaim((), guise.id, "located-in", place.id, sign is Truth.TRUE)
        added.append(Fact(claim=claim, visibility=None if visibility == O.Public else visibility.id.lower()))
    return wearing, sorted(added, key=lambda fact: cast(SpeltClaim, fact.claim).subject)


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
