"""The steps and scenes that an author wrote for play, in the save and in the new source."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from omnia.knowledge.requests.declarations import Scene
from omnia.knowledge.requests.writes import Commit, Event, Fact, Feeling, Holding, Transmit, of_scene
from omnia.patch.counterparts import Counterparts, is_made_up, paired
from omnia.patch.replies import Change
from omnia.story.turn.script import Cue, tick_of
from omnia.values import Name, name_of

Record = Event | Fact | Holding | Feeling | Transmit
# What a patch may change in a record that has been played.
RETOLD = ("label", "text", "speech", "keywords", "classification", "guards", "provenance")
_MEANING = ("kind", "claim", "holder", "from", "to", "at", "actor", "says", "lies", "shows", "sets", "does", "about")


class Authored(NamedTuple):
    id: str
    tick: int
    requests: list[Any]
    cue: Cue | None = None

    @property
    def records(self) -> list[Record]:
        found = ([each.event, *each.records] if isinstance(each, Commit) else [each] for each in self.requests)
        return [record for some in found for record in some if isinstance(record, Record)]


def authored(cues: Iterable[Cue], scenes: Iterable[Scene]) -> dict[str, Authored]:
    return {
        **{each.name: Authored(each.name, tick_of(each), [each.request], each) for each in cues},
        **{each.id: Authored(each.id, each.since, of_scene(each.requests, each.since)) for each in scenes},
    }


@dataclass
class Plan:
    """What to do about them."""

    # By its name in the save, each record that has been played, as the new source tells it.
    retold: dict[Name, Record] = field(default_factory=dict)
    # The records that a played step has gained, by its first record.
    added: dict[Name, list[Fact | Holding | Feeling]] = field(default_factory=dict)
    # New steps whose tick has passed.
    late: list[Cue] = field(default_factory=list)
    # The ids of the new source's steps and scenes that have happened.
    done: set[str] = field(default_factory=set)
    conflicts: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def plan(old: dict[str, Authored], new: dict[str, Authored], names: Counterparts, played: set[Name], now: int) -> Plan:
    """`played` has the names of the records that were written in play, and the ids of the scenes."""
    made, left = Plan(), [each for each in old if is_made_up(each) and each not in new]
    fresh = new.keys() - set(map(names.id, old))
    unnamed = paired(
        *({id_: _marks(steps[id_].records, names) for id_ in ids} for steps, ids in ((old, left), (new, sorted(fresh))))
    )
    same = {id_: unnamed.get(id_, names.id(id_)) for id_ in old}
    for id_, step in old.items():
        other, has_passed = new.get(same[id_]), step.cue is not None and step.tick <= now
        ids = {name_of(each.id) for each in step.records if each.id}
        has_happened = not played.isdisjoint({name_of(id_), *ids}) or (has_passed and not ids)
        if has_happened and other is None:
            remedy = "Put it back or, if it has a new id, say so with o:was."
            made.conflicts.append(f"{_called(id_)} has happened in play, and the new source drops it. {remedy}")
        elif has_happened and other is not None:
            made.done.add(other.id)
            _retell(made, step, other, names)
        if step.cue is not None:
            made.changes += _changes(step, other, names)
    passed = {same[id_] for id_, step in old.items() if step.cue and step.tick <= now} | made.done
    made.late += (each.cue for each in new.values() if each.cue and each.tick <= now and each.id not in passed)
    made.late.sort(key=tick_of)
    known = {same[id_] for id_, step in old.items() if step.cue}
    made.changes += (Change(change="added", kind="step", id=id_) for id_ in new if new[id_].cue and id_ not in known)
    return made


def _retell(made: Plan, old: Authored, new: Authored, names: Counterparts) -> None:
    before, after = old.records, new.records
    by_id = {each.id: n for n, each in enumerate(after) if each.id}
    pairs = {n: by_id[names.id(each.id)] for n, each in enumerate(before) if each.id and names.id(each.id) in by_id}
    pairs |= paired(
        {n: _marks([each], names) for n, each in enumerate(before) if n not in pairs and is_made_up(each.id or _ANY)},
        {n: _marks([each], names) for n, each in enumerate(after) if n not in pairs.values()},
    )
    for n, record in enumerate(before):
        if n not in pairs or _marks([record], names)[0] != _marks([after[pairs[n]]], names)[0]:
            its = f":{record.id}" if record.id and not is_made_up(record.id) else "one of its records"
            what = f"changes more than the words of {its}" if n in pairs else f"drops or changes {its}"
            remedy = "Put that back, and correct it by a later step or a scene."
            made.conflicts.append(f"{_called(old.id)} has happened in play, and the new source {what}. {remedy}")
        elif record.id is not None:
            made.retold[name_of(record.id)] = after[pairs[n]]
            names.add(name_of(record.id), name_of(after[pairs[n]].id or record.id))
    gained = [
        each for n, each in enumerate(after) if n not in pairs.values() and isinstance(each, Fact | Holding | Feeling)
    ]
    # An event's witnesses are in its own commit, so this one merely knows.
    gained = [
        each.model_copy(update={"via": "authored"}) if getattr(each, "via", "") == "witnessed" else each
        for each in gained
    ]
    if gained and (first := next((each.id for each in before if each.id), None)):
        made.added[name_of(first)] = gained
    elif gained:
        made.late.append(Cue(name=new.id, needs=[], request=Commit(tick=old.tick, records=gained)))


_ANY = f"fact-{'0' * 12}"


def _marks(records: list[Record], names: Counterparts) -> tuple[object, str]:
    dumps = [names.request(each.model_dump(mode="json", exclude_none=True)) for each in records]
    meant = ({name: _unordered(name, each.get(name)) for name in _MEANING} for each in dumps)
    said = (each.get(name, "") for each in dumps if "claim" not in each for name in ("label", "text", "speech"))
    return repr(sorted(map(repr, meant))), " ".join(said)


def _unordered(name: str, value: object) -> object:
    """A source sorts these by their ids."""
    return sorted(value, key=repr) if isinstance(value, list) and name != "claim" else value


def _changes(old: Authored, new: Authored | None, names: Counterparts) -> Iterator[Change]:
    if new is None or new.cue is None:
        yield Change(change="removed", kind="step", id=old.id)
    elif new.id != old.id and not is_made_up(old.id):
        yield Change(change="renamed", kind="step", id=new.id, was=old.id)
    elif old.cue and _content(old.cue.model_dump(mode="json")) != _content(new.cue.model_dump(mode="json")):
        yield Change(change="changed", kind="step", id=new.id)


def _content(part: Any) -> Any:
    if isinstance(part, dict):
        return {name: _content(each) for name, each in part.items() if name != "provenance"}
    return [_content(each) for each in part] if isinstance(part, list) else part


def _called(id_: str) -> str:
    return id_ if " " in id_ else f":{id_}"
