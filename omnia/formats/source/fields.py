"""A subject's properties as the fields of a request."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from omnia.errors import OmniaError, did_you_mean
from omnia.formats.source.properties import PROPERTIES
from omnia.formats.source.report import AlreadyReportedError
from omnia.formats.source.subjects import Document, Subject
from omnia.formats.source.turtle import Blank, Iri, Json, Placed, Tagged
from omnia.graph.vocabulary import LABEL, SUBCLASS_OF, TYPE, O, is_local, spelt, word
from omnia.knowledge.claims import MOST_NESTING
from omnia.knowledge.core.catalog import ENTITY, RECORD, with_article
from omnia.knowledge.core.wording import mentioned_ids
from omnia.knowledge.requests.base import validated
from omnia.knowledge.requests.declarations import Annotation
from omnia.values import BUILT_IN_IDS, NAMESPACE, PREFIXES, Name, Truth, name_of, to_json

T = TypeVar("T")

# These may be given as one list, whose order is kept.
IN_ORDER = ("shows", "says", "lies")
_CLAIM_LISTS = (*IN_ORDER, "sets", "does", "never", "ever", "always", "keeps", "pretends")
_CLAIMS = ("claim", "concluded", *_CLAIM_LISTS)
WORDS = (
    "level",
    "takes",
    "cardinality",
    "visibility",
    "blocks",
    "via",
    "attitude",
    "accessibility",
    "intent",
    "volume",
    "moment",
    "outcome",
)
_REFERENCES = {
    **dict.fromkeys(("parent", "at"), ("place",)),
    **dict.fromkeys(("from", "to", "actor", "holder", "turn-of", "noticed-by", "unnoticed-by"), ("agent",)),
    **dict.fromkeys(("source", "record", "by", "about", "summarises", "quotes"), RECORD),
    **dict.fromkeys(("event", "witnessed"), ("event",)),
    **dict.fromkeys(("participant", "toward", "needs"), ENTITY),
    "allow": ("agent", "group"),
    "inverse": ("predicate",),
    "guard": ("guard",),
    "reaches": ("ending",),
    "after": (*RECORD, "transition"),
}
_WHOLE_NUMBERS = ("tick", "write", "position", "opens", "second", "turn", "played", "reached")
_WITH_MENTIONS = ("text", "keyword", "speech", "persona", "voice", "cover", "premise")
_FIELD_NAMES = {
    "participant": "participants",
    "keyword": "keywords",
    "one-way": "one_way",
    "guard": "guards",
    "lost-on": "lost_on",
    "noticed-by": "noticed_by",
    "unnoticed-by": "unnoticed_by",
    "turn-of": "turn_of",
    "until-seen": "until_seen",
    "never-reads": "never_reads",
}
_INVERSE_OF = Name(PREFIXES["owl"] + "inverseOf")
_OTHER_SPELLINGS = {LABEL: "label", _INVERSE_OF: "inverse"}
_REPEATED = (
    "rules",
    "keyword",
    "guard",
    "blocks",
    "participant",
    "allow",
    "after",
    "lost-on",
    "noticed-by",
    "unnoticed-by",
    "never-reads",
    "needs",
    "summarises",
    "quotes",
    *_CLAIM_LISTS,
)
# The engine names a conclusion as it is drawn, so no source declares one. An export may refer to it.
_CONCLUSION = re.compile(r"conclusion-[0-9a-f]{12}(-[0-9]+)?")
_BUILT_IN_TAKES = {
    **dict.fromkeys(("located-in", "member-of", "appears-as", "is-really"), O.Entity),
    "is-called": O.Value,
}


class Fields:
    """Splits what is said of a subject into fields, plain Facts, and annotations that mean nothing to the engine."""

    def __init__(self, document: Document, subject: Subject) -> None:
        self._document = document
        self.subject = subject
        self.id = document.id(subject) if subject.sort or isinstance(subject.key, Name) else ""
        # Each field's distinct values, with their lines.
        self.placed: dict[str, list[tuple[Any, int]]] = {}
        self.facts: list[tuple[list[Any], int]] = []
        self.annotations: list[Annotation] = []
        # The ids that it had in earlier versions of the source, with their lines.
        self.was: list[tuple[Name, int]] = []
        self._seen: set[tuple[str, str]] = set()
        self._given_in_order: set[str] = set()
        self._made: dict[object, Any] = {}
        for property_, placed in self._with_one_label(subject):
            try:
                self._take(property_, placed)
            except OmniaError as error:
                if subject.sort is None and self.id in document.report.flawed:
                    break
                document.report.add(error, self.id)

    def move_to(self, document: Document, subject: Subject) -> None:
        """Stand for the same subject in a later reading, in which all that these fields rest on is the same."""
        self._document, self.subject = document, subject

    def once(self, key: object, make: Callable[[], T]) -> T:
        """`make()`, which may depend on these fields and the key alone."""
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made

    def _take(self, property_: Name, placed: Placed) -> None:
        allowed = PROPERTIES.get(self.subject.sort or "", ())
        local = property_.id if property_.text.startswith(NAMESPACE) else _OTHER_SPELLINGS.get(property_)
        if local is not None and local in allowed and not self._is_foreign_inverse(property_, placed):
            self._add(local, placed)
        elif property_ == O.was:
            self.was.append((self._former_name(placed), placed.line))
        elif self._is_predicate(property_):
            if not self._is_left_out(property_, placed):
                self.facts.append((self._plain_fact(property_, placed), placed.line))
        elif property_.text.startswith(NAMESPACE) or (property_ == LABEL and self._is_undeclared()):
            raise self._misplaced(property_, placed, allowed)
        else:
            self._annotate(property_, placed)

    def _former_name(self, placed: Placed) -> Name:
        document, subject = self._document, self.subject
        if not isinstance(placed.term, Iri) or not isinstance(subject.key, Name) or self._is_undeclared():
            raise document.error(placed.line, "o:was stands between two names, as in: :new a o:Thing ; o:was :old .")
        name = document.name(placed.term)
        if name in document.subjects or any(each.text.startswith(NAMESPACE) for each in (name, subject.key)):
            problem = f"{subject} was {spelt(name)}, which is still in use. Give that another id."
            raise document.error(placed.line, problem)
        return name

    def _is_foreign_inverse(self, property_: Name, placed: Placed) -> bool:
        """An editor may give as the inverse an expression, or another ontology's property."""
        if property_ != _INVERSE_OF or not isinstance(placed.term, Iri | Blank):
            return False
        key = self._document.key(placed.term)
        return isinstance(key, Blank) or not (is_local(key) or self._is_predicate(key))

    def _is_left_out(self, predicate: Name, placed: Placed) -> bool:
        """Only entities are in claims, and an ontology has other individuals too. Its author is told."""
        document, term = self._document, placed.term
        keys = [self.subject.key, *([document.key(term)] if isinstance(term, Iri | Blank) else [])]
        other = next((document.subjects[key] for key in keys if document.has_no_kind(key)), None)
        if other is None or predicate.id in BUILT_IN_IDS:
            return False
        problem = f"{other} is of no kind that the engine knows, so what is said with {spelt(predicate)} is left out."
        document.report.warn(placed.line, f"{problem} {self._to_give_a_kind(other)}", "no-kind")
        return True

    def _to_give_a_kind(self, subject: Subject) -> str:
        classes = (self._document.name(each.term) for each in subject.values(TYPE) if isinstance(each.term, Iri))
        own = next((each for each in classes if is_local(each)), None)
        said = f"{spelt(own)} rdfs:subClassOf" if own else f"{subject} a"
        return f"Give it one, as in: {said} o:Thing (or o:Agent, or o:Place)."

    def values(self, *leaving_out: str) -> dict[str, Any]:
        """By the request's names. Repeated values are sorted, as the order of lines means nothing."""
        values = {}
        for name, found in (pair for pair in self.placed.items() if pair[0] not in leaving_out):
            each = [value for value, _ in found]
            each = each if len(each) == 1 or name in self._given_in_order else sorted(each, key=str)
            values[_FIELD_NAMES.get(name, name)] = each if self._is_repeated(name) else each[0]
        return values

    def whole_number(self, name: str) -> int | None:
        return self.placed[name][0][0] if name in self.placed else None

    def line_of(self, about: str | None) -> int:
        """The line of a field, or else of the first value that names an id."""
        if about is None:
            return self.subject.line
        by_field = self.placed.get({field: name for name, field in _FIELD_NAMES.items()}.get(about, about), [])
        naming = [(value, line) for found in self.placed.values() for value, line in found if _names(value, about)]
        return next((line for _, line in (*by_field, *naming)), self.subject.line)

    def _is_repeated(self, name: str) -> bool:
        return name in _REPEATED or (name, self.subject.sort) == ("to", "event")

    def _with_one_label(self, subject: Subject) -> list[tuple[Name, Placed]]:
        """Of labels in several languages, use the one with no language, else the English one, else the first."""

        def preference(placed: Placed) -> tuple[int, str]:
            language = placed.term.language if isinstance(placed.term, Tagged) else ""
            return 0 if not language else 1 if language.partition("-")[0] == "en" else 2, language

        if len(labels := subject.values(LABEL)) < 2:
            return subject.pairs
        best = min(map(preference, labels))
        return [(name, placed) for name, placed in subject.pairs if name != LABEL or preference(placed) == best]

    def _add(self, name: str, placed: Placed) -> None:
        items = self._document.items(placed.term) if name in IN_ORDER else None
        if items and self._document.items(items[0].term) is not None:
            self._given_in_order.add(name)
            self.placed.setdefault(name, []).extend((self._claim(item, 0), item.line) for item in items)
            return
        value = self._value(name, placed)
        if (name, repr(value)) in self._seen:
            return
        self._seen.add((name, repr(value)))
        found = self.placed.setdefault(name, [])
        if found and not self._is_repeated(name):
            other = self._document.report.other(found[0][1], placed.line)
            problem = f"{self.subject} has {_property(name)} here and on {other}. Keep one."
            raise self._document.error(placed.line, problem)
        found.append((value, placed.line))

    def _value(self, name: str, placed: Placed) -> Any:
        term, said = placed.term, f"{self.subject} has {_property(name)}"
        if name in _CLAIMS:
            return self._claim(placed, 0)
        if name == "lost-on":
            if len(pair := self._document.items(term) or ()) != 2:
                raise self._document.error(placed.line, f"{said}. Write it as ( :hearer ( :subject :predicate ) ).")
            return {"agent": self._reference(pair[0], ("agent",), said), "claim": self._claim(pair[1], 0)}
        if name in WORDS or (name, self.subject.sort) == ("to", "transition"):
            if not isinstance(term, Iri) or not term.startswith(NAMESPACE):
                meant = (self._document.name(term).id if isinstance(term, Iri) else str(term)).capitalize()
                raise self._document.error(
                    placed.line, f"{said}, which takes a word of the vocabulary. Write it as o:{meant}."
                )
            return term.removeprefix(NAMESPACE).lower()
        # An export gives scenes and endings ids, and no names.
        is_an_id = self.subject.sort == "scene" or (name == "reaches" and not isinstance(term, Iri | Blank))
        if name in _REFERENCES and not is_an_id:
            if name == "allow" and isinstance(term, Iri) and self._document.name(term) == O.world:
                return "world"
            if self.subject.sort == "telling" and name in ("from", "to") and self._is_document(term):
                return self._reference(placed, ("thing",), said)
            return self._reference(placed, ("place",) if self.subject.sort == "portal" else _REFERENCES[name], said)
        value = (
            term.data if name in ("provenance", "requests") and isinstance(term, Json) else self._literal(placed, said)
        )
        if name in _WHOLE_NUMBERS and (type(value) is not int or value < 0):
            raise self._document.error(placed.line, f"{said} {value!r}. Write a whole number from 0, without quotes.")
        if name in _WITH_MENTIONS or (name == "label" and self.subject.sort in ("event", "ending")):
            for id_ in mentioned_ids(str(value)):
                self._entity(name_of(id_), placed.line, ENTITY, f"{self.subject} mentions")
        return value

    def _literal(self, placed: Placed, said: str) -> Any:
        term = placed.term
        if isinstance(term, Tagged):
            return term.text
        if isinstance(term, Iri) or not isinstance(term, str | int | float | Truth):
            raise self._document.error(
                placed.line, f'{said}, which takes a value. Write a "string", a number, true or false.'
            )
        return to_json(term)

    def _reference(self, placed: Placed, sorts: tuple[str, ...], said: str) -> str:
        document, term = self._document, placed.term
        if not isinstance(term, Iri | Blank):
            raise document.error(
                placed.line, f"{said}, which takes a name. Write it with its colon and no quotes, as in :marta."
            )
        return self._entity(document.key(term), placed.line, sorts, said)

    def _entity(self, key: Name | Blank, line: int, sorts: tuple[str, ...], said: str) -> str:
        document, name = self._document, key if isinstance(key, Name) else Name("[]")
        target = document.subjects.get(key)
        sort = (
            "thing" if name == O.world else "predicate" if name.id in BUILT_IN_IDS else target.sort if target else None
        )
        if sort is None and "holding" in sorts and _CONCLUSION.fullmatch(name.id):
            return name.id
        if sort is None and name.id in document.report.flawed:
            raise AlreadyReportedError
        if target and document.has_no_kind(key):
            problem = f"{said} {target}, which is of no kind that the engine knows. {self._to_give_a_kind(target)}"
            raise document.error(line, problem, "undeclared-name")
        if sort is None:
            remedy = f"Declare it, as in: {spelt(name)} a o:{sorts[0].capitalize()} ."
            problem = f"{said} {spelt(name)}, which is not declared."
            raise document.undeclared(line, problem, name, document.declared_ids(sorts), remedy)
        if sort not in sorts:
            wanted = (
                "an entity"
                if sorts == ENTITY
                else "a record"
                if len(sorts) > 2
                else " or ".join(map(with_article, sorts))
            )
            raise document.error(
                line, f"{said} {spelt(name)}, which is {with_article(sort)}. Name {wanted} there.", "wrong-kind"
            )
        return name.id if target is None or name == O.world else document.id(target)

    def _claim(self, placed: Placed, depth: int) -> list[Any]:
        document = self._document
        items = document.items(placed.term)
        if items is None or len(items) not in (2, 3):
            raise document.error(
                placed.line,
                "a claim is ( :subject :predicate ), with an object if it takes one. Mend this one.",
                "claim-misfit",
            )
        # A date and a denial may lie within the last believer.
        if depth > MOST_NESTING + 2:
            raise document.error(
                placed.line,
                f"a claim is nested more than {MOST_NESTING} deep. Leave out some believers.",
                "claim-misfit",
            )
        if len(items) == 2 and items[0].term == O.not_.text:
            return ["not", self._claim(items[1], depth + 1)]
        if items[0].term == O.at.text:
            return self._dated(items, depth)
        subject = self._reference(items[0], ENTITY, f"{self.subject} has a claim about")
        if len(items) == 3 and items[1].term == O.believes.text:
            return [subject, "believes", self._claim(items[2], depth + 1)]
        predicate = self._reference(items[1], ("predicate",), f"{self.subject} has a claim with")
        takes = self._takes(predicate)
        if takes is not None and (takes == O.Nothing) == (len(items) == 3):
            remedy = "no object. Leave it out." if takes == O.Nothing else "an object. Add it."
            raise document.error(
                placed.line, f"{self.subject} has a claim with :{predicate}, which takes {remedy}", "claim-misfit"
            )
        return [subject, predicate, *(self._object(predicate, each) for each in items[2:])]

    def _dated(self, items: Sequence[Placed], depth: int) -> list[Any]:
        document, (date, line) = self._document, items[1]
        if isinstance(date, Iri | Blank):
            self._reference(items[1], ("event",), f"{self.subject} has a claim dated by")
            date = document.tick_of(document.subjects[document.key(date)])
        if len(items) != 3 or type(date) is not int or date < 0:
            problem = "a dated claim is ( o:at 10 ( :subject :predicate ) ), with a tick or an event. Mend this one."
            raise document.error(line, problem, "claim-misfit")
        return ["at", date, self._claim(items[2], depth + 1)]

    def _takes(self, predicate: str) -> Name | None:
        if predicate in BUILT_IN_IDS:
            return _BUILT_IN_TAKES.get(predicate, O.Nothing)
        declared = self._document.subjects[Name(predicate)]
        written = [Name(placed.term) for placed in declared.values(O.takes) if isinstance(placed.term, Iri)]
        return written[0] if written else word(declared.implied["takes"]) if "takes" in declared.implied else None

    def _object(self, predicate: str, placed: Placed) -> Any:
        takes, said = self._takes(predicate), f"{self.subject} has :{predicate}"
        if takes in (O.Entity, O.Value) and (takes == O.Entity) != isinstance(placed.term, Iri):
            remedy = (
                "a name. Write it with its colon and no quotes."
                if takes == O.Entity
                else 'a value. Write a "string" or a number.'
            )
            raise self._document.error(placed.line, f"{said}, which takes {remedy}", "claim-misfit")
        if isinstance(placed.term, Iri):
            return self._reference(placed, ENTITY, said)
        return self._literal(placed, said)

    def _is_document(self, term: object) -> bool:
        target = self._document.subjects.get(self._document.name(term)) if isinstance(term, Iri) else None
        return bool(target and target.values(O.document))

    def _is_undeclared(self) -> bool:
        key = self.subject.key
        is_typed = any(name in (TYPE, SUBCLASS_OF) for name, _ in self.subject.pairs)
        return isinstance(key, Name) and is_local(key) and not is_typed

    def _is_predicate(self, property_: Name) -> bool:
        declared = self._document.subjects.get(property_)
        return property_ != O.world and (
            property_.id in BUILT_IN_IDS or (declared is not None and declared.sort == "predicate")
        )

    def _plain_fact(self, predicate: Name, placed: Placed) -> list[Any]:
        if self.subject.sort not in (*ENTITY, "world") and self.subject.key != O.world:
            raise self._misplaced(predicate, placed, ())
        claim = [self.id, predicate.id]
        if self._takes(predicate.id) != O.Nothing:
            return [*claim, self._object(predicate.id, placed)]
        if not isinstance(placed.term, Truth):
            raise self._document.error(
                placed.line, f"{spelt(predicate)} takes nothing. Follow it with true or false.", "claim-misfit"
            )
        return claim if placed.term is Truth.TRUE else ["not", claim]

    def _misplaced(self, property_: Name, placed: Placed, allowed: tuple[str, ...]) -> OmniaError:
        document, subject = self._document, self.subject
        if isinstance(subject.key, Name) and document.has_no_kind(subject.key):
            problem = f"{subject} has {spelt(property_)}, but is of no kind that the engine knows."
            return document.error(placed.line, f"{problem} {self._to_give_a_kind(subject)}", "undeclared-name")
        if subject.sort is None:
            name = subject.key if isinstance(subject.key, Name) else Name("[]")
            remedy = f"Say what it is, as in: {spelt(name)} a o:Agent ."
            problem = f"{subject} has {spelt(property_)}, but is not declared."
            return document.undeclared(placed.line, problem, name, document.declared_ids(tuple(PROPERTIES)), remedy)
        remedy = (
            f"It may have {', '.join(map(_property, allowed))}."
            if allowed
            else "Only an entity can be a claim's subject."
        )
        close = did_you_mean(property_.id, (each for each in allowed if each != "label"), remedy, "o:")
        return document.error(
            placed.line,
            f"{subject} is {with_article(subject.sort)}, which has no {spelt(property_)}. {close}",
            "wrong-kind",
        )

    def _annotate(self, property_: Name, placed: Placed) -> None:
        document, key, term = self._document, self.subject.key, placed.term
        if is_local(property_) and not (property_ in document.subjects and document.subjects[property_].values(TYPE)):
            problem = f"{self.subject} has {spelt(property_)}, which is not declared."
            if property_.id in PROPERTIES.get(self.subject.sort or "", ()):
                raise document.error(
                    placed.line, f"{problem} Did you mean {_property(property_.id)}?", "undeclared-name"
                )
            remedy = f"Declare it, as in: {spelt(property_)} a o:Predicate ; o:takes o:Value ."
            raise document.undeclared(placed.line, problem, property_, document.declared_ids(("predicate",)), remedy)
        said: dict[str, Any] = {}
        if isinstance(term, Iri) and (property_ != TYPE or not term.startswith(NAMESPACE)):
            name = document.name(term)
            said = {"name": name.id if name.id in BUILT_IN_IDS else name.text}
        elif not isinstance(term, Iri) and isinstance(term, Tagged | str | int | float | Truth):
            said = {"value": term.text if isinstance(term, Tagged) else to_json(term)}
        if said and isinstance(key, Name):
            try:
                self.annotations.append(validated(Annotation, {"subject": key.id, "property": property_.text, **said}))
            except OmniaError as error:
                raise document.error(placed.line, error.problem) from None


def _property(name: str) -> str:
    return "rdfs:label" if name == "label" else f"o:{name}"


def _names(value: Any, id_: str) -> bool:
    if isinstance(value, list):
        return any(_names(each, id_) for each in value)
    return isinstance(value, str) and (value == id_ or f"{{:{id_}}}" in value)
