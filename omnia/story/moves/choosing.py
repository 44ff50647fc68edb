"""Which of her moves is meant: by a move's JSON, or by a typed turn that plainly is one."""

import json
import re
from collections.abc import Mapping
from typing import Any

from omnia.errors import OmniaError
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.requests.base import Id, Json, Natural, Shape, Text, validated
from omnia.knowledge.requests.declarations import VERBS
from omnia.story.moves.offers import Listed, Offers
from omnia.story.prose import naming
from omnia.story.results import Move
from omnia.text import english, words

# The same, whatever is wrong with it, so that to try moves tells her nothing.
NOT_HERS = "that is not one of her moves now. List them again, and choose one."
_OPENINGS = {
    "go to": "go|walk|go to|walk to|go into|head to|enter",
    "take": "pick up|get|grab",
    "drop": "put down",
    "close": "shut",
    "search": "examine|inspect|look in|look inside",
}
# Words, and nothing that could mark speech, a thought or a second sentence.
_PLAIN = re.compile(r"\*?(?:I )?([^*\"“”«»„()\[\]?!;\n]+?)\.?\*?\Z")


class Wanted(Shape):
    """A move, or enough of its fields to tell which."""

    verb: Text | None = None
    text: Text | None = None
    handle: Text | None = None
    holder: Id | None = None
    thing: Id | None = None
    through: Id | None = None
    to: Id | None = None
    whom: Id | None = None
    about: Id | None = None
    claim: Json = None
    seconds: Natural | None = None


def wanted(move: object) -> Wanted:
    if isinstance(move, str):
        try:
            move = json.loads(move)
        except (ValueError, RecursionError):
            raise OmniaError("invalid", "a move is one of `moves`, or its JSON. For typed words, use `play`.") from None
    fields = move.model_dump() if isinstance(move, Move) else move
    found = validated(Wanted, dict(fields) if isinstance(fields, Mapping) else fields)
    if (found.verb, found.text, found.handle) == (None, None, None):
        raise OmniaError("invalid", "that names no move. Give its verb, its text or its handle.")
    return found


def chosen(move: Wanted, hers: Offers) -> Listed:
    """Where it has ids, they decide: her names, and so its text, may have changed since it was listed."""
    fields: dict[str, Any] = move.model_dump(exclude_none=True, exclude={"holder"})
    if fields.keys() - {"verb", "text", "handle"}:
        fields = {name: value for name, value in fields.items() if name not in ("text", "handle")}
    elif fields == {"verb": "wait"}:
        fields["seconds"] = None
    listed = hers.listed(None if move.verb is None else [move.verb])
    fitting = [each for each in listed if all(getattr(each[0], name) == value for name, value in fields.items())]
    if len(fitting) > 1:
        raise OmniaError("invalid", f"{len(fitting)} of her moves fit that. Give all the fields of one.")
    if not fitting:
        raise OmniaError("invalid", NOT_HERS)
    return fitting[0]


def typed(prose: str, hers: Offers) -> Listed | None:
    """The one move that it spells, with her names in full or shortened. Anything more is for the decoder."""
    if (plain := _PLAIN.match(prose.strip())) is None:
        return None
    said = _in_other_words(_bare(plain[1]))
    verbs = {verb for verb, first in _first_words(hers).items() if said[:1] == [first]}
    listed = hers.listed(verbs) if verbs else []
    exact = [each for each in listed if _bare(each[0].text) == said]
    fitting = exact or [each for each in listed if each[1].claim is None and _is_short_for(said, each, hers)]
    if len(fitting) != 1:
        return None
    (move, offer), first = fitting[0], _bare(plain[1])[0]
    return move, offer._replace(typed_as=first if first in english.SEARCHING.split("|") else None)


def _bare(text: str) -> list[str]:
    return [word for word in words.words(text) if word not in ("the", "a", "an")]


def _in_other_words(said: list[str]) -> list[str]:
    for usual, others in _OPENINGS.items():
        for other in sorted(map(str.split, others.split("|")), key=len, reverse=True):
            if said[: len(other)] == other:
                return [*usual.split(), *said[len(other) :]]
    return said


def _first_words(hers: Offers) -> dict[str, str]:
    store = hers.session.store
    entries = hers.session.catalog.entries(store.subjects(TYPE, O.Predicate)) if store.has(O.verb) else {}
    own = {name.id: _bare(str(each.values[O.verb]))[:1] for name, each in entries.items() if O.verb in each.values}
    return {**{verb: first[0] for verb, first in own.items() if first}, **{verb: verb for verb in VERBS}}


def _is_short_for(said: list[str], listed: Listed, hers: Offers) -> bool:
    """It has the move's own words in order, and of each name some word that tells it from others."""
    move, offer = listed
    rest = iter(_bare(move.text))
    if not all(word in rest for word in said):
        return False
    names = hers.reader.render([[each] for each in offer.entities - {offer.through, hers.agent}])
    own = set(_bare(move.text)).difference(*map(_bare, names)) - set(english.TITLES.split("|"))
    return own <= set(said) and all(naming.telling_words(name) & set(said) for name in names)
