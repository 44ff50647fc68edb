"""Write a whole turn as one version: what she did, the script, life off stage and the clock."""

from collections.abc import Sequence

from omnia.knowledge.core.session import Session
from omnia.story import clock
from omnia.story.results import Beat
from omnia.story.turn import offstage, script
from omnia.story.turn.enactment import Enactment
from omnia.story.turn.propose import Proposal
from omnia.story.view.outlook import Outlook
from omnia.values import Name


def enact(
    session: Session, outlook: Outlook, proposal: Proposal, cues: Sequence[script.Cue], player: Name | None
) -> tuple[clock.Now, list[Beat], list[str]]:
    """Needs a write. It gives the time after the turn, what happened, and what did not."""
    now, last = clock.now(session), clock.last_mark(session)
    if proposal.reflection is not None:
        proposal.notes += proposal.reflection.write(now.tick)
    enactment = Enactment(session, outlook, now, by_model=proposal.by_model)
    for n, intent in enumerate(proposal.intents):
        if intent.kind == "monologue":
            enactment.think(intent.text)
        elif n in proposal.speeches:
            enactment.speak(intent, proposal.speeches[n])
        elif n in proposal.deeds:
            enactment.act(intent, *proposal.deeds[n])
    enactment.drop(*proposal.dropped)
    after = clock.Now(now.turn + 1, clock.tick_at(session, enactment.ends), enactment.ends)
    scripted, skipped = script.run(session, cues, last.tick if last else now.tick, after.tick)
    clock.advance(session, after.tick)
    offstage.live(session, after, outlook.agent, player)
    clock.mark(session, after.turn, outlook.agent, after.second)
    return after, [*enactment.beats, *scripted], [*proposal.notes, *enactment.notes, *skipped]
