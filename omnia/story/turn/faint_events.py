"""What a faint event leaves: a holding of her own, which opens nothing of the event."""

from typing import cast

from omnia.graph.vocabulary import O
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Commit, Event, Holding
from omnia.knowledge.write import transaction
from omnia.story import rules
from omnia.story.prose import naming
from omnia.values import Name, name_of


def leave(session: Session, tick: int, second: int, event: Event, *, is_noisy: bool) -> None:
    """A deed that changes nothing, such as a shrug, is not noticed from afar."""
    is_spoken = event.speech is not None or bool(event.says or event.lies)
    if event.at is None or not (is_spoken or is_noisy):
        return
    sensed, placed = rules.solve(session, tick, "inkling", "can_place", happening=[(name_of(event.id),)])
    origins = {agent: naming.mention(cast(Name, space)) for agent, space in placed}
    holdings = []
    for n, agent in enumerate(rules.names(sensed), 1):
        where = origins.get(agent, "somewhere near")
        if (agent, O.Sound) not in sensed:
            text = f"You glimpsed movement in {where}." if agent in origins else "You glimpsed movement, a way off."
        else:
            text = f"You heard {'muffled voices' if is_spoken else 'movement'} from {where}."
        fields = {"id": f"{event.id}.faint.{n}", "holder": agent.id, "text": text, "second": second}
        holdings.append(Holding.model_validate({**fields, "via": "inferred", "attitude": "remembers"}))
    if holdings:
        transaction.as_step(session, Commit(tick=tick, records=list(holdings)))
