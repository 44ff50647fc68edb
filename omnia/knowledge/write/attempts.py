"""A write that names an `attempt` is done once, however often it is sent."""

import json
from typing import Any

from omnia.errors import OmniaError, brief
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import digest
from omnia.knowledge.core.catalog import RECORD
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.declarations import Declare
from omnia.knowledge.requests.replies import Written
from omnia.knowledge.requests.writes import Batch, Commit, Fact, Step, Transition, Transmit
from omnia.knowledge.write.transition import holder_of
from omnia.knowledge.write.transmit import source_claims
from omnia.values import name_of, number

_SETS = (
    "allow",
    "participants",
    "to",
    "blocks",
    "keywords",
    "guards",
    "summarises",
    "quotes",
    "noticed_by",
    "unnoticed_by",
)


def earlier_reply(session: Session, attempt: str, request: Step | Batch) -> Written | None:
    found = session.store.versions.attempt(attempt, session.store.version.id)
    if found is None:
        return None
    version, content, outcome = found
    try:
        same = content == _digest(session, request)
    except OmniaError as error:
        if error.code == "storage":
            raise
        # The first request's names were all good, so this is another.
        same = False
    if not same:
        problem = f"the attempt {brief(attempt)!r} was used at version {version} for other content. Use a new one."
        raise OmniaError("conflict", problem)
    return Written(version=version, **outcome if isinstance(outcome, dict) else {"ids": outcome})


def remember(session: Session, attempt: str, request: Step | Batch, reply: Written) -> None:
    # Where the story did not answer, the ids are all that there is to keep.
    outcome = reply.model_dump(exclude={"version"}) if reply.scenes or reply.ending or reply.notes else reply.ids
    session.store.versions.add_attempt(attempt, reply.version, _digest(session, request), outcome)


def _digest(session: Session, request: Step | Batch) -> str:
    return digest(json.dumps(_canonical(_after_defaults(session, request)), sort_keys=True))


def _after_defaults(session: Session, request: Step | Batch) -> dict[str, Any]:
    """The content, with the defaults that depend on the world filled in. Fixed defaults are left out, so that a field
    added to a request later does not change the digests in saved worlds."""
    catalog = session.catalog
    content: dict[str, Any] = request.model_dump(exclude_defaults=True, exclude={"requests"}) | {"op": request.op}
    match request:
        case Batch():
            content["requests"] = [_after_defaults(session, step) for step in request.requests]
        case Declare():
            for each in (each for field in ("entities", "predicates", "portals") for each in content.get(field, ())):
                each.setdefault("label", each["id"])
                each.setdefault("level", "location")
        case Commit():
            content.get("event", {}).setdefault("volume", "normal")
            for record, fields in zip(request.records, content.get("records", ()), strict=True):
                if isinstance(record, Fact) and record.visibility is None:
                    predicate = record.claim and catalog.require(
                        record.claim.predicate, "the predicate", ("predicate",)
                    )
                    default = predicate.values[O.visibility] if predicate else O.Private
                    fields["visibility"] = next(
                        v for v in ("private", "own", "public") if getattr(O, v.title()) == default
                    )
        case Transmit() if request.claim is not None:
            content["claim"] = catalog.resolve(request.claim).node.text
        case Transmit() if request.source is not None:
            given = source_claims(session, request, request.source, "gave_ever")
            # A Fact that she has since missed gives its denial too.
            own = session.store.objects(name_of(request.source), O.claim)
            content["claim"] = min(((claim.node not in own, claim.node.text) for claim in given), default=(0, ""))[1]
        case Transition() if not request.is_for_everyone:
            content["holder"] = holder_of(session, request, catalog.require(request.record, "the record", RECORD)).id
    return content


def _canonical(content: Any) -> Any:
    if isinstance(content, dict):
        return {
            key: sorted(set(value)) if key in _SETS and _is_words(value) else _canonical(value)
            for key, value in content.items()
        }
    if isinstance(content, list | tuple):
        return [_canonical(each) for each in content]
    return number(content) if isinstance(content, float) else content


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)
