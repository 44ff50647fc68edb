"""What an id stands for, and whether a claim fits its predicate."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, cast

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.graph.store import Store
from omnia.graph.vocabulary import LABEL, TYPE, O, word
from omnia.knowledge.claims import Claim, SpeltClaim
from omnia.values import NAMESPACE, Name, Truth, Value, name_of

ENTITY = ("agent", "group", "place", "thing", "portal", "guise")
# Those who can seem to be there, to listen and to believe.
FIGURE = ("agent", "guise")
RECORD = ("fact", "holding", "telling", "event")
_SORTS: dict[Value, str] = {word(sort): sort for sort in (*ENTITY, *RECORD, "predicate", "guard", "feeling")}
_DEFINING = (
    *(TYPE, LABEL, O.stranger, O.persona, O.voice, O.parent, O.level, O.baseline, O.susceptibility, O.document),
    *(O.takes, O.cardinality, O.changes, O.visibility, O.blocks, O.reads, O.inverse, O.verb),
    *(O.from_, O.to, O.sound, O.sight, O.one_way, O.walkable),
)
# Suggestions come from the newest ids, so that a mistake is refused quickly in a world of any size.
_MOST_SUGGESTED = 3000


class Entry:
    """An id's sort and, for a declared one, the triples that define it. An author's class has the sort "term"."""

    def __init__(self, name: Name, pairs: Iterable[tuple[Name, Value]]) -> None:
        self.name = name
        self.definition = frozenset(pair for pair in pairs if pair[0] != TYPE or pair[1] in _SORTS)
        self.values = dict(self.definition)
        self.sort = _SORTS.get(self.values.get(TYPE, ""), "term")
        self.label = str(self.values.get(LABEL, name.id))
        self.stranger = str(self.values.get(O.stranger, self.label))


def with_article(sort: str) -> str:
    return f"{'an' if sort[0] in 'aeiou' else 'a'} {sort.replace('fact', 'Fact')}"


def _either(sorts: Collection[str]) -> str:
    return {ENTITY: "an entity", RECORD: "a record"}.get(tuple(sorts)) or " or ".join(map(with_article, sorts))


class Catalog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: dict[Name, Entry] = {}
        self._converses: dict[Name, Name] | None = None
        self._stamp = (-1, -1)

    def refresh(self) -> None:
        """Drop what is cached if this version's declarations may be other ones."""
        stamp = self._store.version.declared, self._store.abandoned_writes
        if stamp != self._stamp:
            self._stamp = stamp
            self.forget()

    def forget(self) -> None:
        self._entries.clear()
        self._converses = None

    def entries(self, names: Iterable[Name]) -> dict[Name, Entry]:
        """The entries of those names that stand for something."""
        wanted = set(names)
        found = {name: self._entries[name] for name in wanted if name in self._entries}
        codes = self._store.terms.codes(wanted - found.keys())
        by_code = {
            code: name for name, code in codes.items() if isinstance(name, Name) and self._store.terms.is_stored(code)
        }
        pairs: dict[int, list[tuple[Name, Value]]] = {}
        for code, property_, value in self._store.about(by_code, _DEFINING):
            pairs.setdefault(code, []).append((property_, value))
        for code, name in by_code.items():
            if code in pairs and (entry := Entry(name, pairs[code])).definition:
                found[name] = entry
                if entry.sort not in (*RECORD, "feeling"):
                    self._entries[name] = found[name]
        return found

    def entry(self, name: Name) -> Entry:
        """The entry of a name that the graph gave."""
        return self._entries.get(name) or self.entries((name,))[name]

    def require(self, id_: str, role: str, sorts: Collection[str]) -> Entry:
        name = name_of(id_)
        entry = self._entries.get(name) or self.entries((name,)).get(name)
        if entry is None or id_.startswith(NAMESPACE):
            is_record = set(sorts) <= set(RECORD)
            remedy = did_you_mean(id_, self.ids(sorts), "Write it first." if is_record else "Declare it first.")
            problem = "does not exist" if is_record else "is not declared"
            raise OmniaError(
                "not-found", f"{role} {brief(id_)} {problem}. {remedy}", about=id_, finding="undeclared-name"
            )
        if entry.sort not in sorts:
            problem = f"{role} {id_} is {with_article(entry.sort)}. Name {_either(sorts)} there."
            raise OmniaError("invalid", problem, about=id_, finding="wrong-kind")
        return entry

    def agent(self, id_: str, role: str) -> Name:
        return self.require(id_, role, ("agent",)).name

    def figure(self, id_: str, role: str) -> Name:
        """An agent or a guise."""
        entry = self._entries.get(name_of(id_)) or self.entries((name_of(id_),)).get(name_of(id_))
        return entry.name if entry and entry.sort == "guise" else self.agent(id_, role)

    def party(self, id_: str, role: str) -> Name:
        """An agent or a document."""
        entry = self._entries.get(name_of(id_)) or self.entries((name_of(id_),)).get(name_of(id_))
        return entry.name if entry and O.document in entry.values else self.agent(id_, role)

    def ids(self, sorts: Iterable[str]) -> list[str]:
        return [name.id for sort in sorts for name in self._store.subjects(TYPE, word(sort), _MOST_SUGGESTED)]

    def converses(self) -> dict[Name, Name]:
        """Each symmetric or inverse predicate's other spelling."""
        if self._converses is None:
            store = self._store
            names = {code: name for name, code in store.terms.codes(store.subjects(TYPE, O.Predicate)).items()}
            pairs = [
                (cast(Name, names[code]), cast(Name, other)) for code, _, other in store.about(names, (O.inverse,))
            ]
            self._converses = dict(pairs) | {other: name for name, other in pairs}
        return self._converses

    def spelt(self, claim: Claim) -> list[Any]:
        """A claim as requests spell it."""
        value = None if self.entry(claim.predicate).values[O.takes] == O.Nothing else claim.object
        believers = tuple(name.id for name in claim.believers)
        return SpeltClaim(believers, claim.subject.id, claim.predicate.id, value, claim.affirms, claim.at).to_json()

    def resolve(self, spelt: SpeltClaim) -> Claim:
        believers = tuple(self.figure(id_, "the believer") for id_, _ in groupby(spelt.believers))
        subject = self.require(spelt.subject, "the subject", ENTITY).name
        predicate = self.require(spelt.predicate, "the predicate", ("predicate",))
        takes, value = predicate.values[O.takes], spelt.object
        if takes == O.Nothing and value is None:
            value = Truth.TRUE
        elif takes == O.Entity and isinstance(value, str):
            value = self.require(value, "the object", ENTITY).name
        elif takes != O.Value or value is None:
            wanted = {O.Nothing: "no object. Leave it out.", O.Entity: "an entity. Give its id as the object."}
            remedy = (
                wanted.get(takes, "a value. Give a string, a number or a boolean.") if isinstance(takes, Name) else ""
            )
            raise OmniaError(
                "invalid", f"{spelt.predicate} takes {remedy}", about=spelt.predicate, finding="claim-misfit"
            )
        if spelt.at is not None and predicate.values[O.changes] != Truth.TRUE:
            problem = f"{spelt.predicate} does not change, so it takes no date. Leave that out."
            raise OmniaError("invalid", problem, about=spelt.predicate, finding="claim-misfit")
        return Claim(believers, subject, predicate.name, value, spelt.affirms, spelt.at)


def clashes(catalog: Catalog, spelt: Sequence[SpeltClaim]) -> Iterator[tuple[int, int]]:
    """The positions of two claims, the earlier first, that cannot both stand in one commit of a source."""
    converses = catalog.converses()
    answers: dict[object, tuple[object, int]] = {}
    for n, each in enumerate(spelt):
        try:
            _, subject, predicate, value, affirms, _ = catalog.resolve(each)
        except OmniaError:
            continue  # The commit itself will say what is wrong.
        spellings: list[tuple[Value, Name, Value]] = [(subject, predicate, value)]
        if predicate in converses:
            spellings.append((value, converses[predicate], subject))
        questions: dict[object, object] = dict.fromkeys(spellings, affirms)
        questions |= {(s, p): o for s, p, o in spellings if affirms and catalog.entry(p).values[O.cardinality] == O.One}
        earlier = [answers[q][1] for q, answer in questions.items() if q in answers and answers[q][0] != answer]
        if earlier:
            yield earlier[0], n
        else:
            answers |= {question: (answer, n) for question, answer in questions.items()}
