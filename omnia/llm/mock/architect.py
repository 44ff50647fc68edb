"""The mock's Architect. It knows the verbs of adventure games, and lets anything else succeed and change nothing."""

import json
import re
from typing import Any, NamedTuple

from omnia.llm.mock.reading import entries, given, spots
from omnia.llm.model import Request
from omnia.text import english

Delta = dict[str, Any]
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604_800, "month": 2_592_000}
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_COUNTS |= {"seven": 7, "eight": 8, "nine": 9, "twelve": 12, "twenty": 20, "thirty": 30, "few": 3, "several": 3}
_NEEDS_A_THING = "takes|grabs|picks|steals|drops|puts|places|gives|hands|shows|opens|closes|shuts|locks|unlocks"
_GOES = "goes|walks|runs|enters|leaves|climbs|moves|heads|steps|hides"
_MOVES_ANOTHER = "pulls|drags|hauls|carries|leads|throws"
_FIGURES = ("agent", "guise")
_ANY_PLACE = r"the |room|place|area|floor|ground|walls|surroundings|for |a?round|about|here|every|their|\w+ly\b"
_SOMEWHERE = rf"(?:\w+ly )?(?:searches|explores|ransacks) (?:the )?(?!{_ANY_PLACE})\w"


class _Entity(NamedTuple):
    id: str
    label: str
    sort: str
    is_at_hand: bool
    leads_to: str | None


def reply(request: Request) -> str:
    ids, relations = entries(given(request, "entities")), given(request, "relations")
    lines = (re.fullmatch(r"(.+?): (.*) \((\w+)(, at hand)?(?:, to (.+))?\)", line) for line in ids)
    entities = {m[1]: _Entity(m[1], m[2], m[3], bool(m[4]), m[5]) for m in lines if m}
    action, actor = given(request, "action"), given(request, "actor")
    named = [entities[id_] for id_ in re.findall(r"\[(.+?)\]", action) if id_ in entities]
    plain = re.sub(r"\[.+?\]", "", action)
    named += [
        e
        for e in entities.values()
        if e not in named and e.sort in ("portal", "place") and spots(plain, e.label) and not named
    ]
    named = [each for each in named if each.id != actor]
    verb = next(iter(re.findall(r"\b(?!\w+ly\b)\w+", action.lower())), "")
    findable = [json.loads(line) for line in entries(given(request, "findable")) if line.startswith("{")]
    canon = [json.loads(line) for line in entries(given(request, "canon")) if line.startswith("{")]
    here = next((each["object"] for each in canon if each == _in(actor, each["object"])), None)

    sets = _changes(verb, actor, here, named, list(entities.values()), action, relations)
    is_looking = re.fullmatch("searches|looks|examines|inspects|opens|reads", verb)
    about = {each.id for each in named} or {each.id for each in entities.values() if each.sort == "place"}
    shows = [each for each in findable if is_looking and (each["subject"] in about or each["object"] in about)]
    if verb != "opens":
        closed = {each["subject"] for each in canon if each["relation"] == "is-open" and each.get("denied")}
        shows = [each for each in shows if each["object"] not in closed]
    reads = [each.id for each in named if each.sort == "document" and verb in ("reads", "examines", "inspects")]
    verdict = {
        "reason": "The mock goes by the verb.",
        "success": sets is not None,
        "sets": sets or [],
        "shows": shows[:8],
    }
    verdict["covert"] = english.is_stealthy(plain) or bool(re.search(r"\bquietly\b", plain, re.IGNORECASE))
    return json.dumps(verdict | {"reads": reads, "seconds": _seconds(verb, plain)}, ensure_ascii=False)


def _in(subject: str, where: object) -> Delta:
    return {"subject": subject, "relation": "located-in", "object": where}


def _changes(
    verb: str, actor: str, here: str | None, named: list[_Entity], entities: list[_Entity], action: str, relations: str
) -> list[Delta] | None:
    """None if it fails."""
    thing = next((each for each in named if each.sort in ("thing", "document")), None)
    other = next((each for each in named if each != thing), None)
    if re.fullmatch(_GOES, verb):
        ways = [each for each in entities if each.leads_to]
        target = named[-1] if named else ways[0] if len(ways) == 1 and verb == "leaves" else None
        if target is None or target.sort in _FIGURES:
            return [] if target else None
        if verb == "leaves" and not target.leads_to:
            return [_in(actor, ways[0].leads_to)] if target.id == here and len(ways) == 1 else None
        return [_in(actor, target.leads_to or target.id)]
    if re.fullmatch(_MOVES_ANOTHER, verb) and (whom := next((e for e in named if e.sort in _FIGURES), None)):
        to = next((each.leads_to or each.id for each in named if each.sort in ("place", "portal")), here)
        return [_in(whom.id, to)]
    if re.fullmatch(english.forms(english.SEARCHING), verb):
        # What she has no name for is not here.
        return [] if named or not re.match(_SOMEWHERE, action) else None
    if verb == "wakes" and named:
        return [{"subject": named[0].id, "relation": "is-asleep", "denied": True}]
    if not re.fullmatch(_NEEDS_A_THING, verb):
        return []
    if verb in ("opens", "closes", "shuts"):
        return [{"subject": named[0].id, "relation": "is-open", "denied": verb != "opens"}] if named else None
    if verb in ("locks", "unlocks"):
        lock = re.search(r"^- (\S*lock\S*):", relations, re.MULTILINE)
        target = next((each for each in named if each.sort == "portal"), thing)
        return [{"subject": target.id, "relation": lock[1], "denied": verb == "unlocks"}] if lock and target else None
    if thing is None:
        # Such as "takes a breath".
        return None if verb in ("gives", "hands", "shows") or re.match(r"\w+ (?:up )?the ", action) else []
    if verb == "shows":
        return [] if thing.is_at_hand else None
    if verb in ("takes", "grabs", "picks", "steals"):
        return [_in(thing.id, actor)]
    return [_in(thing.id, other.id if other else here)]


def _seconds(verb: str, action: str) -> int:
    if span := re.search(rf"\b(\d{{1,6}}|{'|'.join(_COUNTS)}) ({'|'.join(_UNITS)})s?\b", action):
        return (_COUNTS.get(span[1]) or int(span[1])) * _UNITS[span[2]]
    return {"waits": 600, "sleeps": 8 * 3600, "searches": 120}.get(verb, 10)
