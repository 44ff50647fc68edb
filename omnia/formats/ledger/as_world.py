"""A ledger as a world: a copy in memory, which takes no writes."""

from collections.abc import Iterator
from pathlib import Path

from omnia import bundled
from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.formats.ledger import file
from omnia.graph import files
from omnia.graph.store import Store
from omnia.graph.vocabulary import DEFAULT_NAMESPACE, TYPE
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.session import EngineName, Session
from omnia.knowledge.requests.base import validated
from omnia.knowledge.requests.declarations import Declare
from omnia.knowledge.requests.writes import Commit
from omnia.knowledge.upkeep import derivation
from omnia.knowledge.write import declare, transaction
from omnia.values import BUILT_IN_IDS, PREFIXES, nfc

RULES = "ledger/world/relations.dl"
# Each column is a property of the same name, for SPARQL. All but Id are also predicates, for claims.
_COLUMNS = {
    "Text": {"id": "text", "takes": "value", "reads": "{s} reads: {o}"},
    "Source": {"id": "source", "takes": "value", "reads": "{s} comes from {o}."},
    "FactId": {"id": "resolves", "takes": "entity", "reads": "{s} resolves {o}."},
    "Answer": {"id": "answer", "takes": "value", "reads": "{s} answers: {o}"},
    "ResolvedBy": {"id": "resolved-by", "takes": "value", "reads": "{s} was given by {o}."},
}
_RESERVED = {*BUILT_IN_IDS, "not", "believes", "Evidence", "Resolution", "Id", *_COLUMNS}
_LONGEST_ID = 200


def opened(path: Path, engine: EngineName, limits: Limits) -> Session:
    facts = file.read(path)
    first = declare.built_in(), rulebook.constants(), derivation.layout()
    store = Store.create(files.in_memory(), str(path), DEFAULT_NAMESPACE, *first)
    session = Session(store, engine, limits)
    for request in _requests(facts):
        transaction.write(session, request)
    store.refusal = OmniaError("invalid", f"{path} is a ledger, which is read-only as a world. Use `omnia ledger`.")
    return session


def _rows(facts: list[file.Fact]) -> Iterator[tuple[str, str, dict[str, str | int]]]:
    """The id, class and columns of each row. A fact keeps its own id unless that cannot be one in a world."""
    taken = _RESERVED | {predicate["id"] for predicate in _COLUMNS.values()}
    usable = {fact.id for fact in facts if _is_usable(fact.id)} - taken
    taken |= usable

    def fresh(id_: str) -> str:
        while id_ in taken:
            id_ += "_"
        taken.add(id_)
        return id_

    for position, fact in enumerate(facts, 1):
        id_ = fact.id if fact.id in usable else fresh(f"fact-{position}")
        yield id_, "Evidence", {"Id": fact.id, "Text": fact.text, "Source": fact.source}
        for each in fact.resolutions:
            columns = {"FactId": id_, "Answer": each.answer, "ResolvedBy": each.resolved_by}
            yield fresh(f"resolution-{each.id}"), "Resolution", {"Id": each.id, **columns}


def _is_usable(id_: str) -> bool:
    return 0 < len(id_) <= _LONGEST_ID and id_ == nfc(id_).strip() and id_.isprintable() and ":" not in id_


def _requests(facts: list[file.Fact]) -> Iterator[Declare | Commit]:
    rows = list(_rows(facts))
    cells = [(id_, column, value) for id_, _, columns in rows for column, value in columns.items()]
    typed = [(column, PREFIXES["rdf"] + "Property") for column in ("Id", *_COLUMNS)] + [row[:2] for row in rows]
    declared = {
        "entities": [{"id": id_, "kind": "thing"} for id_, _, _ in rows],
        "predicates": [{**predicate, "cardinality": "one"} for predicate in _COLUMNS.values()],
        "annotations": [
            *({"subject": id_, "property": TYPE.text, "name": class_} for id_, class_ in typed),
            *(
                {"subject": id_, "property": column, "name" if column == "FactId" else "value": value}
                for id_, column, value in cells
            ),
        ],
        "rules": (bundled.RULES / RULES).read_text("utf-8"),
        "provenance": [{"file": f"rules/{RULES}", "line": 1, "start": 1}],
    }
    yield validated(Declare, declared)
    if cells:
        claims = ([id_, _COLUMNS[column]["id"], value] for id_, column, value in cells if column != "Id")
        records = [{"kind": "fact", "claim": claim, "classification": "narrator"} for claim in claims]
        yield validated(Commit, {"tick": 0, "records": records})
