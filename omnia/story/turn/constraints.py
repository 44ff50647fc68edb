"""Hold a ruling to the constraints, which are rules. What the actor reads of a failure is worded here."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import guises, wording
from omnia.knowledge.core.session import Session
from omnia.story import rules
from omnia.story.prose import naming
from omnia.story.roles.architect import Attempt, Ruling
from omnia.story.rules import Values
from omnia.story.turn import check_lines
from omnia.story.view.presence import Presence
from omnia.text import english
from omnia.values import Name, Truth, name_of

# Where the Architect refuses, its reason may hold a secret.
NO_WAY = "You find no way to do that here."
# For each violation, in the order that she would meet them: of something that she knows, and of anything else.
_REASONS = {
    "bound": ("You cannot get away.", "You cannot get away."),
    "locked": ("You cannot get {} open.", "It will not open."),
    "closed": ("You find {} shut.", "The way is shut."),
    "way": ("There is no way from here to {}.", "There is no such way from here."),
    "reach": ("You cannot reach {}.", "It is out of your reach."),
    "power": (NO_WAY, NO_WAY),
}

_SEARCHING = rf"{english.forms(english.SEARCHING)}(?: in| through)?|looks? (?:in|inside|into|under|a?round)"
_SEARCHES = re.compile(rf"\b(?:{_SEARCHING}) \{{:([^{{}}]+)\}}")


class Outcome(NamedTuple):
    success: bool
    sets: list[Claim]
    # Hidden things that everyone can now see.
    unearthed: list[Claim]
    finds: list[Claim]
    reads: list[Name]
    handled: list[Name]
    # The portal by which she leaves.
    through: Name | None
    # For her to remember, with mentions.
    reason: str
    # For the log.
    notes: list[str]
    is_covert: bool = False
    # Those who see it although it is covert.
    noticed_by: Sequence[Name] = ()
    # What she holds up for others to see.
    displays: Sequence[Claim] = ()


def failure(reason: str, notes: list[str]) -> Outcome:
    return Outcome(False, [], [], [], [], [], None, reason, notes)


def settle(session: Session, tick: int, actor: Presence, action: Attempt, ruling: Ruling) -> Outcome:
    """Needs the write in which the deed will be done, so that it meets the world as it then is."""
    agent = actor.agent
    given: dict[str, list[Values]] = {"viewer": [(agent,)], "named": [(each,) for each in action.named]}
    worn = guises.worn(session, tick)
    proposed = list(dict.fromkeys(_as_meant(session, claim, worn) for claim in ruling.sets))
    (idle,) = rules.solve(session, tick, "idle", proposed=map(rules.row_of, proposed))
    sets = [claim for claim in proposed if rules.row_of(claim) not in idle]
    given["proposed"] = [rules.row_of(claim) for claim in sets]
    (handled,) = rules.solve(session, tick, "handled", **given)
    situation = {
        "handles": handled,
        "sets": [row[:3] for row in given["proposed"] if row[3] is Truth.TRUE],
        "unsets": [row[:3] for row in given["proposed"] if row[3] is not Truth.TRUE],
    }
    given["licensed"] = rules.world_says(session, tick, "permitted", agent, **situation)
    given["findable"] = rules.world_says(session, tick, "discoverable", agent, **situation)
    given["worded"] = [(claim.object,) for claim in sets if _is_worded(claim, action)]
    # A box that was never said to be closed is opened all the same.
    given["opening"] = [(each.subject,) for each in proposed if each.predicate == O.is_open and each.affirms]
    given["searched"] = [(name_of(id_),) for id_ in _SEARCHES.findall(action.text)]
    if any(session.catalog.entry(each).sort == "place" for each in rules.names(given["searched"])):
        # To search a room is to search its corners.
        given["searched"] += rules.solve(session, tick, "here", viewer=given["viewer"])[0]
    wanted = "violation", "through", "turns_up" if ruling.shows is None else "reveals", "unearths", "flushes", "legible"
    violations, through, revealed, unearthed, flushed, legible = rules.solve(session, tick, *wanted, **given)
    forbidden = [
        naming.mention(why) if isinstance(why, Name) else wording.escaped(wording.plain(why))
        for (why,) in rules.world_says(session, tick, "forbidden", agent, **situation)
    ]

    noticed_by = _noticing(session, tick, given, ruling) if ruling.is_covert else []
    if not ruling.success or violations or forbidden:
        notes = [f"constraint: {why} ({cast(Name, what).id})" for what, why in violations]
        notes = [*sorted(notes), *(f"constraint: {why}" for why in forbidden)]
        failed = failure(next(iter(forbidden), "") or _reason(actor, violations), notes)
        return failed._replace(is_covert=ruling.is_covert, noticed_by=noticed_by)
    shows = sorted(map(rules.claim_of, revealed), key=repr) if ruling.shows is None else ruling.shows
    finds = [claim for claim in shows if rules.row_of(claim) in revealed]
    notes = [f"not shown: {session.catalog.spelt(claim)}" for claim in shows if claim not in finds]
    reads = [each for each in rules.names(legible) if each.id in ruling.reads]
    in_the_open = [
        each for each in finds if each.predicate == O.located_in and (each.subject, each.object) in unearthed
    ]
    moved = {claim.subject for claim in sets if claim.predicate == O.located_in}
    in_the_open += [
        rules.claim_of((each, O.located_in, place, Truth.TRUE))
        for each, place in sorted(flushed, key=str)
        if each not in moved
    ]
    return Outcome(
        True,
        sets,
        in_the_open,
        finds,
        reads,
        rules.names(handled),
        next(iter(rules.names(through)), None),
        "",
        notes,
        ruling.is_covert,
        noticed_by,
    )


def _noticing(session: Session, tick: int, given: Mapping[str, list[Values]], ruling: Ruling) -> list[Name]:
    watchful = [(name_of(id_),) for id_ in ruling.noticed_by]
    return rules.names(rules.solve(session, tick, "catches_her", watchful=watchful, **given)[0])


def _is_worded(claim: Claim, action: Attempt) -> bool:
    own_words = " ".join(part for part in wording.scan(action.text) if isinstance(part, str))
    return isinstance(claim.object, Truth) or check_lines.is_in(claim.object, own_words)


def _reason(actor: Presence, violations: list[Values]) -> str:
    if not violations:
        return NO_WAY
    what, why = min(violations, key=lambda row: (list(_REASONS).index(str(row[1])), row[0] not in actor.known, row[0]))
    named, unnamed = _REASONS[str(why)]
    # The Architect chose what to change, and may have chosen something that she has never heard of.
    return named.format(naming.mention(what)) if isinstance(what, Name) and what in actor.known else unnamed


def _as_meant(session: Session, claim: Claim, worn: Mapping[Name, Name]) -> Claim:
    """What is handed to a guise goes to its wearer, and nothing that all can see may point past the guise to her."""
    if claim.predicate == O.located_in:
        return naming.swapped(claim, {guise: wearer for wearer, guise in worn.items()})
    return claim._replace(object=naming.swapped(claim, worn).object) if is_public(session, claim) else claim


def is_public(session: Session, claim: Claim) -> bool:
    return session.catalog.entry(claim.predicate).values[O.visibility] == O.Public


def is_seen_done(session: Session, claim: Claim) -> bool:
    """Witnesses see a change that is public, and that she does a world's own verb."""
    return is_public(session, claim) or O.verb in session.catalog.entry(claim.predicate).values


def goes_to(agent: Name, sets: list[Claim]) -> Name | None:
    """Where she puts herself."""
    places = [claim.object for claim in sets if (claim.subject, claim.predicate) == (agent, O.located_in)]
    return cast(Name, places[-1]) if places else None
