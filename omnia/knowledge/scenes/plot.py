"""A world's scenes and endings, as they were declared and as they stand."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TypeVar, cast

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.graph.vocabulary import LABEL, TYPE, O
from omnia.knowledge.claims import digest
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.declarations import Ending, Scene
from omnia.values import NAMESPACE, Name, Value, name_of

T = TypeVar("T", Scene, Ending)
_PROPERTIES = (O.id, O.when, O.since, O.until, O.after, O.requests, LABEL, O.text, O.outcome, O.provenance)


class Plot(NamedTuple):
    """Each by its id, the least first."""

    scenes: dict[str, Scene]
    endings: dict[str, Ending]

    @property
    def is_empty(self) -> bool:
        return not self.scenes and not self.endings

    @property
    def all(self) -> list[Scene | Ending]:
        return [*self.endings.values(), *self.scenes.values()]

    def scene(self, id_: str) -> Scene:
        return _required(self.scenes, id_, "scene")

    def ending(self, id_: str) -> Ending:
        return _required(self.endings, id_, "ending")


def _required(declared: dict[str, T], id_: str, sort: str) -> T:
    if id_ not in declared:
        listed = f"The {sort}s are {brief(', '.join(declared), 200)}." if declared else "The world has none."
        raise OmniaError("not-found", f"there is no {sort} {brief(id_)}. {did_you_mean(id_, declared, listed)}")
    return declared[id_]


def sort_of(each: Scene | Ending) -> str:
    return "scene" if isinstance(each, Scene) else "ending"


def node_of(each: Scene | Ending) -> Name:
    """Not its id, which a record may have too."""
    return Name(f"{NAMESPACE}{sort_of(each)}:{digest(each.id)}")


def of(session: Session) -> Plot:
    return session.from_declarations(_declared)


def heeds_time(session: Session) -> bool:
    """Whether anything can come of an `advance`."""
    return session.reasons or not of(session).is_empty


def _declared(session: Session) -> Plot:
    return Plot(
        {fields["id"]: Scene.model_construct(**fields) for fields in _nodes(session, O.Scene)},
        {fields["id"]: Ending.model_construct(**fields) for fields in _nodes(session, O.Ending)},
    )


def _nodes(session: Session, class_: Name) -> list[dict[str, Any]]:
    store = session.store
    nodes: dict[int, dict[str, Any]] = {code: {} for code in store.terms.codes(store.subjects(TYPE, class_)).values()}
    for code, property_, value in sorted(store.about(nodes, _PROPERTIES), key=lambda triple: str(triple[2])):
        field = "label" if property_ == LABEL else property_.id
        if field == "after":
            nodes[code].setdefault(field, []).append(value)
        elif field in ("requests", "provenance"):
            nodes[code][field] = json.loads(str(value))
        else:
            nodes[code][field] = value.id.lower() if isinstance(value, Name) else value
    return sorted(nodes.values(), key=lambda fields: fields["id"])


def played(session: Session) -> dict[str, int]:
    """The tick of each scene that has been played."""
    return dict(_marked(session, O.Scene, O.played))


def lacks(session: Session, scene: Scene, played: Collection[str]) -> list[str]:
    """Those of the scenes and records that it comes after which have not been played or written."""
    records = [name_of(id_) for id_ in scene.after if id_ not in of(session).scenes]
    written = session.catalog.entries(records) if records else {}
    return [id_ for id_ in scene.after if id_ not in played and name_of(id_) not in written]


def reached(session: Session) -> tuple[Ending, int] | None:
    """The ending that has been reached, and its tick."""
    endings = of(session).endings
    marks = _marked(session, O.Ending, O.reached) if endings and session.store.has(O.reached) else ()
    return next(((endings[id_], tick) for id_, tick in marks), None)


def _marked(session: Session, class_: Name, mark: Name) -> Iterator[tuple[str, int]]:
    store = session.store
    nodes: dict[int, dict[Name, Value]] = store.describe(
        store.terms.codes(store.subjects(TYPE, class_)).values(), O.id, mark
    )
    return ((cast(str, each[O.id]), cast(int, each[mark])) for each in nodes.values() if mark in each)
