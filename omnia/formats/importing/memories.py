"""An agent's first memories, as holdings of hers alone, and the clock that dates them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from omnia.formats.importing.cast import Cast
from omnia.formats.importing.names import text_of
from omnia.formats.importing.scenario_models import Entity, Memory, Scenario
from omnia.formats.importing.turtle_writer import refs
from omnia.knowledge.core.wording import Passage
from omnia.values import Name

_VERBS = {"dialogue": (" said", " to "), "action": (" acted", " on ")}
_THOUGHT = (" thought", " of ")


class Clock:
    """A tick is a minute, and tick 0 is the earliest memory or the start."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        agents = [entity for each in scenarios for entity in each.entities if entity.is_agent]
        moments = [memory.timestamp for agent in agents for memory in agent.initial_memories if memory.timestamp]
        starts = [each.start_time for each in scenarios if each.start_time]
        self.start_time = max(starts, default=None)
        self.start = max(starts or moments, default=datetime.fromtimestamp(0, UTC))
        self.start_tick = max((self._minutes_before(at) for at in [self.start, *moments]), default=0)

    def _minutes_before(self, moment: datetime) -> int:
        return (self.start - moment) // timedelta(minutes=1)

    def tick(self, moment: datetime) -> int:
        return self.start_tick - self._minutes_before(moment)


def write_memories(cast: Cast, clock: Clock, entity: Entity, place: str) -> None:
    holder, last = cast.entities[entity.id], (-1, "")
    dated = sorted((memory.timestamp or clock.start, n) for n, memory in enumerate(entity.initial_memories))
    for moment, n in dated:
        memory, tick = entity.initial_memories[n], clock.tick(moment)
        passage = _passage(cast, holder, memory, f"{place}.initialMemories[{n}]")
        if passage:
            id_ = cast.sheet.new_id(memory.id or f"{holder}-memory", "memory")
            pairs = [
                ("o:holder", refs(holder)),
                ("o:attitude", "o:Remembers"),
                ("o:tick", str(tick)),
                ("o:after", refs(last[1]) if last[0] == tick else ""),
                ("o:text", text_of(passage)),
            ]
            cast.sheet.add(id_, "Holding", pairs)
            last = tick, id_


def _passage(cast: Cast, holder: str, memory: Memory, place: str) -> Passage:
    """Empty where the memory is left out."""
    sheet, intent = cast.sheet, memory.intent
    actor = cast.entity(intent.actor_id, f"{place}.intent.actorId")
    targets = [cast.either(each, f"{place}.intent.targetIds") for each in intent.target_ids if each]
    where = memory.location_id and cast.place(memory.location_id, f"{place}.locationId")
    if intent.type not in _VERBS and actor != holder:
        sheet.leave_out(cast.file, place, f"a {intent.type} of :{actor}, which :{holder} cannot have heard")
        return []
    texts = {"content": intent.content, "description": intent.description, "originalText": intent.original_text}
    used = next((field for field, text in texts.items() if text), "selfDescription" if actor == holder else "content")
    texts["selfDescription"] = intent.self_description
    if not texts[used]:
        sheet.leave_out(cast.file, place, "empty")
        return []
    for field, text in texts.items():
        if text not in ("", texts[used]):
            sheet.leave_out(cast.file, f"entities[*].initialMemories[*].intent.{field}", f"{used} is used instead")

    passage = cast.passage(texts[used], f"{place}.intent.{used}", holder, [actor, *targets])
    if intent.type != "action" or any(Name(each) not in passage for each in (actor, *targets)):
        verb, joint = _VERBS.get(intent.type, _THOUGHT)
        whom: Passage = [part for n, each in enumerate(targets) for part in (" and " if n else joint, Name(each))]
        passage = [Name(actor), verb, *whom, ": ", *passage]
    if memory.outcome and not memory.outcome.is_valid:
        passage.append(" (It failed.)")
    if memory.outcome and memory.outcome.reason:
        sheet.leave_out(cast.file, f"{place}.outcome.reason", "it is the narrator's, and may tell a secret")
    return ["In ", Name(where), ": ", *passage] if where else passage
