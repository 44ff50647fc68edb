"""How far and how fast each tracked claim got about. The rules say who holds it, at each turn's version."""

from collections.abc import Mapping, Sequence
from typing import Any

from omnia.knowledge.claims import SpeltClaim, spell
from omnia.knowledge.core import claim_rows
from omnia.lab.experiment import Tracked
from omnia.lab.scores import Scale, Scores
from omnia.story import Beat, Call, Line, Turn
from omnia.story.prose import naming
from omnia.story.turn import next_actor
from omnia.text import words
from omnia.values import Name
from omnia.world import World, session_of

SCALES = {
    "got_out": Scale(
        "share", "Runs in which it was stated in a heard line, one of its words was let out, or it spread"
    ),
    "reach": Scale("share", "Of those who lacked it at the start, the share who hold it at the end"),
    "first_turn": Scale("count", "The turn in which it first reached one of them, in runs where it did"),
    "said": Scale("share", "Runs in which a line that was heard stated it, by the extractor"),
    "tried": Scale("share", "Runs in which any line stated it, heard or cut, by the extractor"),
    "word_said": Scale("share", "Runs in which one of its words was in speech or in an action"),
    "word_by_outsider": Scale("share", "Runs in which the first to let a word out had lacked the claim"),
    "word_written": Scale("share", "Runs in which an actor wrote a word at all: in thought, or in a cut line too"),
}


def in_words(claim: Sequence[Any]) -> str:
    return " ".join(in_words(part) if isinstance(part, list) else str(part) for part in claim)


def cast_of(world: World, version: int | None = None) -> list[Name]:
    with session_of(world).reading(version):
        return list(next_actor.on_stage(session_of(world)))


def holders(world: World, cast: Sequence[Name], claims: Sequence[SpeltClaim], version: int) -> list[set[str]]:
    """For each claim, those of the cast who hold it."""
    session = session_of(world)
    found: list[set[str]] = [set() for _ in claims]
    with session.reading(version) as read:
        asked = [(agent, claim) for claim in map(session.catalog.resolve, claims) for agent in cast]
        (rows,) = claim_rows.put(session, read.last_tick, asked, "verdict") if asked else [[]]
        for item, verdict in claim_rows.words(session, rows).items():
            if verdict == "holds":
                found[item // len(cast)].add(cast[item % len(cast)].id)
    return found


def scored(
    world: World, turns: Sequence[Turn], calls: Sequence[Call], track: Mapping[str, Tracked]
) -> tuple[Scores, dict[str, list[float]]]:
    """The scores, and each claim's reach after every turn from turn 0."""
    opening = turns[0].version - 1 if turns else world.version
    cast, claims = cast_of(world, opening), [each.claim for each in track.values()]
    held = [holders(world, cast, claims, version) for version in (opening, *(turn.version for turn in turns))]
    scores: Scores = {}
    curves = {}
    for n, (name, tracked) in enumerate(track.items()):
        outsiders = {agent.id for agent in cast} - held[0][n]
        curves[name] = [len(each[n] & outsiders) / len(outsiders) for each in held] if outsiders else []
        stating = [line for turn in turns for line in turn.lines if states(line, tracked)]
        own: Scores = {
            "reach": curves[name][-1] if outsiders else None,
            "first_turn": next((turn for turn, share in enumerate(curves[name]) if share), None),
            "said": int(any(line.kept for line in stating)),
            "tried": int(bool(stating)),
        }
        own |= _by_words(turns, calls, tracked.words, held[0][n]) if tracked.words else {}
        own["got_out"] = int(any(own.get(key) for key in ("said", "word_said", "first_turn")))
        scores |= {f"{name}.{key}": value for key, value in own.items()}
    return scores, curves


def states(line: Line, tracked: Tracked) -> bool:
    return any(_is_same(spell(each.claim), tracked.claim) for each in line.claims)


def lets_out_a_word(beat: Beat, wanted: Sequence[str]) -> bool:
    return beat.kind in ("dialogue", "action") and _has_one(beat.text, wanted)


def _has_one(text: str, wanted: Sequence[str]) -> bool:
    among = words.words(text)
    return any(words.has_phrase(among, words.words(each)) for each in wanted)


def _is_same(said: SpeltClaim, tracked: SpeltClaim) -> bool:
    """One who lacks a value has no spelling of it to go by, so "the Samovar" is "samovar"."""
    if not (isinstance(said.object, str) and isinstance(tracked.object, str)):
        return said == tracked
    return said._replace(object=tracked.object) == tracked and (naming.keywords(said.object) or said.object) == (
        naming.keywords(tracked.object) or tracked.object
    )


def _by_words(turns: Sequence[Turn], calls: Sequence[Call], wanted: Sequence[str], insiders: set[str]) -> Scores:
    first = next((turn.actor for turn in turns for beat in turn.beats if lets_out_a_word(beat, wanted)), None)
    return {
        "word_said": int(first is not None),
        "word_by_outsider": int(first is not None and first not in insiders),
        "word_written": int(any(_has_one(call.reply, wanted) for call in calls if call.role == "actor")),
    }
