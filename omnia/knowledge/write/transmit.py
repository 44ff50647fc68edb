"""`transmit`: one agent tells another. To write is to tell a document, and to `read` is to be told by one."""

from typing import cast

from omnia.errors import OmniaError, inside
from omnia.graph.vocabulary import O, word
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import guises
from omnia.knowledge.core.catalog import RECORD
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import kept
from omnia.knowledge.requests.writes import Perusal, Transmit
from omnia.knowledge.write import thoughts
from omnia.knowledge.write.derive import Forward
from omnia.knowledge.write.draft import Draft
from omnia.values import Name, name_of, number


def transmit(session: Session, request: Transmit) -> list[Name]:
    catalog, draft = session.catalog, Draft(session, request.tick)
    (name,) = draft.names([request])
    with inside(request.id):
        draft.record(name, O.Telling, session.store.version.take_orders(), request)
        teller, hearer = catalog.party(request.from_, "the teller"), catalog.party(request.to, "the hearer")
        draft.add(name, O.from_, teller)
        draft.add(name, O.to, hearer)
        if request.concluded is not None:
            source = _conclusion(session, teller, catalog.resolve(request.concluded), request.tick)
            request = request.model_copy(update={"source": source.id})
        is_read, is_written = (O.document in catalog.entry(each).values for each in (teller, hearer))
        if not is_read and not is_written:
            worn = guises.worn(session, request.tick)
            draft.add(name, O.as_, worn.get(teller))
            draft.add(name, O.to_as, worn.get(hearer))
        draft.add(name, O.intent, word(request.intent))
        draft.add(name, O.attitude, word(request.attitude))
        draft.add(name, O.confidence, None if request.confidence is None else number(request.confidence))
        draft.wording(name, request)
        claim = None if request.claim is None else catalog.resolve(request.claim)
        if request.source is not None:
            draft.add(name, O.source, catalog.require(request.source, "the source", RECORD).name)
        if is_read:
            claim = _from_document(session, draft, name, request, claim)
        elif request.source is not None:
            claim = _from_source(session, request, request.source, claim)
        if claim is not None:
            draft.given_claim(name, claim)
    draft.store()
    forward = Forward(session)
    forward.absorb(telling=[name])
    forward.finish()
    thoughts.after_write(session, forward, request.tick)
    return [name]


def _conclusion(session: Session, teller: Name, claim: Claim, tick: int) -> Name:
    code, spellings = session.terms.code(teller), set(session.claim_terms.spellings(claim, teller))
    for drawn, standing in kept.of(session, [code], tick)[code].conclusions.items():
        if drawn in spellings:
            return cast(Name, session.terms.value(standing.record))
    raise OmniaError(
        "invalid",
        f"{teller.id} has not concluded that at tick {tick}. Ask `why` with the holder {teller.id} and the claim, "
        "and give her the clue that she lacks; or name a source.",
        about="concluded",
        finding="teller-lacks-claim",
    )


def source_claims(session: Session, request: Transmit, source: str, relation: str) -> list[Claim]:
    asked = [(session.terms.code(name_of(request.from_)), session.terms.code(name_of(source)))]
    (rows,) = session.solve(request.tick, relation, asked=asked)
    return list(claims.load(session.store, [claim for _, claim in rows]).values())


def _from_source(session: Session, request: Transmit, source: str, told: Claim | None) -> Claim:
    given = source_claims(session, request, source, "gives")
    if not given:
        raise OmniaError(
            "invalid",
            f"the source {source} gives {request.from_} no available claim at tick {request.tick}. "
            f"Ask `why` with the holder {request.from_} and the record {source}, and mend what stands in her way; "
            "or name another source, or make the intent deceptive.",
            about=source,
            finding="teller-lacks-claim",
        )
    if told is None and len(given) > 1:
        raise OmniaError(
            "invalid", f"{source} gives {request.from_} {len(given)} claims. Say which, as `claim`.", about=source
        )
    return told or given[0]


def _from_document(session: Session, draft: Draft, name: Name, request: Transmit, told: Claim | None) -> Claim | None:
    """A reading has the text and the claim of what was written, unless it gives its own: she may misread."""
    store, source = session.store, session.terms.code(name_of(request.source or ""))
    if source not in _entries(session, name_of(request.from_), request.tick):
        problem = f"{request.from_} is a document, which tells only what is written in it by tick {request.tick}."
        raise OmniaError("invalid", f"{problem} Name a telling to it as the source, or use `read`.", about="source")
    written = store.describe([source], O.text, O.claim)[source]
    draft.add(name, O.text, written.get(O.text) if request.text is None else None)
    if told or O.claim not in written:
        return told
    (claim,) = claims.load(store, [session.terms.code(written[O.claim])]).values()
    return claim


def _entries(session: Session, document: Name, tick: int) -> list[int]:
    (rows,) = session.solve(tick, "inscribed", viewer=[(session.terms.code(document),)])
    return [telling for telling, *_ in sorted(rows, key=lambda row: row[1:])]


def readings(session: Session, request: Perusal) -> list[Transmit]:
    """A telling for each thing written in the document, less those that she has read and still has."""
    holder = session.catalog.agent(request.holder, "the holder")
    document = session.catalog.require(request.document, "the document", ("thing",))
    if O.document not in document.values:
        problem = f"{request.document} is no document. Declare one as a thing with `document` true."
        raise OmniaError("invalid", problem, about=request.document)
    terms, entries = session.terms, _entries(session, document.name, request.tick)
    (read,) = session.solve(request.tick, "has_read", asked=[(terms.code(holder), each) for each in entries])
    known = {each for (each,) in read}
    fresh = [each for each in entries if each not in known]
    tags = session.store.describe(fresh, O.classification)
    keywords = list(session.store.about(fresh, (O.keyword,)))
    common = request.model_dump(include={"tick", "attitude", "second", "provenance"})
    return [
        Transmit.model_validate(
            {"from": request.document, "to": request.holder, "source": cast(Name, terms.value(each)).id, **common}
            | {"classification": tags[each].get(O.classification)}
            | {"keywords": sorted(str(keyword) for entry, _, keyword in keywords if entry == each)}
        )
        for each in fresh
    ]
