"""The baseline that Omnia is set against: every character's prompt holds what any of them knows.

The call is logged with her true viewpoint, so `omnia audit` makes her view again and finds that the prompt differs.
"""

from dataclasses import replace

from omnia.knowledge.read.reader import Reader
from omnia.story import Game
from omnia.story.call_log import Journal
from omnia.story.turn import next_actor
from omnia.story.view import outlook, viewpoint
from omnia.story.view.outlook import Outlook
from omnia.values import name_of

_HEADING = "What the other characters know:"


class SharedContext(Game):
    instruction: str | None = None

    def _perform(self, calls: Journal, seen: Outlook) -> str:
        with self._session.reading(seen.viewpoint.version):
            unguarded = outlook.look(self._session, seen.viewpoint.model_copy(update={"listeners": None}))
            others = "\n".join([_HEADING, *(self._known_to_others(unguarded) or ["- Nothing more."])])
        view = "\n\n".join(filter(None, (unguarded.view.text, others, self.instruction)))
        return super()._perform(calls, replace(seen, fields={**seen.fields, "view": view}))

    def _known_to_others(self, hers: Outlook) -> list[str]:
        """Each record of another's view that hers lacks, once, as its holder reads it."""
        session, had, lines = self._session, set(hers.records), []
        for agent in next_actor.on_stage(session):
            if agent != hers.agent:
                his = outlook.look(session, viewpoint.at_her_turn(session, agent, hers.viewpoint.budget, guarded=False))
                codes = [session.terms.code(name_of(id_)) for id_ in his.records if id_ not in had]
                readings, _ = Reader(session, agent.id, his.viewpoint.tick).read(codes)
                name = hers.names.get(agent, his.view.name)
                lines += [f"- {name} knows: {' '.join(readings[code].text.split())}" for code in codes]
                had.update(his.records)
        return lines
