"""Write a whole turn as one version: what she did, the script and its scenes, life off stage and the clock."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from omnia.knowledge.core.session import Session
from omnia.story import clock
from omnia.story.results import Beat
from omnia.story.turn import offstage
from omnia.story.turn.enactment import Enactment
from omnia.story.turn.propose import Proposal
from omnia.story.turn.script import Cue, Script
from omnia.story.view.outlook import Outlook
from omnia.story.view.presence import Presence
from omnia.values import Name

# Writes her part, and pauses after each piece of it for the story to answer.
Acts = Callable[[Enactment], Iterable[None]]


class Played(NamedTuple):
    after: clock.Now
    beats: list[Beat]
    # What was refused or skipped, and why.
    notes: list[str]
    scenes: list[str]
    ending: str | None


def enact(
    session: Session, actor: Presence, acts: Acts, cues: Sequence[Cue], players: Collection[Name], *, by_model: bool
) -> Played:
    """Needs a write."""
    now, last = clock.now(session), clock.last_mark(session)
    enactment, script = Enactment(session, actor, now, by_model=by_model), Script(session, cues)
    for _ in acts(enactment):
        script.answer()
        enactment.beats += script.new_beats()
        if script.has_ended:
            break
    after = clock.Now(now.turn + 1, clock.tick_at(session, enactment.ends), enactment.ends)
    if not script.has_ended:
        script.run(last.tick if last else now.tick, after.tick)
    if not script.has_ended:
        offstage.live(session, after, actor.agent, players)
        script.answer()
    clock.advance(session, after.tick)
    clock.mark(session, after.turn, actor.agent, after.second)
    beats, notes = [*enactment.beats, *script.new_beats()], [*enactment.notes, *script.notes]
    return Played(after, beats, notes, script.outcome.scenes, script.outcome.ending)


def proposed(outlook: Outlook, proposal: Proposal, enactment: Enactment) -> Iterator[None]:
    """The acts of a turn in prose."""
    enactment.notes += proposal.notes
    if proposal.reflection is not None:
        enactment.notes += proposal.reflection.write(enactment.tick)
    for n, intent in enumerate(proposal.intents):
        if intent.kind == "monologue":
            enactment.think(intent.text)
        elif n in proposal.speeches:
            enactment.speak(outlook, intent, proposal.speeches[n])
        elif n in proposal.deeds:
            enactment.act(intent.text, *proposal.deeds[n])
        yield
    enactment.drop(*proposal.dropped)
