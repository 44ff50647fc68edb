"""A source's triples, by subject: the world's namespace, what class each thing is, and whether its names exist."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import is_

from omnia.errors import OmniaError, brief, did_you_mean, nearest
from omnia.formats.source.report import Report
from omnia.formats.source.turtle import Blank, Iri, Items, Placed, Statement, Term
from omnia.graph import vocabulary
from omnia.graph.vocabulary import FIRST, NIL, REST, SUBCLASS_OF, TYPE, O, is_local, spelt
from omnia.knowledge.claims import digest
from omnia.values import BUILT_IN_IDS, NAMESPACE, PREFIXES, Name

LEVELS = {O.Region: "region", O.Location: "location", O.Poi: "poi"}
_SORTS = {
    **dict.fromkeys(LEVELS, "place"),
    **{
        vocabulary.word(sort): sort
        for sort in (
            *("world", "agent", "group", "place", "thing", "portal", "predicate", "guard", "guise"),
            *("event", "fact", "holding", "telling", "transition", "expectation", "rules", "feeling", "advance"),
            *("scene", "ending"),
        )
    },
}
# What an ontology editor says of a property, as the fields of a predicate. `inverse` is filled in with its own id.
_OWL_PROPERTIES: dict[Name, dict[str, str]] = {
    Name(PREFIXES["owl"] + class_): fields
    for class_, fields in {
        "ObjectProperty": {"takes": "entity"},
        "DatatypeProperty": {"takes": "value"},
        "SymmetricProperty": {"takes": "entity", "inverse": ""},
        "FunctionalProperty": {"cardinality": "one"},
    }.items()
}
_EQUIVALENT, _INTERSECTION = (Name(PREFIXES["owl"] + local) for local in ("equivalentClass", "intersectionOf"))
_DRAWN = (O.Doubt, O.Trust, O.Reasoning)
_UNSEEN = (O.claim, O.intent, O.source, O.concluded, O.allow, O.provenance, O.after)
_RDFS_TERMS = (
    *("label", "comment", "subClassOf", "subPropertyOf", "domain", "range", "seeAlso", "isDefinedBy", "member"),
    *("Class", "Resource", "Literal", "Datatype", "Container", "ContainerMembershipProperty"),
)


@dataclass
class Subject:
    key: Name | Blank
    line: int
    pairs: list[tuple[Name, Placed]] = field(default_factory=list)
    # The vocabulary's classes that it belongs to, through an author's own too.
    classes: frozenset[Name] = frozenset()
    sort: str | None = None
    # The fields that its OWL classes imply.
    implied: dict[str, str] = field(default_factory=dict)

    def values(self, property_: Name) -> list[Placed]:
        return [placed for name, placed in self.pairs if name == property_]

    def __str__(self) -> str:
        return spelt(self.key) if isinstance(self.key, Name) else f"this {self.sort or 'blank node'}"


class Document:
    def __init__(self, statements: Sequence[Statement], report: Report) -> None:
        self.report = report
        self.error = report.error
        self._known_terms = functools.cache(self._is_known_term)
        statements = [checked for statement in statements if (checked := self._in_vocabulary(statement))]
        self.world_iri, self.namespace = self._find_world(statements)
        self.name = functools.cache(self._name)
        self.subjects: dict[Name | Blank, Subject] = {}
        for subject, predicate, object_ in statements:
            if not isinstance(subject.term, Iri | Blank) or not isinstance(predicate.term, Iri):
                report.add(
                    self.error(
                        subject.line, "a statement starts with a :name, then a property. Mend this one.", "syntax"
                    )
                )
            # Editors repeat the vocabulary's own definitions.
            elif not str(subject.term).startswith(NAMESPACE) or (
                subject.term == O.world.text and predicate.term != TYPE.text
            ):
                key = self.key(subject.term)
                if key not in self.subjects:
                    self.subjects[key] = Subject(key, subject.line)
                self.subjects[key].pairs.append((self.name(predicate.term), object_))
        self._add_implied_classes()
        self._above = functools.cache(self._classes_above)
        self.declared_ids = functools.cache(self._declared_ids)
        for each in self.subjects.values():
            try:
                self._classify(each)
            except OmniaError as error:
                report.add(error, each.key.id if isinstance(each.key, Name) else None)
        self._warn_of_near_namespaces()

    def has_no_kind(self, key: Name | Blank) -> bool:
        """Whether it is described, but only by classes that mean nothing to the engine."""
        subject = self.subjects.get(key)
        if subject is None or subject.sort is not None or subject.key == O.world:
            return False
        return bool(subject.values(TYPE)) and subject.key.id not in self.report.flawed

    def _add_implied_classes(self) -> None:
        """A class is a subclass of its equivalents, and of each class in an intersection that it is in."""
        stated = [(each, *pair) for each in self.subjects.values() for pair in each.pairs]
        for subject, property_, placed in (each for each in stated if each[1] in (_EQUIVALENT, SUBCLASS_OF)):
            if isinstance(placed.term, Blank) and placed.term in self.subjects:
                lists = self.subjects[placed.term].values(_INTERSECTION)
                above = [member for each in lists for member in self.items(each.term) or ()]
            else:
                above = [placed] if property_ == _EQUIVALENT else []
            for each in above:
                name = self.name(each.term) if isinstance(each.term, Iri) else None
                if name and (name in self.subjects or not is_local(name)):
                    subject.pairs.append((SUBCLASS_OF, each))
                if name and each is placed and name in self.subjects and isinstance(subject.key, Name):
                    mine = Iri(vocabulary.iri_for(subject.key, self.namespace))
                    self.subjects[name].pairs.append((SUBCLASS_OF, Placed(mine, each.line)))

    def _warn_of_near_namespaces(self) -> None:
        stem = re.escape(re.sub("^https?:", "", self.namespace).rstrip("#/"))
        near = re.compile(rf"(?:https?:)?{stem}[#/]+(?=[^#/]+\Z)", re.IGNORECASE)
        for subject in self.subjects.values():
            if subject.sort and isinstance(subject.key, Name) and (match := near.match(subject.key.text)):
                problem = (
                    f"ids lie in two namespaces: the world's is <{self.namespace}> and {subject} is in <{match[0]}>, "
                    f"so its id is that whole IRI and not {subject.key.text[match.end() :]}. Spell the two alike."
                )
                self.report.warn(subject.line, problem, "two-namespaces")

    def undeclared(self, line: int, problem: str, name: Name, known: Sequence[str], remedy: str) -> OmniaError:
        # Comparing every slip with every name would cost their product.
        hint = did_you_mean(name.id, known if len(self.report.errors) * len(known) < 200_000 else (), remedy, ":")
        return self.error(line, f"{problem} {hint}", "undeclared-name")

    def key(self, term: Iri | Blank) -> Name | Blank:
        return self.name(term) if isinstance(term, Iri) else term

    def tick_of(self, event: Subject) -> int:
        tick = next((placed.term for placed in event.values(O.tick)), 0)
        if type(tick) is not int or tick < 0:
            problem = f"{event} has no tick to date a claim by. Write its o:tick as a whole number from 0."
            raise self.error(event.values(O.tick)[0].line, problem)
        if event.values(O.when) and [placed.term for placed in event.values(O.until)] != [tick]:
            problem = (
                f"{event} is a scene, so nothing can be dated by it. Date by a tick, or make its o:until its o:tick."
            )
            raise self.error(event.values(O.when)[0].line, problem)
        return tick

    def of_sort(self, *sorts: str) -> list[Subject]:
        return [subject for subject in self.subjects.values() if subject.sort in sorts]

    def id(self, subject: Subject, seen: tuple[Subject, ...] = ()) -> str:
        """A blank node is named by what is said of it, so that its place in the file does not matter."""
        if isinstance(subject.key, Name):
            return subject.key.id
        if any(subject is other for other in seen):
            raise self.error(subject.line, f"{subject} leads back to itself. Give it a :name.")
        said = sorted(
            {(name, f"{name.text} {self._content(placed.term, (*seen, subject))}") for name, placed in subject.pairs}
        )
        # Ids give the order of writing, so what its reader cannot see comes last.
        plain = [text for name, text in said if name not in _UNSEEN]
        claim = [text for name, text in said if name == O.claim]
        return f"{subject.sort}-{digest(*plain)[:4]}{digest(*claim)[:2]}{digest(*(text for _, text in said))[:10]}"

    def _content(self, term: Term, seen: tuple[Subject, ...]) -> str:
        if (items := self.items(term)) is not None:
            return str([self._content(item.term, seen) for item in items])
        if isinstance(term, Blank):
            return self.id(self.subjects[term], seen) if term in self.subjects else "[]"
        return f"<{self.name(term).text}>" if isinstance(term, Iri) else repr(term)

    def items(self, term: Term) -> Sequence[Placed] | None:
        """The members of a list, whether it is written in brackets or with rdf:first and rdf:rest."""
        if isinstance(term, Items):
            return term.items
        items: list[Placed] = []
        while isinstance(term, Blank) and term in self.subjects and len(items) <= len(self.subjects):
            first, rest = self.subjects[term].values(FIRST), self.subjects[term].values(REST)
            if len(first) != 1 or len(rest) != 1:
                return None
            items.append(first[0])
            term = rest[0].term
        if items and isinstance(term, Items):
            return [*items, *term.items]
        return items if items and term == NIL.text else None

    def _name(self, iri: Iri) -> Name:
        return O.world if iri == self.world_iri else vocabulary.name_for(iri, self.namespace)

    def _find_world(self, statements: Sequence[Statement]) -> tuple[str, str]:
        world = O.World.text
        worlds = {s.term: s.line for s, p, o in statements if o.term == world and p.term == TYPE.text}
        if not worlds:
            start = "this file declares no world" if statements else "this file is empty"
            prefixes = f"@prefix : <https://example.org/my-world#> . @prefix o: <{NAMESPACE}> ."
            raise self.error(1, f"{start}. Begin it with: {prefixes} : a o:World .", "no-world")
        iri, *others = worlds
        if others:
            raise self.error(
                worlds[others[0]], "a source has one o:World. For a place, write: a o:Place ; o:level o:World."
            )
        if not isinstance(iri, Iri) or iri.startswith(NAMESPACE):
            raise self.error(worlds[iri], "the world needs a namespace of its own. Write it as `: a o:World`.")
        named = {s.term for s, _, _ in statements if isinstance(s.term, str)}
        beneath = (iri + mark for mark in "#/" if any(each.startswith(iri + mark) for each in named))
        return iri, next(beneath, iri[: max(map(iri.rfind, "#/:")) + 1])

    def _is_known_term(self, iri: str) -> bool:
        vocabularies = ((NAMESPACE, vocabulary.terms()), (PREFIXES["rdfs"], _RDFS_TERMS))
        return all(
            iri.removeprefix(namespace) in (iri, "") or iri.removeprefix(namespace) in known
            for namespace, known in vocabularies
        )

    def _in_vocabulary(self, statement: Statement) -> Statement | None:
        """With each misspelt term reported, and then taken for the nearest, so that the rest can be checked."""
        s, p, o = map(self._mended, statement)
        return (s, p, o) if s and p and o else None

    def _mended(self, placed: Placed) -> Placed | None:
        term = placed.term
        if isinstance(term, Items):
            items = [mended for item in term.items if (mended := self._mended(item))]
            if len(items) < len(term.items):
                return None
            return placed if all(map(is_, items, term.items)) else Placed(Items(tuple(items)), placed.line)
        if not isinstance(term, Iri) or self._known_terms(term):
            return placed
        prefix, known = ("o", vocabulary.terms()) if term.startswith(NAMESPACE) else ("rdfs", frozenset(_RDFS_TERMS))
        local = term.removeprefix(PREFIXES[prefix])
        meant, close = ("rdfs", local) if local in _RDFS_TERMS else (prefix, nearest(local, known))
        remedy = f"Did you mean {meant}:{close}?" if close else f"For one of the world's own, write :{local}."
        self.report.add(
            self.error(placed.line, f"{prefix}:{brief(local)} is not in the vocabulary. {remedy}", "unknown-term")
        )
        return Placed(Iri(PREFIXES[meant] + close), placed.line) if close else None

    def _classes_above(self, class_: Name) -> frozenset[Name]:
        found, waiting = {class_}, [class_]
        while waiting:
            name = waiting.pop()
            if name not in _SORTS and name in self.subjects:
                above = {
                    self._known_class(each)
                    for each in self.subjects[name].values(SUBCLASS_OF)
                    if isinstance(each.term, Iri)
                }
                waiting += above - found
                found |= above
        return frozenset(found & _SORTS.keys())

    def _known_class(self, placed: Placed) -> Name:
        name = self.name(placed.term)
        if name in _DRAWN:
            remedy = "Write a rule for o:concludes, o:doubts or o:trusts."
            raise self.error(placed.line, f"only the engine writes an {spelt(name)}. {remedy}", "wrong-kind")
        if is_local(name) and name not in self.subjects:
            if vocabulary.word(name.id) in _SORTS:
                raise self.error(
                    placed.line,
                    f"the class {spelt(name)} is not declared. Did you mean o:{name.id.capitalize()}?",
                    "undeclared-name",
                )
            classes = [
                each.key.id
                for each in self.subjects.values()
                if isinstance(each.key, Name) and each.values(SUBCLASS_OF)
            ]
            remedy = f"Add: {spelt(name)} rdfs:subClassOf o:Thing ."
            raise self.undeclared(placed.line, f"the class {spelt(name)} is not declared.", name, classes, remedy)
        return name

    def _classify(self, subject: Subject) -> None:
        types = [placed for placed in subject.values(TYPE) if isinstance(placed.term, Iri)]
        subject.classes = frozenset().union(*(self._above(self._known_class(placed)) for placed in types))
        sorts = sorted({_SORTS[class_] for class_ in subject.classes})
        if types:
            subject.line = types[0].line
        if len(sorts) > 1:
            raise self.error(
                types[-1].line,
                f"{subject} is both of kind {sorts[0]} and of kind {sorts[1]}. Give each its own name.",
                "wrong-kind",
            )
        subject.sort = sorts[0] if sorts else None
        if isinstance(subject.key, Name) and (subject.sort == "predicate" or (not sorts and is_local(subject.key))):
            for fields in (_OWL_PROPERTIES.get(self.name(placed.term), {}) for placed in types):
                subject.implied |= {field: value or subject.key.id for field, value in fields.items()}
            subject.sort = "predicate" if "takes" in subject.implied else subject.sort
        if subject.sort == "world" and subject.key != O.world:
            raise self.error(subject.line, "a source has one o:World. For a place, write: a o:Place ; o:level o:World.")

    def _declared_ids(self, sorts: tuple[str, ...]) -> list[str]:
        built_in = BUILT_IN_IDS - {"world"} if "predicate" in sorts else ()
        return [*built_in, *(each.key.id for each in self.of_sort(*sorts) if isinstance(each.key, Name))]
