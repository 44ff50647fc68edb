"""What a declaration says that changes nobody's knowledge: title, premise, calendar, expectations and annotations."""

import json
from typing import cast

from omnia.errors import OmniaError, inside
from omnia.graph.vocabulary import LABEL, NIL, TYPE, O, is_local, word
from omnia.knowledge.claims import digest
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests import emotions
from omnia.knowledge.requests.declarations import Annotation, Declare, Expectation
from omnia.knowledge.scenes import plot
from omnia.knowledge.write.draft import Draft
from omnia.values import NAMESPACE, Name, Value, name_of

HEADER = {
    "label": LABEL,
    "premise": O.premise,
    "timescale": O.timescale,
    "starts": O.starts,
    "opens": O.opens,
    "fades": O.fades,
}
MODES = {"never": O.never, "ever": O.ever, "always": O.always}


def add(session: Session, draft: Draft, request: Declare) -> None:
    """Add to the draft whatever of it is new."""
    world = Name(session.store.namespace)
    for field, property_ in HEADER.items():
        value = emotions.spelt(request.fades) if field == "fades" else getattr(request, field)
        earlier = session.store.objects(world, property_) if value is not None else ()
        if earlier and value not in earlier:
            raise OmniaError(
                "conflict", f"the world already has another {field}. Declarations never change; leave it out."
            )
        draft.add(world, property_, None if earlier else value)
    with inside("premise"):
        draft.check_mentions(request.premise or "")
    for n, expectation in enumerate(request.expectations):
        with inside(f"expectations[{n}]"):
            _expectation(session, draft, expectation, [each.id for each in request.endings])
    _annotations(session, draft, request.annotations)


def _expectation(session: Session, draft: Draft, expectation: Expectation, endings: list[str]) -> None:
    """`endings` are those that are being declared with it."""
    # Stored worlds name one without the fields that were added later.
    unused = {field for field in ("attitude", "reaches", "needs") if not getattr(expectation, field)}
    content = expectation.model_dump(exclude={"provenance", *unused})
    name = Name(f"{NAMESPACE}expectation:{digest(json.dumps(content))}")
    if session.store.objects(name, TYPE):
        return
    draft.add(name, TYPE, O.Expectation)
    draft.add(name, O.holder, session.catalog.agent(expectation.holder, "the holder"))
    draft.add(name, O.attitude, word(expectation.attitude) if expectation.attitude else None)
    draft.add(name, O.since, expectation.since)
    draft.add(name, O.until, expectation.until)
    draft.provenance(name, expectation.provenance)
    for mode, property_ in MODES.items():
        for claim in getattr(expectation, mode):
            draft.claim(name, property_, session.catalog.resolve(claim))
    if expectation.reaches is not None and expectation.reaches not in endings:
        plot.of(session).ending(expectation.reaches)
    draft.add(name, O.reaches, expectation.reaches)
    draft.triples += (
        (name, O.needs, session.catalog.require(id_, "the thing", ENTITY).name) for id_ in expectation.needs
    )
    for words in expectation.never_reads:
        draft.add(name, O.never_reads, words)


def _annotations(session: Session, draft: Draft, annotations: list[Annotation]) -> None:
    store = session.store
    subjects = [Name(store.namespace) if each.subject == "world" else name_of(each.subject) for each in annotations]
    codes, entries = store.terms.codes(subjects), session.catalog.entries(subjects)
    properties = {Name(each.property) for each in annotations}
    typed = {each.subject for each in annotations if each.property == TYPE.text}
    predicates = session.catalog.entries(name_of(each.text) for each in properties)
    for name in sorted(properties):
        is_predicate = name_of(name.text) in predicates and predicates[name_of(name.text)].sort == "predicate"
        if is_predicate or (is_local(name) and name.text not in typed and not store.objects(name, TYPE)):
            problem = f"{name.text} cannot annotate. Use a full IRI, or an id with an rdf:type that is no predicate."
            raise OmniaError("invalid", problem)
    known = set(store.about(set(codes.values()), properties))
    for subject, each in zip(subjects, annotations, strict=True):
        property_ = Name(each.property)
        value = cast(Value, each.value) if each.name is None else name_of(each.name)
        if (codes[subject], property_, value) in known:
            continue
        is_labelled = each.subject == "world" or (
            subject in entries and entries[subject].sort in (*ENTITY, "predicate", "event")
        )
        if (
            subject == NIL
            or (property_ == LABEL and is_labelled)
            or (property_ == TYPE and isinstance(value, Name) and value.text.startswith(NAMESPACE))
        ):
            raise OmniaError(
                "invalid", f"an annotation cannot give {each.subject} its label or its kind. Declare those."
            )
        draft.add(subject, property_, value)
